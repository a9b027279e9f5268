//! Finds which column a key names, and which member counts if a key is repeated.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;
use jsonreel::{Cursor, Members};

/// Distinct keys, numbered in the order they were added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Keys {
    entries: Vec<(Ends, Arc<str>)>,
    numbers: HashTable<usize>,
    hasher: RandomState,
}

/// A key's length and its first and last bytes. These are the whole of a key of up to 16 bytes,
/// which can then be compared without a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ends(usize, u64, u64);

impl Ends {
    const WHOLE: usize = 16;

    #[inline(always)]
    fn of(key: &str) -> Self {
        let key = key.as_bytes();
        if let (Some(first), Some(last)) = (key.first_chunk(), key.last_chunk()) {
            Self(key.len(), u64::from_le_bytes(*first), u64::from_le_bytes(*last))
        } else if let (Some(first), Some(last)) = (key.first_chunk(), key.last_chunk()) {
            Self(key.len(), u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into())
        } else if let (Some(first), Some(last)) = (key.first(), key.last()) {
            Self(key.len(), u16::from_le_bytes([*first, key[key.len() / 2]]).into(), (*last).into())
        } else {
            Self(0, 0, 0)
        }
    }
}

impl Keys {
    /// The number of `key`. Rows tend to repeat their order, so `expected` is tried first.
    #[inline(always)]
    pub fn find(&self, key: &str, expected: usize) -> Option<usize> {
        let ends = Ends::of(key);
        let is_key = |&number: &usize| {
            self.entries.get(number).is_some_and(|(known, name)| {
                *known == ends && (key.len() <= Ends::WHOLE || **name == *key)
            })
        };
        if is_key(&expected) {
            return Some(expected);
        }
        self.numbers.find(self.hasher.hash_one(key), is_key).copied()
    }

    /// Adds a key that is not yet there.
    pub fn add(&mut self, key: Arc<str>) -> usize {
        let number = self.entries.len();
        self.entries.push((Ends::of(&key), key));
        let hash = |&number: &usize| self.hasher.hash_one(&*self.entries[number].1);
        self.numbers.insert_unique(hash(&number), number, hash);
        number
    }

    pub fn names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.entries.iter().map(|(_, name)| name)
    }
}

impl FromIterator<Arc<str>> for Keys {
    fn from_iter<I: IntoIterator<Item = Arc<str>>>(names: I) -> Self {
        let mut keys = Self::default();
        for name in names {
            keys.add(name);
        }
        keys
    }
}

/// Each key once, with its last value, if reading is lenient and the members may repeat one.
#[inline(always)]
pub(crate) fn last_of_each<'a>(
    members: &Members<'a>,
    is_lenient: bool,
) -> Option<std::vec::IntoIter<(&'a str, Cursor<'a>)>> {
    (is_lenient && may_repeat(members.clone()))
        .then(|| without_repeats(members.clone()).into_iter())
}

/// A quick screen, with one bit for each key.
fn may_repeat(mut members: Members) -> bool {
    let mut seen = [0_u64; 64];
    members.any(|(key, _)| {
        let hash = FixedState::default().hash_one(key);
        let (word, bit) = (&mut seen[(hash >> 58) as usize], 1 << (hash % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    })
}

fn without_repeats(members: Members<'_>) -> Vec<(&str, Cursor<'_>)> {
    let mut places = HashMap::with_capacity_and_hasher(members.len(), RandomState::default());
    let mut kept = Vec::with_capacity(members.len());
    for member in members {
        let place = *places.entry(member.0).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(earlier) => *earlier = member,
            None => kept.push(member),
        }
    }
    kept
}
