//! The deserializer of one value on the tape.
//!
//! Each method has a short path for the tag that it expects. All else is out of line, because
//! these methods are compiled into the caller once for every field of every type.

use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, Error as _, Expected, IntoDeserializer, Unexpected,
    Visitor,
};

use super::dialect::{Dialect, Native, Part};
use super::key::Key;
use crate::document::{Cursor, Value, failed};
use crate::error::{Error, Result};
use crate::serde::{RAW_NUMBER, RAW_VALUE};
use crate::tape::{Entry, Loan, Members, Siblings, tag};

pub(super) struct Node<'t, 'de, D = Native<'de>>(Entry<'t, Loan<'t, 'de, D>>);

impl<D> Clone for Node<'_, '_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Node<'_, '_, D> {}

impl<'t, 'de> Node<'t, 'de> {
    /// Reads the value of `loan`, and says where any error is.
    #[inline(always)]
    pub(super) fn read<T>(
        loan: &'t Loan<'t, 'de, Native<'de>>,
        read: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        let root = Node::root(loan);
        // Changing an error in place spares a large value from being moved.
        let mut value = read(root);
        if let Err(error) = &mut value {
            error.locate_in(root.0.plain());
        }
        value
    }
}

impl<'de, D: Dialect<'de>> Part<'de, D> for Node<'_, 'de, D> {
    #[inline(always)]
    fn dialect(&self) -> &D {
        &self.0.home().state
    }
}

impl<'t, 'de, D: Dialect<'de>> Node<'t, 'de, D> {
    #[inline(always)]
    pub(super) fn root(loan: &'t Loan<'t, 'de, D>) -> Self {
        Node(loan.value())
    }

    #[inline(always)]
    fn tag(self) -> u8 {
        self.0.word().tag()
    }

    #[inline(always)]
    fn cursor(self) -> Cursor<'t> {
        Cursor(self.0.plain())
    }

    #[inline(always)]
    fn key(self) -> Key<'t, Self, D> {
        // serde_json looks for a number or a boolean in a key as it is written.
        let is_opaque = D::MIMICS && self.tag() == tag::ESCAPED_STRING;
        Key::new(if is_opaque { "" } else { self.0.text() }, self)
    }

    #[inline(always)]
    fn blame<T>(self, result: Result<T, D::Error>) -> Result<T, D::Error> {
        result.map_err(|error| D::amend(error, |error| error.about_entry(self.0.id())))
    }

    fn explain_failed_borrow(error: D::Error) -> D::Error {
        D::amend(error, Error::explain_failed_borrow)
    }

    /// The string, in any form, if it can be borrowed.
    #[inline]
    fn borrowed(self) -> Option<&'de str> {
        Loan::text(self.0).or_else(|| Some(&*self.0.home().state.arena()?.alloc_str(self.0.text())))
    }

    #[inline(always)]
    fn visit_children<C: ExactSizeIterator, T>(
        self,
        children: C,
        visit: impl FnOnce(Access<'_, 't, 'de, D, C>) -> Result<T, D::Error>,
    ) -> Result<T, D::Error> {
        let _nested = self.dialect().depth().enter().map_err(D::adopt)?;
        let mut left = children.len();
        let mut value =
            visit(Access { children, value: self, is_value_due: false, left: &mut left });
        if left > 0 && value.is_ok() {
            value = Err(self.too_long(left));
        }
        value
    }

    #[inline(always)]
    fn visit_array<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.visit_children(self.0.elements(), |elements| visitor.visit_seq(elements))
    }

    #[inline(always)]
    fn visit_object<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.visit_children(self.0.members(), |members| visitor.visit_map(members))
    }

    #[inline(always)]
    fn visit_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.0.payload() as i64 {
            negative @ ..0 => visitor.visit_i64(negative),
            other => visitor.visit_u64(other as u64),
        }
    }

    #[inline(always)]
    fn visit_integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if self.tag() == tag::I64 {
            return self.visit_i64(visitor);
        }
        self.visit_rare_integer(visitor)
    }

    #[cold]
    #[inline(never)]
    fn visit_rare_integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if self.tag() != tag::OTHER_INTEGER || D::MIMICS {
            return self.visit_number(visitor);
        }
        match self.cursor().as_u64() {
            Ok(minus_zero) => visitor.visit_u64(minus_zero),
            Err(_) => self.visit_number(visitor).map_err(|_| {
                D::adopt(failed::out_of_range(self.0.plain(), "an integer of at most 64 bits"))
            }),
        }
    }

    #[inline(never)]
    fn visit_number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::I64 => self.visit_i64(visitor),
            tag::U64 => visitor.visit_u64(self.0.payload()),
            tag::F64 | tag::OTHER_INTEGER => {
                visitor.visit_f64(self.cursor().as_f64().map_err(D::adopt)?)
            }
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline(never)]
    fn visit_rare_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if !self.0.word().is_string() {
            return Err(self.invalid_type(&visitor));
        }
        match self.borrowed() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => visitor.visit_str(self.0.text()).map_err(Self::explain_failed_borrow),
        }
    }

    /// Hands over the source text in the form that serde_json's `RawValue` asks for.
    fn visit_raw<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match Loan::source(self.0).map(BorrowedStrDeserializer::new) {
            Some(text) => visit_wrapped(RAW_VALUE, text, visitor),
            None => visit_wrapped(RAW_VALUE, self.cursor().source(), visitor),
        }
    }

    /// The same for its `Number`, which spells every exponent with `e` and a sign.
    #[inline(never)]
    fn visit_number_text<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let source = self.cursor().source();
        let text = match source.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(marker) => {
                let (digits, exponent) = (&source[..marker], &source[marker + 1..]);
                [digits, if exponent.starts_with(['+', '-']) { "e" } else { "e+" }, exponent]
                    .concat()
            }
            None => source.to_owned(),
        };
        visit_wrapped(RAW_NUMBER, text, visitor)
    }

    #[cold]
    #[inline(never)]
    fn invalid_type(self, expected: &dyn Expected) -> D::Error {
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
        D::Error::invalid_type(found, expected)
    }

    #[cold]
    #[inline(never)]
    fn too_long(self, unread: usize) -> D::Error {
        let len = self.cursor().len().unwrap_or(unread);
        let expected = format!("{} of length {}", self.cursor().kind(), len - unread);
        D::Error::invalid_length(len, &expected.as_str())
    }
}

