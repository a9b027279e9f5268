//! `jsonreel.items`: the matches of a query in inputs of any size, as Python objects.

mod matches;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::vec;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use self::matches::{Found, Matches, Search};
use crate::error::{Error, OrRaise, engine_exception, exception, refusal, with_refusal};
use crate::input::Input;
use crate::interpreter::{Begun, Lease, lock, reading};
use crate::loads::compile;
use crate::objects::{self, Object, Unbuilt};
use crate::rejects::{Rejects, Skipped};

/// An iterator over matches. It lets go of its inputs at the end or at an error.
#[pyclass(module = "jsonreel._native")]
pub struct Items {
    /// An object is made only when it is asked for, in memory that the last one has just left.
    ready: vec::IntoIter<Found>,
    /// The lock only makes this `Sync`.
    pass: Mutex<Begun<Pass>>,
    source: Option<String>,
    decimal: bool,
    inbox: Inbox,
}

struct Pass {
    /// The current one comes first. Each says whether it is live.
    inputs: VecDeque<(jsonreel_arrow::Input, bool)>,
    finished_inputs: usize,
    matches: Option<Matches>,
    search: Search,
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
        let pass =
            Pass { inputs, finished_inputs: 0, matches: None, search, skipped, _lease: lease };
        let pass = Mutex::new(Begun::new(pass));
        Ok(Self { ready: Default::default(), pass, source: None, decimal, inbox })
    }

    /// Adds the next bytes, once the iterator has stopped. `None` ends the input.
    fn feed(&mut self, bytes: Option<PyBackedBytes>) -> PyResult<()> {
        let has_opened = self.pass()?.as_ref().is_some_and(|pass| pass.matches.is_some());
        let mut arrived = lock(&self.inbox.0);
        if has_opened {
            arrived.bytes = io::Cursor::default();
        }
        arrived.has_ended = bytes.is_none();
        arrived.bytes.get_mut().extend_from_slice(bytes.as_deref().unwrap_or_default());
        Ok(())
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.next_item(py).inspect_err(|_| {
            self.ready = Default::default();
            _ = self.pass().map(Option::take);
        })
    }
}

impl Items {
    fn pass(&mut self) -> PyResult<&mut Option<Pass>> {
        self.pass.get_mut().unwrap_or_else(PoisonError::into_inner).get()
    }

    #[inline]
    fn next_item<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        loop {
            match self.ready.next() {
                Some(Ok((value, start))) => {
                    let built = objects::build(py, value.root(), self.decimal);
                    return built.map(Some).map_err(|unbuilt| self.refuse(py, unbuilt, start));
                }
                Some(Err(error)) => self.skip_or_raise(py, error)?,
                None if self.refill(py)? => {}
                None => return Ok(None),
            }
        }
    }

    /// Gets the next piece or goes on to the next input, and says whether it could.
    fn refill(&mut self, py: Python) -> PyResult<bool> {
        // A loop in C, such as that of `list`, runs no signal handler by itself.
        py.check_signals()?;
        let Some(pass) = self.pass()? else { return Ok(false) };
        let Some((input, _)) = pass.inputs.front() else {
            let skipped = self.pass()?.take().and_then(|pass| pass.skipped);
            return skipped.map_or(Ok(()), |skipped| skipped.finish(py)).map(|()| false);
        };
        let source = input.name().map(str::to_owned);
        match reading(py, || pass.next_piece())? {
            Ok(Poll::Ready(piece)) => (self.ready, self.source) = (piece.into_iter(), source),
            Ok(Poll::Pending) => return Ok(false),
            Err(error) => return Err(exception(py, &error.in_input(None, source.as_deref()))),
        }
        Ok(true)
    }

    #[cold]
    fn skip_or_raise(&mut self, py: Python, error: jsonreel::Error) -> PyResult<()> {
        let source = self.source.clone();
        let may_be_lines = error.line() > 1
            && self
                .pass()?
                .as_ref()
                .is_some_and(|pass| pass.skipped.is_none() && pass.search.takes_whole_values());
        let raised =
            |py: Python, error| engine_exception(py, error, source.as_deref(), may_be_lines);
        let (Some(line), Some(Pass { skipped: Some(skipped), finished_inputs, .. })) =
            (error.bad_line(), self.pass()?)
        else {
            return Err(raised(py, error));
        };
        let place = (Some(*finished_inputs), Some(error.offset()));
        skipped.add(&line.bytes, place, |py| raised(py, error.clone())).or_raise()
    }

    #[cold]
    fn refuse(&self, py: Python, Unbuilt { cause, number_at }: Unbuilt, start: u64) -> PyErr {
        let Some(at) = number_at.map(|inside| start + inside) else { return cause };
        let source = self.source.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let raised = Error::new_err(format!("{source}{} at byte {at}", refusal(&cause)));
        with_refusal(py, raised, cause, self.source.as_deref(), at)
    }
}

impl Pass {
    /// The next piece of the current input. An empty one ends it.
    fn next_piece(&mut self) -> jsonreel_arrow::Result<Poll<Vec<Found>>> {
        let would_block = |cause: &io::Error| cause.kind() == io::ErrorKind::WouldBlock;
        let matches = match &mut self.matches {
            Some(matches) => matches,
            None => match Matches::new(&self.inputs[0].0, self.inputs[0].1, &self.search) {
                Err(error) if error.io_error().is_some_and(would_block) => {
                    return Ok(Poll::Pending);
                }
                opened => self.matches.insert(opened?),
            },
        };
        Ok(matches.next_piece().map(|piece| {
            piece.unwrap_or_else(|| {
                self.inputs.pop_front();
                (self.matches, self.finished_inputs) = (None, self.finished_inputs + 1);
                Vec::new()
            })
        }))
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
