//! What a stream hands out, one piece at a time.

use super::push::PushParser;
use super::steps::Place;
use crate::cursor::Cursor;
use crate::tape::tag;

/// One piece of a stream. Strings are decoded, and borrowed until the next call.
///
/// ```
/// use jsonreel::{Event, StreamReader};
///
/// let mut reader = StreamReader::new(&br#"{"a": [1.5, {"b": 2}], "c": "3"}"#[..]);
/// let mut sum = 0.0;
/// while let Some(event) = reader.next_event()? {
///     if let Event::Number(number) = event {
///         sum += number.as_f64()?;
///     }
/// }
/// assert_eq!(sum, 3.5);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// `{`.
    StartObject,
    /// `}`.
    EndObject,
    /// `[`.
    StartArray,
    /// `]`.
    EndArray,
    /// A member's key.
    Key(&'a str),
    /// A string value.
    String(&'a str),
    /// A number, already converted. Read it with [`Cursor::as_i64`], [`Cursor::as_f64`] and the
    /// like, or take its exact text from [`Cursor::source`].
    Number(Cursor<'a>),
    /// `true` or `false`.
    Bool(bool),
    /// `null`.
    Null,
}

impl PushParser {
    /// Consumes the next entry, which must be ready.
    ///
    /// Each arm moves on by a constant, so that finding the next entry never waits for this one
    /// to be loaded.
    #[inline(always)]
    pub(super) fn take_event(&mut self) -> Event<'_> {
        let word = self.value(self.producer.window.next).word();
        if self.place == Place::Key && word.tag() == tag::STRING {
            return Event::Key(self.take_scalar(1).text(word));
        }
        match word.tag() {
            tag::OPEN_ARRAY | tag::ARRAY => {
                self.enter(Place::Element);
                Event::StartArray
            }
            tag::OPEN_OBJECT | tag::OBJECT => {
                self.enter(Place::Key);
                Event::StartObject
            }
            tag::ARRAY_END => {
                self.leave(word);
                Event::EndArray
            }
            tag::OBJECT_END => {
                self.leave(word);
                Event::EndObject
            }
            tag::NULL => {
                self.take_words(1);
                Event::Null
            }
            tag::FALSE | tag::TRUE => {
                self.take_words(1);
                Event::Bool(word.tag() == tag::TRUE)
            }
            tag::STRING => Event::String(self.take_scalar(1).text(word)),
            tag::LONG_STRING | tag::ESCAPED_STRING => {
                let is_key = self.place == Place::Key;
                let text = self.take_scalar(2).text(word);
                if is_key { Event::Key(text) } else { Event::String(text) }
            }
            _ => Event::Number(self.take_scalar(2)),
        }
    }

    #[inline(always)]
    fn take_scalar(&mut self, words: usize) -> Cursor<'_> {
        let index = self.take_words(words);
        self.value(index)
    }
}
