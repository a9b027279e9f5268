//! The exact value of a number's text, whatever its length.

use std::ops::RangeInclusive;

/// A number as `0.digits` times a power of ten. It is public for `jsonreel-arrow`.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Decimal<'a> {
    pub(crate) sign: i8,
    /// With no zero at either end, and perhaps a point among them.
    digits: &'a [u8],
    count: usize,
    pub(crate) power: i128,
    /// The digits of an exponent past 64 bits. `power` then leaves it out.
    pub(crate) vast_exponent: &'a str,
    /// How many they are, with the exponent's sign.
    pub(crate) vastness: isize,
}

impl<'a> Decimal<'a> {
    /// `number` may also have a plus sign, leading zeros, or no digit on one side of its point.
    #[inline(always)]
    pub fn of(number: &'a str) -> Self {
        let bytes = number.as_bytes();
        let digits_end = |start: usize| {
            start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
        };
        let point = digits_end(usize::from(matches!(bytes, [b'-' | b'+', ..])));
        let len = if bytes.get(point) == Some(&b'.') { digits_end(point + 1) } else { point };
        let sign_of = |text: &str| if text.starts_with('-') { -1 } else { 1 };
        if let Some(&letter @ (b'I' | b'N')) = bytes.get(len) {
            // Infinity is beyond every number, and NaN is like none.
            let vastness = if letter == b'I' { isize::MAX } else { isize::MIN };
            return Decimal { sign: sign_of(number), vastness, ..Decimal::default() };
        }
        let (mantissa, exponent) = (&bytes[..len], number.get(len + 1..));
        // Signs and the point sort before the digits.
        let is_significant = |&byte: &u8| byte > b'0';
        let (Some(first), Some(last)) =
            (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant))
        else {
            return Decimal::default();
        };
        let mut decimal = Decimal {
            sign: sign_of(number),
            digits: &mantissa[first..=last],
            count: last + 1 - first - usize::from(first < point && point < last),
            power: point as i128 - first as i128 + i128::from(point < first),
            ..Decimal::default()
        };
        match exponent.map(|text| (text, text.parse::<i64>())) {
            None => {}
            Some((_, Ok(exponent))) => decimal.power += i128::from(exponent),
            Some((text, Err(_))) => {
                decimal.vast_exponent = text.trim_start_matches(['+', '-', '0']);
                decimal.vastness =
                    isize::from(sign_of(text)) * decimal.vast_exponent.len() as isize;
            }
        }
        decimal
    }

    /// The significant digits, as characters.
    #[inline]
    pub fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.iter().copied().filter(|&byte| byte != b'.')
    }

    /// The powers of ten of those digits, from the last to the first; `None` for zero, NaN and the
    /// infinities. They stop growing far beyond what any type holds.
    #[inline]
    pub fn powers(&self) -> Option<RangeInclusive<i64>> {
        const FURTHEST: i64 = 1 << 60;
        let power = match self.vastness {
            0 => self.power.clamp((-FURTHEST).into(), FURTHEST.into()) as i64,
            vastness => vastness.signum() as i64 * FURTHEST,
        };
        (self.count > 0).then(|| power - self.count as i64..=power - 1)
    }
}
