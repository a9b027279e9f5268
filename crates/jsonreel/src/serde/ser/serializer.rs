//! serde_json's `Serializer` and its two formatters.

use std::fmt::Display;
use std::io;

use serde::ser::{self, Serialize};

use super::Name;
use super::emitter::{Compound, Emitter};
use crate::error::{Error, Result};
use crate::write::layout::Layout;
pub use crate::write::layout::{Indented as PrettyFormatter, Minified as CompactFormatter};

/// A layout of a [`Serializer`]. It cannot be implemented elsewhere.
#[allow(private_bounds, reason = "the supertrait seals it")]
pub trait Formatter: Layout {}

impl Formatter for CompactFormatter {}
impl Formatter for PrettyFormatter {}

/// Writes values to an [`io::Write`]. `&mut Serializer` is a [`serde::Serializer`].
///
/// Each value, and each child of a top-level sequence or map, has reached the writer by the time
/// its call returns.
///
/// ```
/// use jsonreel::ser::{PrettyFormatter, Serializer};
/// use serde::Serialize;
///
/// let mut serializer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"\t"));
/// [1, 2].serialize(&mut serializer)?;
/// assert_eq!(serializer.into_inner(), b"[\n\t1,\n\t2\n]");
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Debug)]
pub struct Serializer<W, F = CompactFormatter>(Emitter<F, W>);

impl<W: io::Write> Serializer<W> {
    /// A serializer of minified JSON.
    pub fn new(writer: W) -> Self {
        Serializer::with_formatter(writer, CompactFormatter)
    }
}

impl<W: io::Write> Serializer<W, PrettyFormatter> {
    /// A serializer that indents by two spaces.
    pub fn pretty(writer: W) -> Self {
        Serializer::with_formatter(writer, PrettyFormatter::new())
    }
}

impl<W: io::Write, F: Formatter> Serializer<W, F> {
    /// A serializer with this layout.
    pub fn with_formatter(writer: W, formatter: F) -> Self {
        Serializer(Emitter::new(formatter, writer))
    }

    /// Gives the writer back.
    pub fn into_inner(self) -> W {
        self.0.writer
    }

    /// Drops what a value that failed has left behind.
    fn begin(&mut self) -> &mut Emitter<F, W> {
        self.0.out.clear();
        self.0.layout.restart();
        &mut self.0
    }
}

macro_rules! whole_values {
    ($($method:ident$(<$generic:ident>)?($($argument:ident: $type:ty),*))*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $($argument: $type),*) -> Result<()> {
            self.begin().$method($($argument),*)?;
            self.0.send()
        }
    )*};
}

macro_rules! containers {
    ($($compound:ident = $method:ident($($argument:ident: $type:ty),*);)*) => {$(
        type $compound = Compound<'a, F, W>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$compound> {
            self.begin().$method($($argument),*).map(Compound::eager)
        }
    )*};
}

impl<'a, W: io::Write, F: Formatter> ser::Serializer for &'a mut Serializer<W, F> {
    type Ok = ();
    type Error = Error;

    whole_values! {
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32)
        serialize_i64(value: i64) serialize_i128(value: i128) serialize_f32(value: f32)
        serialize_u64(value: u64) serialize_u128(value: u128) serialize_f64(value: f64)
        serialize_bool(value: bool) serialize_char(value: char) serialize_str(value: &str)
        serialize_bytes(value: &[u8]) serialize_none() serialize_some<T>(value: &T)
        serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
        serialize_newtype_struct<T>(name: Name, value: &T)
        serialize_newtype_variant<T>(name: Name, index: u32, variant: Name, value: &T)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<()> {
        self.begin().collect_str(value)?;
        self.0.send()
    }

    containers! {
        SerializeSeq = serialize_seq(len: Option<usize>);
        SerializeTuple = serialize_tuple(len: usize);
        SerializeTupleStruct = serialize_tuple_struct(name: Name, len: usize);
        SerializeTupleVariant =
            serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize);
        SerializeMap = serialize_map(len: Option<usize>);
        SerializeStruct = serialize_struct(name: Name, len: usize);
        SerializeStructVariant =
            serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize);
    }
}
