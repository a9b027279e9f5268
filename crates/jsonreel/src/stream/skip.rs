//! Steps that pass over input and keep none of it: skipping, seeking and finishing.
//!
//! They consume as they go, so they cannot simply start again when input runs out. Their progress
//! is kept as a [`Task`]. Repeating the call resumes it, and any other call completes it first.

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
    Finish,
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
            Task::Finish => self.run_finish().map(Some),
        };
        if let Err(Halt::NeedInput) = outcome {
            self.task = Some(task);
        }
        outcome
    }

    pub(crate) fn step_skip(&mut self) -> Step<Option<()>> {
        if !matches!(self.task, Some(Task::Skip(_))) {
            self.expect_value()?;
            self.task = Some(Task::Skip(self.new_skip()));
        }
        let outcome = self.resume_task();
        // A skip that was dropped before its value began has not happened.
        let has_begun = self.producer.start_of_value(self.producer.window.next).is_some();
        if let Some(Task::Skip(Skip { start: None, .. })) = self.task
            && !has_begun
        {
            self.task = None;
        }
        outcome
    }

    pub(crate) fn step_seek(&mut self, pointer: &str) -> Step<()> {
        if !matches!(&self.task, Some(Task::Seek(seek)) if seek.text == pointer) {
            self.expect_value()?;
            let (text, pointer) =
                (pointer.to_owned(), Pointer::parse(pointer).map_err(Halt::Error)?);
            let seek = Seek { text, pointer, followed: 0, passed: None, skip: None };
            self.task = Some(Task::Seek(Box::new(seek)));
        }
        self.resume_task().map(drop)
    }

    pub(crate) fn step_finish(&mut self) -> Step<()> {
        self.task = Some(Task::Finish);
        self.resume_task().map(drop)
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
            self.forget_source();
        }
        Ok(None)
    }

    fn run_finish(&mut self) -> Step<()> {
        while let Some(word) = self.produce_entry(true)? {
            self.pass(word);
            self.forget_source();
        }
        let end = self.span().end;
        self.producer.window.set_last_span(end..end);
        Ok(())
    }

    /// Keeps the text of a clipped string, which may start inside a character, from being shown.
    #[inline(always)]
    fn forget_source(&mut self) {
        if self.producer.clipped.is_some() {
            self.producer.window.set_last_span(self.span());
        }
    }

    fn run_seek(&mut self, seek: &mut Seek) -> Step<()> {
        loop {
            if let Some(skip) = &mut seek.skip {
                self.run_skip(skip)?;
                seek.skip = None;
            }
            let Some(segment) = seek.pointer.segments().get(seek.followed) else { return Ok(()) };
            let Some(word) = self.produce_entry(false)? else {
                return Err(self.not_found(&seek.text, "the input has no more values"));
            };
            let Some(passed) = &mut seek.passed else {
                if !word.is_container() {
                    let found = if word.is_end() {
                        "a closing bracket".into()
                    } else {
                        Kind::of(word).to_string()
                    };
                    return Err(self.not_found(&seek.text, &format!("no {segment:?} in {found}")));
                }
                self.take_entry(word);
                seek.passed = Some(0);
                continue;
            };
            if word.is_end() {
                self.take_entry(word);
                return Err(
                    self.not_found(&seek.text, &format!("no {segment:?} in {}", Kind::of(word)))
                );
            }
            let is_match = if self.place == Place::Key {
                let key = self.take_entry(word);
                self.value(key).text(word) == segment
            } else {
                Pointer::index(segment) == Some(*passed)
            };
            *passed += 1;
            if is_match {
                (seek.followed, seek.passed) = (seek.followed + 1, None);
            } else {
                seek.skip = Some(self.new_skip());
            }
        }
    }

    #[cold]
    fn not_found(&self, pointer: &str, why: &str) -> Halt {
        let message = format!("pointer {pointer:?} matches nothing: {why}");
        Halt::Error(Error::new(ErrorKind::NotFound, message).at(self.position()))
    }
}
