//! Each comparison, with its targets.

use anyhow::Result;
use jsonreel::{Document, Kernel};
use jsonreel_benches::contender::{Contender, Work};
use jsonreel_benches::corpus::Input;
use jsonreel_benches::race::{Race, Rival};
use jsonreel_benches::simdjson::Simdjson;
use jsonreel_benches::table::Table;
use jsonreel_benches::table::Target::{AtLeast, AtMost};
use jsonreel_benches::{Memory, peers, sets};

use crate::report::Report;

const SIMDJSON: Rival = Rival::Named("simdjson");
const OTHER_PEERS: Rival = Rival::FastestExcept("simdjson");

/// Inputs that are timed in one rotation.
pub struct Set {
    pub name: &'static str,
    pub kind: SetKind,
    pub inputs: Vec<Input>,
}

/// The paper's files have targets of their own.
#[derive(PartialEq)]
pub enum SetKind {
    Paper,
    Other,
}

fn beside_simdjson(memory: Memory) -> Vec<Contender> {
    let simdjson = Simdjson::new(memory).map(Contender::simdjson);
    [Contender::jsonreel(None, memory)].into_iter().chain(simdjson).collect()
}

fn beside_all(memory: Memory) -> Vec<Contender> {
    beside_simdjson(memory).into_iter().chain(peers::all(memory)).collect()
}

/// Races the contenders at parsing, and prints the table.
fn parse(
    report: &mut Report,
    title: &str,
    contenders: Vec<Contender>,
    inputs: &[Input],
) -> Result<Race> {
    let race = Race::run(contenders, inputs, |_| Work::Parse, report.budget)?;
    report.table(title, race.table());
    Ok(race)
}

pub fn reused(report: &mut Report, set: &Set) -> Result<()> {
    let title = format!("{}, reused", set.name);
    let race = parse(report, &title, beside_all(Memory::Reused), &set.inputs)?;

    let work = format!("{}, AVX-512 × simdjson", set.name);
    let (mean, worst) = if set.kind == SetKind::Paper { (2.1, 1.4) } else { (2.0, 1.2) };
    if report.kernel == Kernel::Avx512 {
        report.mean(&work, &race, SIMDJSON, mean);
        report.worst(&work, &race, SIMDJSON, worst);
    } else {
        skip(report, &work, Kernel::Avx512, mean, worst);
    }
    avx2(report, set, &race)?;
    if set.kind == SetKind::Paper {
        report.mean(&format!("{title} × simdjson"), &race, SIMDJSON, 1.5);
    }
    report.worst(&format!("{title} × other peers"), &race, OTHER_PEERS, 1.0);
    Ok(())
}

/// Our AVX2 kernel against simdjson's, measured apart unless `best` already was that race.
fn avx2(report: &mut Report, set: &Set, best: &Race) -> Result<()> {
    let (mean, worst) = (1.5, 1.0);
    let work = format!("{}, AVX2 × simdjson's AVX2", set.name);
    if !Kernel::Avx2.is_supported() {
        skip(report, &work, Kernel::Avx2, mean, worst);
        return Ok(());
    }
    let haswell = Simdjson::with_kernel("haswell", Memory::Reused);
    let same_peer = haswell.as_ref().map(Simdjson::describe)
        == Simdjson::new(Memory::Reused).as_ref().map(Simdjson::describe);
    let race = if report.kernel == Kernel::Avx2 && same_peer {
        best
    } else {
        let mut contenders = vec![Contender::jsonreel(Some(Kernel::Avx2), Memory::Reused)];
        contenders.extend(haswell.map(Contender::simdjson));
        &parse(report, &format!("{}, AVX2 kernels", set.name), contenders, &set.inputs)?
    };
    report.mean(&work, race, SIMDJSON, mean);
    report.worst(&work, race, SIMDJSON, worst);
    Ok(())
}

fn skip(report: &mut Report, work: &str, kernel: Kernel, mean: f64, worst: f64) {
    let reason = if kernel.is_supported() { "another kernel is forced" } else { "not on this CPU" };
    report.targets.skip(&format!("{work}, mean"), AtLeast(mean), reason);
    report.targets.skip(&format!("{work}, worst"), AtLeast(worst), reason);
}

