//! The numbers that stage 2 has passed over, waiting to be converted together.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::MAX_TOKENS;
use crate::simd::Simd;

/// Numbers converted at once: one per lane.
pub(in crate::engine) const GROUP: usize = 8;

/// The most that a group reads before the end of a number.
const REACH: usize = 24;

/// The delimiter that ends a number is a token too, so at most every other token is a number.
/// The extra group is for padding a short last one.
const CAPACITY: usize = MAX_TOKENS.div_ceil(2) + GROUP;

/// A number's start and end in the input.
type Span = [u32; 2];

pub(in crate::engine) struct NumberQueue {
    spans: [MaybeUninit<Span>; CAPACITY],
    /// Where each number's two words go.
    slots: [MaybeUninit<*mut u64>; CAPACITY],
}

// SAFETY: the pointers are only used while a batch runs, and it borrows the tape exclusively.
unsafe impl Send for NumberQueue {}
// SAFETY: a shared reference gives no access to them.
unsafe impl Sync for NumberQueue {}

impl NumberQueue {
    #[inline(always)]
    pub(super) fn new() -> Self {
        NumberQueue {
            spans: [const { MaybeUninit::uninit() }; _],
            slots: [const { MaybeUninit::uninit() }; _],
        }
    }

    /// Queues `N / 2` numbers whose words follow each other from `slot`.
    ///
    /// # Safety
    ///
    /// `index` must count the numbers queued from this batch so far, each a token of its own.
    #[inline(always)]
    pub(super) unsafe fn write<const N: usize>(
        &mut self,
        index: usize,
        spans: [u32; N],
        slot: *mut u64,
    ) {
        debug_assert!(index + N / 2 + GROUP <= CAPACITY);
        // SAFETY: there is room for every number that a batch can hold.
        unsafe {
            self.spans.as_mut_ptr().add(index).cast::<[u32; N]>().write(spans);
            for i in 0..N / 2 {
                self.slots.get_unchecked_mut(index + i).write(slot.add(2 * i));
            }
        }
    }

    /// # Safety
    ///
    /// The first `len` entries must have been written, with ascending spans, and with slots
    /// that stay valid for two words of the tape that starts at `tape`.
    #[inline(always)]
    pub(super) unsafe fn queued<'a>(
        &'a mut self,
        len: usize,
        input: &'a [u8],
        tape: *const u64,
    ) -> QueuedNumbers<'a> {
        QueuedNumbers { queue: self, left: 0..len, deferred: 0, input, tape }
    }
}

/// The numbers of a batch that are still to be written, in input order.
pub(in crate::engine) struct QueuedNumbers<'a> {
    queue: &'a mut NumberQueue,
    /// Invariant: the entries up to its end are initialised.
    left: Range<usize>,
    /// How many numbers have been moved to the front of the queue, to be written again.
    deferred: usize,
    input: &'a [u8],
    tape: *const u64,
}

/// Makes a number's two words from its span, and from the tape index that they will have.
pub(in crate::engine) trait Convert:
    FnOnce(Range<usize>, usize) -> [u64; 2]
{
}
impl<F: FnOnce(Range<usize>, usize) -> [u64; 2]> Convert for F {}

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
    fn entry(&self, index: usize) -> (Range<usize>, *mut u64) {
        assert!(index < self.left.end);
        let NumberQueue { spans, slots } = &*self.queue;
        // SAFETY: the entries up to the end of `left` are initialised.
        let ([start, end], slot) =
            unsafe { (spans[index].assume_init(), slots[index].assume_init()) };
        (start as usize..end as usize, slot)
    }

    /// Writes the next number.
    #[inline(always)]
    pub(in crate::engine) fn write_one(&mut self, convert: impl Convert) {
        self.write_at(self.left.start, convert);
        self.left.start += 1;
    }

    #[inline(always)]
    fn write_at(&mut self, index: usize, convert: impl Convert) {
        let (span, slot) = self.entry(index);
        let words = convert(span, (slot.addr() - self.tape.addr()) / size_of::<u64>());
        // SAFETY: `queued` requires each slot to be valid for two words.
        unsafe { slot.cast::<[u64; 2]>().write(words) };
    }

    /// Once every number is written, makes the deferred ones the numbers that are left.
    #[inline(always)]
    pub(in crate::engine) fn return_to_deferred(&mut self) {
        assert!(self.left.is_empty());
        self.left = 0..std::mem::take(&mut self.deferred);
    }

    /// Whether the next number is far enough into the input for a group to read before it.
    #[inline(always)]
    pub(in crate::engine) fn can_group(&self) -> bool {
        self.entry(self.left.start).0.end >= REACH
    }

    /// Takes up to `most` groups of numbers, which the caller must write. A last group that is
    /// short repeats its last number. It requires [`can_group`](Self::can_group).
    #[inline(always)]
    pub(in crate::engine) fn take_groups(&mut self, most: usize) -> Groups<'_, 'a> {
        let start = self.left.start;
        let end = self.left.end.min(start + most * GROUP);
        assert!(self.can_group() && self.entry(end - 1).0.end <= self.input.len());
        if !(end - start).is_multiple_of(GROUP) {
            let NumberQueue { spans, slots } = &mut *self.queue;
            let last = (spans[end - 1], slots[end - 1]);
            spans[end..][..GROUP].fill(last.0);
            slots[end..][..GROUP].fill(last.1);
        }
        Groups { numbers: self, first: start, len: (end - start).div_ceil(GROUP) }
    }
}

