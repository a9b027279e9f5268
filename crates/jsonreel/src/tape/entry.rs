//! A checked place on a tape, and the ways from one place to the next.

use std::ops::Range;
use std::ptr::NonNull;

use super::escape::after_string;
use super::numbers::NUMBER_BYTES;
use super::texts::{Texts, validated};
use super::word::{Word, tag, unpair};
use crate::position::Position;
use crate::simd::cold;

/// What an [`Entry`] holds on to: the texts of its tape, and perhaps more.
///
/// No other folder can name it, so `texts` always gives the same.
pub(crate) trait Home {
    fn texts(&self) -> &Texts<'_>;
}

impl Home for Texts<'_> {
    #[inline(always)]
    fn texts(&self) -> &Texts<'_> {
        self
    }
}

/// A value, a key or, in a stream, a lone bracket. It is two words.
///
/// Invariant: `first` is the first word of an entry, on a tape that points into `home`'s texts and
/// stays as it is for `'t`.
pub(crate) struct Entry<'t, H = Texts<'t>> {
    home: &'t H,
    first: NonNull<u64>,
}

// SAFETY: the pointer stands for a shared reference to words.
unsafe impl<H: Sync> Send for Entry<'_, H> {}
// SAFETY: as above.
unsafe impl<H: Sync> Sync for Entry<'_, H> {}

impl<H> Clone for Entry<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for Entry<'_, H> {}

impl<'t> Entry<'t> {
    /// # Safety
    ///
    /// `words` must point into `texts`, and an entry must start at `index`.
    #[inline(always)]
    pub(super) unsafe fn new(texts: &'t Texts<'t>, words: &'t [u64], index: usize) -> Self {
        debug_assert!(index < words.len());
        // SAFETY: the index is within the words.
        Entry { home: texts, first: unsafe { NonNull::from(words).cast().add(index) } }
    }
}

