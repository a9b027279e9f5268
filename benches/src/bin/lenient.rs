//! Lenient reading of clean text, and of text with a comment on every line
//!
//! Needs:

use anyhow::Result;
use jsonreel::{Options, Parser, StreamReader};
use jsonreel_benches::inputs::{self, Texts};
use jsonreel_benches::{Bench, Bound, Contender, Row, Unit};

const LENIENT: Options = Options::new().lenient(true);

fn document(name: &str, options: Options) -> Contender<'static, Texts> {
    let mut parser = Parser::with_options(options);
    Contender::new(name, move |row: &Row<Texts>, _| {
        Ok(parser.parse(row.input[0].as_str())?.root().len()? as u64)
    })
}

fn stream(name: &str, options: Options) -> Contender<'static, Texts> {
    Contender::new(name, move |row: &Row<Texts>, _| {
        let mut reader = StreamReader::with_options(row.input[0].as_bytes(), options);
        reader.finish()?;
        Ok(reader.position().offset)
    })
}

fn main() -> Result<()> {
    Bench::run(&[], |bench| {
        let (_, clean) = inputs::main_set(bench)?;
        for (title, reader) in [("Documents", document as fn(_, _) -> _), ("Streams", stream)] {
            let contenders =
                vec![reader("jsonreel", LENIENT), reader("jsonreel, strict", Options::new())];
            let results = bench.race(title, Unit::GigabytesPerSecond, &clean, contenders);
            results.target("jsonreel", &["jsonreel, strict"], Some(0.8), Some(0.8));
        }
        let commented = [25_000, 250_000].map(|lines| {
            let members = "  \"retries\": 3, // five was too slow\n".repeat(lines);
            inputs::row(&format!("{lines} lines"), [format!("{{\n{members}}}")])
        });
        let contenders = vec![document("jsonreel", LENIENT)];
        let results = bench.race("Comments", Unit::GigabytesPerSecond, &commented, contenders);
        if let [(_, smaller), (_, larger)] = results.of("jsonreel").collect::<Vec<_>>()[..] {
            let ratio = Some(smaller.seconds / larger.seconds);
            bench.target("Speed on the larger × on the smaller", ratio, Bound::AtLeast(0.8));
        }
        Ok(())
    })
}
