//! The stream core: bytes are pushed in, and events and values are pulled out.

use std::io;
use std::ops::Range;
use std::task::Poll;

use super::event::{Event, StringPortion};
use super::long_string::LastPortion;
use super::producer::Inflow;
use super::search::Search;
use super::selection::Selection;
use super::step::{Step, Unfinished, poll};
use super::task::Task;
use super::walker::{Place, Skip, Walker};
use crate::document::{Cursor, Document, Elements, Kind};
use crate::error::Result;
use crate::options::Options;
use crate::pointer::Pointer;
use crate::position::Position;
use crate::tape::{Entries, Entry, Tape, Word};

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
    pub(super) walker: Walker,
    /// A skip or seek that ran out of input. It has consumed all that was ready.
    pub(super) task: Option<Task>,
    pub(crate) search: Option<Box<Search>>,
    portion: LastPortion,
}

impl PushParser {
    /// A parser for exactly one document, with the default limits.
    pub fn new() -> Self {
        PushParser::with_options(Options::new())
    }

    /// A parser with these options.
    pub fn with_options(options: Options) -> Self {
        PushParser {
            walker: Walker::new(options),
            task: None,
            search: None,
            portion: LastPortion::default(),
        }
    }

    /// Copies in more input, cut anywhere. An empty slice does not end the input. Input after
    /// the end, or after a fault, is ignored.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.walker.producer.wants_input() {
            let space = self.spare_capacity();
            let count = space.len().min(bytes.len());
            space[..count].copy_from_slice(&bytes[..count]);
            self.commit(count);
            bytes = &bytes[count..];
        }
    }

    /// Space to read input into without a copy; never empty. Follow with [`commit`](Self::commit).
    pub fn spare_capacity(&mut self) -> &mut [u8] {
        self.walker.producer.space()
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
        if self.walker.producer.wants_input()
            && let Err(error) = self.walker.producer.window.commit(count)
        {
            self.fail(error);
        }
    }

    /// Says that no more input will come. No call is pending after this.
    pub fn end_input(&mut self) {
        self.walker.producer.stop_input(Inflow::Ended);
    }

    /// Says that the source has failed. The error is reported after all that came before it.
    pub fn fail(&mut self, error: io::Error) {
        self.walker.producer.stop_input(Inflow::Broken(error));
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
        Ok(Poll::Ready(self.take_event()))
    }

    /// Consumes the opening bracket of an array, and fails if anything else is next.
    pub fn enter_array(&mut self) -> Result<Poll<()>> {
        poll(self.step_enter(Kind::Array))
    }

    /// Consumes the opening brace of an object, and fails if anything else is next.
    pub fn enter_object(&mut self) -> Result<Poll<()>> {
        poll(self.step_enter(Kind::Object))
    }

    /// The next whole value; `None` at the end, or for the closing bracket of an array.
    #[inline]
    pub fn next_value(&mut self) -> Result<Poll<Option<Cursor<'_>>>> {
        Ok(poll(self.step_value())?.map(|found| self.value(found)))
    }

    /// The whole values that start within the next `bytes` of input, and at least one.
    pub fn next_values(&mut self, bytes: usize) -> Result<Poll<Option<Elements<'_>>>> {
        Ok(poll(self.step_values(bytes))?.map(|found| self.values(found)))
    }

    /// The next key and its whole value; `None` for the closing brace.
    #[inline]
    pub fn next_member(&mut self) -> Result<Poll<Option<(&str, Cursor<'_>)>>> {
        Ok(poll(self.step_member())?.map(|found| self.member(found)))
    }

    /// As much as has arrived of the string or key that is next; `None` once it has ended.
    pub fn next_string_portion(&mut self) -> Result<Poll<Option<StringPortion<'_>>>> {
        Ok(poll(self.step_string_portion())?.map(|found| self.string_portion(found)))
    }

    /// Just after an error inside a string: what has not been given of it before the fault. With
    /// this last portion, the portions add up to the same text however the input has arrived.
    pub fn string_before_fault(&mut self) -> Option<StringPortion<'_>> {
        self.portion.read_to_fault(&self.walker)
    }

    /// After a call that is pending: how many bytes have arrived of the string or key that is
    /// next, if one is. A caller that will not hold more can then read it in portions.
    pub fn unfinished_string_len(&self) -> Option<usize> {
        self.walker
            .producer
            .unfinished_string_len()
            .filter(|_| !self.has_entry() && self.task.is_none())
    }

    /// [`next_value`](Self::next_value), keeping nothing.
    pub fn skip_value(&mut self) -> Result<Poll<Option<()>>> {
        poll(self.step_skip())
    }

    /// The kind of the next value or key; `None` at a closing bracket or the end.
    pub fn peek(&mut self) -> Result<Poll<Option<Kind>>> {
        poll(self.step_peek())
    }

    /// From the top level, moves to just before the value that `pointer` leads to.
    pub fn seek(&mut self, pointer: impl AsRef<str>) -> Result<Poll<()>> {
        poll(self.step_seek(pointer.as_ref()))
    }

    /// Moves to just before the value that `pointer` leads to from the next value.
    pub fn seek_inside(&mut self, pointer: impl AsRef<str>) -> Result<Poll<()>> {
        poll(self.step_seek_inside(pointer.as_ref()))
    }

    /// Validates all the rest of the input, keeping nothing.
    pub fn finish(&mut self) -> Result<Poll<()>> {
        poll(self.step_finish())
    }

    /// The position just after the last event or value.
    pub fn position(&self) -> Position {
        self.walker.position()
    }

    /// How many containers have been entered and not left.
    #[inline]
    pub fn depth(&self) -> usize {
        self.walker.depth()
    }

    /// The byte offsets of the last event or value.
    pub fn span(&self) -> Range<u64> {
        self.walker.span()
    }

    /// The exact text of the event or value that the last call returned, such as a string with
    /// its quotes and escapes. After any other call, or more input, it may be empty.
    #[inline]
    pub fn source(&self) -> &str {
        self.walker.window().last_source()
    }
}

