//! A serializer that hands a scalar to a function as plain text. Map keys go through it.

use serde::ser::{self, Impossible, Serialize};

use super::Name;
use crate::appender::into_string;
use crate::error::{Error, ErrorKind, Result};
use crate::serde::NOT_A_KEY;
use crate::write;

/// With `MANY`, it takes a sequence of scalars too.
pub(super) struct AsText<F, const MANY: bool>(pub F);

/// What [`AsText`] returns. No other serializer does, so a cursor can tell it by this.
pub(super) struct TextTaken;

#[cold]
fn not_text() -> Error {
    Error::new(ErrorKind::Data, NOT_A_KEY)
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<String> {
    let mut text = Vec::new();
    write(&mut text).map(|()| into_string(text))
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<TextTaken> {
            write::with_integer_text(value, |text| self.serialize_str(text))
        }
    )*};
}

macro_rules! refused {
    ($($method:ident($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$result> {
            Err(not_text())
        }
    )*};
}

type Never = Impossible<TextTaken, Error>;

impl<F: FnMut(&str) -> Result<()>, const MANY: bool> ser::Serializer for AsText<F, MANY> {
    type Ok = TextTaken;
    type Error = Error;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    #[inline]
    fn serialize_str(mut self, value: &str) -> Result<TextTaken> {
        self.0(value).map(|()| TextTaken)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(mut self, scalars: I) -> Result<TextTaken> {
        if !MANY {
            return Err(not_text());
        }
        let take: &mut dyn FnMut(&str) -> Result<()> = &mut self.0;
        scalars
            .into_iter()
            .try_fold(TextTaken, |_, scalar| scalar.serialize(AsText::<_, false>(&mut *take)))
    }

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
    }

    fn serialize_f32(self, value: f32) -> Result<TextTaken> {
        self.serialize_str(&written(|out| write::f32(out, value))?)
    }

    fn serialize_f64(self, value: f64) -> Result<TextTaken> {
        self.serialize_str(&written(|out| write::f64(out, value))?)
    }

    fn serialize_bool(self, value: bool) -> Result<TextTaken> {
        self.serialize_str(if value { "true" } else { "false" })
    }

    fn serialize_char(self, value: char) -> Result<TextTaken> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, name: Name) -> Result<TextTaken> {
        self.serialize_str(name)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<TextTaken> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, _: Name, value: &T) -> Result<TextTaken>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, _: Name, _: &T) -> Result<TextTaken>
    where
        T: Serialize + ?Sized,
    {
        Err(not_text())
    }

    refused! {
        serialize_bytes(&[u8]) -> TextTaken;
        serialize_none() -> TextTaken;
        serialize_unit() -> TextTaken;
        serialize_unit_struct(Name) -> TextTaken;
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct(Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }
}
