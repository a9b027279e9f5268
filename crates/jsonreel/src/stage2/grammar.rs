//! The grammar of JSON, as a state machine over tokens that writes the tape.
//!
//! While it runs, the state is the place in the code: labelled loops stand in for `goto`. When
//! no rule matches the next token, the machine stops and names its [`State`]. If that token is
//! the end of the batch, the next batch resumes from there. Otherwise it is a fault.

use std::convert::Infallible;

use crate::options::Framing;
use crate::simd::{Target, cold};
use crate::tape::Container::{Array, Object};
use crate::tape::{Builder, Level};

/// What the machine is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// An element, a key or a top-level value, according to the level.
    Child,
    /// The rest of a key.
    InKey,
    Colon,
    /// The value after a colon.
    MemberValue,
    /// The rest of a string value.
    InString,
    /// A comma or a closing bracket; at the top level, what separates documents.
    AfterValue,
}

/// All of the grammar that lasts from one batch to the next. The tape keeps what is open.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub state: State,
    pub framing: Framing,
    pub allows_non_finite: bool,
}

impl Machine {
    /// Follows the grammar as far as it goes. Returns whether it stopped where a value should be,
    /// which is also where it stops when the stack is full.
    #[inline(always)]
    pub(crate) fn run(&mut self, target: impl Target, tape: &mut Builder<'_, '_>) -> bool {
        let Machine { framing, allows_non_finite, .. } = *self;
        let line_feed = u64::from(framing != Framing::Lines) << b'\n';
        let blanks = 1 << b' ' | 1 << b'\t' | 1 << b'\r' | line_feed;
        let Err(state) =
            Grammar { target, tape, framing, blanks, allows_non_finite }.resume(self.state);
        self.state = state;
        matches!(state, State::Child | State::MemberValue)
    }
}

/// How a value began.
#[derive(PartialEq)]
enum Began {
    /// It is complete.
    Whole,
    /// It is an array, and its first element is next.
    Array,
    /// It is an object, and its first member's value is next.
    Object,
}

/// A rule of the grammar. It fails with the state in which it stopped.
type Rule<T = ()> = Result<T, State>;

/// The machine's state while it runs, laid out to live in registers.
struct Grammar<'g, 'a, 'd, T> {
    target: T,
    tape: &'g mut Builder<'a, 'd>,
    framing: Framing,
    /// One bit for each byte that is mere whitespace.
    blanks: u64,
    allows_non_finite: bool,
}

