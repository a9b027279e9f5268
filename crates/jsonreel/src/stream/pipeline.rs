//! A stream over an async reader.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::TryStream;

use super::accessors::accessors;
use super::drain::Drain;
use super::event::{Event, StringPortion};
use super::push::PushParser;
#[cfg(feature = "futures-io")]
use super::source::FuturesIo;
use super::source::{AnyError, AsyncSource, ByteStream, Pacer};
use super::step::{Step, Unfinished};
use crate::document::{Cursor, Document, Elements, Kind};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::query::Match;

/// Reads JSON of any size from an async source, fully validated and in constant memory.
///
/// It is the async twin of [`StreamReader`](crate::StreamReader), which describes each call and
/// the errors in full.
///
/// ```
/// # #[cfg(not(feature = "tokio"))]
/// # fn main() {}
/// # #[cfg(feature = "tokio")]
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> jsonreel::Result<()> {
/// use jsonreel::{Event, Stage1Pipeline};
///
/// let socket = &br#"{"id": 7, "tags": {"new": true}}"#[..];
/// let mut stream = Stage1Pipeline::new(socket);
/// let mut keys = Vec::new();
/// while let Some(event) = stream.next_event().await? {
///     if let Event::Key(key) = event {
///         keys.push(key.to_owned());
///     }
/// }
/// assert_eq!(keys, ["id", "tags", "new"]);
/// # Ok(())
/// # }
/// ```
///
/// # Cancel safety
///
/// Dropping any future loses nothing: make the call again. A skip, seek or finish that has begun
/// to discard input cannot be undone, so if a different call follows, that completes it first.
#[derive(Debug)]
pub struct Stage1Pipeline<R> {
    source: R,
    pub(crate) parser: PushParser,
    pacer: Pacer,
}

#[cfg(feature = "futures-io")]
impl<R: futures_io::AsyncRead + Unpin> Stage1Pipeline<FuturesIo<R>> {
    /// [`new`](Self::new) for a futures-io reader. For options, pass
    /// [`FuturesIo(reader)`](crate::FuturesIo) to [`with_options`](Self::with_options).
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> jsonreel::Result<()> {
    /// let mut stream = jsonreel::Stage1Pipeline::from_futures_io(&br#"{"id": 7}"#[..]);
    /// stream.seek("/id").await?;
    /// assert_eq!(stream.next_value().await?.unwrap().as_u8()?, 7);
    /// stream.finish().await
    /// # }
    /// ```
    pub fn from_futures_io(source: R) -> Self {
        Stage1Pipeline::new(FuturesIo(source))
    }
}

impl<S: TryStream<Ok: AsRef<[u8]>, Error: Into<AnyError>>> Stage1Pipeline<ByteStream<S>> {
    /// [`new`](Self::new) for a `Stream` of `Bytes`, such as the body of a request. For options,
    /// pass [`ByteStream::new(stream)`](ByteStream) to [`with_options`](Self::with_options).
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> jsonreel::Result<()> {
    /// let body = futures_util::stream::iter([r#"{"id": 1"#, "7}"].map(std::io::Result::Ok));
    /// let mut stream = jsonreel::Stage1Pipeline::from_stream(body);
    /// stream.seek("/id").await?;
    /// assert_eq!(stream.next_value().await?.unwrap().as_u8()?, 17);
    /// stream.finish().await
    /// # }
    /// ```
    pub fn from_stream(stream: S) -> Self {
        Stage1Pipeline::new(ByteStream::new(stream))
    }
}

impl<R: AsyncSource> Stage1Pipeline<R> {
    /// A reader of exactly one document, with the default limits.
    pub fn new(source: R) -> Self {
        Stage1Pipeline::with_options(source, Options::new())
    }

    /// A reader with these options.
    pub fn with_options(source: R, options: Options) -> Self {
        Stage1Pipeline {
            source,
            parser: PushParser::with_options(options),
            pacer: Pacer::default(),
        }
    }

    /// Repeats `step`, with a read in between, until it finishes or the source must be waited for.
    #[inline(always)]
    pub(crate) fn poll_step<T>(
        &mut self,
        cx: &mut Context<'_>,
        mut step: impl FnMut(&mut PushParser) -> Step<T>,
    ) -> Poll<Result<T>> {
        loop {
            match step(&mut self.parser) {
                Ok(value) => return Poll::Ready(Ok(value)),
                Err(Unfinished::Error(error)) => return Poll::Ready(Err(error)),
                Err(Unfinished::NeedsInput) => ready!(self.poll_refill(cx)),
            }
        }
    }

    #[inline(never)]
    fn poll_refill(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let read = self.pacer.poll_fill(&mut self.source, cx, self.parser.spare_capacity());
        read.map(|read| self.parser.accept(read))
    }

    #[inline(always)]
    fn drive<T>(
        &mut self,
        step: impl Fn(&mut PushParser) -> Step<T>,
    ) -> impl Future<Output = Result<T>> {
        poll_fn(
            #[inline(always)]
            move |cx| self.poll_step(cx, &step),
        )
    }

    /// The next event; `None` at the end of the input.
    #[inline(always)]
    pub fn next_event(&mut self) -> impl Future<Output = Result<Option<Event<'_>>>> {
        NextEvent(Some(self))
    }

    /// Consumes the opening bracket of an array, and fails if anything else is next.
    pub async fn enter_array(&mut self) -> Result<()> {
        self.drive(|parser| parser.step_enter(Kind::Array)).await
    }

    /// Consumes the opening brace of an object, and fails if anything else is next.
    pub async fn enter_object(&mut self) -> Result<()> {
        self.drive(|parser| parser.step_enter(Kind::Object)).await
    }

    /// The next whole value; `None` at the end, or for the closing bracket of an array.
    #[inline]
    pub async fn next_value(&mut self) -> Result<Option<Cursor<'_>>> {
        self.drive(PushParser::step_value).await.map(|found| self.parser.value(found))
    }

    /// The whole values that start within the next `bytes` of input, and at least one.
    pub async fn next_values(&mut self, bytes: usize) -> Result<Option<Elements<'_>>> {
        self.drive(|parser| parser.step_values(bytes)).await.map(|found| self.parser.values(found))
    }

    /// The next key and its whole value; `None` for the closing brace.
    #[inline]
    pub async fn next_member(&mut self) -> Result<Option<(&str, Cursor<'_>)>> {
        self.drive(PushParser::step_member).await.map(|found| self.parser.member(found))
    }

    /// The next match of what has been [selected](Self::select); `None` at the end.
    #[inline]
    pub async fn next_match(&mut self) -> Result<Option<Match<'_>>> {
        self.drive(|parser| parser.step_match(false)).await.map(|found| self.parser.matched(found))
    }

    /// As much as has arrived of the string or key that is next; `None` once it has ended.
    pub async fn next_string_portion(&mut self) -> Result<Option<StringPortion<'_>>> {
        self.drive(PushParser::step_string_portion)
            .await
            .map(|found| self.parser.string_portion(found))
    }

    /// [`next_value`](Self::next_value), keeping nothing.
    pub async fn skip_value(&mut self) -> Result<Option<()>> {
        self.drive(PushParser::step_skip).await
    }

    /// The kind of the next value or key; `None` at a closing bracket or the end.
    pub async fn peek(&mut self) -> Result<Option<Kind>> {
        self.drive(PushParser::step_peek).await
    }

    /// From the top level, moves to just before the value that `pointer` leads to.
    pub async fn seek(&mut self, pointer: impl AsRef<str>) -> Result<()> {
        let pointer = pointer.as_ref();
        self.drive(|parser| parser.step_seek(pointer)).await
    }

    /// Moves to just before the value that `pointer` leads to from the next value.
    pub async fn seek_inside(&mut self, pointer: impl AsRef<str>) -> Result<()> {
        let pointer = pointer.as_ref();
        self.drive(|parser| parser.step_seek_inside(pointer)).await
    }

    /// Validates all the rest of the input, keeping nothing.
    pub async fn finish(&mut self) -> Result<()> {
        self.drive(PushParser::step_finish).await
    }

    /// Calls `visit` with each [`next_value`](Self::next_value), or after a
    /// [`select`](Self::select) with each match, until `None` or an error.
    pub async fn each_value<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(Cursor<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(found) = self.next_match().await? {
            visit(found.value)?;
        }
        Ok(())
    }

    /// A `Stream` of owned copies of each [`next_value`](Self::next_value). After the last it
    /// validates the rest of the input. It ends after any error but a skipped line.
    pub fn into_documents(self) -> DocumentStream<R> {
        DocumentStream { pipeline: self, drain: Drain::default() }
    }
}

