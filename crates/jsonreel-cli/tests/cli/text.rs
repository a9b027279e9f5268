//! `validate`, `minify`, `pretty`, `get`, `count`, `kernels`, `completions` and help.

use crate::support::{Folder, Run, pipe};

const SHOP: &str = r#"{"name": "Caf\u00e9", "a/b": 1.50, "*": 0, "m~n": {},
  "items": [{"sku": "x\ny", "qty": 2}, {"sku": "z"}, 7]}"#;

#[test]
fn validate_gives_a_verdict_for_each_file_and_the_worst_status() {
    let folder = Folder::new().with("good.json", "[1]").with("bad.json", "[1,]");
    assert_eq!(folder.run("validate good.json").output(), "good.json: valid\n");
    let run = folder.run("validate bad.json good.json").ends(1, "bad.json:1:4");
    assert_eq!(run.stdout, "bad.json: invalid\ngood.json: valid\n");
    let run = folder.run("validate gone.json bad.json").ends(2, "gone.json");
    assert_eq!(run.stdout, "gone.json: unreadable\nbad.json: invalid\n");
    assert_eq!(folder.run("validate --quiet good.json").output(), "");
}

#[test]
fn minify_and_pretty_change_only_whitespace() {
    let json = "{ \"b\" : [1.50, 1e999, \"\\u00e9 \"],\n \"b\": {} }";
    assert_eq!(pipe(json, "minify").output(), "{\"b\":[1.50,1e999,\"\\u00e9 \"],\"b\":{}}\n");
    let pretty = "{\n  \"b\": [\n    1.50,\n    1e999,\n    \"\\u00e9 \"\n  ],\n  \"b\": {}\n}\n";
    assert_eq!(pipe(json, "pretty -").output(), pretty);
}

#[test]
fn validate_takes_its_framing_from_the_extension_unless_it_is_given() {
    let two = "{\"a\": 1}\n[ ]\n";
    let folder = Folder::new().with("a.ndjson", two).with("a.JSONL", two).with("a.json", two);
    for arguments in ["a.ndjson", "a.JSONL", "a.json --framing lines", "a.json --framing multiple"]
    {
        assert_eq!(folder.run(&format!("validate -q {arguments}")).output(), "");
    }
    folder.run("validate a.json").ends(1, "--framing multiple");
    folder.run("validate a.ndjson --framing single").ends(1, "a.ndjson:2:1");
    pipe("1 2", "validate --framing lines").ends(1, "--framing multiple");
    pipe("[\n]", "validate --framing lines").ends(1, "--framing multiple");
    pipe("", "validate").ends(1, "empty");
}

#[test]
fn the_other_commands_take_any_sequence_of_values() {
    let three = "{\"a\": 1}{\n\"a\": 2\n} [ ]";
    let folder = Folder::new().with("a.jsonl", three);
    for input in ["-", "a.jsonl"] {
        let output = |command| folder.pipe(three, &format!("{command} {input}")).output();
        assert_eq!(output("minify"), "{\"a\":1}\n{\"a\":2}\n[]\n");
        assert_eq!((output("get /a"), output("count")), ("1\n2\n".into(), "3\n".into()));
    }
    assert_eq!(pipe("", "minify").output(), "");
    pipe(three, "minify --framing single").ends(1, "<stdin>:1:9");
}

#[test]
fn get_follows_pointers_and_wildcards() {
    for (arguments, expected) in [
        ("/name", "\"Caf\\u00e9\"\n"),
        ("/name --raw", "Café\n"),
        ("/a~1b", "1.50\n"),
        ("/m~0n", "{}\n"),
        ("/items/1 --pretty", "{\n  \"sku\": \"z\"\n}\n"),
        ("/items/*/sku -r", "x\ny\nz\n"),
        ("/items/*/*", "\"x\\ny\"\n2\n\"z\"\n"),
        ("/items/1 --raw", "{\"sku\":\"z\"}\n"),
        ("/* --literal", "0\n"),
    ] {
        assert_eq!(pipe(SHOP, &format!("get {arguments}")).output(), expected, "{arguments}");
    }
    let lines = "{\"a\":1}\n{\"b\":2}\n{\"a\":null}\n";
    assert_eq!(pipe(lines, "get /a --framing lines").output(), "1\nnull\n");
}

