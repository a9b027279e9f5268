//! Prints jsonreel's speed beside every peer, and beside its targets, as Markdown.

mod report;
mod sections;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use argh::FromArgs;
use jsonreel_benches::corpus::read_folder;
use jsonreel_benches::sets;

use report::Report;
use sections::{Set, SetKind};

const SECTIONS: [&str; 8] =
    ["reused", "one-shot", "portable", "read-all", "user-ids", "small", "large", "memory"];

/// Compares jsonreel with simdjson, yyjson, sonic-rs, simd-json, jiter and serde_json.
#[derive(FromArgs)]
struct Arguments {
    /// a folder of .json files to time in place of the built-in sets
    #[argh(positional)]
    folder: Option<PathBuf>,
    /// time the held-out set in place of the wider set
    #[argh(switch)]
    held_out: bool,
    /// run only this section (repeatable): reused, one-shot, portable, read-all, user-ids, small,
    /// large or memory
    #[argh(option)]
    only: Vec<String>,
    /// seconds for each table (default 3)
    #[argh(option, short = 's', default = "3.0")]
    seconds: f64,
    /// also write the results into this Markdown page, between its markers
    #[argh(option)]
    page: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments: Arguments = argh::from_env();
    for name in &arguments.only {
        ensure!(SECTIONS.contains(&&**name), "{name} is not one of {}", SECTIONS.join(", "));
    }
    let wanted = |name: &str| arguments.only.is_empty() || arguments.only.iter().any(|n| n == name);
    let sets = load(&arguments)?;
    let mut report = Report::new(Duration::try_from_secs_f64(arguments.seconds)?)?;

    for set in &sets {
        let mut run = |name, section: fn(&mut Report, &Set) -> Result<()>| {
            if wanted(name) { section(&mut report, set) } else { Ok(()) }
        };
        run("reused", sections::reused)?;
        run("one-shot", sections::one_shot)?;
        run("portable", sections::portable)?;
        run("read-all", sections::read_all)?;
        if set.kind == SetKind::Paper {
            run("user-ids", sections::user_ids)?;
            run("large", sections::large)?;
        }
        run("memory", sections::memory)?;
    }
    if wanted("small") && arguments.folder.is_none() {
        sections::small(&mut report)?;
    }
    report.finish(arguments.page.as_deref())
}

fn load(arguments: &Arguments) -> Result<Vec<Set>> {
    let other = |name, inputs| Set { name, kind: SetKind::Other, inputs };
    if let Some(folder) = &arguments.folder {
        return Ok(vec![other("Folder", read_folder(folder)?)]);
    }
    let first = match sets::paper()? {
        Some(inputs) => Set { name: "Paper files", kind: SetKind::Paper, inputs },
        None => other("Samples", sets::samples()?),
    };
    let second = match arguments.held_out {
        true => other("Held-out set", sets::held_out()?),
        false => other("Wider set", sets::wider()?),
    };
    Ok(vec![first, second])
}
