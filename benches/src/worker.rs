//! Contenders in other processes, which `python/worker.py` runs and times on request.

use std::cell::RefCell;
use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use jobs::fold::Digest;
use serde_json::{Value, json};

use crate::inputs::{self, project_path};
use crate::{Bench, Contender, Outcome, Pass, Row, Unable};

/// The libraries that read tables.
pub const TABLE_PEERS: [&str; 3] = ["DuckDB", "Polars", "PyArrow"];

/// For each table, a test that 4 to 17% of its rows pass, and the fields to take from those.
const FILTERS: [(&str, &str, &[&str]); 4] = [
    ("traces", r#".service == "billing""#, &["time", "pod", "message"]),
    ("shipments", ".size.kg > 27", &["id", "size.kg", "sender.address.town"]),
    ("tracks", ".lat > 72", &["id", "lat", "lon"]),
    ("surveys", ".q0_parcel > 0", &["id", "q0_parcel"]),
];

/// A job: the name of a method of the worker's libraries, and then its arguments.
pub type Job = Value;

/// A running worker, which ends when it is dropped.
#[derive(Debug)]
pub struct Worker {
    process: RefCell<(Child, BufReader<ChildStdout>)>,
    cores: usize,
}

impl Worker {
    /// Starts a worker that keeps itself and its children to so many cores, and prints the
    /// versions of the named libraries.
    pub fn start(cores: usize, libraries: &[&str]) -> Result<Self> {
        let python = env::var_os("JSONREEL_PYTHON").unwrap_or_else(|| "python3".into());
        let mut command = Command::new(python);
        command.arg(project_path("benches/python/worker.py")).arg(cores.to_string());
        command.envs(env::var_os("JSONREEL_WHEEL").map(|wheel| ("PYTHONPATH", wheel)));
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.context("cannot start Python: set JSONREEL_PYTHON")?;
        let replies = BufReader::new(child.stdout.take().context("no pipe from Python")?);
        let worker = Self { process: RefCell::new((child, replies)), cores };
        let version = |name: &&str| match worker.ask(name, &json!(["version"])) {
            Ok(Value::String(version)) => format!("{name} {version}"),
            _ => format!("{name} is missing"),
        };
        let versions: Vec<_> = libraries.iter().map(version).collect();
        println!("\n- {}; cores: {cores}", versions.join(", "));
        Ok(worker)
    }

    /// A contender that has one of the worker's libraries do each row's job.
    pub fn contender<'a>(&'a self, name: &str, library: &'a str) -> Contender<'a, Job> {
        Contender::new(name, move |row, pass| self.run(library, &row.input, pass))
    }

    /// The libraries, as contenders under their own names.
    pub fn peers<'a>(&'a self, libraries: &[&'a str]) -> Vec<Contender<'a, Job>> {
        libraries.iter().map(|library| self.contender(library, library)).collect()
    }

    /// Has a library do a job.
    pub fn run(&self, library: &str, job: &Job, pass: Pass) -> Result<Outcome> {
        let reply = self.request(library, job, pass)?;
        let figure = |name: &str| reply[name].as_f64().unwrap_or_default();
        let answer = digest(&reply["answer"]);
        Ok(Outcome { answer, seconds: figure("seconds"), mebibytes: figure("mebibytes") })
    }

    /// Has a library do a job, and gives its answer as it is.
    pub fn ask(&self, library: &str, job: &Job) -> Result<Value> {
        Ok(self.request(library, job, Pass::Check)?["answer"].take())
    }

    /// A scratch file of a table's rows, over and over, to the first line end past `bytes`.
    pub fn repeat(&self, table: &Path, bytes: usize) -> Result<PathBuf> {
        Ok(serde_json::from_value(self.ask("Files", &json!(["repeat", table, bytes]))?)?)
    }

    fn request(&self, library: &str, job: &Job, pass: Pass) -> Result<Value> {
        let (child, replies) = &mut *self.process.borrow_mut();
        let request = json!([library, job, pass == Pass::Check]).to_string() + "\n";
        child.stdin.as_mut().context("no pipe to Python")?.write_all(request.as_bytes())?;
        let reply: Value =
            serde_json::from_str(&replies.lines().next().context("Python stopped")??)?;
        match &reply["error"] {
            Value::String(error) if error == "unable" => bail!(Unable),
            Value::String(error) => bail!("{error}"),
            _ => Ok(reply),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // This closes its input first, and it then removes its scratch files.
        let _ = self.process.get_mut().0.wait();
    }
}

/// What an answer of the worker is compared by.
pub fn digest(answer: &Value) -> u64 {
    jobs::tree::fold::<Digest>(answer)
}

/// A row of one operation.
pub fn row(name: impl Into<String>, job: Job) -> Row<Job> {
    Row::new(name, 1, job)
}

/// The test and the fields of "filter and pick", for a scratch file of a generated table.
pub fn filter_of(file: &Path) -> Option<(&'static str, &'static [&'static str])> {
    let (_, test, fields) = FILTERS.iter().find(|(name, ..)| inputs::stem(file).ends_with(name))?;
    Some((test, fields))
}

/// One core, and all of them if there are more.
pub fn core_counts() -> Result<Vec<usize>> {
    let all = std::thread::available_parallelism()?.get();
    Ok(if all > 1 { vec![1, all] } else { vec![1] })
}

/// The answer that the worker gives for the same table.
#[cfg(feature = "arrow")]
pub fn table_answer(batches: &[arrow_array::RecordBatch]) -> u64 {
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    for batch in batches {
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            *counts.entry(field.name()).or_default() += column.len() - column.logical_null_count();
        }
    }
    counts.retain(|_, count| *count > 0);
    digest(&json!([batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), counts]))
}

/// Sums up the tables of [`each_size`]: a line for each job on large files, and one for all jobs on
/// small ones.
pub fn by_job(title: &str, row: &str) -> (String, String) {
    let Some((size, setting)) = title.split_once(" KB of ") else {
        return (title.into(), row.into());
    };
    let table = setting.split(' ').next().unwrap_or(setting);
    match size {
        "10" => ("Every job on 10 KB".into(), format!("{row} of {table}")),
        _ => (row.into(), table.into()),
    }
}

/// Calls `race` with a title and a scratch file for 10 KB and for 30 MB of each table, and says
/// whether that is the larger.
pub fn each_size(
    bench: &Bench,
    worker: &Worker,
    mut race: impl FnMut(&str, &Path, bool) -> Result<()>,
) -> Result<()> {
    for table in inputs::tables(bench)? {
        for (bytes, is_large) in [(10_000, false), (bench.large_bytes(30), true)] {
            let (name, cores) = (inputs::stem(&table), worker.cores);
            let title = format!("{} KB of {name} on {cores} of the cores", bytes / 1000);
            if bench.wants(&title) {
                race(&title, &worker.repeat(&table, bytes)?, is_large)?;
            }
        }
    }
    Ok(())
}
