//! Walking a stream's tape, and knowing where in the value that is.
//!
//! A step moves along the tape and borrows nothing; the window then shows where it landed. A step
//! that needs input has consumed nothing, or has saved its progress.

use std::ops::Range;

use super::event::Event;
use super::producer::Producer;
use super::step::{Step, Unfinished};
use crate::document::{Cursor, Kind};
use crate::error::{Error, ErrorKind};
use crate::options::Options;
use crate::pointer;
use crate::position::Position;
use crate::tape::{Entry, Spot, Window, Word, tag};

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
    pub(crate) fn after(self) -> Place {
        match self {
            Place::Key => Place::MemberValue,
            Place::MemberValue => Place::Key,
            other => other,
        }
    }
}

/// What waiting for a value, up to some size, has shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// It is whole, or there is none.
    Small,
    Large,
    /// A fault comes before its end, and has not been reported.
    Broken,
}

/// An open container.
struct Outer {
    /// The place that follows it.
    next: Place,
    /// Whether a seek has followed one of its keys.
    is_followed: bool,
}

/// The place of the reader, and the containers around it.
#[derive(Default)]
struct Surroundings {
    place: Place,
    outer: Vec<Outer>,
}

impl Surroundings {
    #[inline(always)]
    fn pass(&mut self) {
        self.place = self.place.after();
    }

    #[inline(always)]
    fn enter(&mut self, inside: Place) {
        let next = std::mem::replace(&mut self.place, inside).after();
        self.outer.push(Outer { next, is_followed: false });
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.place = self.outer.pop().map_or(Place::TopLevel, |outer| outer.next);
    }
}

pub(super) struct Walker {
    pub producer: Producer,
    around: Surroundings,
    /// The keys that seeks have followed, each with the depth inside its object, outermost first.
    /// One counts only while that container [is marked](Outer::is_followed), so that closing a
    /// container costs nothing.
    followed: Vec<(usize, String)>,
    /// For a run of values that ran out of input: where the reader stood, the bytes that were asked
    /// for, and the offsets in the stream at which its values may start.
    run: ((u64, usize), Range<u64>),
}

impl Walker {
    pub(super) fn new(options: Options) -> Self {
        let producer = Producer::new(options);
        Walker {
            producer,
            around: Surroundings::default(),
            followed: Vec::new(),
            run: Default::default(),
        }
    }

    #[inline(always)]
    pub(super) fn window(&self) -> &Window {
        &self.producer.window
    }

    #[inline(always)]
    pub(super) fn place(&self) -> Place {
        self.around.place
    }

    #[inline]
    pub(super) fn depth(&self) -> usize {
        self.around.outer.len()
    }

    pub(super) fn span(&self) -> Range<u64> {
        self.window().last_span()
    }

    pub(super) fn set_span(&mut self, span: Range<u64>) {
        self.producer.window.set_last_span(span);
    }

    /// The position just after the last event or value.
    pub(super) fn position(&self) -> Position {
        self.window().count_up_to(self.span().end)
    }

    /// The position of its first byte.
    pub(super) fn start_position(&self) -> Position {
        self.window().count_up_to(self.span().start)
    }

    /// The first word of the next entry, which stays unread; `None` at the end.
    pub(super) fn wait_for_entry(&mut self, skipping: bool) -> Step<Option<Word>> {
        loop {
            let word = self.window().upcoming().map(Entry::word);
            if word.is_some() || !self.producer.produce(skipping)? {
                return Ok(word);
            }
        }
    }

