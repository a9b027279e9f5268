//! A quick comparison with simdjson, and a loop to profile, for use while tuning the engine.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use argh::FromArgs;
use jsonreel::Kernel;
use jsonreel_benches::contender::{Contender, Work};
use jsonreel_benches::corpus::Input;
use jsonreel_benches::race::Race;
use jsonreel_benches::simdjson::{self, Simdjson};
use jsonreel_benches::{Memory, sets};

/// Times jsonreel beside simdjson. JSONREEL_KERNEL and SIMDJSON_FORCE_IMPLEMENTATION pick kernels.
#[derive(FromArgs)]
struct Arguments {
    /// paper (the default), wider, small, held-out, or a file or folder
    #[argh(positional)]
    sets: Vec<String>,
    /// keep only inputs whose names contain one of these comma-separated words
    #[argh(option, short = 'f', default = "String::new()")]
    filter: String,
    /// what to time: parse (the default), read-all or user-ids
    #[argh(option, short = 'w', default = "Work::Parse", from_str_fn(work))]
    work: Work,
    /// allocate anew for each document
    #[argh(switch)]
    one_shot: bool,
    /// join the inputs into one array of this many megabytes
    #[argh(option)]
    large: Option<usize>,
    /// how long to run (default 2.5)
    #[argh(option, short = 's', default = "2.5")]
    seconds: f64,
    /// only loop this parser, jsonreel or simdjson, for a profiler
    #[argh(option)]
    profile: Option<String>,
}

fn work(name: &str) -> Result<Work, String> {
    match name {
        "parse" => Ok(Work::Parse),
        "read-all" => Ok(Work::ReadAll),
        "user-ids" => Ok(Work::UserIds),
        _ => Err("expected parse, read-all or user-ids".to_owned()),
    }
}

fn main() -> Result<()> {
    let arguments: Arguments = argh::from_env();
    let inputs = inputs(&arguments)?;
    let budget = Duration::try_from_secs_f64(arguments.seconds)?;
    let memory = if arguments.one_shot { Memory::OneShot } else { Memory::Reused };
    // Only one file has tweets. The others are parsed to keep the rotation.
    let has_work = |name: &str| arguments.work != Work::UserIds || name == "twitter";
    let work = |input: &Input| if has_work(&input.name) { arguments.work } else { Work::Parse };

    let peer = Simdjson::new(memory);
    let about_peer = peer.as_ref().map_or(simdjson::MISSING.to_owned(), Simdjson::describe);
    println!("jsonreel ({}), {about_peer}", Kernel::detect()?);
    let mut contenders = vec![Contender::jsonreel(None, memory)];
    contenders.extend(peer.map(Contender::simdjson));

    if let Some(name) = &arguments.profile {
        let contender = contenders.iter_mut().find(|contender| contender.name == name);
        let contender = contender.with_context(|| format!("there is no parser called {name}"))?;
        return repeat(contender, &inputs, work, budget);
    }
    if inputs.iter().map(Input::bytes).sum::<usize>() < 4_000_000 {
        println!("With so little input, the branch predictor may learn it.");
    }
    print!("{}", Race::run(contenders, &inputs, work, budget)?.only(has_work).table());
    Ok(())
}

fn inputs(arguments: &Arguments) -> Result<Vec<Input>> {
    let mut inputs = if arguments.sets.is_empty() { sets::load("paper")? } else { Vec::new() };
    for set in &arguments.sets {
        inputs.extend(sets::load(set)?);
    }
    inputs.retain(|input| arguments.filter.split(',').any(|word| input.name.contains(word)));
    ensure!(!inputs.is_empty(), "no input's name contains {}", arguments.filter);
    Ok(match arguments.large {
        Some(megabytes) => vec![sets::large(&inputs, megabytes)],
        None => inputs,
    })
}

fn repeat(
    contender: &mut Contender,
    inputs: &[Input],
    work: impl Fn(&Input) -> Work,
    budget: Duration,
) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < budget {
        for input in inputs {
            let work = work(input);
            for text in &input.texts {
                contender.run(work, text).with_context(|| format!("{} was refused", input.name))?;
            }
        }
    }
    Ok(())
}
