//! The steps whose best form depends on whether the processor has vectors.

use std::ops::Range;

use super::classify::{self, Row};
use super::number::{self, BadNumber};
use super::raw::QueuedNumbers;
use super::utf8;
use crate::simd::portable::Portable;
use crate::simd::{Block, Lanes, Simd};

pub(super) trait Backend: Lanes {
    /// Fills one lane of `row`. Line feeds are marked only with `LINES`.
    fn classify<const LINES: bool>(self, block: &Block, row: &mut Row, lane: usize);

    /// A hint that `address` will be read soon.
    fn prefetch(self, address: *const u8);

    fn is_ascii(self, blocks: &[Block]) -> bool;

    /// A quick screen: true only if the marked rows of `chunk` are UTF-8.
    fn is_surely_utf8(self, input: &[u8], chunk: Range<usize>, rows: u64) -> bool;

    /// Writes the words of every number, and returns the first that is invalid.
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber>;
}

impl<S: Simd> Backend for S {
    #[inline(always)]
    fn classify<const LINES: bool>(self, block: &Block, row: &mut Row, lane: usize) {
        classify::with_vectors::<S, LINES>(self, block, row, lane);
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        Simd::prefetch(self, address);
    }

    #[inline(always)]
    fn is_ascii(self, blocks: &[Block]) -> bool {
        let mut any = self.splat(0);
        for block in blocks {
            any = self.or(any, self.load(block));
        }
        self.non_ascii(any) == 0
    }

    #[inline(always)]
    fn is_surely_utf8(self, input: &[u8], chunk: Range<usize>, rows: u64) -> bool {
        utf8::screen(self, input, chunk, rows)
    }

    #[inline(always)]
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber> {
        number::vector::convert_all(self, numbers)
    }
}

impl Backend for Portable {
    #[inline(always)]
    fn classify<const LINES: bool>(self, block: &Block, row: &mut Row, lane: usize) {
        classify::with_words::<LINES>(block, row, lane);
    }

    #[inline(always)]
    fn prefetch(self, _: *const u8) {}

    #[inline(always)]
    fn is_ascii(self, blocks: &[Block]) -> bool {
        blocks.as_flattened().is_ascii()
    }

    #[inline(always)]
    fn is_surely_utf8(self, _: &[u8], _: Range<usize>, _: u64) -> bool {
        false
    }

    #[inline(always)]
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber> {
        let mut earliest = None;
        while numbers.len() > 0 {
            number::scalar::convert_next(numbers, &mut earliest);
        }
        earliest
    }
}
