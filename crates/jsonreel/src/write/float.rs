//! Printing floats.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::integer::{TEN_TO_EIGHT, ZEROS, eight_digits, first_digits};
use crate::appender::Appender;
use crate::error::{Error, ErrorKind, Result};

/// Appends the fewest digits that read back as `value`, with a fraction or an exponent.
///
/// ```
/// let mut out = Vec::new();
/// jsonreel::write::f64(&mut out, 0.1 + 0.2)?;
/// assert_eq!(out, b"0.30000000000000004");
/// assert!(jsonreel::write::f64(&mut out, f64::NAN).is_err());
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// If `value` is NaN or infinite. Nothing is appended.
#[inline]
pub fn f64(out: &mut Vec<u8>, value: f64) -> Result<()> {
    if !ORDINARY.contains(&value.abs()) {
        return by_ryu(out, value);
    }
    let out = &mut Appender::new(out);
    out.push(*b"-", usize::from(value < 0.0));
    match in_eight_places(value.abs()) {
        Some(digits) => short_decimal(out, digits),
        None => long_decimal(out, shortest(value.abs())),
    }
    Ok(())
}

/// Magnitudes that are written without an exponent, and whose digits one exact multiplication
/// finds. Their text is the same as ryu's, which writes all others.
const ORDINARY: Range<f64> = 1e-5..(1_u64 << 53) as f64;

/// The digits of `magnitude` if eight decimal places hold it, as they do most prices and
/// measurements. No two decimals of at most 15 digits are the same `f64`, so it is the shortest.
#[inline(always)]
fn in_eight_places(magnitude: f64) -> Option<u64> {
    let digits = (magnitude * TEN_TO_EIGHT as f64 + 0.5) as i64;
    // Both operands are exact, so the quotient is what a reader of the decimal gets.
    (magnitude < 1e7 && digits as f64 / TEN_TO_EIGHT as f64 == magnitude).then_some(digits as u64)
}

#[inline(always)]
fn short_decimal(out: &mut Appender<'_>, digits: u64) {
    let fraction = eight_digits(digits % TEN_TO_EIGHT);
    first_digits(digits / TEN_TO_EIGHT, out);
    out.push(*b".", 1);
    // The first place is kept even if it is zero.
    let trailing_zeros = (fraction | 1).leading_zeros() as usize / 8;
    out.push((fraction | ZEROS).to_le_bytes(), 8 - trailing_zeros);
}

/// The bits after the point of a fixed-point number below 16.
const FRACTION: u32 = 60;

/// At `n`: 2⁻ⁿ times the power of ten that brings it into `1..10`, in fixed point, and that power.
static GAPS: [(u64, usize); 70] = {
    let mut gaps = [(1 << FRACTION, 0); _];
    let mut n = 1;
    while n < gaps.len() {
        let (gap, places) = gaps[n - 1];
        gaps[n] = if gap < 2 << FRACTION { (gap * 5, places + 1) } else { (gap / 2, places) };
        n += 1;
    }
    gaps
};

/// The shortest decimal that reads back as an ordinary `magnitude`, padded with zeros: its digits,
/// and how many of them follow the point.
///
/// As in Giulietti's Schubfach, it scales until the gap between doubles is 1 to 10. Then at most
/// one multiple of ten lies within half a gap, and failing that the nearest integer does. No
/// integer lies exactly that far away, and a power of two, whose gaps differ, scales exactly.
#[inline(always)]
fn shortest(magnitude: f64) -> (u64, usize) {
    const ONE: u64 = 1 << FRACTION;
    let bits = magnitude.to_bits();
    let mantissa = bits & ((1 << 52) - 1) | 1 << 52;
    let (gap, places) = GAPS[1075 - (bits >> 52) as usize];
    let scaled = u128::from(mantissa) * u128::from(gap);
    let (whole, rest) = ((scaled >> FRACTION) as u64, scaled as u64 % ONE);

    let past_ten = whole % 10 * ONE + rest;
    let (rounds_down, rounds_up) = (past_ten < gap / 2, 10 * ONE - past_ten < gap / 2);
    let ten = whole - whole % 10 + 10 * u64::from(rounds_up);
    let nearest_even = whole + u64::from(rest + whole % 2 > ONE / 2);
    (select_unpredictable(rounds_down | rounds_up, ten, nearest_even), places)
}

/// Appends a number of 16 or 17 `digits`, with no more zeros than leave one digit beside the point.
#[inline(always)]
fn long_decimal(out: &mut Appender<'_>, (digits, places): (u64, usize)) {
    const WIDTH: usize = 24;
    let (high, low) = (digits / TEN_TO_EIGHT, eight_digits(digits % TEN_TO_EIGHT));
    let (first, middle) = (high / TEN_TO_EIGHT, eight_digits(high % TEN_TO_EIGHT));
    let mut text = [b'0'; 2 * WIDTH];
    text[7] += first as u8;
    text[8..16].copy_from_slice(&(middle | ZEROS).to_le_bytes());
    text[16..WIDTH].copy_from_slice(&(low | ZEROS).to_le_bytes());

    let trailing_zeros = (u128::from(low) << 64 | u128::from(middle)).leading_zeros() as usize / 8;
    let point = WIDTH - places;
    let start = (7 + usize::from(first == 0)).min(point - 1);
    let from = |start: usize| *text[start..].first_chunk::<WIDTH>().expect("it has padding");
    out.push(from(start), point - start);
    out.push(*b".", 1);
    out.push(from(point), places.saturating_sub(trailing_zeros).max(1));
}

/// Appends the fewest digits that read back as the `f32` `value`.
///
/// # Errors
///
/// If `value` is NaN or infinite. Nothing is appended.
#[inline]
pub fn f32(out: &mut Vec<u8>, value: f32) -> Result<()> {
    by_ryu(out, value)
}

#[inline]
fn by_ryu(out: &mut Vec<u8>, value: impl ryu::Float + Into<f64>) -> Result<()> {
    if !value.into().is_finite() {
        return Err(not_finite(value.into()));
    }
    out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    Ok(())
}

#[cold]
fn not_finite(value: f64) -> Error {
    Error::new(ErrorKind::Data, format!("JSON has no number for {value}"))
        .hinting("write null or a string in its place")
}
