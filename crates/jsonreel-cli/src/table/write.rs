//! Writing a table in the format that the user asked for.

use std::io::BufWriter;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{DataType, FieldRef, Schema, SchemaRef, TimeUnit};
use jsonreel_arrow::{Format, Framing, encode};

use super::{Batches, parquet};
use crate::arguments::{Convert, FileFormat};
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::{Codec, is_dash};

/// Whether `output` may be the last file of a pattern such as `*.ndjson`, with the real output
/// forgotten. Naming an input again as the output is deliberate.
fn looks_like_an_input(arguments: &Convert, output: &Path) -> bool {
    let inputs = arguments.paths.split_last().map_or(&[][..], |(_, inputs)| inputs);
    output.is_file()
        && inputs.iter().all(|input| input != output)
        && inputs
            .last()
            .is_some_and(|input| !is_dash(input) && input.extension() == output.extension())
}

pub struct Writer<'a> {
    arguments: &'a Convert,
    path: &'a Path,
    format: FileFormat,
}

impl<'a> Writer<'a> {
    pub fn new(arguments: &'a Convert, path: &'a Path) -> Result<Self> {
        let implied = if is_dash(path) { Some(FileFormat::Ndjson) } else { FileFormat::of(path) };
        let Some(format) = arguments.to.or(implied) else {
            return Err(Failure::usage(format!("cannot tell the format of {}", path.display()))
                .with_hint("end it in .ndjson, .json, .parquet or .arrow, or use --to"));
        };
        if arguments.compression.is_some() && format != FileFormat::Parquet {
            return Err(Failure::usage("--compression applies only to Parquet output")
                .with_hint("to compress JSON, end the output's name in .gz or .zst"));
        }
        if format.is_binary() && Codec::of(path).is_some() {
            return Err(Failure::usage(
                "no reader opens Parquet or Arrow that is compressed whole",
            )
            .with_hint("drop the last extension; Parquet has --compression"));
        }
        if !arguments.force && looks_like_an_input(arguments, path) {
            return Err(Failure::usage(format!(
                "{} exists, and looks like an input",
                path.display()
            ))
            .with_hint("name the output last, or use --force to replace this file"));
        }
        Ok(Self { arguments, path, format })
    }

    /// Writes all the batches to a new destination, which is left for the caller to commit.
    pub fn write(&self, schema: SchemaRef, batches: Batches) -> Result<Destination> {
        let mut out = Destination::create(Some(self.path))?;
        if self.format.is_binary() && out.is_terminal() {
            return Err(Failure::usage("Parquet and Arrow are not for a terminal")
                .with_hint("name an output file, or redirect the output"));
        }
        let fields = schema.fields().iter().map(|field| storable(field, self.format));
        let stored = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let is_stored_as_is = stored == schema;
        let batches: Batches = match is_stored_as_is {
            true => batches,
            false => &mut batches.map(|batch| cast(&batch?, &stored)),
        };
        match self.format {
            FileFormat::Ndjson => self.write_json(&mut out, Framing::Lines, &stored, batches)?,
            FileFormat::Json => self.write_json(&mut out, Framing::Array, &stored, batches)?,
            FileFormat::Parquet => {
                let compression = self.arguments.compression.unwrap_or_default();
                let threads = self.arguments.table.thread_count();
                parquet::write(&mut out, &stored, batches, compression, threads)?;
            }
            FileFormat::Arrow => {
                write_ipc(FileWriter::try_new(BufWriter::new(&mut out), &stored)?, batches)?
            }
            FileFormat::ArrowStream => {
                write_ipc(StreamWriter::try_new(BufWriter::new(&mut out), &stored)?, batches)?;
            }
        }
        Ok(out)
    }

    fn write_json(
        &self,
        out: &mut Destination,
        framing: Framing,
        schema: &Schema,
        batches: Batches,
    ) -> Result<()> {
        let format = Format::from_schema(framing, schema)?;
        let mut encoder = encode(out, &format).omit_nulls(self.arguments.omit_nulls);
        for batch in batches {
            encoder.write(&batch?)?;
        }
        encoder.finish()?;
        Ok(())
    }
}

fn write_ipc(mut writer: impl RecordBatchWriter, batches: Batches) -> Result<()> {
    for batch in batches {
        writer.write(&batch?)?;
    }
    Ok(writer.close()?)
}

/// `field`, with each type that `format` cannot store replaced by one that holds the same values.
fn storable(field: &FieldRef, format: FileFormat) -> FieldRef {
    use DataType::{Dictionary, LargeList, List, Map, Struct, Time32, Timestamp};
    use TimeUnit::{Millisecond, Second};
    let data_type = match (field.data_type(), format) {
        // Other readers would take seconds for plain integers.
        (Timestamp(Second, zone), FileFormat::Parquet) => Timestamp(Millisecond, zone.clone()),
        (Time32(Second), FileFormat::Parquet) => Time32(Millisecond),
        // An IPC file has one dictionary for a column, but each batch brings its own.
        (Dictionary(_, values), FileFormat::Arrow) => values.as_ref().clone(),
        (List(item), _) => List(storable(item, format)),
        (LargeList(item), _) => LargeList(storable(item, format)),
        (Map(entries, is_sorted), _) => Map(storable(entries, format), *is_sorted),
        (Struct(fields), _) => Struct(fields.iter().map(|field| storable(field, format)).collect()),
        _ => return field.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

fn cast(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    // Arrow's "safe" cast turns what does not fit into null.
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let columns = batch.columns().iter().zip(schema.fields());
    let columns =
        columns.map(|(column, field)| cast_with_options(column, field.data_type(), &strict));
    Ok(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?)
}
