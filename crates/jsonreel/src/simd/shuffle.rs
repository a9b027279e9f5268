//! Token extraction for processors that can shuffle bytes but cannot compress a vector.
//!
//! One byte of mask picks a shuffle from a table. The shuffle packs the tokens of eight input
//! bytes, each with its offset, into one store and with no branch:
//!
//! ```text
//! input    {  "  a  "  :     1  2
//! mask     1  1  0  1  1  0  1  0
//! packed   {0 "1 "3 :4 16
//! ```
//!
//! Stores are what this costs, and about half of the groups of eight hold no token. So the step
//! runs twice: over the masks, to list their bytes that are not zero, and then over that list.

use std::mem::MaybeUninit;

use super::{BLOCK, CHUNK, CHUNK_ROWS, Chunk, Room, SetBits, Simd, token_kind};

/// Input bytes packed in one step.
const GROUP: usize = 8;

/// Entries split in one step.
pub(super) const STRIDE: usize = 32;

/// The bits of an entry that hold its offset. Its byte is the top one.
const OFFSET_BITS: u32 = 0xFFFF;

/// Turns eight bytes, followed by their eight places, into eight 32-bit entries.
#[repr(align(32))]
pub(super) struct Shuffle(pub [u8; 32]);

const SHUFFLES: &[Shuffle; 256] = &{
    const ZERO: u8 = 0x80;
    let mut table = [const { Shuffle([ZERO; 32]) }; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut bit, mut entry) = (0, 0);
        while bit < GROUP as u8 {
            if mask >> bit & 1 == 1 {
                table[mask].0[4 * entry] = GROUP as u8 + bit;
                table[mask].0[4 * entry + 3] = bit;
                entry += 1;
            }
            bit += 1;
        }
        mask += 1;
    }
    table
};

pub(super) trait Pack: Simd {
    /// Shuffles the little-endian bytes of `group` and `places`, and adds `start` to each entry.
    fn pack(self, group: u64, places: u64, shuffle: &Shuffle, start: u32) -> [u32; GROUP];

    /// The byte of each entry.
    fn entry_bytes(self, entries: &[u32; STRIDE]) -> [u8; STRIDE];
}

/// Packed entries. Invariant: the first `len` are initialised.
struct Entries<'a, const N: usize> {
    entries: &'a mut [MaybeUninit<u32>; N],
    len: usize,
}

impl<const N: usize> Entries<'_, N> {
    /// Appends each byte of `group` that `mask` marks, with `start + index * step` as its offset.
    ///
    /// # Safety
    ///
    /// It may be called at most `(N - STRIDE) / GROUP` times.
    #[inline(always)]
    unsafe fn push(&mut self, simd: impl Pack, mask: u8, group: u64, start: u32, step: u64) {
        debug_assert!(self.len + GROUP + STRIDE <= N);
        let packed =
            simd.pack(group, 0x0706_0504_0302_0100 * step, &SHUFFLES[mask as usize], start);
        // SAFETY: each earlier call added at most a group to `len`, so another one fits.
        unsafe { self.entries.as_mut_ptr().add(self.len).cast::<[u32; GROUP]>().write(packed) };
        self.len += mask.count_ones() as usize;
    }

    /// Appends the tokens of the group that `entry` lists: its offset, and its mask as the byte.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push), and a whole group of the chunk must start at that offset.
    #[inline(always)]
    unsafe fn push_listed(&mut self, simd: impl Pack, chunk: &Chunk<'_>, entry: u32) {
        let start = entry & OFFSET_BITS;
        debug_assert!(start as usize + GROUP <= chunk.bytes.len());
        // SAFETY: the caller has vouched for the group, and for the room.
        unsafe {
            let group = u64::from_le_bytes(*chunk.bytes.as_ptr().add(start as usize).cast());
            self.push(simd, (entry >> 24) as u8, group, start, 1);
        }
    }

    #[inline(always)]
    fn as_slice(&self) -> &[u32] {
        // SAFETY: the first `len` entries are initialised.
        unsafe { self.entries[..self.len].assume_init_ref() }
    }

    /// Writes each entry's kind, and replaces the entry by its offset plus `base`.
    #[inline(always)]
    fn split(self, simd: impl Pack, base: u32, kinds: &mut [MaybeUninit<u8>; N]) -> usize {
        self.entries[self.len..][..STRIDE].fill(MaybeUninit::new(0));
        let padded = &mut self.entries[..self.len.next_multiple_of(STRIDE)];
        // SAFETY: the entries are initialised up to a stride past `len`.
        let strides = unsafe { padded.assume_init_mut() }.as_chunks_mut().0;
        for (entries, kinds) in strides.iter_mut().zip(kinds.as_chunks_mut::<STRIDE>().0) {
            let bytes = simd.entry_bytes(entries);
            for i in 0..STRIDE {
                kinds[i].write(token_kind(bytes[i]));
            }
            for entry in entries {
                *entry = base.wrapping_add(*entry & OFFSET_BITS);
            }
        }
        self.len
    }
}

