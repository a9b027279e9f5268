//! What can be wrong with an input, and how each fault is put to people.

use std::borrow::Cow;
use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::options::Framing;
use crate::position::Position;

/// The first thing wrong with an input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub problem: Problem,
    pub offset: usize,
    /// The start of the string or number that the fault is in; otherwise `offset`.
    pub token_start: usize,
    /// Tape words from this index on come after the fault.
    pub valid_words: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Problem {
    Truncated,
    Empty,
    Expected(Expected),
    TrailingComma,
    MissingDigit,
    AfterNumber,
    Literal,
    UnknownEscape,
    BadHexEscape,
    UnpairedSurrogate,
    ControlCharacter,
    InvalidUtf8,
    TooDeep(usize),
    TooLarge,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Expected {
    Value,
    Key,
    Colon,
    CommaOr(u8),
    End(Framing),
}

impl Fault {
    pub(crate) fn new(problem: Problem, offset: usize) -> Self {
        Fault { problem, offset, token_start: offset, valid_words: usize::MAX }
    }

    /// Builds the public error. `position` is that of the fault, and `input` what it was found in.
    #[cold]
    pub(crate) fn to_error(self, input: &[u8], position: Position) -> Error {
        use ErrorKind as Kind;
        let byte = input.get(self.offset).copied();
        if matches!((position.offset, byte), (0 | 1, Some(0)) | (0, Some(0xFE | 0xFF))) {
            let message = "the input looks like UTF-16 or UTF-32, not UTF-8";
            return Error::new(Kind::UnsupportedEncoding, message)
                .at(position)
                .hinting("save it as UTF-8");
        }
        let byte = byte.unwrap_or_default();
        let found = describe(byte);
        let (kind, message, hint): (_, String, _) = match self.problem {
            Problem::Truncated => (Kind::UnexpectedEnd, "unexpected end of input".into(), None),
            Problem::Empty => {
                (Kind::UnexpectedEnd, "expected a value, but the input is empty".into(), None)
            }
            Problem::Expected(end @ Expected::End(Framing::Lines))
                if input[..self.offset].ends_with(b"\r") =>
            {
                let hint = "a line ends with a line feed, not a carriage return alone";
                return end.to_error(byte).at(position).hinting(hint);
            }
            Problem::Expected(expected) => return expected.to_error(byte).at(position),
            Problem::TrailingComma => {
                (Kind::Syntax, format!("trailing comma before {found}"), Some("remove the comma"))
            }
            Problem::MissingDigit => {
                let message = format!("invalid number: expected a digit, found {found}");
                (Kind::InvalidNumber, message, usual_cause(byte))
            }
            Problem::AfterNumber if byte.is_ascii_digit() => {
                let hint = "remove the zero, or quote the value to keep it";
                (Kind::InvalidNumber, "invalid number: leading zero".into(), Some(hint))
            }
            Problem::AfterNumber => (
                Kind::InvalidNumber,
                format!("invalid number: unexpected {found}"),
                usual_cause(byte),
            ),
            Problem::Literal => {
                let is_nan = input[self.token_start..=self.offset] == *b"na";
                let message = format!("invalid literal: unexpected {found} in true, false or null");
                (Kind::InvalidLiteral, message, usual_cause(if is_nan { b'N' } else { byte }))
            }
            Problem::UnknownEscape => {
                let message =
                    format!("invalid escape: '\\' before {}", describe(input[self.offset + 1]));
                (Kind::InvalidEscape, message, Some("write a backslash as \\\\"))
            }
            Problem::BadHexEscape => {
                let message = "invalid escape: expected four hex digits after \\u";
                (Kind::InvalidEscape, message.into(), None)
            }
            Problem::UnpairedSurrogate => {
                let hint = "a character above U+FFFF needs both halves, as in \\ud83d\\ude00";
                (Kind::UnpairedSurrogate, "unpaired surrogate escape".into(), Some(hint))
            }
            Problem::ControlCharacter => {
                let hint = "escape it, or look for a missing closing quote";
                (Kind::ControlCharacter, format!("unescaped {found} in a string"), Some(hint))
            }
            Problem::InvalidUtf8 => {
                let message = format!("invalid UTF-8 starting with {found}");
                (Kind::InvalidUtf8, message, Some("save the input as UTF-8"))
            }
            Problem::TooDeep(limit) => {
                let message = format!("nesting is deeper than the limit of {limit}");
                (Kind::DepthLimit, message, Some("raise the limit with max_depth"))
            }
            Problem::TooLarge => {
                let message = "the input is larger than the 4 GiB that a document holds";
                (Kind::DocumentTooLarge, message.into(), Some("read it as a stream"))
            }
        };
        Error::new(kind, message).at(position).hinting(hint)
    }
}

impl Expected {
    fn to_error(self, byte: u8) -> Error {
        let starts_value = b"{[\"-tfn".contains(&byte) || byte.is_ascii_digit();
        let (wanted, hint): (Cow<str>, _) = match self {
            Expected::Value => ("a value".into(), None),
            Expected::Key => {
                ("a key".into(), byte.is_ascii_alphanumeric().then_some("keys need double quotes"))
            }
            Expected::Colon => ("':' after key".into(), None),
            Expected::CommaOr(closer) => (format!("',' or '{}'", char::from(closer)).into(), None),
            Expected::End(Framing::Single) => (
                "the end of the input".into(),
                starts_value.then_some(
                    "to read a second value, use a stream with lines or multiple framing",
                ),
            ),
            Expected::End(Framing::Lines) => (
                "the end of the line".into(),
                starts_value.then_some("for several values on a line, use multiple framing"),
            ),
            Expected::End(Framing::Multiple) => {
                ("whitespace after a number or literal".into(), None)
            }
        };
        let is_trailing = matches!(self, Expected::End(_));
        let kind = if is_trailing { ErrorKind::TrailingContent } else { ErrorKind::Syntax };
        let line_break = (byte == b'\n')
            .then_some("with lines framing a value must fit on one line: is this line cut short, or is the file one document?");
        Error::new(kind, format!("expected {wanted}, found {}", describe(byte)))
            .hinting(hint.or(line_break).or(usual_cause(byte)))
    }
}

/// Names a byte without letting it reach a terminal raw.
fn describe(byte: u8) -> impl fmt::Display {
    fmt::from_fn(move |f| match byte {
        b'\n' | b'\r' => f.write_str("line break"),
        b'\t' => f.write_str("tab"),
        b'\'' => f.write_str("a single quote"),
        b' '..=b'~' => write!(f, "'{}'", char::from(byte)),
        _ if byte.is_ascii() => write!(f, "control character 0x{byte:02X}"),
        _ => write!(f, "byte 0x{byte:02X}"),
    })
}

/// What people usually meant by a byte that has no place outside a string.
fn usual_cause(byte: u8) -> Option<&'static str> {
    Some(match byte {
        b'/' | b'#' => "comments are not JSON",
        b'\'' => "strings need double quotes, not single quotes",
        b'N' | b'I' | b'i' => "NaN, Infinity and None are not JSON: write null, or a string",
        b'`' => "remove the Markdown code fence",
        b'<' => "this looks like HTML or XML",
        b'T' | b'F' => "true and false are lowercase",
        b'+' | b'.' => "a number starts with a digit or '-', and has at most one point",
        0xEF => "a byte order mark is allowed only at the very start: were files joined?",
        0x80.. => "look for a typographic quote or a no-break space",
        _ => return None,
    })
}
