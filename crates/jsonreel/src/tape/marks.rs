//! Places inside one value of a stream, which stay good while the window moves.

use super::entry::Entry;

#[derive(Default)]
pub(super) struct Marks {
    /// The offset in the stream of the value.
    start: u64,
    /// In words, from its first.
    distances: Vec<u32>,
}

impl Marks {
    pub(super) fn clear(&mut self) {
        self.distances.clear();
    }

    /// Forgets all marks, and lets `find` make new ones in `value`.
    #[inline]
    pub(super) fn renew<R>(
        &mut self,
        value: Entry<'_>,
        find: impl FnOnce(Entry<'_>, &mut dyn FnMut(Entry<'_>)) -> R,
    ) -> R {
        self.clear();
        find(value, &mut |inner| {
            let distance = inner.id().wrapping_sub(value.id());
            assert!(distance < value.word().value_width());
            self.start = start_of(value);
            self.distances.push(distance as u32);
        })
    }

    /// The mark with this index, if `value` is the one that was marked.
    ///
    /// # Safety
    ///
    /// `value` must be whole, and of the same stream, so that the same offset means the same words.
    #[inline]
    pub(super) unsafe fn get<'t>(&self, value: Entry<'t>, index: usize) -> Option<Entry<'t>> {
        let distance = *self.distances.get(index).filter(|_| start_of(value) == self.start)?;
        // SAFETY: an entry was found at this distance.
        Some(unsafe { value.ahead(distance as usize) })
    }
}

#[inline]
fn start_of(value: Entry<'_>) -> u64 {
    value.origin().offset + value.span().start as u64
}
