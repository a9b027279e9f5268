//! Files as people really have them. Each is read, or its error names a way that works.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, DurationMicrosecondArray, Float64Array, Int64Array};
use arrow_array::{StringArray, StructArray};
use parquet::basic::Compression;

use crate::files::{parquet_of, table_of};
use crate::support::{Folder, Run, pipe};

fn file(name: &str, contents: impl AsRef<[u8]>) -> Folder {
    Folder::new().with(name, contents)
}

fn parquet(column: ArrayRef) -> Vec<u8> {
    parquet_of(&table_of(column), Compression::SNAPPY)
}

impl Folder {
    fn to_parquet(&self, arguments: &str) -> Run {
        self.run(&format!("convert {arguments} out.parquet"))
    }

    fn saved_rows(&self) -> String {
        self.run("convert out.parquet - --nan string").output()
    }

    /// The rows that reach a Parquet file without a word.
    #[track_caller]
    fn rows(&self, arguments: &str) -> String {
        self.to_parquet(arguments).output();
        self.saved_rows()
    }
}

#[test]
fn pythons_nan_and_infinity_are_floats() {
    let folder =
        file("a.jsonl", "{\"v\": 1}\n{\"v\": NaN}\n{\"v\": Infinity}\n{\"v\": -Infinity}\n");
    let rows = "{\"v\":1.0}\n{\"v\":\"NaN\"}\n{\"v\":\"Infinity\"}\n{\"v\":\"-Infinity\"}\n";
    assert_eq!(folder.rows("a.jsonl"), rows);
    assert_eq!(folder.run("convert a.jsonl - --to csv").output(), "v\n1.0\nNaN\ninf\n-inf\n");
}

#[test]
fn nan_is_not_copied_into_json() {
    let folder = file("a.jsonl", "{\"a\":0.10}\n{\"a\":1.0,\"v\":[{\"w\":-Infinity}]}\n");
    let run = folder.run("convert a.jsonl -").ends(1, "row 2: column \"v\" has -Infinity");
    assert_eq!(run.ends(1, "--nan").stdout, "{\"a\":0.10}\n");
    for (option, value) in [("null", "null"), ("string", "\"-Infinity\"")] {
        let rows = format!("{{\"a\":0.10}}\n{{\"a\":1.0,\"v\":[{{\"w\":{value}}}]}}\n");
        assert_eq!(folder.run(&format!("convert a.jsonl - --nan {option}")).output(), rows);
    }
    assert_eq!(folder.run("convert a.jsonl - -c a").output(), "{\"a\":0.10}\n{\"a\":1.0}\n");
}

#[test]
fn half_an_emoji_is_read_on_request() {
    let folder = file("a.jsonl", "{\"t\":\"up\"}\n{\"t\":\"done \\ud83c...\"}\n");
    folder.to_parquet("a.jsonl").ends(1, "--lenient");
    assert_eq!(folder.rows("a.jsonl --lenient"), "{\"t\":\"up\"}\n{\"t\":\"done \u{fffd}...\"}\n");
}

#[test]
fn text_before_the_json_gets_a_pipe_that_cuts_it() {
    let log = file(
        "a.log",
        "web-1  | {\"msg\":\"up\"}\nproxy-1  | reloading\nweb-1  | {\"msg\":\"slow\"}\n",
    );
    log.run("get /msg --framing lines a.log").ends(1, "sed ");
    log.to_parquet("a.log").ends(1, "sed ");
    let script = file("a.js", "window.YTD.posts.part0 = [\n  {\"post\": {\"id\": \"11\"}}\n]\n");
    script.run("head a.js").ends(1, "sed ");
}

#[test]
fn plain_lines_in_a_log_are_passed_over_on_request() {
    let folder = file(
        "a.ndjson",
        "Starting 4.2\n{\"msg\":\"ready\"}\nwarning: cold\n{\"msg\":\"failed\"}\n",
    );
    folder.run("get /msg --raw a.ndjson").ends(1, "--rejects");
    let run = folder.run("get /msg --raw a.ndjson --rejects 1.txt");
    assert_eq!(run.ends(0, "2 bad lines").stdout, "ready\nfailed\n");
    for (command, last_line) in [("head", "failed\n"), ("schema", "  msg  string\n")] {
        folder.run(&format!("{command} a.ndjson")).ends(1, "--rejects");
        let run = folder.run(&format!("{command} a.ndjson --rejects {command}.txt"));
        assert!(run.ends(0, "2 bad lines").stdout.ends_with(last_line));
        assert_eq!(folder.read(&format!("{command}.txt")), "Starting 4.2\nwarning: cold\n");
    }
}

