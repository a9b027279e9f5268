//! The inputs of a [`Deserializer`](super::Deserializer).

use std::io;

use crate::stream::overlong_read;

/// An input of a [`Deserializer`](super::Deserializer). It cannot be implemented elsewhere.
#[allow(private_bounds, reason = "the supertraits seal it")]
pub trait Read<'de>: Fill + Lend<'de> {}

impl<'de> Read<'de> for SliceRead<'de> {}
impl<R: io::Read> Read<'_> for IoRead<R> {}

pub(super) trait Fill {
    /// Reads into `space`, which is not empty.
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
}

/// Fills `space` until the array, object or string that is open ends, and returns the count.
///
/// The end of the input is left for the next `read` to find: only that tells it from a source
/// that reports having been cut short.
#[inline(never)]
fn read_to_close(
    reader: &mut impl io::Read,
    extent: &mut Extent,
    space: &mut [u8],
) -> (usize, Option<io::Error>) {
    for (count, slot) in space.iter_mut().enumerate() {
        // On a `BufReader`, this takes half the time of `read`.
        let mut byte = [0];
        if let Err(error) = reader.read_exact(&mut byte) {
            return (count, (error.kind() != io::ErrorKind::UnexpectedEof).then_some(error));
        }
        *slot = byte[0];
        if extent.is_moved_by(byte[0]) && extent.may_end_with(byte[0]) {
            return (count + 1, None);
        }
    }
    (space.len(), None)
}

impl<R: io::Read> IoRead<R> {
    /// An input of what `reader` yields.
    pub fn new(reader: R) -> Self {
        IoRead { reader, extent: Some(Extent::default()), failure: None }
    }
}

impl<R: io::Read> Fill for IoRead<R> {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        let Some(extent) = &mut self.extent else { return self.reader.read(space) };
        let (first, rest) = space.split_at_mut(1);
        match self.reader.read(first)? {
            0 => Ok(0),
            1 if extent.may_end_with(first[0]) => Ok(1),
            1 => {
                let (count, failure) = read_to_close(&mut self.reader, extent, rest);
                self.failure = failure;
                Ok(1 + count)
            }
            _ => Err(overlong_read()),
        }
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
