//! A scan of a blocking reader, whose rows go to the engine's threads.
//!
//! The scanner reads the first piece, and any very long row. In between it lends its parser to
//! [`Records`], at the end of a piece, so that both cut alike.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::mem;
use std::task::Poll;

use jsonreel::parallel::{Fold, Folds, Records, Stretch, Supply};
use jsonreel::{Cursor, Document, Match, PathStep, Position};
use jsonreel_io::Text;

use super::batcher::{Batcher, Done};
use super::faults::parser_fault;
use super::shaper::row_options;
use super::{Plan, Scanner, Sink, Stage};
use crate::error::{Error, Result};

/// After this much text without a row, the scanner takes over, to report progress and to count
/// the row's values.
const LONGEST_WAIT: u64 = 4 << 20;

pub(crate) struct Scan<S: Sink> {
    pub scanner: Box<Scanner<S>>,
    threads: usize,
    /// `None` while the threads have it.
    text: Option<BufReader<Text>>,
    parts: Option<Folds<'static, Lent, Part<S::Batch>>>,
    backlog: Backlog,
}

impl<S: Sink<Batch: Send> + Clone + Send + 'static> Scan<S> {
    pub fn new(text: Text, plan: Plan, sink: S, threads: usize) -> Self {
        let (scanner, text) = (Box::new(Scanner::new(plan, sink)), Some(BufReader::new(text)));
        Self { scanner, threads, text, parts: None, backlog: Backlog::new() }
    }

    /// The next batch or error, reading as needed. `before_read` may stop the scan.
    pub fn next(
        &mut self,
        mut before_read: impl FnMut() -> Result<()>,
    ) -> Result<Option<S::Batch>> {
        loop {
            let scanner = &mut *self.scanner;
            if self.text.is_some() || scanner.has_news() || scanner.stage == Stage::Done {
                if let Poll::Ready(next) = scanner.poll() {
                    return next.transpose();
                }
            } else if !self.backlog.is_empty() {
                self.add_backlog();
                continue;
            }
            before_read()?;
            let (plan, offset) = (&scanner.plan, scanner.input_end);
            let rest_of_piece = plan.piece_end(offset) - offset;
            let is_time_for_threads = self.threads != 1
                && scanner.stage == Stage::Rows
                && scanner.batcher.shaper.is_settled()
                && rest_of_piece == plan.piece_len()
                && offset > plan.start.offset
                && scanner.waited() < LONGEST_WAIT;
            if let Some(text) = self.text.take_if(|_| is_time_for_threads) {
                self.lend(text);
            } else if let Some(text) = &mut self.text {
                _ = scanner.fill(|buffer| Poll::Ready(text.take(rest_of_piece).read(buffer)));
            } else {
                self.take_part();
            }
        }
    }

    fn lend(&mut self, text: BufReader<Text>) {
        let Scanner { parser, plan, batcher, input_end, .. } = &mut *self.scanner;
        let lent = Supply::new(Lent { text, offset: *input_end }, Lent::split_off);
        let mut records = Records::resume_matches(mem::take(parser), lent, self.threads);
        // Only the scanner can tell which row is the last that is wanted, unless each record is one.
        let is_dry = plan.max_rows < u64::MAX
            && (plan.rules.filter.is_some()
                || plan.rules.naming.has_header
                || batcher.pandas.is_some());
        if plan.max_rows < u64::MAX && !is_dry {
            records = records.limit(plan.max_rows - batcher.done.rows);
        }
        let records = records.piece_len(plan.piece_len() as usize).stop_before(LONGEST_WAIT);
        self.parts = Some(records.fold(Worker::like(batcher, is_dry)));
    }

    /// Takes the threads' next part, or else the parser and the text back.
    fn take_part(&mut self) {
        let scanner = &mut *self.scanner;
        match self.parts.as_mut().and_then(Iterator::next) {
            Some(Ok(Part { done, backlog })) => {
                scanner.batcher.done.append(done);
                self.backlog = backlog;
            }
            Some(Err(fault)) => scanner.batcher.fail(parser_fault(fault)),
            None => {
                let Some(parts) = self.parts.take() else { return };
                if !parts.is_stopped_early() {
                    scanner.end_rows();
                }
                let (parser, Lent { text, offset }) = parts.into_parts();
                (scanner.parser, scanner.input_end, self.text) = (parser, offset, Some(text));
            }
        }
    }

    /// Adds rows until there is a batch or an error.
    fn add_backlog(&mut self) {
        let batcher = &mut self.scanner.batcher;
        while batcher.done.items.is_empty()
            && let Some(record) = self.backlog.pop_front()
        {
            match record {
                Ok(Copied { origin, text, key, index }) => {
                    let record =
                        Document::parse_with(&*text, row_options()).expect("it was parsed before");
                    let step = key.as_deref().map(PathStep::Key).or(index.map(PathStep::Index));
                    batcher.add(record.root(), step, Some(origin));
                }
                Err(skipped) => batcher.skip(skipped),
            }
            if batcher.done.rows == batcher.max_rows {
                (self.scanner.stage, self.parts) = (Stage::Done, None);
                self.backlog.clear();
            }
        }
        if self.backlog.is_empty() {
            batcher.end_batch();
        }
    }
}

