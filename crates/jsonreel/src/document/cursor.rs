//! Reading a tape: a [`Cursor`] stands on one value, and two iterators give a container's children.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::str::FromStr;

use bumpalo::Bump;

use super::kind::Kind;
use super::{Document, failed};
use crate::error::Result;
use crate::pointer::{self, Pointer};
use crate::position::Position;
use crate::stage2::number::nearest_float;
use crate::tape::{self, Entry, Siblings, Tape, lookup, tag};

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
    /// A number with a fraction or an exponent, correctly rounded; also `-0`, and NaN or an
    /// infinity where those are [allowed](crate::Options::non_finite).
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
pub struct Cursor<'a>(pub(crate) Entry<'a>);

/// What the value is, and where.
impl<'a> Cursor<'a> {
    #[inline(always)]
    fn tag(self) -> u8 {
        self.0.word().tag()
    }

    /// The kind of value.
    #[inline]
    pub fn kind(self) -> Kind {
        Kind::of(self.0.word())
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
        let word = self.0.word();
        // Comparisons in order of frequency predict better than one jump table does.
        if word.tag() == tag::STRING {
            return Value::String(self.0.text());
        }
        if word.is_container() {
            let is_array = word.tag() == tag::ARRAY;
            return if is_array {
                Value::Array(Elements(self.0.elements()))
            } else {
                Value::Object(Members(self.0.members()))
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
            return Value::I64(self.0.payload() as i64);
        }
        let float = f64::from_bits(self.0.payload());
        if word.tag() == tag::F64 && float.is_finite() {
            return Value::F64(float);
        }
        match word.tag() {
            tag::LONG_STRING | tag::ESCAPED_STRING => Value::String(self.0.text()),
            tag::U64 => Value::U64(self.0.payload()),
            _ if float == 0.0 || self.is_non_finite() => Value::F64(float),
            _ => Value::BigNumber(self.source()),
        }
    }

    /// The value's exact text in the input, from its first byte to its last.
    #[inline]
    pub fn source(self) -> &'a str {
        self.0.source()
    }

    /// The byte offsets of [`source`](Self::source) in the whole input or stream.
    #[inline]
    pub fn span(self) -> Range<u64> {
        let (origin, span) = (self.0.origin().offset, self.0.span());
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
        self.0.position()
    }

    /// Copies the value into a document of its own, whose positions count from its first byte.
    ///
    /// ```
    /// let input = br#"{"keep": [1, 2], "rest": 3}"#.to_vec();
    /// let kept = jsonreel::Document::parse(&input)?.root().get("keep")?.to_document();
    /// drop(input);
    /// assert_eq!(kept.root().source(), "[1, 2]");
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn to_document(self) -> Document<'static> {
        Document(Tape::copy_of(self.0))
    }

    /// Copies the value into an arena: the cheap way to keep many records of a stream. Positions
    /// count from its first byte. The copy builds no indexes, so its lookups always walk.
    ///
    /// ```
    /// let arena = jsonreel::Bump::new();
    /// let kept = {
    ///     let doc = jsonreel::Document::parse(br#"[{"id": 7}, {"id": 8}]"#)?;
    ///     doc.root().at(1)?.copy_in(&arena)
    /// };
    /// assert_eq!(kept.get("id")?.as_u8()?, 8);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn copy_in(self, arena: &Bump) -> Cursor<'_> {
        Cursor(Tape::copy_in(self.0, arena))
    }
}

macro_rules! integer_reads {
    ($($name:ident: $type:ty),*) => {$(
        #[doc = concat!("The value as `", stringify!($type), "`.")]
        ///
        /// # Errors
        ///
        /// If it is not a number without fraction or exponent, or does not fit.
        #[inline]
        pub fn $name(self) -> Result<$type> {
            self.integer(stringify!($type))
        }
    )*};
}

