//! Minifying and pretty-printing parsed documents, beside simdjson.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use argh::FromArgs;
use jsonreel::write::{Formatter, Style};
use jsonreel::{Document, Parser};
use jsonreel_benches::contender::fold_cursor;
use jsonreel_benches::fold::Digest;
use jsonreel_benches::simdjson::{self, Simdjson, Task};
use jsonreel_benches::table::{Table, Target, Targets};
use jsonreel_benches::timing::{geometric_mean, gigabytes_per_second, rotate};
use jsonreel_benches::{Memory, corpus, machine, sets};

/// Times writing parsed documents beside simdjson's `minify` and `prettify` of a DOM.
#[derive(FromArgs)]
struct Arguments {
    /// a folder of JSON files (default: the paper files, or else the project's samples)
    #[argh(positional)]
    folder: Option<PathBuf>,
    /// how long to run, though never less than three rounds (default 10)
    #[argh(option, short = 's', default = "10.0")]
    seconds: f64,
}

/// Parsing alone, and then with each layout. simdjson indents by four spaces.
const WORK: [(&str, Option<Style>, Task); 3] = [
    ("parse", None, Task::Parse),
    ("minify", Some(Style::MINIFIED), Task::Minify),
    ("pretty", Some(Style::spaces(4)), Task::Prettify),
];

/// Both libraries reuse their parser and allocate their output.
fn ours(parser: &mut Parser, text: &[u8], style: Option<Style>) -> Result<Vec<u8>> {
    let (document, mut out) = (parser.parse(text)?, Vec::new());
    if let Some(style) = style {
        Formatter::new(style).value(&mut out, document.root());
    }
    Ok(out)
}

fn digest(text: &[u8]) -> Result<u64> {
    Ok(fold_cursor::<Digest>(Document::parse(text)?.root()))
}

fn main() -> Result<()> {
    let Arguments { folder, seconds } = argh::from_env();
    let inputs = match folder {
        Some(folder) => corpus::read_folder(&folder)?,
        None => sets::paper()?.map_or_else(sets::samples, Ok)?,
    };
    let mut peer = Simdjson::new(Memory::Reused).context(simdjson::MISSING)?;
    let mut parser = Parser::new();
    println!("{}\n{}\n", machine::describe(), peer.describe());

    for input in &inputs {
        let text = &input.texts[0];
        for (name, style, task) in &WORK[1..] {
            peer.run(*task, text).context("simdjson refused the text")?;
            let answers = [digest(&ours(&mut parser, text, *style)?)?, digest(peer.output())?];
            ensure!(answers == [digest(text)?; 2], "{name} changed {}", input.name);
        }
    }

    let budget = Duration::try_from_secs_f64(seconds)?;
    let seconds = rotate(2 * WORK.len(), inputs.len(), budget, |contender, input| {
        let ((_, style, task), text) = (WORK[contender / 2], &inputs[input].texts[0]);
        match contender % 2 {
            0 => drop(black_box(ours(&mut parser, text, style))),
            _ => drop(black_box(peer.run(task, text))),
        }
    });

    let mut targets = Targets::default();
    for (work, (name, ..)) in WORK.iter().enumerate().skip(1) {
        let title = format!("{name}, GB/s of input, parsing subtracted");
        let mut table = Table::new([title.as_str(), "jsonreel", "simdjson", "ratio"]);
        let mut ratios = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            let [ours, theirs] = [0, 1].map(|side| {
                let writing = seconds[2 * work + side][index] - seconds[side][index];
                gigabytes_per_second(input.bytes(), writing)
            });
            ratios.push(ours / theirs);
            let figures = [ours, theirs, ours / theirs].map(|figure| format!("{figure:.2}"));
            table.row([input.name.clone()].into_iter().chain(figures));
        }
        println!("{table}");
        let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        targets.check(
            &format!("{name}, geometric mean"),
            geometric_mean(ratios),
            Target::AtLeast(1.5),
        );
        targets.check(&format!("{name}, worst file"), worst, Target::AtLeast(1.5));
    }
    println!("{targets}");
    Ok(())
}
