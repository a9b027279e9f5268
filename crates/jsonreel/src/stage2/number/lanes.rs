//! The steps that convert eight numbers at once, one in each 64-bit lane.
//!
//! A number of up to 24 characters is loaded right-aligned into `W` words, one vector per word.
//! `words[0]` holds the last eight characters, and within a word earlier characters are lower.
//!
//! ```text
//!              words[1]   words[0]
//! loaded       ":[-12.3   45678e-3
//! cleared      ....12.3   45678e-3    the sign is noted
//! no exponent  .......1   2.345678    -3 is noted
//! no point     ........   12345678    6 decimals: 12345678 * 10^(-3 - 6)
//! ```
//!
//! Whatever looks wrong, or is too long or too close to call, marks its lane as unsettled. The
//! scalar path has the last word on those, so this file only has to be sure of what it accepts.

use super::powers::{self, POWERS};
use crate::simd::Simd;

/// Characters are XORed with `'0'`, which turns digits into their values.
const fn shifted(character: u8) -> u8 {
    character ^ b'0'
}

/// Eight numbers on their way from characters to values.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd, const W: usize> {
    s: S,
    /// The characters after the sign, [`shifted`], with zeros before them. Later, the value
    /// of each word's eight digits.
    words: [S::Vector; W],
    negative: S::Vector,
    pub is_float: S::Vector,
    /// The power of ten to multiply the digits by.
    exponent: S::Vector,
    /// Not zero in a lane that is left to the scalar path.
    doubt: S::Vector,
}

impl<S: Simd, const W: usize> Lanes<S, W> {
    /// Checks how each number starts, and clears its sign and all before it.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn new(s: S, mut words: [S::Vector; W], len: S::Vector) -> Self {
        let bits = s.shift_left(len, s.splat(3));
        // The first characters, left-aligned. For each word, at most one shift is in range.
        let mut head = s.splat(0);
        for (i, &word) in words.iter().enumerate() {
            let reach = s.splat(64 * (i as u64 + 1));
            head = s.or(head, s.shift_right(word, s.sub(reach, bits)));
            if i + 1 < W {
                head = s.or(head, s.shift_left(word, s.sub(bits, reach)));
            }
        }
        let negative = s.equal(s.and(head, s.splat(0xFF)), s.splat(b'-'.into()));
        let sign_bits = s.and(negative, s.splat(8));
        let head = s.shift_right(head, sign_bits);

        // Of the characters that get past the later checks, only digits have this bit.
        let mut doubt = s.and_not(s.splat(0x10), head);
        let leading_zero = s.equal(s.and(head, s.splat(0xF0_FF)), s.splat(0x30_30));
        doubt = s.or(doubt, leading_zero);
        doubt = s.or(doubt, s.greater(len, s.splat(8 * W as u64)));