impl<'t, H: Home> Entry<'t, H> {
    #[inline(always)]
    pub(crate) fn home(self) -> &'t H {
        self.home
    }

    /// The same place, holding on to `home`.
    ///
    /// # Safety
    ///
    /// `home` must have the same texts.
    #[inline(always)]
    pub(super) unsafe fn moved_to<N>(self, home: &'t N) -> Entry<'t, N> {
        Entry { home, first: self.first }
    }

    /// The same place, holding on to its texts alone.
    #[inline(always)]
    pub(crate) fn plain(self) -> Entry<'t> {
        // SAFETY: they are its own texts.
        unsafe { self.moved_to(self.home.texts()) }
    }

    /// # Safety
    ///
    /// That many words on must be within the tape or at its end. Unless an entry starts there, the
    /// result may only be moved on, or asked for its `id`.
    #[inline(always)]
    pub(super) unsafe fn ahead(self, words: usize) -> Self {
        // SAFETY: the caller has vouched for the place.
        Entry { first: unsafe { self.first.add(words) }, ..self }
    }

    /// A number that grows by one for each word along the tape.
    #[inline(always)]
    pub(crate) fn id(self) -> usize {
        self.first.addr().get() / size_of::<u64>()
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        // SAFETY: an entry has a first word.
        Word(unsafe { self.first.read() })
    }

    /// The second word of a number, or of a string that has one; otherwise 0.
    #[inline(always)]
    pub(crate) fn payload(self) -> u64 {
        // SAFETY: entries with these tags have two words.
        if self.word().tag() > tag::STRING { unsafe { self.first.add(1).read() } } else { 0 }
    }

    /// Whether it is `NaN`, `Infinity` or `-Infinity`. A number too large for an `f64` is not.
    #[inline]
    pub(crate) fn is_non_finite(self) -> bool {
        self.word().tag() == tag::F64
            && !f64::from_bits(self.payload()).is_finite()
            && self.source().ends_with(['N', 'y'])
    }

    /// The words of the value, its contents included; of a lone bracket, its own.
    #[inline(always)]
    pub(super) fn words(self) -> &'t [u64] {
        let word = self.word();
        let is_bracket = word.is_open() || word.is_end();
        let len = if is_bracket { word.entry_width() } else { word.value_width() };
        // SAFETY: that many words belong to the entry.
        unsafe { std::slice::from_raw_parts(self.first.as_ptr(), len) }
    }

    /// The decoded text of a string or key; otherwise nothing.
    #[inline(always)]
    pub(crate) fn text(self) -> &'t str {
        let texts = self.home.texts();
        // SAFETY: they are the texts that it points into.
        unsafe { self.text_in(&texts.input, &texts.strings) }
    }

    /// # Safety
    ///
    /// The one of `input` and `strings` that holds this string must equal its own text there.
    #[inline(always)]
    pub(super) unsafe fn text_in<'s>(self, input: &'s [u8], strings: &'s [u8]) -> &'s str {
        let word = self.word();
        let between_quotes = |size: usize| word.offset() + 1..word.offset() + size - 1;
        if word.tag() == tag::STRING {
            // SAFETY: its span is UTF-8, and starts and ends with a quote.
            return unsafe { validated(input, between_quotes(word.size())) };
        }
        cold();
        let (start, len) = unpair(self.payload());
        // SAFETY: the same, or the second word is a span of the string buffer.
        unsafe {
            match word.tag() {
                tag::ESCAPED_STRING => validated(strings, start..start + len),
                tag::LONG_STRING => validated(input, between_quotes(self.payload() as usize)),
                _ => "",
            }
        }
    }

    /// All the input in memory, which [`span`](Self::span) counts from.
    #[inline(always)]
    pub(crate) fn input(self) -> &'t [u8] {
        &self.home.texts().input
    }

    /// The exact text of the value or bracket.
    #[inline]
    pub(crate) fn source(self) -> &'t str {
        // SAFETY: spans are UTF-8.
        unsafe { validated(self.input(), self.span()) }
    }

    /// The same, but of a container only its opening bracket.
    #[inline]
    pub(crate) fn token(self) -> &'t str {
        match self.word().tag() {
            tag::OPEN_ARRAY | tag::ARRAY => "[",
            tag::OPEN_OBJECT | tag::OBJECT => "{",
            _ => self.source(),
        }
    }

    #[inline(always)]
    pub(crate) fn span(self) -> Range<usize> {
        let word = self.word();
        if word.is_long() {
            return self.long_span();
        }
        if word.tag() > tag::OBJECT_END {
            return word.offset()..word.offset() + word.size();
        }
        match self.words() {
            [_, .., end] => {
                let end = Word(*end);
                end.offset() - end.size()..end.offset() + 1
            }
            _ => word.offset()..word.offset() + 1,
        }
    }

    #[cold]
    fn long_span(self) -> Range<usize> {
        let word = self.word();
        if let Some((end, start, _)) = self.long_end() {
            return start..end.offset() + 1;
        }
        let text = &self.input()[word.offset()..];
        let len = match word.tag() {
            tag::ARRAY_END | tag::OBJECT_END => 1,
            tag::LONG_STRING => self.payload() as usize,
            // A string that a stream has cut starts with no quote.
            tag::ESCAPED_STRING => after_string(text, usize::from(text[0] == b'"')).unwrap_or(0),
            _ => text.iter().take_while(|byte| NUMBER_BYTES.contains(byte)).count(),
        };
        word.offset()..word.offset() + len
    }

    /// For a container of [`LONG`](super::LONG) size: its end word, its start and its children.
    #[cold]
    fn long_end(self) -> Option<(Word, usize, usize)> {
        let &[_, .., end, second] = self.words() else { return None };
        let (start, children) = unpair(second);
        Some((Word(end), start, children))
    }

    /// Where the input in memory starts.
    #[inline]
    pub(crate) fn origin(self) -> Position {
        self.home.texts().origin
    }

    #[inline(always)]
    pub(crate) fn position(self) -> Position {
        self.home.texts().position_of(self.span().start)
    }

    /// The elements of a finished array; otherwise none.
    #[inline(always)]
    pub(crate) fn elements(self) -> Siblings<'t, H> {
        self.children(tag::ARRAY)
    }

    /// The keys and values of a finished object; otherwise none.
    #[inline(always)]
    pub(crate) fn members(self) -> Members<'t, H> {
        Members(self.children(tag::OBJECT))
    }

    #[inline(always)]
    fn children(self, container: u8) -> Siblings<'t, H> {
        let word = self.word();
        let left = match word.is_long() {
            _ if word.tag() != container => 0,
            true => self.long_end().map_or(0, |(.., children)| children),
            false => word.size(),
        };
        // SAFETY: the children follow the first word, and are as many as the builder counted.
        unsafe { Siblings::new(self.ahead(1), left) }
    }

    /// This entry and all inside it, closing brackets included.
    #[inline]
    pub(crate) fn entries(self) -> Entries<'t> {
        Entries { next: self.plain(), words: self.words().len() }
    }
}

