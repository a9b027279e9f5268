//! What an error shows.

use crate::support::{Folder, gzip, pipe, rows};

#[test]
fn an_error_has_place_excerpt_caret_and_fix() {
    let folder = Folder::new().with("a.json", "{\r\n\t\"灯台\": [1, 2,]\r\n}");
    let expected = "\
error: a.json:2:18: trailing comma before ']'
 2 |  \"灯台\": [1, 2,]
   |                ^
hint: remove the comma, or use lenient reading (--lenient)
";
    assert_eq!(folder.run("pretty a.json").ends(1, "").stderr, expected);
}

#[test]
fn a_fault_deep_in_one_long_line_gets_a_short_excerpt() {
    let row = "{\"id\":1},";
    let before = format!("[{}{{\"id\":", row.repeat(200_000));
    let json = format!("{before}None}},{}{{}}]", row.repeat(50_000));
    let folder = Folder::new().with("a.json", &json).with("a.json.gz", gzip(&json));
    for run in [
        folder.run("validate a.json"),
        folder.run("convert a.json.gz a.parquet"),
        folder.pipe(&json, "count"),
        folder.pipe(&json, "convert - a.parquet"),
    ] {
        let stderr = run.ends(1, &format!(":1:{}:", before.len() + 1)).stderr;
        let [_, excerpt, caret, _] = stderr.lines().collect::<Vec<_>>()[..] else {
            panic!("{stderr}")
        };
        assert!(excerpt.chars().count() <= 80, "{stderr}");
        assert!(
            excerpt.chars().skip(caret.len() - 1).collect::<String>().starts_with("None"),
            "{stderr}"
        );
    }
}

