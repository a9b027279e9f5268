//! Halves of surrogate pairs, which `json.loads` keeps and no Rust string can hold.
//!
//! The engine reads a mended copy of such a text. Python's own decoder then makes each match from
//! the same bytes of the original.

use jsonreel::Cursor;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyList};

use crate::objects::Object;

/// A copy with U+FFFD for each half, escaped or not, if there is one. It has the same length.
#[cold]
pub fn mended(text: &[u8]) -> Option<Vec<u8>> {
    let unit = |text: &[u8]| {
        let digits = text.strip_prefix(br"\u")?.get(..4)?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut copy, mut at) = (text.to_vec(), 0);
    while let rest @ [_, ..] = &mut copy[at..] {
        let replace = |rest: &mut [u8], with: &str| {
            rest[..with.len()].copy_from_slice(with.as_bytes());
            with.len()
        };
        at += match (unit(rest), &*rest) {
            (Some(0xD800..0xDC00), _) if matches!(unit(&rest[6..]), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => replace(rest, r"\ufffd"),
            (_, [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..]) => replace(rest, "\u{fffd}"),
            (_, [b'\\', b'\\', ..]) => 2,
            _ => 1,
        };
    }
    (copy != text).then_some(copy)
}

/// A list of the objects for `values`, which are in the mended copy of `original`.
#[cold]
pub fn build_list<'py>(
    py: Python<'py>,
    values: &[Cursor],
    original: &[u8],
    decimal: bool,
) -> PyResult<Object<'py>> {
    let loads = py.import("json")?.getattr(intern!(py, "loads"))?;
    let parse_float =
        decimal.then(|| py.import("decimal")?.getattr(intern!(py, "Decimal"))).transpose()?;
    let options = [("parse_float", parse_float)].into_py_dict(py)?;
    let build = |value: &Cursor| {
        let text = &original[value.span().start as usize..value.span().end as usize];
        loads.call((PyBytes::new(py, text),), Some(&options))
    };
    Ok(PyList::new(py, values.iter().map(build).collect::<PyResult<Vec<_>>>()?)?.into_any())
}
