//! One pass over all of a source's inputs, to sniff them or to decode them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use jsonreel::Position;
use jsonreel_io::{Partitions, Text};

use super::Source;
use super::input::{Input, Visit};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{MAX_BATCH_BYTES, MAX_FILTERED_SAMPLE_BYTES, MAX_THREADED_BATCH_BYTES};
use crate::note::{Layout, Note};
use crate::read::scanner::{Plan, Scan, Sink};

/// Unless threads are asked for, batches below this size are not worth handing to one.
const LEAST_THREADED_BATCH_BYTES: usize = 16 << 10;

/// Progress is reported with each batch, and after this many reads without one.
const READS_PER_REPORT: u32 = 16;

/// How many rows a pass reads at most.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub total: u64,
    pub per_input: u64,
}

impl Quota {
    pub fn total(rows: u64) -> Self {
        Self { total: rows, per_input: u64::MAX }
    }

    pub fn per_input(rows: u64) -> Self {
        Self { total: u64::MAX, per_input: rows }
    }
}

pub(super) struct Pass<S: Sink> {
    /// What each input gets a clone of.
    pub sink: S,
    visit: Visit,
    quota: Quota,
    index: usize,
    scan: Option<Scan<S>>,
    /// The sink of the inputs before, with rows that are to share a batch with the next one's.
    kept: Option<S>,
    /// How much text those rows cover.
    kept_bytes: u64,
    bytes_read: Arc<AtomicU64>,
    /// Rows accepted from the inputs that are done.
    pub rows: u64,
    /// Whether the quota may have kept rows unread.
    pub was_cut_short: bool,
    pub has_bare_values: bool,
    has_bad_lines: bool,
    has_good_line: bool,
    /// As in the rules of the format that is decoded, which the source may not have.
    pub has_label_column: bool,
    /// On the inputs that are done.
    pub notes: Vec<Note>,
    /// The columns of all the inputs' folders, once they are needed.
    folders: OnceLock<Partitions>,
}

