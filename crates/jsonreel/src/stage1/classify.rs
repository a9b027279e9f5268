//! Sorting bytes into the classes that stage 1 reasons about.
//!
//! Getting bits out of a vector is the costly part, so seven classes share three masks:
//!
//! ```text
//!                    exact  folded  visible
//! space                1      1        0
//! tab, CR, LF          1      0        0
//! quote                1      1        1
//! backslash            1      0        1
//! { } [ ] : ,          0      1        1
//! other control        0    either     0
//! anything else        0      0        1
//! ```

use crate::simd::portable::{Portable, mask_where};
use crate::simd::{Block, Extract, Masks, STRIPE, Simd, StripeMask, escape};

/// The bytes of the `exact` mask. No two share a low nibble.
const EXACT: &[u8] = b" \t\n\r\"\\";

/// The bytes of the `folded` mask, once [`FOLD`] is set. No two share a low nibble.
const FOLDED: &[u8] = b" \"{}:,";

/// Setting this bit turns square brackets into curly ones.
const FOLD: u8 = 0x20;

/// The three masks, and one of line feeds that only lines framing needs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Planes<T> {
    exact: T,
    folded: T,
    visible: T,
    pub(super) line_feed: T,
}

/// Builds [`Planes`] from `$body` on each of the planes of `$from`.
macro_rules! each_plane {
    ($from:expr, |$plane:ident| $body:expr) => {{
        let Planes { exact, folded, visible, line_feed } = $from;
        Planes {
            exact: {
                let $plane = exact;
                $body
            },
            folded: {
                let $plane = folded;
                $body
            },
            visible: {
                let $plane = visible;
                $body
            },
            line_feed: {
                let $plane = line_feed;
                $body
            },
        }
    }};
}

/// One bit per byte, whether or not the byte is inside a string.
pub(super) struct Classes<V> {
    pub quote: V,
    pub backslash: V,
    /// `{ } [ ] : ,` and a few control bytes, which stage 2 refuses.
    pub operator: V,
    /// What ends a number or literal: operators, whitespace and quotes.
    pub delimiter: V,
    pub control: V,
    /// Spaces and all controls: in valid JSON, the white space.
    pub space: V,
}

impl Planes<u64> {
    /// Shifts out the first `count` bytes.
    #[inline(always)]
    pub(super) fn without_first(self, count: usize) -> Self {
        each_plane!(self, |plane| plane >> count)
    }
}

impl Planes<StripeMask> {
    #[inline(always)]
    pub(super) fn store<S: Simd, const LINES: bool>(
        &mut self,
        s: S,
        lane: usize,
        block: Planes<S::Bits>,
    ) {
        s.store_bits(block.exact, &mut self.exact[lane]);
        s.store_bits(block.folded, &mut self.folded[lane]);
        s.store_bits(block.visible, &mut self.visible[lane]);
        if LINES {
            s.store_bits(block.line_feed, &mut self.line_feed[lane]);
        }
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, s: S) -> Planes<S::Vector> {
        each_plane!(*self, |plane| s.join_lanes(plane))
    }
}

impl<V: Copy> Planes<V> {
    #[inline(always)]
    pub(super) fn classes<M: Masks<Vector = V>>(&self, s: M) -> Classes<V> {
        let Planes { exact, folded, visible, .. } = *self;
        let (both, only_exact) = (s.and(exact, folded), s.and_not(exact, folded));
        Classes {
            quote: s.and(both, visible),
            backslash: s.and(only_exact, visible),
            operator: s.and_not(folded, exact),
            delimiter: s.or(folded, s.and_not(exact, visible)),
            control: s.xor(s.or(both, visible), s.splat(!0)),
            space: s.xor(visible, s.splat(!0)),
        }
    }
}

/// A table in which a byte finds itself, by its low nibble, only if it is in `set`.
const fn nibble_table(set: &[u8]) -> [u8; 16] {
    // Zero equals no byte that looks it up: slot 0 holds the space.
    let mut table = [0; 16];
    let mut i = 0;
    while i < set.len() {
        table[(set[i] & 15) as usize] = set[i];
        i += 1;
    }
    table
}

