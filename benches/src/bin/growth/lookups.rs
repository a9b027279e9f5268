//! Key lookup, indexing and the error path, beside serde_json and simdjson.
//!
//! A text is `[subject, queries]`. Each query, a key or an index, is looked up in the subject and
//! read as a `u64`; with `null` for queries, each element of the subject is. The answer is the
//! sum, in which a failed read counts 1. Parsing is not timed, except where it is the work.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use jsonreel::{Cursor, Document, Parser, Value};
use jsonreel_benches::simdjson::{self, Simdjson, Task};
use jsonreel_benches::table::Table;
use jsonreel_benches::timing::rotate;
use jsonreel_benches::{Memory, Text};

const QUERIES: usize = 200;
const PROBES: usize = 10_000;
const RECORD: &str = "{\"id\":12345,\"name\":\"a name\",\"tags\":[\"x\",\"y\"],\"score\":0.25}";

/// A library's way to do the work, which gives an answer that the others must match.
type Way<'a> = Box<dyn FnMut() -> Option<u64> + 'a>;

struct Comparison<'a> {
    filter: &'a str,
    table: Table,
}

pub fn compare(filter: &str) -> Result<Table> {
    match Simdjson::new(Memory::Reused) {
        Some(parser) => println!("{}\n", parser.describe()),
        None => println!("{}\n", simdjson::MISSING),
    }
    let table = Table::new(["ns for each", "jsonreel", "serde_json", "simdjson"]);
    let mut comparison = Comparison { filter, table };
    let mut random = fastrand::Rng::with_seed(1);
    for len in [10, 1_000, 100_000] {
        let key = |index| format!("\"user_{index}\"");
        let object = joined(len, |index| format!("{}:{index}", key(index)));
        let keys = joined(QUERIES, |_| key(random.usize(..len)));
        let text = format!("[{{{object}}},[{keys}]]");
        comparison.reads(&format!("`get` among {len} keys"), QUERIES, &text, as_u64)?;
    }
    for len in [10, 1_000, 100_000] {
        let array = joined(len, |index| index.to_string());
        let indexes = joined(QUERIES, |_| random.usize(..len).to_string());
        let text = format!("[[{array}],[{indexes}]]");
        comparison.reads(&format!("`at` among {len} numbers"), QUERIES, &text, as_u64)?;
    }
    let strings = format!("[[{}],null]", joined(PROBES, |index| format!("\"text {index}\"\n")));
    comparison.reads("`as_u64` that fails", PROBES, &strings, as_u64)?;
    comparison.reads("the same test with `value`", PROBES, &strings, |cursor| {
        match cursor.value() {
            Value::I64(number) => number.try_into().ok(),
            Value::U64(number) => Some(number),
            _ => None,
        }
    })?;
    for (size, records) in [("60 B", 1), ("6 MB", 100_000)] {
        let body = joined(records, |_| format!("{RECORD}\n"));
        comparison.parses(&format!("parse of {size}, valid"), format!("[{body}]"), true)?;
        comparison.parses(
            &format!("parse of {size}, bad at its end"),
            format!("[{body},]"),
            false,
        )?;
    }
    Ok(comparison.table)
}

fn joined(count: usize, piece: impl FnMut(usize) -> String) -> String {
    (0..count).map(piece).collect::<Vec<_>>().join(",")
}

fn as_u64(cursor: Cursor) -> Option<u64> {
    cursor.as_u64().ok()
}

