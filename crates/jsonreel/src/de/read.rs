//! The inputs of a [`Deserializer`](super::Deserializer).

use std::io;

use crate::stream::overlong_read;

/// An input of a [`Deserializer`](super::Deserializer). It cannot be implemented elsewhere.
#[allow(private_bounds, reason = "the supertraits seal it")]
pub trait Read<'de>: Fill + Lend<'de> {}

impl<'de> Read<'de> for SliceRead<'de> {}
impl<R: io::Read> Read<'_> for IoRead<R> {}

pub(super) trait Fill {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize>;

    /// From now on, input may be read past the end of a value.
    fn allow_reading_ahead(&mut self) {}
}

pub(super) trait Lend<'de> {
    /// All the bytes that [`Fill::fill`] hands out, if they can be borrowed, or else none.
    fn whole(&self) -> &'de [u8];
}

/// An input as an [`io::Read`], which the public types are not.
#[derive(Debug)]
pub(super) struct Feed<R>(pub R);

impl<R: Fill> io::Read for Feed<R> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.0.fill(space)
    }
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
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut self.unread, space)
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
    reader: R,
    /// Absent if input may be read ahead.
    extent: Option<Extent>,
    /// An error that waits until the bytes before it have been handed out.
    failure: Option<io::Error>,
}

/// Follows brackets and quotes just well enough to stop reading where a value may end. Whether it
/// does, and whether it is valid, is for the parser to say.
#[derive(Clone, Copy, Default, Debug)]
struct Extent {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Extent {
    #[inline]
    fn follow(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    /// The closing quote and brackets that the value still needs. So many bytes can be read at
    /// once without passing its end.
    #[inline]
    fn bytes_owed(self) -> usize {
        self.depth + usize::from(self.is_in_string)
    }
}

impl<R: io::Read> IoRead<R> {
    /// An input of what `reader` yields.
    pub fn new(reader: R) -> Self {
        IoRead { reader, extent: Some(Extent::default()), failure: None }
    }

    /// Fills the front of `unfilled`, and moves it on, until a value may have ended.
    #[inline]
    fn read_value(&mut self, extent: &mut Extent, unfilled: &mut &mut [u8]) -> io::Result<()> {
        loop {
            let wanted = extent.bytes_owed().max(1).min(unfilled.len());
            let count = match self.reader.read(&mut unfilled[..wanted])? {
                count if count > wanted => return Err(overlong_read()),
                count => count,
            };
            let (read, rest) = std::mem::take(unfilled).split_at_mut(count);
            *unfilled = rest;
            read.iter().for_each(|&byte| extent.follow(byte));
            if count == 0 || extent.bytes_owed() == 0 || unfilled.is_empty() {
                return Ok(());
            }
        }
    }
}

impl<R: io::Read> Fill for IoRead<R> {
    fn fill(&mut self, mut space: &mut [u8]) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        let Some(mut extent) = self.extent else { return self.reader.read(space) };
        let room = space.len();
        let outcome = self.read_value(&mut extent, &mut space);
        self.extent = Some(extent);
        if space.len() == room {
            return outcome.map(|()| 0);
        }
        self.failure = outcome.err();
        Ok(room - space.len())
    }

    fn allow_reading_ahead(&mut self) {
        self.extent = None;
    }
}

impl<'de, R> Lend<'de> for IoRead<R> {
    fn whole(&self) -> &'de [u8] {
        &[]
    }
}
