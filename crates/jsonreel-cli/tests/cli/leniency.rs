//! `--lenient` and `--rejects` in the commands that take any JSON.

use crate::support::{Folder, gzip, pipe, rows};

const COMMENTED: &str = "// settings\n{\"url\": \"a//\\\"b\", /* off */ \"n\": [1,],}\n";
const CLEAN: &str = "{\"url\":\"a//\\\"b\",\"n\":[1]}\n";
const COMMANDS: [&str; 6] = ["validate -q", "minify", "pretty", "get /n", "count", "paths"];

#[test]
fn every_command_is_lenient_on_request_and_for_jsonc() {
    let folder = Folder::new().with("a.jsonc.gz", gzip(COMMENTED));
    for command in COMMANDS {
        pipe(COMMENTED, command).ends(1, "--lenient");
        let asked = pipe(COMMENTED, &format!("{command} --lenient")).output();
        assert_eq!(folder.run(&format!("{command} a.jsonc.gz")).ends(0, "").stdout, asked);
        assert!(command == "paths" || asked == pipe(CLEAN, command).output(), "{command}");
    }
}

#[test]
fn each_cure_is_written_as_the_help_says() {
    let json = "\u{1e}[NaN, -Infinity, \"\\ud83c\",]\0\0,{}";
    let expected = "[NaN,-Infinity,\"\\ufffd\"]\n{}\n";
    assert_eq!(pipe(json, "minify --lenient").output(), expected);
    assert_eq!(pipe(json, "get $ --lenient").output(), expected);
}

#[test]
fn comments_are_never_lost_in_silence() {
    let folder = Folder::new().with("a.jsonc", COMMENTED).with("b.jsonc", CLEAN);
    assert_eq!(folder.run("minify a.jsonc").ends(0, "comments of a.jsonc").stdout, CLEAN);
    assert_eq!(folder.run("minify a.jsonc --lenient").output(), CLEAN);
    for command in ["pretty a.jsonc -o a.jsonc", "minify --lenient a.jsonc -o ./a.jsonc"] {
        folder.run(command).ends(1, "would lose its comments");
        assert_eq!(folder.read("a.jsonc"), COMMENTED);
    }
    assert_eq!(folder.run("pretty b.jsonc -o b.jsonc").output(), "");
}

#[test]
fn every_command_saves_bad_lines_and_goes_on() {
    for count in [2, 30_000] {
        let (good, bad) = (rows(count), "Starting up\n{\"id\":\n");
        let mixed = format!("Starting up\n{good}{{\"id\":\n{good}");
        for command in ["minify", "pretty", "get /id", "count", "count --where @.id==1", "paths"] {
            let folder = Folder::new();
            let run = folder.pipe(&mixed, &format!("{command} --rejects bad --threads 3"));
            let run = run.ends(0, &format!("skipped <stdin>:{}:7", count + 2));
            assert!(run.stdout == pipe(good.repeat(2), command).output(), "{command}");
            assert_eq!(folder.read("bad"), bad);
        }
    }
}

#[test]
fn validate_with_rejects_finds_every_bad_line() {
    let folder = Folder::new().with("a", "x\n1\ny\n").with("b", "1\n2\n");
    let run = folder.run("validate a b --rejects bad").ends(1, "a:3:1");
    assert_eq!((&*run.stdout, &*folder.read("bad")), ("a: invalid\nb: valid\n", "x\ny\n"));
}

#[test]
fn rejects_destroy_nothing() {
    let folder = Folder::new().with("a", "{\n\"k\": 1\n}\n");
    folder.run("minify a --rejects a --force").ends(2, "would overwrite a");
    folder.run("minify a --rejects -").ends(2, "cannot share");
    folder.run("minify a -o a --rejects bad").ends(1, "every line is bad");
    assert_eq!(folder.read("a"), folder.read("bad"));
}

#[test]
fn a_line_that_is_cut_short_is_blamed_and_not_the_next() {
    for cut in ["{\"id\":", "{\"id\":1,", "{\"id\":1", "[", "{\"id\":\"a"] {
        for after in [0, 1, 3] {
            let place = format!("<stdin>:4:{}:", cut.len() + 1);
            let text = format!("{}{cut}\n{}", rows(3), rows(after));
            pipe(text, "count").ends(1, &place).ends(1, "--rejects");
        }
    }
    for document in ["[\n{\"a\":1},\n{\"a\":x},\n{\"a\":2}\n]", "{\n  \"a\": {\"b\": 1}\n  x\n}"] {
        assert!(!pipe(document, "count").ends(1, "").stderr.contains("hint"));
    }
}
