//! Running the engine over a stream's window, a batch at a time, until the input ends or fails.

use super::limits::Clipped;
use super::lines::LineGate;
use super::window::Window;
use super::{Halt, Step};
use crate::engine::{Engine, Fault, MAX_LEN};
use crate::error::Error;
use crate::kernel::Kernel;
use crate::options::{Framing, Options};
use crate::position::BOM;

/// Input that callers push faster than they read is dropped before offsets outgrow 32 bits.
const CROWDED: usize = 512 << 20;

/// An error that is reported once all before it has been read.
pub(super) struct Failure {
    pub error: Error,
    /// The offset in the stream up to which the input was good.
    pub good_until: u64,
    /// The offset in the window of the string or number that it is in.
    pub token_start: Option<usize>,
    is_reported: bool,
}

impl Failure {
    pub(super) fn new(error: Error, good_until: u64) -> Self {
        Failure { error, good_until, token_start: None, is_reported: false }
    }

    pub(super) fn in_token(self, token_start: Option<usize>) -> Self {
        Failure { token_start, ..self }
    }
}

/// What is known about the input that has not arrived.
pub(super) enum Supply {
    Open,
    Ended,
    Broken(std::io::Error),
    /// It has ended, and the engine has been told.
    Finished,
}

pub(super) struct Producer {
    pub window: Window,
    pub options: Options,
    /// Taken while it runs, and gone for good after a failure that repeats.
    engine: Option<Box<Engine>>,
    pub supply: Supply,
    pub failure: Option<Failure>,
    /// Whether it is still open if the input starts with a byte order mark.
    may_have_mark: bool,
    /// Present if bad lines are skipped.
    pub lines: Option<LineGate>,
    pub clipped: Option<Clipped>,
    /// Takes input that comes after the end, which must not touch the window's last number.
    ignored: Vec<u8>,
}

impl Producer {
    pub(super) fn new(options: Options) -> Self {
        let (engine, failure) = match Kernel::token_for(options.kernel) {
            Ok(kernel) => (Some(Box::new(Engine::new(kernel, &options, options.framing))), None),
            Err(error) => (None, Some(Failure::new(error, 0))),
        };
        let skips_lines = options.skip_bad_lines && options.framing == Framing::Lines;
        Producer {
            window: Window::new(options.start),
            options,
            engine,
            supply: Supply::Open,
            failure,
            may_have_mark: options.start.offset == 0,
            lines: skips_lines.then(LineGate::default),
            clipped: None,
            ignored: Vec::new(),
        }
    }

    pub(super) fn engine(&self) -> Option<&Engine> {
        self.engine.as_deref()
    }

    /// Whether the engine is inside a string, number or literal.
    pub(super) fn is_in_token(&self) -> bool {
        self.engine().and_then(Engine::unfinished_token).is_some()
    }

    /// Space for the next read.
    pub(super) fn space(&mut self) -> &mut [u8] {
        match &mut self.engine {
            Some(engine) if matches!(self.supply, Supply::Open) => {
                let worthwhile = (self.window.filled / 2).max(self.options.batch_size / 4);
                self.window.tidy_input(engine, worthwhile);
                self.window.space()
            }
            _ => {
                self.ignored.resize(4 << 10, 0);
                &mut self.ignored
            }
        }
    }

    pub(super) fn wants_input(&self) -> bool {
        matches!(self.supply, Supply::Open) && self.engine.is_some()
    }

    /// Moves on by a batch. Returns false at the clean end of the stream. With `skipping`, the
    /// string that the engine is in will not be read, and so is not kept.
    ///
    /// A failure is returned only by the call after the one that finds it, because the caller
    /// first takes what came before it.
    pub(super) fn produce(&mut self, skipping: bool) -> Step<bool> {
        if let Some(failure) = self.failure.take() {
            return Err(self.report(failure));
        }
        let Some(mut engine) = self.engine.take() else { return Ok(false) };
        let outcome = self.run(&mut engine, skipping);
        if self.failure.as_ref().is_none_or(|failure| failure.error.bad_line().is_some()) {
            self.engine = Some(engine);
        }
        outcome
    }

