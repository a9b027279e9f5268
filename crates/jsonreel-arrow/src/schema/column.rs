//! Columns and their types.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::timezone::Tz;
use arrow_array::types::{Decimal128Type, validate_decimal_precision_and_scale};
use arrow_schema::TimeUnit;

use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;

/// What a column holds. Every column may also hold nulls. A declared type also takes each other
/// spelling that converts exactly, such as `"12"` or `12.0` for an integer.
///
/// Types print as, and parse from, text such as `int64`, `decimal(10,2)`, `timestamp(ms,UTC)`,
/// `list<string>` or `struct<id: int64, "first name": string>`. `{:#}` leaves out the fields.
///
/// ```
/// use jsonreel_arrow::ColumnType;
///
/// assert_eq!("list<json>".parse::<ColumnType>()?, ColumnType::List(Box::new(ColumnType::Json)));
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnType {
    /// Only `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A number without fraction or exponent that fits an `i8`.
    Int8,
    /// The same, for `i16`.
    Int16,
    /// The same, for `i32`.
    Int32,
    /// The same, for `i64`.
    Int64,
    /// The same, for `u8`.
    UInt8,
    /// The same, for `u16`.
    UInt16,
    /// The same, for `u32`.
    UInt32,
    /// The same, for `u64`.
    UInt64,
    /// The `f32` nearest to a number. Overflow is an error.
    Float32,
    /// The `f64` nearest to a number. Overflow is an error.
    Float64,
    /// A number that fits Arrow's `Decimal128` exactly.
    Decimal {
        /// The number of digits, up to 38.
        precision: u8,
        /// How many of them follow the point.
        scale: i8,
    },
    /// A string, decoded. If declared, also any other value, as its source text.
    String,
    /// The bytes of what [`String`](Self::String) reads.
    Binary,
    /// Any value's source text, as Arrow's `arrow.json` extension type.
    Json,
    /// A string, dictionary-encoded with 32-bit keys.
    Dictionary,
    /// A string such as `"2026-01-31"`.
    Date,
    /// A string such as `"23:59:01.5"`.
    Time(TimeUnit),
    /// A string such as `"2026-01-31T23:59:01Z"`. One without an offset is in the given zone.
    /// Without a zone, the only offset allowed is zero.
    Timestamp(TimeUnit, Option<Arc<str>>),
    /// `timestamp` alone. It is `timestamp(us)`, but takes no count since 1970, whose unit would
    /// be a guess.
    TimestampWithoutUnit,
    /// An array whose elements have this type.
    List(Box<ColumnType>),
    /// An object with any keys, whose values have this type.
    Map(Box<ColumnType>),
    /// An object, read as a row is.
    Struct(Vec<Column>),
}

/// A named, typed column of a table, or a field of a struct.
///
/// Two columns are equal when their names and types are, declared or not.
#[derive(Clone, Debug)]
pub struct Column {
    /// Shared, because formats are cloned freely and a key may be huge.
    pub(crate) name: Arc<str>,
    pub(crate) column_type: ColumnType,
    /// Applies through lists and maps, down to a scalar or to the key set of a struct.
    pub(crate) origin: Origin,
    /// Loaded from a format before version 3, which may round fractions and move times, and takes
    /// no other spelling.
    pub(crate) is_legacy: bool,
}

/// Where a type came from, which decides whether a late value is an error or drift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Declared,
    /// Declared and loaded. Its structs skip other keys, even in a format that refuses them.
    Skipping,
    /// Sniffed, saved and loaded. It is never widened, but takes no more than it did.
    Saved,
    Sniffed,
    /// JSON text so far; an object with keys would make it a struct.
    EmptyObjects,
    /// JSON text so far; a number with a fraction would make it `float64` or a decimal.
    WideIntegers,
}

impl Origin {
    pub fn is_declared(self) -> bool {
        self.may_convert() || self == Self::Saved
    }

    /// Whether the user chose this type, and so accepts what it does to values of other types.
    pub fn may_convert(self) -> bool {
        matches!(self, Self::Declared | Self::Skipping)
    }
}

impl Column {
    /// A declared column.
    pub fn new(name: impl Into<String>, column_type: ColumnType) -> Self {
        Self { name: name.into().into(), column_type, origin: Origin::Declared, is_legacy: false }
    }

    /// The key that this column reads.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the column holds.
    pub fn column_type(&self) -> &ColumnType {
        &self.column_type
    }

    /// Whether the type was stated rather than sniffed.
    pub fn is_declared(&self) -> bool {
        self.origin.is_declared()
    }

