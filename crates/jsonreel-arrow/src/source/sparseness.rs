//! Keeps a little text from asking for a huge table, as Arrow gives a null the room of a value.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{MAX_NULLS_PER_VALUE, MAX_TABLE_NULLS};

/// The cells of the batches so far, at every depth.
#[derive(Default)]
pub(super) struct Sparseness {
    nulls: u64,
    values: u64,
}

impl Sparseness {
    /// Counts `batch`, and fails if the table is then past the limit.
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        self.values += batch.num_rows() as u64;
        batch.columns().iter().for_each(|column| self.count(column.as_ref()));
        if self.nulls <= MAX_TABLE_NULLS.max(self.values * MAX_NULLS_PER_VALUE) {
            return Ok(());
        }
        let message = format!(
            "the table is too sparse to hold in memory: it has over {MAX_TABLE_NULLS} nulls, \
             and over {MAX_NULLS_PER_VALUE} for each value"
        );
        Err(Error::new(ErrorKind::Limit, message)
            .with_hint("name the columns to read, or read it batch by batch"))
    }

    fn count(&mut self, array: &dyn Array) {
        self.nulls += array.null_count() as u64;
        self.values += (array.len() - array.null_count()) as u64;
        if let Some(structs) = array.as_struct_opt() {
            structs.columns().iter().for_each(|field| self.count(field.as_ref()));
        } else if let Some(lists) = array.as_list_opt::<i32>() {
            self.count(lists.values().as_ref());
        } else if let Some(maps) = array.as_map_opt() {
            self.count(maps.values().as_ref());
        }
    }
}
