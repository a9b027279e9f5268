//! The explicit stack of open containers.

use smallvec::SmallVec;

/// A level of nesting: in the low byte the bracket that closes it, above that its children so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Level(u64);

impl Level {
    /// The closing bracket of the top level, which has none.
    pub(super) const TOP: u8 = 0;

    #[inline(always)]
    pub(super) fn closer(self) -> u8 {
        self.0 as u8
    }

    /// A container counts its first child on opening, and another at each comma.
    #[inline(always)]
    pub(super) fn children(self) -> u64 {
        self.0 >> 8
    }
}

/// An open container.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// The tape index of its first word.
    pub slot: u32,
    /// The input offset of its opening bracket.
    pub start: u32,
    parent: Level,
}

const INLINE_FRAMES: usize = 8;

/// Invariant: `depth <= frames.len()`. `level`, or a frame's parent, is the top level exactly if
/// no frame is in use below it.
pub(super) struct Stack {
    frames: SmallVec<[Frame; INLINE_FRAMES]>,
    depth: usize,
    level: Level,
    max_depth: usize,
}

impl Stack {
    #[inline]
    pub(super) fn new(max_depth: usize) -> Self {
        let frames =
            SmallVec::from_buf_and_len([Frame::default(); _], max_depth.min(INLINE_FRAMES));
        Stack { frames, depth: 0, level: Level::default(), max_depth }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        (self.depth, self.level) = (0, Level::default());
    }

    #[inline]
    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    #[inline]
    pub(super) fn level(&self) -> Level {
        self.level
    }

    /// Adds frames if they have run out and the limit allows more. Returns whether it did.
    #[cold]
    pub(super) fn grow(&mut self) -> bool {
        let can_help = self.depth == self.frames.len() && self.depth < self.max_depth;
        if can_help {
            self.frames.resize(self.max_depth.min(self.depth * 4), Frame::default());
        }
        can_help
    }

    /// Follows the tape as it loses `words` words after its first, and the input as it loses its
    /// first `bytes`. A container whose word is lost gets word 0 instead.
    pub(super) fn rebase(&mut self, words: usize, bytes: usize) {
        for frame in self.frames[..self.depth].iter_mut().rev().take_while(|frame| frame.slot > 0) {
            frame.slot = frame.slot.saturating_sub(words as u32);
            frame.start = frame.start.wrapping_sub(bytes as u32);
        }
    }

    #[inline(always)]
    pub(super) fn borrow(&mut self) -> Nesting<'_> {
        let Stack { frames, depth, level, .. } = self;
        Nesting { level: *level, depth: *depth, frames, home_depth: depth, home_level: level }
    }
}

/// A [`Stack`] in the form that suits registers, until it is [given back](Self::give_back).
pub(super) struct Nesting<'a> {
    level: Level,
    depth: usize,
    frames: &'a mut [Frame],
    home_depth: &'a mut usize,
    home_level: &'a mut Level,
}

impl Nesting<'_> {
    #[inline(always)]
    pub(super) fn level(&self) -> Level {
        self.level
    }

    #[inline(always)]
    pub(super) fn count_children(&mut self, more: i64) {
        self.level.0 = self.level.0.wrapping_add_signed(more << 8);
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.depth >= self.frames.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, closer: u8, slot: u32, start: u32) {
        self.frames[self.depth] = Frame { slot, start, parent: self.level };
        self.depth += 1;
        self.level = Level(1 << 8 | u64::from(closer));
    }

    /// Leaves the innermost container, and returns its frame and its number of children.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> (Frame, u64) {
        self.depth -= 1;
        let frame = self.frames[self.depth];
        (frame, std::mem::replace(&mut self.level, frame.parent).children())
    }

    #[inline(always)]
    pub(super) fn give_back(self) {
        (*self.home_depth, *self.home_level) = (self.depth, self.level);
    }
}
