//! Naming and opening what a command reads.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use jsonreel_io::{FileFormat, Opened, StoredFile, Waiting};

use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::mishap::SIGHT;

pub type Bytes = jsonreel_io::Bytes<'static>;

/// A file, a pipe with a path, or standard input. It displays as its name.
#[derive(Clone)]
pub struct Input {
    path: Option<PathBuf>,
    /// A pipe is opened only when it is read, since that waits for its writer.
    file: Option<StoredFile>,
    /// Whether the output replaces it.
    pub is_replaced: bool,
}

impl Input {
    /// Opens the input that an argument names. No argument means standard input, unless that
    /// would leave the user at a terminal that seems to hang.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        if path.is_none() && io::stdin().is_terminal() {
            return Err(Failure::usage("there is no input")
                .with_hint("name a file, pipe JSON in, or give - to type it"));
        }
        let pipe = Self {
            path: path.filter(|path| !is_dash(path)).map(Path::to_owned),
            file: None,
            is_replaced: false,
        };
        let is_stored = |path: &&Path| path.is_file() || path.is_dir() || !path.exists();
        let opened = pipe.path().filter(is_stored).map(jsonreel_io::open).transpose();
        Ok(match opened.map_err(|error| pipe.blame(error))? {
            Some(Opened::File(file)) => Self { file: Some(file), ..pipe },
            _ => pipe,
        })
    }

    /// What to [`open`](Self::open) for a list of files and folders; at least one input.
    pub fn list(paths: &[PathBuf]) -> Result<Vec<Option<PathBuf>>> {
        if paths.iter().filter(|path| is_dash(path)).count() > 1 {
            return Err(Failure::usage("standard input can be read only once"));
        }
        let files = jsonreel_io::list(paths)?;
        Ok(if files.is_empty() { vec![None] } else { files.into_iter().map(Some).collect() })
    }

    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        Self::list(paths)?.iter().map(|path| Self::open(path.as_deref())).collect()
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The path whose `key=value` folders become columns. A file that stays in them needs none.
    pub fn partitioned_path(&self) -> Option<&Path> {
        self.path().filter(|_| !self.is_replaced)
    }

    /// An ordinary file. Nothing else has a size, or can be read twice.
    pub fn file(&self) -> Option<&StoredFile> {
        self.file.as_ref()
    }

    pub fn size(&self) -> Option<u64> {
        self.file().map(StoredFile::size)
    }

    /// The format that the extension names.
    pub fn format(&self) -> Option<FileFormat> {
        FileFormat::of(self.path()?)
    }

    /// The format of an ordinary file of Parquet or Arrow. Its first bytes count before its name.
    pub fn binary_format(&self) -> Option<FileFormat> {
        let is_compressed = self.path().and_then(jsonreel_io::Codec::of).is_some();
        let named = self.format().filter(|format| format.is_binary() && !is_compressed);
        self.file()?.format().or(named)
    }

    /// The bytes as they are stored.
    pub fn stored(&self) -> io::Result<Bytes> {
        Ok(match (&self.file, &self.path) {
            (Some(file), _) => Box::new(file.reader(0)?),
            (None, Some(path)) => Box::new(Waiting(File::open(path)?)),
            (None, None) => Box::new(Waiting(io::stdin())),
        })
    }

    /// Reads the text around an offset of a file again, as far as that succeeds.
    pub fn surroundings(&self, offset: u64) -> Recent {
        let offsets = offset.saturating_sub(SIGHT)..offset + SIGHT;
        let mut recent = Recent::new((offsets.end - offsets.start) as usize);
        let _ = self.file().map(|file| {
            let (start, text): (_, Bytes) = match jsonreel_io::is_plain(&mut file.reader(0)?)? {
                true => (offsets.start, Box::new(file.reader(offsets.start)?)),
                false => (0, jsonreel_io::text(file.reader(0)?)?),
            };
            recent.skip(start);
            io::copy(&mut text.take(offsets.end - start), &mut recent)
        });
        recent
    }

    /// Marks an error as this input's.
    pub fn blame(&self, error: impl Into<Failure>) -> Failure {
        error.into().in_file(self)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        name(self.path()).fmt(f)
    }
}

/// How messages name the input at `path`.
pub fn name(path: Option<&Path>) -> impl fmt::Display {
    path.filter(|path| !is_dash(path)).unwrap_or(Path::new("<stdin>")).display()
}

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}
