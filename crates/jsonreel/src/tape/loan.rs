//! Lending the text of a value for longer than its tape lives, as serde's borrowed strings need.

use super::entry::{Entry, Home};
use super::texts::{Texts, validated};
use super::word::tag;

/// A value that is being read, the text that outlives the read, and the reader's own `state`.
///
/// Invariant: each of `input` and `strings` is absent, or equals the tape's own wherever the value
/// has a string.
pub(crate) struct Loan<'t, 'de, S> {
    value: Entry<'t>,
    input: Option<&'de [u8]>,
    strings: Option<&'de [u8]>,
    pub state: S,
}

impl<S> Home for Loan<'_, '_, S> {
    #[inline(always)]
    fn texts(&self) -> &Texts<'_> {
        self.value.home()
    }
}

impl<'de, S> Loan<'de, 'de, S> {
    /// Lends all the text of the value's own tape.
    #[inline]
    pub(crate) fn of_tape(value: Entry<'de>, state: S) -> Self {
        Loan { value, input: Some(value.input()), strings: Some(&value.home().strings), state }
    }
}

impl<'t, 'de, S> Loan<'t, 'de, S> {
    /// Lends `input`, if the value was parsed from that or from a copy of it, which may be mended.
    #[inline(always)]
    pub(crate) fn of_input(value: Entry<'t>, input: &'de [u8], state: S) -> Self {
        let is_same = std::ptr::eq(input, value.input())
            || input.get(value.span()) == Some(value.source().as_bytes())
            || has_same_plain_strings(value, input);
        Loan { value, input: is_same.then_some(input), strings: None, state }
    }

    #[inline(always)]
    pub(crate) fn value(&self) -> Entry<'_, Self> {
        // SAFETY: its texts are those of the value.
        unsafe { self.value.moved_to(self) }
    }

    /// The text of a string without escapes, if it is one and can be lent.
    #[inline(always)]
    pub(crate) fn plain_text(entry: Entry<'_, Self>) -> Option<&'de str> {
        if entry.word().tag() != tag::STRING {
            return None;
        }
        let input = entry.home().input?;
        // SAFETY: the string lies in the input, within the value.
        Some(unsafe { entry.text_in(input, &[]) })
    }

    /// The text of any string, if it can be lent.
    #[inline]
    pub(crate) fn text(entry: Entry<'_, Self>) -> Option<&'de str> {
        let Loan { input, strings, .. } = *entry.home();
        let holder = if entry.word().tag() == tag::ESCAPED_STRING { strings } else { input }?;
        // SAFETY: only the one that holds the string is read.
        Some(unsafe { entry.text_in(holder, holder) })
    }

    /// The exact text of a value, if it can be lent.
    pub(crate) fn source(entry: Entry<'_, Self>) -> Option<&'de str> {
        let lent = entry.home().input?.get(entry.span())?;
        let own = entry.source().as_bytes();
        // SAFETY: it equals a span, and those are UTF-8.
        (std::ptr::eq(lent, own) || lent == own).then(|| unsafe { validated(lent, 0..lent.len()) })
    }
}

#[cold]
fn has_same_plain_strings(value: Entry<'_>, input: &[u8]) -> bool {
    let is_plain = |entry: &Entry<'_>| matches!(entry.word().tag(), tag::STRING | tag::LONG_STRING);
    let mut strings = value.entries().filter(is_plain);
    strings.all(|string| input.get(string.span()) == Some(string.source().as_bytes()))
}
