//! Parsing the lines of a file on several threads, for as long as nothing is out of the ordinary.
//!
//! At a fault, a very long line or the end, all that is not done is handed back. The ordinary
//! reader goes on from there, so results and errors are the same on any number of threads.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc;
use std::task::Poll;
use std::thread;

use jsonreel::{Cursor, Options, Position, PushParser};

use crate::failure::Result;
use crate::input::{Broken, Bytes};

/// Between them, these two bound the memory.
pub const CHUNK: usize = 256 << 10;
pub const MOST_THREADS: usize = 4;

/// Folds the values of each chunk into a `T` with `visit`, and gives those to `take` in order,
/// which leaves them empty to be used again. Returns the position of what is left in `text`.
pub fn fold<T: Default + Send>(
    text: &mut Bytes,
    options: Options,
    threads: usize,
    visit: impl Fn(Cursor, &mut T) -> Result<()> + Sync,
    mut take: impl FnMut(&mut T) -> Result<()>,
) -> Result<Position> {
    let mut cutter = Cutter { text, carry: Vec::new(), offset: 0, end: None };
    let mut done = Position::START;
    let mut undone = Vec::new();
    thread::scope(|scope| -> Result<()> {
        let start_worker = |_| {
            let (to_worker, chunks) = mpsc::channel::<(Vec<u8>, u64, T)>();
            let (results, from_worker) = mpsc::channel();
            let visit = &visit;
            scope.spawn(move || {
                chunks.into_iter().try_for_each(|(chunk, offset, folded)| {
                    let folded = fold_chunk(&chunk, offset, options, folded, visit);
                    results.send((chunk, folded)).ok()
                })
            });
            (to_worker, from_worker)
        };
        let workers: Vec<_> = (0..threads).map(start_worker).collect();
        let (mut turns, mut awaited, mut spare) = (workers.iter().cycle(), VecDeque::new(), None);
        loop {
            while undone.is_empty()
                && awaited.len() < 2 * threads
                && let (buffer, folded) = spare.take().unwrap_or_default()
                && let Some((chunk, offset)) = cutter.next(buffer)
                && let Some((to_worker, from_worker)) = turns.next()
            {
                to_worker.send((chunk, offset, folded)).expect("a worker outlives its channel");
                awaited.push_back(from_worker);
            }
            let Some(from_worker) = awaited.pop_front() else { return Ok(()) };
            match from_worker.recv().expect("a worker answers every chunk") {
                (chunk, Some((mut folded, lines))) if undone.is_empty() => {
                    (done.offset, done.line) =
                        (done.offset + chunk.len() as u64, done.line + lines);
                    take(&mut folded)?;
                    spare = Some((chunk, folded));
                }
                (chunk, _) => undone.extend(chunk),
            }
        }
    })?;
    cutter.hand_back(undone);
    Ok(done)
}

/// The folded values and the number of lines, or `None` at any fault.
fn fold_chunk<T>(
    chunk: &[u8],
    offset: u64,
    options: Options,
    mut folded: T,
    visit: &impl Fn(Cursor, &mut T) -> Result<()>,
) -> Option<(T, u64)> {
    let mut parser =
        PushParser::with_options(options.start_position(Position { offset, ..Position::START }));
    parser.feed(chunk);
    parser.end_input();
    while let Poll::Ready(Some(value)) = parser.next_value().ok()? {
        visit(value, &mut folded).ok()?;
    }
    Some((folded, memchr::memchr_iter(b'\n', chunk).count() as u64))
}

/// Cuts a text into chunks of whole lines.
struct Cutter<'a> {
    text: &'a mut Bytes,
    /// What has been read and is in no chunk.
    carry: Vec<u8>,
    offset: u64,
    /// Set once there are no more chunks.
    end: Option<io::Result<usize>>,
}

impl Cutter<'_> {
    /// The next chunk, in `buffer`, and its offset.
    fn next(&mut self, mut buffer: Vec<u8>) -> Option<(Vec<u8>, u64)> {
        if self.end.is_some() {
            return None;
        }
        buffer.clone_from(&self.carry);
        buffer.reserve_exact(CHUNK - buffer.len());
        let read = self.text.take((CHUNK - buffer.len()) as u64).read_to_end(&mut buffer);
        let Some(last_break) = memchr::memrchr(b'\n', &buffer).filter(|_| read.is_ok()) else {
            (self.carry, self.end) = (buffer, Some(read));
            return None;
        };
        self.carry = buffer.split_off(last_break + 1);
        let start = self.offset;
        self.offset += buffer.len() as u64;
        Some((buffer, start))
    }

    /// Puts `undone`, and all that was read after it, back in front of the text.
    fn hand_back(self, mut undone: Vec<u8>) {
        undone.extend(self.carry);
        let rest = match self.end {
            Some(Err(error)) => Box::new(Broken::new(error)),
            _ => std::mem::replace(self.text, Box::new(io::empty())),
        };
        *self.text = Box::new(io::Cursor::new(undone).chain(rest));
    }
}