pub fn one_shot(report: &mut Report, set: &Set) -> Result<()> {
    let title = format!("{}, one-shot", set.name);
    let race = parse(report, &title, beside_all(Memory::OneShot), &set.inputs)?;
    report.worst(&format!("{title} × other peers"), &race, OTHER_PEERS, 1.0);
    Ok(())
}

pub fn portable(report: &mut Report, set: &Set) -> Result<()> {
    let title = format!("{}, portable kernel", set.name);
    let ours = Contender::jsonreel(Some(Kernel::Portable), Memory::OneShot);
    let race = parse(report, &title, vec![ours, peers::serde_json()], &set.inputs)?;
    report.mean(&format!("{title} × serde_json"), &race, Rival::Named("serde_json"), 2.0);
    Ok(())
}

pub fn read_all(report: &mut Report, set: &Set) -> Result<()> {
    let title = format!("{}, parse and read every value", set.name);
    let contenders = beside_simdjson(Memory::Reused);
    let race = Race::run(contenders, &set.inputs, |_| Work::ReadAll, report.budget)?;
    report.table(&title, race.table());
    report.mean(&format!("{title} × simdjson"), &race, SIMDJSON, 1.7);
    Ok(())
}

pub fn user_ids(report: &mut Report, set: &Set) -> Result<()> {
    let title = "Distinct user ids in twitter";
    let mut contenders = beside_simdjson(Memory::Reused);
    contenders.extend(Simdjson::new(Memory::Reused).map(Contender::on_demand));
    // The other files are parsed in between, to keep the rotation.
    let work = |input: &Input| if input.name == "twitter" { Work::UserIds } else { Work::Parse };
    let race = Race::run(contenders, &set.inputs, work, report.budget)?.only(|n| n == "twitter");
    report.table(title, race.table());
    report.ratio(&format!("{title} × simdjson's DOM"), &race, SIMDJSON, 1.8);
    if let Some(ratios) = race.ratios(Rival::Named("On-Demand")) {
        report.targets.report(&format!("{title} × On-Demand, which validates less"), ratios.mean);
    }
    Ok(())
}

pub fn large(report: &mut Report, set: &Set) -> Result<()> {
    let title = "Large documents, one-shot";
    let inputs = [100, 1_000].map(|megabytes| sets::large(&set.inputs, megabytes));
    let race = parse(report, title, beside_simdjson(Memory::OneShot), &inputs)?;
    report.worst(&format!("{title} × simdjson"), &race, SIMDJSON, 3.0);
    if let [Some(smaller), Some(larger)] = inputs.map(|input| race.speed(&input.name)) {
        report.targets.check("Speed on 1000 MB × speed on 100 MB", larger / smaller, AtLeast(0.8));
    }
    Ok(())
}

pub fn small(report: &mut Report) -> Result<()> {
    let inputs = sets::small()?;
    for (memory, name) in [(Memory::Reused, "reused"), (Memory::OneShot, "one-shot")] {
        let title = format!("Small documents, {name}");
        let race = parse(report, &title, beside_all(memory), &inputs)?;
        report.worst(&format!("{title} × fastest peer"), &race, Rival::Fastest, 1.2);
    }
    Ok(())
}

pub fn memory(report: &mut Report, set: &Set) -> Result<()> {
    let mut table = Table::new(["Bytes", "input", "tape and strings", "× input"]);
    for input in &set.inputs {
        let (name, bytes) = (&input.name, input.bytes());
        let tape = Document::parse(&input.texts[0])?.tape_bytes();
        let ratio = tape as f64 / bytes as f64;
        table.row([name, &bytes.to_string(), &tape.to_string(), &format!("{ratio:.2}")]);
        let limit = match (&set.kind, name.as_str()) {
            (SetKind::Paper, "twitter") => 0.6,
            (SetKind::Paper, "canada") => 1.3,
            _ => continue,
        };
        report.targets.check(&format!("Tape and strings × input, {name}"), ratio, AtMost(limit));
    }
    report.table(&format!("{}, memory", set.name), table);
    Ok(())
}
