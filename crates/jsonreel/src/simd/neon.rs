//! The NEON kernel. A vector is four 128-bit registers.
#![allow(clippy::useless_transmute, reason = "`quarters!` also views lanes as themselves")]

use std::arch::aarch64::*;
use std::mem::transmute;

use super::extract::{self, Pack, STRIDE, Shuffle};
use super::{Block, Chunk, Extract, Marked, Masks, Room, Simd};

// No carry-less multiply: it is part of the AES extension, which a Raspberry Pi 4 lacks.
kernel!(Neon, "aarch64+neon");

type Vector = [uint64x2_t; 4];

/// Evaluates `$body` on each register of the operands, which it sees as type `$view`.
macro_rules! quarters {
    ($view:ty, |$($operand:ident),+| $body:expr) => {{
        $(let $operand = transmute::<Vector, [$view; 4]>($operand);)+
        transmute::<[$view; 4], Vector>([
            { $(let $operand = $operand[0];)+ $body },
            { $(let $operand = $operand[1];)+ $body },
            { $(let $operand = $operand[2];)+ $body },
            { $(let $operand = $operand[3];)+ $body },
        ])
    }};
}

impl Neon {
    intrinsics! {
        // Gives each byte its own bit, then adds neighbours until eight share a byte.
        fn mask_bits(mask: Vector) -> u64 = {
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let weighted = quarters!(uint8x16_t, |mask| vandq_u8(mask, weights));
            let [a, b, c, d] = transmute::<Vector, [uint8x16_t; 4]>(weighted);
            let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        };
        fn largest_byte(v: Vector) -> u8 = {
            let any = vorrq_u64(vorrq_u64(v[0], v[1]), vorrq_u64(v[2], v[3]));
            vmaxvq_u8(vreinterpretq_u8_u64(any))
        };
        // A shift reads only the low byte of its count, so larger counts are masked out.
        fn shift(lanes: Vector, counts: Vector, signed_counts: Vector) -> Vector =
            quarters!(uint64x2_t, |lanes, counts, signed_counts| vandq_u64(
                vshlq_u64(lanes, vreinterpretq_s64_u64(signed_counts)),
                vcltq_u64(counts, vdupq_n_u64(64)),
            ));
        fn bytes_above(bytes: Vector, limit: u8) -> Vector =
            quarters!(uint8x16_t, |bytes| vcgtq_u8(bytes, vdupq_n_u8(limit)));
    }
}

impl Masks for Neon {
    type Vector = Vector;

    #[inline(always)]
    fn is_zero(self, vector: Vector) -> bool {
        self.largest_byte(vector) == 0
    }

    #[inline(always)]
    fn shift_right(self, lanes: Vector, counts: Vector) -> Vector {
        self.shift(lanes, counts, self.sub(self.splat(0), counts))
    }

    #[inline(always)]
    fn shift_left(self, lanes: Vector, counts: Vector) -> Vector {
        self.shift(lanes, counts, counts)
    }

    intrinsics! {
        fn splat(lane: u64) -> Vector = [vdupq_n_u64(lane); 4];
        fn and(a: Vector, b: Vector) -> Vector = quarters!(uint8x16_t, |a, b| vandq_u8(a, b));
        fn and_not(a: Vector, b: Vector) -> Vector = quarters!(uint8x16_t, |a, b| vbicq_u8(a, b));
        fn or(a: Vector, b: Vector) -> Vector = quarters!(uint8x16_t, |a, b| vorrq_u8(a, b));
        fn xor(a: Vector, b: Vector) -> Vector = quarters!(uint8x16_t, |a, b| veorq_u8(a, b));
        fn add(a: Vector, b: Vector) -> Vector = quarters!(uint64x2_t, |a, b| vaddq_u64(a, b));
        fn sub(a: Vector, b: Vector) -> Vector = quarters!(uint64x2_t, |a, b| vsubq_u64(a, b));
        fn previous_lanes(before: Vector, lanes: Vector) -> Vector = {
            let earlier = [before[3], lanes[0], lanes[1], lanes[2]];
            quarters!(uint64x2_t, |earlier, lanes| vextq_u64::<1>(earlier, lanes))
        };
    }
}