#[test]
fn an_object_keyed_by_ids_has_a_row_for_each_member() {
    for (count, status) in [(20_000, 1), (50, 0)] {
        let members: Vec<_> = (0..count).map(|n| format!("\"u{n}\": {{\"age\": {n}}}")).collect();
        let folder = file("a.json", format!("{{{}}}", members.join(", ")));
        folder.to_parquet("a.json").ends(status, "--key-column");
        let rows: String =
            (0..count).map(|n| format!("{{\"id\":\"u{n}\",\"age\":{n}}}\n")).collect();
        assert!(folder.rows("a.json --key-column id") == rows);
        assert!(folder.run("convert a.json - --key-column id").output() == rows);
    }
}

#[test]
fn rows_that_are_arrays_are_named_by_position_header_or_option() {
    let folder =
        file("a.json", "[[7,\"north\"]]\n").with("b.json", "[[\"n\",\"way\"],[7,\"north\"]]");
    for (arguments, row) in [
        ("a.json", "{\"column_1\":7,\"column_2\":\"north\"}\n"),
        ("a.json --columns n,way", "{\"n\":7,\"way\":\"north\"}\n"),
        ("b.json --header", "{\"n\":7,\"way\":\"north\"}\n"),
        ("b.json --header --columns way", "{\"way\":\"north\"}\n"),
    ] {
        assert_eq!(folder.rows(arguments), row);
        assert_eq!(folder.run(&format!("convert {arguments} -")).output(), row);
    }
}

#[test]
fn pandas_default_layout_is_noted_with_the_option_that_reads_it() {
    let frame = r#"{"city":{"0":"Oslo","1":"Lima"},"temp":{"0":3.5,"1":19.0}}"#;
    let folder = file("a.json", frame).with("b.json", frame);
    for arguments in ["convert a.json b.pq", "convert a.json b.json -", "head a.json b.json"] {
        folder.run(arguments).ends(0, "--rows columns");
    }
    let rows = "{\"city\":\"Oslo\",\"temp\":3.5}\n{\"city\":\"Lima\",\"temp\":19.0}\n";
    assert_eq!(folder.rows("a.json --rows columns"), rows);
}

#[test]
fn a_trace_that_is_never_closed_is_salvaged() {
    let folder = file("a.json", "[\n{\"ts\":10},\n{\"ts\":15},\n");
    folder.to_parquet("a.json").ends(1, "--salvage");
    folder.to_parquet("a.json --salvage").ends(0, "2 ");
    assert_eq!(folder.saved_rows(), "{\"ts\":10}\n{\"ts\":15}\n");
    assert_eq!(folder.run("convert a.json - --salvage").ends(0, "2 ").stdout, folder.saved_rows());
}

