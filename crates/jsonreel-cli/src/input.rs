//! Naming and opening what a command reads.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use encoding_rs_rw::DecodingReader;

use crate::arguments::FileFormat;
use crate::failure::{BinaryInput, Failure, Result};
use crate::formats::{Codec, SIGNATURE_BYTES};

pub type Bytes = Box<dyn Read + Send>;

/// A file, or standard input. It displays as its name.
#[derive(Clone)]
pub enum Input {
    File(PathBuf),
    Stdin,
}

impl Input {
    /// The input that an argument names. No argument means standard input, unless that would
    /// leave the user at a terminal that seems to hang.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) if is_dash(path) => Ok(Self::Stdin),
            Some(path) => Ok(Self::File(path.to_owned())),
            None if io::stdin().is_terminal() => Err(Failure::usage("there is no input")
                .with_hint("name a file, pipe JSON in, or give - to type it")),
            None => Ok(Self::Stdin),
        }
    }

    /// The inputs that a list of arguments names; at least one.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        if paths.iter().filter(|path| is_dash(path)).count() > 1 {
            return Err(Failure::usage("standard input can be read only once"));
        }
        (0..paths.len().max(1))
            .map(|index| Self::new(paths.get(index).map(PathBuf::as_path)))
            .collect()
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Stdin => None,
        }
    }

    /// The size of an ordinary file. Nothing else has one, or can be read twice.
    pub fn size(&self) -> Option<u64> {
        self.path()?.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
    }

    /// The format that the extension names.
    pub fn format(&self) -> Option<FileFormat> {
        FileFormat::of(self.path()?)
    }

    /// The format of an ordinary file of Parquet or Arrow. Its first bytes count before its name.
    pub fn binary_format(&self) -> Option<FileFormat> {
        let path = self.size().and(self.path())?;
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut start))
            .ok()?;
        let named = self.format().filter(|format| format.is_binary() && Codec::of(path).is_none());
        FileFormat::of_start(&start).or(named)
    }

    /// The bytes as they are stored.
    pub fn open(&self) -> io::Result<Bytes> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Stdin => Box::new(io::stdin()),
        })
    }

    /// Marks an error as this input's.
    pub fn blame(&self, error: impl Into<Failure>) -> Failure {
        error.into().in_file(self)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().unwrap_or(Path::new("<stdin>")).display().fmt(f)
    }
}

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// The UTF-8 text in stored bytes.
pub fn text(stored: impl Read + Send + 'static) -> io::Result<Bytes> {
    jsonreel_arrow::decompress(stored).map(to_utf8)
}

/// Transcodes UTF-16 that has a byte order mark, and refuses it if it is malformed. Parquet and
/// Arrow are refused too. All else passes, so that the engine can say where it is not UTF-8.
pub fn to_utf8(mut text: Bytes) -> Bytes {
    let mut start = Vec::new();
    let mut read = text.by_ref().take(1).read_to_end(&mut start);
    // JSON that arrives slowly must not wait for more.
    if let [b'P' | b'A' | 0xFF] = start[..] {
        read = text.by_ref().take(SIGNATURE_BYTES - 1).read_to_end(&mut start);
    }
    if FileFormat::of_start(&start).is_some() {
        return Box::new(Broken::new(io::Error::new(io::ErrorKind::InvalidData, BinaryInput)));
    }
    let first = start.first().copied();
    let text = io::Cursor::new(start).chain(text);
    match read.map(|_| first) {
        Ok(None) => Box::new(io::empty()),
        Ok(Some(0xFE | 0xFF)) => {
            Box::new(DecodingReader::new(BufReader::new(text), UTF_8.new_decoder()))
        }
        Ok(_) => Box::new(text),
        Err(error) => Box::new(Broken::new(error)),
    }
}

/// A reader whose first read fails.
pub struct Broken(Option<io::Error>);

impl Broken {
    pub fn new(error: io::Error) -> Self {
        Self(Some(error))
    }
}

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or_else(|| io::Error::other("an earlier read failed")))
    }
}
