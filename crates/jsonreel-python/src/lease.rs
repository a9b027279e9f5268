//! Bounds the time in which decoding threads may call into Python.
//!
//! They read ahead, and outlive a read that stops early. A late call would move a file that its
//! owner has back, or abort an interpreter that is exiting.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use parking_lot::{Mutex, ReentrantMutex};
use pyo3::prelude::*;

use crate::error::call_back;

static LIVE: Mutex<Vec<Permit>> = Mutex::new(Vec::new());

/// Dropping it waits for the current call under its permits, and refuses later ones.
pub struct Lease(Permit);

impl Lease {
    pub fn new() -> Self {
        let permit = Permit(Arc::new(ReentrantMutex::new(Cell::new(true))));
        LIVE.lock().push(permit.clone());
        Self(permit)
    }

    pub fn permit(&self) -> Permit {
        self.0.clone()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.revoke();
        LIVE.lock().retain(|permit| !Arc::ptr_eq(&permit.0, &self.0.0));
    }
}

/// Ends every lease, before Python exits.
#[pyfunction]
pub fn end_all() {
    let live = std::mem::take(&mut *LIVE.lock());
    live.iter().for_each(Permit::revoke);
}

/// The lock is reentrant because the garbage collector may drop the lease during a call.
#[derive(Clone)]
pub struct Permit(Arc<ReentrantMutex<Cell<bool>>>);

impl Permit {
    pub fn call_back<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
        let is_valid = self.0.lock();
        if is_valid.get() { call_back(call) } else { Err(io::Error::other("the read has ended")) }
    }

    fn revoke(&self) {
        match self.0.try_lock() {
            Some(is_valid) => is_valid.set(false),
            // The call that holds the lock needs the GIL to finish.
            None => _ = Python::try_attach(|py| py.detach(|| self.0.lock().set(false))),
        }
    }
}
