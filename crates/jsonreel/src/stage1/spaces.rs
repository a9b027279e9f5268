//! Taking the white space out of valid JSON, with the masks that find its tokens.
//!
//! ```text
//! text   {"a b": [1,  2]}
//! kept   1111111.111..111
//! ```

use std::ops::Range;

use super::classify::Classify;
use super::masks::Quoted;
use crate::appender::Appender;
use crate::simd::portable::OneLane;
use crate::simd::{BLOCK, Block, Simd};

/// Appends the value at `span` of `input`, but for the white space between its tokens.
#[inline(always)]
pub(super) fn append_without(simd: impl Simd, out: &mut Vec<u8>, input: &[u8], span: Range<usize>) {
    let mut out = Appender::new(out);
    let (s, mut padded) = (OneLane(simd), [0; BLOCK]);
    let (mut escapes, mut strings) = (0, 0u64);
    for start in span.clone().step_by(BLOCK) {
        let block = match input[start..].first_chunk() {
            Some(block) => block,
            None => {
                padded[..input.len() - start].copy_from_slice(&input[start..]);
                &padded
            }
        };
        let planes = simd.classify::<false>(block, &mut simd.no_bits());
        let quoted = match Quoted::plain(s, &planes, escapes) {
            Some(quoted) => quoted,
            None => Quoted::new(s, &planes, escapes),
        };
        (escapes, strings) = (quoted.escapes, quoted.strings ^ (strings >> 63).wrapping_neg());
        let in_span = u64::MAX >> BLOCK.saturating_sub(span.end - start);
        squeeze(simd, &mut out, block, (strings | !planes.classes(s).space) & in_span);
    }
}

/// Appends the bytes of `block` that `kept` marks.
#[inline(always)]
fn squeeze(simd: impl Simd, out: &mut Appender<'_>, block: &Block, kept: u64) {
    if let Some(packed) = simd.compress_block(kept, block) {
        return out.push(packed, kept.count_ones() as usize);
    } else if kept == u64::MAX {
        return out.push(*block, BLOCK);
    }
    for (group, kept) in block.as_chunks::<8>().0.iter().zip(kept.to_le_bytes()) {
        let bytes = u128::from(u64::from_le_bytes(*group)).to_le_bytes();
        let packed = simd.lookup(bytes, simd.splat(PLACES[usize::from(kept)]));
        out.push(simd.split_lanes(packed)[0].to_le_bytes(), kept.count_ones() as usize);
    }
}

/// For each mask of eight bits, the places of those that are set, one in a byte.
static PLACES: [u64; 256] = {
    let (mut places, mut mask) = ([0; 256], 1usize);
    while mask < places.len() {
        places[mask] = places[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    places
};
