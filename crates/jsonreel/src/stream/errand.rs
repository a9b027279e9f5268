//! The part of a search that another thread can do.

use crate::document::Cursor;
use crate::error::Result;
use crate::query::{Match, PathStep, Progress, Query, Reach};
use crate::tape::Fragment;

/// Whole values, or members, that follow each other in one section of a fragment.
pub(crate) struct Run<'a> {
    pub fragment: &'a Fragment<'a>,
    pub section: usize,
    pub is_in_object: bool,
    pub count: usize,
    /// No value is longer.
    pub longest: usize,
}

impl<'a> Run<'a> {
    /// Its values, of which the first has this index if they are elements.
    #[inline]
    pub(super) fn children(
        &self,
        first: usize,
    ) -> impl Iterator<Item = (PathStep<'a>, Cursor<'a>)> {
        let (mut entries, is_in_object) = (self.fragment.values(self.section), self.is_in_object);
        (0..self.count).map_while(move |passed| {
            let step = match is_in_object {
                true => PathStep::Key(entries.next()?.text()),
                false => PathStep::Index(first.saturating_add(passed)),
            };
            Some((step, Cursor(entries.next()?)))
        })
    }
}

/// What is to be done with a run.
pub(crate) enum Errand {
    Nothing,
    /// Each value is a match: the parser has no search.
    Take,
    Search {
        query: Query,
        /// The index of the segment that applies to their container, and that of the first value
        /// in it; `None` if the query starts from each.
        parent: Option<(usize, usize)>,
    },
}

impl Errand {
    /// How many matches it has in `run`, if that is known beforehand.
    pub(crate) fn match_count(&self, run: &Run<'_>) -> Option<usize> {
        match self {
            Errand::Nothing => Some(0),
            Errand::Take => Some(run.count),
            Errand::Search { query, parent } => {
                let rest = &query.segments()[parent.map_or(0, |(segment, _)| segment)..];
                match (rest, parent) {
                    ([], None) => Some(run.count),
                    ([last], Some(_)) if last.takes_all() => Some(run.count),
                    _ => None,
                }
            }
        }
    }

    /// Gives `take` the matches. As on the stream, a value with an error gives none.
    pub(crate) fn run(
        &self,
        run: &Run<'_>,
        value_limit: usize,
        reach: &mut Reach,
        mut take: impl FnMut(Match<'_>),
    ) -> Result<()> {
        let (query, parent) = match self {
            Errand::Nothing => return Ok(()),
            Errand::Take => {
                run.children(0).for_each(|(_, value)| take(Match { value, step: None, query: 0 }));
                return Ok(());
            }
            Errand::Search { query, parent } => (query, *parent),
        };
        let mut matches = Vec::new();
        for (step, value) in run.children(parent.map_or(0, |(_, first)| first)) {
            let (progress, step) = match parent {
                Some((segment, _)) => (query.progress_at(segment, step), Some(step)),
                None => (Some(Progress::default()), None),
            };
            let Some(progress) = progress else { continue };
            if query.has_arrived(progress) {
                *reach = Reach::Match;
                take(Match { value, step, query: 0 });
                continue;
            }
            let keep = |step, value| matches.push(Match { value, step, query: 0 });
            query.search(progress, (step, value), value_limit, reach, keep)?;
            matches.drain(..).for_each(&mut take);
        }
        Ok(())
    }
}
