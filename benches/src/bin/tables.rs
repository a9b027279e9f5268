//! Reads and writes NDJSON tables beside arrow-json, DuckDB, Polars and PyArrow.

use std::cell::RefCell;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use arrow_json::writer::LineDelimited;
use arrow_select::concat::concat_batches;
use jsonreel_arrow::{Format, Framing, Input, Source, encode};
use jsonreel_benches::machine;
use jsonreel_benches::table::{Table, Target, Targets};
use jsonreel_benches::timing::rotate;

const PYTHON_PEERS: [&str; 3] = ["DuckDB", "Polars", "PyArrow"];

/// Read and write NDJSON tables beside arrow-json, DuckDB, Polars and PyArrow.
#[derive(argh::FromArgs)]
struct Arguments {
    /// NDJSON files
    #[argh(positional)]
    files: Vec<PathBuf>,
    /// a Python with duckdb, polars and pyarrow; without it they are left out
    #[argh(option)]
    python: Option<PathBuf>,
    /// seconds for each file, or three rounds if they take longer (default 5)
    #[argh(option, default = "5.0")]
    seconds: f64,
    /// time only the work whose name contains this, and check no answers
    #[argh(option)]
    only: Option<String>,
}

type Work<'a> = (&'static str, Box<dyn FnMut() -> Result<()> + 'a>);

fn main() -> Result<()> {
    let arguments: Arguments = argh::from_env();
    println!("{}\n{}", machine::describe(), machine::versions(&["arrow-json"]));
    let python = arguments.python.as_deref().map(Python::start).transpose()?.map(RefCell::new);
    let (mut columns, mut targets) = (Vec::new(), Targets::default());
    for path in &arguments.files {
        let speeds = measure(path, python.as_ref(), &arguments)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        judge(&name, &speeds, &mut targets);
        columns.push((name, speeds));
    }

    let (_, first) = columns.first().context("name at least one NDJSON file")?;
    let mut table = Table::new(["MB/s"].into_iter().chain(columns.iter().map(|(name, _)| &**name)));
    for (row, (work, _)) in first.iter().enumerate() {
        let speeds = columns.iter().map(|(_, speeds)| format!("{:.0}", speeds[row].1));
        table.row([work.to_string()].into_iter().chain(speeds));
    }
    println!("\n{table}");
    if arguments.only.is_none() {
        print!("{targets}");
    }
    Ok(())
}

/// The speed of each work, in megabytes of the file a second.
fn measure(
    path: &Path,
    python: Option<&RefCell<Python>>,
    arguments: &Arguments,
) -> Result<Vec<(&'static str, f64)>> {
    let table = Source::open(path)?.read_table()?;
    let format = &Format::from_schema(Framing::Lines, &table.schema())?;
    let batches = &table.batches;
    if arguments.only.is_none() {
        check_arrow_json(path, format, batches)?;
    }
    let stream = move |threads| {
        consume(Source::open(path)?.format(format.clone()).threads(threads).batches()?)
    };
    let infer = move |threads| {
        black_box(Source::open(path)?.threads(threads).read_table()?);
        Ok(())
    };
    let mut works: Vec<Work> = vec![
        ("jsonreel, schema given", Box::new(move || stream(1))),
        ("jsonreel, schema given, 2 threads", Box::new(move || stream(2))),
        ("arrow-json, schema given", Box::new(|| consume(arrow_json_reader(path, format)?))),
        ("jsonreel, inferring", Box::new(move || infer(1))),
        ("jsonreel, inferring, 2 threads", Box::new(move || infer(2))),
        ("jsonreel, writing", Box::new(|| write(&mut io::sink(), format, batches))),
        ("arrow-json, writing", Box::new(|| arrow_json_write(&mut io::sink(), batches))),
    ];
    if let Some(python) = python {
        let columns = batches.iter().flat_map(RecordBatch::columns);
        let values: usize = columns.map(|column| column.len() - column.null_count()).sum();
        let expected = format!("{} {values}", table.num_rows());
        for peer in PYTHON_PEERS {
            let expected = expected.clone();
            works.push((peer, Box::new(move || python.borrow_mut().read(peer, path, &expected))));
        }
    }
    works.retain(|(name, _)| name.contains(arguments.only.as_deref().unwrap_or("")));

    let mut outcome = Ok(());
    let seconds = rotate(works.len(), 1, Duration::from_secs_f64(arguments.seconds), |work, _| {
        if outcome.is_ok() {
            outcome = works[work].1();
        }
    });
    outcome?;
    let megabytes = path.metadata()?.len() as f64 / 1e6;
    Ok(works
        .iter()
        .zip(seconds)
        .map(|((name, _), seconds)| (*name, megabytes / seconds[0]))
        .collect())
}

