//! Stage 1: finding the tokens of the input, 64 bytes at a time.
//!
//! Tokens are the operators, both quotes of a string, and both edges of a number or literal.
//! Inside a string, the backslash that starts an escape is a token, and so is a control byte.
//! Stage 2 therefore never searches the input for the end of anything.
//!
//! Bytes go through `classify`, `masks`, `simd::extract` into `tokens`, and `utf8`, driven by `stripes`
//! or `blocks`. All that one block must know of the one before is three bits, so scanning can stop
//! after any byte and never goes back.
//!
//! The tape relies on one promise, which no caller of [`Scanner`] can break: tokens ascend, each is
//! the start of a character whose first byte gives its kind, and the text between them is UTF-8.

mod blocks;
mod classify;
mod masks;
mod spaces;
mod stripes;
mod tokens;
mod utf8;

use std::ops::Range;

use classify::Classify;
use masks::Carries;
pub(crate) use tokens::{MAX_TOKENS, TokenReader, Tokens};

use crate::simd::portable::Portable;
use crate::simd::{CHUNK, STRIPE, Simd};

/// The most input that one batch covers.
const LONGEST_BATCH: usize = 1 << 20;

/// With fewer stripes than this, the work saved does not make up for the wait.
const FEWEST_STRIPES: usize = 2;

/// Bytes, and whether their type has already vouched for their UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    bytes: &'a [u8],
    is_utf8: bool,
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.bytes
    }
}

impl<'a> From<&'a [u8]> for Input<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Input { bytes, is_utf8: false }
    }
}

impl<'a> From<&'a str> for Input<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        Input { bytes: text.as_bytes(), is_utf8: true }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Scanner {
    carries: Carries,
    scanned: usize,
    unfinished_scalar: Option<usize>,
    invalid_utf8: Option<usize>,
}

impl Scanner {
    #[inline]
    pub(crate) fn starting_at(offset: usize) -> Self {
        Scanner { scanned: offset, ..Scanner::default() }
    }

    /// The same, between two characters of a string.
    pub(crate) fn inside_string_at(offset: usize) -> Self {
        let carries = Carries { strings: !0, ..Carries::default() };
        Scanner { carries, ..Scanner::starting_at(offset) }
    }

    /// The offset up to which input has been read.
    #[inline]
    pub(crate) fn scanned(&self) -> usize {
        self.scanned
    }

    /// The start of a number or literal whose end is still to come. Stage 2 has not seen it.
    #[inline]
    pub(crate) fn unfinished_scalar(&self) -> Option<usize> {
        self.unfinished_scalar
    }

    /// The offset of invalid UTF-8, if any. No token follows it, and scanning has ended.
    #[inline]
    pub(crate) fn invalid_utf8(&self) -> Option<usize> {
        self.invalid_utf8
    }

    /// The same, for the last bytes of an input that has ended: the vector screen needs the byte
    /// after an invalid one.
    pub(crate) fn invalid_utf8_at_end(&self, input: &[u8]) -> Option<usize> {
        utf8::first_invalid(input, self.scanned..self.scanned)
    }

    /// The end of the whole, valid characters that have been read.
    pub(crate) fn valid_end(&self, input: &[u8]) -> usize {
        self.invalid_utf8.unwrap_or_else(|| utf8::without_cut_character(&input[..self.scanned]))
    }

    /// The first byte of input that it may still read.
    pub(crate) fn first_needed(&self) -> usize {
        let context = self.scanned.saturating_sub(utf8::LOOK_BEHIND);
        self.unfinished_scalar.map_or(context, |start| start.min(context))
    }

    /// Follows the input as it loses `count` bytes from before [`first_needed`](Self::first_needed).
    pub(crate) fn rebase(&mut self, count: usize) {
        self.scanned -= count;
        for offset in self.unfinished_scalar.iter_mut().chain(&mut self.invalid_utf8) {
            *offset = offset.saturating_sub(count);
        }
    }

    /// Scans at most `bytes` more of `input`, until `tokens` holds a batch. With `LINES`, line
    /// feeds are tokens. With `is_last`, the end of the input ends a number or literal.
    #[inline(always)]
    pub(crate) fn scan<const LINES: bool>(
        &mut self,
        simd: impl Scan,
        input: &[u8],
        bytes: usize,
        is_last: bool,
        tokens: &mut Tokens,
    ) {
        tokens.clear();
        if let Some(start) = self.unfinished_scalar.take() {
            tokens.push(input[start], start);
        }
        let limit = input.len().min(self.scanned.saturating_add(bytes.min(LONGEST_BATCH)));
        while self.scanned < limit && !tokens.is_full() && self.invalid_utf8.is_none() {
            let (chunk, found) = (self.scanned..limit.min(self.scanned + CHUNK), tokens.len());
            self.scan_chunk::<LINES>(simd, input, chunk, tokens);
            // A whole chunk of one string is likely to be followed by more of the same.
            let is_in_string = (self.carries.strings & !self.carries.escapes) >> 63 == 1;
            let is_valid = self.invalid_utf8.is_none() && !utf8::runs_on(input, self.scanned);
            if tokens.len() == found && is_in_string && is_valid {
                self.scanned += simd.plain_ascii_len(&input[self.scanned..limit]);
            }
        }
        if let Some(offset) = self.invalid_utf8 {
            tokens.drop_after(offset);
        } else if self.carries.scalars >> 63 == 1 && !is_last {
            self.unfinished_scalar = tokens.pop();
        }
        // A scalar that ends in anything but valid ASCII is made empty, which stage 2 refuses.
        let ends_well = self.invalid_utf8.is_none() && !utf8::runs_on(input, self.scanned);
        tokens.seal(if ends_well { self.scanned } else { tokens.last_offset().unwrap_or(0) });
    }

