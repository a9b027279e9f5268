//! What a stream hands out, one piece at a time.

use crate::cursor::Cursor;
use crate::tape::tag;

/// One piece of a stream. Strings are decoded, and borrowed until the next call.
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

impl<'a> Event<'a> {
    #[inline(always)]
    pub(super) fn of(entry: Cursor<'a>, is_key: bool) -> Self {
        let word = entry.word();
        if is_key {
            return Event::Key(entry.text(word));
        }
        match word.tag() {
            tag::OPEN_ARRAY | tag::ARRAY => Event::StartArray,
            tag::OPEN_OBJECT | tag::OBJECT => Event::StartObject,
            tag::ARRAY_END => Event::EndArray,
            tag::OBJECT_END => Event::EndObject,
            tag::NULL => Event::Null,
            tag::FALSE | tag::TRUE => Event::Bool(word.tag() == tag::TRUE),
            tag::STRING | tag::LONG_STRING | tag::ESCAPED_STRING => Event::String(entry.text(word)),
            _ => Event::Number(entry),
        }
    }
}
