//! `jsonreel.Table` and `jsonreel.Batch`: rows in memory.

use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;

use crate::capsule::{self, Capsule};
use crate::format::Format;

/// A whole table, for `pyarrow.table`, `polars.DataFrame` or DuckDB to take without a copy.
#[pyclass(frozen, module = "jsonreel")]
pub struct Table(pub jsonreel_arrow::Table);

// The interface lets a producer ignore `requested_schema`; the consumer then casts.
#[pymethods]
#[expect(unused_variables)]
impl Table {
    /// The format that was read, after any widening.
    #[getter]
    fn format(&self) -> Format {
        Format(self.0.format.clone())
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
