//! The limits on tokens and values.
//!
//! A limit is a fault at the byte that passes it, so which error comes first depends only on the
//! input. The engine knows nothing of these limits, and checking them costs a comparison a batch
//! unless a token could be too long.

use std::ops::{Range, RangeInclusive};

use multiversion::multiversion;

use super::Step;
use super::producer::{Failure, Producer};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::position::Position;
use crate::tape::{self, LONG, tag};

/// How far past a fault in a string the engine may have to read to see it: a surrogate pair.
const FAULT_LAG: usize = 12;

/// The tags of strings, keys and numbers.
const TOKENS: RangeInclusive<u8> = tag::STRING..=tag::OTHER_INTEGER;

/// A screen that vectorises, because it takes second words for entries too.
#[multiversion(targets("x86_64+avx2"))]
fn may_hold_token_over(limit: usize, words: &[u64]) -> bool {
    let limit = limit.min(LONG as usize - 1) as i64;
    let (before_first, after_last) = (i64::from(*TOKENS.start()) - 1, i64::from(*TOKENS.end()) + 1);
    let suspects = words.iter().map(|&word| {
        let (tag, size) = ((word >> 56) as i64, (word >> 32) as i64 & i64::from(LONG));
        // Negative only if all three differences are.
        (before_first - tag) & (tag - after_last) & (limit - size)
    });
    suspects.fold(0, |any, suspect| any | suspect) < 0
}

/// A string that is being skipped, and whose start has been dropped.
#[derive(Clone, Copy)]
pub(super) struct Clipped {
    start: Position,
    /// The offset in the stream at which the engine believes that it starts.
    stand_in: u64,
}

impl Producer {
    /// Lets go of all that has been read of the open string.
    pub(super) fn clip_open_string(&mut self, engine: &mut Engine) {
        const WORTHWHILE: usize = 4 << 10;
        let Some(offset) = engine.unfinished_token() else { return };
        if engine.scanned() - offset >= WORTHWHILE {
            let start =
                self.real_start(offset).unwrap_or_else(|| self.window.count_from_start(offset));
            engine.forget_open_string(self.window.output().strings);
            let stand_in = self.window.in_stream(engine.unfinished_token().unwrap_or(offset));
            self.clipped = Some(Clipped { start, stand_in });
        }
    }

    /// Where the token at `offset` really starts, if it is a clipped string.
    pub(super) fn real_start(&self, offset: usize) -> Option<Position> {
        let is_there = |clipped: &Clipped| clipped.stand_in == self.window.in_stream(offset);
        self.clipped.filter(is_there).map(|clipped| clipped.start)
    }

    fn token_len(&self, span: &Range<usize>) -> u64 {
        match self.real_start(span.start) {
            Some(start) => self.window.in_stream(span.end).saturating_sub(start.offset),
            None => span.len() as u64,
        }
    }

    /// The failure of a token that covers at least `span`, if that is too long.
    pub(super) fn token_failure(&self, span: Range<usize>) -> Option<Failure> {
        let limit = self.options.max_token_len as u64;
        (self.token_len(&span) > limit).then(|| {
            let start =
                self.real_start(span.start).unwrap_or_else(|| self.window.position_of(span.start));
            let message =
                format!("a string, key or number is longer than the limit of {limit} bytes");
            let error = Error::new(ErrorKind::TokenLimit, message)
                .at(start)
                .hinting("raise the limit with max_token_len");
            Failure::new(error, start.offset + limit).in_token(Some(span.start))
        })
    }

    /// Checks the ready entries from `first_word` on, which came from `bytes`.
    pub(super) fn check_finished_tokens(
        &mut self,
        first_word: usize,
        bytes: Range<usize>,
    ) -> Result<(), Failure> {
        let limit = self.options.max_token_len;
        if self.token_len(&bytes) <= limit as u64 {
            return Ok(());
        }
        let words = &self.window.words()[..self.window.ready];
        if !may_hold_token_over(limit, &words[first_word..])
            && self.real_start(bytes.start).is_none()
        {
            return Ok(());
        }
        let too_long = tape::entries(words, first_word)
            .filter(|&(_, word)| TOKENS.contains(&word.tag()))
            .find_map(|(index, _)| {
                Some((index, self.token_failure(self.window.cursor(index).local_span())?))
            });
        too_long.map_or(Ok(()), |(index, failure)| {
            self.window.ready = index;
            Err(failure)
        })
    }

