//! The compressions of a whole file: how each is known, read and written.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;
use std::{fmt, mem};

use bzip2::bufread::BzDecoder;
use bzip2::write::BzEncoder;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use liblzma::write::XzEncoder;

use crate::Bytes;

/// A header may ask for a window of 2 GiB, as `zstd --long=31` does, or 1 GiB with 32-bit addresses.
const MOST_WINDOW_BITS: u32 = if usize::BITS > 32 { 31 } else { 30 };
/// The default of the `xz` command.
const XZ_LEVEL: u32 = 6;

/// The compression of a whole file. It displays as the name of its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// `.gz` or `.gzip`
    Gzip,
    /// `.zst` or `.zstd`
    Zstd,
    /// `.bz2` or `.bzip2`
    Bzip2,
    /// `.xz`
    Xz,
}

impl Codec {
    /// The codec that the extension names. An input's is told from its first bytes instead.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" | "gzip" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            "xz" => Some(Self::Xz),
            _ => None,
        }
    }

    /// The codec whose files start with these bytes, of which six are enough.
    pub fn of_start(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // A frame of data, or a skippable one such as pzstd writes first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// Reads every member, frame or stream of `stored`.
    pub(crate) fn decoder<'a>(self, stored: impl BufRead + Send + 'a) -> io::Result<Bytes<'a>> {
        Ok(match self {
            Self::Gzip => {
                Box::new(Concatenation::new(stored, GzDecoder::new, GzDecoder::into_inner))
            }
            Self::Bzip2 => {
                Box::new(Concatenation::new(stored, BzDecoder::new, BzDecoder::into_inner))
            }
            Self::Zstd => {
                let mut zstd = zstd::Decoder::with_buffer(stored)?;
                zstd.window_log_max(MOST_WINDOW_BITS)?;
                Box::new(zstd)
            }
            Self::Xz => {
                let xz = Stream::new_stream_decoder(1 << MOST_WINDOW_BITS, CONCATENATED)?;
                Box::new(XzDecoder::new_stream(stored, xz))
            }
        })
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        })
    }
}

/// One member after another, and then any zeros that fill the last block of a tape or a disk.
/// The commands accept those, and the libraries' own decoders of several members do not. Line
/// breaks are passed over too, which delivery services put after each record.
struct Concatenation<R, D> {
    place: Place<R, D>,
    open: fn(R) -> D,
    close: fn(D) -> R,
}

enum Place<R, D> {
    Between(R),
    Inside(D),
    Padding(R),
    End,
}

impl<R, D> Concatenation<R, D> {
    fn new(stored: R, open: fn(R) -> D, close: fn(D) -> R) -> Self {
        Self { place: Place::Between(stored), open, close }
    }
}

impl<R: BufRead, D: Read> Read for Concatenation<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let next_byte = match &mut self.place {
                Place::Between(stored) => stored.fill_buf()?.first().copied(),
                Place::Inside(member) => match member.read(buffer)? {
                    0 if !buffer.is_empty() => None,
                    len => return Ok(len),
                },
                Place::Padding(stored) => return skip_zeros(stored).map(|()| 0),
                Place::End => return Ok(0),
            };
            self.place = match (mem::replace(&mut self.place, Place::End), next_byte) {
                (Place::Inside(member), _) => Place::Between((self.close)(member)),
                (Place::Between(mut stored), Some(b'\n' | b'\r')) => {
                    stored.consume(1);
                    Place::Between(stored)
                }
                (Place::Between(stored), Some(0)) => Place::Padding(stored),
                (Place::Between(stored), Some(_)) => Place::Inside((self.open)(stored)),
                _ => Place::End,
            };
        }
    }
}

/// Zeros before more data are a hole, where members may have been.
fn skip_zeros(stored: &mut impl BufRead) -> io::Result<()> {
    match stored.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()? {
        Some(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "it has a gap of zeros")),
        None => Ok(()),
    }
}

/// A writer that compresses as the codec's command does by default, if there is a codec.
pub(crate) enum Encoder<W: Write> {
    Plain(W),
    Gzip(GzEncoder<W>),
    Zstd(zstd::Encoder<'static, W>),
    Bzip2(BzEncoder<W>),
    Xz(XzEncoder<W>),
}

impl<W: Write> Encoder<W> {
    pub fn new(codec: Option<Codec>, out: W) -> io::Result<Self> {
        Ok(match codec {
            None => Self::Plain(out),
            Some(Codec::Gzip) => Self::Gzip(GzEncoder::new(out, Default::default())),
            Some(Codec::Zstd) => {
                let mut zstd = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                zstd.include_checksum(true)?;
                Self::Zstd(zstd)
            }
            Some(Codec::Bzip2) => Self::Bzip2(BzEncoder::new(out, bzip2::Compression::best())),
            Some(Codec::Xz) => Self::Xz(XzEncoder::new(out, XZ_LEVEL)),
        })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(out) => out,
            Self::Gzip(gzip) => gzip,
            Self::Zstd(zstd) => zstd,
            Self::Bzip2(bzip2) => bzip2,
            Self::Xz(xz) => xz,
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::Plain(out) => Ok(out),
            Self::Gzip(gzip) => gzip.finish(),
            Self::Zstd(zstd) => zstd.finish(),
            Self::Bzip2(bzip2) => bzip2.finish(),
            Self::Xz(xz) => xz.finish(),
        }
    }
}
