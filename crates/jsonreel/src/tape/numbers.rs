//! The numbers that stage 2 has passed over, waiting to be converted together.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::word::{LONG, Word, tag};
use crate::simd::{SetBits, Simd, cold};
use crate::stage1::MAX_TOKENS;

/// Numbers converted at once: one per lane.
pub(crate) const GROUP: usize = 8;

/// The most that a group reads before the end of a number.
const REACH: usize = 24;

/// The delimiter that ends a number is a token too, so at most every other token is a number.
/// The extra group is for padding a short last one.
const CAPACITY: usize = MAX_TOKENS.div_ceil(2) + GROUP;

/// All that a number is made of.
pub(crate) const NUMBER_BYTES: &[u8] = b"0123456789+-.eE";

/// The floats that JSON has no number for, as Python and JavaScript spell them.
pub(crate) const NON_FINITE: [&[u8]; 3] = [NAN, INFINITY, NEG_INFINITY];
const NAN: &[u8] = b"NaN";
const INFINITY: &[u8] = b"Infinity";
const NEG_INFINITY: &[u8] = b"-Infinity";

/// The bits of the float, if `text` is one of those words.
#[inline(always)]
pub(super) fn non_finite(text: &[u8]) -> Option<u64> {
    match text {
        NAN => Some(f64::NAN.to_bits()),
        INFINITY => Some(f64::INFINITY.to_bits()),
        NEG_INFINITY => Some(f64::NEG_INFINITY.to_bits()),
        _ => None,
    }
}

/// Whether `text` is one of them that is cut short.
pub(crate) fn is_start_of_non_finite(text: &[u8]) -> bool {
    NON_FINITE.iter().any(|word| word.len() > text.len() && word.starts_with(text))
}

/// A number's start and end in the input.
type Span = [u32; 2];

pub(super) struct NumberQueue {
    spans: [MaybeUninit<Span>; CAPACITY],
    /// Where each number's two words go.
    slots: [MaybeUninit<*mut u64>; CAPACITY],
}

// SAFETY: the pointers are only used while a batch runs, and it borrows the tape exclusively.
unsafe impl Send for NumberQueue {}
// SAFETY: a shared reference gives no access to them.
unsafe impl Sync for NumberQueue {}

impl NumberQueue {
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
    /// The first `len` spans and slots must have been written, with ascending spans of one
    /// batch of `input`, and with slots that stay valid for two words.
    #[inline(always)]
    pub(super) unsafe fn queued<'a>(
        &'a mut self,
        len: usize,
        input: &'a [u8],
    ) -> QueuedNumbers<'a> {
        let (first_invalid, allows_non_finite) = (usize::MAX, false);
        QueuedNumbers {
            queue: self,
            left: 0..len,
            deferred: 0,
            input,
            first_invalid,
            allows_non_finite,
        }
    }
}

/// The numbers of a batch that are still to be written, in input order.
pub(crate) struct QueuedNumbers<'a> {
    queue: &'a mut NumberQueue,
    /// Invariant: the spans and slots up to its end are initialised.
    left: Range<usize>,
    /// How many numbers have been moved to the front of the queue, to be written again.
    deferred: usize,
    input: &'a [u8],
    first_invalid: usize,
    /// `-Infinity` starts as a number does, and so is queued.
    pub allows_non_finite: bool,
}

/// Gives the tag and the second word of a span of the input, if all of it is a number.
pub(crate) trait ReadNumber: FnOnce(&[u8], Range<usize>) -> Option<(u8, u64)> {}
impl<F: FnOnce(&[u8], Range<usize>) -> Option<(u8, u64)>> ReadNumber for F {}

impl<'a> QueuedNumbers<'a> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    /// Checks that every number is written, and returns the offset of the first that is invalid.
    #[inline(always)]
    pub(super) fn finish(self) -> Option<usize> {
        assert!(self.left.is_empty());
        (self.first_invalid < usize::MAX).then_some(self.first_invalid)
    }

    #[inline(always)]
    fn number(&self, index: usize) -> (Range<usize>, *mut u64) {
        assert!(index < self.left.end);
        let NumberQueue { spans, slots } = &*self.queue;
        // SAFETY: the spans and slots up to the end of `left` are initialised.
        let ([start, end], slot) =
            unsafe { (spans[index].assume_init(), slots[index].assume_init()) };
        (start as usize..end as usize, slot)
    }

    /// Writes the next number.
    #[inline(always)]
    pub(crate) fn write_one(&mut self, convert: impl ReadNumber) {
        self.write_at(self.left.start, convert);
        self.left.start += 1;
    }

    #[inline(always)]
    fn write_at(&mut self, index: usize, convert: impl ReadNumber) {
        let (span, slot) = self.number(index);
        let (tag, value) = convert(self.input, span.clone()).unwrap_or_else(|| {
            cold();
            if self.allows_non_finite
                && let Some(bits) = non_finite(&self.input[span.clone()])
            {
                return (tag::F64, bits);
            }
            self.first_invalid = self.first_invalid.min(span.start);
            (tag::I64, 0)
        });
        let words = [Word::new(tag::I64 | tag & 3, span.len(), span.start).0, value];
        // SAFETY: `queued` requires each slot to be valid for two words.
        unsafe { slot.cast::<[u64; 2]>().write(words) };
    }

    /// Once every number is written, makes the deferred ones the numbers that are left.
    #[inline(always)]
    pub(crate) fn return_to_deferred(&mut self) {
        assert!(self.left.is_empty());
        self.left = 0..std::mem::take(&mut self.deferred);
    }

    /// Whether the next number is far enough into the input for a group to read before it, and
    /// has a size that fits its word. Both then hold for the numbers after it too.
    #[inline(always)]
    pub(crate) fn can_group(&self) -> bool {
        let span = self.number(self.left.start).0;
        span.end >= REACH && span.len() < LONG as usize
    }

    /// Takes up to `most` groups of numbers, which the caller must write. A last group that is
    /// short repeats its last number. It requires [`can_group`](Self::can_group).
    #[inline(always)]
    pub(crate) fn take_groups(&mut self, most: usize) -> Groups<'_, 'a> {
        let start = self.left.start;
        let end = self.left.end.min(start + most * GROUP);
        assert!(self.can_group() && self.number(end - 1).0.end <= self.input.len());
        if !(end - start).is_multiple_of(GROUP) {
            let NumberQueue { spans, slots } = &mut *self.queue;
            let last = (spans[end - 1], slots[end - 1]);
            spans[end..][..GROUP].fill(last.0);
            slots[end..][..GROUP].fill(last.1);
        }
        Groups { numbers: self, first: start, len: (end - start).div_ceil(GROUP), written: 0 }
    }
}

