//! Token extraction for processors that can shuffle 16 bytes but cannot compress a vector.
//!
//! Each byte of a block's mask picks a shuffle from a table. The shuffle packs the tokens of
//! eight input bytes, each beside its place in the block, in one store and with no branch:
//!
//! ```text
//! input   {  "  a  "  :     1  2        places  0 1 2 3 4 5 6 7
//! mask    1  1  0  1  1  0  1  0
//! packed  {0 "1 "3 :4 16
//! ```
//!
//! A second loop, which sees only real tokens, widens the places to input offsets.

use std::mem::MaybeUninit;

use super::{BLOCK, CHUNK, Chunk, Room, SetBits, Target};

#[repr(align(16))]
pub(super) struct Shuffle(pub [u8; 16]);

/// For each mask byte, a shuffle of eight input bytes followed by their eight places.
static SHUFFLES: [Shuffle; 256] = {
    let mut table = [const { Shuffle([0; 16]) }; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut bit, mut packed) = (0, 0);
        while bit < 8 {
            if mask >> bit & 1 == 1 {
                table[mask].0[packed] = bit;
                table[mask].0[packed + 1] = bit + 8;
                packed += 2;
            }
            bit += 1;
        }
        mask += 1;
    }
    table
};

/// Tokens widened in one step.
const STRIDE: usize = 32;

pub(super) trait Pack: Target {
    /// Exactly 16 bytes.
    type Packed;

    /// Shuffles `bytes` followed by the little-endian bytes of `places`.
    fn pack(self, bytes: &[u8; 8], places: u64, shuffle: &Shuffle) -> Self::Packed;

    /// The set bits of each byte of `mask`, which some processors count one byte at a time.
    #[inline(always)]
    fn count_bits(self, mask: &[u8; 8], group: usize) -> usize {
        u32::from(mask[group]).count_ones() as usize
    }
}

#[inline(always)]
pub(super) fn extract<P: Pack>(
    simd: P,
    chunk: &Chunk<'_>,
    bytes: &mut Room<u8>,
    offsets: &mut Room<u32>,
) -> usize {
    const { assert!(size_of::<P::Packed>() == 16) };
    let mut pairs = [MaybeUninit::<u16>::uninit(); CHUNK + BLOCK];
    let mut blocks = [MaybeUninit::<u8>::uninit(); CHUNK + BLOCK];
    let (pairs, blocks) = (pairs.as_mut_ptr().cast::<u16>(), blocks.as_mut_ptr().cast::<u8>());

    let mut count = 0;
    for index in SetBits(chunk.occupied) {
        // SAFETY: a block adds at most 64 to `count`, and at most 63 blocks came before.
        unsafe { blocks.add(count).write_bytes(index as u8, BLOCK) };
        // SAFETY: any `u64` is eight bytes. Loading each is cheaper than shifting it out.
        let mask = unsafe { &*(&raw const chunk.masks[index]).cast::<[u8; 8]>() };
        for (group, eight) in chunk.block(index).as_chunks().0.iter().enumerate() {
            let places = 0x0706_0504_0302_0100 + 0x0808_0808_0808_0808 * group as u64;
            let packed = simd.pack(eight, places, &SHUFFLES[usize::from(mask[group])]);
            // SAFETY: `count` is at most the number of input bytes before these eight.
            unsafe { pairs.add(count).cast::<P::Packed>().write_unaligned(packed) };
            count += simd.count_bits(mask, group);
        }
    }

    // SAFETY: `count` is at most `CHUNK`, so a stride fits after it. The loop above has
    // written the first `count` entries, and this pads them to a whole stride.
    let (pairs, blocks) = unsafe {
        pairs.add(count).write_bytes(0, STRIDE);
        blocks.add(count).write_bytes(0, STRIDE);
        let strides = count.div_ceil(STRIDE);
        (
            std::slice::from_raw_parts(pairs.cast::<[u16; STRIDE]>(), strides),
            std::slice::from_raw_parts(blocks.cast::<[u8; STRIDE]>(), strides),
        )
    };
    let outputs = bytes.as_chunks_mut().0.iter_mut().zip(offsets.as_chunks_mut().0);
    for ((pairs, blocks), (bytes, offsets)) in pairs.iter().zip(blocks).zip(outputs) {
        widen(chunk.start, pairs, blocks, bytes, offsets);
    }
    count
}

/// A plain loop that the compiler vectorises.
#[inline(always)]
fn widen(
    start: u32,
    pairs: &[u16; STRIDE],
    blocks: &[u8; STRIDE],
    bytes: &mut [MaybeUninit<u8>; STRIDE],
    offsets: &mut [MaybeUninit<u32>; STRIDE],
) {
    for i in 0..STRIDE {
        bytes[i].write(pairs[i] as u8);
        let in_chunk = (u16::from(blocks[i]) * BLOCK as u16) | (pairs[i] >> 8);
        offsets[i].write(start.wrapping_add(u32::from(in_chunk)));
    }
}
