//! Writing CSV and TSV that a spreadsheet can open safely.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, GenericStringArray, LargeStringArray, OffsetSizeTrait, RecordBatch,
};
use arrow_schema::{DataType, Field, SchemaRef};
use jsonreel::Parser;
use jsonreel::parallel::Pool;
use jsonreel_arrow::{BytesAs, NanAs, cells, pandas_row_numbers};

use super::Batches;
use super::narrowing::field_of;
use super::report::Tally;
use super::types::is_record;
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::terminal::printable_except;

/// About the most cells that a thread spells at a time. An Arrow file may be one batch.
const JOB_CELLS: usize = 256 << 10;

/// How to spell cells.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub keeps_formulas: bool,
    pub nan: NanAs,
    pub bytes: BytesAs,
}

/// Some lines, and how many formulas they had.
type Lines = (Vec<u8>, usize);

pub fn write(
    out: &mut Destination,
    schema: &SchemaRef,
    batches: Batches,
    dialect: Dialect,
    threads: usize,
) -> Result<Tally> {
    let left_out = pandas_row_numbers(schema).unwrap_or_default();
    let no_rows = flat_columns(&RecordBatch::new_empty(schema.clone()), &left_out)?;
    let header = dialect.header(&no_rows)?;

    let (job_rows, mut rows) = (JOB_CELLS.div_ceil(no_rows.len()).max(64), 0);
    let jobs = batches.flat_map(|batch| {
        let batch = match batch {
            Ok(batch) => batch,
            Err(failure) => return vec![Err(failure)],
        };
        let (before, len) = (rows, batch.num_rows());
        rows += len as u64;
        let job =
            |first| Ok((batch.slice(first, job_rows.min(len - first)), before + first as u64));
        (0..len).step_by(job_rows).map(job).collect()
    });
    let pool = Pool::new(threads, move |job: Result<(RecordBatch, u64)>| {
        job.and_then(|(batch, before)| dialect.lines(&flat_columns(&batch, &left_out)?, before))
    });

    let mut tally = Tally { columns: Some(no_rows.len()), ..Tally::default() };
    for lines in [Ok(header)].into_iter().chain(pool.map(jobs)) {
        let (mut text, formulas) = lines?;
        if out.is_terminal() {
            text = printable_except(&String::from_utf8_lossy(&text), |c| "\t\n".contains(c)).into();
        }
        out.write_all(&text)?;
        tally.formulas += formulas as u64;
    }
    Ok(tally)
}

/// The columns of `batch`, with each struct replaced by its fields, under dotted names.
fn flat_columns(batch: &RecordBatch, left_out: &[String]) -> Result<Vec<(Field, ArrayRef)>> {
    fn add(field: Field, array: ArrayRef, flat: &mut Vec<(Field, ArrayRef)>) -> Result<()> {
        let Some(parent) = array.as_struct_opt().filter(|_| is_record(&field)) else {
            flat.push((field, array));
            return Ok(());
        };
        parent.fields().iter().enumerate().try_for_each(|(number, child)| {
            let name = format!("{}.{}", field.name(), child.name());
            let child = Field::clone(child).with_name(name).with_nullable(true);
            add(child, field_of(parent, number)?, flat)
        })
    }
    let mut flat = Vec::new();
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    for (field, array) in columns.filter(|(field, _)| !left_out.contains(field.name())) {
        add(Field::clone(field), array.clone(), &mut flat)?;
    }
    Ok(flat)
}

