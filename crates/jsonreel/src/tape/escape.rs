//! Decoding one escape, and saying what is wrong with one that does not decode.

/// What is wrong in a string.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum StringFault {
    UnknownEscape,
    BadHexEscape,
    UnpairedSurrogate,
    ControlCharacter,
}

/// The length of a `\u` escape.
pub(super) const UNIT: usize = 6;

/// The length of the longest escape: a surrogate pair.
pub(crate) const LONGEST: usize = 2 * UNIT;

const HIGH_SURROGATES: std::ops::Range<u32> = 0xD800..0xDC00;
const LOW_SURROGATES: std::ops::Range<u32> = 0xDC00..0xE000;

/// The byte that each one-letter escape stands for; zero for any other letter.
const SHORT_ESCAPES: &[u8; 256] = &{
    let (letters, bytes) = (b"\"\\/bfnrt", b"\"\\/\x08\x0C\n\r\t");
    let mut table = [0; 256];
    let mut i = 0;
    while i < letters.len() {
        table[letters[i] as usize] = bytes[i];
        i += 1;
    }
    table
};

/// What a hex digit adds to an escape in each of the four places: in the low half to its value,
/// and in the high half to its three-byte UTF-8 form. Any other byte sets all bits.
const HEX_DIGITS: &[[u64; 256]; 4] = &{
    let mut table = [[!0; 256]; 4];
    let mut i = 0;
    while i < 4 * 256 {
        let (place, byte) = (i / 256, i % 256);
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            let unit = digit << (12 - 4 * place);
            let utf8 = [0xE0 | (unit >> 12) as u8, sextet(unit >> 6), sextet(unit), 0];
            table[place][byte] = (u32::from_le_bytes(utf8) as u64) << 32 | unit as u64;
        }
        i += 1;
    }
    table
};

/// The continuation byte that holds the low six bits.
#[inline(always)]
const fn sextet(bits: u32) -> u8 {
    0x80 | bits as u8 & 0x3F
}

pub(super) struct Decoded {
    /// The character, in the first `utf8_len` bytes.
    pub utf8: [u8; 4],
    pub utf8_len: usize,
    pub escape_len: usize,
}

/// Decodes the escape that `text` starts with.
#[inline(always)]
pub(super) fn decode(text: &[u8]) -> Option<Decoded> {
    let padded;
    let text = match text.first_chunk::<LONGEST>() {
        Some(text) => text,
        None => {
            padded = pad(text);
            &padded
        }
    };
    if text[1] != b'u' {
        let byte = SHORT_ESCAPES[usize::from(text[1])];
        return (byte != 0).then_some(Decoded {
            utf8: [byte, 0, 0, 0],
            utf8_len: 1,
            escape_len: 2,
        });
    }
    let (unit, three) = hex(&text[2..6]);
    if is_character(unit) {
        // Scripts mix, so the length is computed and not branched on.
        let utf8_len = 1 + usize::from(unit >= 0x80) + usize::from(unit >= 0x800);
        let two = three >> 8 | 0xC0;
        let short = std::hint::select_unpredictable(unit < 0x80, unit, two);
        let utf8 = std::hint::select_unpredictable(unit < 0x800, short, three).to_le_bytes();
        return Some(Decoded { utf8, utf8_len, escape_len: UNIT });
    }
    let (low, _) = hex(&text[8..12]);
    let is_pair =
        HIGH_SURROGATES.contains(&unit) && text[6..8] == *b"\\u" && LOW_SURROGATES.contains(&low);
    is_pair.then(|| {
        let code = 0x1_0000 + ((unit & 0x3FF) << 10 | low & 0x3FF);
        let utf8 = [0xF0 | (code >> 18) as u8, sextet(code >> 12), sextet(code >> 6), sextet(code)];
        Decoded { utf8, utf8_len: 4, escape_len: LONGEST }
    })
}

/// The three bytes of the character that `text` starts with, if that is a `\u` escape for one of
/// that length, as those of Chinese, Japanese and Korean are.
#[inline(always)]
pub(super) fn three_bytes(text: &[u8; UNIT]) -> Option<[u8; 4]> {
    let (unit, three) = hex(&text[2..]);
    (text[1] == b'u' && unit >= 0x800 && is_character(unit)).then_some(three.to_le_bytes())
}

#[inline(always)]
fn is_character(unit: u32) -> bool {
    // Flipping these bits moves the surrogates to the bottom, for one range check.
    (0x800..=0xFFFF).contains(&(unit ^ HIGH_SURROGATES.start))
}

/// No escape takes in a zero, so one that the input cuts short does not decode.
#[cold]
fn pad(text: &[u8]) -> [u8; LONGEST] {
    let mut padded = [0; LONGEST];
    padded[..text.len()].copy_from_slice(text);
    padded
}

/// The value of four hex digits, or a number above 0xFFFF; and its three-byte UTF-8 form.
#[inline(always)]
fn hex(digits: &[u8]) -> (u32, u32) {
    let both = (0..4).fold(0, |both, place| both | HEX_DIGITS[place][usize::from(digits[place])]);
    (both as u32, (both >> 32) as u32)
}

/// The offset after the string that `at` is in, if that ends within `text`.
pub(crate) fn after_string(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Why the escape that `text` starts with does not decode; `None` if it is only cut short.
#[cold]
pub(super) fn diagnose(text: &[u8]) -> Option<StringFault> {
    let fits = |(index, byte): &(usize, &u8)| match index % 6 {
        0 => **byte == b'\\',
        1 => **byte == b'u',
        _ => byte.is_ascii_hexdigit(),
    };
    let well_formed = text.iter().enumerate().take(LONGEST).take_while(fits).count();
    let is_cut_short = well_formed == text.len() && well_formed < LONGEST;
    match well_formed {
        ..6 if is_cut_short => None,
        ..2 => Some(StringFault::UnknownEscape),
        2..6 => Some(StringFault::BadHexEscape),
        _ if is_cut_short && HIGH_SURROGATES.contains(&hex(&text[2..6]).0) => None,
        _ => Some(StringFault::UnpairedSurrogate),
    }
}
