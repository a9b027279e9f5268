//! Converting eight numbers at once, one in each 64-bit lane.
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
use super::{BadNumber, scalar};
use crate::engine::raw::{GROUP, Group, MAX_TOKENS, QueuedNumbers};
use crate::simd::{SetBits, Simd};
use crate::tape::{Word, tag};

/// Fewer numbers than this are quicker one at a time.
const WORTH_A_GROUP: usize = 3;

/// Characters are XORed with `'0'`, which turns digits into their values.
const fn shifted(character: u8) -> u8 {
    character ^ b'0'
}

#[inline(always)]
pub(in crate::engine) fn convert_all<S: Simd>(
    simd: S,
    numbers: &mut QueuedNumbers<'_>,
) -> Option<BadNumber> {
    let mut earliest = scalar::convert_while(numbers, |numbers| {
        numbers.len() < WORTH_A_GROUP || !numbers.can_group()
    });
    if numbers.len() == 0 {
        return earliest;
    }

    let mut unsettled = smallvec::SmallVec::<[(u16, u8); MAX_TOKENS / 2 / GROUP + 1]>::new();
    let mut left = numbers.len();
    numbers.write_groups(
        simd,
        #[inline(always)]
        |group, first| {
            let (words, lanes) = convert_group(simd, group);
            if lanes != 0 {
                let real_lanes = ((1u32 << left.min(GROUP)) - 1) as u8;
                unsettled.push((first as u16, lanes & real_lanes));
            }
            left = left.saturating_sub(GROUP);
            words
        },
    );

    let input = numbers.input();
    for &(first, lanes) in &unsettled {
        for lane in SetBits(lanes.into()) {
            numbers.rewrite(usize::from(first) + lane, |span, slot| {
                scalar::words(input, span, slot, &mut earliest)
            });
        }
    }
    earliest
}

/// Returns the two tape words of each number, and one bit for each lane that is unsettled.
#[inline(always)]
fn convert_group<S: Simd>(s: S, group: Group<'_>) -> ([S::Vector; 2], u8) {
    let spans = group.spans(s);
    let start_and_len = s.sub(spans, s.shift_left(spans, s.splat(32)));
    let len = s.shift_right(start_and_len, s.splat(32));
    // Bit 3 and up of `len - 1` count the words before the last.
    let extra = s.sub(len, s.splat(1));
    let converted = if s.is_zero(s.and(extra, s.splat(!7))) {
        Lanes::load(s, [last_word::<S, 8>(s, group)], len).convert()
    } else {
        let (middle, last) = s.unzip(group.bytes::<16, 16>());
        if s.is_zero(s.and(extra, s.splat(!15))) {
            Lanes::load(s, [last, middle], len).convert()
        } else {
            Lanes::load(s, [last, middle, last_word::<S, 24>(s, group)], len).convert()
        }
    };
    const { assert!(tag::F64 == tag::I64 | 1) };
    let float_bit = s.and(converted.is_float, s.splat(Word::fitting(1, 0, 0).0));
    let tags = s.or(float_bit, s.splat(Word::fitting(tag::I64, 0, 0).0));
    ([s.or(start_and_len, tags), converted.value], converted.unsettled)
}

/// The eight bytes that start `BACK` bytes before the end of each number.
#[inline(always)]
fn last_word<S: Simd, const BACK: usize>(s: S, group: Group<'_>) -> S::Vector {
    s.join_lanes(group.bytes::<8, BACK>().map(|bytes| u64::from_le_bytes(*bytes)))
}

struct Converted<S: Simd> {
    value: S::Vector,
    is_float: S::Vector,
    unsettled: u8,
}

/// Eight numbers on their way from characters to values.
struct Lanes<S: Simd, const W: usize> {
    s: S,
    /// The characters after the sign, [`shifted`], with zeros before them.
    words: [S::Vector; W],
    negative: S::Vector,
    /// Not zero in a lane that is left to the scalar path.
    doubt: S::Vector,
}

impl<S: Simd, const W: usize> Lanes<S, W> {
    /// Checks how each number starts, and clears its sign and all before it.
    #[inline(always)]
    fn load(s: S, mut words: [S::Vector; W], len: S::Vector) -> Self {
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
        if W == 3 {
            doubt = s.or(doubt, s.greater(len, s.splat(24)));
        }

        let bits = s.sub(bits, sign_bits);
        for (i, word) in words.iter_mut().enumerate() {
            // Lengths up to 24 are in the low byte, so this subtraction stops at zero.
            let before = s.bytes_saturating_sub(s.splat(64 * (i as u64 + 1)), bits);
            *word = s.and(s.xor(*word, s.splat_byte(b'0')), s.shift_left(s.splat(!0), before));
        }
        Lanes { s, words, negative, doubt }
    }

