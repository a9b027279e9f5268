//! One pass over one input, on one thread or on several.

use super::input::Bytes;
use super::workers::{Next, Workers};
use crate::error::Result;
use crate::scanner::{Plan, Scanner, Sink};

pub(super) struct Scan<S: Sink> {
    engine: Engine<S>,
    /// Rows that the workers gave before a single scanner took over.
    rows: u64,
}

enum Engine<S: Sink> {
    Single { scanner: Box<Scanner<S>>, text: Bytes },
    Parallel { workers: Workers<S::Batch>, sink: S },
}

impl<S: Sink<Batch: Clone + Send> + Clone + Send + 'static> Scan<S> {
    pub fn start(text: Bytes, plan: Plan, sink: S, threads: usize) -> Result<Self> {
        let engine = if threads > 1 {
            let workers = Workers::start(threads, text, plan, &sink)?;
            Engine::Parallel { workers, sink }
        } else {
            Engine::Single { scanner: Box::new(Scanner::new(plan, sink)), text }
        };
        Ok(Self { engine, rows: 0 })
    }

    /// Rows accepted so far.
    pub fn rows(&self) -> u64 {
        match &self.engine {
            Engine::Single { scanner, .. } => self.rows + scanner.rows(),
            Engine::Parallel { workers, .. } => workers.rows(),
        }
    }

    /// As [`Scanner::next_from`].
    pub fn next(&mut self, mut tick: impl FnMut() -> Result<()>) -> Option<Result<S::Batch>> {
        loop {
            let (workers, sink) = match &mut self.engine {
                Engine::Single { scanner, text } => return scanner.next_from(text, tick),
                Engine::Parallel { workers, sink } => (workers, sink),
            };
            if let Err(error) = tick() {
                return Some(Err(error));
            }
            match workers.next() {
                Next::Item(item) => return Some(item),
                Next::Rest(plan, text) => {
                    self.rows = workers.rows();
                    let scanner = Box::new(Scanner::new(plan, sink.clone()));
                    self.engine = Engine::Single { scanner, text };
                }
            }
        }
    }
}