/// What a thread makes of the rows that end in one piece.
struct Part<B> {
    done: Done<B>,
    backlog: Backlog,
}

/// Records that are left to the scanner: those that a dry run has kept, and those after a full
/// batch. Sparse rows make many large batches of one piece, so those are built as they are wanted.
type Backlog = VecDeque<jsonreel::Result<Copied>>;

struct Copied {
    origin: Position,
    text: Box<str>,
    key: Option<String>,
    index: Option<usize>,
}

impl Copied {
    fn new(record: Cursor, step: Option<PathStep>) -> Self {
        let (key, index) = match step {
            Some(PathStep::Key(key)) => (Some(key.into()), None),
            Some(PathStep::Index(index)) => (None, Some(index)),
            None => (None, None),
        };
        Self { origin: record.position(), text: record.source().into(), key, index }
    }
}

struct Worker<S: Sink> {
    batcher: Batcher<S>,
    is_full: bool,
    backlog: Backlog,
}

impl<S: Sink + Clone> Worker<S> {
    /// The sink of `batcher` must have no rows.
    fn like(batcher: &Batcher<S>, is_dry: bool) -> Self {
        let (sink, shaper) = (batcher.sink.clone(), batcher.shaper.clone());
        let done = Done::new(batcher.done.may_be_lines);
        let batcher = Batcher { sink, shaper, is_dry, done, ..*batcher };
        Self { batcher, is_full: false, backlog: Backlog::new() }
    }

    #[inline]
    fn add(&mut self, record: Cursor, step: Option<PathStep>) {
        if self.batcher.done.has_failed {
            return;
        }
        if self.is_full || self.batcher.is_dry && self.is_wanted(record, step) {
            self.backlog.push_back(Ok(Copied::new(record, step)));
        } else if !self.batcher.is_dry {
            self.is_full = self.batcher.add(record, step, None);
        }
    }

    /// Whether a record has a fault, or a row that is kept. Any other only counts.
    fn is_wanted(&mut self, record: Cursor, step: Option<PathStep>) -> bool {
        let before = mem::replace(&mut self.batcher.done, Done::new(false));
        self.batcher.add(record, step, None);
        let Done { rows, filtered_out, items, .. } = mem::replace(&mut self.batcher.done, before);
        let is_wanted = rows > 0 || !items.is_empty();
        if !is_wanted {
            self.batcher.done.records += 1;
            self.batcher.done.filtered_out += filtered_out;
        }
        is_wanted
    }
}

impl<S: Sink + Clone> Clone for Worker<S> {
    fn clone(&self) -> Self {
        Self::like(&self.batcher, self.batcher.is_dry)
    }
}

impl<S: Sink<Batch: Send> + Clone + Send> Fold for Worker<S> {
    type Output = Part<S::Batch>;

    #[inline]
    fn matched(&mut self, found: Match) {
        self.add(found.value, found.step);
    }

    #[inline]
    fn record(&mut self, record: jsonreel::Result<Cursor>) {
        match record {
            Ok(record) => self.add(record, None),
            Err(_) if self.batcher.done.has_failed => {}
            Err(skipped) if self.is_full || self.batcher.is_dry => {
                self.backlog.push_back(Err(skipped))
            }
            Err(skipped) => self.batcher.skip(skipped),
        }
    }

    fn end_piece(&mut self) -> Self::Output {
        self.batcher.end_batch();
        self.is_full = false;
        let next = Done::new(self.batcher.done.may_be_lines);
        let done = mem::replace(&mut self.batcher.done, next);
        Part { done, backlog: mem::take(&mut self.backlog) }
    }
}

/// The text, while the threads have it.
struct Lent {
    text: BufReader<Text>,
    offset: u64,
}

impl Lent {
    fn split_off(&mut self, len: usize) -> Option<Stretch<'static>> {
        let stretch =
            self.text.buffer().is_empty().then(|| self.text.get_mut().split_off(len))??;
        self.offset += len as u64;
        Some(Stretch::Unread(stretch))
    }
}

impl Read for Lent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.text.read(buffer) {
                // It would end the piece early.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(io::Error::other(Error::from(error))),
                Ok(len) => {
                    self.offset += len as u64;
                    return Ok(len);
                }
            }
        }
    }
}
