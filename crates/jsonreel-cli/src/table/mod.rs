//! The commands that read their inputs as one table: `schema`, `head` and `convert`.

mod binary;
mod categories;
mod checksums;
mod copy;
mod csv_writer;
mod grid;
mod ipc_reader;
mod json;
mod notes;
mod parquet_reader;
mod parquet_writer;
mod preview;
mod report;
mod types;
mod write;

use std::hint::black_box;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use jsonreel_arrow::Sample;
use jsonreel_io::FileFormat;

use self::binary::BinaryTable;
use self::json::JsonTable;
use self::preview::Preview;
use self::report::Tally;
use crate::arguments::{Convert, Head, Schema, TableCommand, TableOptions};
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};
use crate::overlap;
use crate::rejects::Rejects;

/// A larger file is not loaded to see whether it is a saved schema.
const LARGEST_SCHEMA: u64 = 16 << 20;

type Batches<'a> = &'a mut dyn Iterator<Item = Result<RecordBatch>>;

/// What a Parquet or Arrow file holds.
struct Contents {
    schema: arrow_schema::Schema,
    /// The number of rows, if the file states it.
    rows: Option<usize>,
    /// Each batch, and about how far into the file it is.
    batches: Box<dyn Iterator<Item = Result<(RecordBatch, u64)>>>,
}

/// What a command asks of a table, beside the user's [`TableOptions`].
#[derive(Clone, Default)]
struct Request {
    sample: Sample,
    limit: Option<u64>,
    rejects: Option<Rejects>,
    preview: Option<Preview>,
    /// The format that the rows are written in, if they are.
    output: Option<FileFormat>,
}

enum Table {
    Json(Box<JsonTable>),
    Binary(BinaryTable),
}

impl Table {
    fn open(inputs: Vec<Input>, options: &TableOptions, request: Request) -> Result<Self> {
        if inputs.iter().any(|input| input.binary_format().is_some()) {
            BinaryTable::open(inputs, options, &request).map(Self::Binary)
        } else {
            Ok(Self::Json(Box::new(JsonTable::open(&inputs, options, request)?)))
        }
    }

    /// Streams the rows to `consume`, which is called afresh if the schema has to be widened.
    fn read<T>(self, consume: impl FnMut(SchemaRef, Batches) -> Result<T>) -> Result<T> {
        match self {
            Self::Json(table) => table.read(consume),
            Self::Binary(table) => table.read(consume),
        }
    }
}

pub fn run(command: &TableCommand) -> Result<()> {
    match command {
        TableCommand::Schema(arguments) => schema(arguments),
        TableCommand::Head(arguments) => head(arguments),
        TableCommand::Convert(arguments) => {
            // glibc then keeps freed blocks this large, so that batches reuse their pages.
            drop(black_box(Vec::<u8>::with_capacity(24 << 20)));
            convert(arguments)
        }
    }
}

fn schema(arguments: &Schema) -> Result<()> {
    let inputs = Input::open_all(&arguments.files)?;
    let output = arguments.output.as_deref();
    overlap::check_side_output("the schema", output.unwrap_or(Path::new("-")), &inputs, &[])?;
    let request = Request { sample: arguments.sample, ..Request::default() };
    let text = match (Table::open(inputs.clone(), &arguments.table, request)?, output) {
        (Table::Json(table), Some(_)) => table.into_format()?.to_json(),
        (Table::Json(table), None) => table.into_format()?.to_string(),
        (Table::Binary(table), Some(_)) => table.format()?.to_json(),
        (Table::Binary(table), None) => table.describe(),
    };
    let text = format!("{}\n", text.trim_end());
    if let Some(output) = output.filter(|_| !arguments.force) {
        let is_data =
            |old: &Input| old.size() > Some(LARGEST_SCHEMA) || json::load_format(old).is_err();
        overlap::check_is_no_missed_input(output, is_data)?;
        overlap::check_is_outside_folders(output, &arguments.files)?;
    }
    Destination::create(output)?.write_whole(text.as_bytes())
}

fn head(arguments: &Head) -> Result<()> {
    let inputs = Input::open_all(&arguments.files)?;
    overlap::check_redirection(None, &inputs)?;
    let sample = arguments.sample.unwrap_or_else(|| Preview::sample(&inputs));
    let preview = Some(Preview::default());
    let request = Request { sample, limit: Some(arguments.limit), preview, ..Request::default() };
    let table = Table::open(inputs, &arguments.table, request)?;
    let grid =
        table.read(|schema, batches| grid::Grid::new(&schema, batches, arguments.cell_width))?;
    grid.print()
}

