//! The crate's one error type: what went wrong, where, and how to fix it.

use std::sync::Arc;
use std::{fmt, io};

use arrow_schema::ArrowError;
use jsonreel::Position;
use jsonreel::error::printable;
use jsonreel_io::Unreadable;

use crate::note::Layout;

/// A result whose error is this crate's [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not valid JSON, or not in the expected framing.
    Syntax,
    /// A value does not fit its declared type, or a row is not an object.
    Type,
    /// A key or value lies outside the sample that the format was sniffed from.
    Drift,
    /// A key that the format reads is given twice in one object.
    DuplicateKey,
    /// There is no table: no rows to sniff, only empty or bad ones, or nothing at the pointer.
    NoRows,
    /// The input passes a documented limit.
    Limit,
    /// A format, type or option is itself wrong.
    Format,
    /// A batch cannot be written as JSON.
    Write,
    /// The compressed data is corrupt or cut short, or the input is packed in another way.
    Compression,
    /// Reading or writing failed.
    Io,
    /// The progress callback asked to stop.
    Interrupted,
}

/// An option that may cure an [`Error`]. Each interface spells it in its own option names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Sniff every row.
    SampleAll,
    /// Declare the type of the column at [`Error::path`].
    DeclareType,
    /// Name the columns to read.
    NameColumns,
    /// State the whole format.
    StateSchema,
    /// Say where the rows are, as with the pointer of their array.
    PointToRows,
    /// Name the column for the keys of an object whose members are the rows.
    KeyColumn,
    /// Name the column for each row's file.
    FileColumn,
    /// Take the names of the columns from the first row.
    Header,
    /// Read leniently.
    Lenient,
    /// Keep the whole rows of an input that is cut off.
    Salvage,
    /// Skip bad lines, and keep them as rejects.
    SkipBadLines,
    /// Choose what to write for NaN and infinity.
    SpellNonFinite,
    /// Choose how to write bytes that are not text.
    SpellBytes,
}

