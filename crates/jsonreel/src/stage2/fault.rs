//! Working out why the machine stopped, and putting that to people.
//!
//! Valid input gets here only if it stops inside a scalar, or has no value.
//!
//! An explanation depends only on the machine's state and on bytes that the engine has waited
//! for, so it is the same on every kernel and however the input was cut up.

use std::borrow::Cow;
use std::fmt;

use super::grammar::{Machine, State};
use super::number::lex;
use crate::error::{Error, ErrorKind, Remedy};
use crate::options::Framing;
use crate::position::{BOM, PADDING, Position};
use crate::tape::{Frontier, Level, NON_FINITE, StringFault, is_start_of_non_finite};

const LITERALS: [&[u8]; 3] = [b"true", b"false", b"null"];

/// Starts the colour codes of a log's prefix.
const ESCAPE: u8 = 0x1B;

/// The first thing wrong with an input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
    /// The start of the string or number that the fault is in; otherwise `offset`.
    pub token_start: usize,
    is_top_level: bool,
    is_despite_leniency: bool,
}

/// A fault that lenient reading may pass over.
#[derive(Clone, Copy)]
pub(crate) enum Blemish {
    Comment,
    TrailingComma,
    /// Between top-level values: a comma, a semicolon, a control character or a byte order mark.
    Separator,
    HalfSurrogate,
    NonFinite,
}