/// The steps that the calls of all three readers are made of. Most say whether they found anything.
impl PushParser {
    /// Repeats `step`, with a `refill` in between, until it finishes.
    #[inline(always)]
    pub(crate) fn drive<T>(
        &mut self,
        mut step: impl FnMut(&mut Self) -> Step<T>,
        mut refill: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<T> {
        loop {
            match step(self) {
                Ok(value) => return Ok(value),
                Err(Unfinished::Error(error)) => return Err(error),
                Err(Unfinished::NeedsInput) => refill(self)?,
            }
        }
    }

    #[inline(always)]
    pub(super) fn has_entry(&self) -> bool {
        self.walker.window().upcoming().is_some()
    }

    pub(crate) fn has_task(&self) -> bool {
        self.task.is_some()
    }

    #[inline(never)]
    pub(super) fn wait_for_entry(&mut self) -> Step<Option<Word>> {
        self.finish_task()?;
        self.walker.wait_for_entry(false)
    }

    #[inline(always)]
    fn upcoming(&mut self) -> Step<Option<Word>> {
        match self.walker.window().upcoming() {
            Some(entry) => Ok(Some(entry.word())),
            None => self.wait_for_entry(),
        }
    }

    #[inline(always)]
    pub(super) fn take_event(&mut self) -> Option<Event<'_>> {
        self.walker.take_event()
    }

    pub(crate) fn step_peek(&mut self) -> Step<Option<Kind>> {
        self.finish_task()?;
        Ok(self.upcoming()?.filter(|word| !word.is_end()).map(Kind::of))
    }

