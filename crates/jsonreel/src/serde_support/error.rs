//! serde's error traits, and the path to the value that an error is about.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::error::{Error, ErrorKind};

/// One step from a container to a child.
#[derive(Clone, Copy)]
pub(crate) enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

impl Error {
    /// Puts `step` at the front of the path.
    #[cold]
    #[inline(never)]
    pub(crate) fn within(self, step: PathStep<'_>) -> Self {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        let head = match step {
            PathStep::Key(key) if !key.is_empty() && key.chars().all(is_plain) => shortened(key),
            PathStep::Key(key) => format!("[{:?}]", shortened(key)),
            PathStep::Index(index) => format!("[{index}]"),
        };
        let path = match self.path() {
            None => head,
            Some(rest) if rest.starts_with('[') => head + rest,
            Some(rest) => head + "." + rest,
        };
        self.with_path(path)
    }

    /// Names the fix if a `&str` or `&[u8]` was offered a string that it could not borrow.
    #[cold]
    pub(crate) fn explain_failed_borrow(self) -> Self {
        if self.kind() != ErrorKind::WrongType || !self.message().contains("expected a borrowed") {
            return self;
        }
        self.hinting("use String or Cow, or from_slice_in, which can lend strings with escapes")
    }
}

/// The start of some text of the input, for a message.
fn shortened(text: &str) -> String {
    const SHOWN: usize = 200;
    let shown = &text[..text.floor_char_boundary(SHOWN)];
    format!("{shown}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// A name that serde's messages would show as it is, controls included.
fn printable(name: &str) -> String {
    shortened(name).replace(char::is_control, "\u{FFFD}")
}

fn describe(found: Unexpected<'_>) -> String {
    match found {
        Unexpected::Unit => "null".to_owned(),
        Unexpected::Float(value) => format!("floating point `{value:?}`"),
        Unexpected::Str(text) => Unexpected::Str(&shortened(text)).to_string(),
        other => other.to_string(),
    }
}

impl de::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Error::new(ErrorKind::Data, message.to_string())
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let message = format!("invalid type: {}, expected {expected}", describe(found));
        Error::new(ErrorKind::WrongType, message)
    }

    #[cold]
    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let kind = match found {
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => ErrorKind::OutOfRange,
            _ => ErrorKind::Data,
        };
        Error::new(kind, format!("invalid value: {}, expected {expected}", describe(found)))
    }

    #[cold]
    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Error::custom(de::value::Error::unknown_field(&printable(field), expected))
    }

    #[cold]
    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Error::custom(de::value::Error::unknown_variant(&printable(variant), expected))
    }
}

impl serde::ser::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        de::Error::custom(message)
    }
}
