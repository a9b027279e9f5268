//! Stage 1: finding the tokens of the input, 64 bytes at a time.
//!
//! Tokens are the operators, both quotes of a string, and both edges of a number or literal.
//! Inside a string, the backslash that starts an escape is a token, and so is a control byte.
//! Stage 2 therefore never searches the input for the end of anything.
//!
//! ```text
//! input      {"a\"b": 120 ,"c":null}
//! escapes    ...1...................
//! quotes     .1....1.......1.1......
//! in string  .11111........11.......
//! scalar     .........111......1111.
//! tokens     11.1..11.1..111.111...1
//! ```
//!
//! All that one block must know of the one before is three bits, so scanning can stop after any
//! byte and never goes back.

use std::ops::Range;

use super::backend::Backend;
use super::classify::Classes;
use super::raw::Tokens;
use super::utf8;
use crate::simd::{BLOCK, CHUNK, CHUNK_BLOCKS, Chunk};

/// How far ahead of the scan the input is prefetched.
const PREFETCH_DISTANCE: usize = CHUNK;

/// What the last byte scanned means for the next one.
#[derive(Clone, Copy, Default)]
struct Carries {
    /// 1 if it started an escape.
    escape: u64,
    /// All ones if it left a string open.
    string: u64,
    /// 1 if it was part of a number or literal.
    scalar: u64,
}

impl Carries {
    /// Returns the tokens of a block whose last byte of input is at bit `last`.
    #[inline(always)]
    fn tokens<const LINES: bool>(&mut self, simd: impl Backend, of: &Classes, last: usize) -> u64 {
        let escapes = escape_starts(of.backslash & !self.escape);
        let quotes = of.quote & !(escapes << 1 | self.escape);
        let in_string = simd.prefix_xor(quotes) ^ self.string;
        let scalar = !(of.operator | of.whitespace | quotes | in_string);
        let scalar_edges = scalar ^ (scalar << 1 | self.scalar);
        *self = Carries {
            escape: escapes >> last & 1,
            string: (in_string as i64 >> 63) as u64,
            scalar: scalar >> last & 1,
        };
        let outside = if LINES { of.operator | of.line_feed } else { of.operator };
        let inside = escapes | of.control;
        quotes | scalar_edges | (inside & in_string) | (outside & !in_string)
    }
}

/// The first, third, fifth... backslash of each run.
///
/// Subtracting a run from odd bits borrows along it, which leaves a pattern that alternates
/// from the run's own first bit, whether that is odd or even.
///
/// ```text
/// backslashes  .111..11..1111
/// starts       .1.1..1...1.1.
/// ```
#[inline(always)]
fn escape_starts(backslashes: u64) -> u64 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    ((backslashes << 1 | ODD).wrapping_sub(backslashes) ^ ODD) & backslashes
}

#[derive(Default)]
pub(super) struct Scanner {
    carries: Carries,
    /// The bytes of input scanned so far.
    pub scanned: usize,
    /// The start of a number or literal whose end is still to come. Stage 2 has not seen it.
    pub unfinished_scalar: Option<usize>,
}

impl Scanner {
    pub(super) fn starting_at(offset: usize) -> Self {
        Scanner { scanned: offset, ..Scanner::default() }
    }

    /// Scans towards `limit` until `tokens` holds a batch. With `LINES`, line feeds are tokens.
    /// With `is_last`, the end of the input ends a number or literal.
    ///
    /// Returns the offset of invalid UTF-8, if any. No token follows it.
    #[inline(always)]
    pub(super) fn scan<const LINES: bool>(
        &mut self,
        simd: impl Backend,
        input: &[u8],
        limit: usize,
        is_last: bool,
        tokens: &mut Tokens,
    ) -> Option<usize> {
        if let Some(start) = self.unfinished_scalar.take() {
            tokens.push(input[start], start);
        }
        let mut invalid = None;
        while self.scanned < limit && !tokens.is_full() && invalid.is_none() {
            let range = self.scanned..limit.min(self.scanned + CHUNK);
            self.scanned = range.end;
            invalid = self.scan_chunk::<LINES>(simd, input, range, tokens);
        }
        match invalid {
            Some(offset) => tokens.drop_after(offset),
            None if self.carries.scalar == 1 && !is_last => self.unfinished_scalar = tokens.pop(),
            None => {}
        }
        invalid
    }

    #[inline(always)]
    fn scan_chunk<const LINES: bool>(
        &mut self,
        simd: impl Backend,
        input: &[u8],
        range: Range<usize>,
        tokens: &mut Tokens,
    ) -> Option<usize> {
        let (whole, rest) = input[range.clone()].as_chunks::<BLOCK>();
        let mut tail = [b' '; BLOCK];
        if !rest.is_empty() {
            tail[..rest.len()].copy_from_slice(rest);
        }

        let mut carries = self.carries;
        let mut masks = [0; CHUNK_BLOCKS];
        let (mut occupied, mut non_ascii) = (0, 0);
        for (index, (block, mask)) in whole.iter().zip(&mut masks).enumerate() {
            simd.prefetch(block.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            let classes = simd.classify(block);
            *mask = carries.tokens::<LINES>(simd, &classes, BLOCK - 1);
            occupied |= u64::from(*mask != 0) << index;
            non_ascii |= u64::from(!classes.is_ascii) << index;
        }
        if !rest.is_empty() {
            let classes = simd.classify(&tail);
            // The padding must not pass for the end of a scalar.
            let real = (1 << rest.len()) - 1;
            masks[whole.len()] = carries.tokens::<LINES>(simd, &classes, rest.len() - 1) & real;
            occupied |= 1 << whole.len();
            non_ascii |= u64::from(!classes.is_ascii) << whole.len();
        }
        self.carries = carries;

        let start = range.start as u32;
        tokens.extend(simd, &Chunk { start, whole, tail: &tail, masks: &masks, occupied });

        // A character may run on from the chunk before.
        non_ascii |= u64::from(input[..range.start].last().is_some_and(|byte| !byte.is_ascii()));
        if non_ascii == 0 || simd.is_surely_utf8(input, range.start, non_ascii) {
            return None;
        }
        utf8::locate_fault(input, range)
    }
}
