//! Printing numbers.

pub use itoa::Integer;

use crate::error::{Error, ErrorKind, Result};

/// Appends an integer of any primitive type.
#[inline]
pub fn integer(out: &mut Vec<u8>, value: impl Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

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
    float(out, value)
}

/// Appends the fewest digits that read back as the `f32` `value`.
///
/// # Errors
///
/// If `value` is NaN or infinite. Nothing is appended.
#[inline]
pub fn f32(out: &mut Vec<u8>, value: f32) -> Result<()> {
    float(out, value)
}

#[inline]
fn float(out: &mut Vec<u8>, value: impl ryu::Float + Into<f64>) -> Result<()> {
    out.extend_from_slice(float_text(&mut ryu::Buffer::new(), value)?.as_bytes());
    Ok(())
}

#[inline]
pub(crate) fn float_text(
    space: &mut ryu::Buffer,
    value: impl ryu::Float + Into<f64>,
) -> Result<&str> {
    match value.into().is_finite() {
        true => Ok(space.format_finite(value)),
        false => Err(not_finite(value.into())),
    }
}

#[cold]
fn not_finite(value: f64) -> Error {
    Error::new(ErrorKind::Data, format!("JSON has no number for {value}"))
        .hinting("write null or a string in its place")
}
