//! Builders of strings, binaries, dictionaries and JSON text.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, BinaryArray, DictionaryArray, StringArray};
use jsonreel::{Cursor, Kind, Value};

use super::Builder;
use super::blocks::Blocks;
use super::slots::Texts;
use crate::schema::{ColumnType, Expected, Misfit, Origin, Outcome};

pub(super) fn builder(column_type: &ColumnType, expected: Expected) -> Box<dyn Builder> {
    let texts = Texts::default();
    let finish: fn(StringArray) -> ArrayRef = match column_type {
        ColumnType::Json => return Box::new(JsonText { texts, expected }),
        ColumnType::Binary => |strings| Arc::new(BinaryArray::from(strings)),
        ColumnType::Dictionary => {
            |strings| Arc::new(DictionaryArray::<Int32Type>::from_iter(&strings))
        }
        _ => |strings| Arc::new(strings),
    };
    let takes_any_value = expected.may_convert() && *column_type != ColumnType::Dictionary;
    Box::new(Strings { texts, takes_any_value, finish, expected })
}

struct Strings {
    texts: Texts,
    takes_any_value: bool,
    finish: fn(StringArray) -> ArrayRef,
    expected: Expected,
}

impl Builder for Strings {
    #[inline(always)]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let text = match value.kind() {
            Kind::String => value.as_str().unwrap_or_default(),
            Kind::Null => return Ok(()),
            _ if self.takes_any_value => value.source(),
            _ => return Err(self.expected.mismatch(value)),
        };
        self.texts.set(slot, text);
        Ok(())
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        (self.finish)(self.texts.take(len, blocks))
    }
}

struct JsonText {
    texts: Texts,
    expected: Expected,
}

impl Builder for JsonText {
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        // JSON text holds anything, but a larger sample might have chosen another type.
        let changes_type = match (self.expected.origin, value.value()) {
            (_, Value::Null) => return Ok(()),
            (Origin::EmptyObjects, Value::Object(mut members)) => members.next().is_some(),
            (Origin::WideIntegers, Value::F64(_)) => !value.is_integer(),
            _ => false,
        };
        if changes_type {
            return Err(self.expected.mismatch(value));
        }
        if let Some(number) = value.first_non_finite() {
            return Err(Misfit::non_finite_in_json(number));
        }
        self.texts.set(slot, value.source());
        Ok(())
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        Arc::new(self.texts.take(len, blocks))
    }
}
