//! From stored bytes to UTF-8 text, by their first bytes, whatever the file is called.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_rw::{DecodingReader, MalformedError};

use crate::Bytes;
use crate::codec::Codec;
use crate::name::{FileFormat, extension};
use crate::unreadable::Unreadable;

const SIGNATURE_BYTES: u64 = 6;

/// Packings that are only recognised: where their signature is, its bytes, their name, and the
/// command that prints their contents.
const FOREIGN: [(usize, &[u8], &str, &str); 18] = [
    (0, b"PK\x03\x04", "zip", "unzip -p FILE"),
    (257, b"ustar\0", "tar", "tar -xOf FILE"),
    (257, b"ustar  \0", "tar", "tar -xOf FILE"),
    (0, b"7z\xBC\xAF\x27\x1C", "7z", "7z e -so FILE"),
    (0, b"Rar!\x1A\x07", "rar", "unrar p -inul FILE"),
    (0, b"\x04\x22\x4D\x18", "lz4", "lz4 -dc FILE"),
    (0, b"\x02\x21\x4C\x18", "lz4", "lz4 -dc FILE"),
    (0, b"\x5D\0\0", "lzma", "xz -dc FILE"),
    (0, b"LZIP\x01", "lzip", "lzip -dc FILE"),
    (0, b"\x89LZO\0", "lzop", "lzop -dc FILE"),
    (0, b"\xFF\x06\0\0sN", "snappy", "snzip -dc FILE"),
    (0, b"\x82SNAPP", "snappy", "snzip -dc FILE"),
    (0, b"Obj\x01", "Avro", "fastavro FILE"),
    (0, b"\x1F\x9D", "compress", "gzip -dc FILE"),
    (0, b"\x78\x01", "zlib", "pigz -dc FILE"),
    (0, b"\x78\x5E", "zlib", "pigz -dc FILE"),
    (0, b"\x78\x9C", "zlib", "pigz -dc FILE"),
    (0, b"\x78\xDA", "zlib", "pigz -dc FILE"),
];

/// Returns the UTF-8 text in `stored`: [decompressed](decompress), and transcoded if it is UTF-16
/// with a byte order mark. All other text passes, so that a parser can say where it is not UTF-8.
///
/// # Errors
///
/// As for [`decompress`], and when the bytes are Parquet, Arrow, or in an encoding that is not read.
pub fn text<'a>(stored: impl Read + Send + 'a) -> io::Result<Bytes<'a>> {
    let (mut plain, codec) = unpack(stored)?;
    let start = match read_start(&mut plain) {
        // A reader then meets a cut in the first block as it does one in any other.
        Err(cut) if Unreadable::of(&cut).is_some_and(Unreadable::is_cut_short) => {
            return Ok(Box::new(Failing(Some(cut))));
        }
        start => start?,
    };
    check_is_text(&start, codec)?;
    let is_utf16 = is_utf16(&start);
    let whole = rejoin(start, plain);
    if !is_utf16 {
        return Ok(whole);
    }
    // The decoder takes its real encoding from the mark.
    Ok(Box::new(Transcoded(DecodingReader::new(BufReader::new(whole), UTF_8.new_decoder()))))
}

/// Returns a reader of `stored`'s contents, whether they are plain, gzip, zstd, bzip2 or xz.
///
/// Every member, frame or stream is read, with a window of up to 2 GiB. A wrong checksum, a cut-off
/// end or stray bytes after the end are an [`Unreadable`]. For plain JSON this call waits for one
/// byte only.
///
/// # Errors
///
/// When the first bytes cannot be read, or are those of another packing, such as zip.
pub fn decompress<'a>(stored: impl Read + Send + 'a) -> io::Result<Bytes<'a>> {
    Ok(unpack(stored)?.0)
}

fn unpack<'a>(mut stored: impl Read + Send + 'a) -> io::Result<(Bytes<'a>, Option<Codec>)> {
    let start = read_start(&mut stored)?;
    let Some(codec) = Codec::of_start(&start) else {
        check_is_unpacked(&start, None)?;
        return Ok((rejoin(start, stored), None));
    };
    let decoder =
        codec.decoder(BufReader::with_capacity(64 << 10, Beneath(rejoin(start, stored))))?;
    Ok((Box::new(Decompressed(BufReader::with_capacity(64 << 10, decoder), codec)), Some(codec)))
}

/// Whether the stored bytes are the [`text`] itself, so that reading can start at any offset.
///
/// # Errors
///
/// When they cannot be read.
pub fn is_plain(stored: &mut impl Read) -> io::Result<bool> {
    let start = read_start(stored)?;
    Ok(check_is_text(&start, None).is_ok() && !is_utf16(&start))
}

