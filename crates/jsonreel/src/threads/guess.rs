//! Parsing a piece before it is known what comes before it.
//!
//! The guess is that a certain comma lies outside strings. What follows that comma says which kind
//! of container it is in, and so does what follows each closing bracket that has no partner.

use memchr::{memchr, memchr2, memchr3};

use crate::engine::Engine;
use crate::options::{Framing, Options};
use crate::stage2::{FaultKind, State};
use crate::tape::{Fragment, FragmentBuffers, FragmentDraft, Level, Scratch, after_string};

/// A piece and its tape stay in the cache, and the work in order is small beside it.
pub(crate) const PIECE_LEN: usize = 256 << 10;

/// What stage 1 scans past a wrong start or a bracket without a partner is wasted, and both tend
/// to come early. So a section is read in steps that start from this, and grow.
const FIRST_STEP: usize = 128;

/// With less input than this for each section, reading in order is quicker.
const BYTES_PER_SECTION: usize = 512;

/// A piece whose first attempt fails later than this gets no second. Read as JSON, the inside of a
/// string can take twenty times as long as the string does.
const EARLY: usize = 8 << 10;

/// Bounds the time that failed guesses waste: the more of them, the longer input is read in order.
pub(crate) struct Backoff {
    pieces: usize,
    most_pieces: usize,
}

impl Backoff {
    /// Only tests use tiny pieces, and they are there to try guesses.
    pub(crate) fn new(piece_len: usize) -> Self {
        Backoff { pieces: 0, most_pieces: (piece_len / 128).min(1024) }
    }

    /// Notes how a guess went, and returns how many pieces to read without one.
    pub(crate) fn after(&mut self, has_held: bool) -> usize {
        if has_held {
            self.pieces = self.pieces.saturating_sub(1);
            return 0;
        }
        let pieces = self.pieces;
        self.pieces = self.most_pieces.min(4 * pieces + 2);
        pieces
    }
}

pub(crate) struct Guesser {
    options: Options,
    /// Absent until it is needed, so that one thread pays nothing.
    memory: Option<(FragmentBuffers, Box<Scratch>)>,
}

/// A clone has buffers of its own.
impl Clone for Guesser {
    fn clone(&self) -> Self {
        Guesser::new(self.options)
    }
}

/// The tape of most of a piece, if the input before it ends as [assumed](Fragment::continues).
pub(crate) struct Guess<'a> {
    pub fragment: Fragment<'a>,
    /// What the grammar waits for at its end.
    pub state: State,
}

impl Guesser {
    pub(crate) fn new(options: Options) -> Self {
        Guesser { options, memory: None }
    }

    /// Parses the end of `input`, from a place soon after `from`; `None` at any fault.
    pub(crate) fn guess<'a>(&'a mut self, input: &'a [u8], from: usize) -> Option<Guess<'a>> {
        let Options { framing, max_depth, .. } = self.options;
        let (buffers, scratch) =
            self.memory.get_or_insert_with(|| (FragmentBuffers::new(max_depth), Scratch::new()));
        let (engine, draft) = (Engine::new(&self.options).ok()?, buffers.draft(input));
        let mut attempt = Attempt { input, framing, engine, draft, scratch };
        let after = |found: Option<usize>| found.map(|at| from + at + 1);
        let text = &input[from..];
        match after(memchr(b',', text)).filter(|_| framing != Framing::Lines) {
            // A comma in a string soon leads to a fault, and then tells where that string ends.
            Some(start) => attempt.after_comma(start).or_else(|| {
                let is_early = attempt.draft.frontier().scanner().scanned() <= start + EARLY;
                let string_end = is_early.then(|| after_string(input, start)).flatten()?;
                attempt.after_comma(after_next_comma(input, string_end)?)
            }),
            None => match framing {
                Framing::Single => None,
                Framing::Lines => attempt.parse(after(memchr(b'\n', text))?, Level::TOP),
                Framing::Multiple => {
                    attempt.parse(after(memchr3(b'\n', b'}', b']', text))?, Level::TOP)
                }
            },
        }?;

        let state = match (attempt.engine.state(), attempt.draft.frontier().level().closer()) {
            (State::InString, b'}') => State::MemberValue,
            (State::InString | State::InKey, _) => State::Child,
            (state, _) => state,
        };
        let fragment = attempt.draft.finish();
        let limit = self.options.token_limit();
        let mut entries = (0..fragment.sections().len()).flat_map(|at| fragment.entries(at));
        // An outline has keys of two bytes.
        let is_within_limit = text.len().max(2) <= limit
            || limit >= 2
                && entries.all(|entry| entry.word().is_container() || entry.span().len() <= limit);
        drop(entries);
        is_within_limit.then_some(Guess { fragment, state })
    }
}

