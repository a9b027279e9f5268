//! What the writers of all types share: the user's choices, and the column that an error names.

use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use arrow_array::ArrayAccessor;

use crate::error::{Error, ErrorKind, Result};

/// How NaN and the infinities are written. It parses from `null` or `string`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NanAs {
    /// They are an error.
    #[default]
    Error,
    /// As `null`.
    Null,
    /// As `"NaN"`, `"Infinity"` and `"-Infinity"`.
    String,
    /// Without quotes, as Python writes them. That is not JSON, but tables read it.
    Bare,
}

/// How binary values are written. It parses from `base64` or `hex`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BytesAs {
    /// As the text that they hold. Bytes that are not UTF-8 are an error.
    #[default]
    Text,
    /// In standard Base64, with padding.
    Base64,
    /// As two lowercase hexadecimal digits each.
    Hex,
}

impl FromStr for NanAs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "null" => Ok(Self::Null),
            "string" => Ok(Self::String),
            _ => Err(Error::format(format!("nan is \"null\" or \"string\", not \"{text}\""))),
        }
    }
}

impl FromStr for BytesAs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "base64" => Ok(Self::Base64),
            "hex" => Ok(Self::Hex),
            _ => Err(Error::format(format!("bytes is \"base64\" or \"hex\", not \"{text}\""))),
        }
    }
}

/// Writes the value in one slot of an array, which is not null.
pub(super) type WriteValue<'a> = Box<dyn FnMut(usize, &mut Vec<u8>) -> Result<()> + 'a>;

/// The user's choices, and the path of the column that is being written.
#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    pub omit_nulls: bool,
    pub nan: NanAs,
    pub bytes: BytesAs,
    path: String,
}

impl Context {
    pub fn of_field(&self, name: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: [&self.path, dot, name].concat(), ..*self }
    }

    pub fn of_items(&self) -> Self {
        Self { path: [&self.path, "[]"].concat(), ..*self }
    }

    /// Says that the column has something that cannot be written.
    #[cold]
    pub fn error(&self, found: impl Display) -> Error {
        Error::new(ErrorKind::Write, format!("column \"{}\" has {found}", self.path))
            .with_hint("JSON cannot hold it, so convert the column or leave it out")
            .in_column(self.path.clone())
    }
}

pub(super) fn each<'a, A: ArrayAccessor + 'a>(
    array: A,
    mut write: impl FnMut(A::Item, &mut Vec<u8>) -> Result<()> + 'a,
) -> WriteValue<'a> {
    Box::new(move |slot, out| write(array.value(slot), out))
}

pub(super) const SHORT: usize = 32;

/// Appends `bytes[range]`. Where it can, it copies [`SHORT`] bytes and drops the excess, which
/// needs no call and no branch on the length.
#[inline(always)]
pub(super) fn append(out: &mut Vec<u8>, bytes: &[u8], range: Range<usize>) {
    let (len, end) = (range.end - range.start, out.len() + range.end - range.start);
    match bytes[range.start..].first_chunk::<SHORT>() {
        Some(block) if len <= SHORT => {
            out.extend_from_slice(block);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&bytes[range]),
    }
}
