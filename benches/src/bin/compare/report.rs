//! Collects the tables and the targets, and prints each table as soon as it is measured.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jsonreel::Kernel;
use jsonreel_benches::race::{Race, Rival};
use jsonreel_benches::simdjson::{self, Simdjson};
use jsonreel_benches::table::{Target, Targets};
use jsonreel_benches::{Memory, machine, peers};

const START: &str = "<!-- results -->";
const END: &str = "<!-- end of results -->";
const NO_RIVAL: &str = "the peer did not run";

pub struct Report {
    pub budget: Duration,
    pub kernel: Kernel,
    pub targets: Targets,
    setting: String,
    tables: String,
}

impl Report {
    pub fn new(budget: Duration) -> Result<Self> {
        let kernel = Kernel::detect()?;
        let mut setting = format!("- {}\n- jsonreel on its {kernel} kernel\n", machine::describe());
        let simdjson = Simdjson::new(Memory::Reused).map(|parser| parser.describe());
        setting += &format!("- {}\n", simdjson.as_deref().unwrap_or(simdjson::MISSING));
        setting += &format!("- {}\n", machine::versions(peers::CRATES));
        if let Err(error) = peers::sonic_rs() {
            setting += &format!("- sonic-rs was left out: {error}\n");
        }
        println!("{setting}");
        Ok(Self { budget, kernel, targets: Targets::default(), setting, tables: String::new() })
    }

    pub fn table(&mut self, title: &str, table: impl Display) {
        let text = format!("### {title}\n\n{table}\n");
        print!("{text}");
        self.tables += &text;
    }

    /// Holds the geometric mean of the ratios to a rival against a target.
    pub fn mean(&mut self, work: &str, race: &Race, rival: Rival, at_least: f64) {
        self.ratio(&format!("{work}, mean"), race, rival, at_least);
    }

    /// The same, for a race on one input.
    pub fn ratio(&mut self, work: &str, race: &Race, rival: Rival, at_least: f64) {
        let target = Target::AtLeast(at_least);
        match race.ratios(rival) {
            Some(ratios) => self.targets.check(work, ratios.mean, target),
            None => self.targets.skip(work, target, NO_RIVAL),
        }
    }

    /// Holds the lowest ratio to a rival against a target.
    pub fn worst(&mut self, work: &str, race: &Race, rival: Rival, at_least: f64) {
        let target = Target::AtLeast(at_least);
        match race.ratios(rival) {
            Some(ratios) => {
                let work = format!("{work}, worst ({})", ratios.worst_input);
                self.targets.check(&work, ratios.worst, target);
            }
            None => self.targets.skip(&format!("{work}, worst"), target, NO_RIVAL),
        }
    }

    /// Prints the targets, and replaces the results on a page if one is given.
    pub fn finish(self, page: Option<&Path>) -> Result<()> {
        let Self { setting, targets, tables, .. } = self;
        print!("### Targets\n\n{targets}");
        let Some(page) = page else { return Ok(()) };

        let name = page.display();
        let old = fs::read_to_string(page).with_context(|| format!("cannot read {name}"))?;
        let lacks = |marker| format!("{name} lacks the line {marker}");
        let (before, rest) = old.split_once(START).with_context(|| lacks(START))?;
        let (_, after) = rest.split_once(END).with_context(|| lacks(END))?;
        let results = format!("{START}\n\n{setting}\n### Targets\n\n{targets}\n{tables}{END}");
        fs::write(page, [before, &results, after].concat())
            .with_context(|| format!("cannot write {name}"))
    }
}
