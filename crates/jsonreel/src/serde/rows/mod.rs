//! Writing any number of Rust values as NDJSON or as one array, in constant memory.

#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod asynchronous;

use std::io::{self, Write};
use std::task::{Poll, ready};

use serde::Serialize;

#[cfg(feature = "bytes")]
pub use asynchronous::RowStream;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use asynchronous::{AsyncRowWriter, AsyncSink};

use crate::error::Result;
use crate::query::PathStep;
use crate::write::FLUSH_BYTES;

/// The text that waits to be sent. It does no I/O.
#[derive(Debug, Default)]
struct Rows {
    is_array: bool,
    count: usize,
    /// The row that is being written. It joins `text` only if it neither fails nor panics.
    row: Vec<u8>,
    text: Vec<u8>,
    sent: usize,
}

impl Rows {
    fn lines() -> Self {
        Rows::default()
    }

    fn array() -> Self {
        Rows { is_array: true, ..Rows::default() }
    }

    fn push<T: Serialize + ?Sized>(&mut self, row: &T) -> Result<()> {
        self.row.clear();
        super::ser::append(&mut self.row, row)
            .map_err(|error| error.within(PathStep::Index(self.count)))?;
        if self.is_array {
            self.text.push(if self.count == 0 { b'[' } else { b',' });
        } else {
            // Only the white space of a `RawValue` can hold a line break.
            let mut rest = &mut self.row[..];
            while let Some(at) = memchr::memchr2(b'\n', b'\r', rest) {
                rest[at] = b' ';
                rest = &mut rest[at..];
            }
            self.row.push(b'\n');
        }
        self.text.extend_from_slice(&self.row);
        self.count += 1;
        Ok(())
    }

    /// Adds what shows that no row is missing.
    fn close(&mut self) {
        if self.is_array {
            self.text.extend_from_slice(if self.count == 0 { b"[]" } else { b"]" });
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.text.len() >= FLUSH_BYTES
    }

    fn unsent(&self) -> &[u8] {
        &self.text[self.sent..]
    }

    /// Forgets the text, and the room that one huge row has taken.
    fn clear(&mut self) {
        for buffer in [&mut self.text, &mut self.row] {
            buffer.clear();
            buffer.shrink_to(16 * FLUSH_BYTES);
        }
        self.sent = 0;
    }

    /// Hands all the text to `write`. After an error or a wait, the next call goes on from there.
    fn send(
        &mut self,
        mut write: impl FnMut(&[u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<()>> {
        while self.sent < self.text.len() {
            match ready!(write(self.unsent())) {
                Ok(0) => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                Ok(count) => self.sent += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Poll::Ready(Err(error)),
            }
        }
        self.clear();
        Poll::Ready(Ok(()))
    }
}

/// Writes Rust values one by one, as NDJSON or as one array, to an [`io::Write`].
///
/// Rows are gathered into writes of about 64 KiB, so the writer needs no buffer. End with
/// [`finish`](Self::finish). Dropping it instead writes the rows that wait, ignoring any error,
/// and leaves an array open, so that nobody takes it for complete.
///
/// ```
/// let mut rows = jsonreel::RowWriter::lines(Vec::new());
/// for id in 1..=2 {
///     rows.write(&(id, "ok"))?;
/// }
/// assert_eq!(rows.finish()?, b"[1,\"ok\"]\n[2,\"ok\"]\n");
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Debug)]
pub struct RowWriter<W: Write> {
    rows: Rows,
    /// Absent once it has been finished.
    writer: Option<W>,
    /// It stays set if the writer panics, and nobody knows how much that has taken.
    is_sending: bool,
}

impl<W: Write> RowWriter<W> {
    /// A writer of NDJSON: each row is one line.
    pub fn lines(writer: W) -> Self {
        RowWriter { rows: Rows::lines(), writer: Some(writer), is_sending: false }
    }

    /// A writer of one array: each row is one element.
    pub fn array(writer: W) -> Self {
        RowWriter { rows: Rows::array(), writer: Some(writer), is_sending: false }
    }

    /// Adds a row.
    ///
    /// # Errors
    ///
    /// As [`to_vec`](crate::to_vec), and those of the writer. Nothing of the row has been taken,
    /// and more rows can follow.
    pub fn write<T: Serialize + ?Sized>(&mut self, row: &T) -> Result<()> {
        if self.rows.is_full() {
            self.send()?;
        }
        self.rows.push(row)
    }

    /// Writes the rows that wait, and flushes the writer. Call it before a pause.
    ///
    /// # Errors
    ///
    /// Those of the writer. The next call goes on where this one stopped.
    pub fn flush(&mut self) -> Result<()> {
        self.send()?;
        Ok(self.writer.as_mut().map_or(Ok(()), W::flush)?)
    }

    /// Closes an array, flushes, and gives the writer back.
    ///
    /// # Errors
    ///
    /// Those of the writer.
    pub fn finish(mut self) -> Result<W> {
        self.rows.close();
        let flushed = self.flush();
        let writer = self.writer.take().expect("only this call takes the writer");
        flushed.map(|()| writer)
    }

    fn send(&mut self) -> io::Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        self.is_sending = true;
        let sent = self.rows.send(|text| Poll::Ready(writer.write(text)));
        self.is_sending = false;
        match sent {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => unreachable!("a blocking writer is never pending"),
        }
    }
}

impl<W: Write> Drop for RowWriter<W> {
    fn drop(&mut self) {
        if !self.is_sending {
            _ = self.send();
        }
    }
}
