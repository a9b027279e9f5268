//! Where a command writes: standard output, a device, or a file that appears whole or not at all.

mod draft;
#[cfg(unix)]
mod signals;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use self::draft::Draft;
use crate::failure::Result;
use crate::formats::Codec;
use crate::input::is_dash;
use crate::{progress, terminal};

/// An output, which does not buffer. Its errors name it.
pub struct Destination {
    name: String,
    encoder: Encoder,
    draft: Option<Draft>,
}

enum Encoder {
    Plain(Box<dyn Write + Send>),
    Terminal(Box<dyn Write + Send>),
    Gzip(GzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Encoder {
    fn uncompressed(writer: impl Write + IsTerminal + Send + 'static) -> Self {
        if writer.is_terminal() {
            Self::Terminal(Box::new(writer))
        } else {
            Self::Plain(Box::new(writer))
        }
    }
}

impl Destination {
    pub fn stdout() -> Self {
        let encoder = Encoder::uncompressed(io::stdout());
        Self { name: "standard output".to_owned(), encoder, draft: None }
    }

    /// Starts writing to `path`, or to standard output for `-` or nothing. A file is not touched
    /// before [`commit`](Self::commit). Its extension may ask for gzip or zstd.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| !is_dash(path)) else {
            // A pager at the end of the pipe uses the screen too.
            if !is_redirected_to_file() {
                progress::make_way();
            }
            return Ok(Self::stdout());
        };
        let name = path.display().to_string();
        let (encoder, draft) = open(path).map_err(|error| name_in(&name, &error))?;
        Ok(Self { name, encoder, draft })
    }

    /// Whether what is written to `path` can be given up, and written afresh.
    pub fn can_restart(path: &Path) -> bool {
        !is_dash(path) && !is_stream(path)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.encoder, Encoder::Terminal(_))
    }

    /// Writes `bytes` as all of the output.
    pub fn write_whole(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    /// Ends the output, and puts a file in its place.
    pub fn commit(self) -> Result<()> {
        let ended = match self.encoder {
            Encoder::Plain(mut writer) | Encoder::Terminal(mut writer) => writer.flush(),
            Encoder::Gzip(gzip) => gzip.finish().map(drop),
            Encoder::Zstd(zstd) => zstd.finish().map(drop),
        };
        let committed = ended.and_then(|()| self.draft.map_or(Ok(()), Draft::commit));
        Ok(committed.map_err(|error| name_in(&self.name, &error))?)
    }
}

impl Write for Destination {
    /// What is written to a terminal must be whole characters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.encoder {
            Encoder::Plain(writer) => writer.write(bytes),
            Encoder::Terminal(writer) => {
                // JSON strings may hold DEL and the C1 controls raw. Escaped, they mean the same.
                let text = terminal::escape(&String::from_utf8_lossy(bytes), |c| c > ' ');
                writer.write_all(text.as_bytes()).map(|()| bytes.len())
            }
            Encoder::Gzip(gzip) => gzip.write(bytes),
            Encoder::Zstd(zstd) => zstd.write(bytes),
        };
        written.map_err(|error| name_in(&self.name, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.encoder {
            Encoder::Plain(writer) | Encoder::Terminal(writer) => {
                writer.flush().map_err(|error| name_in(&self.name, &error))
            }
            // Ending a block early would only make the file larger.
            Encoder::Gzip(_) | Encoder::Zstd(_) => Ok(()),
        }
    }
}

fn open(path: &Path) -> io::Result<(Encoder, Option<Draft>)> {
    let (file, draft) = if is_stream(path) {
        (File::options().append(true).open(path)?, None)
    } else {
        Draft::create(path).map(|(file, draft)| (file, Some(draft)))?
    };
    let encoder = match Codec::of(path) {
        Some(Codec::Gzip) => Encoder::Gzip(GzEncoder::new(file, flate2::Compression::default())),
        Some(Codec::Zstd) => {
            let mut zstd = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            zstd.include_checksum(true)?;
            Encoder::Zstd(zstd)
        }
        None => Encoder::uncompressed(file),
    };
    Ok((encoder, draft))
}

/// Whether `path` is a device, a FIFO, or an open descriptor, none of which may be replaced.
fn is_stream(path: &Path) -> bool {
    const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix))
        || path.metadata().is_ok_and(|target| !target.is_file())
}

fn is_redirected_to_file() -> bool {
    Path::new("/dev/stdout").is_file()
}

fn name_in(name: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}
