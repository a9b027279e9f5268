//! Passing over one value of any size.

use super::step::Step;
use super::walker::Walker;
use crate::tape::Spot;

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