    #[inline(always)]
    fn convert(mut self) -> Converted<S> {
        let s = self.s;
        let mut is_float = s.splat(0);
        let value = if s.is_zero(self.non_digits()) {
            let parts = self.digit_groups();
            self.integers(parts, is_float)
        } else {
            // Of the characters of a number, only the exponent's letter has this bit.
            let has_letters = !s.is_zero(s.and(self.words[0], s.splat_byte(0x40)));
            let mut exponent = s.splat(0);
            if has_letters {
                (exponent, is_float) = self.remove_exponent();
            }
            let point = self.remove_point();
            is_float = s.or(is_float, point.found);
            self.doubt = s.or(self.doubt, self.non_digits());

            let parts = self.digit_groups();
            let magnitude = if W < 3 && !has_letters {
                self.short_decimals(parts, &point)
            } else {
                self.scaled(parts, s.sub(exponent, point.decimals(s)))
            };
            let floats = s.or(magnitude, s.and(self.negative, s.splat(1 << 63)));
            s.select(is_float, floats, self.integers(parts, is_float))
        };
        let settled = s.sign_bits(s.equal(self.doubt, s.splat(0)));
        Converted { value, is_float, unsettled: !settled }
    }

    #[inline(always)]
    fn non_digits(&self) -> S::Vector {
        let s = self.s;
        let mut found = s.splat(0);
        for &word in &self.words {
            found = s.or(found, s.bytes_saturating_sub(word, s.splat_byte(9)));
        }
        found
    }

    /// The value of each word's eight digits.
    #[inline(always)]
    fn digit_groups(&self) -> [S::Vector; W] {
        let mut parts = self.words;
        for part in &mut parts {
            *part = self.s.eight_digits(*part);
        }
        parts
    }

