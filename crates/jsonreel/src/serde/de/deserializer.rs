//! serde_json's `Deserializer` and `StreamDeserializer`: one top-level value at a time.

use std::io;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use serde::Deserialize;

use super::dialect::Native;
use super::node::Node;
use super::read::{Allowance, IoRead, Read, SliceRead};
use crate::document::Workspace;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{Framing, Options};
use crate::serde::DepthGuard;
use crate::stream::PushParser;
use crate::tape::Loan;

/// A longer slice goes through the stream, which has the limit on a value.
const LONGEST_IN_PLACE: usize = 1 << 30;

/// Reads top-level values one by one. `&mut Deserializer` is a [`serde::Deserializer`].
///
/// It is for seeds, adapters and series of values. For one value of a reader,
/// [`from_reader`](super::from_reader) is faster.
///
/// ```
/// use serde::Deserialize;
///
/// let mut deserializer = jsonreel::Deserializer::from_str(r#"[1, 2] "three""#);
/// assert_eq!(<[u8; 2]>::deserialize(&mut deserializer)?, [1, 2]);
/// assert_eq!(<&str>::deserialize(&mut deserializer)?, "three");
/// deserializer.end()?;
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Debug)]
pub struct Deserializer<R> {
    input: R,
    /// Made on demand, since that takes longer than reading a short message in place does.
    parser: Option<PushParser>,
    /// Whether the input was one value, which has been read without `parser`.
    was_read_in_place: bool,
    limits_recursion: bool,
}

impl<'de> Deserializer<SliceRead<'de>> {
    /// A deserializer whose values may borrow from `input`.
    pub fn from_slice(input: &'de [u8]) -> Self {
        Deserializer::new(SliceRead::new(input))
    }

    /// A deserializer whose values may borrow from `input`.
    #[allow(clippy::should_implement_trait, reason = "`FromStr` cannot borrow")]
    pub fn from_str(input: &'de str) -> Self {
        Deserializer::new(SliceRead::new(input))
    }
}

impl<R: io::Read> Deserializer<IoRead<R>> {
    /// A deserializer that leaves in `reader` whatever follows each value, but for the one byte
    /// that ends a number. To do so it reads a byte at a time, so give it a
    /// [`BufReader`](io::BufReader). After an I/O error such as `WouldBlock`, a call can be made again.
    pub fn from_reader(reader: R) -> Self {
        Deserializer::new(IoRead::new(reader))
    }
}

impl<'de, R: Read<'de>> Deserializer<R> {
    /// A deserializer of this input.
    pub fn new(input: R) -> Self {
        Deserializer { input, parser: None, was_read_in_place: false, limits_recursion: true }
    }

    /// Lifts every limit on nesting, so that deep input can overflow the stack. Call it before
    /// the first value is read, and only with something that grows the stack.
    pub fn disable_recursion_limit(&mut self) {
        self.limits_recursion = false;
        self.streaming().0.lift_depth_limit();
    }

    /// Checks that only white space is left.
    ///
    /// # Errors
    ///
    /// If anything else is. That stays unread, so a value that follows can still be taken.
    pub fn end(&mut self) -> Result<()> {
        if self.was_read_in_place {
            return Ok(());
        }
        let (parser, input) = self.streaming();
        let fill = |parser: &mut _| input.fill(parser, Allowance::FirstByte);
        let Some(position) = parser.drive(PushParser::step_start, fill)? else { return Ok(()) };
        Err(Error::new(ErrorKind::TrailingContent, "trailing content after the value").at(position))
    }

    /// An iterator over the values that are left, each read as a `T`.
    #[allow(clippy::should_implement_trait, reason = "`IntoIterator` cannot choose `T`")]
    pub fn into_iter<T: Deserialize<'de>>(mut self) -> StreamDeserializer<'de, R, T> {
        let offset = self.streaming().0.span().end;
        StreamDeserializer { values: self, offset, has_failed: false, output: PhantomData }
    }

