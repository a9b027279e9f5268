//! Queries: JSONPath and pointers, compiled once and run on the tape.
//!
//! - `syntax` reads a text into a `tree`, and `pattern` reads its regular expressions.
//! - `evaluate` runs a tree on a value that is whole, and `pick` the simplest trees sooner.
//! - `progress` lets a stream follow the segments that go in order, and run the rest on each value
//!   that they lead to.
#![cfg_attr(not(feature = "query"), allow(dead_code, reason = "pointers use part of the tree"))]

mod evaluate;
mod path;
#[cfg(feature = "query")]
mod pattern;
mod pick;
mod progress;
#[cfg(feature = "query")]
mod syntax;
mod tree;

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use self::evaluate::{Descent, Scope};
pub(crate) use self::path::KeptStep;
pub use self::path::{Match, PathStep};
pub(crate) use self::progress::{Progress, Reach};
use self::tree::{Findings, Segment, Selector};
use crate::document::Cursor;
use crate::error::{Error, Result};
use crate::pointer::Pointer;

/// A compiled query: JSONPath, as RFC 9535 defines it, or a pointer. A clone is cheap.
///
/// ```
/// # #[cfg(feature = "query")] {
/// let doc = jsonreel::Document::parse(r#"[{"id": 1, "mag": 6.5}, {"id": 2, "mag": 3}]"#)?;
/// let strong = jsonreel::Query::parse("$[?@.mag > 6].id")?;
/// for id in strong.matches(doc.root()) {
///     assert_eq!(id?.as_u8()?, 1);
/// }
/// # }
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Query(Arc<Compiled<Vec<Segment>>>);

#[derive(Clone)]
struct Compiled<T> {
    text: String,
    tree: T,
    findings: Findings,
}

#[cfg(feature = "query")]
impl<T> Compiled<T> {
    fn parse<'a>(
        text: &'a str,
        read: impl FnOnce(&mut syntax::Syntax<'a>) -> Result<T>,
    ) -> Result<Arc<Self>> {
        let mut syntax = syntax::Syntax::new(text)?;
        let tree = read(&mut syntax)?;
        Ok(Arc::new(Compiled { text: text.into(), tree, findings: syntax.findings }))
    }
}

impl Query {
    /// Reads JSONPath if `text` starts with `$`, and otherwise a
    /// [`wildcard_pointer`](Self::wildcard_pointer).
    ///
    /// # Errors
    ///
    /// As those two do.
    pub fn parse(text: &str) -> Result<Self> {
        #[cfg(feature = "query")]
        if text.starts_with('$') {
            return Query::json_path(text);
        } else if !text.is_empty() && !text.starts_with('/') {
            let hint = "JSONPath starts with '$', as in $.a[0], and a pointer with '/', as in /a/0";
            return Query::wildcard_pointer(text).map_err(|error| error.hinting(hint));
        }
        Query::wildcard_pointer(text)
    }

    /// Reads JSONPath.
    ///
    /// # Errors
    ///
    /// [`InvalidQuery`](crate::ErrorKind::InvalidQuery) or
    /// [`QueryLimit`](crate::ErrorKind::QueryLimit), with a position in `text`.
    #[cfg(feature = "query")]
    pub fn json_path(text: &str) -> Result<Self> {
        Compiled::parse(text, syntax::Syntax::whole_query).map(Query)
    }

    /// Reads a pointer in which a segment that is just `*` stands for every element or member.
    ///
    /// # Errors
    ///
    /// As [`Pointer::parse`].
    pub fn wildcard_pointer(text: &str) -> Result<Self> {
        Ok(Query::of_pointer(&Pointer::parse(text)?, true))
    }

    fn of_pointer(pointer: &Pointer, has_wildcards: bool) -> Self {
        let text = pointer.to_string();
        let segment = |((start, _), key): (_, &String)| match key.as_str() {
            "*" if has_wildcards => Segment::child(Selector::Wildcard, start),
            _ => Segment::child(Selector::Name(key.clone(), Pointer::index(key)), start),
        };
        let tree = text.match_indices('/').zip(pointer.segments()).map(segment).collect();
        Query(Arc::new(Compiled { text, tree, findings: Findings::default() }))
    }

    /// Whether it is made of single names and indexes, and so has at most one match in a value.
    pub fn is_singular(&self) -> bool {
        self.segments().iter().all(|segment| segment.singular().is_some())
    }