impl Comparison<'_> {
    fn reads(
        &mut self,
        name: &str,
        count: usize,
        text: &str,
        read: impl Fn(Cursor) -> Option<u64>,
    ) -> Result<()> {
        let (document, tree) = (Document::parse(text.as_bytes())?, serde_json::from_str(text)?);
        let ways: Vec<Way> = vec![
            Box::new(|| sum_of_cursors(black_box(document.root()), &read)),
            Box::new(|| sum_of_tree(black_box(&tree))),
            #[cfg(simdjson)]
            dom::summer(text),
        ];
        self.race(name, count, ways)
    }

    fn parses(&mut self, name: &str, text: String, is_valid: bool) -> Result<()> {
        let (text, mut parser) = (&Text::new(text), Parser::new());
        let verdict = move |accepted: bool| (accepted == is_valid).then_some(0);
        let mut ways: Vec<Way> = vec![
            Box::new(|| verdict(parser.parse(text).is_ok())),
            Box::new(|| verdict(serde_json::from_slice::<serde_json::Value>(text).is_ok())),
        ];
        if let Some(mut peer) = Simdjson::new(Memory::Reused) {
            ways.push(Box::new(move || verdict(peer.run(Task::Parse, text).is_some())));
        }
        self.race(name, 1, ways)
    }

    /// Adds a row of the time for each of the `count` operations that one call of a way does.
    fn race(&mut self, name: &str, count: usize, mut ways: Vec<Way>) -> Result<()> {
        if !format!("lookup {name}").contains(self.filter) {
            return Ok(());
        }
        let answers: Vec<_> = ways.iter_mut().map(|way| way()).collect();
        let agree = answers.iter().all(|answer| answer.is_some() && *answer == answers[0]);
        ensure!(agree, "{name}: the answers are {answers:?}");
        let seconds = rotate(ways.len(), 1, Duration::ZERO, |way, _| {
            black_box(ways[way]());
        });
        let each = seconds.iter().map(|seconds| format!("{:.0}", seconds[0] * 1e9 / count as f64));
        self.table.row([name.to_owned()].into_iter().chain(each));
        Ok(())
    }
}

fn sum_of_cursors(root: Cursor, read: impl Fn(Cursor) -> Option<u64>) -> Option<u64> {
    let (subject, queries) = (root.at(0).ok()?, root.at(1).ok()?);
    let number = |cursor| read(cursor).unwrap_or(1);
    if queries.is_null() {
        return Some(subject.elements().ok()?.map(number).sum());
    }
    let look_up = |query: Cursor| match query.value() {
        Value::String(key) => subject.get(key).ok(),
        _ => subject.at(query.as_u64().ok()? as usize).ok(),
    };
    queries.elements().ok()?.map(|query| look_up(query).map(number)).sum()
}

fn sum_of_tree(root: &serde_json::Value) -> Option<u64> {
    let (subject, queries) = (&root[0], &root[1]);
    let number = |value: &serde_json::Value| value.as_u64().unwrap_or(1);
    if queries.is_null() {
        return Some(subject.as_array()?.iter().map(number).sum());
    }
    let look_up = |query: &serde_json::Value| match query.as_str() {
        Some(key) => subject.get(key),
        None => subject.get(query.as_u64()? as usize),
    };
    queries.as_array()?.iter().map(|query| look_up(query).map(number)).sum()
}

/// simdjson's DOM, through `lookups.cpp`.
#[cfg(simdjson)]
#[allow(unsafe_code)]
mod dom {
    use std::ffi::c_void;
    use std::ptr::NonNull;

    unsafe extern "C" {
        fn lookups_parse(bytes: *const u8, len: usize) -> Option<NonNull<c_void>>;
        fn lookups_sum(document: NonNull<c_void>) -> u64;
        fn lookups_free(document: NonNull<c_void>);
    }

    struct Dom(NonNull<c_void>);

    pub fn summer(text: &str) -> super::Way<'static> {
        // SAFETY: the pointer and the length describe `text`, which simdjson copies.
        let dom = unsafe { lookups_parse(text.as_ptr(), text.len()) }.map(Dom);
        // SAFETY: the document lives until `dom` is dropped.
        Box::new(move || dom.as_ref().map(|dom| unsafe { lookups_sum(dom.0) }))
    }

    impl Drop for Dom {
        fn drop(&mut self) {
            // SAFETY: the document came from `lookups_parse` and is not used again.
            unsafe { lookups_free(self.0) }
        }
    }
}
