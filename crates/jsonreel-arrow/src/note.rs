//! What a read has noticed that is no error, and where the table in a lone row seems to be.

use std::collections::HashSet;
use std::fmt;

use jsonreel::error::printable;
use jsonreel::{Cursor, Kind, Members};

/// How many members of an object are looked at.
const MEMBERS_COMPARED: usize = 100;

/// An object with more keys than this is keyed by ids, whatever its values.
const MOST_NAMES: usize = 1000;

/// Rows under one of these keys are the table, even if what describes them is longer.
const USUAL_KEYS: [&str; 3] = ["data", "rows", "records"];

/// How many objects may stand around the rows.
const DEEPEST_WRAPPER: usize = 8;

/// Something to tell the user about a table; see [`Format::notes`](crate::Format::notes).
///
/// `Display` gives the fact. Each interface adds the options, in its own spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// An input is one row, but seems to hold a table. Of such inputs, the first is named.
    OneRow {
        /// The input's name.
        input: Option<String>,
        /// What reads that table.
        layout: Layout,
    },
    /// An input is cut off, and its whole rows were [salvaged](crate::Source::salvage).
    CutOff {
        /// The input's name.
        input: Option<String>,
        /// How many it has, whether a filter keeps them or not.
        rows: u64,
    },
    /// Columns were sniffed as JSON text, because their values are of several types.
    MixedTypes {
        /// Their paths, as [`column_type`](crate::Source::column_type) takes them.
        paths: Vec<String>,
    },
}

impl Note {
    pub(crate) fn layout(&self) -> Option<&Layout> {
        if let Self::OneRow { layout, .. } = self { Some(layout) } else { None }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |input: &Option<String>| input.clone().unwrap_or_else(|| "the input".into());
        f.write_str(&printable(&match self {
            Self::OneRow { input, layout } => {
                format!("{} is read as one row, but looks like {layout}", name(input))
            }
            Self::CutOff { input, rows: 1 } => {
                format!("{} is cut off after 1 whole row", name(input))
            }
            Self::CutOff { input, rows } => {
                format!("{} is cut off after {rows} whole rows", name(input))
            }
            Self::MixedTypes { paths } => {
                format!("kept as JSON text, because the types are mixed: {}", paths.join(", "))
            }
        }))
    }
}

/// The options that read the table inside what was taken for a row.
///
/// ```
/// use jsonreel_arrow::{Input, Note, Source};
///
/// let format = Source::new(Input::bytes(r#"{"data": [{"id": 1}, {"id": 2}]}"#)).sniff()?;
/// let [Note::OneRow { layout, .. }] = &format.notes()[..] else { panic!() };
/// assert_eq!(layout.rows.as_deref(), Some("/data"));
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The text of a [`Framing`](crate::Framing): a pointer, `columns` or `split`.
    pub rows: Option<String>,
    /// A free name for the [`key_column`](crate::Source::key_column), if the rows have keys.
    pub key_column: Option<String>,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.rows.as_deref(), &self.key_column) {
            (Some("columns"), _) => "a table saved column by column, as pandas does",
            (Some("split"), _) => "a table in pandas' split layout",
            (Some(_), Some(_)) => "a wrapper around an object keyed by ids",
            (Some(_), None) => "a wrapper around an array of rows",
            (None, _) => "an object keyed by ids",
        })
    }
}

impl Layout {
    pub(crate) fn of(row: Cursor) -> Option<Self> {
        let named = |rows: &str| Some(Self { rows: Some(rows.into()), key_column: None });
        if is_columns(row.members().ok()?) {
            named("columns")
        } else if is_split(row) {
            named("split")
        } else {
            Self::search(row)
        }
    }

    /// As [`of`](Self::of), for the start of a row that cannot be held whole.
    pub(crate) fn of_start(row: Cursor) -> Option<Self> {
        Self::search(row).filter(|_| !row.members().is_ok_and(is_columns))
    }