fn judge(file: &str, speeds: &[(&str, f64)], targets: &mut Targets) {
    let best = |names: &[&str]| {
        speeds.iter().filter(|(name, _)| names.contains(name)).map(|s| s.1).reduce(f64::max)
    };
    let given = "jsonreel, schema given";
    for (what, ours, rivals, target) in [
        ("schema given, × arrow-json", given, &["arrow-json, schema given"][..], 2.5),
        ("inferring, × fastest peer", "jsonreel, inferring", &PYTHON_PEERS, 3.0),
        ("2 threads, × 1", "jsonreel, schema given, 2 threads", &[given], 1.7),
        ("writing, × arrow-json", "jsonreel, writing", &["arrow-json, writing"], 1.5),
    ] {
        let (what, target) = (format!("{file}: {what}"), Target::AtLeast(target));
        match best(&[ours]).zip(best(rivals)) {
            Some((ours, theirs)) => targets.check(&what, ours / theirs, target),
            None => targets.skip(&what, target, "no --python"),
        }
    }
}

/// Both libraries must read the same table, and write text that reads back as it.
fn check_arrow_json(path: &Path, format: &Format, batches: &[RecordBatch]) -> Result<()> {
    let join = |batches: &[RecordBatch]| concat_batches(&format.schema(), batches);
    let ours = join(batches)?;
    let theirs = arrow_json_reader(path, format)?.collect::<Result<Vec<_>, _>>()?;
    ensure!(join(&theirs)? == ours, "arrow-json reads another table");
    let (mut our_text, mut their_text) = (Vec::new(), Vec::new());
    write(&mut our_text, format, batches)?;
    arrow_json_write(&mut their_text, batches)?;
    for text in [our_text, their_text] {
        let again = Source::new(Input::bytes(text)).format(format.clone()).read_table()?;
        ensure!(join(&again.batches)? == ours, "what was written reads as another table");
    }
    Ok(())
}

fn consume<E: Into<anyhow::Error>>(
    mut batches: impl Iterator<Item = Result<RecordBatch, E>>,
) -> Result<()> {
    batches.try_for_each(|batch| black_box(batch).map(drop).map_err(Into::into))
}

fn arrow_json_reader(path: &Path, format: &Format) -> Result<arrow_json::Reader<BufReader<File>>> {
    let file = BufReader::with_capacity(128 << 10, File::open(path)?);
    Ok(arrow_json::ReaderBuilder::new(format.schema()).build(file)?)
}

fn write(out: &mut dyn Write, format: &Format, batches: &[RecordBatch]) -> Result<()> {
    let mut encoder = encode(black_box(out), format);
    batches.iter().try_for_each(|batch| encoder.write(batch))?;
    Ok(encoder.finish().map(drop)?)
}

fn arrow_json_write(out: &mut dyn Write, batches: &[RecordBatch]) -> Result<()> {
    let builder = arrow_json::WriterBuilder::new().with_explicit_nulls(true);
    let mut writer = builder.build::<_, LineDelimited>(black_box(out));
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    Ok(writer.finish()?)
}

/// A running `table_peers.py`, which ends when its input is closed.
struct Python {
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Python {
    fn start(python: &Path) -> Result<Self> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/table_peers.py");
        let mut command = Command::new(python);
        let child = command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = child.stdin.zip(child.stdout).context("no pipes to Python")?;
        let mut this = Self { requests, answers: BufReader::new(answers).lines() };
        println!("{}", this.answer()?);
        Ok(this)
    }

    fn answer(&mut self) -> Result<String> {
        Ok(self.answers.next().context("the Python peers stopped")??)
    }

    fn read(&mut self, peer: &str, path: &Path, expected: &str) -> Result<()> {
        writeln!(self.requests, "{peer} {}", path.display())?;
        let counts = self.answer()?;
        ensure!(counts == expected, "{peer} counts {counts} rows and values, not {expected}");
        Ok(())
    }
}
