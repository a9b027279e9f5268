//! `jsonreel.items`: the matches of a query in inputs of any size, as Python objects.

mod finder;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use jsonreel::Cursor;
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::{PyTraverseError, PyVisit};

use self::finder::{Finder, Search, Step};
use crate::error::{Error, OrRaise, engine_exception, exception, refusal, with_refusal};
use crate::input::Input;
use crate::interpreter::{Begun, Lease, lock, reading};
use crate::loads::compile;
use crate::objects::{self, Object, Unbuilt};
use crate::rejects::{Rejects, Skipped};
use crate::source::compile_filter;

const NO_GOOD_LINE: &str = "every line is bad, so there are no items";
const SPANS_LINES: &str = "this is part of a value that spans lines";

/// An iterator over matches. It lets go of its inputs at the end or at an error.
#[pyclass(module = "jsonreel._native")]
pub struct Items {
    /// The lock only makes this `Sync`.
    run: Mutex<Begun<Run>>,
    inbox: Inbox,
    /// After Ctrl-C, a quiet end would pass for that of the input.
    was_interrupted: bool,
}

struct Run {
    /// The current one comes first. Each says whether it is live.
    inputs: VecDeque<(jsonreel_arrow::Input, bool)>,
    finished_inputs: usize,
    /// Those of the current input, once it is open.
    finder: Option<Finder>,
    search: Search,
    decimal: bool,
    skipped: Option<Skipped>,
    /// Whether the last thing read was a bad line that an element of an array would follow.
    is_in_skipped_array: bool,
    has_matched: bool,
    /// Whether a finished input has had a value that the query or the filter may have passed over.
    has_searched: bool,
    has_skipped: bool,
    _lease: Lease,
}

#[pymethods]
impl Items {
    /// Without inputs it reads what `_feed` is given, and stops whenever it needs more.
    #[new]
    #[pyo3(signature = (
        inputs, query, *, r#where=None, decimal=false, lenient=false, threads=None, rejects=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
    fn new(
        py: Python,
        inputs: Option<Vec<Input>>,
        query: &str,
        r#where: Option<&str>,
        decimal: bool,
        lenient: bool,
        threads: Option<usize>,
        rejects: Option<Bound<PyAny>>,
    ) -> PyResult<Self> {
        let read = inputs.iter().flatten().flat_map(|input| &input.paths);
        let skipped = rejects.map(|given| Rejects::new(given, read)).transpose()?.map(Skipped::new);
        let (query, threads) = (compile(py, query)?, threads.unwrap_or(0));
        let filter = r#where.map(|text| compile_filter(py, text)).transpose()?;
        let search = Search { query, filter, threads, lenient, skips_bad_lines: skipped.is_some() };
        let (lease, inbox) = (Lease::new(), Inbox::default());
        let inputs = match inputs {
            Some(inputs) => {
                inputs.iter().map(|input| (input.lend(&lease), input.is_pipe)).collect()
            }
            None => VecDeque::from([(inbox.clone().into_input(), true)]),
        };
        let run = Run {
            inputs,
            finished_inputs: 0,
            finder: None,
            search,
            decimal,
            skipped,
            is_in_skipped_array: false,
            has_matched: false,
            has_searched: false,
            has_skipped: false,
            _lease: lease,
        };
        Ok(Self { run: Mutex::new(Begun::new(run)), inbox, was_interrupted: false })
    }

    /// Adds the next bytes, once the iterator has stopped. `None` ends the input.
    fn _feed(&mut self, bytes: Option<PyBackedBytes>) {
        let has_opened = self.begun().work.as_ref().is_some_and(|run| run.finder.is_some());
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
        if self.was_interrupted {
            return Err(PyRuntimeError::new_err("the loop was interrupted; start a new one"));
        }
        next_item(py, self.begun()).inspect_err(|raised| {
            self.was_interrupted = !raised.is_instance_of::<PyException>(py);
            self.close();
        })
    }

    /// Ends the loop, and lets go of its inputs and threads.
    fn close(&mut self) {
        let begun = self.begun();
        if begun.check_process().is_ok() {
            begun.work = None;
        }
    }

    /// The function for rejects is often a method of the object that holds this iterator.
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        let begun = lock(&self.run);
        visit.call(begun.work.as_ref().and_then(|run| run.skipped.as_ref()?.function()))
    }
}

