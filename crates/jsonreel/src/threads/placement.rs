//! Getting a new thread onto a processor of its own.
//!
//! Linux, above all in a virtual machine, may start a thread beside its parent and leave both there
//! for longer than a whole job takes.

/// The processor that a thread was started from.
#[derive(Clone, Copy)]
pub(super) struct Birthplace(#[cfg(target_os = "linux")] usize);

impl Birthplace {
    pub(super) fn here() -> Self {
        Birthplace(
            #[cfg(target_os = "linux")]
            rustix::thread::sched_getcpu(),
        )
    }

    /// Moves the calling thread elsewhere, if it may. After that the system is free to move it.
    pub(super) fn leave(self) {
        #[cfg(target_os = "linux")]
        if self.0 == Birthplace::here().0
            && let Ok(allowed) = rustix::thread::sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            _ = rustix::thread::sched_setaffinity(None, &others);
            _ = rustix::thread::sched_setaffinity(None, &allowed);
        }
    }
}