/// Refuses brotli and CSV, which have no signature, if both the name and the start suggest them.
pub(crate) fn check_by_name(path: &Path, stored: impl Read + Send) -> Result<(), Unreadable> {
    let is_brotli = extension(path) == "br";
    if !is_brotli && !FileFormat::of(path).is_some_and(FileFormat::is_delimited) {
        return Ok(());
    }
    // Reading meets any other fault again.
    let start = text(stored).and_then(|mut text| read_start(&mut text)).unwrap_or_default();
    let first = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).trim_ascii().first();
    if is_brotli && start.iter().any(|&byte| byte < b'\t') {
        Err(Unreadable::Packed { name: "brotli".into(), pipe: "brotli -dc FILE".into() })
    } else if !is_brotli && first.is_some_and(|byte| !b"{[".contains(byte)) {
        Err(Unreadable::Delimited)
    } else {
        Ok(())
    }
}

/// Reads enough to tell any signature. JSON that arrives slowly must not wait for that.
fn read_start(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = vec![0; 4096];
    let len = loop {
        match reader.read(&mut start) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => break read?,
        }
    };
    start.truncate(len);
    if start.first().is_some_and(|byte| !b"{[\"-0123456789tfn \t\r\n\xEF".contains(byte)) {
        reader.take(SIGNATURE_BYTES.saturating_sub(len as u64)).read_to_end(&mut start)?;
    }
    Ok(start)
}

fn rejoin<'a>(start: Vec<u8>, rest: impl Read + Send + 'a) -> Bytes<'a> {
    // A terminal that has ended once would wait for more.
    if start.is_empty() { Box::new(io::empty()) } else { Box::new(Cursor::new(start).chain(rest)) }
}

/// `start` has come out of `codec`, if there is one.
fn check_is_text(start: &[u8], codec: Option<Codec>) -> Result<(), Unreadable> {
    check_is_unpacked(start, codec)?;
    // A text starts with two characters of ASCII, whose zeros show how wide its units are.
    let name = match start {
        _ if FileFormat::of_start(start).is_some() => return Err(Unreadable::Binary),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32",
        [1..=127, 0, 0, 0, 1..=127, 0, 0, 0, ..] => "UTF-32LE",
        [0, 0, 0, 1..=127, 0, 0, 0, 1..=127, ..] => "UTF-32BE",
        [1..=127, 0, 1..=127, 0, ..] => "UTF-16LE",
        [0, 1..=127, 0, 1..=127, ..] => "UTF-16BE",
        _ => return Ok(()),
    };
    Err(Unreadable::Encoded { name, pipe: piped(codec, &format!("iconv -f {name} -t UTF-8 FILE")) })
}

fn check_is_unpacked(start: &[u8], codec: Option<Codec>) -> Result<(), Unreadable> {
    let is_there =
        |at, signature| start.get(at..).is_some_and(|rest: &[u8]| rest.starts_with(signature));
    let foreign = FOREIGN.iter().find(|(at, signature, ..)| is_there(*at, signature));
    let (name, command) = match (foreign, Codec::of_start(start)) {
        (Some(&(.., name, command)), _) => (name.to_owned(), command.to_owned()),
        (None, Some(inner)) => (inner.to_string(), format!("{inner} -dc FILE")),
        (None, None) => return Ok(()),
    };
    let name = codec.map_or(name.clone(), |codec| format!("{name} inside {codec}"));
    Err(Unreadable::Packed { name, pipe: piped(codec, &command) })
}

/// `command`, for a file that `codec` may have compressed.
fn piped(codec: Option<Codec>, command: &str) -> String {
    match codec {
        Some(codec) => format!("{codec} -dc FILE | {}", command.replace("FILE", "-")),
        None => command.to_owned(),
    }
}

fn is_utf16(start: &[u8]) -> bool {
    matches!(start, [0xFE, 0xFF, ..] | [0xFF, 0xFE, ..])
}

/// Wraps the reader's errors in a second `io::Error`, by which [`Decompressed`] knows them.
struct Beneath<R>(R);

impl<R: Read> Read for Beneath<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::new(error.kind(), error))
    }
}

/// A decoder drops the output of a read that fails. It is read in steps of one size, so that the
/// text before damage is the same for every caller.
struct Decompressed<'a>(BufReader<Bytes<'a>>, Codec);

impl Read for Decompressed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.fill_buf().and_then(|mut text| text.read(buffer));
        read.inspect(|&count| self.0.consume(count)).map_err(|error| {
            error.downcast().unwrap_or_else(|cause| Unreadable::Corrupt(self.1, cause).into())
        })
    }
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or(io::ErrorKind::UnexpectedEof.into()))
    }
}

struct Transcoded<D>(D);

impl<D: Read> Read for Transcoded<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match MalformedError::wrapped_in(&error) {
            Some(_) => Unreadable::Utf16.into(),
            None => error,
        })
    }
}
