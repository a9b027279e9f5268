//! Tables that line up in a terminal and are valid Markdown.

use std::fmt::{self, Display};

/// A table. Columns of figures are aligned to the right.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these column headings and no rows.
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    /// Adds a row. Cells missing at its end are left empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.rows
            .push(cells.into_iter().map(|cell| cell.to_string().replace('|', "\\|")).collect());
    }

    /// The padded cells of one column, with the rule under its heading.
    fn column(&self, index: usize) -> Vec<String> {
        let cells: Vec<&str> =
            self.rows.iter().map(|row| row.get(index).map_or("", String::as_str)).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).fold(3, usize::max);
        let is_figure = |cell: &&str| cell.starts_with(|c: char| c.is_ascii_digit());
        let right = index > 0 && cells[1..].iter().any(is_figure);
        let pad = |cell| if right { format!("{cell:>width$}") } else { format!("{cell:width$}") };
        let mut column: Vec<String> = cells.into_iter().map(pad).collect();
        column.insert(1, format!("{:->width$}", if right { ":" } else { "" }));
        column
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = (0..self.rows[0].len()).map(|index| self.column(index)).collect();
        for line in 0..=self.rows.len() {
            for column in &columns {
                write!(f, "| {} ", column[line])?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

/// The bound that a figure should meet.
#[derive(Clone, Copy)]
pub enum Target {
    /// The figure should be this or more.
    AtLeast(f64),
    /// The figure should be this or less.
    AtMost(f64),
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(bound) => write!(f, "at least {bound:?}"),
            Self::AtMost(bound) => write!(f, "at most {bound:?}"),
        }
    }
}

/// A table of figures beside their targets.
pub struct Targets(Table);

impl Default for Targets {
    fn default() -> Self {
        Self(Table::new(["Work", "Measured", "Target", "Result"]))
    }
}

impl Targets {
    /// Adds a measured figure and says whether it meets its target.
    pub fn check(&mut self, work: &str, measured: f64, target: Target) {
        let met = match target {
            Target::AtLeast(bound) => measured >= bound,
            Target::AtMost(bound) => measured <= bound,
        };
        let result = if met { "met" } else { "MISSED" };
        self.0.row([work, &format!("{measured:.2}"), &target.to_string(), result]);
    }

    /// Adds a target that could not be measured, with the reason.
    pub fn skip(&mut self, work: &str, target: Target, reason: &str) {
        self.0.row([work, "", &target.to_string(), &format!("skipped: {reason}")]);
    }

    /// Adds a figure that has no target.
    pub fn report(&mut self, work: &str, measured: f64) {
        self.0.row([work, &format!("{measured:.2}")]);
    }
}

impl Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_judged_and_aligned() {
        let mut targets = Targets::default();
        targets.check("a|b", 2.0, Target::AtLeast(1.5));
        targets.check("c", 2.0, Target::AtMost(1.0));
        let expected = "\
            | Work | Measured | Target       | Result |\n\
            | ---- | -------: | ------------ | ------ |\n\
            | a\\|b |     2.00 | at least 1.5 | met    |\n\
            | c    |     2.00 | at most 1.0  | MISSED |\n";
        assert_eq!(targets.to_string(), expected);
    }
}
