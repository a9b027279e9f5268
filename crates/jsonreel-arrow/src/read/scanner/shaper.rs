//! Makes each row an object, whatever it is in the text, and applies the filter to it.
//!
//! A row that is an array, has a key or gets a file's name is written out as an object and parsed
//! again. So filters, sniffing and columns know one kind of row, and plain objects pay nothing.

use std::collections::HashSet;

use jsonreel::{Cursor, Document, Filter, Kind, Options, Value, write};

use super::row_copy::RowCopy;
use crate::error::{Error, ErrorKind, Remedy, Result, excerpt};
use crate::limits::MAX_COLUMNS;
use crate::schema::{ColumnType, Format, Framing, Naming};

/// The column of a keyed member that is not an object.
const VALUE_COLUMN: &str = "value";

/// The column of pandas' row labels, unless the user names it.
pub(super) const LABEL_COLUMN: &str = "index";

/// How to parse the text of a row again.
pub(super) fn row_options() -> Options {
    Options::new().non_finite(true)
}

/// What is done to the rows of one text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub naming: Naming,
    /// Whether the values of an array may go by their numbers, if they have no names.
    pub numbers_values: bool,
    /// Whether the format has a column for pandas' labels, which every page must then fill.
    pub has_label_column: bool,
    pub file_name: Option<String>,
    pub filter: Option<Filter>,
    /// The keys and JSON values of the text's folders, which the filter may ask for.
    pub folders: Vec<(String, String)>,
}

impl Rules {
    /// A format without numbered columns would skip every value of an array.
    pub fn of(format: &Format) -> Self {
        let numbers_values = format.columns().iter().any(|c| Naming::is_numbered(c.name()));
        let labels = format.columns().iter().find(|column| column.name() == LABEL_COLUMN);
        let has_label_column = labels.is_some_and(|labels| match format.framing() {
            Framing::Columns => *labels.column_type() == ColumnType::String,
            _ => *labels.column_type() == ColumnType::Int64,
        });
        Self {
            naming: format.choices.naming.clone(),
            numbers_values,
            has_label_column,
            ..Self::default()
        }
    }
}

