//! Iterating over arrays and objects. Each step skips a whole value, however large.

use std::fmt;
use std::iter::FusedIterator;

use super::Cursor;
use crate::engine::cold;
use crate::tape::tag;

/// An iterator over the elements of an array, or over a run of values from a stream.
///
/// ```
/// let doc = jsonreel::Document::parse(b"[3, 4, 5]")?;
/// let numbers: jsonreel::Result<Vec<u8>> = doc.root().elements()?.map(|n| n.as_u8()).collect();
/// assert_eq!(numbers?, [3, 4, 5]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Elements<'a> {
    next: Cursor<'a>,
    left: usize,
}

impl<'a> Elements<'a> {
    #[inline(always)]
    pub(super) fn of(container: Cursor<'a>) -> Self {
        Elements::run(Cursor { index: container.index + 1, ..container }, container.children())
    }

    /// `count` values that follow each other on the tape.
    #[inline(always)]
    pub(crate) fn run(first: Cursor<'a>, count: usize) -> Self {
        Elements { next: first, left: count }
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Cursor<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cursor<'a>> {
        self.left = self.left.checked_sub(1)?;
        let element = self.next;
        // Callers branch on the kind anyway, and the processor runs ahead of a branch. Left to
        // itself the compiler would use arithmetic, making each step wait for the last one's load.
        let word = element.word();
        if word.is_container() {
            cold();
            self.next.index += word.offset();
        } else if word.scalar_width() == 2 {
            self.next.index += 2;
        } else {
            self.next.index += 1;
            std::hint::black_box(());
        }
        Some(element)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }

    #[inline]
    fn count(self) -> usize {
        self.left
    }
}

impl ExactSizeIterator for Elements<'_> {}
impl FusedIterator for Elements<'_> {}

impl fmt::Debug for Elements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// An iterator over the decoded keys and the values of an object, in input order. A repeated key
/// is shown each time.
///
/// ```
/// let doc = jsonreel::Document::parse(br#"{"a": 1, "\u0061": 2}"#)?;
/// let members: Vec<_> = doc.root().members()?.map(|(key, value)| (key, value.source())).collect();
/// assert_eq!(members, [("a", "1"), ("a", "2")]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Members<'a>(Elements<'a>);

impl<'a> Members<'a> {
    #[inline(always)]
    pub(super) fn of(object: Cursor<'a>) -> Self {
        Members(Elements::of(object))
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Cursor<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.left == 0 {
            return None;
        }
        let (key, word) = (self.0.next, self.0.next.word());
        // A branch, which the processor can run ahead of, where `scalar_width` would make it wait.
        let (text, width) = match word.tag() {
            tag::STRING => (key.text(word), 1),
            _ => {
                cold();
                (key.text(word), 2)
            }
        };
        self.0.next.index += width;
        Some((text, self.0.next()?))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn count(self) -> usize {
        self.0.left
    }
}

impl ExactSizeIterator for Members<'_> {}
impl FusedIterator for Members<'_> {}

impl fmt::Debug for Members<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
