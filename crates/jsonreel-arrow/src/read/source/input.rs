//! Where a text comes from, and how to open it again.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use jsonreel_io::{Counted, Opened, StoredFile, Text, is_plain};

use super::readers::{Bytes, Checked, Pipe, open_split};
use crate::error::{Error, Result};
use crate::read::scanner::{Opening, Partition, Plan, Scanner, Sniffer};
use crate::schema::{Choices, Framing};

const LONGEST_FIRST_LINE: u64 = 1 << 20;

/// One text for a [`Source`](crate::Source) to read. Clones are cheap.
///
/// gzip, zstd, bzip2, xz and UTF-16 are recognised by their first bytes.
///
/// ```
/// use jsonreel_arrow::{Input, Source};
///
/// let first = Input::bytes("{\"id\": 1}\n").named("monday");
/// let second = Input::pipe(&b"[{\"id\": 2}, oops]"[..]).named("tuesday");
/// let error = Source::from_inputs([first, second]).read_table().unwrap_err();
/// assert_eq!(error.input(), Some("tuesday"));
/// ```
#[derive(Clone)]
pub struct Input {
    storage: Storage,
    /// The file that the storage reads, if it is one.
    file: Option<StoredFile>,
    pub(super) name: Option<Arc<str>>,
    size: Option<u64>,
    filter: Option<Arc<dyn Fn(Bytes) -> Bytes + Send + Sync>>,
    split: Option<Range<u64>>,
    pub(super) partition: Partition,
}

#[derive(Clone)]
enum Storage {
    Reopenable(Arc<dyn Fn(u64) -> io::Result<Bytes> + Send + Sync>),
    Pipe(Pipe),
}

impl Input {
    fn new(storage: Storage) -> Self {
        Self {
            storage,
            file: None,
            name: None,
            size: None,
            filter: None,
            split: None,
            partition: Vec::new(),
        }
    }

    /// A file, named by its path. A FIFO or a device becomes a [`pipe`](Self::pipe).
    ///
    /// It is opened now. Reading fails if it later shrinks or is written anew. The `key=value`
    /// folders in `path` are its [partition](Self::with_partition).
    ///
    /// # Errors
    ///
    /// When it cannot be opened, or is a folder.
    pub fn path(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let blame = |error| Error::from(error).in_input(None, Some(&name));
        let partition = jsonreel_io::partition(path).map_err(blame)?;
        let input = match jsonreel_io::open(path).map_err(blame)? {
            Opened::File(file) => Self::from(file),
            Opened::Pipe(reader) => Self::pipe(reader),
        };
        Ok(input.with_partition(partition).named(name))
    }

    /// Each of these files, and every file beneath these folders, as by [`path`](Self::path).
    ///
    /// A folder's files come in order of name. Those that start with `_` or `.` are left out.
    ///
    /// # Errors
    ///
    /// When a file cannot be opened, or a folder has none.
    pub fn list(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>> {
        jsonreel_io::list(paths)?.iter().map(Self::path).collect()
    }

    /// A text in memory.
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        struct Shared<T>(Arc<T>);
        impl<T: AsRef<[u8]>> AsRef<[u8]> for Shared<T> {
            fn as_ref(&self) -> &[u8] {
                (*self.0).as_ref()
            }
        }
        let size = bytes.as_ref().len() as u64;
        let bytes = Arc::new(bytes);
        let input = Self::reopenable(move |offset| {
            let mut cursor = Cursor::new(Shared(bytes.clone()));
            cursor.set_position(offset);
            Ok(Box::new(cursor))
        });
        input.with_size(size)
    }

    /// A text that can be read only once. Its sample is held in memory, and
    /// [drift](crate::ErrorKind::Drift) is an error.
    pub fn pipe(reader: impl Read + Send + 'static) -> Self {
        Self::new(Storage::Pipe(Pipe::new(Box::new(Checked(reader)))))
    }

