//! Builds Arrow columns from rows on the tape.

mod blocks;
mod fields;
mod folders;
mod nested;
mod scalar;
mod slots;
mod temporal;
mod text;

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{DataType, Field, SchemaRef};
use jsonreel::{Cursor, Elements, Members};

use self::blocks::Blocks;
use self::fields::{Fields, OtherKeys};
use self::folders::Folder;
pub(crate) use self::folders::folder_value;
use self::nested::{List, Map, Struct};
use self::temporal::Clock;
pub use self::temporal::ClockChanges;
use crate::error::Result;
use crate::limits::MAX_BATCH_CELLS;
use crate::read::scanner::{Partition, Sink};
use crate::schema::{Column, ColumnType, Expected, Format, Misfit, Origin, Outcome, Picker};

/// One column, or the part of one beneath a list or struct.
///
/// A builder stays consistent when a value fails, so that the row can be filtered out later.
trait Builder: Send {
    /// Reads `value` into `slot`, which lies past every slot set so far.
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome;

    /// Reads a list's elements into the slots from `*next` on, with a single dynamic call.
    fn extend(&mut self, next: &mut usize, elements: Elements) -> Outcome {
        let mut slot = *next;
        let outcome = { elements }.try_for_each(|element| {
            slot += 1;
            self.set(slot - 1, element)
        });
        *next = slot;
        outcome
    }

    /// The cells that `len` slots will make, nulls included.
    fn cells(&self, len: usize) -> usize {
        len
    }

    /// Makes an array of the first `len` slots, and starts again from slot 0.
    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef;
}

/// What all the builders of a table have in common.
#[derive(Clone, Copy)]
struct Settings {
    /// What a declared struct does with the keys that it does not list.
    stated: OtherKeys,
    clock_changes: ClockChanges,
    /// Whether the last of a repeated key counts.
    is_lenient: bool,
}

/// `column_type` is that of `column`, or of what its lists and maps hold. `field` is its place in
/// the table's schema, whose nested parts the arrays then share.
fn builder(
    column: &Column,
    column_type: &ColumnType,
    field: &Field,
    settings: Settings,
) -> Box<dyn Builder> {
    let origin = column.origin;
    let expected = Expected::new(column_type, column);
    match (column_type, field.data_type()) {
        (
            ColumnType::String | ColumnType::Binary | ColumnType::Dictionary | ColumnType::Json,
            _,
        ) => text::builder(column_type, expected),
        (ColumnType::List(item_type), DataType::List(item)) => {
            Box::new(List::new(item.clone(), builder(column, item_type, item, settings), expected))
        }
        (ColumnType::Map(value_type), DataType::Map(entries, _)) => {
            let DataType::Struct(pair) = entries.data_type() else {
                unreachable!("a map's entries are structs")
            };
            let values = builder(column, value_type, &pair[1], settings);
            Box::new(Map::new(entries.clone(), pair.clone(), values, expected, settings.is_lenient))
        }
        (ColumnType::Struct(columns), DataType::Struct(schema)) => {
            let others = match origin {
                Origin::Skipping => OtherKeys::Skip,
                _ if origin.is_declared() => settings.stated,
                _ => OtherKeys::Drift,
            };
            let fields = Fields::new(columns, schema, others, settings);
            Box::new(Struct::new(schema.clone(), fields, expected))
        }
        _ => {
            let (changes, is_legacy) = (settings.clock_changes, column.is_legacy);
            let clock =
                Clock { zone: None, changes, is_legacy, takes_counts: expected.takes_spellings };
            scalar::builder(column_type, expected, clock)
        }
    }
}

/// Makes one `RecordBatch` of each batch of rows.
pub(crate) struct TableBuilder {
    format: Arc<Format>,
    schema: SchemaRef,
    clock_changes: ClockChanges,
    fields: Fields,
    /// Present if the names of the columns lead to nested fields.
    picker: Option<Picker>,
    blocks: Blocks,
    partition: Partition,
    folders: Vec<Folder>,
    /// Rows so far, with those that failed.
    rows: usize,
    failed: Vec<usize>,
    /// Counting cells visits every column, so it waits for enough text to have filled a batch.
    bytes_between_counts: u64,
    uncounted_bytes: u64,
}

impl TableBuilder {
    pub fn new(format: &Format, clock_changes: ClockChanges) -> Self {
        Self::sharing(Arc::new(format.clone()), format.schema(), clock_changes)
    }

