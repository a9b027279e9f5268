//! The commands that read their inputs as one table: `schema`, `head` and `convert`.

mod binary;
mod grid;
mod json;
mod parquet_reader;
mod parquet_writer;
mod rejects;
mod types;
mod write;

use std::num::NonZeroUsize;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use jsonreel_arrow::{Format, Framing, Sample};

use self::binary::BinaryTable;
use self::json::JsonTable;
use self::rejects::Rejects;
use crate::arguments::{Convert, Head, Schema, TableOptions};
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};
use crate::overlap;

type Batches<'a> = &'a mut dyn Iterator<Item = Result<RecordBatch>>;

/// What a command asks of a table, beside the user's [`TableOptions`].
#[derive(Default)]
struct Request {
    sample: Sample,
    limit: Option<u64>,
    rejects: Option<Rejects>,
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
            Ok(Self::Json(Box::new(JsonTable::open(inputs, options, request)?)))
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

pub fn schema(arguments: &Schema) -> Result<()> {
    let inputs = Input::all(&arguments.files)?;
    if let Some(output) = &arguments.output {
        overlap::check_side_output("the schema", output, &inputs, &[])?;
    }
    let request = Request { sample: arguments.sample, ..Request::default() };
    let format = match Table::open(inputs, &arguments.table, request)? {
        Table::Json(table) => table.into_format()?,
        Table::Binary(table) => Format::from_schema(Framing::Lines, table.schema())?,
    };
    let text = if arguments.output.is_some() { format.to_json() } else { format.to_string() };
    let text = format!("{}\n", text.trim_end());
    Destination::create(arguments.output.as_deref())?.write_whole(text.as_bytes())
}

pub fn head(arguments: &Head) -> Result<()> {
    let request = Request { sample: Sample::All, limit: Some(arguments.limit), rejects: None };
    let table = Table::open(Input::all(&arguments.files)?, &arguments.table, request)?;
    let grid =
        table.read(|schema, batches| grid::Grid::new(&schema, batches, arguments.cell_width))?;
    grid.print()
}

pub fn convert(arguments: &Convert) -> Result<()> {
    let [paths @ .., output] = arguments.paths.as_slice() else { unreachable!("clap wants one") };
    if paths.is_empty() {
        return Err(Failure::usage("convert needs an input and an output")
            .with_hint("give - for standard input or output"));
    }
    let inputs = Input::all(paths)?;
    let writer = write::Writer::new(arguments, output)?;
    overlap::check_standard_output(Some(output), &inputs)?;
    if !arguments.force {
        overlap::check_is_not_forgotten(output, &inputs)?;
    }
    if let Some(rejects) = &arguments.rejects {
        if is_dash(rejects) && is_dash(output) {
            return Err(Failure::usage("the rejects and the table cannot share standard output"));
        }
        let others: Vec<_> = arguments.table.schema.iter().chain([output]).collect();
        overlap::check_side_output("the rejects", rejects, &inputs, &others)?;
    }
    let rejects = arguments.rejects.as_deref().map(Rejects::create).transpose()?;

    // Rows that have gone down a pipe cannot be widened, so files are sniffed to their end first.
    let are_files = inputs.iter().all(|input| input.size().is_some());
    let sample = match Destination::can_restart(output) {
        false if are_files => Sample::All,
        _ => arguments.sample.unwrap_or_default(),
    };
    let request = Request { sample, limit: arguments.limit, rejects: rejects.clone() };
    let table = Table::open(inputs, &arguments.table, request)?;
    let written = table.read(|schema, batches| writer.write(schema, batches))?;
    // The output may replace the input, so the lines that it lacks are saved first.
    rejects.map_or(Ok(()), Rejects::commit)?;
    written.commit()
}

impl TableOptions {
    /// The number of threads, where none or 0 means one for each core.
    fn thread_count(&self) -> usize {
        let stated = self.threads.and_then(NonZeroUsize::new);
        stated.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }
}
