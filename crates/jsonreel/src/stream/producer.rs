//! Running the engine over a stream's window, a batch at a time, until the input ends or fails.
//!
//! A limit is a fault at the byte that passes it, so which error comes first depends only on the
//! input. The engine knows nothing of the limits on tokens and values, and checking them costs a
//! comparison a batch unless a token could be too long.

use std::io;
use std::ops::{Range, RangeInclusive};

use memchr::{memchr, memrchr};
use multiversion::multiversion;

use super::lines::{LineAction, LineGate};
use super::step::{Step, Unfinished};
use crate::document::Workspace;
use crate::engine::Engine;
use crate::error::{BadLine, Error, ErrorKind, Remedy};
use crate::mender::Mender;
use crate::options::Options;
use crate::position::Position;
use crate::stage2::Fault;
use crate::tape::{Entry, LONG, LONGEST_ESCAPE, MAX_LEN, Spot, Window, tag};

/// Input that callers push faster than they read is dropped before offsets outgrow 32 bits.
const CROWDED: usize = 512 << 20;

/// How far past a fault in a string the engine may have to read to see it: a surrogate pair.
const FAULT_LAG: usize = LONGEST_ESCAPE;

/// The tags of strings, keys and numbers.
const TOKENS: RangeInclusive<u8> = tag::STRING..=tag::OTHER_INTEGER;

/// An error that is reported once all before it has been read.
struct QueuedError {
    error: Error,
    /// The offset in the stream up to which the input was good.
    good_until: u64,
    /// The offset in the window of the string or number that it is in.
    token_start: Option<usize>,
    is_reported: bool,
}

impl QueuedError {
    fn new(error: Error, good_until: u64, token_start: Option<usize>) -> Self {
        QueuedError { error, good_until, token_start, is_reported: false }
    }
}

/// What is known about the input that has not arrived.
pub(super) enum Inflow {
    Open,
    Ended,
    Broken(io::Error),
    /// It has ended, and the engine has been told.
    Finished,
}

/// A string whose start has been dropped.
#[derive(Clone, Copy)]
struct CutString {
    start: Position,
    /// The offset in the stream at which the tape believes that it starts.
    stand_in: u64,
}

pub(super) struct Producer {
    pub window: Window,
    pub options: Options,
    token_limit: usize,
    value_limit: usize,
    /// Gone for good after an error that repeats.
    engine: Option<Engine>,
    inflow: Inflow,
    error: Option<QueuedError>,
    pub mender: Mender,
    /// Present if bad lines are skipped.
    lines: Option<LineGate>,
    cut: Option<CutString>,
    /// The good part of the token that the last error is in, from the window's start and the stream's.
    broken_token: Option<(usize, u64)>,
    /// Takes input that comes after the end, which must not touch the window's last number.
    ignored: Vec<u8>,
}

/// Taking input, and making entries ready.
impl Producer {
    pub(super) fn new(options: Options) -> Self {
        let engine = options.check_for_stream().and_then(|()| Engine::new(&options));
        Producer {
            window: Window::new(options.start, options.max_depth),
            options,
            token_limit: options.token_limit(),
            value_limit: options.value_limit(),
            engine: engine.as_ref().ok().copied(),
            inflow: Inflow::Open,
            error: engine.err().map(|error| QueuedError::new(error, 0, None)),
            mender: Mender::new(options.lenient, options.skip_bad_lines),
            lines: options.skip_bad_lines.then(LineGate::default),
            cut: None,
            broken_token: None,
            ignored: Vec::new(),
        }
    }

    fn scanned(&self) -> usize {
        self.window.scanned()
    }

    /// The start of the string, number or literal that the engine is in.
    pub(super) fn unfinished_token(&self) -> Option<usize> {
        self.engine.and(self.window.frontier().unfinished_token())
    }

