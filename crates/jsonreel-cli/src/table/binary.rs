//! Reading Parquet and Arrow IPC files as a table.

use std::collections::{HashMap, HashSet};
use std::iter::{from_fn, once, repeat_n};
use std::sync::Arc;
use std::thread;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use jsonreel::parallel::Pool;
use jsonreel_arrow::{Format, Framing};
use jsonreel_io::{FileFormat, PartitionValues, Partitions};

use super::ipc_reader::guarded;
use super::narrowing::{Narrowing, Route, follow};
use super::request::Request;
use super::types::{conform_batch, has_only_nulls, merge_fields, type_tree};
use super::{Batches, Contents, ipc_reader, metadata, parquet_reader};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::progress::Progress;

pub struct BinaryTable {
    parts: Vec<Part>,
    /// The columns that are read, to be kept or tested.
    needed: SchemaRef,
    narrowing: Narrowing,
    /// The way from those to each column of the table.
    routes: Vec<Route>,
    schema: SchemaRef,
    limit: usize,
    threads: usize,
}

/// One input, and the columns that it has without storing them.
struct Part {
    input: Input,
    /// The stored columns, and then the implied ones.
    schema: Schema,
    implied: Vec<(String, MakeColumn)>,
    /// The name of a range index that is not among them, because a stored column has it.
    hidden_range: Option<String>,
}

/// The rows in a batch of a file that stores no column.
const BARE_BATCH_ROWS: usize = 4 << 10;

/// Makes a column for a number of rows, from a first row on.
type MakeColumn = Box<dyn Fn(usize, usize) -> ArrayRef>;

impl BinaryTable {
    pub fn open(inputs: Vec<Input>, request: &Request) -> Result<Self> {
        let options = &request.options;
        let for_json = [
            ("--rows", options.rows.is_some()),
            ("--key-column", options.key_column.is_some()),
            ("--header", options.header),
            ("--type", !options.types.is_empty()),
            ("--schema", options.schema.is_some()),
            ("--lenient", options.lenient),
            ("--salvage", options.salvage),
            ("--rejects", request.rejects.is_some()),
        ];
        if let Some((option, _)) = for_json.iter().find(|(_, is_given)| *is_given) {
            return Err(Failure::usage(format!("{option} applies only to JSON input")));
        }
        let names = options.columns.clone().unwrap_or_default();
        let narrowing = Narrowing { filter: options.filter.clone(), bytes: request.bytes, names };
        let is_wanted = |name: &str| narrowing.needs(name);
        let partitions = Partitions::of(inputs.iter().map(Input::partitioned_path))?;
        let file_column = options.file_column.as_deref();
        let open_part = |(number, input): (usize, &Input)| {
            guarded(|| Part::open(input, &is_wanted, file_column, &partitions, number))
                .map_err(|failure| input.blame(failure))
        };
        let mut parts = inputs.iter().enumerate().map(open_part).collect::<Result<Vec<_>>>()?;

        let mut fields = merged_fields(&parts, &is_wanted).or_else(|_| {
            let disputed = disputed_columns(&parts, &is_wanted);
            for part in &mut parts {
                guarded(|| part.untype_nulls(&disputed))
                    .map_err(|fault| part.input.blame(fault))?;
            }
            merged_fields(&parts, &is_wanted)
        })?;
        let is_folder =
            |field: &FieldRef| partitions.columns().iter().any(|c| c.name == *field.name());
        let is_implied =
            |field: &FieldRef| parts[0].implied.iter().any(|(name, _)| name == field.name());
        let is_file = |field: &FieldRef| file_column == Some(field.name());
        fields.sort_by_key(|field| (!is_file(field), is_folder(field) && is_implied(field)));
        let needed = Arc::new(Schema::new(fields));
        narrowing.note_absent_keys(needed.fields());
        let (fields, routes) = narrowing.pick(needed.fields())?;
        let fields = Fields::from(fields);

        let limit = options.limit.and_then(|rows| rows.try_into().ok()).unwrap_or(usize::MAX);
        let are_picked = options.columns.is_some();
        let first_rows = (parts.len() == 1 && options.filter.is_none()).then_some(limit);
        let is_whole = first_rows == Some(usize::MAX) && !are_picked && parts[0].implied.is_empty();
        if let Some(output) = request.output.filter(|_| !are_picked) {
            parts.iter().try_for_each(|part| part.check_index(output, is_whole))?;
        }
        let notes = if is_whole {
            parts[0].schema.metadata().clone()
        } else {
            let schemas: Vec<_> = parts.iter().map(|part| &part.schema).collect();
            metadata::mended(&schemas, &fields, are_picked, first_rows).into()
        };
        let schema = Arc::new(Schema::new_with_metadata(fields, notes));
        Ok(Self { parts, needed, narrowing, routes, schema, limit, threads: options.threads })
    }

