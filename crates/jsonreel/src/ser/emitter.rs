//! The serializer proper. It gathers text in a buffer, and sends that on when it has grown large.

use std::fmt::{self, Display};
use std::io;

use serde::ser::{self, Error as _, Serialize};

use super::compound::Compound;
use super::cursor::CURSOR;
use super::text::AsText;
use crate::document::Document;
use crate::engine::Appender;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::serde_support::{PathStep, RAW_NUMBER, RAW_VALUE};
use crate::write::layout::Layout;
use crate::write::{self, CHUNK_BYTES, string};

#[derive(Debug)]
pub(super) struct Emitter<L, W> {
    pub out: Vec<u8>,
    pub layout: L,
    pub writer: W,
    /// The length of `out` from which it is sent to `writer`.
    chunk_len: usize,
}

impl<L> Emitter<L, io::Sink> {
    /// One that keeps all its text. The caller keeps the buffer too, so that starts small.
    #[inline]
    pub(super) fn gathering(layout: L) -> Self {
        Emitter { out: Vec::with_capacity(128), layout, writer: io::sink(), chunk_len: usize::MAX }
    }
}

impl<L: Layout, W: io::Write> Emitter<L, W> {
    #[inline]
    pub(super) fn new(layout: L, writer: W) -> Self {
        Emitter { out: Vec::with_capacity(1 << 10), layout, writer, chunk_len: CHUNK_BYTES }
    }

    #[inline(never)]
    pub(super) fn send(&mut self) -> Result<()> {
        let written = self.writer.write_all(&self.out);
        self.out.clear();
        Ok(written?)
    }

    #[inline(always)]
    pub(super) fn send_if_full(&mut self) -> Result<()> {
        if self.out.len() >= self.chunk_len { self.send() } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn open(&mut self, bracket: u8) {
        self.layout.open(&mut Appender::new(&mut self.out), bracket);
    }

    #[inline(always)]
    pub(super) fn separate(&mut self, is_first: bool) {
        self.layout.separate(&mut Appender::new(&mut self.out), is_first);
    }

    #[inline(always)]
    pub(super) fn colon(&mut self) {
        self.layout.colon(&mut Appender::new(&mut self.out));
    }

    #[inline(always)]
    pub(super) fn close(&mut self, bracket: u8, is_empty: bool) {
        self.layout.close(&mut Appender::new(&mut self.out), bracket, is_empty);
    }

    /// Starts a member whose key is known when the caller is compiled.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn field(&mut self, name: &'static str, is_first: bool) {
        let out = &mut Appender::new(&mut self.out);
        self.layout.separate(out, is_first);
        string::constant(out, name);
        self.layout.colon(out);
    }

    #[inline(always)]
    fn open_variant(&mut self, name: &'static str) {
        self.open(b'{');
        self.field(name, true);
    }

    #[inline(always)]
    fn literal(&mut self, text: [u8; 8], len: usize) -> Result<()> {
        Appender::new(&mut self.out).push(text, len);
        Ok(())
    }

    /// Appends JSON text as it is. It comes from a type that anyone can imitate, so it is checked.
    pub(super) fn raw(&mut self, text: &str) -> Result<()> {
        self.out.extend_from_slice(reparse(text)?.root().source().as_bytes());
        Ok(())
    }

    /// Appends JSON text in this layout.
    fn reformatted(&mut self, text: &str) -> Result<()> {
        write::in_layout(&mut self.out, reparse(text)?.root(), &mut self.layout);
        Ok(())
    }
}

fn reparse(text: &str) -> Result<Document<'_>> {
    Document::parse_with(text.as_bytes(), Options::new().max_depth(usize::MAX))
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            write::integer(&mut self.out, value);
            Ok(())
        }
    )*};
}

impl<'a, L: Layout, W: io::Write> ser::Serializer for &'a mut Emitter<L, W> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a, L, W>;
    type SerializeTuple = Compound<'a, L, W>;
    type SerializeTupleStruct = Compound<'a, L, W>;
    type SerializeTupleVariant = Compound<'a, L, W>;
    type SerializeMap = Compound<'a, L, W>;
    type SerializeStruct = Compound<'a, L, W>;
    type SerializeStructVariant = Compound<'a, L, W>;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.literal(if value { *b"true    " } else { *b"false   " }, 5 - usize::from(value))
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<()> {
        write::f32(&mut self.out, value)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        write::f64(&mut self.out, value)
    }

    #[inline]
    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        write::string(&mut self.out, value);
        Ok(())
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<()> {
        struct Escaping<'a>(Appender<'a>);
        impl fmt::Write for Escaping<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                string::contents(&mut self.0, text);
                Ok(())
            }
        }
        let mut out = Escaping(Appender::new(&mut self.out));
        out.0.push(*b"\"", 1);
        fmt::write(&mut out, format_args!("{value}")).map_err(Error::custom)?;
        out.0.push(*b"\"", 1);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.collect_seq(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.literal(*b"null    ", 4)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<()> {
        self.serialize_str(name)
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, name: &'static str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        match name {
            CURSOR => value.serialize(AsText(|text: &str| self.reformatted(text))).map(drop),
            _ => value.serialize(self),
        }
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        self.open_variant(name);
        value.serialize(&mut *self).map_err(|error| error.within(PathStep::Key(name)))?;
        self.close(b'}', false);
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq> {
        self.open(b'[');
        Ok(Compound::new(self))
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple> {
        self.serialize_seq(None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self::SerializeTuple> {
        self.serialize_seq(None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        self.open_variant(name);
        Ok(self.serialize_seq(None)?.of_variant(name))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap> {
        self.open(b'{');
        Ok(Compound::new(self))
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self::SerializeStruct> {
        match name {
            RAW_VALUE | RAW_NUMBER => Ok(Compound::new(self).of_raw_text()),
            _ => self.serialize_map(None),
        }
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant> {
        self.open_variant(name);
        Ok(self.serialize_map(None)?.of_variant(name))
    }
}
