//! Sorting bytes into the classes that stage 1 reasons about.
//!
//! Getting bits out of a vector is the costly part, so seven classes share three masks:
//!
//! ```text
//!                    exact  folded  visible
//! space                1      1        0
//! tab, CR, LF          1      0        0
//! quote                1      1        1
//! backslash            1      0        1
//! { } [ ] : ,          0      1        1
//! other control        0    either     0
//! anything else        0      0        1
//! ```

use crate::simd::{Block, Lanes, RowMask, Simd};

/// The bytes of the `exact` mask. No two share a low nibble.
const EXACT: &[u8] = b" \t\n\r\"\\";

/// The bytes of the `folded` mask, once [`FOLD`] is set. No two share a low nibble.
const FOLDED: &[u8] = b" \"{}:,";

/// Setting this bit turns square brackets into curly ones.
const FOLD: u8 = 0x20;

/// The masks of eight blocks.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Row {
    exact: RowMask,
    folded: RowMask,
    visible: RowMask,
    pub line_feed: RowMask,
}

/// One bit per byte of a row, whether or not the byte is inside a string.
pub(super) struct Classes<V> {
    pub quote: V,
    pub backslash: V,
    /// `{ } [ ] : ,` and a few control bytes, which stage 2 refuses.
    pub operator: V,
    /// What ends a number or literal: operators, whitespace and quotes.
    pub delimiter: V,
    pub control: V,
}

impl Row {
    /// Shifts the first `count` bytes, at least one, out of a lane.
    #[inline(always)]
    pub(super) fn drop_first_bytes(&mut self, lane: usize, count: usize) {
        for mask in [&mut self.exact, &mut self.folded, &mut self.visible, &mut self.line_feed] {
            mask[lane] >>= count;
        }
    }

    #[inline(always)]
    pub(super) fn classes<L: Lanes>(&self, s: L) -> Classes<L::Vector> {
        let (exact, folded) = (s.join_lanes(self.exact), s.join_lanes(self.folded));
        let visible = s.join_lanes(self.visible);
        let (both, only_exact) = (s.and(exact, folded), s.and_not(exact, folded));
        Classes {
            quote: s.and(both, visible),
            backslash: s.and(only_exact, visible),
            operator: s.and_not(folded, exact),
            delimiter: s.or(folded, s.and_not(exact, visible)),
            control: s.xor(s.or(both, visible), s.splat(!0)),
        }
    }
}

/// A table in which a byte finds itself, by its low nibble, only if it is in `set`.
const fn nibble_table(set: &[u8]) -> [u8; 16] {
    // Zero equals no byte that looks it up: slot 0 holds the space.
    let mut table = [0; 16];
    let mut i = 0;
    while i < set.len() {
        table[(set[i] & 15) as usize] = set[i];
        i += 1;
    }
    table
}

#[inline(always)]
pub(super) fn with_vectors<S: Simd, const LINES: bool>(
    s: S,
    block: &Block,
    row: &mut Row,
    lane: usize,
) {
    let bytes = s.load(block);
    let folded = s.or(bytes, s.splat_byte(FOLD));
    s.store_equal(bytes, s.lookup(const { nibble_table(EXACT) }, bytes), &mut row.exact[lane]);
    s.store_equal(folded, s.lookup(const { nibble_table(FOLDED) }, bytes), &mut row.folded[lane]);
    s.store_above(bytes, b' ', &mut row.visible[lane]);
    if LINES {
        s.store_equal(bytes, s.splat_byte(b'\n'), &mut row.line_feed[lane]);
    }
}

/// The same in plain Rust: one byte of flags per input byte, then a bit-matrix transpose.
#[inline(always)]
pub(super) fn with_words<const LINES: bool>(block: &Block, row: &mut Row, lane: usize) {
    let one_of = |set: &[u8], byte| set.iter().fold(false, |found, &b| found | (b == byte));
    let mut flags = [0; 64];
    for (flags, &byte) in flags.iter_mut().zip(block) {
        *flags = u8::from(one_of(EXACT, byte))
            | u8::from(one_of(FOLDED, byte | FOLD)) << 1
            | u8::from(byte > b' ') << 2
            | u8::from(LINES && byte == b'\n') << 3;
    }
    let mask = |bit: u32| {
        let mut mask = [0; 8];
        for (mask, eight) in mask.iter_mut().zip(flags.as_chunks().0) {
            // The product's top byte collects the low bit of each of the eight bytes.
            let low_bits = u64::from_le_bytes(*eight) >> bit & 0x0101_0101_0101_0101;
            *mask = (low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        u64::from_le_bytes(mask)
    };
    (row.exact[lane], row.folded[lane], row.visible[lane]) = (mask(0), mask(1), mask(2));
    if LINES {
        row.line_feed[lane] = mask(3);
    }
}
