//! The file of lines that `--rejects` skipped.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};
use crate::overlap;
use crate::terminal::note;

/// A handle to the file. It gets each line as it was, so that it can be mended and converted.
#[derive(Clone)]
pub struct Rejects(Arc<Mutex<Option<State>>>);

struct State {
    path: PathBuf,
    file: BufWriter<Destination>,
    count: u64,
}

impl Rejects {
    /// Starts the file, which must be none of the `inputs`, nor of the `others` that the command
    /// uses. Its output is among those, as `-` if it is standard output.
    pub fn create(
        path: &Path,
        inputs: &[Input],
        others: &[&PathBuf],
        is_forced: bool,
    ) -> Result<Self> {
        if is_dash(path) && others.iter().any(|other| is_dash(other)) {
            return Err(Failure::usage("the rejects and the result cannot share standard output"));
        }
        overlap::check_side_output("the rejects", path, inputs, others)?;
        overlap::check_is_no_missed_input(path, |_| !is_forced)?;
        let file = Destination::create(Some(path))?;
        if file.is_terminal() {
            return Err(Failure::usage("rejected lines may hold anything, so they need a file"));
        }
        let state = State { path: path.to_owned(), file: BufWriter::new(file), count: 0 };
        Ok(Self(Arc::new(Mutex::new(Some(state)))))
    }

    /// Saves a line that was skipped, and tells the user why.
    pub fn add(&self, line: &[u8], why: &Failure) -> io::Result<()> {
        let Some(state) = &mut *self.lock() else { return Ok(()) };
        state.count += 1;
        note(&format!("skipped {}", why.summary()));
        state.file.write_all(&[line, b"\n"].concat()).map_err(never_quiet)
    }

    pub fn count(&self) -> u64 {
        self.lock().as_ref().map_or(0, |state| state.count)
    }

    pub fn commit(self) -> Result<()> {
        let Some(State { path, mut file, count }) = self.lock().take() else { return Ok(()) };
        file.flush().map_err(never_quiet)?;
        file.into_parts().0.commit()?;
        match count {
            0 => {}
            1 => note(&format!("1 bad line is in {}", path.display())),
            _ => note(&format!("{count} bad lines are in {}", path.display())),
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A closed pipe ends a command with success, which is wrong here: the result is not written yet.
fn never_quiet(error: io::Error) -> io::Error {
    io::Error::other(error.to_string())
}
