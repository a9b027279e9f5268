//! Writing a table in the format that the user asked for.

use std::io::BufWriter;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{Schema, SchemaRef};
use jsonreel_arrow::{Encoder, Framing};
use jsonreel_io::FileFormat;

use super::csv_writer::{self, Dialect};
use super::report::Tally;
use super::types::{cannot_carry, conform_batch, has_field, storable};
use super::{Batches, parquet_writer};
use crate::arguments::Convert;
use crate::destination::Destination;
use crate::failure::{Failure, Result};

/// The libraries make binary formats in small writes, which a file takes at a third of the speed.
const BUFFER_BYTES: usize = 256 << 10;

pub struct Writer<'a> {
    arguments: &'a Convert,
    path: &'a Path,
    format: FileFormat,
}

impl<'a> Writer<'a> {
    pub fn new(arguments: &'a Convert, path: &'a Path, format: FileFormat) -> Result<Self> {
        if arguments.compression.is_some() && format != FileFormat::Parquet {
            return Err(Failure::usage("--compression applies only to Parquet output")
                .with_hint("to compress text, end the output's name in .gz, .zst, .bz2 or .xz"));
        }
        let spells_bytes = arguments.bytes.is_some() && arguments.table.filter.is_none();
        if (arguments.nan.is_some() || spells_bytes) && format.is_binary() {
            return Err(Failure::usage("--nan and --bytes apply only to JSON and CSV output"));
        }
        if arguments.keep_formulas && !format.is_delimited() {
            return Err(Failure::usage("--keep-formulas applies only to CSV and TSV output"));
        }
        Ok(Self { arguments, path, format })
    }

    /// Writes all the batches to a new destination, which is left for the caller to commit.
    pub fn write(&self, schema: SchemaRef, batches: Batches) -> Result<(Destination, Tally)> {
        let mut out = Destination::create(Some(self.path))?;
        if self.format.is_binary() && out.is_terminal() {
            return Err(Failure::usage("Parquet and Arrow are not for a terminal")
                .with_hint("name an output file, or redirect the output"));
        }
        let stored = match self.format.is_binary() {
            true => Arc::new(storable(&schema, self.format)?),
            false => schema.clone(),
        };
        let batches: Batches = match stored == schema {
            true => batches,
            false => &mut batches.map(|batch| conform(&batch?, &stored)),
        };
        let threads = self.arguments.table.threads.count();
        let mut tally = Tally { columns: Some(stored.fields().len()), ..Tally::default() };
        match self.format {
            FileFormat::Ndjson => self.write_json(&mut out, Framing::Lines, &stored, batches)?,
            FileFormat::Json => self.write_json(&mut out, Framing::Array, &stored, batches)?,
            FileFormat::Csv | FileFormat::Tsv => {
                let dialect = Dialect {
                    delimiter: if self.format == FileFormat::Csv { b',' } else { b'\t' },
                    keeps_formulas: self.arguments.keep_formulas,
                    nan: self.arguments.nan.unwrap_or_default(),
                    bytes: self.arguments.bytes.unwrap_or_default(),
                };
                tally = csv_writer::write(&mut out, &stored, batches, dialect, threads)?;
            }
            FileFormat::Parquet => {
                let compression = self.arguments.compression.unwrap_or_default();
                parquet_writer::write(buffered(&mut out), &stored, batches, compression, threads)?;
            }
            FileFormat::Arrow => {
                let mut writer = FileWriter::try_new(buffered(&mut out), &stored)?;
                for batch in batches {
                    writer
                        .write(&batch?)
                        .map_err(|error| name_dictionary(error.into(), &stored))?;
                }
                writer.finish()?;
            }
            FileFormat::ArrowStream => {
                let mut writer = StreamWriter::try_new(buffered(&mut out), &stored)?;
                for batch in batches {
                    writer.write(&batch?)?;
                    // The other end of a pipe may be waiting for it.
                    writer.flush()?;
                }
                writer.finish()?;
            }
        }
        Ok((out, tally))
    }

    fn write_json(
        &self,
        out: &mut Destination,
        framing: Framing,
        schema: &Schema,
        batches: Batches,
    ) -> Result<()> {
        let mut encoder = Encoder::new(out, framing, schema)?
            .omit_nulls(self.arguments.omit_nulls)
            .nan(self.arguments.nan.unwrap_or_default())
            .bytes(self.arguments.bytes.unwrap_or_default())
            .threads(self.arguments.table.threads.count());
        encoder.write_all(batches)?;
        encoder.finish()?;
        Ok(())
    }
}

fn buffered(out: &mut Destination) -> BufWriter<&mut Destination> {
    BufWriter::with_capacity(BUFFER_BYTES, out)
}

/// The Arrow library refuses a second dictionary for a column without saying which.
fn name_dictionary(failure: Failure, schema: &Schema) -> Failure {
    let mut columns = schema.fields().iter();
    match columns.find(|column| has_field(column, &|field| field.dict_is_ordered().is_some())) {
        Some(column) if failure.summary().contains("Dictionary replacement") => {
            cannot_carry(column.name(), "ordered categories that differ between batches")
                .with_hint("an Arrow stream can hold them: end the output's name in .arrows")
        }
        _ => failure,
    }
}

fn conform(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let names = batch.schema_ref().fields().iter().map(|field| field.name());
    conform_batch(names.zip(batch.columns().iter().cloned()), schema, batch.num_rows())
}