impl<T: Target> Grammar<'_, '_, '_, T> {
    /// Walks from `state` to where a value is expected, and carries on from there.
    #[inline(always)]
    fn resume(&mut self, mut state: State) -> Rule<Infallible> {
        if matches!(state, State::InKey | State::InString) {
            if !self.tape.string(self.target, false) {
                return Err(state);
            }
            state = if state == State::InKey { State::Colon } else { State::AfterValue };
        }
        let closer = self.closer();
        if state == State::Child
            && closer != Level::TOP
            && self.tape.level().is_empty()
            && self.tape.kind() == closer
        {
            // The last batch ended between the brackets of an empty container.
            state = State::AfterValue;
        }
        match state {
            State::Child if closer == b'}' => self.key()?,
            State::Colon => self.colon()?,
            State::AfterValue => self.after_value()?,
            _ => {}
        }
        self.values()
    }

    #[inline(always)]
    fn values(&mut self) -> Rule<Infallible> {
        'value: loop {
            if self.closer() == b'}' {
                'member: loop {
                    match self.value(State::MemberValue)? {
                        Began::Whole if self.plain_member() => {}
                        Began::Whole => break 'member,
                        Began::Object => {}
                        Began::Array => continue 'value,
                    }
                }
            } else if self.closer() == b']' {
                'element: loop {
                    while self.tape.four_numbers() {}
                    match self.value(State::Child)? {
                        Began::Whole if self.comma() => {}
                        Began::Whole => break 'element,
                        Began::Array => {}
                        Began::Object => continue 'value,
                    }
                }
            } else if self.top_level_value()? != Began::Whole {
                continue 'value;
            }
            self.after_value()?;
        }
    }

    /// Closes containers, and reads on to where the next value is expected.
    #[cfg_attr(optimised, inline(always))]
    fn after_value(&mut self) -> Rule {
        loop {
            if self.closer() == b'}' {
                if self.tape.close(Object) {
                    continue;
                } else if self.plain_member() {
                    return Ok(());
                } else if self.comma() {
                    return self.key();
                }
            } else if self.closer() == b']' {
                if self.comma() {
                    return Ok(());
                } else if self.tape.close(Array) {
                    continue;
                }
            } else {
                return self.after_top_level_value();
            }
            if !self.blank() {
                return Err(State::AfterValue);
            }
        }
    }

    /// Reads a scalar, or up to the first value inside a container. `waiting` is the state to stop in.
    #[cfg_attr(optimised, inline(always))]
    fn value(&mut self, waiting: State) -> Rule<Began> {
        if self.tape.plain_string(b"\"\"", 0) || self.tape.number() {
            return Ok(Began::Whole);
        }
        let kind = self.tape.kind();
        if kind == b'{' {
            self.need_frame(waiting)?;
            if self.tape.empty(Object) {
                return Ok(Began::Whole);
            }
            self.tape.open(Object);
            self.key()?;
            return Ok(Began::Object);
        }
        if kind == b'[' {
            self.need_frame(waiting)?;
            if self.tape.empty(Array) || self.tape.number_pair() {
                return Ok(Began::Whole);
            }
            self.tape.open(Array);
            return Ok(Began::Array);
        }
        if !self.tape.literal() && !self.non_finite() {
            self.string(waiting, State::InString)?;
        }
        Ok(Began::Whole)
    }

    #[inline(always)]
    fn non_finite(&mut self) -> bool {
        if self.tape.kind() == b'"' {
            return false;
        }
        cold();
        self.allows_non_finite && self.tape.non_finite()
    }

    #[inline(always)]
    fn need_frame(&self, waiting: State) -> Rule {
        if self.tape.is_stack_full() {
            cold();
            return Err(waiting);
        }
        Ok(())
    }

    /// The bracket that closes the innermost container.
    #[inline(always)]
    fn closer(&self) -> u8 {
        self.tape.level().closer()
    }

    #[inline(always)]
    fn comma(&mut self) -> bool {
        self.tape.eat(b",")
    }

    /// The usual way from one member's value to the next, in one comparison.
    #[inline(always)]
    fn plain_member(&mut self) -> bool {
        self.tape.plain_string(b",\"\":", 1)
    }

    /// Reads a key and its colon.
    #[cfg_attr(optimised, inline(always))]
    fn key(&mut self) -> Rule {
        if self.tape.plain_string(b"\"\":", 0) {
            return Ok(());
        }
        cold();
        self.string(State::Child, State::InKey)?;
        self.colon()
    }

    /// Reads any string. Stops in `waiting` if none is next, and in `inside` within one.
    #[cfg_attr(optimised, inline(always))]
    fn string(&mut self, waiting: State, inside: State) -> Rule {
        if self.tape.kind() != b'"' {
            return Err(waiting);
        }
        if self.tape.string(self.target, true) { Ok(()) } else { Err(inside) }
    }

    #[inline(always)]
    fn colon(&mut self) -> Rule {
        if self.tape.eat(b":") { Ok(()) } else { Err(State::Colon) }
    }

    #[inline(always)]
    fn after_top_level_value(&mut self) -> Rule {
        self.blank();
        match self.framing {
            Framing::Multiple => Ok(()),
            Framing::Lines if self.tape.eat(b"\n") => Ok(()),
            _ => Err(State::AfterValue),
        }
    }

    /// Consumes the whitespace token that marks the end of a number or literal.
    #[inline(always)]
    fn blank(&mut self) -> bool {
        let kind = self.tape.kind();
        kind <= b' ' && self.blanks >> kind & 1 == 1 && self.tape.eat(&[kind])
    }

    #[inline(always)]
    fn top_level_value(&mut self) -> Rule<Began> {
        while self.tape.eat(b"\n") {}
        let is_bare = !matches!(self.tape.kind(), b'{' | b'[' | b'"');
        let began = self.value(State::Child)?;
        // Without whitespace, nothing would say where a number or literal ends.
        let unseparated = is_bare && self.framing == Framing::Multiple && !self.blank();
        if unseparated { Err(State::AfterValue) } else { Ok(began) }
    }
}
