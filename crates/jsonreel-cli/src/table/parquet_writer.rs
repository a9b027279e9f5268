//! Writing Parquet. Encoding takes longer than parsing, so row groups are encoded side by side.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::mpsc;
use std::thread::{self, ScopedJoinHandle};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::basic::{self, ZstdLevel};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::Batches;
use crate::arguments::Compression;
use crate::failure::Result;

/// A row group ends with the batch that takes it to this many rows, or bytes of Arrow data.
const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 128 << 20;

/// A column whose values rarely repeat stops hashing them here. Parquet's default, 1 MiB, would
/// hash a whole row group of unique numbers, and makes `convert` about a fifth slower.
const DICTIONARY_BYTES: usize = 128 << 10;

type RowGroup = Vec<ArrowColumnChunk>;

pub fn write(
    out: impl Write + Send,
    schema: &SchemaRef,
    batches: Batches,
    compression: Compression,
    threads: usize,
) -> Result<()> {
    let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties(compression)?))?;
    let (mut file, factory) = writer.into_serialized_writer()?;
    let mut batches = batches.peekable();
    thread::scope(|scope| {
        let mut encoding = VecDeque::new();
        while batches.peek().is_some() {
            let index = file.flushed_row_groups().len() + encoding.len();
            let columns = factory.create_column_writers(index)?;
            if threads == 1 {
                append(&mut file, encode(columns, take_group(&mut batches))?)?;
                continue;
            }
            let (sender, receiver) = mpsc::channel();
            encoding.push_back(scope.spawn(|| encode(columns, receiver.into_iter().map(Ok))));
            for batch in take_group(&mut batches) {
                // An encoder hangs up only with an error, which joining it gives.
                let _ = sender.send(batch?);
            }
            drop(sender);
            while encoding.len() >= threads
                || encoding.front().is_some_and(ScopedJoinHandle::is_finished)
            {
                encoding.pop_front().map_or(Ok(()), |oldest| append(&mut file, join(oldest)?))?;
            }
        }
        encoding.into_iter().try_for_each(|group| append(&mut file, join(group)?))
    })?;
    file.close()?;
    Ok(())
}

fn properties(compression: Compression) -> Result<WriterProperties> {
    let codec = match compression {
        Compression::Snappy => basic::Compression::SNAPPY,
        Compression::Zstd => {
            basic::Compression::ZSTD(ZstdLevel::try_new(zstd::DEFAULT_COMPRESSION_LEVEL)?)
        }
        Compression::None => basic::Compression::UNCOMPRESSED,
    };
    let builder = WriterProperties::builder().set_dictionary_page_size_limit(DICTIONARY_BYTES);
    Ok(builder.set_compression(codec).build())
}

/// The batches of the next row group.
fn take_group(
    batches: &mut impl Iterator<Item = Result<RecordBatch>>,
) -> impl Iterator<Item = Result<RecordBatch>> {
    let (mut rows, mut bytes) = (0, 0);
    std::iter::from_fn(move || {
        let batch = (rows < GROUP_ROWS && bytes < GROUP_BYTES).then(|| batches.next())??;
        Some(batch.inspect(|batch| {
            rows += batch.num_rows();
            // Not the capacity: the columns of a batch from an IPC file all share one buffer.
            let sizes =
                batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
            bytes += sizes.flatten().sum::<usize>();
        }))
    })
}

fn encode(
    mut columns: Vec<ArrowColumnWriter>,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<RowGroup> {
    for batch in batches {
        let batch = batch?;
        let mut columns = columns.iter_mut();
        for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            for (leaf, column) in compute_leaves(field, array)?.iter().zip(&mut columns) {
                column.write(leaf)?;
            }
        }
    }
    Ok(columns.into_iter().map(ArrowColumnWriter::close).collect::<Result<_, _>>()?)
}

fn join(encoder: ScopedJoinHandle<Result<RowGroup>>) -> Result<RowGroup> {
    encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn append(file: &mut SerializedFileWriter<impl Write + Send>, group: RowGroup) -> Result<()> {
    let mut writer = file.next_row_group()?;
    for chunk in group {
        chunk.append_to_row_group(&mut writer)?;
    }
    writer.close()?;
    Ok(())
}
