//! Writes batches as rows that `decode` reads back equal.

mod cells;
mod nested;
mod presence;
mod rows;
mod scalar;
mod text;
mod value;

use std::fmt;
use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, FieldRef, Schema, SchemaRef};
use jsonreel::Document;
use jsonreel::parallel::Pool;

pub use self::cells::cells;
use self::rows::{Job, Rows};
pub use self::value::{BytesAs, NanAs};
use crate::error::{Error, ErrorKind, Result, excerpt};
use crate::schema::{Column, Format, Framing, from_fields};

/// About how much text a thread writes at a time.
const JOB_BYTES: usize = 512 << 10;

/// Starts writing rows of `format` to `writer`, which needs no buffering.
///
/// ```
/// use jsonreel_arrow::{Framing, Input, Source, encode};
///
/// let table = Source::new(Input::bytes("{\"a\": 1}\n{\"b\": 2e0}")).read_table()?;
/// let mut encoder = encode(Vec::new(), &table.format.with_framing(Framing::Array));
/// encoder.write(&table.batches[0])?;
/// assert_eq!(encoder.finish()?, b"[\n{\"a\":1,\"b\":null},\n{\"a\":null,\"b\":2.0}\n]\n");
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
pub fn encode<W: Write>(writer: W, format: &Format) -> Encoder<W> {
    Encoder::unchecked(writer, format.framing().clone(), format.schema())
}

/// Writes batches as JSON; see [`encode`]. An array is incomplete until [`finish`](Self::finish).
pub struct Encoder<W> {
    writer: W,
    schema: SchemaRef,
    rows: Rows,
    threads: usize,
    written: u64,
    text: Vec<u8>,
}

impl<W> fmt::Debug for Encoder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder")
            .field("framing", &self.rows.framing)
            .field("rows", &self.written)
            .finish_non_exhaustive()
    }
}

impl<W: Write> Encoder<W> {
    /// Starts writing batches of an Arrow schema, which may have types that no [`Format`] has,
    /// such as durations and unions. The row numbers of a pandas frame are left out.
    ///
    /// # Errors
    ///
    /// When JSON has no spelling for a column's type, or a name is repeated.
    pub fn new(writer: W, framing: Framing, schema: &Schema) -> Result<Self> {
        if !framing.is_writable() {
            return Err(Error::format(format!("rows cannot be written in the framing {framing}"))
                .with_hint("use lines, array or a JSON Pointer such as /data"));
        }
        let mut this = Self::unchecked(writer, framing, schema.clone().into());
        this.rows.left_out = pandas_row_numbers(schema).unwrap_or_default();
        this.write(&RecordBatch::new_empty(this.schema.clone()))?;
        Ok(this)
    }

    fn unchecked(writer: W, framing: Framing, schema: SchemaRef) -> Self {
        let rows = Rows { framing, left_out: Vec::new(), context: Default::default() };
        Self { writer, schema, rows, threads: 1, written: 0, text: Vec::new() }
    }

    /// Chooses how NaN and the infinities are written. By default they are an error.
    #[must_use]
    pub fn nan(mut self, spelling: NanAs) -> Self {
        self.rows.context.nan = spelling;
        self
    }

    /// Chooses how binary values are written. By default they must be UTF-8.
    #[must_use]
    pub fn bytes(mut self, spelling: BytesAs) -> Self {
        self.rows.context.bytes = spelling;
        self
    }

    /// Leaves out the keys of null columns and struct fields. By default they are written.
    #[must_use]
    pub fn omit_nulls(mut self, omit: bool) -> Self {
        self.rows.context.omit_nulls = omit;
        self
    }

