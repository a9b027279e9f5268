//! The deserializer of one value on the tape.
//!
//! Each method has a short path for the tag that it expects. All else is out of line, because
//! these methods are compiled into the caller once for every field of every type.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{self, Error as _, Expected, Unexpected, Visitor};

use super::access::{Children, Variant};
use super::source::Source;
use crate::cursor::{Cursor, Value};
use crate::error::{Error, Result};
use crate::serde_support::RAW_VALUE;
use crate::tape::{Word, tag};

#[derive(Clone, Copy)]
pub(super) struct Node<'t, 'de> {
    pub source: &'t Source<'t, 'de>,
    pub index: usize,
}

impl<'t, 'de> Node<'t, 'de> {
    /// Reads the root of `source`, and says where any error is.
    #[inline]
    pub(super) fn read_root<T>(
        source: &'t Source<'t, 'de>,
        read: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        read(Node { source, index: source.root.index }).map_err(|error| source.locate(error))
    }

    #[inline(always)]
    pub(super) fn word(self) -> Word {
        Word(self.source.words[self.index])
    }

    #[inline(always)]
    fn second_word(self) -> u64 {
        self.source.words[self.index + 1]
    }

    #[inline(always)]
    pub(super) fn cursor(self) -> Cursor<'t> {
        self.source.cursor(self.index)
    }

    /// The node that starts this many words on.
    #[inline(always)]
    pub(super) fn ahead(self, words: usize) -> Self {
        Node { index: self.index + words, ..self }
    }

    #[inline(always)]
    fn children(self, word: Word) -> usize {
        if word.is_long() { self.many_children() } else { word.size() }
    }

    #[cold]
    fn many_children(self) -> usize {
        self.cursor().len().unwrap_or(0)
    }

    #[inline(always)]
    fn visit_children<T>(
        self,
        word: Word,
        visit: impl FnOnce(Children<'_, 't, 'de>) -> Result<T>,
    ) -> Result<T> {
        let _level = self.source.depth.enter()?;
        let mut left = self.children(word);
        let mut value = visit(Children::of(self, &mut left));
        if left > 0 && value.is_ok() {
            value = Err(self.too_long(left));
        }
        value
    }

    #[inline]
    fn visit_array<V: Visitor<'de>>(self, word: Word, visitor: V) -> Result<V::Value> {
        self.visit_children(word, |elements| visitor.visit_seq(elements))
    }

    #[inline]
    fn visit_object<V: Visitor<'de>>(self, word: Word, visitor: V) -> Result<V::Value> {
        self.visit_children(word, |members| visitor.visit_map(members))
    }

    #[inline(always)]
    fn visit_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.second_word() as i64 {
            negative @ ..0 => visitor.visit_i64(negative),
            other => visitor.visit_u64(other as u64),
        }
    }

    #[inline(always)]
    fn visit_integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.word().tag() == tag::I64 {
            return self.visit_i64(visitor);
        }
        self.visit_rare_integer(visitor)
    }

    #[cold]
    #[inline(never)]
    fn visit_rare_integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.word().tag() != tag::OTHER_INTEGER {
            return self.visit_number(visitor);
        }
        match self.cursor().as_u64() {
            Ok(minus_zero) => visitor.visit_u64(minus_zero),
            Err(_) => self.visit_number(visitor).map_err(|_| self.cursor().too_wide()),
        }
    }

    #[inline(never)]
    fn visit_number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.word().tag() {
            tag::I64 => self.visit_i64(visitor),
            tag::U64 => visitor.visit_u64(self.second_word()),
            tag::F64 | tag::OTHER_INTEGER => visitor.visit_f64(self.cursor().as_f64()?),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline(never)]
    fn visit_rare_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(text) = self.string() else { return Err(self.invalid_type(&visitor)) };
        match self.source.lend_string(self.index) {
            Some(text) => visitor.visit_borrowed_str(text),
            None => visitor.visit_str(text).map_err(Error::explain_failed_borrow),
        }
    }

    #[inline]
    pub(super) fn string(self) -> Option<&'t str> {
        let word = self.word();
        (tag::STRING..=tag::ESCAPED_STRING).contains(&word.tag()).then(|| self.cursor().text(word))
    }

    /// Hands over the source text in the form that serde_json's `RawValue` asks for.
    fn visit_raw<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.source.lend_source(self.index).map(BorrowedStrDeserializer::new) {
            Some(text) => visitor.visit_map(MapDeserializer::new([(RAW_VALUE, text)].into_iter())),
            None => {
                let member = (RAW_VALUE, self.cursor().source());
                visitor.visit_map(MapDeserializer::new([member].into_iter()))
            }
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn invalid_type(self, expected: &dyn Expected) -> Error {
        let found = match self.cursor().value() {
            Value::Null => Unexpected::Unit,
            Value::Bool(value) => Unexpected::Bool(value),
            Value::I64(value) => Unexpected::Signed(value),
            Value::U64(value) => Unexpected::Unsigned(value),
            Value::F64(value) => Unexpected::Float(value),
            Value::BigNumber(_) => Unexpected::Other("very large number"),
            Value::String(text) => Unexpected::Str(text),
            Value::Array(_) => Unexpected::Seq,
            Value::Object(_) => Unexpected::Map,
        };
        Error::invalid_type(found, expected)
    }

    #[cold]
    #[inline(never)]
    fn too_long(self, unread: usize) -> Error {
        let len = self.children(self.word());
        let expected = format!("{} of length {}", self.cursor().kind(), len - unread);
        Error::invalid_length(len, &expected.as_str())
    }
}

