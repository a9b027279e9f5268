//! End-to-end tests, which run the real binary in a folder of their own.

mod errors;
mod inputs;
mod large;
mod outputs;
mod support;
mod tables;
#[cfg(target_os = "linux")]
mod terminal;
mod text;
