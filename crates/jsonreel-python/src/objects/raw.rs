//! The calls of Python's stable ABI that make objects, without PyO3's large results.
//!
//! Each gives `None` if Python has raised an exception, which is then left pending.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

const LONGEST_WIDENED: usize = 512;

pub type Object<'py> = Bound<'py, PyAny>;

#[inline(always)]
pub fn integer(py: Python<'_>, value: i64) -> Option<Object<'_>> {
    // SAFETY: `py` proves that this thread has the GIL, and the call gives a new reference or null.
    unsafe { Bound::from_owned_ptr_or_opt(py, ffi::PyLong_FromLongLong(value)) }
}

#[inline(always)]
pub fn float(py: Python<'_>, value: f64) -> Option<Object<'_>> {
    // SAFETY: as in `integer`.
    unsafe { Bound::from_owned_ptr_or_opt(py, ffi::PyFloat_FromDouble(value)) }
}

#[inline(always)]
pub fn string<'py>(py: Python<'py>, text: &str) -> Option<Bound<'py, PyString>> {
    let starts_past_ascii = text.bytes().next().is_some_and(|first| !first.is_ascii());
    if starts_past_ascii && text.len() <= LONGEST_WIDENED && cfg!(unix) {
        return widened_string(py, text);
    }
    let (start, len) = (text.as_ptr().cast(), text.len() as isize);
    // SAFETY: as in `integer`. The call reads `len` bytes, and makes a string.
    unsafe {
        let string = ffi::PyUnicode_DecodeUTF8(start, len, std::ptr::null());
        Some(Bound::from_owned_ptr_or_opt(py, string)?.cast_into_unchecked())
    }
}

/// Python's decoder expects ASCII, and allocates three times for a text in another script.
#[inline(never)]
fn widened_string<'py>(py: Python<'py>, text: &str) -> Option<Bound<'py, PyString>> {
    let (mut wide, mut len) = ([MaybeUninit::uninit(); LONGEST_WIDENED], 0);
    for (slot, code_point) in wide.iter_mut().zip(text.chars()) {
        // On Unix, a `wchar_t` holds any code point.
        slot.write(code_point as _);
        len += 1;
    }
    // SAFETY: as in `integer`. The call reads the `len` slots that were written, and makes a string.
    unsafe {
        let string = ffi::PyUnicode_FromWideChar(wide[..len].assume_init_ref().as_ptr(), len as _);
        Some(Bound::from_owned_ptr_or_opt(py, string)?.cast_into_unchecked())
    }
}

/// A list of what `make` gives for each of the items.
#[inline(always)]
pub fn list<'py, T>(
    py: Python<'py>,
    mut items: impl ExactSizeIterator<Item = T>,
    mut make: impl FnMut(T) -> Option<Object<'py>>,
) -> Option<Object<'py>> {
    let len = items.len() as isize;
    // SAFETY: as in `integer`. The list is returned only once every slot is filled.
    let list = unsafe { Bound::from_owned_ptr_or_opt(py, ffi::PyList_New(len)) }?;
    for index in 0..len {
        let item = make(items.next()?)?;
        // SAFETY: the index is within the list, which takes over the reference.
        unsafe { ffi::PyList_SetItem(list.as_ptr(), index, item.into_ptr()) };
    }
    Some(list)
}

/// A copy of `template`, or else an empty dict.
#[inline(always)]
pub fn dict<'py>(py: Python<'py>, template: Option<&Py<PyDict>>) -> Option<Bound<'py, PyDict>> {
    // SAFETY: as in `integer`. The template is a dict, and so is the result.
    unsafe {
        let dict = template.map_or_else(|| ffi::PyDict_New(), |of| ffi::PyDict_Copy(of.as_ptr()));
        Some(Bound::from_owned_ptr_or_opt(py, dict)?.cast_into_unchecked())
    }
}

#[inline(always)]
pub fn set(dict: &Bound<PyDict>, key: &Py<PyString>, value: Object) -> Option<()> {
    // SAFETY: `dict` proves that this thread has the GIL, and all three objects are alive.
    (unsafe { ffi::PyDict_SetItem(dict.as_ptr(), key.as_ptr(), value.as_ptr()) } == 0).then_some(())
}

/// Holds the cycle collector back. JSON has no cycles, yet Python 3.11 would search the containers
/// for them again and again while they are being made.
pub struct CollectorPause<'py>(Option<Python<'py>>);

impl<'py> CollectorPause<'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Self {
        // SAFETY: this thread has the GIL.
        let was_enabled = unsafe { ffi::PyGC_Disable() } == 1;
        Self(was_enabled.then_some(py))
    }
}

impl Drop for CollectorPause<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.is_some() {
            // SAFETY: the token inside proves that this thread has the GIL.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}
