//! The commands that read their inputs as one table: `schema`, `head` and `convert`.

mod binary;
mod categories;
mod convert;
mod copy;
mod csv_writer;
mod grid;
mod ipc_reader;
mod json;
mod metadata;
mod narrowing;
mod pages;
mod parquet_reader;
mod parquet_writer;
mod preview;
mod report;
mod request;
mod types;
mod write;

use std::path::PathBuf;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use jsonreel_arrow::Note;

use self::binary::BinaryTable;
use self::grid::Grid;
use self::json::JsonTable;
use self::preview::Preview;
use self::request::Request;
use crate::arguments::{Head, Schema, TableCommand};
use crate::destination::Destination;
use crate::failure::Result;
use crate::input::Input;
use crate::overlap;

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

enum Table {
    Json(Box<JsonTable>),
    Binary(Box<BinaryTable>),
}

impl Table {
    fn open(inputs: Vec<Input>, request: &Request) -> Result<Self> {
        Ok(match inputs.iter().any(|input| input.binary_format().is_some()) {
            true => Self::Binary(BinaryTable::open(inputs, request)?.into()),
            false => Self::Json(JsonTable::open(&inputs, request)?.into()),
        })
    }

    /// Streams the rows to `consume`, which is called afresh if the schema has to be widened.
    fn read<T>(
        self,
        consume: impl FnMut(SchemaRef, Batches) -> Result<T>,
    ) -> Result<(T, Vec<Note>)> {
        match self {
            Self::Json(table) => table.read(consume),
            Self::Binary(table) => Ok((table.read(consume)?, Vec::new())),
        }
    }
}

pub fn run(command: &TableCommand) -> Result<()> {
    match command {
        TableCommand::Schema(arguments) => schema(arguments),
        TableCommand::Head(arguments) => head(arguments),
        TableCommand::Convert(arguments) => convert::convert(arguments),
    }
}

fn schema(arguments: &Schema) -> Result<()> {
    let Schema { files, force, table: options, .. } = arguments;
    let (inputs, is_saved) = (Input::open_all(files)?, arguments.output.is_some());
    let output = arguments.output.clone().unwrap_or("-".into());
    overlap::check_side_output("the schema", &output, &inputs, &[])?;
    let request = Request {
        rejects: options.create_rejects(&inputs, files, &output, *force)?,
        ..Request::new(options, arguments.sample, None)?
    };
    let (text, notes) = match Table::open(inputs, &request)? {
        Table::Json(table) => {
            let format = request.save_rejects(table.into_format())?;
            (if is_saved { format.to_json() } else { format.to_string() }, format.notes())
        }
        Table::Binary(table) if is_saved => (table.format()?.to_json(), Vec::new()),
        Table::Binary(table) => (table.describe(), Vec::new()),
    };
    if !force {
        let is_data =
            |old: &Input| old.size() > Some(LARGEST_SCHEMA) || request::load_format(old).is_err();
        overlap::check_is_no_missed_input(&output, is_data)?;
        overlap::check_is_outside_folders(&output, files)?;
    }
    Destination::create(Some(&output))?.write_whole(format!("{}\n", text.trim_end()).as_bytes())?;
    report::notes(&notes);
    Ok(())
}

fn head(arguments: &Head) -> Result<()> {
    let Head { files, force, table: options, .. } = arguments;
    let inputs = Input::open_all(files)?;
    overlap::check_redirection(None, &inputs)?;
    let sample = arguments.sample.unwrap_or_else(|| Preview::sample(&inputs));
    let request = Request {
        rejects: options.create_rejects(&inputs, files, &PathBuf::from("-"), *force)?,
        preview: Some(Preview::default()),
        bytes: arguments.bytes.unwrap_or_default(),
        ..Request::new(options, sample, Some(arguments.limit))?
    };
    let table = Table::open(inputs, &request)?;
    let grid = table.read(|schema, batches| Grid::new(&schema, batches, arguments.cell_width));
    let (grid, notes) = request.save_rejects(grid)?;
    grid.print()?;
    report::notes(&notes);
    Ok(())
}
