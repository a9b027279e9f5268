//! Column types as text: `list<struct<id: int64, at: timestamp(ms,UTC)>>`.

use std::fmt;
use std::str::FromStr;

use arrow_schema::TimeUnit;
use jsonreel::error::printable;

use super::column::{Column, ColumnType, too_deep};
use crate::error::{Error, Result, excerpt, quoted};
use crate::limits::MAX_NESTING;

/// The first name of each type is the one that is printed.
const NAMES: [(&str, ColumnType); 22] = [
    ("null", ColumnType::Null),
    ("boolean", ColumnType::Boolean),
    ("int8", ColumnType::Int8),
    ("int16", ColumnType::Int16),
    ("int32", ColumnType::Int32),
    ("int64", ColumnType::Int64),
    ("uint8", ColumnType::UInt8),
    ("uint16", ColumnType::UInt16),
    ("uint32", ColumnType::UInt32),
    ("uint64", ColumnType::UInt64),
    ("float32", ColumnType::Float32),
    ("float64", ColumnType::Float64),
    ("string", ColumnType::String),
    ("binary", ColumnType::Binary),
    ("json", ColumnType::Json),
    ("dictionary", ColumnType::Dictionary),
    ("date", ColumnType::Date),
    ("timestamp", ColumnType::TimestampWithoutUnit),
    ("bool", ColumnType::Boolean),
    ("double", ColumnType::Float64),
    ("utf8", ColumnType::String),
    ("date32", ColumnType::Date),
];

const UNITS: [(&str, TimeUnit); 4] = [
    ("s", TimeUnit::Second),
    ("ms", TimeUnit::Millisecond),
    ("us", TimeUnit::Microsecond),
    ("ns", TimeUnit::Nanosecond),
];

const TYPES: &str = "the types are null, boolean, int8 to int64, uint8 to uint64, float32, float64, \
    decimal(10,2), string, binary, json, dictionary, date, time(ms), timestamp(us), \
    timestamp(ns,UTC), list<TYPE>, map<TYPE> and struct<name: TYPE, ...>";

fn name_of<T: PartialEq>(table: &[(&'static str, T)], wanted: &T) -> &'static str {
    table.iter().find(|(_, value)| value == wanted).map_or("", |(name, _)| name)
}

fn named<T: Clone>(table: &[(&str, T)], wanted: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.clone())
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || "_-+/.$@".contains(c)
}

/// A name as people see it: bare if it is one word, else as a JSON string.
pub(crate) fn shown(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word_character) {
        return name.to_owned();
    }
    printable(&quoted(name)).into()
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::Time(unit) => write!(f, "time({})", name_of(&UNITS, unit)),
            Self::Timestamp(unit, None) => write!(f, "timestamp({})", name_of(&UNITS, unit)),
            Self::Timestamp(unit, Some(zone)) => {
                write!(f, "timestamp({},{zone})", name_of(&UNITS, unit))
            }
            Self::List(inner) | Self::Map(inner) => {
                f.write_str(if matches!(self, Self::List(_)) { "list<" } else { "map<" })?;
                inner.fmt(f).and_then(|()| f.write_str(">"))
            }
            Self::Struct(_) if f.alternate() => f.write_str("struct"),
            Self::Struct(columns) => {
                let field = |c: &Column| format!("{}: {}", shown(&c.name), c.column_type);
                write!(f, "struct<{}>", columns.iter().map(field).collect::<Vec<_>>().join(", "))
            }
            simple => f.write_str(name_of(&NAMES, simple)),
        }
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = TypeParser { rest: text, too_deep: false };
        match parser.column_type(1) {
            Some(parsed) if parser.rest.trim().is_empty() => parsed.check(1).map(|()| parsed),
            _ if parser.too_deep => Err(too_deep()),
            _ => Err(Error::format(format!("unknown type \"{}\"", excerpt(text))).with_hint(TYPES)),
        }
    }
}

struct TypeParser<'a> {
    rest: &'a str,
    too_deep: bool,
}

impl<'a> TypeParser<'a> {
    fn column_type(&mut self, depth: usize) -> Option<ColumnType> {
        let word = self.word().to_ascii_lowercase();
        if self.eat('<').is_some() {
            self.too_deep = depth >= MAX_NESTING;
            let nested = match word.as_str() {
                _ if self.too_deep => return None,
                "list" => ColumnType::List(Box::new(self.column_type(depth + 1)?)),
                "map" => ColumnType::Map(Box::new(self.column_type(depth + 1)?)),
                "struct" => ColumnType::Struct(self.columns(depth + 1)?),
                _ => return None,
            };
            return self.eat('>').map(|()| nested);
        }
        let unit = |text| named(&UNITS, text);
        Some(match (word.as_str(), self.arguments()?.as_slice()) {
            ("decimal" | "decimal128", [precision, scale]) => ColumnType::Decimal {
                precision: precision.parse().ok()?,
                scale: scale.parse().ok()?,
            },
            ("time", []) => ColumnType::Time(TimeUnit::Microsecond),
            ("time", [name]) => ColumnType::Time(unit(name)?),
            ("timestamp", [name]) => ColumnType::Timestamp(unit(name)?, None),
            ("timestamp", [name, zone]) => ColumnType::Timestamp(unit(name)?, Some((*zone).into())),
            (name, []) => named(&NAMES, name)?,
            _ => return None,
        })
    }

    fn columns(&mut self, depth: usize) -> Option<Vec<Column>> {
        let mut columns = Vec::new();
        loop {
            let name = self.name()?;
            self.eat(':')?;
            columns.push(Column::new(name, self.column_type(depth)?));
            if self.eat(',').is_none() {
                return Some(columns);
            }
        }
    }

    fn arguments(&mut self) -> Option<Vec<&'a str>> {
        if self.eat('(').is_none() {
            return Some(Vec::new());
        }
        let (inside, rest) = self.rest.split_once(')')?;
        self.rest = rest;
        Some(inside.split(',').map(str::trim).collect())
    }

    fn name(&mut self) -> Option<String> {
        let word = self.word();
        if !word.is_empty() {
            return Some(word.to_owned());
        }
        let mut escaped = false;
        let inside = self.rest.strip_prefix('"')?.find(|c| {
            let closes = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        })?;
        let (literal, rest) = self.rest.split_at(inside + 2);
        self.rest = rest;
        let document = jsonreel::Document::parse(literal.as_bytes()).ok()?;
        document.root().as_str().ok().map(str::to_owned)
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(is_word_character);
        &text[..text.len() - self.rest.len()]
    }

    fn eat(&mut self, symbol: char) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(symbol)?;
        Some(())
    }
}
