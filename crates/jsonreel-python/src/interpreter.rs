//! Living with the interpreter: calls from any thread, signals, forks and the exit.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};
use std::{io, mem, process};

use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{IntoPyDict, PyTuple};

/// Calls into Python from any thread. An exception travels inside the I/O error.
pub fn call_back<T>(work: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    Python::try_attach(work).ok_or_else(exiting)?.map_err(io::Error::other)
}

/// Calls a function of the user's, which may still be running when Python exits.
///
/// Before 3.14, Python then ends the thread by unwinding it, and our frames would free objects
/// without the GIL. This parks the thread instead, as later versions do.
pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error = PyErr>,
) -> PyResult<Bound<'py, PyAny>> {
    type Object = *mut ffi::PyObject;
    type Call = unsafe extern "C" fn(Object, Object) -> Object;
    type UnwindingCall = unsafe extern "C-unwind" fn(Object, Object) -> Object;
    struct Park;
    impl Drop for Park {
        fn drop(&mut self) {
            loop {
                thread::park();
            }
        }
    }
    let arguments = arguments.into_pyobject(function.py())?;
    // SAFETY: the two ABIs differ only in allowing unwinding. This thread has the GIL, both objects
    // are alive, and the call returns a new reference or sets an exception.
    unsafe {
        let call = black_box(mem::transmute::<Call, UnwindingCall>(ffi::PyObject_CallObject));
        let park = Park;
        let returned = call(function.as_ptr(), arguments.as_ptr());
        mem::forget(park);
        Bound::from_owned_ptr_or_err(function.py(), returned)
    }
}

fn exiting() -> io::Error {
    io::Error::other("Python is exiting")
}

/// Runs `work` with the GIL, in a function that another library has called.
///
/// PyO3 only counts its own attachments. If we called that library, and it gave up the GIL before
/// calling us, PyO3 believes that this thread still has it.
pub fn enter<T>(work: impl FnOnce(Python) -> T) -> io::Result<T> {
    struct Gil(ffi::PyGILState_STATE);
    impl Drop for Gil {
        fn drop(&mut self) {
            // SAFETY: this thread got the state from `PyGILState_Ensure`, and releases it once.
            unsafe { ffi::PyGILState_Release(self.0) }
        }
    }
    // SAFETY: the first may be called at any time, and the second on any thread if Python runs.
    let gil = unsafe { (ffi::Py_IsInitialized() != 0).then(|| Gil(ffi::PyGILState_Ensure())) };
    gil.and_then(|_held| Python::try_attach(work)).ok_or_else(exiting)
}

/// Has the main thread raise `error` as soon as it runs Python code again.
pub fn raise_later(error: PyErr) {
    extern "C" fn raise(error: *mut c_void) -> c_int {
        // SAFETY: this is the box that was leaked below, and Python makes a pending call once.
        let error = unsafe { Box::from_raw(error.cast::<PyErr>()) };
        enter(|py| error.restore(py)).map_or(0, |()| -1)
    }
    // SAFETY: any thread may add a pending call. If the queue is full, the error only leaks.
    unsafe { ffi::Py_AddPendingCall(Some(raise), Box::into_raw(Box::new(error)).cast()) };
}

thread_local! {
    /// Ctrl-C or an exit that was raised in a read. Reading runs ahead of the rows, so its error
    /// would come late, or never.
    static INTERRUPT: Cell<Option<PyErr>> = const { Cell::new(None) };
}

pub fn note_if_interrupt(py: Python, raised: &PyErr) {
    if !raised.is_instance_of::<PyException>(py) {
        INTERRUPT.set(Some(raised.clone_ref(py)));
    }
}

/// Does `work` without the GIL, and raises any interrupt that its reads met.
pub fn reading<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let outcome = py.detach(work);
    INTERRUPT.take().map_or(Ok(outcome), Err)
}

/// Runs signal handlers now and then, during work that is done without the GIL.
pub struct Signals {
    checked: Instant,
}

impl Signals {
    /// Taking the GIL from a busy thread costs 5 ms, ten times as long as decoding a batch.
    const INTERVAL: Duration = Duration::from_millis(100);

    pub fn new() -> Self {
        Self { checked: Instant::now() }
    }

    pub fn check_if_due(&mut self) -> io::Result<()> {
        if let Some(raised) = INTERRUPT.take() {
            return Err(io::Error::other(raised));
        }
        if self.checked.elapsed() < Self::INTERVAL { Ok(()) } else { self.check() }
    }