    /// How much the engine has read of the string that it is in.
    pub(super) fn unfinished_string_len(&self) -> Option<usize> {
        let start = self.engine.and(self.window.frontier().unfinished_string())?;
        Some(self.scanned().saturating_sub(start))
    }

    /// Space for the next read.
    pub(super) fn space(&mut self) -> &mut [u8] {
        if !self.wants_input() {
            self.ignored.resize(4 << 10, 0);
            return &mut self.ignored;
        }
        self.window.tidy_input((self.window.filled() / 2).max(self.options.batch_size / 4));
        self.window.space()
    }

    pub(super) fn wants_input(&self) -> bool {
        matches!(self.inflow, Inflow::Open) && self.engine.is_some()
    }

    pub(super) fn stop_input(&mut self, inflow: Inflow) {
        if self.wants_input() {
            self.inflow = inflow;
            self.window.close();
        }
    }

    /// Moves on by a batch. Returns false at the clean end of the stream. With `skipping`, the
    /// string that the engine is in will not be read, and so is not kept.
    ///
    /// An error is returned only by the call after the one that finds it, because the caller
    /// first takes what came before it.
    pub(super) fn produce(&mut self, skipping: bool) -> Step<bool> {
        if let Some(queued) = self.error.take() {
            return Err(self.report(queued));
        }
        let outcome = self.run(skipping);
        if self.error.as_ref().is_some_and(|queued| queued.error.bad_line().is_none()) {
            self.engine = None;
        }
        outcome
    }

    /// Hands an error to the caller. Unless it is a bad line, it is all that they get from now on.
    fn report(&mut self, queued: QueuedError) -> Unfinished {
        let QueuedError { error, good_until, token_start, .. } = queued;
        self.broken_token = token_start.zip(Some(good_until));
        if error.bad_line().is_none() {
            self.window.hold_back_all();
            self.engine = None;
            self.error =
                Some(QueuedError { is_reported: true, ..QueuedError::new(error.echo(), 0, None) });
        }
        error.into()
    }

    /// Whether an error comes after the entries that are ready.
    pub(super) fn is_failing(&self) -> bool {
        self.error.is_some()
    }

    /// Fails with the error that every call now returns, if one has been reported.
    pub(super) fn repeat_error(&self) -> Step<()> {
        match &self.error {
            Some(queued) if queued.is_reported => Err(queued.error.echo().into()),
            _ => Ok(()),
        }
    }

    fn run(&mut self, skipping: bool) -> Step<bool> {
        if !self.window.pass_bom(matches!(self.inflow, Inflow::Ended)) {
            return self.run_dry();
        }
        self.window.tidy_tape();
        if self.scanned() > CROWDED {
            self.window.tidy_input(CROWDED);
        }
        const WORTH_CUTTING: usize = 4 << 10;
        if skipping && self.unfinished_string_len().is_some_and(|len| len >= WORTH_CUTTING) {
            self.cut_string(|_, _| {});
        }

        if self.mender.can_advance(&self.window) {
            if self.scanned() == MAX_LEN {
                // Only a key and its value together can be this long.
                let key = self.start_of(Spot::Next).unwrap_or(0);
                self.error = Some(self.too_long("member", key));
                return Ok(true);
            } else if self.lines.is_none() {
                self.error = self.batch(self.window.filled(), false).err();
                return Ok(true);
            } else if self.run_whole_lines() {
                return Ok(true);
            }
        }
        self.run_dry()
    }

    /// Goes on when the engine can use no more of the window.
    fn run_dry(&mut self) -> Step<bool> {
        match std::mem::replace(&mut self.inflow, Inflow::Finished) {
            Inflow::Open => {
                self.inflow = Inflow::Open;
                return Err(Unfinished::NeedsInput);
            }
            Inflow::Ended => self.error = self.batch(self.window.filled(), true).err(),
            Inflow::Broken(cause) => {
                let position = self.window.position_of(self.window.filled());
                let error = Error::from(cause).at(position);
                let broken = QueuedError::new(error, position.offset, self.unfinished_token());
                self.error = Some(self.error_in_unfinished_scalar().unwrap_or(broken));
            }
            Inflow::Finished => return Ok(false),
        }
        Ok(true)
    }

