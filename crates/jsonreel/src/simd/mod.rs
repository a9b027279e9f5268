//! The instruction sets. Each kernel is one file that implements [`Simd`] on 64-byte vectors;
//! the algorithms are written once, above the trait.
//!
//! A kernel's type is an empty token that only CPU detection can create. Holding one proves
//! that its instructions exist, which is what makes its methods safe.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// Declares a kernel's token. The one feature list drives both detection and code generation.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! kernel_token {
    ($name:ident, $features:tt) => {
        /// Proof that the processor has this kernel's instructions.
        #[derive(Clone, Copy)]
        pub(crate) struct $name(());

        impl $name {
            #[inline]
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
            // SAFETY: the token proves that the instructions exist, and none touches memory.
            unsafe { $body }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
pub(crate) mod escape;
#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod shuffle;

/// Bytes in a block: one bit of a `u64` each.
pub(crate) const BLOCK: usize = 64;
/// Blocks in a chunk: one bit of a `u64` each.
pub(crate) const CHUNK_BLOCKS: usize = 64;
/// Bytes in a chunk.
pub(crate) const CHUNK: usize = BLOCK * CHUNK_BLOCKS;

pub(crate) type Block = [u8; BLOCK];

/// Space for all the tokens of a chunk, and for the surplus of the last vector store.
pub(crate) type Room<T> = [MaybeUninit<T>; CHUNK + BLOCK];

/// Up to [`CHUNK_BLOCKS`] blocks of input, and where their tokens are.
pub(crate) struct Chunk<'a> {
    /// The input offset of the first block.
    pub start: u32,
    pub whole: &'a [Block],
    /// A padded copy of the partial block after `whole`.
    pub tail: &'a Block,
    /// One bit per token byte, for each block.
    pub masks: &'a [u64; CHUNK_BLOCKS],
    /// One bit per block that has a token.
    pub occupied: u64,
}

impl Chunk<'_> {
    #[inline(always)]
    pub(crate) fn block(&self, index: usize) -> &Block {
        self.whole.get(index).unwrap_or(self.tail)
    }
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

/// A set of processor features that code can be compiled for.
pub(crate) trait Target: Copy {
    /// Runs `work` as a function of its own, compiled with this target's features.
    ///
    /// `work`, and everything between it and an intrinsic, must be `#[inline(always)]`.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
}

/// Turning masks into lists of tokens.
///
/// # Safety
///
/// `extract` must initialise exactly what its documentation says: stage 2 reads it unchecked.
pub(crate) unsafe trait Extract: Target {
    /// Writes the byte and the input offset of each token, in order, and returns their number.
    fn extract(self, chunk: &Chunk<'_>, bytes: &mut Room<u8>, offsets: &mut Room<u32>) -> usize;
}

/// Plain Rust, for any processor.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Target for Portable {
    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

// SAFETY: the loop writes both entries of each token that it counts.
unsafe impl Extract for Portable {
    #[inline(always)]
    fn extract(self, chunk: &Chunk<'_>, bytes: &mut Room<u8>, offsets: &mut Room<u32>) -> usize {
        let mut count = 0;
        for index in SetBits(chunk.occupied) {
            let block = chunk.block(index);
            for bit in SetBits(chunk.masks[index]) {
                bytes[count].write(block[bit]);
                offsets[count].write(chunk.start + (index * BLOCK + bit) as u32);
                count += 1;
            }
        }
        count
    }
}

/// Operations on a 64-byte vector, seen as 64 bytes or as eight little-endian 64-bit lanes.
///
/// A comparison that returns a vector sets every bit of the bytes or lanes where it holds.
pub(crate) trait Simd: Extract {
    type Vector: Copy;
    /// Two 64-bit words in a register: exactly 16 bytes.
    type Pair: Copy;

    fn load(self, bytes: &Block) -> Self::Vector;
    fn splat(self, lane: u64) -> Self::Vector;
    fn join_lanes(self, lanes: [u64; 8]) -> Self::Vector;
    fn split_lanes(self, vector: Self::Vector) -> [u64; 8];
    /// Loads eight pairs of words, and returns the first words and the second words.
    fn unzip(self, pairs: [&[u8; 16]; 8]) -> (Self::Vector, Self::Vector);
    fn zip(self, first: Self::Vector, second: Self::Vector) -> [Self::Pair; 8];

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a & !b`.
    fn and_not(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Bytes of `yes` where `mask` is all ones, and of `no` where it is zero.
    fn select(self, mask: Self::Vector, yes: Self::Vector, no: Self::Vector) -> Self::Vector;
    fn is_zero(self, vector: Self::Vector) -> bool;

    /// `table[byte & 15]` for each ASCII byte. Other bytes give that or zero.
    fn lookup(self, table: [u8; 16], bytes: Self::Vector) -> Self::Vector;
    fn bytes_equal(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn bytes_saturating_sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn is_ascii(self, bytes: Self::Vector) -> bool;
    /// One bit for each byte of `a` that equals its byte of `b`.
    fn bits_equal(self, a: Self::Vector, b: Self::Vector) -> u64;
    /// One bit for each byte that is at most its byte of `limit`.
    fn bits_at_most(self, bytes: Self::Vector, limit: Self::Vector) -> u64;
    /// Bit `i` of the result is the parity of bits `0..=i`.
    fn prefix_xor(self, bits: u64) -> u64;

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The full product of the low 32 bits of each lane.
    fn mul_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts each lane by its own count. A count outside `0..64` gives zero.
    fn shift_left(self, lanes: Self::Vector, counts: Self::Vector) -> Self::Vector;
    /// Shifts each lane by its own count. A count outside `0..64` gives zero.
    fn shift_right(self, lanes: Self::Vector, counts: Self::Vector) -> Self::Vector;
    fn equal(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Compares lanes as signed integers.
    fn greater(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The top bit of each lane.
    fn sign_bits(self, lanes: Self::Vector) -> u8;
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
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        let _ = address;
    }
}

/// A carry-less multiplication by all ones is a prefix XOR.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "pclmulqdq")]
#[inline]
fn x86_prefix_xor(bits: u64) -> u64 {
    use std::arch::x86_64::*;
    let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1));
    _mm_cvtsi128_si64(product) as u64
}
