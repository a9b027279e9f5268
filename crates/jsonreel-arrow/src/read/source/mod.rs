//! Sources: inputs that are sniffed, read on all cores, and read again if they drift.

mod batches;
mod fold;
mod input;
mod pass;
mod planning;
mod readers;
mod sniffing;

use std::ops::ControlFlow;
use std::path::Path;
use std::{fmt, io};

use jsonreel::Filter;

pub use self::batches::{Batches, Table};
pub use self::input::Input;
use self::input::Visit;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::DEFAULT_BATCH_BYTES;
use crate::read::{ClockChanges, Sample};
use crate::schema::{Choices, ColumnType, Format, Framing, Naming};

/// One or more [`Input`]s, and how to read them as a single table.
///
/// Set the options, then call [`read_table`](Self::read_table), [`read_with`](Self::read_with)
/// or [`batches`](Self::batches).
///
/// ```
/// use jsonreel_arrow::{ColumnType, Input, Source};
///
/// let text = r#"{"page": 1, "data": [{"id": 1, "day": "2026-01-31", "note": "x"}]}"#;
/// let table = Source::new(Input::bytes(text))
///     .framing("/data".parse()?)
///     .columns(["day", "id"])
///     .column_type("day", ColumnType::Date)
///     .read_table()?;
/// assert_eq!(table.schema().field(0).name(), "day");
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
pub struct Source {
    inputs: Vec<Input>,
    total_bytes: Option<u64>,
    format: Option<Format>,
    choices: Choices,
    filter: Option<Filter>,
    salvages: bool,
    limit: u64,
    sample: Option<Sample>,
    threads: usize,
    batch_bytes: usize,
    clock_changes: ClockChanges,
    detects_framing: bool,
    sniffs_past_limit: bool,
    sniffing_visit: Visit,
    on_bad_line: Callback<Error, io::Result<()>>,
    /// The input and offset of the furthest bad line reported.
    last_bad_line: (Option<usize>, Option<u64>),
    /// The same, as it was before this pass. Within one, a query may take rows out of order.
    reported_until: (Option<usize>, Option<u64>),
    on_progress: Callback<Progress, ControlFlow<()>>,
}

/// The options that a command or a binding takes from its user.
///
/// Unlike a [`Source`], they can be cloned, and start any number of reads.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The columns to read. If its framing is lines, array or concatenated, each input's own is
    /// detected, so one schema serves them all.
    pub schema: Option<Format>,
    /// See [`Source::framing`].
    pub rows: Option<Framing>,
    /// See [`Source::columns`].
    pub columns: Option<Vec<String>>,
    /// See [`Source::column_type`].
    pub types: Vec<(String, ColumnType)>,
    /// See [`Source::filter`].
    pub filter: Option<Filter>,
    /// See [`Source::key_column`].
    pub key_column: Option<String>,
    /// See [`Source::file_column`].
    pub file_column: Option<String>,
    /// See [`Source::header`].
    pub header: bool,
    /// See [`Source::lenient`].
    pub lenient: bool,
    /// See [`Source::salvage`].
    pub salvage: bool,
    /// See [`Source::limit`].
    pub limit: Option<u64>,
    /// See [`Source::sample`].
    pub sample: Option<Sample>,
    /// See [`Source::threads`].
    pub threads: usize,
    /// See [`Source::clock_changes`].
    pub clock_changes: ClockChanges,
}

impl ReadOptions {
    /// A source that reads `inputs` with these options.
    pub fn source(&self, inputs: impl IntoIterator<Item = Input>) -> Source {
        let (this, source) = (self.clone(), Source::from_inputs(inputs));
        let (key_column, file_column) = (this.key_column, this.file_column);
        let choices = Choices {
            framing: this.rows,
            projection: this.columns,
            types: this.types,
            naming: Naming { key_column, file_column, has_header: this.header, positions: None },
            has_paths: false,
            is_lenient: this.lenient || source.choices.is_lenient,
        };
        Source {
            detects_framing: this.schema.as_ref().is_some_and(|f| f.has_detectable_framing()),
            format: this.schema,
            choices,
            filter: this.filter,
            salvages: this.salvage,
            limit: this.limit.unwrap_or(u64::MAX),
            sample: this.sample,
            threads: this.threads,
            clock_changes: this.clock_changes,
            ..source
        }
    }
}

