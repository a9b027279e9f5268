//! Writing Parquet. Encoding takes longer than parsing, so columns are encoded side by side, a run
//! of batches at a time, and so are row groups that are one run each. One column may be most of the
//! work, so the threads that wait for it compress the pages of the run before.

use std::io::Write;
use std::iter::from_fn;
use std::mem::take;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::{DataType, FieldRef, SchemaRef};
use jsonreel::parallel::Pool;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowWriterOptions, compute_leaves};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::Batches;
use super::categories::Categories;
use super::pages::{Chunk, ChunkWriter, RawPage, SealedPage, Stores};
use super::types::{cannot_carry, has_field, has_negative_interval, is_ranked};
use crate::arguments::Compression;
use crate::failure::Result;

/// A row group ends with the batch that takes it to this many rows, or bytes of values.
const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 128 << 20;

/// A column whose values rarely repeat stops hashing them here. Parquet's default, 1 MiB, would
/// hash a whole row group of unique numbers, and makes `convert` about a fifth slower.
const DICTIONARY_BYTES: usize = 128 << 10;

/// A page of this size stays in the cache, and no thread waits long for one to be compressed.
const PAGE_BYTES: usize = 256 << 10;

/// A run has about this much memory for each thread, so that it is still in the cache when encoded.
const RUN_BYTES: usize = 2 << 20;

/// Some batches of one row group.
#[derive(Default)]
struct Run {
    batches: Vec<RecordBatch>,
    ends_group: bool,
}

enum Job {
    Encode(ColumnWriter, Arc<Run>),
    Seal(RawPage),
    /// It follows the last page of a row group through the pool.
    EndGroup(Vec<ColumnCloseResult>),
}

enum Done {
    Encoded(Encoded, Vec<RawPage>),
    Sealed(SealedPage),
    GroupEnded(Vec<ColumnCloseResult>),
}

/// A column after a run.
enum Encoded {
    Open(ColumnWriter),
    Closed(Vec<ColumnCloseResult>),
}

pub fn write(
    out: impl Write + Send,
    schema: &SchemaRef,
    batches: Batches,
    compression: Compression,
    threads: usize,
) -> Result<()> {
    let stores = Arc::new(Stores::default());
    let options = ArrowWriterOptions::new()
        .with_properties(properties(schema))
        .with_page_store_factory(stores.clone());
    let writer = ArrowWriter::try_new_with_options(out, schema.clone(), options)?;
    let (file, factory) = writer.into_serialized_writer()?;
    let layout = file.schema_descr();
    let roots: Vec<_> =
        (0..layout.num_columns()).map(|leaf| layout.get_column_root_idx(leaf)).collect();
    let start_group = |number| {
        let mut leaves = stores.writers(&factory, number)?.into_iter();
        let column = |roots: &[usize]| {
            ColumnWriter::new(schema, roots[0], leaves.by_ref().take(roots.len()).collect())
        };
        Result::<Vec<_>>::Ok(roots.chunk_by(usize::eq).map(column).collect())
    };

    let mut pipeline = Pipeline::new(file, compression, threads);
    let (mut groups, mut runs_in_pool, mut is_group_open) = (0, 0, false);
    for run in runs(batches, threads * RUN_BYTES) {
        let (run, mut columns) = (Arc::new(run?), Vec::new());
        while runs_in_pool > if is_group_open { 0 } else { threads - 1 } {
            columns = pipeline.finish_run(schema.fields().len())?;
            runs_in_pool -= 1;
        }
        if !is_group_open {
            columns = start_group(groups)?;
            groups += 1;
        }
        pipeline.start(columns.into_iter().map(|column| Job::Encode(column, run.clone())));
        (runs_in_pool, is_group_open) = (runs_in_pool + 1, !run.ends_group);
    }
    for _ in 0..runs_in_pool {
        pipeline.finish_run(schema.fields().len())?;
        pipeline.start([]);
    }
    pipeline.next_encoded()?;
    pipeline.file.close()?;
    Ok(())
}

/// Takes pages from the encoders, through their sealing, to the file.
struct Pipeline<W: Write> {
    pool: Pool<'static, Job, Result<Done>>,
    /// The jobs that finished runs have left. They wait until the next run has been started.
    backlog: Vec<Job>,
    /// The columns of the oldest row group that is not written.
    chunks: Vec<Chunk>,
    file: SerializedFileWriter<W>,
    compression: Compression,
}

impl<W: Write + Send> Pipeline<W> {
    fn new(file: SerializedFileWriter<W>, compression: Compression, threads: usize) -> Self {
        let pool = Pool::new(threads, move |job| match job {
            Job::Encode(column, run) => column.encode(&run),
            Job::Seal(page) => Ok(Done::Sealed(page.seal(compression)?)),
            Job::EndGroup(leaves) => Ok(Done::GroupEnded(leaves)),
        });
        let chunks = vec![Chunk::default(); file.schema_descr().num_columns()];
        Self { pool, backlog: Vec::new(), chunks, file, compression }
    }

    fn start(&mut self, jobs: impl IntoIterator<Item = Job>) {
        jobs.into_iter().chain(self.backlog.drain(..)).for_each(|job| self.pool.push(job));
    }

    /// Waits for the oldest run, which has `width` columns. Returns them, unless it ends a group.
    fn finish_run(&mut self, width: usize) -> Result<Vec<ColumnWriter>> {
        let (mut columns, mut closed) = (Vec::new(), Vec::new());
        for encoded in from_fn(|| self.next_encoded().transpose()).take(width) {
            match encoded? {
                Encoded::Open(column) => columns.push(column),
                Encoded::Closed(leaves) => closed.extend(leaves),
            }
        }
        if columns.is_empty() {
            self.backlog.push(Job::EndGroup(closed));
        }
        Ok(columns)
    }

