//! The `jsonreel` command: a thin layer over the `jsonreel` and `jsonreel-arrow` crates.
//!
//! - `text` has the commands that take any JSON, and `table` those that take rows.
//! - `input` and `destination` open what both read and write, through `jsonreel-io`.
//! - `overlap` keeps an output from destroying an input.
//! - `failure` and `excerpt` explain what went wrong, and `mishap` and `hints` what to do.

mod arguments;
mod destination;
mod excerpt;
mod failure;
mod hints;
mod input;
mod mishap;
mod overlap;
mod pipe;
mod progress;
mod queries;
mod rejects;
mod signals;
mod table;
mod terminal;
mod text;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use jsonreel::Kernel;

use crate::arguments::{Arguments, Command};
use crate::destination::Destination;
use crate::failure::{Result, Status};

fn main() -> ExitCode {
    let status = run(Arguments::parse().command).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Result<Status> {
    let kernel = Kernel::detect()?;
    match command {
        Command::Text(command) => return text::run(&command),
        Command::Table(command) => table::run(&command)?,
        Command::Kernels => print_kernels(kernel)?,
        Command::Completions { shell } => {
            // clap_complete panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "jsonreel", &mut script);
            Destination::stdout().write_whole(&script)?;
        }
    }
    Ok(Status::Success)
}

fn print_kernels(active: Kernel) -> Result<()> {
    let mut out = Destination::stdout();
    for kernel in Kernel::ALL {
        let state = match kernel.is_supported() {
            true if kernel == active => "in use",
            true => "available",
            false => "not supported by this processor",
        };
        writeln!(out, "{kernel:10}{state}")?;
    }
    out.commit()
}
