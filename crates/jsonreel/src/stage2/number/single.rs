//! Converting one number of up to sixteen characters after its sign, with no loop over them.
//!
//! ```text
//! loaded     "price":-1234.50
//! digits     .........1234.50    one bit shows where the point is
//! no point   ..........123450    123450 / 10^2
//! ```
//!
//! Like `lanes`, it only has to be sure of what it accepts, and leaves the rest to `scalar`.

use std::ops::Range;

use super::scalar::short_decimal;
use crate::simd::Simd;
use crate::tape::tag;

const WIDTH: usize = 16;

/// From index `n`, a mask of the last `n` bytes.
const KEEP_LAST: &[u8; 2 * WIDTH] = &{
    let (mut table, mut i) = ([0; 2 * WIDTH], WIDTH);
    while i < table.len() {
        (table[i], i) = (0xFF, i + 1);
    }
    table
};

/// From index `n`, the places from which to take bytes so that the first `n` become the last.
const ROTATIONS: &[u8; 2 * WIDTH] = &{
    let (mut table, mut i) = ([0; 2 * WIDTH], 0);
    while i < table.len() {
        (table[i], i) = ((i % WIDTH) as u8, i + 1);
    }
    table
};

/// The tag and second word of a `span` of `input`, if that is a plain integer or decimal.
#[inline(always)]
pub(super) fn convert<S: Simd>(s: S, input: &[u8], span: Range<usize>) -> Option<(u8, u64)> {
    let text = &input[span.clone()];
    let is_negative = *text.first()? == b'-';
    let unsigned = &text[usize::from(is_negative)..];
    let (len, starts_with_zero) = (unsigned.len(), *unsigned.first()? == b'0');
    let keep = s.load_sixteen(KEEP_LAST.get(len..)?.first_chunk()?);
    let characters = match input[..span.end].last_chunk() {
        Some(bytes) => s.load_sixteen(bytes),
        None => {
            s.lookup(*input.first_chunk()?, s.load_sixteen(ROTATIONS[span.end..].first_chunk()?))
        }
    };
    let digits = s.and(s.xor(characters, s.splat_byte(b'0')), keep);
    let others = s.join_bits(s.bits_above(digits, 9)) as u16;
    if others == 0 {
        let value = sum(s, digits);
        let value = if is_negative { value.wrapping_neg() } else { value };
        return (!(starts_with_zero & (text.len() > 1))).then_some((tag::I64, value));
    }

    let decimals = others.leading_zeros() as usize;
    let whole_digits = len - decimals - 1;
    let is_decimal = others.is_power_of_two()
        & (*unsigned.get(whole_digits)? == b'.')
        & (decimals > 0)
        & (whole_digits > 0)
        & !(starts_with_zero & (whole_digits > 1));
    let moved_on = s.or(
        s.shift_left(digits, s.splat(8)),
        s.shift_right(s.previous_lanes(s.splat(0), digits), s.splat(56)),
    );
    let after_point = s.load_sixteen(KEEP_LAST[decimals..].first_chunk()?);
    let magnitude = short_decimal(sum(s, s.select(after_point, digits, moved_on)), decimals);
    is_decimal.then_some((tag::F64, magnitude.to_bits() | u64::from(is_negative) << 63))
}

#[inline(always)]
fn sum<S: Simd>(s: S, digits: S::Vector) -> u64 {
    let [high, low, ..] = s.split_lanes(s.eight_digits(digits));
    high * 100_000_000 + low
}
