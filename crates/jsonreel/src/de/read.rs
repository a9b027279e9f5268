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
    /// Absent if input may be read ahead.
    extent: Option<Extent>,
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

impl<R: io::Read> IoRead<R> {
    /// An input of what `reader` yields.
    pub fn new(reader: R) -> Self {
        IoRead { reader, extent: None }
    }
}

impl<'de, R: io::Read> Input<'de> for IoRead<R> {
    fn fill(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let Some(extent) = &mut self.extent else { return self.reader.read(space) };
        let mut count = 0;
        for slot in space {
            match self.reader.read(std::slice::from_mut(slot)) {
                Ok(0) => break,
                Ok(_) => count += 1,
                Err(error) if error.kind() == io::ErrorKind::Interrupted && count > 0 => break,
                Err(error) => return Err(error),
            }
            if extent.may_end_with(*slot) {
                break;
            }
        }
        Ok(count)
    }

    fn whole(&self) -> &'de [u8] {
        &[]
    }

    fn begin_value(&mut self, may_read_ahead: bool) {
        self.extent = (!may_read_ahead).then(Extent::default);
    }
}
