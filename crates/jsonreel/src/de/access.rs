//! Handing out the children of arrays, objects and enums.
//!
//! Each steps over a child before it is read, so a type that reads only part of one, or recovers
//! from an error in it, leaves the walk intact. Each marks errors with the child that they are in.

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor};

use super::key::Key;
use super::node::Node;
use crate::error::{Error, Result};

impl Node<'_, '_> {
    #[inline(always)]
    fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.on_tape(self.index))
    }
}

pub(super) struct ElementAccess<'t, 'de> {
    pub next: Node<'t, 'de>,
    pub left: usize,
}

impl<'de> de::SeqAccess<'de> for ElementAccess<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let element = self.next;
        (self.left, self.next.index) = (left, element.index + element.word().value_width());
        element.blame(seed.deserialize(element).map(Some))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

pub(super) struct MemberAccess<'t, 'de> {
    /// The value of the last key.
    value: Node<'t, 'de>,
    next_key: usize,
    pub left: usize,
}

impl<'t, 'de> MemberAccess<'t, 'de> {
    #[inline(always)]
    pub(super) fn new(object: Node<'t, 'de>, members: usize) -> Self {
        MemberAccess { value: object, next_key: object.index + 1, left: members }
    }
}

impl<'de> de::MapAccess<'de> for MemberAccess<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let key = Node { index: self.next_key, ..self.value };
        let value = key.ahead(key.word().scalar_width());
        (self.left, self.value.index) = (left, value.index);
        self.next_key = value.index + value.word().value_width();
        key.blame(seed.deserialize(Key(key)).map(Some))
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.value.blame(seed.deserialize(self.value))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// An externally tagged variant: `"name"`, or `{"name": content}`.
pub(super) struct Variant<'t, 'de> {
    pub name: Node<'t, 'de>,
    pub content: Option<Node<'t, 'de>>,
}

impl<'t, 'de> Variant<'t, 'de> {
    #[inline]
    fn read<T>(self, expected: &str, read: impl FnOnce(Node<'t, 'de>) -> Result<T>) -> Result<T> {
        match self.content {
            Some(content) => content.blame(read(content)),
            None => Err(Error::invalid_type(Unexpected::UnitVariant, &expected)),
        }
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        Ok((self.name.blame(seed.deserialize(Key(self.name)))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        self.content.map_or(Ok(()), |content| content.blame(<()>::deserialize(content)))
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        self.read("newtype variant", |content| seed.deserialize(content))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.read("tuple variant", |content| content.deserialize_seq(visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.read("struct variant", |content| content.deserialize_struct("", fields, visitor))
    }
}
