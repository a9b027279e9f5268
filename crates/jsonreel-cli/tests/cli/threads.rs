//! Output, status and errors are the same on any number of threads, from a file or a pipe.

use jsonreel::Document;

use crate::support::{Folder, Run, gzip, rows};

/// Enough for several pieces, and for a value that is too large to be taken whole.
const ROWS: usize = 36_000;

/// The run of a command on one thread, which must be that on seven, and on two from a pipe.
#[track_caller]
fn agreed(text: impl AsRef<[u8]>, command: &str) -> Run {
    let folder = Folder::new().with("in", &text);
    let alone = folder.run(&format!("{command} in --threads 1"));
    for other in [
        folder.run(&format!("{command} in --threads 7")),
        folder.pipe(&text, &format!("{command} --threads 2")),
    ] {
        // A hint may repeat the command.
        let error = |run: &Run| run.stderr.split("hint:").next().unwrap().replace("<stdin>", "in");
        assert_eq!((other.status, error(&other)), (alone.status, error(&alone)), "{command}");
        let lengths = (other.stdout.len(), alone.stdout.len());
        assert!(other.stdout == alone.stdout, "{command}: {lengths:?}");
    }
    alone
}

fn elements(count: usize) -> String {
    rows(count).trim_end().replace('\n', ",\n")
}

fn ids(count: usize) -> String {
    (0..count).map(|id| format!("{id}\n")).collect()
}

#[test]
fn lines_and_sequences_give_every_value() {
    let lines = rows(ROWS);
    for (text, framing) in [(lines.clone(), "lines"), (lines.replace('\n', ""), "multiple")] {
        let output = |command| agreed(&text, &format!("{command} -f {framing}")).output();
        assert_eq!(output("validate -q"), "");
        assert_eq!(output("count"), format!("{ROWS}\n"));
        assert!(output("minify") == lines);
        assert!(output("get /id") == ids(ROWS));
    }
    agreed(&lines, "get /name/x -f lines").ends(1, "/name is a string");
}

