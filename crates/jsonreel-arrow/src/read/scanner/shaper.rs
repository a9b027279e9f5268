//! Makes each row an object, whatever it is in the text, and applies the filter to it.
//!
//! A row that is an array, has a key or gets a file's name is written out as an object and parsed
//! again. So filters, sniffing and columns know one kind of row, and plain objects pay nothing.

use std::collections::HashSet;
use std::ops::Range;

use jsonreel::{Cursor, Document, Filter, Kind, Options, Position, Value, write};

use crate::error::{Error, ErrorKind, Remedy, Result, excerpt};
use crate::limits::MAX_COLUMNS;
use crate::schema::{Format, Naming};

/// The column of a keyed member that is not an object.
const VALUE_COLUMN: &str = "value";

/// The column of pandas' row labels, unless the user names it.
const LABEL_COLUMN: &str = "index";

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
    pub file_name: Option<String>,
    pub filter: Option<Filter>,
    /// The keys and JSON values of the text's folders, which the filter may ask for.
    pub folders: Vec<(String, String)>,
}

impl Rules {
    /// A format without numbered columns would skip every value of an array.
    pub fn of(format: &Format) -> Self {
        let numbers_values = format.columns().iter().any(|c| Naming::is_numbered(c.name()));
        Self { naming: format.choices.naming.clone(), numbers_values, ..Self::default() }
    }
}

