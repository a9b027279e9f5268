//! The engine's unchecked reads and writes, behind safe interfaces.
//!
//! Private fields hold each invariant, so the grammar above reads as ordinary safe Rust.
#![allow(unsafe_code)]

mod appender;
mod numbers;
mod run;
mod stack;
mod tokens;

pub(crate) use appender::Appender;
pub(super) use numbers::{GROUP, Groups, NumberQueue, QueuedNumbers};
pub(super) use run::{Run, cold};
pub(super) use stack::{Level, Stack};
pub(super) use tokens::{MAX_TOKENS, NUMBER, TokenReader, Tokens};

/// The engine's working memory: a fixed size, on the stack, and never cleared.
///
/// Keeping the arrays together lets one register address them all.
pub(super) struct Scratch {
    pub tokens: Tokens,
    numbers: NumberQueue,
}

impl Scratch {
    #[inline(always)]
    pub(super) fn new_in(space: &mut std::mem::MaybeUninit<Scratch>) -> &mut Scratch {
        // SAFETY: the token count is the only field that is not itself `MaybeUninit`.
        unsafe {
            (&raw mut (*space.as_mut_ptr()).tokens.len).write(0);
            space.assume_init_mut()
        }
    }
}
