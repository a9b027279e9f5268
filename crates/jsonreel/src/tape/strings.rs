//! Strings that are not just two adjacent quote tokens: those with escapes, those with a fault,
//! and those that a batch ends in. Each is decoded as far as the tokens go, and never read twice.

use std::ops::Range;

use super::escape::{self, StringFault};
use super::word::{LONG, Word, pair, tag};
use crate::appender::Appender;
use crate::stage1::TokenReader;

/// The progress made on a string.
///
/// Invariant: `start` and `done` are starts of characters.
#[derive(Clone, Copy)]
pub(super) struct OpenString {
    /// The offset of the opening quote, or of the last [cut](Self::cut).
    pub start: usize,
    /// Input before this offset is dealt with.
    pub done: usize,
    /// Where the decoded text starts in the string buffer, once an escape has turned up.
    pub decoded_start: Option<usize>,
    /// An escape starts at `done`, but the input ended inside it.
    pub escape_pending: bool,
    is_cut: bool,
    pub fault: Option<(StringFault, usize)>,
}

impl OpenString {
    #[inline(always)]
    pub(super) fn new(quote: usize) -> Self {
        OpenString {
            start: quote,
            done: quote + 1,
            decoded_start: None,
            escape_pending: false,
            is_cut: false,
            fault: None,
        }
    }

    /// Reads on. Returns the string's words if its closing quote is the next token.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        tokens: &mut TokenReader<'_>,
        input: &[u8],
        strings: &mut Vec<u8>,
    ) -> Option<(Word, Option<u64>)> {
        let mut out = Appender::new(strings);
        let mut done = self.done;
        if self.escape_pending || tokens.sees(b"\\") {
            self.decoded_start.get_or_insert(out.len());
        }
        let mut next = if self.escape_pending { Some(done) } else { next_backslash(tokens) };
        while let Some(backslash) = next {
            // The second half of a surrogate pair has been decoded with the first.
            if backslash >= done {
                let Some(decoded) = escape::decode(&input[backslash..]) else {
                    out.copy(input, done..backslash);
                    self.stop_at_escape(backslash, tokens, input);
                    return None;
                };
                // `\u` escapes come in runs. Before any other, an empty copy is cheaper than a branch.
                if decoded.escape_len == 2 || backslash > done {
                    out.copy_then_push(input, done..backslash, decoded.utf8, decoded.utf8_len);
                    done = backslash + decoded.escape_len;
                } else {
                    out.push(decoded.utf8, decoded.utf8_len);
                    done = backslash + decoded.escape_len;
                    if decoded.utf8_len >= 3 {
                        done = decode_run(&mut out, tokens, input, done);
                    }
                }
            }
            next = next_backslash(tokens);
        }

        let end = tokens.offset();
        if !tokens.sees(b"\"") {
            (self.done, self.escape_pending) = (done, false);
            self.fault = (!tokens.is_done()).then_some((StringFault::ControlCharacter, end));
            return None;
        }
        let size = end + 1 - self.start;
        Some(match self.decoded_start {
            Some(start) => {
                out.copy(input, done..end);
                let decoded = pair(start, out.len() - start);
                (Word::new(tag::ESCAPED_STRING, size, self.start), Some(decoded))
            }
            None if size < LONG as usize => (Word::new(tag::STRING, size, self.start), None),
            None => (Word::new(tag::LONG_STRING, size, self.start), Some(size as u64)),
        })
    }

    #[inline(always)]
    fn stop_at_escape(&mut self, backslash: usize, tokens: &mut TokenReader<'_>, input: &[u8]) {
        (self.done, self.escape_pending) = (backslash, true);
        self.fault = escape::diagnose(&input[backslash..]).map(|fault| (fault, backslash));
        if self.fault.is_none() {
            // The only token that can follow is the backslash of a second half.
            tokens.eat(b"\\");
        }
    }

    /// The end of its whole characters and escapes, if the input is valid up to `valid_end`.
    pub(super) fn whole_end(&self, valid_end: usize) -> usize {
        if self.escape_pending { self.done } else { self.done.max(valid_end) }
    }

    /// Lets go of the string up to [there](Self::whole_end). `take` gets that part of the source,
    /// and its text as what has been decoded and a plain rest.
    ///
    /// The entry that the string becomes holds only what follows the last cut.
    pub(super) fn cut(
        &mut self,
        valid_end: usize,
        strings: &mut Vec<u8>,
        take: impl FnOnce(Range<usize>, &[u8], Range<usize>),
    ) {
        let end = self.whole_end(valid_end);
        let decoded_start = self.decoded_start.unwrap_or(strings.len());
        let source = self.start + usize::from(!self.is_cut)..end;
        take(source, &strings[decoded_start..], self.done..end);
        strings.truncate(decoded_start);
        // With no opening quote, the rest can only be read from the string buffer.
        (self.start, self.done) = (end, end);
        (self.decoded_start, self.is_cut) = (Some(decoded_start), true);
    }

    /// Follows the input as it loses `count` bytes from before `start`.
    pub(super) fn rebase(&mut self, count: usize) {
        self.start -= count;
        self.done -= count;
    }
}

/// Decodes the escapes of three-byte characters that follow each other from offset `done`, in a
/// loop where every length is a constant. Returns the offset after the last.
#[inline(always)]
fn decode_run(
    out: &mut Appender<'_>,
    tokens: &mut TokenReader<'_>,
    input: &[u8],
    mut done: usize,
) -> usize {
    if tokens.offset() < done {
        next_backslash(tokens);
    }
    while let Some(text @ [b'\\', ..]) = input[done..].first_chunk::<{ escape::UNIT }>()
        && let Some(utf8) = escape::three_bytes(text)
        && tokens.eat(b"\\")
    {
        out.push(utf8, 3);
        done += escape::UNIT;
    }
    done
}

#[inline(always)]
fn next_backslash(tokens: &mut TokenReader<'_>) -> Option<usize> {
    tokens.take(b"\\", 0).map(|[offset]| offset as usize)
}
