//! The tape of a stretch of input that starts inside containers whose opening brackets it lacks.
//!
//! It is written in sections. Each starts inside one such container, whose first word is the
//! [`SINK`], and ends with that container's closing bracket. Only the last may end otherwise.

use std::ops::Range;

use super::draft::{Draft, Frontier, SINK};
use super::entry::{Entries, Entry};
use super::pages::{Pages, WordVec};
use super::stack::Level;
use super::texts::Texts;
use super::word::{LONG, Word};
use crate::position::Position;

/// The keys and values that a section's container starts with, so that it is never empty.
const SEED: u64 = 2;

#[derive(Clone)]
pub(crate) struct Section {
    /// The bracket that closes its container, or [`Level::TOP`].
    pub closer: u8,
    /// Whether its last word is that bracket.
    pub is_closed: bool,
    /// No more containers than this were open inside that one.
    pub height: usize,
    pub(super) words: Range<usize>,
    /// The keys and values that it adds to its container.
    pub(super) items: u64,
}

/// A container that a fragment opens and does not close.
pub(crate) struct Opened {
    pub level: Level,
    pub(super) slot: usize,
    pub(super) start: u32,
}

/// The memory in which one fragment after another is written.
pub(crate) struct FragmentBuffers {
    words: WordVec,
    strings: Vec<u8>,
    frontier: Frontier,
    sections: Vec<Section>,
    opened: Vec<Opened>,
}

impl FragmentBuffers {
    pub(crate) fn new(max_depth: usize) -> Self {
        let (strings, frontier, sections, opened) = Default::default();
        let words = WordVec::new_in(Pages);
        let mut buffers = FragmentBuffers { words, strings, frontier, sections, opened };
        buffers.frontier.stack.limit(max_depth.max(1));
        buffers
    }

    /// An empty fragment of `input`.
    pub(crate) fn draft<'a>(&'a mut self, input: &'a [u8]) -> FragmentDraft<'a> {
        let mut draft = FragmentDraft { input, start: 0, buffers: self };
        draft.start_at(input.len(), Level::TOP);
        draft
    }
}

/// A fragment while it is written.
///
/// Invariant: the buffers were made from `input`, and hold a sink and at least one section.
pub(crate) struct FragmentDraft<'a> {
    input: &'a [u8],
    start: usize,
    buffers: &'a mut FragmentBuffers,
}

impl<'a> FragmentDraft<'a> {
    /// Starts afresh at `offset`, inside a container that `closer` closes.
    pub(crate) fn start_at(&mut self, offset: usize, closer: u8) {
        // Every container of a fragment then has one end word.
        assert!(self.input[offset..].len() < LONG as usize);
        let FragmentBuffers { words, strings, sections, .. } = self.buffers;
        words.clear();
        words.push(SINK);
        strings.clear();
        sections.clear();
        self.start = offset;
        self.begin_section(offset, closer);
    }

    /// Goes on at `offset`, in the container around the one that has just been closed.
    pub(crate) fn step_out(&mut self, offset: usize, closer: u8) {
        assert!(self.end_section().is_closed && offset >= self.start);
        self.begin_section(offset, closer);
    }

    fn begin_section(&mut self, offset: usize, closer: u8) {
        let FragmentBuffers { words, frontier, sections, .. } = self.buffers;
        frontier.restart_at(offset);
        frontier.stack.forget_height();
        if closer != Level::TOP {
            frontier.stack.enter(Level::new(closer, SEED), 0, offset as u32);
        }
        words[0] = SINK;
        let words = words.len()..words.len();
        sections.push(Section { closer, is_closed: false, height: 0, words, items: 0 });
    }

    fn end_section(&mut self) -> &Section {
        let FragmentBuffers { words, frontier, sections, opened, .. } = self.buffers;
        let section = sections.last_mut().expect("a fragment has a section");
        let sink = Word(words[0]);
        section.is_closed = sink.0 != SINK;
        (section.words.end, section.height) = (words.len(), frontier.stack.height());
        opened.clear();
        opened.extend(frontier.stack.open().map(|(frame, level)| Opened {
            level,
            slot: frame.slot as usize,
            start: frame.start,
        }));
        if section.is_closed {
            assert_eq!(sink.value_width(), words.len());
            section.items = ((sink.size() as u64) << u8::from(section.closer == b'}')) - SEED;
        } else if section.closer != Level::TOP {
            section.items = opened.remove(0).level.items() - SEED;
        }
        section
    }

