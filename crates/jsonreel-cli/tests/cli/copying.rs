//! `convert` from JSON to JSON, and folders as inputs.

use crate::support::{Folder, gzip, pipe, rows};

const FIRST: &str = r#"{"sum":98765432109876543.21,"v":[2,0.5,1E400],"s":"\u00e9\/","sum":-0}"#;
const SECOND: &str = r#"{"v":{"b":null,"a":[null]},"id":1234567890.123456789012,"s":null}"#;

#[test]
fn rows_keep_their_keys_order_and_text() {
    let (lines, array) = (format!("{FIRST}\n{SECOND}\n"), format!("[\n{FIRST},\n{SECOND}\n]\n"));
    let spaced = array.replace(",\"", " ,\n \"");
    let wrapped = format!("{{\"data\":{spaced}}}");
    let folder = Folder::new().with("a.json", &spaced).with("wrapped.json", wrapped);
    folder.run("convert a.json b.ndjson").output();
    assert_eq!(folder.read("b.ndjson"), lines);
    assert_eq!(folder.run("convert b.ndjson - --to json").output(), array);
    assert_eq!(folder.run("convert wrapped.json - --rows /data").output(), lines);
    assert_eq!(folder.pipe(&spaced, "convert - -").output(), lines);
    assert_eq!(folder.run("convert a.json b.ndjson - -n 3").output(), format!("{lines}{FIRST}\n"));
}

#[test]
fn columns_and_omitted_nulls_keep_the_text_of_the_rest() {
    let folder = Folder::new().with("a.ndjson", format!("{FIRST}\n{SECOND}\n"));
    assert_eq!(
        folder.run("convert a.ndjson - --columns id,sum").output(),
        "{\"sum\":-0}\n{\"id\":1234567890.123456789012}\n"
    );
    assert_eq!(
        folder.run("convert a.ndjson - --omit-nulls").output(),
        format!("{FIRST}\n{{\"v\":{{\"a\":[null]}},\"id\":1234567890.123456789012}}\n")
    );
    assert_eq!(folder.run("convert a.ndjson - -c id -n 1").output(), "{}\n");
}

#[test]
fn a_misspelt_column_is_an_error() {
    let folder = Folder::new().with("a.ndjson", rows(3));
    assert_eq!(folder.run("convert a.ndjson - -c id,nmae").ends(2, "id, name").stdout, "");
    folder.pipe(rows(3), "convert - b.ndjson -c id,nmae").ends(2, "no column \"nmae\"");
    folder.run("convert a.ndjson - -c id,id").ends(2, "twice");
    assert_eq!(folder.names(), ["a.ndjson"]);
}

#[test]
fn a_large_file_is_the_same_on_any_number_of_threads() {
    let folder = Folder::new().with("a.ndjson", rows(120_000));
    let array = format!("[\n{}\n]\n", rows(120_000).trim_end().replace('\n', ",\n"));
    for threads in [1, 3] {
        assert!(
            folder.run(&format!("convert a.ndjson - --to json --threads {threads}")).output()
                == array
        );
    }
}

#[test]
fn no_rows_are_an_empty_output() {
    assert_eq!(pipe("[]", "convert - -").output(), "");
    assert_eq!(pipe(rows(2), "convert - - --to json --limit 0").output(), "[]\n");
}

#[test]
fn rejects_leave_the_good_rows_as_they_were() {
    let folder = Folder::new().with("a.ndjson", format!("{FIRST}\n{{oops\n7\n{SECOND}\n"));
    let run = folder.run("convert a.ndjson - --rejects bad.txt").ends(0, "2 bad lines");
    assert_eq!(run.stdout, format!("{FIRST}\n{SECOND}\n"));
    assert_eq!(folder.read("bad.txt"), "{oops\n7\n");
}

