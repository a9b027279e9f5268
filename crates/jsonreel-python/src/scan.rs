//! `jsonreel.Scan`: batches that are decoded as they are asked for.

use std::io;
use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use jsonreel_arrow::Batches;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::capsule::{self, Capsule};
use crate::error::{OrRaise, call_back};
use crate::format::Format;
use crate::source::{Pass, Source};
use crate::table::Batch;

/// A table that streams. Each loop over it, and each library given it, starts at the first row.
#[pyclass(frozen, module = "jsonreel")]
pub struct Scan {
    source: Source,
    pub format: jsonreel_arrow::Format,
}

/// Sniffs `source` now, so that every pass has the same format.
#[pyfunction]
pub fn scan(py: Python, source: &Source) -> PyResult<Scan> {
    let Format(format) = source.sniff(py)?;
    Ok(Scan { source: source.with_format(format.clone()), format })
}

#[pymethods]
impl Scan {
    /// The format of every batch.
    #[getter]
    fn format(&self) -> Format {
        Format(self.format.clone())
    }

    fn __repr__(&self) -> String {
        format!("jsonreel.Scan\n{}", self.format().__repr__())
    }

    fn __iter__(&self) -> PyResult<ScanIterator> {
        Ok(ScanIterator(Mutex::new(self.start()?)))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        capsule::export_schema(py, &self.format.schema())
    }

    #[pyo3(signature = (requested_schema=None))]
    #[expect(unused_variables)]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        let mut reading = self.start()?;
        // Only by attaching can we give up a GIL that the consumer may be holding.
        let batches = std::iter::from_fn(move || {
            let next = call_back(|py| Ok(reading.next(py).map_err(|raised| to_text(py, &raised))));
            next.unwrap_or_else(|exiting| Err(exiting.into())).transpose()
        });
        capsule::export_stream(py, RecordBatchIterator::new(batches, self.format.schema()))
    }
}

impl Scan {
    /// Starts a pass, which reads nothing until its first batch is wanted.
    pub fn start(&self) -> PyResult<Reading> {
        let (source, pass) = self.source.start();
        Ok(Reading(Some((source.batches().or_raise()?, pass))))
    }
}

/// Arrow's C stream carries an error as a C string.
fn to_text(py: Python, raised: &PyErr) -> ArrowError {
    // The consumer will raise an error of its own, which `except Exception` would swallow.
    if raised.is_instance_of::<PyKeyboardInterrupt>(py) {
        let _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
    }
    ArrowError::ExternalError(io::Error::other(raised.to_string().replace('\0', "\\0")).into())
}

/// One pass over a scan. It lets go of its inputs at the end or at an error.
pub struct Reading(Option<(Batches, Pass)>);

impl Reading {
    pub fn next(&mut self, py: Python) -> PyResult<Option<RecordBatch>> {
        let Some((batches, pass)) = &mut self.0 else { return Ok(None) };
        let next = pass.run(py, || batches.next_batch());
        if !matches!(next, Ok(Some(_))) {
            self.0 = None;
        }
        next
    }
}

#[pyclass(frozen, module = "jsonreel._native")]
struct ScanIterator(Mutex<Reading>);

#[pymethods]
impl ScanIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Batch>> {
        let mut reading = self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        Ok(reading.next(py)?.map(Batch))
    }
}
