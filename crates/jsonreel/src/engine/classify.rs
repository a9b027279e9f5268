//! Sorting the 64 bytes of a block into the classes that stage 1 reasons about.

use crate::simd::{Block, Simd};

/// One bit per byte of a block, whether or not the byte is inside a string.
pub(super) struct Classes {
    pub quote: u64,
    pub backslash: u64,
    /// `{ } [ ] : ,`
    pub operator: u64,
    pub whitespace: u64,
    pub control: u64,
    pub line_feed: u64,
    pub is_ascii: bool,
}

/// Setting this bit turns square brackets into curly ones. It also makes operators of the
/// control bytes 0x0C and 0x1A, which is harmless: stage 2 accepts no such token.
const FOLD: u8 = 0x20;
const OPERATORS: [u8; 4] = *b"{}:,";
const WHITESPACE: [u8; 4] = *b" \t\n\r";
const LAST_CONTROL: u8 = 0x1F;

/// A table in which a byte finds itself, by its low nibble, only if it is in `set`.
const fn nibble_table(set: [u8; 4]) -> [u8; 16] {
    // Zero equals no byte that looks it up, except in slot 0.
    let mut table = [0; 16];
    table[0] = 1;
    let mut i = 0;
    while i < set.len() {
        table[(set[i] & 15) as usize] = set[i];
        i += 1;
    }
    table
}

#[inline(always)]
pub(super) fn with_vectors<S: Simd>(simd: S, block: &Block) -> Classes {
    let bytes = simd.load(block);
    let operators = simd.lookup(const { nibble_table(OPERATORS) }, bytes);
    let whitespace = simd.lookup(const { nibble_table(WHITESPACE) }, bytes);
    Classes {
        quote: simd.bits_equal(bytes, simd.splat_byte(b'"')),
        backslash: simd.bits_equal(bytes, simd.splat_byte(b'\\')),
        operator: simd.bits_equal(simd.or(bytes, simd.splat_byte(FOLD)), operators),
        whitespace: simd.bits_equal(bytes, whitespace),
        control: simd.bits_at_most(bytes, simd.splat_byte(LAST_CONTROL)),
        line_feed: simd.bits_equal(bytes, simd.splat_byte(b'\n')),
        is_ascii: simd.is_ascii(bytes),
    }
}

/// The same in plain Rust: one byte of flags per input byte, then a bit-matrix transpose.
#[inline(always)]
pub(super) fn with_words(block: &Block) -> Classes {
    let one_of = |set: [u8; 4], byte| set.iter().fold(false, |found, &b| found | (b == byte));
    let mut flags = [0; 64];
    for (flags, &byte) in flags.iter_mut().zip(block) {
        *flags = u8::from(byte == b'"')
            | u8::from(byte == b'\\') << 1
            | u8::from(one_of(OPERATORS, byte | FOLD)) << 2
            | u8::from(one_of(WHITESPACE, byte)) << 3
            | u8::from(byte <= LAST_CONTROL) << 4
            | u8::from(byte == b'\n') << 5;
    }
    let class = |bit: u32| {
        let mut mask = [0; 8];
        for (mask, eight) in mask.iter_mut().zip(flags.as_chunks().0) {
            // The product's top byte collects the low bit of each of the eight bytes.
            let low_bits = u64::from_le_bytes(*eight) >> bit & 0x0101_0101_0101_0101;
            *mask = (low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        u64::from_le_bytes(mask)
    };
    Classes {
        quote: class(0),
        backslash: class(1),
        operator: class(2),
        whitespace: class(3),
        control: class(4),
        line_feed: class(5),
        is_ascii: block.is_ascii(),
    }
}
