//! Inputs and options, and the passes that read them.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_schema::Field;
use jsonreel_arrow::{ClockChanges, ErrorKind, ReadOptions, Sample};
use jsonreel_io::{FileFormat, Output, check_name, is_stream, would_overwrite};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Error, OrRaise, exception, file_exception};
use crate::format::{Format, extract_format, extract_type};
use crate::input::Input;
use crate::interpreter::{Lease, Signals, call, call_back, reading};

/// Inputs, and how to read them as one table.
#[pyclass(frozen, module = "jsonreel._native")]
#[derive(Clone)]
pub struct Source {
    inputs: Vec<Input>,
    pub options: ReadOptions,
    rejects: Option<Arc<Rejects>>,
    /// The user chose neither a sample nor a schema, and no input would have to be held in memory.
    may_sniff_all: bool,
}

/// What becomes of skipped lines.
enum Rejects {
    File(PathBuf),
    /// It hears of each once, however many times a scan is read.
    Function {
        report: Py<PyAny>,
        /// The input and offset of the furthest line reported.
        last: Mutex<(Option<usize>, Option<u64>)>,
    },
}

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (
        inputs, *, schema=None, types=None, columns=None, rows=None, limit=None, sample=None,
        threads=None, rejects=None, earlier_hour=false,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
    fn new(
        inputs: Vec<Input>,
        schema: Option<&Bound<PyAny>>,
        types: Option<&Bound<PyDict>>,
        columns: Option<Vec<String>>,
        rows: Option<&str>,
        limit: Option<u64>,
        sample: Option<&Bound<PyAny>>,
        threads: Option<usize>,
        rejects: Option<Bound<PyAny>>,
        earlier_hour: bool,
    ) -> PyResult<Self> {
        let may_sniff_all = sample.or(schema).is_none() && !inputs.iter().any(|i| i.is_pipe);
        let types = types.into_iter().flatten();
        let types = types.map(|(path, stated)| Ok((path.extract()?, extract_type(&stated)?)));
        let sample = sample.map(|rows| rows.to_string().parse()).transpose().or_raise()?;
        let options = ReadOptions {
            schema: schema.map(extract_format).transpose()?,
            types: types.collect::<PyResult<_>>()?,
            columns,
            rows: rows.map(str::parse).transpose().or_raise()?,
            limit,
            sample,
            threads: threads.unwrap_or(0),
            clock_changes: if earlier_hour { ClockChanges::Earlier } else { ClockChanges::Refuse },
            ..ReadOptions::default()
        };
        let saved_format = schema.and_then(|path| path.extract::<PathBuf>().ok());
        let read = inputs.iter().flat_map(|input| &input.paths).chain(&saved_format);
        let rejects = rejects.map(|rejects| Rejects::new(rejects, read)).transpose()?;
        Ok(Self { inputs, options, rejects: rejects.map(Arc::new), may_sniff_all })
    }

    pub fn sniff(&self, py: Python) -> PyResult<Format> {
        let (mut source, pass) = self.start();
        pass.run(py, || source.sniff()).map(Format)
    }

    /// The sample's mergeable state, as JSON.
    fn infer(&self, py: Python) -> PyResult<String> {
        let (mut source, pass) = self.start();
        Ok(pass.run(py, || source.infer())?.to_json())
    }
}

impl Source {
    /// A source to read once, inside [`Pass::run`].
    pub fn start(&self) -> (jsonreel_arrow::Source, Pass) {
        let (rejects, lease) = (self.rejects.clone(), Lease::new());
        let pass = Pass { signalled: Arc::default(), rejects, saved: Arc::default(), lease };
        let inputs = self.inputs.iter().map(|input| input.lend(&pass.lease));
        let (signalled, mut signals) = (pass.signalled.clone(), Signals::new());
        let mut source = self.options.source(inputs).on_progress(move |_| {
            let Err(raised) = signals.check_if_due() else { return ControlFlow::Continue(()) };
            *lock(&signalled) = Some(raised);
            ControlFlow::Break(())
        });
        if let Some(rejects) = self.rejects.clone() {
            let saved = pass.saved.clone();
            source = source.skip_bad_lines(move |error| rejects.add(&error, &mut lock(&saved)));
        }
        (source, pass)
    }

