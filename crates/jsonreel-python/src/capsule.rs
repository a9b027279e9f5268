//! Arrow's PyCapsule interface: C data structures in named capsules, whose buffers are shared.
//!
//! A consumer moves the structure out and marks the original as released, so dropping a capsule
//! frees exactly what nobody took.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, RecordBatchReader, StructArray};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::OrRaise;

const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";

pub type Capsule<'py> = Bound<'py, PyCapsule>;

pub fn export_schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Capsule<'py>> {
    PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(schema).or_raise()?, SCHEMA)
}

pub fn export_array<'py>(py: Python<'py>, batch: RecordBatch) -> PyResult<Capsule<'py>> {
    PyCapsule::new_with_value(py, FFI_ArrowArray::new(&StructArray::from(batch).into_data()), ARRAY)
}

pub fn export_stream(
    py: Python<'_>,
    batches: impl RecordBatchReader + Send + 'static,
) -> PyResult<Capsule<'_>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
}

/// The `Schema` or `Field` that `object` describes.
pub fn import_schema<T>(object: &Bound<PyAny>, expected: &str) -> PyResult<T>
where
    T: for<'a> TryFrom<&'a FFI_ArrowSchema, Error = ArrowError>,
{
    let Some(export) = object.getattr_opt("__arrow_c_schema__")? else {
        return Err(PyTypeError::new_err(format!("expected {expected}, not {object:?}")));
    };
    let capsule: Capsule = export.call0()?.cast_into()?;
    let pointer = capsule.pointer_checked(Some(SCHEMA))?.cast::<FFI_ArrowSchema>();
    // SAFETY: by the interface, a capsule of this name holds an `ArrowSchema` while it lives,
    // and `capsule` outlives the borrow.
    T::try_from(unsafe { pointer.as_ref() }).or_raise()
}

/// Another library's batches. arrow-rs has such a reader, but it refuses Polars' null arrays.
pub struct ImportedStream {
    stream: FFI_ArrowArrayStream,
    pub schema: SchemaRef,
}

impl ImportedStream {
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        let capsule: Capsule = object.call_method0("__arrow_c_stream__")?.cast_into()?;
        let pointer = capsule.pointer_checked(Some(STREAM))?.cast();
        // SAFETY: by the interface, a capsule of this name holds an `ArrowArrayStream` that its
        // one consumer may move out, and this capsule was made for us.
        let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr()) };
        let mut schema = FFI_ArrowSchema::empty();
        fill(&mut stream, FFI_ArrowArrayStream::get_schema, &mut schema).or_raise()?;
        Ok(Self { stream, schema: Schema::try_from(&schema).or_raise()?.into() })
    }

    pub fn next(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let mut array = FFI_ArrowArray::empty();
        fill(&mut self.stream, FFI_ArrowArrayStream::get_next, &mut array)?;
        if array.is_released() {
            return Ok(None);
        }
        let row_type = DataType::Struct(self.schema.fields().clone());
        // SAFETY: the producer has just given us this `ArrowArray`, of the stream's type.
        let rows = unsafe {
            forget_null_buffers((&raw mut array).cast());
            from_ffi_and_data_type(array, row_type)?
        };
        let (_, columns, nulls) = StructArray::from(rows).into_parts();
        if nulls.is_some_and(|nulls| nulls.null_count() > 0) {
            return Err(ArrowError::InvalidArgumentError("a whole row is null".into()));
        }
        RecordBatch::try_new(self.schema.clone(), columns).map(Some)
    }
}

type Callback<T> = unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int;

/// Has the producer write a schema or an array over the empty `out`.
fn fill<T>(
    stream: &mut FFI_ArrowArrayStream,
    pick: fn(&FFI_ArrowArrayStream) -> Option<Callback<T>>,
    out: &mut T,
) -> Result<(), ArrowError> {
    let (Some(get), Some(explain), Some(_)) =
        (pick(stream), stream.get_last_error(), stream.release())
    else {
        return Err(ArrowError::CDataInterface("the stream has been released".into()));
    };
    // SAFETY: the stream is live and these are its callbacks. After a failure its explanation is
    // null or a C string, which lasts until the next call.
    let reason = unsafe {
        if get(stream, out) == 0 {
            return Ok(());
        }
        explain(stream).as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned())
    };
    Err(ArrowError::CDataInterface(reason.unwrap_or_else(|| "the stream failed".into())))
}

/// The start of C's `struct ArrowArray`, whose fields arrow-rs keeps private.
#[repr(C)]
struct ArrayHead {
    length_null_count_and_offset: [i64; 3],
    n_buffers: i64,
    n_children: i64,
    buffers: *const c_void,
    children: *const *mut ArrayHead,
}

/// A null array has no buffers, but Polars gives it one. No other childless array has just one,
/// except a struct without fields, which no format has.
///
/// # Safety
///
/// `array` must point to a live `ArrowArray` that the caller owns.
unsafe fn forget_null_buffers(array: *mut ArrayHead) {
    // SAFETY: the caller owns the array, and with it its `n_children` children.
    unsafe {
        if ((*array).n_buffers, (*array).n_children) == (1, 0) {
            (*array).n_buffers = 0;
        }
        for child in 0..(*array).n_children as usize {
            forget_null_buffers(*(*array).children.add(child));
        }
    }
}
