//! The engine: stage 1 and stage 2 in turn, one batch at a time.
//!
//! It owns neither the input nor the tape, and can stop after any byte. Documents give it the
//! whole input at once; streams give it more as it arrives, and drop what has been read.

mod backend;
mod blocks;
mod classify;
mod diagnosis;
mod escape;
mod fault;
mod forget;
mod masks;
mod number;
mod raw;
mod rows;
mod stack;
mod stage1;
mod stage2;
mod string;
mod utf8;

use backend::Backend;
pub(crate) use fault::{Fault, Problem};
pub(crate) use forget::SINK;
pub(crate) use number::nearest::nearest_float;
pub(crate) use number::scalar::lex as lex_number;
pub(crate) use raw::{Appender, cold};
use raw::{Run, Scratch};
use stack::Stack;
use stage1::Scanner;
use stage2::{Machine, State};

use crate::error::Result;
use crate::kernel::Token;
use crate::options::{Framing, Options};

/// The most input, and the most tape words, that 32-bit offsets can address.
pub(crate) const MAX_LEN: usize = u32::MAX as usize;

/// The most words that one batch asks the tape to have room for.
pub(crate) const BATCH_WORDS: usize = 2 * raw::MAX_TOKENS;

/// What the engine appends to.
pub(crate) struct Output<'a> {
    pub words: &'a mut Vec<u64>,
    pub strings: &'a mut Vec<u8>,
}

pub(crate) struct Engine {
    kernel: Token,
    scanner: Scanner,
    machine: Machine,
    stack: Stack,
    /// Only a reused parser has it. Otherwise each batch puts its scratch on the stack.
    scratch: Option<Box<Scratch>>,
    batch_size: usize,
}

impl Engine {
    #[inline(always)]
    pub(crate) fn new(kernel: Token, options: &Options, framing: Framing) -> Self {
        Engine {
            kernel,
            scanner: Scanner::default(),
            machine: Machine::new(framing),
            stack: Stack::new(options.max_depth),
            scratch: None,
            batch_size: options.batch_size,
        }
    }

    /// Allocates scratch once. That pays for many small inputs: making room on the stack touches
    /// each of its pages.
    pub(crate) fn keep_scratch(&mut self) {
        self.scratch = Some(Box::new(Scratch::new()));
    }

    /// Forgets all that was read, and expects a top-level value at offset `start`.
    #[inline]
    pub(crate) fn restart_at(&mut self, start: usize) {
        self.scanner = Scanner::starting_at(start);
        self.machine.state = State::Child;
        self.stack.clear();
    }

    /// The offset up to which input has been read.
    #[inline]
    pub(crate) fn scanned(&self) -> usize {
        self.scanner.scanned
    }

    /// Reads one batch of `input`, which holds at most [`MAX_LEN`] bytes.
    ///
    /// After a fault the engine must be restarted.
    #[inline]
    pub(crate) fn advance(&mut self, input: &[u8], output: Output<'_>) -> Result<(), Fault> {
        self.batch(input, output, false)
    }

    /// Ends the input, all of which has been read.
    #[inline]
    pub(crate) fn finish(&mut self, input: &[u8], output: Output<'_>) -> Result<(), Fault> {
        let (Machine { state, framing, .. }, depth) = (&self.machine, self.stack.depth());
        if depth == 0 && *state == State::AfterValue && self.scanner.unfinished_scalar.is_none() {
            return Ok(());
        }
        // Inside a container, a number that touches the end may have been cut short.
        if depth == 0 && self.scanner.unfinished_scalar.is_some() {
            return self.batch(input, output, true);
        }
        let offset = self.scanner.unfinished_scalar.unwrap_or(input.len());
        let fault = Fault::at_token(&self.machine, &self.stack, input, offset);
        if fault.problem == Problem::Empty && *framing != Framing::Single {
            return Ok(());
        }
        // The vector screen needs the byte after an invalid one.
        Err(match utf8::locate_fault(input, input.len()..input.len()) {
            Some(invalid) if invalid < fault.offset => {
                Fault { problem: Problem::InvalidUtf8, offset: invalid, ..fault }
            }
            _ => fault,
        })
    }

    fn batch(&mut self, input: &[u8], output: Output<'_>, is_last: bool) -> Result<(), Fault> {
        let Some(mut scratch) = self.scratch.take() else {
            return self.batch_on_stack(input, output, is_last);
        };
        let outcome = self.dispatch(&mut scratch, input, output, is_last);
        self.scratch = Some(scratch);
        outcome
    }

