//! Moving from a container to its children.

use super::{Cursor, Elements, Members};
use crate::error::Result;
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
    /// last.
    ///
    /// It walks the object's members. If lookups keep walking an object of over 64 members, the
    /// document builds a hash index of it, and from then on each takes constant time.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(br#"{"a": 1, "a": 2}"#)?;
    /// assert_eq!(doc.root().find("a").map(|value| value.source()), Some("2"));
    /// assert!(doc.root().find("b").is_none());
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline]
    pub fn find(self, key: &str) -> Option<Cursor<'a>> {
        if self.word().tag() == tag::OBJECT { self.member(key) } else { None }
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

    /// The element at `index`.
    ///
    /// It walks the elements before that one. If lookups keep walking far into an array, the
    /// document builds an index of it, and from then on each takes constant time.
    ///
    /// # Errors
    ///
    /// If the value is not an array, or is too short.
    #[inline]
    pub fn at(self, index: usize) -> Result<Cursor<'a>> {
        match self.word().tag() {
            tag::ARRAY => self.element(index).ok_or_else(|| self.no_element(&index)),
            _ => Err(self.wrong_type("an array")),
        }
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
            _ => Err(cursor.no_children(&segment)),
        })
    }
}
