//! Every subcommand, on 10 KB and on 30 MB; its start-up, its gain from cores and its peak memory
//!
//! Needs: tables python command jq

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jsonreel_benches::worker::{
    Job, TABLE_PEERS, Worker, by_job, core_counts, each_size, filter_of, row,
};
use jsonreel_benches::{Bench, Row, Unit, inputs};
use serde_json::json;

/// Every format is read and written at least once.
const CONVERSIONS: [(&str, &str); 11] = [
    ("ndjson", "parquet"),
    ("ndjson", "zstd.parquet"),
    ("ndjson.gz", "parquet"),
    ("ndjson", "arrow"),
    ("ndjson", "json"),
    ("json", "ndjson"),
    ("parquet", "ndjson"),
    ("parquet", "arrow"),
    ("parquet", "arrows"),
    ("arrow", "parquet"),
    ("arrows", "ndjson"),
];

fn main() -> Result<()> {
    Bench::run(&[], |bench| {
        bench.summarise_by(by_job);
        let peers = [&["jq"][..], &TABLE_PEERS].concat();
        for cores in core_counts()? {
            let worker = Worker::start(cores, &peers)?;
            let has_all_cores = Some(&cores) == core_counts()?.last();
            each_size(bench, &worker, |title, lines, is_large| {
                let mut contenders = worker.peers(&peers);
                contenders.insert(0, worker.contender("jsonreel", "Command"));
                let results =
                    bench.race(title, Unit::Milliseconds, &jobs(&worker, lines)?, contenders);
                let is_text = |row: &str| ["`minify`", "`get`"].contains(&row);
                let text = results.part("text", |row| is_large && has_all_cores && is_text(row));
                text.target("jsonreel", &["jq"], None, Some(20.0));
                let parquet =
                    results.part("Parquet", |row| is_large && row.ends_with("ndjson to parquet"));
                parquet.target("jsonreel", &[], Some(1.5), None);
                Ok(())
            })?;
            filters(bench, &worker, cores)?;
            if has_all_cores {
                start_up(bench, &worker)?;
                gain(bench, &worker)?;
                memory(bench, &worker)?;
            }
        }
        Ok(())
    })
}

fn jobs(worker: &Worker, lines: &Path) -> Result<Vec<Row<Job>>> {
    worker.ask("Files", &json!(["add_array_and_gzip", lines]))?;
    for ending in ["parquet", "arrow", "arrows"] {
        worker.ask("Command", &json!(["run", "convert", lines, lines.with_extension(ending)]))?;
    }
    let (array, key) =
        (lines.with_extension("json"), &worker.ask("Command", &json!(["head", lines]))?[0]);
    let simple = ["validate", "minify", "pretty", "count", "schema", "head"];
    let mut rows = Vec::from(simple.map(|name| row(format!("`{name}`"), json!([name, lines]))));
    // The peers look at ten rows either way.
    rows.push(row("`head --sample 10`", json!(["head", lines, "--sample", "10"])));
    rows.push(row("`get`", json!(["get", lines, key])));
    rows.push(row("`get`, one array", json!(["get", array, key])));
    rows.push(row("`count`, one array", json!(["count", array])));
    // The peers write no nested values to CSV, or spell them otherwise.
    if inputs::stem(lines).ends_with("traces") {
        rows.push(row("`convert` ndjson to csv", json!(["convert", lines, "csv"])));
    }
    rows.extend(CONVERSIONS.map(|(from, to)| {
        row(format!("`convert` {from} to {to}"), json!(["convert", lines.with_extension(from), to]))
    }));
    Ok(rows)
}

fn filters(bench: &Bench, worker: &Worker, cores: usize) -> Result<()> {
    let title = format!("Filter and pick on {cores} of the cores");
    if !bench.wants(&title) {
        return Ok(());
    }
    let (mut rows, mut surveys) = (Vec::new(), Vec::new());
    for table in inputs::tables(bench)? {
        let name = inputs::stem(&table);
        let Some((test, fields)) = filter_of(&table) else { continue };
        let lines = worker.repeat(&table, bench.large_bytes(30))?;
        worker.ask("Files", &json!(["add_array_and_gzip", lines]))?;
        let array = lines.with_extension("json");
        rows.push(row(format!("{name} as lines"), json!(["pick", lines, test, fields])));
        rows.push(row(format!("{name} as an array"), json!(["pick", array, test, fields])));
        rows.push(row(format!("{name}, by a query"), json!(["query", array, test, fields])));
        surveys.push(row(format!("`paths`, {name}"), json!(["run", "paths", lines])));
    }
    let ours = || worker.contender("jsonreel", "Command");
    let contenders =
        [ours()].into_iter().chain(worker.peers(&["jq", "DuckDB", "Polars"])).collect();
    let results = bench.race(&title, Unit::Milliseconds, &rows, contenders);
    results.target("jsonreel", &["jq"], Some(12.0), Some(10.0));
    bench.race(&format!("{title}: paths"), Unit::Milliseconds, &surveys, vec![ours()]);
    Ok(())
}

