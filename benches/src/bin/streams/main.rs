//! Streams beside simdjson's `parse_many`, actson and bufjson, on one thread.

mod readers;

use std::cell::RefCell;
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use argh::FromArgs;
use jsonreel::{FuturesIo, Kernel};
use jsonreel_benches::fold::{Digest, Fold, Sum};
use jsonreel_benches::simdjson::{self, Simdjson, Task};
use jsonreel_benches::table::{Table, Target, Targets};
use jsonreel_benches::timing::{geometric_mean, gigabytes_per_second, rotate};
use jsonreel_benches::{Memory, Text, corpus, machine};
use tokio::runtime::Runtime;

/// Times streams beside simdjson, actson and bufjson.
#[derive(FromArgs)]
struct Arguments {
    /// files of NDJSON (default: that of the corpus, or else the project's sample)
    #[argh(positional)]
    files: Vec<PathBuf>,
    /// keep only readers whose names contain one of these comma-separated words
    #[argh(option, short = 'f', default = "String::new()")]
    filter: String,
    /// how long to run, though never less than three rounds (default 20)
    #[argh(option, short = 's', default = "20.0")]
    seconds: f64,
}

/// Each figure: whose speed is divided by whose, and what that should come to.
const RATIOS: [(&str, &str, Option<Target>); 10] = [
    ("next_value", "parse_many", Some(Target::AtLeast(1.5))),
    ("next_value, all read", "parse_many, all read", None),
    ("next_event", "actson", Some(Target::AtLeast(4.0))),
    ("next_event", "bufjson", Some(Target::AtLeast(2.0))),
    ("next_value, async", "next_value", Some(Target::AtLeast(0.9))),
    ("next_event, async", "next_event", Some(Target::AtLeast(0.9))),
    ("next_value, low limits", "next_value", None),
    ("next_value, skip_bad_lines", "next_value", None),
    ("next_event, a reader a record", "actson, a parser a record", None),
    ("next_event, a reader a record", "bufjson, a parser a record", None),
];

struct Records {
    name: String,
    lines: Text,
    /// The same records as one array, which is what events are read from: bufjson has no framing.
    array: Vec<u8>,
    apart: Vec<Vec<u8>>,
    /// The lines, with every tenth one cut short by a byte.
    spoilt: Vec<u8>,
}

impl Records {
    fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let records: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let spoil = |(index, record): (usize, &&str)| {
            let record = record.trim_end().as_bytes();
            [&record[..record.len() - usize::from(index % 10 == 9)], b"\n"].concat()
        };
        Ok(Records {
            apart: records.iter().map(|&record| record.into()).collect(),
            spoilt: records.iter().enumerate().flat_map(spoil).collect(),
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            array: format!("[{}]", records.join(",")).into(),
            lines: Text::new(text),
        })
    }
}

/// Readers that do the same work must give the same answer.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Count,
    Values,
    Events,
    EventsApart,
    Length,
}

type Run<'a> = Box<dyn Fn(&Records) -> Result<u64> + 'a>;

struct Reader<'a> {
    name: &'static str,
    work: Work,
    run: Run<'a>,
}

impl<'a> Reader<'a> {
    fn new(name: &'static str, work: Work, run: impl Fn(&Records) -> Result<u64> + 'a) -> Self {
        Reader { name, work, run: Box::new(run) }
    }
}

struct Bench {
    filter: String,
    runtime: Runtime,
    simdjson: Option<RefCell<Simdjson>>,
}