    /// The format for batches that cannot be taken back. A column with no value in the default
    /// sample would refuse its first one, so all the rows decide.
    pub fn settle(&self, py: Python) -> PyResult<jsonreel_arrow::Format> {
        let Format(sampled) = self.sniff(py)?;
        let is_null = |field: &&Field| field.data_type().is_null();
        if !(self.may_sniff_all && sampled.schema().flattened_fields().iter().any(is_null)) {
            return Ok(sampled);
        }
        let (source, pass) = self.start();
        match pass.run(py, || source.sample(Sample::All).sniff()) {
            // Reading meets the fault again, after the rows before it.
            Err(fault) if fault.is_instance_of::<Error>(py) => Ok(sampled),
            outcome => outcome,
        }
    }

    pub fn reserved(&self) -> Reserved {
        let several = if self.inputs.len() > 1 { &self.inputs[..] } else { &[] };
        let inputs = several.iter().flat_map(|input| &input.paths).cloned().collect();
        match self.rejects.as_deref() {
            Some(Rejects::File(path)) => Reserved { inputs, rejects: Some(path.clone()) },
            _ => Reserved { inputs, rejects: None },
        }
    }
}

/// The files that a source's rows may not be written over.
pub struct Reserved {
    /// The inputs, if there are several: the next run would read the rows twice.
    inputs: Vec<PathBuf>,
    rejects: Option<PathBuf>,
}

impl Reserved {
    /// Forgets the descriptors, whose numbers other files get once the inputs are closed.
    pub fn by_name(mut self) -> Self {
        self.inputs.retain(|path| !is_stream(path));
        self
    }

    pub fn check(&self, output: &Path) -> PyResult<()> {
        refuse_among(output, &self.rejects, "takes the rejects, so it cannot also take the rows")?;
        let reason = "is one of several inputs, so it cannot also take their rows";
        refuse_among(output, &self.inputs, reason)
    }
}

fn refuse_among<'a>(
    output: &Path,
    others: impl IntoIterator<Item = &'a PathBuf>,
    reason: &str,
) -> PyResult<()> {
    if others.into_iter().any(|other| would_overwrite(output, other)) {
        return Err(PyValueError::new_err(format!("{} {reason}", output.display())));
    }
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Rejects {
    fn new<'a>(given: Bound<PyAny>, read: impl Iterator<Item = &'a PathBuf>) -> PyResult<Self> {
        if given.is_callable() {
            return Ok(Self::Function { report: given.unbind(), last: Mutex::default() });
        }
        let path: PathBuf = given.extract()?;
        refuse_among(&path, read, "is an input, so it cannot also take the rejects")?;
        check_name(&path, FileFormat::Ndjson).or_raise()?;
        Ok(Self::File(path))
    }

    fn add(&self, error: &jsonreel_arrow::Error, saved: &mut Option<Output>) -> io::Result<()> {
        match self {
            Self::File(path) => {
                let line = [error.bad_line().unwrap_or_default(), b"\n"].concat();
                let written =
                    draft(path, saved).and_then(|file| saved.insert(file).write_all(&line));
                written.map_err(|error| io::Error::other(file_exception(&error, path)))
            }
            Self::Function { report, last } => {
                let place = (error.input_index(), error.offset());
                let mut last = lock(last);
                if place > *last {
                    call_back(|py| call(report.bind(py), (exception(py, error),)).map(drop))?;
                    *last = place;
                }
                Ok(())
            }
        }
    }
}

/// What Python holds during one pass over a source.
pub struct Pass {
    /// What a signal handler raised.
    signalled: Arc<Mutex<Option<io::Error>>>,
    rejects: Option<Arc<Rejects>>,
    /// The lines skipped so far, once there is one.
    saved: Arc<Mutex<Option<Output>>>,
    lease: Lease,
}

impl Pass {
    /// Does `work` without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> jsonreel_arrow::Result<T> + Send,
    ) -> PyResult<T> {
        reading(py, work)?.or_else(|error| match lock(&self.signalled).take() {
            Some(raised) if error.kind() == ErrorKind::Interrupted => Err(raised).or_raise(),
            _ => Err(exception(py, &error)),
        })
    }

    /// Replaces the file of rejects, now that every row has been read.
    pub fn finish(self, py: Python) -> PyResult<()> {
        let Some(Rejects::File(path)) = self.rejects.as_deref() else { return Ok(()) };
        py.detach(|| draft(path, &mut lock(&self.saved))?.commit())
            .map_err(|error| file_exception(&error, path))
    }
}

/// Takes the unfinished file of rejects, or starts it.
fn draft(path: &Path, saved: &mut Option<Output>) -> io::Result<Output> {
    saved.take().map_or_else(|| Output::create(path), Ok)
}