    /// Says that the input so far ends with a whole top-level value, although more may come.
    #[cfg(feature = "serde")]
    pub(super) fn end_value(&mut self) {
        if self.wants_input() && self.error.is_none() {
            self.error = self.run_to(self.window.filled(), true).err();
        }
    }

    fn run_to(&mut self, end: usize, is_end: bool) -> Result<(), QueuedError> {
        while self.scanned() < end {
            self.batch(end, false)?;
        }
        if is_end {
            self.batch(end, true)?;
            self.restart(end, end);
        }
        Ok(())
    }

    /// Runs one batch of the input up to `end`, or ends the input there, and checks its tokens
    /// against their limit. All that is good becomes ready.
    fn batch(&mut self, end: usize, is_end: bool) -> Result<(), QueuedError> {
        let first_byte = self.unfinished_token().unwrap_or(self.scanned());
        let (window, Some(engine)) = (&mut self.window, &mut self.engine) else { return Ok(()) };
        let outcome = Workspace::with_spare(|workspace| {
            self.mender.step(engine, window, workspace.scratch(), end, is_end)
        });
        if let Err(fault) = outcome {
            self.window.hold_back_from(fault.token_start);
        }
        self.check_finished_tokens(first_byte..self.scanned())?;
        outcome.map_err(|fault| self.error_for(fault))?;
        self.check_unfinished_token()
    }

    fn restart(&mut self, from: usize, start: usize) {
        self.window.restart(from, start);
        if let Some(engine) = &mut self.engine {
            engine.restart();
        }
    }

    fn error_for(&self, fault: Fault) -> QueuedError {
        self.token_error(fault.token_start..fault.offset).unwrap_or_else(|| {
            let position = self.window.position_of(fault.offset);
            let error = fault.to_error(self.window.input(), position);
            QueuedError::new(error, position.offset, Some(fault.token_start))
        })
    }

    fn error_in_unfinished_scalar(&self) -> Option<QueuedError> {
        let (input, frontier) = (self.window.input(), self.window.frontier());
        Some(self.error_for(self.engine?.fault_in_unfinished_scalar(input, frontier)?))
    }

    /// Lets go of all that has been read of the unfinished string: see [`Window::cut_string`].
    pub(super) fn cut_string(&mut self, take: impl FnOnce(&str, [&str; 2])) {
        let Some(offset) = self.window.frontier().unfinished_string() else { return };
        let start = self.real_start(offset).unwrap_or_else(|| self.window.count_from_start(offset));
        self.window.cut_string(take);
        let stand_in = self.window.in_stream(self.unfinished_token().unwrap_or(offset));
        self.cut = Some(CutString { start, stand_in });
    }

