//! What all the nodes of one read share: the tape, the text that may be borrowed, and the depth.

use std::ops::Range;

use bumpalo::Bump;

use crate::cursor::{Cursor, Value};
use crate::document::{Document, validated};
use crate::error::Error;
use crate::serde_support::{DepthGuard, PathStep};
use crate::tape::{self, Word, tag};

/// The text that outlives a read, so that the result may borrow it.
///
/// Invariant: `text` and `decoded` are empty, or hold the same bytes at the same offsets as the
/// text and the string buffer of the document that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Lender<'de> {
    text: &'de [u8],
    decoded: &'de [u8],
    arena: Option<&'de Bump>,
}

impl<'de> Lender<'de> {
    /// For a document that was parsed from `text`, or from a copy of it.
    #[inline]
    pub(super) fn input(text: &'de [u8]) -> Self {
        Lender { text, ..Lender::default() }
    }

    #[inline]
    pub(super) fn document(document: &'de Document<'_>) -> Self {
        Lender { text: &document.text, decoded: &document.strings, arena: None }
    }

    #[inline]
    pub(super) fn with_arena(self, arena: &'de Bump) -> Self {
        Lender { arena: Some(arena), ..self }
    }

    #[inline]
    pub(super) fn text(self) -> &'de [u8] {
        self.text
    }
}

/// Part of a [`Lender`]'s bytes, if it has them. `span` must come from the tape.
#[inline(always)]
fn lend(bytes: &[u8], span: Range<usize>) -> Option<&str> {
    bytes.get(span.clone()).map(|_| validated(bytes, span))
}

pub(super) struct Source<'t, 'de> {
    pub root: Cursor<'t>,
    pub words: &'t [u64],
    lender: Lender<'de>,
    pub depth: DepthGuard,
}

impl<'t, 'de> Source<'t, 'de> {
    #[inline]
    pub(super) fn new(root: Cursor<'t>, lender: Lender<'de>) -> Self {
        Source { root, words: &root.document.words, lender, depth: DepthGuard::new() }
    }

    #[inline(always)]
    pub(super) fn cursor(&self, index: usize) -> Cursor<'t> {
        Cursor { index, ..self.root }
    }

    /// The string that `word` stands for, if it has no escapes and can be borrowed.
    #[inline(always)]
    pub(super) fn lend_plain(&self, word: Word) -> Option<&'de str> {
        if word.tag() != tag::STRING {
            return None;
        }
        lend(self.lender.text, word.offset() + 1..word.offset() + word.size() - 1)
    }

    /// The string at `index`, in any form, if it can be borrowed.
    #[inline]
    pub(super) fn lend_string(&self, index: usize) -> Option<&'de str> {
        // Over a reader, every string comes this way.
        if self.lender.text.is_empty() { None } else { self.find_string(index) }
    }

    fn find_string(&self, index: usize) -> Option<&'de str> {
        let cursor = self.cursor(index);
        if cursor.word().tag() != tag::ESCAPED_STRING {
            let Range { start, end } = cursor.local_span();
            return lend(self.lender.text, start + 1..end - 1);
        }
        let (start, len) = tape::unpair(self.words[index + 1]);
        lend(self.lender.decoded, start..start + len)
            .or_else(|| Some(&*self.lender.arena?.alloc_str(cursor.text(cursor.word()))))
    }

    /// The exact text of the value at `index`, if it can be borrowed.
    pub(super) fn lend_source(&self, index: usize) -> Option<&'de str> {
        lend(self.lender.text, self.cursor(index).local_span())
    }

    /// Turns the tape index of an error into a position and a path. That waits until now because
    /// a type may try a value, discard the error and go on, once for each of many values.
    #[cold]
    #[inline(never)]
    pub(super) fn locate(&self, mut error: Error) -> Error {
        let target = error.take_tape_index().unwrap_or(self.root.index);
        let holds_target = |value: &Cursor<'_>| target < value.index + value.word().value_width();
        let mut steps = Vec::new();
        let mut value = self.root;
        // A key comes before its value, so the walk ends there too.
        while value.index < target {
            let child = match value.value() {
                Value::Array(elements) => elements
                    .enumerate()
                    .map(|(index, element)| (PathStep::Index(index), element))
                    .find(|(_, element)| holds_target(element)),
                Value::Object(members) => members
                    .map(|(key, member)| (PathStep::Key(key), member))
                    .find(|(_, member)| holds_target(member)),
                _ => None,
            };
            let Some((step, child)) = child else { break };
            steps.push(step);
            value = child;
        }
        let position = self.cursor(target.min(value.index)).position();
        steps.into_iter().rfold(error.at(position), Error::within)
    }
}
