//! The job of folding records: the leader searches in order, and leaves runs of values to others.

use std::ops::Range;
use std::task::Poll;

use memchr::{memchr, memrchr};

use super::pieces::{FEED_LEN, Flow, Job, Leader, Piece};
use crate::document::{Cursor, Document, Kind};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::query::{KeptStep, Match, Reach};
use crate::stream::{Errand, Found, PushParser, Run, SMALL, Selection};
use crate::tape::{Fragment, Tape};
use crate::threads::guess::Guess;

/// Makes one output of the records that end in one piece: see [`Records::fold`](super::Records::fold).
///
/// Each thread has a clone. Pieces depend on the bytes alone, so the outputs are the same for any
/// number of threads. A fold may run ahead of the outputs that have been taken, but it is given
/// each record once, and nothing from after a fault in the JSON.
pub trait Fold: Clone + Send {
    /// What is made of one piece.
    type Output: Send;

    /// Takes the next record, or the error of a [skipped line](Options::skip_bad_lines).
    fn record(&mut self, record: Result<Cursor<'_>>);

    /// Takes the next record, with the key or index that it has in its container.
    #[inline]
    fn matched(&mut self, found: Match<'_>) {
        self.record(Ok(found.value));
    }

    /// Ends a piece of which something was taken.
    fn end_piece(&mut self) -> Self::Output;
}

/// When the leader is to stop early, and whether it has.
#[derive(Debug)]
pub(super) struct Quota {
    /// How many more records are wanted, if not all.
    pub left: Option<u64>,
    pub longest_wait: u64,
    pub stops_at_large: bool,
    pub is_stopped: bool,
    /// The kind of the large record that it has stopped before.
    pub large: Option<Kind>,
}

impl Quota {
    pub(super) fn unlimited() -> Self {
        let (left, stops_at_large, is_stopped, large) = Default::default();
        Quota { left, longest_wait: u64::MAX, stops_at_large, is_stopped, large }
    }
}

/// What has come of one piece.
pub(super) struct Folded<T> {
    pub output: Option<T>,
    /// An error of the query in what the leader has skipped. It comes after the output.
    pub fault: Option<Error>,
    pub reach: Reach,
}

/// The whole values or members directly inside one section of a guess.
#[derive(Clone, Default)]
pub(super) struct Survey {
    section: usize,
    count: usize,
    span: Range<usize>,
    longest: usize,
}

impl Survey {
    /// It measures the values only if the fragment is longer than `short`.
    fn of(fragment: &Fragment<'_>, section: usize, short: usize) -> Option<Self> {
        let (mut entries, whole) = (fragment.values(section), fragment.span().len());
        let start = fragment.values(section).next()?.span().start;
        let is_in_object = fragment.sections()[section].closer == b'}';
        let (mut count, mut last, mut longest) = (0, None, if whole <= short { whole } else { 0 });
        while let Some(value) = entries.nth(is_in_object.into()) {
            (count, last) = (count + 1, Some(value));
            if whole > short {
                longest = longest.max(value.span().len());
            }
        }
        Some(Survey { section, count, span: start..last?.span().end, longest })
    }

    fn run<'a>(&self, fragment: &'a Fragment<'a>) -> Run<'a> {
        let Survey { section, count, longest, .. } = *self;
        let is_in_object = fragment.sections()[section].closer == b'}';
        Run { fragment, section, is_in_object, count, longest }
    }
}

pub(super) enum Skipped {
    Run(Survey, Errand, Copies),
    /// Whole lines, some of which may be bad.
    Lines(Range<usize>, Option<Selection>),
}

/// The matches that the leader finds after a run, which wait for those in the run.
#[derive(Default)]
pub(super) struct Copies {
    matches: Vec<(Document<'static>, Option<KeptStep>, usize)>,
    keys: String,
}

pub(super) struct Folding<F> {
    fold: F,
    options: Options,
    has_folded: bool,
    is_mid_piece: bool,
    surveys: Vec<Survey>,
    /// Present while the leader reads on after a run.
    copies: Option<Copies>,
    fault: Option<Error>,
    reach: Reach,
}

impl<F: Clone> Clone for Folding<F> {
    fn clone(&self) -> Self {
        Folding::new(self.fold.clone(), self.options)
    }
}

impl<F> Folding<F> {
    pub(super) fn new(fold: F, options: Options) -> Self {
        let (has_folded, is_mid_piece, surveys, copies, fault, reach) = Default::default();
        Folding { fold, options, has_folded, is_mid_piece, surveys, copies, fault, reach }
    }
}

impl<F: Fold> Folding<F> {
    /// The length of the longest record that is not large.
    fn small(&self) -> usize {
        SMALL.min(self.options.value_limit())
    }

    /// Folds records until there is none or the quota says to stop.
    fn fold_ready(&mut self, parser: &mut PushParser, quota: &mut Quota) -> Result<Poll<()>> {
        let may_be_large = quota.stops_at_large && parser.unconsumed_len() > self.small() as u64;
        while quota.left != Some(0) {
            match (parser.next_found(may_be_large), &mut self.copies) {
                (Ok(Poll::Ready(Some(Found::Large(kind)))), _) => {
                    quota.large = Some(kind);
                    break;
                }
                (Ok(Poll::Ready(Some(Found::Whole(found)))), None) => self.fold.matched(found),
                (Ok(Poll::Ready(Some(Found::Whole(found)))), Some(Copies { matches, keys })) => {
                    let Match { value, step, query } = found;
                    let copy = Document(Tape::copy_of(value.0).starting_at(value.position()));
                    matches.push((copy, step.map(|step| KeptStep::new(step, keys)), query));
                }
                (Ok(end), _) => return Ok(end.map(drop)),
                (Err(skipped), _) if skipped.bad_line().is_some() => {
                    self.has_folded = true;
                    self.fold.record(Err(skipped));
                    continue;
                }
                (Err(fault), _) => return Err(fault),
            }
            self.has_folded |= self.copies.is_none();
            quota.left = quota.left.map(|left| left - 1);
        }
        Ok(Poll::Ready(()))
    }

