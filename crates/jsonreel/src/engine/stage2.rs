//! Stage 2: the grammar of JSON, as a state machine over tokens that writes the tape.
//!
//! While it runs, the state is the place in the code: labelled loops stand in for `goto`. When
//! no rule matches the next token, the machine stops and names its [`State`]. If that token is
//! the end of the batch, the next batch resumes from there. Otherwise it is a fault.

use std::convert::Infallible;

use smallvec::SmallVec;

use super::fault::Fault;
use super::raw::{NUMBER, Run, Slot, TokenReader};
use super::string::{OpenString, Progress};
use crate::options::Framing;
use crate::simd::Target;
use crate::tape::{Word, tag};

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

/// A level of nesting: in the low byte the bracket that closes it, above that its children so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Level(u64);

impl Level {
    /// The closing bracket of the top level, which has none.
    pub(super) const TOP: u8 = 0;

    /// A container that is not known to be empty, and so counts its first child.
    #[inline(always)]
    fn new(closer: u8) -> Self {
        Level(1 << 8 | u64::from(closer))
    }

    #[inline(always)]
    pub(super) fn closer(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub(super) fn children(self) -> u64 {
        self.0 >> 8
    }

    #[inline(always)]
    fn count(&mut self, children: u64) {
        self.0 += children << 8;
    }
}

/// An open container: its first word, and the level to return to.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub slot: Slot,
    parent: Level,
}

/// All that lasts from one batch to the next.
pub(super) struct Machine {
    pub state: State,
    pub level: Level,
    /// The explicit stack. Only the first `depth` frames are in use. The machine stops at a
    /// bracket that it has no frame for.
    pub frames: SmallVec<[Frame; Machine::INLINE_FRAMES]>,
    pub depth: usize,
    pub string: OpenString,
    /// Set when a string, not the next token, is why the machine stopped.
    pub string_fault: Option<Fault>,
    pub framing: Framing,
}

impl Machine {
    const INLINE_FRAMES: usize = 16;

    #[inline]
    pub(super) fn new(framing: Framing, max_depth: usize) -> Self {
        let frames = [Frame::default(); Self::INLINE_FRAMES];
        Machine {
            state: State::Child,
            level: Level::default(),
            frames: SmallVec::from_buf_and_len(frames, max_depth.min(Self::INLINE_FRAMES)),
            depth: 0,
            string: OpenString::default(),
            string_fault: None,
            framing,
        }
    }

    #[inline]
    pub(super) fn restart(&mut self) {
        (self.state, self.level, self.depth) = (State::Child, Level::default(), 0);
    }

    /// Follows the grammar as far as it goes. Returns the offset of the token that it stopped at,
    /// unless that is the end of the batch.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        target: impl Target,
        run: &mut Run<'_>,
        input: &[u8],
        strings: &mut Vec<u8>,
        max_depth: usize,
    ) -> Option<usize> {
        loop {
            let mut slow = SlowPath { input, strings, string: &mut self.string, fault: None };
            let mut grammar = Grammar {
                target,
                run,
                input,
                level: self.level,
                frames: &mut self.frames,
                depth: self.depth,
                framing: self.framing,
                slow: &mut slow,
            };
            let Err(state) = grammar.resume(self.state);
            (self.state, self.level, self.depth) = (state, grammar.level, grammar.depth);
            self.string_fault = slow.fault;
            if run.tokens().is_done() {
                return None;
            }
            if !self.grow_stack(max_depth) {
                return Some(run.tokens().offset());
            }
        }
    }

    /// Adds frames if they have run out and the limit allows more.
    #[cold]
    fn grow_stack(&mut self, max_depth: usize) -> bool {
        let can_help = self.depth == self.frames.len()
            && self.depth < max_depth
            && matches!(self.state, State::Child | State::MemberValue);
        if can_help {
            self.frames.resize(max_depth.min(self.depth * 4), Frame::default());
        }
        can_help
    }
}

/// How a value began.
#[derive(PartialEq)]
enum Began {
    /// It is complete.
    Whole,
    /// It is a container, and its first child is next.
    Container,
}

/// A step of the grammar. It fails with the state in which it stopped.
type Step<T = ()> = Result<T, State>;