/// Finished values that follow each other. Each step skips a whole value, however large.
pub(crate) struct Siblings<'t, H = Texts<'t>> {
    next: Entry<'t, H>,
    left: usize,
}

impl<H> Clone for Siblings<'_, H> {
    fn clone(&self) -> Self {
        Siblings { ..*self }
    }
}

impl<'t, H: Home> Siblings<'t, H> {
    /// # Safety
    ///
    /// `count` finished values or keys must follow each other from `first`.
    #[inline(always)]
    pub(super) unsafe fn new(first: Entry<'t, H>, count: usize) -> Self {
        Siblings { next: first, left: count }
    }
}

impl<'t, H: Home> Iterator for Siblings<'t, H> {
    type Item = Entry<'t, H>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let (value, word) = (self.next, self.next.word());
        // Callers branch on the kind anyway, and the processor runs ahead of a branch. Left to
        // itself the compiler would use arithmetic, making each step wait for the last one's load.
        let width = if word.is_container() {
            cold();
            word.offset()
        } else if word.scalar_width() == 2 {
            2
        } else {
            std::hint::black_box(());
            1
        };
        // SAFETY: the value is finished, and has that many words.
        self.next = unsafe { value.ahead(width) };
        Some(value)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<H: Home> ExactSizeIterator for Siblings<'_, H> {}

/// The keys of an object, each with its value.
pub(crate) struct Members<'t, H = Texts<'t>>(
    /// It counts pairs.
    Siblings<'t, H>,
);

impl<H> Clone for Members<'_, H> {
    fn clone(&self) -> Self {
        Members(self.0.clone())
    }
}

impl<'t, H: Home> Iterator for Members<'t, H> {
    type Item = (Entry<'t, H>, Entry<'t, H>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.left == 0 {
            return None;
        }
        let key = self.0.next;
        // A branch, which the processor can run ahead of, where a computed width would make it wait.
        let width = match key.word().tag() {
            tag::STRING => 1,
            _ => {
                cold();
                std::hint::black_box(key.word().value_width())
            }
        };
        // SAFETY: the key has that many words, and its value follows.
        self.0.next = unsafe { key.ahead(width) };
        Some((key, self.0.next()?))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<H: Home> ExactSizeIterator for Members<'_, H> {}

/// Entries in the order of the input, into containers too.
#[derive(Clone)]
pub(crate) struct Entries<'t> {
    next: Entry<'t>,
    /// The words that are left.
    words: usize,
}

impl<'t> Entries<'t> {
    /// # Safety
    ///
    /// `words` must be whole entries that point into `texts`.
    #[inline]
    pub(super) unsafe fn new(texts: &'t Texts<'t>, words: &'t [u64]) -> Self {
        Entries {
            next: Entry { home: texts, first: NonNull::from(words).cast() },
            words: words.len(),
        }
    }
}

impl<'t> Iterator for Entries<'t> {
    type Item = Entry<'t>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'t>> {
        let entry = (self.words > 0).then_some(self.next)?;
        let width = entry.word().entry_width();
        // SAFETY: the entry has that many words.
        (self.next, self.words) = (unsafe { entry.ahead(width) }, self.words - width);
        Some(entry)
    }
}
