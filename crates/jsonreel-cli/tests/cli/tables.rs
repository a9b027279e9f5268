//! `schema`, `head` and `convert`.

use crate::support::{Folder, Run, pipe, rows};

const ORDERS: &str = r#"{"id":1,"price":2.5,"day":"2026-01-31","user":{"name":"灯台"},"tags":["a"],"any":1}
{"id":22,"price":null,"day":"2026-02-01","user":null,"tags":[],"any":{"b":[]}}
"#;

fn orders() -> Folder {
    Folder::new().with("a.ndjson", ORDERS)
}

#[test]
fn schema_prints_the_format() {
    let expected = "framing: lines\nrows sampled: 2\n  id   int64\n  day  date  (declared)\n";
    assert_eq!(orders().run("schema a.ndjson --columns id,day --type day=date").output(), expected);
}

#[test]
fn schema_sees_every_row_unless_told_to_sample() {
    let late = rows(20_000) + "{\"late\":true}\n";
    assert!(pipe(&late, "schema").output().contains("late  boolean"));
    assert!(
        pipe(&late, "schema --sample 5")
            .output()
            .ends_with("sampled: 5\n  id    int64\n  name  string\n")
    );
}

#[test]
fn a_saved_schema_can_be_edited_and_used_for_any_framing() {
    let folder = Folder::new().with("a.ndjson", "{\"id\":1}\n");
    folder.run("schema a.ndjson -o s.json").output();
    let edited = folder.read("s.json").replace("int64", "string");
    let folder =
        folder.with("s.json", &edited).with("typo.json", edited.replace("string", "strung"));
    assert_eq!(
        folder.pipe("[{\"id\":7}]", "convert - - --schema s.json").output(),
        "{\"id\":\"7\"}\n"
    );
    folder.pipe("{\"id\":7,\"new\":1}", "convert - - --schema s.json").ends(1, "\"new\"");
    folder.run("convert a.ndjson - --schema typo.json").ends(2, "typo.json");
    folder.run("schema a.ndjson -o ./a.ndjson").ends(2, "would overwrite");
    folder.run("convert a.ndjson - --schema s.json --rejects s.json").ends(2, "would overwrite");
    folder.pipe("[]", "convert - b.parquet").ends(1, "(--schema FILE)");
    let printed = folder.run("schema a.ndjson").output();
    folder.pipe(printed, "convert a.ndjson - --schema -").ends(2, "schema -o FILE");
}

#[test]
fn head_shows_the_columns_and_types_that_convert_finds() {
    let text = "{\"a\":null}\n".repeat(15) + "{\"a\":5,\"late\":true}\n";
    let folder = Folder::new().with("a.ndjson", &text);
    folder.run("convert a.ndjson a.parquet").output();
    for options in ["-n 1", "-c late"] {
        let expected = folder.run(&format!("head a.parquet {options}")).output();
        assert_eq!(folder.run(&format!("head a.ndjson {options}")).output(), expected);
        assert_eq!(pipe(&text, &format!("head {options}")).output(), expected);
    }
}

#[test]
fn head_does_not_wait_for_the_end_of_a_pipe_or_mind_a_later_fault() {
    let expected = pipe(rows(2), "head").output();
    let folder = Folder::new().with("a.ndjson", rows(3) + "{oops");
    assert_eq!(folder.run("head -n 2 a.ndjson").output(), expected);
    let mut child = folder.spawn("head -n 2");
    let mut stdin = child.stdin.take().unwrap();
    std::io::Write::write_all(&mut stdin, (rows(3) + "{\"id\":").as_bytes()).unwrap();
    assert_eq!(Run::from(child.wait_with_output().unwrap()).output(), expected);
}

#[test]
fn head_waits_for_the_rows_of_a_slow_pipe() {
    let folder = Folder::new().with("a.ndjson", rows(3));
    folder.run("schema a.ndjson -o schema.json").output();
    let expected = folder.run("head -n 2 a.ndjson").output();
    for head in ["head -n 2", "head -n 2 --schema schema.json"] {
        let mut child = folder.spawn(head);
        let mut stdin = child.stdin.take().unwrap();
        std::io::Write::write_all(&mut stdin, &rows(3).as_bytes()[..rows(1).len()]).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(1));
        std::io::Write::write_all(&mut stdin, &rows(3).as_bytes()[rows(1).len()..]).unwrap();
        assert_eq!(Run::from(child.wait_with_output().unwrap()).output(), expected, "{head}");
    }
}

