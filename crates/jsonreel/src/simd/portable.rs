//! The portable kernel: for any processor. It is plain Rust, but for one instruction that every
//! x86-64 has.

use super::{BLOCK, Block, Extract, Marked, Masks, Room, Target, prefix_xor_by_shifts, token_kind};

/// Tokens written at once, needed or not. A loop that stops at the last is often mispredicted.
const STEP: usize = 4;

static KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([0; 256], 0);
    while byte < kinds.len() {
        kinds[byte] = token_kind(byte as u8);
        byte += 1;
    }
    kinds
};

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
            let (mut left, end) = (block.tokens, count + block.tokens.count_ones() as usize);
            let start = base.wrapping_add_signed(block.start);
            while count < end {
                let (kinds, offsets) = (&mut kinds[count..][..STEP], &mut offsets[count..][..STEP]);
                for (kind, offset) in kinds.iter_mut().zip(offsets) {
                    let place = (left | 1 << (BLOCK - 1)).trailing_zeros();
                    kind.write(KINDS[usize::from(block.bytes[place as usize])]);
                    offset.write(start.wrapping_add(place));
                    left &= left.wrapping_sub(1);
                }
                count += STEP;
            }
            count = end;
        }
        count
    }
}

/// One bit for each byte of `block` that passes `test`.
#[inline(always)]
pub(crate) fn mask_where(block: &Block, test: impl Fn(u8) -> bool) -> u64 {
    let mut mask = 0;
    for (index, sixteen) in block.as_chunks::<16>().0.iter().enumerate() {
        let mut flags = [0; 16];
        for (flag, &byte) in flags.iter_mut().zip(sixteen) {
            *flag = u8::from(test(byte)).wrapping_neg();
        }
        mask |= top_bits(flags) << (16 * index);
    }
    mask
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn top_bits(bytes: [u8; 16]) -> u64 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
    // SAFETY: the build targets SSE2, and the load covers exactly the array.
    unsafe { _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u64 }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
fn top_bits(bytes: [u8; 16]) -> u64 {
    bytes.as_chunks().0.iter().rfold(0, |mask, &eight| {
        // The product's top byte collects the top bit of each of the eight bytes.
        let tops = u64::from_le_bytes(eight) & 0x8080_8080_8080_8080;
        mask << 8 | tops.wrapping_mul(0x0002_0408_1020_4081) >> 56
    })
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
