//! Finding whole lines, for a stream that goes on after a bad one.
//!
//! The engine is then given whole lines only, so nothing of a line is ready before all of it is
//! known to be good. After a fault it restarts at the next line.

use memchr::{memchr, memrchr};

const LONGEST_STRIDE: usize = 16 << 10;

#[derive(Default)]
pub(super) struct LineGate {
    /// How much to take in one go. A fault wastes the work on the lines after it, so this
    /// restarts from nothing, and grows while lines are good.
    stride: usize,
    /// How much of the current line is known to hold no line feed.
    searched: usize,
    /// Whether the rest of a line that was too long is still to be passed over.
    discarding: bool,
}

/// What to do with so many bytes of the input that is next.
pub(super) enum LineAction {
    Parse(usize),
    /// They are a last line, without a line feed.
    ParseLast(usize),
    Discard(usize),
    TooLong,
    Wait,
}

impl LineGate {
    /// Looks at `rest`, in which no line may be longer than `limit`.
    pub(super) fn next(&mut self, rest: &[u8], limit: usize, has_ended: bool) -> LineAction {
        if self.discarding {
            let line_feed = memchr(b'\n', rest);
            self.discarding = line_feed.is_none();
            return LineAction::Discard(line_feed.map_or(rest.len(), |at| at + 1));
        }
        // The line ending does not count.
        let room = limit + usize::from(rest.get(limit) == Some(&b'\r'));
        let allowed = &rest[..rest.len().min(room + 1)];
        let from = self.searched;
        let split = self.stride.clamp(from, allowed.len());
        let line_feed = memrchr(b'\n', &allowed[from..split])
            .map(|at| from + at)
            .or_else(|| memchr(b'\n', &allowed[split..]).map(|at| split + at));
        match line_feed {
            Some(at) => {
                (self.searched, self.stride) = (0, LONGEST_STRIDE.min(2 * (at + 1)));
                LineAction::Parse(at + 1)
            }
            None if rest.len() > room => {
                *self = LineGate { discarding: true, ..LineGate::default() };
                LineAction::TooLong
            }
            None if has_ended => LineAction::ParseLast(rest.len()),
            None => {
                self.searched = allowed.len();
                LineAction::Wait
            }
        }
    }
}
