//! The one error type of the crate.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use crate::position::Position;
use crate::printable::Excerpt;
pub use crate::printable::printable;

/// A result whose error is an [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and often how to fix it. It is the size of a pointer.
///
/// ```
/// use jsonreel::{Document, ErrorKind};
///
/// let error = Document::parse(b"[1,\n 2,]").unwrap_err();
/// assert_eq!((error.kind(), error.offset()), (ErrorKind::Syntax, 7));
/// assert_eq!(
///     error.to_string(),
///     "trailing comma before ']' at line 2, column 4: remove the comma, or use lenient reading"
/// );
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: Message,
    hint: Option<&'static str>,
    remedy: Option<Remedy>,
    position: Option<Position>,
    rare: Option<Box<Rare>>,
}

#[derive(Clone)]
enum Message {
    Written(Cow<'static, str>),
    /// Programs probe with reads that fail, and never look at most of their errors.
    Deferred(Facts, fn(&Facts) -> String, OnceLock<Box<str>>),
}

/// What the message of a failed read is made from.
#[derive(Clone)]
pub(crate) struct Facts {
    pub wanted: &'static str,
    pub found: &'static str,
    pub excerpt: Excerpt,
}

#[derive(Clone, Default)]
struct Rare {
    io: Option<Arc<io::Error>>,
    bad_line: Option<BadLine>,
    path: Option<String>,
    /// The entry that a serde error is about, until that becomes a position and a path.
    #[cfg(feature = "serde")]
    entry: Option<usize>,
}

/// The setting or step that would cure an [`Error`], for a program to spell in its own terms.
/// [`Error::hint`] spells it in those of this crate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Remedy {
    /// A higher [`max_depth`](crate::Options::max_depth).
    RaiseMaxDepth,
    /// A higher [`max_token_len`](crate::Options::max_token_len).
    RaiseMaxTokenLen,
    /// A higher [`max_value_len`](crate::Options::max_value_len).
    RaiseMaxValueLen,
    /// A stream in place of a document.
    ReadAsStream,
    /// Lines or multiple [framing](crate::Framing) in place of single.
    AllowSeveralValues,
    /// Multiple framing in place of lines.
    AllowSeveralValuesALine,
    /// Single or multiple framing in place of lines.
    AllowLineBreaks,
    /// [Lenient](crate::Options::lenient) reading. The hint says what it would pass over.
    Lenient,
    /// Cutting off the text before the JSON, such as a log's prefix or a script's assignment.
    CutLeadingText,
    /// Converting the input from an encoding such as windows-1252.
    ConvertToUtf8,
    /// Keeping the whole values before the place where the input was cut off.
    KeepWholeValues,
}

impl Remedy {
    fn hint(self) -> &'static str {
        match self {
            Remedy::RaiseMaxDepth => "raise the limit with max_depth",
            Remedy::RaiseMaxTokenLen => "raise the limit with max_token_len",
            Remedy::RaiseMaxValueLen => "read it in steps, or raise the limit with max_value_len",
            Remedy::ReadAsStream => "read it as a stream",
            Remedy::AllowSeveralValues => {
                "to read a second value, use a stream with lines or multiple framing"
            }
            Remedy::AllowSeveralValuesALine => "for several values on a line, use multiple framing",
            Remedy::AllowLineBreaks => {
                "with lines framing a value must fit on one line: is this line cut short, or is \
                 the file one document?"
            }
            Remedy::Lenient => "use lenient reading",
            Remedy::CutLeadingText => {
                "this looks like plain text: if it comes before the JSON, as a log's prefix or a \
                 script's assignment does, cut it off; a string needs double quotes"
            }
            Remedy::ConvertToUtf8 => {
                "if the input is in another encoding, such as windows-1252, convert it to UTF-8"
            }
            Remedy::KeepWholeValues => "the input was cut off inside a value",
        }
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input ended where more was needed. All before that was valid.
    UnexpectedEnd,
    /// A byte that the grammar does not allow here.
    Syntax,
    /// A number such as `01`, `1.` or `-`.
    InvalidNumber,
    /// A misspelt `true`, `false` or `null`.
    InvalidLiteral,
    /// A backslash that starts no valid escape.
    InvalidEscape,
    /// A `\u` escape for half of a surrogate pair.
    UnpairedSurrogate,
    /// An unescaped control character in a string.
    ControlCharacter,
    /// A string that is not UTF-8.
    InvalidUtf8,
    /// The input is UTF-16 or UTF-32.
    UnsupportedEncoding,
    /// Something follows a top-level value that the framing does not allow.
    TrailingContent,
    /// Nesting past [`Options::max_depth`](crate::Options::max_depth).
    DepthLimit,
    /// A string, key or number past [`Options::max_token_len`](crate::Options::max_token_len).
    TokenLimit,
    /// A value past [`Options::max_value_len`](crate::Options::max_value_len).
    ValueLimit,
    /// An input past the 4 GiB that a [`Document`](crate::Document) holds.
    DocumentTooLarge,
    /// A value was read as a type that it does not have.
    WrongType,
    /// A number does not fit the type that it was read as.
    OutOfRange,
    /// No such key or index.
    NotFound,
    /// A JSON pointer that breaks RFC 6901.
    InvalidPointer,
    /// JSONPath that breaks RFC 9535. The position is in the query.
    InvalidQuery,
    /// A query that is too large, or that takes too much work on a value.
    QueryLimit,
    /// A call that makes no sense where a stream stands, which leaves the stream usable; or an
    /// option that would do nothing.
    Misuse,
    /// A kernel that is unknown, or that this processor cannot run.
    UnsupportedKernel,
    /// Reading or writing failed: see [`Error::io_error`].
    Io,
    /// A value that its Rust type refuses, or that JSON cannot express.
    Data,
}

