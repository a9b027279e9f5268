//! Every way to read and write, each beside the nearest call of serde_json.

use std::cell::RefCell;
use std::fmt::Debug;
use std::hint::black_box;
use std::io::{self, BufReader};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_core::Stream;
use jsonreel::{Bump, Document, Framing, Options, Parser, Stage1Pipeline, StreamReader};
use jsonreel_benches::table::Table;
use jsonreel_benches::timing::rotate;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::models::{Catalog, LogLine};

type Line = LogLine<String>;
type Run = Box<dyn Fn() -> Box<dyn Debug>>;

/// A name, and the same work by jsonreel and by serde_json.
type Row = (&'static str, [Run; 2]);

/// Does the work on each input, and keeps the last answer.
fn each<I, T: Debug + 'static, E: Debug>(
    inputs: &'static [I],
    work: impl Fn(&'static I) -> Result<T, E> + 'static,
) -> Run {
    Box::new(move || Box::new(last(inputs.iter().map(&work))))
}

fn last<T, E: Debug>(items: impl Iterator<Item = Result<T, E>>) -> Option<T> {
    items.fold(None, |_, item| Some(black_box(item).unwrap()))
}

/// Hides that the reader is a slice, as a file would.
fn reader(text: &'static str) -> Box<dyn io::Read> {
    black_box(Box::new(text.as_bytes()))
}

fn buffered(text: &'static str) -> BufReader<Box<dyn io::Read>> {
    BufReader::new(reader(text))
}

fn written<E>(write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>) -> Result<Vec<u8>, E> {
    let mut out = Vec::new();
    write(&mut out).map(|()| out)
}

/// The items of a stream whose source is always ready.
fn polled<S: Stream + Unpin>(mut stream: S) -> impl Iterator<Item = S::Item> {
    let mut cx = Context::from_waker(Waker::noop());
    std::iter::from_fn(move || {
        loop {
            if let Poll::Ready(item) = Pin::new(&mut stream).poll_next(&mut cx) {
                return item;
            }
        }
    })
}

/// One call for each text.
#[rustfmt::skip]
fn reading<T: DeserializeOwned + Debug + 'static>(texts: &'static [&'static str]) -> Vec<Row> {
    use jsonreel::Deserializer;
    let from_slice = || each(texts, |text| serde_json::from_slice::<T>(text.as_bytes()));
    let from_reader = || each(texts, |text| serde_json::from_reader::<_, T>(buffered(text)));
    let (parser, arena) = (RefCell::new(Parser::new()), Bump::new());
    vec![
        ("from_slice", [each(texts, |text| jsonreel::from_slice::<T>(text.as_bytes())), from_slice()]),
        ("from_str", [
            each(texts, |text| jsonreel::from_str::<T>(text)),
            each(texts, |text| serde_json::from_str::<T>(text)),
        ]),
        ("from_slice_in", [
            each(texts, move |text| jsonreel::from_slice_in::<T>(text.as_bytes(), &arena)),
            from_slice(),
        ]),
        ("Cursor::deserialize, with the parse", [
            each(texts, |text| Document::parse(text.as_bytes())?.root().deserialize::<T>()),
            from_slice(),
        ]),
        ("from_reader", [each(texts, |text| jsonreel::from_reader::<_, T>(reader(text))), from_reader()]),
        ("Parser::from_reader", [
            each(texts, move |text| parser.borrow_mut().from_reader::<_, T>(reader(text))),
            from_reader(),
        ]),
        ("Deserializer::from_slice", [
            each(texts, |text| T::deserialize(&mut Deserializer::from_slice(text.as_bytes()))),
            from_slice(),
        ]),
        ("Deserializer::from_reader", [
            each(texts, |text| T::deserialize(&mut Deserializer::from_reader(buffered(text)))),
            from_reader(),
        ]),
        ("from_slice to Value", [
            each(texts, |text| jsonreel::from_slice::<Value>(text.as_bytes())),
            each(texts, |text| serde_json::from_slice::<Value>(text.as_bytes())),
        ]),
        ("from_slice, last byte missing", [
            each(texts, |text| jsonreel::from_slice::<T>(cut(text)).err().map(|e| e.is_eof()).ok_or(())),
            each(texts, |text| serde_json::from_slice::<T>(cut(text)).err().map(|e| e.is_eof()).ok_or(())),
        ]),
    ]
}

fn cut(text: &str) -> &[u8] {
    let text = text.trim_end().as_bytes();
    &text[..text.len() - 1]
}

/// One call for the value of each text.
#[rustfmt::skip]
fn writing<T: DeserializeOwned + Serialize + 'static>(texts: &[&str]) -> Result<Vec<Row>> {
    fn leaked<T>(texts: &[&str], read: fn(&str) -> jsonreel::Result<T>) -> Result<&'static [T]> {
        Ok(texts.iter().map(|text| read(text)).collect::<Result<Vec<_>, _>>()?.leak())
    }
    let values = leaked(texts, |text| jsonreel::from_str::<T>(text))?;
    // `Value` sorts its keys and prints its numbers anew, so the documents start from its text.
    let trees = leaked(texts, |text| jsonreel::from_str::<Value>(text))?;
    let documents = leaked(texts, |text| jsonreel::from_str::<Value>(text)?.to_string().parse::<Document>())?;
    let to_writer = || each(values, |value| written(|out| serde_json::to_writer(out, value)));
    Ok(vec![
        ("to_string", [each(values, jsonreel::to_string), each(values, serde_json::to_string)]),
        ("to_string_pretty", [each(values, jsonreel::to_string_pretty), each(values, serde_json::to_string_pretty)]),
        ("to_writer", [each(values, |value| written(|out| jsonreel::to_writer(out, value))), to_writer()]),
        ("to_writer_pretty", [
            each(values, |value| written(|out| jsonreel::to_writer_pretty(out, value))),
            each(values, |value| written(|out| serde_json::to_writer_pretty(out, value))),
        ]),
        ("Serializer", [
            each(values, |value| written(|out| value.serialize(&mut jsonreel::Serializer::new(out)))),
            to_writer(),
        ]),
        ("to_vec of a Document, beside a Value", [each(documents, jsonreel::to_vec), each(trees, serde_json::to_vec)]),
    ])
}