    pub fn format(&self) -> Result<Format> {
        Ok(Format::from_schema(Framing::Lines, &self.schema)?)
    }

    /// The columns, for people. A type that no format has goes by Arrow's name.
    pub fn describe(&self) -> String {
        if let Ok(format) = self.format() {
            return format.to_string();
        }
        self.schema.fields().iter().map(|field| type_tree(field, 1)).collect()
    }

    pub fn read<T>(self, consume: impl FnOnce(SchemaRef, Batches) -> Result<T>) -> Result<T> {
        let Self { narrowing, routes, schema, .. } = &self;
        let narrow = |batch: Result<_>| follow(&narrowing.filter(batch?)?, routes, schema);
        let threads = if narrowing.filter.is_some() { self.threads } else { 1 };
        let progress = Progress::start();
        let batches = self.parts.iter().flat_map(|part| self.batches_of(part, &progress));
        thread::scope(|scope| {
            let mut batches = Pool::scoped(scope, threads, narrow).map(batches);
            let mut wanted = self.limit;
            let mut limited = from_fn(|| {
                let batch = (wanted > 0).then(|| batches.next())??;
                Some(batch.map(|batch| {
                    let rows = batch.num_rows().min(wanted);
                    wanted -= rows;
                    batch.slice(0, rows)
                }))
            });
            consume(schema.clone(), &mut limited)
        })
    }

    fn batches_of<'a>(
        &'a self,
        part: &'a Part,
        progress: &'a Progress,
    ) -> Box<dyn Iterator<Item = Result<RecordBatch>> + 'a> {
        let is_wanted = |name: &str| self.needed.index_of(name).is_ok();
        let limit = if self.narrowing.filter.is_some() { usize::MAX } else { self.limit };
        let mut contents = match guarded(|| open(&part.input, &is_wanted, limit, self.threads)) {
            Ok(contents) => contents,
            Err(failure) => return Box::new(once(Err(part.input.blame(failure)))),
        };
        let mut first_row = 0;
        Box::new(from_fn(move || {
            let next = guarded(|| {
                let Some((batch, bytes)) = contents.batches.next().transpose()? else {
                    return Ok(None);
                };
                progress.update("reading", bytes, part.input.size());
                first_row += batch.num_rows();
                self.align(part, &batch, first_row - batch.num_rows()).map(Some)
            });
            next.map_err(|failure| part.input.blame(failure)).transpose()
        }))
    }

    /// Gives a batch the needed columns, with nulls for those that its input lacks.
    fn align(&self, part: &Part, batch: &RecordBatch, first_row: usize) -> Result<RecordBatch> {
        let rows = batch.num_rows();
        let names = batch.schema_ref().fields().iter().map(|field| field.name());
        let stored = names.zip(batch.columns().iter().cloned());
        let implied = part.implied.iter().map(|(name, make)| (name, make(first_row, rows)));
        conform_batch(stored.chain(implied), &self.needed, rows)
    }
}

impl Part {
    fn open(
        input: &Input,
        is_wanted: &dyn Fn(&str) -> bool,
        file_column: Option<&str>,
        partitions: &Partitions,
        number: usize,
    ) -> Result<Self> {
        let Contents { schema, rows, mut batches } = open(input, is_wanted, usize::MAX, 1)?;
        let mut this =
            Self { input: input.clone(), schema, implied: Vec::new(), hidden_range: None };
        if let Some((name, range)) = metadata::named_range(&this.schema) {
            let count = || batches.try_fold(0, |sum, next| next.map(|(b, _)| sum + b.num_rows()));
            // pandas too ignores an index of the wrong length, as is left after filtering.
            if range.len() == rows.map_or_else(count, Ok)? {
                this.hidden_range = this.schema.fields().find(&name).map(|_| name.clone());
                this.imply(&name, move |first, rows| {
                    Arc::new(Int64Array::from_iter_values(
                        (first..first + rows).map(|row| range.at(row)),
                    ))
                });
            }
        }
        if let Some(name) = file_column {
            if this.schema.fields().find(name).is_some()
                || partitions.columns().iter().any(|c| c.name == name)
            {
                return Err(Failure::usage(format!(
                    "--file-column needs a new name, and \"{name}\" is taken"
                )));
            }
            this.imply_text(name, Some(input.to_string()));
        }
        for column in partitions.columns() {
            match &column.values {
                PartitionValues::Integers(values) => {
                    let value = values[number];
                    this.imply(&column.name, move |_, rows| {
                        Arc::new(Int64Array::from_iter(repeat_n(value, rows)))
                    });
                }
                PartitionValues::Texts(values) => {
                    this.imply_text(&column.name, values[number].clone())
                }
            }
        }
        Ok(this)
    }

