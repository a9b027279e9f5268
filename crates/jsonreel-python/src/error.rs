//! Errors as Python exceptions, and the way back for an exception that a callback raised.

use std::io;

use jsonreel_arrow::ErrorKind;
use pyo3::create_exception;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

create_exception!(jsonreel, Error, PyValueError, "Bad data or a bad option, with place and fix.");
create_exception!(jsonreel, DriftError, Error, "Data outside a sample that cannot be widened.");

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<jsonreel_arrow::Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, &error.into())))
    }
}

/// Calls into Python from any thread. An exception travels inside the I/O error, and
/// [`exception`] takes it out again.
pub fn call_back<T>(call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    let outcome = Python::try_attach(call).ok_or_else(|| io::Error::other("Python is exiting"))?;
    outcome.map_err(io::Error::other)
}

pub fn exception(py: Python, error: &jsonreel_arrow::Error) -> PyErr {
    let Some(cause) = error.io_error() else {
        return with_details(py, error).unwrap_or_else(|failure| failure);
    };
    match (cause.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()), cause.raw_os_error()) {
        (Some(raised), _) => raised.clone_ref(py),
        // Given a code, `OSError` picks its subclass, such as `PermissionError`.
        (_, Some(code)) if cfg!(unix) => {
            PyOSError::new_err((code, cause.to_string(), error.input().map(str::to_owned)))
        }
        _ => io::Error::new(cause.kind(), error.to_string()).into(),
    }
}

fn with_details(py: Python, error: &jsonreel_arrow::Error) -> PyResult<PyErr> {
    let raised = match error.kind() {
        ErrorKind::Drift => DriftError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    };
    let value = raised.value(py);
    value.setattr("kind", format!("{:?}", error.kind()))?;
    value.setattr("message", error.message())?;
    value.setattr("hint", error.hint())?;
    value.setattr("source", error.input())?;
    value.setattr("line", error.line())?;
    value.setattr("column", error.column())?;
    value.setattr("offset", error.offset())?;
    value.setattr("path", error.path())?;
    value.setattr("row", error.row())?;
    value.setattr("bad_line", error.bad_line())?;
    Ok(raised)
}
