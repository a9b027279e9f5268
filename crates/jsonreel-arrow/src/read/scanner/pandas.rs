//! Finds the rows in pandas' two layouts that spread each over a whole top-level value.

use std::collections::HashMap;

use jsonreel::{Cursor, Elements, Pointer, Value};

use super::shaper::{LABEL_COLUMN, RawRow, header, unexpected};
use crate::error::{Error, ErrorKind, Result, excerpt, quoted};
use crate::schema::Framing;

/// Gives a page's rows to a function, for as long as that returns true.
pub(super) type FindRows = fn(Cursor, RowNumbers, Take) -> Result<()>;

/// What becomes of labels that only count the rows.
#[derive(Clone, Copy)]
pub(super) enum RowNumbers {
    LeftOut,
    /// Unless the page has its own column of their name.
    KeptIfFree,
    Kept,
}

impl RowNumbers {
    fn are_kept<'a>(self, mut names: impl Iterator<Item = &'a str>) -> bool {
        match self {
            Self::LeftOut => false,
            Self::KeptIfFree => names.all(|name| name != LABEL_COLUMN),
            Self::Kept => true,
        }
    }
}

type Take<'t> = &'t mut dyn FnMut(RawRow) -> bool;

pub(super) fn finder(framing: &Framing) -> Option<FindRows> {
    match framing {
        Framing::Columns => Some(columns),
        Framing::Split => Some(split),
        _ => None,
    }
}

/// Rows come in the order in which their labels first do.
fn columns(page: Cursor, row_numbers: RowNumbers, take: Take) -> Result<()> {
    let Ok(columns) = page.members() else {
        return Err(unexpected("a table of columns must be an object", page));
    };
    let keeps_labels = row_numbers.are_kept(columns.clone().map(|(name, _)| name));
    let (mut rows, mut numbers) = (Vec::<(String, Vec<_>)>::new(), HashMap::new());
    for (name, column) in columns {
        let cells: Box<dyn Iterator<Item = (String, Cursor)>> = match column.value() {
            Value::Object(cells) => Box::new(cells.map(|(label, cell)| (label.into(), cell))),
            Value::Array(cells) => {
                Box::new(cells.zip(0..).map(|(cell, n)| (u64::to_string(&n), cell)))
            }
            _ => return Err(unexpected("a column must be an object or an array", column)),
        };
        for (index, (label, cell)) in cells.enumerate() {
            let number = match rows.get(index) {
                Some((usual, _)) if *usual == label => index,
                _ => *numbers.entry(label.clone()).or_insert_with(|| {
                    rows.push((label, Vec::new()));
                    rows.len() - 1
                }),
            };
            let (label, cells) = &mut rows[number];
            if cells.last().is_some_and(|&(last, _)| last == name) {
                let (name, label) = (excerpt(name), excerpt(label));
                let message = format!("column \"{name}\" has the label \"{label}\" twice");
                return Err(Error::new(ErrorKind::DuplicateKey, message).at(cell.position()));
            }
            cells.push((name, cell));
        }
    }
    let keeps_labels = keeps_labels || !are_row_numbers(rows.iter().map(|(label, _)| &**label));
    _ = rows.iter().all(|(label, cells)| {
        let label = keeps_labels.then(|| quoted(label));
        take(RawRow::Cells { page, label: label.as_deref(), cells })
    });
    Ok(())
}

fn split(page: Cursor, row_numbers: RowNumbers, take: Take) -> Result<()> {
    let array = |key| only_array(page, key);
    let (names, rows) = (header(array("columns")?)?, array("data")?);
    let labels = page.find("index").map(|_| array("index")).transpose()?;
    if labels.as_ref().is_some_and(|labels| labels.len() != rows.len()) {
        return Err(unexpected("the index must have a label for each row", page.get("index")?));
    }
    let keeps_labels = row_numbers.are_kept(names.iter().map(String::as_str));
    let labels = labels.map(|labels| labels.map(Cursor::source));
    let mut labels = labels.filter(|labels| keeps_labels || !are_row_numbers(labels.clone()));
    for row in rows {
        let Some(cells) = row.elements().ok().filter(|cells| cells.len() == names.len()) else {
            return Err(unexpected("a row must be an array with a value for each column", row));
        };
        let cells: Vec<_> = names.iter().map(String::as_str).zip(cells).collect();
        let label = labels.as_mut().and_then(Iterator::next);
        if !take(RawRow::Cells { page: row, label, cells: &cells }) {
            break;
        }
    }
    Ok(())
}

/// A lookup takes the last of a repeated key, whose other rows would be lost without a word.
fn only_array<'a>(page: Cursor<'a>, key: &str) -> Result<Elements<'a>> {
    if let Some((_, again)) = page.members()?.filter(|&(own, _)| own == key).nth(1) {
        let message = format!("key \"{key}\" is given twice");
        return Err(Error::new(ErrorKind::DuplicateKey, message).at(again.position()));
    }
    Ok(page.get(key)?.elements()?)
}

/// Whether the labels are 0, 1, 2 and so on, and so say nothing.
fn are_row_numbers<'a>(labels: impl Iterator<Item = &'a str>) -> bool {
    labels.enumerate().all(|(number, label)| Pointer::index(label) == Some(number))
}
