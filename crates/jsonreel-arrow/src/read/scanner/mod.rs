//! Finds the rows in a text and groups them into batches, without doing any I/O.
//!
//! Sniffing and decoding, blocking or async, all run this one scanner. The text is divided into
//! pieces of `batch_bytes`, and a batch holds the rows that end in one of them. So batches depend
//! on the bytes alone, and `threads` can take a piece each.
//!
//! The parser selects the records. The `batcher` takes their rows through the `shaper` to a `sink`.

mod batcher;
mod faults;
mod opening;
mod pandas;
mod plan;
mod row_copy;
mod shaper;
mod sink;
mod threads;

use std::io::{self, Read};
use std::task::Poll;

use jsonreel::{Kind, Position, PushParser};

use self::batcher::{Batcher, count_values, too_many_values};
use self::faults::{lone_array, parser_fault};
pub(crate) use self::opening::Opening;
pub(crate) use self::plan::Plan;
pub(crate) use self::shaper::Rules;
pub(crate) use self::sink::{Partition, Sink, Sniffer};
pub(crate) use self::threads::Scan;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{MAX_ROW_VALUES, UNCOUNTED_BYTES};
use crate::note::{Layout, Note};
use crate::schema::Framing;

/// How much of the start of a text is kept, to tell what it holds.
const OPENING_BYTES: usize = 64 << 10;

/// A row's values are counted as they arrive from here on. It leaves room for whitespace before
/// the row, so that this count never exceeds that of the whole row.
const COUNTED_EARLY_AFTER: u64 = UNCOUNTED_BYTES as u64 + (1 << 20);

#[derive(PartialEq, Eq)]
enum Stage {
    BeforeRows,
    Rows,
    Done,
}

/// What a scan has found out about its text, besides the rows.
#[derive(Default)]
pub(crate) struct Findings {
    /// Where the table seems to be, if the text is one row so far.
    pub layout: Option<Layout>,
    /// Whether it was read to its end, and not only to a fault or a limit.
    pub is_whole: bool,
    /// Whether it ended too soon, and its whole rows were salvaged.
    pub is_cut_off: bool,
    /// Whether its rows have no keys of their own.
    pub has_bare_values: bool,
    /// Whether it has had a row, or a value in which there were none to find.
    pub has_good_line: bool,
    /// How many rows it has had, with those that the filter left out.
    rows: u64,
}

impl Findings {
    /// The note on a text of this name.
    pub fn note(self, input: Option<&str>) -> Option<Note> {
        let input = input.map(str::to_owned);
        if self.is_cut_off {
            return Some(Note::CutOff { input, rows: self.rows });
        }
        Some(Note::OneRow { input, layout: self.layout.filter(|_| self.is_whole)? })
    }
}

pub(crate) struct Scanner<S: Sink> {
    parser: PushParser,
    plan: Plan,
    batcher: Batcher<S>,
    stage: Stage,
    /// Whether the rows are inside the top-level values, not those values themselves.
    is_selecting: bool,
    /// The first bytes, up to the end of the first record.
    opening: Vec<u8>,
    findings: Findings,
    /// The fault of a text that is one array of values, in case no row follows that.
    lone_array: Option<Error>,
    /// The end of the piece that the rows in the sink end in.
    piece_end: u64,
    input_end: u64,
    has_ended: bool,
    /// Some of the commas and opening brackets of the row that is still arriving, if it is long.
    long_row_values: usize,
}

impl<S: Sink> Scanner<S> {
    pub fn new(plan: Plan, sink: S) -> Self {
        Self {
            parser: PushParser::with_options(plan.options()),
            batcher: Batcher::new(&plan, sink),
            stage: if plan.max_rows == 0 { Stage::Done } else { Stage::BeforeRows },
            is_selecting: false,
            opening: Vec::new(),
            findings: Findings::default(),
            lone_array: None,
            piece_end: plan.piece_end(plan.start.offset),
            input_end: plan.start.offset,
            has_ended: false,
            long_row_values: 0,
            plan,
        }
    }

    /// Rows accepted so far.
    pub fn rows(&self) -> u64 {
        self.batcher.done.rows
    }

