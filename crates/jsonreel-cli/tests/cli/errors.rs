//! What an error shows.

use crate::support::{Folder, gzip, pipe, rows};

#[test]
fn an_error_has_place_excerpt_caret_and_fix() {
    let folder = Folder::new().with("a.json", "{\r\n\t\"灯台\": [1, 2,]\r\n}");
    let expected = "\
error: a.json:2:18: trailing comma before ']'
 2 |  \"灯台\": [1, 2,]
   |                ^
hint: remove the comma
";
    assert_eq!(folder.run("pretty a.json").ends(1, "").stderr, expected);
}

#[test]
fn a_fault_deep_in_one_long_line_gets_a_short_excerpt() {
    let row = "{\"id\":1},";
    let before = format!("[{}{{\"id\":", row.repeat(200_000));
    let json = format!("{before}NaN}},{}{{}}]", row.repeat(50_000));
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
            excerpt.chars().skip(caret.len() - 1).collect::<String>().starts_with("NaN"),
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
