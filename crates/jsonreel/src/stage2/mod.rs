//! Stage 2: from the tokens of a batch to the words of the tape.
//!
//! `grammar` is the state machine, `number` converts the numbers that it has passed over, and
//! `fault` works out why it stopped.

mod fault;
mod grammar;
pub(crate) mod number;

pub(crate) use fault::{Blemish, Fault, FaultKind};
pub(crate) use grammar::{Machine, State};
