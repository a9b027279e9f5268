//! `jsonreel.items`: the matches of a query in inputs of any size, as Python objects.

mod matches;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use self::matches::{Matches, Search, Step};
use crate::error::{Error, OrRaise, engine_exception, exception, refusal, with_refusal};
use crate::input::Input;
use crate::interpreter::{Begun, Lease, lock, reading};
use crate::loads::compile;
use crate::objects::{self, Object, Unbuilt};
use crate::rejects::{Rejects, Skipped};

/// An iterator over matches. It lets go of its inputs at the end or at an error.
#[pyclass(module = "jsonreel._native")]
pub struct Items {
    /// The lock only makes this `Sync`.
    pass: Mutex<Begun<Pass>>,
    inbox: Inbox,
}

struct Pass {
    /// The current one comes first. Each says whether it is live.
    inputs: VecDeque<(jsonreel_arrow::Input, bool)>,
    finished_inputs: usize,
    /// Those of the current input, once it is open.
    matches: Option<Matches>,
    search: Search,
    decimal: bool,
    skipped: Option<Skipped>,
    _lease: Lease,
}

#[pymethods]
impl Items {
    /// Without inputs it reads what `feed` is given, and stops whenever it needs more.
    #[new]
    #[pyo3(signature = (inputs, query, *, decimal=false, lenient=false, threads=None, rejects=None))]
    fn new(
        py: Python,
        inputs: Option<Vec<Input>>,
        query: &str,
        decimal: bool,
        lenient: bool,
        threads: Option<usize>,
        rejects: Option<Bound<PyAny>>,
    ) -> PyResult<Self> {
        let read = inputs.iter().flatten().flat_map(|input| &input.paths);
        let skipped = rejects.map(|given| Rejects::new(given, read)).transpose()?.map(Skipped::new);
        let (query, threads) = (compile(py, query)?, threads.unwrap_or(0));
        let search = Search { query, threads, lenient, skips_bad_lines: skipped.is_some() };
        let (lease, inbox) = (Lease::new(), Inbox::default());
        let inputs = match inputs {
            Some(inputs) => {
                inputs.iter().map(|input| (input.lend(&lease), input.is_pipe)).collect()
            }
            None => VecDeque::from([(inbox.clone().into_input(), true)]),
        };
        let (matches, _lease) = (None, lease);
        let pass = Pass { inputs, finished_inputs: 0, matches, search, decimal, skipped, _lease };
        Ok(Self { pass: Mutex::new(Begun::new(pass)), inbox })
    }

    /// Adds the next bytes, once the iterator has stopped. `None` ends the input.
    fn feed(&mut self, bytes: Option<PyBackedBytes>) {
        let has_opened = self.begun().work.as_ref().is_some_and(|pass| pass.matches.is_some());
        let mut arrived = lock(&self.inbox.0);
        if has_opened {
            arrived.bytes = io::Cursor::default();
        }
        arrived.has_ended = bytes.is_none();
        arrived.bytes.get_mut().extend_from_slice(bytes.as_deref().unwrap_or_default());
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let begun = self.begun();
        next_item(py, begun).inspect_err(|_| {
            if begun.check_process().is_ok() {
                begun.work = None;
            }
        })
    }
}

impl Items {
    fn begun(&mut self) -> &mut Begun<Pass> {
        self.pass.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An object is made only when it is asked for, in the memory that the last one has just left.
#[inline]
fn next_item<'py>(py: Python<'py>, begun: &mut Begun<Pass>) -> PyResult<Option<Object<'py>>> {
    let mut must_wait = false;
    loop {
        if must_wait {
            begun.check_process()?;
            // A loop in C, such as that of `list`, runs no signal handler by itself.
            py.check_signals()?;
        }
        let Some(pass) = &mut begun.work else { return Ok(None) };
        let step = match &mut pass.matches {
            Some(matches) if must_wait => reading(py, || matches.wait())?,
            Some(matches) => matches.ready(),
            None if !must_wait => Step::NeedsInput,
            None if !pass.inputs.is_empty() => pass.open(py)?,
            None => {
                let skipped = begun.work.take().and_then(|pass| pass.skipped);
                return skipped.map_or(Ok(()), |skipped| skipped.finish(py)).map(|()| None);
            }
        };
        must_wait = matches!(step, Step::NeedsInput);
        match step {
            Step::Match(value, shift) => {
                let built = objects::build(py, value, pass.decimal);
                return built.map(Some).map_err(|unbuilt| pass.refusal(py, unbuilt, shift));
            }
            Step::Fault(error) => {
                begun.check_process()?;
                begun.work.as_ref().map(|pass| pass.skip_or_raise(py, error)).transpose()?;
            }
            Step::NeedsInput => {}
            Step::WouldBlock => return Ok(None),
            Step::End => {
                pass.inputs.pop_front();
                (pass.matches, pass.finished_inputs) = (None, pass.finished_inputs + 1);
            }
        }
    }
}

impl Pass {
    fn source(&self) -> Option<&str> {
        self.inputs.front()?.0.name()
    }

    fn open(&mut self, py: Python) -> PyResult<Step<'static>> {
        let ((input, is_live), search) = (&self.inputs[0], &self.search);
        let would_block = |cause: &io::Error| cause.kind() == io::ErrorKind::WouldBlock;
        match reading(py, || Matches::new(input, *is_live, search))? {
            Ok(matches) => self.matches = Some(matches),
            Err(error) if error.io_error().is_some_and(would_block) => return Ok(Step::WouldBlock),
            Err(error) => return Err(exception(py, &error.in_input(None, self.source()))),
        }
        Ok(Step::NeedsInput)
    }

    #[cold]
    fn skip_or_raise(&self, py: Python, error: jsonreel::Error) -> PyResult<()> {
        let may_be_lines =
            error.line() > 1 && self.skipped.is_none() && self.search.takes_whole_values();
        let raised = |py: Python, error| engine_exception(py, error, self.source(), may_be_lines);
        let Some((line, skipped)) = error.bad_line().zip(self.skipped.as_ref()) else {
            return Err(raised(py, error));
        };
        let place = (Some(self.finished_inputs), Some(error.offset()));
        skipped.add(&line.bytes, place, |py| raised(py, error.clone())).or_raise()
    }

    #[cold]
    fn refusal(&self, py: Python, Unbuilt { cause, number_at }: Unbuilt, shift: i64) -> PyErr {
        let Some(at) = number_at.map(|at| at.wrapping_add_signed(shift)) else { return cause };
        let source = self.source().map(|name| format!("{name}: ")).unwrap_or_default();
        let raised = Error::new_err(format!("{source}{} at byte {at}", refusal(&cause)));
        with_refusal(py, raised, cause, self.source(), at)
    }
}

/// The bytes that `feed` was given. Past them, a read would block.
#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<Arrived>>);

#[derive(Default)]
struct Arrived {
    bytes: io::Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Inbox {
    /// Opening starts over, until enough has arrived to tell how the text is packed.
    fn into_input(self) -> jsonreel_arrow::Input {
        jsonreel_arrow::Input::reopenable(move |offset| {
            lock(&self.0).bytes.set_position(offset);
            Ok(Box::new(self.clone()))
        })
    }
}

impl Read for Inbox {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut arrived = lock(&self.0);
        match arrived.bytes.read(buffer)? {
            0 if !arrived.has_ended && !buffer.is_empty() => Err(io::ErrorKind::WouldBlock.into()),
            count => Ok(count),
        }
    }
}
