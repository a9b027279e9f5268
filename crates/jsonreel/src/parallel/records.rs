//! The lines, values, elements or matches of a source, on several threads.

use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;
use std::thread::Scope;

use super::fold::{Fold, Folded, Folding, Quota};
use super::pieces::{Pieces, Setup};
use super::supply::Supply;
use crate::document::{Cursor, Kind};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::query::Reach;
use crate::stream::{PushParser, Search, Selection};
use crate::threads::pool::Spawner;

/// The records of a source, to be mapped or folded on [several threads](Options::threads).
///
/// Records are the top-level values, the elements of the array [`at`](Self::at) a pointer, or the
/// matches of a [query](Self::select). They, their positions and every error are those of a
/// [`StreamReader`](crate::StreamReader) with the same options.
///
/// ```
/// use jsonreel::{Options, parallel::Records};
///
/// let json = br#"{"features": [{"id": 1}, {"id": 2}]}"#;
/// let records = Records::new(&json[..], Options::new().threads(4)).at("/features");
/// let ids: Result<Vec<_>, _> = records.map(|feature| feature.get("id")?.as_u32()).collect();
/// assert_eq!(ids?, [1, 2]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[must_use]
pub struct Records<'a, R> {
    setup: Setup<'a, R>,
    quota: Quota,
    /// A search of the parser that waits while plain values are taken.
    suspended: Option<Box<Search>>,
}

impl<R: Read> Records<'static, R> {
    /// The top-level values of `source`. After the last, the rest of the input is validated.
    pub fn new(source: impl Into<Supply<'static, R>>, options: Options) -> Self {
        Records::of(Setup::new(Spawner::unscoped(), source.into(), options))
    }

    /// What [`next_value`](PushParser::next_value) would give from where `parser` stands, as
    /// `source` is fed to it. It ends with that call's `None`: see [`Folds::into_parts`].
    pub fn resume(
        mut parser: PushParser,
        source: impl Into<Supply<'static, R>>,
        threads: usize,
    ) -> Self {
        let suspended = parser.search.take();
        Records { suspended, ..Records::resume_matches(parser, source, threads) }
    }

    /// The same for [`next_match`](PushParser::next_match). The search may be at any point.
    pub fn resume_matches(
        parser: PushParser,
        source: impl Into<Supply<'static, R>>,
        threads: usize,
    ) -> Self {
        let (spawner, piece_len) = (Spawner::unscoped(), parser.options().piece_len);
        Records::of(Setup { spawner, parser, source: source.into(), threads, piece_len })
    }
}

impl<'a> Records<'a, &'a [u8]> {
    /// Like [`new`](Records::new), for bytes that the threads of `scope` parse where they lie.
    pub fn in_place(scope: &'a Scope<'a, '_>, bytes: &'a [u8], options: Options) -> Self {
        Records::of(Setup::new(Spawner::scoped(scope), Supply::in_place(bytes), options))
    }
}

impl<'a, R: Read> Records<'a, R> {
    fn of(setup: Setup<'a, R>) -> Self {
        Records { setup, quota: Quota::unlimited(), suspended: None }
    }

    /// Takes the matches of a query in each top-level value. Several queries use one thread.
    pub fn select(mut self, selection: impl Into<Selection>) -> Self {
        self.setup.parser.select(selection);
        self
    }

    /// Takes the elements of the array that an RFC 6901 pointer leads to in each top-level value.
    /// One that has no such array is an error.
    pub fn at(self, pointer: impl AsRef<str>) -> Self {
        self.select(Selection::elements_at(pointer.as_ref()))
    }

    /// Starts its threads in `scope`, so that a closure or a fold may borrow.
    pub fn scoped<'s>(self, scope: &'s Scope<'s, '_>) -> Records<'s, R>
    where
        'a: 's,
    {
        let Setup { parser, source, threads, piece_len, .. } = self.setup;
        let setup = Setup { spawner: Spawner::scoped(scope), parser, source, threads, piece_len };
        Records { setup, quota: self.quota, suspended: self.suspended }
    }

    /// Sets how much input a thread takes at a time, from 1 byte to 8 MiB. The default is 256 KiB.
    pub fn piece_len(mut self, bytes: usize) -> Self {
        self.setup.piece_len = Options::new().piece_len(bytes).piece_len;
        self
    }

    /// Stops after so many records, and reports no fault that comes later. Skipped lines do not
    /// count. Beside [`skip_bad_lines`](Options::skip_bad_lines), it keeps the work on one thread.
    pub fn limit(mut self, records: u64) -> Self {
        self.quota.left = (records < u64::MAX).then_some(records);
        self
    }

    /// Stops before a record that is unfinished at the end of a piece, after more than `bytes`.
    /// The caller can then [take the parser](Folds::into_parts), and read it in constant memory.
    pub fn stop_before(mut self, bytes: u64) -> Self {
        self.quota.longest_wait = bytes;
        self
    }

    /// Stops wherever [`next_match_or_large`](PushParser::next_match_or_large) finds a large
    /// record, however much of that has been read ahead: see [`Folds::large`].
    pub fn stop_at_large(mut self) -> Self {
        self.quota.stops_at_large = true;
        self
    }

    /// An iterator over what `fold` makes of each piece. A fault is its last item.
    pub fn fold<F: Fold + 'a>(self, fold: F) -> Folds<'a, R, F::Output> {
        let job = Folding::new(fold, self.setup.parser.options());
        let pieces = Pieces::new(self.setup, job, self.quota);
        let (fault, has_failed, reach) = Default::default();
        Folds { pieces, suspended: self.suspended, fault, has_failed, reach }
    }

    /// An iterator over what `map` makes of each record. It goes on after an error of `map` and
    /// after a skipped line, and ends after any other error.
    pub fn map<T: Send + 'a>(
        self,
        map: impl FnMut(Cursor<'_>) -> Result<T> + Clone + Send + 'a,
    ) -> Results<'a, R, T> {
        Results { folds: self.fold(Mapping(map, Vec::new())), piece: Vec::new().into_iter() }
    }

    /// [`map`](Self::map) with [`Cursor::deserialize`].
    #[cfg(feature = "serde")]
    pub fn typed<T: serde::de::DeserializeOwned + Send + 'a>(self) -> Results<'a, R, T> {
        self.map(|record| record.deserialize())
    }
}

