//! The serializer proper. It gathers text in a buffer, and sends that on when it has grown large.

use std::fmt::{self, Display};
use std::io;

use serde::ser::{self, Error as _, Serialize};

use super::cursor::CURSOR;
use super::text::AsText;
use crate::appender::Appender;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::query::PathStep;
use crate::serde::{RAW_NUMBER, RAW_VALUE};
use crate::write::layout::Layout;
use crate::write::{self, FLUSH_BYTES, Nesting, string};

#[derive(Debug)]
pub(super) struct Emitter<L, W> {
    pub out: Vec<u8>,
    pub layout: L,
    pub writer: W,
    /// The length of `out` from which it is sent to `writer`.
    flush_len: usize,
}

impl<L> Emitter<L, io::Sink> {
    /// One that keeps all its text. It goes onto the end of `out`.
    #[inline]
    pub(super) fn gathering(layout: L, out: Vec<u8>) -> Self {
        Emitter { out, layout, writer: io::sink(), flush_len: usize::MAX }
    }
}

impl<L: Layout, W: io::Write> Emitter<L, W> {
    #[inline]
    pub(super) fn new(layout: L, writer: W) -> Self {
        Emitter { out: Vec::with_capacity(1 << 10), layout, writer, flush_len: FLUSH_BYTES }
    }

    #[inline(never)]
    pub(super) fn send(&mut self) -> Result<()> {
        let written = self.writer.write_all(&self.out);
        self.out.clear();
        Ok(written?)
    }

    #[inline(always)]
    fn send_if_full(&mut self) -> Result<()> {
        if self.out.len() >= self.flush_len { self.send() } else { Ok(()) }
    }

    #[inline(always)]
    fn open(&mut self, bracket: u8) {
        self.layout.open(&mut Appender::new(&mut self.out), bracket);
    }

    #[inline(always)]
    fn separate(&mut self, is_first: bool) {
        self.layout.separate(&mut Appender::new(&mut self.out), is_first);
    }

    #[inline(always)]
    fn colon(&mut self) {
        self.layout.colon(&mut Appender::new(&mut self.out));
    }

    #[inline(always)]
    fn close(&mut self, bracket: u8, is_empty: bool) {
        self.layout.close(&mut Appender::new(&mut self.out), bracket, is_empty);
    }

    /// Starts a member whose key is known when the caller is compiled.
    #[cfg_attr(optimised, inline(always))]
    fn field(&mut self, name: &'static str, is_first: bool) {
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
    fn raw(&mut self, text: &str) -> Result<()> {
        let document = Document::parse_with(text, Options::new().max_depth(usize::MAX))?;
        self.out.extend_from_slice(document.root().source().as_bytes());
        Ok(())
    }

    /// Appends a cursor, which gives its tokens as a sequence.
    fn cursor(&mut self, cursor: &(impl Serialize + ?Sized)) -> Result<()> {
        let mut nesting = Nesting::default();
        let write = |token: &str| {
            nesting.token(&mut self.layout, &mut self.out, token);
            self.send_if_full()
        };
        cursor.serialize(AsText::<_, true>(write)).map(drop)
    }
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
            CURSOR => self.cursor(value),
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

/// An array or object that is being written.
#[derive(Debug)]
pub struct Compound<'a, L, W> {
    emitter: &'a mut Emitter<L, W>,
    children: usize,
    /// The name of the variant that this is the content of.
    variant: Option<&'static str>,
    /// Whether this is no object, but a struct whose one field holds JSON text.
    is_raw_text: bool,
    /// Whether the user drives it, and so expects each child to reach the writer at once.
    is_eager: bool,
}

#[allow(private_bounds, reason = "the type is only visible as an associated type")]
impl<'a, L: Layout, W: io::Write> Compound<'a, L, W> {
    #[inline(always)]
    fn new(emitter: &'a mut Emitter<L, W>) -> Self {
        Compound { emitter, children: 0, variant: None, is_raw_text: false, is_eager: false }
    }

    #[inline(always)]
    fn of_variant(self, name: &'static str) -> Self {
        Compound { variant: Some(name), ..self }
    }

    #[inline(always)]
    fn of_raw_text(self) -> Self {
        Compound { is_raw_text: true, ..self }
    }

    #[inline(always)]
    pub(super) fn eager(self) -> Self {
        Compound { is_eager: true, ..self }
    }

