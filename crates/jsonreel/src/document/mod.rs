//! Whole inputs in memory: parsing them, and reading the result through cursors.

mod cursor;
mod equality;
pub(crate) mod failed;
mod kind;
mod owned;
mod workspace;

use std::borrow::Cow;
use std::fmt;

pub use cursor::{Cursor, Elements, Members, Value};
pub(crate) use equality::order_of_numbers;
pub use kind::Kind;
pub use owned::{OwnedDocument, Unparsed};
#[cfg(feature = "serde")]
pub(crate) use workspace::Keep;
pub(crate) use workspace::Workspace;

use crate::error::{Error, Result};
use crate::options::Options;
use crate::tape::Tape;

/// A parsed, fully validated JSON document. Read it through [`root`](Self::root).
///
/// It borrows the input, or owns it after [`into_owned`](Self::into_owned) or
/// [`from_vec`](Self::from_vec), and is `Send + Sync` either way. Strings without escapes are
/// never copied. To own any other kind of input, see [`OwnedDocument`].
///
/// ```
/// use jsonreel::Document;
///
/// let doc = Document::parse(br#"{"statuses": [{"id": 505874924095815681}]}"#)?;
/// assert_eq!(doc.root().pointer("/statuses/0/id")?.as_u64()?, 505874924095815681);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone)]
pub struct Document<'a>(pub(crate) Tape<'a>);

impl<'a> Document<'a> {
    /// Parses and validates all of `input`, which is bytes or text. It is borrowed, needs no
    /// padding and is not changed.
    ///
    /// # Errors
    ///
    /// The earliest fault, if `input` is not one JSON value in UTF-8, nests deeper than 1,024
    /// levels or is larger than 4 GiB.
    #[inline]
    pub fn parse(input: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        Document::of(input.as_ref().into(), None)
    }

    /// [`parse`](Self::parse) with options.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse); and if the options force a kernel that cannot run here, or hold
    /// one that is for streams.
    #[inline]
    pub fn parse_with(input: &'a (impl AsRef<[u8]> + ?Sized), options: Options) -> Result<Self> {
        Document::of(input.as_ref().into(), Some(&options))
    }

    pub(crate) fn of(input: Cow<'a, [u8]>, options: Option<&Options>) -> Result<Self> {
        Workspace::with_options(options, |workspace| workspace.parse_owned(input).map(Document))
    }

    /// A cursor on the top-level value.
    #[inline]
    pub fn root(&self) -> Cursor<'_> {
        Cursor(self.0.root())
    }

    /// Copies whatever is still borrowed, and gives back the spare room of the tape.
    pub fn into_owned(self) -> Document<'static> {
        Document(self.0.into_owned())
    }

    /// The bytes that the tape and the decoded strings take, beyond the input itself.
    pub fn tape_bytes(&self) -> usize {
        self.0.used_bytes()
    }

    /// The memory that dropping the document would free: its tape, its decoded strings, the
    /// indexes that lookups have built, and its input if it owns that. Spare room counts.
    pub fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

impl Document<'static> {
    /// Parses `input` into a document that owns it, without a copy.
    ///
    /// ```
    /// let doc = jsonreel::Document::from_vec(b"[1, 2]".to_vec())?;
    /// let len = std::thread::spawn(move || doc.root().len()).join().unwrap()?;
    /// assert_eq!(len, 2);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse).
    pub fn from_vec(input: Vec<u8>) -> Result<Self> {
        Document::of(input.into(), None).map(Document::into_owned)
    }
}

impl std::str::FromStr for Document<'static> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Document::from_vec(text.into())
    }
}

/// Shows the source text.
impl fmt::Debug for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Document({})", self.root().source())
    }
}

/// Checks that `input` is one JSON value, in constant memory and with no limit on size.
///
/// ```
/// assert!(jsonreel::validate(b"[1, 2]").is_ok());
/// assert!(jsonreel::validate(b"[1, 2").is_err());
/// ```
///
/// # Errors
///
/// The fault that [`Document::parse`] would report.
pub fn validate(input: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    Workspace::with_options(None, |workspace| workspace.validate(input.as_ref()))
}

/// A parser that keeps its buffers, and so stops allocating once it is warm.
///
/// ```
/// let mut parser = jsonreel::Parser::new();
/// let mut total = 0;
/// for message in [r#"{"n": 1}"#, r#"{"n": 2}"#] {
///     total += parser.parse(message.as_bytes())?.root().get("n")?.as_u32()?;
/// }
/// assert_eq!(total, 3);
/// # Ok::<(), jsonreel::Error>(())
/// ```
pub struct Parser {
    options: Options,
    workspace: Option<Box<Workspace>>,
}

impl Parser {
    /// A parser with the default options. It allocates nothing until it is used.
    pub const fn new() -> Self {
        Parser::with_options(Options::new())
    }

    /// A parser with these options.
    pub const fn with_options(options: Options) -> Self {
        Parser { options, workspace: None }
    }

    /// Parses `input` into a document that borrows it and this parser.
    ///
    /// # Errors
    ///
    /// As [`Document::parse_with`]. The parser is still usable.
    #[inline]
    pub fn parse<'a>(&'a mut self, input: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Document<'a>> {
        self.workspace()?.parse(input.as_ref().into()).map(Document)
    }

    /// Checks `input` as [`validate`] does, with this parser's options, on one thread.
    /// [`parallel::validate`](crate::parallel::validate) uses more.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse), but there is no limit on size.
    pub fn validate(&mut self, input: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
        self.workspace()?.validate(input.as_ref())
    }

    /// Frees the buffers, as after one huge document.
    pub fn release_memory(&mut self) {
        self.workspace = None;
    }

    #[inline]
    pub(crate) fn workspace(&mut self) -> Result<&mut Workspace> {
        match &mut self.workspace {
            Some(workspace) => Ok(workspace),
            absent => {
                let mut workspace = Workspace::new();
                workspace.configure(Some(&self.options))?;
                Ok(absent.insert(workspace))
            }
        }
    }
}

impl Default for Parser {
    fn default() -> Self {
        Parser::new()
    }
}

impl fmt::Debug for Parser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parser").field("options", &self.options).finish_non_exhaustive()
    }
}
