//! What a document works out only on demand, so that repeated reads do not repeat their work.
//!
//! Parsing pays nothing for any of it. All of it is filled through shared references, from any
//! thread.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::position::{Position, bom_len};
use crate::simd::BLOCK;

#[derive(Default)]
pub(super) struct Caches {
    pub lines: LineIndex,
    /// Each element, as its distance in words from its array.
    pub arrays: Indexes<Box<[u32]>>,
    pub objects: Indexes<KeyIndex>,
}

impl Caches {
    /// The memory of all that has been built.
    pub(super) fn heap_bytes(&self) -> usize {
        let arrays = Branch::heap_bytes(&self.arrays.root, |index| size_of_val(&**index));
        let objects = Branch::heap_bytes(&self.objects.root, |index| index.keys.allocation_size());
        size_of::<Self>() + self.lines.heap_bytes() + arrays + objects
    }
}

/// The last of each key of an object, as its distance in words from the object.
pub(super) struct KeyIndex {
    pub keys: hashbrown::HashTable<u32>,
    pub hasher: foldhash::fast::RandomState,
}

/// Where the lines of an input are, counted when first needed.
///
/// Without it, a program that probes each of many values for a type or key that it may lack
/// would count lines from the top for every failed read.
#[derive(Default)]
pub(super) struct LineIndex(OnceLock<Vec<Region>>);

const REGION: usize = 64 * BLOCK;

/// Only the regions that are asked about get the detail of their blocks.
struct Region {
    start: Position,
    blocks: OnceLock<Box<[Breaks; REGION / BLOCK]>>,
}

/// The line feeds of a block, and what is needed of those before it in its region.
#[derive(Clone, Copy, Default)]
struct Breaks {
    bits: u64,
    before: u16,
    /// The offset in the region after the last one before, or 0.
    line_start: u16,
}

impl Breaks {
    /// How many come before a `place` in the block at offset `block`, and where the last ends.
    #[inline]
    fn up_to(self, block: usize, place: u32) -> (u16, u16) {
        let bits = self.bits & !u64::MAX.unbounded_shl(place);
        let end = (block + BLOCK - bits.leading_zeros() as usize) as u16;
        (self.before + bits.count_ones() as u16, if bits == 0 { self.line_start } else { end })
    }

    #[cold]
    fn of(region: &[u8]) -> Box<[Breaks; REGION / BLOCK]> {
        let mut blocks = Box::new([Breaks::default(); _]);
        for at in memchr::memchr_iter(b'\n', &region[..region.len().min(REGION)]) {
            blocks[at / BLOCK].bits |= 1 << (at % BLOCK);
        }
        for next in 1..blocks.len() {
            (blocks[next].before, blocks[next].line_start) =
                blocks[next - 1].up_to((next - 1) * BLOCK, BLOCK as u32);
        }
        blocks
    }
}

impl LineIndex {
    /// Before this offset, counting from the top is as quick.
    pub(super) const WORTHWHILE_FROM: usize = 2 << 10;

    /// The position of `offset` in `input`, which starts at `origin`.
    #[inline(always)]
    pub(super) fn locate(&self, origin: Position, input: &[u8], offset: usize) -> Position {
        let regions = self.0.get_or_init(|| {
            let mut regions = Vec::new();
            Self::extend(&mut regions, origin, input);
            regions
        });
        let (Region { start, blocks }, inside) = (&regions[offset / REGION], offset % REGION);
        let blocks = blocks.get_or_init(|| Breaks::of(&input[offset - inside..]));
        let place = inside % BLOCK;
        let (breaks, line_start) = blocks[inside / BLOCK].up_to(inside - place, place as u32);
        let column = match breaks {
            0 if start.offset == 0 => start.column + (inside - bom_len(&input[..offset])) as u64,
            0 => start.column + inside as u64,
            _ => 1 + inside as u64 - u64::from(line_start),
        };
        Position {
            offset: start.offset + inside as u64,
            line: start.line + u64::from(breaks),
            column,
        }
    }

    /// Follows an input that is new from offset `kept` on, if its lines have been counted.
    pub(super) fn recount_from(&mut self, kept: usize, input: &[u8]) {
        if let Some(regions) = self.0.get_mut() {
            let start = regions[kept / REGION].start;
            regions.truncate(kept / REGION);
            Self::extend(regions, start, input);
        }
    }

