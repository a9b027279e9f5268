//! Settings for documents and streams.

use crate::error::{Error, ErrorKind, Result};
use crate::position::Position;
use crate::simd::kernel::Kernel;

/// How the top-level values of a stream are laid out.
///
/// ```
/// use jsonreel::{Framing, Options, StreamReader};
///
/// let accepts = |text: &str, framing| {
///     StreamReader::with_options(text.as_bytes(), Options::new().framing(framing)).finish().is_ok()
/// };
/// assert!(accepts("1\n2", Framing::Lines) && !accepts("1\n2", Framing::Single));
/// assert!(accepts("1 2", Framing::Multiple) && !accepts("1 2", Framing::Lines));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Framing {
    /// Exactly one value.
    #[default]
    Single,
    /// NDJSON: one value a line. CRLF and blank lines are allowed.
    Lines,
    /// Any number of values, with optional whitespace between them. A number or literal must be
    /// followed by whitespace or the end.
    Multiple,
}

/// Settings for a [`Parser`](crate::Parser) or a stream. None changes how valid JSON is read. One
/// that would do nothing where it is given, such as a stream's on a `Parser`, is an error.
///
/// ```
/// use jsonreel::{Document, ErrorKind, Options};
///
/// let error = Document::parse_with(b"[[[]]]", Options::new().max_depth(2)).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::DepthLimit);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[must_use]
pub struct Options {
    pub(crate) kernel: Option<Kernel>,
    pub(crate) max_depth: usize,
    pub(crate) lenient: bool,
    pub(crate) non_finite: bool,
    pub(crate) batch_size: usize,
    pub(crate) framing: Framing,
    max_token_len: Option<usize>,
    max_value_len: Option<usize>,
    pub(crate) skip_bad_lines: bool,
    pub(crate) start: Position,
    pub(crate) threads: Option<usize>,
    pub(crate) piece_len: Option<usize>,
}

const DEFAULT_LIMIT: usize = 1 << 30;

/// The highest length limit. A stream's buffer, with its slack, must have 32-bit offsets.
const LONGEST: usize = 3 << 30;

impl Options {
    /// The defaults.
    pub const fn new() -> Self {
        Options {
            kernel: None,
            max_depth: 1024,
            lenient: false,
            non_finite: false,
            batch_size: 64 << 10,
            framing: Framing::Single,
            max_token_len: None,
            max_value_len: None,
            skip_bad_lines: false,
            start: Position::START,
            threads: None,
            piece_len: None,
        }
    }

    /// Forces a kernel. If the processor cannot run it, parsing fails.
    pub const fn kernel(mut self, kernel: Kernel) -> Self {
        self.kernel = Some(kernel);
        self
    }

    /// Limits how many containers may be open at once. The default is 1,024.
    pub const fn max_depth(mut self, depth: usize) -> Self {
        self.max_depth = depth;
        self
    }

    /// Also reads comments, trailing commas, the separators and padding between top-level values,
    /// half a surrogate pair as U+FFFD, and all that [`non_finite`](Self::non_finite) does.
    ///
    /// Positions are those of the input, which is not changed. In the [source](crate::Cursor::source)
    /// of a value, what was passed over is spaces.
    ///
    /// ```
    /// use jsonreel::{Document, Options};
    ///
    /// let doc = Document::parse_with("[1, /* or 2 */ 3,]", Options::new().lenient(true))?;
    /// assert_eq!(doc.to_string(), "[1,3]");
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub const fn lenient(mut self, is_lenient: bool) -> Self {
        self.lenient = is_lenient;
        self
    }

    /// Also reads `NaN`, `Infinity` and `-Infinity`, which Python writes, as floats. They are
    /// written back as they stand.
    pub const fn non_finite(mut self, is_allowed: bool) -> Self {
        self.non_finite = is_allowed;
        self
    }

    /// Sets the most input that stage 1 scans before stage 2 runs. Tests
    /// use tiny sizes to put a batch edge everywhere.
    #[doc(hidden)]
    pub fn batch_size(mut self, bytes: usize) -> Self {
        self.batch_size = bytes.max(1);
        self
    }

    /// Documents and [`parallel`](crate::parallel) only: uses up to this many threads, the
    /// caller's included, for a large input. 0 means one for each core. The default is 1.
    pub const fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Sets how much input a thread takes at a time, from 1 byte to 8 MiB. Tests use tiny sizes to
    /// put a cut everywhere.
    #[doc(hidden)]
    pub fn piece_len(mut self, bytes: usize) -> Self {
        self.piece_len = Some(bytes.clamp(1, 8 << 20));
        self
    }

    /// Streams only: sets the layout of top-level values. The default is [`Framing::Single`].
    pub const fn framing(mut self, framing: Framing) -> Self {
        self.framing = framing;
        self
    }

    /// Streams only: limits the source length of a string or key, quotes included, or of a
    /// number. The default is 1 GiB, and the most is 3 GiB.
    pub fn max_token_len(mut self, bytes: usize) -> Self {
        self.max_token_len = Some(bytes.min(LONGEST));
        self
    }

    /// Streams only: limits the source length of a value that is returned whole. The default is
    /// 1 GiB, and the most is 3 GiB.
    pub fn max_value_len(mut self, bytes: usize) -> Self {
        self.max_value_len = Some(bytes.min(LONGEST));
        self
    }

    /// Streams of [`Framing::Lines`] only: goes on after a bad line.
    ///
    /// Each bad line is then one error that has a [`bad_line`](crate::Error::bad_line), and the
    /// next call continues after it. Nothing of a line is delivered until all of it is known to
    /// be good, so the value limit applies to whole lines.
    pub const fn skip_bad_lines(mut self, skip: bool) -> Self {
        self.skip_bad_lines = skip;
        self
    }

    /// Streams only: says where the input starts in a larger one, so that positions are those of
    /// the whole. A byte order mark is skipped only at offset 0.
    pub const fn start_position(mut self, position: Position) -> Self {
        self.start = position;
        self
    }

    pub(crate) fn token_limit(&self) -> usize {
        self.max_token_len.unwrap_or(DEFAULT_LIMIT)
    }

    pub(crate) fn value_limit(&self) -> usize {
        self.max_value_len.unwrap_or(DEFAULT_LIMIT)
    }

    /// Fails if a setting would do nothing for a whole document.
    #[inline]
    pub(crate) fn check_for_document(&self) -> Result<()> {
        let name = match self {
            Options { framing: Framing::Lines | Framing::Multiple, .. } => "framing",
            Options { max_token_len: Some(_), .. } => "max_token_len",
            Options { max_value_len: Some(_), .. } => "max_value_len",
            Options { skip_bad_lines: true, .. } => "skip_bad_lines",
            Options { start, .. } if *start != Position::START => "start_position",
            _ => return Ok(()),
        };
        let message = format!("the option {name} is for streams, and would do nothing here");
        Err(Error::new(ErrorKind::Misuse, message).hinting("remove it, or use a StreamReader"))
    }

    /// The same for a stream.
    pub(crate) fn check_for_stream(&self) -> Result<()> {
        if self.threads.is_some() {
            let message = "the option threads would do nothing for a stream or a reader";
            let error = Error::new(ErrorKind::Misuse, message);
            return Err(error.hinting("remove it, or use jsonreel::parallel"));
        }
        if !self.skip_bad_lines || self.framing == Framing::Lines {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Misuse, "skip_bad_lines does nothing without lines");
        Err(error.hinting("add framing(Framing::Lines)"))
    }
}

impl Default for Options {
    fn default() -> Self {
        Options::new()
    }
}