/// Reading a scalar as a Rust type.
impl<'a> Cursor<'a> {
    /// Whether the value is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.tag() == tag::NULL
    }

    /// Whether the value is a number without fraction or exponent, of any size.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.tag(), tag::I64 | tag::U64 | tag::OTHER_INTEGER)
    }

    /// The first [`NaN` or infinity](crate::Options::non_finite) in the value, at any depth. Without
    /// one, its text is strict JSON.
    pub fn first_non_finite(self) -> Option<Cursor<'a>> {
        self.0.entries().find(|entry| entry.is_non_finite()).map(Cursor)
    }

    #[cold]
    #[inline(never)]
    fn is_non_finite(self) -> bool {
        self.0.is_non_finite()
    }

    /// The value as `bool`.
    ///
    /// # Errors
    ///
    /// If it is neither `true` nor `false`.
    #[inline]
    pub fn as_bool(self) -> Result<bool> {
        match self.tag() {
            tag @ (tag::TRUE | tag::FALSE) => Ok(tag == tag::TRUE),
            _ => Err(failed::wrong_type(self.0, "a boolean")),
        }
    }

    /// The decoded string, borrowed from the input or, if it had escapes, from the document.
    ///
    /// # Errors
    ///
    /// If the value is not a string.
    #[inline]
    pub fn as_str(self) -> Result<&'a str> {
        match self.0.word().is_string() {
            true => Ok(self.0.text()),
            false => Err(failed::wrong_type(self.0, "a string")),
        }
    }

    integer_reads!(
        as_i8: i8, as_i16: i16, as_i32: i32, as_i64: i64, as_i128: i128, as_isize: isize,
        as_u8: u8, as_u16: u16, as_u32: u32, as_u64: u64, as_u128: u128, as_usize: usize
    );

    #[inline(always)]
    fn integer<T: TryFrom<i64> + TryFrom<u64> + FromStr>(self, name: &'static str) -> Result<T> {
        let value = match self.tag() {
            tag::I64 => T::try_from(self.0.payload() as i64).ok(),
            tag::U64 => T::try_from(self.0.payload()).ok(),
            tag::OTHER_INTEGER => match self.source() {
                "-0" => T::try_from(0u64).ok(),
                text => text.parse().ok(),
            },
            _ => return Err(failed::wrong_type(self.0, "an integer")),
        };
        value.ok_or_else(|| failed::out_of_range(self.0, name))
    }

    /// The `f64` nearest to any number.
    ///
    /// # Errors
    ///
    /// If the value is not a number, or is too large, as `1e999` is.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(b"[7, 1e999]")?;
    /// assert_eq!(doc.root().at(0)?.as_f64()?, 7.0);
    /// assert_eq!(doc.root().at(1)?.as_f64().unwrap_err().kind(), jsonreel::ErrorKind::OutOfRange);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline]
    pub fn as_f64(self) -> Result<f64> {
        match self.tag() {
            tag::I64 => Ok(self.0.payload() as i64 as f64),
            tag::U64 => Ok(self.0.payload() as f64),
            tag::F64 | tag::OTHER_INTEGER => Some(f64::from_bits(self.0.payload()))
                .filter(|value| value.is_finite() || self.is_non_finite())
                .ok_or_else(|| failed::out_of_range(self.0, "f64")),
            _ => Err(failed::wrong_type(self.0, "a number")),
        }
    }

    /// The `f32` nearest to any number. The text is rounded once, never twice through `f64`.
    ///
    /// # Errors
    ///
    /// If the value is not a number, or is too large, as `1e39` is.
    #[inline]
    pub fn as_f32(self) -> Result<f32> {
        match self.tag() {
            tag::I64 => Ok(self.0.payload() as i64 as f32),
            tag::U64 => Ok(self.0.payload() as f32),
            tag::F64 | tag::OTHER_INTEGER => {
                // Narrowing a normal `f64` goes wrong only if it lies halfway between two `f32`s.
                const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
                let bits = self.0.payload();
                let is_halfway = bits.trailing_zeros() == DROPPED_BITS - 1;
                let narrowed = f64::from_bits(bits) as f32;
                if !is_halfway && narrowed.is_finite() && narrowed.abs() > f32::MIN_POSITIVE {
                    return Ok(narrowed);
                }
                let value = nearest_float::<f32>(self.source().as_bytes());
                value
                    .filter(|value| value.is_finite() || self.is_non_finite())
                    .ok_or_else(|| failed::out_of_range(self.0, "f32"))
            }
            _ => Err(failed::wrong_type(self.0, "a number")),
        }
    }
}

/// Moving from a container to its children.
impl<'a> Cursor<'a> {
    /// The number of elements of an array or members of an object, in constant time.
    ///
    /// # Errors
    ///
    /// If the value is neither.
    #[inline]
    pub fn len(self) -> Result<usize> {
        match self.tag() {
            tag::ARRAY => Ok(self.0.elements().len()),
            tag::OBJECT => Ok(self.0.members().len()),
            _ => Err(failed::wrong_type(self.0, "an array or an object")),
        }
    }

    /// Whether an array or object has no children.
    ///
    /// # Errors
    ///
    /// If the value is neither.
    #[inline]
    pub fn is_empty(self) -> Result<bool> {
        self.len().map(|len| len == 0)
    }

