//! sonic-rs's side of the serde benchmark.

#[allow(dead_code)]
#[path = "../../src/bin/serde/jobs.rs"]
mod jobs;
#[path = "../../src/bin/serde/models.rs"]
mod models;

use jobs::{Action, Job, Library};
use serde::{Deserialize, Serialize};

#[derive(Default)]
struct Sonic;

impl Library for Sonic {
    fn read<T: Deserialize<'static>>(&mut self, text: &'static [u8]) -> T {
        sonic_rs::from_slice(text).unwrap()
    }

    fn write<T: Serialize>(&mut self, value: &T) -> Vec<u8> {
        sonic_rs::to_vec(value).unwrap()
    }
}

/// # Safety
///
/// `text` points to `len` bytes that are never changed or freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn sonic_new_job(row: usize, text: *const u8, len: usize) -> Box<Job> {
    // SAFETY: the caller's promise.
    Box::new(jobs::job::<Sonic>(row, unsafe { std::slice::from_raw_parts(text, len) }))
}

#[unsafe(no_mangle)]
extern "C" fn sonic_run_job(job: &mut Job, action: Action) -> u64 {
    job(action)
}
