//! The portable kernel: plain Rust, for any processor.

use super::{Extract, Marked, Masks, Room, SetBits, Target, prefix_xor_by_shifts, token_kind};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Target for Portable {
    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

// SAFETY: the loop writes the kind and offset of each token that it counts.
unsafe impl Extract for Portable {
    #[inline(always)]
    fn extract_blocks<'a>(
        self,
        base: u32,
        blocks: &mut impl Iterator<Item = Marked<'a>>,
        (kinds, offsets): Room<'_>,
    ) -> usize {
        let mut count = 0;
        #[expect(clippy::while_let_on_iterator, reason = "`for` adds a call that may not inline")]
        while let Some(block) = blocks.next() {
            for place in SetBits(block.tokens) {
                kinds[count].write(token_kind(block.bytes[place]));
                offsets[count].write(base.wrapping_add_signed(block.start + place as i32));
                count += 1;
            }
        }
        count
    }
}

macro_rules! plain {
    ($(fn $name:ident($($arg:ident),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: u64),*) -> $result {
            $body
        }
    )*};
}

/// Vectors of one lane, in which any kernel works a block at a time.
#[derive(Clone, Copy)]
pub(crate) struct OneLane<K>(pub K);

impl<K: Extract> Masks for OneLane<K> {
    type Vector = u64;

    #[inline(always)]
    fn prefix_xor(self, lane: u64) -> u64 {
        self.0.carryless_prefix_xor(lane).unwrap_or_else(|| prefix_xor_by_shifts(self, lane))
    }

    plain! {
        fn splat(lane) -> u64 = lane;
        fn previous_lanes(before, _lanes) -> u64 = before;
        fn and(a, b) -> u64 = a & b;
        fn and_not(a, b) -> u64 = a & !b;
        fn or(a, b) -> u64 = a | b;
        fn xor(a, b) -> u64 = a ^ b;
        fn add(a, b) -> u64 = a.wrapping_add(b);
        fn sub(a, b) -> u64 = a.wrapping_sub(b);
        fn shift_left(lane, count) -> u64 = if count < 64 { lane << count } else { 0 };
        fn shift_right(lane, count) -> u64 = if count < 64 { lane >> count } else { 0 };
        fn is_zero(lane) -> bool = lane == 0;
    }
}
