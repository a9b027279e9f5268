//! Indexes of large containers, built once walking has cost much more than building would.
//!
//! Every long walk adds its steps to one balance for the whole document, and an index is bought
//! from that balance. So a program that looks into each container once loses little, and any
//! pattern of repeated lookups takes time linear in the lookups plus the document.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const FAN_OUT: usize = 4;

/// An index of type `T` for some of a tape's containers.
pub(crate) struct Indexes<T> {
    /// Steps walked and not yet spent. A race between threads only miscounts them.
    balance: AtomicUsize,
    root: Slot<T>,
}

/// A trie on the digits of a container's tape index. It only grows, so reading takes no lock.
type Slot<T> = OnceLock<Box<Node<T>>>;

struct Node<T> {
    container: usize,
    index: T,
    below: [Slot<T>; FAN_OUT],
}

impl<T> Indexes<T> {
    /// The index of `container`, if it has one or the balance now reaches its `price`. Otherwise
    /// the caller is to walk, for which `steps` are added to the balance.
    #[inline]
    pub(crate) fn get_or_earn(
        &self,
        container: usize,
        steps: usize,
        price: usize,
        build: impl Fn() -> T,
    ) -> Option<&T> {
        if let Some(index) = self.search(container, |slot| slot.get().map(Box::as_ref)) {
            return Some(index);
        }
        let balance = self.balance.load(Relaxed).saturating_add(steps);
        let left = balance.checked_sub(price);
        self.balance.store(left.unwrap_or(balance), Relaxed);
        left.and_then(|_| self.insert(container, build))
    }

    #[cold]
    fn insert(&self, container: usize, build: impl Fn() -> T) -> Option<&T> {
        let node = || Box::new(Node { container, index: build(), below: Default::default() });
        self.search(container, |slot| Some(slot.get_or_init(node)))
    }

    /// Follows the way to `container` for as long as `open` gives a node.
    #[inline]
    fn search<'a>(
        &'a self,
        container: usize,
        open: impl Fn(&'a Slot<T>) -> Option<&'a Node<T>>,
    ) -> Option<&'a T> {
        let (mut node, mut digits) = (open(&self.root)?, container);
        while node.container != container {
            node = open(&node.below[digits % FAN_OUT])?;
            digits /= FAN_OUT;
        }
        Some(&node.index)
    }
}

impl<T> Default for Indexes<T> {
    fn default() -> Self {
        Indexes { balance: AtomicUsize::new(0), root: Slot::new() }
    }
}
