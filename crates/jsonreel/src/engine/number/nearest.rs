//! The float nearest to a number of any length.

use fast_float2::FastFloat;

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
    let letter = memchr::memchr2(b'e', b'E', text);
    let (mantissa, exponent) = text.split_at(letter.unwrap_or(text.len()));
    let sign = if mantissa.starts_with(b"-") { "-" } else { "" };
    let whole_digits = memchr::memchr(b'.', mantissa).unwrap_or(mantissa.len()) - sign.len();
    let leading_zeros = digits(mantissa).take_while(|&digit| digit == 0).count();

    let mut significant = digits(mantissa).skip(leading_zeros);
    let kept: String =
        significant.by_ref().take(KEPT_DIGITS).map(|digit| char::from(b'0' + digit)).collect();
    // The other digits matter only as a way to break a tie.
    let tie_breaker = u8::from(significant.any(|digit| digit != 0));

    let magnitude = digits(exponent)
        .fold(0i64, |value, digit| value.saturating_mul(10).saturating_add(digit.into()));
    let power = if exponent.contains(&b'-') { -magnitude } else { magnitude };
    let power = power.saturating_add(whole_digits as i64 - leading_zeros as i64);
    format!("{sign}0.{kept}{tie_breaker}e{power}")
}

fn digits(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().filter(|byte| byte.is_ascii_digit()).map(|byte| byte - b'0')
}