    fn skip_run(&mut self, leader: &mut Leader<Quota>, piece: &mut Piece<'_>) -> Option<Skipped> {
        leader.confirm(self, piece)?;
        // Each container that is open inside a value that is held takes one section to close.
        let held = leader.parser.window().frontier().depth() - leader.parser.depth();
        let outside = self.surveys.iter().filter(|survey| survey.section >= held);
        let survey = outside.max_by_key(|survey| survey.span.len())?.clone();
        if leader.state.stops_at_large && survey.longest > self.small() {
            return None;
        }
        leader.read_to(self, piece, survey.span.start)?;

        let run = survey.run(&piece.guess.as_ref()?.fragment);
        let errand = leader.parser.errand_for(&run)?;
        if let Some(left) = &mut leader.state.left {
            *left -=
                errand.match_count(&run).map(|count| count as u64).filter(|count| count < left)?;
        }
        leader.parser.pass_run(&run);
        leader.skip_to(piece, survey.span.end);

        // A search may find more in the rest, and that too belongs to this piece.
        self.copies = Some(Copies::default());
        if leader.parser.selection().is_some() {
            _ = leader.read_to(self, piece, piece.text.len());
        }
        Some(Skipped::Run(survey, errand, self.copies.take()?))
    }

    /// No fault reaches past a line that is skipped, so whole lines need no guess.
    fn skip_lines(&mut self, leader: &mut Leader<Quota>, piece: &mut Piece<'_>) -> Option<Skipped> {
        let lines = memchr(b'\n', piece.text)? + 1..memrchr(b'\n', piece.text)? + 1;
        leader.read_to(self, piece, lines.start)?;
        // A parser that was resumed may first have a skip to finish.
        let is_plain = !leader.parser.has_task()
            && leader.parser.depth() == 0
            && leader.state.left.is_none()
            && !(leader.state.stops_at_large && lines.len() > self.small())
            // Errors wait in the outputs, and those of short lines are many times their size.
            && piece.line_feeds <= (piece.text.len() / 32).max(1000)
            && piece.text.len() - lines.end <= self.options.value_limit();
        is_plain.then(|| {
            leader.skip_to(piece, lines.end);
            Skipped::Lines(lines, leader.parser.selection().cloned())
        })
    }

    fn fold_skipped(&mut self, piece: &Piece<'_>, skipped: Skipped) -> Result<()> {
        match skipped {
            Skipped::Run(survey, errand, Copies { matches, keys }) => {
                let mut take = |found: Match<'_>| {
                    self.has_folded = true;
                    self.fold.matched(found);
                };
                if let Some(Guess { fragment, .. }) = &piece.guess {
                    let limit = self.options.value_limit();
                    errand.run(&survey.run(fragment), limit, &mut self.reach, &mut take)?;
                }
                for (copy, step, query) in &matches {
                    let step = step.as_ref().map(|step| step.among(&keys));
                    take(Match { value: copy.root(), step, query: *query });
                }
            }
            Skipped::Lines(lines, selection) => {
                let start = piece.origin.after(&piece.text[..lines.start]);
                let mut parser = PushParser::with_options(self.options.start_position(start));
                selection.into_iter().for_each(|selection| parser.select(selection));
                for text in piece.text[lines].chunks(FEED_LEN) {
                    parser.feed(text);
                    _ = self.fold_ready(&mut parser, &mut Quota::unlimited())?;
                }
                self.reach = parser.reach().copied().unwrap_or_default();
            }
        }
        Ok(())
    }
}

impl<F: Fold> Job for Folding<F> {
    type State = Quota;
    type Output = Folded<F::Output>;
    type Skipped = Skipped;

    fn prepare(&mut self, Guess { fragment, .. }: &Guess<'_>) {
        let (sections, short) = (fragment.sections().len(), self.small());
        self.surveys.clear();
        self.surveys.extend((0..sections).filter_map(|at| Survey::of(fragment, at, short)));
    }

    fn take(&mut self, parser: &mut PushParser, quota: &mut Quota) -> Result<Flow> {
        let is_mid_piece = std::mem::replace(&mut self.is_mid_piece, true);
        let has_ended = self.fold_ready(parser, quota)?.is_ready();
        // Only between pieces has as much arrived on any number of threads.
        let waited = if is_mid_piece { 0 } else { parser.unconsumed_len() };
        quota.is_stopped = quota.left == Some(0)
            || quota.large.is_some()
            || !has_ended && waited > quota.longest_wait;
        Ok(if has_ended || quota.is_stopped { Flow::Done } else { Flow::NeedsInput })
    }

    fn skip(&mut self, leader: &mut Leader<Quota>, piece: &mut Piece<'_>) -> Option<Skipped> {
        match self.options.skip_bad_lines {
            true => self.skip_lines(leader, piece),
            false => self.skip_run(leader, piece),
        }
    }

    fn take_skipped(&mut self, piece: &Piece<'_>, skipped: Skipped) {
        self.fault = self.fold_skipped(piece, skipped).err();
    }

    fn end_piece(&mut self) -> Self::Output {
        self.is_mid_piece = false;
        let output = std::mem::take(&mut self.has_folded).then(|| self.fold.end_piece());
        Folded { output, fault: self.fault.take(), reach: std::mem::take(&mut self.reach) }
    }
}
