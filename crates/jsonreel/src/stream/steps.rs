//! Walking a stream's tape.
//!
//! Each public call is a step, which moves along the tape and borrows nothing, and then a view of
//! where it landed. A step that needs input has consumed nothing, or has saved its progress.

use std::ops::Range;

use super::push::PushParser;
use super::{Halt, Step};
use crate::cursor::{Cursor, Elements, Kind};
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::position::Position;
use crate::tape::{Word, tag};

/// What the next entry is, unless it is a closing bracket.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub(crate) enum Place {
    #[default]
    TopLevel,
    Element,
    Key,
    MemberValue,
}

impl Place {
    #[inline(always)]
    fn after(self) -> Place {
        match self {
            Place::Key => Place::MemberValue,
            Place::MemberValue => Place::Key,
            other => other,
        }
    }
}

/// An open container.
#[derive(Clone, Copy)]
pub(super) struct Outer {
    /// The place that follows it.
    next: Place,
    /// Whether a seek has followed one of its keys.
    pub is_on_trail: bool,
}

/// How far `next_values` had got when it ran out of input.
#[derive(Default)]
pub(super) struct PartialRun {
    /// Which call it was: where the reader stood, and the bytes that were asked for.
    call: (u64, usize),
    /// The offsets in the stream at which its values may start.
    starts: Range<u64>,
    words: usize,
    /// The words before its last value.
    last: usize,
    count: usize,
}

/// Views of where a step landed.
impl PushParser {
    #[inline(always)]
    pub(crate) fn value(&self, index: usize) -> Cursor<'_> {
        self.producer.window.cursor(index)
    }

    pub(crate) fn values(&self, (first, count): (usize, usize)) -> Elements<'_> {
        Elements::run(self.value(first), count)
    }

    #[inline]
    pub(crate) fn member(&self, key: usize) -> (&str, Cursor<'_>) {
        let word = self.value(key).word();
        (self.value(key).text(word), self.value(key + word.scalar_width()))
    }

    /// A copy of the value just returned, with its position in the stream.
    pub(crate) fn document(&self, index: usize) -> Document<'static> {
        Document { origin: self.start_position(), ..self.value(index).to_document() }
    }

    /// The position of the first byte of the last event or value.
    pub(super) fn start_position(&self) -> Position {
        self.producer.window.count_up_to(self.span().start)
    }

    /// The position of the entry that a peek has just found.
    #[cfg(feature = "serde")]
    pub(crate) fn peeked_position(&self) -> Position {
        let window = &self.producer.window;
        window.position_of(window.start_of(window.next))
    }
}

/// Steps.
impl PushParser {
    /// The next entry, unconsumed; `None` at the end.
    #[inline(always)]
    fn upcoming(&mut self) -> Step<Option<Word>> {
        match self.producer.window.entry(self.producer.window.next) {
            Some(word) => Ok(Some(word)),
            None => self.wait_for_entry(),
        }
    }

    #[inline(always)]
    pub(super) fn has_entry(&self) -> bool {
        self.producer.window.next < self.producer.window.ready
    }

    #[inline(never)]
    pub(super) fn wait_for_entry(&mut self) -> Step<Option<Word>> {
        self.finish_task()?;
        self.produce_entry(false)
    }

    /// The next entry, for a caller that no task is ahead of.
    pub(super) fn produce_entry(&mut self, skipping: bool) -> Step<Option<Word>> {
        loop {
            let entry = self.producer.window.entry(self.producer.window.next);
            if entry.is_some() || !self.producer.produce(skipping)? {
                return Ok(entry);
            }
        }
    }

    /// Consumes the next entry, which is `word`, and returns its index.
    #[inline(always)]
    pub(super) fn take_entry(&mut self, word: Word) -> usize {
        match word.tag() {
            tag::OPEN_ARRAY | tag::ARRAY => self.enter(Place::Element),
            tag::OPEN_OBJECT | tag::OBJECT => self.enter(Place::Key),
            tag::ARRAY_END | tag::OBJECT_END => self.leave(word),
            _ => self.take_words(word.scalar_width()),
        }
    }

    /// Consumes an opening bracket, and returns its index.
    #[inline(always)]
    pub(super) fn enter(&mut self, inside: Place) -> usize {
        let index = self.take_words(1);
        let next = std::mem::replace(&mut self.place, inside);
        self.outer.push(Outer { next, is_on_trail: false });
        index
    }

    /// Consumes the closing bracket `word`, and returns its index.
    #[inline(always)]
    pub(super) fn leave(&mut self, word: Word) -> usize {
        let index = self.take_words(1 + usize::from(word.is_long()));
        self.place = self.outer.pop().map_or(Place::TopLevel, |outer| outer.next);
        index
    }

    /// Consumes a key or a whole value of this many words, and returns its index.
    #[inline(always)]
    pub(super) fn take_words(&mut self, count: usize) -> usize {
        let window = &mut self.producer.window;
        window.last = window.next;
        window.next += count;
        self.place = self.place.after();
        window.last
    }

    /// Consumes one event, for a caller that reads the tape itself.
    #[cfg(feature = "serde")]
    pub(super) fn step_event(&mut self) -> Step<Option<usize>> {
        let Some(word) = self.upcoming()? else { return Ok(None) };
        Ok(Some(self.take_entry(word)))
    }

