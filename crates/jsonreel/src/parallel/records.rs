//! The lines, values or elements of a source, on several threads.

use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;
use std::ops::Range;
use std::task::Poll;
use std::thread::Scope;

use memchr::{memchr, memrchr};

use super::guess::Guess;
use super::pieces::{FEED_LEN, Flow, Job, Leader, Piece, Pieces, Setup};
use super::pool::Spawner;
use super::supply::Supply;
use crate::document::{Cursor, Kind};
use crate::error::{Error, ErrorKind, Result};
use crate::options::{Framing, Options};
use crate::stream::PushParser;

/// The records of a source, to be mapped or folded on [several threads](Options::threads).
///
/// Records are the top-level values, or the elements of the array [`at`](Self::at) a pointer. They,
/// their positions and every error are those of a [`StreamReader`](crate::StreamReader) with the
/// same options.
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
    walk: Walk,
}

impl<R: Read> Records<'static, R> {
    /// The top-level values of `source`. After the last, the rest of the input is validated.
    pub fn new(source: impl Into<Supply<'static, R>>, options: Options) -> Self {
        let setup = Setup::new(Spawner::unscoped(), source.into(), options);
        Records { setup, walk: Walk::new(true) }
    }

    /// What [`next_value`](PushParser::next_value) would give from where `parser` stands, as
    /// `source` is fed to it. It ends with that call's `None`: see [`Folds::into_parts`].
    pub fn resume(
        parser: PushParser,
        source: impl Into<Supply<'static, R>>,
        threads: usize,
    ) -> Self {
        let (spawner, piece_len) = (Spawner::unscoped(), parser.options().piece_len);
        let setup = Setup { spawner, parser, source: source.into(), threads, piece_len };
        Records { setup, walk: Walk::new(false) }
    }
}

impl<'a> Records<'a, &'a [u8]> {
    /// Like [`new`](Records::new), for bytes that the threads of `scope` parse where they lie.
    pub fn in_place(scope: &'a Scope<'a, '_>, bytes: &'a [u8], options: Options) -> Self {
        let setup = Setup::new(Spawner::scoped(scope), Supply::in_place(bytes), options);
        Records { setup, walk: Walk::new(true) }
    }
}

impl<'a, R: Read> Records<'a, R> {
    /// Takes the elements of the array that an RFC 6901 pointer leads to. It needs
    /// [`Framing::Single`].
    pub fn at(mut self, pointer: impl AsRef<str>) -> Self {
        (self.walk.stage, self.walk.pointer) = (Stage::Seek, pointer.as_ref().into());
        self
    }

    /// Starts its threads in `scope`, so that a closure or a fold may borrow.
    pub fn scoped<'s>(self, scope: &'s Scope<'s, '_>) -> Records<'s, R>
    where
        'a: 's,
    {
        let Setup { parser, source, threads, piece_len, .. } = self.setup;
        let setup = Setup { spawner: Spawner::scoped(scope), parser, source, threads, piece_len };
        Records { setup, walk: self.walk }
    }

    /// Sets how much input a thread takes at a time, from 1 byte to 8 MiB. The default is 256 KiB.
    pub fn piece_len(mut self, bytes: usize) -> Self {
        self.setup.piece_len = Options::new().piece_len(bytes).piece_len;
        self
    }

    /// Stops after so many records, and reports no fault that comes later. Skipped lines do not
    /// count.
    pub fn limit(mut self, records: u64) -> Self {
        self.walk.left = (records < u64::MAX).then_some(records);
        self
    }

    /// Stops before a record that is unfinished at the end of a piece, after more than `bytes`.
    /// The caller can then [take the parser](Folds::into_parts), and read it in constant memory.
    pub fn stop_before(mut self, bytes: u64) -> Self {
        self.walk.longest_wait = bytes;
        self
    }

    /// An iterator over what `fold` makes of each piece. A fault is its last item.
    pub fn fold<F: Fold + 'a>(self, fold: F) -> Folds<'a, R, F::Output> {
        let options = self.setup.parser.options();
        let job =
            Folding { fold, options, has_folded: false, is_mid_piece: false, runs: Vec::new() };
        Folds { pieces: Pieces::new(self.setup, job, self.walk), fault: None }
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
        f.debug_struct("Records").field("walk", &self.walk).finish_non_exhaustive()
    }
}

/// Makes one output of the records that end in one piece: see [`Records::fold`].
///
/// Each thread has a clone. Pieces depend on the bytes alone, so the outputs are the same for any
/// number of threads. A fold may run ahead of the outputs that have been taken, but it is given
/// each record once, and nothing from after a fault.
pub trait Fold: Clone + Send {
    /// What is made of one piece.
    type Output: Send;