    pub(super) fn step_enter(&mut self, container: Kind) -> Step<()> {
        if self.step_peek()? != Some(container) {
            return Err(self.walker.wrong_type(container));
        }
        self.take_event();
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn step_value(&mut self) -> Step<bool> {
        self.finish_task()?;
        self.walker.value()
    }

    #[inline(always)]
    pub(super) fn step_member(&mut self) -> Step<bool> {
        self.finish_task()?;
        self.walker.member()
    }

    pub(super) fn step_values(&mut self, bytes: usize) -> Step<bool> {
        self.finish_task()?;
        self.walker.values(bytes)
    }

    /// Consumes a whole value if it is small and ready, or else one event.
    #[inline(always)]
    pub(crate) fn step_entries(&mut self) -> Step<bool> {
        const MOST_WORDS: usize = 4096;
        let Some(word) = self.upcoming()? else { return Ok(false) };
        match word.value_width() {
            ..=MOST_WORDS => self.walker.pass(),
            _ => _ = self.walker.take_event(),
        }
        Ok(true)
    }

    pub(super) fn step_string_portion(&mut self) -> Step<bool> {
        if !self.is_in_string() {
            self.finish_task()?;
        }
        self.portion.read(&mut self.walker, &mut self.task)
    }

    fn is_in_string(&self) -> bool {
        self.task.as_ref().is_some_and(|task| task.is_rest_of_string(&self.walker))
    }

    pub(super) fn step_skip(&mut self) -> Step<Option<()>> {
        let found = if matches!(self.task, Some(Task::Skip(_))) || self.is_in_string() {
            self.resume_task()?
        } else {
            self.finish_task()?;
            self.walker.expect_value()?;
            self.walker.take_value() || self.start_task(Task::Skip(Skip::new(&self.walker)))?
        };
        Ok(found.then_some(()))
    }

    pub(super) fn step_seek(&mut self, pointer: &str) -> Step<()> {
        if self.seeking(pointer) != Some(true) {
            self.finish_task()?;
            if self.walker.place() != Place::TopLevel {
                let message = "seek starts from the top level, and the reader is inside a value";
                let hint = "for a pointer from the next value, call seek_inside";
                return Err(self.walker.misuse(message, hint));
            }
        }
        self.step_seek_inside(pointer)
    }

    pub(super) fn step_seek_inside(&mut self, pointer: &str) -> Step<()> {
        let is_resumed = self.seeking(pointer).is_some();
        self.finish_task()?;
        if !is_resumed {
            self.walker.producer.repeat_error()?;
            self.walker.expect_value()?;
            let search = Search::new(Selection::place_of(&Pointer::parse(pointer)?), &self.walker);
            self.start_task(Task::Seek { search, is_from_top: self.depth() == 0 })?;
        }
        Ok(())
    }

    /// If a seek of this pointer ran out of input: whether it began at the top level.
    fn seeking(&self, pointer: &str) -> Option<bool> {
        let Some(Task::Seek { search, is_from_top }) = &self.task else { return None };
        (search.selection.queries[0].as_str() == pointer).then_some(*is_from_top)
    }

    pub(super) fn step_finish(&mut self) -> Step<()> {
        let is_resumed = matches!(self.task, Some(Task::Finish));
        self.finish_task()?;
        if is_resumed { Ok(()) } else { self.start_task(Task::Finish).map(drop) }
    }

    /// Completes the skip or seek of an abandoned call, if there is one.
    #[inline(always)]
    pub(super) fn finish_task(&mut self) -> Step<()> {
        if self.task.is_some() { self.resume_task().map(drop) } else { Ok(()) }
    }

    /// Runs the task, and keeps it if it needs input.
    #[inline(never)]
    fn resume_task(&mut self) -> Step<bool> {
        let Some(mut task) = self.task.take() else { return Ok(false) };
        let outcome = task.run(&mut self.walker);
        self.task = matches!(outcome, Err(Unfinished::NeedsInput)).then_some(task);
        outcome
    }

    /// Runs a new task. If it needs input before it has met anything, it has not happened.
    fn start_task(&mut self, task: Task) -> Step<bool> {
        self.walker.producer.repeat_error()?;
        let consumed = self.span().end;
        self.task = Some(task);
        let outcome = self.resume_task();
        if self.span().end == consumed && self.walker.producer.unfinished_token().is_none() {
            self.task = None;
        }
        outcome
    }
}

/// What a step has `found`.
impl PushParser {
    #[inline(always)]
    pub(crate) fn value(&self, found: bool) -> Option<Cursor<'_>> {
        self.walker.window().last().filter(|_| found).map(Cursor)
    }

