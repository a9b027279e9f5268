//! Moving between Arrow types that hold the same values: to merge inputs, and to suit a format.

use std::collections::HashMap;
use std::mem::discriminant;
use std::slice;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date64Type, IntervalDayTimeType, IntervalYearMonthType};
use arrow_array::{
    Array, ArrayRef, RecordBatch, RecordBatchOptions, StructArray, make_array, new_null_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::DataType::{self, *};
use arrow_schema::{
    ArrowError, Field, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit,
};
use jsonreel::error::printable;
use jsonreel_arrow::ColumnType;
use jsonreel_io::FileFormat;

use super::metadata::{GEOMETRY, note};
use crate::failure::{Failure, Result};

/// The levels below a row that the Arrow library reads, in IPC and in Parquet's copy of the schema.
const ARROW_LEVELS: usize = 59;
/// The levels below a row that PyArrow reads in Parquet.
const PARQUET_LEVELS: usize = 98;

/// Says that a column has something that cannot be carried exactly.
pub fn cannot_carry(column: &str, found: &str) -> Failure {
    Failure::bad_data(format!("column \"{column}\" has {found}"))
        .with_hint("leave it out with --columns, or write it as another type")
}

/// The name of a field's type in a format, or else in Arrow.
pub fn type_name(field: &Field) -> String {
    match (field.extension_type_name(), ColumnType::from_arrow(field)) {
        (None, Ok(column_type)) | (_, Ok(column_type @ ColumnType::Json)) => {
            column_type.to_string()
        }
        (Some(extension), _) => extension.to_owned(),
        (None, Err(_)) => field.data_type().to_string(),
    }
}

/// A line for a field, and below it those for the fields of its structs, as a format prints them.
pub fn type_tree(field: &Field, depth: usize) -> String {
    let (kind, inner) = match (field.data_type(), item(field.data_type())) {
        (Struct(fields), _) if is_record(field) => ("struct".to_owned(), &fields[..]),
        (outer, Some(item)) if has_field(item, &is_record) => (
            if matches!(outer, Map(..)) { "map" } else { "list" }.to_owned(),
            slice::from_ref(item),
        ),
        _ => (type_name(field), &[][..]),
    };
    let line = printable(&format!("{}{}  {kind}", "  ".repeat(depth), field.name())).into_owned();
    inner.iter().fold(line + "\n", |lines, field| lines + &type_tree(field, depth + 1))
}

/// Whether a field is a struct of ordinary fields, and not how some other type is stored.
pub fn is_record(field: &Field) -> bool {
    // Spark marks these types on a field of the struct that stores them.
    let is_marked = |field: &FieldRef| {
        ["variant", "geometry", "geography"].iter().any(|kind| field.metadata().contains_key(kind))
    };
    matches!(field.data_type(), Struct(fields) if !fields.is_empty() && !fields.iter().any(is_marked))
        && field.extension_type_name().is_none()
}

/// The one field inside a list or a map.
fn item(data_type: &DataType) -> Option<&FieldRef> {
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => Some(item),
        FixedSizeList(item, _) | Map(item, _) => Some(item),
        _ => None,
    }
}

fn with_item(data_type: &DataType, item: FieldRef) -> DataType {
    match *data_type {
        List(_) => List(item),
        ListView(_) => ListView(item),
        LargeListView(_) => LargeListView(item),
        FixedSizeList(_, len) => FixedSizeList(item, len),
        Map(_, is_sorted) => Map(item, is_sorted),
        _ => LargeList(item),
    }
}

/// The type of the values of a dictionary or of runs.
fn decoded(data_type: &DataType) -> Option<&DataType> {
    match data_type {
        Dictionary(_, values) => Some(values),
        RunEndEncoded(_, values) => Some(values.data_type()),
        _ => None,
    }
}

fn retyped(field: &Field, data_type: DataType) -> FieldRef {
    Arc::new(field.clone().with_data_type(data_type))
}

