//! The finished tape of one value, and copying a value to a tape of its own.

use std::borrow::Cow;
use std::ops::Range;

use bumpalo::Bump;

use super::entry::Entry;
use super::pages::{Pages, WordVec};
use super::texts::Texts;
use super::word::rebase;
use crate::position::Position;

/// Invariant: the words start with a finished value. One more word marks a [mended](Self::is_mended)
/// tape, since a field for that would slow the parse of a short message.
pub(crate) struct Tape<'a> {
    texts: Texts<'a>,
    words: Words<'a>,
}

#[derive(Clone)]
pub(super) enum Words<'a> {
    Borrowed(&'a [u64]),
    Owned(WordVec),
}

impl<'a> Tape<'a> {
    /// # Safety
    ///
    /// `words` must start with a finished value, and point into `input` and `strings`.
    #[inline(always)]
    pub(super) unsafe fn new(
        input: Cow<'a, [u8]>,
        words: Words<'a>,
        strings: Cow<'a, [u8]>,
    ) -> Self {
        Tape { texts: Texts::new(input, strings, Position::START), words }
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        match &self.words {
            Words::Borrowed(words) => words,
            Words::Owned(words) => words,
        }
    }

    #[inline(always)]
    pub(crate) fn root(&self) -> Entry<'_> {
        // SAFETY: the words start with a value.
        unsafe { Entry::new(&self.texts, self.words(), 0) }
    }

    /// Whether its input is a copy that lenient reading has changed.
    pub(crate) fn is_mended(&self) -> bool {
        self.words().len() > self.root().word().value_width()
    }

    /// The bytes of the words and the decoded strings.
    pub(crate) fn used_bytes(&self) -> usize {
        size_of_val(self.words()) + self.texts.strings.len()
    }

    /// Says where the input starts in a larger one.
    pub(crate) fn starting_at(self, origin: Position) -> Self {
        Tape { texts: Texts::new(self.texts.input, self.texts.strings, origin), ..self }
    }

    /// The memory that it has allocated, spare room included.
    pub(crate) fn heap_bytes(&self) -> usize {
        let words = match &self.words {
            Words::Borrowed(_) => 0,
            Words::Owned(words) => words.capacity(),
        };
        words * size_of::<u64>() + self.texts.heap_bytes()
    }

    /// The same tape, with all of it borrowed from this one.
    pub(crate) fn borrowed(&self) -> Tape<'_> {
        let Texts { input, strings, origin, .. } = &self.texts;
        let texts = Texts::new(Cow::Borrowed(input), Cow::Borrowed(strings), *origin);
        Tape { texts, words: Words::Borrowed(self.words()) }
    }

    /// Gives back the spare room of the words and the decoded strings.
    pub(crate) fn fitted(self) -> Self {
        let Tape { texts: Texts { input, mut strings, origin, .. }, mut words } = self;
        if let Words::Owned(words) = &mut words {
            words.shrink_to_fit();
        }
        if let Cow::Owned(strings) = &mut strings {
            strings.shrink_to_fit();
        }
        // Indexes go by the addresses of words, which may have moved.
        Tape { texts: Texts::new(input, strings, origin), words }
    }

    /// Copies whatever is still borrowed, and gives back spare room.
    pub(crate) fn into_owned(self) -> Tape<'static> {
        let Tape { texts: Texts { input, strings, origin, .. }, words } = self.fitted();
        let words = match words {
            Words::Borrowed(words) => exact_copy(words),
            Words::Owned(words) => words,
        };
        let texts = Texts::new(input.into_owned().into(), strings.into_owned().into(), origin);
        Tape { texts, words: Words::Owned(words) }
    }

    /// A tape of `value` alone, whose positions count from its first byte.
    pub(crate) fn copy_of(value: Entry<'_>) -> Tape<'static> {
        let mut words = exact_copy(value.words());
        let strings = detach(value, &mut words).to_vec();
        let input = value.source().as_bytes().to_vec();
        // SAFETY: the words have been made to point into the two copies.
        unsafe { Tape::new(input.into(), Words::Owned(words), strings.into()) }
    }

    /// The same, in an arena.
    pub(crate) fn copy_in<'b>(value: Entry<'_>, arena: &'b Bump) -> Entry<'b> {
        let words = arena.alloc_slice_copy(value.words());
        let strings = &*arena.alloc_slice_copy(detach(value, words));
        let input = &*arena.alloc_slice_copy(value.source().as_bytes());
        let texts = Texts::new(input.into(), strings.into(), Position::START).without_caches();
        // SAFETY: the words have been made to point into the two copies.
        unsafe { Entry::new(arena.alloc(texts), words, 0) }
    }
}

/// The copy builds its own caches.
impl Clone for Tape<'_> {
    fn clone(&self) -> Self {
        let Texts { input, strings, origin, .. } = &self.texts;
        Tape {
            texts: Texts::new(input.clone(), strings.clone(), *origin),
            words: self.words.clone(),
        }
    }
}

#[inline]
pub(super) fn exact_copy(words: &[u64]) -> WordVec {
    let mut copy = WordVec::with_capacity_in(words.len(), Pages);
    copy.spare_capacity_mut()[..words.len()].write_copy_of_slice(words);
    // SAFETY: that many words have just been written.
    unsafe { copy.set_len(words.len()) };
    copy
}

/// Makes a copy of the words of `value` count from its own start, and returns its share of the
/// string buffer, which is contiguous because strings are decoded in order.
fn detach<'t>(value: Entry<'t>, words: &mut [u64]) -> &'t [u8] {
    assert!(!value.word().is_end());
    let mut decoded: Option<Range<usize>> = None;
    rebase(words, value.span().start, |string| {
        let all = decoded.get_or_insert(string.clone());
        all.end = string.end;
        string.start - all.start
    });
    &value.home().strings[decoded.unwrap_or_default()]
}
