//! Inputs and options, and the passes that read them.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use arrow_schema::Field;
use jsonreel::Filter;
use jsonreel_arrow::{ClockChanges, ErrorKind, ReadOptions, Sample};
use jsonreel_io::is_stream;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Error, OrRaise, compiled, exception};
use crate::format::{Format, extract_format, extract_type};
use crate::input::Input;
use crate::interpreter::{Lease, Signals, lock, reading};
use crate::rejects::{Rejects, Skipped, refuse_among};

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

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (
        inputs, *, schema=None, types=None, columns=None, rows=None, r#where=None, limit=None,
        sample=None, threads=None, rejects=None, lenient=false, salvage=false, header=false,
        key_column=None, file_column=None, earlier_hour=false,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
    fn new(
        py: Python,
        inputs: Vec<Input>,
        schema: Option<&Bound<PyAny>>,
        types: Option<&Bound<PyDict>>,
        mut columns: Option<Vec<String>>,
        rows: Option<&str>,
        r#where: Option<&str>,
        limit: Option<u64>,
        sample: Option<&Bound<PyAny>>,
        threads: Option<usize>,
        rejects: Option<Bound<PyAny>>,
        lenient: bool,
        salvage: bool,
        header: bool,
        key_column: Option<String>,
        file_column: Option<String>,
        earlier_hour: bool,
    ) -> PyResult<Self> {
        let may_sniff_all = sample.or(schema).is_none() && !inputs.iter().any(|i| i.is_pipe);
        let types = types.into_iter().flatten();
        let types = types.map(|(path, stated)| Ok((path.extract()?, extract_type(&stated)?)));
        let sample = sample.map(|rows| rows.to_string().parse()).transpose().or_raise()?;
        let filter = r#where.map(|text| compile_filter(py, text));
        // A column that was asked for by its own option need not be listed too.
        if let Some((names, name)) = columns.as_mut().zip(file_column.as_ref())
            && !names.contains(name)
        {
            names.insert(0, name.clone());
        }
        let options = ReadOptions {
            schema: schema.map(extract_format).transpose()?,
            types: types.collect::<PyResult<_>>()?,
            columns,
            rows: rows.map(str::parse).transpose().or_raise()?,
            filter: filter.transpose()?,
            limit,
            sample,
            threads: threads.unwrap_or(0),
            lenient,
            salvage,
            header,
            key_column,
            file_column,
            clock_changes: if earlier_hour { ClockChanges::Earlier } else { ClockChanges::Refuse },
        };
        let saved_format = schema.and_then(|path| path.extract::<PathBuf>().ok());
        let read = inputs.iter().flat_map(|input| &input.paths).chain(&saved_format);
        let rejects = rejects.map(|rejects| Rejects::new(rejects, read)).transpose()?;
        Ok(Self { inputs, options, rejects, may_sniff_all })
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
        let skipped = self.rejects.clone().map(Skipped::new);
        let pass = Pass { signalled: Arc::default(), skipped, lease: Lease::new() };
        let inputs = self.inputs.iter().map(|input| input.lend(&pass.lease));
        let (signalled, mut signals) = (pass.signalled.clone(), Signals::new());
        let mut source = self.options.source(inputs).on_progress(move |_| {
            let Err(raised) = signals.check_if_due() else { return ControlFlow::Continue(()) };
            *lock(&signalled) = Some(raised);
            ControlFlow::Break(())
        });
        if let Some(skipped) = pass.skipped.clone() {
            source = source.skip_bad_lines(move |error| {
                let (line, place) = (error.bad_line(), (error.input_index(), error.offset()));
                skipped.add(line.unwrap_or_default(), place, |py| exception(py, &error))
            });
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

pub fn compile_filter(py: Python, text: &str) -> PyResult<Filter> {
    compiled(py, Filter::parse(text), text, Filter::warning)
}

/// The keys of a row that a filter names.
#[pyfunction]
pub fn filter_keys(py: Python, text: &str) -> PyResult<Vec<String>> {
    let filter = compile_filter(py, text)?;
    Ok(filter.keys().into_iter().flatten().map(str::to_owned).collect())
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

/// What Python holds during one pass over a source.
pub struct Pass {
    /// What a signal handler raised.
    signalled: Arc<Mutex<Option<io::Error>>>,
    skipped: Option<Skipped>,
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
            _ => {
                let is_due = |lines: &Skipped| error.is_lack_of_rows() && lines.has_draft();
                self.skipped.clone().filter(is_due).map_or(Ok(()), |lines| lines.finish(py))?;
                Err(exception(py, &error))
            }
        })
    }

    /// Replaces the file of rejects, now that every row has been read.
    pub fn finish(self, py: Python) -> PyResult<()> {
        self.skipped.map_or(Ok(()), |skipped| skipped.finish(py))
    }
}
