//! Following queries through a stream: the one walk behind matches, rows at a pointer and seeks.
//!
//! At each value it knows how far each query has come, and so whether to skip the value, to enter
//! it, or to hold it whole for the rest of the query. That choice depends on the input alone, never
//! on how much of it has arrived, so matches and errors do not either.

use std::fmt::Display;

use smallvec::SmallVec;

use super::errand::{Errand, Run};
use super::event::Event;
use super::selection::{Goal, Selection};
use super::step::{Step, Unfinished};
use super::walker::{Extent, Place, Skip, Walker};
use crate::document::{Cursor, Kind};
use crate::error::{Error, ErrorKind, Remedy};
use crate::query::{KeptStep, Match, PathStep, Progress, Query, Reach};
use crate::tape::{Spot, Window};

/// A container of up to this size is searched whole, unless it is entered at once.
pub(crate) const SMALL: usize = 1 << 20;

pub(crate) struct Search {
    pub(super) selection: Selection,
    /// For each query, its [eager segments](Selection::eager_segments).
    eager: Vec<usize>,
    /// The depth and place of the values that the queries start from, once it has begun.
    start: Option<(usize, Place)>,
    /// The containers that have been entered, outermost first, and the keys that they are at.
    entered: Vec<Entered>,
    keys: String,
    /// Whether `arrivals` is about the value that is next, or is being skipped.
    is_at_value: bool,
    /// The queries that lead to that value.
    arrivals: SmallVec<[(usize, Progress); 2]>,
    skip: Option<Skip>,
    /// The matches in the value that is next, which the window has marked, and their keys.
    held: Vec<(usize, Option<KeptStep>)>,
    held_keys: String,
    pub(super) stop: Stop,
    pub(super) reach: Reach,
}

struct Entered {
    kind: Kind,
    tracks: SmallVec<[Track; 2]>,
    /// How many elements have been arrived at.
    begun: usize,
    key_start: usize,
}

/// A query that applies one of its segments to the children of a container.
struct Track {
    query: usize,
    segment: usize,
    /// Whether it has gone to the child that the segment names.
    has_followed: bool,
}

/// Where a search has stopped.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// Nowhere yet, at the end, or at the place that was sought.
    Clear,
    /// After a value that is a match of this query.
    After(usize),
    /// At the held match with this index.
    Held(usize),
    /// Before a large match, with the reader at this offset.
    Before(Kind, u64),
}

impl Search {
    pub(super) fn new(selection: Selection, walker: &Walker) -> Box<Self> {
        let eager = |query| selection.eager_segments(query, walker.producer.options.framing);
        Box::new(Search {
            eager: (0..selection.queries.len()).map(eager).collect(),
            selection,
            start: None,
            entered: Vec::new(),
            keys: String::new(),
            is_at_value: false,
            arrivals: SmallVec::new(),
            skip: None,
            held: Vec::new(),
            held_keys: String::new(),
            stop: Stop::Clear,
            reach: Reach::Nothing,
        })
    }

    /// Moves to the next stop. Returns whether it is at a match, or before a large one.
    #[inline]
    pub(super) fn advance(&mut self, walker: &mut Walker, stops_at_large: bool) -> Step<bool> {
        match std::mem::replace(&mut self.stop, Stop::Clear) {
            Stop::Held(index) if walker.window().marked(index + 1).is_some() => {
                self.stop = Stop::Held(index + 1);
                return Ok(true);
            }
            Stop::Held(index) if walker.window().marked(index).is_some() => _ = walker.take_value(),
            Stop::Before(_, offset) => self.pass_large(walker, offset),
            _ => {}
        }
        let stop = self.walk(walker, stops_at_large);
        if !matches!(stop, Ok(Stop::After(_))) {
            // What was skipped last may be a string that has been cut, which must not be shown.
            walker.set_span(walker.span());
        }
        self.stop = stop?;
        Ok(!matches!(self.stop, Stop::Clear))
    }

    /// The match that it has stopped at.
    #[inline]
    pub(super) fn found<'a>(&'a self, window: &'a Window) -> Option<Match<'a>> {
        let (query, step, value) = match self.stop {
            Stop::After(query) => (query, last_step(&self.entered, &self.keys), window.last()?),
            Stop::Held(index) => {
                let (query, step) = self.held.get(index)?;
                (
                    *query,
                    step.as_ref().map(|step| step.among(&self.held_keys)),
                    window.marked(index)?,
                )
            }
            Stop::Clear | Stop::Before(..) => return None,
        };
        Some(Match { value: Cursor(value), step, query })
    }