fn convert(arguments: &Convert) -> Result<()> {
    let [paths @ .., output] = arguments.paths.as_slice() else { unreachable!("clap wants one") };
    if paths.is_empty() {
        return Err(Failure::usage("convert needs an input and an output")
            .with_hint("give - for standard input or output"));
    }
    let mut inputs = Input::open_all(paths)?;
    inputs[0].is_replaced = overlap::is_in_place(output, &inputs[0]);
    let format = output_format(arguments.to, output)?;
    let writer = write::Writer::new(arguments, output, format)?;
    overlap::check_output(output, &inputs, arguments.force)?;
    for path in arguments.rejects.iter().chain([output]).filter(|_| !arguments.force) {
        overlap::check_is_outside_folders(path, paths)?;
    }
    let others: Vec<_> = arguments.table.schema.iter().chain([output]).collect();
    let create = |path| Rejects::create(path, &inputs, &others, arguments.force);
    let rejects = arguments.rejects.as_deref().map(create).transpose()?;

    // Rows that have gone down a pipe cannot be widened, so files are sniffed to their end first.
    let are_files = inputs.iter().all(|input| input.file().is_some());
    let sample = match Destination::can_restart(output) {
        false if are_files => Sample::All,
        _ => arguments.sample.unwrap_or_default(),
    };
    let request = Request {
        sample,
        limit: arguments.limit,
        rejects: rejects.clone(),
        preview: None,
        output: Some(format),
    };
    let options = &arguments.table;
    let is_typed = !matches!(format, FileFormat::Json | FileFormat::Ndjson)
        || inputs.iter().any(|input| input.binary_format().is_some())
        || options.schema.is_some()
        || !options.types.is_empty();
    let mut rows = 0;
    let written = if is_typed {
        Table::open(inputs, options, request)?.read(|schema, batches| {
            rows = 0;
            let count =
                |batch: &Result<_>| rows += batch.as_ref().map_or(0, RecordBatch::num_rows) as u64;
            writer.write(schema, &mut batches.inspect(count))
        })
    } else {
        let is_array = format == FileFormat::Json;
        let layout = copy::Layout { is_array, omits_nulls: arguments.omit_nulls };
        let mut out = Destination::create(Some(output))?;
        rows = copy::copy(&inputs, options, &request, layout, &mut out)?;
        Ok((out, Tally::default()))
    };
    let has_rejects = rejects.as_ref().is_some_and(|rejects| rejects.count() > 0);
    if has_rejects && rows == 0 && written.as_ref().err().is_none_or(Failure::is_lack_of_rows) {
        rejects.map_or(Ok(()), Rejects::commit)?;
        return Err(Failure::bad_data("every line is bad, so there is no table")
            .with_hint("check that the input has one JSON object on each line"));
    }
    let (out, tally) = written?;
    // The output may replace the input, so the lines that it lacks are saved first.
    rejects.map_or(Ok(()), Rejects::commit)?;
    let streamed = out.written();
    out.commit()?;
    let file = output.metadata().ok().filter(|_| Destination::can_restart(output));
    Tally { rows, ..tally }.report(file.map_or(streamed, |file| file.len()));
    Ok(())
}

/// The format that `--to` or the name asks for, if the two agree.
fn output_format(stated: Option<FileFormat>, path: &Path) -> Result<FileFormat> {
    let implied = if is_dash(path) { Some(FileFormat::Ndjson) } else { FileFormat::of(path) };
    let format = stated.or(implied);
    jsonreel_io::check_name(path, format.unwrap_or(FileFormat::Ndjson)).map_err(|error| {
        Failure::from(error).with_hint(
            "end it in .ndjson, .json, .csv, .parquet or .arrow, or give - and --to and pipe it on",
        )
    })?;
    if let Some(
        (FileFormat::Json, FileFormat::Ndjson) | (FileFormat::Arrow, FileFormat::ArrowStream),
    ) = stated.zip(FileFormat::of(path))
    {
        return Err(Failure::usage(format!("--to contradicts the name {}", path.display()))
            .with_hint("leave out --to, or change the extension"));
    }
    format.ok_or_else(|| {
        Failure::usage(format!("cannot tell the format of {}", path.display()))
            .with_hint("end it in .ndjson, .json, .csv, .parquet or .arrow, or use --to")
    })
}
