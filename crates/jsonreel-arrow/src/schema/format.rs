//! Formats: a framing and a list of named, typed columns.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use jsonreel::error::printable;
use unicode_width::UnicodeWidthStr;

use super::arrow::{from_fields, to_fields};
use super::column::{Column, ColumnType, Origin, check_columns, declare, find, path_below};
use super::framing::{Framing, Naming};
use super::inference::{Inference, too_many_columns};
use super::notation::shown;
use crate::error::{Error, ErrorKind, Remedy, Result, excerpt};
use crate::limits::{MAX_COLUMNS, MAX_SNIFFED_LEVELS};
use crate::note::Note;

/// How to read a text as a table: a [`Framing`] and a list of [`Column`]s.
///
/// A *stated* format skips the keys that it does not list. A *sniffed* one never does: a key or
/// value outside its sample is [drift](crate::ErrorKind::Drift). `Display` prints it for people.
///
/// ```
/// use jsonreel_arrow::{ColumnType, Sample, sniff};
///
/// let (format, _) = sniff(&br#"{"id": 7, "day": "2026-01-31"}"#[..], Sample::default())?;
/// let format = format.with_type("day", ColumnType::Date)?;
/// assert_eq!(format.to_string(), "\
/// framing: lines
/// rows sampled: 1
///   id   int64
///   day  date  (declared)");
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Format {
    pub(super) framing: Framing,
    pub(super) columns: Vec<Column>,
    /// The sample, if the format was sniffed.
    pub(crate) inference: Option<Arc<Inference>>,
    /// What was declared since, to be declared again on a widened format.
    pub(crate) choices: Choices,
    /// Set on a format that was sniffed and then saved.
    pub(crate) refuses_other_keys: bool,
    /// More rows could turn a struct into a map or back, without any drift to show it.
    pub(crate) is_in_doubt: bool,
    /// What was noticed in the inputs.
    pub(crate) notes: Vec<Note>,
}

/// What a user can say about a format without stating all of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    pub framing: Option<Framing>,
    pub projection: Option<Vec<String>>,
    pub types: Vec<(String, ColumnType)>,
    pub naming: Naming,
    /// Whether a dot in the name of a column may lead into an object.
    pub has_paths: bool,
    pub is_lenient: bool,
}

impl Choices {
    pub fn declared_paths(&self) -> Vec<String> {
        self.types.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn apply(&self, mut format: Format) -> Result<Format> {
        if let Some(framing) = &self.framing {
            format = format.with_framing(framing.clone());
        }
        let is_left_out =
            |name| self.projection.as_ref().is_some_and(|names| !names.contains(name));
        for name in self.naming.added().rev().filter(|&name| !is_left_out(name)) {
            if format.columns.iter().all(|own| own.name() != name) {
                format.columns.insert(0, Column::new(name, ColumnType::String));
            }
        }
        format.choices.naming = self.naming.clone().or(format.choices.naming);
        format.choices.is_lenient |= self.is_lenient;
        if let Some(names) = &self.projection {
            format = format.project(names)?;
        }
        self.types.iter().try_fold(format, |format, (path, ty)| format.with_type(path, ty.clone()))
    }
}

impl Format {
    /// A stated format.
    ///
    /// # Errors
    ///
    /// When there are no columns, a name is repeated, or a type is not valid.
    pub fn new(framing: Framing, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let mut columns: Vec<Column> = columns.into_iter().collect();
        check_columns(&columns, 1)?;
        declare(&mut columns);
        Ok(Self::unchecked(framing.clone(), columns, None).with_framing(framing))
    }

    /// A stated format with the columns of an Arrow schema; see [`ColumnType::from_arrow`].
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and for an unsupported type.
    pub fn from_schema(framing: Framing, schema: &Schema) -> Result<Self> {
        Self::new(framing, from_fields(schema.fields())?)
    }

    fn unchecked(
        framing: Framing,
        columns: Vec<Column>,
        inference: Option<Arc<Inference>>,
    ) -> Self {
        let (choices, refuses_other_keys, is_in_doubt, notes) = Default::default();
        Self { framing, columns, inference, choices, refuses_other_keys, is_in_doubt, notes }
    }

    /// Where the rows are.
    pub fn framing(&self) -> &Framing {
        &self.framing
    }

    /// Whether an input's first bytes would lead to the same rows. They cannot tell an array of
    /// single values from one row, nor a row that starts with an array or object from a table.
    pub(crate) fn has_detectable_framing(&self) -> bool {
        use ColumnType::{List, Map, Struct};
        let positions = self.choices.naming.positions.as_deref();
        let first = positions.and_then(<[_]>::first).cloned().unwrap_or(Naming::numbered(0));
        let starts_nested = self.columns.iter().any(|column| {
            column.name() == first && matches!(column.column_type, List(_) | Map(_) | Struct(_))
        });
        match self.framing {
            Framing::Array => !matches!(positions, Some([_])),
            _ => self.framing.is_detectable() && !starts_nested,
        }
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The schema of the batches that this format gives. Each call builds it anew.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(to_fields(&self.columns)))
    }

