//! The format that follows from an [`Inference`].

use std::sync::Arc;

use super::{Choices, Format};
use crate::column::Column;
use crate::error::{Error, ErrorKind, Result};
use crate::infer::{Inference, too_many_columns};
use crate::limits::MAX_COLUMNS;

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
        let Some(framing) = self.framing().cloned() else {
            return Err(Error::new(ErrorKind::NoRows, "there are no rows to sniff")
                .with_hint("state the columns to read an empty table"));
        };
        let columns = self.columns();
        if columns.is_empty() && choices.projection.is_none() {
            return Err(Error::new(ErrorKind::NoRows, "every row is an empty object")
                .with_hint("state the columns"));
        }
        let format = Format::unchecked(framing, columns, Some(Arc::new(self)));
        let format = choices.apply(format)?;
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
        let fault = sample.and_then(|sample| sample.first_repeated_key(self.columns()));
        fault.map_or(Ok(()), Err)
    }
}

fn count_sniffed(columns: &[Column]) -> usize {
    let sniffed = columns.iter().filter(|column| !column.is_declared());
    sniffed.map(|column| 1 + count_sniffed(column.column_type.fields())).sum()
}