struct Attempt<'a, 's> {
    input: &'a [u8],
    framing: Framing,
    engine: Engine,
    draft: FragmentDraft<'a>,
    scratch: &'s mut Scratch,
}

impl Attempt<'_, '_> {
    fn after_comma(&mut self, start: usize) -> Option<()> {
        self.parse(start, closer_after_comma(self.input, start))
    }

    fn parse(&mut self, start: usize, closer: u8) -> Option<()> {
        let most_sections = 16 + (self.input.len() - start) / BYTES_PER_SECTION;
        self.draft.start_at(start, closer);
        self.resume(closer, State::Child);
        let mut step = start..start + FIRST_STEP;
        loop {
            let mut draft = self.draft.up_to(step.end.min(self.input.len()));
            let Err(fault) = self.engine.advance(&mut draft, self.scratch) else {
                if draft.has_unread_input() {
                    continue;
                } else if step.end >= self.input.len() {
                    return Some(());
                }
                step.end = step.end.saturating_add(3 * step.len());
                continue;
            };
            let has_left = matches!(fault.kind, FaultKind::Expected(_))
                && self.engine.state() == State::AfterValue
                && self.draft.is_closed();
            if !has_left || self.draft.section_count() == most_sections {
                return None;
            }
            let closer = match self.input[fault.offset] {
                b',' => closer_after_comma(self.input, fault.offset + 1),
                closer @ (b']' | b'}') => closer,
                _ if self.framing == Framing::Multiple => Level::TOP,
                _ => return None,
            };
            self.draft.step_out(fault.offset, closer);
            self.resume(closer, State::AfterValue);
            step = fault.offset..fault.offset + FIRST_STEP;
        }
    }

    /// Inside a container, single framing stops the grammar at what follows the closing bracket.
    fn resume(&mut self, closer: u8, state: State) {
        let framing = if closer == Level::TOP { self.framing } else { Framing::Single };
        self.engine.resume(state, framing);
    }
}

/// A comma is in an object if a key and a colon follow it.
fn closer_after_comma(input: &[u8], start: usize) -> u8 {
    let text = input[start..].trim_ascii_start();
    let key_end = text.starts_with(b"\"").then(|| after_string(text, 1)).flatten();
    match key_end.is_some_and(|end| text[end..].trim_ascii_start().starts_with(b":")) {
        true => b'}',
        false => b']',
    }
}

/// The offset after the next comma that is in no string, as `at` is not.
fn after_next_comma(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr2(b'"', b',', &text[at..])? + 1;
        if text[at - 1] == b',' {
            return Some(at);
        }
        at = after_string(text, at)?;
    }
}

impl Guess<'_> {
    /// A short text that takes a parser from the fragment's start to the state at its end.
    pub(crate) fn outline(&self) -> Vec<u8> {
        let sections = self.fragment.sections();
        let mut outline = Outline { text: Vec::new(), closer: Level::TOP, is_after_value: false };
        for section in sections {
            outline.closer = section.closer;
            if section.is_closed {
                outline.end_value();
                outline.text.push(section.closer);
            }
        }
        for opened in self.fragment.opened() {
            outline.start_value();
            outline.closer = opened.level.closer();
            outline.text.push(if outline.closer == b'}' { b'{' } else { b'[' });
        }
        let is_empty = self.fragment.opened().last().is_some_and(|last| last.level.is_empty());
        match self.state {
            State::Child if is_empty => {}
            State::Child | State::InKey => {
                outline.end_value();
                outline.separate();
            }
            State::Colon => {
                outline.separate();
                outline.text.extend(b"\"\"");
            }
            State::MemberValue | State::InString => outline.start_value(),
            State::AfterValue => outline.end_value(),
        }
        outline.text
    }
}

/// Each method adds the least text that leads to the place that it names.
struct Outline {
    text: Vec<u8>,
    closer: u8,
    is_after_value: bool,
}

impl Outline {
    fn separate(&mut self) {
        if std::mem::take(&mut self.is_after_value) {
            self.text.push(if self.closer == Level::TOP { b'\n' } else { b',' });
        }
    }

    fn start_value(&mut self) {
        self.separate();
        if self.closer == b'}' {
            self.text.extend(b"\"\":");
        }
    }

    fn end_value(&mut self) {
        if !self.is_after_value {
            self.start_value();
            self.text.extend(b"0 ");
            self.is_after_value = true;
        }
    }
}
