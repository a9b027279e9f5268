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

pub(crate) struct Turns<S> {
    rota: Arc<Rota<S>>,
    issued: u64,
}

struct Rota<S> {
    state: Mutex<S>,
    /// It changes only under the lock.
    current: AtomicU64,
    has_moved: Signal,
}

impl<S> Rota<S> {
    fn lock(&self) -> MutexGuard<'_, S> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S> Turns<S> {
    pub(crate) fn new(state: S) -> Self {
        let (current, has_moved) = Default::default();
        Turns { rota: Arc::new(Rota { state: state.into(), current, has_moved }), issued: 0 }
    }

    pub(crate) fn ticket(&mut self) -> Ticket<S> {
        self.issued += 1;
        Ticket { rota: Arc::clone(&self.rota), number: self.issued - 1 }
    }

    /// The state, for when every turn is over.
    pub(crate) fn state(&self) -> MutexGuard<'_, S> {
        self.rota.lock()
    }
}

/// The right to one turn. Dropping it unused ends all turns, so that no thread waits for ever.
pub(crate) struct Ticket<S> {
    rota: Arc<Rota<S>>,
    number: u64,
}

impl<S> Ticket<S> {
    /// Waits for the turn; `None` if it will never come.
    pub(crate) fn wait(&self) -> Option<Turn<'_, S>> {
        let rota = &*self.rota;
        let is_early = || rota.current.load(Relaxed) < self.number;
        let mut since = None;
        while is_early() && since.get_or_insert_with(Instant::now).elapsed() < AWAKE {
            thread::yield_now();
        }
        let mut state = rota.lock();
        while is_early() {
            state = rota.has_moved.wait(state);
        }
        let was_panicking = thread::panicking();
        let turn = || Turn { state, rota, was_panicking, _in_order: Stopwatch::start() };
        (rota.current.load(Relaxed) == self.number).then(turn)
    }
}

impl<S> Drop for Ticket<S> {
    fn drop(&mut self) {
        if self.rota.current.load(Relaxed) <= self.number {
            let _state = self.rota.lock();
            self.rota.current.store(ABANDONED, Relaxed);
            self.rota.has_moved.notify_all();
        }
    }
}

/// The state, during a turn. Dropping it starts the next.
pub(crate) struct Turn<'t, S> {
    state: MutexGuard<'t, S>,
    rota: &'t Rota<S>,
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
            self.rota.current.fetch_add(1, Relaxed);
            self.rota.has_moved.notify_all();
        }
    }
}