    /// Takes an exponent off the end. Returns its value, and the lanes that had one.
    #[inline(always)]
    fn remove_exponent(&mut self) -> (S::Vector, S::Vector) {
        let (s, last) = (self.s, self.words[0]);
        let letters = s.bytes_equal(s.or(last, s.splat_byte(0x20)), s.splat_byte(shifted(b'E')));
        let absent = s.equal(letters, s.splat(0));
        let tail_bits = s.sum_bytes(s.and_not(s.splat_byte(8), through_first(s, letters)));

        let sign = s.and(s.shift_right(last, s.sub(s.splat(64), tail_bits)), s.splat(0xFF));
        let minus = s.equal(sign, s.splat(shifted(b'-').into()));
        let signed = s.or(minus, s.equal(sign, s.splat(shifted(b'+').into())));
        let digit_bits = s.sub(tail_bits, s.and(signed, s.splat(8)));
        let digits = s.and(last, s.shift_left(s.splat(!0), s.sub(s.splat(64), digit_bits)));
        let no_digits = s.and_not(s.equal(digit_bits, s.splat(0)), absent);
        self.doubt = s.or(self.doubt, no_digits);
        self.doubt = s.or(self.doubt, s.bytes_saturating_sub(digits, s.splat_byte(9)));

        self.drop_last(s.and_not(s.add(tail_bits, s.splat(8)), absent));
        (negate_where(s, minus, s.eight_digits(digits)), s.xor(absent, s.splat(!0)))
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

    /// Closes up the point by moving all before it one place on. A second point stays, and
    /// fails the digit check.
    #[inline(always)]
    fn remove_point(&mut self) -> Point<S, W> {
        let s = self.s;
        let mut point = Point { found: s.splat(0), marks: self.words, moved: self.words };
        for i in 0..W {
            let word = self.words[i];
            point.marks[i] = s.bytes_equal(word, s.splat_byte(shifted(b'.')));
            let here =
                s.and_not(through_first(s, point.marks[i]), s.equal(point.marks[i], s.splat(0)));
            point.moved[i] = s.or(here, point.found);
            point.found = s.greater(s.and(point.moved[i], s.splat(1)), s.splat(0));

            let mut moved_on = s.shift_left(word, s.splat(8));
            if i + 1 < W {
                moved_on = s.or(moved_on, s.shift_right(self.words[i + 1], s.splat(56)));
            }
            self.words[i] = s.select(point.moved[i], moved_on, word);
        }
        let ends_in_point = s.shift_right(point.marks[0], s.splat(56));
        self.doubt = s.or(self.doubt, ends_in_point);
        point
    }

    /// The signed integers. `-0` and those past `i64` are in doubt, unless they are floats.
    #[inline(always)]
    fn integers(&mut self, parts: [S::Vector; W], is_float: S::Vector) -> S::Vector {
        let s = self.s;
        let mut magnitude = last_sixteen(s, parts);
        let mut doubt = s.splat(0);
        if let Some(&top) = parts.get(2) {
            // 10^16 is 5^8 * 5^8 * 2^16, and each product fits the next multiplication.
            let scaled = s.mul_halves(s.mul_halves(top, s.splat(390_625)), s.splat(390_625));
            magnitude = s.add(magnitude, s.shift_left(scaled, s.splat(16)));
            doubt = s.greater(top, s.splat(921));
        }
        doubt = s.or(doubt, s.and(self.negative, s.equal(magnitude, s.splat(0))));
        self.doubt = s.or(self.doubt, s.and_not(doubt, is_float));
        negate_where(s, self.negative, magnitude)
    }

    /// Up to 15 digits and their power of ten are exact doubles, so one division rounds correctly.
    #[inline(always)]
    fn short_decimals(&self, parts: [S::Vector; W], point: &Point<S, W>) -> S::Vector {
        let s = self.s;
        // A lone 1 in the point's place reads as the power of ten to divide by.
        let mut power = point.marks;
        for word in &mut power {
            *word = s.eight_digits(s.and(*word, s.splat_byte(1)));
        }
        s.float_div(to_float(s, last_sixteen(s, parts)), to_float(s, last_sixteen(s, power)))
    }

    /// Multiplies by `10^exponent` with about 100 bits of precision. The result stands if it
    /// rounds to the same double with the error bound added and subtracted.
    #[inline(always)]
    fn scaled(&mut self, parts: [S::Vector; W], exponent: S::Vector) -> S::Vector {
        let s = self.s;
        let index = s.add(exponent, s.splat(powers::INDEX_OF_ONE as u64));
        self.doubt = s.or(self.doubt, s.and(index, s.splat(!(powers::COUNT as u64 - 1))));
        let entries = s.split_lanes(index).map(|index| &POWERS[index as usize % powers::COUNT]);
        let (power, power_rest) = s.unzip(entries);

        // The digits are exactly `digits + digits_rest`.
        let (digits, digits_rest) = if let [low, middle, top] = parts[..] {
            self.doubt = s.or(self.doubt, s.greater(top, s.splat(9_999_999)));
            let high = to_float(s, s.add(s.mul_halves(top, s.splat(100_000_000)), middle));
            let (low, shift) = (to_float(s, low), float(s, 1e8));
            let sum = s.float_mul_add(high, shift, low);
            (sum, Some(s.float_add(s.float_mul_sub(high, shift, sum), low)))
        } else {
            (to_float(s, last_sixteen(s, parts)), None)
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

/// Where the decimal points were.
struct Point<S: Simd, const W: usize> {
    /// The lanes that had one.
    found: S::Vector,
    /// Its byte, in each word.
    marks: [S::Vector; W],
    /// Its byte and all before it, in each word.
    moved: [S::Vector; W],
}

impl<S: Simd, const W: usize> Point<S, W> {
    /// The number of digits after the point.
    #[inline(always)]
    fn decimals(&self, s: S) -> S::Vector {
        let mut unmoved = s.splat(0);
        for &moved in &self.moved {
            unmoved = s.add(unmoved, s.and_not(s.splat_byte(1), moved));
        }
        s.and(s.sum_bytes(unmoved), self.found)
    }
}

/// Each lane's bytes up to and including the first marked one; all of them if none is marked.
#[inline(always)]
fn through_first<S: Simd>(s: S, marks: S::Vector) -> S::Vector {
    let top_bits = s.and(marks, s.splat_byte(0x80));
    s.xor(top_bits, s.sub(top_bits, s.splat(1)))
}

/// The value of the last two groups of eight digits.
#[inline(always)]
fn last_sixteen<S: Simd, const W: usize>(s: S, parts: [S::Vector; W]) -> S::Vector {
    match parts.get(1) {
        Some(&middle) => s.add(s.mul_halves(middle, s.splat(100_000_000)), parts[0]),
        None => parts[0],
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
