//! One pass over one input, on one thread or on several.

use std::vec;

use super::input::Bytes;
use super::workers::{Scanned, Workers};
use crate::error::Result;
use crate::scanner::{Plan, Scanner, Sink};

pub(super) struct Scan<S: Sink> {
    engine: Engine<S>,
    /// Rows that the workers gave.
    rows: u64,
}

enum Engine<S: Sink> {
    Single { scanner: Box<Scanner<S>>, text: Bytes },
    Parallel { workers: Workers<S::Batch>, ready: vec::IntoIter<Result<S::Batch>>, sink: S },
}

impl<S: Sink<Batch: Send> + Clone + Send + 'static> Scan<S> {
    pub fn start(text: Bytes, plan: Plan, sink: S, threads: usize) -> Result<Self> {
        let engine = if threads > 1 {
            let workers = Workers::start(threads, text, plan, &sink)?;
            Engine::Parallel { workers, ready: Vec::new().into_iter(), sink }
        } else {
            Engine::Single { scanner: Box::new(Scanner::new(plan, sink)), text }
        };
        Ok(Self { engine, rows: 0 })
    }

    /// Rows accepted so far.
    pub fn rows(&self) -> u64 {
        match &self.engine {
            Engine::Single { scanner, .. } => self.rows + scanner.rows(),
            Engine::Parallel { .. } => self.rows,
        }
    }

    /// As [`Scanner::next_from`].
    pub fn next(&mut self, mut tick: impl FnMut() -> Result<()>) -> Option<Result<S::Batch>> {
        loop {
            let (workers, ready, sink) = match &mut self.engine {
                Engine::Single { scanner, text } => return scanner.next_from(text, tick),
                Engine::Parallel { workers, ready, sink } => (workers, ready, sink),
            };
            if let Some(item) = ready.next() {
                return Some(item);
            }
            let Scanned { chunk, outcome } = workers.next();
            let max_rows = chunk.plan.max_rows - self.rows;
            match outcome.filter(|outcome| outcome.rows < max_rows) {
                Some(outcome) => {
                    self.rows += outcome.rows;
                    *ready = outcome.items.into_iter();
                    workers.recycle(chunk);
                }
                None => {
                    let scanner = Scanner::new(Plan { max_rows, ..chunk.plan }, sink.clone());
                    let text = workers.text_from(chunk.text);
                    self.engine = Engine::Single { scanner: Box::new(scanner), text };
                }
            }
            if let Err(error) = tick() {
                return Some(Err(error));
            }
        }
    }
}
