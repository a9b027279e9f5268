//! State that the pieces of an input use one after another, each on its own thread.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::pool::Signal;
use super::stopwatch::Stopwatch;

/// A turn is usually less than a piece's time away. A thread that sleeps for it wakes so late that
/// the next one has to sleep too.
const AWAKE: Duration = Duration::from_millis(2);

/// The number of the turn once a thread has panicked before the end of its own.
const ABANDONED: u64 = u64::MAX;

pub(super) struct Turns<S> {
    shared: Arc<Shared<S>>,
    issued: u64,
}

struct Shared<S> {
    state: Mutex<S>,
    /// It changes only under the lock.
    current: AtomicU64,
    has_moved: Signal,
}

impl<S> Shared<S> {
    fn lock(&self) -> MutexGuard<'_, S> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S> Turns<S> {
    pub(super) fn new(state: S) -> Self {
        let (current, has_moved) = Default::default();
        Turns { shared: Arc::new(Shared { state: state.into(), current, has_moved }), issued: 0 }
    }

    pub(super) fn ticket(&mut self) -> Ticket<S> {
        self.issued += 1;
        Ticket { shared: Arc::clone(&self.shared), number: self.issued - 1 }
    }

    /// The state, for when every turn is over.
    pub(super) fn state(&self) -> MutexGuard<'_, S> {
        self.shared.lock()
    }
}

/// The right to one turn. Dropping it unused ends all turns, so that no thread waits for ever.
pub(super) struct Ticket<S> {
    shared: Arc<Shared<S>>,
    number: u64,
}

impl<S> Ticket<S> {
    /// Waits for the turn; `None` if it will never come.
    pub(super) fn wait(&self) -> Option<Turn<'_, S>> {
        let shared = &*self.shared;
        let is_early = || shared.current.load(Relaxed) < self.number;
        let mut since = None;
        while is_early() && since.get_or_insert_with(Instant::now).elapsed() < AWAKE {
            thread::yield_now();
        }
        let mut state = shared.lock();
        while is_early() {
            state = shared.has_moved.wait(state);
        }
        let was_panicking = thread::panicking();
        let turn = || Turn { state, shared, was_panicking, _in_order: Stopwatch::start() };
        (shared.current.load(Relaxed) == self.number).then(turn)
    }
}

impl<S> Drop for Ticket<S> {
    fn drop(&mut self) {
        if self.shared.current.load(Relaxed) <= self.number {
            let _state = self.shared.lock();
            self.shared.current.store(ABANDONED, Relaxed);
            self.shared.has_moved.notify_all();
        }
    }
}

/// The state, during a turn. Dropping it starts the next.
pub(super) struct Turn<'t, S> {
    state: MutexGuard<'t, S>,
    shared: &'t Shared<S>,
    /// As in a destructor that runs during a panic.
    was_panicking: bool,
    _in_order: Stopwatch,
}

impl<S> Deref for Turn<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.state
    }
}

impl<S> DerefMut for Turn<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.state
    }
}

impl<S> Drop for Turn<'_, S> {
    fn drop(&mut self) {
        // A panic in a turn leaves the state half changed.
        if self.was_panicking || !thread::panicking() {
            self.shared.current.fetch_add(1, Relaxed);
            self.shared.has_moved.notify_all();
        }
    }
}