#[inline(always)]
pub(super) fn with_vectors<S: Simd>(s: S, bytes: S::Vector) -> Planes<S::Bits> {
    let folded = s.or(bytes, s.splat_byte(FOLD));
    Planes {
        exact: s.bits_equal(bytes, s.lookup(const { nibble_table(EXACT) }, bytes)),
        folded: s.bits_equal(folded, s.lookup(const { nibble_table(FOLDED) }, bytes)),
        visible: s.bits_above(bytes, b' '),
        line_feed: s.bits_equal(bytes, s.splat_byte(b'\n')),
    }
}

/// The length of the stripes at the start of `text` that are ASCII, with no quote, backslash or
/// control. Inside a string, those need no masks at all.
#[inline(always)]
pub(super) fn plain_ascii_len<S: Simd>(s: S, text: &[u8]) -> usize {
    let mut len = 0;
    for stripe in text.as_chunks::<STRIPE>().0 {
        let (mut any_bits, mut special) = (s.splat(0), s.splat(0));
        for block in stripe.as_chunks().0 {
            let bytes = s.load(block);
            // Flipping bit 1 moves the quote, 0x22, to 0x20, just after the controls.
            let low = s.bytes_saturating_sub(s.splat_byte(0x21), s.xor(bytes, s.splat_byte(2)));
            special = s.or(special, s.or(low, s.bytes_equal(bytes, s.splat_byte(b'\\'))));
            any_bits = s.or(any_bits, bytes);
        }
        if !s.is_zero(special) || !s.is_ascii(any_bits) {
            break;
        }
        len += STRIPE;
    }
    len
}

/// The same, in loops that the compiler can turn into any vectors.
pub(super) fn plain_ascii_len_by_comparing(text: &[u8]) -> usize {
    let is_special = |byte: u8| u8::from(escape::is_needed(byte) | !byte.is_ascii());
    let is_plain =
        |stripe: &&[u8; STRIPE]| stripe.iter().fold(0, |any, &b| any | is_special(b)) == 0;
    text.as_chunks().0.iter().take_while(is_plain).count() * STRIPE
}

/// Classifying one block.
pub(crate) trait Classify: Extract {
    /// The bits that any of some blocks has set.
    type AnyBits: Copy;

    fn no_bits(self) -> Self::AnyBits;
    fn were_ascii(self, any_bits: Self::AnyBits) -> bool;

    /// A block's masks. Line feeds are marked only with `LINES`.
    fn classify<const LINES: bool>(
        self,
        block: &Block,
        any_bits: &mut Self::AnyBits,
    ) -> Planes<u64>;
}

impl<S: Simd> Classify for S {
    type AnyBits = S::Vector;

    #[inline(always)]
    fn no_bits(self) -> S::Vector {
        self.splat(0)
    }

    #[inline(always)]
    fn were_ascii(self, any_bits: S::Vector) -> bool {
        self.is_ascii(any_bits)
    }

    #[inline(always)]
    fn classify<const LINES: bool>(self, block: &Block, any_bits: &mut S::Vector) -> Planes<u64> {
        let bytes = self.load(block);
        *any_bits = self.or(*any_bits, bytes);
        let planes = each_plane!(with_vectors(self, bytes), |plane| self.join_bits(plane));
        Planes { line_feed: if LINES { planes.line_feed } else { 0 }, ..planes }
    }
}

impl Classify for Portable {
    /// Only whether the top bit is among them.
    type AnyBits = bool;

    fn no_bits(self) -> bool {
        false
    }

    fn were_ascii(self, any_bits: bool) -> bool {
        !any_bits
    }

    #[inline(always)]
    fn classify<const LINES: bool>(self, block: &Block, any_bits: &mut bool) -> Planes<u64> {
        *any_bits |= !block.is_ascii();
        by_comparing::<LINES>(block)
    }
}

/// Without byte shuffles: plain comparisons, which the compiler makes on sixteen bytes at once.
#[inline(always)]
fn by_comparing<const LINES: bool>(block: &Block) -> Planes<u64> {
    let one_of = |set: &[u8], byte| set.iter().fold(false, |found, &b| found | (b == byte));
    Planes {
        exact: mask_where(block, |byte| one_of(EXACT, byte)),
        folded: mask_where(block, |byte| one_of(FOLDED, byte | FOLD)),
        visible: mask_where(block, |byte| byte > b' '),
        line_feed: if LINES { mask_where(block, |byte| byte == b'\n') } else { 0 },
    }
}
