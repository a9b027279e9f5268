//! What the table commands tell the user beside their output.

use indicatif::{DecimalBytes, HumanCount};
use jsonreel::error::printable;

use crate::progress;
use crate::terminal::{note, say};

/// What `convert` wrote.
#[derive(Default)]
pub struct Tally {
    pub rows: u64,
    /// Rows that are copied from JSON to JSON share no columns.
    pub columns: Option<usize>,
    /// The cells of CSV that were given an apostrophe.
    pub formulas: u64,
}

impl Tally {
    pub fn report(&self, bytes: u64) {
        if self.formulas > 0 {
            note(&format!(
                "an apostrophe keeps a spreadsheet from running {} as a formula; \
                 to leave such text as it is, add --keep-formulas",
                counted(self.formulas, "cell")
            ));
        }
        if !progress::has_screen() {
            return;
        }
        let columns = self.columns.map(|count| counted(count as u64, "column") + ", ");
        let (rows, columns) = (counted(self.rows, "row"), columns.unwrap_or_default());
        let line = format!("wrote {rows}, {columns}{}", DecimalBytes(bytes));
        say(&format!("{}\n", printable(&line)));
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