/// Replaces the type of each field that is not a list, map or struct, in the order of Parquet's
/// columns.
pub fn map_leaves(
    field: &Field,
    replace: &mut dyn FnMut(&Field) -> Result<DataType>,
) -> Result<FieldRef> {
    let data_type = match (field.data_type(), item(field.data_type())) {
        (outer, Some(item)) => with_item(outer, map_leaves(item, replace)?),
        (Struct(fields), _) if !fields.is_empty() => {
            Struct(fields.iter().map(|field| map_leaves(field, replace)).collect::<Result<_>>()?)
        }
        _ => replace(field)?,
    };
    Ok(retyped(field, data_type))
}

/// Whether a field, or one inside it, passes a test.
pub fn has_field(field: &Field, test: &dyn Fn(&Field) -> bool) -> bool {
    test(field) || children(field.data_type()).iter().any(|child| has_field(child, test))
}

fn children(data_type: &DataType) -> Vec<&FieldRef> {
    match data_type {
        Struct(fields) => fields.iter().collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field).collect(),
        RunEndEncoded(_, values) => vec![values],
        Dictionary(_, values) => children(values),
        _ => item(data_type).into_iter().collect(),
    }
}

/// The fields of an earlier and a later input together, in order of first appearance.
pub fn merge_fields(earlier: &[FieldRef], later: &[FieldRef]) -> Result<Vec<FieldRef>> {
    let mut unmatched = HashMap::new();
    if let Some(field) = later.iter().find(|field| unmatched.insert(field.name(), *field).is_some())
    {
        return Err(Failure::bad_data(format!("column \"{}\" is there twice", field.name())));
    }
    let optional = |field: &FieldRef| Arc::new(field.as_ref().clone().with_nullable(true));
    let merge = |old: &FieldRef| match unmatched.remove(old.name()) {
        None => Ok(optional(old)),
        Some(new) => merge_field(old, new).ok_or_else(|| {
            let [found, before] = [new, old].map(|field| {
                format!(
                    "{} {}",
                    type_name(field),
                    field.extension_type_metadata().unwrap_or_default()
                )
            });
            let (name, found, before) = (old.name(), found.trim_end(), before.trim_end());
            Failure::bad_data(format!(
                "column \"{name}\" is {found}, but {before} in an earlier input"
            ))
            .with_hint("if they came from JSON, convert it all at once, or with one --schema")
        }),
    };
    let mut merged = earlier.iter().map(merge).collect::<Result<Vec<_>>>()?;
    merged.extend(later.iter().filter(|field| unmatched.contains_key(field.name())).map(optional));
    Ok(merged)
}

fn merge_field(old: &Field, new: &Field) -> Option<FieldRef> {
    let extension = |field: &Field| {
        let about = field.extension_type_metadata().filter(|about| !["", "{}"].contains(about));
        (field.extension_type_name().map(str::to_owned), about.map(str::to_owned))
    };
    let field = match (old.data_type(), new.data_type()) {
        (_, Null) => old.clone().with_nullable(true),
        (Null, _) => new.clone().with_name(old.name()).with_nullable(true),
        _ if extension(old) != extension(new) => return None,
        (a, b) => {
            let mut field = old.clone().with_data_type(merge_type(a, b)?);
            // Such as the values of a Polars enum, which must hold for every input.
            if old.extension_type_name().is_none() && old.metadata() != new.metadata() {
                field = field.with_metadata(HashMap::<String, String>::new());
            }
            field.with_nullable(old.is_nullable() || new.is_nullable())
        }
    };
    Some(Arc::new(field))
}

