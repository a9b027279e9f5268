//! Reading Rust values through serde, under serde_json's names.
//!
//! The whole input is validated and put on a tape first. Values are then read off the tape, so an
//! unknown field is skipped in one step and a `Vec` is allocated once, at its final size.
//!
//! ```
//! #[derive(serde::Deserialize, Debug)]
//! struct Team<'a> {
//!     name: &'a str,
//!     ages: Vec<u8>,
//! }
//!
//! let team: Team = jsonreel::from_str(r#"{"name": "core", "ages": [36, 41]}"#)?;
//! assert_eq!((team.name, team.ages), ("core", vec![36, 41]));
//!
//! let error = jsonreel::from_str::<Team>(r#"{"name": "core", "ages": [36, 410]}"#).unwrap_err();
//! assert_eq!(
//!     error.to_string(),
//!     "invalid value: integer `410`, expected u8 in ages[1] at line 1, column 31"
//! );
//! # Ok::<(), jsonreel::Error>(())
//! ```

/// Implements every method of [`serde::Deserializer`] by calling it on the node that
/// `self.$with_node(closure)` provides.
macro_rules! forward_to_node {
    ($with_node:ident) => {
        forward_to_node! { $with_node:
            deserialize_any() deserialize_ignored_any() deserialize_bool() deserialize_char()
            deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
            deserialize_i128() deserialize_u128() deserialize_f32() deserialize_f64()
            deserialize_str() deserialize_string() deserialize_identifier()
            deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
            deserialize_seq() deserialize_map() deserialize_tuple(len: usize)
            deserialize_unit_struct(name: &'static str)
            deserialize_newtype_struct(name: &'static str)
            deserialize_tuple_struct(name: &'static str, len: usize)
            deserialize_struct(name: &'static str, fields: &'static [&'static str])
            deserialize_enum(name: &'static str, variants: &'static [&'static str])
        }
    };
    ($with_node:ident: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Self::Error>
        where
            V: serde::de::Visitor<'de>,
        {
            self.$with_node(|node| node.$method($($argument,)* visitor))
        }
    )*};
}

mod deserializer;
mod dialect;
mod key;
#[doc(hidden)]
pub mod mimic;
mod node;
mod read;
mod typed;

use std::io;

use bumpalo::Bump;
use serde::de::{Deserialize, DeserializeOwned, IntoDeserializer};

pub use deserializer::{Deserializer, StreamDeserializer};
pub use read::{IoRead, Read, SliceRead, StrRead};
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use typed::TypedStream;
pub use typed::TypedValues;

use crate::document::{Cursor, Keep, Parser, Workspace};
use crate::error::{Error, Result};
use crate::stage1::Input;
use crate::tape::Loan;
use dialect::Native;
use node::Node;

/// Reads a `T` from JSON text. `&str` and `Cow` fields borrow from `input`.
///
/// ```
/// let (method, status): (&str, u16) = jsonreel::from_slice(br#"["GET", 200]"#)?;
/// assert_eq!((method, status), ("GET", 200));
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// The earliest fault, if `input` is not one JSON value. Otherwise the first value that `T`
/// refuses, with its position and [path](Error::path). A `&str` field refuses a string with
/// escapes: see [`from_slice_in`].
#[inline]
pub fn from_slice<'de, T: Deserialize<'de>>(input: &'de [u8]) -> Result<T> {
    Workspace::with_options(None, |workspace| read_slice(workspace, input.into(), None))
}

/// [`from_slice`] for a `str`.
///
/// # Errors
///
/// As [`from_slice`].
#[inline]
pub fn from_str<'de, T: Deserialize<'de>>(input: &'de str) -> Result<T> {
    Workspace::with_options(None, |workspace| read_slice(workspace, input.into(), None))
}

/// [`from_slice`], but strings with escapes are decoded into `arena`, so `&str` always works.
///
/// ```
/// let arena = jsonreel::Bump::new();
/// let lines: Vec<&str> = jsonreel::from_slice_in(br#"["plain", "two\nlines"]"#, &arena)?;
/// assert_eq!(lines, ["plain", "two\nlines"]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// As [`from_slice`].
#[inline]
pub fn from_slice_in<'de, T: Deserialize<'de>>(input: &'de [u8], arena: &'de Bump) -> Result<T> {
    Workspace::with_options(None, |workspace| read_slice(workspace, input.into(), Some(arena)))
}

/// Reads a `T` from all of `reader`, which needs no buffer. The text is held in memory: for large
/// inputs see [`StreamReader::into_typed`](crate::StreamReader::into_typed).
///
/// ```
/// let file = std::io::Cursor::new("[1, 2, 3]");
/// let numbers: Vec<u8> = jsonreel::from_reader(file)?;
/// assert_eq!(numbers, [1, 2, 3]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// As [`from_slice`], and the first error of `reader`.
pub fn from_reader<R: io::Read, T: DeserializeOwned>(mut reader: R) -> Result<T> {
    Workspace::with_options(None, |workspace| read_reader(workspace, &mut reader))
}

#[inline(always)]
fn read_slice<'de, T: Deserialize<'de>>(
    workspace: &mut Workspace,
    input: Input<'de>,
    arena: Option<&'de Bump>,
) -> Result<T> {
    let tape = workspace.parse(input)?;
    Node::read(
        &Loan::of_input(tape.root(), input.bytes(), Native { arena, ..Native::default() }),
        T::deserialize,
    )
}

fn read_reader<T: DeserializeOwned>(
    workspace: &mut Workspace,
    reader: &mut dyn io::Read,
) -> Result<T> {
    let root = workspace.read(reader, Keep::All)?.upcoming();
    Cursor(root.expect("valid input has a value")).deserialize()
}

/// The serde functions, with this parser's options and buffers. What they return does not borrow
/// the parser.
impl Parser {
    /// [`from_slice`] on a reused parser.
    ///
    /// ```
    /// let mut parser = jsonreel::Parser::new();
    /// let first: (&str, u8) = parser.from_slice(br#"["a", 1]"#)?;
    /// let second: (&str, u8) = parser.from_slice(br#"["b", 2]"#)?;
    /// assert_eq!([first, second], [("a", 1), ("b", 2)]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_slice`].
    #[inline]
    pub fn from_slice<'de, T: Deserialize<'de>>(&mut self, input: &'de [u8]) -> Result<T> {
        read_slice(self.workspace()?, input.into(), None)
    }

    /// [`from_str`] on a reused parser.
    ///
    /// # Errors
    ///
    /// As [`from_slice`].
    #[inline]
    pub fn from_str<'de, T: Deserialize<'de>>(&mut self, input: &'de str) -> Result<T> {
        read_slice(self.workspace()?, input.into(), None)
    }

    /// [`from_slice_in`] on a reused parser.
    ///
    /// # Errors
    ///
    /// As [`from_slice`].
    #[inline]
    pub fn from_slice_in<'de, T>(&mut self, input: &'de [u8], arena: &'de Bump) -> Result<T>
    where
        T: Deserialize<'de>,
    {
        read_slice(self.workspace()?, input.into(), Some(arena))
    }

    /// [`from_reader`] on a reused parser.
    ///
    /// # Errors
    ///
    /// As [`from_reader`].
    pub fn from_reader<R: io::Read, T: DeserializeOwned>(&mut self, mut reader: R) -> Result<T> {
        read_reader(self.workspace()?, &mut reader)
    }
}

impl<'de> Cursor<'de> {
    /// Reads this value as a `T`. Every string can be borrowed from the document.
    ///
    /// A cursor is itself a [`serde::Deserializer`], for seeds and adapters.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(br#"{"data": {"tags": ["a", "b\tc"]}}"#)?;
    /// let tags: Vec<&str> = doc.root().pointer("/data/tags")?.deserialize()?;
    /// assert_eq!(tags, ["a", "b\tc"]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first value that `T` refuses. Its path starts from this cursor.
    #[inline]
    pub fn deserialize<T: Deserialize<'de>>(self) -> Result<T> {
        self.with_node(|node| T::deserialize(node))
    }

    #[inline]
    fn with_node<T>(self, read: impl FnOnce(Node<'_, 'de>) -> Result<T>) -> Result<T> {
        Node::read(&Loan::of_tape(self.0, Native::default()), read)
    }
}

impl<'de> serde::Deserializer<'de> for Cursor<'de> {
    type Error = Error;

    forward_to_node!(with_node);
}

impl<'de> IntoDeserializer<'de, Error> for Cursor<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
