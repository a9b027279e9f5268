//! A tape while it is written, and the buffers in which documents are.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use super::builder::{Builder, Built, Decoder, Scratch};
use super::escape::StringFault;
use super::numbers::QueuedNumbers;
use super::pages::{Pages, WordVec};
use super::stack::{Level, Stack};
use super::strings::OpenString;
use super::whole::{Tape, Words, exact_copy};
use super::word::{Word, rebase};
use crate::position::bom_len;
use crate::simd::{Target, cold};
use crate::stage1::{Input, MAX_TOKENS, Scan, Scanner};

/// The most input, and the most words, that 32-bit offsets can address.
pub(crate) const MAX_LEN: usize = u32::MAX as usize;

/// With more words than this, another batch might need offsets of more than 32 bits.
pub(super) const MOST_WORDS: usize = MAX_LEN - 2 * MAX_TOKENS;

/// The first word of a tape that will lose words. A container whose own first word is gone is
/// closed into this one, so closing needs no check.
pub(super) const SINK: u64 = 0;

/// The growing edge of a tape: how far its input has been read, and what is open there.
#[derive(Default)]
pub(crate) struct Frontier {
    pub(super) scanner: Scanner,
    pub(super) stack: Stack,
    pub(super) string: Option<OpenString>,
}

impl Frontier {
    #[inline]
    pub(crate) fn scanner(&self) -> &Scanner {
        &self.scanner
    }

    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.stack.depth()
    }

    #[inline]
    pub(crate) fn level(&self) -> Level {
        self.stack.level()
    }

    /// The start of the string that has been begun but is not on the tape.
    #[inline]
    pub(crate) fn unfinished_string(&self) -> Option<usize> {
        self.string.as_ref().map(|string| string.start)
    }

    /// The same for a string, number or literal.
    #[inline]
    pub(crate) fn unfinished_token(&self) -> Option<usize> {
        self.unfinished_string().or(self.scanner.unfinished_scalar())
    }

    /// What is wrong in the unfinished string, and where.
    #[inline]
    pub(crate) fn string_fault(&self) -> Option<(StringFault, usize)> {
        self.string.as_ref()?.fault
    }

    /// Whether a whole character has been read of the unfinished string of `input`.
    pub(crate) fn has_begun_text(&self, input: &[u8]) -> bool {
        (self.string).is_some_and(|s| s.whole_end(self.scanner.valid_end(input)) > s.start + 1)
    }

    /// Abandons all that is open, and reads on from offset `start`.
    #[inline]
    pub(super) fn restart_at(&mut self, start: usize) {
        (self.scanner, self.string) = (Scanner::starting_at(start), None);
        self.stack.clear();
    }

    /// The first byte of input that may still be read.
    pub(super) fn first_needed(&self) -> usize {
        self.scanner.first_needed().min(self.unfinished_string().unwrap_or(usize::MAX))
    }

    /// Follows the input as it loses `count` bytes from before [`first_needed`](Self::first_needed).
    pub(super) fn rebase(&mut self, count: usize) {
        self.scanner.rebase(count);
        self.stack.rebase(0, count);
        if let Some(string) = &mut self.string {
            string.rebase(count);
        }
    }
}

/// A tape that can be added to, a batch at a time.
///
/// Invariant: all four belong together.
pub(crate) struct Draft<'a> {
    pub(super) input: Input<'a>,
    pub(super) words: &'a mut WordVec,
    pub(super) strings: &'a mut Vec<u8>,
    pub(super) frontier: &'a mut Frontier,
}

/// The tokens that stage 1 has found next, for stage 2 to turn into words.
pub(crate) struct Batch<'b, 'a> {
    draft: &'b mut Draft<'a>,
    scratch: &'b mut Scratch,
}

impl<'a> Draft<'a> {
    /// # Safety
    ///
    /// `words`, `strings` and `frontier` must have been made from `input`, or be empty.
    #[inline(always)]
    pub(super) unsafe fn new(
        input: Input<'a>,
        words: &'a mut WordVec,
        strings: &'a mut Vec<u8>,
        frontier: &'a mut Frontier,
    ) -> Self {
        let input = input.bytes().get(..MAX_LEN).map_or(input, Input::from);
        Draft { input, words, strings, frontier }
    }

