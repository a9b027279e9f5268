//! Steps that pass over input and keep none of it: skipping, seeking and finishing.
//!
//! They consume as they go, so they cannot simply start again when input runs out. Their progress
//! is kept as a [`Task`]. Repeating the call resumes it, and any other call completes it first.
//!
//! A string that a task clips is consumed by that task, which then detaches the reader's span
//! from the tape. That is why its text, which may start inside a character, is never seen.

use std::fmt::Display;

use super::push::PushParser;
use super::steps::Place;
use super::{Halt, Step};
use crate::cursor::Kind;
use crate::error::{Error, ErrorKind};
use crate::pointer::Pointer;
use crate::tape::Word;

pub(super) enum Task {
    Skip(Skip),
    Seek(Box<Seek>),
    Finish(Reach),
}

/// How much a [`Task::Finish`] passes over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    #[cfg(feature = "serde")]
    TopLevelValue,
    Input,
}

#[derive(Clone, Copy)]
pub(super) struct Skip {
    /// The depth that the skipped value is at.
    depth: usize,
    /// Its offset in the stream, once it has begun.
    start: Option<u64>,
}

pub(super) struct Seek {
    text: String,
    pointer: Pointer,
    /// The segments that have been followed.
    followed: usize,
    /// The elements passed in the container being searched; `None` before entering it.
    passed: Option<usize>,
    skip: Option<Skip>,
}

impl PushParser {
    /// Completes the skip or seek of an abandoned call, if there is one.
    #[inline(always)]
    pub(super) fn finish_task(&mut self) -> Step<()> {
        if self.task.is_some() { self.resume_task().map(drop) } else { Ok(()) }
    }

    /// Runs the task, and keeps it if it needs input. Returns `None` if a skip found no value.
    #[inline(never)]
    fn resume_task(&mut self) -> Step<Option<()>> {
        let Some(mut task) = self.task.take() else { return Ok(None) };
        let outcome = match &mut task {
            Task::Skip(skip) => self.run_skip(skip),
            Task::Seek(seek) => self.run_seek(seek).map(Some),
            Task::Finish(reach) => self.run_finish(*reach).map(Some),
        };
        match outcome {
            Ok(_) => {}
            Err(Halt::NeedInput) => {
                self.producer.window.set_last_span(self.span());
                self.task = Some(task);
            }
            Err(Halt::Error(_)) => self.collapse_span(),
        }
        outcome
    }

    /// Runs a new task. If it needs input before it has met anything, it has not happened.
    fn start_task(&mut self, task: Task) -> Step<Option<()>> {
        self.producer.repeat_error()?;
        let consumed = self.span().end;
        self.task = Some(task);
        let outcome = self.resume_task();
        if self.task.is_some() && self.span().end == consumed && !self.producer.is_in_token() {
            self.task = None;
        }
        outcome
    }

    pub(crate) fn step_skip(&mut self) -> Step<Option<()>> {
        if let Some(Task::Skip(_)) = self.task {
            return self.resume_task();
        }
        self.expect_value()?;
        let window = &self.producer.window;
        if let Some(word) = window.entry(window.next).filter(|word| !word.is_end())
            && let Some(end) = window.value_end(window.next, word)
        {
            self.take_words(end - window.next);
            return Ok(Some(()));
        }
        self.start_task(Task::Skip(self.new_skip()))
    }

    pub(crate) fn step_seek(&mut self, text: &str) -> Step<()> {
        if matches!(&self.task, Some(Task::Seek(seek)) if seek.text == text) {
            return self.finish_task();
        }
        self.producer.repeat_error()?;
        self.expect_value()?;
        let pointer = Pointer::parse(text).map_err(Halt::Error)?;
        let seek = Seek { text: text.into(), pointer, followed: 0, passed: None, skip: None };
        self.start_task(Task::Seek(Box::new(seek))).map(drop)
    }

    pub(crate) fn step_finish(&mut self) -> Step<()> {
        self.pass_rest(Reach::Input)
    }

    /// Passes over the rest of the top-level value.
    #[cfg(feature = "serde")]
    pub(super) fn step_leave(&mut self) -> Step<()> {
        self.pass_rest(Reach::TopLevelValue)
    }

