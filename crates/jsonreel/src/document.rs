//! A parsed value: its tape, and the text that the tape points into.

use std::borrow::Cow;
use std::ops::Range;

use crate::aids::{Landmarks, LazyAids};
use crate::position::Position;

/// A parsed, fully validated JSON document. Read it through [`root`](Self::root).
///
/// It borrows the input, or owns it after [`into_owned`](Self::into_owned) or
/// [`from_vec`](Self::from_vec), and is `Send + Sync` either way. Strings without escapes are
/// never copied.
///
/// ```
/// use jsonreel::Document;
///
/// let doc = Document::parse(br#"{"statuses": [{"id": 505874924095815681}]}"#)?;
/// assert_eq!(doc.root().pointer("/statuses/0/id")?.as_u64()?, 505874924095815681);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Document<'a> {
    // Invariant: the engine wrote `words` and `strings` from `text`, so each value's span is
    // valid JSON in UTF-8. Cursors rely on that.
    pub(crate) text: Cow<'a, [u8]>,
    pub(crate) words: Cow<'a, [u64]>,
    pub(crate) strings: Cow<'a, [u8]>,
    /// The position of the first byte of `text`.
    pub(crate) origin: Position,
    /// Invariant: whoever changes `text` or `words` tells them.
    pub(crate) aids: LazyAids,
}

impl<'a> Document<'a> {
    #[inline]
    pub(crate) fn new(
        text: impl Into<Cow<'a, [u8]>>,
        words: impl Into<Cow<'a, [u64]>>,
        strings: impl Into<Cow<'a, [u8]>>,
    ) -> Self {
        Document {
            text: text.into(),
            words: words.into(),
            strings: strings.into(),
            origin: Position::START,
            aids: LazyAids::new(),
        }
    }

    /// Copies whatever is still borrowed.
    pub fn into_owned(self) -> Document<'static> {
        Document {
            text: self.text.into_owned().into(),
            words: self.words.into_owned().into(),
            strings: self.strings.into_owned().into(),
            origin: self.origin,
            aids: self.aids,
        }
    }

    /// The bytes that the tape and the decoded strings take, beyond the input itself.
    pub fn tape_bytes(&self) -> usize {
        size_of_val(&*self.words) + self.strings.len()
    }

    /// The position of an offset of `text`.
    pub(crate) fn position_of(&self, offset: usize) -> Position {
        match (offset >= Landmarks::WORTHWHILE_FROM).then(|| self.aids.get()).flatten() {
            Some(aids) => aids.landmarks.locate(self.origin, &self.text, offset),
            None => self.origin.after(&self.text[..offset]),
        }
    }

    /// A word of the tape. `index` must have been reached by following the tape.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(crate) fn word(&self, index: usize) -> u64 {
        debug_assert!(index < self.words.len());
        // SAFETY: cursors start at a finished value, and move only by the widths and child counts
        // that the engine wrote, which stay within that value. A stream also reads unfinished
        // ones, but only at entries that it has found to be on the tape.
        unsafe { *self.words.get_unchecked(index) }
    }

    /// Text of the input. `span` must come from the tape, and cover a value or its contents.
    #[inline(always)]
    pub(crate) fn source_text(&self, span: Range<usize>) -> &str {
        validated(&self.text, span)
    }

    /// Text of the string buffer. `span` must come from the tape.
    #[inline(always)]
    pub(crate) fn decoded_text(&self, span: Range<usize>) -> &str {
        validated(&self.strings, span)
    }
}

/// Part of a document's text or string buffer, or of a copy. `span` must come from its tape.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn validated(bytes: &[u8], span: Range<usize>) -> &str {
    debug_assert!(std::str::from_utf8(&bytes[span.clone()]).is_ok());
    // SAFETY: the engine wrote this span for these bytes. It validated the input as UTF-8, values
    // start and end at ASCII bytes, and escapes decode to whole characters. A string whose start
    // a stream has dropped is the exception, and is never read: see `stream::skip`.
    unsafe { std::str::from_utf8_unchecked(bytes.get_unchecked(span)) }
}