    /// Consumes a whole value if it is small and ready, or else one event, and returns its words.
    #[inline(always)]
    pub(crate) fn step_piece(&mut self) -> Step<Option<Range<usize>>> {
        const MOST_WORDS: usize = 4096;
        let Some(word) = self.upcoming()? else { return Ok(None) };
        let window = &self.producer.window;
        let is_ready = word.is_container() && window.value_end(window.next, word).is_some();
        let start = match word.value_width() {
            words @ ..=MOST_WORDS if is_ready => self.take_words(words),
            _ => self.take_entry(word),
        };
        Ok(Some(start..self.producer.window.next))
    }

    pub(crate) fn step_peek(&mut self) -> Step<Option<Kind>> {
        Ok(self.upcoming()?.filter(|word| !word.is_end()).map(Kind::of))
    }

    #[inline(always)]
    pub(crate) fn step_value(&mut self) -> Step<Option<usize>> {
        self.expect_value()?;
        let Some(words) = self.whole_value(0)? else { return Ok(None) };
        Ok(Some(self.take_words(words)))
    }

    #[inline(always)]
    pub(crate) fn step_member(&mut self) -> Step<Option<usize>> {
        self.finish_task()?;
        if self.place != Place::Key {
            return Err(self.misuse(
                "next_member needs the reader to be at a key",
                "enter an object with next_event first",
            ));
        }
        let Some(key) = self.upcoming()? else { return Ok(None) };
        if key.is_end() {
            self.take_entry(key);
            return Ok(None);
        }
        Ok(self.whole_value(key.scalar_width())?.map(|words| {
            let index = self.take_words(key.scalar_width());
            self.take_words(words);
            index
        }))
    }

    pub(crate) fn step_values(&mut self, bytes: usize) -> Step<Option<(usize, usize)>> {
        /// Keeps a run, with a last value of the largest size, within 32-bit offsets.
        const LONGEST_RUN: usize = 256 << 20;
        self.expect_value()?;
        let call = (self.span().end, bytes);
        if self.run.count == 0 || self.run.call != call {
            let Some(words) = self.whole_value(0)? else { return Ok(None) };
            let window = &self.producer.window;
            let first = window.in_stream(window.start_of(window.next));
            let reach = if self.place == Place::MemberValue { 0 } else { bytes.min(LONGEST_RUN) };
            let starts = first..first + reach as u64;
            self.run = PartialRun { call, starts, words, last: 0, count: 1 };
        }
        while self.extend_run() {
            if !self.producer.produce(false)? {
                break;
            }
        }

        let PartialRun { starts, words, last, count, .. } = std::mem::take(&mut self.run);
        let index = self.take_words(words);
        let window = &mut self.producer.window;
        window.set_last_span(starts.start..window.cursor(index + last).span().end);
        Ok(Some((index, count)))
    }

    /// Adds the values that are ready to the run. Returns whether more may belong to it.
    fn extend_run(&mut self) -> bool {
        let (producer, run) = (&self.producer, &mut self.run);
        let window = &producer.window;
        let is_in_reach = |offset: usize| window.in_stream(offset) < run.starts.end;
        let mut index = window.next + run.words;
        while let Some(word) = window.entry(index) {
            if word.is_end() || !is_in_reach(window.start_of(index)) {
                return false;
            }
            let Some(end) = window.value_end(index, word) else { break };
            if !producer.fits(index) {
                return false;
            }
            (run.last, run.words, run.count) = (run.words, end - window.next, run.count + 1);
            index = end;
        }
        let Some(engine) = producer.engine() else { return false };
        producer.failure.is_none()
            && is_in_reach(producer.start_of_value(index).unwrap_or(engine.scanned()))
            && !producer.has_outgrown(index)
    }

    /// Fails unless the reader is at a value.
    #[inline(always)]
    pub(super) fn expect_value(&mut self) -> Step<()> {
        self.finish_task()?;
        if self.place == Place::Key {
            return Err(self
                .misuse("the reader is at a key, not a value", "call next_member or next_event"));
        }
        Ok(())
    }

    /// Waits for all of the value that starts `ahead` words on, and returns its words. If a
    /// closing bracket is there instead, consumes it.
    #[inline(always)]
    fn whole_value(&mut self, ahead: usize) -> Step<Option<usize>> {
        loop {
            let producer = &mut self.producer;
            let index = producer.window.next + ahead;
            if ahead > 0 {
                producer.check_space_after_key(index)?;
            }
            if let Some(word) = producer.window.entry(index) {
                if word.is_end() {
                    self.take_entry(word);
                    return Ok(None);
                }
                match producer.window.value_end(index, word) {
                    Some(end) if producer.fits(index) => return Ok(Some(end - index)),
                    Some(_) => return producer.refuse_value(index),
                    None => {}
                }
            }
            if producer.has_outgrown(index) {
                return producer.refuse_value(index);
            }
            if !producer.produce(false)? {
                return Ok(None);
            }
        }
    }

    #[cold]
    fn misuse(&self, message: &'static str, hint: &'static str) -> Halt {
        let misuse = || Error::new(ErrorKind::Misuse, message).at(self.position()).hinting(hint);
        self.producer.repeat_error().err().unwrap_or_else(|| Halt::Error(misuse()))
    }
}
