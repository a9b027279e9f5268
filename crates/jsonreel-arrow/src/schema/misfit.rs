//! Keys and values that do not fit their column.
//!
//! A misfit gathers its column's path as it returns from the row, and then becomes an [`Error`].

use jsonreel::{Cursor, Kind, Position, Value};

use super::{Column, ColumnType, Origin, numeral};
use crate::error::{Error, ErrorKind, Remedy, excerpt};
use crate::limits::MAX_LIST_CELLS;

const WIDEN: &str = "sniff all rows, or declare the column's type";

/// The result of reading one value: a single word, so that it returns in a register.
pub(crate) type Outcome = Result<(), Box<Misfit>>;

#[derive(Clone, Debug)]
pub(crate) struct Misfit {
    cause: Cause,
    position: Position,
    /// From the innermost step outwards.
    path: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Element,
}

#[derive(Clone, Debug)]
enum Cause {
    RepeatedKey,
    LateKey,
    UnlistedKey,
    TooManyCells,
    NonFiniteInJson(String),
    Mismatch { text: String, kind: Kind, expected: Expected, fix: &'static str },
}

/// What a builder was made for, kept for its messages.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    column_type: ColumnType,
    pub origin: Origin,
    pub takes_spellings: bool,
}

impl Expected {
    pub fn new(column_type: &ColumnType, column: &Column) -> Self {
        let (origin, takes_spellings) = (column.origin, column.takes_spellings());
        Self { column_type: column_type.clone(), origin, takes_spellings }
    }

    pub fn may_convert(&self) -> bool {
        self.origin.may_convert()
    }

    /// The end of every builder's match: `null` fits any column, and nothing else is left.
    #[inline]
    pub fn null_or_mismatch(&self, value: Cursor) -> Outcome {
        if value.is_null() { Ok(()) } else { Err(self.mismatch(value)) }
    }

    #[cold]
    pub fn mismatch(&self, value: Cursor) -> Box<Misfit> {
        self.mismatch_with_fix(value, self.fix(value))
    }

    /// A mismatch whose cause the builder knows better. A sniffed column's is drift all the same.
    #[cold]
    pub fn mismatch_with_fix(&self, value: Cursor, fix: &'static str) -> Box<Misfit> {
        let text = excerpt(value.source());
        let cause = Cause::Mismatch { text, kind: value.kind(), expected: self.clone(), fix };
        Box::new(Misfit { cause, position: value.position(), path: Vec::new() })
    }

    /// Why a sniffed column has drifted, where its type alone does not say.
    fn basis(&self, found: Kind) -> &'static str {
        match (&self.column_type, self.origin) {
            (ColumnType::Json, Origin::EmptyObjects) => " from only empty objects",
            (ColumnType::Json, Origin::WideIntegers) => " from integers that no 64-bit type holds",
            (ColumnType::Float64, _) if found == Kind::Number => ", which keeps 15 to 17 digits",
            _ => "",
        }
    }

    fn fix(&self, found: Cursor) -> &'static str {
        use ColumnType as Type;
        let is_numeric = self.column_type.data_type().is_numeric();
        let is_non_finite = matches!(found.value(), Value::F64(float) if !float.is_finite());
        let kind = match numeral(found, self.takes_spellings && is_numeric) {
            Some(_) => Kind::Number,
            None => found.kind(),
        };
        match (&self.column_type, kind) {
            _ if is_numeric && is_non_finite => {
                "only floats hold NaN and infinity, so declare the column as float64"
            }
            (sniffed, _) if sniffed.converts_if_declared() && !self.may_convert() => {
                "declare the column's type, or remove its \"exact\" from the saved format"
            }
            (Type::Float32 | Type::Float64, Kind::Number) => {
                "it is too large for that type, so declare the column as json"
            }
            (Type::Decimal { .. }, Kind::Number) => {
                "it does not fit exactly, so declare more digits, float64 or json"
            }
            (number, Kind::Number) if number.data_type().is_integer() => {
                "declare a type that holds it, such as a wider integer, float64 or json"
            }
            (saved, Kind::String) if saved.has_spellings() && !self.takes_spellings => {
                "a saved type reads no string, so declare the column's type"
            }
            (Type::Date | Type::TimestampWithoutUnit, Kind::Number) => {
                "a count since 1970 needs its unit, so declare timestamp(s), timestamp(ms) or the like"
            }
            (Type::Null, _) => "declare the column's type",
            _ => "correct the value, or declare the column as string or json",
        }
    }
}

impl Misfit {
    /// The member of `object` whose value is `value` repeats an earlier key.
    pub fn repeated_key(object: Cursor, key: &str, value: Cursor) -> Box<Self> {
        Self::of_key(Cause::RepeatedKey, object, key, value)
    }