/// Visits a map of one member, which has no size hint.
fn visit_wrapped<'de, V: Visitor<'de>, E: de::Error>(
    key: &'static str,
    value: impl IntoDeserializer<'de, E>,
    visitor: V,
) -> Result<V::Value, E> {
    let mut member = Some((BorrowedStrDeserializer::new(key), value));
    visitor.visit_map(MapDeserializer::new(std::iter::from_fn(|| member.take())))
}

/// Implements methods as other methods, ignoring their other arguments.
macro_rules! same_as {
    ($($target:ident: $($method:ident($($type:ty),*))*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.$target(visitor)
        }
    )*)*};
}

impl<'de, D: Dialect<'de>> Deserializer<'de> for Node<'_, 'de, D> {
    type Error = D::Error;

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
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::ARRAY => self.visit_array(visitor),
            tag::OBJECT => self.visit_object(visitor),
            tag::NULL => visitor.visit_unit(),
            tag::FALSE | tag::TRUE => visitor.visit_bool(self.tag() == tag::TRUE),
            tag::STRING..=tag::ESCAPED_STRING => self.deserialize_str(visitor),
            tag::F64 | tag::OTHER_INTEGER if D::keeps_number_text() => {
                self.visit_number_text(visitor)
            }
            _ => self.visit_number(visitor),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag @ (tag::FALSE | tag::TRUE) => visitor.visit_bool(tag == tag::TRUE),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.cursor().is_integer() {
            true => visitor.visit_i128(self.cursor().as_i128().map_err(D::adopt)?),
            false => Err(self.invalid_type(&visitor)),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.cursor().is_integer() && !(D::MIMICS && self.cursor().source() == "-0") {
            true => visitor.visit_u128(self.cursor().as_u128().map_err(D::adopt)?),
            false => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::F64 | tag::OTHER_INTEGER => {
                let value = self.cursor().as_f32().map_err(D::adopt)?;
                if D::MIMICS { visitor.visit_f64(value.into()) } else { visitor.visit_f32(value) }
            }
            _ => self.visit_number(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if self.tag() == tag::F64
            && let value = f64::from_bits(self.0.payload())
            && value.is_finite()
        {
            return visitor.visit_f64(value);
        }
        self.visit_number(visitor)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match Loan::plain_text(self.0) {
            Some(text) => visitor.visit_borrowed_str(text),
            None => self.visit_rare_string(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if !self.0.word().is_string() {
            return self.deserialize_seq(visitor);
        }
        match self.borrowed() {
            Some(text) => visitor.visit_borrowed_bytes(text.as_bytes()),
            None => {
                visitor.visit_bytes(self.0.text().as_bytes()).map_err(Self::explain_failed_borrow)
            }
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::NULL => visitor.visit_none(),
            _ => visitor.visit_some(D::hand_out(self)),
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::NULL => visitor.visit_unit(),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if name == RAW_VALUE && D::knows_raw_value() {
            return self.visit_raw(visitor);
        }
        visitor.visit_newtype_struct(D::hand_out(self))
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::ARRAY => self.visit_array(visitor),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.tag() {
            tag::OBJECT => self.visit_object(visitor),
            _ => Err(self.invalid_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        #[cold]
        #[inline(never)]
        fn by_position<'de, D: Dialect<'de>, V: Visitor<'de>>(
            node: Node<'_, 'de, D>,
            visitor: V,
        ) -> Result<V::Value, D::Error> {
            node.deserialize_seq(visitor)
        }
        match self.tag() {
            tag::OBJECT => self.visit_object(visitor),
            _ => by_position(self, visitor),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let mut members = self.0.members();
        match (self.tag(), members.len(), members.next()) {
            (tag::STRING..=tag::ESCAPED_STRING, ..) => visitor.visit_enum(Variant::new(self, None)),
            (_, 1, Some((name, content))) => {
                let _nested = self.dialect().depth().enter().map_err(D::adopt)?;
                visitor.visit_enum(Variant::new(Node(name), Some(Node(content))))
            }
            (tag::OBJECT, len, _) => {
                Err(D::Error::invalid_length(len, &"one key, the name of a variant"))
            }
            _ => Err(self.invalid_type(&visitor)),
        }
    }
}

/// The children that have not been handed out. Each is stepped over before it is read, so a type
/// that reads only part of one, or recovers from an error in it, leaves the walk intact.
///
/// A visitor takes this by value, so that its calls are inlined, and the count stays behind to show
/// what it left.
struct Access<'a, 't, 'de, D, C> {
    children: C,
    /// The value of the last key.
    value: Node<'t, 'de, D>,
    is_value_due: bool,
    left: &'a mut usize,
}

impl<'de, D: Dialect<'de>, C: ExactSizeIterator> Access<'_, '_, 'de, D, C> {
    /// serde_json gives none, and the order of a hash table may depend on it.
    #[inline(always)]
    fn len_hint(&self) -> Option<usize> {
        (!D::MIMICS).then(|| self.children.len())
    }

    #[inline(always)]
    fn next(&mut self) -> Option<C::Item> {
        let child = self.children.next();
        *self.left = self.children.len();
        child
    }
}

impl<'t, 'de, D: Dialect<'de>> de::SeqAccess<'de>
    for Access<'_, 't, 'de, D, Siblings<'t, Loan<'t, 'de, D>>>
{
    type Error = D::Error;

    #[cfg_attr(optimised, inline(always))]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, D::Error> {
        let Some(element) = self.next().map(Node) else { return Ok(None) };
        element.blame(seed.deserialize(D::hand_out(element)).map(Some))
    }

    #[cfg_attr(optimised, inline(always))]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, D::Error> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.len_hint()
    }
}

impl<'t, 'de, D: Dialect<'de>> de::MapAccess<'de>
    for Access<'_, 't, 'de, D, Members<'t, Loan<'t, 'de, D>>>
{
    type Error = D::Error;

    #[cfg_attr(optimised, inline(always))]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, D::Error> {
        let Some((key, value)) = self.next() else { return Ok(None) };
        (self.value, self.is_value_due) = (Node(value), true);
        self.value.dialect().owe();
        Node(key).blame(seed.deserialize(D::hand_out(Node(key).key())).map(Some))
    }

    #[cfg_attr(optimised, inline(always))]
    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>, D::Error> {
        self.next_key_seed(PhantomData)
    }

    #[cfg_attr(optimised, inline(always))]
    fn next_value<V: Deserialize<'de>>(&mut self) -> Result<V, D::Error> {
        self.next_value_seed(PhantomData)
    }

    #[cfg_attr(optimised, inline(always))]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, D::Error> {
        match std::mem::take(&mut self.is_value_due) {
            true => self.value.dialect().repay(),
            false => self.value.dialect().owe(),
        }
        self.value.blame(seed.deserialize(D::hand_out(self.value)))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.len_hint()
    }
}

