//! Validating and converting numbers: eight at a time where vectors can, one at a time otherwise.

mod lanes;
pub(super) mod nearest;
mod powers;
pub(super) mod scalar;
pub(super) mod vector;

/// A number that is not JSON.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BadNumber {
    /// Where it starts in the input.
    pub offset: usize,
    /// Where its words are on the tape.
    pub slot: usize,
}
