//! Schema inference: the state that sniffing builds.

use std::mem;

use jsonreel::Cursor;
use jsonreel_io::{PartitionColumn, PartitionValues};

use super::column::path_below;
use super::numbers::places;
use super::shape::{Numbers, Object, Row, Shape};
use super::{Column, Framing, Keys};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::limits::MAX_COLUMNS;

/// Past this many fields, maps are chosen from the rows so far, to bound the memory of sniffing.
const MOST_FIELDS_KEPT: usize = 2 * MAX_COLUMNS;

/// Where a key first comes that only folders have: after all others.
const IN_FOLDERS: (u64, u64) = (u64::MAX, u64::MAX);

/// Everything that sniffing has learnt from a run of rows.
///
/// A distributed engine infers each [split](crate::Input::split) on its own, sends the states
/// as JSON, and merges them in file order. The result is that of one pass over all the rows.
///
/// ```
/// use jsonreel_arrow::{ColumnType, Inference, Input, Source};
///
/// let input = Input::bytes("{\"n\": 1}\n{\"n\": 2.5}\n");
/// let mut whole = Inference::default();
/// for range in [0..5, 5..100] {
///     let part = Source::new(input.clone().split(range)).infer()?;
///     whole.merge(Inference::from_json(part.to_json())?);
/// }
/// assert_eq!(whole.format()?.columns()[0].column_type(), &ColumnType::Float64);
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Inference {
    pub(super) root: Object,
    pub(super) rows: u64,
    /// `None` until there is a row.
    pub(crate) framing: Option<Framing>,
    /// No fewer than the fields at every depth, which take long to count.
    pub(super) width_bound: usize,
}

impl Inference {
    /// How many rows were seen.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Adds what was learnt from the rows that follow. Merging is associative.
    pub fn merge(&mut self, later: Self) {
        self.merge_declared(later, &[]);
    }

    /// As [`merge`](Self::merge), for a table with types declared at some `paths`.
    pub(crate) fn merge_declared(&mut self, mut later: Self, paths: &[String]) {
        later.root.delay(self.rows);
        self.root.merge(later.root);
        self.rows = self.rows.saturating_add(later.rows);
        self.framing = match (self.framing.take(), later.framing) {
            (Some(Framing::Lines), later @ Some(Framing::Concatenated)) => later,
            (first, later) => first.or(later),
        };
        self.grow(later.width_bound, paths);
    }

    /// Learns from a row, or only from its `wanted` keys.
    #[inline]
    pub(crate) fn observe<'a>(
        &mut self,
        object: Cursor,
        members: impl Iterator<Item = (&'a str, Cursor<'a>)>,
        wanted: Option<&Keys>,
        declared_paths: &[String],
        is_lenient: bool,
    ) -> Result<()> {
        let mut row = Row {
            number: self.rows,
            offset: object.span().start,
            new_fields: 0,
            last_new: 0,
            is_lenient,
        };
        let observed = self.root.observe_row(object, members, wanted, &mut row);
        self.grow(row.new_fields, declared_paths);
        observed.map_err(|misfit| misfit.to_error())?;
        self.rows += 1;
        Ok(())
    }

    fn grow(&mut self, new_fields: usize, declared_paths: &[String]) {
        self.width_bound += new_fields;
        if self.width_bound > MOST_FIELDS_KEPT {
            if self.root.width() > MOST_FIELDS_KEPT {
                self.root.choose_maps(declared_paths);
            }
            self.width_bound = self.root.width();
        }
    }

    /// Adds a column of `key=value` folders. One that the rows have too keeps their type.
    pub(crate) fn add_partition(&mut self, column: &PartitionColumn) {
        let shape = self.root.entry(&column.name.as_str().into(), IN_FOLDERS);
        if matches!(shape, Shape::Unknown) {
            *shape = match &column.values {
                PartitionValues::Texts(texts) if texts.iter().any(Option::is_some) => Shape::String,
                PartitionValues::Integers(integers) if integers.iter().any(Option::is_some) => {
                    let digits = integers.iter().flatten().map(|n| places(&n.to_string()).0);
                    Shape::Number(Numbers {
                        whole: digits.max().unwrap_or(0),
                        ..Numbers::default()
                    })
                }
                _ => Shape::Unknown,
            };
        }
    }

    /// Whether folders have this key, and none of the rows sniffed.
    pub(crate) fn is_only_in_folders(&self, key: &str) -> bool {
        self.root.get(key).is_some_and(|field| field.first == IN_FOLDERS)
    }

    /// What has been learnt, if anything. A row that failed is not counted, but has taught.
    pub(crate) fn take(&mut self) -> Option<Self> {
        let taken = mem::take(self);
        (taken.rows > 0 || taken.root.len() > 0).then_some(taken)
    }

    /// The columns, and whether their choice of structs and maps is in doubt.
    pub(super) fn columns(&self, declared_paths: &[String]) -> (Vec<Column>, bool) {
        let mut root = self.root.clone();
        let is_in_doubt = root.choose_maps(declared_paths);
        (root.table_columns(), is_in_doubt)
    }

    /// The earliest key given twice in an object that `columns` read as a sniffed struct.
    pub(crate) fn first_repeated_key(&self, columns: &[Column]) -> Option<Error> {
        self.root.first_repeated_key(columns).map(|misfit| misfit.to_error())
    }

    /// `fault` stopped the sniffing, but a struct may have repeated a key before it.
    pub(crate) fn earliest_fault(&self, fault: Error) -> Error {
        match self.first_repeated_key(&self.columns(&[]).0) {
            Some(repeated) => fault.or_earlier(repeated),
            None => fault,
        }
    }

    /// Adds the columns of an earlier sample, which may have come from other rows.
    pub(crate) fn widen(self, earlier: &Self, declared_paths: &[String]) -> Self {
        let (rows, framing, mut both) = (self.rows, self.framing.clone(), earlier.clone());
        both.merge_declared(self, declared_paths);
        Self { rows, framing, ..both }
    }

    /// Lets a long pass stop as soon as its outcome is certain.
    pub(crate) fn check_width(&self) -> Result<()> {
        if self.root.len() > MAX_COLUMNS { Err(too_many_columns()) } else { Ok(()) }
    }

    /// Whether a format needs columns that these rows lack: any, or those at the `named` paths.
    pub(crate) fn lacks(&self, named: &[String]) -> bool {
        let has = |path: &String| self.root.keys.names().any(|key| leads_through(path, key));
        self.root.fields.iter().all(|field| field.first == IN_FOLDERS) || !named.iter().all(has)
    }

    /// Takes the columns that it [lacks](Self::lacks) from rows that will not be read.
    pub(crate) fn borrow_columns(&mut self, mut unread: Self, named: &[String]) {
        let wants_all = self.lacks(&[]);
        unread.root.forget_repeats();
        for (key, field) in unread.root.in_order() {
            let is_wanted = wants_all || named.iter().any(|path| leads_through(path, key));
            if is_wanted && self.root.get(key).is_none() {
                let first = (self.rows.saturating_add(field.first.0), field.first.1);
                *self.root.entry(key, first) = field.shape.clone();
            }
        }
        self.framing = self.framing.take().or(unread.framing);
    }
}

pub(crate) fn too_many_columns() -> Error {
    Error::new(ErrorKind::Limit, format!("the rows have more than {MAX_COLUMNS} distinct keys"))
        .with_hint("name the columns to read")
        .with_remedies(&[Remedy::NameColumns])
}

fn leads_through(path: &str, key: &str) -> bool {
    path == key || path_below(path, key).is_some()
}
