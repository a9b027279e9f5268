//! Reading and writing structs beside serde_json and sonic-rs.

mod interfaces;
mod jobs;
mod logs;
mod models;

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use argh::FromArgs;
use jobs::{Action, Job, Library, ROWS};
use jsonreel::{Kernel, Parser};
use jsonreel_benches::table::{Table, Target, Targets};
use jsonreel_benches::timing::{geometric_mean, gigabytes_per_second, rotate};
use jsonreel_benches::{corpus, machine, sonic};
use serde::{Deserialize, Serialize};

/// Times serde reading and writing beside serde_json and sonic-rs.
#[derive(FromArgs)]
struct Arguments {
    /// keep only rows whose names contain this
    #[argh(option, short = 'f', default = "String::new()")]
    filter: String,
    /// time only one table: `read`, `write` or `other`
    #[argh(option)]
    only: Option<String>,
    /// how long each table runs, though never less than three rounds (default 10)
    #[argh(option, short = 's', default = "10.0")]
    seconds: f64,
}

/// `jsonreel::from_slice` and `jsonreel::to_vec`.
#[derive(Default)]
struct OneShot;

impl Library for OneShot {
    fn read<T: Deserialize<'static>>(&mut self, text: &'static [u8]) -> T {
        jsonreel::from_slice(text).unwrap()
    }

    fn write<T: Serialize>(&mut self, value: &T) -> Vec<u8> {
        jsonreel::to_vec(value).unwrap()
    }
}

impl Library for Parser {
    fn read<T: Deserialize<'static>>(&mut self, text: &'static [u8]) -> T {
        self.from_slice(text).unwrap()
    }

    fn write<T: Serialize>(&mut self, value: &T) -> Vec<u8> {
        OneShot.write(value)
    }
}

#[derive(Default)]
struct SerdeJson;

impl Library for SerdeJson {
    fn read<T: Deserialize<'static>>(&mut self, text: &'static [u8]) -> T {
        serde_json::from_slice(text).unwrap()
    }

    fn write<T: Serialize>(&mut self, value: &T) -> Vec<u8> {
        serde_json::to_vec(value).unwrap()
    }
}

#[allow(unsafe_code)]
fn sonic_job(row: usize, input: &'static [u8]) -> Result<Job> {
    type Handle = *mut std::ffi::c_void;
    type New = unsafe extern "C" fn(usize, *const u8, usize) -> Handle;
    type Run = unsafe extern "C" fn(Handle, Action) -> u64;
    // SAFETY: these are the types in benches/sonic, and `input` is never freed.
    let (job, run) = unsafe {
        let new: New = sonic::function("sonic_new_job")?;
        (new(row, input.as_ptr(), input.len()), sonic::function::<Run>("sonic_run_job")?)
    };
    // SAFETY: the job came from `sonic_new_job`, and is never freed.
    Ok(Box::new(move |action| unsafe { run(job, action) }))
}

struct Row {
    name: &'static str,
    bytes_read: usize,
    /// One for each of [`CONTENDERS`].
    jobs: [Job; 4],
}

/// The reused parser is last, because it has no part in writing.
const CONTENDERS: [&str; 4] = ["jsonreel", "serde_json", "sonic-rs", "jsonreel, reused Parser"];

fn load(input: &str) -> Result<Vec<u8>> {
    if input == "logs" {
        return Ok(logs::generate(3000).into());
    }
    Ok(fs::read(corpus::find(&format!("paper/{input}.json"))?.context("no corpus")?)?)
}

impl Row {
    fn new(index: usize) -> Result<Self> {
        let (name, input) = ROWS[index];
        let input = &*load(input)?.leak();
        let mut jobs = [
            jobs::job::<OneShot>(index, input),
            jobs::job::<SerdeJson>(index, input),
            sonic_job(index, input)?,
            jobs::job::<Parser>(index, input),
        ];
        let answers = jobs.each_mut().map(|job| job(Action::Check));
        ensure!(answers == [answers[0]; 4], "the libraries disagree on {name}: {answers:x?}");
        Ok(Row { name, bytes_read: input.len(), jobs })
    }
}

