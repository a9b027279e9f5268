//! sonic-rs behind a C interface.
//!
//! sonic-rs fixes its instruction set when it is compiled. As a separate library it can be built
//! with `target-cpu=native` and still be timed in one process with code built with default flags.

#![allow(unsafe_code)]

use std::hint::black_box;

use sonic_rs::{JsonNumberTrait, Value, ValueRef};

#[allow(dead_code)]
#[path = "../../src/fold.rs"]
mod fold;
mod typed;

use fold::{Digest, Fold};

/// Parses a document and returns whether it is valid. Stores its digest if given a place for it.
///
/// # Safety
///
/// `text` points to `len` readable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sonic_parse(text: *const u8, len: usize, out: Option<&mut u64>) -> bool {
    // SAFETY: the caller's promise.
    let text = unsafe { std::slice::from_raw_parts(text, len) };
    let Ok(root) = sonic_rs::from_slice::<Value>(text) else { return false };
    if let Some(out) = out {
        *out = digest(&root);
    }
    black_box(&root);
    true
}

fn digest(value: &Value) -> u64 {
    match value.as_ref() {
        ValueRef::Null => fold::NULL,
        ValueRef::Bool(value) => fold::boolean(value),
        ValueRef::Number(number) => fold::number(number.as_u64(), number.as_i64(), number.as_f64()),
        ValueRef::String(text) => Digest::string(text.as_bytes()),
        ValueRef::Array(array) => Digest::array(array.iter().map(digest)),
        ValueRef::Object(object) => {
            Digest::object(object.iter().map(|(key, value)| (key.as_bytes(), digest(value))))
        }
    }
}
