//! How many rows to sniff.

use std::str::FromStr;

use crate::error::{Error, Result};

/// How many rows to sniff. It parses from `all` or a positive number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    /// The first so many, and at least one. The default is 16,384.
    Rows(u64),
    /// Every row. A pipe is then held in memory until it has been read.
    All,
}

impl Sample {
    pub(crate) fn rows(self) -> u64 {
        match self {
            Self::Rows(rows) => rows.max(1),
            Self::All => u64::MAX,
        }
    }
}

impl Default for Sample {
    fn default() -> Self {
        Self::Rows(16_384)
    }
}

impl FromStr for Sample {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(rows @ 1..) => Ok(Self::Rows(rows)),
            _ if text == "all" => Ok(Self::All),
            _ => Err(Error::format(format!("\"{text}\" is not a sample size"))
                .with_hint("use a positive number of rows, or all")),
        }
    }
}
