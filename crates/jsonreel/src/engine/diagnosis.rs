//! Working out why the machine stopped.
//!
//! Valid input gets here only if it stops inside a scalar, or has no value.
//!
//! An explanation depends only on the machine's state and on bytes up to the offending one, so
//! it is the same on every kernel and however the input was cut up.

use super::fault::{Expected, Fault, Problem};
use super::number::scalar;
use super::stack::{Level, Stack};
use super::stage2::{Machine, State};

impl Fault {
    /// Why `machine` cannot go on with what is at `offset`, which may be the end of `input`.
    #[cold]
    pub(super) fn at_token(machine: &Machine, stack: &Stack, input: &[u8], offset: usize) -> Self {
        let closer = stack.level().closer();
        let expected = match (machine.state, closer) {
            (State::InKey | State::InString, _) => {
                let fault = Fault::new(Problem::Truncated, input.len());
                return Fault { token_start: machine.string.start, ..fault };
            }
            (State::Child, b'}') => Expected::Key,
            (State::Child | State::MemberValue, _) => Expected::Value,
            (State::Colon, _) => Expected::Colon,
            (State::AfterValue, Level::TOP) => Expected::End(machine.framing),
            (State::AfterValue, _) => Expected::CommaOr(closer),
        };
        let problem = match input.get(offset) {
            None if closer == Level::TOP => Problem::Empty,
            None => Problem::Truncated,
            Some(&byte)
                if machine.state == State::Child && byte == closer && byte != Level::TOP =>
            {
                Problem::TrailingComma
            }
            Some(b'[' | b'{') if expected == Expected::Value => Problem::TooDeep(stack.depth()),
            Some(_) if expected == Expected::Value => return Fault::in_scalar(input, offset),
            Some(_) => Problem::Expected(expected),
        };
        Fault::new(problem, offset)
    }

    /// What is wrong with the number or literal at `start`, which is not known to be whole.
    #[cold]
    pub(super) fn in_scalar(input: &[u8], start: usize) -> Self {
        let text = &input[start..];
        let literal =
            ["true", "false", "null"].into_iter().find(|word| word.as_bytes()[0] == text[0]);
        let (problem, len) = match (literal, text[0]) {
            (Some(word), _) => {
                (Problem::Literal, word.bytes().zip(text).take_while(|(a, b)| a == *b).count())
            }
            (None, b'-' | b'0'..=b'9') => match scalar::lex(text) {
                Ok(number) => (Problem::AfterNumber, number.len),
                Err(index) => (Problem::MissingDigit, index),
            },
            (None, _) => (Problem::Expected(Expected::Value), 0),
        };
        let problem = if len == text.len() { Problem::Truncated } else { problem };
        Fault { token_start: start, ..Fault::new(problem, start + len) }
    }
}