    /// Consumes the next entry, if it is ready.
    #[inline(always)]
    pub(super) fn take_event(&mut self) -> Option<Event<'_>> {
        let (window, around) = (&mut self.producer.window, &mut self.around);
        let (tag, is_key) = (window.upcoming()?.word().tag(), around.place == Place::Key);
        if is_key && tag == tag::STRING {
            let key = window.take_entry::<1>()?.text();
            around.pass();
            return Some(Event::Key(key));
        }
        let event = match tag {
            tag::OPEN_ARRAY | tag::ARRAY => {
                window.take_entry::<1>();
                around.enter(Place::Element);
                return Some(Event::StartArray);
            }
            tag::OPEN_OBJECT | tag::OBJECT => {
                window.take_entry::<1>();
                around.enter(Place::Key);
                return Some(Event::StartObject);
            }
            tag::ARRAY_END => {
                window.take_end();
                around.leave();
                return Some(Event::EndArray);
            }
            tag::OBJECT_END => {
                window.take_end();
                around.leave();
                return Some(Event::EndObject);
            }
            tag::NULL => {
                window.take_entry::<1>()?;
                Event::Null
            }
            tag::FALSE => {
                window.take_entry::<1>()?;
                Event::Bool(false)
            }
            tag::TRUE => {
                window.take_entry::<1>()?;
                Event::Bool(true)
            }
            tag::STRING => Event::String(window.take_entry::<1>()?.text()),
            tag::LONG_STRING | tag::ESCAPED_STRING => {
                let text = window.take_entry::<2>()?.text();
                if is_key { Event::Key(text) } else { Event::String(text) }
            }
            _ => Event::Number(Cursor(window.take_entry::<2>()?)),
        };
        around.pass();
        Some(event)
    }

    /// Consumes the next value or key, if all of it is ready.
    #[inline(always)]
    pub(super) fn take_value(&mut self) -> bool {
        let is_taken = self.producer.window.take_value();
        if is_taken {
            self.around.pass();
        }
        is_taken
    }

    /// Consumes the next value if all of it is ready, and else the next entry.
    #[inline(always)]
    pub(super) fn pass(&mut self) {
        if !self.take_value() {
            self.take_event();
        }
    }

    /// Consumes the next value, or else a closing bracket. Returns whether there was a value.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Step<bool> {
        self.expect_value()?;
        Ok(self.wait_for_value(Spot::Next)? && self.take_value())
    }

    /// The same for a key and its value, which become the run.
    #[inline(always)]
    pub(super) fn member(&mut self) -> Step<bool> {
        if self.place() != Place::Key {
            let message = "next_member needs the reader to be at a key";
            return Err(self.misuse(message, "call enter_object first"));
        }
        if self.window().upcoming().is_none() && self.wait_for_entry(false)?.is_none() {
            return Ok(false);
        }
        if self.window().whole_at(Spot::Next).is_none() {
            self.take_event();
            return Ok(false);
        }
        self.producer.window.start_run();
        self.producer.window.extend_run();
        if !self.wait_for_value(Spot::AfterRun)? {
            return Ok(false);
        }
        self.producer.window.extend_run();
        self.producer.window.take_run();
        Ok(true)
    }

    /// The same for the values that start within `bytes` of the next.
    pub(super) fn values(&mut self, bytes: usize) -> Step<bool> {
        /// Keeps a run, with a last value of the largest size, within 32-bit offsets.
        const LONGEST_RUN: usize = 256 << 20;
        self.expect_value()?;
        let call = (self.span().end, bytes);
        if !self.window().has_run() || self.run.0 != call {
            self.producer.window.expect_input(bytes);
            if !self.wait_for_value(Spot::Next)? {
                return Ok(false);
            }
            let first = self.window().in_stream(self.producer.start_of(Spot::Next).unwrap_or(0));
            let reach = if self.place() == Place::MemberValue { 0 } else { bytes.min(LONGEST_RUN) };
            self.run = (call, first..first + reach as u64);
            self.producer.window.start_run();
            self.producer.window.extend_run();
        }
        while self.extend_run() && self.producer.produce(false)? {}
        self.producer.window.take_run();
        self.around.pass();
        self.set_span(self.run.1.start..self.span().end);
        Ok(true)
    }

    /// Adds the values that are ready to the run. Returns whether more may belong to it.
    fn extend_run(&mut self) -> bool {
        let (producer, reach) = (&mut self.producer, self.run.1.end);
        while let Some(entry) = producer.window.entry(Spot::AfterRun) {
            if entry.word().is_end() || producer.window.in_stream(entry.span().start) >= reach {
                return false;
            } else if producer.window.whole_at(Spot::AfterRun).is_none() {
                break;
            } else if !producer.fits(entry) {
                return false;
            }
            producer.window.extend_run();
        }
        producer.may_start_before(reach)
    }

    /// Fails unless the reader is at a value.
    #[inline(always)]
    pub(super) fn expect_value(&self) -> Step<()> {
        if self.place() == Place::Key {
            let message = "the reader is at a key, not a value";
            return Err(self.misuse(message, "call next_member or next_event"));
        }
        Ok(())
    }

    /// The error for finding something other than what is `wanted` next.
    #[cold]
    pub(super) fn wrong_type(&self, wanted: Kind) -> Unfinished {
        let next = self.window().upcoming();
        let found = match next.map(Entry::word) {
            Some(word) if word.is_end() => "a closing bracket".into(),
            Some(_) if self.place() == Place::Key => "a key".into(),
            Some(word) => Kind::of(word).to_string(),
            None => "the end of the input".into(),
        };
        let error = Error::new(ErrorKind::WrongType, format!("expected {wanted}, found {found}"));
        error.at(next.map_or_else(|| self.position(), Entry::position)).into()
    }

    /// Waits for all of the value after `spot`. If a closing bracket is there instead, consumes it.
    #[inline(always)]
    pub(super) fn wait_for_value(&mut self, spot: Spot) -> Step<bool> {
        loop {
            let producer = &mut self.producer;
            if spot == Spot::AfterRun {
                producer.check_space_after_key()?;
            }
            if let Some(entry) = producer.window.entry(spot) {
                if producer.window.whole_at(spot).is_some() {
                    return if producer.fits(entry) {
                        Ok(true)
                    } else {
                        Err(producer.refuse_value(spot))
                    };
                } else if entry.word().is_end() {
                    self.producer.window.take_end();
                    self.around.leave();
                    return Ok(false);
                }
            }
            if producer.has_outgrown(spot, producer.options.value_limit()) {
                return Err(producer.refuse_value(spot));
            } else if !producer.produce(false)? {
                return Ok(false);
            }
        }
    }

    /// Waits for the next value, unless it has over `limit` bytes. It consumes nothing.
    #[inline]
    pub(super) fn measure(&mut self, limit: usize) -> Step<Extent> {
        loop {
            let (producer, window) = (&self.producer, self.window());
            if let Some(entry) = window.upcoming()
                && (entry.word().is_end() || window.whole_at(Spot::Next).is_some())
            {
                let is_small = window.is_within(entry, limit);
                return Ok(if is_small { Extent::Small } else { Extent::Large });
            } else if producer.has_outgrown(Spot::Next, limit) {
                return Ok(Extent::Large);
            } else if producer.is_failing() {
                return Ok(Extent::Broken);
            } else if !self.producer.produce(false)? {
                return Ok(Extent::Small);
            }
        }
    }

    /// The kind of the next value, if it has over `limit` bytes and can be read in parts.
    #[inline]
    pub(super) fn large_value(&mut self, limit: usize) -> Step<Option<Kind>> {
        if self.measure(limit)? != Extent::Large {
            return Ok(None);
        }
        Ok(match self.window().upcoming().map(Entry::word) {
            Some(word) => (word.is_container() || word.is_string()).then(|| Kind::of(word)),
            None => self.is_in_string().then_some(Kind::String),
        })
    }

    /// Whether the input so far ends inside a string or key.
    pub(super) fn is_in_string(&self) -> bool {
        self.producer.unfinished_string_len().is_some()
    }

    #[cold]
    pub(super) fn misuse(&self, message: &'static str, hint: &'static str) -> Unfinished {
        let misuse = || Error::new(ErrorKind::Misuse, message).at(self.position()).hinting(hint);
        self.producer.repeat_error().err().unwrap_or_else(|| misuse().into())
    }

    /// Notes that a seek follows `key` in the innermost container. A seek takes the first of a
    /// repeated key, where a document takes the last, and the repeat can only be seen later.
    pub(super) fn follow(&mut self, key: &str) {
        let depth = self.depth();
        self.followed.truncate(self.followed.partition_point(|&(at, _)| at < depth));
        self.followed.push((depth, key.to_owned()));
        self.around.outer[depth - 1].is_followed = true;
    }

    /// Whether the next entry, unless it is the closing brace, is a key beside one that was followed.
    #[inline(always)]
    pub(super) fn is_at_watched_key(&self) -> bool {
        self.place() == Place::Key
            && self.around.outer.last().is_some_and(|outer| outer.is_followed)
    }

    /// Fails if the watched key that has just been consumed is the one that was followed.
    pub(super) fn check_watched_key(&self) -> Step<()> {
        let (_, key) = &self.followed[self.followed.partition_point(|&(at, _)| at < self.depth())];
        if self.window().last().is_none_or(|last| last.text() != key) {
            return Ok(());
        }
        let hint = "a stream follows only the first; read the members with next_member";
        Err(self.repeated_key(key, "pointer").hinting(hint).into())
    }

    /// The error for the key that has just been consumed, which a pointer or query has followed.
    pub(super) fn repeated_key(&self, key: &str, noun: &str) -> Error {
        pointer::repeated_key(key, noun).at(self.start_position())
    }
}

/// Passing over one value of any size.
#[derive(Clone, Copy)]
pub(super) struct Skip {
    /// The depth that the skipped value is at.
    pub depth: usize,
    /// Its offset in the stream, once it has begun.
    start: Option<u64>,
}

impl Skip {
    pub(super) fn new(walker: &Walker) -> Self {
        Skip { depth: walker.depth(), start: None }
    }

    /// For a value that is known to be there, and may have been entered.
    pub(super) fn begun(depth: usize, start: u64) -> Self {
        Skip { depth, start: Some(start) }
    }

    /// Returns false if there was no value, but a closing bracket or the end.
    pub(super) fn run(&mut self, walker: &mut Walker) -> Step<bool> {
        while let Some(word) = walker.wait_for_entry(true)? {
            if self.start.is_none() && word.is_end() {
                walker.pass();
                return Ok(false);
            }
            let start = *self.start.get_or_insert_with(|| {
                let offset = walker.producer.start_of(Spot::Next).unwrap_or(0);
                let real_start = walker.producer.real_start(offset);
                real_start.map_or(walker.window().in_stream(offset), |start| start.offset)
            });
            walker.pass();
            if walker.depth() == self.depth {
                walker.set_span(start..walker.span().end);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