    fn heap_bytes(&self) -> usize {
        self.0.get().map_or(0, |regions| {
            let detailed = regions.iter().filter_map(|region| region.blocks.get());
            regions.capacity() * size_of::<Region>()
                + detailed.count() * size_of::<[Breaks; REGION / BLOCK]>()
        })
    }

    /// Adds the regions from the one at `start` to the end of `input`.
    fn extend(regions: &mut Vec<Region>, mut start: Position, input: &[u8]) {
        for bytes in input[regions.len() * REGION..].chunks_exact(REGION) {
            regions.push(Region { start, blocks: OnceLock::new() });
            start = start.after(bytes);
        }
        regions.push(Region { start, blocks: OnceLock::new() });
    }
}

/// Notices an object that is walked again and again.
///
/// Only one walk in 256 is looked at, so threads that share a tape seldom write to it.
#[derive(Default)]
pub(super) struct Favourite(AtomicUsize);

impl Favourite {
    /// Counts a walk of `object`. True if this walk is looked at, and the last such was of it too.
    #[inline]
    pub(super) fn is_confirmed_by(&self, object: usize) -> bool {
        thread_local!(static WALKS: Cell<u8> = const { Cell::new(0) });
        WALKS.set(WALKS.get().wrapping_add(1));
        WALKS.get() == 0 && self.0.swap(object, Relaxed) == object
    }
}

const FAN_OUT: usize = 4;

/// An index of type `T` for some of a tape's containers, built once walking has cost much more
/// than building would.
///
/// Every long walk adds its steps to one balance for the whole document, and an index is bought
/// from that balance. So a program that looks into each container once loses little, and any
/// pattern of repeated lookups takes time linear in the lookups plus the document.
pub(super) struct Indexes<T> {
    /// Steps walked and not yet spent. A race between threads only miscounts them.
    balance: AtomicUsize,
    root: Link<T>,
}

/// A trie on the digits of a container's id. It only grows, so reading takes no lock.
type Link<T> = OnceLock<Box<Branch<T>>>;

struct Branch<T> {
    container: usize,
    index: T,
    below: [Link<T>; FAN_OUT],
}

impl<T> Indexes<T> {
    #[inline]
    pub(super) fn get(&self, container: usize) -> Option<&T> {
        self.search(container, |link| link.get().map(Box::as_ref))
    }

    /// The index of `container`, if it has one or the balance now reaches its `price`. Otherwise
    /// the caller is to walk, for which `steps` are added to the balance.
    #[inline]
    pub(super) fn get_or_earn(
        &self,
        container: usize,
        steps: usize,
        price: usize,
        build: impl Fn() -> T,
    ) -> Option<&T> {
        if let Some(index) = self.get(container) {
            return Some(index);
        }
        let balance = self.balance.load(Relaxed).saturating_add(steps);
        let left = balance.checked_sub(price);
        self.balance.store(left.unwrap_or(balance), Relaxed);
        left.and_then(|_| self.insert(container, build))
    }

    #[cold]
    pub(super) fn insert(&self, container: usize, build: impl Fn() -> T) -> Option<&T> {
        let branch = || Box::new(Branch { container, index: build(), below: Default::default() });
        self.search(container, |link| Some(link.get_or_init(branch)))
    }

    /// Follows the way to `container` for as long as `open` gives a branch.
    #[inline]
    fn search<'a>(
        &'a self,
        container: usize,
        open: impl Fn(&'a Link<T>) -> Option<&'a Branch<T>>,
    ) -> Option<&'a T> {
        let (mut branch, mut digits) = (open(&self.root)?, container);
        while branch.container != container {
            branch = open(&branch.below[digits % FAN_OUT])?;
            digits /= FAN_OUT;
        }
        Some(&branch.index)
    }
}

impl<T> Default for Indexes<T> {
    fn default() -> Self {
        Indexes { balance: AtomicUsize::new(0), root: Link::new() }
    }
}

impl<T> Branch<T> {
    fn heap_bytes(link: &Link<T>, of_index: fn(&T) -> usize) -> usize {
        link.get().map_or(0, |branch| {
            let below = branch.below.iter().map(|link| Branch::heap_bytes(link, of_index));
            size_of::<Self>() + of_index(&branch.index) + below.sum::<usize>()
        })
    }
}
