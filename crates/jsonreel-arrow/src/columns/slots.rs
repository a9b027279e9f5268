//! Buffers that are written by slot number.
//!
//! A slot that nobody sets is null, and costs nothing until the batch is finished. So the work
//! for a row follows the keys that it has, however many columns there are.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};

/// A vector that grows, filled with zeros, to hold whichever slot is set.
#[derive(Default)]
pub(super) struct Zeroed<T> {
    values: Vec<T>,
    /// The last batch's length, which the next one's is likely to be near.
    usual_len: usize,
}

impl<T: Copy + Default> Zeroed<T> {
    #[inline(always)]
    pub fn slot(&mut self, slot: usize) -> &mut T {
        if slot >= self.values.len() {
            self.grow(slot);
        }
        &mut self.values[slot]
    }

    #[cold]
    fn grow(&mut self, slot: usize) {
        self.values.resize(with_headroom(self.usual_len).max(2 * slot + 1), T::default());
    }

    pub fn take(&mut self, len: usize) -> Vec<T> {
        let mut values = std::mem::take(&mut self.values);
        values.resize(len, T::default());
        self.usual_len = len;
        without_slack(values)
    }
}

/// The room to make for a buffer that was `len` long in the last batch.
pub(super) fn with_headroom(len: usize) -> usize {
    len + len / 16
}

/// Batches may be kept for long, so they should not hold on to much more than they use.
pub(super) fn without_slack<T>(mut values: Vec<T>) -> Vec<T> {
    if values.capacity() > values.len() + values.len() / 4 {
        values.shrink_to_fit();
    }
    values
}

#[derive(Default)]
pub(super) struct Bits(Zeroed<u64>);

impl Bits {
    #[inline(always)]
    pub fn set(&mut self, slot: usize, bit: bool) {
        *self.0.slot(slot / 64) |= (u64::from(bit) << (slot % 64)).to_le();
    }

    pub fn take(&mut self, len: usize) -> BooleanBuffer {
        BooleanBuffer::new(Buffer::from_vec(self.0.take(len.div_ceil(64))), 0, len)
    }
}

/// Which slots were set.
#[derive(Default)]
pub(super) struct Validity(Bits);

impl Validity {
    #[inline(always)]
    pub fn set(&mut self, slot: usize) {
        self.0.set(slot, true);
    }

    pub fn take(&mut self, len: usize) -> Option<NullBuffer> {
        Some(NullBuffer::new(self.0.take(len))).filter(|nulls| nulls.null_count() > 0)
    }
}

/// Where each slot's bytes or elements end. Slots must be set in rising order.
#[derive(Default)]
pub(super) struct Extents {
    ends: Zeroed<i32>,
    validity: Validity,
}

impl Extents {
    /// `end` fits, as it is no larger than the batch's text; see `limits`.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, end: usize) {
        *self.ends.slot(slot + 1) = end as i32;
        self.validity.set(slot);
    }

    pub fn take(&mut self, len: usize) -> (OffsetBuffer<i32>, Option<NullBuffer>) {
        let (mut ends, nulls) = (self.ends.take(len + 1), self.validity.take(len));
        if nulls.is_some() {
            // A null slot ends where the one before it does.
            let mut last = 0;
            for end in &mut ends {
                last = last.max(*end);
                *end = last;
            }
        }
        (OffsetBuffer::new(ends.into()), nulls)
    }
}
