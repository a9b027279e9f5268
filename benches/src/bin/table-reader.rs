//! The Rust table reader, as a peer for `benches/python/read_table.py`.
//!
//! For each line `THREADS PATH` on standard input, reads that file and prints the seconds that
//! took and its number of rows.

use std::error::Error;
use std::io;
use std::time::Instant;

use jsonreel_arrow::Source;

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let line = line?;
        let (threads, path) = line.split_once(' ').ok_or("expected THREADS PATH")?;
        let started = Instant::now();
        let table = Source::open(path)?.threads(threads.parse()?).read_table()?;
        let (seconds, rows) = (started.elapsed().as_secs_f64(), table.num_rows());
        drop(table);
        println!("{seconds} {rows}");
    }
    Ok(())
}