    /// How many rows the format was sniffed from, or `None` if it was stated.
    pub fn rows_sampled(&self) -> Option<u64> {
        self.inference.as_deref().map(Inference::rows)
    }

    /// What a user should be told: what sniffing has noticed, and for the format of a table or of
    /// batches that have ended, what reading has.
    pub fn notes(&self) -> Vec<Note> {
        let mut paths = Vec::new();
        visit(&self.columns, "", 0, &mut |path, column, levels| {
            let is_text = *column.column_type.innermost() == ColumnType::Json;
            if is_text && column.origin == Origin::Sniffed && levels + 1 < MAX_SNIFFED_LEVELS {
                paths.push(path.to_owned());
            }
        });
        let mixed = (!paths.is_empty()).then_some(Note::MixedTypes { paths });
        self.notes.iter().cloned().chain(mixed).collect()
    }

    /// States the framing.
    #[must_use]
    pub fn with_framing(mut self, framing: Framing) -> Self {
        self.choices.framing = Some(framing.clone());
        self.framing = framing;
        self
    }

    /// Declares the type of one column. A path such as `items.qty` reaches a struct's field,
    /// also through lists and maps; a column whose own name matches comes first.
    ///
    /// # Errors
    ///
    /// When there is no such column, or the type is not valid.
    pub fn with_type(mut self, path: &str, column_type: ColumnType) -> Result<Self> {
        column_type.check(1)?;
        let Some(column) = find(&mut self.columns, path) else {
            return Err(self.no_such_column(path));
        };
        column.column_type = column_type.clone();
        declare(std::slice::from_mut(column));
        check_columns(&self.columns, 1)?;
        self.choices.types.push((path.to_owned(), column_type));
        Ok(self)
    }

    /// Keeps only the named columns, in that order. The other keys of a row are skipped.
    ///
    /// A path such as `user.id` makes a column of a nested field; see [`Picker`](crate::Picker).
    ///
    /// # Errors
    ///
    /// When there are no names, or one is repeated or unknown.
    pub fn project(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
        let by_name: HashMap<_, _> = self.columns.iter().map(|c| (c.name(), c)).collect();
        let pick = |name: &String| {
            let column = by_name.get(name.as_str()).map(|&column| column.clone());
            let column = column.or_else(|| field_at(&self.columns, name));
            let column = column.ok_or_else(|| self.no_such_column(name))?;
            Ok(Column { name: name.as_str().into(), ..column })
        };
        self.columns = names.iter().map(pick).collect::<Result<_>>()?;
        check_columns(&self.columns, 1)?;
        let columns = &mut self.columns;
        self.choices.types.retain(|(path, _)| find(columns, path).is_some());
        self.choices.has_paths = names.iter().any(|name| name.contains('.'));
        self.choices.projection = Some(names);
        Ok(self)
    }

    fn no_such_column(&self, name: &str) -> Error {
        let place = if self.inference.is_some() { " in the rows sampled" } else { "" };
        Error::format(format!("there is no column \"{name}\"{place}"))
            .with_hint(self.suggest_columns(name))
            .in_column(name.to_owned())
    }

    /// The hint for a `name` that matches nothing.
    pub(crate) fn suggest_columns(&self, name: &str) -> String {
        const LISTED: usize = 20;
        const NEAREST: usize = 3;
        let (wanted, mut near, mut list) = (excerpt(name).to_lowercase(), Vec::new(), None);
        visit(&self.columns, "", 0, &mut |path, column, _| {
            let likeness = |text| {
                strsim::normalized_damerau_levenshtein(&excerpt(text).to_lowercase(), &wanted)
            };
            let likeness = likeness(path).max(likeness(column.name()));
            near.extend(
                (likeness >= 0.6 && path != name).then(|| (likeness, shown(&excerpt(path)))),
            );
            let is_indexed = name.strip_prefix(path).is_some_and(|rest| rest.starts_with('['));
            let leads_inside = is_indexed || path_below(name, path).is_some();
            if matches!(column.column_type, ColumnType::List(_)) && leads_inside {
                list.get_or_insert_with(|| shown(&excerpt(path)));
            }
        });
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let near: Vec<_> = near.into_iter().take(NEAREST).map(|(_, path)| path).collect();
        let mut names: Vec<_> =
            self.columns.iter().take(LISTED).map(|c| shown(&excerpt(&c.name))).collect();
        if self.columns.len() > LISTED {
            names.push(format!("and {} more", self.columns.len() - LISTED));
        }
        match (list, names.join(", ")) {
            (Some(list), _)
                if name.contains('[') || find(&mut self.columns.clone(), name).is_some() =>
            {
                format!("{list} is a list, so read it whole, or make its elements the rows")
            }
            (_, names) if near.is_empty() => format!("the columns are {names}"),
            (_, names) => format!("did you mean {}? the columns are {names}", near.join(" or ")),
        }
    }
}

