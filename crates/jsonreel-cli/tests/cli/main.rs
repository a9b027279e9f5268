//! End-to-end tests, which run the real binary in a folder of their own.

mod binary_input;
mod binary_output;
mod copying;
mod csv;
mod errors;
mod files;
#[cfg(target_os = "linux")]
mod hints;
mod inputs;
mod large;
mod leniency;
#[cfg(unix)]
mod manual;
mod narrowing;
mod outputs;
mod queries;
mod real_files;
mod round_trips;
mod support;
mod tables;
#[cfg(target_os = "linux")]
mod terminal;
mod text;
mod threads;
