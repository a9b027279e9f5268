//! Going through a source in constant memory: runs of small values on threads, large ones in steps.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::mem::take;
use std::task::Poll;

use jsonreel::parallel::{Fold, Records};
use jsonreel::{Cursor, Error, Filter, Found, Kind, PushParser, Selection};

use super::source::Source;
use crate::failure::{Failure, Result};
use crate::rejects::Rejects;

/// A string that is still open after this many bytes is read in portions.
const LONG_STRING: usize = 1 << 20;

/// What a command does with values.
pub trait Job {
    type Batch: Batch;

    /// An empty batch for the values that come next.
    fn batch(&self) -> Self::Batch;

    fn accept(&mut self, batch: Self::Batch) -> Result<()>;

    /// Whether a large match must be held whole, and come in a batch.
    fn needs_whole_matches(&self) -> bool {
        false
    }

    /// Consumes the large array, object or string that is next.
    fn large(&mut self, reader: &mut Reader, kind: Kind) -> Result<()>;
}

/// What is made of a run of small values, on any thread.
pub trait Batch: Clone + Send + 'static {
    fn add(&mut self, value: Cursor) -> jsonreel::Result<()>;

    /// Leaves an empty batch.
    fn take(&mut self) -> Self;

    /// How far it has got, for [`rewind`](Self::rewind).
    fn mark(&self) -> usize {
        0
    }

    /// Takes back what was to be printed after `mark`.
    fn rewind(&mut self, _mark: usize) {}
}

/// A filter, and what has been learned by applying it.
#[derive(Clone)]
pub struct Condition {
    filter: Filter,
    /// The keys that it reads and no value has had.
    pub absent_keys: Vec<String>,
}

impl Condition {
    pub fn new(filter: Filter) -> Self {
        let keys = BTreeSet::from_iter(filter.keys().unwrap_or_default());
        Self { absent_keys: keys.into_iter().map(str::to_owned).collect(), filter }
    }

    #[inline]
    fn test(&mut self, value: Cursor) -> jsonreel::Result<bool> {
        self.absent_keys.retain(|key| value.find(key).is_none());
        self.filter.test(value)
    }
}

/// What [`Reader::next`] came to.
pub enum Next {
    /// A small value, which has been visited.
    Visited,
    /// An array, object or string that the caller must go on to consume.
    Large(Kind),
    /// The end of the input, or an array's closing bracket.
    End,
}

pub struct Reader {
    pub parser: PushParser,
    pub source: Source,
    /// How many values have gone to a job.
    pub count: u64,
    /// How many have failed a filter.
    pub dropped: u64,
    rejects: Option<Rejects>,
}

impl Reader {
    pub fn new(source: Source, rejects: Option<Rejects>) -> Self {
        let parser = PushParser::with_options(source.options);
        Self { parser, source, count: 0, dropped: 0, rejects }
    }

    /// Gives `job` the top-level values, or the rest of the array that has been entered.
    pub fn values(&mut self, job: &mut impl Job) -> Result<()> {
        // The first goes alone: it has no comma before it, and the threads' batches are all alike.
        let (mut batch, count) = (job.batch(), self.count);
        match self.next(|value| batch.add(value))? {
            Next::Visited => job.accept(batch)?,
            Next::Large(kind) => job.large(self, kind)?,
            Next::End => return Ok(()),
        }
        self.count = count + 1;
        self.feed(false, None, job)
    }

    /// Gives `job` the matches in all the input that meet `condition`.
    pub fn matches(
        &mut self,
        selection: Selection,
        condition: Option<&mut Condition>,
        job: &mut impl Job,
    ) -> Result<()> {
        self.parser.select(selection.patient());
        self.feed(true, condition, job)
    }

    fn feed(
        &mut self,
        are_matches: bool,
        mut condition: Option<&mut Condition>,
        job: &mut impl Job,
    ) -> Result<()> {
        while let Some(kind) = self.fold(are_matches, condition.as_deref_mut(), job)? {
            let count = self.count;
            job.large(self, kind)?;
            self.count = count + 1;
        }
        Ok(())
    }

    /// Gives `job` batches from threads, up to the end or to a large value, whose kind it returns.
    fn fold(
        &mut self,
        are_matches: bool,
        mut condition: Option<&mut Condition>,
        job: &mut impl Job,
    ) -> Result<Option<Kind>> {
        let (parser, threads) = (take(&mut self.parser), self.source.threads);
        let name = self.source.input.to_string();
        let is_whole = are_matches && (condition.is_some() || job.needs_whole_matches());
        let is_wary = are_matches && self.source.is_any_sequence;
        // A pipe may fall silent, so what has come of it does not wait for what follows.
        let looks_ahead = is_wary && self.source.input.file().is_some();
        let records = match are_matches {
            true => Records::resume_matches(parser, self.source.supply(), threads),
            false => Records::resume(parser, self.source.supply(), threads),
        };
        let sieve = Sieve {
            marks: is_wary.then(Vec::new),
            condition: condition.as_deref().cloned(),
            batch: job.batch(),
            count: 0,
            dropped: 0,
            errors: Vec::new(),
        };
        let mut folds = if is_whole { records } else { records.stop_at_large() }.fold(sieve);
        let (mut ahead, mut fault, mut last) = (None, None, None);
        while fault.is_none()
            && let Some(folded) = ahead.take().or_else(|| folds.next())
        {
            if looks_ahead || folds.is_before_fault() {
                ahead = folds.next();
            }
            fault = match folded {
                Ok(Sieve { condition: applied, batch, marks, count, dropped, errors }) => {
                    if let Some((all, applied)) = condition.as_deref_mut().zip(applied) {
                        all.absent_keys.retain(|key| applied.absent_keys.contains(key));
                    }
                    match marks.filter(|_| matches!(ahead, Some(Err(_)))) {
                        Some(marks) => last = Some((batch, marks)),
                        None => job.accept(batch)?,
                    }
                    self.count += count;
                    self.dropped += dropped;
                    reject(self.rejects.as_ref(), &name, errors)?
                }
                Err(error) => Some(error),
            };
        }
        let large = folds.large();
        self.parser = folds.into_parts().0;
        if let Some(error) = fault {
            let failure = self.source.blame(error);
            if let Some((mut batch, marks)) = last {
                // A line that was cut has run on into the next, whose matches are false.
                let cut = failure.position().map_or(u64::MAX, |position| position.offset);
                if let Some(&(_, mark)) = marks.iter().find(|&&(end, _)| end > cut) {
                    batch.rewind(mark);
                }
                job.accept(batch)?;
            }
            return Err(failure);
        }
        Ok(large)
    }