/// Consecutive groups of numbers.
///
/// Invariant: their spans and slots are initialised, and each number ends within the input,
/// at least [`REACH`] bytes into it.
pub(crate) struct Groups<'q, 'a> {
    numbers: &'q mut QueuedNumbers<'a>,
    first: usize,
    len: usize,
    written: usize,
}

impl<'a> Groups<'_, 'a> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn of_group<'e, T>(
        &self,
        array: &'e [MaybeUninit<T>; CAPACITY],
        group: usize,
    ) -> &'e [T; GROUP] {
        assert!(group < self.len);
        // SAFETY: the spans and slots of each group are initialised.
        unsafe { &*array.as_ptr().add(self.first + group * GROUP).cast() }
    }

    /// Each number's start in the low half of its lane, and its length in the high half.
    #[inline(always)]
    pub(crate) fn spans<S: Simd>(&self, simd: S, group: usize) -> S::Vector {
        let spans = self.of_group(&self.numbers.queue.spans, group);
        // SAFETY: eight spans are 64 initialised bytes.
        let spans = simd.load(unsafe { &*spans.as_ptr().cast() });
        simd.sub(spans, simd.shift_left(spans, simd.splat(32)))
    }

    /// For each number, the `N` bytes that start `BACK` bytes before its end.
    #[inline(always)]
    pub(crate) fn bytes<const N: usize, const BACK: usize>(
        &self,
        group: usize,
    ) -> [&'a [u8; N]; GROUP] {
        const { assert!(N <= BACK && BACK <= REACH) };
        let (spans, input) = (self.of_group(&self.numbers.queue.spans, group), self.numbers.input);
        std::array::from_fn(|lane| {
            let end = spans[lane][1] as usize;
            debug_assert!((REACH..=input.len()).contains(&end));
            // SAFETY: the invariant puts `end - BACK..end` inside the input.
            unsafe { &*input.as_ptr().add(end - BACK).cast() }
        })
    }

    /// Writes the next group. `is_float` has all bits set in the lanes whose value is an `f64`.
    #[inline(always)]
    pub(crate) fn write<S: Simd>(&mut self, simd: S, is_float: S::Vector, values: S::Vector) {
        const { assert!(size_of::<S::Pair>() == 16 && tag::F64 == tag::I64 | 1) };
        let float_bit = simd.and(is_float, simd.splat(Word::fitting(1, 0, 0).0));
        let tags = simd.or(float_bit, simd.splat(Word::fitting(tag::I64, 0, 0).0));
        let pairs = simd.zip(simd.or(self.spans(simd, self.written), tags), values);
        let slots = self.of_group(&self.numbers.queue.slots, self.written);
        for lane in 0..GROUP {
            // SAFETY: `queued` requires each slot to be valid for two words, which a pair fills.
            unsafe { slots[lane].cast::<S::Pair>().write_unaligned(pairs[lane]) };
        }
        self.written += 1;
        let left = &mut self.numbers.left;
        left.start = left.end.min(left.start + GROUP);
    }

    /// The indexes in the queue of the written numbers that `bits` marks.
    #[inline(always)]
    fn marked(&self, bits: u64) -> impl Iterator<Item = usize> + use<> {
        let (first, end) = (self.first, self.numbers.left.start);
        SetBits(bits).map(move |number| first + number).take_while(move |&index| index < end)
    }

    /// Sets the marked numbers aside for another pass.
    #[inline(always)]
    pub(crate) fn defer(self, bits: u64) {
        for index in self.marked(bits) {
            let QueuedNumbers { queue, deferred, .. } = &mut *self.numbers;
            (queue.spans[*deferred], queue.slots[*deferred]) =
                (queue.spans[index], queue.slots[index]);
            *deferred += 1;
        }
    }

    /// Writes the marked numbers again, one at a time.
    #[inline(always)]
    pub(crate) fn rewrite(self, bits: u64, convert: impl ReadNumber + Copy) {
        for index in self.marked(bits) {
            self.numbers.write_at(index, convert);
        }
    }
}