/// The machine's state while it runs, laid out to live in registers.
struct Grammar<'a, 'run, 'slow, T> {
    target: T,
    run: &'a mut Run<'run>,
    input: &'a [u8],
    level: Level,
    frames: &'a mut [Frame],
    depth: usize,
    framing: Framing,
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
    /// Walks from `state` to the start of a child, and carries on from there.
    #[inline(always)]
    fn resume(&mut self, mut state: State) -> Step<Infallible> {
        if matches!(state, State::InKey | State::InString) {
            self.rest_of_string(state, None)?;
            state = if state == State::InKey { State::Colon } else { State::AfterValue };
        }
        if state == State::Colon {
            self.colon()?;
            state = State::MemberValue;
        }
        if state == State::MemberValue && self.value(state)? == Began::Whole {
            state = State::AfterValue;
        } else if self.level.children() == 1
            && state != State::AfterValue
            && self.run.tokens().kind() == self.level.closer()
        {
            // The last batch ended between the brackets of an empty container.
            self.level = Level(self.level.closer().into());
            state = State::AfterValue;
        }
        if state == State::AfterValue {
            self.after_value()?;
        }
        self.children()
    }

    #[inline(always)]
    fn children(&mut self) -> Step<Infallible> {
        'child: loop {
            if self.level.closer() == b'}' {
                if !self.run.plain_string(b"\"\":", 0) {
                    self.string(State::Child, State::InKey)?;
                    self.colon()?;
                }
                'member: loop {
                    if self.value(State::MemberValue)? == Began::Container {
                        continue 'child;
                    }
                    if !self.run.plain_string(b",\"\":", 1) {
                        break 'member;
                    }
                    self.level.count(1);
                }
            } else if self.level.closer() == b']' {
                'element: loop {
                    while self.run.numbers::<8, 8>(b"0,0,0,0,") {
                        self.level.count(4);
                    }
                    if self.value(State::Child)? == Began::Container {
                        continue 'child;
                    }
                    if !self.run.eat(b",") {
                        break 'element;
                    }
                    self.level.count(1);
                }
            } else if self.top_level_value()? == Began::Container {
                continue 'child;
            }
            self.after_value()?;
        }
    }

    /// Reads a scalar or an opening bracket. `waiting` is the state to stop in.
    #[inline(always)]
    fn value(&mut self, waiting: State) -> Step<Began> {
        if self.run.plain_string(b"\"\"", 0) || self.run.numbers::<1, 2>(&[NUMBER]) {
            return Ok(Began::Whole);
        }
        let kind = self.run.tokens().kind();
        if kind == b'{' {
            self.container(b"{}", waiting)
        } else if kind == b'[' {
            self.container(b"[]", waiting)
        } else {
            if !self.literal(kind) {
                self.string(waiting, State::InString)?;
            }
            Ok(Began::Whole)
        }
    }

    #[inline(always)]
    fn container(&mut self, brackets: &[u8; 2], waiting: State) -> Step<Began> {
        let frame = self.frames.get_mut(self.depth).ok_or(waiting)?;
        if self.run.empty(brackets) {
            return Ok(Began::Whole);
        }
        *frame = Frame { slot: self.run.open(brackets[0]), parent: self.level };
        self.depth += 1;
        self.level = Level::new(brackets[1]);
        Ok(Began::Container)
    }

    /// Reads `true`, `false` or `null` with no branch on which it is: that is rarely predictable.
    #[inline(always)]
    fn literal(&mut self, kind: u8) -> bool {
        struct Literal {
            first: u8,
            last_four: [u8; 4],
            word: Word,
        }
        const fn literal(text: &[u8], tag: u8) -> Literal {
            let word = Word::fitting(tag, text.len() as u32, 0);
            Literal { first: text[0], last_four: *text.last_chunk().unwrap(), word }
        }
        /// Indexed by bits 3 and 4 of the first letter.
        static LITERALS: [Literal; 4] = [
            literal(b"false", tag::FALSE),
            literal(b"null", tag::NULL),
            literal(b"true", tag::TRUE),
            literal(b"true", tag::TRUE),
        ];

        let literal = &LITERALS[usize::from(kind >> 3 & 3)];
        let Some([start, end]) = self.run.tokens().take(&[literal.first], 0) else { return false };
        let text = self.input.get(..end as usize).and_then(<[u8]>::last_chunk);
        end - start == literal.word.size() as u32
            && text == Some(&literal.last_four)
            && self.run.entry(kind, Word(literal.word.0 | u64::from(start)), None)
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
        self.run.entry(b'"', first, second);
        Ok(())
    }

    #[inline(always)]
    fn colon(&mut self) -> Step {
        if self.run.eat(b":") { Ok(()) } else { Err(State::Colon) }
    }

    /// Closes containers until a comma, or the top level, says that another child may come.
    #[inline(always)]
    fn after_value(&mut self) -> Step {
        while let Some(&frame) = self.frames.get(self.depth.wrapping_sub(1)) {
            if self.run.eat(b",") {
                self.level.count(1);
                return Ok(());
            }
            if self.run.close(self.level.closer(), frame.slot, self.level.children()) {
                self.depth -= 1;
                self.level = frame.parent;
            } else if !self.blank() {
                return Err(State::AfterValue);
            }
        }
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
        let is_blank = match kind {
            b'\n' => self.framing != Framing::Lines,
            _ => matches!(kind, b' ' | b'\t' | b'\r'),
        };
        is_blank && self.run.eat(&[kind])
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
        mut tokens: TokenReader<'t>,
        quote: Option<usize>,
    ) -> (TokenReader<'t>, Option<(Word, Option<u64>)>) {
        target.enter(
            #[inline(always)]
            move || {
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