    /// Moves to the next value, and gives it to `visit` if it is small.
    pub fn next(&mut self, mut visit: impl FnMut(Cursor) -> jsonreel::Result<()>) -> Result<Next> {
        self.drive(|parser| match parser.next_value_or_large()? {
            Poll::Ready(Some(Found::Whole(found))) => {
                visit(found.value).map(|()| Poll::Ready(Next::Visited))
            }
            Poll::Ready(Some(Found::Large(kind))) => Ok(Poll::Ready(Next::Large(kind))),
            end => Ok(end.map(|_| Next::End)),
        })
    }

    /// Repeats a call of the parser, with a read in between, until it is ready.
    pub fn drive<T>(
        &mut self,
        mut call: impl FnMut(&mut PushParser) -> jsonreel::Result<Poll<T>>,
    ) -> Result<T> {
        loop {
            match call(&mut self.parser) {
                Ok(Poll::Ready(value)) => return Ok(value),
                Ok(Poll::Pending) => self.refill(),
                Err(error) => self.pass_over(error)?,
            }
        }
    }

    /// Fails unless `error` is that of a skipped line.
    pub fn pass_over(&mut self, error: Error) -> Result<()> {
        let fault = reject(self.rejects.as_ref(), &self.source.input.to_string(), [error])?;
        fault.map_or(Ok(()), |error| Err(self.source.blame(error)))
    }

    /// Whether the rows are in an array: one is next, and the input is not known to be lines.
    pub fn is_before_rows(&mut self) -> Result<bool> {
        Ok(!self.source.is_lines && self.drive(PushParser::peek)? == Some(Kind::Array))
    }

    /// Consumes the bracket that is next.
    pub fn pass_bracket(&mut self) -> Result<()> {
        self.drive(|parser| Ok(parser.next_event()?.map(drop)))
    }

    pub fn skip(&mut self) -> Result<()> {
        self.drive(PushParser::skip_value).map(drop)
    }

    /// Reads once, which may wait. The parser reports a failure after all that came before it.
    pub fn refill(&mut self) {
        match self.source.read(self.parser.spare_capacity()) {
            Ok(0) => self.parser.end_input(),
            Ok(count) => self.parser.commit(count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => self.parser.fail(error),
        }
    }

    /// After a call that is pending: whether it waits for the end of a long string or key.
    pub fn is_in_long_string(&self) -> bool {
        self.parser.unfinished_string_len() > Some(LONG_STRING)
    }
}

/// Saves the lines that were skipped in the input `name`, and returns the first other error.
fn reject(
    rejects: Option<&Rejects>,
    name: &str,
    errors: impl IntoIterator<Item = Error>,
) -> Result<Option<Error>> {
    for error in errors {
        let Some((rejects, line)) = rejects.zip(error.bad_line()) else { return Ok(Some(error)) };
        rejects.add(&line.bytes, &Failure::from(error.clone()).in_file(name))?;
    }
    Ok(None)
}

/// Puts the values that meet a condition in a batch.
#[derive(Clone)]
struct Sieve<B> {
    condition: Option<Condition>,
    batch: B,
    /// Where each value ends, and the batch's mark before it, if values may be taken back.
    marks: Option<Vec<(u64, usize)>>,
    count: u64,
    dropped: u64,
    /// Those of skipped lines, and last perhaps one that ends the work.
    errors: Vec<Error>,
}

impl<B: Batch> Fold for Sieve<B> {
    type Output = Self;

    #[inline]
    fn record(&mut self, value: jsonreel::Result<Cursor>) {
        if self.errors.last().is_some_and(|error| error.bad_line().is_none()) {
            return;
        }
        let sifted = value.and_then(|value| {
            if self.condition.as_mut().map_or(Ok(true), |condition| condition.test(value))? {
                if let Some(marks) = &mut self.marks {
                    marks.push((value.span().end, self.batch.mark()));
                }
                self.batch.add(value)?;
                self.count += 1;
            } else {
                self.dropped += 1;
            }
            Ok(())
        });
        self.errors.extend(sifted.err());
    }

    fn end_piece(&mut self) -> Self {
        let (count, errors) = (take(&mut self.count), take(&mut self.errors));
        Self {
            condition: self.condition.clone(),
            batch: self.batch.take(),
            marks: self.marks.as_mut().map(take),
            count,
            dropped: take(&mut self.dropped),
            errors,
        }
    }
}