/// One iterator over all the lines. serde_json has none for an array, so it reads the lines.
fn series(lines: &'static str) -> Vec<Row> {
    fn run<I: Iterator<Item = Result<Line, E>>, E: Debug>(new: impl Fn() -> I + 'static) -> Run {
        Box::new(move || Box::new(last(new())))
    }
    let array = &*format!("[{}]", lines.replace('\n', ",")).leak();
    let options = Options::new().framing(Framing::Lines);
    let pipeline = move || Stage1Pipeline::with_options(lines.as_bytes(), options);
    let peer = || run(move || serde_json::Deserializer::from_reader(buffered(lines)).into_iter());
    let over_readers = [
        (
            "into_typed",
            run(move || StreamReader::with_options(reader(lines), options).into_typed()),
        ),
        ("into_typed, async", run(move || polled(pipeline().into_typed()))),
        ("into_typed_at", run(move || StreamReader::new(reader(array)).into_typed_at(""))),
        (
            "into_typed_at, async",
            run(move || polled(Stage1Pipeline::new(array.as_bytes()).into_typed_at(""))),
        ),
        (
            "StreamDeserializer of a reader",
            run(move || jsonreel::Deserializer::from_reader(reader(lines)).into_iter()),
        ),
    ];
    let over_slice = [
        run(move || jsonreel::Deserializer::from_slice(lines.as_bytes()).into_iter()),
        run(move || serde_json::Deserializer::from_slice(lines.as_bytes()).into_iter()),
    ];
    let rows = over_readers.into_iter().map(|(name, ours)| (name, [ours, peer()]));
    rows.chain([("StreamDeserializer of a slice", over_slice)]).collect()
}

fn calls<T>(texts: Vec<&'static str>) -> Result<Vec<Row>>
where
    T: DeserializeOwned + Serialize + Debug + 'static,
{
    let writing = writing::<T>(&texts)?;
    Ok(reading::<T>(texts.leak()).into_iter().chain(writing).collect())
}

/// Times the rows whose names contain `filter`. Each timing includes freeing the result.
pub fn time(citm: Vec<u8>, logs: Vec<u8>, filter: &str, budget: Duration) -> Result<Table> {
    let (citm, logs) = (&*String::from_utf8(citm)?.leak(), &*String::from_utf8(logs)?.leak());
    let mut large = calls::<Catalog>(vec![citm])?;
    let mut small = calls::<Line>(logs.lines().collect())?;
    small.extend(series(logs));
    large.retain(|(name, _)| name.contains(filter));
    small.retain(|(name, _)| name.contains(filter));

    let rows: Vec<&Row> = large.iter().chain(&small).collect();
    for (name, [ours, theirs]) in &rows {
        ensure!(format!("{:?}", ours()) == format!("{:?}", theirs()), "answers differ: {name}");
    }
    let seconds = rotate(2, rows.len(), budget, |side, row| drop(black_box(rows[row].1[side]())));
    let ratio = |row: usize| format!("{:.2}", seconds[1][row] / seconds[0][row]);

    let mut table = Table::new(["Times serde_json's speed", "citm_catalog", "log lines"]);
    for (row, (name, _)) in small.iter().enumerate() {
        let on_large = if row < large.len() { ratio(row) } else { String::new() };
        table.row([name.to_string(), on_large, ratio(large.len() + row)]);
    }
    Ok(table)
}
