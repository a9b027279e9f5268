//! A query's matches in one input. None of this needs the GIL.

use std::io::{self, Read};
use std::task::Poll;
use std::{mem, thread, vec};

use jsonreel::parallel::{Fold, Folds, Records};
use jsonreel::{
    Cursor, Elements, Error, Filter, Framing, OwnedDocument, PushParser, Query, Result,
};
use jsonreel_arrow::Input;
use jsonreel_io::Bytes;

use crate::interpreter::{Interruptible, Signals};
use crate::loads::options;

/// What the parser takes in one go, and the cache still holds while the objects are made.
const PIECE_LEN: usize = 64 << 10;

/// How every input is read.
pub struct Search {
    pub query: Query,
    pub filter: Option<Filter>,
    pub threads: usize,
    pub lenient: bool,
    pub skips_bad_lines: bool,
}

impl Search {
    pub fn takes_whole_values(&self) -> bool {
        self.query.as_str() == "$"
    }

    pub fn finds_lines(&self, input: &Input) -> jsonreel_arrow::Result<bool> {
        Ok(input.starts_as_lines(self.is_lenient(input))?.unwrap_or(self.takes_whole_values()))
    }

    fn is_lenient(&self, input: &Input) -> bool {
        self.lenient || input.is_jsonc()
    }
}

pub enum Step<'a> {
    /// A value, and what is to be added to its offsets for those in the input.
    Match(Cursor<'a>, i64),
    /// A skipped line, or the fault that ends the input.
    Fault(Error),
    /// A match that the filter has dropped.
    Dropped,
    NeedsInput,
    WouldBlock,
    End,
}

pub enum Finder {
    /// They are taken straight from the parser, and all that has arrived before the next read.
    Direct(Box<PushParser>, Bytes<'static>, Option<Filter>),
    /// Threads parse ahead, and copy them.
    Threaded {
        pieces: Box<Folds<'static, Interruptible<Bytes<'static>>, Vec<Result<Copies>>>>,
        piece: vec::IntoIter<Result<Copies>>,
    },
}

impl Finder {
    pub fn new(input: &Input, is_live: bool, search: &Search) -> jsonreel_arrow::Result<Self> {
        // Skipping the lines of one document would leave the few that happen to be whole values.
        let skips_bad_lines = search.skips_bad_lines && search.finds_lines(input)?;
        let framing = if skips_bad_lines { Framing::Lines } else { Framing::Multiple };
        let options =
            options(search.is_lenient(input)).framing(framing).skip_bad_lines(skips_bad_lines);
        let threads = match search.threads {
            _ if is_live => 1,
            0 => thread::available_parallelism().map_or(1, usize::from),
            count => count,
        };
        if threads == 1 {
            let mut parser = Box::new(PushParser::with_options(options));
            parser.select(&search.query);
            return Ok(Self::Direct(parser, input.text()?, search.filter.clone()));
        }
        let text = Interruptible(input.text()?, Signals::new());
        let records = Records::new(text, options.threads(threads)).select(&search.query);
        let pieces =
            Box::new(records.piece_len(PIECE_LEN).fold(Copier::new(search.filter.clone())));
        Ok(Self::Threaded { pieces, piece: Default::default() })
    }

    /// The next step that needs no read.
    #[inline]
    pub fn ready(&mut self) -> Step<'_> {
        match self {
            Self::Direct(parser, _, filter) => match parser.next_match() {
                Ok(Poll::Ready(Some(found))) => match passes(filter.as_ref(), found.value) {
                    Ok(true) => Step::Match(found.value, 0),
                    Ok(false) => Step::Dropped,
                    Err(error) => Step::Fault(error),
                },
                Ok(Poll::Ready(None)) => Step::End,
                Ok(Poll::Pending) => Step::NeedsInput,
                Err(error) => Step::Fault(error),
            },
            Self::Threaded { piece, .. } => {
                while !matches!(piece.as_slice(), [Ok(copies), ..] if copies.shifts.len() > 0) {
                    match piece.next() {
                        Some(Ok(_used_up)) => {}
                        Some(Err(error)) => return Step::Fault(error),
                        None => return Step::NeedsInput,
                    }
                }
                piece
                    .as_mut_slice()
                    .iter_mut()
                    .flatten()
                    .find_map(Copies::next)
                    .unwrap_or(Step::NeedsInput)
            }
        }
    }