    /// The stated framing, or that of the rows so far.
    pub fn framing(&self) -> Framing {
        match &self.plan.framing {
            Some(framing) => framing.clone(),
            None if self.plan.is_keyed() => Framing::Concatenated,
            None if self.is_selecting => Framing::Array,
            None if self.batcher.done.may_be_lines => Framing::Lines,
            None => Framing::Concatenated,
        }
    }

    pub fn findings(&self) -> Findings {
        let layout = self.findings.layout.clone().filter(|_| self.batcher.done.records == 1);
        let rows = self.rows() + self.batcher.done.filtered_out;
        Findings {
            layout,
            rows,
            has_good_line: rows > 0 || self.batcher.done.records == 0 && self.parser.has_searched(),
            has_bare_values: self.batcher.shaper.has_bare_values(),
            ..self.findings
        }
    }

    /// The sink, and about how much text the rows that were kept in it cover.
    pub fn into_sink(self) -> (S, u64) {
        (self.batcher.sink, (self.input_end - self.plan.start.offset) % self.plan.piece_len())
    }

    pub fn set_batch_bytes(&mut self, bytes: usize) {
        self.plan.batch_bytes = bytes;
        self.piece_end = self.plan.piece_end(self.parser.span().end.max(self.plan.start.offset));
    }

    /// How much has been read since the last record or skipped line.
    fn waited(&self) -> u64 {
        let passed = self.parser.span().end.max(self.batcher.done.skipped_until);
        self.input_end.saturating_sub(passed.max(self.plan.start.offset))
    }

