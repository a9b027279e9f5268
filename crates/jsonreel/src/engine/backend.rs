//! The steps whose best form depends on whether the processor has vectors.

use super::classify::{self, Classes};
use super::number::{self, BadNumber};
use super::raw::QueuedNumbers;
use super::utf8;
use crate::simd::{Block, Extract, Portable, Simd};

pub(super) trait Backend: Extract {
    fn classify(self, block: &Block) -> Classes;

    /// Bit `i` of the result is the parity of bits `0..=i`.
    fn prefix_xor(self, bits: u64) -> u64;

    /// A hint that `address` will be read soon.
    fn prefetch(self, address: *const u8);

    /// A quick screen: true only if the blocks from `start` that `non_ascii` marks are UTF-8.
    fn is_surely_utf8(self, input: &[u8], start: usize, non_ascii: u64) -> bool;

    /// Writes the words of every number, and returns the first that is invalid.
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber>;
}

impl<S: Simd> Backend for S {
    #[inline(always)]
    fn classify(self, block: &Block) -> Classes {
        classify::with_vectors(self, block)
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        Simd::prefix_xor(self, bits)
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        Simd::prefetch(self, address);
    }

    #[inline(always)]
    fn is_surely_utf8(self, input: &[u8], start: usize, non_ascii: u64) -> bool {
        utf8::screen(self, input, start, non_ascii)
    }

    #[inline(always)]
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber> {
        number::vector::convert_all(self, numbers)
    }
}

impl Backend for Portable {
    #[inline(always)]
    fn classify(self, block: &Block) -> Classes {
        classify::with_words(block)
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }

    #[inline(always)]
    fn prefetch(self, _: *const u8) {}

    #[inline(always)]
    fn is_surely_utf8(self, _: &[u8], _: usize, _: u64) -> bool {
        false
    }

    #[inline(always)]
    fn convert_numbers(self, numbers: &mut QueuedNumbers<'_>) -> Option<BadNumber> {
        number::scalar::convert_while(numbers, |_| true)
    }
}
