//! What the words of a tape point into.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::caches::{Caches, Favourite, LineIndex};
use crate::position::Position;

pub(crate) struct Texts<'a> {
    pub(super) input: Cow<'a, [u8]>,
    /// The decoded text of the strings that have escapes, one after another.
    pub(super) strings: Cow<'a, [u8]>,
    /// The position of the first byte of `input`.
    pub(super) origin: Position,
    /// Absent in an arena, where nothing would free them.
    caches: Option<OnceLock<Box<Caches>>>,
    pub(super) favourite: Favourite,
}

impl<'a> Texts<'a> {
    #[inline]
    pub(super) fn new(input: Cow<'a, [u8]>, strings: Cow<'a, [u8]>, origin: Position) -> Self {
        Texts {
            input,
            strings,
            origin,
            caches: Some(OnceLock::new()),
            favourite: Favourite::default(),
        }
    }

    pub(super) fn without_caches(self) -> Self {
        Texts { caches: None, ..self }
    }

    #[inline]
    pub(super) fn caches(&self) -> Option<&Caches> {
        Some(self.caches.as_ref()?.get_or_init(Box::default))
    }

    /// The caches, if any has been asked for.
    #[inline]
    pub(super) fn caches_so_far(&self) -> Option<&Caches> {
        Some(self.caches.as_ref()?.get()?)
    }

    /// The same, and the input that they are about.
    pub(super) fn built_caches(&mut self) -> Option<(&mut Caches, &[u8])> {
        Some((self.caches.as_mut()?.get_mut()?, &self.input))
    }

    /// The memory that these have allocated, spare room included.
    pub(super) fn heap_bytes(&self) -> usize {
        let texts = [&self.input, &self.strings].map(|text| match text {
            Cow::Borrowed(_) => 0,
            Cow::Owned(text) => text.capacity(),
        });
        texts.iter().sum::<usize>() + self.caches_so_far().map_or(0, Caches::heap_bytes)
    }

    /// The position of an offset of the input.
    #[inline(always)]
    pub(super) fn position_of(&self, offset: usize) -> Position {
        match (offset >= LineIndex::WORTHWHILE_FROM).then(|| self.caches()).flatten() {
            Some(caches) => caches.lines.locate(self.origin, &self.input, offset),
            None => self.origin.after(&self.input[..offset]),
        }
    }
}

/// # Safety
///
/// `span` must lie within `bytes`, and hold UTF-8.
#[inline(always)]
pub(super) unsafe fn validated(bytes: &[u8], span: Range<usize>) -> &str {
    debug_assert!(std::str::from_utf8(&bytes[span.clone()]).is_ok());
    // SAFETY: the caller has vouched for it.
    unsafe { std::str::from_utf8_unchecked(bytes.get_unchecked(span)) }
}