#[test]
fn get_says_how_far_a_pointer_led() {
    for (pointer, why) in [
        ("/nome", "the top level has no key \"nome\""),
        ("/items/3", "/items has no element 3"),
        ("/items/01", "/items is an array, which takes an index or *"),
        ("/items/*/price", "/items/* has no key \"price\""),
        ("/m~0n/*", "/m~0n is empty"),
        ("/name/0", "/name is a string"),
    ] {
        assert_eq!(pipe(SHOP, &format!("get {pointer}")).ends(1, why).stdout, "");
    }
    pipe(SHOP, "get name").ends(2, "starts with '/'");
    pipe(SHOP, "get .items[].sku").ends(2, "as in '$.items[*].sku'");
}

#[test]
fn get_takes_the_last_of_a_repeated_key() {
    let json = r#"{"a": {"b": 1, "c": 2}, "a": {"b": 3, "b": 4}}"#;
    assert_eq!(pipe(json, "get /a/b").output(), "4\n");
    pipe(json, "get /a/c").ends(1, "matches nothing");
    assert_eq!(pipe(json, "get /a/*").output(), "3\n4\n");
}

#[test]
fn count_takes_elements_of_one_array_and_otherwise_values() {
    assert_eq!(pipe("[[1, 2], {}, 3]", "count").output(), "3\n");
    assert_eq!(pipe("[1, 2, 3] [4]", "count").ends(0, "counts as one").stdout, "2\n");
    assert_eq!(pipe("[]", "count").output(), "0\n");
    assert_eq!(pipe(SHOP, "count").output(), "1\n");
    assert_eq!(pipe("[1, 2, 3]\n\n[]\n", "count --framing lines").output(), "2\n");
}

#[test]
fn every_command_reads_to_the_end_of_its_input() {
    for command in
        ["validate", "minify", "pretty", "get /0", "count", "paths", "schema", "convert - -"]
    {
        pipe("[{\"a\": 1}, {\"a\": 2}] x", command).ends(1, "<stdin>:1:22");
    }
}

#[test]
fn the_depth_limit_can_be_raised() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    pipe(&deep, "minify").ends(1, "--max-depth");
    assert_eq!(pipe(&deep, "minify --max-depth 100000").output().trim_end(), deep);
}

#[test]
fn large_arrays_inside_each_other_do_not_overflow_the_stack() {
    let deep = "[".repeat(600_000) + &"]".repeat(600_000);
    assert!(pipe(&deep, "get $ --max-depth 600000").output().trim_end() == deep);
}

#[test]
fn kernels_shows_the_one_in_use() {
    let run = |kernel| -> Run {
        Folder::new().command("kernels").env("JSONREEL_KERNEL", kernel).output().unwrap().into()
    };
    let listed = run("portable").output();
    assert_eq!(
        listed.lines().filter(|line| line.ends_with("in use")).collect::<Vec<_>>(),
        ["portable  in use"]
    );
    run("mmx").ends(2, "JSONREEL_KERNEL");
}

#[test]
fn every_command_has_examples_and_is_completed() {
    let script = pipe("", "completions bash").output();
    for command in "validate minify pretty paths get count schema head convert".split(' ') {
        let help = pipe("", &format!("{command} --help")).output();
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("jsonreel {command}")));
        assert!(script.contains(&format!("jsonreel,{command})")));
    }
    pipe("", "").ends(2, "Usage:");
    pipe("", "minify --frobnicate").ends(2, "--frobnicate");
}
