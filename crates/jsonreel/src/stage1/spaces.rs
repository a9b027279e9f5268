//! Taking the white space out of valid JSON, with the masks that find its tokens.
//!
//! ```text
//! text     {"a b": [1,  2]}
//! spaces   .......1...11...
//! edges    .......11..1.1..
//! ```

use std::ops::Range;

use super::classify::Classify;
use super::masks::Quoted;
use crate::appender::Appender;
use crate::simd::kernel::{Detected, Kernel, with_kernel};
use crate::simd::portable::{OneLane, Portable};
use crate::simd::{BLOCK, SetBits, Target};

/// Appends the value at `span` of `input`, but for the white space between its tokens.
pub(crate) fn append_without_spaces(out: &mut Vec<u8>, input: &[u8], span: Range<usize>) {
    // A value does not know its kernel. Writing it must not fail if JSONREEL_KERNEL is wrong.
    let kernel = Kernel::detected_or_default(None).unwrap_or(Detected::Portable(Portable));
    with_kernel!(kernel, |simd| simd.enter(
        #[inline(always)]
        || append(simd, Appender::new(out), input, span)
    ));
}

#[inline(always)]
fn append(simd: impl Classify, mut out: Appender<'_>, input: &[u8], span: Range<usize>) {
    let (s, mut padded) = (OneLane(simd), [0; BLOCK]);
    let (mut escapes, mut strings, mut spaces, mut kept_from) = (0, 0u64, 0, span.start);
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
        let before = spaces >> 63;
        spaces = planes.classes(s).space & !strings & in_span;
        for place in SetBits(spaces ^ (spaces << 1 | before)) {
            match spaces >> place & 1 {
                1 => out.copy(input, kept_from..start + place),
                _ => kept_from = start + place,
            }
        }
    }
    out.copy(input, kept_from..span.end);
}