    /// Follows a usual key, or else the longest member. A small part of the row is a detail, not
    /// the table it wraps.
    fn search(row: Cursor) -> Option<Self> {
        let (mut value, mut pointer) = (row, None::<String>);
        for _ in 0..=DEEPEST_WRAPPER {
            let Ok(members) = value.members() else {
                return holds_rows(value).then_some(Self { rows: pointer, key_column: None });
            };
            let named =
                members.clone().find(|&(key, rows)| USUAL_KEYS.contains(&key) && holds_rows(rows));
            if named.is_none() && is_keyed(members.clone()) {
                let is_free = |name: &&str| members.clone().all(|(_, v)| v.find(name).is_none());
                let name = ["id", "key"].into_iter().find(is_free).unwrap_or("_key");
                return Some(Self { rows: pointer, key_column: Some(name.into()) });
            }
            let longest = members.max_by_key(|(_, value)| value.source().len());
            let is_large = |(_, value): &(_, Cursor)| {
                value.source().len() >= row.source().len() / 4 && value.len().is_ok()
            };
            let key;
            (key, value) = named.or(longest.filter(is_large))?;
            let segment = key.replace('~', "~0").replace('/', "~1");
            pointer = Some(format!("{}/{segment}", pointer.unwrap_or_default()));
        }
        None
    }
}

/// Whether it is an array of objects, or of flat arrays.
fn holds_rows(value: Cursor) -> bool {
    value.at(0).is_ok_and(|first| first.kind() == Kind::Object || starts_with_scalar(first))
}

fn starts_with_scalar(value: Cursor) -> bool {
    value.at(0).is_ok_and(|first| first.len().is_err())
}

/// Whether it has the arrays `columns` and `data`, with a name for each value of a row.
fn is_split(row: Cursor) -> bool {
    let names = row.find("columns").filter(|&names| starts_with_scalar(names));
    let first_row = row.find("data").and_then(|rows| rows.at(0).ok()?.elements().ok());
    names.zip(first_row).is_some_and(|(names, cells)| names.len().ok() == Some(cells.len()))
        && row.len().is_ok_and(|len| len <= 3)
}

/// Whether a key is a number or starts as a date does, and so is data rather than a name.
fn is_label(key: &str) -> bool {
    let year = key.split_once('-').map(|(year, _)| year).filter(|year| year.len() == 4);
    year.unwrap_or(key).parse::<i64>().is_ok()
}

/// Whether the keys are very many or are labels, or name records, or lists of records, that mostly
/// have their fields in common.
fn is_keyed(members: Members) -> bool {
    let (len, members) = (members.len(), members.take(MEMBERS_COMPARED));
    let values = members.clone().map(|(_, value)| value);
    let are_ids =
        len > MEMBERS_COMPARED || len > 1 && members.clone().all(|(key, _)| is_label(key));
    if len > MOST_NAMES || are_ids && only_kind(values.clone()).is_some() {
        return true;
    }
    let values = values.map(|value| value.at(0).unwrap_or(value));
    if only_kind(values.clone()) != Some(Kind::Object) {
        return false;
    }
    // A key that one record repeats is not in common with another.
    let records = values.flat_map(Cursor::members);
    let fields: Vec<_> =
        records.flat_map(|record| record.map(|(key, _)| key).collect::<HashSet<_>>()).collect();
    let distinct = fields.iter().collect::<HashSet<_>>().len();
    distinct > 0 && 2 * fields.len() >= 3 * distinct
}

/// Whether the members are flat arrays of one length, or objects with the same labels.
fn is_columns(members: Members) -> bool {
    let columns = members.clone().take(MEMBERS_COMPARED).map(|(_, column)| column);
    let Some(first) = columns.clone().next() else { return false };
    let len = first.len().ok();
    if len.is_none() || columns.clone().any(|column| column.len().ok() != len) {
        return false;
    }
    if first.kind() == Kind::Array {
        return members.len() > 1 && len > Some(1) && columns.clone().all(starts_with_scalar);
    }
    fn cells(column: Cursor<'_>) -> impl Iterator<Item = (&str, Cursor<'_>)> {
        column.members().into_iter().flatten().take(MEMBERS_COMPARED)
    }
    let labels = |column| cells(column).map(|(label, _)| label);
    // Records keyed by ids are alike, where columns differ from each other and not within.
    let kinds = columns.clone().map(|column| only_kind(cells(column).map(|(_, cell)| cell)));
    let are_typed = kinds.clone().all(|kind| kind.is_some())
        && kinds.clone().any(|kind| Some(kind) != kinds.clone().next());
    len > Some(0)
        && columns.clone().all(|column| labels(column).eq(labels(first)))
        && (labels(first).all(is_label) || are_typed && len > Some(1))
}

/// The kind of all the values that are not null.
fn only_kind<'a>(values: impl Iterator<Item = Cursor<'a>>) -> Option<Kind> {
    let mut kinds = values.map(Cursor::kind).filter(|&kind| kind != Kind::Null);
    kinds.next().filter(|&first| kinds.all(|kind| kind == first))
}