    pub(super) fn values(&self, found: bool) -> Option<Elements<'_>> {
        found.then(|| Elements(self.walker.window().run()))
    }

    #[inline(always)]
    pub(super) fn member(&self, found: bool) -> Option<(&str, Cursor<'_>)> {
        let value = self.value(found)?;
        Some((self.walker.window().run().next().map(Entry::text)?, value))
    }

    pub(super) fn string_portion(&self, found: bool) -> Option<StringPortion<'_>> {
        found.then(|| self.portion.borrowed())
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> Entries<'_> {
        self.walker.window().last_entries()
    }

    /// A copy of the match, with its position in the stream.
    pub(super) fn document(&self, found: bool) -> Option<Document<'static>> {
        let value = self.matched(found)?.value;
        let start =
            if self.search.is_some() { value.position() } else { self.walker.start_position() };
        Some(Document(Tape::copy_of(value.0).starting_at(start)))
    }
}

/// What reading on several threads needs besides.
impl PushParser {
    pub(crate) fn options(&self) -> Options {
        self.walker.producer.options
    }

    pub(crate) fn window(&self) -> &crate::tape::Window {
        self.walker.window()
    }

    /// How much input has come since the end of the last event or value.
    pub(crate) fn unconsumed_len(&self) -> u64 {
        self.window().in_stream(self.window().filled()) - self.span().end
    }

    pub(crate) fn is_in_comment(&self) -> bool {
        self.walker.producer.mender.is_in_comment()
    }

    /// Whether it takes no more input.
    pub(crate) fn has_ended(&self) -> bool {
        !self.walker.producer.wants_input()
    }

    /// The position after all the input so far.
    pub(crate) fn input_end(&self) -> Position {
        self.walker.window().count_from_start(self.walker.window().filled())
    }

    /// Goes on after a later `byte`, where the grammar stands as it does now.
    pub(crate) fn skip_past(&mut self, byte: u8, position: Position) {
        self.walker.producer.window.skip_past(byte, position);
    }
}

/// What serde's readers need besides.
#[cfg(feature = "serde")]
impl PushParser {
    pub(crate) fn lift_depth_limit(&mut self) {
        self.walker.producer.window.limit_depth(usize::MAX);
    }

    pub(crate) fn end_value(&mut self) {
        self.walker.producer.end_value();
    }

    /// Where the next value starts, as soon as its first byte has arrived; `None` at the end.
    pub(crate) fn step_start(&mut self) -> Step<Option<Position>> {
        let producer = &mut self.walker.producer;
        while producer.start_of(crate::tape::Spot::Next).is_none() && producer.produce(false)? {}
        Ok(producer
            .start_of(crate::tape::Spot::Next)
            .map(|start| producer.window.position_of(start)))
    }

    /// Whether the stream is one array, which has just been taken or refused whole.
    pub(crate) fn is_one_array(&self) -> bool {
        let window = self.walker.window();
        let text = window.input().strip_prefix(crate::position::BOM).unwrap_or(window.input());
        let first = window.last().map_or(text, |value| value.source().as_bytes());
        self.options().framing == crate::Framing::Single
            && self.search.is_none()
            && self.depth() == 0
            && first.trim_ascii_start().starts_with(b"[")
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
