//! One batch of tokens, as two parallel arrays: kinds and input offsets.
//!
//! Kinds lie side by side, so one comparison matches a whole phrase such as `,"":`.

use std::mem::MaybeUninit;

use crate::simd::{BLOCK, CHUNK, Chunk, Extract, Marked, Room, Simd, token_kind};

/// Follows the last token. It matches no pattern, so it stands in for a bounds check.
const END: u8 = 0;

/// The most kinds that are compared at once.
const LONGEST_PATTERN: usize = 8;

/// A batch ends with the chunk that reaches this many tokens, so that it stays in the L1 cache.
const BATCH_TOKENS: usize = 2048;

pub(in crate::engine) const MAX_TOKENS: usize = BATCH_TOKENS + CHUNK;

/// Invariant: the first `len` kinds and offsets are initialised, and `len <= MAX_TOKENS`.
pub(in crate::engine) struct Tokens {
    kinds: [MaybeUninit<u8>; MAX_TOKENS + BLOCK],
    offsets: [MaybeUninit<u32>; MAX_TOKENS + BLOCK],
    pub(super) len: usize,
}

impl Tokens {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Tokens {
            kinds: [const { MaybeUninit::uninit() }; _],
            offsets: [const { MaybeUninit::uninit() }; _],
            len: 0,
        }
    }

    #[inline(always)]
    pub(in crate::engine) fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub(in crate::engine) fn is_full(&self) -> bool {
        self.len >= BATCH_TOKENS
    }

    #[inline(always)]
    pub(in crate::engine) fn push(&mut self, byte: u8, offset: usize) {
        self.kinds[..MAX_TOKENS][self.len].write(token_kind(byte));
        self.offsets[self.len].write(offset as u32);
        self.len += 1;
    }

    /// The room after the tokens of a batch that is not full.
    #[inline(always)]
    fn room(&mut self) -> Room<'_> {
        let kinds = &mut self.kinds[self.len..].as_chunks_mut().0[0];
        (kinds, &mut self.offsets[self.len..].as_chunks_mut().0[0])
    }

    /// Adds the tokens of up to a chunk of blocks, whose starts count from input offset `base`.
    #[inline(always)]
    pub(in crate::engine) fn add_blocks<'a>(
        &mut self,
        simd: impl Extract,
        base: u32,
        blocks: impl Iterator<Item = Marked<'a>>,
    ) {
        self.len += simd.extract_blocks(base, blocks, self.room());
    }

    #[inline(always)]
    pub(in crate::engine) fn add_rows(&mut self, simd: impl Simd, chunk: &Chunk<'_>) {
        self.len += simd.extract_rows(chunk, self.room());
    }

    #[inline(always)]
    fn offsets(&self) -> &[u32] {
        // SAFETY: the first `len` offsets are initialised.
        unsafe { self.offsets[..self.len].assume_init_ref() }
    }

    /// Removes the last token and returns its offset.
    #[inline(always)]
    pub(in crate::engine) fn pop(&mut self) -> Option<usize> {
        let offset = *self.offsets().last()?;
        self.len -= 1;
        Some(offset as usize)
    }

    pub(in crate::engine) fn drop_after(&mut self, offset: usize) {
        self.len = self.offsets().partition_point(|&token| token as usize <= offset);
    }

    /// Ends the batch at input offset `end`, and starts reading it.
    #[inline(always)]
    pub(super) fn seal(&mut self, end: usize) -> TokenReader<'_> {
        self.kinds[self.len..][..LONGEST_PATTERN].fill(MaybeUninit::new(END));
        self.offsets[self.len].write(end as u32);
        TokenReader { tokens: self, next: 0 }
    }
}

/// A place in a sealed batch.
///
/// Invariant: `next <= len`. A pattern's worth of [`END`] kinds and one offset follow the last token.
#[derive(Clone, Copy)]
pub(in crate::engine) struct TokenReader<'a> {
    tokens: &'a Tokens,
    pub(super) next: usize,
}

impl TokenReader<'_> {
    #[inline(always)]
    pub(in crate::engine) fn is_done(&self) -> bool {
        self.next == self.tokens.len
    }

    pub(super) fn remaining(&self) -> usize {
        self.tokens.len - self.next
    }

    #[inline(always)]
    fn kinds<const N: usize>(&self) -> [u8; N] {
        const { assert!(N <= LONGEST_PATTERN) };
        // SAFETY: a pattern's worth of kinds is initialised from any index up to `len`.
        unsafe { self.tokens.kinds.as_ptr().add(self.next).cast::<[u8; N]>().read() }
    }

    /// The next token's kind; zero after the last.
    #[inline(always)]
    pub(in crate::engine) fn kind(&self) -> u8 {
        self.kinds::<1>()[0]
    }

    /// The next token's offset; after the last, the end of the batch.
    #[inline(always)]
    pub(in crate::engine) fn offset(&self) -> usize {
        // SAFETY: offsets are initialised up to and including `len`.
        unsafe { self.tokens.offsets.get_unchecked(self.next).assume_init() as usize }
    }

    /// Whether the next tokens have these kinds.
    #[inline(always)]
    pub(in crate::engine) fn sees<const N: usize>(&self, kinds: &[u8; N]) -> bool {
        assert!(kinds[N - 1] != END);
        // For an odd length, one wider load and a shift beat the two loads that `==` would make.
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(kinds);
        let difference = u64::from_le_bytes(self.kinds()) ^ u64::from_le_bytes(wide);
        match N {
            3 => return (difference as u32) << 8 == 0,
            5 => return difference << 24 == 0,
            _ => {}
        }
        self.kinds() == *kinds
    }

    /// Consumes the next tokens if they have these kinds.
    #[inline(always)]
    pub(in crate::engine) fn eat<const N: usize>(&mut self, kinds: &[u8; N]) -> bool {
        self.take::<N, 0>(kinds, 0).is_some()
    }

    /// Like [`eat`](Self::eat), and returns `M` offsets, the first of token `from`. They may
    /// include that of the token after the match.
    #[inline(always)]
    pub(in crate::engine) fn take<const N: usize, const M: usize>(
        &mut self,
        kinds: &[u8; N],
        from: usize,
    ) -> Option<[u32; M]> {
        assert!(from + M <= N + 1);
        if !self.sees(kinds) {
            return None;
        }
        // SAFETY: the last kind matched is not `END`, so all `N` are tokens: `next + N <= len`,
        // and offsets are initialised up to and including `len`.
        let offsets =
            unsafe { self.tokens.offsets.as_ptr().add(self.next + from).cast::<[u32; M]>().read() };
        self.next += N;
        Some(offsets)
    }

    /// Moves to `other`'s place, if that is not behind this one.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, other: &TokenReader<'_>) {
        assert!(self.next <= other.next && other.next <= self.tokens.len);
        self.next = other.next;
    }
}
