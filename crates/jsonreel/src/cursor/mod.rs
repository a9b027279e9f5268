//! Reading a tape: a [`Cursor`] stands on one value.

mod copy;
mod failure;
mod iter;
mod lookup;
mod scalar;
mod search;

use std::fmt;
use std::ops::Range;

pub use iter::{Elements, Members};

use crate::document::Document;
use crate::engine::lex_number;
use crate::position::Position;
use crate::tape::{self, Word, tag};

/// The six kinds of JSON value.
///
/// ```
/// use jsonreel::{Document, Kind};
///
/// let doc = Document::parse(b"[1e999]")?;
/// assert_eq!(doc.root().at(0)?.kind(), Kind::Number);
/// assert_eq!(doc.root().kind().to_string(), "an array");
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A number of any size or form.
    Number,
    /// A string.
    String,
    /// Elements in square brackets.
    Array,
    /// Members in curly brackets.
    Object,
}

impl Kind {
    /// The kind of value that a word starts or ends.
    #[inline]
    pub(crate) fn of(word: Word) -> Kind {
        match word.tag() {
            tag::OPEN_ARRAY | tag::ARRAY | tag::ARRAY_END => Kind::Array,
            tag::OPEN_OBJECT | tag::OBJECT | tag::OBJECT_END => Kind::Object,
            tag::NULL => Kind::Null,
            tag::FALSE | tag::TRUE => Kind::Bool,
            tag::STRING | tag::LONG_STRING | tag::ESCAPED_STRING => Kind::String,
            _ => Kind::Number,
        }
    }

    fn phrase(self) -> &'static str {
        match self {
            Kind::Null => "null",
            Kind::Bool => "a boolean",
            Kind::Number => "a number",
            Kind::String => "a string",
            Kind::Array => "an array",
            Kind::Object => "an object",
        }
    }
}

/// Reads as a noun phrase: `an array`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.phrase())
    }
}

