//! Where the threads get their input.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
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

impl Supply<'static, SharedFile> {
    /// A file, from where it stands. On Unix, the threads share the reading of an ordinary one.
    pub fn file(mut file: File) -> Self {
        let len = file.metadata().ok().filter(|it| cfg!(unix) && it.is_file()).map(|it| it.len());
        let unread = file.stream_position().ok().zip(len).map(|(start, end)| start..end);
        Supply::new(SharedFile { file: file.into(), unread }, |SharedFile { file, unread }, len| {
            let unread =
                unread.as_mut().filter(|unread| unread.start + len as u64 <= unread.end)?;
            let stretch = SharedFile { file: Arc::clone(file), unread: Some(unread.clone()) };
            unread.start += len as u64;
            Some(Stretch::Unread(Box::new(stretch)))
        })
    }
}

/// The reader of [`Supply::file`].
#[derive(Debug)]
pub struct SharedFile {
    file: Arc<File>,
    /// If it is read by offset: from the next byte to the length that it had at first.
    unread: Option<Range<u64>>,
}

impl Read for SharedFile {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        if let Some(unread) = &mut self.unread {
            let count = std::os::unix::fs::FileExt::read_at(&*self.file, space, unread.start)?;
            unread.start += count as u64;
            return Ok(count);
        }
        self.file.read(space)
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
