//! What iterators over a stream share: take each value or match, validate the rest, and end.

use super::push::PushParser;
use super::step::{Step, Unfinished};
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Default, Debug)]
pub(crate) enum Drain {
    #[default]
    Values,
    Rest,
    Done,
}

impl Drain {
    /// Moves to the next value, if there is one. An error that would repeat is returned only once.
    #[inline]
    pub(crate) fn step(&mut self, parser: &mut PushParser) -> Step<bool> {
        loop {
            let (outcome, next) = match self {
                Drain::Values => (parser.step_match(false), Drain::Rest),
                Drain::Rest => (parser.step_finish().map(|()| false), Drain::Done),
                Drain::Done => return Ok(false),
            };
            match &outcome {
                Ok(false) => *self = next,
                Err(Unfinished::Error(error)) if !is_passing(error, parser) => {
                    *self = Drain::Done;
                    return outcome;
                }
                _ => return outcome,
            }
        }
    }
}

/// Whether the error is about one line or value, and more may follow it.
fn is_passing(error: &Error, parser: &PushParser) -> bool {
    use ErrorKind::{Data, NotFound, QueryLimit, WrongType};
    error.bad_line().is_some()
        || parser.search.is_some()
            && matches!(error.kind(), Data | NotFound | QueryLimit | WrongType)
}
