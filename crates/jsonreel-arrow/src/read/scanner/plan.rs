//! The settings of one scan.

use jsonreel::{Kind, Options, Pointer, Position, Query, Selection};

use super::shaper::{Rules, row_options};
use crate::error::Result;
use crate::limits::{DEFAULT_BATCH_BYTES, MAX_BATCH_BYTES, MAX_ROW_BYTES};
use crate::schema::Framing;

/// How to scan one text.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// `None` goes by the first bytes: arrays of rows, or else rows laid out in any way.
    pub framing: Option<Framing>,
    pub rules: Rules,
    pub batch_bytes: usize,
    /// Each top-level value must then be a line.
    pub skips_bad_lines: bool,
    /// Whether the user could have asked for that, and has not.
    pub suggests_rejects: bool,
    pub is_lenient: bool,
    pub salvages: bool,
    pub max_rows: u64,
    /// It stops at the first row that ends past this offset.
    pub max_bytes: u64,
    /// Where the text starts, if it continues an earlier one.
    pub start: Position,
    /// Leaves the last rows in the sink, to share a batch with those of the next text.
    pub keeps_last_rows: bool,
}

impl Plan {
    pub fn new(framing: Option<Framing>) -> Self {
        Self {
            framing,
            rules: Rules { numbers_values: true, ..Rules::default() },
            batch_bytes: DEFAULT_BATCH_BYTES,
            skips_bad_lines: false,
            suggests_rejects: false,
            is_lenient: false,
            salvages: false,
            max_rows: u64::MAX,
            max_bytes: u64::MAX,
            start: Position::START,
            keeps_last_rows: false,
        }
    }

    pub fn piece_len(&self) -> u64 {
        self.batch_bytes.clamp(1, MAX_BATCH_BYTES) as u64
    }

    /// The end of the piece that holds the byte at `offset`.
    pub(super) fn piece_end(&self, offset: u64) -> u64 {
        offset + self.piece_len() - (offset - self.start.offset) % self.piece_len()
    }

    pub fn is_keyed(&self) -> bool {
        self.rules.naming.key_column.is_some()
    }

    /// Whether the first record may be a stray one, which says nothing of the others.
    pub(super) fn may_start_badly(&self) -> bool {
        self.skips_bad_lines || self.start.offset > 0
    }

    /// The records of a text in this framing, unless they are its top-level values.
    pub(super) fn selection(&self, framing: Option<&Framing>) -> Result<Option<Selection>> {
        let container = match framing {
            Some(Framing::Columns | Framing::Split) => return Ok(None),
            Some(Framing::Pointer(pointer)) => Query::from(&Pointer::parse(pointer)?),
            Some(Framing::Query(query)) if query.is_singular() => query.clone(),
            // The same key for every row would say nothing, so the members' keys are meant.
            Some(Framing::Query(query)) if self.is_keyed() && query.last_key().is_some() => {
                query.clone()
            }
            Some(Framing::Query(query)) => return Ok(Some(query.into())),
            _ if framing == Some(&Framing::Array) || self.is_keyed() => {
                (&Pointer::default()).into()
            }
            _ => return Ok(None),
        };
        let kind = if self.is_keyed() { Kind::Object } else { Kind::Array };
        Ok(Some(Selection::children(&container, kind)))
    }

    pub(super) fn options(&self) -> Options {
        let is_lines = self.skips_bad_lines || self.framing == Some(Framing::Lines);
        row_options()
            .framing(if is_lines { jsonreel::Framing::Lines } else { jsonreel::Framing::Multiple })
            .lenient(self.is_lenient)
            .skip_bad_lines(self.skips_bad_lines)
            .start_position(self.start)
            .max_token_len(MAX_ROW_BYTES)
            .max_value_len(MAX_ROW_BYTES)
    }
}