    /// Stores what the pool has done, up to the next encoded column or else to the end.
    fn next_encoded(&mut self) -> Result<Option<Encoded>> {
        while let Some(done) = self.pool.pop().transpose()? {
            match done {
                Done::Encoded(encoded, pages) => {
                    self.backlog.extend(pages.into_iter().map(Job::Seal));
                    return Ok(Some(encoded));
                }
                Done::Sealed(page) => self.chunks[page.leaf].add(page),
                Done::GroupEnded(leaves) => {
                    let mut group = self.file.next_row_group()?;
                    for (chunk, about) in self.chunks.iter_mut().zip(leaves) {
                        take(chunk).write(&mut group, about, self.compression)?;
                    }
                    group.close()?;
                }
            }
        }
        Ok(None)
    }
}

fn properties(schema: &SchemaRef) -> WriterProperties {
    let builder = WriterProperties::builder()
        .set_data_page_size_limit(PAGE_BYTES)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES);
    // Readers that know no Arrow schema look for the notes here.
    let notes =
        schema.metadata().iter().map(|(key, text)| KeyValue::new(key.clone(), text.clone()));
    builder.set_key_value_metadata(Some(notes.collect())).build()
}

/// Cuts the batches into row groups, and those into runs that take about `run_bytes` of memory.
fn runs(batches: Batches, run_bytes: usize) -> impl Iterator<Item = Result<Run>> {
    let mut batches =
        batches.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0)).fuse();
    let (mut rows, mut bytes) = (0, 0);
    let mut next = move || {
        let (mut run, mut memory) = (Run::default(), 0);
        while memory < run_bytes && !run.ends_group {
            let Some(batch) = batches.next().transpose()? else {
                run.ends_group = true;
                break;
            };
            (rows, bytes) = (rows + batch.num_rows(), bytes + bytes_of_values(&batch));
            run.ends_group = rows >= GROUP_ROWS || bytes >= GROUP_BYTES;
            memory += batch.get_array_memory_size();
            run.batches.push(batch);
        }
        let has_rows = rows > 0;
        if run.ends_group {
            (rows, bytes) = (0, 0);
        }
        Ok(has_rows.then_some(run))
    };
    from_fn(move || next().transpose())
}

/// The size of a batch's columns without the slots of nulls. Not their capacity: the columns of a
/// batch from an IPC file all share one buffer.
fn bytes_of_values(batch: &RecordBatch) -> usize {
    let size = |column: &ArrayRef| {
        let slot = column.data_type().primitive_width().unwrap_or(size_of::<i32>());
        let all = column.to_data().get_slice_memory_size().unwrap_or(0);
        all.saturating_sub(column.null_count() * slot)
    };
    batch.columns().iter().filter(|column| column.null_count() < column.len()).map(size).sum()
}

/// The writers of one field's leaves, in one row group.
struct ColumnWriter {
    number: usize,
    field: FieldRef,
    has_intervals: bool,
    categories: Option<Categories>,
    leaves: Vec<ChunkWriter>,
    /// Nulls wait to be written together, since in a sparse table most arrays hold nothing else.
    nulls: usize,
}

impl ColumnWriter {
    fn new(schema: &SchemaRef, number: usize, leaves: Vec<ChunkWriter>) -> Self {
        let field = schema.fields()[number].clone();
        let has_intervals =
            has_field(&field, &|field| matches!(field.data_type(), DataType::Interval(_)));
        let categories = is_ranked(&field).then(Categories::default);
        Self { number, field, has_intervals, categories, leaves, nulls: 0 }
    }

    fn encode(mut self, run: &Run) -> Result<Done> {
        run.batches.iter().try_for_each(|batch| self.add(batch.column(self.number)))?;
        if !run.ends_group {
            let pages = self.leaves.iter().flat_map(ChunkWriter::take_pages).collect();
            return Ok(Done::Encoded(Encoded::Open(self), pages));
        }
        if let Some(categories) = self.categories.take() {
            self.leaves[0].own_pages = categories.into_pages()?;
        }
        self.write_nulls()?;
        let mut pages = Vec::new();
        let closed = self.leaves.into_iter().map(|leaf| leaf.close(&mut pages));
        Ok(Done::Encoded(Encoded::Closed(closed.collect::<Result<_, _>>()?), pages))
    }

    fn add(&mut self, array: &ArrayRef) -> Result<()> {
        if let Some(categories) = &mut self.categories {
            return categories.add(self.field.name(), array, self.field.is_nullable());
        }
        if array.null_count() == array.len() && !array.data_type().is_nested() {
            self.nulls += array.len();
            return Ok(());
        }
        if self.has_intervals && has_negative_interval(array) {
            return Err(cannot_carry(
                self.field.name(),
                "a negative interval, which Parquet cannot hold",
            ));
        }
        self.write_nulls()?;
        self.write(array)
    }

    fn write_nulls(&mut self) -> Result<()> {
        match take(&mut self.nulls) {
            0 => Ok(()),
            nulls => self.write(&new_null_array(self.field.data_type(), nulls)),
        }
    }

    fn write(&mut self, array: &ArrayRef) -> Result<()> {
        for (values, leaf) in compute_leaves(&self.field, array)?.iter().zip(&mut self.leaves) {
            leaf.values.write(values)?;
        }
        Ok(())
    }
}
