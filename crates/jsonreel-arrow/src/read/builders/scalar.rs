//! Builders of nulls, of booleans and of the fixed-width types.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, NullArray, PrimitiveArray};
use arrow_schema::{DataType, TimeUnit};
use jsonreel::{Cursor, Kind, Value};

use super::Builder;
use super::blocks::Blocks;
use super::slots::{Bits, Validity, Zeroed};
use super::temporal::{self, Clock, Fix};
use crate::schema::{ColumnType, Expected, Outcome, exact_decimal, exact_float, keeps_digits};
use crate::schema::{numeral, quoted_float};

pub(super) fn builder(
    column_type: &ColumnType,
    expected: Expected,
    clock: Clock,
) -> Box<dyn Builder> {
    let takes_spellings = expected.takes_spellings;
    let of = Blueprint { data_type: column_type.data_type(), expected };
    match *column_type {
        ColumnType::Null => Box::new(Nulls(of.expected)),
        ColumnType::Int8 => of.integers::<Int8Type>(),
        ColumnType::Int16 => of.integers::<Int16Type>(),
        ColumnType::Int32 => of.integers::<Int32Type>(),
        ColumnType::Int64 => of.integers::<Int64Type>(),
        ColumnType::UInt8 => of.integers::<UInt8Type>(),
        ColumnType::UInt16 => of.integers::<UInt16Type>(),
        ColumnType::UInt32 => of.integers::<UInt32Type>(),
        ColumnType::UInt64 => of.integers::<UInt64Type>(),
        ColumnType::Float32 => of.build::<Float32Type>(move |value| match number(value) {
            Some(number) => number.as_f32().ok(),
            None => quoted_float(value).filter(|_| takes_spellings),
        }),
        ColumnType::Float64 if of.expected.may_convert() => {
            of.build::<Float64Type>(move |value| match number(value) {
                Some(number) => number.as_f64().ok(),
                None => quoted_float(value).filter(|_| takes_spellings),
            })
        }
        ColumnType::Float64 => of.build::<Float64Type>(
            #[inline(always)]
            move |value| match integer(value) {
                Some(integer) => exact_float(integer),
                None => {
                    let float = number(value)?.as_f64().ok()?;
                    (keeps_digits(float, value) || clock.is_legacy).then_some(float)
                }
            },
        ),
        ColumnType::Decimal { precision, scale } => of.build::<Decimal128Type>(move |value| {
            exact_decimal(numeral(value, takes_spellings)?, precision, scale)
        }),
        ColumnType::Date => of.build_with_fixes::<Date32Type>(move |value| clock.date(value)),
        ColumnType::Time(TimeUnit::Second) => of.time::<Time32SecondType>(TimeUnit::Second),
        ColumnType::Time(unit @ TimeUnit::Millisecond) => of.time::<Time32MillisecondType>(unit),
        ColumnType::Time(unit @ TimeUnit::Microsecond) => of.time::<Time64MicrosecondType>(unit),
        ColumnType::Time(unit @ TimeUnit::Nanosecond) => of.time::<Time64NanosecondType>(unit),
        ColumnType::TimestampWithoutUnit => {
            of.timestamp::<TimestampMicrosecondType>(None, Clock { takes_counts: false, ..clock })
        }
        ColumnType::Timestamp(unit, ref zone) => match unit {
            TimeUnit::Second => of.timestamp::<TimestampSecondType>(zone.as_deref(), clock),
            TimeUnit::Millisecond => {
                of.timestamp::<TimestampMillisecondType>(zone.as_deref(), clock)
            }
            TimeUnit::Microsecond => {
                of.timestamp::<TimestampMicrosecondType>(zone.as_deref(), clock)
            }
            TimeUnit::Nanosecond => of.timestamp::<TimestampNanosecondType>(zone.as_deref(), clock),
        },
        _ => {
            let (values, validity) = Default::default();
            Box::new(Booleans { values, validity, expected: of.expected })
        }
    }
}