/// The field that `path` leads to, through structs and maps.
fn field_at(columns: &[Column], path: &str) -> Option<Column> {
    let below = |column: &Column| {
        let rest = path.strip_prefix(column.name())?.strip_prefix('.')?;
        match &column.column_type {
            ColumnType::Struct(fields) => field_at(fields, rest),
            ColumnType::Map(values) => {
                let name = rest.split('.').next().unwrap_or(rest).into();
                field_at(
                    &[Column { name, column_type: (**values).clone(), ..column.clone() }],
                    rest,
                )
            }
            _ => None,
        }
    };
    columns
        .iter()
        .find(|column| column.name() == path)
        .cloned()
        .or_else(|| columns.iter().find_map(below))
}

/// Shows each column and field, with its path and the levels of nesting down to its values.
fn visit(
    columns: &[Column],
    prefix: &str,
    levels: usize,
    see: &mut dyn FnMut(&str, &Column, usize),
) {
    for column in columns {
        let (path, mut levels, mut inner) =
            (format!("{prefix}{}", column.name), levels, &column.column_type);
        while let ColumnType::List(next) | ColumnType::Map(next) = inner {
            (levels, inner) = (levels + 1 + usize::from(matches!(inner, ColumnType::Map(_))), next);
        }
        see(&path, column, levels);
        visit(inner.fields(), &(path + "."), levels + 1, see);
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.framing {
            Framing::Pointer(pointer) => write!(f, "framing: array at {}", printable(pointer))?,
            framing => write!(f, "framing: {}", printable(&framing.to_string()))?,
        }
        if let Some(rows) = self.rows_sampled() {
            write!(f, "\nrows sampled: {rows}")?;
        }
        write_tree(f, &self.columns, 1, false)
    }
}

/// Writes a line for each column, with the fields of its structs indented below it.
fn write_tree(
    f: &mut fmt::Formatter<'_>,
    columns: &[Column],
    depth: usize,
    is_parent_declared: bool,
) -> fmt::Result {
    let names: Vec<String> = columns.iter().map(|column| shown(&column.name)).collect();
    // One absurd name must not pad every other line.
    let width = names.iter().map(|name| name.width()).filter(|&w| w <= 60).max().unwrap_or(0);
    for (name, column) in names.iter().zip(columns) {
        let (indent, padding) = (2 * depth, width.saturating_sub(name.width()));
        write!(f, "\n{:indent$}{name}{:padding$}  {:#}", "", "", column.column_type)?;
        if column.is_declared() && !is_parent_declared {
            f.write_str("  (declared)")?;
        }
        write_tree(f, column.column_type.fields(), depth + 1, column.is_declared())?;
    }
    Ok(())
}

impl Inference {
    /// The sniffed format of these rows.
    ///
    /// # Errors
    ///
    /// When there are no rows, only empty ones, too many columns, or a key given twice.
    pub fn format(&self) -> Result<Format> {
        let format = self.clone().into_format(&Choices::default())?;
        format.check_no_repeated_keys()?;
        Ok(format)
    }

    pub(crate) fn into_format(self, choices: &Choices) -> Result<Format> {
        let Some(framing) = self.framing.clone() else {
            if let Some(Framing::Query(query)) = &choices.framing {
                return Err(Error::new(ErrorKind::NoRows, format!("there are no rows at {query}"))
                    .with_hint("check where the rows are, or state the columns of an empty table")
                    .with_remedies(&[Remedy::PointToRows, Remedy::StateSchema]));
            }
            return Err(Error::new(ErrorKind::NoRows, "there are no rows to sniff")
                .with_hint("state the columns to read an empty table")
                .with_remedies(&[Remedy::StateSchema]));
        };
        let (columns, is_in_doubt) = self.columns(&choices.declared_paths());
        if columns.is_empty() && choices.projection.is_none() {
            return Err(Error::new(ErrorKind::NoRows, "every row is an empty object")
                .with_hint("state the columns")
                .with_remedies(&[Remedy::StateSchema]));
        }
        let format = Format::unchecked(framing, columns, Some(Arc::new(self)));
        let format = choices.apply(Format { is_in_doubt, ..format })?;
        if count_sniffed(format.columns()) > MAX_COLUMNS {
            return Err(too_many_columns());
        }
        Ok(format)
    }
}

impl Format {
    /// Fails if the sample gave a key twice in an object that this format reads as a struct.
    pub(crate) fn check_no_repeated_keys(&self) -> Result<()> {
        let sample = self.inference.as_deref();
        let repeated = sample.and_then(|sample| sample.first_repeated_key(self.columns()));
        repeated.map_or(Ok(()), Err)
    }
}

fn count_sniffed(columns: &[Column]) -> usize {
    let sniffed = columns.iter().filter(|column| !column.is_declared());
    sniffed.map(|column| 1 + count_sniffed(column.column_type.fields())).sum()
}
