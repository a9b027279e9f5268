//! Strings that are not just two adjacent quote tokens: those with escapes, those with a fault,
//! and those that a batch ends in. Each is decoded as far as the tokens go, and never read twice.

use super::escape;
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
        let mut next = if self.escape_pending { Some(done) } else { next_backslash(tokens) };
        while let Some(backslash) = next {
            // The second half of a surrogate pair has been decoded with the first.
            if backslash >= done {
                let Some(decoded) = escape::decode(&input[backslash..]) else {
                    out.copy(input, done..backslash);
                    return self.stop_at_escape(backslash, tokens, input);
                };
                // `\u` escapes come in runs. Before any other, an empty copy is cheaper than a branch.
                if decoded.escape_len == 2 || backslash > done {
                    out.copy(input, done..backslash);
                }
                out.push(decoded.utf8, decoded.utf8_len);
                done = backslash + decoded.escape_len;
            }
            next = next_backslash(tokens);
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

    #[inline(always)]
    fn stop_at_escape(
        &mut self,
        backslash: usize,
        tokens: &mut TokenReader<'_>,
        input: &[u8],
    ) -> Progress {
        match escape::diagnose(&input[backslash..]) {
            Problem::Truncated => {
                // The only token that can follow is the backslash of a second half.
                tokens.eat(b"\\");
                (self.done, self.escape_pending) = (backslash, true);
                Progress::Unfinished
            }
            problem => Progress::Fault(Fault::new(problem, backslash)),
        }
    }
}

#[inline(always)]
fn next_backslash(tokens: &mut TokenReader<'_>) -> Option<usize> {
    tokens.take(b"\\", 0).map(|[offset]| offset as usize)
}
