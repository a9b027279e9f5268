//! Running the engine over one whole value, in memory that is kept for the next.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Read;

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::mender::Mender;
use crate::options::Options;
use crate::position::Position;
use crate::stage1::Input;
use crate::stage2::{Fault, FaultKind};
use crate::tape::{Buffers, Draft, MAX_LEN, Scratch, Tape, Window};

/// The most that a thread's spare workspace holds between calls.
const SPARE_BYTES: usize = 240 << 10;

thread_local! {
    /// Setting up a workspace takes longer than parsing a short message does.
    static SPARE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

pub(crate) struct Workspace {
    /// Absent until it is configured.
    engine: Option<Engine>,
    max_depth: usize,
    is_lenient: bool,
    has_default_options: bool,
    /// The options, if they ask for threads.
    threaded: Option<Options>,
    scratch: Box<Scratch>,
    buffers: Buffers,
    /// For input that comes from a reader, or has to be mended.
    window: Option<Box<Window>>,
}

impl Workspace {
    #[cold]
    pub(super) fn new() -> Box<Self> {
        Box::new(Workspace {
            engine: None,
            max_depth: 0,
            is_lenient: false,
            has_default_options: false,
            threaded: None,
            scratch: Scratch::new(),
            buffers: Buffers::new(),
            window: None,
        })
    }

    /// Lends `work` this thread's spare workspace. A call inside that one, or on a thread that is
    /// ending, finds none and makes its own.
    #[inline(always)]
    pub(crate) fn with_spare<R>(work: impl FnOnce(&mut Workspace) -> R) -> R {
        /// Gives it back on the way out, so that the result is not moved.
        struct Lent(Option<Box<Workspace>>);
        impl Drop for Lent {
            #[inline]
            fn drop(&mut self) {
                if let Some(workspace) = self.0.take() {
                    workspace.keep_as_spare();
                }
            }
        }
        let mut lent = Lent(SPARE.try_with(Cell::take).ok().flatten());
        work(lent.0.get_or_insert_with(Workspace::new))
    }

    /// The same, [configured](Self::configure) with `options`.
    #[inline(always)]
    pub(crate) fn with_options<T>(
        options: Option<&Options>,
        work: impl FnOnce(&mut Workspace) -> Result<T>,
    ) -> Result<T> {
        Workspace::with_spare(|workspace| {
            workspace.configure(options).and_then(|()| work(workspace))
        })
    }

    #[inline]
    fn keep_as_spare(mut self: Box<Self>) {
        let window = self.window.as_ref().map_or(0, |window| window.heap_bytes());
        if window + self.buffers.heap_bytes() > SPARE_BYTES - size_of::<Scratch>() {
            self.release_buffers();
        }
        _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    #[cold]
    fn release_buffers(&mut self) {
        (self.buffers, self.window) = (Buffers::new(), None);
        self.buffers.limit_depth(self.max_depth);
    }

    /// Sets the options of the calls that follow; `None` means the defaults.
    #[inline]
    pub(crate) fn configure(&mut self, options: Option<&Options>) -> Result<()> {
        if options.is_none() && self.has_default_options {
            return Ok(());
        }
        self.reconfigure(options)
    }

    fn reconfigure(&mut self, given: Option<&Options>) -> Result<()> {
        let options = given.unwrap_or(const { &Options::new() });
        options.check_for_document()?;
        self.engine = Some(Engine::new(options)?);
        (self.threaded, self.is_lenient) = (options.threads.map(|_| *options), options.lenient);
        (self.max_depth, self.has_default_options) = (options.max_depth, given.is_none());
        self.buffers.limit_depth(self.max_depth);
        Ok(())
    }

    pub(crate) fn scratch(&mut self) -> &mut Scratch {
        &mut self.scratch
    }

    /// The tape of `input`, in these buffers. Lenient reading takes clean text in place, and on
    /// threads, and reads any other again from a copy.
    #[inline(always)]
    pub(crate) fn parse<'a>(&'a mut self, input: Input<'a>) -> Result<Tape<'a>> {
        check_len(input.bytes())?;
        let (engine, scratch, threaded) =
            (restarted(&mut self.engine), &mut *self.scratch, &self.threaded);
        match self.buffers.borrowed(input, |draft| parse_whole(engine, draft, scratch, threaded)) {
            Ok(tape) => Ok(tape),
            Err(error) if !self.is_lenient => Err(error),
            Err(_) => {
                let window = cleared(&mut self.window, self.max_depth);
                Ok(mended(engine, window, scratch, input.bytes())?.mended_tape())
            }
        }
    }

    /// The tape of `input`, in memory of its own.
    #[inline(always)]
    pub(super) fn parse_owned<'a>(&mut self, input: Cow<'a, [u8]>) -> Result<Tape<'a>> {
        check_len(&input)?;
        if self.is_lenient {
            return self.parse_owned_leniently(input);
        }
        let (engine, scratch, threaded) =
            (restarted(&mut self.engine), &mut *self.scratch, &self.threaded);
        self.buffers.owned(input, |draft| parse_whole(engine, draft, scratch, threaded))
    }

    #[inline(never)]
    fn parse_owned_leniently<'a>(&mut self, input: Cow<'a, [u8]>) -> Result<Tape<'a>> {
        let (engine, scratch, threaded) =
            (restarted(&mut self.engine), &mut *self.scratch, &self.threaded);
        let strict =
            self.buffers.owned(input.clone(), |d| parse_whole(engine, d, scratch, threaded));
        strict.or_else(|_| {
            let window = cleared(&mut self.window, self.max_depth);
            Ok(mended(engine, window, scratch, &input)?.mended_tape().into_owned())
        })
    }

    pub(super) fn validate(&mut self, mut input: &[u8]) -> Result<()> {
        let verdict = (input.len() <= MAX_LEN).then(|| self.validate_in_place(input));
        match verdict {
            Some(verdict) if verdict.is_ok() || !self.is_lenient => verdict,
            _ => self.read(&mut input, Keep::Nothing).map(drop),
        }
    }

    fn validate_in_place(&mut self, input: &[u8]) -> Result<()> {
        let (engine, scratch) = (restarted(&mut self.engine), &mut *self.scratch);
        self.buffers.discarding(input, |draft| {
            if engine.try_short(draft, scratch) {
                return Ok(false);
            }
            let outcome = match engine.advance(draft, scratch) {
                Ok(()) if draft.has_unread_input() => return Ok(true),
                Ok(()) => engine.finish(draft, scratch),
                Err(fault) => Err(fault),
            };
            outcome.map(|()| false).map_err(|fault| explain(fault, input))
        })
    }

    /// Parses all of `reader` as it arrives, so that a fault stops the reading.
    pub(crate) fn read(&mut self, reader: &mut dyn Read, keep: Keep) -> Result<&mut Window> {
        if let Some(options) = &self.threaded
            && keep != Keep::Nothing
        {
            options.check_for_stream()?;
        }
        let engine = restarted(&mut self.engine);
        let window = cleared(&mut self.window, self.max_depth);
        read_all(engine, self.is_lenient, window, &mut self.scratch, reader, keep)?;
        Ok(window)
    }
}

