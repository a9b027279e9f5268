//! Going through a source in constant memory: runs of small values on threads, large ones in steps.

use std::io::{self, Read};
use std::mem::take;
use std::task::Poll;

use jsonreel::parallel::{Fold, Records};
use jsonreel::{Cursor, Error, Filter, Found, Kind, PushParser, Selection};

use super::source::{MOST_STREAM_THREADS, Source};
use crate::failure::{Failure, Result};
use crate::rejects::Rejects;

/// A value that is still open after this many bytes is large.
const LARGE: u64 = 1 << 20;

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
    /// Whether those are matches, and not all values.
    pub is_selective: bool,
    rejects: Option<Rejects>,
}

impl Reader {
    pub fn new(source: Source, rejects: Option<Rejects>) -> Self {
        let parser = PushParser::with_options(source.options);
        Self { parser, source, count: 0, dropped: 0, is_selective: false, rejects }
    }

    /// Gives `job` the top-level values, or the rest of the array that has been entered.
    pub fn values(&mut self, job: &mut impl Job) -> Result<()> {
        loop {
            let (mut batch, count) = (job.batch(), self.count);
            match self.next(|value| batch.add(value))? {
                Next::Visited => job.accept(batch)?,
                Next::Large(kind) => job.large(self, kind)?,
                Next::End => return Ok(()),
            }
            self.count = count + 1;
            if !self.fold(false, None, job)? {
                return Ok(());
            }
        }
    }

    /// Gives `job` the matches in all the input that pass `filter`.
    pub fn matches(
        &mut self,
        selection: Selection,
        filter: Option<&Filter>,
        job: &mut impl Job,
    ) -> Result<()> {
        self.is_selective = true;
        self.parser.select(selection.patient());
        while self.fold(true, filter, job)? {
            let (mut batch, count) = (job.batch(), self.count);
            let found = self.drive(|parser| match parser.next_match_or_large()? {
                Poll::Ready(Some(Found::Whole(found))) => {
                    batch.add(found.value).map(|()| Poll::Ready(Next::Visited))
                }
                Poll::Ready(Some(Found::Large(kind))) => Ok(Poll::Ready(Next::Large(kind))),
                end => Ok(end.map(|_| Next::End)),
            });
            match found? {
                Next::Visited => job.accept(batch)?,
                Next::Large(kind) => job.large(self, kind)?,
                Next::End => break,
            }
            self.count = count + 1;
        }
        Ok(())
    }

    /// Gives `job` batches from threads. Returns true if it has stopped before a large value.
    fn fold(
        &mut self,
        are_matches: bool,
        filter: Option<&Filter>,
        job: &mut impl Job,
    ) -> Result<bool> {
        let (parser, threads) =
            (take(&mut self.parser), self.source.threads.min(MOST_STREAM_THREADS));
        let name = self.source.input.to_string();
        let is_whole = are_matches && (filter.is_some() || job.needs_whole_matches());
        let records = match are_matches {
            true => Records::resume_matches(parser, self.source.supply(), threads),
            false => Records::resume(parser, self.source.supply(), threads),
        };
        let sieve = Sieve {
            filter: filter.cloned(),
            batch: job.batch(),
            count: 0,
            dropped: 0,
            errors: Vec::new(),
        };
        let longest = if is_whole { u64::MAX } else { LARGE + LARGE / 8 };
        let mut folds = records.stop_before(longest).fold(sieve);
        let mut fault = None;
        while fault.is_none()
            && let Some(folded) = folds.next()
        {
            fault = match folded {
                Ok(Sieve { batch, count, dropped, errors, .. }) => {
                    job.accept(batch)?;
                    self.count += count;
                    self.dropped += dropped;
                    reject(self.rejects.as_ref(), &name, errors)?
                }
                Err(error) => Some(error),
            };
        }
        if let Some(error) = fault {
            drop(folds);
            return Err(self.source.blame(error));
        }
        let has_more = folds.is_stopped_early();
        self.parser = folds.into_parts().0;
        Ok(has_more)
    }

    /// Moves to the next value, and gives it to `visit` if it is small.
    pub fn next(&mut self, mut visit: impl FnMut(Cursor) -> jsonreel::Result<()>) -> Result<Next> {
        loop {
            let step = self.parser.next_value().and_then(|ready| match ready {
                Poll::Ready(Some(value)) => visit(value).map(|()| Some(Next::Visited)),
                Poll::Ready(None) => Ok(Some(Next::End)),
                Poll::Pending => Ok(None),
            });
            match step.map(|next| next.or_else(|| self.large_value().map(Next::Large))) {
                Ok(Some(next)) => return Ok(next),
                Ok(None) => self.refill(),
                Err(error) => self.pass_over(error)?,
            }
        }
    }

    fn large_value(&mut self) -> Option<Kind> {
        match self.is_behind().then(|| self.parser.peek())? {
            Ok(Poll::Ready(Some(kind @ (Kind::Array | Kind::Object)))) => Some(kind),
            _ => self.is_in_long_string().then_some(Kind::String),
        }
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

    /// Whether the parser has been waiting for the end of something for [`LARGE`] bytes.
    fn is_behind(&self) -> bool {
        self.source.offset() - self.parser.span().end >= LARGE
    }

    /// Whether that is a string or a key.
    pub fn is_in_long_string(&self) -> bool {
        self.is_behind() && self.parser.unfinished_string_len().is_some()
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

/// Puts the values that pass a filter in a batch.
#[derive(Clone)]
struct Sieve<B> {
    filter: Option<Filter>,
    batch: B,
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
            if self.filter.as_ref().map_or(Ok(true), |filter| filter.test(value))? {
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
            filter: None,
            batch: self.batch.take(),
            count,
            dropped: take(&mut self.dropped),
            errors,
        }
    }
}
