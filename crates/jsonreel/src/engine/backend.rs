//! The steps whose best form depends on whether the processor has vectors.

use std::ops::Range;

use super::classify::{self, Planes};
use super::masks::Carries;
use super::number::{self, BadNumber};
use super::raw::{QueuedNumbers, Tokens};
use super::{rows, utf8};
use crate::simd::portable::Portable;
use crate::simd::{Block, Extract, ROW, Simd};

/// With fewer rows than this, the work saved does not make up for the wait.
const FEWEST_ROWS: usize = 2;

pub(super) trait Backend: Extract {
    /// A block's masks, and whether it is ASCII. Line feeds need be marked only with `LINES`.
    fn classify<const LINES: bool>(self, block: &Block) -> (Planes<u64>, bool);

    /// Scans the whole rows of a `chunk` of `input`, if that pays. Returns where it stopped, and
    /// one bit for each row that is not ASCII.
    fn scan_rows<const LINES: bool>(
        self,
        input: &[u8],
        chunk: Range<usize>,
        carries: &mut Carries,
        tokens: &mut Tokens,
    ) -> Option<(usize, u64)>;

    /// A quick screen: true only if the marked rows of `chunk` are UTF-8.
    fn is_surely_utf8(self, input: &[u8], chunk: Range<usize>, rows: u64) -> bool;

    /// Writes the words of every number, and returns the first that is invalid.
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber>;
}

impl<S: Simd> Backend for S {
    #[inline(always)]
    fn classify<const LINES: bool>(self, block: &Block) -> (Planes<u64>, bool) {
        let bytes = self.load(block);
        (
            classify::joined::<S, LINES>(self, classify::with_vectors(self, bytes)),
            self.is_ascii(bytes),
        )
    }

    #[inline(always)]
    fn scan_rows<const LINES: bool>(
        self,
        input: &[u8],
        chunk: Range<usize>,
        carries: &mut Carries,
        tokens: &mut Tokens,
    ) -> Option<(usize, u64)> {
        let start = chunk.start;
        let rows = input[chunk].as_chunks().0.as_chunks().0;
        if rows.len() < FEWEST_ROWS {
            return None;
        }
        let non_ascii = self.enter(
            #[inline(always)]
            || rows::scan::<S, LINES>(self, (rows, start), carries, tokens),
        );
        Some((start + rows.len() * ROW, non_ascii))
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
    fn classify<const LINES: bool>(self, block: &Block) -> (Planes<u64>, bool) {
        (classify::with_words::<LINES>(block), block.is_ascii())
    }

    #[inline(always)]
    fn scan_rows<const LINES: bool>(
        self,
        _: &[u8],
        _: Range<usize>,
        _: &mut Carries,
        _: &mut Tokens,
    ) -> Option<(usize, u64)> {
        None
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
