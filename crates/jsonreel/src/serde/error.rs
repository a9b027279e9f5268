//! serde's error traits, and the path to the value that an error is about.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::error::{Error, ErrorKind};
use crate::printable::Excerpt;
use crate::query::PathStep;
use crate::tape::Entry;

impl Error {
    /// Puts `step` at the front of the path.
    #[cold]
    #[inline(never)]
    pub(super) fn within(self, step: PathStep<'_>) -> Self {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        let head = match step {
            PathStep::Key(key) if !key.is_empty() && key.chars().all(is_plain) => {
                Shown::of(key).to_string()
            }
            PathStep::Key(key) => format!("[{}]", Shown::of(key).quoted()),
            PathStep::Index(index) => format!("[{index}]"),
        };
        let path = match self.path() {
            None => head,
            Some(rest) if rest.starts_with('[') => head + rest,
            Some(rest) => head + "." + rest,
        };
        self.with_path(path)
    }

    /// Turns the entry that it is about into a position and a path from `root`. That waits until
    /// now because a type may try a value, discard the error and go on, once for each of many values.
    #[cold]
    #[inline(never)]
    pub(super) fn locate_in(&mut self, root: Entry<'_>) {
        let target = self.take_entry().unwrap_or(root.id());
        let holds_target = |value: Entry<'_>| target < value.id() + value.word().value_width();
        let (mut value, mut steps) = (root, Vec::new());
        while value.id() < target {
            let elements =
                value.elements().enumerate().map(|(i, child)| (PathStep::Index(i), child, child));
            let members =
                value.members().map(|(key, child)| (PathStep::Key(key.text()), key, child));
            let found = elements.chain(members).find(|&(.., child)| holds_target(child));
            let Some((step, first, child)) = found else { break };
            steps.push(step);
            value = if first.id() == target { first } else { child };
        }
        let error = std::mem::replace(self, Error::new(ErrorKind::Data, ""));
        *self = steps.into_iter().rfold(error.at(value.position()), Error::within);
    }

    /// Names the fix if a `&str` or `&[u8]` was offered a string that it could not borrow.
    #[cold]
    pub(super) fn explain_failed_borrow(self) -> Self {
        if self.kind() != ErrorKind::WrongType || !self.message().contains("expected a borrowed") {
            return self;
        }
        self.hinting("use String or Cow, or from_slice_in, which can lend strings with escapes")
    }
}

/// As much of a key or a string as a message shows.
type Shown = Excerpt<200>;

fn describe(found: Unexpected<'_>) -> String {
    match found {
        Unexpected::Unit => "null".to_owned(),
        Unexpected::Float(value) => format!("floating point `{value:?}`"),
        Unexpected::Str(text) => format!("string {}", Shown::of(text).quoted()),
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
        Error::custom(de::value::Error::unknown_field(&Shown::of(field).to_string(), expected))
    }

    #[cold]
    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Error::custom(de::value::Error::unknown_variant(&Shown::of(variant).to_string(), expected))
    }
}

impl serde::ser::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        de::Error::custom(message)
    }
}
