//! Stage 2: the grammar of JSON, as a state machine over tokens that writes the tape.
//!
//! While it runs, the state is the place in the code: labelled loops stand in for `goto`. When
//! no rule matches the next token, the machine stops and names its [`State`]. If that token is
//! the end of the batch, the next batch resumes from there. Otherwise it is a fault.

use std::convert::Infallible;

use super::fault::Fault;
use super::raw::{Run, TokenReader, cold};
use super::string::{OpenString, Progress};
use crate::options::Framing;
use crate::simd::Target;
use crate::tape::Word;

/// What the machine is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum State {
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

/// All that lasts from one batch to the next, besides the stack.
pub(super) struct Machine {
    pub state: State,
    pub string: OpenString,
    /// Set when a string, not the next token, is why the machine stopped.
    pub string_fault: Option<Fault>,
    pub framing: Framing,
}

impl Machine {
    #[inline]
    pub(super) fn new(framing: Framing) -> Self {
        Machine { state: State::Child, string: OpenString::default(), string_fault: None, framing }
    }

    /// Follows the grammar as far as it goes. Returns whether it stopped where a value should be,
    /// which is also where it stops when the stack is full.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        target: impl Target,
        run: &mut Run<'_>,
        input: &[u8],
        strings: &mut Vec<u8>,
    ) -> bool {
        let framing = self.framing;
        let line_feed = u64::from(framing != Framing::Lines) << b'\n';
        let blanks = 1 << b' ' | 1 << b'\t' | 1 << b'\r' | line_feed;
        let slow = &mut SlowPath { input, strings, string: &mut self.string, fault: None };
        let Err(state) = Grammar { target, run, framing, blanks, slow }.resume(self.state);
        (self.state, self.string_fault) = (state, slow.fault);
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

/// A step of the grammar. It fails with the state in which it stopped.
type Step<T = ()> = Result<T, State>;

/// The machine's state while it runs, laid out to live in registers.
struct Grammar<'a, 'run, 'slow, T> {
    target: T,
    run: &'a mut Run<'run>,
    framing: Framing,
    /// One bit for each byte that is mere whitespace.
    blanks: u64,
    slow: &'a mut SlowPath<'slow>,
}

/// What only strings with escapes need, kept out of the registers.
struct SlowPath<'a> {
    input: &'a [u8],
    strings: &'a mut Vec<u8>,
    string: &'a mut OpenString,
    fault: Option<Fault>,
}

