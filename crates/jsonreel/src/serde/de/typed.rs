//! Streams of Rust values, in constant memory.

use std::io;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::pointer::{self, Pointer};
use crate::query::PathStep;
use crate::stream::{Drain, PushParser, Selection, StreamReader};

/// Reads each value or match of a stream as a `T`.
#[derive(Debug)]
struct Reading<T> {
    drain: Drain,
    /// The pointer of the array, if the matches are its elements.
    array: Option<String>,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Reading<T> {
    fn new() -> Self {
        Reading { drain: Drain::default(), array: None, output: PhantomData }
    }

    fn elements(pointer: &str, parser: &mut PushParser) -> Self {
        parser.select(Selection::elements_at(pointer));
        Reading { array: Some(pointer.into()), ..Reading::new() }
    }

    #[inline]
    fn read(&self, parser: &PushParser, found: Result<bool>) -> Option<Result<T>> {
        Some(match found {
            Ok(found) => {
                let found = parser.matched(found)?;
                found.value.deserialize().map_err(|error| self.complete(error, found.step, parser))
            }
            Err(error) if error.kind() == ErrorKind::ValueLimit => Err(advise(error, parser)),
            Err(error) => Err(error),
        })
    }

    /// Makes the path of an error in an element start from the top.
    #[cold]
    fn complete(&self, error: Error, last: Option<PathStep<'_>>, parser: &PushParser) -> Error {
        let Some(array) = &self.array else { return advise(error, parser) };
        let segments: Vec<_> = pointer::segments(array).into_iter().flatten().collect();
        let steps = segments
            .iter()
            .map(|segment| Pointer::index(segment).map_or(PathStep::Key(segment), PathStep::Index));
        steps.chain(last).rfold(error, Error::within)
    }
}

/// Names the other call if the one value of a stream is an array, and has been refused.
#[cold]
fn advise(error: Error, parser: &PushParser) -> Error {
    if error.hint().is_none_or(|_| error.remedy().is_some() && error.is_data())
        && parser.is_one_array()
    {
        return error
            .hinting(r#"the input is one array: to read its elements, call into_typed_at("")"#);
    }
    error
}

impl<R: io::Read> StreamReader<R> {
    /// An iterator over each [`next_value`](Self::next_value), read as a `T`: the lines of NDJSON,
    /// for instance. After a [`select`](Self::select) it is over each match. After the last it
    /// validates the rest of the input.
    ///
    /// A value that `T` refuses is one error, as is a skipped line, and the iterator goes on. It
    /// ends after any other error. For types that borrow, call
    /// [`Cursor::deserialize`](crate::Cursor::deserialize) on each value instead.
    ///
    /// ```
    /// use jsonreel::{Framing, Options, StreamReader};
    ///
    /// let log = &b"[\"GET\", 200]\n[\"PUT\", 503]\n"[..];
    /// let reader = StreamReader::with_options(log, Options::new().framing(Framing::Lines));
    /// let requests: Vec<(String, u16)> = reader.into_typed().collect::<Result<_, _>>()?;
    /// assert_eq!(requests[1], ("PUT".to_owned(), 503));
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn into_typed<T: DeserializeOwned>(self) -> TypedValues<R, T> {
        TypedValues { reader: self, reading: Reading::new() }
    }

    /// Like [`into_typed`](Self::into_typed), over the elements of the array that an RFC 6901
    /// pointer leads to. Of several top-level values, each one's array is read in turn; one that
    /// has no such array is one error. So is a repeat of one of the pointer's keys, which comes
    /// after the elements under the first.
    ///
    /// ```
    /// let json = &br#"{"kind": "route", "points": [[0, 0], [3, 4]]}"#[..];
    /// let mut points = jsonreel::StreamReader::new(json).into_typed_at::<(i32, i32)>("/points");
    /// assert_eq!(points.nth(1).unwrap()?, (3, 4));
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn into_typed_at<T: DeserializeOwned>(
        mut self,
        pointer: impl AsRef<str>,
    ) -> TypedValues<R, T> {
        let reading = Reading::elements(pointer.as_ref(), &mut self.parser);
        TypedValues { reader: self, reading }
    }
}

/// The iterator of [`StreamReader::into_typed`] and [`StreamReader::into_typed_at`].
#[derive(Debug)]
pub struct TypedValues<R, T> {
    reader: StreamReader<R>,
    reading: Reading<T>,
}

impl<R: io::Read, T: DeserializeOwned> Iterator for TypedValues<R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let found = self.reader.drive(|parser| self.reading.drain.step(parser));
        self.reading.read(&self.reader.parser, found)
    }
}

impl<R: io::Read, T: DeserializeOwned> FusedIterator for TypedValues<R, T> {}

#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use asynchronous::TypedStream;

#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod asynchronous {
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use super::{DeserializeOwned, Reading, Result};
    use crate::stream::{AsyncSource, Stage1Pipeline};

    impl<R: AsyncSource> Stage1Pipeline<R> {
        /// [`StreamReader::into_typed`](crate::StreamReader::into_typed), as a `Stream`.
        pub fn into_typed<T: DeserializeOwned>(self) -> TypedStream<R, T> {
            TypedStream { pipeline: self, reading: Reading::new() }
        }

        /// [`StreamReader::into_typed_at`](crate::StreamReader::into_typed_at), as a `Stream`.
        pub fn into_typed_at<T: DeserializeOwned>(
            mut self,
            pointer: impl AsRef<str>,
        ) -> TypedStream<R, T> {
            let reading = Reading::elements(pointer.as_ref(), &mut self.parser);
            TypedStream { pipeline: self, reading }
        }
    }

    /// The `Stream` of [`Stage1Pipeline::into_typed`] and [`Stage1Pipeline::into_typed_at`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future of its next item loses nothing.
    #[derive(Debug)]
    pub struct TypedStream<R, T> {
        pipeline: Stage1Pipeline<R>,
        reading: Reading<T>,
    }

    impl<R: AsyncSource + Unpin, T: DeserializeOwned> futures_core::Stream for TypedStream<R, T> {
        type Item = Result<T>;

        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
            let TypedStream { pipeline, reading } = self.get_mut();
            let found = ready!(pipeline.poll_step(cx, |parser| reading.drain.step(parser)));
            Poll::Ready(reading.read(&pipeline.parser, found))
        }
    }
}