impl Simd for Neon {
    type Bits = u64;
    type Pair = uint64x2_t;

    #[inline(always)]
    fn load(self, bytes: &Block) -> Vector {
        // SAFETY: `self` proves NEON, and the load covers exactly the block.
        unsafe { transmute::<uint8x16x4_t, Vector>(vld1q_u8_x4(bytes.as_ptr())) }
    }

    #[inline(always)]
    fn extract_stripes(self, chunk: &Chunk<'_>, room: Room<'_>) -> usize {
        extract::extract_stripes(self, chunk, room)
    }

    #[inline(always)]
    fn is_ascii(self, bytes: Vector) -> bool {
        self.largest_byte(bytes).is_ascii()
    }

    #[inline(always)]
    fn bits_equal(self, a: Vector, b: Vector) -> u64 {
        self.mask_bits(self.bytes_equal(a, b))
    }

    #[inline(always)]
    fn bits_above(self, bytes: Vector, limit: u8) -> u64 {
        self.mask_bits(self.bytes_above(bytes, limit))
    }

    #[inline(always)]
    fn join_bits(self, bits: u64) -> u64 {
        bits
    }

    intrinsics! {
        fn join_lanes(lanes: [u64; 8]) -> Vector = transmute::<[u64; 8], Vector>(lanes);
        fn load_sixteen(bytes: &[u8; 16]) -> Vector =
            transmute::<[[u8; 16]; 4], Vector>([*bytes, [0; 16], [0; 16], [0; 16]]);
        fn split_lanes(vector: Vector) -> [u64; 8] = transmute::<Vector, [u64; 8]>(vector);
        fn equal(a: Vector, b: Vector) -> Vector = quarters!(uint64x2_t, |a, b| vceqq_u64(a, b));
        fn sign_bits(lanes: Vector) -> u8 = {
            let [a, b, c, d] = transmute::<Vector, [uint32x4_t; 4]>(lanes);
            let low = vreinterpretq_s16_u32(vuzp2q_u32(a, b));
            let high = vreinterpretq_s16_u32(vuzp2q_u32(c, d));
            let weights = transmute::<[u16; 8], uint16x8_t>([1, 2, 4, 8, 16, 32, 64, 128]);
            vaddvq_u16(vandq_u16(vcltzq_s16(vuzp2q_s16(low, high)), weights)) as u8
        };

        fn unzip(p: [&[u8; 16]; 8]) -> (Vector, Vector) = {
            let even = transmute::<[[u8; 16]; 4], Vector>([*p[0], *p[2], *p[4], *p[6]]);
            let odd = transmute::<[[u8; 16]; 4], Vector>([*p[1], *p[3], *p[5], *p[7]]);
            (
                quarters!(uint64x2_t, |even, odd| vzip1q_u64(even, odd)),
                quarters!(uint64x2_t, |even, odd| vzip2q_u64(even, odd)),
            )
        };
        fn zip(a: Vector, b: Vector) -> [uint64x2_t; 8] = {
            let [p0, p2, p4, p6] = quarters!(uint64x2_t, |a, b| vzip1q_u64(a, b));
            let [p1, p3, p5, p7] = quarters!(uint64x2_t, |a, b| vzip2q_u64(a, b));
            [p0, p1, p2, p3, p4, p5, p6, p7]
        };

        fn select(mask: Vector, yes: Vector, no: Vector) -> Vector =
            quarters!(uint8x16_t, |mask, yes, no| vbslq_u8(mask, yes, no));

        fn lookup(table: [u8; 16], bytes: Vector) -> Vector = {
            let table = transmute::<[u8; 16], uint8x16_t>(table);
            quarters!(uint8x16_t, |bytes| vqtbl1q_u8(table, vandq_u8(bytes, vdupq_n_u8(15))))
        };
        fn bytes_equal(a: Vector, b: Vector) -> Vector =
            quarters!(uint8x16_t, |a, b| vceqq_u8(a, b));
        fn bytes_saturating_sub(a: Vector, b: Vector) -> Vector =
            quarters!(uint8x16_t, |a, b| vqsubq_u8(a, b));

        fn mul_halves(a: Vector, b: Vector) -> Vector =
            quarters!(uint64x2_t, |a, b| vmull_u32(vmovn_u64(a), vmovn_u64(b)));
        fn greater(a: Vector, b: Vector) -> Vector =
            quarters!(int64x2_t, |a, b| vreinterpretq_s64_u64(vcgtq_s64(a, b)));
        fn sum_bytes(lanes: Vector) -> Vector = quarters!(uint64x2_t, |lanes| {
            vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vreinterpretq_u8_u64(lanes))))
        });
        // Each multiplication leaves `first * 10^k + second` in the upper half of an element.
        fn eight_digits(lanes: Vector) -> Vector = quarters!(uint64x2_t, |lanes| {
            let twos = vshrq_n_u16::<8>(vmulq_n_u16(vreinterpretq_u16_u64(lanes), 10 << 8 | 1));
            let fours = vshrq_n_u32::<16>(vmulq_n_u32(vreinterpretq_u32_u16(twos), 100 << 16 | 1));
            let weights = vreinterpretq_u32_u64(vdupq_n_u64(1 << 32 | 10_000));
            vpaddlq_u32(vmulq_u32(fours, weights))
        });

        fn float_add(a: Vector, b: Vector) -> Vector =
            quarters!(float64x2_t, |a, b| vaddq_f64(a, b));
        fn float_mul(a: Vector, b: Vector) -> Vector =
            quarters!(float64x2_t, |a, b| vmulq_f64(a, b));
        fn float_div(a: Vector, b: Vector) -> Vector =
            quarters!(float64x2_t, |a, b| vdivq_f64(a, b));
        fn float_mul_add(a: Vector, b: Vector, c: Vector) -> Vector =
            quarters!(float64x2_t, |a, b, c| vfmaq_f64(c, a, b));
        fn float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            quarters!(float64x2_t, |a, b, c| vfmaq_f64(vnegq_f64(c), a, b));
    }
}

