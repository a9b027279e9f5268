//! Strings that are not just two adjacent quote tokens: those with escapes, those with a fault,
//! and those that a batch ends in. Each is decoded as far as the tokens go, and never read twice.

use super::fault::{Fault, Problem};
use super::raw::{Appender, TokenReader};
use crate::tape::{self, LONG, Word, tag};

/// The progress made on a string.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenString {
    /// The offset of the opening quote.
    pub start: usize,
    /// Input before this offset is dealt with.
    pub done: usize,
    /// Where the decoded text starts in the string buffer, once an escape has turned up.
    pub decoded_start: Option<usize>,
    /// An escape starts at `done`, but the input ended inside it.
    pub escape_pending: bool,
}

pub(super) enum Progress {
    /// The closing quote is the next token, and these are the string's words.
    Closed(Word, Option<u64>),
    Unfinished,
    Fault(Fault),
}

impl OpenString {
    #[inline(always)]
    pub(super) fn new(quote: usize) -> Self {
        OpenString { start: quote, done: quote + 1, decoded_start: None, escape_pending: false }
    }

    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        tokens: &mut TokenReader<'_>,
        input: &[u8],
        strings: &mut Vec<u8>,
    ) -> Progress {
        let mut out = Appender::new(strings);
        let mut done = self.done;
        if self.escape_pending || tokens.sees(b"\\") {
            self.decoded_start.get_or_insert(out.len());
        }
        let mut pending = self.escape_pending.then_some(done);
        while let Some(backslash) = pending.take().or_else(|| next_backslash(tokens)) {
            if backslash > done {
                out.copy(input, done..backslash);
            } else if backslash < done {
                // The second half of a surrogate pair was decoded with the first.
                continue;
            }
            match unescape(&input[backslash..], &mut out) {
                Ok(len) => done = backslash + len,
                Err(Problem::Truncated) => {
                    tokens.eat(b"\\");
                    (self.done, self.escape_pending) = (backslash, true);
                    return Progress::Unfinished;
                }
                Err(problem) => return Progress::Fault(Fault::new(problem, backslash)),
            }
        }

        let end = tokens.offset();
        if tokens.sees(b"\"") {
            let size = end + 1 - self.start;
            return match self.decoded_start {
                Some(start) => {
                    out.copy(input, done..end);
                    let decoded = tape::pair(start, out.len() - start);
                    Progress::Closed(
                        Word::new(tag::ESCAPED_STRING, size, self.start),
                        Some(decoded),
                    )
                }
                None if size < LONG as usize => {
                    Progress::Closed(Word::new(tag::STRING, size, self.start), None)
                }
                None => Progress::Closed(
                    Word::new(tag::LONG_STRING, size, self.start),
                    Some(size as u64),
                ),
            };
        }
        if !tokens.is_done() {
            return Progress::Fault(Fault::new(Problem::ControlCharacter, end));
        }
        (self.done, self.escape_pending) = (done, false);
        Progress::Unfinished
    }
}

#[inline(always)]
fn next_backslash(tokens: &mut TokenReader<'_>) -> Option<usize> {
    tokens.take(b"\\", 0).map(|[offset]| offset as usize)
}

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

/// The value of each hex digit; -1 for any other byte.
const HEX_DIGITS: &[i8; 256] = &{
    let mut table = [-1; 256];
    let mut byte = 0;
    while byte < table.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            table[byte] = value as i8;
        }
        byte += 1;
    }
    table
};

/// Decodes the escape that `text` starts with, and returns its length.
#[inline(always)]
fn unescape(text: &[u8], out: &mut Appender<'_>) -> Result<usize, Problem> {
    let letter = *text.get(1).ok_or(Problem::Truncated)?;
    if letter != b'u' {
        return match SHORT_ESCAPES[usize::from(letter)] {
            0 => Err(Problem::UnknownEscape),
            byte => {
                out.push([byte], 1);
                Ok(2)
            }
        };
    }
    let (code, len) = match code_unit(text)? {
        high @ 0xD800..0xDC00 => match code_unit(&text[6..]) {
            Ok(low @ 0xDC00..0xE000) => (0x10000 + ((high - 0xD800) << 10 | (low - 0xDC00)), 12),
            Err(Problem::Truncated) => return Err(Problem::Truncated),
            _ => return Err(Problem::UnpairedSurrogate),
        },
        unit => (unit, 6),
    };
    out.push_char(char::from_u32(code).ok_or(Problem::UnpairedSurrogate)?);
    Ok(len)
}

/// The value of the `\uXXXX` that `text` starts with.
#[inline(always)]
fn code_unit(text: &[u8]) -> Result<u32, Problem> {
    let [b'\\', b'u', a, b, c, d, ..] = *text else {
        let could_be = text.iter().enumerate().all(|(i, &byte)| match i {
            0 | 1 => byte == b"\\u"[i],
            _ => byte.is_ascii_hexdigit(),
        });
        return Err(if could_be { Problem::Truncated } else { Problem::BadHexEscape });
    };
    let digit = |byte: u8| i32::from(HEX_DIGITS[usize::from(byte)]);
    let unit = digit(a) << 12 | digit(b) << 8 | digit(c) << 4 | digit(d);
    u32::try_from(unit).map_err(|_| Problem::BadHexEscape)
}
