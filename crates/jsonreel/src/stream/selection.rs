//! What a stream is to look for.

use crate::document::{Cursor, Kind};
use crate::error::Error;
use crate::options::Framing;
use crate::pointer::Pointer;
use crate::query::Query;

/// The queries that a stream answers in one pass: see [`select`](crate::StreamReader::select).
/// A `&Query` converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Selection {
    pub(super) queries: Vec<Query>,
    pub(super) goal: Goal,
    is_patient: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Goal {
    Matches,
    /// The matches of a path and a wildcard. The path must lead to a container of this kind.
    Children(Kind),
    /// The place just before the match of a path, which must have one.
    Place,
    /// The error of a pointer that a call had no other way to report.
    Error(Error),
}

impl Selection {
    /// Several queries. Each one's matches come in their order, mixed with those of the others.
    pub fn all(queries: impl IntoIterator<Item = Query>) -> Self {
        Selection { queries: Vec::from_iter(queries), goal: Goal::Matches, is_patient: false }
    }

    /// The elements or members of the `container` that `path` leads to.
    ///
    /// If `path` has only keys and indexes from the front, a value in which it leads to no such
    /// container is an error, of the kind [`NotFound`](crate::ErrorKind::NotFound) or
    /// [`WrongType`](crate::ErrorKind::WrongType), after which the stream goes on. Otherwise this
    /// is `path` with a wildcard at its end.
    pub fn children(path: &Query, container: Kind) -> Self {
        let is_plain =
            path.is_singular() && path.segments().iter().all(|s| s.goes_in_order(Kind::Array));
        let goal = if is_plain { Goal::Children(container) } else { Goal::Matches };
        Selection { goal, ..Selection::all([path.with_wildcard()]) }
    }

    /// Waits for every container of up to 1 MiB to be whole, as with [`Framing::Lines`]. Matches
    /// then come later, but a repeated key in such a container is never an error.
    pub fn patient(self) -> Self {
        Selection { is_patient: true, ..self }
    }

    pub(crate) fn elements_at(pointer: &str) -> Self {
        match Pointer::parse(pointer) {
            Ok(pointer) => Selection::children(&Query::from(&pointer), Kind::Array),
            Err(error) => Selection { goal: Goal::Error(error), ..Selection::all([]) },
        }
    }

    pub(super) fn place_of(pointer: &Pointer) -> Self {
        Selection { goal: Goal::Place, ..Selection::all([pointer.into()]) }
    }

    /// Whether it is an error if the path leads nowhere.
    pub(super) fn is_strict(&self) -> bool {
        !matches!(self.goal, Goal::Matches)
    }

    /// How many segments of a query enter a container without waiting to see whether it is small:
    /// those up to the first that takes many children, so that these come as they arrive.
    pub(super) fn eager_segments(&self, query: usize, framing: Framing) -> usize {
        let segments = self.queries[query].segments();
        if self.is_strict() {
            return segments.len();
        }
        let first_plural = segments.iter().position(|segment| segment.singular().is_none());
        first_plural
            .filter(|_| !self.is_patient && framing != Framing::Lines)
            .map_or(0, |at| at + 1)
    }

    /// Whether following the first `eager` segments of the only query into `value` meets no error,
    /// so that searching it whole gives the same.
    pub(super) fn is_smooth(&self, eager: usize, mut value: Cursor<'_>) -> bool {
        for segment in &self.queries[0].segments()[..eager] {
            let Some(selector) = segment.singular() else { break };
            let mut followed = value.0.members().filter(|(key, _)| segment.names(key.text()));
            match selector.child(value) {
                _ if followed.nth(1).is_some() => return false,
                Some((_, child)) => value = child,
                None => return !self.is_strict(),
            }
        }
        !matches!(self.goal, Goal::Children(kind) if kind != value.kind())
    }
}

impl From<&Query> for Selection {
    fn from(query: &Query) -> Self {
        Selection::all([query.clone()])
    }
}
