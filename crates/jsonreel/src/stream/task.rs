//! Steps that pass over input and keep none of it: skipping, seeking and finishing.
//!
//! They consume as they go, so they cannot simply start again when input runs out. Their progress
//! is kept as a [`Task`]. Repeating the call resumes it, and any other call completes it first.

use super::search::Search;
use super::step::{Step, Unfinished};
use super::walker::{Skip, Walker};

pub(super) enum Task {
    Skip(Skip),
    /// The rest of a string that is being read in portions.
    String(Skip),
    /// Such a string has ended at this offset of the stream, and the caller has not been told.
    StringEnd(u64),
    Seek {
        search: Box<Search>,
        is_from_top: bool,
    },
    Finish,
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
                // Text is dropped from here on, so no more portions can be given.
                *self = Task::Skip(*skip);
                return self.run(walker);
            }
            Task::StringEnd(_) => Ok(true),
            Task::Seek { search, .. } => search.advance(walker, false).map(|_| true),
            Task::Finish => finish(walker).map(|()| true),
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

/// Passes over the rest of the input.
fn finish(walker: &mut Walker) -> Step<()> {
    loop {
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
