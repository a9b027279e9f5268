//! The grammar of numbers, and converting any one of them.

use std::ops::Range;

use fast_float2::FastFloat;

use super::Decimal;
use crate::tape::tag;

/// The longest number at the start of some text.
pub(crate) struct Lexed {
    pub len: usize,
    is_integer: bool,
    /// The digits before any exponent, without the point. Wraps past 19 digits.
    mantissa: u64,
    digits: usize,
    /// How many digits follow the point, unless there is an exponent.
    decimals: Option<usize>,
}

/// Reads a number, or returns the index at which a digit is missing.
#[inline(always)]
pub(crate) fn lex(text: &[u8]) -> Result<Lexed, usize> {
    let digits_from = |start: usize, value: &mut u64| {
        let mut end = start;
        while let Some(digit @ b'0'..=b'9') = text.get(end) {
            *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            end += 1;
        }
        if end > start { Ok(end) } else { Err(start) }
    };
    let mut mantissa = 0u64;
    let first = usize::from(text.first() == Some(&b'-'));
    let integer_end =
        if text.get(first) == Some(&b'0') { first + 1 } else { digits_from(first, &mut mantissa)? };

    let (mut len, mut decimals) = (integer_end, 0);
    if text.get(len) == Some(&b'.') {
        len += 1;
        // The last digit is left, so that a missing one is still noticed.
        while let Some([eight @ .., b'0'..=b'9']) = text[len..].first_chunk::<9>()
            && let Some(value) = eight_digits(*eight)
        {
            (mantissa, len) = (mantissa.wrapping_mul(100_000_000).wrapping_add(value), len + 8);
        }
        len = digits_from(len, &mut mantissa)?;
        decimals = len - integer_end - 1;
    }
    let has_exponent = matches!(text.get(len), Some(b'e' | b'E'));
    if has_exponent {
        let sign = usize::from(matches!(text.get(len + 1), Some(b'+' | b'-')));
        len = digits_from(len + 1 + sign, &mut 0)?;
    }
    Ok(Lexed {
        len,
        is_integer: len == integer_end,
        mantissa,
        digits: integer_end - first + decimals,
        decimals: (!has_exponent).then_some(decimals),
    })
}

/// The value of eight bytes, if all are digits.
#[inline(always)]
fn eight_digits(bytes: [u8; 8]) -> Option<u64> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    if (digits | digits.wrapping_add(ONES * (0x80 - 10))) & (ONES * 0x80) != 0 {
        return None;
    }
    // Each step joins neighbours: digits into pairs, pairs into fours, and those into one.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((fours * 10_000 + (fours >> 32)) & 0xFFFF_FFFF)
}

/// At most fifteen `digits`, of which so many are `decimals`. Both operands are exact, so the
/// division is the only rounding.
#[inline(always)]
pub(super) fn short_decimal(digits: u64, decimals: usize) -> f64 {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    digits as i64 as f64 / POWERS[decimals]
}

/// The tag and second word of a `span` of `input`, if all of it is a number.
#[inline(always)]
pub(super) fn convert(input: &[u8], span: Range<usize>) -> Option<(u8, u64)> {
    let text = &input[span];
    let number = lex(text).ok().filter(|number| number.len == text.len())?;
    let negative = text[0] == b'-';
    if number.is_integer {
        let magnitude = match number.digits {
            ..20 => Some(number.mantissa),
            // Of equally long texts, the one that sorts first is the smaller.
            20 if text <= b"18446744073709551615".as_slice() => Some(number.mantissa),
            _ => None,
        };
        const SIGN: u64 = 1 << 63;
        match (negative, magnitude) {
            (false, Some(value @ ..SIGN)) => return Some((tag::I64, value)),
            (false, Some(value)) => return Some((tag::U64, value)),
            (true, Some(value @ 1..=SIGN)) if number.digits < 20 => {
                return Some((tag::I64, value.wrapping_neg()));
            }
            _ => {}
        }
    }
    let value = match number.decimals {
        Some(decimals) if number.digits <= 15 => {
            let magnitude = short_decimal(number.mantissa, decimals);
            if negative { -magnitude } else { magnitude }
        }
        _ => nearest_float(text)?,
    };
    Some((if number.is_integer { tag::OTHER_INTEGER } else { tag::F64 }, value.to_bits()))
}

/// [`convert`], for a number that the vectors have left.
#[inline(never)]
pub(super) fn convert_rare(input: &[u8], span: Range<usize>) -> Option<(u8, u64)> {
    convert(input, span)
}

/// fast-float2 stops reading an exponent once it passes 65,535. In a number up to this long, the
/// digits cannot make up for such an exponent, so the answer is zero or infinite anyway.
const LONGEST_DIRECT: usize = 1 << 15;

/// More significant digits than any point halfway between two doubles has.
const KEPT_DIGITS: usize = 800;

/// Rounds `text`, which is a JSON number.
#[inline(always)]
pub(crate) fn nearest_float<F: FastFloat>(text: &[u8]) -> Option<F> {
    if text.len() > LONGEST_DIRECT {
        return fast_float2::parse(shortened(text)).ok();
    }
    fast_float2::parse(text).ok()
}

/// A short number that rounds as `text` does: `-0.00012e7` becomes `-0.120e4`.
#[cold]
fn shortened(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let (number, sign) = (Decimal::of(&text), if text.starts_with('-') { "-" } else { "" });
    let kept: String = number.digits().take(KEPT_DIGITS).map(char::from).collect();
    // The other digits, of which the last is no zero, matter only as a way to break a tie.
    let tie_breaker = u8::from(number.digits().nth(KEPT_DIGITS).is_some());
    let power = number.powers().map_or(0, |powers| powers.end() + 1);
    format!("{sign}0.{kept}{tie_breaker}e{power}")
}
