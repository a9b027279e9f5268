//! Hands rows to a sink, and queues what comes of them.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use jsonreel::{Cursor, PathStep, Position, Value};

use super::pandas::{self, FindRows, RowNumbers};
use super::shaper::{Fate, RawRow, Shaper};
use super::{Plan, Sink};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::{MAX_ROW_VALUES, UNCOUNTED_BYTES};

pub(super) struct Batcher<S: Sink> {
    pub sink: S,
    pub shaper: Shaper,
    /// Present if each record is a page in one of these layouts.
    pub pandas: Option<FindRows>,
    pub is_keyed: bool,
    pub skips_bad_lines: bool,
    pub max_rows: u64,
    /// Rows are only counted, to learn whether a record has any that are kept.
    pub is_dry: bool,
    pub done: Done<S::Batch>,
}

/// What has come of a run of records.
pub(super) struct Done<B> {
    /// Batches and errors, in order. Only a skipped line's error has anything after it.
    pub items: VecDeque<Result<B>>,
    pub has_failed: bool,
    pub records: u64,
    /// How many rows were accepted.
    pub rows: u64,
    pub filtered_out: u64,
    /// Where the last skipped line ends.
    pub skipped_until: u64,
    /// Cleared for good by the first row that shares or spans a line.
    pub may_be_lines: bool,
    /// The lines of the first and the last row, while that matters.
    lines: Option<RangeInclusive<u64>>,
}

impl<B> Done<B> {
    pub fn new(may_be_lines: bool) -> Self {
        let (items, has_failed, records, rows, filtered_out, skipped_until, lines) =
            Default::default();
        Self { items, has_failed, records, rows, filtered_out, skipped_until, may_be_lines, lines }
    }

    pub fn append(&mut self, later: Self) {
        self.items.extend(later.items);
        self.has_failed |= later.has_failed;
        (self.records, self.rows) = (self.records + later.records, self.rows + later.rows);
        self.filtered_out += later.filtered_out;
        self.skipped_until = self.skipped_until.max(later.skipped_until);
        self.may_be_lines &= later.may_be_lines;
        later.lines.into_iter().for_each(|lines| self.add_lines(lines));
    }

    fn add_lines(&mut self, later: RangeInclusive<u64>) {
        let earlier = self.lines.as_ref();
        self.may_be_lines &= earlier.is_none_or(|earlier| earlier.end() < later.start());
        self.lines = Some(*earlier.unwrap_or(&later).start()..=*later.end());
    }
}

impl<S: Sink> Batcher<S> {
    pub fn new(plan: &Plan, sink: S) -> Self {
        Self {
            sink,
            shaper: Shaper::new(plan.rules.clone()),
            pandas: plan.framing.as_ref().and_then(pandas::finder),
            is_keyed: plan.is_keyed(),
            skips_bad_lines: plan.skips_bad_lines,
            max_rows: plan.max_rows,
            is_dry: false,
            done: Done::new(S::SNIFFS && plan.framing.is_none()),
        }
    }

    /// Adds the rows of a record, and says whether they filled a batch. For a record that was
    /// copied out of the input, `origin` is where it stood.
    #[inline(always)]
    pub fn add(
        &mut self,
        record: Cursor,
        step: Option<PathStep>,
        origin: Option<Position>,
    ) -> bool {
        if has_too_many_values(record.source()) {
            self.fail(too_many_values().at(record.position()).counted_from(origin));
            return false;
        }
        self.done.records += 1;
        let found = match (self.pandas, step) {
            (Some(find_rows), _) => return self.add_page(record, find_rows, origin),
            (_, Some(PathStep::Key(key))) if self.is_keyed => RawRow::Member(key, record),
            (_, Some(PathStep::Index(0))) => RawRow::First(record),
            _ => RawRow::Value(record),
        };
        self.add_row(found, origin)
    }