impl Pack for Neon {
    intrinsics! {
        fn pack(group: u64, places: u64, shuffle: &Shuffle, start: u32) -> [u32; 8] = {
            let (source, start) = (vcombine_u8(vcreate_u8(group), vcreate_u8(places)), vdupq_n_u32(start));
            let [low, high] = transmute::<[u8; 32], [uint8x16_t; 2]>(shuffle.0);
            transmute::<[uint32x4_t; 2], [u32; 8]>([
                vaddq_u32(vreinterpretq_u32_u8(vqtbl1q_u8(source, low)), start),
                vaddq_u32(vreinterpretq_u32_u8(vqtbl1q_u8(source, high)), start),
            ])
        };
        fn cell_bytes(cells: &[u32; STRIDE]) -> [u8; STRIDE] = {
            let [first, second] = transmute::<[u32; STRIDE], [uint8x16x4_t; 2]>(*cells);
            let top_bytes = transmute::<[u8; 16], uint8x16_t>(std::array::from_fn(|i| 4 * i as u8 + 3));
            let bytes = [vqtbl4q_u8(first, top_bytes), vqtbl4q_u8(second, top_bytes)];
            transmute::<[uint8x16_t; 2], [u8; STRIDE]>(bytes)
        };
    }
}

// SAFETY: `extract` writes the kind and offset of each token that it counts.
unsafe impl Extract for Neon {
    #[inline(always)]
    fn extract_blocks<'a>(
        self,
        base: u32,
        blocks: &mut impl Iterator<Item = Marked<'a>>,
        room: Room<'_>,
    ) -> usize {
        extract::extract_blocks(self, base, blocks, room)
    }
}
