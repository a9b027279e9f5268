//! The instruction sets. Each kernel is one file that implements [`Simd`] on 64-byte vectors;
//! the algorithms are written once, above the trait.
//!
//! A kernel's type is empty, and only CPU detection can create it. Holding one proves
//! that its instructions exist, which is what makes its methods safe.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use arrayvec::ArrayVec;

/// Declares a kernel's type. The one feature list drives both detection and code generation.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! kernel {
    ($name:ident, $features:tt) => {
        /// Proof that the processor has this kernel's instructions.
        #[derive(Clone, Copy)]
        pub(crate) struct $name(());

        impl $name {
            #[inline]
            #[allow(dead_code, reason = "a build that assumes the features needs one version only")]
            pub(crate) fn detect() -> Option<Self> {
                #[multiversion::multiversion(targets($features))]
                fn supported() -> bool {
                    multiversion::target::match_target! { $features => true, _ => false }
                }
                supported().then_some(Self(()))
            }
        }

        impl super::Target for $name {
            #[inline(always)]
            fn enter<R>(self, work: impl FnOnce() -> R) -> R {
                #[multiversion::target($features)]
                #[inline(never)]
                unsafe fn enter<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                // SAFETY: `self` exists, so `detect` found these features.
                unsafe { enter(work) }
            }
        }
    };
}

/// Implements methods that are one expression of register-only intrinsics each.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: $type),*) -> $result {
            // SAFETY: `self` proves that the instructions exist, and none touches memory.
            unsafe { $body }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
pub(crate) mod escape;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod extract;
pub(crate) mod kernel;
#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
pub(crate) mod portable;

/// Bytes in a block: one bit of a `u64` each.
pub(crate) const BLOCK: usize = 64;
/// Blocks in a stripe: one lane of a vector each.
pub(crate) const STRIPE_BLOCKS: usize = 8;
/// Stripes in a chunk, whose blocks are one bit of a `u64` each.
pub(crate) const CHUNK_STRIPES: usize = 8;
/// Bytes in a stripe.
pub(crate) const STRIPE: usize = BLOCK * STRIPE_BLOCKS;
/// Bytes in a chunk.
pub(crate) const CHUNK: usize = STRIPE * CHUNK_STRIPES;

pub(crate) type Block = [u8; BLOCK];

pub(crate) type Stripe = [Block; STRIPE_BLOCKS];

/// One bit for each byte of a stripe.
pub(crate) type StripeMask = [u64; STRIPE_BLOCKS];

/// Space for the kinds and offsets of a chunk's tokens, and for the surplus of a vector store.
pub(crate) type Room<'a> = (&'a mut [MaybeUninit<u8>; ROOM], &'a mut [MaybeUninit<u32>; ROOM]);
const ROOM: usize = CHUNK + BLOCK;

/// The kind of a token that may start a number.
pub(crate) const NUMBER: u8 = b'0';

/// The bytes whose kind is [`NUMBER`]. They include `.` and `/`, which conversion then refuses.
const NUMBER_STARTS: std::ops::RangeInclusive<u8> = b'-'..=b'9';

/// A token's kind is its byte, except that all numbers look alike.
#[inline(always)]
pub(crate) const fn token_kind(byte: u8) -> u8 {
    if byte >= *NUMBER_STARTS.start() && byte <= *NUMBER_STARTS.end() { NUMBER } else { byte }
}

/// A block, and one bit for each of its tokens.
pub(crate) struct Marked<'a> {
    pub bytes: &'a Block,
    pub tokens: u64,
    /// Its offset from some base. It is negative if it begins with bytes from before the base.
    pub start: i32,
}

/// Whole stripes of input, and where their tokens are.
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
pub(crate) struct Chunk<'a> {
    /// The input offset of the first byte.
    pub start: u32,
    pub stripes: &'a [Stripe],
    pub masks: &'a ArrayVec<StripeMask, CHUNK_STRIPES>,
}

/// The positions of the set bits of a mask, lowest first.
pub(crate) struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = std::num::NonZeroU64::new(self.0)?;
        self.0 &= self.0 - 1;
        Some(bits.trailing_zeros() as usize)
    }
}

/// Marks the path that calls it as rare.
#[cold]
#[inline(always)]
pub(crate) fn cold() {}

/// A set of processor features that code can be compiled for.
pub(crate) trait Target: Copy {
    /// Runs `work` as a function of its own, compiled with this target's features.
    ///
    /// `work`, and everything between it and an intrinsic, must be `#[inline(always)]`.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
}

/// The features of the function that it is used in, for steps that are too short for a call.
#[derive(Clone, Copy)]
pub(crate) struct Inline;

impl Target for Inline {
    #[cfg_attr(optimised, inline(always))]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Turning masks into lists of tokens.
///
/// # Safety
///
/// `extract_blocks`, and a kernel's `extract_stripes`, must initialise as many kinds and offsets as
/// they return: stage 2 reads them unchecked.
pub(crate) unsafe trait Extract: Target {
    /// Writes the kind and the input offset of each token of up to a chunk of blocks, in
    /// order, and returns their number.
    fn extract_blocks<'a>(
        self,
        base: u32,
        blocks: &mut impl Iterator<Item = Marked<'a>>,
        room: Room<'_>,
    ) -> usize;

