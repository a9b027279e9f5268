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
//! About half of the groups of eight hold no token. So for whole stripes the step runs twice: over
//! the masks, to list their bytes that are not zero, and then over that list.

use std::mem::MaybeUninit;

use super::{BLOCK, CHUNK, CHUNK_STRIPES, Chunk, Marked, Room, STRIPE, Simd, token_kind};

/// Input bytes packed in one step.
const GROUP: usize = 8;

/// Packed tokens that are split in one step.
pub(super) const STRIDE: usize = 32;

/// The bits of a cell that hold its offset. Its byte is the top one.
const OFFSET_BITS: u32 = 0xFFFF;

/// Turns eight bytes, followed by their eight places, into eight 32-bit cells.
#[repr(align(32))]
pub(super) struct Shuffle(pub [u8; 32]);

const SHUFFLES: &[Shuffle; 256] = &{
    const ZERO: u8 = 0x80;
    let mut table = [const { Shuffle([ZERO; 32]) }; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut bit, mut cell) = (0, 0);
        while bit < GROUP as u8 {
            if mask >> bit & 1 == 1 {
                table[mask].0[4 * cell] = GROUP as u8 + bit;
                table[mask].0[4 * cell + 3] = bit;
                cell += 1;
            }
            bit += 1;
        }
        mask += 1;
    }
    table
};

pub(super) trait Pack: Simd {
    /// Shuffles the little-endian bytes of `group` and `places`, and adds `start` to each cell.
    fn pack(self, group: u64, places: u64, shuffle: &Shuffle, start: u32) -> [u32; GROUP];

    /// The byte of each cell.
    fn cell_bytes(self, cells: &[u32; STRIDE]) -> [u8; STRIDE];
}

/// Packed cells. Invariant: the first `len` are initialised.
struct Packed<'a, const N: usize> {
    cells: &'a mut [MaybeUninit<u32>; N],
    len: usize,
}

impl<const N: usize> Packed<'_, N> {
    /// Appends each byte of `group` that `mask` marks, with `start` plus its place as its offset.
    ///
    /// # Safety
    ///
    /// There must be room for a group and a stride after the cells so far.
    #[inline(always)]
    unsafe fn push(&mut self, simd: impl Pack, mask: u8, group: u64, start: u32, places: u64) {
        debug_assert!(self.len + GROUP + STRIDE <= N);
        let packed = simd.pack(group, places, &SHUFFLES[mask as usize], start);
        // SAFETY: the caller has vouched for the room.
        unsafe { self.cells.as_mut_ptr().add(self.len).cast::<[u32; GROUP]>().write(packed) };
        self.len += mask.count_ones() as usize;
    }

    /// Appends the tokens of the group that `cell` lists: its offset, and its mask as the byte.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push), and a whole group of the chunk must start at that offset.
    #[inline(always)]
    unsafe fn push_listed(&mut self, simd: impl Pack, chunk: &[u8], cell: u32) {
        let start = cell & OFFSET_BITS;
        debug_assert!(start as usize + GROUP <= chunk.len());
        // SAFETY: the caller has vouched for the group, and for the room.
        unsafe {
            let group = u64::from_le_bytes(*chunk.as_ptr().add(start as usize).cast());
            self.push(simd, (cell >> 24) as u8, group, start, places(0, 1));
        }
    }

    #[inline(always)]
    fn as_slice(&self) -> &[u32] {
        // SAFETY: the first `len` cells are initialised.
        unsafe { self.cells[..self.len].assume_init_ref() }
    }

    /// Writes each cell's kind, and replaces the cell by its offset plus `base`.
    #[inline(always)]
    fn split(self, simd: impl Pack, base: u32, kinds: &mut [MaybeUninit<u8>; N]) -> usize {
        self.cells[self.len..][..STRIDE].fill(MaybeUninit::new(0));
        let padded = &mut self.cells[..self.len.next_multiple_of(STRIDE)];
        // SAFETY: the cells are initialised up to a stride past `len`.
        let strides = unsafe { padded.assume_init_mut() }.as_chunks_mut().0;
        for (cells, kinds) in strides.iter_mut().zip(kinds.as_chunks_mut::<STRIDE>().0) {
            let bytes = simd.cell_bytes(cells);
            for i in 0..STRIDE {
                kinds[i].write(token_kind(bytes[i]));
            }
            for cell in cells {
                *cell = base.wrapping_add(*cell & OFFSET_BITS);
            }
        }
        self.len
    }
}

#[inline(always)]
pub(super) fn extract_blocks<'a>(
    simd: impl Pack,
    base: u32,
    blocks: &mut impl Iterator<Item = Marked<'a>>,
    (kinds, offsets): Room<'_>,
) -> usize {
    let mut tokens = Packed { cells: offsets, len: 0 };
    #[expect(clippy::while_let_on_iterator, reason = "`for` adds a call that may not inline")]
    while let Some(block) = blocks.next() {
        assert!(tokens.len + BLOCK <= CHUNK);
        let (masks, groups) = (block.tokens.to_le_bytes(), block.bytes.as_chunks().0);
        for index in 0..BLOCK / GROUP {
            let (group, places) = (u64::from_le_bytes(groups[index]), places(GROUP * index, 1));
            // SAFETY: there is room for a whole block. A negative start borrows nothing from a
            // cell's byte, because no token comes before the base.
            unsafe { tokens.push(simd, masks[index], group, block.start as u32, places) };
        }
    }
    tokens.split(simd, base, kinds)
}

#[inline(always)]
pub(super) fn extract_stripes(
    simd: impl Pack,
    chunk: &Chunk<'_>,
    (kinds, offsets): Room<'_>,
) -> usize {
    // For each block, one bit per group that has a token.
    let mut occupied = [0; CHUNK_STRIPES];
    for (occupied, &masks) in occupied.iter_mut().zip(chunk.masks) {
        *occupied = !simd.join_bits(simd.bits_equal(simd.join_lanes(masks), simd.splat(0)));
    }
    if occupied.iter().all(|&groups| groups == 0) {
        return 0;
    }

    const LISTED: usize = CHUNK / GROUP + STRIDE;
    let mut listed = Packed::<LISTED> { cells: &mut [MaybeUninit::uninit(); _], len: 0 };
    for (stripe, (masks, occupied)) in chunk.masks.iter().zip(occupied).enumerate() {
        for (lane, occupied) in occupied.to_le_bytes().into_iter().enumerate() {
            let (start, places) = ((stripe * STRIPE + lane * BLOCK) as u32, places(0, GROUP));
            // SAFETY: each block adds at most a group, and a chunk has `CHUNK / BLOCK` of them.
            unsafe { listed.push(simd, occupied, masks[lane], start, places) };
        }
    }

    assert!(chunk.masks.len() == chunk.stripes.len());
    let bytes = chunk.stripes.as_flattened().as_flattened();
    let mut tokens = Packed { cells: offsets, len: 0 };
    let (fours, rest) = listed.as_slice().as_chunks::<4>();
    // SAFETY: each cell lists a different group of the stripes, of which there is at most a chunk.
    unsafe {
        for four in fours {
            for &cell in four {
                tokens.push_listed(simd, bytes, cell);
            }
        }
        for &cell in rest {
            tokens.push_listed(simd, bytes, cell);
        }
    }
    tokens.split(simd, chunk.start, kinds)
}

/// The bytes `first + i * step`, for each `i` of a group.
const fn places(first: usize, step: usize) -> u64 {
    0x0101_0101_0101_0101 * first as u64 + 0x0706_0504_0302_0100 * step as u64
}
