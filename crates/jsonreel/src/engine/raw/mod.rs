//! The engine's unchecked reads and writes, behind safe interfaces.
//!
//! Private fields hold each invariant, so the grammar above reads as ordinary safe Rust.
#![allow(unsafe_code)]

mod appender;
mod numbers;
mod run;
mod tokens;

pub(crate) use appender::Appender;
pub(super) use numbers::{GROUP, Groups, NumberQueue, QueuedNumbers};
pub(super) use run::Run;
pub(crate) use run::cold;
pub(super) use tokens::{MAX_TOKENS, TokenReader, Tokens};

/// The engine's working memory: a fixed size, and never initialised beyond what a batch uses.
///
/// Keeping the arrays together lets one register address them all.
#[repr(C)]
pub(super) struct Scratch {
    pub tokens: Tokens,
    numbers: NumberQueue,
}

impl Scratch {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Scratch { tokens: Tokens::new(), numbers: NumberQueue::new() }
    }
}