/// Consecutive groups of numbers.
///
/// Invariant: their entries are initialised, and each number ends within the input, at least
/// [`REACH`] bytes into it.
pub(in crate::engine) struct Groups<'q, 'a> {
    numbers: &'q mut QueuedNumbers<'a>,
    first: usize,
    len: usize,
}

impl<'a> Groups<'_, 'a> {
    #[inline(always)]
    pub(in crate::engine) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(in crate::engine) fn input(&self) -> &'a [u8] {
        self.numbers.input
    }

    #[inline(always)]
    fn entries<'e, T>(
        &self,
        array: &'e [MaybeUninit<T>; CAPACITY],
        group: usize,
    ) -> &'e [T; GROUP] {
        assert!(group < self.len);
        // SAFETY: the entries of each group are initialised.
        unsafe { &*array.as_ptr().add(self.first + group * GROUP).cast() }
    }

    /// Each number's start in the low half of its lane, and its end in the high half.
    #[inline(always)]
    pub(in crate::engine) fn spans<S: Simd>(&self, simd: S, group: usize) -> S::Vector {
        let spans = self.entries(&self.numbers.queue.spans, group);
        // SAFETY: eight spans are 64 initialised bytes.
        simd.load(unsafe { &*spans.as_ptr().cast() })
    }

    /// For each number, the `N` bytes that start `BACK` bytes before its end.
    #[inline(always)]
    pub(in crate::engine) fn bytes<const N: usize, const BACK: usize>(
        &self,
        group: usize,
    ) -> [&'a [u8; N]; GROUP] {
        const { assert!(N <= BACK && BACK <= REACH) };
        let (spans, input) = (self.entries(&self.numbers.queue.spans, group), self.input());
        std::array::from_fn(|lane| {
            let end = spans[lane][1] as usize;
            debug_assert!((REACH..=input.len()).contains(&end));
            // SAFETY: the invariant puts `end - BACK..end` inside the input.
            unsafe { &*input.as_ptr().add(end - BACK).cast() }
        })
    }

    /// Writes the first and second words of a group. Groups must be written in order.
    #[inline(always)]
    pub(in crate::engine) fn write<S: Simd>(
        &mut self,
        simd: S,
        group: usize,
        first: S::Vector,
        second: S::Vector,
    ) {
        const { assert!(size_of::<S::Pair>() == 16) };
        let slots = self.entries(&self.numbers.queue.slots, group);
        let pairs = simd.zip(first, second);
        for lane in 0..GROUP {
            // SAFETY: `queued` requires each slot to be valid for two words, which a pair fills.
            unsafe { slots[lane].cast::<S::Pair>().write_unaligned(pairs[lane]) };
        }
        let left = &mut self.numbers.left;
        debug_assert!(left.start == self.first + group * GROUP);
        left.start = left.end.min(left.start + GROUP);
    }

    /// Sets a written number aside for another pass. Numbers must be deferred in order.
    #[inline(always)]
    pub(in crate::engine) fn defer(&mut self, number: usize) {
        let QueuedNumbers { queue, left, deferred, .. } = &mut *self.numbers;
        let index = self.first + number;
        if index < left.start {
            (queue.spans[*deferred], queue.slots[*deferred]) =
                (queue.spans[index], queue.slots[index]);
            *deferred += 1;
        }
    }

    /// Replaces the words of one number, counted from the first of these groups.
    #[inline(always)]
    pub(in crate::engine) fn rewrite(&mut self, number: usize, convert: impl Convert) {
        if self.first + number < self.numbers.left.end {
            self.numbers.write_at(self.first + number, convert);
        }
    }
}
