//! The text of one input, as threads read it and as progress is counted.

use std::fmt;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Bytes;
use crate::decode::{is_plain, text};
use crate::open::{FileReader, StoredFile};
use crate::padding::without_padding;

/// A reader that adds up what is read, for reports of progress.
#[derive(Debug)]
pub struct Counted<R>(pub R, pub Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

/// A reader of UTF-8 text.
pub enum Text {
    /// A file that holds the text itself, so that each thread can read a part.
    Plain(Counted<FileReader>),
    /// Any other.
    InOrder(Bytes<'static>),
}

impl Text {
    /// The [`text`](fn@text) of `file`. `counter` follows the stored bytes that are passed.
    ///
    /// # Errors
    ///
    /// As for [`text`](fn@text).
    pub fn of_file(file: &StoredFile, counter: Arc<AtomicU64>) -> io::Result<Self> {
        let mut reader = file.reader(0)?;
        let is_plain = is_plain(&mut reader)?;
        reader.rewind()?;
        let reader = Counted(reader, counter);
        Ok(if is_plain { Self::Plain(reader) } else { Self::InOrder(text(reader)?) })
    }

    /// The same text [without the padding](without_padding) at its end.
    #[must_use]
    pub fn without_padding(self) -> Self {
        Self::InOrder(without_padding(self))
    }

    /// Moves past so many bytes of a plain file, and returns a reader that starts with them.
    pub fn split_off(&mut self, len: usize) -> Option<Bytes<'static>> {
        let Self::Plain(Counted(reader, counter)) = self else { return None };
        let stretch = reader.split_off(len as u64)?;
        counter.fetch_add(len as u64, Relaxed);
        Some(Box::new(stretch))
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(reader) => reader.read(buffer),
            Self::InOrder(reader) => reader.read(buffer),
        }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Plain(_)) { "Plain" } else { "InOrder" })
    }
}
