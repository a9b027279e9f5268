//! Prints what a JSONPath query or a pointer matches in a file of any size.
//!
//! `cargo run -p jsonreel --example query -- '$.films[?@.rating > 7].title' data/sample.json`

use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;

use jsonreel::{Framing, Options, Query, StreamReader};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [query, path] => write_matches(query, path, io::stdout().lock()),
        _ => Err("give a query and a file, such as '$..title' data/sample.json".into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn write_matches(query: &str, path: &str, mut out: impl Write) -> Result<(), Box<dyn Error>> {
    let query = Query::parse(query)?;
    let file = File::open(path).map_err(|error| format!("{path}: {error}"))?;

    // Multiple framing takes one document as well as the lines of NDJSON.
    let mut reader = StreamReader::with_options(file, Options::new().framing(Framing::Multiple));
    reader.select(&query);
    while let Some(found) = reader.next_match()? {
        writeln!(out, "{}", found.value)?;
    }
    Ok(())
}

#[test]
fn the_query_of_the_readme_finds_two_films() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/sample.json");
    let mut out = Vec::new();
    write_matches("$.films[?@.rating > 7].title", sample, &mut out).unwrap();
    assert_eq!(out, "\"The Last Ferry\"\n\"灯台の夜\"\n".as_bytes());
}
