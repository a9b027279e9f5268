//! The options of every benchmark, and its report, which is Markdown.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::race::{is_ours, race};
use crate::summary::{self, Duel, Grouping};
use crate::{Contender, Outcome, Row, Unable};

/// The name of the last row of a table of speeds.
pub const MEAN: &str = "geometric mean";

/// Race jsonreel against its peers. A filter is a list of words with commas between them, and
/// keeps the names that contain one of them.
#[derive(argh::FromArgs, Debug)]
struct Options {
    /// files or folders to time in place of the built-in inputs
    #[argh(positional)]
    files: Vec<PathBuf>,
    /// seconds for each table, though never less than five rounds (default 3)
    #[argh(option, short = 's', default = "3.0")]
    seconds: f64,
    /// a filter on the titles of tables
    #[argh(option, short = 't', default = "String::new()")]
    tables: String,
    /// a filter on rows
    #[argh(option, short = 'r', default = "String::new()")]
    rows: String,
    /// a filter on contenders, for tuning or profiling
    #[argh(option, short = 'c', default = "String::new()")]
    contenders: String,
    /// the size of large inputs, where a benchmark makes them
    #[argh(option)]
    megabytes: Option<usize>,
}

/// A run of one benchmark.
#[derive(Debug)]
pub struct Bench {
    options: Options,
    budget: Duration,
    targets: RefCell<Vec<Vec<String>>>,
    failures: RefCell<Vec<String>>,
    duels: RefCell<Vec<Duel>>,
    grouping: Cell<Grouping>,
}

/// How a table shows times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A row's amount is its bytes.
    GigabytesPerSecond,
    /// A row's amount is its operations.
    Nanoseconds,
    /// A row's amount is its operations.
    Milliseconds,
}

/// What a figure should come to.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

fn passes(filter: &str, name: &str) -> bool {
    filter.split(',').any(|word| name.to_lowercase().contains(&word.to_lowercase()))
}

impl Bench {
    /// Reads the options, prints the machine and the versions of the peers' `crates`, runs the
    /// races and prints their targets. It fails if jsonreel did, but not for a missed target.
    pub fn run(crates: &[&str], races: impl FnOnce(&Bench) -> Result<()>) -> Result<()> {
        let options: Options = argh::from_env();
        let budget = Duration::try_from_secs_f64(options.seconds)?;
        println!("- {}\n- jsonreel on its {} kernel", machine()?, jsonreel::Kernel::detect()?);
        for line in versions(crates) {
            println!("- {line}");
        }
        if cfg!(debug_assertions) {
            println!("- This build is not optimised, so its figures mean nothing");
        }
        if !options.contenders.is_empty() {
            println!("- Only the contenders that match `{}` run", options.contenders);
        }
        let (targets, failures, duels) = Default::default();
        let grouping = Cell::<Grouping>::new(|title, row| (title.into(), row.into()));
        let bench = Bench { options, budget, targets, failures, duels, grouping };
        races(&bench)?;
        print_table("Summary", summary::cells(&bench.duels.take(), bench.grouping.get()));
        let headings = ["Work", "Measured", "Target", "Result"].map(String::from);
        print_table("Targets", [headings.into()].into_iter().chain(bench.targets.take()).collect());
        let failures = bench.failures.take();
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }

    /// Sets the lines of the summary, which by default has one for each table.
    pub fn summarise_by(&self, grouping: Grouping) {
        self.grouping.set(grouping);
    }

    /// The files and folders that the user named.
    pub fn files(&self) -> &[PathBuf] {
        &self.options.files
    }

    /// The bytes of a large input: what the user asked for, or so many megabytes.
    pub fn large_bytes(&self, megabytes: usize) -> usize {
        self.options.megabytes.unwrap_or(megabytes) * 1_000_000
    }

    /// Whether a table will run, for those whose input is costly to make.
    pub fn wants(&self, title: &str) -> bool {
        passes(&self.options.tables, title)
    }

    /// Races the contenders on each row, and prints the table. The first contender is the one
    /// that the table's ratios are about.
    pub fn race<I>(
        &self,
        title: &str,
        unit: Unit,
        rows: &[Row<I>],
        mut contenders: Vec<Contender<'_, I>>,
    ) -> Results<'_> {
        contenders.retain(|contender| passes(&self.options.contenders, contender.name()));
        let is_wanted = |row: &&Row<I>| self.wants(title) && passes(&self.options.rows, &row.name);
        let rows: Vec<_> = rows.iter().filter(is_wanted).collect();
        let names = contenders.iter().map(|contender| contender.name().into()).collect();
        let mut results = Results { bench: self, title: title.into(), names, rows: Vec::new() };
        if rows.is_empty() || contenders.is_empty() {
            return results;
        }