/// A value, ready to be matched on: see [`Cursor::value`].
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer that fits an `i64`.
    I64(i64),
    /// An integer above `i64::MAX` that fits a `u64`.
    U64(u64),
    /// A number with a fraction or an exponent, correctly rounded; also `-0`.
    F64(f64),
    /// The text of an integer past 64 bits, or of a number too large for an `f64`.
    BigNumber(&'a str),
    /// A decoded string.
    String(&'a str),
    /// An array's elements.
    Array(Elements<'a>),
    /// An object's members.
    Object(Members<'a>),
}

/// A value in a document. It is two words and `Copy`. A read that succeeds allocates nothing,
/// but for the indexes that lookups in large containers build.
///
/// A failed read says what was found, what was wanted and where:
///
/// ```
/// let doc = jsonreel::Document::parse(br#"{"user": {"name": "Ada", "age": "36"}}"#)?;
/// let user = doc.root().get("user")?;
/// assert_eq!(user.get("name")?.as_str()?, "Ada");
/// assert_eq!(
///     user.get("age")?.as_u8().unwrap_err().to_string(),
///     r#"expected an integer, found a string "36" at line 1, column 33"#
/// );
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    // Invariant: `index` is the first word of a finished value or key of `document`. A stream
    // also makes cursors on lone brackets, but never hands those out.
    pub(crate) document: &'a Document<'a>,
    pub(crate) index: usize,
}

impl Document<'_> {
    /// A cursor on the top-level value.
    #[inline]
    pub fn root(&self) -> Cursor<'_> {
        Cursor { document: self, index: 0 }
    }
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        Word(self.document.word(self.index))
    }

    #[inline(always)]
    fn second_word(self) -> u64 {
        self.document.word(self.index + 1)
    }

    /// The kind of value.
    #[inline]
    pub fn kind(self) -> Kind {
        Kind::of(self.word())
    }

    /// The value, whatever its kind. This is the quickest way to walk a whole document.
    ///
    /// ```
    /// use jsonreel::{Cursor, Document, Value};
    ///
    /// fn sum(cursor: Cursor<'_>) -> f64 {
    ///     match cursor.value() {
    ///         Value::I64(n) => n as f64,
    ///         Value::F64(x) => x,
    ///         Value::Array(elements) => elements.map(sum).sum(),
    ///         Value::Object(members) => members.map(|(_, value)| sum(value)).sum(),
    ///         _ => 0.0,
    ///     }
    /// }
    /// assert_eq!(sum(Document::parse(br#"[1, {"a": 2.5}, "x"]"#)?.root()), 3.5);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        let word = self.word();
        // Comparisons in order of frequency predict better than one jump table does.
        if word.tag() == tag::STRING {
            return Value::String(self.text(word));
        }
        if word.is_container() {
            let is_array = word.tag() == tag::ARRAY;
            return if is_array {
                Value::Array(Elements::of(self))
            } else {
                Value::Object(Members::of(self))
            };
        }
        if word.tag() < tag::STRING {
            return if word.tag() == tag::NULL {
                Value::Null
            } else {
                Value::Bool(word.tag() == tag::TRUE)
            };
        }
        if word.tag() == tag::I64 {
            return Value::I64(self.second_word() as i64);
        }
        let float = f64::from_bits(self.second_word());
        if word.tag() == tag::F64 && float.is_finite() {
            return Value::F64(float);
        }
        match word.tag() {
            tag::LONG_STRING | tag::ESCAPED_STRING => Value::String(self.text(word)),
            tag::U64 => Value::U64(self.second_word()),
            _ if float == 0.0 => Value::F64(float),
            _ => Value::BigNumber(self.source()),
        }
    }

    /// The decoded text of a string or key whose first word is `word`.
    #[inline(always)]
    pub(crate) fn text(self, word: Word) -> &'a str {
        let size = match word.tag() {
            tag::STRING => word.size(),
            tag::LONG_STRING => self.second_word() as usize,
            _ => {
                let (start, len) = tape::unpair(self.second_word());
                return self.document.decoded_text(start..start + len);
            }
        };
        self.document.source_text(word.offset() + 1..word.offset() + size - 1)
    }

    /// The value's exact text in the input, from its first byte to its last.
    #[inline]
    pub fn source(self) -> &'a str {
        self.document.source_text(self.local_span())
    }

    /// The byte offsets of [`source`](Self::source) in the whole input or stream.
    #[inline]
    pub fn span(self) -> Range<u64> {
        let (origin, span) = (self.document.origin.offset, self.local_span());
        origin + span.start as u64..origin + span.end as u64
    }

    /// Where the value starts. The first call on a document counts its lines.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(b"[1,\n 2.50]")?;
    /// let second = doc.root().at(1)?;
    /// assert_eq!((second.source(), second.span()), ("2.50", 5..9));
    /// assert_eq!(second.position().to_string(), "line 2, column 2");
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn position(self) -> Position {
        self.document.position_of(self.local_span().start)
    }

    /// The value's span in the document's own text.
    #[inline]
    pub(crate) fn local_span(self) -> Range<usize> {
        let word = self.word();
        if word.is_long() {
            return self.long_span(word);
        }
        if word.is_container() {
            let end = Word(self.document.words[self.index + word.offset() - 1]);
            return end.offset() - end.size()..end.offset() + 1;
        }
        word.offset()..word.offset() + word.size()
    }

    #[cold]
    fn long_span(self, word: Word) -> Range<usize> {
        if word.is_container() {
            let (end, start, _) = self.long_end(word);
            return start..end.offset() + 1;
        }
        let text = &self.document.text[word.offset()..];
        let len = match word.tag() {
            tag::LONG_STRING => self.second_word() as usize,
            tag::ESCAPED_STRING => {
                let mut at = 1;
                while let Some(skipped) = memchr::memchr2(b'"', b'\\', &text[at..]) {
                    at += skipped + 1;
                    if text[at - 1] == b'"' {
                        break;
                    }
                    at += 1;
                }
                at
            }
            _ => lex_number(text).map_or(0, |number| number.len),
        };
        word.offset()..word.offset() + len
    }

    /// For a container of [`LONG`](tape::LONG) size: its end word, its start and its children.
    fn long_end(self, word: Word) -> (Word, usize, usize) {
        let end = self.index + word.offset() - 2;
        let (start, children) = tape::unpair(self.document.words[end + 1]);
        (Word(self.document.words[end]), start, children)
    }
}

/// Shows the source text.
impl fmt::Debug for Cursor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cursor({})", self.source())
    }
}

/// Shows the source text.
impl fmt::Debug for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Document({})", self.root().source())
    }
}
