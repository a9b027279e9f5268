//! Where the rows of a table are in its text, and what they look like.

use std::fmt;
use std::str::FromStr;

use jsonreel::Query;

use crate::error::{Error, Result};

/// Where the rows of a table are in its text.
///
/// It prints as, and parses from, `lines`, `array`, `concatenated`, `columns`, `split`, or the
/// pointer or query itself. Each applies to every top-level value, so pages that were saved one
/// after another are one table.
///
/// ```
/// use jsonreel_arrow::Framing;
///
/// assert_eq!("/data".parse::<Framing>()?, Framing::Pointer("/data".into()));
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// One row on each line: NDJSON, or JSON Lines. Blank lines are skipped.
    Lines,
    /// The elements of an array.
    Array,
    /// Rows one after another, with any whitespace in and between them.
    Concatenated,
    /// The elements of the array at a JSON Pointer, such as `/data`.
    Pointer(String),
    /// The matches of a query, such as `$.Records[*]` or `/Records/*`. One that names a single
    /// place, such as `$.Records`, is read as a pointer is.
    Query(Query),
    /// An object of columns, each an array or an object keyed by the rows' labels. It is what
    /// pandas' `to_json` writes by default.
    Columns,
    /// An object with the arrays `columns`, `data` and perhaps `index`: pandas' `split` layout.
    Split,
}

impl Framing {
    /// Whether an input's first bytes can tell this framing from the others.
    pub(crate) fn is_detectable(&self) -> bool {
        matches!(self, Self::Lines | Self::Array | Self::Concatenated)
    }

    pub(crate) fn may_be_empty(&self) -> bool {
        matches!(self, Self::Lines | Self::Concatenated)
    }

    /// Whether it is one that an [`Encoder`](crate::Encoder) writes, and early releases read.
    pub(crate) fn is_writable(&self) -> bool {
        self.is_detectable() || matches!(self, Self::Pointer(_))
    }
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lines => "lines",
            Self::Array => "array",
            Self::Concatenated => "concatenated",
            Self::Columns => "columns",
            Self::Split => "split",
            Self::Pointer(pointer) => pointer,
            Self::Query(query) => query.as_str(),
        })
    }
}

impl FromStr for Framing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let has_wildcard = text.starts_with('/') && text.split('/').any(|key| key == "*");
        match text {
            "lines" => Ok(Self::Lines),
            "array" | "" => Ok(Self::Array),
            "concatenated" => Ok(Self::Concatenated),
            "columns" => Ok(Self::Columns),
            "split" => Ok(Self::Split),
            _ if text.starts_with('$') || has_wildcard => {
                Query::parse(text).map(Self::Query).map_err(|error| {
                    let (message, at) = (error.message(), error.offset() + 1);
                    let ours =
                        Error::format(format!("in the query {text}, at byte {at}: {message}"));
                    error.hint().into_iter().fold(ours, Error::with_hint)
                })
            }
            _ if jsonreel::Pointer::parse(text).is_ok() => Ok(Self::Pointer(text.to_owned())),
            _ => Err(Error::format(format!("unknown framing \"{text}\"")).with_hint(
                "use lines, array, concatenated, columns, split, a JSON Pointer such as /data, \
                 or a query such as $.data[*]",
            )),
        }
    }
}

/// Where the names of columns come from, besides the keys of the rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Naming {
    pub key_column: Option<String>,
    pub file_column: Option<String>,
    pub has_header: bool,
    /// The names of the values of rows that are arrays.
    pub positions: Option<Vec<String>>,
}

impl Naming {
    /// This, with `other` where it says nothing.
    pub fn or(self, other: Self) -> Self {
        Self {
            key_column: self.key_column.or(other.key_column),
            file_column: self.file_column.or(other.file_column),
            has_header: self.has_header || other.has_header,
            positions: self.positions.or(other.positions),
        }
    }

    /// The columns that come before a row's own.
    pub fn added(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.file_column.iter().chain(&self.key_column)
    }

    /// The name of the value at `index` of a row, if nothing else gives it one.
    pub fn numbered(index: usize) -> String {
        format!("column_{}", index + 1)
    }

    /// Whether `name` is [`numbered`](Self::numbered), or a path into such a column.
    pub fn is_numbered(name: &str) -> bool {
        let number = name.strip_prefix("column_").and_then(|rest| rest.split('.').next());
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    }
}
