//! Going on after a bad line.
//!
//! The engine is given whole lines only, so nothing of a line is ready before all of it is known
//! to be good. After a fault it restarts at the next line.

use memchr::{memchr, memrchr};

use super::producer::{Failure, Producer, Supply};
use crate::engine::Engine;
use crate::error::BadLine;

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

impl Producer {
    /// Runs the engine over some whole lines. Returns false if there is none.
    pub(super) fn run_whole_lines(&mut self, engine: &mut Engine) -> bool {
        let Some(gate) = &mut self.lines else { return false };
        let (start, limit) = (engine.scanned(), self.options.max_value_len);
        let rest = &self.window.input()[start..];
        if gate.discarding {
            let line_feed = memchr(b'\n', rest);
            gate.discarding = line_feed.is_none();
            engine.restart_at(start + line_feed.map_or(rest.len(), |at| at + 1));
            return true;
        }

        // The line ending does not count.
        let room = limit + usize::from(rest.get(limit) == Some(&b'\r'));
        let allowed = &rest[..rest.len().min(room + 1)];
        let from = gate.searched;
        let split = gate.stride.clamp(from, allowed.len());
        let line_feed = memrchr(b'\n', &allowed[from..split])
            .map(|at| from + at)
            .or_else(|| memchr(b'\n', &allowed[split..]).map(|at| split + at));
        let len = match line_feed {
            Some(at) => at + 1,
            None if rest.len() > room => {
                *gate = LineGate { discarding: true, ..LineGate::default() };
                let failure = self.value_failure("line", start);
                self.fail_line(failure, start..start + limit);
                return true;
            }
            None if matches!(self.supply, Supply::Ended) => rest.len(),
            None => {
                gate.searched = allowed.len();
                return false;
            }
        };
        (gate.searched, gate.stride) = (0, LONGEST_STRIDE.min(2 * len));

        let first_word = self.window.ready;
        if let Err(failure) = self.run_lines(engine, start + len, line_feed.is_none()) {
            self.skip_line(engine, failure, start..start + len, first_word);
        }
        true
    }

    fn run_lines(&mut self, engine: &mut Engine, end: usize, is_end: bool) -> Result<(), Failure> {
        while engine.scanned() < end {
            self.batch(engine, end, false)?;
        }
        if is_end {
            self.batch(engine, end, true)?;
            engine.restart_at(end);
        }
        Ok(())
    }

    /// Takes the line of `failure`, one of `lines`, off the tape, and restarts after it.
    #[cold]
    fn skip_line(
        &mut self,
        engine: &mut Engine,
        failure: Failure,
        lines: std::ops::Range<usize>,
        first_word: usize,
    ) {
        let window = &mut self.window;
        let input = window.input();
        let fault = (failure.error.offset() - window.in_stream(0)) as usize;
        let start = memrchr(b'\n', &input[lines.start..fault])
            .map_or(lines.start, |at| lines.start + at + 1);
        let end = memchr(b'\n', &input[fault..lines.end]).map_or(lines.end, |at| fault + at);
        engine.restart_at(lines.end.min(end + 1));
        let text_end = end - usize::from(input[start..end].ends_with(b"\r"));

        let mut good = first_word;
        while let Some(word) = window.entry(good)
            && window.start_of(good) < start
        {
            good += word.value_width();
        }
        window.ready = good;
        window.output().words.truncate(good);
        self.lines = Some(LineGate::default());
        self.fail_line(failure, start..text_end);
    }

    fn fail_line(&mut self, failure: Failure, line: std::ops::Range<usize>) {
        let bad_line =
            BadLine { number: failure.error.line(), bytes: self.window.input()[line].to_vec() };
        self.failure = Some(Failure::new(failure.error.with_bad_line(bad_line), 0));
    }
}