impl Dialect {
    /// Refuses what no row could be written of.
    fn header(self, columns: &[(Field, ArrayRef)]) -> Result<Lines> {
        if columns.is_empty() {
            return Err(Failure::bad_data("CSV cannot hold a table without columns"));
        }
        let mut seen = HashSet::new();
        let names = columns.iter().map(|(field, _)| field.name());
        if let Some(name) = names.clone().find(|&name| !seen.insert(name)) {
            return Err(Failure::bad_data(format!("two columns would have the name \"{name}\""))
                .with_hint(
                    "leave one out with --columns, or from JSON keep a struct whole with --type COLUMN=json",
                ));
        }
        self.lines(columns, 0)?;
        let cell = |name: &String| {
            let text: ArrayRef = Arc::new(LargeStringArray::from(vec![name.as_str()]));
            (Field::new(name, DataType::LargeUtf8, false), text)
        };
        self.lines(&names.map(cell).collect::<Vec<_>>(), 0)
    }

    fn lines(self, columns: &[(Field, ArrayRef)], rows_before: u64) -> Result<Lines> {
        let (mut spelled, mut formulas) = (Vec::new(), 0);
        for (field, array) in columns {
            let mut array = self.spell(field, array, rows_before)?;
            if !self.keeps_formulas && !field.data_type().is_numeric() {
                let defused = match array.data_type() {
                    DataType::Utf8 => defuse(array.as_string::<i32>()),
                    DataType::LargeUtf8 => defuse(array.as_string::<i64>()),
                    _ => None,
                };
                if let Some((texts, count)) = defused {
                    (array, formulas) = (Arc::new(texts), formulas + count);
                }
            }
            spelled.push((field.name(), array));
        }
        let builder =
            arrow_csv::WriterBuilder::new().with_header(false).with_delimiter(self.delimiter);
        let mut writer = builder.build(Vec::new());
        writer.write(&RecordBatch::try_from_iter(spelled)?)?;
        Ok((writer.into_inner(), formulas))
    }

    /// `array` as numbers, booleans or strings. Any other type is spelled as in JSON.
    fn spell(self, field: &Field, array: &ArrayRef, rows_before: u64) -> Result<ArrayRef> {
        let is_ready = match field.data_type() {
            DataType::Boolean | DataType::Utf8 | DataType::LargeUtf8 => true,
            DataType::Float32 | DataType::Float64 | DataType::Float16 => self.nan == NanAs::Error,
            other => other.is_integer(),
        };
        let spelled = || cells(field, array, rows_before, self.nan, self.bytes);
        Ok(match field.extension_type_name() {
            None if is_ready => array.clone(),
            Some("arrow.json") => Arc::new(unquoted(&spelled()?)?),
            _ => Arc::new(spelled()?),
        })
    }
}

/// JSON texts, with the strings among them as they would be in a column of strings.
fn unquoted(texts: &LargeStringArray) -> Result<LargeStringArray> {
    let mut parser = Parser::new();
    let mut bare = |text| match str::starts_with(text, '"') {
        true => Ok(Cow::Owned(parser.parse(text.as_bytes())?.root().as_str()?.to_owned())),
        false => Ok(Cow::Borrowed(text)),
    };
    texts.iter().map(|text| text.map(&mut bare).transpose()).collect()
}

/// `texts` with an apostrophe before each formula, and how many those are, if there is one.
fn defuse<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Option<(LargeStringArray, usize)> {
    let count = texts.iter().flatten().filter(|text| is_formula(text)).count();
    let defused = |text| if is_formula(text) { format!("'{text}").into() } else { Cow::from(text) };
    (count > 0).then(|| (texts.iter().map(|text| text.map(defused)).collect(), count))
}

/// Whether a spreadsheet would run `text`. A negative number and a lone sign are only values.
fn is_formula(text: &str) -> bool {
    if text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) {
        return false;
    }
    // Rust also parses `-inf` and `-nan`, in which a spreadsheet would look up a name.
    let is_number =
        |text: &str| text.parse::<f64>().is_ok() && !text.ends_with(char::is_alphabetic);
    let mut characters = text.trim_start().chars();
    match characters.next() {
        _ if text.starts_with(['\t', '\r']) => true,
        Some('-') if is_number(text.trim()) => false,
        Some('=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠') => characters.next().is_some(),
        _ => false,
    }
}
