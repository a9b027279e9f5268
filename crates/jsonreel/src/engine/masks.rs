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

use super::classify::Row;
use crate::simd::{BLOCK, Lanes};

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

/// The masks of the last row, whose final bits are its [`Carries`].
pub(super) struct RowCarries<L: Lanes> {
    s: L,
    escapes: L::Vector,
    in_string: L::Vector,
    scalar: L::Vector,
    /// The final bit of `in_string`, spread over a word.
    string_is_open: u64,
}

impl<L: Lanes> RowCarries<L> {
    #[inline(always)]
    pub(super) fn new(s: L, carries: Carries) -> Self {
        let [escape, string, scalar] = [carries.escape, carries.string, carries.scalar]
            .map(|bit| u64::from(bit).wrapping_neg());
        let (escapes, in_string) = (s.splat(escape), s.splat(string));
        RowCarries { s, escapes, in_string, scalar: s.splat(scalar), string_is_open: string }
    }

    /// The carries if the input stops after this byte of the last row.
    #[inline(always)]
    pub(super) fn after_byte(&self, byte: usize) -> Carries {
        let (s, lane) = (self.s, byte / BLOCK);
        let to_top = s.splat((BLOCK - 1 - byte % BLOCK) as u64);
        Carries {
            escape: s.sign_bits(s.shift_left(self.escapes, to_top)) >> lane & 1 == 1,
            string: s.sign_bits(s.shift_left(self.in_string, to_top)) >> lane & 1 == 1,
            scalar: s.sign_bits(s.shift_left(self.scalar, to_top)) >> lane & 1 == 1,
        }
    }

    /// The tokens of the next row. With `LINES`, line feeds are tokens.
    #[inline(always)]
    pub(super) fn tokens<const LINES: bool>(&mut self, row: &Row) -> L::Vector {
        let (s, classes) = (self.s, row.classes(self.s));
        let escaped = self.find_escapes(classes.backslash);
        let quotes = s.and_not(classes.quote, escaped);
        self.find_strings(quotes);

        let scalar = s.xor(s.or(classes.delimiter, self.in_string), s.splat(!0));
        let after_scalar = s.or(s.add(scalar, scalar), self.carried_in(self.scalar, scalar));
        self.scalar = scalar;

        let mut outside = classes.operator;
        if LINES {
            outside = s.or(outside, s.join_lanes(row.line_feed));
        }
        let inside = s.or(self.escapes, classes.control);
        let by_side = s.or(s.and(inside, self.in_string), s.and_not(outside, self.in_string));
        s.or(s.or(quotes, by_side), s.xor(scalar, after_scalar))
    }

    /// In each lane's lowest bit, the top bit of the lane before it.
    #[inline(always)]
    fn carried_in(&self, last_row: L::Vector, row: L::Vector) -> L::Vector {
        self.s.shift_right(self.s.previous_lanes(last_row, row), self.s.splat(63))
    }

    /// Finds the backslashes that start an escape, and returns the bytes that they escape.
    #[inline(always)]
    fn find_escapes(&mut self, backslashes: L::Vector) -> L::Vector {
        let s = self.s;
        // A backslash that is escaped from the lane before is rare. Assume that there is none,
        // and otherwise repeat: each round settles at least one more lane.
        let mut assumed = s.splat(0);
        loop {
            let escapes = run_starts(s, s.and_not(backslashes, assumed));
            let carried = self.carried_in(self.escapes, escapes);
            let found = s.and(carried, backslashes);
            if s.is_zero(s.xor(found, assumed)) {
                self.escapes = escapes;
                return s.or(s.add(escapes, escapes), carried);
            }
            assumed = found;
        }
    }

    /// Marks each string from its opening quote up to, but without, its closing one.
    #[inline(always)]
    fn find_strings(&mut self, quotes: L::Vector) {
        let s = self.s;
        let if_starting_outside = s.prefix_xor(quotes);
        // The same again across lanes, on one bit for each: whether its quotes are odd.
        let mut odd = u64::from(s.sign_bits(if_starting_outside));
        for shift in [1, 2, 4] {
            odd ^= odd << shift;
        }
        let starts_inside = odd << 1 ^ self.string_is_open;
        self.string_is_open = (starts_inside >> 8 & 1).wrapping_neg();

        let lane_bits = s.join_lanes([1, 2, 4, 8, 16, 32, 64, 128]);
        let flipped = s.equal(s.and(s.splat(starts_inside), lane_bits), lane_bits);
        self.in_string = s.xor(if_starting_outside, flipped);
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
