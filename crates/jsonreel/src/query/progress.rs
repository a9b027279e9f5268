//! A query that is part of the way along: a stream follows it child by child, and has the rest run
//! on the values that it holds whole.

use super::Query;
use super::evaluate::{Descent, Scope};
use super::path::PathStep;
use super::tree::{Segment, Selector};
use crate::document::{Cursor, Kind};
use crate::error::{Error, ErrorKind, Remedy, Result};

/// How far a query has come at a value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// The index of the segment that is to be applied to the value.
    pub segment: usize,
    /// Whether the value has yet to pass the filter of the segment before that.
    is_untested: bool,
}

impl Query {
    /// The progress at a child, if the segment with this index takes it. It must go in order.
    #[inline]
    pub(crate) fn progress_at(&self, index: usize, step: PathStep<'_>) -> Option<Progress> {
        match &self.segments()[index] {
            Segment { is_descendant: true, .. } => {
                Some(Progress { segment: index, is_untested: false })
            }
            segment => segment
                .takes(step)
                .then(|| Progress { segment: index + 1, is_untested: segment.test().is_some() }),
        }
    }

    /// Whether the value is a match, and the only one in it.
    #[inline]
    pub(crate) fn has_arrived(&self, progress: Progress) -> bool {
        progress.segment == self.segments().len() && !progress.is_untested
    }

    /// Whether the value is needed whole, whatever its kind.
    #[inline]
    pub(crate) fn needs_value(&self, progress: Progress) -> bool {
        progress.segment == self.segments().len() || progress.is_untested
    }

    /// Whether a container is, given that not every value is.
    pub(crate) fn needs_container(&self, progress: Progress, kind: Kind) -> bool {
        self.0.findings.needs_root || !self.segments()[progress.segment].goes_in_order(kind)
    }

    /// Gives `keep` each match in `value`, which is at `step`, with its own last step. To keep
    /// them all may take as much memory as a value of the largest size.
    #[inline]
    pub(crate) fn search<'a>(
        &'a self,
        progress: Progress,
        (step, value): (Option<PathStep<'a>>, Cursor<'a>),
        value_limit: usize,
        reach: &mut Reach,
        mut keep: impl FnMut(Option<PathStep<'a>>, Cursor<'a>),
    ) -> Result<()> {
        const BYTES_PER_MATCH: usize = 40;
        let (segments, scope) = (self.segments(), &mut Scope::new(value));
        if progress.is_untested
            && let Some(test) = segments[progress.segment - 1].test()
            && !scope.test(test, value)?
        {
            return Ok(());
        }
        let mut descent = Descent::new(segments, progress.segment, value);
        let (limit, mut kept) = (value_limit.max(32 << 20), 0);
        while let Some(found) = descent.next(scope)? {
            let step = descent.steps.last().copied().or(step);
            kept += BYTES_PER_MATCH + step.and_then(PathStep::key).map_or(0, str::len);
            if kept > limit {
                return Err(too_many_matches(value, limit));
            }
            keep(step, found);
        }
        let (followed, furthest) = descent.furthest;
        match kept {
            0 => reach.note(followed, || (furthest.span().start, furthest.kind())),
            _ => *reach = Reach::Match,
        }
        Ok(())
    }

    /// What people call its kind.
    pub(crate) fn noun(&self) -> &'static str {
        if self.as_str().starts_with('$') { "query" } else { "pointer" }
    }
}

#[cold]
fn too_many_matches(value: Cursor<'_>, limit: usize) -> Error {
    let message = format!("the matches in this value take more than the limit of {limit} bytes");
    Error::new(ErrorKind::ValueLimit, message)
        .at(value.position())
        .cured_by(Remedy::RaiseMaxValueLen)
}

/// The furthest that a query has come anywhere.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) enum Reach {
    #[default]
    Nothing,
    /// The first value that the most segments have led to.
    Value {
        followed: usize,
        offset: u64,
        kind: Kind,
    },
    Match,
}

impl Reach {
    /// Notes a value that comes after all that were noted before.
    #[inline]
    pub(crate) fn note(&mut self, followed: usize, describe: impl FnOnce() -> (u64, Kind)) {
        let is_further = match *self {
            Reach::Nothing => true,
            Reach::Value { followed: most, .. } => followed > most,
            Reach::Match => false,
        };
        if is_further {
            let (offset, kind) = describe();
            *self = Reach::Value { followed, offset, kind };
        }
    }

    /// Takes in what was noted of another part of the input.
    pub(crate) fn merge(&mut self, other: Reach) {
        *self = std::cmp::max_by_key(*self, other, |reach| match *reach {
            Reach::Nothing => None,
            Reach::Value { followed, offset, .. } => Some((followed, std::cmp::Reverse(offset))),
            Reach::Match => Some((usize::MAX, std::cmp::Reverse(0))),
        });
    }

    /// Says where the way of `query` ended, unless something has matched.
    pub(crate) fn explain(self, query: &Query) -> Option<String> {
        let (followed, kind) = match self {
            Reach::Nothing => return Some("the input has no values".into()),
            Reach::Value { followed, kind, .. } => (followed, kind),
            Reach::Match => return None,
        };
        let segment = query.segments().get(followed)?;
        let place = match query.as_str()[..segment.start].trim_end() {
            "" | "$" => "the top level",
            place => place,
        };
        let lack = match (&segment.selectors[..], kind) {
            (_, Kind::Null | Kind::Bool | Kind::Number | Kind::String) => format!("is {kind}"),
            _ if segment.is_descendant => {
                format!("has nothing for {}", query.segment_text(followed))
            }
            ([Selector::Name(key, _)], Kind::Object) => format!("has no key {key:?}"),
            ([Selector::Name(_, Some(index))], _) => format!("has no element {index}"),
            ([Selector::Name(..)], _) => "is an array, which takes an index or *".into(),
            ([Selector::Index(index)], Kind::Array) => format!("has no element {index}"),
            ([Selector::Index(_)], _) => "is an object, which takes a key or *".into(),
            ([Selector::Wildcard], _) => "is empty".into(),
            _ => format!("has nothing for {}", query.segment_text(followed)),
        };
        Some(format!("{place} {lack}"))
    }
}