impl<R> fmt::Debug for Records<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").field("quota", &self.quota).finish_non_exhaustive()
    }
}

struct Mapping<F, T>(F, Vec<Result<T>>);

impl<F: Clone, T> Clone for Mapping<F, T> {
    fn clone(&self) -> Self {
        Mapping(self.0.clone(), Vec::new())
    }
}

impl<F: FnMut(Cursor<'_>) -> Result<T> + Clone + Send, T: Send> Fold for Mapping<F, T> {
    type Output = Vec<Result<T>>;

    #[inline]
    fn record(&mut self, record: Result<Cursor<'_>>) {
        self.1.push(record.and_then(&mut self.0));
    }

    fn end_piece(&mut self) -> Self::Output {
        let next = Vec::with_capacity(self.1.len() + self.1.len() / 8);
        std::mem::replace(&mut self.1, next)
    }
}

/// The iterator of [`Records::fold`]. Dropping it stops and joins the threads.
pub struct Folds<'a, R, T> {
    pieces: Pieces<'a, R, Quota, Folded<T>>,
    suspended: Option<Box<Search>>,
    /// It comes after the last output.
    fault: Option<Error>,
    has_failed: bool,
    /// How far the query has come in what the leader has skipped.
    reach: Reach,
}

impl<'a, R: Read, T: Send + 'a> Folds<'a, R, T> {
    /// Whether the next item is a fault that has been found already. It never waits for input.
    pub fn is_before_fault(&self) -> bool {
        self.fault.is_some()
    }

    /// After the last item: whether it has stopped before the end of the records, as it was asked.
    pub fn is_stopped_early(&self) -> bool {
        self.pieces.state(|quota| quota.is_stopped)
    }

    /// After the last item: the kind of the record that [`Records::stop_at_large`] has stopped at.
    pub fn large(&self) -> Option<Kind> {
        self.pieces.state(|quota| quota.large)
    }

    /// After the last item: the parser and the source, to go on with. The parser stands after the
    /// last record or the closing bracket, and holds all that has been read ahead.
    pub fn into_parts(self) -> (PushParser, R) {
        let (mut parser, source) = self.pieces.into_parts();
        parser.reach().into_iter().for_each(|reach| reach.merge(self.reach));
        parser.search = self.suspended.or(parser.search.take());
        (parser, source)
    }
}

impl<'a, R: Read, T: Send + 'a> Iterator for Folds<'a, R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while !self.has_failed
            && let Some(outcome) = self.pieces.next()
        {
            let Folded { output, fault, reach } = outcome.output;
            self.reach.merge(reach);
            self.fault = fault.or(outcome.fault);
            self.has_failed = self.fault.is_some();
            if let Some(output) = output {
                return Some(Ok(output));
            }
        }
        self.fault.take().map(Err)
    }
}

impl<'a, R: Read, T: Send + 'a> FusedIterator for Folds<'a, R, T> {}

impl<R, T> fmt::Debug for Folds<'_, R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Folds").finish_non_exhaustive()
    }
}

/// The iterator of [`Records::map`]. Dropping it stops and joins the threads.
pub struct Results<'a, R, T> {
    folds: Folds<'a, R, Vec<Result<T>>>,
    piece: std::vec::IntoIter<Result<T>>,
}

impl<'a, R: Read, T: Send + 'a> Iterator for Results<'a, R, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        self.piece.next().or_else(|| match self.folds.next()? {
            Ok(results) => {
                self.piece = results.into_iter();
                self.piece.next()
            }
            Err(fault) => Some(Err(fault)),
        })
    }
}

impl<'a, R: Read, T: Send + 'a> FusedIterator for Results<'a, R, T> {}

impl<R, T> fmt::Debug for Results<'_, R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").finish_non_exhaustive()
    }
}
