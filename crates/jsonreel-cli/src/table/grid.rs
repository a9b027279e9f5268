//! Rows as aligned text, for `head`.

use std::num::NonZeroUsize;

use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{Field, Schema};
use console::{Alignment, Style, Term, measure_text_width, pad_str, truncate_str};
use jsonreel_arrow::ColumnType;

use super::Batches;
use crate::destination::Destination;
use crate::failure::Result;
use crate::terminal::{note, printable};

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
        let type_name = match ColumnType::from_arrow(field) {
            Ok(column_type) => column_type.to_string(),
            Err(_) => field.data_type().to_string(),
        };
        let mut column = Self { cells: Vec::new(), width: 0, most_width, alignment };
        column.push(field.name(), Style::new().bold());
        // `schema` shows what is inside lists and structs.
        column.push(type_name.split('<').next().unwrap_or_default(), Style::new().cyan());
        column
    }

    fn push(&mut self, text: &str, style: Style) {
        let mut text = printable(text);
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
        let options = FormatOptions::new().with_null("null");
        for batch in batches {
            for (column, array) in columns.iter_mut().zip(batch?.columns()) {
                let formatter = ArrayFormatter::try_new(array, &options)?;
                for row in 0..array.len() {
                    let style = if array.is_null(row) { Style::new().dim() } else { Style::new() };
                    column.push(&formatter.value(row).try_to_string()?, style);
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
