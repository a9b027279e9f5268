//! Copies of a query's matches in one input, a piece at a time. None of this needs the GIL.

use std::io::{self, Read};
use std::mem;
use std::task::Poll;

use jsonreel::parallel::{Fold, Folds, Records};
use jsonreel::{Cursor, Document, Framing, PushParser, Query};
use jsonreel_arrow::Input;
use jsonreel_io::Bytes;

use crate::interpreter::{Interruptible, Signals};
use crate::loads::options;

/// A piece of `[0,0,0]` takes 80 times its length as copies.
const PIECE_LEN: usize = 64 << 10;

/// A match and its offset, a skipped line, or the fault that ends the input.
pub type Found = jsonreel::Result<(Document<'static>, u64)>;

type Text = Interruptible<Bytes<'static>>;

/// How every input is read.
pub struct Search {
    pub query: Query,
    pub threads: usize,
    pub lenient: bool,
    pub skips_bad_lines: bool,
}

impl Search {
    pub fn takes_whole_values(&self) -> bool {
        self.query.as_str() == "$"
    }
}

pub enum Matches {
    /// Threads parse it ahead.
    Stored(Box<Folds<'static, Text, Vec<Found>>>),
    /// A read may wait, so all that has arrived is delivered before it.
    Live(Box<PushParser>, Text),
}

impl Matches {
    pub fn new(input: &Input, is_live: bool, search: &Search) -> jsonreel_arrow::Result<Self> {
        let lenient = search.lenient || input.is_jsonc();
        // Skipping the lines of one document would leave the few that happen to be whole values.
        let skips_bad_lines = search.skips_bad_lines
            && input.starts_as_lines(lenient)?.unwrap_or(search.takes_whole_values());
        let framing = if skips_bad_lines { Framing::Lines } else { Framing::Multiple };
        let options = options(lenient).framing(framing).skip_bad_lines(skips_bad_lines);
        let text = Interruptible(input.text()?, Signals::new());
        if is_live {
            let mut parser = Box::new(PushParser::with_options(options));
            parser.select(&search.query);
            return Ok(Self::Live(parser, text));
        }
        let records = Records::new(text, options.threads(search.threads)).select(&search.query);
        Ok(Self::Stored(records.piece_len(PIECE_LEN).fold(Copies::default()).into()))
    }

    /// `None` at the end. It is pending if a read would block.
    pub fn next_piece(&mut self) -> Poll<Option<Vec<Found>>> {
        let (parser, text) = match self {
            Self::Stored(pieces) => {
                return pieces.next().map(|piece| piece.unwrap_or_else(|e| vec![Err(e)])).into();
            }
            Self::Live(parser, text) => (parser, text),
        };
        let mut copies = Copies::default();
        loop {
            match parser.next_match() {
                Ok(Poll::Ready(Some(found))) => copies.record(Ok(found.value)),
                Err(error) => {
                    copies.record(Err(error));
                    break;
                }
                Ok(_) if !copies.0.is_empty() => break,
                Ok(Poll::Ready(None)) => return Poll::Ready(None),
                Ok(Poll::Pending) => {
                    let space = parser.spare_capacity();
                    let len = space.len().min(PIECE_LEN);
                    match text.read(&mut space[..len]) {
                        Ok(0) => parser.end_input(),
                        Ok(count) => parser.commit(count),
                        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                            return Poll::Pending;
                        }
                        Err(error) => parser.fail(error),
                    }
                }
            }
        }
        Poll::Ready(Some(copies.0))
    }
}

#[derive(Clone, Default)]
struct Copies(Vec<Found>);

impl Fold for Copies {
    type Output = Vec<Found>;

    fn record(&mut self, value: jsonreel::Result<Cursor>) {
        self.0.push(value.map(|value| (value.to_document(), value.span().start)));
    }

    fn end_piece(&mut self) -> Vec<Found> {
        let next = Vec::with_capacity(self.0.len() + self.0.len() / 8);
        mem::replace(&mut self.0, next)
    }
}
