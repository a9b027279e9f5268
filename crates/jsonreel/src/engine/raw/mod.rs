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
pub(super) use run::Run;
pub(crate) use run::cold;
pub(super) use stack::{Level, Stack};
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
    pub(super) fn boxed() -> Box<Scratch> {
        let mut space = Box::new_uninit();
        Scratch::new_in(&mut space);
        // SAFETY: `new_in` has initialised it.
        unsafe { space.assume_init() }
    }

    #[inline(always)]
    pub(super) fn new_in(space: &mut std::mem::MaybeUninit<Scratch>) -> &mut Scratch {
        // SAFETY: the token count is the only field that is not itself `MaybeUninit`.
        unsafe {
            (&raw mut (*space.as_mut_ptr()).tokens.len).write(0);
            space.assume_init_mut()
        }
    }
}