/// A failure, with its place in the input and its fix where those are known.
///
/// Arrow's traits return it inside [`ArrowError::ExternalError`]; `Error::from` takes it out.
///
/// ```
/// use jsonreel_arrow::{ColumnType, ErrorKind, Input, Source};
///
/// let source = Source::new(Input::bytes(r#"{"items": [{"qty": 300}]}"#));
/// let error = source.column_type("items.qty", ColumnType::UInt8).read_table().unwrap_err();
/// assert_eq!((error.kind(), error.path()), (ErrorKind::Type, Some("items[].qty")));
/// assert_eq!((error.line(), error.column()), (Some(1), Some(20)));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    remedies: Vec<Remedy>,
    layout: Option<Layout>,
    is_cut_off: bool,
    is_final: bool,
    position: Option<Position>,
    /// False in a split, which does not know how many lines precede it.
    knows_line: bool,
    input_index: Option<usize>,
    input: Option<String>,
    path: Option<String>,
    row: Option<u64>,
    io: Option<Arc<io::Error>>,
    /// The text that was skipped, and its offset.
    bad_line: Option<(Vec<u8>, u64)>,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place or the fix. Control characters are escaped.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The fix.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The options that do what the [`hint`](Self::hint) says.
    pub fn remedies(&self) -> &[Remedy] {
        &self.0.remedies
    }

    /// What reads the input properly, if it seems to hold a table inside what was taken for a row.
    pub fn layout(&self) -> Option<&Layout> {
        self.0.layout.as_ref()
    }

    /// The name of the [`Input`](crate::Input) at fault.
    pub fn input(&self) -> Option<&str> {
        self.0.input.as_deref()
    }

    /// Which of a [`Source`](crate::Source)'s inputs is at fault, from 0.
    pub fn input_index(&self) -> Option<usize> {
        self.0.input_index
    }

    /// The byte offset in the decompressed text.
    pub fn offset(&self) -> Option<u64> {
        self.0.position.map(|position| position.offset)
    }

    /// The line, from 1. Unknown in a split that does not start its file.
    pub fn line(&self) -> Option<u64> {
        self.0.position.filter(|_| self.0.knows_line).map(|position| position.line)
    }

    /// The byte column, from 1.
    pub fn column(&self) -> Option<u64> {
        self.0.position.map(|position| position.column)
    }

    /// The path of the table column at fault, such as `items[].qty`.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The row that could not be written, from 1.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The underlying error of [`ErrorKind::Io`], or of an input that holds no text.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_deref()
    }

    /// The text of the line that was skipped, if bad lines are skipped and this is one.
    pub fn bad_line(&self) -> Option<&[u8]> {
        self.0.bad_line.as_ref().map(|(text, _)| &text[..])
    }

    /// Whether the input was read through without giving a table, so that every skipped line has
    /// been reported. A pointer that one page lacks stops the read there, and does not count.
    pub fn is_lack_of_rows(&self) -> bool {
        self.kind() == ErrorKind::NoRows && self.offset().is_none()
    }

    pub(crate) fn bad_line_offset(&self) -> Option<u64> {
        self.0.bad_line.as_ref().map(|&(_, offset)| offset)
    }

    pub(crate) fn cut_off(mut self) -> Self {
        self.0.is_cut_off = true;
        self
    }

    /// Whether the input ended too soon.
    pub(crate) fn is_cut_off(&self) -> bool {
        self.0.is_cut_off
    }

    /// Whether a line with this fault can be skipped. Drift is the sample's fault, and a folder
    /// that does not fit is the format's.
    pub(crate) fn is_skippable(&self) -> bool {
        let is_of_a_row = matches!(self.kind(), ErrorKind::Type | ErrorKind::DuplicateKey)
            || self.kind() == ErrorKind::Limit && self.path().is_some();
        let is_of_a_line = self.kind() == ErrorKind::Syntax && self.io_error().is_none();
        (is_of_a_row || is_of_a_line) && !self.0.is_final
    }

    /// Makes it end the read, even where bad lines are skipped.
    pub(crate) fn unskippable(mut self) -> Self {
        (self.0.is_final, self.0.bad_line) = (true, None);
        self
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: printable(&message.to_string()).into(),
            hint: None,
            remedies: Vec::new(),
            layout: None,
            is_cut_off: false,
            is_final: false,
            position: None,
            knows_line: true,
            input_index: None,
            input: None,
            path: None,
            row: None,
            io: None,
            bad_line: None,
        }))
    }

    pub(crate) fn format(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Format, message)
    }

    /// The column that `remedy` adds is there already.
    pub(crate) fn clash(name: &str, remedy: Remedy) -> Self {
        Self::format(format!("column \"{name}\" cannot be added, as there is one of that name"))
            .with_hint("give the added column another name")
            .with_remedies(&[remedy])
    }

    pub(crate) fn with_hint(mut self, hint: impl AsRef<str>) -> Self {
        self.0.hint = Some(printable(hint.as_ref()).into());
        self
    }

    pub(crate) fn with_remedies(mut self, remedies: &[Remedy]) -> Self {
        self.0.remedies = remedies.into();
        self
    }

    /// Adds another way out.
    pub(crate) fn or_try(mut self, hint: &str, remedy: Remedy) -> Self {
        self.0.remedies.push(remedy);
        let hint = self.hint().map_or(hint.into(), |first| format!("{first}; {hint}"));
        self.with_hint(hint)
    }

    /// Replaces the hint, as the fault comes of looking for the rows in the wrong place.
    pub(crate) fn with_layout(mut self, layout: Layout) -> Self {
        let rows = layout.rows.as_ref().map(|_| Remedy::PointToRows);
        let key = layout.key_column.as_ref().map(|_| Remedy::KeyColumn);
        self.0.remedies = rows.into_iter().chain(key).collect();
        self.0.hint = Some(format!("the input looks like {layout}"));
        self.0.layout = Some(layout);
        self
    }

    pub(crate) fn in_huge_row(self) -> Self {
        self.with_hint("if the rows are in an array inside it, give its pointer")
            .with_remedies(&[Remedy::PointToRows])
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.0.position = Some(position);
        self
    }

    /// Moves a position in a copy of some text to where that stood, if it was a copy.
    pub(crate) fn counted_from(mut self, origin: Option<Position>) -> Self {
        if let Some((at, origin)) = self.0.position.as_mut().zip(origin) {
            at.column += if at.line == 1 { origin.column - 1 } else { 0 };
            (at.offset, at.line) = (origin.offset + at.offset, origin.line + at.line - 1);
        }
        self
    }

    pub(crate) fn at_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    pub(crate) fn in_column(mut self, path: String) -> Self {
        self.0.path = Some(path);
        self
    }

    /// The error as that of the input with this index and name.
    #[must_use]
    pub fn in_input(mut self, index: Option<usize>, name: Option<&str>) -> Self {
        self.0.input_index = index;
        self.0.input = name.map(str::to_owned);
        self
    }

    /// Blames a saved `what` rather than the table's input.
    pub(crate) fn in_saved(mut self, what: &str) -> Self {
        self.0.kind = ErrorKind::Format;
        self.0.message = format!("in the saved {what}: {}", self.0.message);
        self
    }

    pub(crate) fn without_line(mut self) -> Self {
        self.0.knows_line = false;
        self
    }

    /// Whichever of two faults in one text comes first. Without a position, `self` does.
    pub(crate) fn or_earlier(self, other: Self) -> Self {
        if other.offset() < self.offset() { other } else { self }
    }

    pub(crate) fn skipping(mut self, line: Vec<u8>, offset: u64) -> Self {
        self.0.bad_line = Some((line, offset));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(input) = self.input() {
            write!(f, "{}: ", printable(input))?;
        }
        f.write_str(self.message())?;
        match (self.0.position, self.0.row) {
            (Some(at), _) if self.0.knows_line => write!(f, " at {at} (byte {})", at.offset)?,
            (Some(at), _) => write!(f, " at byte {}", at.offset)?,
            (None, Some(row)) => write!(f, " in row {row}")?,
            (None, None) => {}
        }
        self.hint().map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let unreadable = Unreadable::of(&error);
        let kind = match unreadable {
            Some(Unreadable::Corrupt(..) | Unreadable::Packed { .. }) => ErrorKind::Compression,
            Some(_) => ErrorKind::Syntax,
            None => ErrorKind::Io,
        };
        let mut this = Self::new(kind, &error);
        this.0.hint = unreadable.and_then(Unreadable::hint);
        this.0.is_cut_off = unreadable.is_some_and(Unreadable::is_cut_short);
        this.0.io = (kind != ErrorKind::Compression).then(|| Arc::new(error));
        this
    }
}

