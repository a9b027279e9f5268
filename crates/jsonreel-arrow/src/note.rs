//! What a read has noticed that is no error, and where the table in a lone row seems to be.

use std::collections::HashSet;
use std::fmt;

use jsonreel::error::printable;
use jsonreel::{Cursor, Kind, Members};

/// How many members of an object are looked at.
const MEMBERS_COMPARED: usize = 100;

/// An object with more keys than this is keyed by ids, whatever its values.
const MOST_NAMES: usize = 1000;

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
        /// How many rows it gave.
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
        let is_array = |key| row.find(key).is_some_and(|value| value.kind() == Kind::Array);
        if is_columns(row.members().ok()?) {
            named("columns")
        } else if row.len().ok()? <= 3 && is_array("columns") && is_array("data") {
            named("split")
        } else {
            Self::search(row)
        }
    }

    /// As [`of`](Self::of), for the start of a row that cannot be held whole.
    pub(crate) fn of_start(row: Cursor) -> Option<Self> {
        Self::search(row).filter(|_| !row.members().is_ok_and(is_columns))
    }

    /// Follows the longest member. A small part of the row is a detail, not the table it wraps.
    fn search(row: Cursor) -> Option<Self> {
        let (mut value, mut pointer) = (row, None::<String>);
        for _ in 0..=DEEPEST_WRAPPER {
            let Ok(members) = value.members() else {
                return holds_rows(value).then_some(Self { rows: pointer, key_column: None });
            };
            if is_keyed(members.clone()) {
                let is_free = |name: &&str| members.clone().all(|(_, v)| v.find(name).is_none());
                let name = ["id", "key"].into_iter().find(is_free).unwrap_or("_key");
                return Some(Self { rows: pointer, key_column: Some(name.into()) });
            }
            let key;
            (key, value) = members.max_by_key(|(_, value)| value.source().len())?;
            if value.source().len() < row.source().len() / 4 || value.len().is_err() {
                break;
            }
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

/// Whether the keys are very many, or name records that mostly have their fields in common.
fn is_keyed(members: Members) -> bool {
    let len = members.len();
    let values = members.take(MEMBERS_COMPARED).map(|(_, value)| value);
    if len > MOST_NAMES || len > MEMBERS_COMPARED && only_kind(values.clone()).is_some() {
        return true;
    }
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
    let is_number = |key: &str| key.parse::<i64>().is_ok();
    // Records keyed by ids are alike, where columns differ from each other and not within.
    let kinds = columns.clone().map(|column| only_kind(cells(column).map(|(_, cell)| cell)));
    let are_typed = kinds.clone().all(|kind| kind.is_some())
        && kinds.clone().any(|kind| Some(kind) != kinds.clone().next());
    len > Some(0)
        && columns.clone().all(|column| labels(column).eq(labels(first)))
        && (labels(first).all(is_number) || are_typed && len > Some(1))
}

/// The kind of all the values that are not null.
fn only_kind<'a>(values: impl Iterator<Item = Cursor<'a>>) -> Option<Kind> {
    let mut kinds = values.map(Cursor::kind).filter(|&kind| kind != Kind::Null);
    kinds.next().filter(|&first| kinds.all(|kind| kind == first))
}
