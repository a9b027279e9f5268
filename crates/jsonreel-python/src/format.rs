//! `jsonreel.Format`, and the other ways in which Python states a format or a type.

use std::path::PathBuf;

use arrow_schema::{Field, Schema};
use jsonreel_arrow::{ColumnType, Framing, Inference};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::capsule::{self, Capsule};
use crate::error::{OrRaise, advice, file_exception};

/// How a text is read as a table: a framing, and named, typed columns.
#[pyclass(frozen, module = "jsonreel")]
pub struct Format(pub jsonreel_arrow::Format);

#[pymethods]
impl Format {
    /// "lines", "array", "concatenated", "columns", "split", or the pointer or query of the rows.
    #[getter]
    fn framing(&self) -> String {
        self.0.framing().to_string()
    }

    /// Each column's name and type, in order.
    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = self.0.columns().iter();
        columns.map(|column| (column.name(), column.column_type().to_string())).into_py_dict(py)
    }

    /// How many rows were sniffed, or None if the format was stated.
    #[getter]
    fn rows_sampled(&self) -> Option<u64> {
        self.0.rows_sampled()
    }

    /// The format as versioned JSON, to keep and edit.
    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// Loads what `to_json` or `jsonreel schema` saved.
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        jsonreel_arrow::Format::from_json(text).map(Self).or_raise()
    }

    /// The sniffed format of a result of `Source.infer` or `merge_inferences`.
    #[staticmethod]
    fn _from_inference(inference: &str) -> PyResult<Self> {
        Inference::from_json(inference).and_then(|rows| rows.format()).map(Self).or_raise()
    }

    /// What `read_table` warns of.
    #[getter]
    fn _advice(&self) -> Vec<String> {
        advice(&self.0.notes()).collect()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        capsule::export_schema(py, &self.0.schema())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json(),)))
    }

    pub fn __repr__(&self) -> String {
        advice(&self.0.notes()).fold(self.0.to_string(), |text, advice| text + "\n" + &advice)
    }
}

/// Merges results of `Source.infer`, given in the order of their rows.
#[pyfunction]
pub fn merge_inferences(parts: Vec<String>) -> PyResult<String> {
    let mut whole = Inference::default();
    for part in parts {
        whole.merge(Inference::from_json(part).or_raise()?);
    }
    Ok(whole.to_json())
}

/// A `Format`, the path of a saved one, or any Arrow schema.
pub fn extract_format(schema: &Bound<PyAny>) -> PyResult<jsonreel_arrow::Format> {
    if let Ok(format) = schema.cast::<Format>() {
        return Ok(format.get().0.clone());
    }
    if let Ok(path) = schema.extract::<PathBuf>() {
        let text = std::fs::read_to_string(&path).map_err(|error| file_exception(&error, &path))?;
        return jsonreel_arrow::Format::from_json(&text).or_raise();
    }
    let schema: Schema = capsule::import_schema(schema, "a Format, its path or an Arrow schema")?;
    jsonreel_arrow::Format::from_schema(Framing::Lines, &schema).or_raise()
}

/// Text such as "list<int64>", or any Arrow type.
pub fn extract_type(column_type: &Bound<PyAny>) -> PyResult<ColumnType> {
    if let Ok(text) = column_type.extract::<&str>() {
        return text.parse().or_raise();
    }
    let field: Field = capsule::import_schema(column_type, "a type's name or an Arrow type")?;
    ColumnType::from_arrow(&field).or_raise()
}
