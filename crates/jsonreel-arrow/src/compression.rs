//! Opens gzip and zstd by their first bytes, whatever the file is called.

use std::fmt;
use std::io::{self, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Codec {
    Gzip,
    Zstd,
}

const MAGIC: [(&[u8], Codec); 3] = [
    (b"\x1f\x8b", Codec::Gzip),
    (b"\x28\xb5\x2f\xfd", Codec::Zstd),
    // The skippable frame that pzstd writes first.
    (b"\x50\x2a\x4d\x18", Codec::Zstd),
];

/// Returns a reader of `reader`'s text, whether that is plain, gzip or zstd.
///
/// Every member or frame is read. A wrong checksum or a cut-off end is an error of kind
/// [`io::ErrorKind::InvalidData`]. For plain JSON this call waits for one byte only.
///
/// ```
/// let text = std::io::read_to_string(jsonreel_arrow::decompress(&b"[1]"[..])?)?;
/// assert_eq!(text, "[1]");
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// When the first bytes cannot be read.
pub fn decompress<'a>(mut reader: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let (codec, head) = detect(&mut reader)?;
    let whole = Cursor::new(head).chain(reader);
    let Some(codec) = codec else { return Ok(Box::new(whole)) };
    let stored = BufReader::with_capacity(64 << 10, Stored(whole));
    Ok(match codec {
        Codec::Gzip => Box::new(Decoded(MultiGzDecoder::new(stored), "gzip")),
        Codec::Zstd => Box::new(Decoded(zstd::Decoder::with_buffer(stored)?, "zstd")),
    })
}

/// Reads just enough to tell the codec, and returns those bytes too.
pub(crate) fn detect(reader: &mut impl Read) -> io::Result<(Option<Codec>, Vec<u8>)> {
    let mut head = Vec::new();
    loop {
        match MAGIC.iter().find(|(magic, _)| magic.starts_with(&head)) {
            Some((magic, codec)) if magic.len() == head.len() => return Ok((Some(*codec), head)),
            Some(_) if reader.take(1).read_to_end(&mut head)? == 1 => {}
            _ => return Ok((None, head)),
        }
    }
}

/// A decoder's own complaint, as opposed to a failure of the reader beneath it.
#[derive(Debug)]
pub(crate) struct Corrupt(&'static str, io::Error);

impl fmt::Display for Corrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1.kind() {
            io::ErrorKind::UnexpectedEof => write!(f, "the {} data is cut short", self.0),
            _ => write!(f, "the {} data cannot be decompressed: {}", self.0, self.1),
        }
    }
}

impl std::error::Error for Corrupt {}

/// Wraps the reader's errors in a second `io::Error`, by which [`Decoded`] knows them.
struct Stored<R>(R);

impl<R: Read> Read for Stored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::new(error.kind(), error))
    }
}

struct Decoded<D>(D, &'static str);

impl<D: Read> Read for Decoded<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            error.downcast().unwrap_or_else(|complaint| {
                io::Error::new(io::ErrorKind::InvalidData, Corrupt(self.1, complaint))
            })
        })
    }
}
