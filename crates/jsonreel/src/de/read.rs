//! The inputs of a [`Deserializer`](super::Deserializer).

use std::io;

/// An input of a [`Deserializer`](super::Deserializer). It cannot be implemented elsewhere.
#[allow(private_bounds, reason = "the supertrait seals it")]
pub trait Read<'de>: Input<'de> {}

impl<'de> Read<'de> for SliceRead<'de> {}
impl<R: io::Read> Read<'_> for IoRead<R> {}

pub(super) trait Input<'de> {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize>;

    /// All the bytes that `fill` hands out, if they can be borrowed, or else none.
    fn whole(&self) -> &'de [u8];

    /// Says that a value is about to be read, and whether input after it may be read too.
    fn begin_value(&mut self, _may_read_ahead: bool) {}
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

impl<'de> Input<'de> for SliceRead<'de> {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut self.unread, space)
    }

    fn whole(&self) -> &'de [u8] {
        self.whole
    }
}

/// An [`io::Read`].
#[derive(Debug)]
pub struct IoRead<R> {
    reader: R,
    pace: Pace,
}

/// How much can be read before the parser must be asked whether the value has ended.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Pace {
    Freely,
    /// One byte, which may show what kind of value this is.
    BeforeValue,
    /// One byte.
    InString,
    /// Up to the next closing bracket.
    InContainer,
}

impl<R: io::Read> IoRead<R> {
    /// An input of what `reader` yields.
    pub fn new(reader: R) -> Self {
        IoRead { reader, pace: Pace::BeforeValue }
    }
}

impl<'de, R: io::Read> Input<'de> for IoRead<R> {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize> {
        if self.pace == Pace::Freely {
            return self.reader.read(space);
        }
        #[allow(clippy::unbuffered_bytes, reason = "what follows the value is the caller's")]
        let bytes = io::Read::bytes(&mut self.reader);
        let mut count = 0;
        for (slot, byte) in space.iter_mut().zip(bytes) {
            *slot = byte?;
            count += 1;
            self.pace = match (self.pace, *slot) {
                (Pace::BeforeValue, b'[' | b'{') => Pace::InContainer,
                (Pace::BeforeValue, b'"') => Pace::InString,
                (pace, _) => pace,
            };
            if self.pace != Pace::InContainer || matches!(slot, b']' | b'}') {
                break;
            }
        }
        Ok(count)
    }

    fn whole(&self) -> &'de [u8] {
        &[]
    }

    fn begin_value(&mut self, may_read_ahead: bool) {
        self.pace = if may_read_ahead { Pace::Freely } else { Pace::BeforeValue };
    }
}
