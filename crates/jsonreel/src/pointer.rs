//! JSON pointers, as RFC 6901 defines them.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Result};

/// A JSON pointer such as `/users/0/name`, checked and split into its decoded segments. Every call
/// that takes the text of a pointer takes one of these too.
///
/// ```
/// let pointer = jsonreel::Pointer::parse("/a~1b/0")?;
/// assert_eq!(pointer.segments(), ["a/b", "0"]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Pointer {
    text: String,
    segments: Vec<String>,
}

impl Pointer {
    /// Parses a pointer. The empty one means the whole value.
    ///
    /// # Errors
    ///
    /// If `text` is not empty and does not start with `/`, or has a `~` before neither 0 nor 1.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Pointer { text: text.into(), segments: segments(text)?.map(Cow::into_owned).collect() })
    }

    /// The keys and indexes, outermost first.
    pub fn segments(&self) -> &[String] {
        &self.segments
    }

    /// The array index that a segment stands for: digits, with no leading zero.
    #[inline]
    pub fn index(segment: &str) -> Option<usize> {
        let is_canonical = segment == "0" || segment.starts_with(|c| matches!(c, '1'..='9'));
        segment.parse().ok().filter(|_| is_canonical)
    }
}

impl AsRef<str> for Pointer {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

impl std::str::FromStr for Pointer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Pointer::parse(text)
    }
}

/// The decoded segments of a pointer, without allocating unless one has an escape.
#[inline]
pub(crate) fn segments(pointer: &str) -> Result<impl Iterator<Item = Cow<'_, str>>> {
    let invalid = |hint| {
        Err(Error::new(ErrorKind::InvalidPointer, format!("invalid pointer {pointer:?}"))
            .hinting(hint))
    };
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return invalid("a pointer is empty or starts with '/'");
    }
    let has_escapes = pointer.bytes().any(|byte| byte == b'~');
    if has_escapes && pointer.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        return invalid("write '~' as ~0, and '/' in a key as ~1");
    }
    // Segments are short: searching for a list of characters starts up faster than for one.
    let segments = pointer.get(1..).into_iter().flat_map(|rest| rest.split(['/']));
    Ok(segments.map(move |segment| match has_escapes && segment.contains('~') {
        true => segment.replace("~1", "/").replace("~0", "~").into(),
        false => segment.into(),
    }))
}

/// The error for a repeat of a `key` that a pointer or a query, as `noun` says, has followed.
pub(crate) fn repeated_key(key: &str, noun: &str) -> Error {
    Error::new(ErrorKind::Data, format!("key {key:?} of the {noun} is given twice"))
}
