//! Writing the children of arrays, objects and variants.

use std::io;

use serde::ser::{self, Serialize};

use super::emitter::Emitter;
use super::text::AsText;
use crate::error::{Error, Result};
use crate::serde_support::{PathStep, RAW_NUMBER, RAW_VALUE};
use crate::write::layout::Layout;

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
    pub(super) fn new(emitter: &'a mut Emitter<L, W>) -> Self {
        Compound { emitter, children: 0, variant: None, is_raw_text: false, is_eager: false }
    }

    #[inline(always)]
    pub(super) fn of_variant(self, name: &'static str) -> Self {
        Compound { variant: Some(name), ..self }
    }

    #[inline(always)]
    pub(super) fn of_raw_text(self) -> Self {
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

#[cold]
fn in_element(error: Error, index: usize, variant: Option<&str>) -> Error {
    variant.into_iter().map(PathStep::Key).fold(error.within(PathStep::Index(index)), Error::within)
}

#[cold]
fn in_field(error: Error, name: &str, variant: Option<&str>) -> Error {
    variant.into_iter().map(PathStep::Key).fold(error.within(PathStep::Key(name)), Error::within)
}

#[cold]
fn in_entry<K: Serialize + ?Sized>(error: Error, key: &K) -> Error {
    let mut name = String::new();
    // The key has been written once already, so this does not fail.
    let _ = key.serialize(AsText(|text: &str| {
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
        key.serialize(AsText(|text: &str| text.serialize(&mut *self.emitter)))?;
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
        self.serialize_value(value).map_err(|error| in_entry(error, key))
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        if matches!(name, RAW_VALUE | RAW_NUMBER) && self.is_raw_text {
            return value.serialize(AsText(|text: &str| self.emitter.raw(text))).map(drop);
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

    #[cfg_attr(not(debug_assertions), inline(always))]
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
