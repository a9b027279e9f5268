//! Finding the bytes that a JSON string must escape: quotes, backslashes and controls.
//!
//! Most strings are short, and are written one at a time from users' own code, where a dispatch
//! would cost more than wider vectors save. So this uses only what every x86-64 or AArch64
//! processor has.

/// Bytes examined at once.
pub(crate) const WIDTH: usize = 16;

/// Whether one byte needs an escape.
#[inline(always)]
pub(crate) fn is_needed(byte: u8) -> bool {
    matches!(byte, ..b' ' | b'"' | b'\\')
}

/// The index of the first byte that needs an escape.
#[inline(always)]
pub(crate) fn find(bytes: [u8; WIDTH]) -> Option<usize> {
    let mask = std::num::NonZero::new(arch::mask(bytes))?;
    Some((mask.trailing_zeros() / arch::BITS_PER_BYTE) as usize)
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod arch {
    use std::arch::x86_64::*;

    pub(super) const BITS_PER_BYTE: u32 = 1;

    #[inline(always)]
    pub(super) fn mask(bytes: [u8; super::WIDTH]) -> u32 {
        // SAFETY: the build targets SSE2, and the load covers exactly the array.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            // Flipping bit 1 moves the quote, 0x22, to 0x20, just after the controls.
            let flipped = _mm_xor_si128(bytes, _mm_set1_epi8(2));
            let low = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(0x20)), flipped);
            let backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b'\\' as i8));
            _mm_movemask_epi8(_mm_or_si128(low, backslash)) as u32
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod arch {
    use std::arch::aarch64::*;

    pub(super) const BITS_PER_BYTE: u32 = 4;

    #[inline(always)]
    pub(super) fn mask(bytes: [u8; super::WIDTH]) -> u64 {
        // SAFETY: the build targets NEON, and the load covers exactly the array.
        unsafe {
            let bytes = vld1q_u8(bytes.as_ptr());
            // Flipping bit 1 moves the quote, 0x22, to 0x20, just after the controls.
            let low = vcleq_u8(veorq_u8(bytes, vdupq_n_u8(2)), vdupq_n_u8(0x20));
            let found = vorrq_u8(low, vceqq_u8(bytes, vdupq_n_u8(b'\\')));
            let nibbles = vshrn_n_u16::<4>(vreinterpretq_u16_u8(found));
            vget_lane_u64::<0>(vreinterpret_u64_u8(nibbles))
        }
    }
}

#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
)))]
mod arch {
    pub(super) const BITS_PER_BYTE: u32 = 8;

    #[inline(always)]
    pub(super) fn mask(bytes: [u8; super::WIDTH]) -> u128 {
        u128::from_le_bytes(bytes.map(|byte| u8::from(super::is_needed(byte))))
    }
}