    /// Sets how many threads [`write_all`](Self::write_all) uses, the calling one included; 0 is
    /// one for each core. The default is 1, which starts none.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Writes every row of `batch`. The writer has all of them when this returns.
    ///
    /// A column may have any Arrow layout that [`from_arrow`](crate::ColumnType::from_arrow)
    /// maps to the format's type.
    ///
    /// # Errors
    ///
    /// When the batch does not match the format, or writing fails. At a row with a value that
    /// JSON cannot hold, such as NaN; the rows before it are written.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.check(batch)?;
        self.write_rows(batch)
    }

    /// Writes every batch as [`write`](Self::write) does, on the encoder's
    /// [threads](Self::threads). They take a few batches ahead, and have ended when this returns.
    ///
    /// ```
    /// use jsonreel_arrow::{Error, Input, Source, encode};
    ///
    /// let table = Source::new(Input::bytes("[{\"a\": 1}, {\"a\": 2}]")).read_table()?;
    /// let mut encoder = encode(Vec::new(), &table.format).threads(0);
    /// encoder.write_all(table.batches.into_iter().map(Ok::<_, Error>))?;
    /// assert_eq!(encoder.finish()?, b"[\n{\"a\":1},\n{\"a\":2}\n]\n");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `write`, and the first error among `batches`, after the rows before it.
    pub fn write_all<E: From<Error>>(
        &mut self,
        batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
    ) -> Result<(), E> {
        let mut batches = batches.into_iter();
        if self.threads == 1 {
            return batches.try_for_each(|batch| Ok(self.write(&batch?)?));
        }
        let rows = self.rows.clone();
        let mut pool = Pool::new(self.threads, move |job: Job| job.run(&rows));
        let (mut before, mut job_rows, mut spare) = (self.written, 1024, Vec::new());
        let mut outcome = Ok(());
        for batch in batches {
            let batch = match batch.and_then(|batch| Ok(self.check(&batch).map(|()| batch)?)) {
                Ok(batch) => batch,
                Err(error) => {
                    outcome = Err(error);
                    break;
                }
            };
            let (mut start, may_slice) = (0, slices_cheaply(batch.schema_ref()));
            while start < batch.num_rows() {
                let left = batch.num_rows() - start;
                let len = if may_slice { left / (left / job_rows).max(1) } else { left };
                pool.push(Job::new(batch.slice(start, len), before, std::mem::take(&mut spare)));
                (start, before) = (start + len, before + len as u64);
                if let Some(job) = pool.is_full().then(|| pool.pop()).flatten() {
                    job_rows = 1 + job.done * JOB_BYTES / job.text.len().max(1);
                    spare = self.finish_job(job)?;
                }
            }
        }
        while let Some(job) = pool.pop() {
            self.finish_job(job)?;
        }
        outcome
    }

    /// Writes the text of a job, and any rows that it left. Returns its buffer.
    fn finish_job(&mut self, Job { batch, text, done, .. }: Job) -> Result<Vec<u8>> {
        self.writer.write_all(&text)?;
        self.written += done as u64;
        if done < batch.num_rows() {
            self.write_rows(&batch.slice(done, batch.num_rows() - done))?;
        }
        Ok(text)
    }

    fn write_rows(&mut self, batch: &RecordBatch) -> Result<()> {
        let Self { writer, rows, written, text, .. } = self;
        let mut hand_over = |text: &mut Vec<u8>| {
            let outcome = writer.write_all(text);
            text.clear();
            Ok(outcome?)
        };
        let outcome = rows.write(batch, written, text, &mut hand_over);
        hand_over(text).and(outcome)
    }

    /// The writer, for example to flush it or to drain a `Vec` between batches.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.writer
    }

    /// Ends the text, flushes the writer, and returns it still open.
    ///
    /// # Errors
    ///
    /// When writing fails.
    pub fn finish(mut self) -> Result<W> {
        self.rows.end(self.written, &mut self.text)?;
        self.writer.write_all(&self.text)?;
        self.writer.flush()?;
        Ok(self.writer)
    }

    fn check(&self, batch: &RecordBatch) -> Result<()> {
        if batch.schema_ref().fields() == self.schema.fields() {
            return Ok(());
        }
        let found = from_fields(batch.schema_ref().fields())?;
        let wanted = from_fields(self.schema.fields())?;
        let differs = |&at: &usize| found.get(at) != wanted.get(at);
        let Some(at) = (0..found.len().max(wanted.len())).find(differs) else {
            return Ok(());
        };
        let describe = |columns: &[Column]| match columns.get(at) {
            Some(column) => excerpt(&format!("\"{}\": {}", column.name, column.column_type)),
            None => "nothing".into(),
        };
        let (number, found, wanted) = (at + 1, describe(&found), describe(&wanted));
        let message =
            format!("column {number} of the batch is {found}, but the format has {wanted}");
        Err(Error::new(ErrorKind::Write, message))
    }
}

/// A slice of a batch keeps its nested arrays whole, and these types are prepared in full.
fn slices_cheaply(schema: &Schema) -> bool {
    let is_indirect = |data_type: &DataType| {
        matches!(
            data_type,
            DataType::Dictionary(..) | DataType::RunEndEncoded(..) | DataType::Union(..)
        )
    };
    let all = schema.flattened_fields().into_iter().filter(|field| is_indirect(field.data_type()));
    all.count() == schema.fields().iter().filter(|field| is_indirect(field.data_type())).count()
}

/// The columns in which pandas stores an index of integers that has no name, if it wrote `schema`.
pub fn pandas_row_numbers(schema: &Schema) -> Option<Vec<String>> {
    let note = Document::parse(schema.metadata().get("pandas")?.as_bytes()).ok()?;
    let index = note.root().find("index_columns")?.elements().ok()?;
    let is_row_number = |field: &&FieldRef| {
        field.name().starts_with("__index_level_")
            && field.data_type().is_integer()
            && field.extension_type_name().is_none()
    };
    let fields = index.filter_map(|name| Some(schema.fields().find(name.as_str().ok()?)?.1));
    Some(fields.filter(is_row_number).map(|field| field.name().clone()).collect())
}
