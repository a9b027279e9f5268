//! What saved formats and saved inferences share: a version, and errors that point into the file.

use jsonreel::{Cursor, Document};

use crate::error::{Error, Result};
use crate::quoting::excerpt;

/// Parses a saved `what`, checks its version, and hands its root to `read`.
///
/// Every later release must go on reading each version that was ever written.
pub(crate) fn load<T>(
    json: &[u8],
    what: &str,
    latest: u64,
    read: impl Fn(Cursor) -> Result<T>,
) -> Result<T> {
    let checked = || {
        let document = Document::parse(json)?;
        let version = document.root().get("version")?;
        if !(1..=latest).contains(&version.as_u64()?) {
            let expected = format!("a version up to {latest}");
            return Err(unexpected(version, &expected).with_hint("upgrade jsonreel"));
        }
        read(document.root())
    };
    checked().map_err(|error: Error| error.in_saved(what))
}

pub(crate) fn parse<T: std::str::FromStr<Err = Error>>(text: Cursor) -> Result<T> {
    text.as_str()?.parse().map_err(|error: Error| error.at(text.position()))
}

pub(crate) fn unexpected(found: Cursor, expected: &str) -> Error {
    Error::format(format!("expected {expected}, found {}", excerpt(found.source())))
        .at(found.position())
}
