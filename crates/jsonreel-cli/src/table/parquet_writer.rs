//! Writing Parquet. Encoding takes longer than parsing, so row groups are encoded side by side,
//! and so are the columns of one if threads are to spare.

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

/// The most threads that share one row group.
const MOST_SHARES: usize = 4;

/// Each leaf column's number in the file, with its writer or what that has written.
type Leaves<T> = Vec<(usize, T)>;
type Encoding<'scope> = Vec<ScopedJoinHandle<'scope, Result<Leaves<ArrowColumnChunk>>>>;

pub fn write(
    out: impl Write + Send,
    schema: &SchemaRef,
    batches: Batches,
    compression: Compression,
    threads: usize,
) -> Result<()> {
    let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties(compression)?))?;
    let (mut file, factory) = writer.into_serialized_writer()?;
    let layout = file.schema_descr();
    let fields: Vec<_> =
        (0..layout.num_columns()).map(|leaf| layout.get_column_root_idx(leaf)).collect();
    let mut batches = batches.peekable();
    thread::scope(|scope| {
        let mut encoding = VecDeque::<Encoding>::new();
        while batches.peek().is_some() {
            let index = file.flushed_row_groups().len() + encoding.len();
            let mut leaves: Vec<_> =
                factory.create_column_writers(index)?.into_iter().enumerate().collect();
            if threads == 1 {
                append(&mut file, encode(leaves, &fields, take_group(&mut batches))?)?;
                continue;
            }
            // Once enough groups are under way to occupy the threads, each keeps to one.
            let shares =
                (threads / (encoding.len() + 1)).min(schema.fields().len()).clamp(1, MOST_SHARES);
            let start_share = |share| {
                let leaves =
                    leaves.extract_if(.., |(leaf, _)| fields[*leaf] % shares == share).collect();
                let (sender, receiver) = mpsc::channel();
                (sender, scope.spawn(|| encode(leaves, &fields, receiver.into_iter().map(Ok))))
            };
            let (senders, encoders): (Vec<_>, _) = (0..shares).map(start_share).unzip();
            encoding.push_back(encoders);
            for batch in take_group(&mut batches) {
                let batch = batch?;
                // An encoder hangs up only with an error, which joining it gives.
                senders.iter().for_each(|sender| drop(sender.send(batch.clone())));
            }
            drop(senders);
            let is_done = |group: &Encoding| group.iter().all(ScopedJoinHandle::is_finished);
            while encoding.len() >= threads || encoding.front().is_some_and(is_done) {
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

/// Encodes all the leaves of some fields. `fields` has the field of each leaf of the file.
fn encode(
    mut leaves: Leaves<ArrowColumnWriter>,
    fields: &[usize],
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Leaves<ArrowColumnChunk>> {
    for batch in batches {
        let batch = batch?;
        for writers in leaves.chunk_by_mut(|a, b| fields[a.0] == fields[b.0]) {
            let field = fields[writers[0].0];
            let values = compute_leaves(&batch.schema_ref().fields()[field], batch.column(field))?;
            for (values, (_, writer)) in values.iter().zip(writers) {
                writer.write(values)?;
            }
        }
    }
    leaves.into_iter().map(|(leaf, writer)| Ok((leaf, writer.close()?))).collect()
}

fn join(encoders: Encoding) -> Result<Leaves<ArrowColumnChunk>> {
    let mut leaves = Vec::new();
    for encoder in encoders {
        leaves.extend(encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
    }
    leaves.sort_by_key(|&(leaf, _)| leaf);
    Ok(leaves)
}

fn append(
    file: &mut SerializedFileWriter<impl Write + Send>,
    group: Leaves<ArrowColumnChunk>,
) -> Result<()> {
    let mut writer = file.next_row_group()?;
    for (_, chunk) in group {
        chunk.append_to_row_group(&mut writer)?;
    }
    writer.close()?;
    Ok(())
}