        let bits = s.sub(bits, sign_bits);
        for (i, word) in words.iter_mut().enumerate() {
            // Lengths up to 24 are in the low byte, so this subtraction stops at zero.
            let before = s.bytes_saturating_sub(s.splat(64 * (i as u64 + 1)), bits);
            *word = s.and(s.xor(*word, s.splat_byte(b'0')), s.shift_left(s.splat(!0), before));
        }
        Lanes { s, words, negative, is_float: s.splat(0), exponent: s.splat(0), doubt }
    }

    /// How many of the numbers have an exponent, whose letter alone has this bit.
    #[inline(always)]
    pub(super) fn count_exponents(&self) -> u32 {
        let s = self.s;
        s.sign_bits(s.equal(s.and(self.words[0], s.splat_byte(0x40)), s.splat(0))).count_zeros()
    }

    #[inline(always)]
    pub(super) fn non_digits(&self) -> S::Vector {
        let s = self.s;
        let mut found = s.splat(0);
        for &word in &self.words {
            found = s.or(found, s.bytes_saturating_sub(word, s.splat_byte(9)));
        }
        found
    }

    /// One bit for each number that is left to the scalar path.
    #[inline(always)]
    pub(super) fn unsettled(&self) -> u8 {
        !self.s.sign_bits(self.s.equal(self.doubt, self.s.splat(0)))
    }

    /// Takes an exponent off the end.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn remove_exponent(&mut self) {
        let (s, last) = (self.s, self.words[0]);
        let letters = s.bytes_equal(s.or(last, s.splat_byte(0x20)), s.splat_byte(shifted(b'E')));
        let absent = s.equal(letters, s.splat(0));
        // With a second letter this is too long, so a letter fails one of the digit checks.
        let tail_bits = s.sum_bytes(s.and(letters, s.splat(0x0008_1018_2028_3038)));

        let sign = s.and(s.shift_right(last, s.sub(s.splat(64), tail_bits)), s.splat(0xFF));
        let minus = s.equal(sign, s.splat(shifted(b'-').into()));
        let signed = s.or(minus, s.equal(sign, s.splat(shifted(b'+').into())));
        let digit_bits = s.sub(tail_bits, s.and(signed, s.splat(8)));
        let digits = s.and(last, s.shift_left(s.splat(!0), s.sub(s.splat(64), digit_bits)));
        let bad_length = s.or(s.equal(digit_bits, s.splat(0)), s.greater(tail_bits, s.splat(56)));
        self.doubt = s.or(self.doubt, s.and_not(bad_length, absent));
        self.doubt = s.or(self.doubt, s.bytes_saturating_sub(digits, s.splat_byte(9)));

        self.drop_last(s.and_not(s.add(tail_bits, s.splat(8)), absent));
        self.exponent = negate_where(s, minus, s.eight_digits(digits));
        self.is_float = s.xor(absent, s.splat(!0));
    }

    /// Moves the characters towards the end by `bits`, which is at most 64.
    #[inline(always)]
    fn drop_last(&mut self, bits: S::Vector) {
        let s = self.s;
        for i in 0..W {
            self.words[i] = s.shift_left(self.words[i], bits);
            if i + 1 < W {
                let carried = s.shift_right(self.words[i + 1], s.sub(s.splat(64), bits));
                self.words[i] = s.or(self.words[i], carried);
            }
        }
    }

    /// Closes up the point by moving all before it one place on. That drops one character at
    /// most, so of two points one stays, and fails the digit check.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn remove_point(&mut self) {
        let s = self.s;
        let mut marks = s.splat(0);
        for (i, &word) in self.words.iter().enumerate() {
            let places = 0x0102_0304_0506_0708 + 0x0808_0808_0808_0808 * i as u64;
            marks = s.or(
                marks,
                s.and(s.bytes_equal(word, s.splat_byte(shifted(b'.'))), s.splat(places)),
            );
        }
        // The point's place counted from the end, from 1; or 0.
        let place = s.sum_bytes(marks);
        let found = s.greater(place, s.splat(0));
        let decimals = s.sub(place, s.splat(1));
        self.is_float = s.or(self.is_float, found);
        self.exponent = s.sub(self.exponent, s.and(decimals, found));

        let kept_bits = s.shift_left(decimals, s.splat(3));
        for i in 0..W {
            let mut moved_on = s.shift_left(self.words[i], s.splat(8));
            if i + 1 < W {
                moved_on = s.or(moved_on, s.shift_right(self.words[i + 1], s.splat(56)));
            }
            let kept_here = s.bytes_saturating_sub(kept_bits, s.splat(64 * i as u64));
            self.words[i] =
                s.select(s.shift_right(s.splat(!0), kept_here), moved_on, self.words[i]);
        }
        let ends_in_point = s.equal(decimals, s.splat(0));
        self.doubt = s.or(self.doubt, s.or(ends_in_point, self.non_digits()));
    }

    /// Replaces each word by the value of its eight digits.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn sum_digits(&mut self) {
        for word in &mut self.words {
            *word = self.s.eight_digits(*word);
        }
    }

    /// The value of the last sixteen digits.
    #[inline(always)]
    fn last_sixteen(&self) -> S::Vector {
        let s = self.s;
        match self.words.get(1) {
            Some(&middle) => s.add(s.mul_halves(middle, s.splat(100_000_000)), self.words[0]),
            None => self.words[0],
        }
    }

    /// The signed integers. `-0` and those past `i64` are in doubt, unless they are floats.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn integers(&mut self) -> S::Vector {
        let s = self.s;
        let mut magnitude = self.last_sixteen();
        let mut doubt = s.splat(0);
        if let Some(&top) = self.words.get(2) {
            // 10^16 is 5^8 * 5^8 * 2^16, and each product fits the next multiplication.
            let scaled = s.mul_halves(s.mul_halves(top, s.splat(390_625)), s.splat(390_625));
            magnitude = s.add(magnitude, s.shift_left(scaled, s.splat(16)));
            doubt = s.greater(top, s.splat(921));
        }
        doubt = s.or(doubt, s.and(self.negative, s.equal(magnitude, s.splat(0))));
        self.doubt = s.or(self.doubt, s.and_not(doubt, self.is_float));
        negate_where(s, self.negative, magnitude)
    }

    /// Each number's second word, given the magnitudes of those that are floats.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn values(&mut self, magnitudes: S::Vector, has_integers: bool) -> S::Vector {
        let s = self.s;
        let floats = s.or(magnitudes, s.and(self.negative, s.splat(1 << 63)));
        if has_integers { s.select(self.is_float, floats, self.integers()) } else { floats }
    }

    /// For numbers of up to two words with no exponent: the digits and their power of ten are
    /// exact doubles, so one division rounds correctly.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn short_floats(&self) -> S::Vector {
        let s = self.s;
        // A lone 1 that many places from the end reads as the power of ten.
        let shift = s.add(s.shift_left(self.exponent, s.splat(3)), s.splat(56));
        let mut power = *self;
        for (i, word) in power.words.iter_mut().enumerate() {
            *word = s.shift_left(s.splat(1), s.add(shift, s.splat(64 * i as u64)));
        }
        power.sum_digits();
        s.float_div(to_float(s, self.last_sixteen()), to_float(s, power.last_sixteen()))
    }

    /// Multiplies by `10^exponent` with about 100 bits of precision. The result stands if it
    /// rounds to the same double with the error bound added and subtracted.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn floats(&mut self) -> S::Vector {
        let s = self.s;
        let index = s.add(self.exponent, s.splat(powers::INDEX_OF_ONE as u64));
        self.doubt = s.or(self.doubt, s.and(index, s.splat(!(powers::COUNT as u64 - 1))));
        let entries = s.split_lanes(index).map(|index| &POWERS[index as usize % powers::COUNT]);
        let (power, power_rest) = s.unzip(entries);

        // The digits are exactly `digits + digits_rest`.
        let (digits, digits_rest) = if let [low, middle, top] = self.words[..] {
            self.doubt = s.or(self.doubt, s.greater(top, s.splat(9_999_999)));
            let high = to_float(s, s.add(s.mul_halves(top, s.splat(100_000_000)), middle));
            let (low, shift) = (to_float(s, low), float(s, 1e8));
            let sum = s.float_mul_add(high, shift, low);
            (sum, Some(s.float_add(s.float_mul_sub(high, shift, sum), low)))
        } else {
            (to_float(s, self.last_sixteen()), None)
        };

        let product = s.float_mul(digits, power);
        let mut rest = s.float_mul_add(digits, power_rest, s.float_mul_sub(digits, power, product));
        if let Some(digits_rest) = digits_rest {
            rest = s.float_mul_add(digits_rest, power, rest);
        }
        const ERROR_BOUND: f64 = 1.0 / (1u128 << 98) as f64;
        let above = s.float_add(product, s.float_mul_add(product, float(s, ERROR_BOUND), rest));
        let below = s.float_add(product, s.float_mul_add(product, float(s, -ERROR_BOUND), rest));
        self.doubt = s.or(self.doubt, s.xor(above, below));
        above
    }
}

#[inline(always)]
fn negate_where<S: Simd>(s: S, mask: S::Vector, lanes: S::Vector) -> S::Vector {
    s.sub(s.xor(lanes, mask), mask)
}

#[inline(always)]
fn float<S: Simd>(s: S, value: f64) -> S::Vector {
    s.splat(value.to_bits())
}

/// Converts integers below 2^52 by making them the fraction of 2^52, then taking that away.
#[inline(always)]
fn to_float<S: Simd>(s: S, integers: S::Vector) -> S::Vector {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    s.float_add(s.or(integers, float(s, TWO_TO_52)), float(s, -TWO_TO_52))
}
