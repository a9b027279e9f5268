//! The readers that an input is built from.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::read::scanner::check_len;

pub(super) type Bytes = jsonreel_io::Bytes<'static>;

/// A caller's reader, whose counts are checked before anything relies on them.
pub(super) struct Checked<R>(pub R);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_len(self.0.read(buffer)?, buffer)
    }
}

/// A reader that can be previewed any number of times, and then read once.
#[derive(Clone)]
pub(super) struct Pipe(Arc<Mutex<Option<State>>>);

struct State {
    previewed: Vec<u8>,
    rest: Bytes,
}

impl Pipe {
    pub fn new(rest: Bytes) -> Self {
        Self(Arc::new(Mutex::new(Some(State { previewed: Vec::new(), rest }))))
    }

    /// Reads from the start, keeping every byte.
    pub fn preview(&self) -> Bytes {
        Box::new(Preview { pipe: self.clone(), offset: 0 })
    }

    /// Reads from the start, for the last time.
    pub fn take(&self) -> io::Result<Bytes> {
        let state = self.lock().take().ok_or_else(already_read)?;
        Ok(Box::new(Cursor::new(state.previewed).chain(state.rest)))
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn already_read() -> io::Error {
    io::Error::other("the pipe has already been read")
}

struct Preview {
    pipe: Pipe,
    offset: usize,
}

impl Read for Preview {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = self.pipe.lock();
        let State { previewed, rest } = state.as_mut().ok_or_else(already_read)?;
        let len = if self.offset < previewed.len() {
            (&previewed[self.offset..]).read(buffer)?
        } else {
            let len = rest.read(buffer)?;
            previewed.extend_from_slice(&buffer[..len]);
            len
        };
        self.offset += len;
        Ok(len)
    }
}

/// Returns the lines whose first byte is in `range`, and the offset of the first.
pub(super) fn open_split(
    open_at: &dyn Fn(u64) -> io::Result<Bytes>,
    range: &Range<u64>,
) -> io::Result<(Bytes, u64)> {
    // A line starts at `range.start` only if the byte before it is a line feed.
    let mut offset = range.start.saturating_sub(1);
    let mut reader = BufReader::new(open_at(offset)?);
    if range.start > 0 {
        // Bounded, so that the many splits inside one long line do not each read to its end.
        let mut in_range = (&mut reader).take(range.end.saturating_sub(offset));
        offset += in_range.skip_until(b'\n')? as u64;
    }
    let lines: Bytes = match range.end.checked_sub(offset + 1) {
        Some(before_last) => Box::new(Lines { reader, before_last, is_done: false }),
        None => Box::new(io::empty()),
    };
    Ok((lines, offset))
}

/// Reads up to the first line feed at or after the range's last byte.
struct Lines {
    reader: BufReader<Bytes>,
    before_last: u64,
    is_done: bool,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_done {
            return Ok(0);
        }
        let len = self.reader.read(buffer)?;
        let certain = self.before_last.min(len as u64) as usize;
        self.before_last -= certain as u64;
        let line_feed = memchr::memchr(b'\n', &buffer[certain..len]);
        self.is_done = line_feed.is_some();
        Ok(line_feed.map_or(len, |at| certain + at + 1))
    }
}
