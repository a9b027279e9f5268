//! The words of the tape.
//!
//! ```text
//!  63    56 55            32 31                 0
//! |  tag   |      size      |       offset       |
//! ```
//!
//! `docs/tape.md` says what the fields hold for each tag.

use crate::simd::cold;

/// A size that does not fit its 24 bits.
pub(crate) const LONG: u32 = (1 << 24) - 1;

/// What a word stands for. Tags are dense and ordered, so that comparisons can group them.
pub(crate) mod tag {
    /// An array whose closing bracket has not been seen. Only a stream shows one.
    pub const OPEN_ARRAY: u8 = 0;
    pub const OPEN_OBJECT: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const OBJECT: u8 = 3;
    pub const ARRAY_END: u8 = 4;
    pub const OBJECT_END: u8 = 5;
    pub const NULL: u8 = 6;
    pub const FALSE: u8 = 7;
    pub const TRUE: u8 = 8;
    /// A string without escapes, read from the input.
    pub const STRING: u8 = 9;
    // From here on, a second word follows.
    /// A string without escapes whose size is [`LONG`](super::LONG).
    pub const LONG_STRING: u8 = 10;
    /// A string that was decoded into the string buffer.
    pub const ESCAPED_STRING: u8 = 11;
    pub const I64: u8 = 12;
    pub const F64: u8 = 13;
    /// An integer above `i64::MAX`.
    pub const U64: u8 = 14;
    /// `-0`, or an integer past 64 bits. The second word is the nearest `f64`.
    pub const OTHER_INTEGER: u8 = 15;
}

/// A word that starts an entry of the tape.
#[derive(Clone, Copy)]
pub(crate) struct Word(pub u64);

impl Word {
    /// Packs the fields. A size that does not fit becomes [`LONG`].
    #[inline(always)]
    pub(super) fn new(tag: u8, size: usize, offset: usize) -> Self {
        Self::fitting(tag, size.min(LONG as usize) as u32, offset as u32)
    }

    /// Packs the fields, for a size known to be at most [`LONG`].
    #[inline(always)]
    pub(super) const fn fitting(tag: u8, size: u32, offset: u32) -> Self {
        Word((tag as u64) << 56 | (size as u64) << 32 | offset as u64)
    }

    #[inline(always)]
    pub(crate) fn tag(self) -> u8 {
        (self.0 >> 56) as u8
    }

    #[inline(always)]
    pub(crate) fn size(self) -> usize {
        ((self.0 >> 32) as u32 & LONG) as usize
    }

    #[inline(always)]
    pub(crate) fn is_long(self) -> bool {
        self.size() == LONG as usize
    }

    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub(crate) fn is_container(self) -> bool {
        self.tag() <= tag::OBJECT
    }

    #[inline(always)]
    pub(crate) fn is_open(self) -> bool {
        self.tag() <= tag::OPEN_OBJECT
    }

    #[inline(always)]
    pub(crate) fn is_end(self) -> bool {
        matches!(self.tag(), tag::ARRAY_END | tag::OBJECT_END)
    }

    #[inline(always)]
    pub(crate) fn is_string(self) -> bool {
        (tag::STRING..=tag::ESCAPED_STRING).contains(&self.tag())
    }

    /// The words of a scalar or key.
    #[inline(always)]
    pub(super) fn scalar_width(self) -> usize {
        1 + usize::from(self.tag() > tag::STRING)
    }

    /// The words of the finished value that starts here, its contents included.
    #[inline(always)]
    pub(crate) fn value_width(self) -> usize {
        if self.is_container() { self.offset() } else { self.scalar_width() }
    }

    /// The words of this entry alone: the step from one event to the next.
    #[inline(always)]
    pub(super) fn entry_width(self) -> usize {
        self.scalar_width() + usize::from(self.is_end() && self.is_long())
    }
}

/// The words of a container that has just been closed.
pub(super) struct Closed {
    tag: u8,
    children: u32,
    pub end: Word,
    /// What follows the end of a [`LONG`] container.
    pub long_end: Option<u64>,
}

impl Closed {
    /// For brackets at offsets `start` and `end`, with so many keys and values between them.
    #[inline(always)]
    pub(super) fn new(is_object: bool, start: u32, end: u32, items: u64) -> Self {
        let (curly, size) = (u8::from(is_object), end.wrapping_sub(start));
        let (tag, children) = (tag::ARRAY + curly, (items >> curly) as u32);
        let end_word = |size| Word::fitting(tag::ARRAY_END + curly, size, end);
        if size < LONG {
            return Closed { tag, children, end: end_word(size), long_end: None };
        }
        cold();
        let long_end = Some(pair(start as usize, children as usize));
        Closed { tag, children: LONG, end: end_word(LONG), long_end }
    }

    /// Its first word, if it has `width` words in all.
    #[inline(always)]
    pub(super) fn first(&self, width: usize) -> Word {
        Word::fitting(self.tag, self.children, width as u32)
    }
}

/// Two 32-bit numbers in the second word of an entry.
#[inline(always)]
pub(super) fn pair(low: usize, high: usize) -> u64 {
    u64::from(low as u32) | (high as u64) << 32
}

#[inline(always)]
pub(super) fn unpair(word: u64) -> (usize, usize) {
    (word as u32 as usize, (word >> 32) as usize)
}

/// Rewrites entries for an input that has lost its first `dropped` bytes, and hands the decoded
/// text of each escaped string to `relocate`, which returns its new offset.
pub(super) fn rebase(
    words: &mut [u64],
    dropped: usize,
    mut relocate: impl FnMut(std::ops::Range<usize>) -> usize,
) {
    // Each arm moves on by a constant. A computed width would make every entry wait for the load
    // of the one before it, which takes two to four times as long.
    let mut index = 0;
    while let Some(slot) = words.get_mut(index) {
        let word = Word(*slot);
        index += 1;
        if word.tag() == tag::STRING {
            *slot -= dropped as u64;
        } else if word.tag() > tag::STRING {
            *slot -= dropped as u64;
            if word.tag() == tag::ESCAPED_STRING {
                let (start, len) = unpair(words[index]);
                words[index] = pair(relocate(start..start + len), len);
            }
            index += 1;
        } else if !matches!(word.tag(), tag::ARRAY | tag::OBJECT) {
            // A finished container holds a distance, and all else an offset.
            *slot -= dropped as u64;
            if word.is_long() && word.is_end() {
                let (start, children) = unpair(words[index]);
                words[index] = pair(start.wrapping_sub(dropped), children);
                index += 1;
            }
        }
    }
}
