//! Places in the input, and finding the line and column of an offset.

use std::fmt;

/// The UTF-8 byte order mark.
pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The zeros that start a padded file. UTF-16 and UTF-32 start with fewer.
pub(crate) const PADDING: &[u8] = &[0; 4];

/// The length of the byte order mark that `input` starts with, or 0.
#[inline]
pub(crate) fn bom_len(input: &[u8]) -> usize {
    if input.starts_with(BOM) { BOM.len() } else { 0 }
}

/// A place in the input.
///
/// ```
/// let error = jsonreel::validate(b"[\n  oops]").unwrap_err();
/// assert_eq!(error.position(), Some(jsonreel::Position { offset: 4, line: 2, column: 3 }));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Position {
    /// Bytes before it, a byte order mark included.
    pub offset: u64,
    /// Its line, from 1. A line ends with a line feed.
    pub line: u64,
    /// Its byte in the line, from 1. Column 1 follows a byte order mark.
    pub column: u64,
}

impl Position {
    /// The first byte of an input.
    pub const START: Position = Position { offset: 0, line: 1, column: 1 };

    /// The position after `text`, which starts here.
    #[inline]
    #[must_use]
    pub fn after(self, text: &[u8]) -> Position {
        let offset = self.offset + text.len() as u64;
        let Some(last_break) = memchr::memrchr(b'\n', text) else {
            let mark = if self.offset == 0 { bom_len(text) } else { 0 };
            return Position {
                offset,
                line: self.line,
                column: self.column + (text.len() - mark) as u64,
            };
        };
        let breaks = bytecount::count(&text[..=last_break], b'\n');
        Position {
            offset,
            line: self.line + breaks as u64,
            column: (text.len() - last_break) as u64,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}