    /// Scans all of an input of at most a chunk, of which nothing has been read. Returns false,
    /// having read nothing, unless it is plainly UTF-8 and does not end in a number or literal.
    #[inline(always)]
    pub(crate) fn scan_short(
        &mut self,
        simd: impl Scan,
        Input { bytes: input, is_utf8 }: Input<'_>,
        tokens: &mut Tokens,
    ) -> bool {
        if self.scanned > 0 || !(1..=CHUNK).contains(&input.len()) {
            return false;
        }
        tokens.clear();
        let mut carries = Carries::default();
        let is_ascii = blocks::scan::<false>(simd, (input, 0), &mut carries, tokens);
        tokens.seal(input.len());
        if (carries.scalars | carries.strings) >> 63 == 1
            || !(is_utf8 | is_ascii || simd.is_short_utf8(input))
        {
            return false;
        }
        self.scanned = input.len();
        true
    }

    /// Scans `chunk`, or its whole stripes.
    #[inline(always)]
    fn scan_chunk<const LINES: bool>(
        &mut self,
        simd: impl Scan,
        input: &[u8],
        chunk: Range<usize>,
        tokens: &mut Tokens,
    ) {
        let (Range { start, end }, carries) = (chunk, &mut self.carries);
        let non_ascii_stripes;
        (self.scanned, non_ascii_stripes) =
            match simd.scan_stripes::<LINES>(input, start..end, carries, tokens) {
                Some(scanned) => scanned,
                None if blocks::scan::<LINES>(simd, (&input[..end], start), carries, tokens) => {
                    (end, 0)
                }
                None => (end, (1 << (end - start).div_ceil(STRIPE)) - 1),
            };

        let scanned = start..self.scanned;
        let is_valid = (non_ascii_stripes == 0 && !utf8::runs_on(input, start))
            || simd.enter(
                #[inline(always)]
                || simd.is_surely_utf8(input, scanned.clone(), non_ascii_stripes),
            );
        if !is_valid {
            self.invalid_utf8 = utf8::first_invalid(input, scanned);
        }
    }
}

/// The steps that a kernel with vectors does in its own way.
pub(crate) trait Scan: Classify {
    /// Scans the whole stripes of a `chunk` of `input`, if that pays. Returns where it stopped, and
    /// one bit for each stripe that is not ASCII.
    #[inline(always)]
    fn scan_stripes<const LINES: bool>(
        self,
        _input: &[u8],
        _chunk: Range<usize>,
        _: &mut Carries,
        _: &mut Tokens,
    ) -> Option<(usize, u64)> {
        None
    }

    /// A quick screen: true only if the marked stripes of `chunk` are UTF-8.
    #[inline(always)]
    fn is_surely_utf8(self, _input: &[u8], _chunk: Range<usize>, _stripes: u64) -> bool {
        false
    }

    /// The length of a start of `text` that is ASCII, with no quote, backslash or control.
    #[inline(always)]
    fn plain_ascii_len(self, text: &[u8]) -> usize {
        classify::plain_ascii_len_by_comparing(text)
    }

    /// True only if all of a short `input` is UTF-8.
    #[inline(always)]
    fn is_short_utf8(self, input: &[u8]) -> bool {
        std::str::from_utf8(input).is_ok()
    }

    /// Appends the value at `span` of `input` without its white space, if that is quicker than
    /// copying its tokens. Returns whether it has.
    #[inline(always)]
    fn try_minify(self, _out: &mut Vec<u8>, _input: &[u8], _span: Range<usize>) -> bool {
        false
    }
}

impl Scan for Portable {}

impl<S: Simd> Scan for S {
    #[inline(always)]
    fn try_minify(self, out: &mut Vec<u8>, input: &[u8], span: Range<usize>) -> bool {
        self.enter(
            #[inline(always)]
            || spaces::append_without(self, out, input, span),
        );
        true
    }

    #[inline(always)]
    fn plain_ascii_len(self, text: &[u8]) -> usize {
        self.enter(
            #[inline(always)]
            || classify::plain_ascii_len(self, text),
        )
    }

    #[inline(always)]
    fn is_short_utf8(self, input: &[u8]) -> bool {
        self.enter(
            #[inline(always)]
            || utf8::screen_short(self, input),
        )
    }

    #[inline(always)]
    fn scan_stripes<const LINES: bool>(
        self,
        input: &[u8],
        chunk: Range<usize>,
        carries: &mut Carries,
        tokens: &mut Tokens,
    ) -> Option<(usize, u64)> {
        let start = chunk.start;
        let stripes = input[chunk].as_chunks().0.as_chunks().0;
        if stripes.len() < FEWEST_STRIPES {
            return None;
        }
        let non_ascii = self.enter(
            #[inline(always)]
            || stripes::scan::<S, LINES>(self, (stripes, start), carries, tokens),
        );
        Some((start + stripes.len() * STRIPE, non_ascii))
    }

    #[inline(always)]
    fn is_surely_utf8(self, input: &[u8], chunk: Range<usize>, stripes: u64) -> bool {
        utf8::screen(self, input, chunk, stripes)
    }
}
