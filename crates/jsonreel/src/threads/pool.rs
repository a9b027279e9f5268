//! Mapping items on threads, with the results in order.

use std::collections::VecDeque;
use std::fmt;
use std::iter::{Fuse, FusedIterator};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use super::placement::Birthplace;

const MOST_THREADS: usize = 1024;

/// How many threads a setting stands for.
pub(crate) fn thread_count(setting: usize) -> usize {
    match setting {
        0 => thread::available_parallelism().map_or(1, usize::from),
        count => count.min(MOST_THREADS),
    }
}

/// A condition variable that makes no system call while no thread sleeps on it.
#[derive(Default)]
pub(super) struct Signal {
    condvar: Condvar,
    /// It changes only under the lock, so whoever has changed the state since sees it.
    sleepers: AtomicUsize,
}

impl Signal {
    pub(super) fn wait<'m, T>(&self, state: MutexGuard<'m, T>) -> MutexGuard<'m, T> {
        self.sleepers.fetch_add(1, Relaxed);
        let state = self.condvar.wait(state).unwrap_or_else(PoisonError::into_inner);
        self.sleepers.fetch_sub(1, Relaxed);
        state
    }

    fn notify_one(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.condvar.notify_one();
        }
    }

    pub(super) fn notify_all(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.condvar.notify_all();
        }
    }
}

type Thunk<'a> = Box<dyn FnOnce() + Send + 'a>;
type Work<'a, I, T> = Box<dyn FnMut(I) -> T + Send + 'a>;

/// Starts a thread, if the system allows, and returns the task that joins it.
pub(crate) struct Spawner<'a>(Box<dyn Fn(Thunk<'a>) -> Option<Thunk<'a>> + Send + 'a>);

fn builder() -> thread::Builder {
    thread::Builder::new().name("jsonreel".into())
}

impl Spawner<'static> {
    pub(crate) fn unscoped() -> Self {
        Spawner(Box::new(|task| {
            let thread = builder().spawn(task).ok()?;
            Some(Box::new(|| _ = thread.join()))
        }))
    }
}

impl<'a> Spawner<'a> {
    pub(crate) fn scoped(scope: &'a Scope<'a, '_>) -> Self {
        Spawner(Box::new(move |task| {
            let thread = builder().spawn_scoped(scope, task).ok()?;
            Some(Box::new(|| _ = thread.join()))
        }))
    }
}

/// Maps items on several threads, and hands the results back in the order of the items.
///
/// The caller's thread is one of them: it works while it waits for a result. The others start
/// once two items are waiting. Dropping the pool discards the items that have not been begun, and
/// joins the threads.
///
/// ```
/// use jsonreel::{Document, parallel::Pool};
///
/// let count = |text: &str| Document::parse(text)?.root().len();
/// let counts: Result<Vec<_>, _> = Pool::new(2, count).map(["[1, 2]", "[]", "[3]"]).collect();
/// assert_eq!(counts?, [2, 0, 1]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
pub struct Pool<'a, I, T> {
    shared: Arc<Shared<I, T>>,
    threads: usize,
    /// Items pushed and not popped.
    in_hand: usize,
    work: Work<'a, I, T>,
    clone_work: Box<dyn Fn() -> Work<'a, I, T> + Send + 'a>,
    spawner: Spawner<'a>,
    joins: Vec<Thunk<'a>>,
}

struct Shared<I, T> {
    queue: Mutex<Queue<I, T>>,
    has_item: Signal,
    has_result: Signal,
}

/// Items are begun in order, so one may wait for those before it.
struct Queue<I, T> {
    waiting: VecDeque<I>,
    /// A place for each item that has been begun.
    results: VecDeque<Option<thread::Result<T>>>,
    popped: usize,
    is_closed: bool,
}

type Locked<'s, I, T> = MutexGuard<'s, Queue<I, T>>;

impl<I, T> Shared<I, T> {
    fn lock(&self) -> Locked<'_, I, T> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does the next item, or else waits for `news`.
    fn work_or_wait<'s>(
        &'s self,
        mut queue: Locked<'s, I, T>,
        work: &mut Work<'_, I, T>,
        news: &Signal,
    ) -> Locked<'s, I, T> {
        let Some(item) = queue.waiting.pop_front() else { return news.wait(queue) };
        let number = queue.popped.wrapping_add(queue.results.len());
        queue.results.push_back(None);
        drop(queue);
        let result = catch_unwind(AssertUnwindSafe(|| work(item)));
        let mut queue = self.lock();
        let place = number.wrapping_sub(queue.popped);
        queue.results[place] = Some(result);
        self.has_result.notify_one();
        queue
    }
}

