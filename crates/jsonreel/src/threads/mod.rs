//! What every use of threads is built from. [`crate::parallel`] explains the method.
//!
//! - `pool` maps items in order, and `turns` hands one state from each to the next.
//! - `guess` parses a piece before it is known what comes before it.
//! - `document` joins guesses into the tape of one document.
//! - `stopwatch` times the steps that go in order.

pub(crate) mod document;
pub(crate) mod guess;
mod placement;
pub(crate) mod pool;
pub(crate) mod stopwatch;
pub(crate) mod turns;
