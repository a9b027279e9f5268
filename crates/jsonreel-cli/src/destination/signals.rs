//! Cleaning up when the process is told to stop.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// At a signal, calls `clean_up` and holds its result. Then the process dies of that signal, so
/// that a shell loop stops as well. Only the first call counts.
pub fn before_dying<T: 'static>(clean_up: fn() -> T) -> io::Result<()> {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    // A handler would make a signal deadly again that `nohup` or a shell's `&` has ignored.
    // Where the system does not say, a hangup is left alone.
    let ignored = ignored().unwrap_or(bit(SIGHUP));
    let deadly = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| ignored & bit(signal) == 0);
    let mut signals = Signals::new(deadly)?;
    let watch = move || {
        for signal in &mut signals {
            let _held = clean_up();
            let _ = emulate_default_handler(signal);
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// The set of ignored signals, which Linux tells without `unsafe`.
fn ignored() -> Option<u128> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}

fn bit(signal: c_int) -> u128 {
    1 << (signal - 1)
}