        let mut faults: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for (row, outcomes) in rows.iter().zip(race(&mut contenders, &rows, self.budget)) {
            for (name, outcome) in results.names.iter().zip(&outcomes) {
                if let Some(error) = outcome.as_ref().err().filter(|error| !error.is::<Unable>()) {
                    faults.entry((name.clone(), format!("{error:#}"))).or_default().push(&row.name);
                }
            }
            let outcomes = outcomes.into_iter().map(Result::ok).collect();
            results.rows.push(Row::new(&row.name, row.amount, outcomes));
        }
        print_table(title, results.cells(unit));
        self.duels.borrow_mut().extend(results.duels());
        for ((name, fault), names) in faults {
            let place = if names.len() == rows.len() { "any row".into() } else { names.join("; ") };
            let note = format!("{name} has no figure for {place}: {fault}");
            println!("\n{note}");
            if is_ours(&name) {
                self.failures.borrow_mut().push(format!("{title}: {note}"));
            }
        }
        results
    }

    /// Holds a figure against a target, and says whether it was missed.
    pub fn target(&self, work: &str, figure: Option<f64>, bound: Bound) -> bool {
        let (target, is_met) = match bound {
            Bound::AtLeast(least) => (format!("at least {least}"), figure.map(|f| f >= least)),
            Bound::AtMost(most) => (format!("at most {most}"), figure.map(|f| f <= most)),
        };
        let result = is_met.map_or("not measured", |is_met| if is_met { "met" } else { "MISSED" });
        self.targets.borrow_mut().push(vec![work.into(), show(figure), target, result.into()]);
        is_met == Some(false)
    }

    /// Prints a table of figures that are not times. The first row holds the headings.
    pub fn table(&self, title: &str, cells: Vec<Vec<String>>) {
        print_table(title, cells);
    }
}

/// The medians of a race.
#[derive(Clone, Debug)]
pub struct Results<'a> {
    bench: &'a Bench,
    title: String,
    names: Vec<String>,
    rows: Vec<Row<Vec<Option<Outcome>>>>,
}

impl Results<'_> {
    /// The results of the rows whose names pass a test, under a longer title.
    pub fn part(&self, name: &str, keep: impl Fn(&str) -> bool) -> Self {
        let rows = self.rows.iter().filter(|row| keep(&row.name)).cloned().collect();
        Self { title: format!("{}, {name}", self.title), rows, ..self.clone() }
    }

    /// A contender's outcome on each row where it has one, with the seconds for each unit of the
    /// row's amount.
    pub fn of(&self, contender: &str) -> impl Iterator<Item = (&str, Outcome)> {
        let column = self.names.iter().position(|name| name == contender);
        self.rows.iter().filter_map(move |row| {
            let outcome = row.input[column?]?;
            Some((&*row.name, Outcome { seconds: outcome.seconds / row.amount as f64, ..outcome }))
        })
    }

    /// Sets targets for the speed of `ours` over that of the fastest of `rivals`, or of all peers
    /// if that is empty: for the geometric mean of the rows, and for the worst row.
    pub fn target(&self, ours: &str, rivals: &[&str], mean: Option<f64>, worst: Option<f64>) {
        if self.rows.is_empty() {
            return;
        }
        let versus = match rivals {
            [] => "fastest peer".into(),
            [rival] => rival.to_string(),
            _ => format!("fastest of {} peers", rivals.len()),
        };
        let work = format!("{}: {ours} × {versus}", self.title);
        let ratios = self.ratios(ours, rivals);
        if let Some(least) = mean {
            let mean = geometric_mean(ratios.iter().flatten().copied());
            self.bench.target(&format!("{work}, mean"), mean, Bound::AtLeast(least));
        }
        if let Some(least) = worst {
            let named = ratios.iter().zip(&self.rows).filter_map(|(r, row)| Some(((*r)?, row)));
            let worst = named.min_by(|a, b| a.0.total_cmp(&b.0));
            let name = worst.map_or(String::new(), |(_, row)| format!(" ({})", row.name));
            let work = format!("{work}, worst{name}");
            self.bench.target(&work, worst.map(|(ratio, _)| ratio), Bound::AtLeast(least));
        }
    }

    /// Sets a target for the most that `figure` of a contender's outcome is on any row.
    pub fn at_most(&self, contender: &str, most: f64, unit: &str, figure: fn(Outcome) -> f64) {
        let figures = self.of(contender).map(|(row, outcome)| (row, figure(outcome)));
        if let Some((row, worst)) = figures.max_by(|a, b| a.1.total_cmp(&b.1)) {
            let work = format!("{}: {contender}, {unit}, worst ({row})", self.title);
            self.bench.target(&work, Some(worst), Bound::AtMost(most));
        }
    }

    fn ratios(&self, ours: &str, rivals: &[&str]) -> Vec<Option<f64>> {
        let is_rival = |name: &str| rivals.contains(&name) || rivals.is_empty() && !is_ours(name);
        let ratio = |row: &Row<Vec<Option<Outcome>>>| {
            let best = |keep: &dyn Fn(&str) -> bool| {
                let kept = self.names.iter().zip(&row.input).filter(|(name, _)| keep(name));
                kept.filter_map(|(_, outcome)| Some((*outcome)?.seconds)).reduce(f64::min)
            };
            Some(best(&is_rival)? / best(&|name| name == ours)?)
        };
        self.rows.iter().map(ratio).collect()
    }

    /// The first contender against the fastest peer, on each row where both have a figure.
    fn duels(&self) -> impl Iterator<Item = Duel> {
        self.rows.iter().filter_map(|row| {
            let times = self.names.iter().zip(&row.input).skip(1);
            let peers =
                times.filter_map(|(name, it)| Some((name, it.filter(|_| !is_ours(name))?.seconds)));
            let (peer, seconds) = peers.min_by(|a, b| a.1.total_cmp(&b.1))?;
            let (title, ratio) = (self.title.clone(), seconds / row.input[0]?.seconds);
            Some(Duel { title, row: row.name.clone(), peer: peer.clone(), ratio })
        })
    }

    /// Every figure, and the ratios to the first peer and to the fastest.
    fn cells(&self, unit: Unit) -> Vec<Vec<String>> {
        let (heading, figure): (_, fn(f64) -> f64) = match unit {
            Unit::GigabytesPerSecond => ("GB/s", |seconds| 1e-9 / seconds),
            Unit::Nanoseconds => ("ns", |seconds| seconds * 1e9),
            Unit::Milliseconds => ("ms", |seconds| seconds * 1e3),
        };
        let mut columns: Vec<(String, Vec<Option<f64>>)> = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            let column = |read: &dyn Fn(Outcome, f64) -> Option<f64>| -> Vec<_> {
                self.rows.iter().map(|row| read(row.input[index]?, row.amount as f64)).collect()
            };
            columns.push((name.clone(), column(&|o, amount| Some(figure(o.seconds / amount)))));
            let peaks = column(&|outcome, _| Some(outcome.mebibytes).filter(|&peak| peak > 0.0));
            if peaks.iter().any(Option::is_some) {
                columns.push(("its MiB".into(), peaks));
            }
        }
        let (ours, times) = (&self.names[0], columns.len());
        let mut peers = self.names.iter().skip(1).filter(|name| !is_ours(name));
        columns.extend(peers.next().map(|peer| (format!("× {peer}"), self.ratios(ours, &[peer]))));
        columns.extend(peers.next().map(|_| ("× fastest peer".into(), self.ratios(ours, &[]))));

        let mut names: Vec<_> = self.rows.iter().map(|row| row.name.as_str()).collect();
        if names.len() > 1 && unit == Unit::GigabytesPerSecond {
            names.push(MEAN);
            for (index, (_, figures)) in columns.iter_mut().enumerate() {
                // Mean speeds over different rows cannot be compared, but a ratio stands alone.
                let stands = index >= times || figures.iter().all(Option::is_some);
                figures.push(geometric_mean(figures.iter().flatten().copied()).filter(|_| stands));
            }
        }
        let mut lines = vec![[heading].into_iter().chain(names).map(String::from).collect()];
        let line = |(name, figures): (_, Vec<_>)| {
            [name].into_iter().chain(figures.into_iter().map(show)).collect::<Vec<_>>()
        };
        lines.extend(columns.into_iter().map(line));
        // A page has room for many contenders only if each has a line.
        if times > 10 {
            return lines;
        }
        (0..lines[0].len()).map(|at| lines.iter().map(|line| line[at].clone()).collect()).collect()
    }
}