#[test]
fn a_wrapper_that_is_cut_off_gets_both_options_at_once() {
    let folder = file("a.json", r#"{"events":[{"ts":10},{"ts":15},{"ts":"#);
    folder.to_parquet("a.json").ends(1, "--rows /events").ends(1, "--salvage");
    folder.to_parquet("a.json --rows /events --salvage").ends(0, "2 ");
    assert_eq!(folder.saved_rows(), "{\"ts\":10}\n{\"ts\":15}\n");
}

#[test]
fn batches_on_lines_are_one_table() {
    let folder =
        file("a.jsonl", "{\"Records\":[{\"e\":1},{\"e\":2}]}\n{\"Records\":[{\"e\":3}]}\n");
    for rows in ["/Records", "/Records/*", "$.Records[*]"] {
        assert_eq!(
            folder.rows(&format!("a.jsonl --rows {rows}")),
            "{\"e\":1}\n{\"e\":2}\n{\"e\":3}\n"
        );
    }
    folder.to_parquet("a.jsonl --rows $.Records[").ends(2, "invalid query");
    folder.to_parquet("a.jsonl --rows Records").ends(2, "--rows /Records");
    assert_eq!(folder.rows("a.jsonl --rows /*/1"), "{\"e\":2}\n");
}

#[test]
fn rejects_are_saved_when_a_filter_or_a_pointer_leaves_no_rows() {
    let folder = file("a.jsonl", "plain\n");
    folder.to_parquet("a.jsonl --where @.a --rejects 1.txt").ends(1, "every line is bad");
    assert_eq!(folder.read("1.txt"), "plain\n");
    let folder = file("a.jsonl", "{\"page\":[]}\nplain\n");
    folder.run("convert a.jsonl - --rows /page --rejects 1.txt").ends(0, "1 bad line");
}

#[test]
fn a_stray_file_in_a_folder_is_named_as_one() {
    let folder = file("logs/a.json", "{\"n\":1}").with("logs/README.md", "# Logs\n");
    folder.to_parquet("logs").ends(1, "README.md").ends(1, "name only the others");
}

#[test]
fn the_column_of_file_names_is_kept_beside_picked_ones() {
    let folder = file("a.json", "{\"n\":1,\"m\":2}");
    let row = "{\"f\":\"a.json\",\"n\":1}\n";
    assert_eq!(folder.run("convert a.json -o - --file-column f -c n").output(), row);
    assert_eq!(folder.rows("a.json --file-column f -c n"), row);
}

#[test]
fn a_compressed_dump_is_read_under_any_name() {
    let rows = "{\"id\":\"Q1\"}\n{\"id\":\"Q2\"}\n";
    for extension in ["bz2", "xz"] {
        let (folder, name) = (Folder::new(), format!("a.jsonl.{extension}"));
        folder.pipe(rows, &format!("convert - {name}")).output();
        let stored = std::fs::read(folder.path(&name)).unwrap();
        assert_ne!(stored, rows.as_bytes());
        assert_eq!(folder.rows(&name), rows);
        assert_eq!(folder.with("dump/part-0", stored.repeat(2)).rows("dump"), rows.repeat(2));
    }
}

#[test]
fn windows_1252_is_named_with_its_pipe() {
    file("a.json", b"[{\"ort\":\"K\xF6ln\"}]")
        .to_parquet("a.json")
        .ends(1, "iconv -f")
        .ends(1, "1252");
}

#[test]
fn the_last_of_a_repeated_key_counts_on_request() {
    let folder = file("a.jsonl", "{\"details\":{\"path\":\"/bin/ls\",\"path\":\"/lib/ld.so\"}}\n");
    folder.to_parquet("a.jsonl").ends(1, "--lenient");
    assert_eq!(folder.rows("a.jsonl --lenient"), "{\"details\":{\"path\":\"/lib/ld.so\"}}\n");
}

#[test]
fn a_declared_type_takes_each_exact_spelling() {
    for (value, column_type, expected) in [
        ("1717236000250", "timestamp(ms,UTC)", "\"2024-06-01T10:00:00.250Z\""),
        ("\"19.90\"", "decimal(10,2)", "19.90"),
    ] {
        let folder = file("a.jsonl", format!("{{\"v\":{value}}}\n"));
        let run = folder.run(&format!("convert a.jsonl - --type v={column_type}"));
        assert_eq!(run.output(), format!("{{\"v\":{expected}}}\n"));
    }
}

#[test]
fn long_decimals_keep_their_digits() {
    let rows =
        ["1234567890.123456789012", "98765432109876543.21"].map(|n| format!("{{\"v\":{n}}}"));
    let folder = file("a.json", format!("[{}]\n", rows.join(",")));
    for options in ["", "--where @.v>1 --columns v"] {
        assert_eq!(
            folder.run(&format!("convert a.json - {options}")).output(),
            rows.join("\n") + "\n"
        );
    }
}

#[test]
fn what_json_lacks_comes_out_of_parquet() {
    let folder = file("a.parquet", parquet(Arc::new(Float64Array::from(vec![f64::NAN]))));
    folder.run("convert a.parquet -").ends(1, "--nan null");
    assert_eq!(folder.run("convert a.parquet - --nan null").output(), "{\"a\":null}\n");

    let bytes: ArrayRef = Arc::new(BinaryArray::from(vec![&b"\xff\xd8"[..]]));
    let image = vec![("bytes", bytes), ("path", Arc::new(StringArray::from(vec!["c.jpg"])))];
    let folder = file("a.parquet", parquet(Arc::new(StructArray::try_from(image).unwrap())));
    folder.run("convert a.parquet -").ends(1, "--bytes base64");
    let row = "{\"a\":{\"bytes\":\"/9g=\",\"path\":\"c.jpg\"}}\n";
    assert_eq!(folder.run("convert a.parquet - --bytes base64").output(), row);
    for command in ["head a.parquet", "convert a.parquet b.parquet"] {
        let filtered = format!("{command} --where @.a.path=='c.jpg'");
        folder.run(&filtered).ends(1, "--bytes base64");
        folder.run(&format!("{filtered} --bytes base64")).output();
    }
    assert_eq!(folder.run("convert b.parquet - --bytes base64").output(), row);

    let folder =
        file("a.parquet", parquet(Arc::new(DurationMicrosecondArray::from(vec![90_000_000]))));
    assert_eq!(folder.run("convert a.parquet -").output(), "{\"a\":\"PT90S\"}\n");
}

#[test]
fn the_files_of_a_pattern_keep_their_folders_as_columns() {
    let [one, other] = ["sales/year=2024/0.parquet", "sales/year=2025/0.parquet"];
    let total = |total| parquet(Arc::new(Int64Array::from(vec![total])));
    let run = file(one, total(10)).with(other, total(20)).run(&format!("convert {one} {other} -"));
    assert_eq!(run.output(), "{\"a\":10,\"year\":2024}\n{\"a\":20,\"year\":2025}\n");
}

#[test]
fn a_shard_of_nulls_merges_with_the_others() {
    let folder = file("a.jsonl", "{\"size\":null}\n").with("b.jsonl", "{\"size\":4.5}\n");
    folder.run("convert a.jsonl a.parquet").output();
    folder.run("convert b.jsonl b.parquet").output();
    assert_eq!(folder.rows("a.parquet b.parquet"), "{\"size\":null}\n{\"size\":4.5}\n");
}

#[test]
fn a_cut_is_salvaged_whatever_padding_follows_it() {
    let zeros = "\0".repeat(200_000);
    let start = format!("[{{\"a\":1}},{}{{\"a\":2}},", "\r\n".repeat(70_000));
    for (cut, padding) in [("{\"a", "\n"), ("{\"a", "\r\n"), ("{\"a\":tr", "\n"), ("{", &zeros)] {
        let text = format!("{start}{cut}{padding}");
        let folder = Folder::new().with("a.json", &text);
        for command in ["convert a.json - --salvage", "get $[*] a.json --salvage"] {
            assert_eq!(folder.run(command).stdout, "{\"a\":1}\n{\"a\":2}\n", "{command}");
        }
        assert_eq!(pipe(&text, "count --rows $[*] --salvage").stdout, "2\n");
    }
    pipe("[{\"a\":1},{\"a\n", "convert - -").ends(1, "--salvage");
    pipe("[{\"a\":1},{\"a\nb\":2}]\n", "convert - - --salvage").ends(1, "line break");
}

#[test]
fn salvage_loses_no_row_behind_a_broken_first_line() {
    for text in ["{\"id\":1,\"u\":\n{\"id\":2}\n", "{\"id\":1,\"u\":\r\n{\"id\":2}"] {
        let folder = file("a.log", text);
        for output in ["-", "a.csv"] {
            let run = folder.run(&format!("convert a.log {output} --salvage"));
            run.ends(1, "a.log:1:").ends(1, "--rejects");
        }
        assert_eq!(folder.run("convert a.log - --salvage --rejects bad").stdout, "{\"id\":2}\n");
    }
}

#[test]
fn no_match_is_told_from_no_good_line() {
    let bad = "{'n': 1} is a line long enough for threads to share\n".repeat(15_000);
    let folder = file("bad.jsonl", &bad).with("one.jsonl", format!("{bad}{{\"n\":1}}\n{bad}"));
    for (number, command) in ["count --where @.a", "get /a", "get --where @.a"].iter().enumerate() {
        let rejects = format!("{number}.txt");
        folder
            .run(&format!("{command} bad.jsonl --rejects {rejects}"))
            .ends(1, "every line is bad");
        assert!(folder.read(&rejects) == bad);
    }
    assert_eq!(folder.run("count --where @.a one.jsonl --rejects 3.txt").ends(0, "").stdout, "0\n");
    folder.run("get /a one.jsonl --rejects 4.txt").ends(1, "has no key");
    for (number, asked) in [(5, "--where @.a"), (6, "--rows $.a[*]")] {
        folder.run(&format!("convert one.jsonl - {asked} --rejects {number}.txt")).ends(0, "lines");
    }
}
