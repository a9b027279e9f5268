//! The stream core: bytes are pushed in, and events and values are pulled out.

use std::io;
use std::ops::Range;
use std::task::Poll;

use super::event::Event;
use super::producer::{Producer, Supply};
use super::skip::Task;
use super::steps::{Outer, PartialRun, Place};
use super::trail::Trail;
use super::{Halt, Step};
use crate::cursor::{Cursor, Elements, Kind};
use crate::error::Result;
use crate::options::Options;
use crate::position::Position;

/// A streaming parser without I/O: push bytes in as they arrive, and pull events or values out.
///
/// [`StreamReader`](crate::StreamReader) and [`Stage1Pipeline`](crate::Stage1Pipeline) are thin
/// loops around it, and the first describes each call in full. Here a call returns
/// [`Poll::Pending`] when it needs more input, and is then simply made again.
///
/// ```
/// use std::task::Poll;
/// use jsonreel::{Framing, Options, PushParser};
///
/// let mut parser = PushParser::with_options(Options::new().framing(Framing::Lines));
/// let mut ids = Vec::new();
/// for packet in [&b"{\"id\": 1}\n{\"i"[..], b"d\": 2}\n"] {
///     parser.feed(packet);
///     while let Poll::Ready(Some(record)) = parser.next_value()? {
///         ids.push(record.get("id")?.as_u32()?);
///     }
/// }
/// parser.end_input();
/// assert!(parser.finish()?.is_ready());
/// assert_eq!(ids, [1, 2]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
pub struct PushParser {
    pub(super) producer: Producer,
    pub(super) place: Place,
    /// One for each open container.
    pub(super) outer: Vec<Outer>,
    pub(super) trail: Trail,
    /// A skip or seek that ran out of input. It has consumed all that was ready.
    pub(super) task: Option<Task>,
    pub(super) run: PartialRun,
}

impl PushParser {
    /// A parser for exactly one document, with the default limits.
    pub fn new() -> Self {
        PushParser::with_options(Options::new())
    }

    /// A parser with these options.
    pub fn with_options(options: Options) -> Self {
        PushParser {
            producer: Producer::new(options),
            place: Place::TopLevel,
            outer: Vec::new(),
            trail: Trail::default(),
            task: None,
            run: PartialRun::default(),
        }
    }

    /// Copies in more input, cut anywhere. An empty slice does not end the input. Input after
    /// the end, or after a fault, is ignored.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.producer.wants_input() {
            let space = self.spare_capacity();
            let count = space.len().min(bytes.len());
            space[..count].copy_from_slice(&bytes[..count]);
            self.commit(count);
            bytes = &bytes[count..];
        }
    }

    /// Space to read input into without a copy; never empty. Follow with [`commit`](Self::commit).
    pub fn spare_capacity(&mut self) -> &mut [u8] {
        self.producer.space()
    }

    /// Takes the first `count` bytes of [`spare_capacity`](Self::spare_capacity) as input.
    ///
    /// A count larger than that space is an I/O error, reported as by [`fail`](Self::fail).
    ///
    /// ```
    /// use std::io::Read;
    ///
    /// let (mut parser, mut source) = (jsonreel::PushParser::new(), &b"[1, 2]"[..]);
    /// while parser.finish()?.is_pending() {
    ///     match source.read(parser.spare_capacity())? {
    ///         0 => parser.end_input(),
    ///         count => parser.commit(count),
    ///     }
    /// }
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn commit(&mut self, count: usize) {
        if self.producer.wants_input() && self.producer.window.commit(count).is_none() {
            self.fail(overlong_read());
        }
    }

    /// Says that no more input will come. No call is pending after this.
    pub fn end_input(&mut self) {
        self.stop_input(Supply::Ended);
    }

    /// Says that the source has failed. The error is reported after all that came before it.
    pub fn fail(&mut self, error: io::Error) {
        self.stop_input(Supply::Broken(error));
    }

    fn stop_input(&mut self, supply: Supply) {
        if self.producer.wants_input() {
            self.producer.supply = supply;
            self.producer.window.close();
        }
    }

    /// Takes the outcome of a read into [`spare_capacity`](Self::spare_capacity).
    pub(crate) fn accept(&mut self, read: io::Result<usize>) {
        match read {
            Ok(0) => self.end_input(),
            Ok(count) => self.commit(count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => self.fail(error),
        }
    }

    /// The next event; `None` at the end.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Poll<Option<Event<'_>>>> {
        if !self.has_entry() && poll(self.wait_for_entry())?.is_pending() {
            return Ok(Poll::Pending);
        }
        Ok(Poll::Ready(if self.has_entry() { Some(self.take_event()) } else { None }))
    }

    /// The next whole value; `None` at the end, or for the closing bracket of an array.
    #[inline]
    pub fn next_value(&mut self) -> Result<Poll<Option<Cursor<'_>>>> {
        Ok(poll(self.step_value())?.map(|index| index.map(|index| self.value(index))))
    }

    /// The whole values that start within the next `bytes` of input, and at least one.
    pub fn next_values(&mut self, bytes: usize) -> Result<Poll<Option<Elements<'_>>>> {
        Ok(poll(self.step_values(bytes))?.map(|run| run.map(|run| self.values(run))))
    }

    /// The next key and its whole value; `None` for the closing brace.
    #[inline]
    pub fn next_member(&mut self) -> Result<Poll<Option<(&str, Cursor<'_>)>>> {
        Ok(poll(self.step_member())?.map(|key| key.map(|key| self.member(key))))
    }

    /// [`next_value`](Self::next_value), keeping nothing.
    pub fn skip_value(&mut self) -> Result<Poll<Option<()>>> {
        poll(self.step_skip())
    }

    /// The kind of the next value or key; `None` at a closing bracket or the end.
    pub fn peek(&mut self) -> Result<Poll<Option<Kind>>> {
        poll(self.step_peek())
    }

    /// Moves to just before the value that `pointer` leads to from the next value.
    pub fn seek(&mut self, pointer: &str) -> Result<Poll<()>> {
        poll(self.step_seek(pointer))
    }

    /// Validates all the rest of the input, keeping nothing.
    pub fn finish(&mut self) -> Result<Poll<()>> {
        poll(self.step_finish())
    }

    /// The position just after the last event or value.
    pub fn position(&self) -> Position {
        self.producer.window.count_up_to(self.span().end)
    }

    /// How many containers have been entered and not left.
    #[inline]
    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    /// The byte offsets of the last event or value.
    pub fn span(&self) -> Range<u64> {
        self.producer.window.last_span()
    }

    /// The exact text of the event or value that the last call returned, such as a string with
    /// its quotes and escapes. After any other call, or more input, it may be empty.
    #[inline]
    pub fn source(&self) -> &str {
        self.producer.window.last_source()
    }
}

/// The error for a source that breaks the contract of its read. Believing it would make input of
/// bytes that an earlier read has left behind.
#[cold]
pub(crate) fn overlong_read() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a read claims more bytes than it had space for")
}

#[inline(always)]
pub(crate) fn poll<T>(step: Step<T>) -> Result<Poll<T>> {
    match step {
        Ok(value) => Ok(Poll::Ready(value)),
        Err(Halt::NeedInput) => Ok(Poll::Pending),
        Err(Halt::Error(error)) => Err(error),
    }
}

impl Default for PushParser {
    fn default() -> Self {
        PushParser::new()
    }
}

impl std::fmt::Debug for PushParser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PushParser")
            .field("position", &self.position())
            .field("depth", &self.depth())
            .finish_non_exhaustive()
    }
}