    #[inline]
    fn walk(&mut self, walker: &mut Walker, stops_at_large: bool) -> Step<Stop> {
        let (start_depth, start_place) = match self.start {
            Some(start) => start,
            None => self.begin(walker)?,
        };
        loop {
            let stop = if let Some(skip) = &mut self.skip {
                let was_value = skip.run(walker)?;
                (self.skip, self.is_at_value) = (None, false);
                if was_value { None } else { self.leave(walker)? }
            } else if walker.depth() != start_depth + self.entered.len() {
                let hint = "between matches, make no other call that reads";
                return Err(walker.misuse("the reader has left the query's way", hint));
            } else if walker.place() != Place::Key {
                if !self.is_at_value {
                    self.arrive();
                }
                self.take_value(walker, stops_at_large)?
            } else if self.entered.is_empty() && start_place == Place::MemberValue {
                Some(Stop::Clear)
            } else {
                self.take_key(walker)?
            };
            if let Some(stop) = stop {
                return Ok(stop);
            }
        }
    }

    #[cold]
    fn begin(&mut self, walker: &Walker) -> Step<(usize, Place)> {
        if let Goal::Error(error) = &self.selection.goal {
            return Err(error.clone().into());
        }
        walker.expect_value()?;
        Ok(*self.start.insert((walker.depth(), walker.place())))
    }

    /// Works out which queries lead to the value that is next.
    #[inline]
    fn arrive(&mut self) {
        self.is_at_value = true;
        self.arrivals.clear();
        let queries = &self.selection.queries;
        let Some(container) = self.entered.last_mut() else {
            return self
                .arrivals
                .extend((0..queries.len()).map(|query| (query, Progress::default())));
        };
        container.begun = container.begun.saturating_add(1);
        let step = container.step(&self.keys);
        for &Track { query, segment, .. } in &container.tracks {
            if let Some(progress) = queries[query].progress_at(segment, step) {
                self.arrivals.push((query, progress));
            }
        }
    }

    fn take_key(&mut self, walker: &mut Walker) -> Step<Option<Stop>> {
        walker.wait_for_entry(false)?;
        let (Some(Event::Key(key)), Some(container)) =
            (walker.take_event(), self.entered.last_mut())
        else {
            return self.leave(walker);
        };
        self.keys.truncate(container.key_start);
        self.keys.push_str(key);
        let (key, mut repeating) = (&self.keys[container.key_start..], None);
        for track in &mut container.tracks {
            if self.selection.queries[track.query].segments()[track.segment].names(key) {
                repeating = repeating.or(track.has_followed.then_some(track.query));
                track.has_followed = true;
                if matches!(self.selection.goal, Goal::Place) {
                    walker.follow(key);
                }
            }
        }
        self.is_at_value = false;
        let Some(query) = repeating else { return Ok(None) };
        let error = walker.repeated_key(key, self.selection.queries[query].noun());
        if self.selection.is_strict() {
            self.skip = Some(Skip::new(walker));
            return Err(error.hinting("a stream follows only the first").into());
        }
        let hint = "only its last value counts, but the first has been searched already; put * in \
                    its place to search them all";
        Err(error.hinting(hint).into())
    }

    /// Skips, enters or holds the value that is next, or else consumes a closing bracket.
    #[inline]
    fn take_value(&mut self, walker: &mut Walker, stops_at_large: bool) -> Step<Option<Stop>> {
        let queries = &self.selection.queries;
        match self.arrivals[..] {
            [] => {
                self.skip_value(walker);
                Ok(None)
            }
            [(query, progress)] if queries[query].has_arrived(progress) => {
                self.take_match(walker, query, stops_at_large)
            }
            _ if self.arrivals.iter().any(|&(query, at)| queries[query].needs_value(at)) => {
                self.hold(walker)
            }
            _ => self.go_through(walker),
        }
    }

    #[inline]
    fn skip_value(&mut self, walker: &mut Walker) {
        self.is_at_value = !walker.take_value();
        self.skip = self.is_at_value.then(|| Skip::new(walker));
    }

    #[inline]
    fn take_match(
        &mut self,
        walker: &mut Walker,
        query: usize,
        stops_at_large: bool,
    ) -> Step<Option<Stop>> {
        if matches!(self.selection.goal, Goal::Place) {
            let is_in_array = !self.entered.is_empty() && walker.place() == Place::Element;
            if !is_in_array || walker.wait_for_entry(false)?.is_some_and(|word| !word.is_end()) {
                return Ok(Some(Stop::Clear));
            }
        }
        let stop = if stops_at_large && let Some(kind) = walker.large_value(small(walker))? {
            Stop::Before(kind, walker.span().end)
        } else if walker.wait_for_value(Spot::Next)? && walker.take_value() {
            Stop::After(query)
        } else {
            return self.leave(walker);
        };
        (self.is_at_value, self.reach) = (false, Reach::Match);
        Ok(Some(stop))
    }

