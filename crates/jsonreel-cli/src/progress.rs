//! A progress bar on standard error, if that is a terminal and the work is slow.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);
const WITH_TOTAL: &str =
    "{msg} {wide_bar:.cyan} {percent:>3}% {decimal_bytes_per_sec:>11} {eta:>3}";
const WITHOUT_TOTAL: &str = "{msg} {decimal_bytes} {decimal_bytes_per_sec}";

/// There is one screen, so there is one bar, which every message must get out of the way.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
static IS_SCREEN_TAKEN: AtomicBool = AtomicBool::new(false);

/// The reading of some input. Dropping it clears the bar.
pub struct Progress {
    /// When the bar may appear.
    due: Option<Instant>,
}

impl Progress {
    pub fn start() -> Self {
        Self { due: io::stderr().is_terminal().then(|| Instant::now() + PATIENCE) }
    }

    pub fn update(&self, activity: &'static str, bytes: u64, total: Option<u64>) {
        let is_due = self.due.is_some_and(|due| Instant::now() >= due);
        if !is_due || IS_SCREEN_TAKEN.load(Ordering::Relaxed) {
            return;
        }
        let mut bar = bar();
        let bar = bar.get_or_insert_with(|| {
            let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            let bar = ProgressBar::new(total.unwrap_or(u64::MAX)).with_style(style);
            let bar = bar.with_position(bytes);
            bar.reset_eta();
            bar
        });
        bar.set_message(activity);
        bar.set_position(bytes);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}

/// Takes the bar off the screen for good, because results may be shown there from now on.
pub fn make_way() {
    IS_SCREEN_TAKEN.store(true, Ordering::Relaxed);
    clear();
}

/// Whether standard error is a terminal that shows no results.
pub fn has_screen() -> bool {
    io::stderr().is_terminal() && !IS_SCREEN_TAKEN.load(Ordering::Relaxed)
}

/// Takes the bar off the screen while `write` runs.
pub fn suspend(write: impl FnOnce()) {
    match &*bar() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

fn clear() {
    if let Some(bar) = bar().take() {
        bar.finish_and_clear();
    }
}

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}
