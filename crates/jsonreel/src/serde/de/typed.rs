//! Streams of Rust values, in constant memory.

use std::io;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::pointer::{self, Pointer};
use crate::query::PathStep;
use crate::stream::step::Step;
use crate::stream::{Drain, ElementDrain, PushParser, StreamReader};

/// Which values of a stream are read, and as what.
#[derive(Debug)]
struct Selection<T> {
    values: Values,
    output: PhantomData<fn() -> T>,
}

#[derive(Debug)]
enum Values {
    Next(Drain),
    Elements(ElementDrain),
}

impl<T: DeserializeOwned> Selection<T> {
    fn next_values() -> Self {
        Selection { values: Values::Next(Drain::default()), output: PhantomData }
    }

    fn elements(pointer: &str) -> Self {
        Selection { values: Values::Elements(ElementDrain::new(pointer)), output: PhantomData }
    }

    #[inline]
    fn step(&mut self, parser: &mut PushParser) -> Step<bool> {
        match &mut self.values {
            Values::Next(drain) => drain.step(parser),
            Values::Elements(drain) => drain.step(parser),
        }
    }

    #[inline]
    fn read(&self, parser: &PushParser, found: Result<bool>) -> Option<Result<T>> {
        Some(match found {
            Ok(found) => {
                parser.value(found)?.deserialize().map_err(|e| self.values.complete(e, parser))
            }
            Err(error) if error.kind() == ErrorKind::ValueLimit => {
                Err(self.values.advise(error, parser))
            }
            Err(error) => Err(error),
        })
    }
}

impl Values {
    /// Makes the path of an error in the last value start from the top.
    #[cold]
    fn complete(&self, error: Error, parser: &PushParser) -> Error {
        let Values::Elements(drain) = self else { return self.advise(error, parser) };
        let segments: Vec<_> = pointer::segments(&drain.pointer).into_iter().flatten().collect();
        let steps = segments
            .iter()
            .map(|segment| Pointer::index(segment).map_or(PathStep::Key(segment), PathStep::Index));
        steps.rfold(error.within(PathStep::Index(drain.taken - 1)), Error::within)
    }

    /// Names the other call if the one value of a stream is an array, and has been refused.
    #[cold]
    fn advise(&self, error: Error, parser: &PushParser) -> Error {
        match self {
            Values::Next(_)
                if error.hint().is_none_or(|_| error.remedy().is_some() && error.is_data())
                    && parser.is_one_array() =>
            {
                error.hinting(
                    r#"the input is one array: to read its elements, call into_typed_at("")"#,
                )
            }
            _ => error,
        }
    }
}

impl<R: io::Read> StreamReader<R> {
    /// An iterator over each [`next_value`](Self::next_value), read as a `T`: the lines of NDJSON,
    /// for instance. After the last it validates the rest of the input.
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
        TypedValues { reader: self, selection: Selection::next_values() }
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
    pub fn into_typed_at<T: DeserializeOwned>(self, pointer: impl AsRef<str>) -> TypedValues<R, T> {
        TypedValues { reader: self, selection: Selection::elements(pointer.as_ref()) }
    }
}

/// The iterator of [`StreamReader::into_typed`] and [`StreamReader::into_typed_at`].
#[derive(Debug)]
pub struct TypedValues<R, T> {
    reader: StreamReader<R>,
    selection: Selection<T>,
}

impl<R: io::Read, T: DeserializeOwned> Iterator for TypedValues<R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let found = self.reader.drive(|parser| self.selection.step(parser));
        self.selection.read(&self.reader.parser, found)
    }
}

impl<R: io::Read, T: DeserializeOwned> FusedIterator for TypedValues<R, T> {}

#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use asynchronous::TypedStream;

#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod asynchronous {
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use super::{DeserializeOwned, Result, Selection};
    use crate::stream::{AsyncSource, Stage1Pipeline};

    impl<R: AsyncSource> Stage1Pipeline<R> {
        /// [`StreamReader::into_typed`](crate::StreamReader::into_typed), as a `Stream`.
        pub fn into_typed<T: DeserializeOwned>(self) -> TypedStream<R, T> {
            TypedStream { pipeline: self, selection: Selection::next_values() }
        }

        /// [`StreamReader::into_typed_at`](crate::StreamReader::into_typed_at), as a `Stream`.
        pub fn into_typed_at<T: DeserializeOwned>(
            self,
            pointer: impl AsRef<str>,
        ) -> TypedStream<R, T> {
            TypedStream { pipeline: self, selection: Selection::elements(pointer.as_ref()) }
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
        selection: Selection<T>,
    }

    impl<R: AsyncSource + Unpin, T: DeserializeOwned> futures_core::Stream for TypedStream<R, T> {
        type Item = Result<T>;

        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
            let TypedStream { pipeline, selection } = self.get_mut();
            let found = ready!(pipeline.poll_step(cx, |parser| selection.step(parser)));
            Poll::Ready(selection.read(&pipeline.parser, found))
        }
    }
}
