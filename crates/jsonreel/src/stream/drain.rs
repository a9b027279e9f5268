//! What iterators over a stream share: take each value, validate the rest, and end.

use super::{Halt, PushParser, Step};

#[derive(Clone, Copy, Default, Debug)]
pub(crate) enum Drain {
    #[default]
    Values,
    Rest,
    Done,
}

impl Drain {
    /// The index of the next value. An error that would repeat is returned only once.
    #[inline]
    pub(crate) fn step(&mut self, parser: &mut PushParser) -> Step<Option<usize>> {
        loop {
            let (outcome, next) = match self {
                Drain::Values => (parser.step_value(), Drain::Rest),
                Drain::Rest => (parser.step_finish().map(|()| None), Drain::Done),
                Drain::Done => return Ok(None),
            };
            match &outcome {
                Ok(None) => *self = next,
                Err(Halt::Error(error)) if error.bad_line().is_none() => {
                    *self = Drain::Done;
                    return outcome;
                }
                _ => return outcome,
            }
        }
    }
}