    /// Hands a failure to the caller. Unless it is a bad line, it is all that they get from now on.
    pub(super) fn report(&mut self, failure: Failure) -> Halt {
        let error = failure.error.clone();
        if error.bad_line().is_none() {
            self.window.ready = self.window.next;
            self.engine = None;
            self.failure = Some(Failure { is_reported: true, ..Failure::new(failure.error, 0) });
        }
        Halt::Error(error)
    }

    /// Fails with the error that every call now returns, if one has been reported.
    pub(super) fn repeat_error(&self) -> Step<()> {
        match &self.failure {
            Some(failure) if failure.is_reported => Err(Halt::Error(failure.error.clone())),
            _ => Ok(()),
        }
    }

    fn run(&mut self, engine: &mut Engine, skipping: bool) -> Step<bool> {
        if self.may_have_mark {
            let input = self.window.input();
            if input.starts_with(BOM) {
                engine.restart_at(BOM.len());
            } else if BOM.starts_with(input) && !matches!(self.supply, Supply::Ended) {
                return self.run_dry(engine);
            }
            self.may_have_mark = false;
        }
        self.window.tidy_tape(engine);
        if engine.scanned() > CROWDED {
            self.window.tidy_input(engine, CROWDED);
        }

        if engine.scanned() < self.window.filled {
            if engine.scanned() == MAX_LEN {
                // Only a key and its value together can be this long.
                let key = self.window.start_of(self.window.next);
                self.failure = Some(self.value_failure("member", key));
                return Ok(true);
            } else if self.lines.is_none() {
                self.failure = self.batch(engine, self.window.filled, false).err();
                return Ok(true);
            } else if self.run_whole_lines(engine) {
                return Ok(true);
            }
        }
        if skipping {
            self.clip_open_string(engine);
        }
        self.run_dry(engine)
    }

    /// Goes on when the engine can use no more of the window.
    fn run_dry(&mut self, engine: &mut Engine) -> Step<bool> {
        match std::mem::replace(&mut self.supply, Supply::Finished) {
            Supply::Open => {
                self.supply = Supply::Open;
                return Err(Halt::NeedInput);
            }
            Supply::Ended => self.failure = self.batch(engine, self.window.filled, true).err(),
            Supply::Broken(cause) => {
                let position = self.window.position_of(self.window.filled);
                let error = Error::from(cause).at(position);
                let broken =
                    Failure::new(error, position.offset).in_token(engine.unfinished_token());
                let earlier = engine.fault_in_unfinished_scalar(self.window.input());
                self.failure = Some(earlier.map_or(broken, |fault| self.failure_for(fault)));
            }
            Supply::Finished => return Ok(false),
        }
        Ok(true)
    }

    /// Runs one batch of the input up to `end`, or ends the input there, and checks its tokens
    /// against their limit. All that is good becomes ready.
    pub(super) fn batch(
        &mut self,
        engine: &mut Engine,
        end: usize,
        is_end: bool,
    ) -> Result<(), Failure> {
        let first_word = self.window.words().len();
        let first_byte = engine.unfinished_token().unwrap_or(engine.scanned());
        let (input, output) = self.window.for_engine(end);
        let outcome =
            if is_end { engine.finish(input, output) } else { engine.advance(input, output) };
        let words = self.window.words().len();
        self.window.ready = outcome.err().map_or(words, |fault| fault.valid_words.min(words));

        self.check_finished_tokens(first_word, first_byte..engine.scanned())?;
        outcome.map_err(|fault| self.failure_for(fault))?;
        self.check_unfinished_token(engine)
    }

    pub(super) fn failure_for(&self, fault: Fault) -> Failure {
        self.token_failure(fault.token_start..fault.offset).unwrap_or_else(|| {
            let position = self.window.position_of(fault.offset);
            let error = fault.to_error(self.window.input(), position);
            Failure::new(error, position.offset).in_token(Some(fault.token_start))
        })
    }
}