/// The engine stays in its place, because a copy stalls the parse of a short message.
#[inline(always)]
fn restarted(engine: &mut Option<Engine>) -> &mut Engine {
    let engine = engine.as_mut().expect("a workspace is configured before it parses");
    engine.restart();
    engine
}

#[inline(never)]
fn cleared(window: &mut Option<Box<Window>>, max_depth: usize) -> &mut Window {
    let window = window.get_or_insert_with(|| Box::new(Window::new(Position::START, 0)));
    window.clear();
    window.limit_depth(max_depth);
    window
}

#[cold]
#[inline(never)]
fn mended<'w>(
    engine: &mut Engine,
    window: &'w mut Window,
    scratch: &mut Scratch,
    mut input: &[u8],
) -> Result<&'w mut Window> {
    engine.restart();
    read_all(engine, true, window, scratch, &mut input, Keep::All)?;
    Ok(window)
}

fn read_all(
    engine: &mut Engine,
    is_lenient: bool,
    window: &mut Window,
    scratch: &mut Scratch,
    reader: &mut dyn Read,
    keep: Keep,
) -> Result<()> {
    let mut mender = Mender::new(is_lenient, false);
    loop {
        let has_ended = window.fill_from(reader)? == 0;
        if !window.pass_bom(has_ended) {
            continue;
        }
        check_len(window.input())?;
        loop {
            let is_dry = !mender.can_advance(window);
            if is_dry && !has_ended {
                break;
            }
            let outcome = mender.step(engine, window, scratch, window.filled(), is_dry);
            outcome.map_err(|f| f.to_error(window.input(), window.count_from_start(f.offset)))?;
            if is_dry {
                return Ok(());
            }
        }
        if keep == Keep::Nothing {
            window.drop_all();
        }
    }
}

/// What [`Workspace::read`] leaves in its window.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    All,
    Nothing,
}

#[inline(always)]
fn parse_whole(
    engine: &mut Engine,
    draft: &mut Draft<'_>,
    scratch: &mut Scratch,
    threaded: &Option<Options>,
) -> Result<()> {
    if engine.try_short(draft, scratch) {
        Ok(())
    } else {
        parse_batches(engine, draft, scratch, threaded)
    }
}

#[inline(never)]
fn parse_batches(
    engine: &mut Engine,
    draft: &mut Draft<'_>,
    scratch: &mut Scratch,
    threaded: &Option<Options>,
) -> Result<()> {
    let input = draft.input();
    let explain = |fault| explain(fault, input);
    if let Some(options) = threaded {
        crate::threads::document::advance(engine, draft, scratch, options).map_err(explain)?;
    }
    engine.advance(draft, scratch).map_err(explain)?;
    while draft.has_unread_input() {
        draft.reserve_by_progress();
        engine.advance(draft, scratch).map_err(explain)?;
    }
    engine.finish(draft, scratch).map_err(explain)
}

#[inline]
fn check_len(input: &[u8]) -> Result<()> {
    if input.len() > MAX_LEN {
        return Err(explain(Fault::new(FaultKind::TooLarge, 0), input));
    }
    Ok(())
}

#[cold]
fn explain(fault: Fault, input: &[u8]) -> Error {
    fault.to_error(input, Position::START.after(&input[..fault.offset]))
}