    pub(crate) fn frontier(&self) -> &Frontier {
        &self.buffers.frontier
    }

    /// Whether the container of the current section has been closed.
    pub(crate) fn is_closed(&self) -> bool {
        self.buffers.words[0] != SINK
    }

    pub(crate) fn section_count(&self) -> usize {
        self.buffers.sections.len()
    }

    /// A way to add the input up to `end`.
    pub(crate) fn up_to(&mut self, end: usize) -> Draft<'_> {
        let FragmentBuffers { words, strings, frontier, .. } = self.buffers;
        assert!(end >= frontier.scanner().scanned());
        // SAFETY: only drafts of this input have written them.
        unsafe { Draft::new(self.input[..end].into(), words, strings, frontier) }
    }

    /// Ends the fragment, before the token that it is in the middle of.
    pub(crate) fn finish(mut self) -> Fragment<'a> {
        self.end_section();
        let FragmentBuffers { words, strings, frontier, sections, opened } = &*self.buffers;
        let end = frontier.unfinished_token().unwrap_or(frontier.scanner().scanned());
        let decoded = frontier.string.and_then(|string| string.decoded_start);
        let strings = &strings[..decoded.unwrap_or(strings.len())];
        let texts = Texts::new(self.input.into(), strings.into(), Position::START);
        Fragment { texts, words, span: self.start..end, sections, opened }
    }
}

/// Invariant: the words of each section are whole entries that point into `texts`.
pub(crate) struct Fragment<'a> {
    pub(super) texts: Texts<'a>,
    pub(super) words: &'a [u64],
    pub(super) span: Range<usize>,
    pub(super) sections: &'a [Section],
    pub(super) opened: &'a [Opened],
}

impl Fragment<'_> {
    /// The input that it covers.
    pub(crate) fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    pub(crate) fn sections(&self) -> &[Section] {
        self.sections
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    /// Outermost first.
    pub(crate) fn opened(&self) -> &[Opened] {
        self.opened
    }

    /// Says where the input starts in a larger one, before any position is asked for.
    pub(crate) fn place_at(&mut self, origin: Position) {
        self.texts.origin = origin;
    }

    /// Whether a tape that stands at `frontier` is in the containers that the sections assume,
    /// and has the depth to spare for them.
    pub(crate) fn continues(&self, frontier: &Frontier) -> bool {
        let (stack, depths) = (&frontier.stack, (0..=frontier.depth()).rev());
        let closers = stack.open().rev().map(|(_, level)| level.closer()).chain([Level::TOP]);
        frontier.unfinished_token().is_none()
            && self.sections.len() <= frontier.depth() + 1
            && self.sections.iter().zip(closers.zip(depths)).all(|(section, (closer, depth))| {
                section.closer == closer && depth + section.height <= stack.max_depth()
            })
    }

    /// All the entries of the section with this index.
    pub(crate) fn entries(&self, section: usize) -> Entries<'_> {
        // SAFETY: a section is whole entries.
        unsafe { Entries::new(&self.texts, &self.words[self.sections[section].words.clone()]) }
    }

    /// The finished values and keys that lie directly in its container.
    pub(crate) fn values(&self, section: usize) -> impl Iterator<Item = Entry<'_>> {
        let Range { start: mut next, end } = self.sections[section].words;
        std::iter::from_fn(move || {
            let word = Word(*self.words[..end].get(next)?);
            (!word.is_open() && !word.is_end()).then(|| {
                // SAFETY: it starts at an entry, and moves on by whole values.
                let value = unsafe { Entry::new(&self.texts, self.words, next) };
                next += word.value_width();
                value
            })
        })
    }

    /// The entries after the last section's [`values`](Self::values): those of an open container.
    pub(crate) fn open_entries(&self) -> Entries<'_> {
        let first = self.opened.first().map_or(self.words.len(), |outermost| outermost.slot);
        // SAFETY: a frame's slot is the start of an entry.
        unsafe { Entries::new(&self.texts, &self.words[first..]) }
    }
}
