//! Which numbers a type holds without changing them.

use std::str::FromStr;

use jsonreel::{Cursor, Decimal, Kind, Value};

/// The text of a finite number, or of a string that spells one if it `may_be_quoted`. A string may
/// also have a plus sign, leading zeros, or no digit on one side of its point.
#[inline]
pub(crate) fn numeral(value: Cursor<'_>, may_be_quoted: bool) -> Option<&str> {
    let text = match value.kind() {
        Kind::Number => value.source(),
        Kind::String if may_be_quoted => {
            value.as_str().ok().filter(|t| t.parse::<f64>().is_ok())?
        }
        _ => return None,
    };
    (!is_word(text)).then_some(text)
}

/// The float nearest to a string's number, or the NaN or infinity that it names.
pub(crate) fn quoted_float<F: FromStr + Copy + Into<f64>>(value: Cursor) -> Option<F> {
    let Value::String(text) = value.value() else { return None };
    text.parse().ok().filter(|&float: &F| float.into().is_finite() || is_word(text))
}

/// Whether the text of a float is NaN or an infinity.
#[inline]
fn is_word(text: &str) -> bool {
    text.as_bytes().last().is_some_and(u8::is_ascii_alphabetic)
}

/// The `f64` that equals an integer, if there is one.
#[inline(never)]
pub(crate) fn exact_float(integer: Cursor) -> Option<f64> {
    let exactly = |n: i128| Some(n as f64).filter(|&float| float as i128 == n);
    match integer.value() {
        Value::I64(n) if is_small(n) => Some(n as f64),
        Value::I64(n) => exactly(n.into()),
        Value::U64(n) => exactly(n.into()),
        _ => integer.as_f64().ok().filter(|float| format!("{float:.0}") == integer.source()),
    }
}

/// Whether `n` is in the range where `f64` holds every integer.
#[inline]
pub(super) fn is_small(n: i64) -> bool {
    n.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS
}

/// The most significant digits that a printer needs for an `f64`. Many give that many, or do not
/// pick the closest, so a fraction of this length is taken for a float as it stands.
const FLOAT_DIGITS: u64 = 17;

/// Below this, `f64` holds every integer, and no other integer rounds to one.
const SMALL: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether `float`, the nearest to a `number` with a point or an exponent, can stand for it.
#[inline(always)]
pub(crate) fn keeps_digits(float: f64, number: Cursor) -> bool {
    // Magnitudes are ordered as their bits are, which are quicker to compare.
    let (text, size) = (number.source(), float.abs().to_bits());
    // A point or an `e` is no digit, and nor are a sign and the zero of `0.5`.
    let others = 1 + u64::from(float.is_sign_negative()) + u64::from(size < 1_f64.to_bits());
    let is_short = text.len() as u64 <= FLOAT_DIGITS + others;
    (is_short && (f64::MIN_POSITIVE.to_bits()..SMALL.to_bits()).contains(&size))
        || !float.is_finite()
        || is_float_text(float, text)
}

#[cold]
fn is_float_text(float: f64, text: &str) -> bool {
    /// The longest that the exact value of an `f64` gets.
    const MOST_DIGITS: u64 = 767;
    let digits = Decimal::of(text);
    let Some(powers) = digits.powers() else { return true };
    let (last, count) = (*powers.start(), powers.end().abs_diff(*powers.start()) + 1);
    let is_scaled = || text.split_once(['e', 'E']).is_some_and(|(_, power)| power.parse() != Ok(0));
    let is_whole_integer = last == 0 || (last > 0 && !is_scaled());
    if float.is_normal() && count <= FLOAT_DIGITS && (float.abs() < SMALL || !is_whole_integer) {
        return true;
    }
    // What is left must be what printing the float gives: at its shortest, or to as many digits.
    let is_same = |printed: String| {
        let printed = Decimal::of(&printed);
        printed.powers().as_ref() == Some(&powers) && printed.digits().eq(digits.digits())
    };
    count <= MOST_DIGITS
        && (is_same(format!("{float:e}")) || is_same(format!("{float:.*e}", count as usize - 1)))
}

/// How many digits a decimal needs for the JSON number `text`: before the point, and after it.
pub(super) fn places(text: &str) -> (u8, u8) {
    let count = |digits: i64| digits.clamp(0, u8::MAX.into()) as u8;
    Decimal::of(text).powers().map_or((0, 0), |p| (count(p.end() + 1), count(-p.start())))
}

/// The [`numeral`] `text` times `10^scale`, if that is an integer of at most `precision` digits.
///
/// Arrow's own parser drops the digits that do not fit.
pub(crate) fn exact_decimal(text: &str, precision: u8, scale: i8) -> Option<i128> {
    let digits = Decimal::of(text);
    let Some(powers) = digits.powers() else { return Some(0) };
    let unit = -i64::from(scale);
    if *powers.start() < unit || *powers.end() >= unit + i64::from(precision) {
        return None;
    }
    let size = digits.digits().fold(0, |size, digit| 10 * size + i128::from(digit - b'0'));
    let size = size * 10_i128.pow((powers.start() - unit) as u32);
    Some(if text.starts_with('-') { -size } else { size })
}
