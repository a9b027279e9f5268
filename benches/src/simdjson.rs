//! simdjson, through the shim in `simdjson.cpp`.
//!
//! It is built in when `SIMDJSON_DIR` names a folder with simdjson's `include` and `lib`.
//! Otherwise [`Simdjson::new`] returns `None`, so callers need no conditional compilation.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use crate::{Memory, Text};

/// What to tell the user when simdjson is not built in.
pub const MISSING: &str =
    "simdjson was left out: set SIMDJSON_DIR to the folder that holds its `include` and `lib`.";

/// What simdjson does with a text, and the number it answers with. All run on one thread.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Task {
    /// Builds a DOM and answers 0.
    Parse,
    /// Builds a DOM and folds it with [`Digest`](crate::fold::Digest).
    Digest,
    /// Builds a DOM and folds it with [`Sum`](crate::fold::Sum).
    Sum,
    /// Builds a DOM of tweets and digests the sorted, distinct ids of their authors.
    UserIds,
    /// The same through On-Demand, which does not validate what it skips.
    UserIdsOnDemand,
    /// Counts values with `parse_many`.
    CountMany,
    /// Digests the values of `parse_many` as if they were the elements of one array.
    DigestMany,
    /// Sums the values of `parse_many` as if they were the elements of one array.
    SumMany,
    /// Removes whitespace without validating, and answers the length of the output.
    StripWhitespace,
    /// Builds a DOM, writes it minified, and answers the length of the output.
    Minify,
    /// Builds a DOM, writes it indented, and answers the length of the output.
    Prettify,
}

struct Shim {
    new: unsafe extern "C" fn(*const u8, usize, bool) -> Option<NonNull<c_void>>,
    free: unsafe extern "C" fn(NonNull<c_void>),
    version: unsafe extern "C" fn() -> *const c_char,
    kernel: unsafe extern "C" fn(NonNull<c_void>) -> *const c_char,
    output: unsafe extern "C" fn(NonNull<c_void>) -> *const u8,
    run: unsafe extern "C" fn(NonNull<c_void>, Task, *const u8, usize, &mut u64) -> bool,
}

#[cfg(not(simdjson))]
const SHIM: Option<&Shim> = None;

#[cfg(simdjson)]
const SHIM: Option<&Shim> = {
    unsafe extern "C" {
        fn shim_new(name: *const u8, len: usize, reuse: bool) -> Option<NonNull<c_void>>;
        fn shim_free(parser: NonNull<c_void>);
        fn shim_version() -> *const c_char;
        fn shim_kernel(parser: NonNull<c_void>) -> *const c_char;
        fn shim_output(parser: NonNull<c_void>) -> *const u8;
        fn shim_run(
            parser: NonNull<c_void>,
            task: Task,
            text: *const u8,
            len: usize,
            answer: &mut u64,
        ) -> bool;
    }
    Some(&Shim {
        new: shim_new,
        free: shim_free,
        version: shim_version,
        kernel: shim_kernel,
        output: shim_output,
        run: shim_run,
    })
};

/// A simdjson parser.
pub struct Simdjson {
    shim: &'static Shim,
    parser: NonNull<c_void>,
    output_len: usize,
}

impl Simdjson {
    /// A parser on the kernel that simdjson chooses, or `None` if simdjson is not built in.
    pub fn new(memory: Memory) -> Option<Self> {
        Self::with_kernel("", memory)
    }

    /// A parser on a named kernel (`haswell` is AVX2), or `None` if that cannot run here.
    pub fn with_kernel(name: &str, memory: Memory) -> Option<Self> {
        let shim = SHIM?;
        // SAFETY: the pointer and the length describe `name`.
        let parser = unsafe { (shim.new)(name.as_ptr(), name.len(), memory == Memory::Reused) }?;
        Some(Self { shim, parser, output_len: 0 })
    }

    /// Performs a task and returns its answer, or `None` if simdjson refuses the text.
    pub fn run(&mut self, task: Task, text: &Text) -> Option<u64> {
        let mut answer = 0;
        let padded = text.padded().as_ptr();
        // SAFETY: the parser lives until `drop`, and `Text` has the padding that simdjson reads.
        let valid = unsafe { (self.shim.run)(self.parser, task, padded, text.len(), &mut answer) };
        let wrote = valid && matches!(task, Task::StripWhitespace | Task::Minify | Task::Prettify);
        self.output_len = if wrote { answer as usize } else { 0 };
        valid.then_some(answer)
    }

    /// What the last task wrote.
    pub fn output(&self) -> &[u8] {
        // SAFETY: the last task wrote `output_len` bytes, which stay until the next `run`.
        unsafe { std::slice::from_raw_parts((self.shim.output)(self.parser), self.output_len) }
    }

    /// The version and the kernel, as in `simdjson 4.6.11 (haswell)`.
    pub fn describe(&self) -> String {
        // SAFETY: both are C strings that live as long as the parser.
        let [version, kernel] = unsafe {
            [(self.shim.version)(), (self.shim.kernel)(self.parser)].map(|s| CStr::from_ptr(s))
        };
        format!("simdjson {} ({})", version.to_string_lossy(), kernel.to_string_lossy())
    }
}

impl Drop for Simdjson {
    fn drop(&mut self) {
        // SAFETY: the parser came from the shim and is not used again.
        unsafe { (self.shim.free)(self.parser) }
    }
}

#[cfg(all(test, simdjson))]
mod tests {
    use super::*;

    fn run(task: Task, text: &str) -> (Option<u64>, String) {
        let mut parser = Simdjson::new(Memory::Reused).unwrap();
        let answer = parser.run(task, &Text::new(text));
        (answer, String::from_utf8(parser.output().to_vec()).unwrap())
    }

    #[test]
    fn many_values_fold_as_one_array() {
        let (lines, array) = ("{\"a\":1}\n[2.5,\"b\"]\n", r#"[{"a":1},[2.5,"b"]]"#);
        assert_eq!(run(Task::CountMany, lines).0, Some(2));
        assert_eq!(run(Task::DigestMany, lines), run(Task::Digest, array));
        assert_eq!(run(Task::SumMany, lines), run(Task::Sum, array));
        assert_eq!(run(Task::CountMany, "[1]\n[2").0, None);
    }

    #[test]
    fn writes_text() {
        assert_eq!(run(Task::StripWhitespace, "[ 1 , 2 ]").1, "[1,2]");
        assert_eq!(run(Task::Minify, "[ 1 , 2 ]").1, "[1,2]");
        assert_eq!(run(Task::Prettify, "[1]").1.trim_end(), "[\n    1\n]");
        assert_eq!(run(Task::Minify, "[1,]"), (None, String::new()));
    }
}