    /// Iterates over an array.
    ///
    /// # Errors
    ///
    /// If the value is not an array.
    #[inline]
    pub fn elements(self) -> Result<Elements<'a>> {
        match self.tag() {
            tag::ARRAY => Ok(Elements(self.0.elements())),
            _ => Err(failed::wrong_type(self.0, "an array")),
        }
    }

    /// Iterates over an object.
    ///
    /// # Errors
    ///
    /// If the value is not an object.
    #[inline]
    pub fn members(self) -> Result<Members<'a>> {
        match self.tag() {
            tag::OBJECT => Ok(Members(self.0.members())),
            _ => Err(failed::wrong_type(self.0, "an object")),
        }
    }

    /// The value of `key`, or `None` if this is not an object or lacks it. Of a repeated key, the
    /// last.
    ///
    /// It walks the object's members. If lookups keep walking one object of over eight members, the
    /// document may build a hash index of it, and from then on each takes constant time.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(br#"{"a": 1, "a": 2}"#)?;
    /// assert_eq!(doc.root().find("a").map(|value| value.source()), Some("2"));
    /// assert!(doc.root().find("b").is_none());
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline]
    pub fn find(self, key: &str) -> Option<Cursor<'a>> {
        lookup::member(self.0, key).map(Cursor)
    }

    /// [`find`](Self::find), for a key that must be there.
    ///
    /// # Errors
    ///
    /// If the value is not an object, or lacks the key.
    #[inline]
    pub fn get(self, key: &str) -> Result<Cursor<'a>> {
        self.find(key).ok_or_else(|| failed::no_key(self.0, key))
    }

    /// The element at `index`.
    ///
    /// It walks the elements before that one. If lookups keep walking far into an array, the
    /// document builds an index of it, and from then on each takes constant time.
    ///
    /// # Errors
    ///
    /// If the value is not an array, or is too short.
    #[inline]
    pub fn at(self, index: usize) -> Result<Cursor<'a>> {
        match self.tag() {
            tag::ARRAY => {
                let element = lookup::element(self.0, index).map(Cursor);
                element.ok_or_else(|| failed::no_element(self.0, index))
            }
            _ => Err(failed::wrong_type(self.0, "an array")),
        }
    }

    /// The value that an RFC 6901 pointer such as `/users/0/name` leads to from here.
    ///
    /// # Errors
    ///
    /// If the pointer is malformed, or leads nowhere. The position is that of the last value
    /// reached.
    pub fn pointer(self, pointer: impl AsRef<str>) -> Result<Cursor<'a>> {
        pointer::segments(pointer.as_ref())?
            .try_fold(self, |cursor, segment| cursor.child(&segment))
    }

    /// The value that one decoded segment of a pointer leads to.
    #[inline]
    pub(crate) fn child(self, segment: &str) -> Result<Cursor<'a>> {
        match (self.tag(), Pointer::index(segment)) {
            (tag::OBJECT, _) => self.get(segment),
            (tag::ARRAY, Some(index)) => self.at(index),
            _ => Err(failed::no_child(self.0, segment)),
        }
    }
}

/// Shows the source text.
impl fmt::Debug for Cursor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cursor({})", self.source())
    }
}

/// An iterator over the elements of an array, or over a run of values from a stream.
///
/// ```
/// let doc = jsonreel::Document::parse(b"[3, 4, 5]")?;
/// let numbers: jsonreel::Result<Vec<u8>> = doc.root().elements()?.map(|n| n.as_u8()).collect();
/// assert_eq!(numbers?, [3, 4, 5]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Elements<'a>(pub(crate) Siblings<'a>);

impl<'a> Iterator for Elements<'a> {
    type Item = Cursor<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cursor<'a>> {
        self.0.next().map(Cursor)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn count(self) -> usize {
        self.0.len()
    }
}

impl ExactSizeIterator for Elements<'_> {}
impl FusedIterator for Elements<'_> {}

impl fmt::Debug for Elements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// An iterator over the decoded keys and the values of an object, in input order. A repeated key
/// is shown each time.
///
/// ```
/// let doc = jsonreel::Document::parse(br#"{"a": 1, "\u0061": 2}"#)?;
/// let members: Vec<_> = doc.root().members()?.map(|(key, value)| (key, value.source())).collect();
/// assert_eq!(members, [("a", "1"), ("a", "2")]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Members<'a>(tape::Members<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Cursor<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(key, value)| (key.text(), Cursor(value)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn count(self) -> usize {
        self.0.len()
    }
}

impl ExactSizeIterator for Members<'_> {}
impl FusedIterator for Members<'_> {}

impl fmt::Debug for Members<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