/// The type that holds the values of two, if they differ only in layout, or are numbers that
/// [`conform`] can check.
fn merge_type(a: &DataType, b: &DataType) -> Option<DataType> {
    let is_binary = |t: &_| matches!(t, Binary | LargeBinary | BinaryView | FixedSizeBinary(_));
    let is_utc =
        |zone: &Option<Arc<str>>| matches!(zone.as_deref(), Some("UTC" | "Etc/UTC" | "+00:00"));
    let digits = |t: &DataType| match *t {
        Decimal32(p, s) | Decimal64(p, s) | Decimal128(p, s) | Decimal256(p, s) => Some((p, s)),
        _ => None,
    };
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Dictionary(_, a), Dictionary(_, b)) if a.is_integer() == b.is_integer() => {
            Dictionary(Int32.into(), merge_type(a, b)?.into())
        }
        _ if decoded(a).or(decoded(b)).is_some() => {
            merge_type(decoded(a).unwrap_or(a), decoded(b).unwrap_or(b))?
        }
        _ if a.is_unsigned_integer() && b.is_unsigned_integer() => UInt64,
        _ if a.is_integer() && b.is_integer() => Int64,
        // pandas stores integers as floats in the files where one is missing.
        (Float64, other) | (other, Float64) if other.is_integer() => Float64,
        _ if a.is_string() && b.is_string() => LargeUtf8,
        _ if is_binary(a) && is_binary(b) => LargeBinary,
        (Date32 | Date64, Date32 | Date64) => Date64,
        (Time32(x) | Time64(x), Time32(y) | Time64(y)) => if x > y { a } else { b }.clone(),
        (Duration(x), Duration(y)) => Duration(*x.max(y)),
        (Timestamp(x, here), Timestamp(y, there))
            if here == there || is_utc(here) && is_utc(there) =>
        {
            Timestamp(*x.max(y), here.clone())
        }
        _ if digits(a).is_some() => {
            let ((p, s), (q, t)) = digits(a).zip(digits(b))?;
            let whole = (i16::from(p) - i16::from(s)).max(i16::from(q) - i16::from(t));
            match u8::try_from(whole + i16::from(s.max(t))).ok()? {
                precision @ ..=38 => Decimal128(precision, s.max(t)),
                precision @ ..=76 => Decimal256(precision, s.max(t)),
                _ => return None,
            }
        }
        (Struct(a), Struct(b)) => Struct(merge_fields(a, b).ok()?.into()),
        (Map(x, _), Map(y, _)) => {
            let pairs = children(x.data_type()).into_iter().zip(children(y.data_type()));
            let pair = pairs.map(|(old, new)| merge_field(old, new)).collect::<Option<_>>()?;
            Map(retyped(x, Struct(pair)), false)
        }
        (Map(..), _) | (_, Map(..)) => return None,
        _ => {
            let merged = merge_field(item(a)?, item(b)?)?;
            let is_alike = with_item(a, merged.clone()) == with_item(b, merged.clone());
            if is_alike { with_item(a, merged) } else { LargeList(merged) }
        }
    })
}

