//! What becomes of the lines that are skipped.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jsonreel_io::{FileFormat, Output, check_name, would_overwrite};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{OrRaise, file_exception};
use crate::interpreter::{call, call_back, lock};

/// A line's input and offset.
type Place = (Option<usize>, Option<u64>);

pub enum Rejects {
    File(PathBuf),
    /// It hears of each line once, however many times a scan is read.
    Function {
        report: Py<PyAny>,
        furthest: Mutex<Place>,
    },
}

impl Rejects {
    pub fn new<'a>(
        given: Bound<PyAny>,
        read: impl Iterator<Item = &'a PathBuf>,
    ) -> PyResult<Arc<Self>> {
        if given.is_callable() {
            return Ok(Self::Function { report: given.unbind(), furthest: Mutex::default() }.into());
        }
        let path: PathBuf = given.extract()?;
        refuse_among(&path, read, "is an input, so it cannot also take the rejects")?;
        check_name(&path, FileFormat::Ndjson).or_raise()?;
        Ok(Self::File(path).into())
    }
}

/// The lines that one pass skips.
#[derive(Clone)]
pub struct Skipped {
    rejects: Arc<Rejects>,
    /// The unfinished file, once it has a line.
    draft: Arc<Mutex<Option<Output>>>,
}

impl Skipped {
    pub fn new(rejects: Arc<Rejects>) -> Self {
        Self { rejects, draft: Arc::default() }
    }

    pub fn function(&self) -> Option<&Py<PyAny>> {
        if let Rejects::Function { report, .. } = &*self.rejects { Some(report) } else { None }
    }

    pub fn add(
        &self,
        line: &[u8],
        place: Place,
        exception: impl FnOnce(Python) -> PyErr,
    ) -> io::Result<()> {
        match &*self.rejects {
            Rejects::File(path) => {
                let line = [line, b"\n"].concat();
                let written = self
                    .take_draft(path)
                    .and_then(|file| lock(&self.draft).insert(file).write_all(&line));
                written.map_err(|error| io::Error::other(file_exception(&error, path)))
            }
            Rejects::Function { report, furthest } => {
                let mut furthest = lock(furthest);
                if place > *furthest {
                    call_back(|py| call(report.bind(py), (exception(py),)).map(drop))?;
                    *furthest = place;
                }
                Ok(())
            }
        }
    }

    pub fn has_draft(&self) -> bool {
        lock(&self.draft).is_some()
    }

    /// Replaces the file of rejects, now that all the input has been read.
    pub fn finish(self, py: Python) -> PyResult<()> {
        let Rejects::File(path) = &*self.rejects else { return Ok(()) };
        py.detach(|| self.take_draft(path)?.commit()).map_err(|error| file_exception(&error, path))
    }

    fn take_draft(&self, path: &Path) -> io::Result<Output> {
        lock(&self.draft).take().map_or_else(|| Output::create(path), Ok)
    }
}

pub fn refuse_among<'a>(
    output: &Path,
    others: impl IntoIterator<Item = &'a PathBuf>,
    reason: &str,
) -> PyResult<()> {
    if others.into_iter().any(|other| would_overwrite(output, other)) {
        return Err(PyValueError::new_err(format!("{} {reason}", output.display())));
    }
    Ok(())
}