    /// Lets `read` put input straight into the parser. As in `Read`, 0 bytes is the end.
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Poll<io::Result<usize>>) -> Poll<()> {
        let is_in_long_row = self.waited() >= COUNTED_EARLY_AFTER;
        let buffer = self.parser.spare_capacity();
        match std::task::ready!(read(buffer)).and_then(|len| check_len(len, buffer)) {
            Ok(0) => {
                // Threads give a last line that only the end completes a batch of its own.
                let len = self.input_end - self.plan.start.offset;
                if len >= self.plan.piece_len() && !self.plan.keeps_last_rows {
                    self.batcher.end_batch();
                }
                self.has_ended = true;
                self.parser.end_input();
            }
            Ok(len) => {
                self.long_row_values = match is_in_long_row {
                    true => self.long_row_values + count_values(&buffer[..len]),
                    false => 0,
                };
                if self.batcher.done.records == 0 {
                    self.opening.extend(&buffer[..len.min(OPENING_BYTES - self.opening.len())]);
                }
                self.input_end += len as u64;
                self.parser.commit(len);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => self.batcher.fail(error.into()),
        }
        Poll::Ready(())
    }

    /// As `poll`, but only pending when `read` is.
    pub fn poll_from(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<Option<Result<S::Batch>>> {
        loop {
            if let Poll::Ready(next) = self.poll() {
                return Poll::Ready(next);
            }
            std::task::ready!(self.fill(&mut read));
        }
    }

    /// The next batch or error, reading as needed.
    pub fn next_from(&mut self, reader: &mut impl Read) -> Option<Result<S::Batch>> {
        loop {
            if let Poll::Ready(next) = self.poll_from(|buffer| Poll::Ready(reader.read(buffer))) {
                return next;
            }
        }
    }

    /// Whether `poll` has an answer without the parser.
    fn has_news(&self) -> bool {
        !self.batcher.done.items.is_empty() || self.batcher.done.has_failed
    }

    /// The next batch or error, or `Pending` for more input. Only a skipped line's error is not
    /// followed by the end.
    fn poll(&mut self) -> Poll<Option<Result<S::Batch>>> {
        while !self.has_news() {
            let step = match self.stage {
                Stage::Done => {
                    if !self.plan.keeps_last_rows {
                        self.batcher.end_batch();
                    }
                    break;
                }
                Stage::BeforeRows => self.before_rows(),
                Stage::Rows => self.read_rows(),
            };
            match step {
                Ok(Poll::Ready(())) => {}
                Ok(Poll::Pending) if self.input_end < self.piece_end => return Poll::Pending,
                Ok(Poll::Pending) => {
                    self.batcher.end_batch();
                    self.piece_end = self.plan.piece_end(self.input_end);
                }
                Err(fault) => self.batcher.fail(fault),
            }
        }
        Poll::Ready(match self.batcher.done.items.pop_front() {
            Some(Ok(mut batch)) => {
                S::set_framing(&mut batch, self.framing());
                Some(Ok(batch))
            }
            Some(Err(fault)) if fault.bad_line().is_none() => self.end_at(fault).map(Err),
            other => other,
        })
    }

    /// Tells the parser where the rows are, once the first bytes have shown that.
    fn before_rows(&mut self) -> Result<Poll<()>> {
        let first = match self.parser.peek() {
            Ok(Poll::Ready(first)) => first,
            Ok(Poll::Pending) => return Ok(Poll::Pending),
            Err(skipped) if skipped.bad_line().is_some() => {
                self.batcher.skip(skipped);
                return Ok(Poll::Ready(()));
            }
            Err(fault) => return Err(fault.into()),
        };
        let opening = Opening::new(&self.opening);
        let may_show_more = !self.has_ended && self.opening.len() < OPENING_BYTES;
        let has_skipped = self.batcher.done.skipped_until > 0;
        let mut framing = self.plan.framing.clone();
        match (first, &framing) {
            (None, Some(framing)) if !framing.may_be_empty() && !has_skipped => {
                let error =
                    Error::new(ErrorKind::Syntax, "expected a value, but the input is empty");
                return Err(error.at(Position::START.after(&self.opening)).cut_off());
            }
            (Some(Kind::Array), None) => match opening.starts_with_row() {
                None if may_show_more => return Ok(Poll::Pending),
                Some(true) => {}
                _ => framing = Some(Framing::Array),
            },
            (Some(Kind::Object) | None, _) => {}
            _ if !self.plan.may_start_badly() => {}
            _ if opening.has_object_line() => self.batcher.shaper.refuse_arrays(),
            _ if may_show_more => return Ok(Poll::Pending),
            _ => {}
        }
        if let Some(selection) = self.plan.selection(framing.as_ref())? {
            self.parser.select(selection);
            (self.is_selecting, self.batcher.done.may_be_lines) = (true, false);
        }
        self.stage = Stage::Rows;
        Ok(Poll::Ready(()))
    }

    /// Reads until there is a batch or an error, or the rows end.
    fn read_rows(&mut self) -> Result<Poll<()>> {
        while self.batcher.done.items.is_empty() && self.stage == Stage::Rows {
            if self.rows() == self.plan.max_rows {
                self.stage = Stage::Done;
                break;
            }
            match self.parser.next_match() {
                Ok(Poll::Ready(Some(found))) => {
                    let end = found.value.span().end;
                    if end > self.piece_end {
                        self.batcher.end_batch();
                        self.piece_end = self.plan.piece_end(end - 1);
                    }
                    if self.batcher.done.records == 0 {
                        self.opening.truncate((end - self.plan.start.offset) as usize);
                        if !self.is_selecting && self.batcher.pandas.is_none() {
                            self.findings.layout = Layout::of(found.value);
                            self.lone_array = lone_array(found.value, &self.plan)?;
                        }
                        // It may be taken back, without the rows of earlier inputs.
                        if self.lone_array.is_some() {
                            self.batcher.end_batch();
                        }
                    }
                    self.batcher.add(found.value, found.step, None);
                    self.long_row_values = 0;
                    if end > self.plan.max_bytes {
                        self.stage = Stage::Done;
                    }
                }
                Ok(Poll::Ready(None)) => self.end_rows(),
                Ok(Poll::Pending) if self.long_row_values > MAX_ROW_VALUES => {
                    return Err(too_many_values().at(self.parser.position()));
                }
                Ok(Poll::Pending) => return Ok(Poll::Pending),
                Err(skipped) if skipped.bad_line().is_some() => self.batcher.skip(skipped),
                Err(fault) => return Err(parser_fault(fault)),
            }
        }
        Ok(Poll::Ready(()))
    }

    fn end_rows(&mut self) {
        (self.stage, self.findings.is_whole) = (Stage::Done, true);
        if let Some(fault) = self.lone_array.take().filter(|_| self.batcher.done.records == 1) {
            drop(self.batcher.sink.take());
            self.batcher.fail(fault);
        }
    }
}

/// Refuses a reader that claims to have read more than `buffer` holds.
pub(crate) fn check_len(len: usize, buffer: &[u8]) -> io::Result<usize> {
    if len <= buffer.len() {
        return Ok(len);
    }
    Err(io::Error::other(format!("the reader claims {len} bytes in a buffer of {}", buffer.len())))
}
