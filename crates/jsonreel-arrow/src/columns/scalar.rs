//! Builders of booleans and of the fixed-width types.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, PrimitiveArray};
use arrow_schema::{DataType, TimeUnit};
use jsonreel::{Cursor, Kind, Value};

use super::slots::{Bits, Validity, Zeroed};
use super::{Builder, temporal};
use crate::fault::{Expected, Outcome};
use crate::format::column::ColumnType;
use crate::numbers::{exact_decimal, exact_float};

pub(super) fn builder(column_type: &ColumnType, expected: Expected) -> Box<dyn Builder> {
    let of = Blueprint { data_type: column_type.data_type(), expected };
    match *column_type {
        ColumnType::Int8 => of.integers::<Int8Type>(),
        ColumnType::Int16 => of.integers::<Int16Type>(),
        ColumnType::Int32 => of.integers::<Int32Type>(),
        ColumnType::Int64 => of.integers::<Int64Type>(),
        ColumnType::UInt8 => of.integers::<UInt8Type>(),
        ColumnType::UInt16 => of.integers::<UInt16Type>(),
        ColumnType::UInt32 => of.integers::<UInt32Type>(),
        ColumnType::UInt64 => of.integers::<UInt64Type>(),
        ColumnType::Float32 => of.build::<Float32Type>(|value| number(value)?.as_f32().ok()),
        ColumnType::Float64 if of.expected.is_declared() => {
            of.build::<Float64Type>(|value| float(value, |other| other.as_f64().ok()))
        }
        ColumnType::Float64 => of.build::<Float64Type>(|value| float(value, exact_float)),
        ColumnType::Decimal { precision, scale } => of.build::<Decimal128Type>(move |value| {
            exact_decimal(number(value)?.source(), precision, scale)
        }),
        ColumnType::Date => of.build::<Date32Type>(temporal::date),
        ColumnType::Time(TimeUnit::Second) => of.time::<Time32SecondType>(TimeUnit::Second),
        ColumnType::Time(unit @ TimeUnit::Millisecond) => of.time::<Time32MillisecondType>(unit),
        ColumnType::Time(unit @ TimeUnit::Microsecond) => of.time::<Time64MicrosecondType>(unit),
        ColumnType::Time(unit @ TimeUnit::Nanosecond) => of.time::<Time64NanosecondType>(unit),
        ColumnType::Timestamp(unit, ref zone) => match unit {
            TimeUnit::Second => of.timestamp::<TimestampSecondType>(zone.as_deref()),
            TimeUnit::Millisecond => of.timestamp::<TimestampMillisecondType>(zone.as_deref()),
            TimeUnit::Microsecond => of.timestamp::<TimestampMicrosecondType>(zone.as_deref()),
            TimeUnit::Nanosecond => of.timestamp::<TimestampNanosecondType>(zone.as_deref()),
        },
        _ => {
            let (values, validity) = Default::default();
            Box::new(Booleans { values, validity, expected: of.expected })
        }
    }
}

#[inline(always)]
fn float(value: Cursor, convert: impl Fn(Cursor) -> Option<f64>) -> Option<f64> {
    match value.value() {
        Value::F64(float) => Some(float),
        _ => convert(number(value)?),
    }
}

/// Asked first, because the engine's own refusal of a `null` would build a whole error.
#[inline(always)]
fn number(value: Cursor) -> Option<Cursor> {
    (value.kind() == Kind::Number).then_some(value)
}

struct Blueprint {
    data_type: DataType,
    expected: Expected,
}

impl Blueprint {
    fn build<T: ArrowPrimitiveType>(
        self,
        read: impl Fn(Cursor) -> Option<T::Native> + Send + 'static,
    ) -> Box<dyn Builder> {
        let (values, validity) = Default::default();
        Box::new(Primitives::<T, _> { values, validity, read, blueprint: self })
    }

    fn integers<T>(self) -> Box<dyn Builder>
    where
        T: ArrowPrimitiveType<Native: TryFrom<i64> + TryFrom<u64>>,
    {
        self.build::<T>(
            #[inline(always)]
            |value| match value.value() {
                Value::I64(n) => n.try_into().ok(),
                Value::U64(n) => n.try_into().ok(),
                Value::F64(_) if value.is_integer() => Some(T::default_value()), // -0
                _ => None,
            },
        )
    }

    fn time<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(self, unit: TimeUnit) -> Box<dyn Builder> {
        self.build::<T>(move |value| temporal::time(value, unit)?.try_into().ok())
    }

    fn timestamp<T: ArrowTimestampType>(self, zone: Option<&str>) -> Box<dyn Builder> {
        let zone = zone.unwrap_or("+00:00").parse().expect("formats check their time zones");
        self.build::<T>(move |value| temporal::timestamp(value, T::UNIT, &zone))
    }
}

struct Primitives<T: ArrowPrimitiveType, F> {
    values: Zeroed<T::Native>,
    validity: Validity,
    read: F,
    blueprint: Blueprint,
}

impl<T: ArrowPrimitiveType, F: Fn(Cursor) -> Option<T::Native> + Send> Builder
    for Primitives<T, F>
{
    #[inline(always)]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let Some(native) = (self.read)(value) else {
            return self.blueprint.expected.null_or_mismatch(value);
        };
        *self.values.slot(slot) = native;
        self.validity.set(slot);
        Ok(())
    }

    fn take(&mut self, len: usize) -> ArrayRef {
        let array = PrimitiveArray::<T>::new(self.values.take(len).into(), self.validity.take(len));
        Arc::new(array.with_data_type(self.blueprint.data_type.clone()))
    }
}

struct Booleans {
    values: Bits,
    validity: Validity,
    expected: Expected,
}

impl Builder for Booleans {
    #[inline(always)]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let Value::Bool(bit) = value.value() else {
            return self.expected.null_or_mismatch(value);
        };
        self.values.set(slot, bit);
        self.validity.set(slot);
        Ok(())
    }

    fn take(&mut self, len: usize) -> ArrayRef {
        Arc::new(BooleanArray::new(self.values.take(len), self.validity.take(len)))
    }
}
