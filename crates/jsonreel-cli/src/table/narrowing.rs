//! `--where` and `--columns`, for the batches of Parquet and Arrow files.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_array::{StructArray, new_null_array};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use arrow_select::filter::filter_record_batch;
use arrow_select::nullif::nullif;
use arrow_select::zip::zip;
use jsonreel::{Filter, Options, Parser};
use jsonreel_arrow::{BytesAs, Encoder, Framing, NanAs};

use super::types::is_record;
use crate::failure::{Failure, Result};
use crate::hints;
use crate::terminal::note;

/// The rows and columns that the user asks for.
pub struct Narrowing {
    pub filter: Option<Filter>,
    /// How the filter sees binary values.
    pub bytes: BytesAs,
    /// None means all.
    pub names: Vec<String>,
}

/// The number of a column, and then of a field in each struct on the way to a picked one.
pub type Route = Vec<usize>;

impl Narrowing {
    /// Whether a stored column has to be read.
    pub fn needs(&self, column: &str) -> bool {
        let leads_there = |name: &String| name == column || below(name, column).is_some();
        self.names.is_empty() || self.names.iter().any(leads_there) || self.tests(column)
    }

    fn tests(&self, column: &str) -> bool {
        let reads = |filter: &Filter| filter.keys().is_none_or(|keys| keys.contains(&column));
        self.filter.as_ref().is_some_and(reads)
    }

    /// A key that no column has is likely to be misspelled.
    pub fn note_absent_keys(&self, columns: &Fields) {
        let keys: BTreeSet<_> = self.filter.iter().flat_map(Filter::keys).flatten().collect();
        for key in keys.into_iter().filter(|key| columns.find(key).is_none()) {
            note(&format!("there is no column {key:?}, which the filter reads"));
        }
    }

    /// The fields that are kept of `columns`, and the route to each.
    pub fn pick(&self, columns: &Fields) -> Result<(Vec<FieldRef>, Vec<Route>)> {
        if self.names.is_empty() {
            return Ok(columns.iter().cloned().zip((0..).map(|number| vec![number])).collect());
        }
        let leads_into_other = |name: &str| {
            let mut outer =
                name.match_indices('.').flat_map(|(dot, _)| find(columns, &name[..dot]));
            outer.any(|(field, _)| !is_record(&field))
        };
        let pick = |name: &String| match find(columns, name) {
            Some((field, route)) => Ok((Arc::new(field.with_name(name)), route)),
            None if leads_into_other(name) => Err(format!(
                "there is no column \"{name}\": a dot leads only into a struct, not a list, a map or \
                 JSON text"
            )),
            None => Err(format!("there is no column \"{name}\"")),
        };
        distinct(&self.names)?.iter().map(pick).collect::<Result<_, _>>().map_err(Failure::usage)
    }

    /// The rows that pass the filter, which sees each as JSON, so that it means the same for any input.
    pub fn filter(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let Some(filter) = &self.filter else { return Ok(batch) };
        let fields = batch.schema_ref().fields();
        let tested = (0..fields.len()).filter(|&number| self.tests(fields[number].name()));
        let tested = batch.project(&tested.collect::<Vec<_>>())?;
        let schema = Schema::new(tested.schema_ref().fields().clone());
        let encoder = Encoder::new(Vec::new(), Framing::Array, &schema)?;
        let mut encoder = encoder.nan(NanAs::Bare).bytes(self.bytes);
        // The error's row would be counted from the start of this batch.
        encoder.write(&tested).map_err(|error| {
            Failure::bad_data(format!("--where sees rows as JSON, and {}", error.message()))
                .explained_by(hints::for_table(&error))
        })?;
        let (json, mut parser) =
            (encoder.finish()?, Parser::with_options(Options::new().non_finite(true)));
        let rows = parser.parse(&json)?;
        let passes = rows.root().elements()?.map(|row| filter.test(row));
        let passes = BooleanArray::from(passes.collect::<Result<Vec<_>, _>>()?);
        Ok(filter_record_batch(&batch, &passes)?)
    }
}

/// The columns at the end of `routes`, which `schema` describes.
pub fn follow(batch: &RecordBatch, routes: &[Route], schema: &SchemaRef) -> Result<RecordBatch> {
    let column = |route: &Route| {
        let column = batch.column(route[0]).clone();
        route[1..].iter().try_fold(column, |outer, &number| field_of(outer.as_struct(), number))
    };
    let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        routes.iter().map(column).collect::<Result<_>>()?,
        &rows,
    )?)
}

/// A field of `parent`, which is null where that is. [`StructArray::flatten`] would panic on some
/// types, and show the hidden values of others.
pub fn field_of(parent: &StructArray, number: usize) -> Result<ArrayRef> {
    let field = parent.column(number);
    let Some(nulls) = parent.nulls() else { return Ok(field.clone()) };
    let is_null = BooleanArray::new(!nulls.inner(), None);
    Ok(match field.data_type() {
        DataType::Null => field.clone(),
        // These have no bitmap of nulls.
        kind @ (DataType::Union(..) | DataType::RunEndEncoded(..)) => {
            zip(&is_null, &new_null_array(kind, field.len()), field)?
        }
        _ => nullif(field, &is_null)?,
    })
}

/// The names of `--columns`, if none is there twice.
pub fn distinct(names: &[String]) -> Result<&[String]> {
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Failure::usage(format!("column \"{name}\" is named twice"))),
        None => Ok(names),
    }
}

/// The rest of a dotted name, if it leads through `column`.
fn below<'a>(name: &'a str, column: &str) -> Option<&'a str> {
    name.strip_prefix(column)?.strip_prefix('.')
}

/// A field that has the whole name comes before one inside a struct.
fn find(fields: &Fields, name: &str) -> Option<(Field, Route)> {
    if let Some((number, field)) = fields.find(name) {
        return Some((field.as_ref().clone(), vec![number]));
    }
    fields.iter().enumerate().find_map(|(number, outer)| match outer.data_type() {
        DataType::Struct(inner) if is_record(outer) => {
            let (field, route) = find(inner, below(name, outer.name())?)?;
            Some((field.with_nullable(true), [vec![number], route].concat()))
        }
        _ => None,
    })
}
