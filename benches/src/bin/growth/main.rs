//! Checks that input past a limit is refused quickly and that growth is linear.

mod child;
mod refusals;
mod shapes;

use anyhow::{Result, ensure};
use jsonreel_benches::machine;

use crate::child::Runner;

/// Check that limits refuse quickly and that time and memory grow linearly.
#[derive(argh::FromArgs)]
struct Arguments {
    /// run only the rows whose name contains this, such as "refuse", "grow" or "table"
    #[argh(option, short = 'f', default = "String::new()")]
    filter: String,
    /// run one job in this process, and print its cost
    #[argh(option, hidden_help)]
    job: Option<String>,
}

fn main() -> Result<()> {
    let Arguments { filter, job } = argh::from_env();
    if let Some(name) = job {
        return child::serve(&name, refusals::jobs().chain(shapes::jobs()));
    }
    println!("{}\n{}\n", machine::describe(), machine::versions(&["arrow-array"]));
    let mut runner = Runner { filter, failures: Vec::new() };
    println!("{}", refusals::check(&mut runner));
    println!("{}", shapes::check(&mut runner));
    ensure!(runner.failures.is_empty(), "{}", runner.failures.join("\n"));
    Ok(())
}
