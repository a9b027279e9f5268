//! The calls of a [`PushParser`] that answer queries.

use std::task::Poll;

use super::errand::{Errand, Run};
use super::push::PushParser;
use super::search::{Search, Stop, small};
use super::selection::Selection;
use super::step::{Step, Unfinished, poll};
use super::task::Task;
use crate::document::Kind;
use crate::error::Result;
use crate::query::{Match, Reach};

/// What [`PushParser::next_match_or_large`] or [`PushParser::next_value_or_large`] has come to.
#[derive(Clone, Copy, Debug)]
pub enum Found<'a> {
    /// A match that is whole.
    Whole(Match<'a>),
    /// The parser stands just before an array, object or string of over 1 MiB.
    Large(Kind),
}

impl PushParser {
    /// Says what [`next_match`](Self::next_match) is to look for, from where the parser stands.
    pub fn select(&mut self, selection: impl Into<Selection>) {
        self.search = Some(Search::new(selection.into(), &self.walker));
    }

    /// The next match of what has been [selected](Self::select); `None` at the end.
    #[inline]
    pub fn next_match(&mut self) -> Result<Poll<Option<Match<'_>>>> {
        Ok(poll(self.step_match(false))?.map(|found| self.matched(found)))
    }

    /// Like [`next_match`](Self::next_match), but it stops before a large match that it need not
    /// hold. Read that value with any calls; what you leave of it is skipped.
    #[inline]
    pub fn next_match_or_large(&mut self) -> Result<Poll<Option<Found<'_>>>> {
        self.next_found(true)
    }

    /// Like [`next_value`](Self::next_value), but a large value stays next, to be read in steps.
    pub fn next_value_or_large(&mut self) -> Result<Poll<Option<Found<'_>>>> {
        match poll(self.step_large_value())? {
            Poll::Ready(None) => {
                let whole = |value| Found::Whole(Match { value, step: None, query: 0 });
                Ok(self.next_value()?.map(|value| value.map(whole)))
            }
            large => Ok(large.map(|kind| kind.map(Found::Large))),
        }
    }

    #[inline]
    pub(crate) fn next_found(&mut self, stops_at_large: bool) -> Result<Poll<Option<Found<'_>>>> {
        if stops_at_large && self.search.is_none() {
            return self.next_value_or_large();
        }
        let step = poll(self.step_match(stops_at_large))?;
        Ok(step.map(|found| match self.search.as_ref().map(|search| search.stop) {
            Some(Stop::Before(kind, _)) => Some(Found::Large(kind)),
            _ => self.matched(found).map(Found::Whole),
        }))
    }

    fn step_large_value(&mut self) -> Step<Option<Kind>> {
        self.finish_task()?;
        self.walker.expect_value()?;
        self.walker.large_value(small(&self.walker))
    }

    /// If one query was selected and nothing has matched so far: where its way ended, such as
    /// `$.films has no element 7`.
    pub fn why_no_match(&self) -> Option<String> {
        let search = self.search.as_ref()?;
        let [query] = &search.selection.queries[..] else { return None };
        search.reach.explain(query)
    }

    /// Whether what has been [selected](Self::select) has been looked for in any value. If not,
    /// the input so far is empty, or has only [skipped lines](crate::Options::skip_bad_lines).
    pub fn has_searched(&self) -> bool {
        self.search.as_ref().is_some_and(|search| !matches!(search.reach, Reach::Nothing))
    }

    #[inline]
    pub(crate) fn step_match(&mut self, stops_at_large: bool) -> Step<bool> {
        self.finish_task()?;
        let Some(search) = &mut self.search else { return self.walker.value() };
        let outcome = search.advance(&mut self.walker, stops_at_large);
        if matches!(outcome, Err(Unfinished::NeedsInput)) {
            self.task = search.hand_over_string(&self.walker).map(Task::Skip);
        }
        outcome
    }

    #[inline]
    pub(crate) fn matched(&self, found: bool) -> Option<Match<'_>> {
        match &self.search {
            Some(search) => search.found(self.window()),
            None => self.value(found).map(|value| Match { value, step: None, query: 0 }),
        }
    }
}

/// What reading on several threads needs besides.
impl PushParser {
    pub(crate) fn selection(&self) -> Option<&Selection> {
        self.search.as_ref().map(|search| &search.selection)
    }

    pub(crate) fn reach(&mut self) -> Option<&mut Reach> {
        self.search.as_mut().map(|search| &mut search.reach)
    }

    /// What another thread must do with a run that starts at the end of the input so far, if the
    /// parser has taken all before it, and need not see the run itself.
    pub(crate) fn errand_for(&self, run: &Run<'_>) -> Option<Errand> {
        if self.has_task() || self.window().frontier().depth() != self.depth() {
            return None;
        }
        let fits = !run.is_in_object && run.longest <= self.options().value_limit();
        match &self.search {
            Some(search) => search.errand_for(&self.walker, run),
            None => fits.then_some(Errand::Take),
        }
    }

    /// Moves the grammar, and the search, to after that run. One value stands in for them all.
    pub(crate) fn pass_run(&mut self, run: &Run<'_>) {
        self.feed(if run.is_in_object { br#""":0 "# } else { b"0 " });
        while let Ok(Some(_)) = self.walker.wait_for_entry(false) {
            self.walker.pass();
        }
        if let Some(search) = &mut self.search {
            search.pass_run(&self.walker, run.count);
        }
    }
}
