//! The two families of async reader, behind one trait.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

/// What a [`Stage1Pipeline`](crate::Stage1Pipeline) reads from: any tokio `AsyncRead`, or a
/// futures-io one inside `FuturesIo`. A reader that is not `Unpin` goes in `Box::pin` first.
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

/// A futures-io `AsyncRead`, as an [`AsyncSource`].
#[cfg(feature = "futures-io")]
#[derive(Debug)]
pub struct FuturesIo<R>(pub R);

#[cfg(feature = "futures-io")]
impl<R: futures_io::AsyncRead + Unpin> AsyncSource for FuturesIo<R> {
    fn poll_fill(&mut self, cx: &mut Context<'_>, space: &mut [u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_read(cx, space)
    }
}