#[inline(always)]
pub(super) fn extract(
    simd: impl Pack,
    chunk: &Chunk<'_>,
    kinds: &mut Room<u8>,
    offsets: &mut Room<u32>,
) -> usize {
    const LISTED: usize = CHUNK / GROUP + STRIDE;
    let mut any = simd.splat(0);
    for &masks in chunk.masks {
        any = simd.or(any, simd.join_lanes(masks));
    }
    if simd.is_zero(any) {
        return 0;
    }

    // For each block, one bit per group that has no token.
    let mut empty = [0; CHUNK_ROWS];
    for (empty, &masks) in empty.iter_mut().zip(chunk.masks) {
        simd.store_equal(simd.join_lanes(masks), simd.splat(0), empty);
    }
    let mut listed = Entries::<LISTED> { entries: &mut [MaybeUninit::uninit(); _], len: 0 };
    let halves = chunk.masks.as_flattened().as_chunks::<4>().0;
    for (half, masks) in halves.iter().enumerate().take(chunk.bytes.len().div_ceil(4 * BLOCK)) {
        let occupied = (!(empty[half / 2] >> (half % 2 * 32)) as u32).to_le_bytes();
        for lane in 0..4 {
            let start = ((4 * half + lane) * BLOCK) as u32;
            // SAFETY: this runs once per block, and a chunk has `CHUNK / GROUP / GROUP` blocks.
            unsafe { listed.push(simd, occupied[lane], masks[lane], start, GROUP as u64) };
        }
    }
    let mut listed = listed.as_slice();

    // Only the last group can reach past the end of the chunk.
    let tail = chunk.bytes.len() / GROUP * GROUP;
    let tail_mask = match listed.split_last() {
        Some((&last, whole)) if (last & OFFSET_BITS) as usize >= tail => {
            listed = whole;
            last >> 24
        }
        _ => 0,
    };
    assert!(listed.last().is_none_or(|&last| ((last & OFFSET_BITS) as usize) < tail));

    let mut tokens = Entries { entries: offsets, len: 0 };
    let (fours, rest) = listed.as_chunks::<4>();
    // SAFETY: offsets are ascending multiples of a group, and the last is before the tail. So
    // each group is inside the chunk, and there are at most `CHUNK / GROUP`.
    unsafe {
        for four in fours {
            for i in 0..4 {
                tokens.push_listed(simd, chunk, four[i]);
            }
        }
        for &entry in rest {
            tokens.push_listed(simd, chunk, entry);
        }
    }
    let mut count = tokens.split(simd, chunk.start, kinds);

    for offset in SetBits(tail_mask.into()).map(|bit| tail + bit) {
        kinds[count].write(token_kind(chunk.bytes[offset]));
        offsets[count].write(chunk.start + offset as u32);
        count += 1;
    }
    count
}
