//! Settles a source's format, so that the sample's size changes the speed but not the answer.

use super::input::{Input, Visit};
use super::pass::{Pass, Quota};
use super::{Batches, Source, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::note::Note;
use crate::read::Sample;
use crate::read::builders::TableBuilder;
use crate::read::scanner::Sniffer;
use crate::schema::{Format, Inference};

/// Where drift can be redone, this many rows are tried before the sample. They nearly always do.
const FIRST_TRY_ROWS: u64 = 1024;

/// How far to sniff.
#[derive(Clone, Copy)]
struct Reach {
    sample: Quota,
    /// The inputs count as ending after this many rows.
    limit: u64,
    /// Whether only the format of every row will do, with drift left to tell if this one is not.
    needs_every_row: bool,
}

impl Reach {
    fn with_rows(self, rows: u64) -> Self {
        Self { sample: Quota::total(rows), ..self }
    }

    fn quota(self) -> Quota {
        Quota { total: self.sample.total.min(self.limit), ..self.sample }
    }
}

/// What to do once a sample has been sniffed.
enum Verdict {
    /// `can_widen` if a larger sample could be taken, and might change the format.
    Read {
        format: Box<Format>,
        can_widen: bool,
    },
    SniffAgain(Reach),
}

/// What sniffing found, up to the fault that stopped it.
struct Survey {
    inference: Inference,
    fault: Option<Error>,
    has_bad_lines: bool,
    has_bare_values: bool,
    notes: Vec<Note>,
    /// No larger sample would find anything else.
    is_final: bool,
}

impl Source {
    /// The format that [`batches`](Self::batches) would read: the given one, or one sniffed from
    /// the sample of every input, with the projection and declared types applied.
    ///
    /// # Errors
    ///
    /// As [`sniff`](crate::sniff), and when a column that was named does not exist.
    pub fn sniff(&mut self) -> Result<Format> {
        if let Some(format) = &self.format {
            if self.sample.is_some() && format.inference.is_none() {
                let error = Error::format("a sample does nothing beside a stated schema");
                return Err(error.with_hint("leave one of them out"));
            }
            return self.choices.apply(format.clone());
        }
        let mut reach = self.sample_of_each_input();
        loop {
            match self.judge(reach)? {
                Verdict::Read { format, .. } => return Ok(*format),
                Verdict::SniffAgain(further) => reach = further,
            }
        }
    }

    /// As [`sniff`](Self::sniff), for when the rows are not wanted. A pipe is then not held in
    /// memory, whatever the sample.
    ///
    /// # Errors
    ///
    /// As [`sniff`](Self::sniff).
    pub fn into_format(mut self) -> Result<Format> {
        self.sniffing_visit = Visit::Last;
        self.sniff()
    }

    /// The mergeable state of the sample of every input. It may have no rows.
    ///
    /// # Errors
    ///
    /// When the sample has bad syntax, a row that is not an object or repeats a key, or too
    /// many columns.
    pub fn infer(&mut self) -> Result<Inference> {
        let survey = self.survey(self.sample_of_each_input())?;
        survey.fault.map_or(Ok(survey.inference), Err)
    }

    /// Streams the batches. They are never redone, so [drift](ErrorKind::Drift) is an error.
    ///
    /// # Errors
    ///
    /// As [`sniff`](Self::sniff).
    pub fn batches(mut self) -> Result<Batches> {
        let format = self.sniff()?;
        Ok(Batches::new(self, format, false))
    }

    /// Reads every row into memory, with the format that sniffing every row would give.
    ///
    /// # Errors
    ///
    /// At the earliest fault. [Drift](ErrorKind::Drift) is one only if an input is a pipe.
    /// A table of over 2²⁸ nulls, and over 1,000 for each value, is past a
    /// [limit](ErrorKind::Limit).
    pub fn read_table(self) -> Result<Table> {
        self.read_with(Batches::read_table)
    }

    /// Streams the batches to `consume`, with the format that sniffing every row would give.
    ///
    /// If the batches end in drift, what `consume` returned is dropped, and it is called again
    /// with a wider format from the first row, three times at most. So each call must start its
    /// output afresh.
    ///
    /// ```
    /// use jsonreel_arrow::{Error, Input, Sample, Source, encode};
    ///
    /// let source = Source::new(Input::bytes("{\"n\":1}\n{\"n\":2.5}\n")).sample(Sample::Rows(1));
    /// let text = source.read_with(|batches| {
    ///     let mut encoder = encode(Vec::new(), batches.format());
    ///     while let Some(batch) = batches.next_batch()? {
    ///         encoder.write(&batch)?;
    ///     }
    ///     encoder.finish()
    /// })?;
    /// assert_eq!(text, b"{\"n\":1.0}\n{\"n\":2.5}\n");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`sniff`](Self::sniff), and whatever the last call of `consume` returns.
    pub fn read_with<T, E: From<Error>>(
        mut self,
        mut consume: impl FnMut(&mut Batches) -> Result<T, E>,
    ) -> Result<T, E> {
        let sample = self.sample_rows();
        let mut reach = self.sample_of_each_input();
        let mut verdict = if self.format.is_some() || !self.is_reopenable() || self.limit == 0 {
            // With no rows to read, nothing would show that a first try fell short.
            let format = self.sniff()?;
            let can_widen = self.is_reopenable() && format.inference.is_some();
            Verdict::Read { format: Box::new(format), can_widen }
        } else if self.sniffs_past_limit || sample == u64::MAX {
            Verdict::SniffAgain(reach.with_rows(sample))
        } else {
            let first_try = reach.with_rows(sample.min(FIRST_TRY_ROWS));
            Verdict::SniffAgain(Reach { needs_every_row: true, ..first_try })
        };
        loop {
            verdict = match verdict {
                Verdict::SniffAgain(further) => {
                    reach = further;
                    self.judge(reach)?
                }
                Verdict::Read { format, can_widen } => {
                    let was_first_try = reach.sample.total < sample;
                    let mut choices = format.choices.clone();
                    let mut batches = Batches::new(self, *format, can_widen);
                    let result = consume(&mut batches);
                    let Some((source, rows_read)) = batches.into_retry() else { return result };
                    if source.detects_framing {
                        choices.framing = source.choices.framing.clone();
                    }
                    self = Self { choices, reported_until: source.last_bad_line, ..source };
                    let rows = if was_first_try && rows_read < sample { sample } else { u64::MAX };
                    Verdict::SniffAgain(Reach { needs_every_row: true, ..reach.with_rows(rows) })
                }
            };
        }
    }

    fn sample_rows(&self) -> u64 {
        self.sample.unwrap_or_default().rows()
    }

    fn is_reopenable(&self) -> bool {
        self.inputs.iter().all(Input::is_reopenable)
    }

    fn sample_of_each_input(&self) -> Reach {
        // A table of no rows still needs its columns.
        let limit = if self.limit == 0 || self.sniffs_past_limit { u64::MAX } else { self.limit };
        Reach { sample: Quota::per_input(self.sample_rows()), limit, needs_every_row: false }
    }

    /// Sniffs as far as `reach`, and says whether that was far enough.
    fn judge(&mut self, reach: Reach) -> Result<Verdict> {
        let Survey { mut inference, fault, has_bad_lines, has_bare_values, notes, is_final } =
            self.survey(reach)?;
        let can_widen = !is_final && self.is_reopenable();
        let every_row = Verdict::SniffAgain(reach.with_rows(u64::MAX));
        if let Some(given) = self.format.as_ref().and_then(|format| format.inference.as_deref()) {
            inference = inference.widen(given, &self.choices.declared_paths());
        }
        if self.filter.is_some() && !can_widen {
            self.borrow_columns(&mut inference)?;
        }
        let layout = notes.iter().find_map(Note::layout).cloned();
        let has_skipped_every_row = has_bad_lines && inference.rows() == 0;
        let mut format = match (inference.into_format(&self.choices), &fault) {
            (Ok(format), _) => format,
            (Err(_), _) if can_widen => return Ok(every_row),
            (Err(_), Some(fault)) => return Err(fault.clone()),
            (Err(error), None) => {
                if has_skipped_every_row {
                    self.report_every_line()?;
                }
                return Err(layout.into_iter().fold(self.explain(error), Error::with_layout));
            }
        };
        format.notes = notes;
        if has_bare_values {
            format.choices.naming = self.naming(&self.inputs[0]);
        }
        let repeated = format.check_no_repeated_keys().err();
        // Sniffing checks neither declared types nor the keys of maps.
        let may_refuse_sample = repeated.is_some()
            || !self.choices.types.is_empty()
            || format.columns().iter().any(|column| column.column_type().has_map());
        let repeated = repeated.filter(|_| self.on_bad_line.is_none());
        if can_widen && (repeated.is_some() || (format.is_in_doubt && reach.needs_every_row)) {
            return Ok(every_row);
        }
        let repeated = repeated.map(|error| self.blame_only_input(error));
        match fault.into_iter().chain(repeated).reduce(Error::or_earlier) {
            // Reading meets the fault, if it is within the limit.
            Some(_) if self.sniffs_past_limit => {}
            Some(known) if may_refuse_sample => return Err(self.first_fault(&format, reach, known)),
            Some(known) => return Err(known),
            None if may_refuse_sample && self.reads_past(reach.limit, &format)? => {
                let limit = reach.limit.saturating_mul(2);
                return Ok(Verdict::SniffAgain(Reach { limit, ..reach }));
            }
            None => {}
        }
        Ok(Verdict::Read { format: Box::new(format), can_widen })
    }

    fn survey(&mut self, reach: Reach) -> Result<Survey> {
        let mut pass = Pass::new(Sniffer::new(&self.choices), self.sniffing_visit, reach.quota());
        let declared_paths = self.choices.declared_paths();
        let (mut inference, mut fault, mut has_bad_lines) = (Inference::default(), None, false);
        while let Some(batch) = pass.next(self) {
            match batch {
                Ok(batch) => inference.merge_declared(batch, &declared_paths),
                Err(skipped) if skipped.bad_line().is_some() => has_bad_lines = true,
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Interrupted) => {
                    return Err(error);
                }
                Err(error) => fault = Some(error),
            }
            if let Err(error) = inference.check_width() {
                let error = pass.layout().into_iter().fold(error, Error::with_layout);
                return Err(self.blame_only_input(error));
            }
        }
        self.folders().columns().iter().for_each(|folder| inference.add_partition(folder));
        let is_final = fault.is_some() || !pass.was_cut_short || inference.rows() >= reach.limit;
        let Pass { has_bare_values, notes, .. } = pass;
        Ok(Survey { inference, fault, has_bad_lines, has_bare_values, notes, is_final })
    }

    /// The rows that the filter keeps may be none, or lack a column that is named. Those columns
    /// then come from the first rows that have them.
    fn borrow_columns(&mut self, kept: &mut Inference) -> Result<()> {
        let mut named = self.choices.declared_paths();
        named.extend(self.choices.projection.iter().flatten().cloned());
        let most_rows = if self.is_reopenable() { u64::MAX } else { Sample::default().rows() };
        for rows in [FIRST_TRY_ROWS, most_rows] {
            if !kept.lacks(&named) {
                break;
            }
            let filter = self.filter.take();
            let reach =
                Reach { sample: Quota::total(rows), limit: u64::MAX, needs_every_row: false };
            let survey = self.survey(reach);
            self.filter = filter;
            match survey {
                Ok(survey) => kept.borrow_columns(survey.inference, &named),
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                // A pipe that was not kept cannot be read again.
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Whether decoding skips so many of the `sniffed` rows that it needs later ones for its limit.
    fn reads_past(&mut self, sniffed: u64, format: &Format) -> Result<bool> {
        if self.on_bad_line.is_none() || format.rows_sampled() < Some(sniffed) {
            return Ok(false);
        }
        let mut needed = self.limit;
        for error in self.decoding_errors(format, Quota::total(self.limit)) {
            if error.kind() == ErrorKind::Interrupted {
                return Err(error);
            }
            needed += u64::from(error.path().is_some());
            if needed > sniffed {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// No pass will decode these lines, so they are reported now. Fails if there are no others.
    fn report_every_line(&mut self) -> Result<()> {
        let sniffer = Sniffer::new(&self.choices);
        let mut pass = Pass::new(sniffer, Visit::NotLast, Quota::total(u64::MAX));
        while let Some(next) = pass.next(self) {
            match next {
                Err(skipped) if skipped.bad_line().is_some() => self.report_bad_line(skipped)?,
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
        self.reported_until = self.last_bad_line;
        pass.check_has_good_line(self)
    }

    /// Decoding may meet an earlier fault than the one `known` from sniffing.
    fn first_fault(&mut self, format: &Format, reach: Reach, known: Error) -> Error {
        let first = self.decoding_errors(format, reach.sample).find(|e| e.bad_line().is_none());
        // A pipe that was not kept cannot be decoded.
        first.filter(|error| error.kind() != ErrorKind::Io).unwrap_or(known)
    }

    /// Decodes the rows only for their faults, those of skipped lines included.
    fn decoding_errors(&mut self, format: &Format, quota: Quota) -> impl Iterator<Item = Error> {
        let mut pass =
            Pass::new(TableBuilder::new(format, self.clock_changes), Visit::NotLast, quota);
        std::iter::from_fn(move || pass.next(self)).filter_map(Result::err)
    }

    /// A projection hid the columns that a misspelt name may have meant, so this looks again.
    fn explain(&mut self, mut error: Error) -> Error {
        let is_missing = |names: &mut Vec<String>| names.iter().any(|n| error.path() == Some(n));
        if let Some(projection) = self.choices.projection.take_if(is_missing) {
            // A pipe may have no more rows yet than its sample.
            let rows = if self.is_reopenable() { u64::MAX } else { self.sample_rows() };
            let filter = self.filter.take();
            let survey =
                self.survey(self.sample_of_each_input().with_rows(rows.min(FIRST_TRY_ROWS)));
            (self.choices.projection, self.filter) = (Some(projection), filter);
            let name = error.path().unwrap_or_default().to_owned();
            error = error.with_hint(match survey.and_then(|survey| survey.inference.format()) {
                Ok(format) => format.suggest_columns(&name),
                Err(_) => "check its spelling".into(),
            });
        }
        self.blame_only_input(error)
    }

    pub(super) fn blame_only_input(&self, error: Error) -> Error {
        match self.inputs.as_slice() {
            [input] => input.blame(Some(0), error),
            _ => error,
        }
    }
}
