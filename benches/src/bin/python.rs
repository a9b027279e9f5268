//! Every function of the wheel, on 10 KB and on 30 MB
//!
//! Needs: arrow tables python wheel

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jsonreel_arrow::Source;
use jsonreel_benches::worker::{
    Job, TABLE_PEERS, Worker, by_job, core_counts, each_size, filter_of, row, table_answer,
};
use jsonreel_benches::{Bench, Contender, Outcome, Row, Unable, Unit};
use serde_json::json;

const READ: &str = "`read_table`, lines";

fn main() -> Result<()> {
    Bench::run(&[], |bench| {
        bench.summarise_by(by_job);
        for cores in core_counts()? {
            let worker = Worker::start(cores, &[&["Wheel"][..], &TABLE_PEERS].concat())?;
            each_size(bench, &worker, |title, lines, is_large| {
                let mut contenders = worker.peers(&TABLE_PEERS);
                contenders.insert(0, worker.contender("jsonreel", "Wheel"));
                contenders.push(in_rust(cores));
                let results =
                    bench.race(title, Unit::Milliseconds, &jobs(&worker, lines)?, contenders);
                let read = results.part("reading", |row| is_large && row == READ);
                read.target("jsonreel", &["jsonreel in Rust"], Some(0.9), None);
                read.target("jsonreel", &[], Some(3.0), None);
                Ok(())
            })?;
        }
        Ok(())
    })
}

/// What the wheel's `read_table` wraps.
fn in_rust<'a>(threads: usize) -> Contender<'a, Job> {
    Contender::new("jsonreel in Rust", move |row: &Row<Job>, _| {
        ensure!(row.name == READ, Unable);
        let path = row.input[1].as_str().context("the job has no path")?;
        let read = || Source::open(path)?.threads(threads).read_table();
        Ok(Outcome::timed(read, |table| table.map_or(0, |table| table_answer(&table.batches))))
    })
}

fn jobs(worker: &Worker, lines: &Path) -> Result<Vec<Row<Job>>> {
    let [array, gzip, table] = ["json", "ndjson.gz", "arrow"].map(|end| lines.with_extension(end));
    worker.ask("Files", &json!(["add_array_and_gzip", lines]))?;
    worker.ask("Wheel", &json!(["store", lines, table]))?;
    let mut rows = vec![
        row(READ, json!(["read", lines])),
        row("`read_table`, gzip", json!(["read", gzip])),
        row("`read_table`, one array", json!(["read", array])),
        row("`read_table`, bytes", json!(["read_bytes", lines])),
        row("`read_table`, file object", json!(["read_object", lines])),
        row("`read_table`, schema given", json!(["read_as", lines, table])),
        row("`read_table`, one column", json!(["read_column", lines, table])),
        row("`scan`", json!(["scan", lines])),
        row("`sniff`", json!(["sniff", lines])),
        row("`sniff`, all rows", json!(["schema", lines])),
        row("`Format`, saved and loaded", json!(["save_and_load_format", lines])),
        row("`write`, lines", json!(["write", table, "ndjson"])),
        row("`write`, lines from Polars", json!(["write_frame", table, "ndjson"])),
        row("`write`, one array", json!(["write", table, "json"])),
        row("`write`, gzip", json!(["write", table, "ndjson.gz"])),
        row("`write`, zstd", json!(["write", table, "ndjson.zst"])),
    ];
    if let Some((test, fields)) = filter_of(lines) {
        rows.push(row("`read_table`, filter and pick", json!(["read_where", lines, test, fields])));
    }
    Ok(rows)
}
