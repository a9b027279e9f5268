//! From classes to tokens, for eight blocks at once: each 64-bit lane is one block's mask.
//!
//! ```text
//! input      {"a\"b": 120 ,"c":null}
//! escapes    ...1...................
//! quotes     .1....1.......1.1......
//! in string  .11111........11.......
//! scalar     .........111......1111.
//! tokens     11.1..11.1..111.111...1
//! ```

use arrayvec::ArrayVec;

use super::classify::Row;
use crate::simd::{BLOCK, CHUNK_ROWS, Lanes, ROW, ROW_BLOCKS, RowMask};

/// All that the last byte scanned means for the next one.
#[derive(Clone, Copy, Default)]
pub(super) struct Carries {
    /// It started an escape.
    escape: bool,
    /// It left a string open.
    string: bool,
    /// It was part of a number or literal.
    pub scalar: bool,
}

/// What can be told of a row without knowing which of its blocks start inside a string.
#[derive(Clone, Copy)]
struct Quoted<V> {
    /// The backslashes that start an escape.
    escapes: V,
    /// The quotes that are not escaped.
    quotes: V,
    /// Each string from its opening quote up to its closing one, if its block starts outside any.
    strings: V,
}

/// Appends the tokens of `rows` to `tokens`, and returns the carries after byte `last` of the last
/// row. With `LINES`, line feeds are tokens.
///
/// It takes two short loops, because one would spend its time waiting for its own results.
#[inline(always)]
pub(super) fn find_tokens<L: Lanes, const LINES: bool>(
    s: L,
    rows: &[Row],
    (carries, last): (Carries, usize),
    tokens: &mut ArrayVec<RowMask, CHUNK_ROWS>,
) -> Carries {
    let mut quoted = ArrayVec::<_, CHUNK_ROWS>::new();
    let mut escapes = s.splat(u64::from(carries.escape) << 63);
    // One bit for each block: whether its quotes are odd in number.
    let mut odd = 0;
    for (index, row) in rows.iter().enumerate() {
        let classes = row.classes(s);
        let escaped;
        (escapes, escaped) = find_escapes(s, escapes, classes.backslash);
        let quotes = s.and_not(classes.quote, escaped);
        let strings = s.prefix_xor(quotes);
        odd |= u64::from(s.sign_bits(strings)) << (index * ROW_BLOCKS);
        quoted.push(Quoted { escapes, quotes, strings });
    }

    let mut starts_inside = odd << 1 | u64::from(carries.string);
    for shift in [1, 2, 4, 8, 16, 32] {
        starts_inside ^= starts_inside << shift;
    }
    let (starts_inside, mut lane_bits) = (s.splat(starts_inside), s.join_lanes(LANE_BITS));

    let (mut in_string, mut scalar) = (s.splat(0), s.splat(u64::from(carries.scalar) << 63));
    for (row, quoted) in rows.iter().zip(&quoted) {
        let classes = row.classes(s);
        in_string = s.xor(quoted.strings, s.equal(s.and(starts_inside, lane_bits), lane_bits));
        lane_bits = s.shift_left(lane_bits, s.splat(ROW_BLOCKS as u64));

        let last_scalar = scalar;
        scalar = s.xor(s.or(classes.delimiter, in_string), s.splat(!0));
        let after_scalar = s.or(s.add(scalar, scalar), carried_in(s, last_scalar, scalar));

        let mut outside = classes.operator;
        if LINES {
            outside = s.or(outside, s.join_lanes(row.line_feed));
        }
        let inside = s.or(quoted.escapes, classes.control);
        let by_side = s.or(s.and(inside, in_string), s.and_not(outside, in_string));
        tokens.push(s.split_lanes(s.or(s.or(quoted.quotes, by_side), s.xor(scalar, after_scalar))));
    }
    if let Some(tokens) = tokens.last_mut().filter(|_| last < ROW - 1) {
        // What follows the last byte is not input.
        let ends = s.join_lanes([64, 128, 192, 256, 320, 384, 448, 512]);
        let excess = s.sub(ends, s.splat(last as u64 + 1));
        let is_whole = s.sub(s.splat(0), s.shift_right(excess, s.splat(63)));
        let real = s.or(s.shift_right(s.splat(!0), excess), is_whole);
        *tokens = s.split_lanes(s.and(s.join_lanes(*tokens), real));
    }
    Carries {
        escape: bit(s, escapes, last),
        string: bit(s, in_string, last),
        scalar: bit(s, scalar, last),
    }
}

const LANE_BITS: [u64; ROW_BLOCKS] = [1, 2, 4, 8, 16, 32, 64, 128];

#[inline(always)]
fn bit<L: Lanes>(s: L, mask: L::Vector, byte: usize) -> bool {
    s.split_lanes(mask)[byte / BLOCK % ROW_BLOCKS] >> (byte % BLOCK) & 1 == 1
}

/// In each lane's lowest bit, the top bit of the lane before it.
#[inline(always)]
fn carried_in<L: Lanes>(s: L, last_row: L::Vector, row: L::Vector) -> L::Vector {
    s.shift_right(s.previous_lanes(last_row, row), s.splat(63))
}

/// Returns the backslashes that start an escape, and the bytes that they escape.
#[inline(always)]
fn find_escapes<L: Lanes>(
    s: L,
    last_escapes: L::Vector,
    backslashes: L::Vector,
) -> (L::Vector, L::Vector) {
    // A backslash that is escaped from the lane before is rare. Assume that there is none, and
    // otherwise repeat: each round settles at least one more lane.
    let mut assumed = s.splat(0);
    loop {
        let escapes = run_starts(s, s.and_not(backslashes, assumed));
        let carried = carried_in(s, last_escapes, escapes);
        let found = s.and(carried, backslashes);
        if s.is_zero(s.xor(found, assumed)) {
            return (escapes, s.or(s.add(escapes, escapes), carried));
        }
        assumed = found;
    }
}

/// The first, third, fifth... bit of each run.
///
/// Subtracting a run from odd bits borrows along it, which leaves a pattern that alternates
/// from the run's own first bit, whether that is odd or even.
///
/// ```text
/// runs    .111..11..1111
/// starts  .1.1..1...1.1.
/// ```
#[inline(always)]
fn run_starts<L: Lanes>(s: L, runs: L::Vector) -> L::Vector {
    let odd = s.splat(0xAAAA_AAAA_AAAA_AAAA);
    s.and(s.xor(s.sub(s.or(s.add(runs, runs), odd), runs), odd), runs)
}
