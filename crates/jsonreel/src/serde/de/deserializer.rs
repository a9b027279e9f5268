//! serde_json's `Deserializer` and `StreamDeserializer`: one top-level value at a time.

use std::io;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use serde::Deserialize;

use super::dialect::Native;
use super::node::Node;
use super::read::{Allowance, IoRead, Read, SliceRead};
use crate::error::{Error, ErrorKind, Result};
use crate::options::{Framing, Options};
use crate::serde::DepthGuard;
use crate::stream::PushParser;
use crate::stream::step::Step;
use crate::tape::Loan;

/// Reads top-level values one by one. `&mut Deserializer` is a [`serde::Deserializer`].
///
/// It is for seeds, adapters and series of values. For one value, [`from_slice`](super::from_slice)
/// and [`from_reader`](super::from_reader) are faster.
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
    parser: PushParser,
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
        let options = Options::new().framing(Framing::Multiple);
        let options = options.max_token_len(usize::MAX).max_value_len(usize::MAX);
        Deserializer { input, parser: PushParser::with_options(options), limits_recursion: true }
    }

    /// Lifts every limit on nesting, so that deep input can overflow the stack. Call it before
    /// the first value is read, and only with something that grows the stack.
    pub fn disable_recursion_limit(&mut self) {
        self.limits_recursion = false;
        self.parser.lift_depth_limit();
    }

    /// Checks that only white space is left.
    ///
    /// # Errors
    ///
    /// If anything else is. That stays unread, so a value that follows can still be taken.
    pub fn end(&mut self) -> Result<()> {
        let Some(position) = self.drive(Allowance::FirstByte, PushParser::step_start)? else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::TrailingContent, "trailing content after the value").at(position))
    }

    /// An iterator over the values that are left, each read as a `T`.
    #[allow(clippy::should_implement_trait, reason = "`IntoIterator` cannot choose `T`")]
    pub fn into_iter<T: Deserialize<'de>>(self) -> StreamDeserializer<'de, R, T> {
        let offset = self.parser.span().end;
        StreamDeserializer { values: self, offset, has_failed: false, output: PhantomData }
    }

    /// Repeats `step`, with a read in between, until it finishes.
    fn drive<T>(
        &mut self,
        allowance: Allowance,
        step: impl Fn(&mut PushParser) -> Step<T>,
    ) -> Result<T> {
        self.parser.drive(step, |parser| self.input.fill(parser, allowance))
    }

    fn next<T>(
        &mut self,
        allowance: Allowance,
        read: impl FnOnce(Node<'_, 'de>) -> Result<T>,
    ) -> Result<Option<T>> {
        let found = self.drive(allowance, PushParser::step_value)?;
        let Some(value) = self.parser.value(found) else { return Ok(None) };
        // The parser's window is a copy of the input from its origin on.
        let input = self.input.whole().get(value.0.origin().offset as usize..).unwrap_or_default();
        let depth = if self.limits_recursion { DepthGuard::new() } else { DepthGuard::unlimited() };
        Node::read(&Loan::of_input(value.0, input, Native { depth, arena: None }), read).map(Some)
    }

    fn with_next<T>(&mut self, read: impl FnOnce(Node<'_, 'de>) -> Result<T>) -> Result<T> {
        self.next(Allowance::Value, read)?.ok_or_else(|| {
            Error::new(ErrorKind::UnexpectedEnd, "the input ends where a value should start")
                .at(self.parser.position())
        })
    }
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
            Ok(_) => self.offset = self.values.parser.span().end,
            Err(_) => self.has_failed = true,
        }
        Some(value)
    }
}

impl<'de, R: Read<'de>, T: Deserialize<'de>> FusedIterator for StreamDeserializer<'de, R, T> {}
