//! What an async stream reads from.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::TryStream;

/// What the error of any `Stream` can become.
pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// An I/O error stays as it is, and any other is wrapped in one.
pub(crate) fn as_io_error(cause: AnyError) -> io::Error {
    cause.downcast().map_or_else(io::Error::other, |cause| *cause)
}

/// What a [`Stage1Pipeline`](crate::Stage1Pipeline) reads from: any tokio `AsyncRead`, a
/// futures-io one inside `FuturesIo`, or a `Stream` of bytes inside [`ByteStream`]. A reader that
/// is not `Unpin` goes in `Box::pin` first.
pub trait AsyncSource {
    /// Reads into `space`, and returns how many bytes; 0 means the end.
    fn poll_fill(&mut self, cx: &mut Context<'_>, space: &mut [u8]) -> Poll<io::Result<usize>>;
}

#[cfg(feature = "tokio")]
impl<R: tokio::io::AsyncRead + Unpin> AsyncSource for R {
    fn poll_fill(&mut self, cx: &mut Context<'_>, space: &mut [u8]) -> Poll<io::Result<usize>> {
        let mut buffer = tokio::io::ReadBuf::new(space);
        Pin::new(self).poll_read(cx, &mut buffer).map_ok(|()| buffer.filled().len())
    }
}

/// After this many reads that were ready at once, other tasks get a turn.
const READS_PER_TURN: u8 = 8;

/// Keeps a source that is always ready from holding the thread. It is public for `jsonreel-arrow`.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Pacer {
    reads_this_turn: u8,
}

impl Pacer {
    /// [`AsyncSource::poll_fill`], unless it is the turn of other tasks.
    pub fn poll_fill(
        &mut self,
        source: &mut impl AsyncSource,
        cx: &mut Context<'_>,
        space: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let reads = std::mem::take(&mut self.reads_this_turn);
        if reads == READS_PER_TURN {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        let read = ready!(source.poll_fill(cx, space));
        self.reads_this_turn = reads + 1;
        Poll::Ready(read)
    }
}

/// A futures-io `AsyncRead` as an [`AsyncSource`], or an `AsyncWrite` as an `AsyncSink`.
#[cfg(feature = "futures-io")]
#[derive(Debug)]
pub struct FuturesIo<R>(pub R);

#[cfg(feature = "futures-io")]
impl<R: futures_io::AsyncRead + Unpin> AsyncSource for FuturesIo<R> {
    fn poll_fill(&mut self, cx: &mut Context<'_>, space: &mut [u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_read(cx, space)
    }
}

/// A `Stream` of results that hold `Bytes`, or any other bytes, as an [`AsyncSource`]. The bodies
/// of hyper, axum and reqwest are such streams.
///
/// An empty item does not end the input. An error does: it becomes an
/// [`io_error`](crate::Error::io_error) that holds it.
pub struct ByteStream<S: TryStream> {
    stream: Pin<Box<S>>,
    /// The item that has not been read to its end, and how much of it has.
    item: Option<(S::Ok, usize)>,
}

impl<S: TryStream<Ok: AsRef<[u8]>, Error: Into<AnyError>>> ByteStream<S> {
    /// A source of the bytes of `stream`.
    pub fn new(stream: S) -> Self {
        ByteStream { stream: Box::pin(stream), item: None }
    }
}

impl<S: TryStream<Ok: AsRef<[u8]>, Error: Into<AnyError>>> AsyncSource for ByteStream<S> {
    fn poll_fill(&mut self, cx: &mut Context<'_>, space: &mut [u8]) -> Poll<io::Result<usize>> {
        let (item, start) = match self.item.take() {
            Some(begun) => begun,
            None => match ready!(self.stream.as_mut().try_poll_next(cx)) {
                Some(item) => (item.map_err(|cause| lasting(as_io_error(cause.into())))?, 0),
                None => return Poll::Ready(Ok(0)),
            },
        };
        let mut rest = item.as_ref().get(start..).unwrap_or_default();
        if rest.is_empty() {
            // The pipeline asks again, and lets other tasks run if this goes on.
            return Poll::Ready(Err(io::ErrorKind::Interrupted.into()));
        }
        let count = io::Read::read(&mut rest, space)?;
        if !rest.is_empty() {
            self.item = Some((item, start + count));
        }
        Poll::Ready(Ok(count))
    }
}

/// An interrupted read is retried, but a `Stream` may end after any error, which would then pass
/// for the end of the input.
fn lasting(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::Interrupted { io::Error::other(error) } else { error }
}

/// The stream has a box of its own, and an item is never pinned.
impl<S: TryStream> Unpin for ByteStream<S> {}

impl<S: TryStream> std::fmt::Debug for ByteStream<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ByteStream").finish_non_exhaustive()
    }
}
