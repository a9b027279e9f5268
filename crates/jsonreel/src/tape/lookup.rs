//! Finding one child: by walking its container, or through an index if the document has one.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::caches::KeyIndex;
use super::entry::Entry;
use super::word::tag;
use crate::simd::cold;

/// Walks up to these lengths are cheap, and never lead to an allocation.
const SHORT_OBJECT: usize = 8;
const SHORT_INDEX: usize = 16;

/// Objects up to this length are mostly records, each of which is walked a few times. Walking many
/// must not buy indexes, so only one that [is a favourite](super::caches::Favourite) gets one.
const LONGEST_RECORD: usize = 64;

/// An index costs this many walks of its whole container. That bounds the loss if it is built and
/// then never used.
const OBJECT_PRICE: usize = 32;
const ARRAY_PRICE: usize = 16;

/// The value of the last member of `object` that is named `key`.
#[inline]
pub(crate) fn member<'t>(object: Entry<'t>, key: &str) -> Option<Entry<'t>> {
    match object.members().len() {
        ..=SHORT_OBJECT => walk_to_member(object, key),
        len @ ..=LONGEST_RECORD => member_of_record(object, key, len),
        len => member_among_many(object, key, len),
    }
}

#[inline]
fn walk_to_member<'t>(object: Entry<'t>, key: &str) -> Option<Entry<'t>> {
    let (input, mut found) = (object.input(), None);
    let wanted = match *key.as_bytes() {
        [] => return object.members().filter(|(name, _)| name.text().is_empty()).last().unzip().1,
        [only] => signature(3, [b'"', only]),
        [.., a, b] => signature(key.len() + 2, [a, b]),
    };
    for (name, value) in object.members() {
        let word = name.word();
        let may_match = word.tag() != tag::STRING || {
            let start = word.offset() + word.size() - 3;
            debug_assert!(start + 2 <= input.len());
            // SAFETY: the object's brace and the key's opening quote come before its closing one.
            signature(word.size(), unsafe { *input.as_ptr().add(start).cast() }) == wanted
        };
        if may_match {
            cold();
            if is_same(name.text(), key) {
                found = Some(value);
            }
        }
    }
    found
}

/// A key's size with its quotes, and the two bytes before the closing one. Few keys of an object
/// share both, so a branch on them is well predicted, where one on the size alone is not.
#[inline(always)]
fn signature(size: usize, ending: [u8; 2]) -> usize {
    size << 16 | usize::from(u16::from_ne_bytes(ending))
}

fn member_of_record<'t>(object: Entry<'t>, key: &str, len: usize) -> Option<Entry<'t>> {
    let texts = object.home();
    let index = match texts.caches_so_far().and_then(|caches| caches.objects.get(object.id())) {
        None if texts.favourite.is_confirmed_by(object.id()) => texts
            .caches()
            .and_then(|caches| caches.objects.insert(object.id(), || index_of(object, len))),
        index => index,
    };
    // SAFETY: it was stored under this object's id.
    unsafe { member_with(index, object, key) }
}

fn member_among_many<'t>(object: Entry<'t>, key: &str, len: usize) -> Option<Entry<'t>> {
    let (price, build) = (len.saturating_mul(OBJECT_PRICE), || index_of(object, len));
    let index = (object.home().caches())
        .and_then(|caches| caches.objects.get_or_earn(object.id(), len, price, build));
    // SAFETY: it was stored under this object's id.
    unsafe { member_with(index, object, key) }
}

fn index_of(object: Entry<'_>, len: usize) -> KeyIndex {
    // SAFETY: the table holds only distances of this object's keys.
    let name = |&distance: &u32| unsafe { object.ahead(distance as usize) }.text();
    let (mut keys, hasher) = (HashTable::with_capacity(len), RandomState::default());
    for (key, _) in object.members() {
        let is_repeated = |other: &u32| is_same(name(other), key.text());
        keys.entry(hasher.hash_one(key.text()), is_repeated, |other| hasher.hash_one(name(other)))
            .insert(distance(object, key));
    }
    KeyIndex { keys, hasher }
}

/// # Safety
///
/// `index` must be the [`index_of`] this object.
#[inline(always)]
unsafe fn member_with<'t>(
    index: Option<&KeyIndex>,
    object: Entry<'t>,
    key: &str,
) -> Option<Entry<'t>> {
    let Some(KeyIndex { keys, hasher }) = index else { return walk_to_member(object, key) };
    // SAFETY: it holds the distances of this object's keys, and a value follows each.
    let at = |distance: u32| unsafe { object.ahead(distance as usize) };
    let found = *keys.find(hasher.hash_one(key), |&other| is_same(at(other).text(), key))?;
    Some(at(found + at(found).word().value_width() as u32))
}

/// The element of `array` at `index`.
#[inline]
pub(crate) fn element(array: Entry<'_>, index: usize) -> Option<Entry<'_>> {
    let len = array.elements().len();
    if index >= len {
        return None;
    }
    if index > SHORT_INDEX
        && let Some(caches) = array.home().caches()
    {
        let build = || array.elements().map(|element| distance(array, element)).collect();
        let price = len.saturating_mul(ARRAY_PRICE);
        if let Some(elements) = caches.arrays.get_or_earn(array.id(), index, price, build) {
            // SAFETY: an index holds the distances of this array's elements.
            return Some(unsafe { array.ahead(elements[index] as usize) });
        }
    }
    array.elements().nth(index)
}

fn distance(container: Entry<'_>, child: Entry<'_>) -> u32 {
    (child.id() - container.id()) as u32
}

/// `name == key`, with no call for keys of up to 16 bytes.
#[inline(always)]
fn is_same(name: &str, key: &str) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    let (name, key) = (name.as_bytes(), key.as_bytes());
    name.len() == key.len()
        && match key.len() {
            0..4 => same_ends::<1>(name, key) & (name.get(1) == key.get(1)),
            4..8 => same_ends::<4>(name, key),
            8..=16 => same_ends::<8>(name, key),
            _ => name == key,
        }
}
