//! The batches of a source, one at a time or all together.

use std::fmt;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::Source;
use super::input::Visit;
use super::pass::{Pass, Quota};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::limits::{MAX_NULLS_PER_VALUE, MAX_TABLE_NULLS};
use crate::note::Note;
use crate::read::builders::TableBuilder;
use crate::read::scanner::Rules;
use crate::schema::{Column, Format};

/// A whole table in memory; see [`Source::read_table`].
///
/// ```
/// use jsonreel_arrow::{Input, Source};
///
/// let table = Source::new(Input::bytes(r#"[{"a": 1}, {"b": true}]"#)).read_table()?;
/// assert_eq!((table.num_rows(), table.schema().fields().len()), (2, 2));
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    /// The format that was read, after any widening.
    pub format: Format,
    /// The rows, in order.
    pub batches: Vec<RecordBatch>,
}

impl Table {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.format.schema()
    }

    /// The number of rows in all the batches.
    pub fn num_rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}

/// The batches of a [`Source`], in order.
///
/// The rows before a fault are delivered, then the error, then the end.
///
/// ```
/// use jsonreel_arrow::{ErrorKind, Input, Sample, Source};
///
/// let source = Source::new(Input::bytes("{\"n\": 1}\n{\"n\": 2.5}\n"));
/// let mut batches = source.sample(Sample::Rows(1)).batches()?;
/// assert_eq!(batches.next_batch()?.unwrap().num_rows(), 1);
/// assert_eq!(batches.next_batch().unwrap_err().kind(), ErrorKind::Drift);
/// assert!(batches.next_batch()?.is_none());
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
pub struct Batches {
    source: Source,
    format: Format,
    schema: SchemaRef,
    pass: Pass<TableBuilder>,
    can_widen: bool,
    must_widen: bool,
}

impl Batches {
    pub(super) fn new(source: Source, format: Format, can_widen: bool) -> Self {
        let builder = TableBuilder::new(&format, source.clock_changes);
        let schema = builder.schema();
        let mut pass = Pass::new(builder, Visit::Last, Quota::total(source.limit));
        pass.has_label_column = Rules::of(&format).has_label_column;
        Self { source, format, schema, pass, can_widen, must_widen: false }
    }

    /// If the format proved too narrow, the source and how many rows into it that was.
    pub(super) fn into_retry(self) -> Option<(Source, u64)> {
        self.must_widen.then_some((self.source, self.pass.rows))
    }

    /// Keeps every batch.
    pub(super) fn read_table(&mut self) -> Result<Table> {
        self.pass.sink.share_memory();
        let (mut batches, mut sparseness) = (Vec::new(), Sparseness::default());
        while let Some(batch) = self.next_batch()? {
            if let Err(too_sparse) = sparseness.add(&batch) {
                // A larger sample may turn wide structs into maps or JSON text.
                self.must_widen = self.can_widen;
                self.pass.stop();
                return Err(too_sparse);
            }
            batches.push(batch);
        }
        Ok(Table { format: self.format.clone(), batches })
    }

    /// The format being read. Its [notes](Format::notes) are complete once the batches have ended.
    pub fn format(&self) -> &Format {
        &self.format
    }

    /// The next batch, or `None` at the end.
    ///
    /// # Errors
    ///
    /// At the earliest fault in the inputs, when reading fails, or when a callback stops it.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            let error = match self.pass.next(&mut self.source).transpose() {
                Ok(None) => {
                    // Sniffing may have ended sooner than reading, or later.
                    let notes = &mut self.format.notes;
                    let is_stale =
                        |note: &Note| note.layout().is_none() || self.pass.layout().is_some();
                    notes.retain(|note| !is_stale(note));
                    notes.extend(self.pass.notes.iter().cloned());
                    return self.pass.check_has_good_line(&self.source).map(|()| None);
                }
                Ok(batch) => return Ok(batch),
                Err(error) => error,
            };
            self.must_widen = self.can_widen && depends_on_sample(&error, &self.format);
            if self.must_widen || error.bad_line().is_none() {
                self.pass.stop();
                return Err(error);
            }
            self.source.report_bad_line(error).inspect_err(|_| self.pass.stop())?;
        }
    }
}

/// Whether sniffing more rows could change what becomes of the row at fault.
fn depends_on_sample(error: &Error, format: &Format) -> bool {
    match error.kind() {
        _ if error.path().is_none() => false,
        // A struct with a repeated key, or a list with too many cells, may prove to be JSON text.
        ErrorKind::Drift | ErrorKind::DuplicateKey | ErrorKind::Limit => true,
        // So may the struct around a declared field. A skipped row may have keys to be sniffed.
        ErrorKind::Type => {
            error.bad_line().is_some() || format.columns().iter().any(Column::is_partly_declared)
        }
        _ => false,
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("source", &self.source).finish_non_exhaustive()
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(Into::into).transpose()
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// The cells of the batches so far, at every depth. Arrow gives a null the room of a value, so a
/// little text could otherwise ask for a huge table.
#[derive(Default)]
struct Sparseness {
    nulls: u64,
    values: u64,
}

impl Sparseness {
    /// Counts `batch`, and fails if the table is then past the limit.
    fn add(&mut self, batch: &RecordBatch) -> Result<()> {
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
            .with_hint("name the columns to read, or read it batch by batch")
            .with_remedies(&[Remedy::NameColumns]))
    }

    fn count(&mut self, array: &dyn Array) {
        // A column of the null type takes no memory.
        if array.data_type().is_null() {
            return;
        }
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