    fn sharing(format: Arc<Format>, schema: SchemaRef, clock_changes: ClockChanges) -> Self {
        let stated = if format.refuses_other_keys { OtherKeys::Refuse } else { OtherKeys::Skip };
        let others = match (&format.choices.projection, &format.inference) {
            (Some(_), _) => OtherKeys::Skip,
            (None, Some(_)) => OtherKeys::Drift,
            (None, None) => stated,
        };
        let settings = Settings { stated, clock_changes, is_lenient: format.choices.is_lenient };
        let fields = Fields::new(format.columns(), schema.fields(), others, settings);
        let bytes_between_counts = (MAX_BATCH_CELLS / count_fields(format.columns())) as u64;
        let names = format.columns().iter().map(Column::name);
        let picker = format.choices.has_paths.then(|| Picker::new(&names.collect::<Vec<_>>()));
        let (blocks, partition, folders, rows, failed, uncounted_bytes) = Default::default();
        Self {
            format,
            schema,
            clock_changes,
            fields,
            picker,
            blocks,
            partition,
            folders,
            rows,
            failed,
            bytes_between_counts,
            uncounted_bytes,
        }
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Says that every batch will be kept, so that they may share memory.
    pub fn share_memory(&mut self) {
        self.blocks.is_wanted = true;
    }

    /// Gives the row in `slot` the folders' values for the keys that it lacks.
    fn add_folders(&mut self, slot: usize, row: Cursor) -> Result<()> {
        for folder in &self.folders {
            match self.fields.set_if_absent(folder.column, slot, folder.value.root()) {
                Some(Err(_)) => return Err(folder.does_not_fit(&self.format)),
                None if folder.is_only_source => {
                    let key = self.format.columns()[folder.column].name();
                    return Err(
                        Misfit::other_key(true, row, key, row.find(key).unwrap_or(row)).to_error()
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn count_fields(columns: &[Column]) -> usize {
    columns.iter().map(|column| 1 + count_fields(column.column_type.fields())).sum()
}

/// A clone is an empty builder of the same table.
impl Clone for TableBuilder {
    fn clone(&self) -> Self {
        let mut clone = Self::sharing(self.format.clone(), self.schema(), self.clock_changes);
        clone.blocks.is_wanted = self.blocks.is_wanted;
        clone.start_input(&self.partition);
        clone
    }
}

impl Sink for TableBuilder {
    type Batch = RecordBatch;

    #[inline]
    fn add(&mut self, row: Cursor, members: Members) -> Result<()> {
        let slot = self.rows;
        self.rows += 1;
        let outcome = match &self.picker {
            None => self.fields.set_object(slot, row, members),
            Some(picker) => (picker.members(row, self.format.choices.is_lenient))
                .and_then(|picked| self.fields.set(slot, row, picked)),
        };
        let added = match outcome {
            Ok(()) if self.folders.is_empty() => return Ok(()),
            Ok(()) => self.add_folders(slot, row),
            Err(misfit) => Err(misfit.to_error()),
        };
        added.inspect_err(|_| self.failed.push(slot))
    }

    fn start_input(&mut self, partition: &Partition) {
        if self.partition != *partition {
            self.folders = Folder::all(partition, &self.format);
            self.partition = partition.clone();
        }
    }

    #[inline]
    fn is_full(&mut self, row_bytes: u64) -> bool {
        self.uncounted_bytes += row_bytes;
        if self.uncounted_bytes < self.bytes_between_counts {
            return false;
        }
        self.uncounted_bytes = 0;
        self.fields.cells(self.rows) >= MAX_BATCH_CELLS
    }

    fn take(&mut self) -> Option<RecordBatch> {
        let rows = Some(std::mem::take(&mut self.rows)).filter(|&rows| rows > 0)?;
        self.uncounted_bytes = 0;
        let mut batch =
            RecordBatch::try_new(self.schema(), self.fields.take(rows, &mut self.blocks))
                .expect("builders follow the schema");
        if !self.failed.is_empty() {
            let mut kept = vec![true; rows];
            self.failed.drain(..).for_each(|row| kept[row] = false);
            batch = arrow_select::filter::filter_record_batch(&batch, &BooleanArray::from(kept))
                .expect("the filter has the batch's length");
        }
        (batch.num_rows() > 0).then_some(batch)
    }
}