    /// Takes the next record, or the error of a [skipped line](Options::skip_bad_lines).
    fn record(&mut self, record: Result<Cursor<'_>>);

    /// Ends a piece of which something was taken.
    fn end_piece(&mut self) -> Self::Output;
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
    pieces: Pieces<'a, R, Walk, Option<T>>,
    fault: Option<Error>,
}

impl<'a, R: Read, T: Send + 'a> Folds<'a, R, T> {
    /// After the last item: whether [`Records::limit`] or [`Records::stop_before`] ended it.
    pub fn is_stopped_early(&self) -> bool {
        self.pieces.state(|walk| walk.stage == Stage::Stopped)
    }

    /// After the last item: the parser and the source, to go on with. The parser stands after the
    /// last record or the closing bracket, and holds all that has been read ahead.
    pub fn into_parts(self) -> (PushParser, R) {
        self.pieces.into_parts()
    }
}

impl<'a, R: Read, T: Send + 'a> Iterator for Folds<'a, R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while let Some(outcome) = self.pieces.next() {
            self.fault = outcome.fault;
            if let Some(output) = outcome.output {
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

/// How far the leader has come.
#[derive(Debug)]
struct Walk {
    stage: Stage,
    pointer: String,
    validates_rest: bool,
    /// How many more records are wanted, if not all.
    left: Option<u64>,
    longest_wait: u64,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Stage {
    Seek,
    Enter,
    Records,
    Rest,
    Stopped,
}

impl Walk {
    fn new(validates_rest: bool) -> Self {
        let (stage, pointer) = (Stage::Records, String::new());
        Walk { stage, pointer, validates_rest, left: None, longest_wait: u64::MAX }
    }

    fn seek(&self, parser: &mut PushParser) -> Result<Poll<Stage>> {
        if parser.options().framing != Framing::Single {
            let error = Error::new(ErrorKind::Misuse, "records at a pointer need single framing");
            return Err(error.hinting("map the top-level values, and follow the pointer in each"));
        }
        Ok(parser.seek(&self.pointer)?.map(|()| Stage::Enter))
    }

    fn enter(&self, parser: &mut PushParser) -> Result<Poll<Stage>> {
        let Poll::Ready(found) = parser.peek()? else { return Ok(Poll::Pending) };
        if let Some(found) = found.filter(|&kind| kind != Kind::Array) {
            let message =
                format!("expected an array for pointer {:?}, found {found}", self.pointer);
            let position = parser.window().upcoming().map_or(parser.position(), |e| e.position());
            return Err(Error::new(ErrorKind::WrongType, message).at(position));
        }
        Ok(parser.next_event()?.map(|_| Stage::Records))
    }
}

/// The whole values directly inside one segment of a guess.
#[derive(Clone, Default)]
struct Run {
    count: u64,
    span: Range<usize>,
}

enum Skipped {
    /// The run of the segment with this index.
    Run(usize),
    /// Whole lines, some of which may be bad.
    Lines(Range<usize>),
}

#[derive(Clone)]
struct Folding<F> {
    fold: F,
    options: Options,
    has_folded: bool,
    is_mid_piece: bool,
    runs: Vec<Run>,
}

impl<F: Fold> Folding<F> {
    /// Folds records until there is none or none is `left`.
    fn fold_ready(&mut self, parser: &mut PushParser, left: &mut Option<u64>) -> Result<Poll<()>> {
        while *left != Some(0) {
            let record = match parser.next_value() {
                Ok(Poll::Ready(Some(record))) => Ok(record),
                Ok(end) => return Ok(end.map(drop)),
                Err(skipped) if skipped.bad_line().is_some() => Err(skipped),
                Err(fault) => return Err(fault),
            };
            *left = left.map(|left| left - u64::from(record.is_ok()));
            self.has_folded = true;
            self.fold.record(record);
        }
        Ok(Poll::Ready(()))
    }

    fn skip_run(&mut self, leader: &mut Leader<Walk>, piece: &mut Piece<'_>) -> Option<Skipped> {
        leader.confirm(self, piece).filter(|()| is_among_records(leader))?;
        // Each container that is open inside a record takes one segment to close.
        let segment = leader.parser.window().frontier().depth() - leader.parser.depth();
        let Run { count, span } = self.runs.get(segment).filter(|run| run.count > 0)?.clone();
        leader.read_to(self, piece, span.start)?;
        let Leader { parser, state: walk, .. } = leader;
        let is_in_array = parser.window().frontier().level().closer() != b'}';
        if walk.stage != Stage::Records || !is_in_array || walk.left.is_some_and(|n| n <= count) {
            return None;
        }
        walk.left = walk.left.map(|left| left - count);
        // One value stands in for them all.
        parser.feed(b"0 ");
        _ = parser.skip_value();
        leader.skip_to(piece, span.end);
        Some(Skipped::Run(segment))
    }

    /// No fault reaches past a line that is skipped, so whole lines need no guess.
    fn skip_lines(&mut self, leader: &mut Leader<Walk>, piece: &mut Piece<'_>) -> Option<Skipped> {
        let lines = memchr(b'\n', piece.text)? + 1..memrchr(b'\n', piece.text)? + 1;
        leader.read_to(self, piece, lines.start)?;
        let is_plain = is_among_records(leader)
            && leader.parser.depth() == 0
            && leader.state.left.is_none()
            // Errors wait in the outputs, and those of short lines are many times their size.
            && piece.line_feeds <= (piece.text.len() / 32).max(1000)
            && piece.text.len() - lines.end <= self.options.value_limit();
        is_plain.then(|| {
            leader.skip_to(piece, lines.end);
            Skipped::Lines(lines)
        })
    }
}

/// A parser that was [resumed](Records::resume) may first have a skip to finish.
fn is_among_records(leader: &Leader<Walk>) -> bool {
    leader.state.stage == Stage::Records && !leader.parser.has_task()
}

impl<F: Fold> Job for Folding<F> {
    type State = Walk;
    type Output = Option<F::Output>;
    type Skipped = Skipped;

    fn prepare(&mut self, Guess { fragment, .. }: &Guess<'_>) {
        let limit = self.options.value_limit();
        let run_of = |segment| {
            let (mut values, has_room) = (fragment.values(segment), fragment.span().len() <= limit);
            let first = values.next().filter(|first| first.span().len() <= limit)?;
            let (count, last) = values.try_fold((1, first), |(count, _), value| {
                (has_room || value.span().len() <= limit).then_some((count + 1, value))
            })?;
            Some(Run { count, span: first.span().start..last.span().end })
        };
        self.runs.clear();
        self.runs.extend((0..fragment.segments().len()).map(|at| run_of(at).unwrap_or_default()));
    }

    fn take(&mut self, parser: &mut PushParser, walk: &mut Walk) -> Result<Flow> {
        let is_mid_piece = std::mem::replace(&mut self.is_mid_piece, true);
        loop {
            let next = match walk.stage {
                Stage::Seek => walk.seek(parser)?,
                Stage::Enter => walk.enter(parser)?,
                Stage::Records => {
                    let has_ended = self.fold_ready(parser, &mut walk.left)?.is_ready();
                    // Only between pieces has as much arrived on any number of threads.
                    let waited = if is_mid_piece { 0 } else { parser.unconsumed_len() };
                    if walk.left == Some(0) || !has_ended && waited > walk.longest_wait {
                        Poll::Ready(Stage::Stopped)
                    } else if has_ended {
                        Poll::Ready(Stage::Rest)
                    } else {
                        Poll::Pending
                    }
                }
                Stage::Rest if walk.validates_rest && parser.finish()?.is_pending() => {
                    Poll::Pending
                }
                Stage::Rest | Stage::Stopped => return Ok(Flow::Done),
            };
            let Poll::Ready(stage) = next else { return Ok(Flow::NeedsInput) };
            walk.stage = stage;
        }
    }

    fn skip(&mut self, leader: &mut Leader<Walk>, piece: &mut Piece<'_>) -> Option<Skipped> {
        match self.options.skip_bad_lines {
            true => self.skip_lines(leader, piece),
            false => self.skip_run(leader, piece),
        }
    }

    fn take_skipped(&mut self, piece: &Piece<'_>, skipped: Skipped) {
        match skipped {
            Skipped::Run(segment) => {
                self.has_folded = true;
                let values = piece.guess.iter().flat_map(|guess| guess.fragment.values(segment));
                values.for_each(|value| self.fold.record(Ok(Cursor(value))));
            }
            Skipped::Lines(lines) => {
                let start = piece.origin.after(&piece.text[..lines.start]);
                let mut parser = PushParser::with_options(self.options.start_position(start));
                for text in piece.text[lines].chunks(FEED_LEN) {
                    parser.feed(text);
                    self.fold_ready(&mut parser, &mut None).map(drop).expect("faults are skipped");
                }
            }
        }
    }

    fn end_piece(&mut self) -> Option<F::Output> {
        self.is_mid_piece = false;
        std::mem::take(&mut self.has_folded).then(|| self.fold.end_piece())
    }
}