    /// Gives the null type to those of these columns that hold no value. Writers guess one for them.
    fn untype_nulls(&mut self, columns: &HashSet<String>) -> Result<()> {
        let Contents { schema, mut batches, .. } =
            open(&self.input, &|name| columns.contains(name), usize::MAX, 1)?;
        let stored = schema.fields().iter().map(|field| field.name());
        let mut empty: HashSet<_> = stored.filter(|&name| columns.contains(name)).collect();
        while !empty.is_empty()
            && let Some((batch, _)) = batches.next().transpose()?
        {
            empty.retain(|name| batch.column_by_name(name).is_some_and(has_only_nulls));
        }
        let untype = |field: &FieldRef| match empty.contains(field.name()) {
            true => Arc::new(Field::new(field.name(), DataType::Null, true)),
            false => field.clone(),
        };
        self.schema.fields = self.schema.fields().iter().map(untype).collect();
        Ok(())
    }

    /// Refuses to lose a pandas index that has the name of a column. Only the note tells of it,
    /// which JSON lacks, and a range in it holds only for the whole file.
    fn check_index(&self, output: FileFormat, is_whole: bool) -> Result<()> {
        let range = self.hidden_range.clone().filter(|_| !(output.is_binary() && is_whole));
        let stored = metadata::displaced_index(&self.schema).filter(|_| !output.is_binary());
        let Some(name) = range.or(stored) else { return Ok(()) };
        let message = format!("the pandas index \"{name}\" has the name of a column");
        Err(self.input.blame(Failure::bad_data(message).with_hint(
            "rename the index in pandas, or leave it out by naming the columns with --columns",
        )))
    }

    fn imply_text(&mut self, name: &str, value: Option<String>) {
        self.imply(name, move |_, rows| {
            Arc::new(StringArray::from_iter(repeat_n(value.as_deref(), rows)))
        });
    }

    /// Adds a column, unless the file has one of that name.
    fn imply(&mut self, name: &str, make: impl Fn(usize, usize) -> ArrayRef + 'static) {
        if self.schema.fields().find(name).is_none() {
            let field = Arc::new(Field::new(name, make(0, 0).data_type().clone(), true));
            self.schema.fields = self.schema.fields().iter().cloned().chain([field]).collect();
            self.implied.push((name.to_owned(), Box::new(make)));
        }
    }
}

fn open(
    input: &Input,
    is_wanted: &dyn Fn(&str) -> bool,
    limit: usize,
    threads: usize,
) -> Result<Contents> {
    let contents = match input.file().zip(input.binary_format()) {
        Some((file, FileFormat::Parquet)) if file.format().is_none() => Err(Failure::bad_data(
            "the file is named as Parquet, but does not start as Parquet does",
        )),
        Some((file, FileFormat::Parquet)) => parquet_reader::open(file, is_wanted, limit, threads),
        Some((file, FileFormat::Arrow)) => ipc_reader::open_file(file),
        Some((file, _)) => ipc_reader::open_stream(file),
        None => Err(Failure::usage("JSON cannot be merged with Parquet or Arrow input").with_hint(
            "convert the JSON first, with the --schema that `schema -o` saves of the others",
        )),
    }?;
    // A frame without columns is stored without rows, and only its index says how many it has.
    let range =
        metadata::named_range(&contents.schema).filter(|_| contents.schema.fields().is_empty());
    let Some(rows) = range.map(|(_, range)| range.len()) else { return Ok(contents) };
    let batches = (0..rows).step_by(BARE_BATCH_ROWS).map(move |first| {
        let options =
            RecordBatchOptions::new().with_row_count(Some(BARE_BATCH_ROWS.min(rows - first)));
        Ok((RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &options)?, 0))
    });
    Ok(Contents { rows: Some(rows), batches: Box::new(batches), ..contents })
}

/// The wanted columns whose type is not the same in all the inputs.
fn disputed_columns(parts: &[Part], is_wanted: &dyn Fn(&str) -> bool) -> HashSet<String> {
    let mut first_types = HashMap::new();
    (parts.iter().flat_map(|part| part.schema.fields()))
        .filter(|field| is_wanted(field.name()))
        .filter(|f| *first_types.entry(f.name()).or_insert(f.data_type()) != f.data_type())
        .map(|field| field.name().clone())
        .collect()
}

/// The wanted columns of all the inputs, in order of first appearance.
fn merged_fields(parts: &[Part], is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<FieldRef>> {
    let mut merged = None::<Vec<FieldRef>>;
    for Part { input, schema, .. } in parts {
        let fields: Vec<_> =
            schema.fields().iter().filter(|f| is_wanted(f.name())).cloned().collect();
        // Merging the first with itself finds a repeated name.
        let next = merge_fields(merged.as_ref().unwrap_or(&fields), &fields);
        merged = Some(next.map_err(|failure| input.blame(failure))?);
    }
    Ok(merged.unwrap_or_default())
}
