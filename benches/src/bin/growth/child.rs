//! Running a job in a process of its own, under a cap on memory and time.

use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rlimit::Resource;

/// The processor time after which the system ends a job.
const SECONDS_CAP: u64 = 20;

/// Work that a child process finds by its name.
pub struct Job {
    pub name: String,
    /// The most that it may allocate, its input and unused capacity included.
    pub mebibytes_cap: u64,
    pub run: Box<dyn FnOnce() -> Result<Cost>>,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// How far resident memory rose at its peak.
    pub mebibytes: f64,
}

impl Cost {
    pub fn of(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        // Linux takes this as a request to forget the peak so far.
        fs::write("/proc/self/clear_refs", "5")?;
        let (before, start) = (peak_mebibytes()?, Instant::now());
        work()?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Self { seconds, mebibytes: (peak_mebibytes()? - before).max(0.0) })
    }
}

fn peak_mebibytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the system reports no peak memory")?.trim().parse::<f64>()? / 1024.0)
}

/// The child's side: runs the named job and prints its cost.
pub fn serve(name: &str, mut jobs: impl Iterator<Item = Job>) -> Result<()> {
    let job = jobs.find(|job| job.name == name).context("there is no such job")?;
    let bytes = job.mebibytes_cap << 20;
    Resource::DATA.set(bytes, bytes)?;
    Resource::CPU.set(SECONDS_CAP, SECONDS_CAP)?;
    Resource::CORE.set(0, 0)?;
    let cost = (job.run)()?;
    print!("{} {}", cost.seconds, cost.mebibytes);
    Ok(())
}

/// The parent's side. It goes on after a failure, so that one run shows them all.
pub struct Runner {
    pub filter: String,
    pub failures: Vec<String>,
}

impl Runner {
    /// The cost of the fastest of three runs, or of fewer if they are slow. `None` if it failed.
    pub fn cost(&mut self, name: &str) -> Option<Cost> {
        // In a virtual machine, the first run to touch some memory also pays the host for it.
        const ENOUGH_SECONDS: f64 = 1.0;
        let mut costs: Vec<Cost> = Vec::new();
        while costs.len() < 3 && costs.iter().map(|cost| cost.seconds).sum::<f64>() < ENOUGH_SECONDS
        {
            let failed = |error| self.failures.push(format!("{name}: {error}"));
            costs.push(spawn(name).map_err(failed).ok()?);
        }
        costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}

fn spawn(name: &str) -> Result<Cost> {
    let output = Command::new(env::current_exe()?).args(["--job", name]).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} ({})", complaint.trim(), output.status);
    let printed = String::from_utf8(output.stdout)?;
    let (seconds, mebibytes) = printed.split_once(' ').context("the job printed no cost")?;
    Ok(Cost { seconds: seconds.parse()?, mebibytes: mebibytes.parse()? })
}
