//! What a stream hands out, besides whole values.

use crate::document::Cursor;

/// A bracket, a key or a scalar of a stream. Strings are decoded, and borrowed until the next call.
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

/// Part of a string, as [`next_string_portion`](crate::StreamReader::next_string_portion) gives it.
/// It is never empty, and holds whole characters and escapes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StringPortion<'a> {
    pub(super) text: &'a str,
    pub(super) source: &'a str,
}

impl<'a> StringPortion<'a> {
    /// The decoded text.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// The text as it is written, escapes included. No portion has the string's quotes.
    pub fn source(self) -> &'a str {
        self.source
    }
}
