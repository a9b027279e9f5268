//! Stage 1: finding the tokens of the input, 64 bytes at a time.
//!
//! Tokens are the operators, both quotes of a string, and both edges of a number or literal.
//! Inside a string, the backslash that starts an escape is a token, and so is a control byte.
//! Stage 2 therefore never searches the input for the end of anything.
//!
//! A chunk goes through short loops in turn: `classify`, `masks`, extraction, and `utf8`.
//! All that one block must know of the one before is three bits, so scanning can stop after any
//! byte and never goes back.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::backend::Backend;
use super::classify::Row;
use super::masks::{self, Carries};
use super::raw::Tokens;
use super::utf8;
use crate::simd::{BLOCK, CHUNK, CHUNK_ROWS, Chunk, ROW, ROW_BLOCKS};

/// How far ahead of the scan the input is prefetched.
const PREFETCH_DISTANCE: usize = 4 * CHUNK;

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
            None if self.carries.scalar && !is_last => self.unfinished_scalar = tokens.pop(),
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
        let mut rows = ArrayVec::<Row, CHUNK_ROWS>::new();
        let mut non_ascii_rows = 0;
        for (index, start) in range.clone().step_by(ROW).enumerate() {
            rows.push(Row::default());
            let is_ascii =
                classify_row::<LINES>(simd, &input[..range.end], start, &mut rows[index]);
            non_ascii_rows |= u64::from(!is_ascii) << index;
        }

        let mut masks = ArrayVec::new();
        let last = (range.len() - 1) % ROW;
        self.carries =
            masks::find_tokens::<_, LINES>(simd, &rows, (self.carries, last), &mut masks);
        let bytes = &input[range.clone()];
        let chunk = Chunk { start: range.start as u32, bytes, masks: &masks };
        simd.enter(
            #[inline(always)]
            || tokens.extend(simd, &chunk),
        );

        let runs_on = input[..range.start].last().is_some_and(|byte| !byte.is_ascii());
        let is_ascii = non_ascii_rows == 0 && !runs_on;
        if is_ascii
            || simd.enter(
                #[inline(always)]
                || simd.is_surely_utf8(input, range.clone(), non_ascii_rows),
            )
        {
            return None;
        }
        utf8::locate_fault(input, range)
    }
}

/// Classifies up to a row of `input` from `start` on. Returns true only if those bytes are ASCII.
#[inline(always)]
fn classify_row<const LINES: bool>(
    simd: impl Backend,
    input: &[u8],
    start: usize,
    row: &mut Row,
) -> bool {
    let (blocks, tail) = input[start..].as_chunks::<BLOCK>();
    if let Some(blocks) = blocks.first_chunk::<ROW_BLOCKS>() {
        for lane in 0..ROW_BLOCKS {
            simd.prefetch(blocks[lane].as_ptr().wrapping_add(PREFETCH_DISTANCE));
            simd.classify::<LINES>(&blocks[lane], row, lane);
        }
        return simd.is_ascii(blocks);
    }
    for (lane, block) in blocks.iter().enumerate() {
        simd.classify::<LINES>(block, row, lane);
    }
    if tail.is_empty() {
        return simd.is_ascii(blocks);
    }
    // Reading some bytes again is cheaper than copying the tail into a padded block.
    let mut padded = [0; BLOCK];
    let last_block = input.last_chunk().unwrap_or_else(|| {
        padded[BLOCK - input.len()..].copy_from_slice(input);
        &padded
    });
    simd.classify::<LINES>(last_block, row, blocks.len());
    row.drop_first_bytes(blocks.len(), BLOCK - tail.len());
    simd.is_ascii(blocks) && simd.is_ascii(std::slice::from_ref(last_block))
}
