//! Reading a string while it arrives. Each portion is cut off the window, so memory stays constant.

use std::iter::successors;

use super::event::StringPortion;
use super::step::{Step, Unfinished};
use super::task::Task;
use super::walker::{Skip, Walker};
use crate::document::{Document, Kind};

/// The last portion that was read.
#[derive(Default)]
pub(super) struct LastPortion {
    text: String,
    source: String,
}

impl LastPortion {
    pub(super) fn borrowed(&self) -> StringPortion<'_> {
        StringPortion { text: &self.text, source: &self.source }
    }

    /// The rest of the string that has a fault. An escape that is cut short adds no text.
    pub(super) fn read_to_fault(&mut self, walker: &Walker) -> Option<StringPortion<'_>> {
        let source = walker.producer.string_before_fault()?;
        let mut starts = successors(Some(source), |s| Some(s.rsplit_once('\\')?.0)).take(3);
        let decoded =
            starts.find_map(|start| Document::from_vec(format!("\"{start}\"").into()).ok())?;
        (self.source, self.text) = (source.into(), decoded.root().as_str().ok()?.into());
        Some(self.borrowed())
    }

    /// Reads the next portion, and returns whether there was one. `rest` is what is left of the
    /// string, once a portion of it has been given.
    pub(super) fn read(&mut self, walker: &mut Walker, rest: &mut Option<Task>) -> Step<bool> {
        if rest.take_if(|rest| matches!(rest, Task::StringEnd(_))).is_some() {
            return Ok(false);
        }
        self.text.clear();
        self.source.clear();
        match walker.wait_for_entry(false) {
            Err(Unfinished::NeedsInput) if has_text(walker, rest.is_some()) => {
                walker.producer.cut_string(|written, decoded| {
                    self.source.push_str(written);
                    self.text.extend(decoded);
                });
                *rest = Some(Task::String(Skip::new(walker)));
                return if self.source.is_empty() { Err(Unfinished::NeedsInput) } else { Ok(true) };
            }
            outcome => _ = outcome?,
        }
        let Some(string) = walker.window().upcoming().filter(|entry| entry.word().is_string())
        else {
            return Err(walker.wrong_type(Kind::String));
        };
        let (written, opening_quote) = (string.source(), usize::from(rest.is_none()));
        self.source.push_str(&written[opening_quote..written.len() - 1]);
        self.text.push_str(string.text());
        Skip::new(walker).run(walker)?;
        *rest = (!self.source.is_empty()).then(|| Task::StringEnd(walker.span().end));
        Ok(rest.is_some())
    }
}

/// Whether an unfinished string is next, and may have text to give. One is not cut before its first
/// character is whole, so that a call that has given nothing leaves it for any other.
fn has_text(walker: &Walker, is_cut: bool) -> bool {
    let (input, frontier) = (walker.window().input(), walker.window().frontier());
    frontier.unfinished_string().is_some_and(|start| !walker.producer.is_string_doomed(start))
        && (is_cut || frontier.has_begun_text(input))
}
