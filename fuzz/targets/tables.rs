//! Sniffing, decoding and encoding tables: the sample, the batch size and the number of threads
//! change nothing, Arrow finds every batch valid, and what is written says what was read.

#![no_main]

use std::collections::HashMap;

use jsonreel::{Cursor, Document, Kind};
use jsonreel_arrow::{Format, Framing, Input, Sample, Source, Table, decode, encode};
use jsonreel_fuzz::generate::Generator;
use jsonreel_fuzz::{Chunking, case, lines, oracle};

/// Types for column `a` that sniffing never picks.
const DECLARED: &[&str] = &[
    "int8",
    "uint64",
    "float32",
    "decimal(20,3)",
    "string",
    "dictionary",
    "date",
    "time(us)",
    "timestamp(ms)",
    "list<float64>",
    "map<json>",
];

fn row(g: &mut Generator) -> String {
    let mut members = Vec::new();
    for key in ["a", "b", "id"] {
        let value = match g.within(0..=5) {
            0 => continue,
            1 | 2 => g.number(),
            3 => {
                g.pick(&[r#""2024-02-29""#, r#""23:59:59.5""#, r#""1969-12-31T01:02:03Z""#]).into()
            }
            _ => g.value(2),
        };
        members.push(format!(r#""{key}":{value}"#));
    }
    format!("{{{}}}", members.join(","))
}

/// The table as text, once Arrow has validated it.
fn written(table: &Table) -> String {
    let mut encoder = encode(Vec::new(), &table.format);
    for batch in &table.batches {
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        encoder.write(batch).unwrap();
    }
    String::from_utf8(encoder.finish().unwrap()).unwrap()
}

fn rewritten(text: &str, format: &Format, chunking: Chunking) -> String {
    let batches = decode(chunking.read(text.as_bytes()), format).map(Result::unwrap).collect();
    written(&Table { format: format.clone(), batches })
}

/// A table does not tell a null from a missing key, nor 2 from 2.0. It loses nothing else.
fn says_the_same(read: Cursor, written: Cursor) -> bool {
    fn present(object: Cursor<'_>) -> HashMap<&str, Cursor<'_>> {
        object.members().unwrap().filter(|(_, value)| !value.is_null()).collect()
    }
    match read.kind() {
        _ if read.source() == written.source() => true,
        kind if kind != written.kind() => false,
        Kind::Null | Kind::Bool => false,
        Kind::String => read.as_str().ok() == written.as_str().ok(),
        Kind::Number if read.is_integer() => {
            let whole = written.as_f64().ok().filter(|float| float.fract() == 0.0);
            // A decimal is written with its zeros, and a float as the shortest that reads back.
            let (digits, zeros) =
                written.source().split_once('.').unwrap_or((written.source(), ""));
            let as_decimal = digits.parse().ok().filter(|_| zeros.bytes().all(|b| b == b'0'));
            let exact = [as_decimal, whole.map(|float| float as i128)];
            read.as_i128().is_ok_and(|read| exact.contains(&Some(read)))
                || whole.is_some_and(|float| format!("{float:.0}") == read.source())
        }
        Kind::Number => read.as_f64().is_ok_and(|read| Some(read) == written.as_f64().ok()),
        Kind::Array => {
            let (read, written) = (read.elements().unwrap(), written.elements().unwrap());
            read.len() == written.len() && read.zip(written).all(|(a, b)| says_the_same(a, b))
        }
        Kind::Object => {
            let (read, written) = (present(read), present(written));
            read.len() == written.len()
                && read
                    .iter()
                    .all(|(key, &a)| written.get(key).is_some_and(|&b| says_the_same(a, b)))
        }
    }
}

fn assert_lossless(input: &[u8], output: &str) {
    let input = str::from_utf8(oracle::body(input)).unwrap();
    let rows: Vec<_> = input.lines().filter(|line| !line.trim_ascii().is_empty()).collect();
    assert_eq!(rows.len(), output.lines().count());
    for (read, written) in rows.into_iter().zip(output.lines()) {
        if read.trim_ascii().starts_with('[') {
            continue;
        }
        let [a, b] = [read, written].map(|row| Document::parse(row.as_bytes()).unwrap());
        assert!(says_the_same(a.root(), b.root()), "{read} became {written}");
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let settings = |g: &mut Generator| {
        let declared = g.one_in(3).then(|| g.pick(DECLARED));
        let threads = [1, 2, 7][g.within(0..=2)];
        (
            g.within(0..=23),
            g.one_in(4),
            declared,
            threads,
            g.within(1..=4) as u64,
            g.within(1..=300),
            Chunking::new(g),
        )
    };
    let (settings, input) = case(data, settings, |g| lines(g, row));
    let _case = oracle::Case(&input, settings);
    let (option, detect_framing, declared, threads, sampled_rows, batch_bytes, chunking) = settings;
    let source = || {
        let mut source = Source::new(Input::bytes(input.clone())).threads(1);
        if let Some(declared) = declared {
            source = source.column_type("a", declared.parse().unwrap());
        }
        source = match option {
            0 => source.filter("@.a > 0 || @.b".parse().unwrap()),
            1 => source.filter("@.id".parse().unwrap()).limit(2),
            2 => source.columns(["b.a", "a"]),
            3 => source.key_column("key"),
            4 => source.file_column("file"),
            5 => source.salvage(true),
            _ => source,
        };
        if detect_framing { source.detect_framing() } else { source.framing(Framing::Lines) }
    };

    let whole = source().sample(Sample::All).read_table();
    let sampled = source().sample(Sample::Rows(sampled_rows)).batch_bytes(batch_bytes);
    let sampled = sampled.threads(threads).read_table();
    let (whole, sampled) = match (whole, sampled) {
        (Ok(whole), Ok(sampled)) => (whole, sampled),
        (whole, sampled) => {
            let [whole, sampled] = [whole, sampled].map(|read| read.err().map(|e| e.to_string()));
            return assert_eq!(whole, sampled);
        }
    };
    let output = written(&whole);
    assert_eq!((sampled.schema(), &written(&sampled)), (whole.schema(), &output));
    // Those options change the rows, so what is written is another table.
    if option <= 5 {
        return;
    }
    assert_eq!(rewritten(&output, &whole.format, chunking), output);
    // The same rows in an array, and all on one line, which threads cut by guessing.
    let rows: Vec<_> = output.lines().collect();
    let array = format!("[{}]", rows.join(","));
    for (framing, text) in [(Framing::Array, array), (Framing::Concatenated, rows.concat())] {
        let source = Source::new(Input::bytes(text)).format(whole.format.clone()).framing(framing);
        let batches = source.threads(threads).batch_bytes(batch_bytes).batches().unwrap();
        let batches = batches.map(Result::unwrap).collect();
        assert_eq!(written(&Table { format: whole.format.clone(), batches }), output);
    }
    // Compressed input is read too, and is not text to compare with.
    if !detect_framing && declared.is_none() && str::from_utf8(&input).is_ok() {
        assert_lossless(&input, &output);
    }
});