    fn pass_rest(&mut self, reach: Reach) -> Step<()> {
        if matches!(self.task, Some(Task::Finish(begun)) if begun == reach) {
            return self.finish_task();
        }
        self.finish_task()?;
        self.start_task(Task::Finish(reach)).map(drop)
    }

    fn new_skip(&self) -> Skip {
        Skip { depth: self.depth(), start: None }
    }

    /// Consumes the next entry, or the whole value that it starts if all of that is ready.
    #[inline(always)]
    fn pass(&mut self, word: Word) {
        let window = &self.producer.window;
        match window.value_end(window.next, word) {
            Some(end) if word.is_container() => self.take_words(end - window.next),
            _ => self.take_entry(word),
        };
    }

    fn run_skip(&mut self, skip: &mut Skip) -> Step<Option<()>> {
        while let Some(word) = self.produce_entry(true)? {
            if skip.start.is_none() && word.is_end() {
                self.take_entry(word);
                return Ok(None);
            }
            let start = *skip.start.get_or_insert_with(|| {
                let window = &self.producer.window;
                let offset = window.start_of(window.next);
                self.producer
                    .real_start(offset)
                    .map_or(window.in_stream(offset), |start| start.offset)
            });
            self.pass(word);
            if self.depth() == skip.depth {
                self.producer.window.set_last_span(start..self.span().end);
                return Ok(Some(()));
            }
        }
        Ok(None)
    }

    fn run_finish(&mut self, reach: Reach) -> Step<()> {
        while reach == Reach::Input || self.depth() > 0 {
            // A key that will be read must not be clipped.
            let is_watched = self.is_at_watched_key();
            match self.produce_entry(!is_watched)? {
                Some(word) if is_watched && !word.is_end() => {
                    let key = self.take_entry(word);
                    self.check_watched_key(key)?;
                }
                Some(word) => self.pass(word),
                None => break,
            }
        }
        self.collapse_span();
        Ok(())
    }

    /// Keeps only the end of the span: where the last piece began depends on the chunking.
    fn collapse_span(&mut self) {
        let end = self.span().end;
        self.producer.window.set_last_span(end..end);
    }

    fn run_seek(&mut self, seek: &mut Seek) -> Step<()> {
        while let Some(segment) = seek.pointer.segments().get(seek.followed) {
            if let Some(skip) = &mut seek.skip {
                if self.run_skip(skip)?.is_none() {
                    return Err(self.not_found(seek, Kind::Array));
                }
                seek.skip = None;
            }
            let Some(passed) = &mut seek.passed else {
                match self.produce_entry(false)? {
                    Some(word) if word.is_container() => self.take_entry(word),
                    Some(word) if word.is_end() => {
                        return Err(self.not_found(seek, "a closing bracket"));
                    }
                    Some(word) => return Err(self.not_found(seek, Kind::of(word))),
                    None => return Err(self.not_found(seek, "the end of the input")),
                };
                seek.passed = Some(0);
                continue;
            };
            // An unwanted element is not waited for, since it may be a string of any size.
            let mut is_match = self.place == Place::Key || Pointer::index(segment) == Some(*passed);
            if is_match && let Some(word) = self.produce_entry(false)? {
                if word.is_end() {
                    self.take_entry(word);
                    return Err(self.not_found(seek, Kind::of(word)));
                } else if self.place == Place::Key {
                    let key = self.take_entry(word);
                    is_match = self.value(key).text(word) == segment;
                    if is_match {
                        self.extend_trail(segment);
                    }
                }
            }
            *passed += 1;
            if is_match {
                (seek.followed, seek.passed) = (seek.followed + 1, None);
            } else {
                seek.skip = Some(self.new_skip());
            }
        }
        Ok(())
    }

    #[cold]
    fn not_found(&self, seek: &Seek, searched: impl Display) -> Halt {
        let (pointer, segment) = (&seek.text, &seek.pointer.segments()[seek.followed]);
        let message = format!("pointer {pointer:?} matches nothing: no {segment:?} in {searched}");
        Halt::Error(Error::new(ErrorKind::NotFound, message).at(self.position()))
    }
}