#[test]
fn head_aligns_by_width_on_the_screen() {
    let expected = "   id    price  user          day
int64  float64  struct        string
─────  ───────  ────────────  ──────────
    1      2.5  {name: 灯台}  2026-01-31
   22     null  null          2026-02-01
";
    let folder = orders();
    folder.run("convert a.ndjson a.parquet").output();
    for name in ["a.ndjson", "a.parquet"] {
        assert_eq!(folder.run(&format!("head {name} -c id,price,user,day")).output(), expected);
    }
    assert_eq!(
        folder.run("head a.ndjson -n 1 -w 6 -c day").output(),
        "day\nstring\n──────\n2026-…\n"
    );
    assert_eq!(pipe(rows(50), "head").output().lines().count(), 3 + 10);
}

#[test]
fn every_format_converts_back_to_the_same_rows() {
    let folder = orders();
    let types = ["", "-t price=decimal(4,1) -t day=date -t tags=list<dictionary>"];
    for (name, types) in ["b.jsonl", "b.json", "b.parquet", "b.arrow", "b.arrows"]
        .into_iter()
        .flat_map(|name| types.map(|types| (name, types)))
    {
        folder.run(&format!("convert a.ndjson {name} {types} --force")).output();
        assert_eq!(folder.run(&format!("convert {name} -")).output(), ORDERS, "{name} {types}");
    }
}

#[test]
fn dictionaries_of_many_batches_reach_an_arrow_file() {
    let folder =
        Folder::new().with("a.ndjson", rows(2)).with("b.ndjson", "{\"id\":9,\"name\":\"z\"}\n");
    folder.run("convert a.ndjson b.ndjson c.arrow --type name=dictionary").output();
    assert_eq!(folder.run("convert c.arrow -").output(), rows(2) + &folder.read("b.ndjson"));
}

#[test]
fn a_late_change_widens_a_file_and_stops_a_pipe() {
    let drifting = "{\"n\":1}\n{\"n\":2.5,\"late\":true}\n";
    let widened = "{\"n\":1.0,\"late\":null}\n{\"n\":2.5,\"late\":true}\n";
    let folder = Folder::new().with("a.ndjson", drifting);
    folder.run("convert a.ndjson a.parquet --sample 1").output();
    assert_eq!(folder.run("convert a.parquet -").output(), widened);
    assert_eq!(folder.run("convert a.ndjson - --sample 1 -t late=boolean").output(), widened);
    folder.pipe(drifting, "convert - b.parquet --sample 1").ends(1, "--sample all");
    assert_eq!(folder.names(), ["a.ndjson", "a.parquet"]);
    assert_eq!(folder.pipe(drifting, "convert - - --sample all -t late=boolean").output(), widened);
}

#[test]
fn several_inputs_share_one_merged_schema() {
    let folder =
        Folder::new().with("a.ndjson", "{\"a\":1}\n").with("b.json", "[{\"b\":true,\"a\":2}]");
    let merged = "{\"a\":1,\"b\":null}\n{\"a\":2,\"b\":true}\n";
    assert_eq!(folder.run("convert a.ndjson b.json - -t a=int64").output(), merged);
    for arguments in ["a.ndjson a.parquet", "b.json b.arrow", "b.json text.arrow -t a=string"] {
        folder.run(&format!("convert {arguments}")).output();
    }
    assert_eq!(folder.run("convert a.parquet b.arrow -").output(), merged);
    folder.run("convert a.parquet text.arrow -").ends(1, "text.arrow: column \"a\"");
    folder.run("convert a.parquet b.json -").ends(2, "b.json");
    folder.with("c.json", "[{\"a\":}]").run("convert a.ndjson c.json -").ends(1, "c.json:1:7");
}

