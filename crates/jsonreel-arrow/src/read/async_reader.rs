//! The async twins of [`sniff`](crate::sniff) and [`decode`](crate::decode).

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::{fmt, io};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures_core::Stream;
use jsonreel::Pacer;
use tokio::io::{AsyncRead, AsyncReadExt, Chain};

use crate::error::Result;
use crate::read::Sample;
use crate::read::builders::TableBuilder;
use crate::read::reader::{Sniffing, decoder};
use crate::read::scanner::Scanner;
use crate::schema::Format;

/// As [`sniff`](crate::sniff), for tokio's `AsyncRead`.
///
/// # Errors
///
/// As [`sniff`](crate::sniff).
///
/// # Cancel safety
///
/// The future owns the reader, so dropping it drops that too.
pub async fn sniff_async<R: AsyncRead + Unpin>(
    mut reader: R,
    sample: Sample,
) -> Result<(Format, Chain<io::Cursor<Vec<u8>>, R>)> {
    let (mut sniffing, mut pacer) = (Sniffing::new(sample), Pacer::default());
    let (format, taken) =
        poll_fn(|context| sniffing.poll(|buffer| pacer.poll_fill(&mut reader, context, buffer)))
            .await?;
    Ok((format, io::Cursor::new(taken).chain(reader)))
}

/// As [`decode`](crate::decode), for tokio's `AsyncRead`, with the same batches and errors.
///
/// ```
/// use jsonreel_arrow::{Sample, decode_async, sniff_async};
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let (format, text) = sniff_async(&b"{\"id\": 1}\n"[..], Sample::default()).await?;
/// let mut batches = decode_async(text, &format);
/// while let Some(batch) = batches.next_batch().await? {
///     assert_eq!(batch.num_rows(), 1);
/// }
/// # Ok::<(), jsonreel_arrow::Error>(())
/// # })?;
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
pub fn decode_async<R: AsyncRead + Unpin>(reader: R, format: &Format) -> AsyncReader<R> {
    let (scanner, schema) = decoder(format);
    AsyncReader { reader, scanner: Box::new(scanner), schema, pacer: Pacer::default() }
}

/// The batches of one async reader, also as a `Stream`; see [`decode_async`].
pub struct AsyncReader<R> {
    reader: R,
    scanner: Box<Scanner<TableBuilder>>,
    schema: SchemaRef,
    pacer: Pacer,
}

impl<R: AsyncRead + Unpin> AsyncReader<R> {
    /// Sets about how much text a batch covers. The default is 1 MiB.
    #[must_use]
    pub fn batch_bytes(mut self, bytes: usize) -> Self {
        self.scanner.set_batch_bytes(bytes);
        self
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The next batch, or `None` at the end.
    ///
    /// # Errors
    ///
    /// At the earliest fault in the input, or when reading fails.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses nothing: all state is in the reader.
    pub async fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await.transpose()
    }
}

impl<R> fmt::Debug for AsyncReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncReader").field("schema", &self.schema).finish_non_exhaustive()
    }
}

impl<R: AsyncRead + Unpin> Stream for AsyncReader<R> {
    type Item = Result<RecordBatch>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { reader, scanner, pacer, .. } = self.get_mut();
        scanner.poll_from(|buffer| pacer.poll_fill(reader, context, buffer))
    }
}
