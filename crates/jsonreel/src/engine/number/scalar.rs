//! The grammar of numbers, and converting any one of them.

use std::ops::Range;

use super::BadNumber;
use super::nearest::nearest_float;
use crate::engine::raw::QueuedNumbers;
use crate::tape::{Word, tag};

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
    let mut mantissa = 0;
    let first = usize::from(text.first() == Some(&b'-'));
    let integer_end =
        if text.get(first) == Some(&b'0') { first + 1 } else { digits_from(first, &mut mantissa)? };

    let (mut len, mut decimals) = (integer_end, 0);
    if text.get(len) == Some(&b'.') {
        len = digits_from(len + 1, &mut mantissa)?;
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

const EXACT_POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The tag and second word of `text`, if all of it is a number.
#[inline(always)]
fn convert(text: &[u8]) -> Option<(u8, u64)> {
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
        // Both operands are exact, so the division is the only rounding.
        Some(decimals) if number.digits <= 15 => {
            let magnitude = number.mantissa as i64 as f64 / EXACT_POWERS[decimals];
            if negative { -magnitude } else { magnitude }
        }
        _ => nearest_float(text)?,
    };
    Some((if number.is_integer { tag::OTHER_INTEGER } else { tag::F64 }, value.to_bits()))
}

/// The two words of the number at `span`. An invalid one is recorded, if it is the earliest.
#[inline(always)]
pub(super) fn words(
    input: &[u8],
    span: Range<usize>,
    slot: usize,
    earliest: &mut Option<BadNumber>,
) -> [u64; 2] {
    let (tag, value) = convert(&input[span.clone()]).unwrap_or_else(|| {
        let bad = BadNumber { offset: span.start, slot };
        *earliest = Some(earliest.map_or(bad, |other| other.min(bad)));
        (tag::I64, 0)
    });
    [Word::new(tag, span.len(), span.start).0, value]
}

/// Converts the next number of the queue.
#[inline(always)]
pub(in crate::engine) fn convert_next(
    queue: &mut QueuedNumbers<'_>,
    earliest: &mut Option<BadNumber>,
) {
    let input = queue.input();
    queue.write_one(
        #[inline(always)]
        |span, slot| words(input, span, slot, earliest),
    );
}