type Callback<A, R> = Option<Box<dyn FnMut(A) -> R + Send>>;

/// How far the current pass over a [`Source`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Whether this pass sniffs rather than decodes.
    pub sniffing: bool,
    /// Bytes read in this pass, before decompression.
    pub bytes: u64,
    /// The size of all the inputs, if known.
    pub total: Option<u64>,
}

impl Source {
    /// A source of one file, or of all the files beneath a folder; see [`Input::list`].
    ///
    /// # Errors
    ///
    /// When a file cannot be opened, or the folder has none.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Input::list(&[path]).map(Self::from_inputs)
    }

    /// A source of one input.
    pub fn new(input: Input) -> Self {
        Self::from_inputs([input])
    }

    /// The rows of several inputs, in order, under one schema. Unless a framing is stated, each
    /// may have its own.
    pub fn from_inputs(inputs: impl IntoIterator<Item = Input>) -> Self {
        let inputs: Vec<Input> = inputs.into_iter().collect();
        Self {
            total_bytes: inputs.iter().map(Input::size).sum(),
            choices: Choices {
                is_lenient: inputs.iter().any(Input::is_jsonc),
                ..Choices::default()
            },
            inputs,
            format: None,
            filter: None,
            salvages: false,
            limit: u64::MAX,
            sample: None,
            threads: 0,
            batch_bytes: DEFAULT_BATCH_BYTES,
            clock_changes: ClockChanges::default(),
            detects_framing: false,
            sniffs_past_limit: false,
            sniffing_visit: Visit::NotLast,
            on_bad_line: None,
            last_bad_line: (None, None),
            reported_until: (None, None),
            on_progress: None,
        }
    }

    /// Reads with `format` instead of sniffing. One that was itself sniffed is still widened.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// States the framing, over any that the format has.
    #[must_use]
    pub fn framing(mut self, framing: Framing) -> Self {
        self.choices.framing = Some(framing);
        self
    }

    /// Ignores the format's framing and goes by each input's first byte, as sniffing does.
    #[must_use]
    pub fn detect_framing(mut self) -> Self {
        self.detects_framing = true;
        self
    }

    /// Declares the type of one column; see [`Format::with_type`].
    #[must_use]
    pub fn column_type(mut self, path: impl Into<String>, column_type: ColumnType) -> Self {
        self.choices.types.push((path.into(), column_type));
        self
    }

    /// Reads only these columns, in this order; see [`Format::project`]. If the rows are arrays
    /// without a [header](Self::header), these are the names of their values. A single name also
    /// makes a column of an array such as `[1, 2]`, if the [framing](Self::framing) points to it.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choices.projection = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Reads only the rows that `filter` matches. The others have no say in the types.
    ///
    /// It sees the whole row, with its key, file and folders, whichever columns are read. If it
    /// keeps no row, the table has the columns of the first rows.
    #[must_use]
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter);
        self
    }

    /// Takes the members of an object as the rows, and puts their keys in a column of this name.
    /// A member that is not an object goes into the column `value`.
    ///
    /// In pandas' [layouts](Framing::Columns), it names the column of the rows' labels.
    #[must_use]
    pub fn key_column(mut self, name: impl Into<String>) -> Self {
        self.choices.naming.key_column = Some(name.into());
        self
    }

    /// Puts the [name](Input::named) of each row's input in a first column of this name.
    #[must_use]
    pub fn file_column(mut self, name: impl Into<String>) -> Self {
        self.choices.naming.file_column = Some(name.into());
        self
    }

    /// Takes the names of the columns from the first row of each input, whose rows are arrays.
    #[must_use]
    pub fn header(mut self, has_header: bool) -> Self {
        self.choices.naming.has_header = has_header;
        self
    }

    /// Reads what [`jsonreel::Options::lenient`] allows, and takes the last of a repeated key. It
    /// is the default if an input's name ends in `.jsonc`.
    #[must_use]
    pub fn lenient(mut self, is_lenient: bool) -> Self {
        self.choices.is_lenient = is_lenient;
        self
    }

    /// Keeps the whole rows of an input that is cut off, and [notes](crate::Note::CutOff) that.
    #[must_use]
    pub fn salvage(mut self, salvages: bool) -> Self {
        self.salvages = salvages;
        self
    }

    /// Stops after this many rows. The text after them is neither sniffed nor checked, unless
    /// [skipped](Self::skip_bad_lines) objects make sniffing look further. A limit of 0 gives the
    /// columns of the sample.
    #[must_use]
    pub fn limit(mut self, rows: u64) -> Self {
        self.limit = rows;
        self
    }

    /// Sniffs the whole sample although fewer rows are read, so that a preview has the columns and
    /// types of the table. A fault after the [limit](Self::limit) only ends the sample.
    #[must_use]
    pub fn sniff_past_limit(mut self) -> Self {
        self.sniffs_past_limit = true;
        self
    }

    /// Says what a timestamp means in an hour that its zone repeats or skips. By default it is an
    /// error.
    #[must_use]
    pub fn clock_changes(mut self, meaning: ClockChanges) -> Self {
        self.clock_changes = meaning;
        self
    }

    /// Sets how many rows to sniff. It is an error beside a stated or loaded format, for which none
    /// are sniffed.
    #[must_use]
    pub fn sample(mut self, sample: Sample) -> Self {
        self.sample = Some(sample);
        self
    }

    /// Sets how many threads parse the rows, the calling one included. The default, 0, is one for
    /// each core. Only plain files are read on any but the calling thread.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Sets about how much text a batch covers. The default is 1 MiB.
    #[must_use]
    pub fn batch_bytes(mut self, bytes: usize) -> Self {
        self.batch_bytes = bytes;
        self
    }

    /// Skips the lines that are not valid JSON, not objects, repeat a key or do not fit a
    /// declared type. An input that proves to have another framing still fails at a fault, and
    /// stating `array` or `concatenated` is an error. Of a line that holds several rows, only a
    /// row that does not fit is skipped.
    ///
    /// `report` gets each one exactly once, in order, on the calling thread; its text is
    /// [`Error::bad_line`]. An error from `report` stops the read. If no row is good, the read
    /// ends in [`NoRows`](crate::ErrorKind::NoRows).
    #[must_use]
    pub fn skip_bad_lines(
        mut self,
        report: impl FnMut(Error) -> io::Result<()> + Send + 'static,
    ) -> Self {
        self.on_bad_line = Some(Box::new(report));
        self
    }

    /// Calls `observe` on the calling thread about once for each MiB. `Break` stops the work
    /// with [`ErrorKind::Interrupted`].
    #[must_use]
    pub fn on_progress(
        mut self,
        observe: impl FnMut(Progress) -> ControlFlow<()> + Send + 'static,
    ) -> Self {
        self.on_progress = Some(Box::new(observe));
        self
    }

    fn report(&mut self, sniffing: bool, bytes: u64) -> Result<()> {
        let progress = Progress { sniffing, bytes, total: self.total_bytes };
        match self.on_progress.as_mut().map(|observe| observe(progress)) {
            Some(ControlFlow::Break(())) => Err(Error::new(ErrorKind::Interrupted, "interrupted")),
            _ => Ok(()),
        }
    }

    fn report_bad_line(&mut self, error: Error) -> Result<()> {
        // The line's start, since a redo may find its fault in another place.
        let line = (error.input_index(), error.bad_line_offset());
        if let Some(report) = self.on_bad_line.as_mut().filter(|_| line > self.reported_until) {
            self.last_bad_line = line.max(self.last_bad_line);
            report(error)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("inputs", &self.inputs).field("format", &self.format).finish_non_exhaustive()
    }
}
