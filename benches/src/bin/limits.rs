//! Input past each default limit, most of it endless, which must be refused quickly
//!
//! Needs: arrow

use std::fmt::Debug;
use std::io::{self, Read};

use anyhow::{Result, ensure};
use jsonreel::ErrorKind::{DepthLimit, DocumentTooLarge, QueryLimit, TokenLimit, ValueLimit};
use jsonreel::{Deserializer, Document, Options, Query, StreamReader};
use jsonreel_arrow::{Input, Source};
use jsonreel_benches::generate::numbered;
use jsonreel_benches::{Bench, Contender, Row, Unit, capped};
use serde_json::Value;

/// What is passed, the cap on memory in MiB, and the attempt.
type Refusal = (&'static str, u64, fn() -> Result<()>);

const REFUSALS: &[Refusal] = &[
    ("document: nesting", 128, || {
        let text = vec![b'['; 64 << 20];
        refused(DepthLimit, || Document::parse(&text))
    }),
    ("document: size", 4200, || {
        // Zeroed pages count towards the cap, but are not resident until they are written.
        let mut text = vec![0; 1 << 32];
        text[0] = b'[';
        refused(DocumentTooLarge, || Document::parse(&text))
    }),
    ("stream: nesting", 64, || refused(DepthLimit, || stream("", "[").finish())),
    ("stream: a skipped string", 64, || refused(TokenLimit, || stream("\"", "s").finish())),
    ("stream: a skipped string, limit at its highest", 64, || {
        let options = Options::new().max_token_len(usize::MAX);
        refused(TokenLimit, || StreamReader::with_options(endless("\"", "s"), options).finish())
    }),
    ("stream: a key", 2200, || {
        refused(TokenLimit, || {
            let mut reader = stream("{\"", "k");
            reader.next_event()?;
            reader.next_event().map(drop)
        })
    }),
    ("stream: a number", 2200, || refused(TokenLimit, || stream("", "1").finish())),
    ("stream: a whole value", 2600, || {
        refused(ValueLimit, || stream("[", &long_element()).next_value().map(drop))
    }),
    ("serde: nesting", 64, || {
        let text = "[".repeat(1000) + &"]".repeat(1000);
        refused(DepthLimit, || jsonreel::from_str::<Value>(&text))
    }),
    ("serde: size, from_reader", 9000, || {
        refused(DocumentTooLarge, || jsonreel::from_reader::<_, Value>(endless("[", " ")))
    }),
    ("serde: size, Deserializer", 7000, || {
        let mut values = Deserializer::from_reader(endless("[", " ")).into_iter::<Value>();
        refused(ValueLimit, || values.next().transpose())
    }),
    ("lenient: a comment", 2200, || {
        let mut reader =
            StreamReader::with_options(endless("[/*", "c"), Options::new().lenient(true));
        refused(ValueLimit, || reader.next_value().map(drop))
    }),
    ("query: length", 64, || query_refused(&format!("${}", ".a".repeat(1 << 20)), "0")),
    ("query: nesting", 64, || query_refused(&format!("$[?{}@", "(".repeat(10_000)), "0")),
    ("query: a pattern", 64, || query_refused("$[?match(@, '((a{999}){999}){999}')]", "0")),
    ("query: patterns", 64, || {
        query_refused(&format!("$[?@{}]", numbered(999, |n| format!("||match(@, 'a{n}+')"))), "0")
    }),
    ("query: a pattern in the data", 64, || {
        query_refused("$[?match(@, @)]", r#"["((a{999}){999}){999}"]"#)
    }),
    ("query: work", 64, || {
        query_refused("$..*..*..*..*..*..*", &("[".repeat(1000) + &"]".repeat(1000)))
    }),
    ("table: nesting", 128, || table_refused(Input::pipe(endless("{\"v\":", "[")))),
    ("table: columns", 256, || {
        table_refused(Input::bytes(numbered(1_000_000, |key| format!("{{\"{key}\":1}}\n"))))
    }),
    ("table: cells of a list", 256, || {
        let (empty, keys) = ("{},".repeat(300_000), numbered(999, |key| format!(",\"{key}\":1")));
        let input = Input::bytes(format!("{{\"v\":[{empty}{{\"k\":1{keys}}}]}}"));
        // Without a declared field, objects so sparse would be maps.
        source_refused(Source::new(input).column_type("v.k", "int64".parse()?))
    }),
    ("table: a row, from zstd", 2600, || {
        let head = zstd::encode_all(&b"{\"v\":["[..], 0)?;
        let mebibyte = zstd::encode_all(long_element().repeat(1 << 12).as_bytes(), 0)?;
        table_refused(Input::bytes([head, mebibyte.repeat(100 << 10)].concat()))
    }),
];

fn main() -> Result<()> {
    if let Some(job) = capped::job() {
        let (_, cap, attempt) = REFUSALS[job.parse::<usize>()?];
        return capped::serve(cap, attempt);
    }
    Bench::run(&[], |bench| {
        let rows: Vec<_> =
            REFUSALS.iter().enumerate().map(|(at, (name, ..))| Row::new(*name, 1, at)).collect();
        let ours =
            Contender::new("jsonreel", |row: &Row<usize>, _| capped::spawn(&row.input.to_string()));
        bench.race("Refusing input past a limit", Unit::Milliseconds, &rows, vec![ours]);
        Ok(())
    })
}

fn refused<T>(kind: jsonreel::ErrorKind, read: impl FnOnce() -> jsonreel::Result<T>) -> Result<()> {
    capped::measure(|| expect(kind, read().err().map(|error| error.kind())))
}

fn query_refused(query: &str, text: &str) -> Result<()> {
    let document = Document::parse(text)?;
    refused(QueryLimit, || {
        Query::parse(query)?.matches(document.root()).try_for_each(|found| found.map(drop))
    })
}

fn table_refused(input: Input) -> Result<()> {
    source_refused(Source::new(input))
}

fn source_refused(source: Source) -> Result<()> {
    let found = || source.read_table().err().map(|error| error.kind());
    capped::measure(|| expect(jsonreel_arrow::ErrorKind::Limit, found()))
}

fn expect<K: PartialEq + Debug>(kind: K, found: Option<K>) -> Result<()> {
    ensure!(found.as_ref() == Some(&kind), "expected the error {kind:?}, found {found:?}");
    Ok(())
}

/// 256 bytes of an array.
fn long_element() -> String {
    format!("\"{}\",", "s".repeat(253))
}

fn stream(head: &'static str, unit: &str) -> StreamReader<impl Read + use<>> {
    StreamReader::new(endless(head, unit))
}

/// `head`, and then `unit` for ever.
fn endless(head: &'static str, unit: &str) -> impl Read + Send + use<> {
    head.as_bytes().chain(Cycle(io::Cursor::new(unit.repeat((64 << 10) / unit.len()))))
}

struct Cycle(io::Cursor<String>);

impl Read for Cycle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.set_position(self.0.position() % self.0.get_ref().len() as u64);
        self.0.read(buffer)
    }
}