impl Items {
    fn begun(&mut self) -> &mut Begun<Run> {
        self.run.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An object is made only when it is asked for, in the memory that the last one has just left.
#[inline]
fn next_item<'py>(py: Python<'py>, begun: &mut Begun<Run>) -> PyResult<Option<Object<'py>>> {
    let mut must_wait = false;
    loop {
        if must_wait {
            begun.check_process()?;
            // A loop in C, such as that of `list`, runs no signal handler by itself.
            py.check_signals()?;
        }
        let Some(run) = &mut begun.work else { return Ok(None) };
        let step = match &mut run.finder {
            Some(finder) if must_wait => reading(py, || finder.wait())?,
            Some(finder) => finder.ready(),
            None if !must_wait => Step::NeedsInput,
            None if !run.inputs.is_empty() => run.open(py)?,
            None => return begun.work.take().map(|run| run.finish(py)).transpose().map(|_| None),
        };
        must_wait = matches!(step, Step::NeedsInput);
        let after_array_line = !must_wait
            && !matches!(step, Step::WouldBlock)
            && mem::take(&mut run.is_in_skipped_array);
        match step {
            Step::Match(value, shift) if after_array_line && value.is_empty().unwrap_or(true) => {
                skip_element(py, run.skipped.as_ref(), run.finished_inputs, value, shift)?;
            }
            Step::Match(value, shift) => {
                run.has_matched = true;
                let built = objects::build(py, value, run.decimal);
                return built.map(Some).map_err(|unbuilt| run.refusal(py, unbuilt, shift));
            }
            Step::Fault(error) => {
                begun.check_process()?;
                begun.work.as_mut().map(|run| run.skip_or_raise(py, error)).transpose()?;
            }
            Step::Dropped | Step::NeedsInput => {}
            Step::WouldBlock => return Ok(None),
            Step::End => run.end_input(),
        }
    }
}

/// The last element of an indented array is a valid line, but belongs with the bad ones around it.
#[cold]
fn skip_element(
    py: Python,
    skipped: Option<&Skipped>,
    input: usize,
    element: Cursor,
    shift: i64,
) -> PyResult<()> {
    let (line, at) = (element.source().as_bytes(), element.span().start.wrapping_add_signed(shift));
    let raised = Error::new_err(format!("{SPANS_LINES} at byte {at}"));
    raised.value(py).setattr("message", SPANS_LINES)?;
    raised.value(py).setattr("offset", at)?;
    raised.value(py).setattr("bad_line", line)?;
    skipped.map_or(Ok(()), |lines| lines.add(line, (Some(input), Some(at)), |_| raised).or_raise())
}

impl Run {
    fn source(&self) -> Option<&str> {
        self.inputs.front()?.0.name()
    }

    fn open(&mut self, py: Python) -> PyResult<Step<'static>> {
        let ((input, is_live), search) = (&self.inputs[0], &self.search);
        let would_block = |cause: &io::Error| cause.kind() == io::ErrorKind::WouldBlock;
        match reading(py, || Finder::new(input, *is_live, search))? {
            Ok(finder) => self.finder = Some(finder),
            Err(error) if error.io_error().is_some_and(would_block) => return Ok(Step::WouldBlock),
            Err(error) => return Err(exception(py, &error.in_input(None, self.source()))),
        }
        Ok(Step::NeedsInput)
    }

    #[cold]
    fn end_input(&mut self) {
        let is_selective = !self.search.takes_whole_values() || self.search.filter.is_some();
        let has_searched = self.finder.take().is_some_and(Finder::has_searched);
        self.has_searched |= is_selective && has_searched;
        self.inputs.pop_front();
        self.finished_inputs += 1;
    }

    /// Saves the rejects. If they are all the input, a quiet end would pass for an empty input.
    #[cold]
    fn finish(self, py: Python) -> PyResult<()> {
        self.skipped.map_or(Ok(()), |skipped| skipped.finish(py))?;
        if self.has_matched || self.has_searched || !self.has_skipped {
            return Ok(());
        }
        let raised = Error::new_err(NO_GOOD_LINE);
        raised.value(py).setattr("kind", "NoRows")?;
        raised.value(py).setattr("message", NO_GOOD_LINE)?;
        Err(raised)
    }

    #[cold]
    fn skip_or_raise(&mut self, py: Python, error: jsonreel::Error) -> PyResult<()> {
        let Some((line, skipped)) = error.bad_line().zip(self.skipped.as_ref()) else {
            let may_be_lines = self.skipped.is_none() && self.is_bad_line(py, &error)?;
            return Err(engine_exception(py, error, self.source(), may_be_lines));
        };
        self.has_skipped = true;
        let awaits_element = matches!(line.bytes.trim_ascii_end(), [.., b'[' | b',']);
        self.is_in_skipped_array = awaits_element && self.search.takes_whole_values();
        let place = (Some(self.finished_inputs), Some(error.offset()));
        let raised = |py: Python| engine_exception(py, error.clone(), self.source(), false);
        skipped.add(&line.bytes, place, raised).or_raise()
    }

    /// Whether rejects would get past `error`. The start of a live input cannot be read again.
    fn is_bad_line(&self, py: Python, error: &jsonreel::Error) -> PyResult<bool> {
        let ((input, is_live), search) = (&self.inputs[0], &self.search);
        if !error.is_syntax() || error.line() == 1 && error.column() > 1 {
            return Ok(false);
        }
        if *is_live {
            return Ok(search.takes_whole_values() && (self.has_matched || error.line() == 1));
        }
        Ok(reading(py, || search.finds_lines(input))?.unwrap_or(false))
    }

    #[cold]
    fn refusal(&self, py: Python, Unbuilt { cause, number_at }: Unbuilt, shift: i64) -> PyErr {
        let Some(at) = number_at.map(|at| at.wrapping_add_signed(shift)) else { return cause };
        let source = self.source().map(|name| format!("{name}: ")).unwrap_or_default();
        let raised = Error::new_err(format!("{source}{} at byte {at}", refusal(&cause)));
        with_refusal(py, raised, cause, self.source(), at)
    }
}

/// The bytes that `_feed` was given. Past them, a read would block.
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