/// The four groups into which [`Error::classify`] sorts the kinds, as serde_json does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Category {
    /// Reading or writing failed.
    Io,
    /// The input is not JSON.
    Syntax,
    /// All else: the JSON is past a limit or is not what was asked for, a value cannot be written
    /// as JSON, or a call cannot be made.
    Data,
    /// The input ended too soon.
    Eof,
}

/// A line that a stream skipped: see [`Options::skip_bad_lines`](crate::Options::skip_bad_lines).
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct BadLine {
    /// Its line number, from 1.
    pub number: u64,
    /// Its bytes, without the line ending. A line past the value limit is cut at that limit.
    pub bytes: Vec<u8>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let (message, hint, remedy) = (Message::Written(message.into()), None, None);
        Error(Box::new(Details { kind, message, hint, remedy, position: None, rare: None }))
    }

    /// An error whose message `write` makes of [`Facts`], if it is ever asked for. They are written
    /// straight into its box, because moving them there would take as long as all the rest.
    #[inline(always)]
    pub(crate) fn deferred(
        kind: ErrorKind,
        [wanted, found]: [&'static str; 2],
        shown: &str,
        write: fn(&Facts) -> String,
    ) -> Self {
        let room = Box::new_uninit();
        let message = Message::Deferred(
            Facts { wanted, found, excerpt: Excerpt::new() },
            write,
            OnceLock::new(),
        );
        let details =
            Details { kind, message, hint: None, remedy: None, position: None, rare: None };
        let mut details = Box::write(room, details);
        if let Message::Deferred(facts, ..) = &mut details.message {
            facts.excerpt.fill(shown);
        }
        Error(details)
    }

    fn rare(&mut self) -> &mut Rare {
        self.0.rare.get_or_insert_default()
    }

    pub(crate) fn cured_by(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self.hinting(remedy.hint())
    }

    /// A copy to return again later, which leaves this one the only owner of its I/O error.
    pub(crate) fn echo(&self) -> Self {
        let mut echo = self.clone();
        if let Some(cause) = self.io_error() {
            echo.rare().io = Some(Arc::new(likeness(cause)));
        }
        echo
    }

    #[inline(always)]
    pub(crate) fn at(mut self, position: impl Into<Option<Position>>) -> Self {
        self.0.position = position.into();
        self
    }

    pub(crate) fn hinting(mut self, hint: impl Into<Option<&'static str>>) -> Self {
        self.0.hint = hint.into();
        self
    }

    pub(crate) fn with_bad_line(mut self, line: BadLine) -> Self {
        self.rare().bad_line = Some(line);
        self
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the fault is, if it is in the input.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// The byte offset of the fault; 0 if it has no position.
    pub fn offset(&self) -> u64 {
        self.position().map_or(0, |position| position.offset)
    }

    /// The line of the fault, from 1; 0 if it has no position.
    pub fn line(&self) -> u64 {
        self.position().map_or(0, |position| position.line)
    }

    /// The byte column of the fault, from 1; 0 if it has no position.
    pub fn column(&self) -> u64 {
        self.position().map_or(0, |position| position.column)
    }

    /// What went wrong, without the position or the hint.
    pub fn message(&self) -> &str {
        match &self.0.message {
            Message::Written(text) => text,
            Message::Deferred(facts, write, text) => text.get_or_init(|| write(facts).into()),
        }
    }

    /// The likely cause or the fix, where one is known.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint
    }

    /// The setting that would cure it, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        self.0.remedy
    }

    /// The error behind [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.rare.as_ref()?.io.as_deref()
    }

    /// The line that a stream skipped because of this error. If there is one, reading can go on.
    pub fn bad_line(&self) -> Option<&BadLine> {
        self.0.rare.as_ref()?.bad_line.as_ref()
    }

    /// The way to the value that serde could not read or write, such as `users[3].age`. `None`
    /// for the top-level value and for other errors.
    pub fn path(&self) -> Option<&str> {
        self.0.rare.as_ref()?.path.as_deref()
    }
}

