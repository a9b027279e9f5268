//! Inputs and options, from which any number of passes can be started.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use jsonreel_arrow::{ColumnType, ErrorKind, Framing, Sample};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{OrRaise, call_back, exception};
use crate::format::{Format, extract_format, extract_type};
use crate::input::Input;
use crate::lease::Lease;
use crate::table::Table;

/// Taking the GIL from a busy thread costs 5 ms, ten times as long as decoding a batch.
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(100);

/// Inputs, and how to read them as one table.
#[pyclass(frozen, module = "jsonreel._native")]
#[derive(Clone)]
pub struct Source {
    inputs: Vec<Input>,
    format: Option<jsonreel_arrow::Format>,
    types: Vec<(String, ColumnType)>,
    columns: Option<Vec<String>>,
    framing: Option<Framing>,
    limit: Option<u64>,
    sample: Sample,
    threads: usize,
    rejects: Option<Arc<Rejects>>,
}

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (
        inputs, *, schema=None, types=None, columns=None, rows=None, limit=None, sample=None,
        threads=None, rejects=None,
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
        rejects: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let types = types.into_iter().flatten();
        let types = types.map(|(path, stated)| Ok((path.extract()?, extract_type(&stated)?)));
        let sample = sample.map(|rows| rows.to_string().parse()).transpose().or_raise()?;
        Ok(Self {
            inputs,
            format: schema.map(extract_format).transpose()?,
            types: types.collect::<PyResult<_>>()?,
            columns,
            framing: rows.map(str::parse).transpose().or_raise()?,
            limit,
            sample: sample.unwrap_or_default(),
            threads: threads.unwrap_or(0),
            rejects: rejects.map(|report| Arc::new(Rejects { report, last: Mutex::default() })),
        })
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

    fn read_table(&self, py: Python) -> PyResult<Table> {
        let (source, pass) = self.start();
        pass.run(py, || source.read_table()).map(Table)
    }
}

impl Source {
    pub fn with_format(&self, format: jsonreel_arrow::Format) -> Self {
        Self { format: Some(format), ..self.clone() }
    }

    /// A source to read once, inside [`Pass::run`].
    pub fn start(&self) -> (jsonreel_arrow::Source, Pass) {
        let pass = Pass { signalled: Arc::default(), lease: Lease::new() };
        let inputs = self.inputs.iter().map(|input| input.lend(&pass.lease));
        let mut source = jsonreel_arrow::Source::from_inputs(inputs)
            .sample(self.sample)
            .threads(self.threads)
            .on_progress(pass.signal_checker());
        if let Some(format) = &self.format {
            // Lines and arrays are told apart by their first byte, so one schema serves both.
            if !matches!(format.framing(), Framing::Pointer(_)) {
                source = source.detect_framing();
            }
            source = source.format(format.clone());
        }
        if let Some(framing) = &self.framing {
            source = source.framing(framing.clone());
        }
        if let Some(names) = &self.columns {
            source = source.columns(names);
        }
        for (path, column_type) in &self.types {
            source = source.column_type(path, column_type.clone());
        }
        if let Some(rows) = self.limit {
            source = source.limit(rows);
        }
        if let Some(rejects) = self.rejects.clone() {
            source = source.skip_bad_lines(move |error| rejects.add(&error));
        }
        (source, pass)
    }
}

/// What Python holds during one pass over a source.
pub struct Pass {
    /// What a signal handler raised.
    signalled: Arc<OnceLock<PyErr>>,
    lease: Lease,
}

impl Pass {
    /// Does `work` without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> jsonreel_arrow::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(work).map_err(|error| match self.signalled.get() {
            Some(raised) if error.kind() == ErrorKind::Interrupted => raised.clone_ref(py),
            _ => exception(py, &error),
        })
    }

    fn signal_checker(&self) -> impl FnMut(jsonreel_arrow::Progress) -> ControlFlow<()> + use<> {
        let (signalled, mut checked) = (self.signalled.clone(), Instant::now());
        move |_| {
            if checked.elapsed() >= BETWEEN_SIGNAL_CHECKS {
                if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
                    signalled.get_or_init(|| raised);
                    return ControlFlow::Break(());
                }
                checked = Instant::now();
            }
            ControlFlow::Continue(())
        }
    }
}

/// Reports each skipped line once, however many times a scan is read.
struct Rejects {
    report: Py<PyAny>,
    /// The input and offset of the furthest line reported.
    last: Mutex<(Option<usize>, Option<u64>)>,
}

impl Rejects {
    fn add(&self, error: &jsonreel_arrow::Error) -> std::io::Result<()> {
        let place = (error.input_index(), error.offset());
        let mut last = self.last.lock();
        if place > *last {
            call_back(|py| self.report.call1(py, (exception(py, error),)).map(drop))?;
            *last = place;
        }
        Ok(())
    }
}