    /// Just after an error inside a string: its source from the last cut up to the fault.
    pub(super) fn string_before_fault(&self) -> Option<&str> {
        let (start, good_until) = self.broken_token?;
        let end = good_until.checked_sub(self.window.in_stream(0))?;
        let source = self.window.input().get(start..end as usize)?;
        let source =
            if self.real_start(start).is_some() { source } else { source.strip_prefix(b"\"")? };
        Some(source.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }

    /// Whether the unfinished string has passed the limit, though its error may still be to come.
    pub(super) fn is_string_doomed(&self, start: usize) -> bool {
        self.token_len(&(start..self.scanned())) > self.token_limit as u64
    }

    /// Where the token at `offset` really starts, if it is a string that has been cut.
    pub(super) fn real_start(&self, offset: usize) -> Option<Position> {
        self.cut.filter(|cut| cut.stand_in == self.window.in_stream(offset)).map(|cut| cut.start)
    }

    /// Runs the engine over some whole lines. Returns false if there is none.
    fn run_whole_lines(&mut self) -> bool {
        let (start, has_ended) = (self.scanned(), matches!(self.inflow, Inflow::Ended));
        let Some(gate) = &mut self.lines else { return false };
        let (end, is_end) =
            match gate.next(&self.window.input()[start..], self.value_limit, has_ended) {
                LineAction::Parse(len) => (start + len, false),
                LineAction::ParseLast(len) => (start + len, true),
                LineAction::Discard(len) => {
                    self.restart(start, start + len);
                    return true;
                }
                LineAction::TooLong => {
                    self.fail_line(
                        self.too_long("line", start).error,
                        start..start + self.value_limit,
                    );
                    return true;
                }
                LineAction::Wait => return false,
            };
        let unmended = self.options.lenient.then(|| self.window.input()[start..end].to_vec());
        if let Err(queued) = self.run_to(end, is_end) {
            self.skip_line(queued.error, start..end, unmended);
        }
        true
    }

    /// Takes the line of `error`, one of `lines`, off the tape, and restarts after it.
    #[cold]
    fn skip_line(&mut self, error: Error, lines: Range<usize>, unmended: Option<Vec<u8>>) {
        let (input, at) =
            (self.window.input(), (error.offset() - self.window.in_stream(0)) as usize);
        let start = lines.start + memrchr(b'\n', &input[lines.start..at]).map_or(0, |i| i + 1);
        let end = memchr(b'\n', &input[at..lines.end]).map_or(lines.end, |i| at + i);
        let text_end = end - usize::from(input[start..end].ends_with(b"\r"));
        if let Some(unmended) = unmended {
            self.restart(start, start);
            let own_bytes = &unmended[start - lines.start..];
            self.window.unread_mut()[..own_bytes.len()].copy_from_slice(own_bytes);
        }
        self.restart(start, lines.end.min(end + 1));
        self.lines = Some(LineGate::default());
        self.fail_line(error, start..text_end);
    }

    fn fail_line(&mut self, error: Error, line: Range<usize>) {
        let bad_line = BadLine { number: error.line(), bytes: self.window.input()[line].to_vec() };
        self.error = Some(QueuedError::new(error.with_bad_line(bad_line), 0, None));
    }
}

/// The limits on tokens and values.
impl Producer {
    fn token_len(&self, span: &Range<usize>) -> u64 {
        match self.real_start(span.start) {
            Some(start) => self.window.in_stream(span.end).saturating_sub(start.offset),
            None => span.len() as u64,
        }
    }

    /// The error of a token that covers at least `span`, if that is too long.
    fn token_error(&self, span: Range<usize>) -> Option<QueuedError> {
        let limit = self.token_limit as u64;
        (self.token_len(&span) > limit).then(|| {
            let start =
                self.real_start(span.start).unwrap_or_else(|| self.window.position_of(span.start));
            let message =
                format!("a string, key or number is longer than the limit of {limit} bytes");
            let error = Error::new(ErrorKind::TokenLimit, message).at(start);
            let error = error.cured_by(Remedy::RaiseMaxTokenLen);
            QueuedError::new(error, start.offset + limit, Some(span.start))
        })
    }

    /// Checks the ready entries of the last batch, which came from `bytes`.
    fn check_finished_tokens(&mut self, bytes: Range<usize>) -> Result<(), QueuedError> {
        let is_clear = self.token_len(&bytes) <= self.token_limit as u64
            || self.real_start(bytes.start).is_none()
                && !may_hold_token_over(self.token_limit, self.window.fresh_words());
        if is_clear {
            return Ok(());
        }
        let mut tokens = self.window.fresh().filter(|entry| TOKENS.contains(&entry.word().tag()));
        let Some(queued) = tokens.find_map(|token| self.token_error(token.span())) else {
            return Ok(());
        };
        self.window.hold_back_from(queued.token_start.unwrap_or(0));
        Err(queued)
    }

