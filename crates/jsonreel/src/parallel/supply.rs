//! Where the threads get their input.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use crate::stream::PushParser;
use crate::tape::overlong_read;

/// A source for [`Records`](super::Records), [`validate`](super::validate) and
/// [`format`](fn@super::format).
///
/// Any [`Read`] converts into one, and is then read on the caller's thread alone. With a
/// [`file`](Self::file) or [bytes in memory](Self::in_place), each thread fetches its own pieces.
///
/// ```
/// use jsonreel::{Options, parallel::{self, Supply}};
///
/// parallel::validate(Supply::in_place(b"[1, 2]"), Options::new().threads(0))?;
/// # Ok::<(), jsonreel::Error>(())
/// ```
pub struct Supply<'a, R> {
    pub(super) reader: R,
    split_off: fn(&mut R, usize) -> Option<Stretch<'a>>,
    /// Whether the leader is to catch up before the next read.
    pub(super) is_paused: bool,
    /// How the source has ended, until the leader is told.
    end: Option<io::Result<()>>,
}

/// Input that a reader has passed over, for another thread to fetch.
pub enum Stretch<'a> {
    /// It is parsed where it lies.
    InMemory(&'a [u8]),
    /// A reader that starts with it.
    Unread(Box<dyn Read + Send + 'a>),
}

impl<'a, R: Read> Supply<'a, R> {
    /// A reader of your own that can share its work. `split_off` moves it past exactly so many
    /// bytes and returns them, or returns `None` and leaves it as it was.
    pub fn new(reader: R, split_off: fn(&mut R, usize) -> Option<Stretch<'a>>) -> Self {
        Supply { reader, split_off, is_paused: true, end: None }
    }

    pub(super) fn split_off(&mut self, len: usize) -> Option<Stretch<'a>> {
        (self.split_off)(&mut self.reader, len)
    }

    /// Reads once. Unless that gives input, it pauses.
    pub(super) fn read(&mut self, space: &mut [u8]) -> usize {
        self.end = match self.reader.read(space) {
            Ok(0) => Some(Ok(())),
            Ok(count) if count <= space.len() => return count,
            Ok(_) => Some(Err(overlong_read())),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => None,
            Err(error) => Some(Err(error)),
        };
        self.is_paused = true;
        0
    }

    /// Tells `parser`, which has all that was read, if the source has ended.
    pub(super) fn end_pause(&mut self, parser: &mut PushParser) {
        match self.end.take() {
            Some(Ok(())) => parser.end_input(),
            Some(Err(error)) => parser.fail(error),
            None => {}
        }
        self.is_paused = parser.has_ended();
    }
}

impl<R: Read> From<R> for Supply<'_, R> {
    fn from(reader: R) -> Self {
        Supply::new(reader, |_, _| None)
    }
}

impl<'a> Supply<'a, &'a [u8]> {
    /// Bytes that are parsed where they lie.
    pub fn in_place(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Supply::new(bytes.as_ref(), |rest, len| rest.split_off(..len).map(Stretch::InMemory))
    }
}

impl Supply<'static, Arc<File>> {
    /// A file, from where it stands. The threads share the reading of an ordinary one on Unix.
    pub fn file(file: File) -> Self {
        #[cfg(unix)]
        return Supply::new(Arc::new(file), unix::split_off);
        #[cfg(not(unix))]
        Arc::new(file).into()
    }
}

#[cfg(unix)]
mod unix {
    use std::io::Seek;
    use std::os::unix::fs::FileExt;

    use super::*;

    struct FileAt(Arc<File>, u64);

    impl Read for FileAt {
        fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
            self.0.read_at(space, self.1).inspect(|&count| self.1 += count as u64)
        }
    }

    pub(super) fn split_off(file: &mut Arc<File>, len: usize) -> Option<Stretch<'static>> {
        let start = file.stream_position().ok()?;
        file.metadata().ok().filter(|now| now.len().saturating_sub(start) >= len as u64)?;
        file.seek_relative(len.try_into().ok()?).ok()?;
        Some(Stretch::Unread(Box::new(FileAt(Arc::clone(file), start))))
    }
}

impl<R> fmt::Debug for Supply<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supply").finish_non_exhaustive()
    }
}

impl fmt::Debug for Stretch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Stretch::InMemory(_)) { "InMemory" } else { "Unread" })
    }
}
