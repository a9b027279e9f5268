//! Dropping input and output that has been used, in the middle of a document.

use super::stage2::State;
use super::string::OpenString;
use super::utf8::LOOK_BEHIND;
use super::{Engine, Output};
use crate::tape;

/// The first word of a tape that will lose words. A container whose own first word is gone is
/// closed into this one, so closing needs no check.
pub(crate) const SINK: u64 = 0;

impl Engine {
    fn open_string(&mut self) -> Option<&mut OpenString> {
        self.is_in_string().then_some(&mut self.machine.string)
    }

    fn is_in_string(&self) -> bool {
        matches!(self.machine.state, State::InKey | State::InString)
    }

    /// The start of the string, number or literal that has been begun but is not on the tape.
    pub(crate) fn unfinished_token(&self) -> Option<usize> {
        let string = self.is_in_string().then_some(self.machine.string.start);
        string.or(self.scanner.unfinished_scalar)
    }

    /// The first byte of input that the engine may still read.
    pub(crate) fn first_needed(&self) -> usize {
        let context = self.scanned().saturating_sub(LOOK_BEHIND);
        self.unfinished_token().map_or(context, |start| start.min(context))
    }

    /// Drops the words between the [`SINK`] and `keep`, and their decoded strings.
    pub(crate) fn forget_words(&mut self, Output { words, strings }: Output<'_>, keep: usize) {
        let keep = keep.min(words.len());
        words.drain(1..keep);
        self.stack.rebase(keep - 1, 0);

        if strings.is_empty() {
            return;
        }
        let mut first_kept = None;
        let mut relocate = |start: usize| start - *first_kept.get_or_insert(start);
        tape::rebase(&mut words[1..], 0, |string| relocate(string.start));
        if let Some(start) = self.open_string().and_then(|string| string.decoded_start.as_mut()) {
            *start = relocate(*start);
        }
        strings.drain(..first_kept.unwrap_or(strings.len()));
    }

    /// Follows the input as it loses its first `count` bytes, which `words` no longer refer to
    /// and which come before [`first_needed`](Self::first_needed).
    pub(crate) fn forget_input(&mut self, words: &mut [u64], count: usize) {
        tape::rebase(&mut words[1..], count, |string| string.start);
        self.stack.rebase(0, count);
        self.scanner.scanned -= count;
        if let Some(start) = &mut self.scanner.unfinished_scalar {
            *start -= count;
        }
        if let Some(string) = self.open_string() {
            string.start -= count;
            string.done -= count;
        }
    }

    /// Treats the open string, if any, as having only just begun. It is still validated, but its
    /// entry on the tape will be meaningless and must not be read.
    pub(crate) fn forget_open_string(&mut self, strings: &mut Vec<u8>) {
        let scanned = self.scanned();
        let Some(string) = self.open_string() else { return };
        if !string.escape_pending {
            string.done = string.done.max(scanned);
        }
        string.start = string.done - 1;
        if let Some(start) = string.decoded_start.take() {
            strings.truncate(start);
        }
    }
}
