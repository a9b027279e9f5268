//! The inputs of a [`Deserializer`](super::Deserializer).

use std::io;

use crate::error::{Error, Result};
use crate::stream::PushParser;

/// An input of a [`Deserializer`](super::Deserializer). It cannot be implemented elsewhere.
#[allow(private_bounds, reason = "the supertraits seal it")]
pub trait Read<'de>: Fill + Lend<'de> {}

impl<'de> Read<'de> for SliceRead<'de> {}
impl<R: io::Read> Read<'_> for IoRead<R> {}

/// How much of a reader a call may take. It is what serde_json's call of that name takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Allowance {
    FirstByte,
    Value,
    /// A value and, after a literal, the byte that shows that it has ended.
    PastScalar,
}

pub(super) trait Fill {
    /// Gives `parser` some more input, or tells it of the end.
    fn fill(&mut self, parser: &mut PushParser, allowance: Allowance) -> Result<()>;
}

pub(super) trait Lend<'de> {
    /// All the bytes that [`Fill::fill`] hands out, if they can be borrowed, or else none.
    fn whole(&self) -> &'de [u8];
}

/// Bytes in memory, from which strings can be borrowed.
#[derive(Debug)]
pub struct SliceRead<'de> {
    whole: &'de [u8],
    unread: &'de [u8],
}

/// Text in memory, from which strings can be borrowed.
pub type StrRead<'de> = SliceRead<'de>;

impl<'de> SliceRead<'de> {
    /// An input of these bytes or this text.
    pub fn new(input: &'de (impl AsRef<[u8]> + ?Sized)) -> Self {
        let whole = input.as_ref();
        SliceRead { whole, unread: whole }
    }
}

impl Fill for SliceRead<'_> {
    fn fill(&mut self, parser: &mut PushParser, _: Allowance) -> Result<()> {
        let read = io::Read::read(&mut self.unread, parser.spare_capacity());
        parser.accept(read);
        Ok(())
    }
}

impl<'de> Lend<'de> for SliceRead<'de> {
    fn whole(&self) -> &'de [u8] {
        self.whole
    }
}

/// An [`io::Read`].
#[derive(Debug)]
pub struct IoRead<R> {
    bytes: io::Bytes<R>,
    enclosure: Enclosure,
    /// An error that waits until the bytes before it have been parsed.
    error: Option<io::Error>,
}

/// Follows brackets and quotes just well enough to stop reading where a value may end. Whether it
/// does, and whether it is valid, is for the parser to say.
#[derive(Clone, Copy, Default, Debug)]
struct Enclosure {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// The letters that are missing from a top-level literal.
    letters_left: u8,
}

impl Enclosure {
    /// Whether `byte` can change anything. Most cannot, and a table says so in one load.
    #[inline(always)]
    fn is_moved_by(&self, byte: u8) -> bool {
        static IS_PUNCTUATION: [bool; 256] = {
            let (mut table, mut byte) = ([false; 256], 0);
            while byte < table.len() {
                table[byte] = matches!(byte as u8, b'"' | b'\\' | b'[' | b']' | b'{' | b'}');
                byte += 1;
            }
            table
        };
        IS_PUNCTUATION[usize::from(byte)] | self.is_escaped
    }

    #[inline]
    fn may_end_with(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.depth == 0 && !self.is_in_string
    }

    /// Follows a byte at the top level, and says whether it is the last of a literal.
    fn ends_literal_with(&mut self, byte: u8) -> bool {
        let left = self.letters_left;
        self.letters_left = match (left, byte) {
            (0, b't' | b'n') => 3,
            (0, b'f') => 4,
            _ => left.saturating_sub(1),
        };
        left == 1
    }
}

impl<R: io::Read> IoRead<R> {
    /// An input of what `reader` yields.
    #[allow(clippy::unbuffered_bytes, reason = "a buffer would take what is not ours")]
    pub fn new(reader: R) -> Self {
        IoRead { bytes: reader.bytes(), enclosure: Enclosure::default(), error: None }
    }

    /// Fills `space` until the array, object or string that is open ends, and returns the count.
    #[inline(never)]
    fn read_to_close(&mut self, space: &mut [u8]) -> usize {
        let mut enclosure = self.enclosure;
        let mut count = 0;
        for slot in space {
            match self.bytes.next() {
                Some(Ok(byte)) => (*slot, count) = (byte, count + 1),
                Some(Err(error)) => {
                    self.error = Some(error);
                    break;
                }
                None => break,
            }
            if enclosure.is_moved_by(*slot) && enclosure.may_end_with(*slot) {
                break;
            }
        }
        self.enclosure = enclosure;
        count
    }
}

impl<R: io::Read> Fill for IoRead<R> {
    fn fill(&mut self, parser: &mut PushParser, allowance: Allowance) -> Result<()> {
        let byte = match self.error.take().map(Err).or_else(|| self.bytes.next()) {
            Some(Ok(byte)) => byte,
            Some(Err(cause)) => return Err(Error::from(cause).at(parser.input_end())),
            None => {
                parser.end_input();
                return Ok(());
            }
        };
        let is_outside = self.enclosure.may_end_with(byte);
        let space = parser.spare_capacity();
        space[0] = byte;
        let is_all = is_outside || allowance == Allowance::FirstByte;
        let count = if is_all { 0 } else { self.read_to_close(&mut space[1..]) };
        parser.commit(1 + count);
        if is_outside && self.enclosure.ends_literal_with(byte) && allowance == Allowance::Value {
            parser.end_value();
        }
        Ok(())
    }
}

impl<'de, R> Lend<'de> for IoRead<R> {
    fn whole(&self) -> &'de [u8] {
        &[]
    }
}
