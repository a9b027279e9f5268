//! Writing JSON text: scalars, parsed values and streams.
//!
//! Everything here appends to a `Vec<u8>`, and what it appends is UTF-8. A parsed value keeps its
//! key order, its repeated keys and the exact text of its numbers and strings: only white space
//! changes.
//!
//! ```
//! use jsonreel::{Document, write};
//!
//! let doc = Document::parse(br#"{ "b": 1.50, "a": [ ] }"#)?;
//! let mut out = Vec::new();
//! write::minified(&mut out, doc.root());
//! assert_eq!(out, br#"{"b":1.50,"a":[]}"#);
//! assert_eq!(format!("{doc:#}"), "{\n  \"b\": 1.50,\n  \"a\": []\n}");
//! # Ok::<(), jsonreel::Error>(())
//! ```

mod edit;
mod float;
mod formatter;
mod integer;
pub(crate) mod layout;
pub(crate) mod string;

use std::{fmt, io};

pub use float::{f32, f64};
pub use formatter::Formatter;
pub use integer::{Integer, integer};
pub use layout::Style;
pub use string::string;
#[cfg(feature = "serde")]
pub(crate) use {
    formatter::{FLUSH_BYTES, Nesting},
    integer::with_integer_text,
};

use crate::appender::into_string;
use crate::document::{Cursor, Document, OwnedDocument};

/// Appends a value without white space.
pub fn minified(out: &mut Vec<u8>, value: Cursor<'_>) {
    Formatter::new(Style::MINIFIED).value(out, value);
}

/// Appends a value with one element or member a line, indented by two spaces.
pub fn pretty(out: &mut Vec<u8>, value: Cursor<'_>) {
    Formatter::new(Style::PRETTY).value(out, value);
}

/// Writes a value in large writes, so `writer` needs no buffer. It is not flushed.
///
/// ```
/// use jsonreel::write::{self, Style};
///
/// let (doc, mut file) = (jsonreel::Document::parse(b"[1.50]")?, Vec::new());
/// write::to_writer(&mut file, doc.root(), Style::TABS)?;
/// assert_eq!(file, b"[\n\t1.50\n]");
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// The first error of `writer`.
pub fn to_writer(mut writer: impl io::Write, value: Cursor<'_>, style: Style) -> io::Result<()> {
    let mut out = Vec::new();
    Formatter::new(style).value_to(&mut out, value, &mut writer)?;
    writer.write_all(&out)
}

/// Minified JSON, or pretty JSON with `{:#}`.
impl fmt::Display for Cursor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = if f.alternate() { Style::PRETTY } else { Style::MINIFIED };
        let mut out = Vec::new();
        Formatter::new(style).value(&mut out, *self);
        f.write_str(&into_string(out))
    }
}

/// Minified JSON, or pretty JSON with `{:#}`.
impl fmt::Display for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

/// Minified JSON, or pretty JSON with `{:#}`.
impl<B> fmt::Display for OwnedDocument<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}
