//! Scans the chunks of a lines file on several threads, and hands them out in order.
//!
//! The threads only speculate. A chunk's result is used when it is exactly what one scanner
//! would have given: one batch, ending where the chunk does, and no fault. At the first chunk
//! where that fails, the text from there on goes back to a single scanner. So the number of
//! threads cannot change a batch or an error.

use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::thread;

use super::chunks::{Chunk, Chunks};
use super::input::Bytes;
use crate::error::Result;
use crate::scanner::{Plan, Scanner, Sink};

const PANICKED: &str = "a scanning thread panicked";

/// A chunk, and what came of it if the speculation held.
pub(super) struct Scanned<B> {
    pub chunk: Chunk,
    pub outcome: Option<Outcome<B>>,
}

pub(super) struct Outcome<B> {
    /// The skipped lines, then the batch.
    pub items: Vec<Result<B>>,
    pub rows: u64,
}

/// Each chunk's result will arrive on a channel of its own; those are queued in order.
type Ticket<B> = Receiver<Scanned<B>>;

/// Dropping this stops the threads. It does not wait for them, as one may be stuck in a read.
pub(super) struct Workers<B> {
    tickets: Receiver<Ticket<B>>,
    shared: Arc<Shared>,
}

struct Shared {
    chunks: Mutex<Chunks>,
    stop: AtomicBool,
    /// The text of chunks that are done with.
    buffers: Mutex<Vec<Vec<u8>>>,
}

impl<B: Send + 'static> Workers<B> {
    pub fn start<S>(threads: usize, text: Bytes, plan: Plan, sink: &S) -> io::Result<Self>
    where
        S: Sink<Batch = B> + Clone + Send + 'static,
    {
        let chunks = Mutex::new(Chunks::new(text, plan.clone()));
        let shared = Arc::new(Shared { chunks, stop: false.into(), buffers: Mutex::default() });
        let (queue, tickets) = sync_channel(2 * threads);
        for _ in 0..threads {
            let (shared, queue) = (shared.clone(), queue.clone());
            let scanner = Scanner::new(plan.clone(), sink.clone());
            thread::Builder::new().name("jsonreel".into()).spawn(move || {
                work(&shared, &queue, scanner);
            })?;
        }
        Ok(Self { tickets, shared })
    }

    /// The last chunk never has an outcome, so the caller stops before they run out.
    pub fn next(&mut self) -> Scanned<B> {
        self.tickets.recv().and_then(|ticket| ticket.recv()).expect(PANICKED)
    }

    pub fn recycle(&self, chunk: Chunk) {
        self.shared.buffers.lock().expect(PANICKED).push(chunk.text);
    }

    /// Stops the threads, and returns the text that starts with `first`.
    pub fn text_from(&mut self, first: Vec<u8>) -> Bytes {
        self.shared.stop.store(true, Ordering::Relaxed);
        let mut text = first;
        for ticket in &self.tickets {
            text.extend(ticket.recv().expect(PANICKED).chunk.text);
        }
        Box::new(Cursor::new(text).chain(self.shared.chunks.lock().expect(PANICKED).rest()))
    }
}

fn work<S: Sink>(shared: &Shared, queue: &SyncSender<Ticket<S::Batch>>, mut scanner: Scanner<S>) {
    while let Ok(mut chunks) = shared.chunks.lock() {
        let (result, ticket) = sync_channel(1);
        if chunks.is_done() || shared.stop.load(Ordering::Relaxed) || queue.send(ticket).is_err() {
            return;
        }
        let buffer = shared.buffers.lock().expect(PANICKED).pop();
        let chunk = chunks.next(buffer.unwrap_or_default());
        drop(chunks);
        let outcome = speculate(&mut scanner, &chunk);
        let held = outcome.is_some();
        if result.send(Scanned { chunk, outcome }).is_err() || !held {
            return;
        }
    }
}

fn speculate<S: Sink>(scanner: &mut Scanner<S>, chunk: &Chunk) -> Option<Outcome<S::Batch>> {
    let last_row_end = chunk.last_row_end?;
    scanner.jump_to(&chunk.plan);
    let (mut text, mut items) = (chunk.text.as_slice(), Vec::new());
    let mut read = |buffer: &mut [u8]| match text {
        [] => Poll::Pending,
        _ => Poll::Ready(text.read(buffer)),
    };
    while let Poll::Ready(item) = scanner.poll_from(&mut read) {
        let batch_start = scanner.plan_mut().batch_start;
        let is_as_expected = match item.as_ref()? {
            Ok(_) => batch_start == last_row_end,
            Err(error) => error.bad_line().is_some() && batch_start == chunk.plan.batch_start,
        };
        items.push(item.filter(|_| is_as_expected)?);
    }
    let held = scanner.plan_mut().batch_start == last_row_end;
    held.then(|| Outcome { items, rows: scanner.rows() })
}
