//! Copying one value out of its document, without parsing it again.

use bumpalo::Bump;

use super::Cursor;
use crate::aids::LazyAids;
use crate::document::Document;
use crate::tape;

impl Cursor<'_> {
    /// Copies the value into a document of its own, whose positions count from its first byte.
    ///
    /// ```
    /// let input = br#"{"keep": [1, 2], "rest": 3}"#.to_vec();
    /// let kept = jsonreel::Document::parse(&input)?.root().get("keep")?.to_document();
    /// drop(input);
    /// assert_eq!(kept.root().source(), "[1, 2]");
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn to_document(self) -> Document<'static> {
        let mut words = self.words().to_vec();
        let strings = self.detach(&mut words).to_vec();
        Document::new(self.source().as_bytes().to_vec(), words, strings)
    }

    /// Copies the value into an arena: the cheap way to keep many records of a stream. Positions
    /// count from its first byte. The copy builds no indexes, so its lookups always walk.
    ///
    /// ```
    /// let arena = jsonreel::Bump::new();
    /// let kept = {
    ///     let doc = jsonreel::Document::parse(br#"[{"id": 7}, {"id": 8}]"#)?;
    ///     doc.root().at(1)?.copy_in(&arena)
    /// };
    /// assert_eq!(kept.get("id")?.as_u8()?, 8);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn copy_in(self, arena: &Bump) -> Cursor<'_> {
        let words = arena.alloc_slice_copy(self.words());
        let strings = &*arena.alloc_slice_copy(self.detach(words));
        let text = &*arena.alloc_slice_copy(self.source().as_bytes());
        arena
            .alloc(Document { aids: LazyAids::never(), ..Document::new(text, &*words, strings) })
            .root()
    }

    fn words(&self) -> &[u64] {
        &self.document.words[self.index..][..self.word().value_width()]
    }

    /// Makes a copy of the value's words count from its own start, and returns its share of the
    /// string buffer, which is contiguous because strings are decoded in order.
    fn detach(&self, words: &mut [u64]) -> &[u8] {
        let mut decoded: Option<std::ops::Range<usize>> = None;
        tape::rebase(words, self.local_span().start, |string| {
            let all = decoded.get_or_insert(string.clone());
            all.end = string.end;
            string.start - all.start
        });
        &self.document.strings[decoded.unwrap_or_default()]
    }
}