/// The columns that `schema` names, each in its field's type, and nulls for those not given.
pub fn conform_batch<'a>(
    columns: impl Iterator<Item = (&'a String, ArrayRef)>,
    schema: &SchemaRef,
    rows: usize,
) -> Result<RecordBatch> {
    let by_name: HashMap<_, _> = columns.collect();
    let column = |field: &FieldRef| match by_name.get(field.name()) {
        Some(array) => conform(array, field.data_type()).map_err(|error| {
            cannot_carry(field.name(), &format!("a value that does not fit ({error})"))
        }),
        None => Ok(new_null_array(field.data_type(), rows)),
    };
    let columns = schema.fields().iter().map(column).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

pub fn has_only_nulls(array: &ArrayRef) -> bool {
    array.logical_null_count() == array.len()
}

/// `array` as a type from [`merge_fields`] or [`storable`]. A value that would change is an error.
fn conform(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    const DAY: i64 = 86_400_000;
    // Arrow's "safe" cast turns what does not fit into null.
    let cast =
        |to: &_| cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() });
    let from = array.data_type();
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        // Categories are kept even where no row has one.
        (Dictionary(..), Dictionary(..)) => cast(to),
        _ if has_only_nulls(array) => Ok(new_null_array(to, array.len())),
        (Dictionary(..) | RunEndEncoded(..), _) => {
            conform(&cast(decoded(from).unwrap_or(from))?, to)
        }
        (_, Float64) if from.is_integer() => {
            let floats = cast(to)?;
            match arrow_cast::cast(&floats, from)? == array.clone() {
                true => Ok(floats),
                false => Err(ArrowError::CastError("a float would change an integer".into())),
            }
        }
        (Date64, Date32) => {
            let is_exact = |ms: i64| ms % DAY == 0 && i32::try_from(ms / DAY).is_ok();
            match array.as_primitive::<Date64Type>().iter().flatten().all(is_exact) {
                true => cast(to),
                false => Err(ArrowError::CastError("a date has a time of day".into())),
            }
        }
        (Struct(old), Struct(new)) => {
            let (array, rows) = (array.as_struct(), array.len());
            let by_name: HashMap<_, _> =
                old.iter().map(|f| f.name()).zip(array.columns()).collect();
            let columns = new.iter().map(|field| match by_name.get(field.name()) {
                Some(column) => conform(column, field.data_type()),
                None => Ok(new_null_array(field.data_type(), rows)),
            });
            let (columns, nulls) = (columns.collect::<Result<_, _>>()?, array.nulls().cloned());
            Ok(Arc::new(StructArray::try_new_with_length(new.clone(), columns, nulls, rows)?))
        }
        _ => {
            let Some((old, new)) = item(from).zip(item(to)) else { return cast(to) };
            let is_laid_out = discriminant(from) == discriminant(to);
            let outer =
                if is_laid_out { array.clone() } else { cast(&with_item(to, old.clone()))? };
            let outer = outer.to_data();
            let mut items = make_array(outer.child_data()[0].clone());
            if let (Map(..), Struct(old), Struct(new)) = (to, old.data_type(), new.data_type()) {
                // Writers differ in their names for a map's key and value.
                let named = old
                    .iter()
                    .zip(new)
                    .map(|(old, new)| old.as_ref().clone().with_name(new.name()));
                let pair = items.as_struct().columns().to_vec();
                items = Arc::new(StructArray::try_new(named.collect(), pair, None)?);
            }
            let items = vec![conform(&items, new.data_type())?.to_data()];
            Ok(make_array(outer.into_builder().data_type(to.clone()).child_data(items).build()?))
        }
    }
}

/// `schema` as Parquet or Arrow IPC can store it, so that it can be read again.
pub fn storable(schema: &Schema, format: FileFormat) -> Result<Schema> {
    let is_parquet = format == FileFormat::Parquet;
    let geo = note(schema, "geo").unwrap_or_default();
    let store = |column: &FieldRef| {
        let name = column.name();
        let (in_arrow, in_parquet) = levels(column.data_type());
        if in_arrow > ARROW_LEVELS || is_parquet && in_parquet > PARQUET_LEVELS {
            return Err(cannot_carry(
                name,
                "more levels of nesting than readers of the format take",
            )
            .with_hint("leave it out with --columns or, in JSON, use --type COLUMN=json"));
        }
        let is_lost = |field: &Field| match field.extension_type_name() {
            Some(GEOMETRY) => geo["columns"].get(name).is_none(),
            other => other == Some("arrow.parquet.variant"),
        };
        if is_parquet && has_field(column, &is_lost) {
            return Err(cannot_carry(
                name,
                "a geometry or variant, which would lose its type in Parquet",
            ));
        }
        storable_field(column, format, name)
    };
    let fields = schema.fields().iter().map(store).collect::<Result<Fields>>()?;
    if is_parquet && fields.is_empty() {
        return Err(Failure::bad_data("Parquet cannot hold a table without columns"));
    }
    Ok(Schema::new_with_metadata(fields, schema.metadata().clone()))
}

