//! The AVX-512 kernel, for Ice Lake, Zen 4 and later. A vector is one register.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{
    BLOCK, Block, CHUNK, Chunk, Extract, Marked, Masks, NUMBER, NUMBER_STARTS, Room, STRIPE_BLOCKS,
    SetBits, Simd,
};

kernel!(Avx512, "x86_64+avx512dq+avx512vbmi2+avx512vl+bmi1+bmi2+lzcnt+pclmulqdq+popcnt+vpclmulqdq");

type Vector = __m512i;

/// Applies an intrinsic on doubles to integer vectors.
macro_rules! float {
    ($op:expr, $($operand:expr),+) => {
        _mm512_castpd_si512($op($(_mm512_castsi512_pd($operand)),+))
    };
}

const PLACES: Block = {
    let mut places = [0; BLOCK];
    let mut i = 0;
    while i < BLOCK {
        places[i] = i as u8;
        i += 1;
    }
    places
};

impl Avx512 {
    #[inline(always)]
    fn load_pairs(self, pairs: [&[u8; 16]; 4]) -> Vector {
        // SAFETY: `self` proves AVX-512, and each load covers exactly one of the arrays.
        unsafe {
            let [a, b, c, d]: [*const __m128i; 4] = transmute(pairs);
            let low = _mm512_castsi256_si512(_mm256_loadu2_m128i(b, a));
            _mm512_inserti64x4::<1>(low, _mm256_loadu2_m128i(d, c))
        }
    }

    intrinsics! {
        fn quarters(vector: Vector) -> [__m128i; 4] = [
            _mm512_castsi512_si128(vector),
            _mm512_extracti32x4_epi32::<1>(vector),
            _mm512_extracti32x4_epi32::<2>(vector),
            _mm512_extracti32x4_epi32::<3>(vector),
        ];
        fn token_kinds(bytes: Vector) -> Vector = {
            let (first, last) = (*NUMBER_STARTS.start() as i8, *NUMBER_STARTS.end() as i8);
            let from_first = _mm512_sub_epi8(bytes, _mm512_set1_epi8(first));
            let numbers = _mm512_cmple_epu8_mask(from_first, _mm512_set1_epi8(last - first));
            _mm512_mask_mov_epi8(bytes, numbers, _mm512_set1_epi8(NUMBER as i8))
        };
        fn widen(places: __m128i, start: u32) -> Vector =
            _mm512_add_epi32(_mm512_cvtepu8_epi32(places), _mm512_set1_epi32(start as i32));
        fn compress(mask: u64, bytes: Vector) -> Vector =
            // Merging into the source avoids the zeroing form's false dependency on Zen.
            _mm512_mask_compress_epi8(bytes, mask, bytes);
    }
}

impl Masks for Avx512 {
    type Vector = Vector;

    intrinsics! {
        fn splat(lane: u64) -> Vector = _mm512_set1_epi64(lane as i64);
        fn and(a: Vector, b: Vector) -> Vector = _mm512_and_si512(a, b);
        fn and_not(a: Vector, b: Vector) -> Vector = _mm512_andnot_si512(b, a);
        fn or(a: Vector, b: Vector) -> Vector = _mm512_or_si512(a, b);
        fn xor(a: Vector, b: Vector) -> Vector = _mm512_xor_si512(a, b);
        fn add(a: Vector, b: Vector) -> Vector = _mm512_add_epi64(a, b);
        fn sub(a: Vector, b: Vector) -> Vector = _mm512_sub_epi64(a, b);
        fn shift_left(lanes: Vector, counts: Vector) -> Vector = _mm512_sllv_epi64(lanes, counts);
        fn shift_right(lanes: Vector, counts: Vector) -> Vector = _mm512_srlv_epi64(lanes, counts);
        fn is_zero(vector: Vector) -> bool = _mm512_test_epi32_mask(vector, vector) == 0;
        fn previous_lanes(before: Vector, lanes: Vector) -> Vector =
            _mm512_alignr_epi64::<7>(lanes, before);
        fn prefix_xor(lanes: Vector) -> Vector = _mm512_unpacklo_epi64(
            _mm512_clmulepi64_epi128::<0>(lanes, _mm512_set1_epi8(-1)),
            _mm512_clmulepi64_epi128::<1>(lanes, _mm512_set1_epi8(-1)),
        );
    }
}

impl Simd for Avx512 {
    type Bits = u64;
    type Pair = __m128i;

    #[inline(always)]
    fn load(self, bytes: &Block) -> Vector {
        // SAFETY: `self` proves AVX-512, and the load covers exactly the block.
        unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
    }

    #[inline(always)]
    fn compress_block(self, mask: u64, block: &Block) -> Option<Block> {
        // SAFETY: any 64 bytes are a block.
        Some(unsafe { transmute::<Vector, Block>(self.compress(mask, self.load(block))) })
    }

    #[inline(always)]
    fn unzip(self, p: [&[u8; 16]; 8]) -> (Vector, Vector) {
        let even = self.load_pairs([p[0], p[2], p[4], p[6]]);
        let odd = self.load_pairs([p[1], p[3], p[5], p[7]]);
        // SAFETY: `self` proves AVX-512.
        unsafe { (_mm512_unpacklo_epi64(even, odd), _mm512_unpackhi_epi64(even, odd)) }
    }

    #[inline(always)]
    fn zip(self, first: Vector, second: Vector) -> [__m128i; 8] {
        // SAFETY: `self` proves AVX-512.
        let (even, odd) =
            unsafe { (_mm512_unpacklo_epi64(first, second), _mm512_unpackhi_epi64(first, second)) };
        let ([p0, p2, p4, p6], [p1, p3, p5, p7]) = (self.quarters(even), self.quarters(odd));
        [p0, p1, p2, p3, p4, p5, p6, p7]
    }

