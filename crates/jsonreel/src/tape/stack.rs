//! The explicit stack of open containers.

/// A level of nesting: in the low byte the bracket that closes it, above that its keys and
/// values so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Level(u64);

impl Level {
    /// The closing bracket of the top level, which has none.
    pub(crate) const TOP: u8 = 0;

    pub(super) fn new(closer: u8, items: u64) -> Self {
        Level(items << 8 | u64::from(closer))
    }

    pub(super) fn items(self) -> u64 {
        self.0 >> 8
    }

    #[inline(always)]
    pub(crate) fn closer(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.0 >> 8 == 0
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

const FIRST_FRAMES: usize = 16;

/// Invariant: `depth <= frames.len()`. `level`, or a frame's parent, is the top level exactly if
/// no frame is in use below it.
#[derive(Default)]
pub(super) struct Stack {
    frames: Vec<Frame>,
    depth: usize,
    level: Level,
    max_depth: usize,
}

impl Stack {
    /// Limits the depth from now on. Containers that are open stay so.
    #[inline]
    pub(super) fn limit(&mut self, max_depth: usize) {
        self.max_depth = max_depth;
        let frames = self.frames.len().max(FIRST_FRAMES).min(max_depth).max(self.depth);
        self.frames.resize(frames, Frame::default());
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.frames.capacity() * size_of::<Frame>()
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

    /// The innermost `count` frames, or all if there are fewer.
    pub(super) fn innermost(&self, count: usize) -> &[Frame] {
        &self.frames[self.depth.saturating_sub(count)..self.depth]
    }

    /// Returns to an earlier state, whose frames differ at most in the `innermost`.
    pub(super) fn restore(&mut self, depth: usize, level: Level, innermost: &[Frame]) {
        self.frames[depth - innermost.len()..depth].copy_from_slice(innermost);
        (self.depth, self.level) = (depth, level);
    }

    #[inline(always)]
    pub(super) fn borrow(&mut self) -> HotStack<'_> {
        let Stack { frames, depth, level, .. } = self;
        HotStack { level: *level, depth: *depth, frames, home_depth: depth, home_level: level }
    }
}

/// What fragments need besides.
impl Stack {
    pub(super) fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// Enters a container that is known to be within the limit.
    pub(super) fn enter(&mut self, level: Level, slot: u32, start: u32) {
        self.grow();
        self.frames[self.depth] = Frame { slot, start, parent: self.level };
        (self.depth, self.level) = (self.depth + 1, level);
    }

    /// The open containers, outermost first.
    pub(super) fn open(&self) -> impl DoubleEndedIterator<Item = (Frame, Level)> {
        let frames = &self.frames[..self.depth];
        let level = |index| frames.get(index + 1).map_or(self.level, |inner: &Frame| inner.parent);
        frames.iter().enumerate().map(move |(index, frame)| (*frame, level(index)))
    }

    /// No more containers than this have been open at once, on a tape that starts with a sink.
    /// Frames show that they have been used, except the first, and an empty container uses none.
    pub(super) fn height(&self) -> usize {
        2 + self.frames.iter().skip(1).take_while(|frame| frame.slot > 0).count()
    }

    /// Starts the [`height`](Self::height) afresh. Nothing may be open.
    pub(super) fn forget_height(&mut self) {
        assert_eq!(self.depth, 0);
        let used = self.frames.iter_mut().skip(1).take_while(|frame| frame.slot > 0);
        used.for_each(|frame| frame.slot = 0);
    }
}

/// A [`Stack`] in the form that suits registers, until it is [given back](Self::give_back).
pub(super) struct HotStack<'a> {
    level: Level,
    depth: usize,
    frames: &'a mut [Frame],
    home_depth: &'a mut usize,
    home_level: &'a mut Level,
}

impl HotStack<'_> {
    #[inline(always)]
    pub(super) fn level(&self) -> Level {
        self.level
    }

    #[inline(always)]
    pub(super) fn count(&mut self, items: u64) {
        self.level.0 = self.level.0.wrapping_add(items << 8);
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.depth >= self.frames.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, closer: u8, slot: u32, start: u32) {
        self.frames[self.depth] = Frame { slot, start, parent: self.level };
        self.depth += 1;
        self.level = Level(closer.into());
    }

    /// Leaves the innermost container, and returns its frame and how many keys and values it has.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> (Frame, u64) {
        self.depth -= 1;
        let frame = self.frames[self.depth];
        (frame, std::mem::replace(&mut self.level, frame.parent).0 >> 8)
    }

    #[inline(always)]
    pub(super) fn give_back(self) {
        (*self.home_depth, *self.home_level) = (self.depth, self.level);
    }
}
