//! Handing out the children of arrays, objects and enums.
//!
//! Each steps over a child before it is read, so a type that reads only part of one, or recovers
//! from an error in it, leaves the walk intact. Each marks errors with the child that they are in.

use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor};

use super::key::Key;
use super::node::Node;
use crate::error::{Error, Result};
use crate::tape::tag;

impl Node<'_, '_> {
    #[inline(always)]
    fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.on_tape(self.index))
    }
}

/// The children that have not been handed out. A visitor takes this by value, so that its calls
/// are inlined, and the count stays behind to show what it left.
pub(super) struct Children<'a, 't, 'de> {
    /// The last value.
    value: Node<'t, 'de>,
    next: usize,
    left: &'a mut usize,
}

impl<'a, 't, 'de> Children<'a, 't, 'de> {
    #[inline(always)]
    pub(super) fn of(container: Node<'t, 'de>, count: &'a mut usize) -> Self {
        Children { value: container, next: container.index + 1, left: count }
    }

    #[inline(always)]
    fn start_of_next(&mut self) -> Option<Node<'t, 'de>> {
        *self.left = self.left.checked_sub(1)?;
        Some(Node { index: self.next, ..self.value })
    }

    #[inline(always)]
    fn step_over(&mut self, value: Node<'t, 'de>) {
        (self.value.index, self.next) = (value.index, value.index + value.word().value_width());
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(element) = self.start_of_next() else { return Ok(None) };
        self.step_over(element);
        element.blame(seed.deserialize(element).map(Some))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(*self.left)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        // A branch, where a computed width would make each member wait for its key to load.
        #[cold]
        #[inline(never)]
        fn after_wide_key(index: usize) -> usize {
            std::hint::black_box(index + 2)
        }
        let Some(key) = self.start_of_next() else { return Ok(None) };
        let index = match key.word().tag() {
            tag::STRING => key.index + 1,
            _ => after_wide_key(key.index),
        };
        self.step_over(Node { index, ..key });
        key.blame(seed.deserialize(Key(key)).map(Some))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>> {
        self.next_key_seed(PhantomData)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.value.blame(seed.deserialize(self.value))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(*self.left)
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
