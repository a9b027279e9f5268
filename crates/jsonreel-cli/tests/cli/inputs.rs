//! Inputs as people really save and send them.

use std::io::{BufRead, BufReader, Write};

use crate::support::{Folder, gzip, pipe, rows};

const LINES: &str =
    "{\"name\": \"Øst 灯台 Привет مرحبا 🌙\", \"n\": 1}\n{\"name\": \"b\", \"n\": 2.5}\n";
const ARRAY: &str = "[\n  {\"name\": \"Øst 灯台 Привет مرحبا 🌙\", \"n\": 1},\n  {\"name\": \"b\", \"n\": 2.5}\n]\n";

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn packed(name: &str, bytes: &[u8]) -> Vec<u8> {
    let folder = Folder::new();
    let mut output = jsonreel_io::Output::create(&folder.path(name)).unwrap();
    output.write_all(bytes).unwrap();
    output.commit().unwrap();
    std::fs::read(folder.path(name)).unwrap()
}

fn ways_to_save(text: &str) -> [(&'static str, Vec<u8>); 13] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (first, second) = text.as_bytes().split_at(20);
    [
        ("byte order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("blank lines", format!("\n{}", text.replace('\n', "\n \n\n")).into()),
        ("no final newline", text.trim_end().into()),
        ("UTF-16 LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&windows, u16::to_be_bytes)),
        ("gzip", gzip(text)),
        ("gzip in two members", [gzip(first), gzip(second)].concat()),
        ("UTF-16 in gzip", gzip(utf16(&windows, u16::to_le_bytes))),
        ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap()),
        ("gzip with padding", [gzip(text), vec![0; 512]].concat()),
        ("bzip2 in two streams", [packed("a.bz2", first), packed("a.bz2", second)].concat()),
        ("xz in two streams", [packed("a.xz", first), packed("a.xz", second)].concat()),
    ]
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    for (name, framing, text) in [("a.ndjson", "lines", LINES), ("a.json", "single", ARRAY)] {
        let pretty = pipe(text, &format!("pretty -f {framing}")).output();
        let table = "{\"name\":\"Øst 灯台 Привет مرحبا 🌙\",\"n\":1}\n{\"name\":\"b\",\"n\":2.5}\n";
        for (way, bytes) in ways_to_save(text) {
            let folder = Folder::new().with(name, &bytes);
            assert_eq!(folder.run(&format!("pretty {name}")).output(), pretty, "{way}");
            assert_eq!(
                folder.pipe(&bytes, &format!("pretty -f {framing}")).output(),
                pretty,
                "{way}"
            );
            assert_eq!(folder.run(&format!("convert {name} -")).output(), table, "{way}");
            assert_eq!(folder.pipe(&bytes, "convert - -").output(), table, "{way}");
        }
    }
}

#[test]
fn lines_are_the_default_under_a_compression_extension() {
    assert_eq!(
        Folder::new().with("a.jsonl.gz", gzip(rows(3))).run("count a.jsonl.gz").output(),
        "3\n"
    );
}

#[test]
fn what_cannot_be_decoded_names_the_cause() {
    let marked = utf16("\u{feff}{\"a\":\"🌙\"}", u16::to_le_bytes);
    let half_a_pair = [&marked[..16], &marked[18..]].concat();
    let compressed = gzip(ARRAY);
    for (bytes, cause) in [
        (&utf16(ARRAY, u16::to_le_bytes)[..], "UTF-16"),
        (&half_a_pair, "not valid UTF-16"),
        (&marked[..marked.len() - 1], "not valid UTF-16"),
        (b"{\"a\":\"caf\xE9\"}", "UTF-8"),
        (&compressed[..compressed.len() - 4], "gzip data is cut short"),
        (&compressed[..5], "gzip data is cut short"),
    ] {
        pipe(bytes, "pretty").ends(1, cause);
        pipe(bytes, "convert - -").ends(1, cause);
    }
}

#[test]
fn piped_lines_come_out_as_they_arrive() {
    for (command, expected) in [
        ("minify --threads 1", "{\"a\":7}"),
        ("minify --threads 7", "{\"a\":7}"),
        ("get /a --threads 1", "7"),
        ("get /a --threads 7", "7"),
    ] {
        let folder = Folder::new();
        let mut child = folder.spawn(&format!("{command} --framing lines"));
        let mut stdin = child.stdin.take().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        for _ in 0..3 {
            stdin.write_all(b"{\"a\": 7}\n").unwrap();
            assert_eq!(lines.next().unwrap().unwrap(), expected);
        }
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn the_samples_read_the_same_however_they_are_saved() {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data");
    if !data.exists() {
        return println!("skipped: the samples are not part of a packaged crate");
    }
    for (name, rows) in [("events.ndjson", ""), ("sample.json", "--rows /films")] {
        let text = std::fs::read_to_string(data.join(name)).unwrap();
        let read = |bytes: &[u8]| {
            let folder = Folder::new().with(name, bytes);
            ["ndjson", "csv"]
                .map(|to| folder.run(&format!("convert {name} - --to {to} {rows}")).output())
        };
        let clean = read(text.as_bytes());
        for (way, bytes) in ways_to_save(&text) {
            assert_eq!(read(&bytes), clean, "{name}: {way}");
        }
    }
}
