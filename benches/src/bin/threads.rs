//! One large input on two threads: documents, records, validation and layout
//!
//! Needs: simdjson stopwatch

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;
use jsonreel::parallel::{self, Fold, Records, SharedFile, Supply};
use jsonreel::write::{Formatter, Style};
use jsonreel::{Cursor, Framing, Options, StreamReader};
use jsonreel_benches::generate::{joined, messages, shapes};
use jsonreel_benches::inputs::{self, Texts};
use jsonreel_benches::parsers::{self, Interface, Timed, Work};
use jsonreel_benches::{Bench, Bound, Contender, Pass, Row, Unit};

const PARSE: Timed = Timed::Whole(Work::Parse);
const ONE: &str = "jsonreel, 1 thread";
const TWO: &str = "jsonreel, 2 threads";
const SIMDJSON: &str = "simdjson, reused";

fn feature(rng: &mut Rng) -> String {
    let point = |rng: &mut Rng| format!("[{:.6},{:.6}]", rng.f64() * 180.0, rng.f64() * -90.0);
    let (properties, ring) = (shapes::record(rng, 100), joined(rng.usize(4..80), |_| point(rng)));
    let geometry = format!(r#"{{"type":"Polygon","coordinates":[[{ring}]]}}"#);
    format!(r#"{{"type":"Feature","properties":{properties},"geometry":{geometry}}}"#)
}

/// Texts whose records are at a pointer, or are lines, or that have none.
fn usual_rows(bytes: usize) -> Result<Vec<Row<Texts>>> {
    let array = shapes::array(|rng| shapes::record(rng, 300), bytes);
    let logs = shapes::array(messages::log_line, bytes);
    let member = |rng: &mut Rng| format!("\"{}\":{}", rng.u64(..), messages::log_line(rng));
    let members = shapes::array(member, bytes);
    let indented = format!("{:#}", jsonreel::Document::parse(&logs)?);
    let features = shapes::array(feature, bytes);
    let mut rows = vec![
        inputs::row("array", [array]),
        inputs::row("wrapper", [format!(r#"{{"page":1,"features":{logs},"next":null}}"#)]),
        inputs::row(
            "GeoJSON",
            [format!(r#"{{"type":"FeatureCollection","features":{features}}}"#)],
        ),
        inputs::row("keyed by ids", [format!("{{{}}}", &members[1..members.len() - 1])]),
        inputs::row("indented", [indented]),
    ];
    if let Some(path) = inputs::corpus("paper/twitter.json") {
        let page = jsonreel::Document::from_vec(fs::read(path)?)?;
        let tweets = page.root().get("statuses")?.to_string();
        let tweets = joined(bytes.div_ceil(tweets.len()), |_| tweets[1..tweets.len() - 1].into());
        rows.push(inputs::row("tweets", [format!("[{tweets}]")]));
    }
    Ok(rows)
}

/// Texts on which guesses fail.
fn hostile_rows(bytes: usize) -> Vec<Row<Texts>> {
    let string = |unit: &str| format!("[\"{}\"]", unit.repeat(bytes / unit.len()));
    let nested = |_: &mut Rng| "[0,".repeat(1000) + "0" + &"]".repeat(1000);
    vec![
        inputs::row("a string of numbers", [string("1,")]),
        inputs::row("a string of JSON", [string(r#"{\"a\":[1,2]},"#)]),
        inputs::row("a string without commas", [string("a")]),
        inputs::row("strings of one comma", [shapes::array(|_| "\",\"".into(), bytes)]),
        inputs::row("1,000 levels", [shapes::array(nested, bytes)]),
    ]
}

/// A text in a file, which the system has in memory.
struct Stored {
    path: PathBuf,
    options: Options,
    /// Of the array of records, unless they are lines.
    pointer: Option<&'static str>,
}

fn stored(row: &Row<Texts>) -> Result<Row<Stored>> {
    let (text, is_lines) = (row.input[0].as_str(), row.name == "lines");
    let path = inputs::project_path(format!("benches/target/threads {}.json", row.name));
    fs::write(&path, text)?;
    let options = Options::new().framing(if is_lines { Framing::Lines } else { Framing::Single });
    let pointer = (!is_lines).then_some(if text.starts_with('{') { "/features" } else { "" });
    Ok(Row::new(&row.name, row.amount, Stored { path, options, pointer }))
}

impl Drop for Stored {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Counts the members of records, or the bytes that are written to it.
#[derive(Clone, Default)]
struct Count(u64);

impl Fold for Count {
    type Output = u64;

    fn record(&mut self, record: jsonreel::Result<Cursor<'_>>) {
        self.0 += record.and_then(Cursor::len).unwrap_or(0) as u64;
    }

    fn end_piece(&mut self) -> u64 {
        std::mem::take(&mut self.0)
    }
}

impl Write for Count {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0 += text.len() as u64;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Races two threads, the first contender, against one. Then it finds the share of the work that is
/// done in order, which bounds the gain on many cores.
fn race_gains<I>(
    bench: &Bench,
    title: &str,
    rows: &[Row<I>],
    contenders: impl Fn() -> Vec<Contender<'static, I>>,
) -> Result<()> {
    let results = bench.race(title, Unit::GigabytesPerSecond, rows, contenders());
    results.target(TWO, &[ONE], Some(1.6), Some(1.4));
    if contenders().iter().any(|contender| contender.name() == SIMDJSON) {
        results.target(TWO, &[SIMDJSON], Some(2.5), None);
    }
    let mut two = contenders().remove(0);
    for (name, one) in results.of(ONE) {
        let Some(row) = rows.iter().find(|row| row.name == name) else { continue };
        let mut in_order = Vec::new();
        for _ in 0..5 {
            parallel::take_time_in_order();
            two.run(row, Pass::Time)?;
            in_order.push(parallel::take_time_in_order().as_secs_f64());
        }
        in_order.sort_by(f64::total_cmp);
        let share = 100.0 * in_order[2] / (one.seconds * row.amount as f64);
        let share = cfg!(feature = "stopwatch").then_some(share);
        bench.target(&format!("{title}, {name}: % in order"), share, Bound::AtMost(3.0));
    }
    Ok(())
}

type Shared = Supply<'static, SharedFile>;

/// A job on two threads, and a `StreamReader` that does the same.
fn streams(
    two: fn(&Stored, Shared, Options) -> Result<u64>,
    one: fn(&Stored, StreamReader<File>) -> Result<u64>,
) -> Vec<Contender<'static, Stored>> {
    let threads = Contender::new(TWO, move |Row { input, .. }: &Row<Stored>, _| {
        two(input, Supply::file(File::open(&input.path)?), input.options.threads(2))
    });
    let reader = Contender::new(ONE, move |Row { input, .. }: &Row<Stored>, _| {
        one(input, StreamReader::with_options(File::open(&input.path)?, input.options))
    });
    vec![threads, reader]
}

fn validators() -> Vec<Contender<'static, Stored>> {
    streams(
        |_, supply, options| Ok(parallel::validate(supply, options).map(|()| 1)?),
        |_, mut reader| Ok(reader.finish().map(|()| 1)?),
    )
}

fn fold_records(stored: &Stored, supply: Shared, options: Options) -> Result<u64> {
    let records = stored.pointer.into_iter().fold(Records::new(supply, options), Records::at);
    Ok(records.fold(Count(0)).sum::<jsonreel::Result<u64>>()?)
}

fn stream_records(stored: &Stored, mut reader: StreamReader<File>) -> Result<u64> {
    if let Some(pointer) = stored.pointer {
        reader.seek(pointer)?;
        reader.enter_array()?;
    }
    let mut count = Count(0);
    while let Some(record) = reader.next_value()? {
        count.record(Ok(record));
    }
    Ok(reader.finish().map(|()| count.0)?)
}

fn minify(_: &Stored, supply: Shared, options: Options) -> Result<u64> {
    let mut count = Count(0);
    parallel::format(supply, options, Style::MINIFIED, &mut count)?;
    Ok(count.0)
}

fn stream_minify(_: &Stored, mut reader: StreamReader<File>) -> Result<u64> {
    let (mut formatter, mut out, mut len) = (Formatter::new(Style::MINIFIED), Vec::new(), 0);
    while formatter.copy_next(&mut out, &mut reader)? {
        len += out.len() + usize::from(formatter.depth() == 0);
        out.clear();
    }
    Ok(len as u64)
}

fn main() -> Result<()> {
    Bench::run(&[], |bench| {
        let bytes = bench.large_bytes(50);
        let (one, two) = (Options::new(), Options::new().threads(2));
        let reused = || vec![parsers::reused(TWO, two, PARSE), parsers::reused(ONE, one, PARSE)];
        let one_shot = |name, options| parsers::one_shot(name, Some(options), PARSE);
        let with_peer = |mut contenders: Vec<_>| {
            contenders.push(parsers::simdjson(SIMDJSON, "", Interface::Reused, PARSE));
            contenders
        };
        let mut rows = usual_rows(bytes)?;
        race_gains(bench, "Parser", &rows, || with_peer(reused()))?;
        race_gains(bench, "Document", &rows, || {
            with_peer(vec![one_shot(TWO, two), one_shot(ONE, one)])
        })?;

        let mut rng = Rng::with_seed(1);
        let mut lines = String::new();
        while lines.len() < bytes {
            lines += &(messages::log_line(&mut rng) + "\n");
        }
        rows.push(inputs::row("lines", [lines]));
        let mut files = rows.iter().map(stored).collect::<Result<Vec<_>>>()?;
        race_gains(bench, "Validate", &files, validators)?;
        race_gains(bench, "Minify", &files, || streams(minify, stream_minify))?;
        files.retain(|row| row.name != "keyed by ids");
        race_gains(bench, "Records", &files, || streams(fold_records, stream_records))?;

        let (rows, unit) = (hostile_rows(bytes), Unit::GigabytesPerSecond);
        let files = rows.iter().map(stored).collect::<Result<Vec<_>>>()?;
        let documents = bench.race("Wrong guesses, Parser", unit, &rows, reused());
        let validation = bench.race("Wrong guesses, validate", unit, &files, validators());
        for results in [documents, validation] {
            results.target(TWO, &[ONE], None, Some(0.77));
        }
        Ok(())
    })
}
