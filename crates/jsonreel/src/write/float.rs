//! Printing floats.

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
    let Some(digits) = in_eight_places(value.abs()) else { return by_library(out, value) };
    let out = &mut Appender::new(out);
    out.push(*b"-", usize::from(value < 0.0));
    short_decimal(out, digits);
    Ok(())
}

/// Magnitudes that are written without an exponent, and have at most 15 digits in eight places.
const ORDINARY: Range<f64> = 1e-5..1e7;

/// The digits of `magnitude` if eight decimal places hold it, as they do most prices and
/// measurements. No two decimals of at most 15 digits are the same `f64`, so it is the shortest.
#[inline(always)]
fn in_eight_places(magnitude: f64) -> Option<u64> {
    let digits = (magnitude * TEN_TO_EIGHT as f64 + 0.5) as i64;
    // Both operands are exact, so the quotient is what a reader of the decimal gets.
    let is_exact = digits as f64 / TEN_TO_EIGHT as f64 == magnitude;
    (is_exact && ORDINARY.contains(&magnitude)).then_some(digits as u64)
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

/// Appends the fewest digits that read back as the `f32` `value`.
///
/// # Errors
///
/// If `value` is NaN or infinite. Nothing is appended.
#[inline]
pub fn f32(out: &mut Vec<u8>, value: f32) -> Result<()> {
    by_library(out, value)
}

#[inline]
fn by_library(out: &mut Vec<u8>, value: impl zmij::Float + Into<f64>) -> Result<()> {
    /// The C library may fill it by a masked store of a whole line, and a load of anything else in
    /// that line would have to wait.
    #[repr(align(128))]
    struct Apart(zmij::Buffer);

    let Apart(buffer) = &mut Apart(zmij::Buffer::new());
    match value.into() {
        // Only a large number can have a plus in its exponent, and ours have none.
        wide if wide.abs() < 1e12 => out.extend_from_slice(buffer.format_finite(value).as_bytes()),
        wide if wide.is_finite() => {
            let parts = buffer.format_finite(value).split('+');
            parts.for_each(|part| out.extend_from_slice(part.as_bytes()));
        }
        wide => return Err(not_finite(wide)),
    }
    Ok(())
}

#[cold]
fn not_finite(value: f64) -> Error {
    Error::new(ErrorKind::Data, format!("JSON has no number for {value}"))
        .hinting("write null or a string in its place")
}
