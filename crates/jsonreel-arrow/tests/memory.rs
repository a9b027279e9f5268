//! Reading batch by batch takes the same little memory however long the input is.
//!
//! This is a binary of its own, so that the process's peak is this test's.

#![cfg(target_os = "linux")]

use std::io::{self, Read};

use jsonreel_arrow::{Input, Source};

/// The same text, over and over.
struct Repeat(io::Cursor<String>, usize);

impl Read for Repeat {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.position() == self.0.get_ref().len() as u64 && self.1 > 1 {
            self.0.set_position(0);
            self.1 -= 1;
        }
        self.0.read(buffer)
    }
}

fn peak_mebibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
}

#[test]
fn long_inputs_are_read_in_under_64_mebibytes() {
    // An unoptimised build takes too long over 2 GB, so it reads just more than the bound.
    let megabytes = if cfg!(debug_assertions) { 70 } else { 2000 };
    let row =
        format!(r#"{{"id":123456,"tags":["a","b"],"at":{{"x":1.5}},"s":"{}"}}"#, "x".repeat(447));
    for (open, separator, close) in [("", "\n", "{}"), ("[", ",", "{}]")] {
        let megabyte = (row.clone() + separator).repeat(2000);
        let input = Input::reopenable(move |_| {
            let rows = Repeat(io::Cursor::new(megabyte.clone()), megabytes);
            Ok(Box::new(open.as_bytes().chain(rows).chain(close.as_bytes())))
        });
        let batches = Source::new(input).threads(2).batches().unwrap();
        let rows: usize = batches.map(|batch| batch.unwrap().num_rows()).sum();
        assert_eq!(rows, megabytes * 2000 + 1);
        println!("{megabytes} MB, peak {} MiB", peak_mebibytes());
        assert!(peak_mebibytes() < 64);
    }
}
