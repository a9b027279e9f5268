//! The steps that stage 2's grammar is made of. Each consumes tokens and writes their entry.
//!
//! Steps in any order leave a tape that is safe to read: they take spans only from tokens, and
//! count the children of containers themselves.
//!
//! Invariant: the tape has room for two words per token that is left. Every step consumes a
//! token for each two words that it writes, so no write needs a check.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::numbers::{NumberQueue, QueuedNumbers, non_finite};
use super::pages::WordVec;
use super::stack::{HotStack, Level, Stack};
use super::strings::OpenString;
use super::word::{Closed, Word, pair, tag};
use crate::simd::{NUMBER, Target};
use crate::stage1::{TokenReader, Tokens};

/// The working memory of a batch: a fixed size, and never initialised beyond what one uses.
///
/// Keeping the arrays together lets one register address them all.
#[repr(C)]
pub(crate) struct Scratch {
    pub(super) tokens: Tokens,
    numbers: NumberQueue,
}

impl Scratch {
    pub(crate) fn new() -> Box<Self> {
        let mut scratch = Box::<Scratch>::new_uninit();
        // SAFETY: the tokens come first, and nothing in the queue needs to be initialised.
        unsafe {
            Tokens::init(&mut *scratch.as_mut_ptr().cast::<MaybeUninit<Tokens>>());
            scratch.assume_init()
        }
    }

    /// How many more containers are closed than opened by the last batch's tokens within `span`,
    /// all of which the grammar has consumed.
    #[cold]
    pub(crate) fn net_closed(&self, span: Range<usize>) -> isize {
        let (mut tokens, mut closed) = (self.tokens.reader(), 0);
        while !tokens.is_done() && tokens.offset() < span.end {
            let kind = tokens.kind();
            if tokens.offset() >= span.start {
                closed += isize::from(b"]}".contains(&kind)) - isize::from(b"[{".contains(&kind));
            }
            tokens.eat(&[kind]);
        }
        closed
    }
}

/// What only strings with escapes need, kept out of the registers.
pub(super) struct Decoder<'a> {
    pub input: &'a [u8],
    pub strings: &'a mut Vec<u8>,
    pub open: &'a mut Option<OpenString>,
}

/// Stage 2's pass over one batch.
pub(crate) struct Builder<'a, 'd> {
    /// They were found in `input`.
    tokens: TokenReader<'a>,
    input: &'a [u8],
    /// Each frame holds the slot that [`open`](Self::open) wrote, or that of a sink.
    hot_stack: HotStack<'a>,
    decoder: &'a mut Decoder<'d>,
    numbers: &'a mut NumberQueue,
    queued: usize,
    /// The tape's allocation. All before `next_word` is initialised, or is queued.
    tape: Range<*mut u64>,
    next_word: *mut u64,
}

/// Where a pass over a batch went wrong, as offsets of the input.
pub(crate) struct Built {
    /// The token that the grammar stopped at.
    pub stuck_at: Option<usize>,
    /// The first number that is not valid.
    pub bad_number: Option<usize>,
}