    #[inline(never)]
    fn batch_on_stack(
        &mut self,
        input: &[u8],
        output: Output<'_>,
        is_last: bool,
    ) -> Result<(), Fault> {
        self.dispatch(&mut Scratch::new(), input, output, is_last)
    }

    #[inline]
    fn dispatch(
        &mut self,
        scratch: &mut Scratch,
        input: &[u8],
        output: Output<'_>,
        is_last: bool,
    ) -> Result<(), Fault> {
        match self.kernel {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => self.batch_on(simd, scratch, input, output, is_last),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => self.batch_on(simd, scratch, input, output, is_last),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => self.batch_on(simd, scratch, input, output, is_last),
            Token::Portable(simd) => self.batch_on(simd, scratch, input, output, is_last),
        }
    }

    /// Each stage is a function of its own, so that each has all the registers.
    #[inline(never)]
    fn batch_on(
        &mut self,
        simd: impl Backend,
        scratch: &mut Scratch,
        input: &[u8],
        Output { words, strings }: Output<'_>,
        is_last: bool,
    ) -> Result<(), Fault> {
        if words.len() > MAX_LEN - BATCH_WORDS {
            return Err(Fault::new(Problem::TooLarge, self.scanned()));
        }
        let Engine { scanner, machine, stack, .. } = self;
        scratch.tokens.clear();

        let limit = input.len().min(scanner.scanned.saturating_add(self.batch_size));
        let tokens = &mut scratch.tokens;
        let invalid_utf8 = if machine.framing == Framing::Lines {
            simd.enter(
                #[inline(always)]
                || scanner.scan::<true>(simd, input, limit, is_last, tokens),
            )
        } else {
            simd.enter(
                #[inline(always)]
                || scanner.scan::<false>(simd, input, limit, is_last, tokens),
            )
        };

        let (stuck_at, bad_number) = Run::over(
            scratch,
            &input[..scanner.scanned],
            (words, stack),
            simd,
            #[inline(always)]
            |run| machine.run(simd, run, input, strings),
            |numbers| {
                if numbers.len() == 0 {
                    return None;
                }
                simd.enter(
                    #[inline(always)]
                    || simd.convert_numbers(numbers),
                )
            },
        );

        let unfinished = scanner.unfinished_scalar;
        if bad_number.is_none()
            && stuck_at.or(invalid_utf8).or(unfinished).is_none()
            && machine.string_fault.is_none()
        {
            return Ok(());
        }
        self.earliest_fault(input, bad_number, stuck_at, invalid_utf8).map_or(Ok(()), Err)
    }

    #[cold]
    fn earliest_fault(
        &self,
        input: &[u8],
        bad_number: Option<number::BadNumber>,
        stuck_at: Option<usize>,
        invalid_utf8: Option<usize>,
    ) -> Option<Fault> {
        let machine = &self.machine;
        let string_start = machine.string.start;
        let syntax = if let Some(bad) = bad_number {
            Some(Fault { valid_words: bad.slot, ..Fault::in_scalar(input, bad.offset) })
        } else if let Some(fault) = machine.string_fault {
            Some(Fault { token_start: string_start, ..fault })
        } else if let Some(offset) = stuck_at {
            Some(Fault::at_token(machine, &self.stack, input, offset))
        } else {
            // Only a number can be long and valid, so anything else is judged as it arrives.
            let is_number = |start: usize| matches!(input[start], b'-' | b'0'..=b'9');
            let may_wait = self.scanner.unfinished_scalar.is_none_or(is_number);
            if may_wait { None } else { self.fault_in_unfinished_scalar(input) }
        };
        // Outside a string, the invalid byte is a syntax fault too, at that offset or before.
        let utf8 = invalid_utf8.map(|offset| Fault {
            token_start: string_start,
            ..Fault::new(Problem::InvalidUtf8, offset)
        });
        syntax.into_iter().chain(utf8).min_by_key(|fault| fault.offset)
    }

    /// What is already wrong with a number or literal whose end has not been read.
    pub(crate) fn fault_in_unfinished_scalar(&self, input: &[u8]) -> Option<Fault> {
        let start = self.scanner.unfinished_scalar?;
        let fault = Fault::at_token(&self.machine, &self.stack, &input[..self.scanned()], start);
        (fault.problem != Problem::Truncated).then_some(fault)
    }
}
