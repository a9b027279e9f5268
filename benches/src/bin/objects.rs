//! The wheel's `loads` and `items`, which make Python objects
//!
//! Needs: tables python wheel

use anyhow::{Result, ensure};
use jsonreel_benches::inputs::{self, Texts};
use jsonreel_benches::worker::{Job, Worker, core_counts, digest};
use jsonreel_benches::{Bench, Bound, Pass, Row, Unit};
use serde_json::json;

const SPEED: Unit = Unit::GigabytesPerSecond;
const LIBRARIES: [&str; 4] = ["jsonreel", "orjson", "json", "ijson"];

/// A set, the keys that lead to its rows unless each text is one, and the fields to take.
type Pick = (&'static str, Option<&'static [&'static str]>, &'static [&'static str]);

const PICKS: [Pick; 12] = [
    ("apache_builds", Some(&["jobs"]), &["color"]),
    ("citm_catalog", Some(&["performances"]), &["id", "start"]),
    ("github_events", Some(&[]), &["id", "type", "created_at"]),
    ("random", Some(&["result"]), &["name", "age"]),
    ("twitter", Some(&["statuses"]), &["id", "lang", "retweet_count"]),
    ("calls", None, &["id", "method"]),
    ("logs", None, &["path", "status", "latency_ms"]),
    ("metrics", None, &["name", "mean"]),
    ("posts", None, &["id", "author", "likes"]),
    ("orders", None, &["id", "paid"]),
    ("users", None, &["id", "screen_name", "followers_count"]),
    ("people", None, &["id", "name", "age"]),
];

fn main() -> Result<()> {
    Bench::run(&[], |bench| {
        for cores in core_counts()? {
            let worker = Worker::start(cores, &LIBRARIES)?;
            if cores == 1 {
                let (name, files) = inputs::main_set(bench)?;
                loads(bench, &worker, name, &files)?;
                loads(bench, &worker, "Messages", &inputs::messages()?)?;
            }
            items(bench, &worker, cores)?;
        }
        memory(bench)
    })
}

fn loads(bench: &Bench, worker: &Worker, title: &str, sets: &[Row<Texts>]) -> Result<()> {
    let (mut whole, mut picked) = (Vec::new(), Vec::new());
    for Row { name, amount, input } in sets {
        let texts: Vec<_> = input.iter().map(|text| text.as_str()).collect();
        worker.ask("json", &json!(["keep", name, texts]))?;
        whole.push(Row::new(name, *amount, json!(["loads", name])));
        let pick = PICKS.iter().find(|(set, ..)| set == name);
        picked.extend(pick.map(|(_, rows, keys)| {
            Row::new(name, *amount, json!(["loads_fields", name, rows, keys]))
        }));
    }
    let race =
        |title, rows: &[Row<Job>]| bench.race(title, SPEED, rows, worker.peers(&LIBRARIES[..3]));
    let titles = [format!("{title}, loads"), format!("{title}, loads with a query")];
    let results = race(&titles[0], &whole);
    results.target("jsonreel", &["json"], Some(2.0), None);
    results.target("jsonreel", &["orjson"], Some(1.0), None);
    race(&titles[1], &picked).target("jsonreel", &["orjson"], Some(3.0), None);
    Ok(())
}

fn items(bench: &Bench, worker: &Worker, cores: usize) -> Result<()> {
    let (title, mut rows) = (format!("items on {cores} of the cores"), Vec::new());
    if !bench.wants(&title) {
        return Ok(());
    }
    for table in inputs::tables(bench)? {
        let lines = worker.repeat(&table, bench.large_bytes(10))?;
        worker.ask("Files", &json!(["add_array_and_gzip", lines]))?;
        for (shape, path) in [("lines", lines.clone()), ("one array", lines.with_extension("json"))]
        {
            let name = format!("{}, {shape}", inputs::stem(&table));
            rows.push(Row::new(name, path.metadata()?.len() as usize, json!(["items", path])));
        }
    }
    let results = bench.race(&title, SPEED, &rows, worker.peers(&["jsonreel", "ijson", "orjson"]));
    results.target("jsonreel", &["ijson"], Some(3.0), Some(2.0));
    Ok(())
}

fn memory(bench: &Bench) -> Result<()> {
    let bytes = bench.large_bytes(5000);
    let title = format!("Memory for an array of {} MB from a pipe, MiB", bytes / 1_000_000);
    if bench.wants(&title) {
        let worker = Worker::start(std::thread::available_parallelism()?.get(), &["jsonreel"])?;
        let lines = worker.repeat(&inputs::tables(bench)?[0], 1 << 20)?;
        let outcome = worker.run("jsonreel", &json!(["count_piped", lines, bytes]), Pass::Check)?;
        ensure!(outcome.answer == digest(&json!(true)), "rows were lost");
        bench.target(&title, Some(outcome.mebibytes), Bound::AtMost(64.0));
    }
    Ok(())
}