// These ask first, because the engine's own refusal of a `null` would build a whole error.

#[inline(always)]
fn integer(value: Cursor) -> Option<Cursor> {
    value.is_integer().then_some(value)
}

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
        self.build_with_fixes::<T>(
            #[inline(always)]
            move |value| read(value).ok_or(None),
        )
    }

    fn build_with_fixes<T: ArrowPrimitiveType>(
        self,
        read: impl Fn(Cursor) -> Result<T::Native, Fix> + Send + 'static,
    ) -> Box<dyn Builder> {
        let (values, validity) = Default::default();
        Box::new(Primitives::<T, _> { values, validity, read, blueprint: self })
    }

    fn integers<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(self) -> Box<dyn Builder> {
        let takes_spellings = self.expected.takes_spellings;
        self.build::<T>(
            #[inline(always)]
            move |value| match integer(value) {
                Some(integer) => integer.as_i128().ok()?.try_into().ok(),
                None if takes_spellings => {
                    exact_decimal(numeral(value, true)?, 38, 0)?.try_into().ok()
                }
                None => None,
            },
        )
    }

    fn time<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(self, unit: TimeUnit) -> Box<dyn Builder> {
        self.build_with_fixes::<T>(move |value| {
            temporal::time(value, unit)?.try_into().or(Err(None))
        })
    }

    fn timestamp<T: ArrowTimestampType>(
        self,
        zone: Option<&str>,
        clock: Clock,
    ) -> Box<dyn Builder> {
        let zone = zone.map(|name| name.parse().expect("formats check their time zones"));
        let clock = Clock { zone, ..clock };
        self.build_with_fixes::<T>(move |value| clock.timestamp(value, T::UNIT))
    }
}

struct Primitives<T: ArrowPrimitiveType, F> {
    values: Zeroed<T::Native>,
    validity: Validity,
    read: F,
    blueprint: Blueprint,
}

impl<T: ArrowPrimitiveType, F: Fn(Cursor) -> Result<T::Native, Fix> + Send> Builder
    for Primitives<T, F>
{
    #[inline(always)]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let native = match (self.read)(value) {
            Ok(native) => native,
            Err(None) => return self.blueprint.expected.null_or_mismatch(value),
            Err(Some(fix)) => return Err(self.blueprint.expected.mismatch_with_fix(value, fix)),
        };
        *self.values.slot(slot) = native;
        self.validity.set(slot);
        Ok(())
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        let array = PrimitiveArray::<T>::new(
            self.values.take(len, blocks),
            self.validity.take(len, blocks),
        );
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
        let boolean = match value.kind() {
            Kind::Bool => value.as_bool().ok(),
            Kind::Null => return Ok(()),
            _ => spelt_boolean(value).filter(|_| self.expected.takes_spellings),
        };
        self.values.set(slot, boolean.ok_or_else(|| self.expected.mismatch(value))?);
        self.validity.set(slot);
        Ok(())
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        Arc::new(BooleanArray::new(self.values.take(len, blocks), self.validity.take(len, blocks)))
    }
}

fn spelt_boolean(value: Cursor) -> Option<bool> {
    match value.value() {
        Value::String(text) if text.eq_ignore_ascii_case("true") => Some(true),
        Value::String(text) if text.eq_ignore_ascii_case("false") => Some(false),
        _ => exact_decimal(numeral(value, true)?, 1, 0)?
            .try_into()
            .ok()
            .filter(|&n: &u8| n < 2)
            .map(|n| n == 1),
    }
}

struct Nulls(Expected);

impl Builder for Nulls {
    fn set(&mut self, _: usize, value: Cursor) -> Outcome {
        self.0.null_or_mismatch(value)
    }

    fn take(&mut self, len: usize, _: &mut Blocks) -> ArrayRef {
        Arc::new(NullArray::new(len))
    }
}
