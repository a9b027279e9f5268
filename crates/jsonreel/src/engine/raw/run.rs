//! Consuming tokens and writing their tape words, as single steps.
//!
//! Invariant: the tape has room for two words per token that is left. Every step consumes a
//! token for each two words that it writes, so no write needs a check.

use std::ops::Range;

use super::{NumberQueue, QueuedNumbers, Scratch, TokenReader};
use crate::engine::stack::{Level, Nesting, Stack};
use crate::simd::{NUMBER, Target};
use crate::tape::{self, LONG, Word, tag};

/// Stage 2's pass over one batch.
pub(in crate::engine) struct Run<'a> {
    /// No token's offset is past the end of `input`.
    tokens: TokenReader<'a>,
    input: &'a [u8],
    /// Each frame holds the slot that [`open`](Self::open) wrote.
    nesting: Nesting<'a>,
    numbers: &'a mut NumberQueue,
    queued: usize,
    /// The tape's allocation. All before `next_word` is initialised, or is queued.
    tape: Range<*mut u64>,
    next_word: *mut u64,
}

impl<'a> Run<'a> {
    /// Runs `grammar` over the batch in `scratch`, which ends where `input` does, and then
    /// `convert` over the numbers that it queued. Both append to `tape`.
    ///
    /// `grammar` says whether it stopped at an opening bracket. If the stack then has to grow,
    /// and can, it runs again.
    #[inline(always)]
    pub(in crate::engine) fn over<C>(
        scratch: &mut Scratch,
        input: &[u8],
        (tape, stack): (&mut Vec<u64>, &mut Stack),
        target: impl Target,
        mut grammar: impl FnMut(&mut Run<'_>) -> bool,
        convert: impl FnOnce(&mut QueuedNumbers<'_>) -> C,
    ) -> (Option<usize>, C) {
        tape.reserve(2 * scratch.tokens.len);
        let start = tape.as_mut_ptr();
        let words = start..start.wrapping_add(tape.capacity());
        let mut next_word = start.wrapping_add(tape.len());

        let scratch_for_run = &mut *scratch;
        let (stuck_at, queued, end) = target.enter(
            #[inline(always)]
            move || {
                let Scratch { tokens, numbers } = scratch_for_run;
                let (mut tokens, mut queued) = (tokens.seal(input.len()), 0);
                loop {
                    let (nesting, tape) = (stack.borrow(), words.clone());
                    let mut run = Run { tokens, input, nesting, numbers, queued, tape, next_word };
                    let wants_frame = grammar(&mut run);
                    (tokens.next, queued, next_word) = (run.tokens.next, run.queued, run.next_word);
                    run.nesting.give_back();
                    if !(wants_frame && stack.grow()) {
                        return ((!tokens.is_done()).then(|| tokens.offset()), queued, next_word);
                    }
                }
            },
        );

        // SAFETY: the run queued that many numbers, in order, each with two words of its own.
        let mut numbers = unsafe { scratch.numbers.queued(queued, input, start) };
        let converted = convert(&mut numbers);
        assert!(numbers.len() == 0);
        // SAFETY: the run wrote all other words up to `end`, and no number is left unwritten.
        unsafe { tape.set_len(end.offset_from_unsigned(start)) };
        (stuck_at, converted)
    }

    #[inline(always)]
    pub(in crate::engine) fn tokens(&self) -> TokenReader<'a> {
        self.tokens
    }

    #[inline(always)]
    pub(in crate::engine) fn level(&self) -> Level {
        self.nesting.level()
    }

    #[inline(always)]
    pub(in crate::engine) fn count_children(&mut self, more: i64) {
        self.nesting.count_children(more);
    }

    #[inline(always)]
    pub(in crate::engine) fn is_stack_full(&self) -> bool {
        self.nesting.is_full()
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

    /// The tape index of the next word.
    #[inline(always)]
    fn slot(&self) -> u32 {
        ((self.next_word.addr() - self.tape.start.addr()) / size_of::<u64>()) as u32
    }

    /// # Safety
    ///
    /// The calling step must have consumed a token for every two words that it writes.
    #[inline(always)]
    unsafe fn write(&mut self, word: u64) {
        debug_assert!(self.next_word.wrapping_add(2 * self.tokens.remaining()) < self.tape.end);
        // SAFETY: the consumed token's room is still unused.
        unsafe {
            self.next_word.write(word);
            self.next_word = self.next_word.add(1);
        }
    }

    /// Leaves two words each for `N / 2` numbers, and queues their spans.
    ///
    /// # Safety
    ///
    /// The calling step must have consumed a token for each of them.
    #[inline(always)]
    unsafe fn queue<const N: usize>(&mut self, spans: [u32; N]) {
        // SAFETY: the tape has room for every token, and `queued` counts this batch's numbers.
        unsafe {
            self.numbers.write(self.queued, spans, self.next_word);
            self.next_word = self.next_word.add(N);
        }
        self.queued += N / 2;
    }

    /// If a quote is next, consumes it and writes the one or two words of the string it closes.
    #[inline(always)]
    pub(in crate::engine) fn closing_quote(&mut self, first: Word, second: Option<u64>) {
        if self.tokens.eat(b"\"") {
            // SAFETY: one token, at most two words.
            unsafe {
                self.write(first.0);
                if let Some(second) = second {
                    self.write(second);
                }
            }
        }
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

    /// If a number is next, consumes and queues it. It ends at the token after it.
    #[inline(always)]
    pub(in crate::engine) fn number(&mut self) -> bool {
        let Some(span) = self.tokens.take::<1, 2>(&[NUMBER], 0) else { return false };
        // SAFETY: one token, one number.
        unsafe { self.queue(span) };
        true
    }

    /// If four numbers are next, each with its comma, consumes and queues them.
    #[inline(always)]
    pub(in crate::engine) fn four_numbers(&mut self) -> bool {
        let Some(spans) = self.tokens.take::<8, 8>(b"0,0,0,0,", 0) else { return false };
        // SAFETY: eight tokens, four numbers.
        unsafe { self.queue(spans) };
        true
    }

    /// If an array of two numbers is next, such as a coordinate, consumes and writes all of it.
    #[inline(always)]
    pub(in crate::engine) fn number_pair(&mut self) -> bool {
        let Some([start, a, b, c, end]) = self.tokens.take(b"[0,0]", 0) else { return false };
        // SAFETY: five tokens, two numbers and two more words.
        unsafe {
            self.write(Word::fitting(tag::ARRAY, 2, 6).0);
            self.queue([a, b, c, end]);
            self.write(Word::fitting(tag::ARRAY_END, end - start, end).0);
        }
        true
    }

    /// If `true`, `false` or `null` is next, consumes and writes it. There is no branch on which
    /// it is, because that is rarely predictable.
    #[inline(always)]
    pub(in crate::engine) fn literal(&mut self) -> bool {
        let literal = &LITERALS[usize::from(self.tokens.kind()) >> 3 & 3];
        let mut tokens = self.tokens;
        let Some([start, end]) = tokens.take(&[literal.first], 0) else { return false };
        if end - start != literal.len.into()
            || self.input[..end as usize].last_chunk() != Some(&literal.last_four)
        {
            return false;
        }
        self.tokens = tokens;
        // SAFETY: one token, one word.
        unsafe { self.write(u64::from(start) | u64::from(literal.high_half) << 32) };
        true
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

    /// If the first of `brackets` is next, consumes it and enters a container. The stack must
    /// not be full.
    #[inline(always)]
    pub(in crate::engine) fn open(&mut self, brackets: &[u8; 2]) {
        if let Some([start]) = self.tokens.take(&[brackets[0]], 0) {
            self.nesting.push(brackets[1], self.slot(), start);
            // SAFETY: one token, one word.
            unsafe {
                self.write(Word::fitting(tag::OPEN_ARRAY + is_curly(brackets[0]), 0, start).0)
            };
        }
    }

    /// If `bracket` is next, consumes it and finishes the innermost container.
    #[inline(always)]
    pub(in crate::engine) fn close(&mut self, bracket: u8) -> bool {
        let Some([end]) = self.tokens.take(&[bracket], 0) else { return false };
        let (frame, mut children) = self.nesting.pop();
        let (curly, size) = (is_curly(bracket), end.wrapping_sub(frame.start));
        debug_assert!(frame.slot < self.slot());
        // SAFETY: one token, at most two words. `open` wrote the word at the frame's slot, and
        // whoever drops words between batches tells the stack: see `Engine::forget_words`.
        unsafe {
            if size < LONG {
                self.write(Word::fitting(tag::ARRAY_END + curly, size, end).0);
            } else {
                cold();
                self.write(Word::fitting(tag::ARRAY_END + curly, LONG, end).0);
                self.write(tape::pair(frame.start as usize, children as usize));
                children = LONG.into();
            }
            let first = self.tape.start.add(frame.slot as usize);
            let width = self.next_word.offset_from_unsigned(first) as u32;
            first.write(Word::fitting(tag::ARRAY + curly, children as u32, width).0);
        }
        true
    }
}

#[repr(align(16))]
struct Literal {
    first: u8,
    len: u8,
    last_four: [u8; 4],
    /// The tag and size of its word.
    high_half: u32,
}

/// Indexed by bits 3 and 4 of the first letter.
const LITERALS: &[Literal; 4] = &{
    const fn literal(text: &[u8], tag: u8) -> Literal {
        let (last_four, len) = (*text.last_chunk().unwrap(), text.len() as u8);
        Literal { first: text[0], len, last_four, high_half: (tag as u32) << 24 | len as u32 }
    }
    [
        literal(b"false", tag::FALSE),
        literal(b"null", tag::NULL),
        literal(b"true", tag::TRUE),
        literal(b"true", tag::TRUE),
    ]
};

/// 1 for `{` and `}`, 0 for `[` and `]`: the step from an array's tag to an object's.
#[inline(always)]
fn is_curly(bracket: u8) -> u8 {
    bracket >> 5 & 1
}

/// Marks the path that calls it as rare.
#[cold]
#[inline(always)]
pub(crate) fn cold() {}