fn start_up(bench: &Bench, worker: &Worker) -> Result<()> {
    let file = worker.repeat(&inputs::project_path("data/events.ndjson"), 1000)?;
    let rows = [
        row("`validate`", json!(["run", "validate", "--quiet", file])),
        row("`pretty`", json!(["run", "pretty", file])),
        row("`get`", json!(["run", "get", "/id", file])),
        row("`head`", json!(["run", "head", file])),
        row("`convert`", json!(["convert", file, "parquet"])),
        row("`kernels`", json!(["run", "kernels"])),
        row("`completions`", json!(["run", "completions", "bash"])),
    ];
    let ours = vec![worker.contender("jsonreel", "Command")];
    let results = bench.race("Start-up, on 1 KB", Unit::Milliseconds, &rows, ours);
    results.at_most("jsonreel", 5.0, "ms", |outcome| outcome.seconds * 1e3);
    Ok(())
}

/// The same command on all the cores of `worker`, and confined to one.
fn gain(bench: &Bench, worker: &Worker) -> Result<()> {
    const TITLE: &str = "Gain from all cores";
    if !bench.wants(TITLE) {
        return Ok(());
    }
    let mut rows = Vec::new();
    let mut add = |name: &str, file: &Path, options: &[&str]| {
        rows.push(row(format!("`validate`, {name}"), json!(["validate", file])));
        rows.push(row(format!("`minify`, {name}"), json!(["digest", "minify", file])));
        rows.push(row(format!("`convert`, {name}"), json!(["to_parquet", file, options])));
    };
    let bytes = bench.large_bytes(100);
    for table in inputs::tables(bench)? {
        let (name, lines) = (inputs::stem(&table), worker.repeat(&table, bytes)?);
        worker.ask("Files", &json!(["add_array_and_gzip", lines]))?;
        add(&format!("{name} as lines"), &lines, &[]);
        add(&format!("{name} as an array"), &lines.with_extension("json"), &[]);
    }
    let shape = |method| -> Result<PathBuf> {
        Ok(serde_json::from_value(worker.ask("Files", &json!([method, bytes]))?)?)
    };
    add("GeoJSON", &shape("geojson")?, &["--rows", "/features"]);
    add("an object keyed by ids", &shape("keyed")?, &["--key-column", "id"]);

    let alone = Worker::start(1, &[])?;
    let ours =
        vec![worker.contender("jsonreel", "Command"), alone.contender("one core", "Command")];
    let results = bench.race(TITLE, Unit::Milliseconds, &rows, ours);
    results.target("jsonreel", &["one core"], Some(1.6), Some(1.4));
    Ok(())
}

fn memory(bench: &Bench, worker: &Worker) -> Result<()> {
    if !bench.wants("Memory, one line") && !bench.wants("Memory, tables") {
        return Ok(());
    }
    let (bytes, tables) = (bench.large_bytes(200), inputs::tables(bench)?);
    let record = inputs::lines(&tables[0])?.first().context("the table is empty")?.clone() + ",";
    let (mut shapes, mut whole) = (Vec::new(), Vec::new());
    for (name, opening, unit, closing, pointer) in [
        ("an array of rows", r#"{"a":["#, &*record, "0]}", "/a/*"),
        ("an array of zeros", r#"{"a":["#, "0,", "0]}", "/a/5"),
        ("an object of small members", "{", r#""key":[1],"#, r#""a":0}"#, "/a"),
        ("one string", r#"{"a":""#, r"line of caf\u00e9 text\n", r#""}"#, "/a"),
    ] {
        let file =
            worker.ask("Files", &json!(["one_line", name, opening, unit, closing, bytes]))?;
        shapes.push(row(format!("`minify`, {name}"), json!(["peak", "minify", file])));
        shapes.push(row(format!("`get`, {name}"), json!(["peak", "get", pointer, file])));
    }
    for (table, bytes) in tables.iter().flat_map(|table| [(table, bytes), (table, 4 * bytes)]) {
        let name = format!("{}, {} MB", inputs::stem(table), bytes / 1_000_000);
        let file = worker.repeat(table, bytes)?;
        whole.push(row(format!("`minify`, {name}"), json!(["peak", "minify", file])));
        whole.push(row(format!("`convert`, {name}"), json!(["peak_of_convert", file])));
    }
    let race = |title, rows: &[_]| {
        bench.race(title, Unit::Milliseconds, rows, vec![worker.contender("jsonreel", "Command")])
    };
    race("Memory, one line", &shapes).at_most("jsonreel", 32.0, "MiB", |outcome| outcome.mebibytes);
    race("Memory, tables", &whole);
    Ok(())
}