    /// A text that `open` can start reading at any byte offset, as often as needed.
    ///
    /// The readers must be independent, as one may still be open when the next is read.
    pub fn reopenable(
        open: impl Fn(u64) -> io::Result<Box<dyn Read + Send>> + Send + Sync + 'static,
    ) -> Self {
        let checked = move |offset| Ok(Box::new(Checked(open(offset)?)) as Bytes);
        Self::new(Storage::Reopenable(Arc::new(checked)))
    }

    /// Sets the name that errors and the [file column](crate::Source::file_column) give. One that
    /// ends in `.jsonc` makes the read [lenient](crate::Source::lenient).
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into().into());
        self
    }

    /// Sets the stored size, for [`Progress::total`](crate::Progress::total).
    #[must_use]
    pub fn with_size(mut self, bytes: u64) -> Self {
        self.size = Some(bytes);
        self
    }

    /// Gives every row these keys and values, as `key=value` folders do. A row that has such a key
    /// itself keeps its own value.
    ///
    /// They are sniffed as the last columns: `int64` if every input's value is a plain integer,
    /// and otherwise `string`.
    #[must_use]
    pub fn with_partition(
        mut self,
        folders: impl IntoIterator<Item = (String, Option<String>)>,
    ) -> Self {
        self.partition = folders.into_iter().collect();
        self
    }

    /// Passes the text through `filter`, once it is decompressed and in UTF-8. Positions in errors
    /// count the bytes that come out. Such an input cannot be split.
    #[must_use]
    pub fn with_filter(
        mut self,
        filter: impl Fn(Box<dyn Read + Send>) -> Box<dyn Read + Send> + Send + Sync + 'static,
    ) -> Self {
        self.filter = Some(Arc::new(move |text| Box::new(Checked(filter(text)))));
        self
    }

    /// Keeps only the lines whose first byte is in `range`, so that adjacent ranges read every
    /// line exactly once. The input must be [splittable](Self::is_splittable).
    ///
    /// Errors give offsets in the whole text. Only the first split knows its line numbers.
    #[must_use]
    pub fn split(mut self, range: Range<u64>) -> Self {
        self.split = Some(range);
        self
    }

    /// Whether the input can be opened at an offset, is plain UTF-8, and starts with one object
    /// on each line.
    ///
    /// # Errors
    ///
    /// When it cannot be read.
    pub fn is_splittable(&self) -> Result<bool> {
        let check = || match &self.storage {
            Storage::Reopenable(open) if self.filter.is_none() && is_plain(&mut open(0)?)? => {
                Ok(self.opening_framing(64, false)? == Framing::Lines)
            }
            _ => Ok(false),
        };
        check().map_err(|error| self.blame(None, error))
    }

    /// Whether the text starts with a line that is one value or a bad line, rather than with a
    /// value that spans lines. `None` if that line is too long to tell.
    ///
    /// # Errors
    ///
    /// When it cannot be read.
    pub fn starts_as_lines(&self, is_lenient: bool) -> Result<Option<bool>> {
        let line = first_line(self.open(Visit::NotLast, &Arc::default())?.0)?;
        if line.len() as u64 == LONGEST_FIRST_LINE {
            return Ok(None);
        }
        let is_value = is_value(&line, is_lenient);
        Ok(Some(is_value || self.opening_framing(1, is_lenient)? == Framing::Lines))
    }

    /// Whether the first line is one value, and others follow.
    pub(super) fn starts_with_whole_line(&self, is_lenient: bool) -> Result<bool> {
        let mut lines = first_lines(self.open(Visit::NotLast, &Arc::default())?.0);
        let is_whole = matches!(lines.next(), Some(Ok(line)) if is_value(&line, is_lenient));
        Ok(is_whole && lines.next().is_some())
    }

    /// The text, decompressed and in UTF-8, for reading it as something else than a table.
    ///
    /// # Errors
    ///
    /// When it cannot be read, or is a pipe that has been read.
    pub fn text(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.open(Visit::Last, &Arc::default())?.0))
    }

    /// The name that errors give.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The framing of the first rows, or of the first line if they have a fault.
    pub(super) fn opening_framing(&self, rows: u64, is_lenient: bool) -> Result<Framing> {
        let text = || Ok::<_, Error>(self.open(Visit::NotLast, &Arc::default())?.0);
        let plan = Plan { max_rows: rows, is_lenient, ..Plan::new(None) };
        let no_columns = Choices { projection: Some(Vec::new()), ..Choices::default() };
        let mut scanner = Scanner::new(plan, Sniffer::new(&no_columns));
        match scanner.next_from(&mut text()?) {
            Some(Err(error)) if error.io_error().is_some() => Err(error),
            Some(Err(_)) => Ok(Opening::new(&first_line(text()?).unwrap_or_default()).framing()),
            _ => Ok(scanner.framing()),
        }
    }

    /// Whether its name asks for lenient reading.
    pub fn is_jsonc(&self) -> bool {
        self.name.as_deref().is_some_and(|name| jsonreel_io::is_jsonc(Path::new(name)))
    }

    pub(super) fn is_reopenable(&self) -> bool {
        matches!(self.storage, Storage::Reopenable(_))
    }

    pub(super) fn is_split(&self) -> bool {
        self.split.is_some()
    }

    /// About how many stored bytes a pass reads.
    pub(super) fn size(&self) -> Option<u64> {
        let Some(range) = &self.split else { return self.size };
        Some(range.end.min(self.size?).saturating_sub(range.start))
    }

    /// Returns the text and its offset. `counter` follows the stored bytes that are read.
    pub(super) fn open(&self, visit: Visit, counter: &Arc<AtomicU64>) -> Result<(Text, u64)> {
        if let (Some(file), None, None) = (&self.file, &self.filter, &self.split) {
            return Ok((Text::of_file(file, counter.clone())?, 0));
        }
        let stored = match (&self.storage, &self.split) {
            (Storage::Reopenable(open), Some(range))
                if self.filter.is_none() && is_plain(&mut open(0)?)? =>
            {
                let (lines, offset) = open_split(&**open, range)?;
                return Ok((Text::InOrder(Box::new(Counted(lines, counter.clone()))), offset));
            }
            (_, Some(_)) => {
                return Err(Error::format("only a file of plain, unfiltered UTF-8 can be split"));
            }
            (Storage::Reopenable(open), None) => open(0)?,
            (Storage::Pipe(pipe), None) if visit == Visit::Last => pipe.take()?,
            (Storage::Pipe(pipe), None) => pipe.preview(),
        };
        let text = jsonreel_io::text(Counted(stored, counter.clone()))?;
        Ok((Text::InOrder(if let Some(filter) = &self.filter { filter(text) } else { text }), 0))
    }

    /// Marks `error` as this input's.
    pub(super) fn blame(&self, index: Option<usize>, error: Error) -> Error {
        let error = error.in_input(index, self.name.as_deref());
        if self.split.as_ref().is_some_and(|range| range.start > 0) {
            return error.without_line();
        }
        error
    }
}

impl From<StoredFile> for Input {
    fn from(file: StoredFile) -> Self {
        let (size, stored) = (file.size(), file.clone());
        let input = Self::reopenable(move |offset| Ok(Box::new(stored.reader(offset)?)));
        Self { file: Some(file), ..input.with_size(size) }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The lines that are not blank, each read when it is wanted, so that a live pipe is not waited for.
fn first_lines(text: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let lines = BufReader::new(text.take(LONGEST_FIRST_LINE)).split(b'\n');
    lines.filter(|line| !line.as_ref().is_ok_and(|line| Opening::new(line).is_blank()))
}

fn first_line(text: impl Read) -> io::Result<Vec<u8>> {
    first_lines(text).next().unwrap_or(Ok(Vec::new()))
}

fn is_value(line: &[u8], is_lenient: bool) -> bool {
    let options = jsonreel::Options::new().non_finite(true).lenient(is_lenient);
    jsonreel::Document::parse_with(line, options).is_ok()
}

/// Whether a pipe must keep what is read for a later pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visit {
    NotLast,
    Last,
}
