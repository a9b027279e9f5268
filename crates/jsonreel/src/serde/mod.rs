//! Reading and writing through serde, and what the two share.

pub mod de;
mod document;
mod error;
pub mod rows;
pub mod ser;

use std::cell::Cell;

use crate::error::{Error, ErrorKind, Result};

/// The name under which serde_json's `RawValue` passes its text through serde.
const RAW_VALUE: &str = "$serde_json::private::RawValue";
/// The same for its `Number`, if any crate of a program turns on `arbitrary_precision`.
const RAW_NUMBER: &str = "$serde_json::private::Number";

const NOT_A_KEY: &str = "key must be a string, a number or a boolean";

/// The most containers that may be open at once.
const MAX_DEPTH: usize = 128;
/// The depth from which the stack is measured too. One level of a struct with many fields can
/// take tens of kilobytes in a debug build.
const MEASURED_DEPTH: usize = 16;
/// The stack that the levels from there on may take: half of what a new thread has.
const STACK_BYTES: usize = 1 << 20;

/// Keeps serde's recursion off the end of the stack.
struct DepthGuard {
    depth: Cell<usize>,
    checked_from: usize,
    /// Where the stack stood at [`MEASURED_DEPTH`].
    stack_mark: Cell<usize>,
}

/// One open container. Dropping it closes it.
struct Nested<'a>(&'a Cell<usize>);

impl DepthGuard {
    #[inline]
    fn new() -> Self {
        DepthGuard { depth: Cell::new(0), checked_from: MEASURED_DEPTH, stack_mark: Cell::new(0) }
    }

    fn unlimited() -> Self {
        DepthGuard { checked_from: usize::MAX, ..DepthGuard::new() }
    }

    #[inline(always)]
    fn enter(&self) -> Result<Nested<'_>> {
        let depth = self.depth.get();
        if depth >= self.checked_from {
            self.check()?;
        }
        self.depth.set(depth + 1);
        Ok(Nested(&self.depth))
    }

    #[cold]
    #[inline(never)]
    fn check(&self) -> Result<()> {
        let depth = self.depth.get();
        let stack = std::ptr::from_ref(std::hint::black_box(&depth)).addr();
        if depth == MEASURED_DEPTH {
            self.stack_mark.set(stack);
        }
        if depth < MAX_DEPTH && stack.abs_diff(self.stack_mark.get()) <= STACK_BYTES {
            return Ok(());
        }
        let message = format!("recursion limit exceeded: more than {depth} levels of nesting");
        Err(Error::new(ErrorKind::DepthLimit, message))
    }
}

impl Drop for Nested<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}
