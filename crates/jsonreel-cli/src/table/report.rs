//! What the table commands tell the user beside their output.

use indicatif::{DecimalBytes, HumanCount};
use jsonreel::error::printable;
use jsonreel_arrow::Note;

use crate::terminal::{note, quoted, say};
use crate::{hints, progress};

/// How many columns of mixed types are named.
const MOST_NAMED: usize = 10;

/// Shows what reading has noticed, but for what only the last line of `convert` tells.
pub fn notes(notes: &[Note]) {
    for noticed in notes {
        match noticed {
            Note::OneRow { layout, .. } => {
                note(&format!("{noticed}; to read it as a table, add {}", hints::layout(layout)));
            }
            Note::MixedTypes { .. } => {}
            _ => note(&noticed.to_string()),
        }
    }
}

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
    pub fn report(&self, bytes: u64, notes: &[Note]) {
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
        let mut line = format!("wrote {rows}, {columns}{}", DecimalBytes(bytes));
        for noticed in notes {
            if let Note::MixedTypes { paths } = noticed {
                line += &mixed_types(paths);
            }
        }
        say(&format!("{}\n", printable(&line)));
    }
}

fn mixed_types(paths: &[String]) -> String {
    let (named, others) = paths.split_at(paths.len().min(MOST_NAMED));
    let others =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let option = |path| format!(" --type {}", quoted(format!("{path}=string")));
    let (names, options) = (named.join(", "), named.iter().map(option).collect::<String>());
    format!("; mixed types kept {names}{others} as JSON text (for strings, add{options})")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
