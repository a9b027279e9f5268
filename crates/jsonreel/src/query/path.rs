//! Where a match is.

use std::fmt;
use std::ops::Range;

use crate::document::Cursor;
use crate::printable::printable;

/// One step from a container to a child. It shows as in a normalized path of RFC 9535.
///
/// ```
/// use jsonreel::PathStep::{Index, Key};
///
/// assert_eq!(format!("${}{}", Key("it's"), Index(3)), r"$['it\'s'][3]");
/// assert_eq!([Key("user"), Key("e-mail")].map(|step| step.to_segment()), [".user", "['e-mail']"]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum PathStep<'a> {
    /// To the value of a member.
    Key(&'a str),
    /// To an element.
    Index(usize),
}

impl<'a> PathStep<'a> {
    #[inline]
    pub(super) fn key(self) -> Option<&'a str> {
        if let PathStep::Key(key) = self { Some(key) } else { None }
    }

    /// The segment of a query that takes this step, as people write it. It is safe to print.
    pub fn to_segment(self) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || c == '_';
        match self {
            PathStep::Key(key)
                if key.starts_with(|c: char| !c.is_ascii_digit()) && key.chars().all(is_plain) =>
            {
                format!(".{key}")
            }
            _ => printable(&self.to_string()).into_owned(),
        }
    }
}

impl fmt::Display for PathStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = match self {
            PathStep::Key(key) => key,
            PathStep::Index(index) => return write!(f, "[{index}]"),
        };
        f.write_str("['")?;
        for character in key.chars() {
            match character {
                '\u{8}' => f.write_str(r"\b"),
                '\u{c}' => f.write_str(r"\f"),
                '\t' | '\n' | '\r' | '\'' | '\\' => write!(f, "{}", character.escape_default()),
                ..' ' => write!(f, r"\u{:04x}", u32::from(character)),
                _ => write!(f, "{character}"),
            }?;
        }
        f.write_str("']")
    }
}

/// A value that a query has found in a stream.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Match<'a> {
    /// The value.
    pub value: Cursor<'a>,
    /// The last step of its path; `None` for the value that the query started from.
    pub step: Option<PathStep<'a>>,
    /// Which of several queries has found it, from 0.
    pub query: usize,
}

impl<'a> Match<'a> {
    /// Its key, if it is the value of a member.
    #[inline]
    pub fn key(self) -> Option<&'a str> {
        self.step?.key()
    }
}

/// A step whose key has been copied to the end of a string that many share.
pub(crate) enum KeptStep {
    Key(Range<usize>),
    Index(usize),
}

impl KeptStep {
    #[inline]
    pub(crate) fn new(step: PathStep<'_>, keys: &mut String) -> Self {
        match step {
            PathStep::Key(key) => {
                keys.push_str(key);
                KeptStep::Key(keys.len() - key.len()..keys.len())
            }
            PathStep::Index(index) => KeptStep::Index(index),
        }
    }

    #[inline]
    pub(crate) fn among<'a>(&self, keys: &'a str) -> PathStep<'a> {
        match self {
            KeptStep::Key(span) => PathStep::Key(&keys[span.clone()]),
            KeptStep::Index(index) => PathStep::Index(*index),
        }
    }
}