pub(crate) fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    (!logarithms.is_empty())
        .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

pub(crate) fn show(figure: Option<f64>) -> String {
    match figure {
        Some(figure @ ..0.1) => format!("{figure:.3}"),
        Some(figure @ ..100.0) => format!("{figure:.2}"),
        Some(figure) => format!("{figure:.0}"),
        None => "-".into(),
    }
}

fn print_table(title: &str, mut cells: Vec<Vec<String>>) {
    if cells.len() < 2 {
        return;
    }
    let width =
        |column: usize| cells.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..cells[0].len()).map(width).collect();
    let rule = |(column, &width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
    cells.insert(1, widths.iter().enumerate().map(rule).collect());
    println!("\n### {title}\n");
    for row in cells {
        let rest =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!(" {cell:>width$} |"));
        println!("| {:1$} |{2}", row[0], widths[0], rest.collect::<String>());
    }
}

/// The processor, the system and the compiler.
fn machine() -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
    };
    // Virtual machines hide the exact model, but its family and number still identify the core.
    let [name, family, model] = ["model name", "cpu family", "model"].map(field);
    let rustc = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    Ok(format!("{name} (family {family} model {model}), {ARCH} {OS}, {}", rustc.trim()))
}

/// A line for simdjson, and one for the locked versions of the other names.
fn versions(crates: &[&str]) -> Vec<String> {
    let locked = |name: &&str| {
        let entry = format!("name = \"{name}\"\nversion = \"");
        let (_, rest) = include_str!("../Cargo.lock").split_once(&entry)?;
        Some(format!("{name} {}", rest.split('"').next()?))
    };
    let others = crates.iter().filter_map(locked).collect::<Vec<_>>().join(", ");
    let simdjson = crates.contains(&"simdjson").then(crate::parsers::simdjson_version);
    simdjson.into_iter().chain([others]).filter(|line| !line.is_empty()).collect()
}