    /// The key that every match has, if the last segment names just one.
    ///
    /// ```
    /// assert_eq!(jsonreel::Query::parse("/users/*/name")?.last_key(), Some("name"));
    /// assert_eq!(jsonreel::Query::parse("/users/*")?.last_key(), None);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn last_key(&self) -> Option<&str> {
        match &self.segments().last()?.selectors[..] {
            [Selector::Name(key, None)] => Some(key),
            _ => None,
        }
    }

    /// The matches in `value`, which is the query's `$`, in the order of the RFC. Unless the query
    /// has a slice or goes deep, this allocates nothing.
    #[inline]
    pub fn matches<'q, 'a: 'q>(&'q self, value: Cursor<'a>) -> Matches<'q, 'a> {
        Matches { descent: Descent::new(self.segments(), 0, value), scope: Scope::new(value) }
    }

    /// Gives `each` the [`matches`](Self::matches) in `value`. This is the quicker way for a
    /// query of names, indexes and wildcards.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(r#"{"user": {"id": 7, "name": "Ada"}}"#)?;
    /// let (query, mut found) = (jsonreel::Query::parse("/user/id")?, Vec::new());
    /// query.for_each_match(doc.root(), |id| found.push(id.source()))?;
    /// assert_eq!(found, ["7"]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Only [`QueryLimit`](crate::ErrorKind::QueryLimit).
    #[inline]
    pub fn for_each_match<'a>(
        &self,
        value: Cursor<'a>,
        mut each: impl FnMut(Cursor<'a>),
    ) -> Result<()> {
        if pick::suffices_for(self.segments()) {
            pick::pick(self.segments(), value, &mut each);
            return Ok(());
        }
        self.matches(value).try_for_each(|found| found.map(&mut each))
    }

    #[inline]
    pub(crate) fn segments(&self) -> &[Segment] {
        &self.0.tree
    }

    /// How the segment with this index is written.
    fn segment_text(&self, index: usize) -> &str {
        let end = self.segments().get(index + 1).map_or(self.as_str().len(), |next| next.start);
        &self.as_str()[self.segments()[index].start..end]
    }

    /// Its key or index, if it is singular.
    pub(crate) fn segment_name(&self, index: usize) -> String {
        match self.segments()[index].singular() {
            Some(Selector::Name(key, _)) => key.clone(),
            Some(Selector::Index(index)) => index.to_string(),
            _ => self.segment_text(index).into(),
        }
    }

    /// The query for the children of its matches. Its text stays the same.
    pub(crate) fn with_wildcard(&self) -> Self {
        let mut compiled = Compiled::clone(&self.0);
        compiled.tree.push(Segment::child(Selector::Wildcard, compiled.text.len()));
        Query(Arc::new(compiled))
    }
}

/// Each segment is a key or an index, `*` too.
impl From<&Pointer> for Query {
    fn from(pointer: &Pointer) -> Self {
        Query::of_pointer(pointer, false)
    }
}

/// What stands after the `?` of a JSONPath filter, as a test of single values. A clone is cheap.
///
/// ```
/// let failed = jsonreel::Filter::parse("@.status >= 500 && @.user.country == 'NO'")?;
/// let record = jsonreel::Document::parse(r#"{"status": 503, "user": {"country": "NO"}}"#)?;
/// assert!(failed.test(record.root())?);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[cfg(feature = "query")]
#[derive(Clone)]
pub struct Filter(Arc<Compiled<tree::Test>>);

#[cfg(feature = "query")]
impl Filter {
    /// Reads a logical expression.
    ///
    /// # Errors
    ///
    /// As [`Query::json_path`].
    pub fn parse(text: &str) -> Result<Self> {
        Compiled::parse(text, syntax::Syntax::whole_test).map(Filter)
    }

    /// Whether `value` passes. It is both the `@` and the `$`.
    ///
    /// # Errors
    ///
    /// Only [`QueryLimit`](crate::ErrorKind::QueryLimit).
    #[inline]
    pub fn test(&self, value: Cursor<'_>) -> Result<bool> {
        Scope::new(value).test(&self.0.tree, value)
    }

    /// The keys of the value that it reads, perhaps with repeats; `None` if it may read any.
    pub fn keys(&self) -> Option<Vec<&str>> {
        self.0.findings.root_keys.iter().map(Option::as_deref).collect()
    }
}

/// What both kinds of compiled text have.
macro_rules! compiled_text {
    ($name:ident) => {
        impl $name {
            /// The text that it was made from.
            pub fn as_str(&self) -> &str {
                &self.0.text
            }

            /// Why it may not do what its author meant: it has a pattern that is not an I-Regexp,
            /// which the RFC makes no error, but a test that always fails.
            pub fn warning(&self) -> Option<&Error> {
                self.0.findings.warning.as_ref()
            }
        }

        impl std::str::FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                $name::parse(text)
            }
        }

        /// As their texts.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.as_str() == other.as_str()
            }
        }

        impl Eq for $name {}

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.as_str()).finish()
            }
        }
    };
}

compiled_text!(Query);
#[cfg(feature = "query")]
compiled_text!(Filter);

/// The iterator of [`Query::matches`]. Its only error is
/// [`QueryLimit`](crate::ErrorKind::QueryLimit), which is its last item.
pub struct Matches<'q, 'a> {
    descent: Descent<'q, 'a>,
    scope: Scope<'q>,
}

impl<'q, 'a: 'q> Matches<'q, 'a> {
    /// The way to the match that was returned last.
    #[inline]
    pub fn steps(&self) -> &[PathStep<'q>] {
        &self.descent.steps
    }

    /// Gives each match after its normalized path, such as `$['users'][3]`.
    pub fn with_paths(
        mut self,
    ) -> impl Iterator<Item = Result<(String, Cursor<'a>)>> + use<'q, 'a> {
        std::iter::from_fn(move || {
            let (found, steps) = (self.next()?, self.steps().iter().map(PathStep::to_string));
            Some(found.map(|value| (["$".into()].into_iter().chain(steps).collect(), value)))
        })
    }
}

impl<'q, 'a: 'q> Iterator for Matches<'q, 'a> {
    type Item = Result<Cursor<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.descent.next(&mut self.scope).transpose()
    }
}

impl<'q, 'a: 'q> FusedIterator for Matches<'q, 'a> {}

impl fmt::Debug for Matches<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("steps", &self.descent.steps).finish_non_exhaustive()
    }
}