    /// The parser, standing after all that has been read, and its input.
    #[inline]
    fn streaming(&mut self) -> (&mut PushParser, &mut R) {
        let Deserializer { input, parser, was_read_in_place, .. } = self;
        let parser = parser.get_or_insert_with(|| {
            let options = Options::new().framing(Framing::Multiple);
            let options = options.max_token_len(usize::MAX).max_value_len(usize::MAX);
            let mut parser = PushParser::with_options(options);
            if *was_read_in_place {
                // The value is known to be valid.
                _ = parser.drive(PushParser::step_value, |p| input.fill(p, Allowance::Value));
            }
            parser
        });
        (parser, input)
    }

    fn next<T>(
        &mut self,
        allowance: Allowance,
        read: impl FnOnce(Node<'_, 'de>) -> Result<T>,
    ) -> Result<Option<T>> {
        let depth = if self.limits_recursion { DepthGuard::new() } else { DepthGuard::unlimited() };
        let (parser, input) = self.streaming();
        let found = parser.drive(PushParser::step_value, |parser| input.fill(parser, allowance))?;
        let Some(value) = parser.value(found) else { return Ok(None) };
        // The parser's window is a copy of the input from its origin on.
        let input = input.whole().get(value.0.origin().offset as usize..).unwrap_or_default();
        Node::read(&Loan::of_input(value.0, input, Native { depth, arena: None }), read).map(Some)
    }

    fn with_next<T>(&mut self, read: impl FnOnce(Node<'_, 'de>) -> Result<T>) -> Result<T> {
        let whole = self.input.whole();
        let is_untouched = self.parser.is_none() && !self.was_read_in_place;
        let read = match is_untouched && (1..=LONGEST_IN_PLACE).contains(&whole.len()) {
            true => match read_in_place(whole, read) {
                Ok(outcome) => {
                    self.was_read_in_place = true;
                    return outcome;
                }
                Err(read) => read,
            },
            false => read,
        };
        self.next(Allowance::Value, read)?.ok_or_else(|| {
            Error::new(ErrorKind::UnexpectedEnd, "the input ends where a value should start")
                .at(self.streaming().0.position())
        })
    }
}

/// Lets `read` have the value that is all of `input`. If that is anything else, gives `read` back.
#[inline]
fn read_in_place<'de, T, F>(input: &'de [u8], read: F) -> Result<Result<T>, F>
where
    F: FnOnce(Node<'_, 'de>) -> Result<T>,
{
    Workspace::with_spare(|workspace| {
        match workspace.configure(None).and_then(|()| workspace.parse(input.into())) {
            Ok(tape) => {
                Ok(Node::read(&Loan::of_input(tape.root(), input, Native::default()), read))
            }
            Err(_) => Err(read),
        }
    })
}

impl<'de, R: Read<'de>> serde::Deserializer<'de> for &mut Deserializer<R> {
    type Error = Error;

    forward_to_node!(with_next);
}

/// An iterator over top-level values, in constant memory. It ends after its first error.
///
/// ```
/// let input = "[1] [2, 3]\n[4";
/// let mut values = jsonreel::Deserializer::from_str(input).into_iter::<Vec<u8>>();
/// assert_eq!(values.next().unwrap()?, [1]);
/// assert_eq!(values.next().unwrap()?, [2, 3]);
/// assert!(values.next().unwrap().unwrap_err().is_eof());
/// assert_eq!(&input[values.byte_offset()..], "\n[4");
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamDeserializer<'de, R, T> {
    values: Deserializer<R>,
    offset: u64,
    has_failed: bool,
    output: PhantomData<fn(&'de ()) -> T>,
}

impl<'de, R: Read<'de>, T: Deserialize<'de>> StreamDeserializer<'de, R, T> {
    /// An iterator over the values of this input.
    pub fn new(input: R) -> Self {
        Deserializer::new(input).into_iter()
    }

    /// The offset just after the last value that was read successfully.
    pub fn byte_offset(&self) -> usize {
        self.offset as usize
    }
}

impl<'de, R: Read<'de>, T: Deserialize<'de>> Iterator for StreamDeserializer<'de, R, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if self.has_failed {
            return None;
        }
        let value =
            self.values.next(Allowance::PastScalar, |node| T::deserialize(node)).transpose()?;
        match value {
            Ok(_) => self.offset = self.values.streaming().0.span().end,
            Err(_) => self.has_failed = true,
        }
        Some(value)
    }
}

impl<'de, R: Read<'de>, T: Deserialize<'de>> FusedIterator for StreamDeserializer<'de, R, T> {}
