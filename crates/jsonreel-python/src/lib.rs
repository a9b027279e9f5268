//! The native half of the `jsonreel` wheel: Python objects from the engine, and the tables of
//! `jsonreel-arrow` behind Arrow's PyCapsule interface.
//!
//! The functions that users call are in `python/jsonreel`, and `_native.pyi` types this module.

mod capsule;
mod error;
mod format;
mod input;
mod interpreter;
mod items;
mod loads;
mod notebook;
mod objects;
mod rejects;
mod source;
mod surrogates;
mod table;
mod write;

use pyo3::prelude::*;

/// A table is mostly fresh memory, and huge pages spare it most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        format::{Format, merge_inferences},
        input::{Input, list_files},
        items::Items,
        loads::loads,
        source::{Source, filter_keys},
        table::{Batch, Scan, Table, read_table, scan},
        write::write,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::interpreter::register_hooks(module.py())
    }
}