    fn add_page(&mut self, page: Cursor, find_rows: FindRows, origin: Option<Position>) -> bool {
        let mut has_filled = false;
        let numbers = match self.is_keyed {
            true => RowNumbers::Kept,
            false if self.shaper.has_label_column() => RowNumbers::KeptIfFree,
            false => RowNumbers::LeftOut,
        };
        let outcome = find_rows(page, numbers, &mut |found| {
            has_filled |= self.add_row(found, origin);
            !self.done.has_failed && self.done.rows < self.max_rows
        });
        if let Err(error) = outcome {
            self.refuse(RawRow::Value(page), error, origin);
        }
        has_filled
    }

    #[inline]
    fn add_row(&mut self, found: RawRow, origin: Option<Position>) -> bool {
        let (sink, is_dry, mut len) = (&mut self.sink, self.is_dry, 0);
        let take = |row: Cursor| match row.value() {
            Value::Object(members) if !is_dry => {
                len = row.source().len();
                sink.add(row, members)
            }
            _ => Ok(()),
        };
        let row = found.extent();
        let fate = match self.shaper.is_plain(found) {
            true => self.shaper.if_kept(row, row, take),
            false => self.shaper.shape(found, take),
        };
        match fate {
            Ok(Fate::Kept) => self.done.rows += 1,
            Ok(Fate::FilteredOut) => {
                self.done.filtered_out += 1;
                return false;
            }
            Ok(Fate::Header) => return false,
            Err(error) => self.refuse(found, error, origin),
        }
        if S::SNIFFS && self.done.may_be_lines && !self.done.has_failed {
            let line = origin.unwrap_or_else(|| row.position()).line;
            self.done.may_be_lines = memchr::memchr(b'\n', row.source().as_bytes()).is_none();
            self.done.add_lines(line..=line);
        }
        let is_full = self.sink.is_full(len as u64);
        if is_full {
            self.end_batch();
        }
        is_full
    }

    #[cold]
    fn refuse(&mut self, found: RawRow, error: Error, origin: Option<Position>) {
        let error = error.counted_from(origin);
        let text = match found {
            _ if !self.skips_bad_lines || !error.is_skippable() => return self.fail(error),
            RawRow::Cells { .. } => return self.fail(error),
            RawRow::Value(row) | RawRow::First(row) => row.source().into(),
            RawRow::Member(key, row) => format!("{{{}:{}}}", quoted(key), row.source()),
        };
        let offset = origin.map_or(0, |origin| origin.offset) + found.extent().span().start;
        self.done.items.push_back(Err(error.skipping(text.into_bytes(), offset)));
    }

    /// Queues the error of a line that the parser has skipped.
    pub fn skip(&mut self, error: jsonreel::Error) {
        let line = error.bad_line().map_or(&[][..], |line| &line.bytes);
        // The first row would be taken for the header.
        if self.shaper.awaits_header() && line.trim_ascii_start().starts_with(b"[") {
            return self.fail(Error::from(error).unskippable());
        }
        self.done.skipped_until = error.offset() + 1 - error.column() + line.len() as u64;
        self.done.items.push_back(Err(error.into()));
    }

    /// Queues a fault, after the rows before it.
    pub fn fail(&mut self, fault: Error) {
        self.end_batch();
        self.done.items.push_back(Err(fault));
        self.done.has_failed = true;
    }

    pub fn end_batch(&mut self) {
        self.done.items.extend(self.sink.take().map(Ok));
    }
}

/// The commas and opening brackets in `text`.
pub(super) fn count_values(text: &[u8]) -> usize {
    text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
}

#[inline(always)]
fn has_too_many_values(row: &str) -> bool {
    row.len() > UNCOUNTED_BYTES + MAX_ROW_VALUES
        && count_values(&row.as_bytes()[UNCOUNTED_BYTES..]) > MAX_ROW_VALUES
}

#[cold]
pub(super) fn too_many_values() -> Error {
    let message = format!("a row has more than {MAX_ROW_VALUES} commas and opening brackets");
    Error::new(ErrorKind::Limit, message).in_huge_row()
}