impl Bench {
    /// The readers, folding with `F`. For simdjson that is the task `fold_many`.
    fn readers<F: Fold>(&self, fold_many: Task) -> Vec<Reader<'_>> {
        use readers::*;
        let mut all = vec![
            Reader::new("next_value", Work::Count, |r| count(&r.lines, lines())),
            Reader::new("next_value, async", Work::Count, |r| {
                self.runtime.block_on(count_async(&r.lines[..]))
            }),
            Reader::new("next_value, futures-io", Work::Count, |r| {
                self.runtime.block_on(count_async(FuturesIo(&r.lines[..])))
            }),
            Reader::new("next_value, low limits", Work::Count, |r| {
                count(&r.lines, limited_lines())
            }),
            Reader::new("next_value, skip_bad_lines", Work::Count, |r| {
                count(&r.lines, lines().skip_bad_lines(true))
            }),
            Reader::new("next_value, a tenth of lines bad", Work::Count, |r| {
                count_with_bad_lines(&r.spoilt)
            }),
            Reader::new("next_value, 1 KB pushes", Work::Count, |r| count_pushed(&r.lines)),
            Reader::new("skip_value", Work::Count, |r| count_skipped(&r.lines)),
            Reader::new("next_values", Work::Count, |r| count_in_runs(&r.lines)),
            Reader::new("next_member", Work::Count, |r| count_by_members(&r.lines)),
            Reader::new("seek", Work::Length, |r| seek(&r.array, r.apart.len().saturating_sub(1))),
            Reader::new("finish", Work::Length, |r| finish(&r.array)),
            Reader::new("each_value, copy_in", Work::Count, |r| count_kept(&r.lines)),
            Reader::new("into_documents", Work::Count, |r| count_documents(&r.lines)),
            Reader::new("into_documents, async", Work::Count, |r| {
                self.runtime.block_on(count_documents_async(&r.lines))
            }),
            Reader::new("Formatter::copy_next", Work::Count, |r| count_copied(&r.lines)),
            Reader::new("next_value, all read", Work::Values, |r| values::<F>(&r.lines)),
            Reader::new("next_event", Work::Events, |r| events::<F>(&r.array)),
            Reader::new("next_event, async", Work::Events, |r| {
                self.runtime.block_on(events_async::<F>(&r.array))
            }),
            Reader::new("actson", Work::Events, |r| actson::<F>(&r.array)),
            Reader::new("bufjson", Work::Events, |r| bufjson::<F>(&r.array)),
            Reader::new("next_event, a reader a record", Work::EventsApart, |r| {
                one_by_one::<F>(&r.apart, events::<F>)
            }),
            Reader::new("next_event, async, a reader a record", Work::EventsApart, |r| {
                self.runtime.block_on(one_by_one_async::<F>(&r.apart))
            }),
            Reader::new("actson, a parser a record", Work::EventsApart, |r| {
                one_by_one::<F>(&r.apart, actson::<F>)
            }),
            Reader::new("bufjson, a parser a record", Work::EventsApart, |r| {
                one_by_one::<F>(&r.apart, bufjson::<F>)
            }),
        ];
        if let Some(parser) = &self.simdjson {
            let many = |task| {
                move |r: &Records| parser.borrow_mut().run(task, &r.lines).context("refused")
            };
            all.push(Reader::new("parse_many", Work::Count, many(Task::CountMany)));
            all.push(Reader::new("parse_many, all read", Work::Values, many(fold_many)));
        }
        all.retain(|reader| self.filter.split(',').any(|word| reader.name.contains(word)));
        all
    }

    /// Compares hashes of every string and number.
    fn check(&self, records: &Records) -> Result<()> {
        let mut answers: Vec<(Work, u64)> = Vec::new();
        for Reader { name, work, run } in self.readers::<Digest>(Task::DigestMany) {
            let answer = run(records).with_context(|| format!("{name} on {}", records.name))?;
            let agrees = answers.iter().all(|&(other, theirs)| other != work || theirs == answer);
            ensure!(agrees, "{name} gives a different answer on {}", records.name);
            answers.push((work, answer));
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let Arguments { mut files, filter, seconds } = argh::from_env();
    if files.is_empty() {
        let sample = || corpus::project_path("data/events.ndjson");
        files.push(corpus::find("amazon_cellphones.ndjson")?.unwrap_or_else(sample));
    }
    let inputs = files.iter().map(|path| Records::read(path)).collect::<Result<Vec<_>>>()?;
    let peer = Simdjson::new(Memory::Reused);
    println!("{}", machine::describe());
    println!("jsonreel ({}), {}", Kernel::detect()?, machine::versions(&["actson", "bufjson"]));
    println!("{}\n", peer.as_ref().map_or(simdjson::MISSING.to_owned(), Simdjson::describe));

    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let bench = Bench { filter, runtime, simdjson: peer.map(RefCell::new) };
    inputs.iter().try_for_each(|records| bench.check(records))?;

    let readers = bench.readers::<Sum>(Task::SumMany);
    let budget = Duration::try_from_secs_f64(seconds)?;
    let seconds = rotate(readers.len(), inputs.len(), budget, |reader, input| {
        black_box((readers[reader].run)(black_box(&inputs[input])).ok());
    });
    report(&readers, &inputs, &seconds);
    Ok(())
}

fn report(readers: &[Reader<'_>], inputs: &[Records], seconds: &[Vec<f64>]) {
    let names = inputs.iter().map(|records| records.name.as_str());
    let mut table = Table::new(["GB/s"].into_iter().chain(names).chain(["geometric mean"]));
    let mut means = Vec::new();
    for (reader, seconds) in readers.iter().zip(seconds) {
        let speed =
            |(records, &time): (&Records, _)| gigabytes_per_second(records.lines.len(), time);
        let speeds: Vec<f64> = inputs.iter().zip(seconds).map(speed).collect();
        let mean = geometric_mean(speeds.iter().copied());
        let figures = speeds.iter().chain([&mean]).map(|speed| format!("{speed:.2}"));
        table.row([reader.name.to_owned()].into_iter().chain(figures));
        means.push((reader.name, mean));
    }

    let mean = |name| means.iter().find(|mean| mean.0 == name).map(|mean| mean.1);
    let mut targets = Targets::default();
    for (ours, theirs, target) in RATIOS {
        let work = format!("{ours} / {theirs}");
        match (mean(ours).zip(mean(theirs)).map(|(ours, theirs)| ours / theirs), target) {
            (Some(ratio), Some(target)) => targets.check(&work, ratio, target),
            (Some(ratio), None) => targets.report(&work, ratio),
            (None, Some(target)) => targets.skip(&work, target, "not run"),
            (None, None) => {}
        }
    }
    println!("{table}\n{targets}");
}