    #[inline]
    pub(crate) fn input(&self) -> &'a [u8] {
        self.input.bytes()
    }

    #[inline]
    pub(crate) fn frontier(&self) -> &Frontier {
        self.frontier
    }

    #[inline]
    pub(crate) fn has_unread_input(&self) -> bool {
        self.frontier.scanner.scanned() < self.input().len()
    }

    /// Whether it has no room for another batch.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.words.len() > MOST_WORDS
    }

    /// Runs stage 1: see [`Scanner::scan`].
    #[inline(always)]
    pub(crate) fn scan<'b, const LINES: bool>(
        &'b mut self,
        simd: impl Scan,
        scratch: &'b mut Scratch,
        bytes: usize,
        is_last: bool,
    ) -> Batch<'b, 'a> {
        assert!(!self.is_full());
        let (scanner, input, tokens) =
            (&mut self.frontier.scanner, self.input.bytes(), &mut scratch.tokens);
        simd.enter(
            #[inline(always)]
            || scanner.scan::<LINES>(simd, input, bytes, is_last, tokens),
        );
        Batch { draft: self, scratch }
    }

    /// Tries both stages on all of a short input, in the function that calls it: see
    /// [`Scanner::scan_short`]. Unless `build` then accepts a whole value, nothing has happened.
    #[inline(always)]
    pub(crate) fn try_short(
        &mut self,
        simd: impl Scan,
        scratch: &mut Scratch,
        build: impl FnOnce(Batch<'_, 'a>) -> bool,
    ) -> bool {
        if self.frontier.depth() > 0
            || !self.frontier.scanner.scan_short(simd, self.input, &mut scratch.tokens)
        {
            return false;
        }
        let (words, strings) = (self.words.len(), self.strings.len());
        if build(Batch { draft: self, scratch }) && self.frontier.depth() == 0 {
            return true;
        }
        cold();
        self.words.truncate(words);
        self.strings.truncate(strings);
        self.frontier.restart_at(0);
        false
    }

    /// Whether there is no room for so many more words, and for so many more decoded bytes.
    #[inline]
    pub(super) fn lacks(&self, words: usize, bytes: usize) -> (bool, bool) {
        let spare_words = self.words.capacity() - self.words.len();
        (spare_words < words, self.strings.capacity() - self.strings.len() < bytes)
    }

    /// What up to `most` bytes of the unread input look like adding to a buffer of this length.
    #[inline]
    fn expected(&self, len: usize, most: usize) -> usize {
        let done = self.frontier.scanner.scanned();
        let more = len as u64 * most.min(self.input().len() - done) as u64 / done.max(4096) as u64;
        usize::try_from(more + more / 8).unwrap_or(0)
    }

    /// Grows each buffer that [lacks](Self::lacks) this room once, to what the whole input looks
    /// like needing. It is a guess: if it is refused, the buffer grows as it is written.
    #[inline]
    pub(super) fn reserve_for_rest(&mut self, words: usize, bytes: usize) {
        let (lacks_words, lacks_bytes) = self.lacks(words, bytes);
        if lacks_words {
            let rest = self.expected(self.words.len(), MAX_LEN);
            _ = self.words.try_reserve(rest.saturating_add(words));
        }
        if lacks_bytes {
            let rest = self.expected(self.strings.len(), MAX_LEN);
            _ = self.strings.try_reserve(rest.saturating_add(bytes));
        }
    }

    /// Does that if the next batch may fill a buffer. It never looks for more room than the unread
    /// input can take, so the buffers of a [`Joint`](super::Joint), which has that, stay in place.
    #[inline]
    pub(crate) fn reserve_by_progress(&mut self) {
        const BATCH: usize = 1 << 16;
        let unread = self.input().len() - self.frontier.scanner.scanned();
        let words = self.expected(self.words.len(), BATCH).max(2 * MAX_TOKENS);
        let bytes = self.expected(self.strings.len(), BATCH);
        self.reserve_for_rest(words.min(unread.saturating_mul(2)), bytes.min(unread));
    }

    /// Lets `write` add to the tape, and takes all of that back if it fails.
    pub(crate) fn all_or_nothing<E>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let Frontier { scanner, stack, string } = &*self.frontier;
        let (scanner, string, depth, level) =
            (scanner.clone(), *string, stack.depth(), stack.level());
        // Each byte closes at most one container, which rewrites its first word.
        let frames = stack.innermost(self.input().len().saturating_sub(scanner.scanned()));
        let frames = SmallVec::<[_; 16]>::from_slice(frames);
        let first_words: SmallVec<[_; 16]> =
            frames.iter().map(|frame| self.words[frame.slot as usize]).collect();
        let (words, strings) = (self.words.len(), self.strings.len());
        write(self).inspect_err(|_| {
            self.words.truncate(words);
            self.strings.truncate(strings);
            for (frame, word) in frames.iter().zip(first_words) {
                self.words[frame.slot as usize] = word;
            }
            self.frontier.stack.restore(depth, level, &frames);
            (self.frontier.scanner, self.frontier.string) = (scanner, string);
        })
    }

    /// Drops the words between the [`SINK`] and `keep`, and their decoded strings.
    ///
    /// # Safety
    ///
    /// The words must start with a sink, and `keep` must be the start of an entry, or their end.
    pub(super) unsafe fn drop_words(&mut self, keep: usize) {
        self.words.copy_within(keep.., 1);
        self.words.truncate(self.words.len() + 1 - keep);
        self.frontier.stack.rebase(keep - 1, 0);

        if self.strings.is_empty() {
            return;
        }
        let mut first_kept = None;
        let mut relocate = |start: usize| start - *first_kept.get_or_insert(start);
        rebase(&mut self.words[1..], 0, |string| relocate(string.start));
        if let Some(OpenString { decoded_start: Some(start), .. }) = &mut self.frontier.string {
            *start = relocate(*start);
        }
        self.strings.drain(..first_kept.unwrap_or(self.strings.len()));
    }

    /// Cuts the unfinished string, if there is one: see [`OpenString::cut`].
    pub(super) fn cut_string(&mut self, take: impl FnOnce(Range<usize>, &[u8], Range<usize>)) {
        let Frontier { scanner, string: Some(string), .. } = self.frontier else { return };
        string.cut(scanner.valid_end(self.input.bytes()), self.strings, take);
    }
}

