//! The harness of jsonreel's benchmarks: one racing loop, one report, inputs and peers.
//!
//! A benchmark is one file in `src/bin`, such as `writing.rs`. It makes [`Row`]s and
//! [`Contender`]s, gives them to [`Bench::race`], and holds the [`Results`] against its targets.

#[cfg(feature = "arrow")]
pub mod capped;
pub mod generate;
pub mod inputs;
pub mod parsers;
mod race;
mod report;
#[cfg(feature = "structs")]
pub mod structs;
mod summary;
pub mod worker;

pub use jobs::{Outcome, Pass, Text};
pub use race::{Contender, Row, Unable};
pub use report::{Bench, Bound, MEAN, Results, Unit};