#[test]
fn a_pipe_of_bad_lines_is_saved_once() {
    for command in ["head -", "schema -", "convert - -", "convert - a.parquet"] {
        let folder = Folder::new();
        folder.pipe("oops\nbad\n", &format!("{command} --rejects bad.txt")).ends(1, "2 bad lines");
        assert_eq!(folder.read("bad.txt"), "oops\nbad\n", "{command}");
    }
}

#[test]
fn a_read_that_stops_at_a_page_without_rows_saves_no_part_of_the_rejects() {
    let folder = Folder::new().with("a.ndjson", "oops\n{\"a\":[{\"x\":1}]}\n{\"b\":1}\nbad\n");
    folder.run("convert a.ndjson b.ndjson --rows /a --rejects bad.txt").ends(1, "a.ndjson:3:");
    assert_eq!(folder.names(), ["a.ndjson"]);
}

#[test]
fn when_every_line_is_bad_they_are_saved_and_nothing_else_is() {
    let outputs = ["a.ndjson", "b.parquet", "b.json --type a=int64"];
    let choices = ["", " --where @.a", " --rows /a", " --rows $.a[*]"];
    for output in outputs.iter().flat_map(|output| choices.map(|asked| format!("{output}{asked}")))
    {
        let folder = Folder::new().with("a.ndjson", "{'a':1}\noops\n");
        let run = folder.run(&format!("convert a.ndjson {output} --rejects bad.txt"));
        let run = run.ends(1, "skipped a.ndjson:2:1").ends(1, "every line is bad");
        assert!(!run.stderr.contains("--schema"), "{}", run.stderr);
        assert_eq!(folder.names(), ["a.ndjson", "bad.txt"]);
        assert_eq!(folder.read("bad.txt"), folder.read("a.ndjson"));
    }
}

#[test]
fn a_folder_is_its_files_and_its_keys_are_columns() {
    let folder = Folder::new()
        .with("sales/year=2025/shop=a%2Fb/part-0.json.gz", gzip("{\"n\":2}\n"))
        .with("sales/year=2024/shop=007/part-0.json", "{\"n\":1}\n")
        .with("sales/year=__HIVE_DEFAULT_PARTITION__/shop=c/0.json", "{\"n\":3,\"shop\":\"own\"}\n")
        .with("sales/year=2024/.part-0.json.crc", "crc")
        .with("sales/_SUCCESS", "");
    let expected =
        "{\"n\":1,\"year\":2024,\"shop\":\"007\"}\n{\"n\":2,\"year\":2025,\"shop\":\"a/b\"}\n";
    assert_eq!(
        folder.run("convert sales -").output(),
        format!("{expected}{{\"n\":3,\"shop\":\"own\",\"year\":null}}\n")
    );
    let pattern = "sales/_SUCCESS sales/year=2024 sales/year=2025/shop=a%2Fb/part-0.json.gz";
    assert_eq!(folder.run(&format!("convert {pattern} -")).output(), expected);
    folder.run(&format!("convert {pattern} all.parquet")).output();
    assert_eq!(folder.run("convert all.parquet -").output(), expected);
    for typed in ["", "-t n=int8"] {
        let run = folder.run(&format!("convert sales - -c shop,n {typed}"));
        assert!(run.output().ends_with("{\"shop\":\"a/b\",\"n\":2}\n{\"shop\":\"own\",\"n\":3}\n"));
    }
    assert_eq!(folder.run("validate sales").output().lines().count(), 3);
}

#[cfg(unix)]
#[test]
fn more_files_than_descriptors_are_read() {
    let folder =
        (0..400).fold(Folder::new(), |folder, n| folder.with(&format!("in/{n}.json"), rows(1)));
    let script = "ulimit -n 128; \"$0\" convert in a.parquet && \"$0\" convert in a.ndjson";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_jsonreel")]).current_dir(folder.path(""));
    assert!(shell.status().unwrap().success());
    assert_eq!(folder.read("a.ndjson"), rows(1).repeat(400));
    assert_eq!(folder.run("convert a.parquet -").output(), rows(1).repeat(400));
}