    /// Skips what the caller has left of a large match.
    #[cold]
    fn pass_large(&mut self, walker: &Walker, offset: u64) {
        let depth = self.start.map_or(0, |(depth, _)| depth) + self.entered.len();
        if walker.span().end == offset || walker.depth() > depth {
            self.skip = Some(Skip::begun(depth, offset));
        }
    }

    /// Waits for all of the value, and runs the rest of each query on it.
    #[inline]
    fn hold(&mut self, walker: &mut Walker) -> Step<Option<Stop>> {
        if !walker.wait_for_value(Spot::Next).map_err(|refusal| self.blame_query(refusal))? {
            return self.leave(walker);
        }
        self.is_at_value = false;
        self.held.clear();
        self.held_keys.clear();
        let Search { selection, entered, keys, arrivals, held, held_keys, reach, .. } = self;
        let (step, limit) = (last_step(entered, keys), walker.producer.options.value_limit());
        let searched = walker.producer.window.mark_inside(|value, mark| {
            arrivals.iter().try_for_each(|&(query, progress)| {
                let start = (step, Cursor(value));
                selection.queries[query].search(progress, start, limit, reach, |step, found| {
                    mark(found.0);
                    held.push((query, step.map(|step| KeptStep::new(step, held_keys))));
                })
            })
        });
        if searched.is_ok() && !self.held.is_empty() {
            // The value stays unread, so that more input cannot push it out of the window.
            return Ok(Some(Stop::Held(0)));
        }
        walker.take_value();
        Ok(searched.map(|()| None)?)
    }

    /// Says why a value that is no match was held, if it has proved too long.
    fn blame_query(&self, unfinished: Unfinished) -> Unfinished {
        match unfinished {
            Unfinished::Error(error)
                if error.kind() == ErrorKind::ValueLimit && error.bad_line().is_none() =>
            {
                let message = format!("{}, and the query needs it whole", error.message());
                let refusal = Error::new(error.kind(), message).cured_by(Remedy::RaiseMaxValueLen);
                refusal.at(error.position()).into()
            }
            other => other,
        }
    }

    /// Deals with a value in which the queries look for children.
    fn go_through(&mut self, walker: &mut Walker) -> Step<Option<Stop>> {
        let is_strict = self.selection.is_strict();
        let kind = match walker.wait_for_entry(false) {
            // It may be of any size.
            Err(Unfinished::NeedsInput) if !is_strict && walker.is_in_string() => Kind::String,
            entry => match entry? {
                Some(word) if !word.is_end() => Kind::of(word),
                end if self.entered.is_empty() && matches!(self.selection.goal, Goal::Place) => {
                    let found =
                        if end.is_some() { "a closing bracket" } else { "the end of the input" };
                    return Err(self.not_found(walker, 0, found));
                }
                _ => {
                    walker.take_event();
                    return self.leave(walker);
                }
            },
        };
        self.reach.note(self.arrivals[0].1.segment, || (walker.span().end, kind));
        if is_strict {
            self.check_way(walker, kind)?;
        }
        let queries = &self.selection.queries;
        let is_eager = |&(query, at): &(usize, Progress)| at.segment < self.eager[query];
        if !matches!(kind, Kind::Array | Kind::Object) {
            self.skip_value(walker);
        } else if self.arrivals.iter().any(|&(query, at)| queries[query].needs_container(at, kind))
            || !self.arrivals.iter().any(is_eager)
                && walker.measure(small(walker))? == Extent::Small
        {
            return self.hold(walker);
        } else {
            walker.take_event();
            let track = |&(query, at): &(usize, Progress)| Track {
                query,
                segment: at.segment,
                has_followed: false,
            };
            let tracks = self.arrivals.iter().map(track).collect();
            self.entered.push(Entered { kind, tracks, begun: 0, key_start: self.keys.len() });
            self.is_at_value = false;
        }
        Ok(None)
    }

    /// Goes on after a closing bracket, or stops at the end.
    fn leave(&mut self, walker: &Walker) -> Step<Option<Stop>> {
        self.is_at_value = false;
        let Some(container) = self.entered.pop() else {
            self.start = None;
            return Ok(Some(Stop::Clear));
        };
        self.keys.truncate(container.key_start);
        let Track { segment, has_followed, .. } = container.tracks[0];
        if self.selection.is_strict()
            && !has_followed
            && self.path().segments()[segment].singular().is_some()
        {
            return Err(self.not_found(walker, segment, container.kind));
        }
        Ok(None)
    }