    /// The member's key is not in the format, which may not skip it.
    pub fn other_key(is_sniffed: bool, object: Cursor, key: &str, value: Cursor) -> Box<Self> {
        let cause = if is_sniffed { Cause::LateKey } else { Cause::UnlistedKey };
        Self::of_key(cause, object, key, value)
    }

    #[cold]
    pub fn too_many_cells(list: Cursor) -> Box<Self> {
        Box::new(Self { cause: Cause::TooManyCells, position: list.position(), path: vec![] })
    }

    /// `number` is NaN or an infinity, in a value that is to be kept as JSON text.
    #[cold]
    pub fn non_finite_in_json(number: Cursor) -> Box<Self> {
        let cause = Cause::NonFiniteInJson(number.source().into());
        Box::new(Self { cause, position: number.position(), path: Vec::new() })
    }

    #[cold]
    fn of_key(cause: Cause, object: Cursor, key: &str, value: Cursor) -> Box<Self> {
        let position = key_position(object, value);
        Box::new(Self { cause, position, path: Vec::new() }).under_key(key)
    }

    #[cold]
    pub fn under_key(mut self: Box<Self>, key: &str) -> Box<Self> {
        self.path.push(Step::Key(excerpt(key)));
        self
    }

    #[cold]
    pub fn in_collection(mut self: Box<Self>) -> Box<Self> {
        self.path.push(Step::Element);
        self
    }

    pub fn offset(&self) -> u64 {
        self.position.offset
    }

    #[cold]
    pub fn to_error(&self) -> Error {
        let mut path = String::new();
        for (depth, step) in self.path.iter().rev().enumerate() {
            path.extend(match step {
                Step::Key(key) => [if depth == 0 { "" } else { "." }, key],
                Step::Element => ["[", "]"],
            });
        }
        let (kind, message, hint) = match &self.cause {
            Cause::RepeatedKey => (
                ErrorKind::DuplicateKey,
                format!("key \"{path}\" is given twice"),
                "use lenient reading, in which the last counts, or leave the column out",
            ),
            Cause::LateKey => (
                ErrorKind::Drift,
                format!("key \"{path}\" is not in the rows that were sniffed, but appears"),
                "sniff all rows, or state the columns to read",
            ),
            Cause::UnlistedKey => (
                ErrorKind::Type,
                format!("key \"{path}\" is not in the saved format, but appears"),
                "add it to the format, or set its \"other_keys\" to \"skip\"",
            ),
            Cause::TooManyCells => (
                ErrorKind::Limit,
                format!(
                    "column \"{path}\" needs more than {MAX_LIST_CELLS} cells for the list or map"
                ),
                "declare the column as json",
            ),
            Cause::NonFiniteInJson(word) => (
                ErrorKind::Type,
                format!("column \"{path}\" is kept as JSON text, which cannot hold {word}"),
                "declare the column as string, or as float64 if it has only numbers",
            ),
            Cause::Mismatch { text, kind, expected, fix } => {
                let ty = excerpt(&expected.column_type.to_string());
                if expected.origin.is_declared() {
                    let message = format!("column \"{path}\" is {ty}, but found {text}");
                    (ErrorKind::Type, message, *fix)
                } else {
                    let basis = expected.basis(*kind);
                    let message =
                        format!("column \"{path}\" was sniffed as {ty}{basis}, but found {text}");
                    (ErrorKind::Drift, message, WIDEN)
                }
            }
        };
        let remedies: &[Remedy] = match &self.cause {
            Cause::RepeatedKey => &[Remedy::Lenient, Remedy::NameColumns],
            Cause::LateKey => &[Remedy::SampleAll, Remedy::NameColumns],
            Cause::UnlistedKey => &[],
            _ if kind == ErrorKind::Drift => &[Remedy::SampleAll, Remedy::DeclareType],
            _ => &[Remedy::DeclareType],
        };
        let error = Error::new(kind, message).with_hint(hint).with_remedies(remedies);
        error.at(self.position).in_column(path)
    }
}

/// Keys have no cursor, so this finds the first quote after the member before.
fn key_position(object: Cursor, value: Cursor) -> Position {
    let mut position = object.position();
    let Value::Object(members) = object.value() else { return position };
    let earlier = members.map(|(_, v)| v.span().end).take_while(|&end| end < value.span().end);
    let skipped = earlier.last().map_or(0, |end| (end - position.offset) as usize);
    let text = object.source();
    let before = &text[..skipped + text[skipped..].find('"').unwrap_or(0)];
    position.offset += before.len() as u64;
    position.line += before.matches('\n').count() as u64;
    position.column = match before.rfind('\n') {
        Some(newline) => (before.len() - newline) as u64,
        None => position.column + before.len() as u64,
    };
    position
}
