//! Writers of the values that have no parts.

use std::io::Write;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use jsonreel::write;

use super::text::{binary, json, string, strings, uuid};
use super::value::{BytesAs, Context, NanAs, SHORT, WriteValue, append, each};
use crate::error::{Remedy, Result};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const OUTSIDE_CALENDAR: &str = "a date or time outside the calendar";

/// The writer of an array of an extension type, or `None` if its values are not known here.
pub(super) fn extension<'a>(
    name: &str,
    array: &'a dyn Array,
    context: Context,
) -> Result<Option<WriteValue<'a>>> {
    Ok(Some(match (name, array.data_type()) {
        ("arrow.json", DataType::Utf8) => each(array.as_string::<i32>(), json(context)),
        ("arrow.json", DataType::LargeUtf8) => each(array.as_string::<i64>(), json(context)),
        ("arrow.json", DataType::Utf8View) => each(array.as_string_view(), json(context)),
        ("arrow.uuid", DataType::FixedSizeBinary(16)) => each(array.as_fixed_size_binary(), uuid),
        ("arrow.bool8", DataType::Int8) => primitives::<Int8Type>(array, |n, o| boolean(n != 0, o)),
        // Some geometries happen to be UTF-8, but none is text.
        ("geoarrow.wkb", _) if context.bytes == BytesAs::Text => Box::new(move |_, _| {
            Err((context.error("a geometry").with_hint("choose how to write its WKB bytes"))
                .with_remedies(&[Remedy::SpellBytes]))
        }),
        ("geoarrow.wkb" | "geoarrow.wkt", plain) if !plain.is_nested() => writer(array, context)?,
        _ => return Ok(None),
    }))
}

pub(super) fn writer(array: &dyn Array, context: Context) -> Result<WriteValue<'_>> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    Ok(match array.data_type() {
        // Every slot is null, so it is never called.
        DataType::Null => Box::new(|_, _| Ok(())),
        DataType::Boolean => each(array.as_boolean(), boolean),
        DataType::Int8 => integers::<Int8Type>(array),
        DataType::Int16 => integers::<Int16Type>(array),
        DataType::Int32 => integers::<Int32Type>(array),
        DataType::Int64 => integers::<Int64Type>(array),
        DataType::UInt8 => integers::<UInt8Type>(array),
        DataType::UInt16 => integers::<UInt16Type>(array),
        DataType::UInt32 => integers::<UInt32Type>(array),
        DataType::UInt64 => integers::<UInt64Type>(array),
        DataType::Float16 => {
            floats::<Float16Type>(array, context, |out, x| write::f32(out, x.to_f32()))
        }
        DataType::Float32 => floats::<Float32Type>(array, context, write::f32),
        DataType::Float64 => floats::<Float64Type>(array, context, write::f64),
        DataType::Utf8 => strings(array.as_string::<i32>()),
        DataType::LargeUtf8 => strings(array.as_string::<i64>()),
        DataType::Utf8View => each(array.as_string_view(), string),
        DataType::Binary => each(array.as_binary::<i32>(), binary(context)),
        DataType::LargeBinary => each(array.as_binary::<i64>(), binary(context)),
        DataType::BinaryView => each(array.as_binary_view(), binary(context)),
        DataType::FixedSizeBinary(_) => each(array.as_fixed_size_binary(), binary(context)),
        DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, *scale),
        DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, *scale),
        DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, *scale),
        DataType::Decimal256(_, scale) => decimals::<Decimal256Type>(array, *scale),
        DataType::Timestamp(Second, _) => timestamps::<TimestampSecondType>(array, context),
        DataType::Timestamp(Millisecond, _) => {
            timestamps::<TimestampMillisecondType>(array, context)
        }
        DataType::Timestamp(Microsecond, _) => {
            timestamps::<TimestampMicrosecondType>(array, context)
        }
        DataType::Timestamp(Nanosecond, _) => timestamps::<TimestampNanosecondType>(array, context),
        DataType::Duration(Second) => durations::<DurationSecondType>(array, NANOS_PER_SECOND),
        DataType::Duration(Millisecond) => durations::<DurationMillisecondType>(array, 1_000_000),
        DataType::Duration(Microsecond) => durations::<DurationMicrosecondType>(array, 1_000),
        DataType::Duration(Nanosecond) => durations::<DurationNanosecondType>(array, 1),
        DataType::Interval(IntervalUnit::YearMonth) => {
            primitives::<IntervalYearMonthType>(array, |months, out| span(months, 0, 0, out))
        }
        DataType::Interval(IntervalUnit::DayTime) => {
            primitives::<IntervalDayTimeType>(array, |value, out| {
                span(0, value.days, i128::from(value.milliseconds) * 1_000_000, out)
            })
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            primitives::<IntervalMonthDayNanoType>(array, |value, out| {
                span(value.months, value.days, value.nanoseconds.into(), out)
            })
        }
        DataType::Date32 | DataType::Date64 | DataType::Time32(_) | DataType::Time64(_) => {
            dates_or_times(array, context)?
        }
        other => return Err(context.error(format!("the type {other}"))),
    })
}