    #[inline(always)]
    fn join_bits(self, bits: u64) -> u64 {
        bits
    }

    #[inline(always)]
    fn extract_stripes(self, chunk: &Chunk<'_>, room: Room<'_>) -> usize {
        let mut occupied = 0;
        for (stripe, &masks) in chunk.masks.iter().enumerate() {
            let empty = self.sign_bits(self.equal(self.join_lanes(masks), self.splat(0)));
            occupied |= u64::from(!empty) << (stripe * STRIPE_BLOCKS);
        }
        let (blocks, masks) = (chunk.stripes.as_flattened(), chunk.masks.as_flattened());
        let mut marked = SetBits(occupied).map(|index| Marked {
            bytes: &blocks[index],
            tokens: masks[index],
            start: (index * BLOCK) as i32,
        });
        self.extract_blocks(chunk.start, &mut marked, room)
    }

    intrinsics! {
        fn join_lanes(lanes: [u64; 8]) -> Vector = {
            let [a, b, c, d, e, f, g, h] = transmute::<[u64; 8], [i64; 8]>(lanes);
            _mm512_setr_epi64(a, b, c, d, e, f, g, h)
        };
        fn load_sixteen(bytes: &[u8; 16]) -> Vector =
            _mm512_zextsi128_si512(transmute::<[u8; 16], __m128i>(*bytes));
        fn split_lanes(vector: Vector) -> [u64; 8] = transmute::<Vector, [u64; 8]>(vector);
        fn equal(a: Vector, b: Vector) -> Vector = _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b));
        fn sign_bits(lanes: Vector) -> u8 = _mm512_movepi64_mask(lanes);
        fn is_ascii(bytes: Vector) -> bool = _mm512_movepi8_mask(bytes) == 0;
        fn bits_equal(a: Vector, b: Vector) -> u64 = _mm512_cmpeq_epi8_mask(a, b);
        fn bits_above(bytes: Vector, limit: u8) -> u64 =
            _mm512_cmpgt_epu8_mask(bytes, _mm512_set1_epi8(limit as i8));


        fn select(mask: Vector, yes: Vector, no: Vector) -> Vector =
            _mm512_or_si512(_mm512_and_si512(mask, yes), _mm512_andnot_si512(mask, no));

        fn lookup(table: [u8; 16], bytes: Vector) -> Vector = {
            let table = _mm512_broadcast_i32x4(transmute::<[u8; 16], __m128i>(table));
            _mm512_shuffle_epi8(table, bytes)
        };
        fn bytes_equal(a: Vector, b: Vector) -> Vector =
            _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b));
        fn bytes_saturating_sub(a: Vector, b: Vector) -> Vector = _mm512_subs_epu8(a, b);

        fn mul_halves(a: Vector, b: Vector) -> Vector = _mm512_mul_epu32(a, b);
        fn greater(a: Vector, b: Vector) -> Vector =
            _mm512_movm_epi64(_mm512_cmpgt_epi64_mask(a, b));
        fn sum_bytes(lanes: Vector) -> Vector = _mm512_sad_epu8(lanes, _mm512_setzero_si512());
        fn eight_digits(lanes: Vector) -> Vector = {
            let twos = _mm512_maddubs_epi16(lanes, _mm512_set1_epi16(0x01_0A));
            let fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(0x0001_0064));
            let high = _mm512_mul_epu32(fours, _mm512_set1_epi64(10_000));
            _mm512_add_epi64(high, _mm512_srli_epi64::<32>(fours))
        };

        fn float_add(a: Vector, b: Vector) -> Vector = float!(_mm512_add_pd, a, b);
        fn float_mul(a: Vector, b: Vector) -> Vector = float!(_mm512_mul_pd, a, b);
        fn float_div(a: Vector, b: Vector) -> Vector = float!(_mm512_div_pd, a, b);
        fn float_mul_add(a: Vector, b: Vector, c: Vector) -> Vector =
            float!(_mm512_fmadd_pd, a, b, c);
        fn float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            float!(_mm512_fmsub_pd, a, b, c);
    }
}

// SAFETY: each block stores its kinds and offsets in sixteens until its tokens are covered.
unsafe impl Extract for Avx512 {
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
            let found = block.tokens.count_ones() as usize;
            let start = base.wrapping_add_signed(block.start);
            let tokens = self.token_kinds(self.compress(block.tokens, self.load(block.bytes)));
            let places = self.quarters(self.compress(block.tokens, self.load(&PLACES)));
            assert!(count + BLOCK <= CHUNK);
            // SAFETY: `self` proves AVX-512, and both arrays have room for 64 more tokens.
            unsafe {
                let kinds = kinds.as_mut_ptr().add(count);
                let offsets = offsets.as_mut_ptr().add(count).cast::<Vector>();
                _mm256_storeu_si256(kinds.cast(), _mm512_castsi512_si256(tokens));
                _mm512_storeu_si512(offsets, self.widen(places[0], start));
                _mm512_storeu_si512(offsets.add(1), self.widen(places[1], start));
                if found > 32 {
                    _mm512_storeu_si512(kinds.cast(), tokens);
                    _mm512_storeu_si512(offsets.add(2), self.widen(places[2], start));
                    _mm512_storeu_si512(offsets.add(3), self.widen(places[3], start));
                }
            }
            count += found;
        }
        count
    }

    intrinsics! {
        fn carryless_prefix_xor(lane: u64) -> Option<u64> = Some(super::multiply_by_ones(lane));
    }
}
