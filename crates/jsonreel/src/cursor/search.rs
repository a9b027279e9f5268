//! Finding one child: by walking its container, or through an index if the document has one.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Cursor, Elements, Members};
use crate::aids::KeyIndex;

/// Walks up to these lengths are cheap, and never lead to an allocation.
const SHORT_OBJECT: usize = 64;
const SHORT_INDEX: usize = 16;

/// An index costs this many walks of its whole container. That bounds the loss if it is built and
/// then never used.
const OBJECT_PRICE: usize = 32;
const ARRAY_PRICE: usize = 16;

impl<'a> Cursor<'a> {
    /// The value of the last member named `key`. This must be an object.
    #[inline]
    pub(super) fn member(self, key: &str) -> Option<Cursor<'a>> {
        match self.children() {
            ..=SHORT_OBJECT => self.walk_to_member(key),
            len => self.member_among_many(key, len),
        }
    }

    #[inline]
    fn walk_to_member(self, key: &str) -> Option<Cursor<'a>> {
        let mut found = None;
        for (name, value) in Members::of(self) {
            if is_same(name.as_bytes(), key.as_bytes()) {
                found = Some(value);
            }
        }
        found
    }

    fn member_among_many(self, key: &str, len: usize) -> Option<Cursor<'a>> {
        let price = len.saturating_mul(OBJECT_PRICE);
        let index = (self.document.aids.get())
            .and_then(|aids| aids.objects.get_or_earn(self.index, len, price, || self.key_index()));
        let Some(KeyIndex { keys, hasher }) = index else { return self.walk_to_member(key) };
        let found = self.moved_to(*keys.find(hasher.hash_one(key), |&at| {
            is_same(self.key_at(at).as_bytes(), key.as_bytes())
        })?);
        Some(Cursor { index: found.index + found.word().scalar_width(), ..self })
    }

    fn key_index(self) -> KeyIndex {
        let (len, hasher) = (self.children(), RandomState::default());
        let mut keys = HashTable::with_capacity(len);
        let hash = |&at: &u32| hasher.hash_one(self.key_at(at));
        let keys_and_values = Elements::run(Cursor { index: self.index + 1, ..self }, 2 * len);
        for at in keys_and_values.step_by(2).map(|key| key.index as u32) {
            let key = self.key_at(at);
            keys.entry(hasher.hash_one(key), |&other| self.key_at(other) == key, hash).insert(at);
        }
        KeyIndex { keys, hasher }
    }

    #[inline]
    fn key_at(self, index: u32) -> &'a str {
        let key = self.moved_to(index);
        key.text(key.word())
    }

    /// The element at `index`. This must be an array.
    #[inline]
    pub(super) fn element(self, index: usize) -> Option<Cursor<'a>> {
        let len = self.children();
        if index >= len {
            return None;
        }
        if index > SHORT_INDEX
            && let Some(aids) = self.document.aids.get()
        {
            let build = || Elements::of(self).map(|element| element.index as u32).collect();
            let price = len.saturating_mul(ARRAY_PRICE);
            if let Some(elements) = aids.arrays.get_or_earn(self.index, index, price, build) {
                return Some(self.moved_to(elements[index]));
            }
        }
        Elements::of(self).nth(index)
    }

    #[inline]
    fn moved_to(self, index: u32) -> Cursor<'a> {
        Cursor { index: index as usize, ..self }
    }
}

/// `name == key`, with no call for keys of up to 16 bytes, nor for most longer ones that differ.
#[inline(always)]
fn is_same(name: &[u8], key: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    name.len() == key.len()
        && match key.len() {
            0..2 => same_ends::<1>(name, key),
            2..4 => same_ends::<2>(name, key),
            4..8 => same_ends::<4>(name, key),
            8..=16 => same_ends::<8>(name, key),
            _ => same_ends::<8>(name, key) && name == key,
        }
}