impl From<jsonreel::Error> for Error {
    fn from(error: jsonreel::Error) -> Self {
        use jsonreel::ErrorKind as Engine;
        use jsonreel::error::Remedy as Cure;
        if let Some(ours) = error.io_error().and_then(|read| read.get_ref()?.downcast_ref::<Self>())
        {
            return ours.clone();
        } else if error.io_error().is_some() {
            return io::Error::from(error).into();
        }
        let kind = match error.kind() {
            Engine::DepthLimit | Engine::TokenLimit | Engine::ValueLimit | Engine::QueryLimit => {
                ErrorKind::Limit
            }
            Engine::InvalidPointer | Engine::InvalidQuery | Engine::UnsupportedKernel => {
                ErrorKind::Format
            }
            Engine::NotFound => ErrorKind::NoRows,
            Engine::WrongType | Engine::OutOfRange => ErrorKind::Type,
            Engine::Data => ErrorKind::DuplicateKey,
            Engine::Io => ErrorKind::Io,
            _ => ErrorKind::Syntax,
        };
        let mut this = Self::new(kind, error.message());
        this.0.position = error.position();
        let line_start = (error.offset() + 1).saturating_sub(error.column());
        this.0.bad_line = error.bad_line().map(|line| (line.bytes.clone(), line_start));
        this.0.is_cut_off = error.kind() == Engine::UnexpectedEnd;
        match (error.kind(), error.remedy(), error.hint()) {
            (Engine::ValueLimit, ..) => this.in_huge_row(),
            (_, Some(Cure::Lenient), Some(hint)) => {
                this.with_hint(hint).with_remedies(&[Remedy::Lenient])
            }
            (Engine::Data, ..) => this,
            (_, None | Some(Cure::CutLeadingText | Cure::ConvertToUtf8), Some(hint)) => {
                this.with_hint(hint)
            }
            // The engine's other remedies are options that tables do not have.
            _ => this,
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        match error {
            ArrowError::ExternalError(inner) => match inner.downcast::<Self>() {
                Ok(ours) => *ours,
                Err(other) => io::Error::other(other).into(),
            },
            ArrowError::IoError(_, error) => error.into(),
            other => Self::new(ErrorKind::Write, other),
        }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    let mut out = Vec::new();
    jsonreel::write::string(&mut out, text);
    String::from_utf8_lossy(&out).into_owned()
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
