//! Random words, keys and scalars.

use std::ops::RangeInclusive;

use fastrand::Rng;

pub const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

pub fn run_of(rng: &mut Rng, alphabet: &[u8], len: u32) -> String {
    (0..len).map(|_| char::from(pick(rng, alphabet))).collect()
}

/// From one to `max_words` words with spaces between them.
pub fn prose(rng: &mut Rng, letters: RangeInclusive<char>, max_words: u32) -> String {
    let words = (0..rng.u32(1..=max_words))
        .map(|_| (0..rng.u32(2..10)).map(|_| rng.char(letters.clone())).collect::<String>());
    words.collect::<Vec<_>>().join(" ")
}

pub fn word(rng: &mut Rng) -> String {
    prose(rng, 'a'..='z', 1)
}

/// A key that ends in its member's position, since parsers treat duplicate keys differently.
pub fn key(rng: &mut Rng, index: usize) -> String {
    format!("{}{index}", prose(rng, 'a'..='z', 2).replace(' ', "_"))
}

pub fn decimal(rng: &mut Rng) -> String {
    format!("{:.*}", rng.u32(1..7) as usize, rng.f64() * 10f64.powi(rng.i32(0..5)))
}

pub fn scalar(rng: &mut Rng) -> String {
    match rng.u32(..10) {
        0 => "null".to_owned(),
        1 => rng.bool().to_string(),
        2 | 3 => (rng.i32(-100_000_000..) >> rng.u32(..28)).to_string(),
        4 => decimal(rng),
        5 => format!("\"{}\"", prose(rng, 'a'..='z', 8)),
        _ => format!("\"{}\"", word(rng)),
    }
}

/// Replaces everything outside ASCII with `\uXXXX` escapes.
pub fn unicode_escapes(text: &str) -> String {
    let escape = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}
