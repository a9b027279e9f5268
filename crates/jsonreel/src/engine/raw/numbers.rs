//! The numbers that stage 2 has passed over, waiting to be converted together.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::MAX_TOKENS;
use crate::simd::Simd;

/// Numbers converted at once: one per lane.
pub(in crate::engine) const GROUP: usize = 8;

/// The most that a group reads before the end of a number.
const REACH: usize = 24;

/// A number's start and end in the input.
type Span = [u32; 2];

pub(in crate::engine) struct NumberQueue {
    spans: [MaybeUninit<Span>; MAX_TOKENS + GROUP],
    /// Where each number's two words go on the tape.
    slots: [MaybeUninit<u32>; MAX_TOKENS + GROUP],
}

impl NumberQueue {
    /// Queues `N / 2` numbers whose words follow each other from `slot`.
    ///
    /// # Safety
    ///
    /// `index + N / 2` must be at most [`MAX_TOKENS`].
    #[inline(always)]
    pub(super) unsafe fn write<const N: usize>(
        &mut self,
        index: usize,
        spans: [u32; N],
        slot: usize,
    ) {
        debug_assert!(index + N / 2 <= MAX_TOKENS);
        // SAFETY: the caller has vouched for the room.
        unsafe {
            self.spans.as_mut_ptr().add(index).cast::<[u32; N]>().write(spans);
            for i in 0..N / 2 {
                self.slots
                    .get_unchecked_mut(index + i)
                    .write((slot as u32).wrapping_add(2 * i as u32));
            }
        }
    }

    /// # Safety
    ///
    /// The first `len` entries must have been written, with slots that leave two words of `tape`,
    /// and spans in ascending order.
    #[inline(always)]
    pub(super) unsafe fn queued<'a>(
        &'a mut self,
        len: usize,
        input: &'a [u8],
        tape: &'a mut [MaybeUninit<u64>],
    ) -> QueuedNumbers<'a> {
        QueuedNumbers { queue: self, left: 0..len, input, tape }
    }
}

/// The numbers of a batch that are still to be written, in input order.
pub(in crate::engine) struct QueuedNumbers<'a> {
    queue: &'a mut NumberQueue,
    left: Range<usize>,
    input: &'a [u8],
    tape: &'a mut [MaybeUninit<u64>],
}

impl<'a> QueuedNumbers<'a> {
    #[inline(always)]
    pub(in crate::engine) fn len(&self) -> usize {
        self.left.len()
    }

    #[inline(always)]
    pub(in crate::engine) fn input(&self) -> &'a [u8] {
        self.input
    }

    #[inline(always)]
    fn entry(&self, index: usize) -> (Range<usize>, usize) {
        assert!(index < self.left.end);
        // SAFETY: `queued` requires these entries to be written.
        let ([start, end], slot) = unsafe {
            (self.queue.spans[index].assume_init(), self.queue.slots[index].assume_init())
        };
        (start as usize..end as usize, slot as usize)
    }

    /// Writes the words that `convert` makes from the span and slot of the next number.
    #[inline(always)]
    pub(in crate::engine) fn write_one(
        &mut self,
        convert: impl FnOnce(Range<usize>, usize) -> [u64; 2],
    ) {
        self.rewrite(self.left.start, convert);
        self.left.start += 1;
    }

    /// The same for any number of the batch, such as one that a group could not settle.
    #[inline(always)]
    pub(in crate::engine) fn rewrite(
        &mut self,
        index: usize,
        convert: impl FnOnce(Range<usize>, usize) -> [u64; 2],
    ) {
        let (span, slot) = self.entry(index);
        self.tape[slot..][..2].write_copy_of_slice(&convert(span, slot));
    }

    /// Whether the next number is far enough into the input for a group to read before it.
    #[inline(always)]
    pub(in crate::engine) fn can_group(&self) -> bool {
        self.entry(self.left.start).0.end >= REACH
    }

    /// Splits the numbers that are left into groups, padding the last with its last number.
    /// `convert` returns each group's two vectors of words, and learns its first number's index.
    #[inline(always)]
    pub(in crate::engine) fn write_groups<S: Simd>(
        &mut self,
        simd: S,
        mut convert: impl FnMut(Group<'_>, usize) -> [S::Vector; 2],
    ) {
        const { assert!(size_of::<S::Pair>() == 16) };
        let Range { start, end } = self.left;
        assert!(self.can_group() && self.entry(end - 1).0.end <= self.input.len());
        let NumberQueue { spans, slots } = &mut *self.queue;
        let last = (spans[end - 1], slots[end - 1]);
        spans[end..][..GROUP].fill(last.0);
        slots[end..][..GROUP].fill(last.1);

        let padded = start..start + (end - start).next_multiple_of(GROUP);
        // SAFETY: `queued` requires the entries to be written, and the padding was just added.
        let (spans, slots) =
            unsafe { (spans[padded.clone()].assume_init_ref(), slots[padded].assume_init_ref()) };
        let groups = spans.as_chunks().0.iter().zip(slots.as_chunks::<GROUP>().0);
        for (index, (spans, slots)) in groups.enumerate() {
            let [first, second] =
                convert(Group { spans, input: self.input }, start + index * GROUP);
            for (pair, &slot) in simd.zip(first, second).into_iter().zip(slots) {
                debug_assert!(slot as usize + 2 <= self.tape.len());
                // SAFETY: `queued` requires each slot to leave two words, which a pair fills.
                unsafe {
                    self.tape
                        .as_mut_ptr()
                        .add(slot as usize)
                        .cast::<S::Pair>()
                        .write_unaligned(pair);
                }
            }
        }
        self.left.start = end;
    }
}

/// Eight numbers. Invariant: each ends within the input, at least [`REACH`] bytes into it.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Group<'a> {
    spans: &'a [Span; GROUP],
    input: &'a [u8],
}

impl<'a> Group<'a> {
    /// Each number's start in the low half of its lane, and its end in the high half.
    #[inline(always)]
    pub(in crate::engine) fn spans<S: Simd>(self, simd: S) -> S::Vector {
        // SAFETY: eight spans are 64 initialised bytes.
        simd.load(unsafe { &*self.spans.as_ptr().cast() })
    }

    /// For each number, the `N` bytes that start `BACK` bytes before its end.
    #[inline(always)]
    pub(in crate::engine) fn bytes<const N: usize, const BACK: usize>(
        self,
    ) -> [&'a [u8; N]; GROUP] {
        const { assert!(N <= BACK && BACK <= REACH) };
        std::array::from_fn(|lane| {
            // SAFETY: a reference is valid to read. Volatile keeps the compiler from pulling the
            // ends out of the vector of spans, which is slower than loading them.
            let end = unsafe { (&raw const self.spans[lane][1]).read_volatile() } as usize;
            debug_assert!((REACH..=self.input.len()).contains(&end));
            // SAFETY: the invariant puts `end - BACK..end` inside the input.
            unsafe { &*self.input.as_ptr().add(end - BACK).cast() }
        })
    }
}