impl Batch<'_, '_> {
    /// Runs stage 2: see [`Builder::run`].
    #[inline(always)]
    pub(crate) fn build(
        self,
        target: impl Target,
        grammar: impl FnMut(&mut Builder<'_, '_>) -> bool,
        convert: impl FnOnce(&mut QueuedNumbers<'_>),
    ) -> Built {
        let Draft { input, words, strings, frontier: Frontier { stack, string, .. } } = self.draft;
        let decoder = &mut Decoder { input: input.bytes(), strings, open: string };
        // SAFETY: the draft's own scanner has just found these tokens.
        unsafe { Builder::run(target, self.scratch, (words, stack, decoder), grammar, convert) }
    }
}

/// The memory in which one document after another is written.
pub(crate) struct Buffers {
    words: WordVec,
    strings: Vec<u8>,
    frontier: Frontier,
}

impl Buffers {
    pub(crate) fn new() -> Self {
        Buffers {
            words: WordVec::new_in(Pages),
            strings: Vec::new(),
            frontier: Frontier::default(),
        }
    }

    #[inline]
    pub(crate) fn limit_depth(&mut self, max_depth: usize) {
        // What a fault has left open would keep its frames.
        self.frontier.restart_at(0);
        self.frontier.stack.limit(max_depth);
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        let words = self.words.capacity() * size_of::<u64>();
        words + self.strings.capacity() + self.frontier.stack.heap_bytes()
    }

    /// An empty draft of `input`, from after any byte order mark.
    #[inline(always)]
    fn draft<'a>(&'a mut self, input: Input<'a>) -> Draft<'a> {
        self.words.clear();
        self.strings.clear();
        self.frontier.restart_at(bom_len(input.bytes()));
        // SAFETY: all three are empty.
        unsafe { Draft::new(input, &mut self.words, &mut self.strings, &mut self.frontier) }
    }

    /// Has `parse` write the whole value of `input`, and lends its tape.
    #[inline(always)]
    pub(crate) fn borrowed<'a, E>(
        &'a mut self,
        input: Input<'a>,
        parse: impl FnOnce(&mut Draft<'_>) -> Result<(), E>,
    ) -> Result<Tape<'a>, E> {
        self.write(input, parse)?;
        let (words, strings) = (Words::Borrowed(&self.words), Cow::Borrowed(&self.strings[..]));
        // SAFETY: `write` has left a finished value of this input.
        Ok(unsafe { Tape::new(input.bytes().into(), words, strings) })
    }

    /// The same, but the tape is the caller's: a copy if it is small, and else these buffers.
    #[inline(always)]
    pub(crate) fn owned<'a, E>(
        &mut self,
        input: Cow<'a, [u8]>,
        parse: impl FnOnce(&mut Draft<'_>) -> Result<(), E>,
    ) -> Result<Tape<'a>, E> {
        const COPIED_WORDS: usize = 8 << 10;
        self.write(input[..].into(), parse)?;
        let words = match self.words.len() {
            ..=COPIED_WORDS => exact_copy(&self.words),
            _ => std::mem::replace(&mut self.words, WordVec::new_in(Pages)),
        };
        let strings = match self.strings.len() {
            0 => Cow::Borrowed(&[][..]),
            len if len <= COPIED_WORDS * size_of::<u64>() => self.strings.clone().into(),
            _ => std::mem::take(&mut self.strings).into(),
        };
        // SAFETY: `write` has left a finished value of this input.
        Ok(unsafe { Tape::new(input, Words::Owned(words), strings) })
    }

    #[inline(always)]
    fn write<E>(
        &mut self,
        input: Input<'_>,
        parse: impl FnOnce(&mut Draft<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        parse(&mut self.draft(input))?;
        assert!(!Word(self.words[0]).is_open());
        Ok(())
    }

    /// Repeats `step` until it returns false, and drops what each one has written.
    pub(crate) fn discarding<E>(
        &mut self,
        input: &[u8],
        mut step: impl FnMut(&mut Draft<'_>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let draft = &mut self.draft(input.into());
        draft.words.push(SINK);
        while step(draft)? {
            draft.cut_string(|_, _, _| {});
            // SAFETY: the words start with a sink, and all the others go.
            unsafe { draft.drop_words(draft.words.len()) };
        }
        Ok(())
    }
}