/// A row as the text has it.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    /// An object or an array.
    Value(Cursor<'a>),
    /// The same, as the first element of its array.
    First(Cursor<'a>),
    /// A member of an object keyed by ids.
    Member(&'a str, Cursor<'a>),
    /// Named values from all over `page`, with the JSON of their label if that is data.
    Cells { page: Cursor<'a>, label: Option<&'a str>, cells: &'a [(&'a str, Cursor<'a>)] },
}

impl<'a> Found<'a> {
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
}

#[derive(Clone)]
pub(super) struct Shaper {
    rules: Rules,
    form: Form,
    /// Whether an object is a row as it stands.
    is_plain: bool,
    header_len: usize,
    copy: RowCopy,
}

impl Shaper {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            form: Form::Unknown,
            is_plain: false,
            header_len: 0,
            copy: RowCopy::default(),
        }
    }

    /// Whether clones will treat the later rows as this does.
    pub fn is_settled(&self) -> bool {
        !matches!(self.form, Form::Unknown)
    }

    pub fn has_arrays(&self) -> bool {
        matches!(self.form, Form::Arrays(_))
    }

    pub fn refuse_arrays(&mut self) {
        (self.rules.numbers_values, self.rules.naming.positions) = (false, None);
    }

    /// Whether `found` is an object that needs no shaping.
    #[inline(always)]
    pub fn is_plain(&self, found: Found) -> bool {
        self.is_plain && matches!(found, Found::Value(row) if row.kind() == Kind::Object)
    }

    /// Gives `row` to `take` if the filter keeps what is `shown` to it, and says whether it did.
    #[inline(always)]
    pub fn if_kept(
        &self,
        shown: Cursor,
        row: Cursor,
        take: impl FnOnce(Cursor) -> Result<()>,
    ) -> Result<bool> {
        match &self.rules.filter {
            Some(filter) if !filter.test(shown)? => Ok(false),
            _ => take(row).map(|()| true),
        }
    }

    /// Gives the row to `take`, unless it is a header or filtered out. Returns whether it did.
    pub fn shape(&mut self, found: Found, take: impl FnOnce(Cursor) -> Result<()>) -> Result<bool> {
        self.copy.clear();
        match found {
            Found::Value(row) | Found::First(row) => {
                let is_header = match found {
                    _ if !self.is_settled() => self.settle(row)?,
                    Found::First(_) => self.repeats_header(row)?,
                    _ => false,
                };
                if is_header {
                    return Ok(false);
                } else if self.is_plain(Found::Value(row)) {
                    return self.if_kept(row, row, take);
                }
                self.write_value(row)?;
            }
            Found::Member(key, value) => self.write_member(key, value)?,
            Found::Cells { label, cells, .. } => self.write_cells(label, cells)?,
        }
        self.copy.text.push(b'}');
        self.take_copy(take).map_err(|error| self.copy.place(error, found.extent()))
    }

    fn take_copy(&self, take: impl FnOnce(Cursor) -> Result<()>) -> Result<bool> {
        let document = Document::parse_with(&self.copy.text, row_options())?;
        let row = document.root();
        if self.rules.folders.is_empty() {
            return self.if_kept(row, row, take);
        }
        let mut shown = self.copy.text[..self.copy.text.len() - 1].to_vec();
        for (key, json) in self.rules.folders.iter().filter(|(key, _)| row.find(key).is_none()) {
            write_key(&mut shown, key);
            shown.extend(json.as_bytes());
        }
        shown.push(b'}');
        self.if_kept(Document::parse_with(&shown, row_options())?.root(), row, take)
    }

    /// Whether a later page starts with the header again. Another header is no row either.
    fn repeats_header(&self, row: Cursor) -> Result<bool> {
        let (Form::Arrays(names), true) = (&self.form, self.rules.naming.has_header) else {
            return Ok(false);
        };
        let cells = || row.elements().into_iter().flatten();
        let is_name =
            |cell: Cursor| cell.as_str().is_ok_and(|cell| names.iter().any(|n| n == cell));
        match header(cells()) {
            Ok(again) if again == names[..self.header_len] => Ok(true),
            _ if cells().any(is_name) => {
                Err(unexpected("every page must have the same header", row))
            }
            _ => Ok(false),
        }
    }

    /// Learns the form of the rows from the first. Returns whether that is a header.
    #[cold]
    fn settle(&mut self, row: Cursor) -> Result<bool> {
        let Rules { naming, numbers_values, folders, .. } = &self.rules;
        let refuse =
            |hint, remedies| Err(not_an_object(row).with_hint(hint).with_remedies(remedies));
        self.form = match (row.value(), &naming.positions) {
            _ if naming.key_column.is_some() => {
                return Err(unexpected(WITHOUT_KEY, row));
            }
            (Value::Array(cells), _) if naming.has_header => {
                self.header_len = cells.len();
                Form::Arrays(header(cells)?)
            }
            _ if naming.has_header => return Err(unexpected("a header must be an array", row)),
            (Value::Object(_), _) => {
                self.is_plain = naming.file_column.is_none() && folders.is_empty();
                Form::Objects
            }
            (Value::Array(cells), _)
                if cells.len() > 0 && cells.clone().all(|cell| cell.kind() == Kind::Object) =>
            {
                let hint =
                    "if its elements are the rows, select them with a query that ends in [*]";
                return refuse(hint, &[Remedy::PointToRows]);
            }
            (Value::Array(_), Some(names)) => Form::Arrays(names.clone()),
            (Value::Array(_), None) if *numbers_values => Form::Arrays(Vec::new()),
            (Value::Array(_), None) => {
                let hint = "if the rows are arrays, name their columns or take a header";
                return refuse(hint, &[Remedy::NameColumns, Remedy::Header]);
            }
            _ => return Err(not_an_object(row)),
        };
        Ok(naming.has_header)
    }

    fn write_value(&mut self, row: Cursor) -> Result<()> {
        let Naming { key_column, has_header, positions, .. } = &self.rules.naming;
        match (&mut self.form, row.value()) {
            _ if key_column.is_some() => return Err(unexpected(WITHOUT_KEY, row)),
            (Form::Arrays(names), Value::Array(cells)) => {
                if cells.len() > names.len() && !has_header && positions.is_some() {
                    let (len, named) = (cells.len(), names.len());
                    let message =
                        format!("a row has {len} values, but there are names for {named}");
                    return Err(Error::new(ErrorKind::Type, message)
                        .at(row.position())
                        .with_hint("name a column for each value, or take the names from a header")
                        .with_remedies(&[Remedy::NameColumns, Remedy::Header]));
                }
                if cells.len() > names.len().max(MAX_COLUMNS) {
                    let message = format!("a row has more than {MAX_COLUMNS} values without names");
                    return Err(Error::new(ErrorKind::Limit, message).at(row.position()));
                }
                names.extend((names.len()..cells.len()).map(Naming::numbered));
                let find = |name: &str| row.at(names.iter().position(|own| own == name)?).ok();
                self.copy.start(&self.rules, None, find)?;
                names.iter().zip(cells).for_each(|(name, cell)| self.copy.add(name, cell));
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
pub(super) fn not_an_object(row: Cursor) -> Error {
    unexpected("a row must be an object", row)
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

/// A row, written as an object.
#[derive(Clone, Default)]
struct RowCopy {
    text: Vec<u8>,
    /// The parts of it that are from the input, each with its offset there.
    parts: Vec<(Range<usize>, u64)>,
}

impl RowCopy {
    fn clear(&mut self) {
        self.text.clear();
        self.parts.clear();
    }

    /// Writes the columns of the file and the `key`. `find` looks for them among the row's own.
    fn start<'a>(
        &mut self,
        rules: &Rules,
        key: Option<(&str, &[u8])>,
        find: impl Fn(&str) -> Option<Cursor<'a>>,
    ) -> Result<()> {
        let check = |name, remedy| {
            find(name).map_or(Ok(()), |own| Err(Error::clash(name, remedy).at(own.position())))
        };
        self.text.push(b'{');
        if let Some(column) = &rules.naming.file_column {
            check(column, Remedy::FileColumn)?;
            write_key(&mut self.text, column);
            match &rules.file_name {
                Some(name) => write::string(&mut self.text, name),
                None => self.text.extend(b"null"),
            }
        }
        if let Some((column, json)) = key {
            check(column, Remedy::KeyColumn)?;
            write_key(&mut self.text, column);
            self.text.extend(json);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, value: Cursor) {
        write_key(&mut self.text, name);
        self.add_text(value.source(), value.span().start);
    }

    fn add_members(&mut self, object: Cursor) {
        if object.len().is_ok_and(|len| len > 0) {
            separate(&mut self.text);
            let source = object.source();
            self.add_text(&source[1..source.len() - 1], object.span().start + 1);
        }
    }

    fn add_text(&mut self, text: &str, offset: u64) {
        self.parts.push((self.text.len()..self.text.len() + text.len(), offset));
        self.text.extend(text.as_bytes());
    }

    /// Moves an error in the copy to the input's text, which lies in `extent`.
    #[cold]
    fn place(&self, error: Error, extent: Cursor) -> Error {
        let Some(at) = error.offset().map(|at| at as usize) else { return error };
        let part = self.parts.iter().find(|(part, _)| at < part.end);
        let len = part.map_or(0, |(part, offset)| {
            (offset - extent.span().start) as usize + at.saturating_sub(part.start)
        });
        error.at(Position::after(extent.position(), &extent.source().as_bytes()[..len]))
    }
}

fn separate(text: &mut Vec<u8>) {
    if text.len() > 1 {
        text.push(b',');
    }
}

fn write_key(text: &mut Vec<u8>, key: &str) {
    separate(text);
    write::string(text, key);
    text.push(b':');
}
