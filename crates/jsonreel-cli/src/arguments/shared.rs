//! What the options of text commands and table commands have in common.

use std::num::NonZeroUsize;

use clap::Args;

const MOST_THREADS: usize = 256;

#[derive(Args)]
pub struct Threads {
    /// Work on this many threads; the result is the same [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Threads {
    /// None, or 0, means one for each core.
    pub fn count(&self) -> usize {
        let stated = self.threads.and_then(NonZeroUsize::new);
        let count = stated.or_else(|| std::thread::available_parallelism().ok());
        count.map_or(1, usize::from).min(MOST_THREADS)
    }
}
