//! What reading gives: a `Table` in memory, or a `Scan` whose `Batch`es are decoded on demand.

use std::sync::{Mutex, PoisonError};
use std::{io, panic};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use jsonreel_arrow::{Batches, Note};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::capsule::{self, Capsule};
use crate::error::{OrRaise, advice, warn};
use crate::format::Format;
use crate::interpreter::{Begun, enter, raise_later};
use crate::source::{Pass, Reserved, Source};

#[pyfunction]
pub fn read_table(py: Python, source: &Source) -> PyResult<Table> {
    let (reading, pass) = source.start();
    let table = pass.run(py, || reading.read_table())?;
    advice(&table.format.notes()).try_for_each(|advice| warn(py, advice))?;
    pass.finish(py).map(|()| Table(table, source.reserved().by_name()))
}

/// Sniffs `source` now, so that every pass has the same format.
#[pyfunction]
pub fn scan(py: Python, source: &Source) -> PyResult<Scan> {
    let (format, mut source) = (source.settle(py)?, source.clone());
    // Where an array was cut off is known only at the end of a pass.
    let notes = Vec::from_iter(format.notes().into_iter().filter(|note| !is_cut_off(note)));
    advice(&notes).try_for_each(|advice| warn(py, advice))?;
    source.options.schema = Some(format.clone());
    Ok(Scan { source, format })
}

fn is_cut_off(note: &Note) -> bool {
    matches!(note, Note::CutOff { .. })
}

/// A whole table, for `pyarrow.table`, `polars.DataFrame` or DuckDB to take without a copy.
#[pyclass(frozen, module = "jsonreel")]
pub struct Table(jsonreel_arrow::Table, pub Reserved);

// The interface lets a producer ignore `requested_schema`; the consumer then casts.
#[pymethods]
#[expect(unused_variables)]
impl Table {
    /// The format that was read, after any widening.
    #[getter]
    fn format(&self) -> Format {
        Format(self.0.format.clone())
    }

    /// The table as a `pyarrow.Table`, without a copy.
    fn to_pyarrow<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("pyarrow")?.call_method1("table", (this,))
    }

    /// The table as a `polars.DataFrame`.
    fn to_polars<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("polars")?.call_method1("DataFrame", (this,))
    }

    /// The table as a `pandas.DataFrame`, with exact integers beside nulls and mixed types as objects.
    fn to_pandas<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("jsonreel._frames")?.call_method1("to_pandas", (Self::to_pyarrow(this)?,))
    }

    /// The first rows, for a notebook.
    fn _repr_html_(&self) -> PyResult<String> {
        crate::notebook::html(&self.0).or_raise()
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    fn __repr__(&self) -> String {
        format!("jsonreel.Table\nrows: {}\n{}", self.0.num_rows(), self.format().__repr__())
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        capsule::export_schema(py, &self.0.schema())
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        let batches = self.0.batches.clone().into_iter().map(Ok);
        capsule::export_stream(py, RecordBatchIterator::new(batches, self.0.schema()))
    }
}

/// The rows of about 1 MiB of input, for `pyarrow.record_batch`, `polars.DataFrame` or DuckDB.
#[pyclass(frozen, module = "jsonreel")]
pub struct Batch(pub RecordBatch);

#[pymethods]
#[expect(unused_variables)]
impl Batch {
    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    fn __repr__(&self) -> String {
        format!("jsonreel.Batch(rows={}, columns={})", self.0.num_rows(), self.0.num_columns())
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        let schema = capsule::export_schema(py, self.0.schema_ref())?;
        Ok((schema, capsule::export_array(py, self.0.clone())?))
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        capsule::export_stream(py, RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema()))
    }
}

/// A table that streams. Each loop over it, and each library given it, starts at the first row.
#[pyclass(frozen, module = "jsonreel")]
pub struct Scan {
    pub source: Source,
    pub format: jsonreel_arrow::Format,
}

#[pymethods]
#[expect(unused_variables)]
impl Scan {
    /// The format of every batch.
    #[getter]
    fn format(&self) -> Format {
        Format(self.format.clone())
    }

    fn __repr__(&self) -> String {
        format!("jsonreel.Scan\n{}", self.format().__repr__())
    }

    /// Starts a pass, which reads nothing until its first batch is wanted.
    pub fn __iter__(&self) -> PyResult<ScanIterator> {
        let (source, pass) = self.source.start();
        Ok(ScanIterator(Mutex::new(Begun::new((source.batches().or_raise()?, pass)))))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        capsule::export_schema(py, &self.format.schema())
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        capsule::export_stream(py, RecordBatchIterator::new(self.__iter__()?, self.format.schema()))
    }
}

/// One pass over a scan. It lets go of its inputs at the end or at an error.
#[pyclass(frozen, module = "jsonreel._native")]
pub struct ScanIterator(Mutex<Begun<(Batches, Pass)>>);

#[pymethods]
impl ScanIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    pub fn __next__(&self, py: Python) -> PyResult<Option<Batch>> {
        let mut begun = self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        begun.check_process()?;
        let reading = &mut begun.work;
        let Some((mut batches, pass)) = reading.take() else { return Ok(None) };
        let Some(batch) = pass.run(py, || batches.next_batch())? else {
            let notes = Vec::from_iter(batches.format().notes().into_iter().filter(is_cut_off));
            advice(&notes).try_for_each(|advice| warn(py, advice))?;
            return pass.finish(py).map(|()| None);
        };
        *reading = Some((batches, pass));
        Ok(Some(Batch(batch)))
    }
}

/// For another library, which may call on any thread, with or without the GIL.
impl Iterator for ScanIterator {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = || enter(|py| self.__next__(py).map_err(|raised| to_text(py, raised)))?;
        // A panic that reached C would end the process.
        let next = panic::catch_unwind(panic::AssertUnwindSafe(next));
        let next = next.unwrap_or_else(|_| Err(io::Error::other("jsonreel panicked").into()));
        next.map(|batch| batch.map(|Batch(rows)| rows)).transpose()
    }
}

/// Arrow's C stream carries an error as a C string.
fn to_text(py: Python, raised: PyErr) -> ArrowError {
    let text = raised.to_string().replace('\0', "\\0");
    // The library will raise an error of its own, which `except Exception` would swallow.
    if !raised.is_instance_of::<PyException>(py) {
        raise_later(raised);
    }
    ArrowError::ExternalError(io::Error::other(text).into())
}
