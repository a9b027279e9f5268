//! The AVX2 kernel. A vector is two 256-bit registers.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::extract::{self, Pack, STRIDE, Shuffle};
use super::{Block, Chunk, Extract, Marked, Masks, Room, Simd};

kernel!(Avx2, "x86_64+avx2+bmi1+bmi2+fma+lzcnt+pclmulqdq+popcnt");

type Vector = [__m256i; 2];

/// Applies an intrinsic to both halves of its operands.
macro_rules! halves {
    ($op:expr, $($operand:expr),+) => { [$op($($operand[0]),+), $op($($operand[1]),+)] };
}

/// The same, for an intrinsic on doubles.
macro_rules! float_halves {
    ($op:expr, $($operand:expr),+) => {[
        _mm256_castpd_si256($op($(_mm256_castsi256_pd($operand[0])),+)),
        _mm256_castpd_si256($op($(_mm256_castsi256_pd($operand[1])),+)),
    ]};
}

impl Avx2 {
    intrinsics! {
        fn join_pairs(low: [u8; 16], high: [u8; 16]) -> __m256i = _mm256_set_m128i(
            transmute::<[u8; 16], __m128i>(high),
            transmute::<[u8; 16], __m128i>(low),
        );
    }
}

impl Masks for Avx2 {
    type Vector = Vector;

    intrinsics! {
        fn splat(lane: u64) -> Vector = [_mm256_set1_epi64x(lane as i64); 2];
        fn and(a: Vector, b: Vector) -> Vector = halves!(_mm256_and_si256, a, b);
        fn and_not(a: Vector, b: Vector) -> Vector = halves!(_mm256_andnot_si256, b, a);
        fn or(a: Vector, b: Vector) -> Vector = halves!(_mm256_or_si256, a, b);
        fn xor(a: Vector, b: Vector) -> Vector = halves!(_mm256_xor_si256, a, b);
        fn add(a: Vector, b: Vector) -> Vector = halves!(_mm256_add_epi64, a, b);
        fn sub(a: Vector, b: Vector) -> Vector = halves!(_mm256_sub_epi64, a, b);
        fn shift_left(lanes: Vector, counts: Vector) -> Vector =
            halves!(_mm256_sllv_epi64, lanes, counts);
        fn shift_right(lanes: Vector, counts: Vector) -> Vector =
            halves!(_mm256_srlv_epi64, lanes, counts);
        fn is_zero(vector: Vector) -> bool = {
            let any = _mm256_or_si256(vector[0], vector[1]);
            _mm256_testz_si256(any, any) != 0
        };
        fn previous_lanes(before: Vector, lanes: Vector) -> Vector = {
            let straddling = halves!(_mm256_permute2x128_si256::<0x21>, [before[1], lanes[0]], lanes);
            halves!(_mm256_alignr_epi8::<8>, lanes, straddling)
        };
    }
}

impl Simd for Avx2 {
    type Bits = [i32; 2];
    type Pair = __m128i;

    #[inline(always)]
    fn load(self, bytes: &Block) -> Vector {
        // SAFETY: `self` proves AVX2, and the two loads cover exactly the block.
        unsafe { halves!(_mm256_loadu_si256, [bytes.as_ptr().cast(), bytes[32..].as_ptr().cast()]) }
    }

    #[inline(always)]
    fn unzip(self, p: [&[u8; 16]; 8]) -> (Vector, Vector) {
        // SAFETY: `self` proves AVX2, and each load covers exactly one of the arrays.
        unsafe {
            let p: [*const __m128i; 8] = transmute(p);
            let even = [_mm256_loadu2_m128i(p[2], p[0]), _mm256_loadu2_m128i(p[6], p[4])];
            let odd = [_mm256_loadu2_m128i(p[3], p[1]), _mm256_loadu2_m128i(p[7], p[5])];
            (halves!(_mm256_unpacklo_epi64, even, odd), halves!(_mm256_unpackhi_epi64, even, odd))
        }
    }

    #[inline(always)]
    fn lookup(self, table: [u8; 16], bytes: Vector) -> Vector {
        let table = [self.join_pairs(table, table); 2];
        // SAFETY: `self` proves AVX2.
        unsafe { halves!(_mm256_shuffle_epi8, table, bytes) }
    }

    #[inline(always)]
    fn extract_stripes(self, chunk: &Chunk<'_>, room: Room<'_>) -> usize {
        extract::extract_stripes(self, chunk, room)
    }

    #[inline(always)]
    fn join_bits(self, [low, high]: [i32; 2]) -> u64 {
        u64::from(low as u32) | u64::from(high as u32) << 32
    }

    #[inline(always)]
    fn store_bits(self, [low, high]: [i32; 2], word: &mut u64) {
        let halves = std::ptr::from_mut(word).cast::<i32>();
        // SAFETY: the stores cover exactly `word`. Volatile keeps them apart: joining the halves
        // first would cost more than it saves.
        unsafe {
            halves.write_volatile(low);
            halves.add(1).write_volatile(high);
        }
    }

