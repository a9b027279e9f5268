//! How column types map to and from Arrow's.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{DataType, Field, Fields, TimeUnit};

use super::{Column, ColumnType};
use crate::error::{Error, Result};

const JSON_EXTENSION: &str = "arrow.json";

impl ColumnType {
    /// The type that holds the values of an Arrow field.
    ///
    /// Large, view and fixed-size layouts give the plain type.
    ///
    /// # Errors
    ///
    /// When no type does, as for unions, intervals and maps whose keys are not strings.
    pub fn from_arrow(field: &Field) -> Result<Self> {
        use DataType as Arrow;
        let unsupported = || {
            let (name, found) = (field.name(), field.data_type());
            Error::format(format!("column \"{name}\" has the unsupported type {found}"))
        };
        Ok(match field.data_type() {
            Arrow::Boolean => Self::Boolean,
            Arrow::Int8 => Self::Int8,
            Arrow::Int16 => Self::Int16,
            Arrow::Int32 => Self::Int32,
            Arrow::Int64 => Self::Int64,
            Arrow::UInt8 => Self::UInt8,
            Arrow::UInt16 => Self::UInt16,
            Arrow::UInt32 => Self::UInt32,
            Arrow::UInt64 => Self::UInt64,
            Arrow::Float16 | Arrow::Float32 => Self::Float32,
            Arrow::Float64 => Self::Float64,
            &(Arrow::Decimal32(precision, scale)
            | Arrow::Decimal64(precision, scale)
            | Arrow::Decimal128(precision, scale)) => Self::Decimal { precision, scale },
            text if text.is_string() => match field.extension_type_name() {
                Some(JSON_EXTENSION) => Self::Json,
                _ => Self::String,
            },
            Arrow::Null => Self::Null,
            Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => {
                Self::Binary
            }
            Arrow::Dictionary(_, values) if values.is_string() => Self::Dictionary,
            Arrow::Dictionary(_, values) => {
                Self::from_arrow(&field.clone().with_data_type(values.as_ref().clone()))?
            }
            Arrow::Date32 | Arrow::Date64 => Self::Date,
            Arrow::Time32(unit) | Arrow::Time64(unit) => Self::Time(*unit),
            Arrow::Timestamp(unit, zone) => Self::Timestamp(*unit, zone.clone()),
            Arrow::List(item) | Arrow::LargeList(item) | Arrow::FixedSizeList(item, _) => {
                Self::List(Box::new(Self::from_arrow(item)?))
            }
            Arrow::Map(entries, _) => match entries.data_type() {
                Arrow::Struct(pair) if pair.len() == 2 && pair[0].data_type().is_string() => {
                    Self::Map(Box::new(Self::from_arrow(&pair[1])?))
                }
                _ => return Err(unsupported()),
            },
            Arrow::Struct(fields) => Self::Struct(from_fields(fields)?),
            _ => return Err(unsupported()),
        })
    }

    fn to_field(&self, name: &str) -> Field {
        let field = Field::new(name, self.data_type(), true);
        if *self != Self::Json {
            return field;
        }
        let metadata =
            [(EXTENSION_TYPE_NAME_KEY, JSON_EXTENSION), (EXTENSION_TYPE_METADATA_KEY, "")];
        field.with_metadata(HashMap::from(metadata.map(|(k, v)| (k.to_owned(), v.to_owned()))))
    }

    pub(crate) fn data_type(&self) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Int8 => DataType::Int8,
            Self::Int16 => DataType::Int16,
            Self::Int32 => DataType::Int32,
            Self::Int64 => DataType::Int64,
            Self::UInt8 => DataType::UInt8,
            Self::UInt16 => DataType::UInt16,
            Self::UInt32 => DataType::UInt32,
            Self::UInt64 => DataType::UInt64,
            Self::Float32 => DataType::Float32,
            Self::Float64 => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale),
            Self::String | Self::Json => DataType::Utf8,
            Self::Binary => DataType::Binary,
            Self::Dictionary => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
            Self::Date => DataType::Date32,
            Self::Time(unit @ (TimeUnit::Second | TimeUnit::Millisecond)) => {
                DataType::Time32(*unit)
            }
            Self::Time(unit) => DataType::Time64(*unit),
            Self::Timestamp(unit, zone) => DataType::Timestamp(*unit, zone.clone()),
            Self::TimestampWithoutUnit => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::List(item) => {
                DataType::List(Arc::new(item.to_field(Field::LIST_FIELD_DEFAULT_NAME)))
            }
            Self::Map(value) => {
                let pair = vec![Field::new("key", DataType::Utf8, false), value.to_field("value")];
                DataType::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
            }
            Self::Struct(columns) => DataType::Struct(to_fields(columns)),
        }
    }
}

pub(crate) fn to_fields(columns: &[Column]) -> Fields {
    columns.iter().map(|column| column.column_type.to_field(&column.name)).collect()
}

pub(crate) fn from_fields(fields: &Fields) -> Result<Vec<Column>> {
    fields.iter().map(|f| Ok(Column::new(f.name(), ColumnType::from_arrow(f)?))).collect()
}