    /// Reads and parses the next piece, and gives its first step.
    pub fn wait(&mut self) -> Step<'_> {
        match self {
            Self::Direct(parser, text, _) => {
                let space = parser.spare_capacity();
                let len = space.len().min(PIECE_LEN);
                match text.read(&mut space[..len]) {
                    Ok(0) => parser.end_input(),
                    Ok(count) => parser.commit(count),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                        return Step::WouldBlock;
                    }
                    Err(error) => parser.fail(error),
                }
            }
            Self::Threaded { pieces, piece } => match pieces.next() {
                Some(Ok(next)) => *piece = next.into_iter(),
                Some(Err(fault)) => return Step::Fault(fault),
                None => return Step::End,
            },
        }
        self.ready()
    }

    /// At the end: whether the input has had any value.
    pub fn has_searched(self) -> bool {
        match self {
            Self::Direct(parser, ..) => parser.has_searched(),
            Self::Threaded { pieces, .. } => pieces.into_parts().0.has_searched(),
        }
    }
}

#[inline]
fn passes(filter: Option<&Filter>, value: Cursor) -> Result<bool> {
    filter.map_or(Ok(true), |filter| filter.test(value))
}

self_cell::self_cell! {
    struct Array {
        owner: OwnedDocument<Vec<u8>>,
        #[covariant]
        dependent: Elements,
    }
}

/// Matches that follow each other, as one array. Parsing their text again is quicker than copying
/// the tape of each.
pub struct Copies {
    array: Array,
    shifts: vec::IntoIter<i64>,
}

impl Copies {
    #[inline]
    fn next(&mut self) -> Option<Step<'_>> {
        let value = self.array.with_dependent_mut(|_, elements| elements.next())?;
        Some(Step::Match(value, self.shifts.next()?))
    }
}

#[derive(Default)]
struct Copier {
    filter: Option<Filter>,
    done: Vec<Result<Copies>>,
    /// An array that lacks its closing bracket, or nothing.
    text: Vec<u8>,
    shifts: Vec<i64>,
}

impl Copier {
    fn new(filter: Option<Filter>) -> Self {
        Self { filter, ..Self::default() }
    }

    fn end_array(&mut self) {
        if self.shifts.is_empty() {
            return;
        }
        self.text.push(b']');
        let next = Vec::with_capacity(self.text.len().min(2 * PIECE_LEN));
        let (text, shifts) = (mem::replace(&mut self.text, next), mem::take(&mut self.shifts));
        // The depth of each match has been checked, and the array adds a level.
        let document = OwnedDocument::parse_with(text, options(false).max_depth(usize::MAX));
        let array = document
            .map_err(Error::from)
            .and_then(|document| Array::try_new(document, |array| array.root().elements()));
        self.done.push(array.map(|array| Copies { array, shifts: shifts.into_iter() }));
    }
}

impl Clone for Copier {
    fn clone(&self) -> Self {
        Self::new(self.filter.clone())
    }
}

impl Fold for Copier {
    type Output = Vec<Result<Copies>>;

    #[inline]
    fn record(&mut self, value: Result<Cursor>) {
        match value.and_then(|value| Ok((value, passes(self.filter.as_ref(), value)?))) {
            Ok((_, false)) => {}
            Ok((value, true)) => {
                self.text.push(if self.shifts.is_empty() { b'[' } else { b',' });
                self.shifts.push(value.span().start as i64 - self.text.len() as i64);
                self.text.extend_from_slice(value.source().as_bytes());
            }
            Err(fault) => {
                self.end_array();
                self.done.push(Err(fault));
            }
        }
    }

    fn end_piece(&mut self) -> Self::Output {
        self.end_array();
        mem::take(&mut self.done)
    }
}
