//! Steps that pass over input and keep none of it: skipping, seeking and finishing.
//!
//! They consume as they go, so they cannot simply start again when input runs out. Their progress
//! is kept as a [`Task`]. Repeating the call resumes it, and any other call completes it first.

use std::fmt::Display;

use super::event::Event;
use super::step::{Step, Unfinished};
use super::walker::{Place, Walker};
use crate::document::Kind;
use crate::error::{Error, ErrorKind};
use crate::pointer::Pointer;
use crate::tape::Spot;

pub(super) enum Task {
    Skip(Skip),
    /// The rest of a string that is being read in pieces.
    String(Skip),
    /// Such a string has ended at this offset of the stream, and the caller has not been told.
    StringEnd(u64),
    Seek(Box<Seek>),
    Finish(Rest),
}

impl Task {
    /// Whether this is what is left of the string that the reader is in. Calls that find an entry
    /// ready do not look for a task, so the end of a string counts only until the reader moves.
    pub(super) fn is_rest_of_string(&self, walker: &Walker) -> bool {
        match *self {
            Task::StringEnd(offset) => offset == walker.span().end,
            _ => matches!(self, Task::String(_)),
        }
    }

    /// Returns false if a skip has found no value.
    pub(super) fn run(&mut self, walker: &mut Walker) -> Step<bool> {
        let outcome = match self {
            Task::Skip(skip) => skip.run(walker),
            Task::String(skip) => {
                // Text is dropped from here on, so no more pieces can be given.
                *self = Task::Skip(*skip);
                return self.run(walker);
            }
            Task::StringEnd(_) => Ok(true),
            Task::Seek(seek) => seek.run(walker).map(|()| true),
            Task::Finish(reach) => reach.run(walker).map(|()| true),
        };
        match outcome {
            Ok(_) => {}
            Err(Unfinished::NeedsInput) => walker.set_span(walker.span()),
            Err(Unfinished::Error(_)) => collapse_span(walker),
        }
        outcome
    }
}

/// Keeps only the end of the span: where the last entry began depends on how the input was cut.
fn collapse_span(walker: &mut Walker) {
    let end = walker.span().end;
    walker.set_span(end..end);
}

#[derive(Clone, Copy)]
pub(super) struct Skip {
    /// The depth that the skipped value is at.
    depth: usize,
    /// Its offset in the stream, once it has begun.
    start: Option<u64>,
}

impl Skip {
    pub(super) fn new(walker: &Walker) -> Self {
        Skip { depth: walker.depth(), start: None }
    }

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

/// How much a [`Task::Finish`] passes over.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rest {
    TopLevelValue,
    Input,
}

impl Rest {
    fn run(self, walker: &mut Walker) -> Step<()> {
        while self == Rest::Input || walker.depth() > 0 {
            // A key that will be read must not be cut.
            let is_watched = walker.is_at_watched_key();
            let Some(word) = walker.wait_for_entry(!is_watched)? else { break };
            walker.pass();
            if is_watched && !word.is_end() {
                walker.check_watched_key()?;
            }
        }
        collapse_span(walker);
        Ok(())
    }
}

pub(super) struct Seek {
    pub pointer: Pointer,
    pub is_from_top: bool,
    /// The segments that have been followed.
    followed: usize,
    /// The elements passed in the container being searched; `None` before entering it.
    passed: Option<usize>,
    skip: Option<Skip>,
}

impl Seek {
    pub(super) fn new(pointer: Pointer, is_from_top: bool) -> Box<Self> {
        Box::new(Seek { pointer, is_from_top, followed: 0, passed: None, skip: None })
    }

    fn run(&mut self, walker: &mut Walker) -> Step<()> {
        while let Some(segment) = self.pointer.segments().get(self.followed) {
            if let Some(skip) = &mut self.skip {
                if !skip.run(walker)? {
                    return Err(self.not_found(walker, Kind::Array));
                }
                self.skip = None;
            }
            let Some(passed) = &mut self.passed else {
                match walker.wait_for_entry(false)? {
                    Some(word) if word.is_container() => walker.take_event(),
                    Some(word) if word.is_end() => {
                        return Err(self.not_found(walker, "a closing bracket"));
                    }
                    Some(word) => return Err(self.not_found(walker, Kind::of(word))),
                    None => return Err(self.not_found(walker, "the end of the input")),
                };
                self.passed = Some(0);
                continue;
            };
            // An unwanted element is not waited for, since it may be a string of any size.
            let is_at_key = walker.place() == Place::Key;
            let mut is_match = is_at_key || Pointer::index(segment) == Some(*passed);
            if is_match && let Some(word) = walker.wait_for_entry(false)? {
                if word.is_end() {
                    walker.pass();
                    return Err(self.not_found(walker, Kind::of(word)));
                } else if is_at_key {
                    is_match =
                        matches!(walker.take_event(), Some(Event::Key(key)) if key == segment);
                    if is_match {
                        walker.follow(segment);
                    }
                }
            }
            *passed += 1;
            if is_match {
                (self.followed, self.passed) = (self.followed + 1, None);
            } else {
                self.skip = Some(Skip::new(walker));
            }
        }
        Ok(())
    }

    #[cold]
    fn not_found(&self, walker: &Walker, searched: impl Display) -> Unfinished {
        let (pointer, segment) = (self.pointer.as_ref(), &self.pointer.segments()[self.followed]);
        let message = format!("pointer {pointer:?} matches nothing: no {segment:?} in {searched}");
        Error::new(ErrorKind::NotFound, message).at(walker.position()).into()
    }
}