fn main() -> Result<()> {
    let Arguments { filter, only, seconds } = argh::from_env();
    let budget = Duration::try_from_secs_f64(seconds)?;
    println!("{}", machine::describe());
    let peers = machine::versions(&["serde_json", "sonic-rs"]);
    println!("jsonreel ({}), {peers} (built for this processor)\n", Kernel::detect()?);

    let is_wanted = |table| only.as_deref().is_none_or(|only| only == table);
    let has_rows = is_wanted("read") || is_wanted("write");
    let chosen = (0..ROWS.len()).filter(|&index| has_rows && ROWS[index].0.contains(&filter));
    let mut rows = chosen.map(Row::new).collect::<Result<Vec<_>>>()?;
    let mut targets = Targets::default();
    if is_wanted("read") {
        time_reading(&mut rows, budget, &mut targets);
    }
    if is_wanted("write") {
        time_writing(&mut rows, budget, &mut targets);
    }
    if is_wanted("other") {
        println!("{}", interfaces::time(load("citm_catalog")?, load("logs")?, &filter, budget)?);
    }
    println!("{targets}");
    Ok(())
}

fn time_reading(rows: &mut [Row], budget: Duration, targets: &mut Targets) {
    // Freeing a file's structs costs every library the same, so it is timed apart and left out.
    let seconds = rotate(CONTENDERS.len(), 2 * rows.len(), budget, |contender, step| {
        rows[step / 2].jobs[contender]([Action::Read, Action::Free][step % 2]);
    });
    let seconds: Vec<Vec<f64>> =
        seconds.into_iter().map(|steps| steps.into_iter().step_by(2).collect()).collect();
    print_table("Reading, GB/s", rows, &seconds, |row, time| {
        format!("{:.2}", gigabytes_per_second(row.bytes_read, time))
    });
    for (peer, mean) in [(1, 2.0), (2, 1.4)] {
        let (name, ratios) = (CONTENDERS[peer], || ratios(&seconds, peer));
        let worst = ratios().fold(f64::INFINITY, f64::min);
        let mean_ratio = geometric_mean(ratios());
        targets.check(&format!("read / {name}, geometric mean"), mean_ratio, Target::AtLeast(mean));
        targets.check(&format!("read / {name}, worst row"), worst, Target::AtLeast(1.0));
    }
}

fn time_writing(rows: &mut [Row], budget: Duration, targets: &mut Targets) {
    // This row writes under 100 bytes, which alone would time only cache misses and the clock.
    let repeats: Vec<u32> =
        rows.iter().map(|row| if row.name == "canada, few" { 1000 } else { 1 }).collect();
    let mut seconds = rotate(CONTENDERS.len() - 1, rows.len(), budget, |contender, row| {
        for _ in 0..repeats[row] {
            rows[row].jobs[contender](Action::Write);
        }
    });
    for (time, &repeats) in seconds.iter_mut().flat_map(|times| times.iter_mut().zip(&repeats)) {
        *time /= f64::from(repeats);
    }
    print_table("Writing, µs", rows, &seconds, |_, time| format!("{:.2}", time * 1e6));
    for peer in [1, 2] {
        let name = CONTENDERS[peer];
        let (floats, others): (Vec<_>, Vec<_>) =
            ratios(&seconds, peer).zip(&*rows).partition(|(_, row)| row.name == ROWS[4].0);
        let worst = others.iter().map(|(ratio, _)| *ratio).fold(f64::INFINITY, f64::min);
        let work = format!("write / {name}, worst row that floats do not dominate");
        targets.check(&work, worst, Target::AtLeast(1.0));
        for (ratio, row) in floats {
            targets.report(&format!("write / {name}, {}", row.name), ratio);
        }
    }
}

/// How many times as fast as `peer` jsonreel is, on each row.
fn ratios(seconds: &[Vec<f64>], peer: usize) -> impl Iterator<Item = f64> {
    seconds[peer].iter().zip(&seconds[0]).map(|(theirs, ours)| theirs / ours)
}

fn print_table(title: &str, rows: &[Row], seconds: &[Vec<f64>], cell: fn(&Row, f64) -> String) {
    let names = CONTENDERS[..seconds.len()].iter().copied();
    let mut table =
        Table::new([title].into_iter().chain(names).chain(["× serde_json", "× sonic-rs"]));
    for (index, row) in rows.iter().enumerate() {
        let figures = seconds.iter().map(|times| cell(row, times[index]));
        let ratios = [1, 2].map(|peer| format!("{:.2}", seconds[peer][index] / seconds[0][index]));
        table.row([row.name.to_owned()].into_iter().chain(figures).chain(ratios));
    }
    println!("{table}");
}