    /// Stops a token that is still growing, once it is surely too long.
    fn check_unfinished_token(&self) -> Result<(), QueuedError> {
        let span = |start| start..self.scanned().saturating_sub(FAULT_LAG);
        match self.unfinished_token().and_then(|start| self.token_error(span(start))) {
            Some(too_long) => Err(self.error_in_unfinished_scalar().unwrap_or(too_long)),
            None => Ok(()),
        }
    }

    /// The offset in the window of the value that is, or will be, after `spot`.
    pub(super) fn start_of(&self, spot: Spot) -> Option<usize> {
        match (self.window.entry(spot), &self.error) {
            (Some(entry), _) => Some(entry.span().start),
            (None, Some(queued)) => queued.token_start,
            (None, None) => self.unfinished_token(),
        }
    }

    /// Whether a finished value is within the limit.
    #[inline(always)]
    pub(super) fn fits(&self, value: Entry<'_>) -> bool {
        self.window.is_within(value, self.value_limit)
    }

    /// The offset in the stream up to which the input is known to be good, less `lag`.
    fn good_until(&self, lag: usize) -> u64 {
        let scanned = self.window.in_stream(self.scanned().saturating_sub(lag));
        self.error.as_ref().map_or(scanned, |queued| queued.good_until)
    }

    /// Whether the unfinished value after `spot` is surely longer than `limit`.
    pub(super) fn has_outgrown(&self, spot: Spot, limit: usize) -> bool {
        let allowed = |start| self.window.in_stream(start) + limit as u64;
        self.start_of(spot).is_some_and(|start| self.good_until(FAULT_LAG) > allowed(start))
    }

    /// Whether a value may still come after the run, and start before this offset of the stream.
    pub(super) fn may_start_before(&self, offset: u64) -> bool {
        let start = self.start_of(Spot::AfterRun).unwrap_or(self.scanned());
        self.error.is_none()
            && self.window.in_stream(start) < offset
            && !self.has_outgrown(Spot::AfterRun, self.value_limit)
    }

    /// The key that is next stays in memory until its value is whole. So does the whitespace
    /// between them, which therefore needs a limit too.
    #[inline(always)]
    pub(super) fn check_space_after_key(&mut self) -> Step<()> {
        const ALWAYS_ALLOWED: usize = 64 << 10;
        let allowed = self.value_limit.max(ALWAYS_ALLOWED);
        let key = self.window.upcoming().filter(|_| self.window.filled() > allowed);
        let Some(key) = key.map(Entry::word) else { return Ok(()) };
        let key_len = if key.is_long() { self.token_limit } else { key.size() };
        let reached = self.start_of(Spot::AfterRun).map(|start| self.window.in_stream(start));
        let allowed = self.window.in_stream(key.offset()) + key_len as u64 + allowed as u64;
        if reached.unwrap_or(self.good_until(0)) <= allowed {
            return Ok(());
        }
        Err(self.report(self.too_long("member", key.offset())))
    }

    /// Ends the stream because the value after `spot` is too long, unless a fault comes first.
    #[cold]
    pub(super) fn refuse_value(&mut self, spot: Spot) -> Unfinished {
        let too_long = self.too_long("value", self.start_of(spot).unwrap_or(self.window.filled()));
        let earlier = (self.error_in_unfinished_scalar())
            .filter(|_| self.window.whole_at(spot).is_none())
            .filter(|queued| queued.good_until <= too_long.good_until);
        self.report(earlier.unwrap_or(too_long))
    }

    fn too_long(&self, what: &str, start: usize) -> QueuedError {
        let (limit, start) = (self.value_limit, self.window.position_of(start));
        let message = format!("the {what} is longer than the limit of {limit} bytes");
        let error = Error::new(ErrorKind::ValueLimit, message).at(start);
        QueuedError::new(
            error.cured_by(Remedy::RaiseMaxValueLen),
            start.offset + limit as u64,
            None,
        )
    }
}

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
