//! Tells one object per line from concatenated objects, by where the line feeds fall.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Plan, Sink};
use crate::framing::Framing;

pub(super) struct Layout {
    /// Cleared for good by the first row that shares or spans a line.
    may_be_lines: bool,
    follows_row: bool,
    /// The offsets of the line feeds after the last row.
    line_feeds: VecDeque<u64>,
}

impl Layout {
    /// Does no work unless the framing is being sniffed.
    pub fn new<S: Sink>(plan: &Plan) -> Self {
        let may_be_lines = S::SNIFFS && plan.framing.is_none();
        Self { may_be_lines, follows_row: false, line_feeds: VecDeque::new() }
    }

    pub fn note_input(&mut self, offset: u64, input: &[u8]) {
        if self.may_be_lines {
            let offsets = memchr::memchr_iter(b'\n', input).map(|at| offset + at as u64);
            self.line_feeds.extend(offsets);
        }
    }

    /// No row has ended since these line feeds, so only the first and the last can matter.
    pub fn await_input(&mut self) {
        if self.line_feeds.len() > 2 {
            self.line_feeds.drain(1..self.line_feeds.len() - 1);
        }
    }

    #[inline]
    pub fn note_row(&mut self, span: Range<u64>) {
        let mut starts_line = !std::mem::replace(&mut self.follows_row, true);
        while let Some(line_feed) = self.line_feeds.pop_front_if(|at| *at < span.end) {
            starts_line = line_feed < span.start;
        }
        self.may_be_lines &= starts_line;
    }

    pub fn framing(&self) -> Framing {
        if self.may_be_lines { Framing::Lines } else { Framing::Concatenated }
    }
}
