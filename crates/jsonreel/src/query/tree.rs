//! What a query is made of, in the terms of RFC 9535.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::path::PathStep;
#[cfg(feature = "query")]
use super::pattern::{FoundPattern, Pattern};
use crate::document::{Cursor, Document, Kind};
use crate::error::Error;
use crate::tape::lookup;

/// What is learned about a text while it is read.
#[derive(Clone, Default)]
pub(super) struct Findings {
    /// Whether a filter uses `$`.
    pub needs_root: bool,
    /// For each query in a filter that starts at the root, the key that it starts with, if any.
    pub root_keys: Vec<Option<String>>,
    pub warning: Option<Error>,
}

/// Takes children of a value and, if it is a descendant segment, of all that lies inside it.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub selectors: Vec<Selector>,
    pub is_descendant: bool,
    /// Its offset in the text of the query.
    pub start: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Selector {
    /// A key. That of a pointer may stand for an index too.
    Name(String, Option<usize>),
    /// A negative one counts from the end.
    Index(i64),
    Wildcard,
    Slice(Slice),
    Filter(Test),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub step: i64,
}

/// A logical expression.
#[derive(Clone, Debug)]
pub(crate) enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Exists(Subquery),
    /// Whether the order of the two is one of these.
    Compare(Operand, RangeInclusive<Ordering>, Operand),
    #[cfg(feature = "query")]
    Pattern(Operand, Pattern),
    /// The second operand gives the pattern.
    #[cfg(feature = "query")]
    FoundPattern(Operand, Operand, FoundPattern),
}

/// Gives one value, or nothing.
#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Literal(Box<Document<'static>>),
    /// The only match.
    Value(Subquery),
    Count(Subquery),
    Length(Box<Operand>),
}

/// A query inside a filter.
#[derive(Clone, Debug)]
pub(crate) struct Subquery {
    pub segments: Vec<Segment>,
    /// Whether it starts with `$`, and not with `@`.
    pub is_absolute: bool,
    pub is_singular: bool,
}

impl Segment {
    pub(super) fn child(selector: Selector, start: usize) -> Self {
        Segment { selectors: vec![selector], is_descendant: false, start }
    }

    /// Its selector, if it can take no more than one value.
    #[inline(always)]
    pub(crate) fn singular(&self) -> Option<&Selector> {
        match &self.selectors[..] {
            [only @ (Selector::Name(..) | Selector::Index(_))] if !self.is_descendant => Some(only),
            _ => None,
        }
    }

    /// Whether its matches in a container of this kind come child by child, and each child can be
    /// judged without those after it. Only then can a stream do without the whole container.
    pub(crate) fn goes_in_order(&self, container: Kind) -> bool {
        let mut acting = self.selectors.iter().filter(|selector| selector.acts_on(container));
        if self.is_descendant {
            // The matches among the children come before those further down.
            return container == Kind::Array && acting.next().is_none();
        }
        let index = |selector: &Selector| match *selector {
            Selector::Index(index @ 0..) => Some(index),
            _ => None,
        };
        acting.clone().all(Selector::looks_only_back)
            && acting.map(index).is_sorted_by(|a, b| a.is_some() && a < b)
    }

    /// Whether it takes the child at `step`, or tests it, given that it goes in order.
    #[inline]
    pub(crate) fn takes(&self, step: PathStep<'_>) -> bool {
        self.selectors.iter().any(|selector| match (selector, step) {
            (Selector::Wildcard | Selector::Filter(_), _) => true,
            (Selector::Name(name, _), PathStep::Key(key)) => name == key,
            (Selector::Name(_, wanted), PathStep::Index(index)) => *wanted == Some(index),
            (Selector::Index(wanted), PathStep::Index(index)) => *wanted == index as i64,
            (Selector::Slice(Slice { start, end, step }), PathStep::Index(index)) => {
                let (start, index) = (start.unwrap_or(0), index as i64);
                (start..end.unwrap_or(i64::MAX)).contains(&index) && (index - start) % step == 0
            }
            (Selector::Index(_) | Selector::Slice(_), PathStep::Key(_)) => false,
        })
    }

    /// Whether it may take other children than those that it names or numbers.
    pub(crate) fn takes_many(&self, container: Kind) -> bool {
        let is_plural =
            |selector: &Selector| !matches!(selector, Selector::Name(..) | Selector::Index(_));
        self.is_descendant || self.selectors.iter().any(|s| s.acts_on(container) && is_plural(s))
    }

    /// Whether it takes each child once, and nothing else.
    pub(crate) fn takes_all(&self) -> bool {
        !self.is_descendant && matches!(self.selectors[..], [Selector::Wildcard])
    }

    /// The test that a child must pass, given that it goes in order.
    #[inline]
    pub(crate) fn test(&self) -> Option<&Test> {
        self.selectors.iter().find_map(|selector| match selector {
            Selector::Filter(test) => Some(test),
            _ => None,
        })
    }

    /// Whether a selector names this key.
    pub(crate) fn names(&self, key: &str) -> bool {
        self.selectors.iter().any(|selector| matches!(selector, Selector::Name(n, _) if n == key))
    }
}

impl Selector {
    fn acts_on(&self, container: Kind) -> bool {
        match self {
            Selector::Name(_, None) => container == Kind::Object,
            Selector::Index(_) | Selector::Slice(_) => container == Kind::Array,
            _ => true,
        }
    }

    fn looks_only_back(&self) -> bool {
        match *self {
            Selector::Index(index) => index >= 0,
            Selector::Slice(Slice { start, end, step }) => {
                step > 0 && start.unwrap_or(0) >= 0 && end.unwrap_or(0) >= 0
            }
            _ => true,
        }
    }

    /// The child that a name or an index takes.
    #[inline(always)]
    pub(crate) fn child<'a>(&self, parent: Cursor<'a>) -> Option<(PathStep<'_>, Cursor<'a>)> {
        let index = match *self {
            Selector::Name(_, Some(index)) if parent.kind() == Kind::Array => index,
            Selector::Name(ref key, _) => return Some((PathStep::Key(key), parent.find(key)?)),
            Selector::Index(index @ 0..) => index.try_into().ok()?,
            Selector::Index(back) => (parent.0.elements().len() as i64 + back).try_into().ok()?,
            _ => return None,
        };
        Some((PathStep::Index(index), Cursor(lookup::element(parent.0, index)?)))
    }
}

impl Slice {
    /// The indexes that it spans in an array of `len`, lowest first, and the distance between those
    /// that it takes. It takes the lowest.
    pub(super) fn indexes(self, len: usize) -> (std::ops::Range<usize>, usize) {
        let (len, stride) = (len as i64, self.step.abs());
        let bound = |index: Option<i64>, default: i64, shift: i64| {
            let from_start = index.map_or(default, |at| if at < 0 { len + at } else { at });
            (from_start + shift).clamp(0, len)
        };
        let (low, high) = match self.step {
            0 => return (0..0, 1),
            1.. => (bound(self.start, 0, 0), bound(self.end, len, 0)),
            ..0 => {
                let (low, high) = (bound(self.end, -1, 1), bound(self.start, len, 1));
                (low + (high - 1 - low).max(0) % stride, high)
            }
        };
        (low as usize..high as usize, stride.try_into().unwrap_or(usize::MAX))
    }
}
