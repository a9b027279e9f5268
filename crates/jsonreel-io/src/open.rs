//! Opening an input once, so that every pass over it reads the same bytes or fails.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fmt, thread};

use crate::Bytes;
use crate::decode::check_by_name;
use crate::name::FileFormat;

/// How many files stay open between passes: a quarter of what macOS allows a process.
const MAX_KEPT: usize = 64;
static KEPT: AtomicUsize = AtomicUsize::new(0);
/// The bytes at each end that tell a file which has grown from one which was written anew.
const END_BYTES: u64 = 2048;

/// An open input.
pub enum Opened {
    /// An ordinary file.
    File(StoredFile),
    /// What can be read only once: a FIFO, a device, or a file that the system makes up.
    Pipe(Bytes<'static>),
}

impl fmt::Debug for Opened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.fmt(f),
            Self::Pipe(_) => f.write_str("Pipe"),
        }
    }
}

/// Opens the input at `path`. For a FIFO, that waits for its writer.
///
/// # Errors
///
/// When it cannot be opened, is a folder, or is brotli or CSV, which only a name can tell.
pub fn open(path: &Path) -> io::Result<Opened> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // Files under /proc claim to be empty, and are not.
    if !metadata.is_file() || (metadata.len() == 0 && read_at(&file, &mut [0], 0)? > 0) {
        return Ok(Opened::Pipe(Box::new(Waiting(file))));
    }
    let (ends, format) = read_ends(&file, metadata.len())?;
    let path = std::path::absolute(path)?;
    let take_place = |kept| (kept < MAX_KEPT).then_some(kept + 1);
    let has_place = KEPT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_place).is_ok();
    let opened = Arc::new(file);
    let kept = has_place.then(|| opened.clone());
    let file = StoredFile(Arc::new(Snapshot { path, kept, metadata, ends, format }));
    check_by_name(&file.0.path, FileReader { stored: file.clone(), file: opened, offset: 0 })?;
    Ok(Opened::File(file))
}

/// A file as it was when it was opened. Clones are cheap.
///
/// What is appended later is not read. If the file shrinks or is written anew, reading fails.
/// Only so many files are kept open, and stay readable when they are renamed or replaced. The
/// others are found again by their path, and reading fails if that leads to another file.
#[derive(Clone, Debug)]
pub struct StoredFile(Arc<Snapshot>);

#[derive(Debug)]
struct Snapshot {
    path: PathBuf,
    kept: Option<Arc<File>>,
    metadata: Metadata,
    /// A hash of the first and the last bytes.
    ends: u64,
    format: Option<FileFormat>,
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        KEPT.fetch_sub(usize::from(self.kept.is_some()), Ordering::Relaxed);
    }
}

impl StoredFile {
    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.0.metadata.len()
    }

    /// Parquet or Arrow, if its first bytes say so.
    pub fn format(&self) -> Option<FileFormat> {
        self.0.format
    }

    /// A reader that starts at `offset`, and is independent of all others. It does not buffer.
    ///
    /// # Errors
    ///
    /// When the file has changed or gone.
    pub fn reader(&self, offset: u64) -> io::Result<FileReader> {
        let file = match &self.0.kept {
            Some(file) => file.clone(),
            None => Arc::new(File::open(&self.0.path)?),
        };
        // The clock may be too coarse to show a change that came right after the opening.
        self.check_ends(&file)?;
        Ok(FileReader { stored: self.clone(), file, offset })
    }

    fn check(&self, file: &File) -> io::Result<()> {
        let (then, now) = (&self.0.metadata, file.metadata()?);
        if identity(&now) != identity(then) || now.len() < then.len() {
            Err(changed())
        } else if now.len() > then.len() {
            self.check_ends(file)
        } else if now.modified().ok() == then.modified().ok() {
            Ok(())
        } else {
            // An append sets the time before it sets the length.
            thread::sleep(Duration::from_millis(50));
            if file.metadata()?.len() > then.len() { self.check_ends(file) } else { Err(changed()) }
        }
    }

    fn check_ends(&self, file: &File) -> io::Result<()> {
        if read_ends(file, self.size())?.0 == self.0.ends { Ok(()) } else { Err(changed()) }
    }
}

fn changed() -> io::Error {
    io::Error::other("the file was cut short, rewritten or replaced while it was being read")
}

/// The hash of both ends of the first `size` bytes, and the format that they start.
fn read_ends(file: &File, size: u64) -> io::Result<(u64, Option<FileFormat>)> {
    let (mut hasher, mut format) = (DefaultHasher::new(), None);
    let mut buffer = vec![0; size.min(END_BYTES) as usize];
    for offset in [size.saturating_sub(END_BYTES), 0] {
        let len = read_at(file, &mut buffer, offset)?;
        hasher.write(&buffer[..len]);
        format = FileFormat::of_start(&buffer[..len]);
    }
    Ok((hasher.finish(), format))
}

#[cfg(unix)]
fn identity(file: &Metadata) -> impl PartialEq {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(windows)]
fn identity(file: &Metadata) -> impl PartialEq {
    file.created().ok()
}

fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

/// One pass over a [`StoredFile`].
#[derive(Clone, Debug)]
pub struct FileReader {
    stored: StoredFile,
    file: Arc<File>,
    offset: u64,
}

impl FileReader {
    /// Moves past `len` bytes, if there are so many, and returns a reader that starts with them.
    pub(crate) fn split_off(&mut self, len: u64) -> Option<Self> {
        let end = self.offset.checked_add(len).filter(|&end| end <= self.stored.size())?;
        let stretch = self.clone();
        self.offset = end;
        Some(stretch)
    }
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.stored.size().saturating_sub(self.offset).min(buffer.len() as u64);
        if wanted == 0 {
            return Ok(0);
        }
        let len = read_at(&self.file, &mut buffer[..wanted as usize], self.offset)?;
        // Checking afterwards vouches for the bytes just read.
        self.stored.check(&self.file)?;
        if len == 0 {
            return Err(changed());
        }
        self.offset += len as u64;
        Ok(len)
    }
}

impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            SeekFrom::End(step) => self.stored.size().checked_add_signed(step),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

/// A reader or writer that waits where a non-blocking pipe says that it would have to.
#[derive(Debug)]
pub struct Waiting<T>(pub T);

fn wait_for<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pause = Duration::from_micros(50);
    loop {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(pause),
            outcome => return outcome,
        }
        pause = (2 * pause).min(Duration::from_millis(20));
    }
}

impl<R: Read> Read for Waiting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        wait_for(|| self.0.read(buffer))
    }
}

impl<W: Write> Write for Waiting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        wait_for(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        wait_for(|| self.0.flush())
    }
}