/// Whether a field has ordered categories whose order only its dictionary tells. Polars lists them
/// in the field too.
pub fn is_ranked(field: &Field) -> bool {
    let is_listed = field.metadata().keys().any(|key| key.starts_with("_PL_ENUM"));
    matches!(field.data_type(), Dictionary(..))
        && field.dict_is_ordered() == Some(true)
        && !is_listed
}

/// The levels of nesting in a type, as Arrow and as Parquet count them.
fn levels(data_type: &DataType) -> (usize, usize) {
    let in_parquet = if item(data_type).is_some() && !matches!(data_type, Map(..)) { 2 } else { 1 };
    let inner = children(data_type).into_iter().map(|child| levels(child.data_type()));
    inner.fold((0, 0), |(a, p), (arrow, parquet)| (a.max(arrow + 1), p.max(parquet + in_parquet)))
}

fn storable_field(field: &Field, format: FileFormat, column: &str) -> Result<FieldRef> {
    use TimeUnit::{Millisecond, Second};
    map_leaves(field, &mut |leaf| {
        let plain = |values: &DataType| {
            Ok(storable_field(&retyped(leaf, values.clone()), format, column)?.data_type().clone())
        };
        let is_ranked = is_ranked(leaf);
        let lacks =
            |what: &str| Err(cannot_carry(column, &format!("{what}, which Parquet cannot hold")));
        match (leaf.data_type(), format) {
            // An IPC file has one dictionary for a column, but each batch brings its own.
            (Dictionary(_, values), FileFormat::Arrow) if !is_ranked => plain(values),
            (other, FileFormat::Arrow | FileFormat::ArrowStream) => Ok(other.clone()),
            (Dictionary(_, values), _)
                if is_ranked && !(values.is_string() && std::ptr::eq(leaf, field)) =>
            {
                lacks("ordered categories that are nested or are not strings")
            }
            // Each batch's keys may be narrow, but a row group's dictionary has all their values.
            (Dictionary(keys, values), _) if values.is_string() => {
                let is_narrow = keys.primitive_width() < Some(4);
                Ok(Dictionary(if is_narrow { Int32.into() } else { keys.clone() }, values.clone()))
            }
            (Dictionary(_, values), _) => plain(values),
            (RunEndEncoded(_, values), _) => plain(values.data_type()),
            // Other readers would take these three for plain integers.
            (Timestamp(Second, zone), _) => Ok(Timestamp(Millisecond, zone.clone())),
            (Time32(Second), _) => Ok(Time32(Millisecond)),
            (Date64, _) => Ok(Date32),
            (Union(..), _) => lacks("a union"),
            (Struct(_), _) => lacks("a struct without fields"),
            (FixedSizeBinary(0), _) => lacks("binary of length zero"),
            (Interval(IntervalUnit::MonthDayNano), _) => lacks("intervals in nanoseconds"),
            (
                Decimal32(_, ..0) | Decimal64(_, ..0) | Decimal128(_, ..0) | Decimal256(_, ..0),
                _,
            ) => lacks("a decimal with a negative scale"),
            (other, _) => Ok(other.clone()),
        }
    })
}

/// Whether an array holds a negative interval. Parquet's have no sign.
pub fn has_negative_interval(array: &ArrayRef) -> bool {
    match array.data_type() {
        Interval(IntervalUnit::YearMonth) => {
            array.as_primitive::<IntervalYearMonthType>().iter().flatten().any(|months| months < 0)
        }
        Interval(IntervalUnit::DayTime) => (array.as_primitive::<IntervalDayTimeType>().iter())
            .any(|span| span.is_some_and(|span| span.days < 0 || span.milliseconds < 0)),
        _ => (array.to_data().child_data().iter())
            .any(|child| has_negative_interval(&make_array(child.clone()))),
    }
}
