//! The portable kernel: plain Rust, for any processor. A vector is an array.

use std::array::from_fn;

use super::{BLOCK, Chunk, Extract, Lanes, Room, SetBits, Target, token_kind};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

type Vector = [u64; 8];

impl Target for Portable {
    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

// SAFETY: the loop writes both entries of each token that it counts.
unsafe impl Extract for Portable {
    #[inline(always)]
    fn extract(self, chunk: &Chunk<'_>, kinds: &mut Room<u8>, offsets: &mut Room<u32>) -> usize {
        let mut count = 0;
        for (index, &mask) in chunk.masks.as_flattened().iter().enumerate() {
            for offset in SetBits(mask).map(|bit| index * BLOCK + bit) {
                kinds[count].write(token_kind(chunk.bytes[offset]));
                offsets[count].write(chunk.start + offset as u32);
                count += 1;
            }
        }
        count
    }
}

/// Implements operations that combine the lanes of two vectors one by one.
macro_rules! lanewise {
    ($($name:ident: |$a:ident, $b:ident| $lane:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, a: Vector, b: Vector) -> Vector {
            from_fn(|i| {
                let ($a, $b) = (a[i], b[i]);
                $lane
            })
        }
    )*};
}

impl Lanes for Portable {
    type Vector = Vector;

    lanewise! {
        and: |a, b| a & b;
        and_not: |a, b| a & !b;
        or: |a, b| a | b;
        xor: |a, b| a ^ b;
        add: |a, b| a.wrapping_add(b);
        sub: |a, b| a.wrapping_sub(b);
        shift_left: |lane, count| if count < 64 { lane << count } else { 0 };
        shift_right: |lane, count| if count < 64 { lane >> count } else { 0 };
        equal: |a, b| u64::from(a == b).wrapping_neg();
    }

    #[inline(always)]
    fn splat(self, lane: u64) -> Vector {
        [lane; 8]
    }

    #[inline(always)]
    fn join_lanes(self, lanes: [u64; 8]) -> Vector {
        lanes
    }

    #[inline(always)]
    fn split_lanes(self, vector: Vector) -> [u64; 8] {
        vector
    }

    #[inline(always)]
    fn previous_lanes(self, before: Vector, lanes: Vector) -> Vector {
        from_fn(|i| if i == 0 { before[7] } else { lanes[i - 1] })
    }

    #[inline(always)]
    fn is_zero(self, vector: Vector) -> bool {
        vector.iter().fold(0, |any, lane| any | lane) == 0
    }

    #[inline(always)]
    fn sign_bits(self, lanes: Vector) -> u8 {
        lanes.iter().rev().fold(0, |bits, lane| bits << 1 | (lane >> 63) as u8)
    }
}
