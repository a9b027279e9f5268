//! The paths of a text, as a tree whose size is bounded whatever the keys.

use std::collections::HashSet;
use std::mem::take;

use indexmap::IndexMap;
use jsonreel::{Cursor, Kind, Value};

/// An object with more different keys than this, or with a longer key, is folded at once.
const MOST_KEYS: usize = 1000;
pub const LONGEST_KEY: usize = 200;
const MOST_PATHS: usize = 10_000;
pub const DEEPEST: usize = 64;
/// The top level's keys are the way into a text, so up to this many stay however large the tree.
const KEPT_TOP_KEYS: usize = 100;
// With all else folded, each of those and the elements lead to one path a level.
const _: () = assert!((KEPT_TOP_KEYS + 1) * DEEPEST < MOST_PATHS);
/// More of an example than is ever shown.
const EXAMPLE_BYTES: usize = 200;

/// What has been found at one path.
#[derive(Clone, Default)]
pub struct Tree {
    pub count: u64,
    pub kinds: Vec<Kind>,
    /// The start of the first value that says something, or else of the first.
    pub example: String,
    /// Whether the example says nothing, and its offset.
    rank: Option<(bool, u64)>,
    pub named: IndexMap<Box<str>, Tree>,
    /// The elements of arrays, and the members of objects if those are folded.
    pub any: Option<Box<Tree>>,
    pub is_folded: bool,
}

impl Tree {
    /// Counts a value at this offset, without looking inside it.
    #[inline]
    pub fn count<'a>(&mut self, kind: Kind, offset: u64, text: impl FnOnce() -> &'a str) {
        self.count += 1;
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        if self.rank.is_none_or(|(is_blank, _)| is_blank) {
            let text = text();
            let is_blank = ["null", "\"\"", "[]", "{}"].contains(&text);
            self.offer((is_blank, offset), &text[..text.floor_char_boundary(EXAMPLE_BYTES)]);
        }
    }

    fn offer(&mut self, rank: (bool, u64), example: &str) {
        if self.rank.is_none_or(|best| rank < best) {
            (self.rank, self.example) = (Some(rank), example.to_owned());
        }
    }

    /// Counts a value and all that is in it. This tree is `depth` levels down.
    pub fn add(&mut self, value: Cursor, depth: usize) {
        let kind = value.kind();
        self.count(kind, value.span().start, || value.source());
        if depth == DEEPEST || !matches!(kind, Kind::Array | Kind::Object) {
            return;
        }
        match value.value() {
            Value::Array(elements) => {
                elements.for_each(|element| self.element().add(element, depth + 1));
            }
            Value::Object(members) => {
                let mut expected = 0;
                members.for_each(|(key, value)| {
                    self.member(key, &mut expected).add(value, depth + 1);
                });
            }
            _ => {}
        }
    }

    #[inline]
    pub fn element(&mut self) -> &mut Self {
        self.any.get_or_insert_default()
    }

    /// Objects tend to repeat the order of their keys, so the `expected` one is tried first.
    #[inline]
    pub fn member(&mut self, key: &str, expected: &mut usize) -> &mut Self {
        let index = match self.named.get_index(*expected) {
            Some((known, _)) if **known == *key => Some(*expected),
            _ => self.index_of(key),
        };
        let Some(index) = index else { return self.element() };
        *expected = index + 1;
        &mut self.named[index]
    }

    fn index_of(&mut self, key: &str) -> Option<usize> {
        self.named.get_index_of(key).or_else(|| {
            if self.named.len() == MOST_KEYS || key.len() > LONGEST_KEY {
                self.fold();
            }
            (!self.is_folded).then(|| self.named.insert_full(key.into(), Self::default()).0)
        })
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        for kind in other.kinds {
            if !self.kinds.contains(&kind) {
                self.kinds.push(kind);
            }
        }
        other.rank.inspect(|&rank| self.offer(rank, &other.example));
        if other.is_folded {
            self.fold();
        }
        let mut expected = 0;
        for (key, member) in other.named {
            self.member(&key, &mut expected).merge(member);
        }
        other.any.into_iter().for_each(|any| self.element().merge(*any));
    }

    /// Puts all members under `*`, those to come too.
    fn fold(&mut self) {
        self.is_folded = true;
        take(&mut self.named).into_values().for_each(|member| self.element().merge(member));
    }

    fn fold_where(&mut self, is_due: &impl Fn(&Self) -> bool) {
        if is_due(self) {
            self.fold();
        }
        let children = self.named.values_mut().chain(self.any.as_deref_mut());
        children.for_each(|child| child.fold_where(is_due));
    }

    pub fn fold_ids(&mut self) {
        // Inner ids would hide that the outer members are alike.
        let children = self.named.values_mut().chain(self.any.as_deref_mut());
        children.for_each(Self::fold_ids);
        if self.is_keyed_by_ids() {
            self.fold();
            self.element().fold_where(&Self::is_keyed_by_ids);
        }
    }

    /// Folds the widest objects while there are too many paths, but not a narrow top level.
    pub fn trim(&mut self) {
        if self.size().0 > MOST_PATHS {
            self.fold_ids();
        }
        while self.size().0 > MOST_PATHS {
            let mut trees = match self.named.len() {
                ..=KEPT_TOP_KEYS => {
                    self.named.values_mut().chain(self.any.as_deref_mut()).collect()
                }
                _ => vec![&mut *self],
            };
            let widest = trees.iter().map(|tree| tree.size().1).max().unwrap_or(0);
            trees.iter_mut().for_each(|top| top.fold_where(&|tree| tree.named.len() > widest / 2));
        }
    }

    /// The number of paths, and the most keys of an object.
    fn size(&self) -> (usize, usize) {
        let sizes = self.named.values().chain(self.any.as_deref()).map(Self::size);
        sizes.fold((1, self.named.len()), |all, one| (all.0 + one.0, all.1.max(one.1)))
    }

    /// The more keys there are, the less else it takes to show that they are data and not names.
    fn is_keyed_by_ids(&self) -> bool {
        let (keys, members) = (|| self.named.keys(), || self.named.values());
        let are_numbered = || keys().all(|key| key.contains(|c: char| c.is_ascii_digit()));
        let are_alike = || {
            let inner = || members().flat_map(|member| member.named.keys());
            members().all(|member| member.kinds.contains(&Kind::Object))
                && 2 * inner().collect::<HashSet<_>>().len() <= inner().count()
        };
        let are_rare = || {
            let each = members().map(|member| member.count).sum::<u64>() / self.named.len() as u64;
            each <= (self.count / 10).max(1)
        };
        match self.named.len() {
            0 | 1 => false,
            _ if keys().all(|key| is_id(key)) => true,
            ..20 => are_numbered() && are_alike(),
            _ => are_alike() || are_numbered() && are_rare(),
        }
    }
}

/// A number, a date, an address, a hash or a UUID.
fn is_id(key: &str) -> bool {
    let is_made_of = |others: &str| key.chars().all(|c| c.is_ascii_digit() || others.contains(c));
    key.contains(|c: char| c.is_ascii_digit())
        && (is_made_of("-+.:/ TZ") || key.len() >= 8 && is_made_of("-:abcdefABCDEFx"))
}