impl<T: Target> Grammar<'_, '_, '_, T> {
    /// Walks from `state` to where a value is expected, and carries on from there.
    #[inline(always)]
    fn resume(&mut self, mut state: State) -> Step<Infallible> {
        if matches!(state, State::InKey | State::InString) {
            self.rest_of_string(state, None)?;
            state = if state == State::InKey { State::Colon } else { State::AfterValue };
        }
        let closer = self.closer();
        if state == State::Child
            && self.run.level().children() == 1
            && self.run.tokens().kind() == closer
        {
            // The last batch ended between the brackets of an empty container.
            self.run.count_children(-1);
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
    fn values(&mut self) -> Step<Infallible> {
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
                    while self.run.four_numbers() {
                        self.run.count_children(4);
                    }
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
    #[inline(always)]
    fn after_value(&mut self) -> Step {
        loop {
            if self.closer() == b'}' {
                if self.run.close(b'}') {
                    continue;
                } else if self.plain_member() {
                    return Ok(());
                } else if self.comma() {
                    return self.key();
                }
            } else if self.closer() == b']' {
                if self.comma() {
                    return Ok(());
                } else if self.run.close(b']') {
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
    #[inline(always)]
    fn value(&mut self, waiting: State) -> Step<Began> {
        if self.run.plain_string(b"\"\"", 0) || self.run.number() {
            return Ok(Began::Whole);
        }
        let kind = self.run.tokens().kind();
        if kind == b'{' {
            self.need_frame(waiting)?;
            if self.run.empty(b"{}") {
                return Ok(Began::Whole);
            }
            self.run.open(b"{}");
            self.key()?;
            return Ok(Began::Object);
        }
        if kind == b'[' {
            self.need_frame(waiting)?;
            if self.run.empty(b"[]") || self.run.number_pair() {
                return Ok(Began::Whole);
            }
            self.run.open(b"[]");
            return Ok(Began::Array);
        }
        if !self.run.literal() {
            self.string(waiting, State::InString)?;
        }
        Ok(Began::Whole)
    }

    #[inline(always)]
    fn need_frame(&self, waiting: State) -> Step {
        if self.run.is_stack_full() {
            cold();
            return Err(waiting);
        }
        Ok(())
    }

    /// The bracket that closes the innermost container.
    #[inline(always)]
    fn closer(&self) -> u8 {
        self.run.level().closer()
    }

    #[inline(always)]
    fn comma(&mut self) -> bool {
        let found = self.run.eat(b",");
        if found {
            self.run.count_children(1);
        }
        found
    }

    /// The usual way from one member's value to the next, in one comparison.
    #[inline(always)]
    fn plain_member(&mut self) -> bool {
        let found = self.run.plain_string(b",\"\":", 1);
        if found {
            self.run.count_children(1);
        }
        found
    }

    /// Reads a key and its colon.
    #[inline(always)]
    fn key(&mut self) -> Step {
        if self.run.plain_string(b"\"\":", 0) {
            return Ok(());
        }
        cold();
        self.string(State::Child, State::InKey)?;
        self.colon()
    }

    /// Reads any string. Stops in `waiting` if none is next, and in `inside` within one.
    #[inline(always)]
    fn string(&mut self, waiting: State, inside: State) -> Step {
        let quote = self.run.tokens().offset();
        if !self.run.eat(b"\"") {
            return Err(waiting);
        }
        self.rest_of_string(inside, Some(quote))
    }

    /// Reads on from the opening `quote`, or else from where the last batch left off.
    #[inline(always)]
    fn rest_of_string(&mut self, inside: State, quote: Option<usize>) -> Step {
        let (tokens, entry) = self.slow.string(self.target, self.run.tokens(), quote);
        self.run.catch_up(&tokens);
        let (first, second) = entry.ok_or(inside)?;
        self.run.closing_quote(first, second);
        Ok(())
    }

    #[inline(always)]
    fn colon(&mut self) -> Step {
        if self.run.eat(b":") { Ok(()) } else { Err(State::Colon) }
    }

    #[inline(always)]
    fn after_top_level_value(&mut self) -> Step {
        self.blank();
        match self.framing {
            Framing::Multiple => Ok(()),
            Framing::Lines if self.run.eat(b"\n") => Ok(()),
            _ => Err(State::AfterValue),
        }
    }

    /// Consumes the whitespace token that marks the end of a number or literal.
    #[inline(always)]
    fn blank(&mut self) -> bool {
        let kind = self.run.tokens().kind();
        kind <= b' ' && self.blanks >> kind & 1 == 1 && self.run.eat(&[kind])
    }

    #[inline(always)]
    fn top_level_value(&mut self) -> Step<Began> {
        while self.run.eat(b"\n") {}
        let is_bare = !matches!(self.run.tokens().kind(), b'{' | b'[' | b'"');
        let began = self.value(State::Child)?;
        // Without whitespace, nothing would say where a number or literal ends.
        let unseparated = is_bare && self.framing == Framing::Multiple && !self.blank();
        if unseparated { Err(State::AfterValue) } else { Ok(began) }
    }
}

impl SlowPath<'_> {
    /// Returns the place reached, and the string's words if its closing quote is next.
    #[inline(always)]
    fn string<'t>(
        &mut self,
        target: impl Target,
        tokens: TokenReader<'t>,
        quote: Option<usize>,
    ) -> (TokenReader<'t>, Option<(Word, Option<u64>)>) {
        target.enter(
            #[inline(always)]
            move || {
                // A copy of its own can live in registers.
                let mut tokens = tokens;
                if let Some(quote) = quote {
                    *self.string = OpenString::new(quote);
                }
                let entry = match self.string.advance(&mut tokens, self.input, self.strings) {
                    Progress::Closed(first, second) => Some((first, second)),
                    Progress::Unfinished => None,
                    Progress::Fault(fault) => {
                        self.fault = Some(fault);
                        None
                    }
                };
                (tokens, entry)
            },
        )
    }
}