impl Blemish {
    fn hint(self) -> &'static str {
        match self {
            Blemish::Comment => "comments are not JSON, but lenient reading skips them",
            Blemish::TrailingComma => "remove the comma, or use lenient reading",
            Blemish::Separator => {
                "lenient reading skips separators, padding and byte order marks between top-level \
                 values"
            }
            Blemish::HalfSurrogate => {
                "this is half of a character, which lenient reading replaces with U+FFFD"
            }
            Blemish::NonFinite => {
                "NaN and Infinity are not JSON, but lenient reading takes them as floats"
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum FaultKind {
    Truncated,
    /// The input has ended inside a comment.
    InComment,
    Empty,
    Expected(Expected),
    TrailingComma,
    MissingDigit,
    AfterNumber,
    Literal,
    String(StringFault),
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
    pub(crate) fn new(kind: FaultKind, offset: usize) -> Self {
        Fault { kind, offset, token_start: offset, is_top_level: false, is_despite_leniency: false }
    }

    /// Says that lenient reading has met it, and so is no remedy.
    pub(crate) fn despite_leniency(self) -> Self {
        Fault { is_despite_leniency: true, ..self }
    }

    /// Why `machine` cannot go on with what is at `offset`, which may be the end of `input`.
    #[cold]
    pub(crate) fn at_token(
        machine: Machine,
        frontier: &Frontier,
        input: &[u8],
        offset: usize,
    ) -> Self {
        let closer = frontier.level().closer();
        let expected = match (machine.state, closer) {
            (State::InKey | State::InString, _) => {
                return Fault::new(FaultKind::Truncated, input.len()).in_string(frontier);
            }
            (State::Child, b'}') => Expected::Key,
            (State::Child | State::MemberValue, _) => Expected::Value,
            (State::Colon, _) => Expected::Colon,
            (State::AfterValue, Level::TOP) => Expected::End(machine.framing),
            (State::AfterValue, _) => Expected::CommaOr(closer),
        };
        let is_top_level = closer == Level::TOP;
        let kind = match input.get(offset) {
            None if is_top_level => FaultKind::Empty,
            None => FaultKind::Truncated,
            Some(&byte)
                if machine.state == State::Child && byte == closer && byte != Level::TOP =>
            {
                FaultKind::TrailingComma
            }
            Some(b'[' | b'{') if expected == Expected::Value => {
                FaultKind::TooDeep(frontier.depth())
            }
            Some(_) if expected == Expected::Value => {
                return Fault::in_scalar(machine, input, offset, is_top_level);
            }
            Some(_) => FaultKind::Expected(expected),
        };
        Fault { is_top_level, ..Fault::new(kind, offset) }
    }

    /// What is wrong with the number or literal at `start`, which is not known to be whole.
    #[cold]
    pub(crate) fn in_scalar(
        machine: Machine,
        input: &[u8],
        start: usize,
        is_top_level: bool,
    ) -> Self {
        let text = &input[start..];
        let literal = LITERALS.into_iter().find(|word| word[0] == text[0]);
        let non_finite =
            non_finite_len(text).or(is_start_of_non_finite(text).then_some(text.len()));
        let (kind, len) = match (non_finite, literal, text[0]) {
            (Some(len), ..) if machine.allows_non_finite => (FaultKind::AfterNumber, len),
            (_, Some(word), _) => {
                (FaultKind::Literal, word.iter().zip(text).take_while(|(a, b)| a == b).count())
            }
            (.., b'-' | b'0'..=b'9') => match lex(text) {
                Ok(number) => (FaultKind::AfterNumber, number.len),
                Err(index) => (FaultKind::MissingDigit, index),
            },
            _ => (FaultKind::Expected(Expected::Value), 0),
        };
        let kind = if len == text.len() { FaultKind::Truncated } else { kind };
        Fault { token_start: start, is_top_level, ..Fault::new(kind, start + len) }
    }

    /// Says that it is in the unfinished string, if there is one.
    pub(crate) fn in_string(self, frontier: &Frontier) -> Self {
        Fault { token_start: frontier.unfinished_string().unwrap_or(self.offset), ..self }
    }

    /// What it may be to lenient reading. It is at `offset` of the whole stream.
    pub(crate) fn blemish(self, input: &[u8], offset: u64) -> Option<Blemish> {
        let is_between_tokens = match self.kind {
            FaultKind::TrailingComma => return Some(Blemish::TrailingComma),
            FaultKind::String(StringFault::UnpairedSurrogate) => {
                return Some(Blemish::HalfSurrogate);
            }
            FaultKind::Expected(Expected::Value) | FaultKind::MissingDigit
                if non_finite_len(&input[self.token_start..]).is_some() =>
            {
                return Some(Blemish::NonFinite);
            }
            FaultKind::Expected(_) | FaultKind::AfterNumber => true,
            FaultKind::Literal => LITERALS.contains(&&input[self.token_start..self.offset]),
            _ => false,
        };
        let byte = *input.get(self.offset).filter(|_| is_between_tokens)?;
        let is_control = byte < b' ' && !b"\t\n\r".contains(&byte) && byte != ESCAPE;
        let separates = (is_control || [b',', b';', BOM[0]].contains(&byte))
            && self.is_top_level
            && !self.is_wide_encoding(input, offset);
        if byte == b'/' { Some(Blemish::Comment) } else { separates.then_some(Blemish::Separator) }
    }

    fn is_wide_encoding(self, input: &[u8], offset: u64) -> bool {
        match (offset, &input[self.offset..]) {
            (0, rest @ [0 | 0xFE | 0xFF, ..]) => !rest.starts_with(PADDING),
            (1, [0, ..]) => true,
            _ => false,
        }
    }

    /// Whether it is in what looks like words or a date, where a top-level value should start.
    fn is_in_plain_text(self, input: &[u8], position: Position) -> bool {
        let (read, byte) = (&input[self.token_start..self.offset], input.get(self.offset));
        match (self.kind, byte.copied().unwrap_or_default()) {
            (FaultKind::Expected(Expected::Value) | FaultKind::Literal, byte) => {
                self.is_top_level
                    && (byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$' | b')' | ESCAPE))
            }
            // A year, at the start of its line or after a bracket there.
            (FaultKind::AfterNumber, b'-' | b'/') => {
                position.column <= 6 && read.len() == 4 && read.iter().all(u8::is_ascii_digit)
            }
            _ => false,
        }
    }

    /// Builds the public error. `position` is that of the fault, and `input` what it was found in.
    #[cold]
    pub(crate) fn to_error(self, input: &[u8], position: Position) -> Error {
        if self.is_wide_encoding(input, position.offset) {
            let message = "the input looks like UTF-16 or UTF-32, not UTF-8";
            let error = Error::new(ErrorKind::UnsupportedEncoding, message);
            return error.at(position).hinting("save it as UTF-8");
        }
        let error = self.explain(input).at(position);
        match self.blemish(input, position.offset).filter(|_| !self.is_despite_leniency) {
            None if self.is_in_plain_text(input, position) => {
                error.cured_by(Remedy::CutLeadingText)
            }
            Some(Blemish::Comment) if self.is_in_plain_text(input, position) => {
                let hint = "this looks like a date: if it comes before the JSON, as a log's prefix \
                            does, cut it off; if a comment starts here, use lenient reading";
                error.cured_by(Remedy::CutLeadingText).hinting(hint)
            }
            Some(blemish) => error.cured_by(Remedy::Lenient).hinting(blemish.hint()),
            None => error,
        }
    }

    fn explain(self, input: &[u8]) -> Error {
        use ErrorKind as Kind;
        let byte = input.get(self.offset).copied().unwrap_or_default();
        let found = describe(byte);
        let (kind, message, hint): (_, String, _) = match self.kind {
            FaultKind::Truncated => {
                let error = Error::new(Kind::UnexpectedEnd, "unexpected end of input");
                return error.cured_by(Remedy::KeepWholeValues);
            }
            FaultKind::InComment => (
                Kind::UnexpectedEnd,
                "the input ends inside a comment".into(),
                Some("close it with */"),
            ),
            FaultKind::Empty => {
                (Kind::UnexpectedEnd, "expected a value, but the input is empty".into(), None)
            }
            FaultKind::Expected(end @ Expected::End(Framing::Lines))
                if input[..self.offset].ends_with(b"\r") =>
            {
                let hint = "a line ends with a line feed, not a carriage return alone";
                return end.to_error(byte).hinting(hint);
            }
            FaultKind::Expected(expected) => return expected.to_error(byte),
            FaultKind::TrailingComma => {
                (Kind::Syntax, format!("trailing comma before {found}"), None)
            }
            FaultKind::MissingDigit => {
                let message = format!("invalid number: expected a digit, found {found}");
                let is_after_sign = input[self.token_start..self.offset] == *b"-";
                let hint = if is_after_sign { usual_cause(byte) } else { usual_cause_after(byte) };
                (Kind::InvalidNumber, message, hint)
            }
            FaultKind::AfterNumber if byte.is_ascii_digit() && input[self.offset - 1] == b'0' => {
                let hint = "remove the zero, or quote the value to keep it";
                (Kind::InvalidNumber, "invalid number: leading zero".into(), Some(hint))
            }
            FaultKind::AfterNumber => (
                Kind::InvalidNumber,
                format!("invalid number: unexpected {found}"),
                usual_cause_after(byte),
            ),
            FaultKind::Literal => {
                let is_nan = input[self.token_start..=self.offset] == *b"na";
                let message = format!("invalid literal: unexpected {found} in true, false or null");
                let hint = if is_nan { usual_cause(b'N') } else { usual_cause_after(byte) };
                (Kind::InvalidLiteral, message, hint)
            }
            FaultKind::String(StringFault::UnknownEscape) => {
                let message =
                    format!("invalid escape: '\\' before {}", describe(input[self.offset + 1]));
                (Kind::InvalidEscape, message, Some("write a backslash as \\\\"))
            }
            FaultKind::String(StringFault::BadHexEscape) => {
                let message = "invalid escape: expected four hex digits after \\u";
                (Kind::InvalidEscape, message.into(), None)
            }
            FaultKind::String(StringFault::UnpairedSurrogate) => {
                (Kind::UnpairedSurrogate, "unpaired surrogate escape".into(), None)
            }
            FaultKind::String(StringFault::ControlCharacter) => {
                let hint = "escape it, or look for a missing closing quote";
                (Kind::ControlCharacter, format!("unescaped {found} in a string"), Some(hint))
            }
            FaultKind::InvalidUtf8 => {
                let message = format!("invalid UTF-8 starting with {found}");
                return Error::new(Kind::InvalidUtf8, message).cured_by(Remedy::ConvertToUtf8);
            }
            FaultKind::TooDeep(limit) => {
                let message = format!("nesting is deeper than the limit of {limit}");
                let error = Error::new(Kind::DepthLimit, message);
                return error.cured_by(Remedy::RaiseMaxDepth);
            }
            FaultKind::TooLarge => {
                let message = "the input is larger than the 4 GiB that a document holds";
                let error = Error::new(Kind::DocumentTooLarge, message);
                return error.cured_by(Remedy::ReadAsStream);
            }
        };
        Error::new(kind, message).hinting(hint)
    }
}

impl Expected {
    fn to_error(self, byte: u8) -> Error {
        let starts_value = b"{[\"-tfn".contains(&byte) || byte.is_ascii_digit();
        let wanted: Cow<str> = match self {
            Expected::Value => "a value".into(),
            Expected::Key => "a key".into(),
            Expected::Colon => "':' after key".into(),
            Expected::CommaOr(closer) => format!("',' or '{}'", char::from(closer)).into(),
            Expected::End(Framing::Single) => "the end of the input".into(),
            Expected::End(Framing::Lines) => "the end of the line".into(),
            Expected::End(Framing::Multiple) => "whitespace after a number or literal".into(),
        };
        let is_trailing = matches!(self, Expected::End(_));
        let kind = if is_trailing { ErrorKind::TrailingContent } else { ErrorKind::Syntax };
        let error = Error::new(kind, format!("expected {wanted}, found {}", describe(byte)));
        match self {
            Expected::Key if byte.is_ascii_alphanumeric() => {
                error.hinting("keys need double quotes")
            }
            Expected::End(Framing::Single) if starts_value => {
                error.cured_by(Remedy::AllowSeveralValues)
            }
            Expected::End(Framing::Lines) if starts_value => {
                error.cured_by(Remedy::AllowSeveralValuesALine)
            }
            _ if byte == b'\n' => error.cured_by(Remedy::AllowLineBreaks),
            Expected::Value => error.hinting(usual_cause(byte)),
            _ => error.hinting(usual_cause_after(byte)),
        }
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
        b'#' => "comments that start with '#' are not JSON",
        b'/' => "a comment starts with // or /*, and ends on its line if bad lines are skipped",
        b'\'' => "strings need double quotes, not single quotes",
        b'N' | b'I' | b'i' => "None, nan and inf are not JSON: write null, or a string",
        b'`' => "remove the Markdown code fence",
        b'<' => "this looks like HTML or XML",
        b'T' | b'F' => "true and false are lowercase",
        b'+' | b'.' => "a number starts with a digit or '-', and has at most one point",
        0xEF => "a byte order mark has no place inside a value: were files joined?",
        0xC2 | 0xE2 => "look for a typographic quote or a no-break space",
        _ => return None,
    })
}

/// The same where no value can start, so that a letter is not the first of a word.
fn usual_cause_after(byte: u8) -> Option<&'static str> {
    usual_cause(byte).filter(|_| !byte.is_ascii_alphabetic())
}

/// The length of the `NaN` or infinity that `text` starts with.
fn non_finite_len(text: &[u8]) -> Option<usize> {
    NON_FINITE.iter().find(|word| text.starts_with(word)).map(|word| word.len())
}
