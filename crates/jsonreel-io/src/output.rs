//! Writing a file beside its final place, and renaming it once it is whole.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::codec::{Codec, Encoder};
use crate::open::Waiting;

/// A file that appears whole or not at all, compressed if its extension names a [`Codec`].
///
/// An existing file is untouched until [`commit`](Self::commit), and its successor has the same
/// permissions, group and, on Linux, access control list. A [stream](is_stream) is written to
/// directly. Writes are not buffered.
pub struct Output {
    encoder: Encoder<Waiting<File>>,
    draft: Option<Draft>,
}

/// The unfinished file, which is deleted when this is dropped.
#[derive(Debug)]
struct Draft {
    path: TempPath,
    target: PathBuf,
    is_replacement: bool,
}

impl Output {
    /// Starts writing to `path`, whose name [`check_name`](crate::check_name) should have passed.
    ///
    /// # Errors
    ///
    /// When the user may not write there, or the new file could not have the old one's readers.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (file, draft) = if is_stream(path) {
            (File::options().append(true).open(path)?, None)
        } else {
            Draft::create(path).map(|(file, draft)| (file, Some(draft)))?
        };
        Ok(Self { encoder: Encoder::new(Codec::of(path), Waiting(file))?, draft })
    }

    /// The unfinished file, for a program that wants to delete it when a signal ends the process.
    pub fn draft_path(&self) -> Option<&Path> {
        self.draft.as_ref().map(|draft| &*draft.path)
    }

    /// Whether what is written appears on a terminal.
    pub fn is_terminal(&self) -> bool {
        matches!(&self.encoder, Encoder::Plain(file) if file.0.is_terminal())
    }

    /// Ends the output, and puts the file in its place.
    ///
    /// # Errors
    ///
    /// When writing or renaming fails. An existing file is then untouched.
    pub fn commit(self) -> io::Result<()> {
        let Waiting(file) = self.encoder.finish()?;
        let Some(draft) = self.draft else { return Ok(()) };
        if draft.is_replacement {
            // The old contents go only once the new ones would survive a crash.
            file.sync_all()?;
        }
        Ok(draft.path.persist(draft.target)?)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.encoder.writer().write(bytes)
    }

    /// Does nothing: ending a compressed block early would only make the file larger.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("draft", &self.draft).finish_non_exhaustive()
    }
}

impl Draft {
    fn create(target: &Path) -> io::Result<(File, Self)> {
        // Opening shows whether the user may change it, which renaming over it would not.
        let old = match File::options().append(true).open(target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?),
        };
        let target = resolve(target)?;
        let mut options = File::options();
        options.write(true).create_new(true);
        // Nobody else may open the new file before it has the old one's permissions.
        #[cfg(unix)]
        if old.is_some() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let (file, path) = tempfile::Builder::new()
            .prefix(".jsonreel-")
            .make_in(target.parent().unwrap_or(&target), |path| options.open(path))?
            .into_parts();
        if let Some(old) = &old {
            #[cfg(unix)]
            copy_owner(old, &file)?;
            #[cfg(target_os = "linux")]
            copy_access_lists(old, &file)?;
            file.set_permissions(old.metadata()?.permissions())?;
        }
        Ok((file, Self { path, target, is_replacement: old.is_some() }))
    }
}

#[cfg(unix)]
fn copy_owner(old: &File, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let old = old.metadata()?;
    // Only root may give a file away, and others may keep a group only if they are in it.
    let kept = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())));
    let does_group_matter = (old.mode() >> 3) & 0o7 != old.mode() & 0o7;
    if kept.is_err() && does_group_matter && new.metadata()?.gid() != old.gid() {
        let message = "you are not in its group, so a new file would have other readers";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn copy_access_lists(old: &File, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
    use rustix::io::Errno;
    // The kernel's limit for one attribute.
    let mut list = vec![0; 64 << 10];
    for name in ["system.posix_acl_access", "system.nfs4_acl"] {
        let copied = match fgetxattr(old, name, &mut list[..]) {
            Ok(len) => Ok(fsetxattr(new, name, &list[..len], XattrFlags::empty())?),
            // The new file may have got one from its folder.
            Err(Errno::NODATA) => fremovexattr(new, name),
            Err(error) => Err(error),
        };
        if !matches!(copied, Err(Errno::NODATA | Errno::NOTSUP)) {
            copied?;
        }
    }
    Ok(())
}

/// Where a file at `path` is or would be. Through a symbolic link, that is the link's target.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let path = std::path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
            match path.read_link() {
                Ok(target) => resolve(&folder.join(target)),
                Err(_) => Ok(folder.canonicalize()?.join(name)),
            }
        }
        resolved => resolved,
    }
}

/// Whether `path` is a device, a FIFO, or an open descriptor, none of which may be replaced.
pub fn is_stream(path: &Path) -> bool {
    const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix))
        || path.metadata().is_ok_and(|target| !target.is_file())
}

/// Whether both paths lead to one ordinary file. `/dev/fd/N` stands for an open one.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    // Opening a FIFO would wait for its writer.
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

/// Whether writing to `output` would change the file at `other`, which need not exist yet.
pub fn would_overwrite(output: &Path, other: &Path) -> bool {
    let is_same_place = || resolve(output).is_ok_and(|place| resolve(other).ok() == Some(place));
    if output.exists() { is_same_file(output, other) } else { is_same_place() }
}