    pub fn check(&mut self) -> io::Result<()> {
        call_back(|py| py.check_signals())?;
        self.checked = Instant::now();
        Ok(())
    }
}

/// A reader that runs signal handlers now and then. [`reading`] raises what they raise.
pub struct Interruptible<R>(pub R, pub Signals);

impl<R: io::Read> io::Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Err(raised) = self.1.check_if_due() {
            INTERRUPT.set(Some(raised.into()));
            return Err(io::Error::other("a signal has ended the read"));
        }
        self.0.read(buffer)
    }
}

/// Work with threads or an unfinished file, which only the process that began it has.
pub struct Begun<T> {
    /// `None` once it has ended.
    pub work: Option<T>,
    process: u32,
}

impl<T> Begun<T> {
    pub fn new(work: T) -> Self {
        Self { work: Some(work), process: process::id() }
    }

    /// Refuses a forked child, before it waits for a thread or reads.
    pub fn check_process(&self) -> PyResult<()> {
        if self.process != process::id() {
            let message = "a loop over an input cannot go on after a fork; start a new one";
            return Err(PyRuntimeError::new_err(message));
        }
        Ok(())
    }
}

impl<T> Drop for Begun<T> {
    fn drop(&mut self) {
        let work = self.work.take();
        if self.process == process::id() {
            let _ = enter(|_| drop(work));
        } else {
            mem::forget(work);
        }
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every call under a [`Permit`] shares it. A fork and the exit take it to wait for those calls.
static CALLS: RwLock<()> = RwLock::new(());
static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();

thread_local! {
    /// Whether this thread is inside a call under a permit, and so cannot wait for such calls.
    static IS_CALLING: Cell<bool> = const { Cell::new(false) };
    static PAUSE: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

/// The time in which decoding threads may call into Python. Dropping it waits for the current call.
///
/// They read ahead, and outlive a read that stops early. A late call would move a file that its
/// owner has back, or abort an interpreter that is exiting.
pub struct Lease(Arc<Permit>);

pub struct Permit {
    is_valid: AtomicBool,
    /// Whether an `atexit` function took the lease, and so will end it before Python goes.
    outlasts_exit: bool,
    call: Mutex<()>,
}

impl Lease {
    pub fn new() -> Self {
        let outlasts_exit = EXITING_THREAD.get() == Some(&thread::current().id());
        Self(Arc::new(Permit { is_valid: true.into(), outlasts_exit, call: Mutex::new(()) }))
    }

    pub fn permit(&self) -> Arc<Permit> {
        self.0.clone()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.is_valid.store(false, Ordering::SeqCst);
        // The garbage collector may drop a lease during its own call.
        if !IS_CALLING.get() {
            Python::try_attach(|py| drop(self.0.call.lock_py_attached(py)));
        }
    }
}

impl Permit {
    pub fn call_back<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
        let _locks = ((!IS_CALLING.get()).then(|| CALLS.read()), self.call.lock());
        let has_expired = EXITING_THREAD.get().is_some() && !self.outlasts_exit;
        if has_expired || !self.is_valid.load(Ordering::SeqCst) {
            return Err(io::Error::other("the read has ended"));
        }
        let was_calling = IS_CALLING.replace(true);
        let outcome = call_back(work);
        IS_CALLING.set(was_calling);
        outcome
    }
}

/// Waits for the calls under permits, and holds back new ones. A child that was forked during one
/// would inherit the locks of the file object, and no thread to release them.
#[pyfunction]
fn pause_calls(py: Python) {
    if !IS_CALLING.get() {
        py.detach(|| PAUSE.set(CALLS.write().ok()));
    }
}

#[pyfunction]
fn resume_calls() {
    PAUSE.set(None);
}

#[pyfunction]
fn end_calls(py: Python) {
    EXITING_THREAD.get_or_init(|| thread::current().id());
    pause_calls(py);
    resume_calls();
}

/// Asks Python to tell us of forks and of its exit.
pub fn register_hooks(py: Python) -> PyResult<()> {
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(end_calls, py)?,))?;
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [
            ("before", wrap_pyfunction!(pause_calls, py)?),
            ("after_in_parent", wrap_pyfunction!(resume_calls, py)?),
            ("after_in_child", wrap_pyfunction!(resume_calls, py)?),
        ];
        register.call((), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}
