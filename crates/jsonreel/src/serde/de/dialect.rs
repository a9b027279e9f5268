//! Whose rules and errors a read follows: this crate's, or those of serde_json.

use bumpalo::Bump;
use serde::de::{self, Deserializer};

use crate::error::Error;
use crate::serde::DepthGuard;

/// The rules of a read, and what all its nodes share besides the text that they may borrow.
pub(super) trait Dialect<'de>: Sized {
    type Error: de::Error;

    /// Whether each visitor must get the very calls that serde_json would make.
    const MIMICS: bool = false;

    /// Whether a number that no 64-bit integer holds is visited as its text.
    fn keeps_number_text() -> bool {
        false
    }

    fn knows_raw_value() -> bool {
        true
    }

    fn depth(&self) -> &DepthGuard;

    /// Where to put the strings that cannot be borrowed.
    fn arena(&self) -> Option<&'de Bump> {
        None
    }

    fn adopt(error: Error) -> Self::Error;

    /// Adds to an error, if it is one of this crate's.
    fn amend(error: Self::Error, amend: impl FnOnce(Error) -> Error) -> Self::Error;

    /// Notes that the type has one more thing to read.
    #[inline(always)]
    fn owe(&self) {}

    /// Notes that it has read one.
    #[inline(always)]
    fn repay(&self) {}

    /// The form in which `part` goes to the type.
    #[inline(always)]
    fn hand_out(part: impl Part<'de, Self>) -> impl Deserializer<'de, Error = Self::Error> {
        part
    }
}

/// A value or a key.
pub(super) trait Part<'de, D: Dialect<'de>>:
    Deserializer<'de, Error = D::Error> + Copy
{
    fn dialect(&self) -> &D;
}

/// This crate's own dialect.
pub(super) struct Native<'de> {
    pub depth: DepthGuard,
    pub arena: Option<&'de Bump>,
}

impl Default for Native<'_> {
    #[inline]
    fn default() -> Self {
        Native { depth: DepthGuard::new(), arena: None }
    }
}

impl<'de> Dialect<'de> for Native<'de> {
    type Error = Error;

    #[inline(always)]
    fn depth(&self) -> &DepthGuard {
        &self.depth
    }

    #[inline(always)]
    fn arena(&self) -> Option<&'de Bump> {
        self.arena
    }

    #[inline(always)]
    fn adopt(error: Error) -> Error {
        error
    }

    #[inline(always)]
    fn amend(error: Error, amend: impl FnOnce(Error) -> Error) -> Error {
        amend(error)
    }
}