fn primitives<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut Vec<u8>) -> Result<()> + 'a,
) -> WriteValue<'a> {
    each(array.as_primitive::<T>(), write)
}

fn boolean(value: bool, out: &mut Vec<u8>) -> Result<()> {
    const BOOLEANS: &[u8; 5 + SHORT] = b"falsetrue                            ";
    // Chosen by arithmetic, as a branch on data would often be mispredicted.
    let value = usize::from(value);
    append(out, BOOLEANS, 5 * value..5 + 4 * value);
    Ok(())
}

fn integers<T: ArrowPrimitiveType<Native: write::Integer>>(array: &dyn Array) -> WriteValue<'_> {
    primitives::<T>(array, |n, out| {
        write::integer(out, n);
        Ok(())
    })
}

fn floats<'a, T: ArrowPrimitiveType<Native: Into<f64>>>(
    array: &'a dyn Array,
    context: Context,
    finite: impl Fn(&mut Vec<u8>, T::Native) -> jsonreel::Result<()> + 'a,
) -> WriteValue<'a> {
    primitives::<T>(array, move |x, out| {
        finite(out, x).or_else(|_| not_finite(x.into(), &context, out))
    })
}

#[cold]
fn not_finite(x: f64, context: &Context, out: &mut Vec<u8>) -> Result<()> {
    let name = match x {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    };
    match context.nan {
        NanAs::String => string(name, out),
        NanAs::Bare => Ok(out.write_all(name.as_bytes())?),
        NanAs::Null => Ok(out.write_all(b"null")?),
        NanAs::Error => Err(context
            .error(name)
            .with_hint("JSON has no such number, so choose what to write for it")
            .with_remedies(&[Remedy::SpellNonFinite])),
    }
}

fn decimals<T: DecimalType>(array: &dyn Array, scale: i8) -> WriteValue<'_> {
    primitives::<T>(array, move |value, out| {
        // Arrow pads zero with a negative scale's zeros, and JSON allows no leading ones.
        let scale = if value == T::Native::default() { scale.max(0) } else { scale };
        out.extend_from_slice(T::format_decimal(value, T::MAX_PRECISION + 1, scale).as_bytes());
        Ok(())
    })
}

/// Instants with a zone are written in UTC: ISO 8601 cannot express some zones' past offsets.
fn timestamps<T: ArrowTimestampType>(array: &dyn Array, context: Context) -> WriteValue<'_> {
    let array = array.as_primitive::<T>();
    let zone = if array.timezone().is_some() { "Z" } else { "" };
    Box::new(move |slot, out| match array.value_as_datetime(slot) {
        Some(instant) => Ok(write!(out, "\"{instant:?}{zone}\"")?),
        None => Err(context.error(OUTSIDE_CALENDAR)),
    })
}

fn dates_or_times(array: &dyn Array, context: Context) -> Result<WriteValue<'_>> {
    const OPTIONS: FormatOptions = FormatOptions::new().with_display_error(false);
    let formatter = ArrayFormatter::try_new(array, &OPTIONS)?;
    let mut text = String::new();
    Ok(Box::new(move |slot, out| {
        text.clear();
        formatter.value(slot).write(&mut text).map_err(|_| context.error(OUTSIDE_CALENDAR))?;
        // Arrow prints a Date64 with its time of day.
        string(text.trim_end_matches("T00:00:00"), out)
    }))
}

fn durations<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array, unit: i128) -> WriteValue<'_> {
    primitives::<T>(array, move |count, out| span(0, 0, i128::from(count) * unit, out))
}

/// An ISO 8601 duration. One sign stands before it, unless its parts differ in sign.
fn span(months: i32, days: i32, nanos: i128, out: &mut Vec<u8>) -> Result<()> {
    let parts = [months.into(), days.into(), nanos];
    let is_negative = parts != [0; 3] && parts.iter().all(|&part| part <= 0);
    let [months, days, nanos] = if is_negative { parts.map(i128::abs) } else { parts };
    out.extend_from_slice(if is_negative { b"\"-P" } else { b"\"P" });
    for (count, unit) in [(months, 'M'), (days, 'D')] {
        if count != 0 {
            write!(out, "{count}{unit}")?;
        }
    }
    if nanos != 0 || parts == [0; 3] {
        let (sign, nanos) = (if nanos < 0 { "-" } else { "" }, nanos.abs());
        let seconds = format!("{}.{:09}", nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
        write!(out, "T{sign}{}S", seconds.trim_end_matches('0').trim_end_matches('.'))?;
    }
    out.push(b'"');
    Ok(())
}
