//! Consuming tokens and writing their tape words, as single steps.
//!
//! Invariant: the tape has room for two words per token that is left. Every step consumes a
//! token for each two words that it writes, so no write needs a check.

use std::mem::MaybeUninit;

use super::{NumberQueue, QueuedNumbers, Scratch, TokenReader};
use crate::tape::{self, LONG, Word, tag};

/// The tape index of a container's first word.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Slot(pub usize);

/// Stage 2's pass over one batch.
pub(in crate::engine) struct Run<'a> {
    tokens: TokenReader<'a>,
    numbers: &'a mut NumberQueue,
    queued: usize,
    /// The whole capacity of the tape. All below `written` is initialised, or is queued.
    tape: &'a mut [MaybeUninit<u64>],
    written: usize,
}

impl<'a> Run<'a> {
    /// Runs `grammar` over the batch in `scratch`, which ends at offset `end` of `input`, then
    /// `convert` over the numbers that it queued. Both append to `tape`.
    #[inline(always)]
    pub(in crate::engine) fn over<G, C>(
        scratch: &mut Scratch,
        (input, end): (&[u8], usize),
        tape: &mut Vec<u64>,
        target: impl crate::simd::Target,
        grammar: impl FnOnce(&mut Run<'_>) -> G,
        convert: impl FnOnce(&mut QueuedNumbers<'_>) -> C,
    ) -> (G, C) {
        tape.reserve(2 * scratch.tokens.len);
        let written = tape.len();
        // SAFETY: the slice is the vector's allocation, and no step de-initialises a word.
        let capacity =
            unsafe { std::slice::from_raw_parts_mut(tape.as_mut_ptr().cast(), tape.capacity()) };

        let (scratch_for_run, tape_for_run) = (&mut *scratch, &mut *capacity);
        let (outcome, queued, written) = target.enter(
            #[inline(always)]
            move || {
                let Scratch { tokens, numbers } = scratch_for_run;
                let tokens = tokens.seal(end);
                let mut run = Run { tokens, numbers, queued: 0, tape: tape_for_run, written };
                (grammar(&mut run), run.queued, run.written)
            },
        );

        // SAFETY: the run queued that many numbers, each with two words of its own on the tape.
        let mut numbers = unsafe { scratch.numbers.queued(queued, input, capacity) };
        let converted = convert(&mut numbers);
        assert!(numbers.len() == 0);
        // SAFETY: the run wrote all other words, and no number is left unwritten.
        unsafe { tape.set_len(written) };
        (outcome, converted)
    }

    #[inline(always)]
    pub(in crate::engine) fn tokens(&self) -> TokenReader<'a> {
        self.tokens
    }

    /// Consumes the next tokens if they have these kinds.
    #[inline(always)]
    pub(in crate::engine) fn eat<const N: usize>(&mut self, kinds: &[u8; N]) -> bool {
        self.tokens.eat(kinds)
    }

    /// Consumes the tokens that `reader`, a copy of [`tokens`](Self::tokens), has consumed.
    #[inline(always)]
    pub(in crate::engine) fn catch_up(&mut self, reader: &TokenReader<'_>) {
        self.tokens.catch_up(reader);
    }

    /// # Safety
    ///
    /// The calling step must have consumed a token for every two words that it writes.
    #[inline(always)]
    unsafe fn write(&mut self, word: u64) {
        debug_assert!(self.written + 2 * self.tokens.remaining() < self.tape.len());
        // SAFETY: the consumed token's room is still unused.
        unsafe { self.tape.get_unchecked_mut(self.written).write(word) };
        self.written += 1;
    }

    /// If a token of this kind is next, consumes it and writes one or two words.
    #[inline(always)]
    pub(in crate::engine) fn entry(&mut self, kind: u8, first: Word, second: Option<u64>) -> bool {
        let found = self.tokens.eat(&[kind]);
        if found {
            // SAFETY: one token, at most two words.
            unsafe {
                self.write(first.0);
                if let Some(second) = second {
                    self.write(second);
                }
            }
        }
        found
    }

    /// If these kinds are next, consumes them and writes the string whose two quotes start at
    /// index `quote` of them. It lies within one batch, so its size fits.
    #[inline(always)]
    pub(in crate::engine) fn plain_string<const N: usize>(
        &mut self,
        kinds: &[u8; N],
        quote: usize,
    ) -> bool {
        let Some([open, close]) = self.tokens.take(kinds, quote) else { return false };
        // One multiplication subtracts the low half from the high half.
        let span =
            tape::pair(open as usize, close as usize).wrapping_mul(1u64.wrapping_sub(1 << 32));
        // SAFETY: at least one token, one word.
        unsafe { self.write(span.wrapping_add(Word::fitting(tag::STRING, 1, 0).0)) };
        true
    }

    /// If these kinds are next, consumes them and queues `OFFSETS / 2` numbers: the tokens at
    /// even indexes, each of which ends at the token after it.
    #[inline(always)]
    pub(in crate::engine) fn numbers<const N: usize, const OFFSETS: usize>(
        &mut self,
        kinds: &[u8; N],
    ) -> bool {
        let Some(offsets) = self.tokens.take::<N, OFFSETS>(kinds, 0) else { return false };
        // SAFETY: each number consumed a token, and the queue has a place for every token.
        unsafe { self.numbers.write(self.queued, offsets, self.written) };
        self.queued += OFFSETS / 2;
        self.written += OFFSETS;
        true
    }

    /// If `bracket` is next, consumes it and writes an open container.
    #[inline(always)]
    pub(in crate::engine) fn open(&mut self, bracket: u8) -> Slot {
        let slot = Slot(self.written);
        let tag = tag::OPEN_ARRAY + is_curly(bracket);
        self.entry(bracket, Word::fitting(tag, 0, self.tokens.offset() as u32), None);
        slot
    }

    /// If these two brackets are next, consumes them and writes an empty container.
    #[inline(always)]
    pub(in crate::engine) fn empty(&mut self, brackets: &[u8; 2]) -> bool {
        let Some([start, end]) = self.tokens.take(brackets, 0) else { return false };
        let curly = is_curly(brackets[0]);
        // SAFETY: two tokens, two words.
        unsafe {
            self.write(Word::fitting(tag::ARRAY + curly, 0, 2).0);
            self.write(Word::fitting(tag::ARRAY_END + curly, end - start, end).0);
        }
        true
    }

    /// If `bracket` is next, consumes it and finishes the container that `slot` opened.
    #[inline(always)]
    pub(in crate::engine) fn close(&mut self, bracket: u8, slot: Slot, children: u64) -> bool {
        let Some([end]) = self.tokens.take(&[bracket], 0) else { return false };
        let curly = is_curly(bracket);
        debug_assert!(slot.0 < self.written);
        // SAFETY: slots come from `open`, which wrote that word. Whoever moves or drops tape
        // words between batches moves the slots with them: see `Engine::forget_words`.
        let start = unsafe { self.tape.get_unchecked(slot.0).assume_init() } as u32;
        let size = end.wrapping_sub(start);
        // SAFETY: one token, at most two words.
        let count = unsafe {
            if size < LONG {
                self.write(Word::fitting(tag::ARRAY_END + curly, size, end).0);
                children as u32 & LONG
            } else {
                cold();
                self.write(Word::fitting(tag::ARRAY_END + curly, LONG, end).0);
                self.write(tape::pair(start as usize, children as usize));
                LONG
            }
        };
        let first = Word::fitting(tag::ARRAY + curly, count, (self.written - slot.0) as u32);
        // SAFETY: the same word was read above.
        unsafe { self.tape.get_unchecked_mut(slot.0).write(first.0) };
        true
    }
}

/// 1 for `{` and `}`, 0 for `[` and `]`: the step from an array's tag to an object's.
#[inline(always)]
fn is_curly(bracket: u8) -> u8 {
    bracket >> 5 & 1
}

#[cold]
fn cold() {}