#[test]
fn control_characters_in_messages_are_escaped() {
    let title = "\u{1b}]0;x\u{7}";
    let folder = Folder::new().with("keys.ndjson", "{\"\\u001b[2J\":\"\u{9b}2J\\u0007\"}");
    let mut missing = folder.command("validate");
    for run in [
        folder.pipe(format!("[\"\u{9b}\", {title}]"), "minify"),
        missing.arg(title).output().unwrap().into(),
        folder.run("head keys.ndjson"),
        folder.run("schema keys.ndjson"),
        folder.run("head keys.ndjson --type other=date"),
    ] {
        let shown = run.stdout + &run.stderr;
        assert!(shown.contains("\\u001b"), "{shown:?}");
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

#[test]
fn the_values_before_a_fault_are_printed_and_none_of_the_bad_one() {
    let run = pipe(rows(2) + "{\"id\":2,\"name\":oops}\n", "minify --framing lines");
    assert_eq!(run.ends(1, "<stdin>:3:16").stdout, rows(2));
}

#[test]
fn get_prints_every_whole_match_before_a_fault() {
    let long = format!("[{}{{\"a\":[7,", "{\"a\":[1]},".repeat(100_000));
    for (json, arguments, expected) in [
        (r#"[{"a":1},{"a":2},{"a":"#, "/*", "{\"a\":1}\n{\"a\":2}\n"),
        (r#"{"x":[{"a":1},{"a":"b",oops}]}"#, "/x/*/a", "1\n\"b\"\n"),
        ("\u{feff} [10,20", "/*", "10\n"),
        ("[1]\n[2,\n3,4]\n", "/* -f lines", "1\n2\n"),
        ("[1] [2,[3]]", "/* -f multiple --max-depth 1", "1\n2\n"),
        (&long, "/*/a/0", &("1\n".repeat(100_000) + "7\n")),
    ] {
        let run = pipe(json, &format!("get {arguments}")).ends(1, "<stdin>:");
        assert!(run.stdout == expected, "{arguments}: {:.80}", run.stdout);
    }
    let cut = gzip("[1,2,3]");
    assert_eq!(pipe(&cut[..cut.len() - 4], "get /*").ends(1, "cut short").stdout, "1\n2\n3\n");
}

#[test]
fn a_fault_at_the_first_byte_shows_its_line() {
    let folder = Folder::new().with("a.log", "web-1 | {}\n");
    for arguments in ["get /msg", "validate", "head"] {
        folder.run(&format!("{arguments} a.log")).ends(1, " 1 | web-1 | {}\n");
        folder.pipe("web-1 | {}\n", arguments).ends(1, " 1 | web-1 | {}\n");
    }
}

#[test]
fn a_packing_that_is_not_read_is_named() {
    for (start, words) in [
        (&b"7z\xBC\xAF\x27\x1C"[..], "7z e -so"),
        (b"\x04\x22\x4D\x18", "lz4 -dc"),
        (b"PK\x03\x04\x14\0", "unzip -p"),
    ] {
        let folder = Folder::new().with("a", start);
        for arguments in ["count a", "head a", "convert a -", "convert a b.pq --rejects r"] {
            folder.run(arguments).ends(1, words);
        }
    }
}

#[test]
fn what_cannot_be_read_is_status_2() {
    let folder = Folder::new().with("a.parquet", "PAR1");
    for arguments in [
        "minify gone.json",
        "count gone.json",
        "head gone.json",
        "head gone.parquet",
        "convert gone.json -",
    ] {
        folder.run(arguments).ends(2, "error: gone.");
    }
    folder.run("pretty .").ends(2, "error: .:");
    folder.run("validate - -").ends(2, "only once");
    folder.run("pretty a.parquet").ends(2, "head, schema and convert");
    folder.run("head a.parquet").ends(1, "a.parquet");
}

#[test]
fn a_cut_line_is_blamed_and_the_next_is_not_taken_for_its_rest() {
    for (before, after) in [(1, 1), (1, 3), (40_000, 2)] {
        for cut in [r#"{"id":"#, r#"{"name":["#] {
            let text = format!("{}{cut}\n{}", rows(before), rows(after));
            let folder = Folder::new().with("a.ndjson", &text).with("a.jsonl.gz", gzip(&text));
            let folder = folder.with("a.log", &text);
            let place = format!(":{}:{}: ", before + 1, cut.len() + 1);
            let ids: String = (0..before).map(|id| format!("{id}\n")).collect();
            for get in ["get /id a.ndjson", "get $..id a.jsonl.gz --pretty", "get /id a.log"] {
                assert!(folder.run(get).ends(1, &place).stdout == ids, "{get} {cut} {before}");
            }
            assert!(folder.pipe(&text, "get /id").ends(1, &place).stdout == ids, "{cut} {before}");
            folder.run("convert a.ndjson a.parquet").ends(1, &place).ends(1, "--rejects");
            folder.pipe(&text, "convert - -").ends(1, &place);
        }
    }
}

#[test]
fn a_file_of_lines_may_go_on_with_indented_or_joined_values() {
    let folder = Folder::new().with("a.ndjson", "{\"a\":1}\n{\n \"a\":\n 2\n}{\"a\":3}\n");
    assert_eq!(folder.run("get /a a.ndjson").output(), "1\n2\n3\n");
    assert_eq!(folder.run("convert a.ndjson - --to csv").output(), "a\n1\n2\n3\n");
}

#[test]
fn a_lone_array_of_values_prints_no_row_before_its_error() {
    assert_eq!(pipe("[1,2]\n", "convert - -").ends(1, "must be an object").stdout, "");
    let folder = Folder::new().with("a.json", rows(2)).with("b.json", "[1,2]");
    assert_eq!(folder.run("convert a.json b.json -").ends(1, "b.json:1:2").stdout, rows(2));
}

#[test]
fn utf8_with_a_stray_byte_is_not_taken_for_another_encoding() {
    let run = pipe(b"{\"a\":\"\xc3\xa9\"}\n{\"a\":\"\xe9\"}\n", "count").ends(1, "--rejects");
    assert!(!run.stderr.contains("iconv"), "{}", run.stderr);
}

#[test]
fn an_array_without_commas_is_no_cut_line() {
    for command in ["minify", "convert - -"] {
        pipe(format!("[\n{}]\n", rows(3)), command).ends(1, ":3:1: expected ','");
    }
}