    /// Stops a token that is still growing, once it is surely too long.
    pub(super) fn check_unfinished_token(&self, engine: &Engine) -> Result<(), Failure> {
        let Some(start) = engine.unfinished_token() else { return Ok(()) };
        let Some(too_long) = self.token_failure(start..engine.scanned().saturating_sub(FAULT_LAG))
        else {
            return Ok(());
        };
        let earlier = engine.fault_in_unfinished_scalar(self.window.input());
        Err(earlier.map_or(too_long, |fault| self.failure_for(fault)))
    }

    /// The offset in the window of the value whose first word is, or will be, at `index`.
    pub(super) fn start_of_value(&self, index: usize) -> Option<usize> {
        if index < self.window.ready {
            return Some(self.window.start_of(index));
        }
        match &self.failure {
            Some(failure) => failure.token_start,
            None => self.engine()?.unfinished_token(),
        }
    }

    /// Whether the finished value at `index` is within the limit.
    #[inline(always)]
    pub(super) fn fits(&self, index: usize) -> bool {
        let limit = self.options.max_value_len;
        self.window.filled <= limit || self.window.cursor(index).local_span().len() <= limit
    }

    /// Whether the unfinished value at `index` is surely too long.
    pub(super) fn has_outgrown(&self, index: usize) -> bool {
        let Some(start) = self.start_of_value(index) else { return false };
        let allowed = self.window.in_stream(start) + self.options.max_value_len as u64;
        match (&self.failure, self.engine()) {
            (Some(failure), _) => failure.good_until > allowed,
            (None, Some(engine)) => {
                self.window.in_stream(engine.scanned().saturating_sub(FAULT_LAG)) > allowed
            }
            (None, None) => false,
        }
    }

    /// The key that is next stays in memory until its value, at `index`, is whole. So does the
    /// whitespace between them, which therefore needs a limit too.
    #[inline(always)]
    pub(super) fn check_space_after_key(&mut self, index: usize) -> Step<()> {
        const ALWAYS_ALLOWED: usize = 64 << 10;
        let allowed = self.options.max_value_len.max(ALWAYS_ALLOWED);
        if self.window.filled <= allowed {
            return Ok(());
        }
        let key = self.window.cursor(self.window.next).word();
        let key_len = if key.is_long() { self.options.max_token_len } else { key.size() };
        let reached = match (self.start_of_value(index), &self.failure) {
            (Some(start), _) => self.window.in_stream(start),
            (None, Some(failure)) => failure.good_until,
            (None, None) => self.window.in_stream(self.engine().map_or(0, Engine::scanned)),
        };
        if reached <= self.window.in_stream(key.offset()) + key_len as u64 + allowed as u64 {
            return Ok(());
        }
        Err(self.report(self.value_failure("member", key.offset())))
    }

    /// Ends the stream because the value at `index` is too long, unless a fault comes first.
    #[cold]
    pub(super) fn refuse_value<T>(&mut self, index: usize) -> Step<T> {
        let start = self.start_of_value(index).unwrap_or(self.window.filled);
        let too_long = self.value_failure("value", start);
        let is_whole =
            self.window.entry(index).and_then(|word| self.window.value_end(index, word)).is_some();
        let earlier = self
            .engine()
            .filter(|_| !is_whole)
            .and_then(|engine| engine.fault_in_unfinished_scalar(self.window.input()))
            .map(|fault| self.failure_for(fault))
            .filter(|failure| failure.good_until <= too_long.good_until);
        Err(self.report(earlier.unwrap_or(too_long)))
    }

    pub(super) fn value_failure(&self, what: &str, start: usize) -> Failure {
        let (limit, start) = (self.options.max_value_len, self.window.position_of(start));
        let message = format!("the {what} is longer than the limit of {limit} bytes");
        let error = Error::new(ErrorKind::ValueLimit, message)
            .at(start)
            .hinting("read it in pieces, or raise the limit with max_value_len");
        Failure::new(error, start.offset + limit as u64)
    }
}