/// The questions that serde_json's error answers.
impl Error {
    /// The group of the error's kind.
    pub fn classify(&self) -> Category {
        use ErrorKind::*;
        match self.kind() {
            Io => Category::Io,
            UnexpectedEnd => Category::Eof,
            Syntax | InvalidNumber | InvalidLiteral | InvalidEscape | UnpairedSurrogate
            | ControlCharacter | InvalidUtf8 | UnsupportedEncoding | TrailingContent => {
                Category::Syntax
            }
            DepthLimit | TokenLimit | ValueLimit | DocumentTooLarge | WrongType | OutOfRange
            | NotFound | InvalidPointer | InvalidQuery | QueryLimit | Misuse
            | UnsupportedKernel | Data => Category::Data,
        }
    }

    /// Whether it is of [`Category::Io`].
    pub fn is_io(&self) -> bool {
        self.classify() == Category::Io
    }

    /// Whether it is of [`Category::Syntax`].
    pub fn is_syntax(&self) -> bool {
        self.classify() == Category::Syntax
    }

    /// Whether it is of [`Category::Data`].
    pub fn is_data(&self) -> bool {
        self.classify() == Category::Data
    }

    /// Whether it is of [`Category::Eof`].
    pub fn is_eof(&self) -> bool {
        self.classify() == Category::Eof
    }

    /// The kind of [`io_error`](Self::io_error).
    pub fn io_error_kind(&self) -> Option<io::ErrorKind> {
        self.io_error().map(io::Error::kind)
    }

    /// The same as `Error::from(cause)`.
    pub fn io(cause: io::Error) -> Self {
        cause.into()
    }
}

#[cfg(feature = "serde")]
impl Error {
    pub(crate) fn with_path(mut self, path: String) -> Self {
        self.rare().path = Some(path);
        self
    }

    /// Says which value it is about, unless a value inside that one has been named.
    #[cold]
    #[inline(never)]
    pub(crate) fn about_entry(mut self, id: usize) -> Self {
        self.rare().entry.get_or_insert(id);
        self
    }

    pub(crate) fn take_entry(&mut self) -> Option<usize> {
        self.0.rare.as_mut()?.entry.take()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(path) = self.path() {
            write!(f, " in {path}")?;
        }
        if let Some(position) = self.position() {
            write!(f, " at {position}")?;
        }
        self.hint().map_or(Ok(()), |hint| write!(f, ": {hint}"))
    }
}

/// Readable, because this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // The message already is the I/O error's own.
        self.io_error()?.source()
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Error::new(ErrorKind::Io, cause.to_string());
        error.rare().io = Some(Arc::new(cause));
        error
    }
}

/// An I/O error comes back as it was. Any other is wrapped.
impl From<Error> for io::Error {
    fn from(mut error: Error) -> Self {
        match error.0.rare.as_mut().and_then(|rare| rare.io.take()) {
            Some(cause) => Arc::try_unwrap(cause).unwrap_or_else(|shared| likeness(&shared)),
            None if error.is_eof() => io::Error::new(io::ErrorKind::UnexpectedEof, error),
            None => io::Error::new(io::ErrorKind::InvalidData, error),
        }
    }
}

/// As near to a copy as an I/O error allows.
fn likeness(error: &io::Error) -> io::Error {
    let by_text = || io::Error::new(error.kind(), error.to_string());
    error.raw_os_error().map_or_else(by_text, io::Error::from_raw_os_error)
}