    intrinsics! {
        fn join_lanes(l: [u64; 8]) -> Vector = [
            _mm256_setr_epi64x(l[0] as i64, l[1] as i64, l[2] as i64, l[3] as i64),
            _mm256_setr_epi64x(l[4] as i64, l[5] as i64, l[6] as i64, l[7] as i64),
        ];
        fn load_sixteen(bytes: &[u8; 16]) -> Vector =
            [_mm256_zextsi128_si256(transmute::<[u8; 16], __m128i>(*bytes)), _mm256_setzero_si256()];
        fn split_lanes(vector: Vector) -> [u64; 8] = transmute::<Vector, [u64; 8]>(vector);
        fn equal(a: Vector, b: Vector) -> Vector = halves!(_mm256_cmpeq_epi64, a, b);
        fn sign_bits(lanes: Vector) -> u8 = {
            let [low, high] = halves!(_mm256_castsi256_pd, lanes);
            (_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4) as u8
        };
        fn is_ascii(bytes: Vector) -> bool =
            _mm256_movemask_epi8(_mm256_or_si256(bytes[0], bytes[1])) == 0;
        fn bits_equal(a: Vector, b: Vector) -> [i32; 2] =
            halves!(_mm256_movemask_epi8, halves!(_mm256_cmpeq_epi8, a, b));
        fn bits_above(bytes: Vector, limit: u8) -> [i32; 2] = {
            let raised = halves!(_mm256_adds_epu8, bytes, [_mm256_set1_epi8(127 - limit as i8); 2]);
            halves!(_mm256_movemask_epi8, raised)
        };

        fn zip(first: Vector, second: Vector) -> [__m128i; 8] = {
            let even = halves!(_mm256_unpacklo_epi64, first, second);
            let odd = halves!(_mm256_unpackhi_epi64, first, second);
            let [p0, p4] = halves!(_mm256_castsi256_si128, even);
            let [p1, p5] = halves!(_mm256_castsi256_si128, odd);
            let [p2, p6] = halves!(_mm256_extracti128_si256::<1>, even);
            let [p3, p7] = halves!(_mm256_extracti128_si256::<1>, odd);
            [p0, p1, p2, p3, p4, p5, p6, p7]
        };

        fn select(mask: Vector, yes: Vector, no: Vector) -> Vector =
            halves!(_mm256_blendv_epi8, no, yes, mask);

        fn bytes_equal(a: Vector, b: Vector) -> Vector = halves!(_mm256_cmpeq_epi8, a, b);
        fn bytes_saturating_sub(a: Vector, b: Vector) -> Vector = halves!(_mm256_subs_epu8, a, b);

        fn mul_halves(a: Vector, b: Vector) -> Vector = halves!(_mm256_mul_epu32, a, b);
        fn greater(a: Vector, b: Vector) -> Vector = halves!(_mm256_cmpgt_epi64, a, b);
        fn sum_bytes(lanes: Vector) -> Vector =
            halves!(_mm256_sad_epu8, lanes, [_mm256_setzero_si256(); 2]);
        fn eight_digits(lanes: Vector) -> Vector = {
            let twos = halves!(_mm256_maddubs_epi16, lanes, [_mm256_set1_epi16(0x01_0A); 2]);
            let fours = halves!(_mm256_madd_epi16, twos, [_mm256_set1_epi32(0x0001_0064); 2]);
            let high = halves!(_mm256_mul_epu32, fours, [_mm256_set1_epi64x(10_000); 2]);
            let low = halves!(_mm256_srli_epi64::<32>, fours);
            halves!(_mm256_add_epi64, high, low)
        };

        fn float_add(a: Vector, b: Vector) -> Vector = float_halves!(_mm256_add_pd, a, b);
        fn float_mul(a: Vector, b: Vector) -> Vector = float_halves!(_mm256_mul_pd, a, b);
        fn float_div(a: Vector, b: Vector) -> Vector = float_halves!(_mm256_div_pd, a, b);
        fn float_mul_add(a: Vector, b: Vector, c: Vector) -> Vector =
            float_halves!(_mm256_fmadd_pd, a, b, c);
        fn float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            float_halves!(_mm256_fmsub_pd, a, b, c);
    }
}

impl Pack for Avx2 {
    intrinsics! {
        fn pack(group: u64, places: u64, shuffle: &Shuffle, start: u32) -> [u32; 8] = {
            let [group, places] = halves!(_mm256_set1_epi64x, [group as i64, places as i64]);
            let source = _mm256_blend_epi32::<0b1100_1100>(group, places);
            let packed = _mm256_shuffle_epi8(source, transmute::<[u8; 32], __m256i>(shuffle.0));
            transmute::<__m256i, [u32; 8]>(_mm256_add_epi32(packed, _mm256_set1_epi32(start as i32)))
        };
        fn cell_bytes(cells: &[u32; STRIDE]) -> [u8; STRIDE] = {
            let [a, b, c, d] = transmute::<[u32; STRIDE], [__m256i; 4]>(*cells);
            let even = halves!(_mm256_srli_epi32::<24>, [a, c]);
            let odd = halves!(_mm256_srli_epi32::<24>, [b, d]);
            let [low, high] = halves!(_mm256_packus_epi32, even, odd);
            let in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            let bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), in_order);
            transmute::<__m256i, [u8; STRIDE]>(bytes)
        };
    }
}

// SAFETY: `extract` writes the kind and offset of each token that it counts.
unsafe impl Extract for Avx2 {
    #[inline(always)]
    fn extract_blocks<'a>(
        self,
        base: u32,
        blocks: &mut impl Iterator<Item = Marked<'a>>,
        room: Room<'_>,
    ) -> usize {
        extract::extract_blocks(self, base, blocks, room)
    }

    intrinsics! {
        fn carryless_prefix_xor(lane: u64) -> Option<u64> = Some(super::multiply_by_ones(lane));
    }
}