impl Builder<'_, '_> {
    /// Runs `grammar` over the tokens in `scratch`, and then `convert` over the numbers that it
    /// queued. Both append to `words`.
    ///
    /// `grammar` says whether it stopped at an opening bracket. If the stack then has to grow,
    /// and can, it runs again.
    ///
    /// # Safety
    ///
    /// The tokens must be the next of `decoder`'s input. `stack` and the open string must be as
    /// the tokens before left them, for these `words`.
    #[inline(always)]
    pub(super) unsafe fn run(
        target: impl Target,
        scratch: &mut Scratch,
        (words, stack, decoder): (&mut WordVec, &mut Stack, &mut Decoder<'_>),
        mut grammar: impl FnMut(&mut Builder<'_, '_>) -> bool,
        convert: impl FnOnce(&mut QueuedNumbers<'_>),
    ) -> Built {
        words.reserve(2 * scratch.tokens.reader().remaining());
        let (start, input) = (words.as_mut_ptr(), decoder.input);
        let tape = start..start.wrapping_add(words.capacity());
        let mut next_word = start.wrapping_add(words.len());

        let scratch_for_grammar = &mut *scratch;
        let (stuck_at, queued, end) = target.enter(
            #[inline(always)]
            move || {
                let Scratch { tokens, numbers } = scratch_for_grammar;
                let (mut tokens, mut queued) = (tokens.reader(), 0);
                loop {
                    let (hot_stack, tape) = (stack.borrow(), tape.clone());
                    let mut builder = Builder {
                        tokens,
                        input,
                        hot_stack,
                        decoder,
                        numbers,
                        queued,
                        tape,
                        next_word,
                    };
                    let wants_frame = grammar(&mut builder);
                    tokens.catch_up(&builder.tokens);
                    (queued, next_word) = (builder.queued, builder.next_word);
                    builder.hot_stack.give_back();
                    if !(wants_frame && stack.grow()) {
                        return ((!tokens.is_done()).then(|| tokens.offset()), queued, next_word);
                    }
                }
            },
        );

        // SAFETY: the grammar queued that many numbers, in order, each with two words of its own.
        let mut numbers = unsafe { scratch.numbers.queued(queued, input) };
        convert(&mut numbers);
        let bad_number = numbers.finish();
        // SAFETY: the grammar wrote all other words up to `end`, and no number is left unwritten.
        unsafe { words.set_len(end.offset_from_unsigned(start)) };
        Built { stuck_at, bad_number }
    }

    /// The next token's kind; zero after the last.
    #[inline(always)]
    pub(crate) fn kind(&self) -> u8 {
        self.tokens.kind()
    }

    #[inline(always)]
    pub(crate) fn level(&self) -> Level {
        self.hot_stack.level()
    }

    #[inline(always)]
    pub(crate) fn is_stack_full(&self) -> bool {
        self.hot_stack.is_full()
    }

    /// Consumes the next tokens if they have these kinds.
    #[inline(always)]
    pub(crate) fn eat<const N: usize>(&mut self, kinds: &[u8; N]) -> bool {
        self.tokens.eat(kinds)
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

    /// Reads a string: a new one from the quote that is next, or else the one that the last batch
    /// left open. Returns whether it is now written; if not, the batch has ended or it has a fault.
    #[inline(always)]
    pub(crate) fn string(&mut self, target: impl Target, is_new: bool) -> bool {
        let (tokens, decoder) = (self.tokens, &mut *self.decoder);
        let (tokens, entry) = target.enter(
            #[inline(always)]
            move || {
                // A copy of its own can live in registers.
                let mut tokens = tokens;
                if is_new && let Some([quote]) = tokens.take(b"\"", 0) {
                    *decoder.open = Some(OpenString::new(quote as usize));
                }
                let entry = match decoder.open {
                    Some(string) => string.advance(&mut tokens, decoder.input, decoder.strings),
                    None => None,
                };
                (tokens, entry)
            },
        );
        self.tokens.catch_up(&tokens);
        let Some((first, second)) = entry.filter(|_| self.tokens.eat(b"\"")) else { return false };
        *self.decoder.open = None;
        self.hot_stack.count(1);
        // SAFETY: one token, at most two words.
        unsafe {
            self.write(first.0);
            if let Some(second) = second {
                self.write(second);
            }
        }
        true
    }

    /// If these kinds are next, consumes them and writes the string whose two quotes start at
    /// index `quote` of them. It lies within one batch, so its size fits.
    #[inline(always)]
    pub(crate) fn plain_string<const N: usize>(&mut self, kinds: &[u8; N], quote: usize) -> bool {
        assert!(kinds[quote] == b'"' && kinds[quote + 1] == b'"');
        let Some([open, close]) = self.tokens.take(kinds, quote) else { return false };
        self.hot_stack.count(1);
        // One multiplication subtracts the low half from the high half.
        let span = pair(open as usize, close as usize).wrapping_mul(1u64.wrapping_sub(1 << 32));
        // SAFETY: at least one token, one word.
        unsafe { self.write(span.wrapping_add(Word::fitting(tag::STRING, 1, 0).0)) };
        true
    }

    /// If a number is next, consumes and queues it. It ends at the token after it.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> bool {
        let Some(span) = self.tokens.take::<1, 2>(&[NUMBER], 0) else { return false };
        self.hot_stack.count(1);
        // SAFETY: one token, one number.
        unsafe { self.queue(span) };
        true
    }

    /// If four numbers are next, each with its comma, consumes and queues them.
    #[inline(always)]
    pub(crate) fn four_numbers(&mut self) -> bool {
        let Some(spans) = self.tokens.take::<8, 8>(b"0,0,0,0,", 0) else { return false };
        self.hot_stack.count(4);
        // SAFETY: eight tokens, four numbers.
        unsafe { self.queue(spans) };
        true
    }

    /// If an array of two numbers is next, such as a coordinate, consumes and writes all of it.
    #[inline(always)]
    pub(crate) fn number_pair(&mut self) -> bool {
        let Some([start, a, b, c, end]) = self.tokens.take(b"[0,0]", 0) else { return false };
        self.hot_stack.count(1);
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
    pub(crate) fn literal(&mut self) -> bool {
        let literal = &LITERALS[usize::from(self.tokens.kind()) >> 3 & 3];
        let mut tokens = self.tokens;
        let Some([start, end]) = tokens.take(&[literal.first], 0) else { return false };
        if end - start != literal.len.into()
            || self.input[..end as usize].last_chunk() != Some(&literal.last_four)
        {
            return false;
        }
        self.tokens = tokens;
        self.hot_stack.count(1);
        // SAFETY: one token, one word.
        unsafe { self.write(u64::from(start) | u64::from(literal.high_half) << 32) };
        true
    }

    /// If `NaN` or `Infinity` is next, consumes and writes it.
    #[inline(always)]
    pub(crate) fn non_finite(&mut self) -> bool {
        let mut tokens = self.tokens;
        let first = if tokens.kind() == b'N' { b"N" } else { b"I" };
        let Some([start, end]) = tokens.take(first, 0) else { return false };
        let Some(bits) = self.input.get(start as usize..end as usize).and_then(non_finite) else {
            return false;
        };
        self.tokens = tokens;
        self.hot_stack.count(1);
        // SAFETY: one token, two words.
        unsafe {
            self.write(Word::fitting(tag::F64, end - start, start).0);
            self.write(bits);
        }
        true
    }

    /// If an empty container is next, consumes and writes it.
    #[inline(always)]
    pub(crate) fn empty(&mut self, container: Container) -> bool {
        let Some([start, end]) = self.tokens.take(&container.brackets(), 0) else { return false };
        let curly = container as u8;
        self.hot_stack.count(1);
        // SAFETY: two tokens, two words.
        unsafe {
            self.write(Word::fitting(tag::ARRAY + curly, 0, 2).0);
            self.write(Word::fitting(tag::ARRAY_END + curly, end - start, end).0);
        }
        true
    }

    /// If its opening bracket is next, consumes it and enters a container. The stack must not be
    /// full.
    #[inline(always)]
    pub(crate) fn open(&mut self, container: Container) {
        let [opener, closer] = container.brackets();
        if let Some([start]) = self.tokens.take(&[opener], 0) {
            self.hot_stack.count(1);
            self.hot_stack.push(closer, self.slot(), start);
            // SAFETY: one token, one word.
            unsafe { self.write(Word::fitting(tag::OPEN_ARRAY + container as u8, 0, start).0) };
        }
    }

    /// If its closing bracket is next, consumes it and finishes the innermost container.
    #[inline(always)]
    pub(crate) fn close(&mut self, container: Container) -> bool {
        let Some([end]) = self.tokens.take(&[container.brackets()[1]], 0) else { return false };
        let (frame, items) = self.hot_stack.pop();
        let closed = Closed::new(matches!(container, Container::Object), frame.start, end, items);
        debug_assert!(frame.slot < self.slot());
        // SAFETY: one token, at most two words. `open` wrote the word at the frame's slot, and
        // whoever drops words between batches tells the stack: see `Draft::drop_words`.
        unsafe {
            self.write(closed.end.0);
            if let Some(second) = closed.long_end {
                self.write(second);
            }
            let first = self.tape.start.add(frame.slot as usize);
            first.write(closed.first(self.next_word.offset_from_unsigned(first)).0);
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

/// A kind of container. Its number is the step from an array's tags to its own.
#[derive(Clone, Copy)]
pub(crate) enum Container {
    Array,
    Object,
}

impl Container {
    #[inline(always)]
    fn brackets(self) -> [u8; 2] {
        match self {
            Container::Array => *b"[]",
            Container::Object => *b"{}",
        }
    }
}