    /// Counts a new child, and returns whether it is the first.
    #[inline(always)]
    fn count_child(&mut self) -> bool {
        self.children += 1;
        self.children == 1
    }

    #[inline(always)]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let (index, variant) = (self.children, self.variant);
        let is_first = self.count_child();
        self.emitter.separate(is_first);
        value.serialize(&mut *self.emitter).map_err(|e| in_element(e, index, variant))
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        let variant = self.variant;
        let is_first = self.count_child();
        self.emitter.field(name, is_first);
        value.serialize(&mut *self.emitter).map_err(|e| in_field(e, name, variant))
    }

    /// Follows each child of a container whose length has no bound.
    #[inline(always)]
    fn send_if_due(&mut self) -> Result<()> {
        if self.is_eager { self.emitter.send() } else { self.emitter.send_if_full() }
    }

    #[inline(always)]
    fn close(self, bracket: u8) -> Result<()> {
        if !self.is_raw_text {
            self.emitter.close(bracket, self.children == 0);
        }
        if self.variant.is_some() {
            self.emitter.close(b'}', false);
        }
        if self.is_eager { self.emitter.send() } else { Ok(()) }
    }
}

fn in_variant(error: Error, variant: Option<&str>) -> Error {
    variant.into_iter().map(PathStep::Key).fold(error, Error::within)
}

#[cold]
fn in_element(error: Error, index: usize, variant: Option<&str>) -> Error {
    in_variant(error.within(PathStep::Index(index)), variant)
}

#[cold]
fn in_field(error: Error, name: &str, variant: Option<&str>) -> Error {
    in_variant(error.within(PathStep::Key(name)), variant)
}

#[cold]
fn in_member<K: Serialize + ?Sized>(error: Error, key: &K) -> Error {
    let mut name = String::new();
    // The key has been written once already, so this does not fail.
    let _ = key.serialize(AsText::<_, false>(|text: &str| {
        name.push_str(text);
        Ok(())
    }));
    error.within(PathStep::Key(&name))
}

/// Implements the traits of the arrays whose length is part of their type.
macro_rules! tuples {
    ($($trait:ident::$method:ident)*) => {$(
        impl<L: Layout, W: io::Write> ser::$trait for Compound<'_, L, W> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.element(value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.close(b']')
            }
        }
    )*};
}

tuples! {
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

impl<L: Layout, W: io::Write> ser::SerializeSeq for Compound<'_, L, W> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.element(value)?;
        self.send_if_due()
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.close(b']')
    }
}

impl<L: Layout, W: io::Write> ser::SerializeMap for Compound<'_, L, W> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<K: Serialize + ?Sized>(&mut self, key: &K) -> Result<()> {
        let is_first = self.count_child();
        self.emitter.separate(is_first);
        key.serialize(AsText::<_, false>(|text: &str| text.serialize(&mut *self.emitter)))?;
        self.emitter.colon();
        Ok(())
    }

    #[inline]
    fn serialize_value<V: Serialize + ?Sized>(&mut self, value: &V) -> Result<()> {
        value.serialize(&mut *self.emitter)?;
        self.send_if_due()
    }

    #[inline]
    fn serialize_entry<K, V>(&mut self, key: &K, value: &V) -> Result<()>
    where
        K: Serialize + ?Sized,
        V: Serialize + ?Sized,
    {
        self.serialize_key(key)?;
        self.serialize_value(value).map_err(|error| in_member(error, key))
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.close(b'}')
    }
}

impl<L: Layout, W: io::Write> ser::SerializeStruct for Compound<'_, L, W> {
    type Ok = ();
    type Error = Error;

    // Inlining lets the compiler quote the name. A debug build would only grow its frames.
    #[cfg_attr(optimised, inline(always))]
    fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        if matches!(name, RAW_VALUE | RAW_NUMBER) && self.is_raw_text {
            return value
                .serialize(AsText::<_, false>(|text: &str| self.emitter.raw(text)))
                .map(drop);
        }
        self.field(name, value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.close(b'}')
    }
}

impl<L: Layout, W: io::Write> ser::SerializeStructVariant for Compound<'_, L, W> {
    type Ok = ();
    type Error = Error;

    #[cfg_attr(optimised, inline(always))]
    fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        self.field(name, value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.close(b'}')
    }
}
