//! Key lookup, indexing and the error path, beside serde_json and simdjson.
//!
//! A text is `[subjects, queries]`. Each query is looked up in each subject and read as a `u64`.
//! It is an index, a key, a pointer, or `null` for the subject itself. The answer is the sum, in
//! which a failure counts 1.

mod readers;

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use jsonreel_benches::table::Table;
use jsonreel_benches::timing::rotate;
use jsonreel_benches::{Text, machine};

use crate::readers::{Failures, Way, ways};

const QUERIES: usize = 1000;
const RECORD: &str = r#"{"id":12345,"name":"a name","tags":["x","y"],"score":0.25}"#;

/// Time lookups and failures beside serde_json and simdjson.
#[derive(argh::FromArgs)]
struct Arguments {
    /// run only the rows whose name contains this
    #[argh(option, short = 'f', default = "String::new()")]
    filter: String,
}

/// Whether a row's time includes parsing.
#[derive(Clone, Copy, PartialEq)]
enum Parsing {
    Before,
    Timed,
}

struct Comparison {
    filter: String,
    table: Table,
}

fn main() -> Result<()> {
    let Arguments { filter } = argh::from_env();
    println!("{}\n{}\n", machine::describe(), machine::versions(&["serde_json"]));
    let table = Table::new(["ns for each", "jsonreel", "serde_json", "simdjson"]);
    let mut comparison = Comparison { filter, table };
    comparison.repeated_lookups()?;
    comparison.first_lookups()?;
    comparison.failures()?;
    println!("{}", comparison.table);
    Ok(())
}

fn joined(count: usize, piece: impl FnMut(usize) -> String) -> String {
    (0..count).map(piece).collect::<Vec<_>>().join(",")
}

fn key(index: usize) -> String {
    format!("\"user_{index}\"")
}

fn object(len: usize) -> String {
    format!("{{{}}}", joined(len, |index| format!("{}:{index}", key(index))))
}

fn array(len: usize) -> String {
    format!("[{}]", joined(len, |index| index.to_string()))
}

impl Comparison {
    fn repeated_lookups(&mut self) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut row = |name: String, subject: String, queries: String| {
            let text = format!("[[{subject}],[{queries}]]");
            self.row(&name, QUERIES, &text, Parsing::Before, Failures::Errors)
        };
        for len in [10, 64, 1_000, 100_000] {
            let keys = joined(QUERIES, |_| key(random.usize(..len)));
            row(format!("`get` among {len} keys"), object(len), keys)?;
        }
        for len in [10, 1_000, 100_000] {
            let indexes = joined(QUERIES, |_| random.usize(..len).to_string());
            row(format!("`at` among {len} numbers"), array(len), indexes)?;
        }
        for len in [10, 1_000] {
            let subject = format!(r#"{{"rows":[{}]}}"#, joined(len, |_| RECORD.to_owned()));
            let pointers = joined(QUERIES, |_| format!("\"/rows/{}/id\"", random.usize(..len)));
            row(format!("`pointer` into {len} records"), subject, pointers)?;
        }
        Ok(())
    }

    /// Where an index has little or no time to pay for itself.
    fn first_lookups(&mut self) -> Result<()> {
        const RECORDS: usize = 1000;
        let mut random = fastrand::Rng::with_seed(2);
        let records = joined(RECORDS, |_| object(100));
        for count in [1, 10, 100] {
            let keys = joined(count, |_| key(random.usize(..100)));
            let name = format!("parse of 100 keys, and `get` of {count}");
            let text = format!("[[{records}],[{keys}]]");
            self.row(&name, RECORDS, &text, Parsing::Timed, Failures::Errors)?;
        }
        Ok(())
    }

    fn failures(&mut self) -> Result<()> {
        let strings = joined(QUERIES, |index| format!("\"text {index}\"\n"));
        let records = joined(QUERIES, |_| format!("{RECORD}\n"));
        let (strings, records) =
            (format!("[[{strings}],[null]]"), format!(r#"[[{records}],["absent"]]"#));
        for (name, text, failures) in [
            ("`as_u64` that fails", &strings, Failures::Errors),
            ("the same test with `value`", &strings, Failures::Options),
            ("`get` that fails", &records, Failures::Errors),
            ("the same test with `find`", &records, Failures::Options),
        ] {
            self.row(name, QUERIES, text, Parsing::Before, failures)?;
        }
        for (size, records) in [("70 B", 1), ("6 MB", 100_000)] {
            let body = joined(records, |_| format!("{RECORD}\n"));
            for (verdict, end) in [("valid", ""), ("bad at its end", ",")] {
                let (name, text) =
                    (format!("parse of {size}, {verdict}"), format!("[[],[],{body}{end}]"));
                self.row(&name, 1, &text, Parsing::Timed, Failures::Errors)?;
            }
        }
        Ok(())
    }

    /// Adds a row of the time for each of the `count` operations that the text asks for.
    fn row(
        &mut self,
        name: &str,
        count: usize,
        text: &str,
        parsing: Parsing,
        failures: Failures,
    ) -> Result<()> {
        if !name.contains(&self.filter) {
            return Ok(());
        }
        let text = Text::new(text);
        let mut ways: Vec<Way> = ways(&text, parsing, failures)?;
        let answers: Vec<_> = ways.iter_mut().map(|way| way()).collect();
        let expects_refusal = name.contains("bad");
        let is_right =
            |answer: &Option<u64>| answer.is_none() == expects_refusal && *answer == answers[0];
        ensure!(answers.iter().all(is_right), "{name}: the answers are {answers:?}");
        let seconds = rotate(ways.len(), 1, Duration::ZERO, |way, _| {
            black_box(ways[way]());
        });
        let each = seconds.iter().map(|seconds| format!("{:.0}", seconds[0] * 1e9 / count as f64));
        self.table.row([name.to_owned()].into_iter().chain(each));
        Ok(())
    }
}