#[test]
fn columns_limit_and_omitted_nulls_apply_to_any_input() {
    let folder = orders();
    folder.run("convert a.ndjson a.parquet").output();
    for name in ["a.ndjson", "a.parquet"] {
        let convert = |options| folder.run(&format!("convert {name} - {options}"));
        assert_eq!(convert("--columns price,id --limit 1").output(), "{\"price\":2.5,\"id\":1}\n");
        assert_eq!(
            convert("-c price --omit-nulls --to json").output(),
            "[\n{\"price\":2.5},\n{}\n]\n"
        );
        convert("--columns nope").ends(2, "no column \"nope\"");
    }
}

#[test]
fn rows_inside_a_wrapper_are_suggested_and_read() {
    let wrapped = format!("{{\"page\":1,\"data\":[{}]}}", rows(200).trim_end().replace('\n', ","));
    let folder = Folder::new().with("a.json", wrapped);
    for arguments in ["schema a.json", "head a.json", "convert a.json a.parquet"] {
        folder.run(arguments).ends(0, "--rows /data");
    }
    assert_eq!(folder.run("convert a.json - --rows /data").output(), rows(200));
    folder.run("convert a.json - --rows /items").ends(1, "/items");
}

#[test]
fn rejects_get_each_bad_line_once() {
    let folder =
        Folder::new().with("a.ndjson", "{\"n\":1}\n{\"n\":\n{\"n\":\"x\"}\n{\"n\":2,\"late\":3}\n");
    folder.run("convert a.ndjson b.ndjson").ends(1, "error: a.ndjson:");
    let run = folder.run("convert a.ndjson b.ndjson --rejects bad.txt --type n=int64 --sample 1");
    run.ends(0, "skipped a.ndjson:3:6").ends(0, "2 bad lines are in bad.txt");
    assert_eq!(folder.read("b.ndjson"), "{\"n\":1,\"late\":null}\n{\"n\":2,\"late\":3}\n");
    assert_eq!(folder.read("bad.txt"), "{\"n\":\n{\"n\":\"x\"}\n");
    for taken in ["a.ndjson", "c.ndjson"] {
        folder
            .run(&format!("convert a.ndjson c.ndjson --rejects {taken}"))
            .ends(2, "would overwrite");
    }
}

#[test]
fn bad_usage_is_status_2() {
    let folder = orders();
    folder.run("convert a.ndjson a.parquet").output();
    for (arguments, words) in [
        ("a.ndjson", "an input and an output"),
        ("a.ndjson a.xlsx", "--to"),
        ("a.ndjson - --keep-formulas", "only to CSV"),
        ("a.ndjson a.parquet.gz", "compressed whole"),
        ("a.ndjson - --type id", "COLUMN=TYPE"),
        ("a.ndjson - --type id=integer64", "unknown type"),
        ("a.ndjson - --sample 0", "--sample"),
        ("a.ndjson - --compression zstd", "only to Parquet"),
        ("a.ndjson - --rejects -", "standard output"),
        ("a.parquet - --type id=string", "only to JSON"),
        ("a.ndjson gone/a.json", "cannot write gone/a.json"),
    ] {
        folder.run(&format!("convert {arguments}")).ends(2, words);
    }
}

#[test]
fn a_sample_beside_a_schema_is_refused() {
    let folder = Folder::new().with("a.ndjson", rows(2));
    folder.run("schema a.ndjson -o s.json").output();
    for command in ["schema a.ndjson", "head a.ndjson", "convert a.ndjson -"] {
        folder.run(&format!("{command} --schema s.json")).output();
        folder.run(&format!("{command} --schema s.json --sample 1")).ends(2, "cannot be used with");
    }
}

#[test]
fn a_line_that_is_cut_short_gets_the_hint_to_reject_it() {
    let folder = Folder::new().with("a.ndjson", rows(2) + "{\"id\":").with("a.json", "[{\"id\":");
    for output in ["-", "b.parquet"] {
        folder.run(&format!("convert a.ndjson {output}")).ends(1, "add --rejects FILE");
        let run = folder.run(&format!("convert a.json {output}")).ends(1, "end of input");
        assert!(!run.stderr.contains("--rejects"));
    }
}
