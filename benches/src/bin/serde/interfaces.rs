//! The other ways to read and write, each beside the nearest call of serde_json.

use std::fmt::Debug;
use std::hint::black_box;
use std::io::{self, BufReader};
use std::time::Duration;

use anyhow::{Result, ensure};
use jsonreel::{Framing, Options, StreamReader};
use jsonreel_benches::table::Table;
use jsonreel_benches::timing::{gigabytes_per_second, rotate};
use serde::Deserialize;
use serde_json::Value;

use crate::models::{Catalog, LogLine};

type Line = LogLine<String>;
type Run<'a> = Box<dyn Fn() -> Box<dyn Debug + 'a> + 'a>;

fn run<'a, T: Debug + 'a, E: Debug>(work: impl Fn() -> Result<T, E> + 'a) -> Run<'a> {
    Box::new(move || Box::new(work().unwrap()))
}

/// Reads every line, and keeps the last.
fn last<E>(mut lines: impl Iterator<Item = Result<Line, E>>) -> Result<Option<Line>, E> {
    lines.try_fold(None, |_, line| black_box(line).map(Some))
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut out = Vec::new();
    write(&mut out)?;
    String::from_utf8(out).map_err(io::Error::other)
}

/// Each timing includes freeing the result.
pub fn time(citm: &[u8], logs: &[u8], budget: Duration) -> Result<Table> {
    let catalog: Catalog = jsonreel::from_slice(citm)?;
    let lines = Options::new().framing(Framing::Lines);
    // Hides that the reader is a slice, as a file would.
    let reader = |bytes| -> Box<dyn io::Read> { Box::new(black_box::<&[u8]>(bytes)) };
    let buffered = |bytes| BufReader::new(reader(bytes));
    let (ours, theirs) =
        (jsonreel::Deserializer::from_reader, serde_json::Deserializer::from_reader);
    #[rustfmt::skip]
    let rows = [
        ("from_slice, citm_catalog", citm, [
            run(|| jsonreel::from_slice::<Catalog>(citm)),
            run(|| serde_json::from_slice::<Catalog>(citm)),
        ]),
        ("from_reader, citm_catalog", citm, [
            run(|| jsonreel::from_reader::<_, Catalog>(reader(citm))),
            run(|| serde_json::from_reader::<_, Catalog>(buffered(citm))),
        ]),
        ("Deserializer::from_reader, citm_catalog", citm, [
            run(|| Catalog::deserialize(&mut ours(buffered(citm)))),
            run(|| Catalog::deserialize(&mut theirs(buffered(citm)))),
        ]),
        ("from_slice to Value, citm_catalog", citm, [
            run(|| jsonreel::from_slice::<Value>(citm)),
            run(|| serde_json::from_slice::<Value>(citm)),
        ]),
        ("into_typed, log lines", logs, [
            run(|| last(StreamReader::with_options(reader(logs), lines).into_typed())),
            run(|| last(theirs(buffered(logs)).into_iter())),
        ]),
        ("Deserializer::from_slice(..).into_iter, log lines", logs, [
            run(|| last(jsonreel::Deserializer::from_slice(logs).into_iter())),
            run(|| last(serde_json::Deserializer::from_slice(logs).into_iter())),
        ]),
        ("to_writer_pretty, citm_catalog", citm, [
            run(|| written(|out| Ok(jsonreel::to_writer_pretty(out, &catalog)?))),
            run(|| written(|out| Ok(serde_json::to_writer_pretty(out, &catalog)?))),
        ]),
    ];
    for (name, _, [ours, theirs]) in &rows {
        ensure!(format!("{:?}", ours()) == format!("{:?}", theirs()), "answers differ: {name}");
    }

    let seconds = rotate(2, rows.len(), budget, |side, row| drop(black_box(rows[row].2[side]())));
    let mut table = Table::new(["Other calls, GB/s", "jsonreel", "serde_json", "× serde_json"]);
    for (index, (name, input, _)) in rows.iter().enumerate() {
        let [ours, theirs] =
            [0, 1].map(|side| gigabytes_per_second(input.len(), seconds[side][index]));
        let figures = [ours, theirs, ours / theirs].map(|figure| format!("{figure:.2}"));
        table.row([name.to_string()].into_iter().chain(figures));
    }
    Ok(table)
}
