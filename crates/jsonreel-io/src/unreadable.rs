//! The ways in which stored bytes can hold no text.

use std::{fmt, io};

use crate::codec::Codec;

/// Why stored bytes hold no text, as opposed to a failure to read them. It travels inside an
/// [`io::Error`] of kind [`InvalidData`](io::ErrorKind::InvalidData).
#[derive(Debug)]
#[non_exhaustive]
pub enum Unreadable {
    /// The decompressor's own complaint.
    Corrupt(Codec, io::Error),
    /// A compression or an archive that jsonreel does not open.
    Packed {
        /// Such as `zip`, or `tar inside gzip`.
        name: String,
        /// The command that prints the contents, such as `unzip -p FILE`.
        pipe: String,
    },
    /// UTF-32, or UTF-16 without a byte order mark.
    Encoded {
        /// Such as `UTF-16LE`.
        name: &'static str,
        /// The command that prints the text in UTF-8.
        pipe: String,
    },
    /// CSV or TSV.
    Delimited,
    /// Parquet or Arrow.
    Binary,
    /// Malformed UTF-16.
    Utf16,
}

impl Unreadable {
    /// The cause that `error` carries, if it is one of these.
    pub fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// Whether compressed data ends too soon.
    pub fn is_cut_short(&self) -> bool {
        matches!(self, Self::Corrupt(_, cause) if cause.kind() == io::ErrorKind::UnexpectedEof)
    }

    /// What to do about it, if that is the same in every interface.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Packed { pipe, .. } => {
                Some(format!("unpack it first, or pipe it in from `{pipe}`"))
            }
            Self::Encoded { pipe, .. } => {
                Some(format!("save it as UTF-8, or pipe it in from `{pipe}`"))
            }
            Self::Delimited => {
                Some("turn it into JSON or Parquet first, as DuckDB and pandas can".to_owned())
            }
            Self::Utf16 => Some("it may be cut short, or not be text".to_owned()),
            Self::Corrupt(..) | Self::Binary => None,
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Corrupt(codec, _) if self.is_cut_short() => {
                write!(f, "the {codec} data is cut short")
            }
            Self::Corrupt(codec, cause) => {
                write!(f, "the {codec} data cannot be decompressed: {cause}")
            }
            Self::Packed { name, .. } => {
                write!(f, "the input is packed with {name}, which jsonreel does not unpack")
            }
            Self::Encoded { name, .. } => write!(f, "the input is in {name}, not UTF-8"),
            Self::Delimited => {
                f.write_str("the input is CSV or TSV, which jsonreel writes but does not read")
            }
            Self::Binary => f.write_str("the input is Parquet or Arrow, not JSON"),
            Self::Utf16 => f.write_str("the input starts like UTF-16, but is not valid UTF-16"),
        }
    }
}

impl std::error::Error for Unreadable {}

impl From<Unreadable> for io::Error {
    fn from(cause: Unreadable) -> Self {
        Self::new(io::ErrorKind::InvalidData, cause)
    }
}
