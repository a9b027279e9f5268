//! Stage 1: finding the tokens of the input, 64 bytes at a time.
//!
//! Tokens are the operators, both quotes of a string, and both edges of a number or literal.
//! Inside a string, the backslash that starts an escape is a token, and so is a control byte.
//! Stage 2 therefore never searches the input for the end of anything.
//!
//! Bytes go through `classify`, `masks`, extraction and `utf8`, driven by `rows` or `blocks`.
//! All that one block must know of the one before is three bits, so scanning can stop after any
//! byte and never goes back.

use std::ops::Range;

use super::backend::Backend;
use super::masks::Carries;
use super::raw::Tokens;
use super::{blocks, utf8};
use crate::simd::{CHUNK, ROW};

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
            let chunk = self.scanned..limit.min(self.scanned + CHUNK);
            invalid = self.scan_chunk::<LINES>(simd, input, chunk, tokens);
        }
        match invalid {
            Some(offset) => tokens.drop_after(offset),
            None if self.carries.scalars >> 63 == 1 && !is_last => {
                self.unfinished_scalar = tokens.pop()
            }
            None => {}
        }
        invalid
    }

    /// Scans `chunk`, or its whole rows. Returns the offset of invalid UTF-8, if any.
    #[inline(always)]
    fn scan_chunk<const LINES: bool>(
        &mut self,
        simd: impl Backend,
        input: &[u8],
        chunk: Range<usize>,
        tokens: &mut Tokens,
    ) -> Option<usize> {
        let (Range { start, end }, carries) = (chunk, &mut self.carries);
        let non_ascii_rows;
        (self.scanned, non_ascii_rows) =
            match simd.scan_rows::<LINES>(input, start..end, carries, tokens) {
                Some(scanned) => scanned,
                None if blocks::scan::<_, LINES>(simd, (&input[..end], start), carries, tokens) => {
                    (end, 0)
                }
                None => (end, (1 << (end - start).div_ceil(ROW)) - 1),
            };

        let scanned = start..self.scanned;
        let runs_on = input[..start].last().is_some_and(|byte| !byte.is_ascii());
        let is_valid = (non_ascii_rows == 0 && !runs_on)
            || simd.enter(
                #[inline(always)]
                || simd.is_surely_utf8(input, scanned.clone(), non_ascii_rows),
            );
        if is_valid { None } else { utf8::locate_fault(input, scanned) }
    }
}
