//! Printing integers, eight digits at a time.

use crate::appender::Appender;

/// A primitive integer type.
#[allow(private_bounds, reason = "the supertrait seals it")]
pub trait Integer: Copy + Magnitude {}

pub(crate) trait Magnitude {
    /// Whether it is negative, and its absolute value.
    fn split(self) -> (bool, u128);
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {}

        impl Magnitude for $type {
            #[inline(always)]
            fn split(self) -> (bool, u128) {
                (self.cmp(&0).is_lt(), self.abs_diff(0) as u128)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// Appends an integer.
///
/// ```
/// let mut out = Vec::new();
/// jsonreel::write::integer(&mut out, -42);
/// assert_eq!(out, b"-42");
/// ```
#[inline]
pub fn integer(out: &mut Vec<u8>, value: impl Integer) {
    print(value, &mut Appender::new(out));
}

/// Takes digits: the first `len` of eight bytes.
pub(super) trait Digits {
    fn put(&mut self, bytes: [u8; 8], len: usize);
}

impl Digits for Appender<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: [u8; 8], len: usize) {
        self.push(bytes, len);
    }
}

/// Calls `take` with the text of an integer.
#[cfg(feature = "serde")]
#[inline]
pub(crate) fn with_integer_text<T>(value: impl Integer, take: impl FnOnce(&str) -> T) -> T {
    struct Text([u8; 48], usize);
    impl Digits for Text {
        fn put(&mut self, bytes: [u8; 8], len: usize) {
            self.0[self.1..][..8].copy_from_slice(&bytes);
            self.1 += len;
        }
    }
    let mut text = Text([0; 48], 0);
    print(value, &mut text);
    take(str::from_utf8(&text.0[..text.1]).unwrap_or_default())
}

pub(super) const TEN_TO_EIGHT: u64 = 100_000_000;

#[inline(always)]
fn print(value: impl Integer, out: &mut impl Digits) {
    let (is_negative, magnitude) = value.split();
    if is_negative {
        out.put([b'-'; 8], 1);
    }
    match u64::try_from(magnitude) {
        Ok(magnitude) => print_u64(magnitude, out),
        Err(_) => print_u128(magnitude, out),
    }
}

#[inline(always)]
fn print_u64(value: u64, out: &mut impl Digits) {
    if value < TEN_TO_EIGHT {
        return first_digits(value, out);
    }
    let high = value / TEN_TO_EIGHT;
    if high < TEN_TO_EIGHT {
        first_digits(high, out);
    } else {
        first_digits(high / TEN_TO_EIGHT, out);
        later_digits(high % TEN_TO_EIGHT, out);
    }
    later_digits(value % TEN_TO_EIGHT, out);
}

#[cold]
fn print_u128(value: u128, out: &mut impl Digits) {
    print(value / u128::from(TEN_TO_EIGHT), out);
    later_digits((value % u128::from(TEN_TO_EIGHT)) as u64, out);
}

pub(super) const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

/// Prints a number below 10⁸ without leading zeros.
#[inline(always)]
pub(super) fn first_digits(value: u64, out: &mut impl Digits) {
    if value < 10 {
        return out.put((value | ZEROS).to_le_bytes(), 1);
    }
    let digits = eight_digits(value);
    let leading_zeros = digits.trailing_zeros() as usize / 8;
    out.put(((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes(), 8 - leading_zeros);
}

#[inline(always)]
fn later_digits(value: u64, out: &mut impl Digits) {
    out.put((eight_digits(value) | ZEROS).to_le_bytes(), 8);
}

/// The digits of a number below 10⁸, one a byte, the most significant lowest. Each step divides
/// every lane at once, by a multiplication and a shift:
///
/// ```text
/// 12345678  ->  1234 | 5678  ->  12 | 34 | 56 | 78  ->  1 | 2 | 3 | 4 | 5 | 6 | 7 | 8
/// ```
#[inline(always)]
pub(super) fn eight_digits(value: u64) -> u64 {
    let high = u64::from(value as u32 / 10_000);
    let fours = high | (value - high * 10_000) << 32;
    let high = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = high | (fours - high * 100) << 16;
    let high = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    high | (twos - high * 10) << 8
}