    /// Whether it reads other spellings of its values, if its type [has any](ColumnType::has_spellings).
    pub(crate) fn takes_spellings(&self) -> bool {
        self.origin.may_convert() && !self.is_legacy
    }

    /// Whether it was sniffed, but a field somewhere beneath it is declared.
    pub(crate) fn is_partly_declared(&self) -> bool {
        !self.is_declared() && has_any(self.column_type.fields(), &Self::is_declared)
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.column_type == other.column_type
    }
}

impl Eq for Column {}

impl ColumnType {
    /// This type, or what its lists and maps hold in the end.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) => inner.innermost(),
            other => other,
        }
    }

    pub(crate) fn has_map(&self) -> bool {
        match self {
            Self::Map(_) => true,
            Self::List(item) => item.has_map(),
            other => other.fields().iter().any(|field| field.column_type.has_map()),
        }
    }

    /// Whether declaring this type lets it change a value that the sniffed type would refuse:
    /// a string takes any value's text, and a float rounds long numbers.
    pub(crate) fn converts_if_declared(&self) -> bool {
        matches!(self, Self::String | Self::Float64)
    }

    /// Whether its values can be spelt in other ways, such as in quotes or as a count since 1970.
    pub(crate) fn has_spellings(&self) -> bool {
        matches!(self, Self::Boolean | Self::Timestamp(..)) || self.data_type().is_numeric()
    }

    /// The struct fields of this type, looking through lists and maps.
    pub(crate) fn fields(&self) -> &[Column] {
        match self.innermost() {
            Self::Struct(columns) => columns,
            _ => &[],
        }
    }

    pub(crate) fn fields_mut(&mut self) -> &mut [Column] {
        match self {
            Self::List(inner) | Self::Map(inner) => inner.fields_mut(),
            Self::Struct(columns) => columns,
            _ => &mut [],
        }
    }

    /// Checks what the enum cannot express. `depth` counts the containers around this type.
    pub(crate) fn check(&self, depth: usize) -> Result<()> {
        match self {
            Self::List(_) | Self::Map(_) | Self::Struct(_) if depth >= MAX_NESTING => {
                Err(too_deep())
            }
            Self::List(inner) | Self::Map(inner) => inner.check(depth + 1),
            Self::Struct(columns) => check_columns(columns, depth + 1),
            Self::Decimal { precision, scale } => {
                validate_decimal_precision_and_scale::<Decimal128Type>(*precision, *scale)
                    .map_err(|_| Error::format(format!("{self} is not a valid decimal type")))
                    .map_err(|e| e.with_hint("precision is 1 to 38, and scale is no larger"))
            }
            Self::Timestamp(_, Some(zone)) if zone.parse::<Tz>().is_err() => {
                Err(Error::format(format!("unknown time zone \"{zone}\"")))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn too_deep() -> Error {
    Error::format(format!("the type is nested past {MAX_NESTING} levels"))
        .with_hint("declare the inner part as json")
}

pub(crate) fn check_columns(columns: &[Column], depth: usize) -> Result<()> {
    if columns.is_empty() {
        return Err(Error::format("a format or struct needs at least one column"));
    }
    let mut names = HashSet::new();
    columns.iter().try_for_each(|column| {
        if !names.insert(column.name()) {
            return Err(Error::format(format!("column \"{}\" is listed twice", column.name)));
        }
        column.column_type.check(depth)
    })
}

/// Changes `columns` and every field beneath them.
pub(crate) fn change_all(columns: &mut [Column], change: &impl Fn(&mut Column)) {
    for column in columns {
        change(column);
        change_all(column.column_type.fields_mut(), change);
    }
}

/// Makes `columns` and their fields what a user states.
pub(crate) fn declare(columns: &mut [Column]) {
    change_all(columns, &|column| (column.origin, column.is_legacy) = (Origin::Declared, false));
}

/// Whether any of `columns`, or any field beneath them, passes `test`.
pub(crate) fn has_any(columns: &[Column], test: &impl Fn(&Column) -> bool) -> bool {
    columns.iter().any(|column| test(column) || has_any(column.column_type.fields(), test))
}

/// The rest of `path`, if it leads through the column `name`.
pub(super) fn path_below<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    path.strip_prefix(name)?.trim_start_matches("[]").strip_prefix('.')
}

/// The column at a path such as `items.qty`, or `items[].qty` as errors write it.
pub(crate) fn find<'a>(columns: &'a mut [Column], path: &str) -> Option<&'a mut Column> {
    if let Some(exact) = columns.iter().position(|column| column.name() == path) {
        return columns.get_mut(exact);
    }
    columns.iter_mut().find_map(|column| {
        let rest = path_below(path, &column.name)?;
        find(column.column_type.fields_mut(), rest)
    })
}
