//! Timing the steps that only one thread can take at a time, for the benchmark of threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// The time spent in such steps since the last call, by all threads of the process.
#[doc(hidden)]
pub fn take_time_in_order() -> Duration {
    Duration::from_nanos(NANOSECONDS.swap(0, Relaxed))
}

/// Runs until it is dropped, in a build with the feature `stopwatch`.
pub(crate) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Stopwatch(cfg!(feature = "stopwatch").then(Instant::now))
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        if let Some(start) = self.0 {
            NANOSECONDS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
    }
}