accessors!(Stage1Pipeline);

/// Not an `async fn`, whose body is never inlined: a call would cost as much as an event.
struct NextEvent<'a, R>(Option<&'a mut Stage1Pipeline<R>>);

impl<'a, R: AsyncSource> Future for NextEvent<'a, R> {
    type Output = Result<Option<Event<'a>>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let pipeline = self.0.take().expect("polled after completion");
        if !pipeline.parser.has_entry()
            && pipeline.poll_step(cx, PushParser::wait_for_entry)?.is_pending()
        {
            self.0 = Some(pipeline);
            return Poll::Pending;
        }
        Poll::Ready(Ok(pipeline.parser.take_event()))
    }
}

/// The `Stream` of [`Stage1Pipeline::into_documents`].
///
/// # Cancel safety
///
/// Dropping the future of its next item loses nothing.
#[derive(Debug)]
pub struct DocumentStream<R> {
    pipeline: Stage1Pipeline<R>,
    drain: Drain,
}

impl<R: AsyncSource + Unpin> futures_core::Stream for DocumentStream<R> {
    type Item = Result<Document<'static>>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let DocumentStream { pipeline, drain } = self.get_mut();
        let found = ready!(pipeline.poll_step(cx, |parser| drain.step(parser)));
        Poll::Ready(found.map(|found| pipeline.parser.document(found)).transpose())
    }
}
