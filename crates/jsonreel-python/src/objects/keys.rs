//! The keys that recent objects had, one by one and as whole dicts.
//!
//! A kept string knows its hash. Copying a dict that has the right keys spares growing a new one,
//! which the stable ABI cannot presize.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{BuildHasher, Hasher};
use std::sync::{LazyLock, Mutex, MutexGuard};

use foldhash::fast::FixedState;
use jsonreel::{Cursor, Members, Value};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};

use super::raw;

const KEY_PAIRS: usize = 2048;
const TEMPLATE_SLOTS: usize = 512;
/// How many templates with the same length and first key are told apart.
const PROBES: usize = 4;
const LONGEST_KEY: usize = 64;
const LONGEST_WORD: usize = 16;
const LARGEST_TEMPLATE: usize = 64;
/// After so many offers in vain, a slot looks at only two in as many.
const PATIENCE: usize = 32;
/// After so many misses, the data has probably changed.
const MOST_MISSES: usize = 1 << 14;

/// The keys, for the time of one build.
pub enum LentKeys {
    Shared(MutexGuard<'static, Keys>),
    /// The shared ones are in use only if another build has called Python code.
    Own(Box<Keys>),
}

impl LentKeys {
    #[inline]
    pub fn take() -> Self {
        static SHARED: LazyLock<Mutex<Keys>> = LazyLock::new(|| Mutex::new(Keys::new()));
        let Ok(mut keys) = SHARED.try_lock() else { return Self::Own(Box::new(Keys::new())) };
        keys.drop_stale_templates();
        Self::Shared(keys)
    }

    #[inline(always)]
    pub fn get(&self) -> &Keys {
        match self {
            Self::Shared(keys) => keys,
            Self::Own(keys) => keys,
        }
    }
}

pub struct Keys {
    /// The newer of a pair comes first.
    keys: RefCell<Box<[[Option<PyBackedStr>; 2]]>>,
    slots: Box<[Slot]>,
    /// How many objects have found no free slot.
    misses: Cell<usize>,
}

#[derive(Default)]
struct Slot {
    /// It is set once, so that it stays while its object's values are made.
    template: OnceCell<Template>,
    /// A hash of the keys that were last offered.
    offered: Cell<u64>,
    offers: Cell<usize>,
}

/// A dict to copy, and its entries.
pub struct Template {
    pub entries: Box<[Entry]>,
    pub dict: Py<PyDict>,
}

pub struct Entry {
    pub key: PyBackedStr,
    /// The first object's value, if that was a short string: many keys always have the same. The
    /// template's dict holds it, or else `None`.
    word: Option<PyBackedStr>,
}

impl Entry {
    /// Whether a copy of the template has this value already.
    #[inline(always)]
    pub fn has(&self, value: &Value) -> bool {
        match (value, &self.word) {
            (Value::String(text), Some(word)) => is_same(text, word),
            (Value::Null, None) => true,
            _ => false,
        }
    }
}

impl Keys {
    #[cold]
    fn new() -> Self {
        Self {
            keys: RefCell::new((0..KEY_PAIRS).map(|_| [None, None]).collect()),
            slots: (0..TEMPLATE_SLOTS).map(|_| Slot::default()).collect(),
            misses: Cell::new(0),
        }
    }

    #[inline]
    fn drop_stale_templates(&mut self) {
        if self.misses.get() > MOST_MISSES {
            self.slots.fill_with(Slot::default);
            self.misses.set(0);
        }
    }

    /// Lends `use_key` the string for `text`.
    #[inline(always)]
    pub fn with_key<T>(
        &self,
        py: Python,
        text: &str,
        use_key: impl FnOnce(&Py<PyString>) -> Option<T>,
    ) -> Option<T> {
        if text.len() > LONGEST_KEY {
            return use_key(raw::string(py, text)?.as_unbound());
        }
        let mut keys = self.keys.borrow_mut();
        let pair = &mut keys[FixedState::default().hash_one(text) as usize % KEY_PAIRS];
        if let Some(key) = pair.iter().flatten().find(|key| is_same(key, text)) {
            return use_key(key.as_py_str());
        }
        let key = raw::string(py, text)?.try_into().map_err(|e: PyErr| e.restore(py)).ok()?;
        pair.swap(0, 1);
        use_key(pair[0].insert(key).as_py_str())
    }

    /// The template with just these keys, if there is one or they earn one.
    #[inline(always)]
    pub fn template(&self, py: Python, members: &Members) -> Option<&Template> {
        let (first_key, _) =
            members.clone().next().filter(|_| members.len() <= LARGEST_TEMPLATE)?;
        let hash = FixedState::with_seed(members.len() as u64).hash_one(first_key) as usize;
        for probe in 0..PROBES {
            let slot = &self.slots[hash.wrapping_add(probe) % TEMPLATE_SLOTS];
            match slot.template.get() {
                Some(template) if template.fits(members) => return Some(template),
                Some(_) => {}
                None => return slot.offer(py, members),
            }
        }
        self.misses.update(|misses| misses.saturating_add(1));
        None
    }
}

impl Slot {
    /// Takes keys that come a second time in a row. Most others never come again.
    #[inline(never)]
    fn offer(&self, py: Python, members: &Members) -> Option<&Template> {
        let offers = self.offers.replace(self.offers.get().wrapping_add(1));
        if offers > PATIENCE && offers % PATIENCE > 1 {
            return None;
        }
        let mut hasher = FixedState::default().build_hasher();
        members.clone().for_each(|(key, _)| hasher.write(key.as_bytes()));
        let is_repeat = self.offered.replace(hasher.finish()) == hasher.finish();
        let template = is_repeat.then(|| Template::new(py, members))??;
        Some(self.template.get_or_init(|| template))
    }
}

impl Template {
    /// None if a key is long or repeated.
    #[cold]
    fn new<'a>(py: Python, members: &Members<'a>) -> Option<Template> {
        if members.clone().any(|(key, _)| key.len() > LONGEST_KEY) {
            return None;
        }
        let dict = PyDict::new(py);
        let string = |text| PyBackedStr::try_from(PyString::new(py, text)).ok();
        let add = |(key, value): (_, Cursor<'a>)| {
            let word = match value.value() {
                Value::String(text) if text.len() <= LONGEST_WORD => string(text),
                _ => None,
            };
            let key = string(key)?;
            dict.set_item(&key, &word).ok().map(|()| Entry { key, word })
        };
        let entries: Box<[_]> = members.clone().map(add).collect::<Option<_>>()?;
        (dict.len() == entries.len()).then(|| Template { entries, dict: dict.unbind() })
    }

    #[inline(always)]
    fn fits(&self, members: &Members) -> bool {
        self.entries.len() == members.len()
            && members.clone().zip(&self.entries).all(|((key, _), entry)| is_same(key, &entry.key))
    }
}

/// As `==`, but without a call for the usual short key.
#[inline(always)]
fn is_same(one: &str, other: &str) -> bool {
    fn has_same_ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    let (one, other) = (one.as_bytes(), other.as_bytes());
    one.len() == other.len()
        && match one.len() {
            2..4 => has_same_ends::<2>(one, other),
            4..8 => has_same_ends::<4>(one, other),
            8..=16 => has_same_ends::<8>(one, other),
            _ => one == other,
        }
}
