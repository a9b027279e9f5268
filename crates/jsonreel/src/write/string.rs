//! Escaping strings.

use crate::appender::Appender;
use crate::simd::escape::{self, WIDTH};

/// Appends `text` in quotes. Only quotes, backslashes and bytes below 0x20 are escaped.
///
/// ```
/// let mut out = Vec::new();
/// jsonreel::write::string(&mut out, "caf\u{e9} \"5\"\n");
/// assert_eq!(out, r#""café \"5\"\n""#.as_bytes());
/// ```
pub fn string(out: &mut Vec<u8>, text: &str) {
    quoted(&mut Appender::new(out), text);
}

#[inline(always)]
fn quoted(out: &mut Appender<'_>, text: &str) {
    out.push(*b"\"", 1);
    contents(out, text);
    out.push(*b"\"", 1);
}

/// [`string`] for a field's name. Once it is inlined, the compiler does all but one or two stores.
#[cfg(feature = "serde")]
#[cfg_attr(optimised, inline(always))]
pub(crate) fn constant(out: &mut Appender<'_>, name: &'static str) {
    #[inline(always)]
    fn at_once<const N: usize>(out: &mut Appender<'_>, name: &str) {
        let mut text = [b'"'; N];
        text[1..=name.len()].copy_from_slice(name.as_bytes());
        out.push(text, name.len() + 2);
    }
    #[inline(never)]
    fn unusual(out: &mut Appender<'_>, name: &str) {
        quoted(out, name);
    }
    let is_plain = !name.bytes().any(escape::is_needed);
    match name.len() + 2 {
        ..=8 if is_plain => at_once::<8>(out, name),
        ..=16 if is_plain => at_once::<16>(out, name),
        ..=32 if is_plain => at_once::<32>(out, name),
        _ => unusual(out, name),
    }
}

/// Appends `text`, escaped but without quotes.
#[inline(always)]
pub(crate) fn contents(out: &mut Appender<'_>, text: &str) {
    let mut rest = text.as_bytes();
    loop {
        let plain = copy_plain(out, rest);
        let Some((&special, after)) = rest[plain..].split_first() else { return };
        let escaped = ESCAPES[usize::from(special)];
        out.push(escaped, escaped[7].into());
        rest = after;
    }
}

/// Appends `bytes` up to the first that needs an escape, and returns how many that was.
#[inline(always)]
fn copy_plain(out: &mut Appender<'_>, bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let Some(&vector) = rest.first_chunk() {
        if let Some(plain) = escape::find(vector) {
            out.push(vector, plain);
            return bytes.len() - rest.len() + plain;
        }
        if rest.len() == WIDTH {
            out.push(vector, WIDTH);
            return bytes.len();
        }
        // The last vector overlaps the one before it, so that no short tail is left.
        let step = WIDTH.min(rest.len() - WIDTH);
        out.push(vector, step);
        rest = &rest[step..];
    }
    // The padding is zero, which needs an escape, so the search stops at the end too.
    let vector = padded(bytes);
    let plain = escape::find(vector).unwrap_or(0);
    out.push(vector, plain);
    plain
}

/// Fewer than [`WIDTH`] bytes and then zeros, from loads that overlap instead of a loop.
#[inline(always)]
fn padded(bytes: &[u8]) -> [u8; WIDTH] {
    let len = bytes.len();
    let (low, high) = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_le_bytes(*first), u64::from_le_bytes(*last) >> 8 >> (8 * (15 - len)))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [first, last].map(|four| u64::from(u32::from_le_bytes(*four)));
        (first | last << (8 * (len - 4)), 0)
    } else if len > 0 {
        let placed = |index: usize| u64::from(bytes[index]) << (8 * index);
        (placed(0) | placed(len / 2) | placed(len - 1), 0)
    } else {
        (0, 0)
    };
    (u128::from(low) | u128::from(high) << 64).to_le_bytes()
}

/// For each byte that needs one, its escape and, in the last place, the length of that.
static ESCAPES: [[u8; 8]; b'\\' as usize + 1] = {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    let mut table = [[0; 8]; b'\\' as usize + 1];
    let mut byte = 0;
    while byte < table.len() {
        let letter = match byte as u8 {
            0x08 => b'b',
            0x0C => b'f',
            b'\n' => b'n',
            b'\r' => b'r',
            b'\t' => b't',
            itself @ (b'"' | b'\\') => itself,
            _ => b'u',
        };
        let len = if letter == b'u' { 6 } else { 2 };
        table[byte] = [b'\\', letter, b'0', b'0', HEX[byte >> 4], HEX[byte & 15], 0, len];
        byte += 1;
    }
    table
};
