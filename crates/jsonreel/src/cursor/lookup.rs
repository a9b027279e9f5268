//! Moving from a container to its children.

use super::{Cursor, Elements, Members};
use crate::error::{Error, ErrorKind, Result};
use crate::pointer::{self, Pointer};
use crate::tape::tag;

impl<'a> Cursor<'a> {
    /// The number of children of a container.
    #[inline(always)]
    pub(super) fn children(self) -> usize {
        let word = self.word();
        if word.is_long() { self.long_end(word).2 } else { word.size() }
    }

    /// The number of elements of an array or members of an object, in constant time.
    ///
    /// # Errors
    ///
    /// If the value is neither.
    #[inline]
    pub fn len(self) -> Result<usize> {
        match self.word().is_container() {
            true => Ok(self.children()),
            false => Err(self.wrong_type("an array or an object")),
        }
    }

    /// Whether an array or object has no children.
    ///
    /// # Errors
    ///
    /// If the value is neither.
    #[inline]
    pub fn is_empty(self) -> Result<bool> {
        self.len().map(|len| len == 0)
    }

    /// Iterates over an array.
    ///
    /// # Errors
    ///
    /// If the value is not an array.
    #[inline]
    pub fn elements(self) -> Result<Elements<'a>> {
        match self.word().tag() {
            tag::ARRAY => Ok(Elements::of(self)),
            _ => Err(self.wrong_type("an array")),
        }
    }

    /// Iterates over an object.
    ///
    /// # Errors
    ///
    /// If the value is not an object.
    #[inline]
    pub fn members(self) -> Result<Members<'a>> {
        match self.word().tag() {
            tag::OBJECT => Ok(Members::of(self)),
            _ => Err(self.wrong_type("an object")),
        }
    }

    /// The value of `key`, or `None` if this is not an object or lacks it. Of a repeated key, the
    /// last. It takes time in proportion to the object's members.
    #[inline]
    pub fn find(self, key: &str) -> Option<Cursor<'a>> {
        if self.word().tag() != tag::OBJECT {
            return None;
        }
        let mut found = None;
        for (name, value) in Members::of(self) {
            // Most keys differ in length, and most of the rest at one end.
            let ends = |text: &str| (text.bytes().next(), text.bytes().next_back());
            if name.len() == key.len() && ends(name) == ends(key) && name == key {
                found = Some(value);
            }
        }
        found
    }

    /// [`find`](Self::find), for a key that must be there.
    ///
    /// # Errors
    ///
    /// If the value is not an object, or lacks the key.
    #[inline]
    pub fn get(self, key: &str) -> Result<Cursor<'a>> {
        self.find(key).ok_or_else(|| self.no_key(key))
    }

    #[cold]
    fn no_key(self, key: &str) -> Error {
        match self.word().tag() {
            tag::OBJECT => self.error(ErrorKind::NotFound, format!("no key {key:?} in the object")),
            _ => self.wrong_type(&format!("an object with key {key:?}")),
        }
    }

    /// The element at `index`. It takes time in proportion to `index`, so iterate with
    /// [`elements`](Self::elements) to visit them all.
    ///
    /// # Errors
    ///
    /// If the value is not an array, or is too short.
    #[inline]
    pub fn at(self, index: usize) -> Result<Cursor<'a>> {
        self.elements()?.nth(index).ok_or_else(|| self.no_element(&index))
    }

    #[cold]
    fn no_element(self, index: &dyn std::fmt::Debug) -> Error {
        let message = format!("no element {index:?} in the array of {}", self.children());
        self.error(ErrorKind::NotFound, message)
    }

    /// The value that an RFC 6901 pointer such as `/users/0/name` leads to from here.
    ///
    /// # Errors
    ///
    /// If the pointer is malformed, or leads nowhere. The position is that of the last value
    /// reached.
    pub fn pointer(self, pointer: &str) -> Result<Cursor<'a>> {
        pointer::segments(pointer)?.try_fold(self, |cursor, segment| match cursor.word().tag() {
            tag::OBJECT => cursor.get(&segment),
            tag::ARRAY => match Pointer::index(&segment) {
                Some(index) => cursor.at(index),
                None => Err(cursor.no_element(&segment)),
            },
            _ => {
                let message = format!("no {segment:?} in {}", cursor.kind());
                Err(cursor.error(ErrorKind::NotFound, message))
            }
        })
    }
}