#[test]
fn one_document_gives_what_the_library_does() {
    let (rows, long) = (elements(ROWS), "x".repeat(300_000));
    let json = format!(r#"{{"rows": [{rows}, ["{long}"], [{rows}], 7], "end": "é"}}"#);
    let document = Document::parse(&json).unwrap();
    let at = |pointer: &str| document.root().pointer(pointer).unwrap();
    for (command, expected) in [
        ("count", "1\n".to_owned()),
        ("minify", format!("{document}\n")),
        ("pretty", format!("{document:#}\n")),
        ("get /end --raw", "é\n".to_owned()),
        ("get /rows", format!("{}\n", at("/rows"))),
        ("get /rows --pretty", format!("{:#}\n", at("/rows"))),
        ("get /rows/*/id", ids(ROWS)),
        ("get /rows/34567", format!("{}\n", at("/rows/34567"))),
        (&format!("get /rows/{}", ROWS + 2), "7\n".to_owned()),
    ] {
        assert!(agreed(&json, command).output() == expected, "{command}");
    }
    assert_eq!(agreed(at("/rows").source(), "count").output(), format!("{}\n", ROWS + 3));
}

#[test]
fn everything_whole_before_a_fault_is_delivered() {
    let (lines, bad) = (rows(ROWS), r#"{"id": 7, "name": oops}"#);
    let place = format!("in:{}:19: ", ROWS + 1);
    let fails = |text: &[u8], command: &str| agreed(text, command).ends(1, &place).ends(1, bad);
    let text = format!("{lines}{bad}\n{lines}");
    assert!(fails(text.as_bytes(), "minify -f lines").stdout == lines);
    assert!(fails(&gzip(&text), "get /id -f lines").stdout == ids(ROWS) + "7\n");

    let array = format!("[{},\n{bad},\n{}]", elements(ROWS), elements(ROWS / 4));
    for command in ["validate -q", "count", "minify", "get /99999"] {
        fails(array.as_bytes(), command);
    }
    assert!(fails(array.as_bytes(), "get /*").stdout == lines);
    let wrapped = format!("{{\"a\": {array}}}");
    assert!(fails(wrapped.as_bytes(), "get /a/*/id").stdout == ids(ROWS) + "7\n");
    for command in ["count", "get /a"] {
        fails(wrapped.as_bytes(), command);
    }
}

#[test]
fn a_large_value_that_has_been_read_ahead_is_treated_as_any_other() {
    let (small, long) = (elements(2 * ROWS), "ab\\n".repeat(300_000));
    let whole = format!(r#"[{small},{{"long":"{long}"}},{small}]"#);
    assert!(agreed(whole, "paths").output().contains("\"…\""));
    for (start, command) in [("\"", "get /* -r"), ("{\"long\":\"", "get /*"), ("[\"", "get $")] {
        let broken = format!("[{small},{start}{long}\\u00x\",{small}]");
        let printed = agreed(broken, command).ends(1, "escape").stdout;
        assert!(printed.ends_with(if command.ends_with("-r") { "ab\n" } else { "ab\\n" }));
    }
}

#[test]
fn a_fault_at_the_edge_of_a_piece_has_its_whole_excerpt() {
    for line in [&b"\"\\ud83d"[..], b"\"\xE7", b"tru", b"[x"] {
        let before = format!("7{}\n", " ".repeat(500_000 - line.len() - 2));
        let text = [before.as_bytes(), line, b" and more\n8\n"].concat();
        agreed(text, "minify -f lines").ends(1, "and more");
    }
}

#[test]
fn damaged_compression_ends_in_the_same_place() {
    let lines = rows(ROWS);
    let mut wrong_checksum = gzip(&lines);
    *wrong_checksum.iter_mut().nth_back(6).unwrap() ^= 1;
    let mut cut_short = zstd::encode_all(lines.as_bytes(), -20).unwrap();
    cut_short.truncate(cut_short.len() - 10);
    for stored in [wrong_checksum, cut_short] {
        let printed = agreed(&stored, "get /id -f lines").ends(1, " data ").stdout;
        assert!(ids(ROWS).starts_with(&printed) && printed.lines().count() > ROWS * 8 / 10);
    }
}

#[test]
fn a_repeated_key_in_a_large_object_is_refused_alike() {
    let json = |count| format!(r#"[{{"a": [{}], "a": [1]}}]"#, elements(count));
    assert_eq!(agreed(json(30_000), "get /*/a/*").output(), "1\n");
    agreed(json(2 * ROWS), "get /*/a/*").ends(1, "key \"a\"");
}

#[test]
fn filters_and_paths_agree_on_every_shape() {
    let members = rows(ROWS).trim_end().replace('\n', ",\n\"k\":");
    let last = format!("{}\n", ROWS - 1);
    for (json, rows) in [
        (rows(ROWS), ""),
        (format!("[{}]", elements(ROWS)), ""),
        (format!("{{\"k\":{members}}}"), "--rows $.*"),
    ] {
        assert_eq!(agreed(&json, &format!("get /id {rows} --where @.id>={last}")).output(), last);
        assert!(agreed(&json, "paths").output().contains(&format!("{ROWS}  \"row 0\"")));
    }
}

#[test]
fn parquet_is_read_and_written_as_json_alike() {
    let row = |id| {
        let members: Vec<_> = (0..20).map(|at| format!("\"c{at}\":[{}]", id + at)).collect();
        format!("{{{}}}\n", members.join(","))
    };
    let lines: String = (0..4_500).map(row).collect();
    let folder = Folder::new().with("a.ndjson", &lines);
    for threads in [1, 2, 7] {
        folder.run(&format!("convert a.ndjson a.parquet --threads {threads}")).output();
        assert!(folder.run(&format!("convert a.parquet - --threads {threads}")).output() == lines);
    }
}
