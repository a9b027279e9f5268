//! Writing a file beside its final place, and renaming it once it is whole.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// Every unfinished file. Dropping its entry deletes it, which a signal must be able to do too.
static UNFINISHED: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

/// A file that will replace its target, or be deleted if it is dropped or the user interrupts.
pub struct Draft {
    path: PathBuf,
    target: PathBuf,
    /// The draft's file, if an existing one is at stake.
    replacement: Option<File>,
}

impl Draft {
    pub fn create(target: &Path) -> io::Result<(File, Self)> {
        // Opening shows whether the user may change it, which renaming over it would not.
        let existing = match File::options().append(true).open(target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?.metadata()?),
        };
        // Through a symbolic link, it is the file that is replaced, not the link.
        let target = target.canonicalize().or_else(|_| std::path::absolute(target))?;
        let folder = target.parent().unwrap_or(&target);

        #[cfg(unix)]
        super::signals::before_dying(|| {
            // The lock stays held, so that no draft is begun or committed from here on.
            let mut unfinished = unfinished();
            unfinished.clear();
            unfinished
        })?;
        let mut unfinished = unfinished();
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix(".jsonreel-");
        let (file, path) = match &existing {
            Some(_) => builder.tempfile_in(folder)?.into_parts(),
            None => builder.make_in(folder, |path| File::create_new(path))?.into_parts(),
        };
        let replacement = existing.map(|existing| inherit(&file, &existing)).transpose()?;
        let draft = Self { path: path.to_path_buf(), target, replacement };
        unfinished.push(path);
        Ok((file, draft))
    }

    pub fn commit(self) -> io::Result<()> {
        // The old contents go only once the new ones would survive a crash.
        self.replacement.as_ref().map_or(Ok(()), File::sync_all)?;
        let mut unfinished = unfinished();
        let mut ours = unfinished.extract_if(.., |path| **path == *self.path);
        Ok(ours.try_for_each(|path| path.persist(&self.target))?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        unfinished().retain(|path| **path != *self.path);
    }
}

/// Gives `file` the owner and permissions of the one that it replaces, and returns a handle.
fn inherit(file: &File, existing: &Metadata) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and others may keep a group only if they are in it.
        let _ = fchown(file, Some(existing.uid()), Some(existing.gid()))
            .or_else(|_| fchown(file, None, Some(existing.gid())));
    }
    file.set_permissions(existing.permissions())?;
    file.try_clone()
}

fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}