impl<S: Sink<Batch: Send> + Clone + Send + 'static> Pass<S> {
    pub fn new(sink: S, visit: Visit, quota: Quota) -> Self {
        let (index, scan, kept, kept_bytes, bytes_read, rows, was_cut_short) = Default::default();
        let (has_bare_values, has_label_column, notes, folders) = Default::default();
        let (has_bad_lines, has_good_line) = Default::default();
        Self {
            sink,
            visit,
            quota,
            index,
            scan,
            kept,
            kept_bytes,
            bytes_read,
            rows,
            was_cut_short,
            has_bare_values,
            has_bad_lines,
            has_good_line,
            has_label_column,
            notes,
            folders,
        }
    }

    /// Where the table seems to be, if an input has been one row so far.
    pub fn layout(&self) -> Option<Layout> {
        let current = self.scan.as_ref().and_then(|scan| scan.scanner.findings().layout);
        current.or_else(|| self.notes.iter().find_map(Note::layout).cloned())
    }

    /// The next batch or error. Only a skipped line's error lets the pass go on.
    pub fn next(&mut self, source: &mut Source) -> Option<Result<S::Batch>> {
        while self.index < source.inputs.len() && self.rows < self.quota.total {
            match self.next_of_input(source) {
                Ok(Some(batch)) => return Some(Ok(batch)),
                Ok(None) => self.index += 1,
                Err(error) => {
                    let error = source.inputs[self.index].blame(Some(self.index), error);
                    match error.bad_line() {
                        Some(_) => self.has_bad_lines = true,
                        None => self.stop(),
                    }
                    return Some(Err(error));
                }
            }
        }
        self.take_kept().map(Ok)
    }

    /// At the end: fails, once, if every row was skipped. No rows would pass for an empty input.
    pub fn check_has_good_line(&mut self, source: &Source) -> Result<()> {
        if !std::mem::take(&mut self.has_bad_lines) || self.has_good_line {
            return Ok(());
        }
        let error = Error::new(ErrorKind::NoRows, "every line is bad or has no row");
        Err(source
            .blame_only_input(error.with_hint("each row must be one JSON object on one line")))
    }

    fn take_kept(&mut self) -> Option<S::Batch> {
        self.kept_bytes = 0;
        self.kept.as_mut()?.take()
    }

    pub fn stop(&mut self) {
        (self.kept, self.has_bad_lines) = (None, false);
        self.rows += self.scan.take().map_or(0, |scan| scan.scanner.rows());
        self.index = usize::MAX;
    }

    fn next_of_input(&mut self, source: &mut Source) -> Result<Option<S::Batch>> {
        let max_rows = match self.quota.total {
            u64::MAX => self.quota.per_input,
            total => self.quota.per_input.min(total - self.rows),
        };
        let scan = match &mut self.scan {
            Some(scan) => scan,
            None => {
                let batch_is_due =
                    self.kept_bytes >= source.batch_bytes.min(MAX_BATCH_BYTES) as u64;
                if batch_is_due && let Some(batch) = self.take_kept() {
                    return Ok(Some(batch));
                }
                let (text, plan, threads) = match self.open(source, max_rows) {
                    Ok(opened) => opened,
                    // The rows before a fault come first. The next call meets it again.
                    Err(error) => return self.take_kept().map(Some).ok_or(error),
                };
                let mut sink = self.kept.take().unwrap_or_else(|| self.sink.clone());
                sink.start_input(&source.inputs[self.index].partition);
                self.scan.insert(Scan::new(text, plan, sink, threads))
            }
        };
        let name = source.inputs[self.index].name.clone();
        let mut report = || source.report(S::SNIFFS, self.bytes_read.load(Ordering::Relaxed));
        let mut reads = 0;
        let batch = scan.next(|| {
            reads = (reads + 1) % READS_PER_REPORT;
            if reads == 0 { report() } else { Ok(()) }
        })?;
        if let Some(Scan { scanner, .. }) = self.scan.take_if(|_| batch.is_none()) {
            let findings = scanner.findings();
            self.was_cut_short |= !findings.is_whole && !findings.is_cut_off;
            self.has_bare_values |= findings.has_bare_values;
            self.has_good_line |= findings.has_good_line;
            let note = findings.note(name.as_deref());
            let is_new = |note: &Note| note.layout().is_none() || self.layout().is_none();
            self.notes.extend(note.filter(is_new));
            self.rows += scanner.rows();
            let (sink, bytes) = scanner.into_sink();
            (self.kept, self.kept_bytes) = (Some(sink), self.kept_bytes + bytes);
        } else {
            self.kept_bytes = 0;
        }
        report().map(|()| batch)
    }

    /// The current input's text, how to scan it, and on how many threads.
    fn open(&self, source: &Source, max_rows: u64) -> Result<(Text, Plan, usize)> {
        let input = &source.inputs[self.index];
        let mut plan = source.plan(self.index, &self.folders)?;
        plan.rules.has_label_column = self.has_label_column;
        let is_small = |input: &Input| {
            input.is_reopenable()
                && input.size().is_some_and(|size| size <= source.batch_bytes as u64)
        };
        let is_held = !input.is_reopenable() && self.visit == Visit::NotLast;
        let is_searched = S::SNIFFS && source.filter.is_some() && max_rows < u64::MAX;
        let (text, offset) = input.open(self.visit, &self.bytes_read)?;
        let text = if plan.salvages { text.without_padding() } else { text };
        let plan = Plan {
            max_rows,
            max_bytes: if is_held && is_searched { MAX_FILTERED_SAMPLE_BYTES } else { u64::MAX },
            start: Position { offset, ..Position::START },
            keeps_last_rows: !S::SNIFFS
                && is_small(input)
                && source.inputs.get(self.index + 1).is_some_and(is_small),
            ..plan
        };
        // Threads count the rows that a sink skips, and read past the last row that is wanted.
        let is_alone = max_rows < u64::MAX && (plan.skips_bad_lines || !input.is_reopenable())
            || plan.keeps_last_rows
            || source.batch_bytes > MAX_THREADED_BATCH_BYTES
            || source.batch_bytes < LEAST_THREADED_BATCH_BYTES && source.threads == 0;
        let threads = if is_alone { 1 } else { source.threads };
        Ok((text, plan, threads))
    }
}
