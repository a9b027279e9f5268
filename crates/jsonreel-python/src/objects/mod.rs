//! Turns a cursor into the objects that `json.loads` makes of the same text.

mod keys;
mod raw;

use std::cell::{Cell, OnceCell};

use jsonreel::{Cursor, Elements, Members, Value};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyType};

use self::keys::{Keys, LentKeys};
pub use self::raw::Object;

/// Why a value has not become an object.
pub struct Unbuilt {
    pub cause: PyErr,
    /// The offset of the number that Python refused, if that was it.
    pub number_at: Option<u64>,
}

/// The object for `value`. With `decimal`, a number with a fraction or an exponent is a `Decimal`.
#[inline]
pub fn build<'py>(py: Python<'py>, value: Cursor, decimal: bool) -> Result<Object<'py>, Unbuilt> {
    Builder::run(py, decimal, |builder| builder.value(value))
}

/// A list of the objects for `values`.
#[inline]
pub fn build_list<'py>(
    py: Python<'py>,
    values: &[Cursor],
    decimal: bool,
) -> Result<Object<'py>, Unbuilt> {
    Builder::run(py, decimal, |builder| raw::list(py, values.iter(), |&v| builder.value(v)))
}

/// Its methods give `None` if Python has raised an exception. They recurse, as deep as the parser's
/// limit on nesting allows.
struct Builder<'py> {
    py: Python<'py>,
    /// The first object takes them, so a few scalars need no lock.
    keys: OnceCell<LentKeys>,
    decimal: bool,
    number_at: Cell<Option<u64>>,
}

impl<'py> Builder<'py> {
    #[inline(always)]
    fn run(
        py: Python<'py>,
        decimal: bool,
        work: impl FnOnce(&Builder<'py>) -> Option<Object<'py>>,
    ) -> Result<Object<'py>, Unbuilt> {
        let builder = Builder { py, keys: OnceCell::new(), decimal, number_at: Cell::new(None) };
        let _pause = raw::CollectorPause::new(py);
        work(&builder)
            .ok_or_else(|| Unbuilt { cause: PyErr::fetch(py), number_at: builder.number_at.get() })
    }

    #[inline(always)]
    fn value(&self, value: Cursor) -> Option<Object<'py>> {
        let py = self.py;
        match value.value() {
            Value::String(text) => raw::string(py, text).map(Bound::into_any),
            Value::Array(elements) => self.list(elements),
            Value::Object(members) => self.dict(members),
            Value::Null => Some(py.None().into_bound(py)),
            Value::Bool(value) => Some(PyBool::new(py, value).to_owned().into_any()),
            Value::I64(value) => raw::integer(py, value),
            Value::U64(value) => Some(PyInt::new(py, value).into_any()),
            Value::F64(float) if !self.decimal && !value.is_integer() => raw::float(py, float),
            Value::F64(_) | Value::BigNumber(_) => self.number_from_text(value),
        }
    }

    #[inline(never)]
    fn list(&self, elements: Elements) -> Option<Object<'py>> {
        raw::list(self.py, elements, |element| self.value(element))
    }

    #[inline(never)]
    fn dict(&self, members: Members) -> Option<Object<'py>> {
        let keys = self.keys.get_or_init(LentKeys::take).get();
        let Some(template) = keys.template(self.py, &members) else {
            return self.dict_key_by_key(members, keys);
        };
        let dict = raw::dict(self.py, Some(&template.dict))?;
        for (entry, (_, value)) in template.entries.iter().zip(members) {
            if !entry.has(&value.value()) {
                raw::set(&dict, entry.key.as_py_str(), self.value(value)?)?;
            }
        }
        Some(dict.into_any())
    }

    #[inline(never)]
    fn dict_key_by_key(&self, members: Members, keys: &Keys) -> Option<Object<'py>> {
        let dict = raw::dict(self.py, None)?;
        for (key, value) in members {
            let value = self.value(value)?;
            keys.with_key(self.py, key, |key| raw::set(&dict, key, value))?;
        }
        Some(dict.into_any())
    }

    /// Python reads `-0`, integers past 64 bits, `1e999` and NaN. So its limit on digits applies.
    #[inline(never)]
    fn number_from_text(&self, number: Cursor) -> Option<Object<'py>> {
        static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (py, text) = (self.py, number.source());
        let made = if number.is_integer() {
            py.get_type::<PyInt>().call1((text,))
        } else if self.decimal && text.ends_with(|last: char| last.is_ascii_digit()) {
            DECIMAL.import(py, "decimal", "Decimal").and_then(|decimal| decimal.call1((text,)))
        } else {
            py.get_type::<PyFloat>().call1((text,))
        };
        made.inspect_err(|cause| {
            let is_refusal = cause.is_instance_of::<PyException>(py);
            self.number_at.set(is_refusal.then(|| number.span().start));
        })
        .map_err(|refusal| refusal.restore(py))
        .ok()
    }
}
