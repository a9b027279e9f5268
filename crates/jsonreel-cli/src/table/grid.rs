//! Rows as aligned text, for `head`.

use std::num::NonZeroUsize;

use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field, Schema};
use console::{Alignment, Style, Term, measure_text_width, pad_str, truncate_str};
use jsonreel::error::printable;
use jsonreel_arrow::{BytesAs, NanAs, cells};

use super::Batches;
use super::types::{has_field, type_name};
use crate::destination::Destination;
use crate::failure::Result;
use crate::terminal::note;

const GAP: &str = "  ";

pub struct Grid {
    columns: Vec<Column>,
}

/// The name, the type, and then the values.
struct Column {
    cells: Vec<(String, Style)>,
    width: usize,
    most_width: usize,
    alignment: Alignment,
}

impl Column {
    fn new(field: &Field, most_width: usize) -> Self {
        let alignment =
            if field.data_type().is_numeric() { Alignment::Right } else { Alignment::Left };
        let type_name = type_name(field);
        let mut column = Self { cells: Vec::new(), width: 0, most_width, alignment };
        column.push(field.name(), Style::new().bold());
        // `schema` shows what is inside lists and structs.
        column.push(type_name.split('<').next().unwrap_or_default(), Style::new().cyan());
        column
    }

    fn push(&mut self, text: &str, style: Style) {
        let mut text = printable(text).into_owned();
        if measure_text_width(&text) > self.most_width {
            text = truncate_str(&text, self.most_width, "…").into_owned();
        }
        self.width = self.width.max(measure_text_width(&text));
        self.cells.push((text, style));
    }

    fn cell(&self, row: usize) -> String {
        let (text, style) = &self.cells[row];
        pad_str(&style.apply_to(text).to_string(), self.width, self.alignment, None).into_owned()
    }
}

impl Grid {
    pub fn new(schema: &Schema, batches: Batches, cell_width: NonZeroUsize) -> Result<Self> {
        let columns = schema.fields().iter().map(|field| Column::new(field, cell_width.get()));
        let mut columns: Vec<_> = columns.collect();
        for batch in batches {
            let batch = batch?;
            for (number, column) in columns.iter_mut().enumerate() {
                let nulls = batch.column(number).logical_nulls();
                for (row, text) in
                    texts(schema.field(number), batch.column(number))?.iter().enumerate()
                {
                    let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
                    column.push(text, if is_null { Style::new().dim() } else { Style::new() });
                }
            }
        }
        Ok(Self { columns })
    }

    /// Prints the columns that fit on the screen, or all of them anywhere else.
    pub fn print(&self) -> Result<()> {
        let out = Destination::stdout();
        let screen = Term::stdout().size_checked().filter(|_| out.is_terminal());
        let (shown, hidden) = self.columns.split_at(match screen {
            Some((_, width)) => self.columns_within(width.into()),
            None => self.columns.len(),
        });
        let Some(first) = shown.first() else { return Ok(()) };

        let line = |cell: &dyn Fn(&Column) -> String| {
            let cells: Vec<_> = shown.iter().map(cell).collect();
            format!("{}\n", cells.join(GAP).trim_end())
        };
        let mut lines: Vec<_> =
            (0..first.cells.len()).map(|row| line(&|column| column.cell(row))).collect();
        lines.insert(
            2,
            line(&|column| Style::new().dim().apply_to("─".repeat(column.width)).to_string()),
        );
        out.write_whole(lines.concat().as_bytes())?;

        if !hidden.is_empty() {
            let (shown, all) = (shown.len(), self.columns.len());
            note(&format!("{shown} of {all} columns fit; use --columns, or pipe to less -S"));
        }
        Ok(())
    }

    /// How many columns fit in `width`; at least one, if there is one.
    fn columns_within(&self, width: usize) -> usize {
        let mut used = 0;
        let fits = |&(index, column): &(usize, &Column)| {
            used += column.width + GAP.len();
            index == 0 || used <= width + GAP.len()
        };
        self.columns.iter().enumerate().take_while(fits).count()
    }
}

/// The text of each value of a column.
fn texts(field: &Field, array: &ArrayRef) -> Result<Vec<String>> {
    // Arrow would print what an extension type stores, and round the old offsets of zones.
    let is_misprinted = |field: &Field| {
        matches!(field.data_type(), DataType::Timestamp(_, Some(_)))
            || field.extension_type_name().is_some_and(|name| name != "arrow.json")
    };
    let spelled = |array: &dyn Array| cells(field, array, 0, NanAs::String, BytesAs::Hex);
    let array: &dyn Array = match has_field(field, &is_misprinted) {
        true if spelled(&array.slice(0, 0)).is_err() => {
            return Ok(vec!["?".to_owned(); array.len()]);
        }
        true => &spelled(array)?,
        false => array,
    };
    let options = FormatOptions::new().with_null("null");
    let formatter = ArrayFormatter::try_new(array, &options)?;
    (0..array.len()).map(|row| Ok(formatter.value(row).try_to_string()?)).collect()
}