    /// [`Masks::prefix_xor`] of one lane, if the kernel has a carry-less multiplication.
    #[inline(always)]
    fn carryless_prefix_xor(self, _lane: u64) -> Option<u64> {
        None
    }
}

/// Bit operations on 64-bit lanes: eight of a vector, or just one.
pub(crate) trait Masks: Copy {
    type Vector: Copy;

    fn splat(self, lane: u64) -> Self::Vector;
    /// Each lane's predecessor: the last lane of `before`, then all but the last of `lanes`.
    fn previous_lanes(self, before: Self::Vector, lanes: Self::Vector) -> Self::Vector;

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a & !b`.
    fn and_not(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts each lane by its own count. A count outside `0..64` gives zero.
    fn shift_left(self, lanes: Self::Vector, counts: Self::Vector) -> Self::Vector;
    /// Shifts each lane by its own count. A count outside `0..64` gives zero.
    fn shift_right(self, lanes: Self::Vector, counts: Self::Vector) -> Self::Vector;
    fn is_zero(self, vector: Self::Vector) -> bool;

    /// Bit `i` of each lane becomes the parity of its bits `0..=i`. That is a carry-less
    /// multiplication by all ones, which not every kernel has.
    #[inline(always)]
    fn prefix_xor(self, lanes: Self::Vector) -> Self::Vector {
        prefix_xor_by_shifts(self, lanes)
    }
}

#[inline(always)]
fn prefix_xor_by_shifts<M: Masks>(s: M, mut lanes: M::Vector) -> M::Vector {
    for shift in [1, 2, 4, 8, 16, 32] {
        lanes = s.xor(lanes, s.shift_left(lanes, s.splat(shift)));
    }
    lanes
}

/// The same for one lane, on both kernels of x86-64.
///
/// # Safety
///
/// The processor must have PCLMULQDQ.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn multiply_by_ones(lane: u64) -> u64 {
    use std::arch::x86_64::*;
    // SAFETY: the caller has vouched for the one instruction that x86-64 may lack.
    unsafe {
        let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(lane as i64), _mm_set1_epi8(-1));
        _mm_cvtsi128_si64(product) as u64
    }
}

/// The rest of a real vector unit, whose vectors are 64 bytes, eight integers or eight doubles.
///
/// A comparison that returns a vector sets every bit of the bytes or lanes where it holds.
pub(crate) trait Simd: Masks + Extract {
    /// One bit for each byte of a vector, in the form that comparisons leave them.
    type Bits: Copy;
    /// Two 64-bit words in a register.
    type Pair: Copy;

    fn load(self, bytes: &Block) -> Self::Vector;
    /// Sixteen bytes and then zeros. The compiler drops the work on registers that hold only those.
    fn load_sixteen(self, bytes: &[u8; 16]) -> Self::Vector;
    fn join_lanes(self, lanes: [u64; 8]) -> Self::Vector;
    fn split_lanes(self, vector: Self::Vector) -> [u64; 8];
    /// Loads eight pairs of words, and returns the first words and the second words.
    fn unzip(self, pairs: [&[u8; 16]; 8]) -> (Self::Vector, Self::Vector);
    fn zip(self, first: Self::Vector, second: Self::Vector) -> [Self::Pair; 8];

    /// Bytes of `yes` where `mask` is all ones, and of `no` where it is zero.
    fn select(self, mask: Self::Vector, yes: Self::Vector, no: Self::Vector) -> Self::Vector;

    /// `table[byte & 15]` for each ASCII byte. Other bytes give that or zero.
    fn lookup(self, table: [u8; 16], bytes: Self::Vector) -> Self::Vector;
    fn bytes_equal(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn bytes_saturating_sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn is_ascii(self, bytes: Self::Vector) -> bool;
    fn bits_equal(self, a: Self::Vector, b: Self::Vector) -> Self::Bits;
    /// The bytes that are above `limit`, which is ASCII.
    fn bits_above(self, bytes: Self::Vector, limit: u8) -> Self::Bits;
    fn join_bits(self, bits: Self::Bits) -> u64;

    fn equal(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The top bit of each lane.
    fn sign_bits(self, lanes: Self::Vector) -> u8;
    /// The full product of the low 32 bits of each lane.
    fn mul_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Compares lanes as signed integers.
    fn greater(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sum_bytes(self, lanes: Self::Vector) -> Self::Vector;
    /// Reads each lane's bytes as decimal digits, the most significant first in memory.
    fn eight_digits(self, lanes: Self::Vector) -> Self::Vector;

    fn float_add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn float_mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn float_div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, rounded once.
    fn float_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `a * b - c`, rounded once.
    fn float_mul_sub(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    /// [`Extract::extract_blocks`] for whole stripes, many of whose blocks may have no token.
    fn extract_stripes(self, chunk: &Chunk<'_>, room: Room<'_>) -> usize;

    /// The bytes of `block` that `mask` marks, and then any others, if one instruction does that.
    #[inline(always)]
    fn compress_block(self, _mask: u64, _block: &Block) -> Option<Block> {
        None
    }

    #[inline(always)]
    fn store_bits(self, bits: Self::Bits, word: &mut u64) {
        *word = self.join_bits(bits);
    }

    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Self::Vector {
        self.splat(u64::from_ne_bytes([byte; 8]))
    }

    /// Asks for the cache line of `address`, which need not be readable.
    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is a hint that never faults, and SSE is part of x86-64.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(address.cast());
        }
        let _ = address;
    }
}