/// A row as the text has it.
#[derive(Clone, Copy)]
pub(super) enum RawRow<'a> {
    /// An object or an array.
    Value(Cursor<'a>),
    /// The same, as the first element of its array.
    First(Cursor<'a>),
    /// A member of an object keyed by ids.
    Member(&'a str, Cursor<'a>),
    /// Named values from all over `page`, with the JSON of their label if that is data.
    Cells { page: Cursor<'a>, label: Option<&'a str>, cells: &'a [(&'a str, Cursor<'a>)] },
}

impl<'a> RawRow<'a> {
    /// The value that holds all of the row.
    pub fn extent(self) -> Cursor<'a> {
        match self {
            Self::Value(row) | Self::First(row) | Self::Member(_, row) => row,
            Self::Cells { page, .. } => page,
        }
    }
}

/// What the first row of a text is, and so all must be.
#[derive(Clone)]
enum Form {
    Unknown,
    Objects,
    /// With the names of their values.
    Arrays(Vec<String>),
    /// The elements of an array such as `[1, 2]`, with the name of their column.
    Scalars(String),
}

/// What becomes of a row.
pub(super) enum Fate {
    Kept,
    FilteredOut,
    Header,
}

#[derive(Clone)]
pub(super) struct Shaper {
    rules: Rules,
    form: Form,
    /// Whether an object is a row as it stands.
    is_plain: bool,
    /// How many values of an array the header or the user has named.
    named_len: usize,
    copy: RowCopy,
}

impl Shaper {
    pub fn new(rules: Rules) -> Self {
        Self { rules, form: Form::Unknown, is_plain: false, named_len: 0, copy: RowCopy::default() }
    }

    /// Whether clones will treat the later rows as this does.
    pub fn is_settled(&self) -> bool {
        !matches!(self.form, Form::Unknown)
    }

    /// Whether the rows have no keys of their own.
    pub fn has_bare_values(&self) -> bool {
        matches!(self.form, Form::Arrays(_) | Form::Scalars(_))
    }

    pub fn has_label_column(&self) -> bool {
        self.rules.has_label_column
    }

    pub fn awaits_header(&self) -> bool {
        self.rules.naming.has_header && !self.is_settled()
    }

    pub fn refuse_arrays(&mut self) {
        (self.rules.numbers_values, self.rules.naming.positions) = (false, None);
    }

    /// Whether `found` is an object that needs no shaping.
    #[inline(always)]
    pub fn is_plain(&self, found: RawRow) -> bool {
        self.is_plain && matches!(found, RawRow::Value(row) if row.kind() == Kind::Object)
    }

    /// Gives `row` to `take` if the filter keeps what is `shown` to it.
    #[inline(always)]
    pub fn if_kept(
        &self,
        shown: Cursor,
        row: Cursor,
        take: impl FnOnce(Cursor) -> Result<()>,
    ) -> Result<Fate> {
        match &self.rules.filter {
            Some(filter) if !filter.test(shown)? => Ok(Fate::FilteredOut),
            _ => take(row).map(|()| Fate::Kept),
        }
    }

    /// Gives the row to `take`, unless it is a header or filtered out.
    pub fn shape(
        &mut self,
        found: RawRow,
        take: impl FnOnce(Cursor) -> Result<()>,
    ) -> Result<Fate> {
        self.copy.clear();
        match found {
            RawRow::Value(row) | RawRow::First(row) => {
                let is_header = match found {
                    _ if !self.is_settled() => self.settle(found)?,
                    RawRow::First(_) => self.repeats_header(row)?,
                    _ => false,
                };
                if is_header {
                    return Ok(Fate::Header);
                } else if self.is_plain(RawRow::Value(row)) {
                    return self.if_kept(row, row, take);
                }
                self.write_value(row)?;
            }
            RawRow::Member(key, value) => self.write_member(key, value)?,
            RawRow::Cells { label, cells, .. } => self.write_cells(label, cells)?,
        }
        self.copy.end();
        self.take_copy(take).map_err(|error| self.copy.place(error, found.extent()))
    }

    fn take_copy(&self, take: impl FnOnce(Cursor) -> Result<()>) -> Result<Fate> {
        let document = Document::parse_with(self.copy.text(), row_options())?;
        let row = document.root();
        if self.rules.folders.is_empty() {
            return self.if_kept(row, row, take);
        }
        let folders = self.rules.folders.iter().filter(|(key, _)| row.find(key).is_none());
        let shown = self.copy.text_with(folders);
        self.if_kept(Document::parse_with(&shown, row_options())?.root(), row, take)
    }

    /// Whether a later page starts with the header again. Another header is no row either.
    fn repeats_header(&self, row: Cursor) -> Result<bool> {
        let (Form::Arrays(names), true) = (&self.form, self.rules.naming.has_header) else {
            return Ok(false);
        };
        let cells = || row.elements().into_iter().flatten();
        let names = &names[..self.named_len];
        if header(cells()).is_ok_and(|again| again == names) {
            return Ok(true);
        }
        let names: HashSet<&str> = names.iter().map(String::as_str).collect();
        if cells().any(|cell| matches!(cell.value(), Value::String(name) if names.contains(name))) {
            return Err(unexpected("every page must have the same header", row).unskippable());
        }
        Ok(false)
    }

    /// Learns the form of the rows from the first. Returns whether that is a header.
    #[cold]
    fn settle(&mut self, found: RawRow) -> Result<bool> {
        let Rules { naming, numbers_values, folders, filter, .. } = &self.rules;
        let row = found.extent();
        let refuse =
            |hint, remedies| Err(not_an_object(row).with_hint(hint).with_remedies(remedies));
        let starts_scalars = matches!(found, RawRow::First(_)) && is_scalar(row) && !row.is_null();
        let form = match (row.value(), naming.positions.as_deref()) {
            _ if naming.key_column.is_some() => {
                return Err(unexpected(WITHOUT_KEY, row));
            }
            (Value::Array(cells), _) if naming.has_header => {
                Form::Arrays(header(cells).map_err(|error| {
                    error
                        .with_hint("start after the header, as with $[1:], and name the columns")
                        .with_remedies(&[Remedy::PointToRows, Remedy::NameColumns])
                        .unskippable()
                })?)
            }
            _ if naming.has_header => return Err(unexpected("a header must be an array", row)),
            (Value::Object(_), _) => {
                self.is_plain = naming.file_column.is_none() && folders.is_empty();
                Form::Objects
            }
            _ if holds_objects(row) || holds_quoted_json(row) => return Err(not_an_object(row)),
            (Value::Array(_), Some(names)) => Form::Arrays(names.into()),
            (Value::Array(_), None) if *numbers_values => Form::Arrays(Vec::new()),
            (Value::Array(_), None) => {
                let hint = "if the rows are arrays, name their columns or take a header";
                return refuse(hint, &[Remedy::NameColumns, Remedy::Header]);
            }
            (_, Some([name])) if starts_scalars => Form::Scalars(name.clone()),
            _ if starts_scalars => {
                return refuse(
                    "if each value is a row, name their one column",
                    &[Remedy::NameColumns],
                );
            }
            _ => return Err(not_an_object(row)),
        };
        if let Form::Arrays(names) = &form {
            self.named_len = names.len();
        }
        // A filter such as `@[0] > 1` would match nothing in the copy, and nobody would know why.
        if !matches!(form, Form::Objects) && filter.as_ref().is_some_and(|f| f.keys().is_none()) {
            let message = "a filter sees each row as an object, so it must name the columns";
            return Err(Error::format(message).with_hint("write @.column_1 or @.name, not @[0]"));
        }
        self.form = form;
        Ok(naming.has_header)
    }

    fn write_value(&mut self, row: Cursor) -> Result<()> {
        let Naming { key_column, has_header, positions, .. } = &self.rules.naming;
        match (&mut self.form, row.value()) {
            _ if key_column.is_some() => return Err(unexpected(WITHOUT_KEY, row)),
            (Form::Arrays(names), Value::Array(cells)) => {
                if cells.len() > names.len() && !has_header && positions.is_some() {
                    return Err(too_few_names(cells.len(), names.len()).at(row.position()));
                }
                if cells.len() > names.len().max(MAX_COLUMNS) {
                    let message = format!("a row has more than {MAX_COLUMNS} values without names");
                    return Err(Error::new(ErrorKind::Limit, message).at(row.position()));
                }
                names.extend((names.len()..cells.len()).map(Naming::numbered));
                let find = |name: &str| row.at(names.iter().position(|own| own == name)?).ok();
                self.copy.start(&self.rules, None, find)?;
                names.iter().zip(cells).for_each(|(name, cell)| self.copy.add(name, cell));
                // A column is there even if no row reaches it.
                let unreached = names[..self.named_len].iter().skip(row.len()?);
                unreached.for_each(|name| self.copy.add_null(name));
            }
            (Form::Scalars(name), _) if is_scalar(row) => {
                self.copy.start(&self.rules, None, |_| None)?;
                self.copy.add(name, row);
            }
            (Form::Scalars(_), _) => {
                return Err(unexpected("a row must be a single value, as the first is", row));
            }
            (Form::Arrays(_), _) => {
                return Err(unexpected("a row must be an array, as the first is", row));
            }
            (_, Value::Object(_)) => {
                self.copy.start(&self.rules, None, |name| row.find(name))?;
                self.copy.add_members(row);
            }
            _ => return Err(not_an_object(row)),
        }
        Ok(())
    }

    fn write_member(&mut self, key: &str, value: Cursor) -> Result<()> {
        self.form = Form::Objects;
        let mut json = Vec::new();
        write::string(&mut json, key);
        let key = self.rules.naming.key_column.as_deref().map(|column| (column, &json[..]));
        if matches!(value.kind(), Kind::Object | Kind::Null) {
            self.copy.start(&self.rules, key, |name| value.find(name))?;
            self.copy.add_members(value);
        } else {
            self.copy.start(&self.rules, key, |name| (name == VALUE_COLUMN).then_some(value))?;
            self.copy.add(VALUE_COLUMN, value);
        }
        Ok(())
    }

    fn write_cells(&mut self, label: Option<&str>, cells: &[(&str, Cursor)]) -> Result<()> {
        self.form = Form::Objects;
        let column = self.rules.naming.key_column.as_deref().unwrap_or(LABEL_COLUMN);
        let find = |name: &str| Some(cells.iter().find(|&&(own, _)| own == name)?.1);
        self.copy.start(&self.rules, label.map(|json| (column, json.as_bytes())), find)?;
        cells.iter().for_each(|&(name, cell)| self.copy.add(name, cell));
        Ok(())
    }
}

const WITHOUT_KEY: &str = "with a key column, a row must be a member of an object";

#[cold]
fn too_few_names(values: usize, names: usize) -> Error {
    let message = format!("a row has {values} values, but there are names for {names}");
    let error = Error::new(ErrorKind::Type, message)
        .with_hint("name a column for each value, or take the names from a header")
        .with_remedies(&[Remedy::NameColumns, Remedy::Header]);
    match names {
        1 => error
            .or_try("if each value is a row, say that the rows are an array", Remedy::PointToRows),
        _ => error,
    }
}

fn is_scalar(value: Cursor) -> bool {
    !matches!(value.kind(), Kind::Array | Kind::Object)
}

fn holds_objects(value: Cursor) -> bool {
    let is_object = |element: Cursor| element.kind() == Kind::Object;
    matches!(value.value(), Value::Array(all) if all.len() > 0 && all.clone().all(is_object))
}

/// Whether it is a row or a table that was written as JSON twice.
fn holds_quoted_json(value: Cursor) -> bool {
    let starts_as_json = |text: &str| text.starts_with("{\"") || text.starts_with("[{");
    matches!(value.value(), Value::String(text) if starts_as_json(text))
}

#[cold]
pub(super) fn not_an_object(row: Cursor) -> Error {
    let error = unexpected("a row must be an object", row);
    if holds_objects(row) {
        let hint = "if its elements are the rows, select them with a query such as $[*], $[*][*] \
                    or $[1][*]";
        error.with_hint(hint).with_remedies(&[Remedy::PointToRows])
    } else if holds_quoted_json(row) {
        error.with_hint(
            "it is JSON inside a string, so pipe it in from `jsonreel get --raw '$' FILE`, \
             with '$[*]' for an array of such strings",
        )
    } else {
        error
    }
}

#[cold]
pub(super) fn unexpected(rule: &str, found: Cursor) -> Error {
    let message = format!("{rule}, but found {}", excerpt(found.source()));
    Error::new(ErrorKind::Type, message).at(found.position())
}

/// The names in a header. A blank cell leaves its column numbered.
pub(super) fn header<'a>(cells: impl Iterator<Item = Cursor<'a>>) -> Result<Vec<String>> {
    let mut seen = HashSet::new();
    let name = |(index, cell): (usize, Cursor)| {
        let name = match cell.value() {
            Value::Null | Value::String("") => Naming::numbered(index),
            Value::String(name) => name.into(),
            _ => cell.source().into(),
        };
        if !seen.insert(name.clone()) {
            let message = format!("column \"{}\" is named twice", excerpt(&name));
            return Err(Error::new(ErrorKind::DuplicateKey, message).at(cell.position()));
        }
        Ok(name)
    };
    cells.enumerate().map(name).collect()
}