impl<I: Send + 'static, T: Send + 'static> Pool<'static, I, T> {
    /// A pool of so many threads, the caller's included; 0 means one for each core.
    ///
    /// Each thread calls a clone of `work` of its own, so what that captures, such as a buffer,
    /// lasts from one of the thread's items to the next.
    pub fn new(threads: usize, work: impl FnMut(I) -> T + Clone + Send + 'static) -> Self {
        Pool::with_spawner(Spawner::unscoped(), threads, work)
    }
}

impl<'a, I: Send + 'a, T: Send + 'a> Pool<'a, I, T> {
    /// Like [`new`](Self::new), for work and items that borrow.
    pub fn scoped(
        scope: &'a Scope<'a, '_>,
        threads: usize,
        work: impl FnMut(I) -> T + Clone + Send + 'a,
    ) -> Self {
        Pool::with_spawner(Spawner::scoped(scope), threads, work)
    }

    pub(crate) fn with_spawner(
        spawner: Spawner<'a>,
        threads: usize,
        work: impl FnMut(I) -> T + Clone + Send + 'a,
    ) -> Self {
        let (waiting, results) = Default::default();
        let queue = Mutex::new(Queue { waiting, results, popped: 0, is_closed: false });
        let (has_item, has_result) = Default::default();
        Pool {
            shared: Arc::new(Shared { queue, has_item, has_result }),
            threads: thread_count(threads),
            in_hand: 0,
            work: Box::new(work.clone()),
            clone_work: Box::new(move || Box::new(work.clone())),
            spawner,
            joins: Vec::new(),
        }
    }

    /// Adds an item. It never waits, so [`is_full`](Self::is_full) is what bounds memory.
    pub fn push(&mut self, item: I) {
        let waiting = {
            let mut queue = self.shared.lock();
            queue.waiting.push_back(item);
            queue.waiting.len()
        };
        self.in_hand += 1;
        self.shared.has_item.notify_one();
        if waiting > 1 && self.joins.len() + 1 < self.threads {
            self.start_thread();
        }
    }

    fn start_thread(&mut self) {
        let (shared, mut work) = (Arc::clone(&self.shared), (self.clone_work)());
        let birthplace = Birthplace::here();
        let run = move || {
            birthplace.leave();
            let mut queue = shared.lock();
            while !queue.is_closed {
                queue = shared.work_or_wait(queue, &mut work, &shared.has_item);
            }
        };
        match (self.spawner.0)(Box::new(run)) {
            Some(join) => self.joins.push(join),
            None => self.threads = self.joins.len() + 1,
        }
        // If it is waiting for this processor, it can now leave.
        thread::yield_now();
    }

    /// The result of the oldest item; `None` if there is none.
    ///
    /// # Panics
    ///
    /// With the panic of that item's work.
    pub fn pop(&mut self) -> Option<T> {
        self.in_hand = self.in_hand.checked_sub(1)?;
        let mut queue = self.shared.lock();
        loop {
            if let Some(result) = queue.results.pop_front_if(|result| result.is_some()).flatten() {
                queue.popped = queue.popped.wrapping_add(1);
                drop(queue);
                return Some(result.unwrap_or_else(|panic| resume_unwind(panic)));
            }
            queue = self.shared.work_or_wait(queue, &mut self.work, &self.shared.has_result);
        }
    }

    /// An iterator over the results of `items`, which takes them as it has room.
    pub fn map<S: IntoIterator<Item = I>>(self, items: S) -> Mapped<'a, S::IntoIter, T> {
        Mapped { pool: self, items: items.into_iter().fuse() }
    }
}

impl<I, T> Pool<'_, I, T> {
    /// Whether there are enough items to keep every thread busy, which is about two for each.
    pub fn is_full(&self) -> bool {
        self.in_hand > if self.threads == 1 { 0 } else { 2 * self.threads }
    }

    pub(crate) fn in_hand(&self) -> usize {
        self.in_hand
    }
}

impl<I, T> Drop for Pool<'_, I, T> {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.has_item.notify_all();
        self.joins.drain(..).for_each(|join| join());
    }
}

impl<I, T> fmt::Debug for Pool<'_, I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("threads", &self.threads).finish_non_exhaustive()
    }
}

/// The iterator of [`Pool::map`].
pub struct Mapped<'a, S: Iterator, T> {
    pool: Pool<'a, S::Item, T>,
    items: Fuse<S>,
}

impl<'a, S: Iterator<Item: Send + 'a>, T: Send + 'a> Iterator for Mapped<'a, S, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        while !self.pool.is_full()
            && let Some(item) = self.items.next()
        {
            self.pool.push(item);
        }
        self.pool.pop()
    }
}

impl<'a, S: Iterator<Item: Send + 'a>, T: Send + 'a> FusedIterator for Mapped<'a, S, T> {}

impl<S: Iterator, T> fmt::Debug for Mapped<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mapped").field("pool", &self.pool).finish_non_exhaustive()
    }
}
