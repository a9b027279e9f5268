//! The tape: a parsed value as a flat list of tagged 64-bit words, with the text that they point
//! into and the strings that were decoded from it.
//!
//! It is read everywhere and changed only here. Reads are unchecked, and rest on one invariant:
//! **words are a series of whole entries, whose distances and counts lead to entries, and whose
//! spans are UTF-8 within their [`Texts`].** Nothing outside this folder can break that:
//!
//! - `builder`, with `stack`, `strings` and `numbers`, is all that writes words.
//! - `draft` and `window` are all that drop words or text, and they rebase what is left.
//! - `fragment` writes a tape from the middle of an input, and `joint` puts such tapes together.
//! - `entry` is the only way to a text, and holds a place that has been checked.
#![allow(unsafe_code)]

mod builder;
mod caches;
mod draft;
mod entry;
mod escape;
mod fragment;
mod joint;
mod kept;
#[cfg(feature = "serde")]
mod loan;
pub(crate) mod lookup;
mod marks;
mod numbers;
mod pages;
mod stack;
mod strings;
mod texts;
mod whole;
mod window;
mod word;

pub(crate) use builder::{Builder, Built, Container, Scratch};
pub(crate) use draft::{Buffers, Draft, Frontier, MAX_LEN};
pub(crate) use entry::{Entries, Entry, Members, Siblings};
pub(crate) use escape::{LONGEST as LONGEST_ESCAPE, StringFault, after_string};
pub(crate) use fragment::{Fragment, FragmentBuffers, FragmentDraft};
pub(crate) use joint::Joint;
pub(crate) use kept::Kept;
#[cfg(feature = "serde")]
pub(crate) use loan::Loan;
pub(crate) use numbers::{
    GROUP, Groups, NON_FINITE, NUMBER_BYTES, QueuedNumbers, is_start_of_non_finite,
};
pub(crate) use stack::Level;
pub(crate) use whole::Tape;
pub(crate) use window::{Spot, Window, overlong_read};
pub(crate) use word::{LONG, Word, tag};