    /// Lets go of a skip that is in a string, for the parser to finish before any other call.
    pub(super) fn hand_over_string(&mut self, walker: &Walker) -> Option<Skip> {
        self.skip.as_ref().filter(|_| walker.is_in_string())?;
        if self.skip.take_if(|skip| skip.depth == walker.depth()).is_some() {
            self.is_at_value = false;
        }
        Some(Skip::new(walker))
    }
}

/// The errors of a path that must lead somewhere.
impl Search {
    fn path(&self) -> &Query {
        &self.selection.queries[0]
    }

    /// Fails, and will go on after the next value, if the path cannot go through that.
    fn check_way(&mut self, walker: &Walker, kind: Kind) -> Step<()> {
        if let Some(container) = self.entered.last_mut() {
            container.tracks[0].has_followed = true;
        }
        let (path, segment) = (self.path(), self.arrivals[0].1.segment);
        let is_scalar = !matches!(kind, Kind::Array | Kind::Object);
        let is_last = segment + 1 == path.segments().len();
        let error = match self.selection.goal {
            Goal::Children(wanted) if is_last && kind != wanted || is_scalar && segment == 0 => {
                let (noun, text) = (path.noun(), path.as_str());
                let message = match text {
                    "" => format!("expected {wanted} at the top level, found {kind}"),
                    _ => format!("expected {wanted} for {noun} {text:?}, found {kind}"),
                };
                let position = walker.window().upcoming().map(|value| value.position());
                Error::new(ErrorKind::WrongType, message).at(position).into()
            }
            _ if is_scalar => self.not_found(walker, segment, kind),
            _ => return Ok(()),
        };
        self.skip = Some(Skip::new(walker));
        Err(error)
    }

    #[cold]
    fn not_found(&self, walker: &Walker, segment: usize, searched: impl Display) -> Unfinished {
        let (noun, text) = (self.path().noun(), self.path().as_str());
        let name = self.path().segment_name(segment);
        let message = format!("{noun} {text:?} matches nothing: no {name:?} in {searched}");
        Error::new(ErrorKind::NotFound, message).at(walker.position()).into()
    }
}

/// What reading on several threads needs.
impl Search {
    /// What another thread must do with a run of values that are next, if it can stand in for this
    /// search. It must be between values.
    pub(super) fn errand_for(&self, walker: &Walker, run: &Run<'_>) -> Option<Errand> {
        let (limit, queries) = (walker.producer.options.value_limit(), &self.selection.queries);
        if walker.depth() > self.start?.0 + self.entered.len() {
            return Some(Errand::Nothing);
        }
        let [query] = &queries[..] else { return None };
        let parent = match self.entered.last() {
            Some(container) => {
                let (index, first) =
                    (container.tracks[0].segment, container.begun - usize::from(self.is_at_value));
                let segment = &query.segments()[index];
                if !segment.takes_many(container.kind) {
                    let is_wanted = run.children(first).any(|(step, _)| segment.takes(step));
                    return (!is_wanted).then_some(Errand::Nothing);
                }
                Some((index, first))
            }
            None => {
                let is_smooth = |(_, value)| self.selection.is_smooth(self.eager[0], value);
                let needs_no_check = self.eager[0] == 0;
                (!run.is_in_object && (needs_no_check || run.children(0).all(is_smooth)))
                    .then_some(None)?
            }
        };
        let is_last = parent.map_or(0, |(index, _)| index + 1) == query.segments().len();
        let is_entered = |(index, _): (usize, _)| query.segments()[index].is_descendant;
        let longest =
            if is_last && !parent.is_some_and(is_entered) { limit } else { small(walker) };
        (run.longest <= longest).then(|| Errand::Search { query: query.clone(), parent })
    }

    /// Goes on after a run of so many values.
    pub(super) fn pass_run(&mut self, walker: &Walker, count: usize) {
        if self.start.is_some_and(|(depth, _)| walker.depth() == depth + self.entered.len()) {
            if let Some(container) = self.entered.last_mut() {
                container.begun =
                    (container.begun - usize::from(self.is_at_value)).saturating_add(count);
            }
            (self.skip, self.is_at_value) = (None, false);
        }
    }
}

impl Entered {
    /// The step to the child that it is at.
    #[inline]
    fn step<'a>(&self, keys: &'a str) -> PathStep<'a> {
        match self.kind {
            Kind::Object => PathStep::Key(&keys[self.key_start..]),
            _ => PathStep::Index(self.begun - 1),
        }
    }
}

#[inline]
fn last_step<'a>(entered: &[Entered], keys: &'a str) -> Option<PathStep<'a>> {
    entered.last().map(|container| container.step(keys))
}

pub(super) fn small(walker: &Walker) -> usize {
    SMALL.min(walker.producer.options.value_limit())
}
