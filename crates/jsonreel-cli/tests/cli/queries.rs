//! `get` and `count` with queries, filters and columns, and `paths`.

use crate::support::{Folder, Run, pipe, rows};

const LOG: &str = r#"{"id":1,"status":200,"user":{"id":7,"geo":{"city":"Oslo"}}}
{"id":2,"status":503,"user":{"id":8,"geo":{"city":"Lima"}}}
{"id":3,"status":500,"user":{"id":9}}
"#;

/// The same rows as lines, as an array, and inside a wrapper.
fn logs() -> Folder {
    let array = format!("[{}]", LOG.trim_end().replace('\n', ","));
    let wrapped = format!(r#"{{"data": {array}}}"#);
    Folder::new().with("a.log", LOG).with("a.json", array).with("wrapped.json", wrapped)
}

#[test]
fn get_takes_a_query_and_several_files() {
    let folder = logs().with("more/b.json", "{\"id\": 4}");
    assert_eq!(folder.run("get $[?@.status>=500].id a.json").output(), "2\n3\n");
    assert_eq!(folder.run("get $..city -r a.log wrapped.json").output(), "Oslo\nLima\n".repeat(2));
    assert_eq!(folder.run("get /id a.log wrapped.json more").output(), "1\n2\n3\n4\n");
    folder.run("get /x a.log a.json").ends(1, "matches nothing");
    folder.run("get /id a.log a.json -o a.json --force").ends(2, "one of the inputs");
}

#[test]
fn a_bad_query_is_status_2_with_a_caret() {
    for (arguments, shown) in [
        ("get $.user[1;]", " 1 | $.user[1;]\n   |         ^\n"),
        ("count --where @.id=1", " 1 | @.id=1\n   |     ^\n"),
        ("count --rows $.a[;]", " 1 | $.a[;]\n   |     ^\n"),
        ("convert - - --where @.id=1", " 1 | @.id=1\n   |     ^\n"),
    ] {
        assert_eq!(pipe(LOG, arguments).ends(2, shown).stdout, "");
    }
}

#[test]
fn rows_are_filtered_and_picked_alike_in_every_layout() {
    let folder = logs();
    let picked = "{\"user.geo.city\":\"Lima\",\"id\":2}\n{\"id\":3}\n";
    for input in ["a.log", "a.json", "wrapped.json --rows /data", "wrapped.json --rows $.data[*]"] {
        let output =
            |command| folder.run(&format!("{command} {input} --where @.status>=500")).output();
        assert_eq!(output("count"), "2\n");
        assert_eq!(output("get /user/id"), "8\n9\n");
        assert_eq!(output("get -c user.geo.city,id"), picked);
        assert_eq!(output("get"), LOG.split_once('\n').unwrap().1);
    }
    assert_eq!(folder.run("count a.log a.json --where @.status>600").output(), "0\n");
    folder.run("get a.log --where @.status>600").ends(1, "no row passes");
    let no_rows = folder.run("count wrapped.json --rows $.date[*]");
    assert_eq!(no_rows.ends(0, "has no key \"date\"").stdout, "0\n");
    let misspelled = folder.run("count a.log a.json --where @.id>1&&@.stat>1");
    assert_eq!(misspelled.stderr, "note: no row has the key \"stat\", which the filter reads\n");
    folder.run("get a.log -c id,nome").ends(0, "no row has the column \"nome\"");
    assert_eq!(folder.run("get $.data[0] -c id -p wrapped.json").output(), "{\n  \"id\": 1\n}\n");
    let absolute = format!("get -c id {}", folder.path("a.json").display());
    assert_eq!(folder.run(&absolute).output(), "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n");
}

#[test]
fn a_leading_wildcard_stands_for_the_rows_of_an_array() {
    for query in ["$[*].id", "$.*.id", "/*/id", "/id"] {
        assert_eq!(logs().run(&format!("get {query} a.json --where @.id>1")).output(), "2\n3\n");
    }
    assert_eq!(pipe("[1,5]\n[2,6]\n", "get /1 -f lines --where @[0]>1").output(), "6\n");
}

#[test]
fn salvage_keeps_whole_values_only() {
    let cut = r#"[{"a":1},{"a":2},{"a":3"#;
    assert_eq!(pipe(cut, "get /* --salvage").ends(0, "kept: 2").stdout, "{\"a\":1}\n{\"a\":2}\n");
    assert_eq!(pipe(cut, "count --salvage").ends(0, "cut off").stdout, "2\n");
    assert_eq!(pipe(cut, "count --salvage --where @.a>1").ends(0, "cut off").stdout, "1\n");
    let large = format!("[1,[{}", rows(50_000).replace('\n', ","));
    assert_eq!(pipe(large, "get /* --salvage").ends(0, "kept: 1").stdout, "1\n");
    pipe("[1,x", "count --salvage").ends(1, "1:4");
}

/// The paths of `json`, each of which must match as often in `get` as `paths` says.
#[track_caller]
fn checked_paths(json: &str) -> Vec<String> {
    let folder = Folder::new().with("a", json);
    let check = |line: &str| {
        assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
        let cells: Vec<_> = line.split("  ").map(str::trim).filter(|c| !c.is_empty()).collect();
        assert!(cells[3].chars().count() <= 40, "{line}");
        let got = Run::from(folder.command("get").args([cells[0], "a"]).output().unwrap());
        assert_eq!(got.output().lines().count().to_string(), cells[2], "{line}");
        cells[0].to_owned()
    };
    folder.run("paths a").output().lines().map(check).collect()
}

#[test]
fn paths_gives_types_counts_and_examples() {
    let expected = r#"$       object       2  {"a":null,"b":[1,"x"]}
$.a     number|null  2  2.50
$.b     array        1  [1,"x"]
"#;
    let json = "{\"a\":null,\"b\":[1,\"x\"]}\n{\"a\":2.50}";
    let shown = pipe(json, "paths").output();
    let cells = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(cells(&shown), cells(expected) + " $.b[*] string|number 2 1");
    assert_eq!(pipe("", "paths").output(), "");
}

#[test]
fn every_path_is_one_that_get_accepts() {
    let keys = r#""" "*" "0" "a.b" "it's" "\"\\" "é灯" "\u001b[2J\u007f\u009b\u202e" "$" "\n""#;
    let long = format!("\"\u{9b}{}\"", "灯".repeat(100));
    let keys = keys.split(' ').chain([r#""a   b""#]);
    let members: Vec<_> = keys.map(|key| format!("{key}: [{long}]")).collect();
    assert_eq!(checked_paths(&format!("{{{}}}", members.join(",\n"))).len(), 23);
}

fn object(count: usize, member: impl Fn(usize) -> String) -> String {
    format!("{{{}}}", (0..count).map(member).collect::<Vec<_>>().join(","))
}

#[test]
fn objects_keyed_by_ids_fold_and_records_do_not() {
    let word =
        |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 55)).collect::<String>();
    for keyed in [
        object(2, |n| format!(r#""2026-01-0{n}": {{"a": 1}}"#)),
        object(2, |n| format!(r#""6f1c2a9e-0b7d-4c3e-9a51-7d2e8f4b6c1{n}": {{"a": 1}}"#)),
        object(3, |n| format!(r#""u{n}": {{"a": 1}}"#)),
        object(30, |n| format!(r#""{}": {{"a": 1}}"#, word(n))),
        object(80_000, |n| format!(r#""{}": {{"a": 1}}"#, word(n))),
        object(1, |_| format!(r#""{}": {{"a": 1}}"#, "k".repeat(1_200_000))),
        (0..50).map(|n| format!("{{\"u{n}\": {{\"a\": 1}}}}\n")).collect(),
    ] {
        assert_eq!(checked_paths(&keyed), ["$", "$.*", "$.*.a"], "{keyed:.80}");
    }
    let survey = object(100, |n| format!(r#""q{n}": 1"#)).repeat(3);
    let record = r#"{"p50": 1, "p99": 2, "to": {"from": {"a": 1}, "via": {"a": 1}}}"#;
    for json in [&survey, record] {
        assert!(!pipe(json, "paths").output().contains('*'));
    }
}

#[test]
fn paths_are_bounded_whatever_the_keys() {
    let way = |n: usize| (0..14).map(move |bit| ["{\"l\":", "{\"r\":"][n >> bit & 1]);
    let forks: String =
        (0..1 << 14).map(|n| String::from_iter(way(n)) + "1" + &"}".repeat(14)).collect();
    let shown = pipe(forks, "paths").output();
    assert!(shown.lines().count() <= 10_000);
    assert!(shown.contains("\n$.l ") && shown.contains("\n$.r "), "{shown:.300}");
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let run = pipe(deep, "paths --max-depth 100000").ends(0, "more than 64 levels");
    assert_eq!(run.stdout.lines().count(), 65);
}

#[test]
fn paths_reaches_into_large_values() {
    let array = format!("[{}]", rows(50_000).trim_end().replace('\n', ","));
    let json = format!(r#"{{"rows": {array}, "blob": "{}", "n": 1}}"#, "x".repeat(1_200_000));
    let expected = ["$", "$.rows", "$.rows[*]", "$.rows[*].id", "$.rows[*].name", "$.blob", "$.n"];
    assert_eq!(checked_paths(&json), expected);
}