/// An externally tagged variant: `"name"`, or `{"name": content}`.
struct Variant<'t, 'de, D> {
    name: Node<'t, 'de, D>,
    content: Option<Node<'t, 'de, D>>,
}

impl<'t, 'de, D: Dialect<'de>> Variant<'t, 'de, D> {
    /// It is owed until its last part is asked for.
    #[inline]
    fn new(name: Node<'t, 'de, D>, content: Option<Node<'t, 'de, D>>) -> Self {
        name.dialect().owe();
        Variant { name, content }
    }

    #[inline]
    fn read<T>(
        self,
        expected: &str,
        read: impl FnOnce(Node<'t, 'de, D>) -> Result<T, D::Error>,
    ) -> Result<T, D::Error> {
        match self.content {
            Some(content) => {
                content.dialect().repay();
                content.blame(read(content))
            }
            None => Err(D::Error::invalid_type(Unexpected::UnitVariant, &expected)),
        }
    }
}

impl<'de, D: Dialect<'de>> de::EnumAccess<'de> for Variant<'_, 'de, D> {
    type Error = D::Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), D::Error> {
        if self.content.is_none() {
            self.name.dialect().repay();
        }
        let variant = match self.content {
            None if D::MIMICS => seed.deserialize(D::hand_out(self.name)),
            _ => seed.deserialize(D::hand_out(self.name.key())),
        };
        Ok((self.name.blame(variant)?, self))
    }
}

impl<'de, D: Dialect<'de>> de::VariantAccess<'de> for Variant<'_, 'de, D> {
    type Error = D::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), D::Error> {
        match self.content {
            Some(_) => self.newtype_variant(),
            None => Ok(()),
        }
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, D::Error> {
        self.read("newtype variant", |content| seed.deserialize(D::hand_out(content)))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, D::Error> {
        self.read("tuple variant", |content| D::hand_out(content).deserialize_seq(visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.read("struct variant", |content| {
            D::hand_out(content).deserialize_struct("", fields, visitor)
        })
    }
}