impl Cursor<'_> {
    #[cold]
    fn too_wide(self) -> Error {
        self.out_of_range("an integer of at most 64 bits")
    }
}

/// Implements methods as other methods, ignoring their other arguments.
macro_rules! same_as {
    ($($target:ident: $($method:ident($($type:ty),*))*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*)*};
}

impl<'de> de::Deserializer<'de> for Node<'_, 'de> {
    type Error = Error;

    same_as! {
        visit_integer:
            deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64();
        deserialize_str: deserialize_char() deserialize_string() deserialize_identifier();
        deserialize_bytes: deserialize_byte_buf();
        deserialize_unit: deserialize_unit_struct(&'static str);
        deserialize_seq: deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize);
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let word = self.word();
        match word.tag() {
            tag::ARRAY => self.visit_array(word, visitor),
            tag::OBJECT => self.visit_object(word, visitor),
            tag::NULL => visitor.visit_unit(),
            tag::FALSE | tag::TRUE => visitor.visit_bool(word.tag() == tag::TRUE),
            tag::STRING..=tag::ESCAPED_STRING => self.deserialize_str(visitor),
            _ => self.visit_number(visitor),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.word().tag() {
            tag @ (tag::FALSE | tag::TRUE) => visitor.visit_bool(tag == tag::TRUE),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor().is_integer() {
            true => visitor.visit_i128(self.cursor().as_i128()?),
            false => Err(self.invalid_type(&visitor)),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor().is_integer() {
            true => visitor.visit_u128(self.cursor().as_u128()?),
            false => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.word().tag() {
            tag::F64 | tag::OTHER_INTEGER => visitor.visit_f32(self.cursor().as_f32()?),
            _ => self.visit_number(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.word().tag() == tag::F64
            && let value = f64::from_bits(self.second_word())
            && value.is_finite()
        {
            return visitor.visit_f64(value);
        }
        self.visit_number(visitor)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.source.lend_plain(self.word()) {
            Some(text) => visitor.visit_borrowed_str(text),
            None => self.visit_rare_string(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(text) = self.string() else { return self.deserialize_seq(visitor) };
        match self.source.lend_string(self.index) {
            Some(text) => visitor.visit_borrowed_bytes(text.as_bytes()),
            None => visitor.visit_bytes(text.as_bytes()).map_err(Error::explain_failed_borrow),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.word().tag() {
            tag::NULL => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.word().tag() {
            tag::NULL => visitor.visit_unit(),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == RAW_VALUE { self.visit_raw(visitor) } else { visitor.visit_newtype_struct(self) }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let word = self.word();
        match word.tag() {
            tag::ARRAY => self.visit_array(word, visitor),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let word = self.word();
        match word.tag() {
            tag::OBJECT => self.visit_object(word, visitor),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        #[cold]
        #[inline(never)]
        fn by_position<'de, V: Visitor<'de>>(node: Node<'_, 'de>, visitor: V) -> Result<V::Value> {
            de::Deserializer::deserialize_seq(node, visitor)
        }
        let word = self.word();
        match word.tag() {
            tag::OBJECT => self.visit_object(word, visitor),
            _ => by_position(self, visitor),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let word = self.word();
        match word.tag() {
            tag::STRING..=tag::ESCAPED_STRING => {
                visitor.visit_enum(Variant { name: self, content: None })
            }
            tag::OBJECT if word.size() == 1 => {
                let _level = self.source.depth.enter()?;
                let name = self.ahead(1);
                let content = Some(name.ahead(name.word().scalar_width()));
                visitor.visit_enum(Variant { name, content })
            }
            tag::OBJECT => {
                Err(Error::invalid_length(self.children(word), &"one key, the name of a variant"))
            }
            _ => Err(self.invalid_type(&visitor)),
        }
    }
}
