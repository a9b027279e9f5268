//! The text of an input: reading it, showing the progress, and finding it again after a fault.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use jsonreel::parallel::{Stretch, Supply};
use jsonreel::{Error, Options, Position};
use jsonreel_io::{Counted, FileFormat, Text, without_padding};

use super::comments::Comments;
use crate::arguments::{Framing, Parsing};
use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::mishap::SIGHT;
use crate::pipe::Pipe;
use crate::progress::Progress;
use crate::terminal::note;

/// No pipe or decompressor keeps more threads busy.
const MOST_STREAM_THREADS: usize = 8;

/// After waiting this long for a pipe, in all, what has arrived is dealt with.
const PATIENCE: Duration = Duration::from_millis(5);
/// How long an error waits for the text after its fault, in all.
const EXCERPT_PATIENCE: Duration = Duration::from_millis(100);

pub struct Source {
    pub options: Options,
    /// Whether its name or an option says that it has one value a line.
    pub is_lines: bool,
    pub threads: usize,
    pub input: Input,
    /// Whether a value may go on in the next line, though nobody has said that any does.
    pub is_any_sequence: bool,
    /// The search for comments, if it matters whether there are any.
    comments: Option<Comments>,
    text: Origin,
    /// The last of the text, unless that is a plain file, which can be read again.
    recent: Option<Recent>,
    patience: Duration,
    has_ended: bool,
    stored_bytes_read: Arc<AtomicU64>,
    progress: Progress,
}

enum Origin {
    File(Text),
    Pipe(Pipe),
}

impl Origin {
    fn read_within(&mut self, buffer: &mut [u8], time: Duration) -> io::Result<Option<usize>> {
        match self {
            Self::File(text) => text.read(buffer).map(Some),
            Self::Pipe(pipe) => pipe.read_within(buffer, time),
        }
    }
}

impl Source {
    /// Opens `input`, in the `usual` framing unless an option asks for another.
    pub fn open(input: &Input, parsing: &Parsing, usual: Framing, salvages: bool) -> Result<Self> {
        let stated = parsing.framing.or(parsing.rejects.as_ref().map(|_| Framing::Lines));
        let options = Options::new()
            .framing(match stated.unwrap_or(usual) {
                Framing::Single => jsonreel::Framing::Single,
                Framing::Lines => jsonreel::Framing::Lines,
                Framing::Multiple => jsonreel::Framing::Multiple,
            })
            .max_depth(parsing.max_depth)
            .lenient(parsing.lenient || input.path().is_some_and(jsonreel_io::is_jsonc))
            .skip_bad_lines(parsing.rejects.is_some());
        let (stored_bytes_read, threads) = (Arc::default(), parsing.threads.count());
        let counter = Arc::clone(&stored_bytes_read);
        let open = || match input.file() {
            Some(file) if salvages => {
                Ok(Origin::File(Text::of_file(file, counter)?.without_padding()))
            }
            Some(file) => Text::of_file(file, counter).map(Origin::File),
            None => {
                let text = jsonreel_io::text(Counted(input.stored()?, counter))?;
                Pipe::start(if salvages { without_padding(text) } else { text }).map(Origin::Pipe)
            }
        };
        let text = open().map_err(|error| input.blame(error))?;
        let is_plain = matches!(text, Origin::File(Text::Plain(_)));
        let threads = if is_plain { threads } else { threads.min(MOST_STREAM_THREADS) };
        // Each thread may have two pieces of 256 KiB in hand when a fault is found.
        let remembered = (2 * threads + 10) << 18;
        Ok(Self {
            options,
            is_lines: stated.map_or(is_named_lines(input), |stated| stated == Framing::Lines),
            is_any_sequence: stated.is_none() && usual == Framing::Multiple,
            comments: None,
            threads,
            input: input.clone(),
            text,
            recent: (!is_plain).then(|| Recent::new(remembered)),
            patience: PATIENCE,
            has_ended: false,
            stored_bytes_read,
            progress: Progress::start(),
        })
    }

    /// Runs a job of [`jsonreel::parallel`] over the text.
    pub fn run(
        &mut self,
        job: impl FnOnce(Supply<'static, &mut Self>, Options) -> jsonreel::Result<()>,
    ) -> Result<()> {
        let options = self.options.threads(self.threads);
        // Only an error of the output has no position.
        job(self.supply(), options).map_err(|error| match error.position() {
            Some(_) => self.blame(error),
            None => error.into(),
        })
    }

    /// The text, for threads. Each reads its own pieces of a plain file.
    pub fn supply(&mut self) -> Supply<'static, &mut Self> {
        Supply::new(self, |source, len| {
            let (Origin::File(text), None) = (&mut source.text, &source.comments) else {
                return None;
            };
            let stretch = text.split_off(len)?;
            source.show_progress();
            Some(Stretch::Unread(stretch))
        })
    }

    fn show_progress(&mut self) {
        let stored = self.stored_bytes_read.load(Ordering::Relaxed);
        self.progress.update("reading", stored, self.input.size());
    }

    /// Looks out for comments, unless the user has agreed to lose them.
    pub fn watch_for_comments(&mut self, parsing: &Parsing) {
        let is_lenient = self.options == self.options.lenient(true);
        let is_agreed = if self.input.is_replaced { parsing.force } else { parsing.lenient };
        self.comments = (is_lenient && !is_agreed).then_some(Comments::NoneYet);
    }

    /// After the last read: refuses to lose comments for good, or else says that they are left out.
    pub fn check_comments(&self) -> Result<()> {
        if self.comments != Some(Comments::Found) {
            return Ok(());
        }
        if self.input.is_replaced {
            let failure = Failure::bad_data("rewriting it would lose its comments")
                .with_hint("write to another file, or add --force");
            return Err(self.input.blame(failure));
        }
        note(&format!("the comments of {} are left out", self.input));
        Ok(())
    }

    /// Marks an error as this input's, with an excerpt.
    pub fn blame(&mut self, error: Error) -> Failure {
        let Some(position) = error.position() else { return self.input.blame(error) };
        let recent = self.surroundings(position);
        let is_doubtful = self.is_any_sequence && (error.is_syntax() || error.is_eof());
        let failure = self.input.blame(error);
        let failure =
            if is_doubtful { failure.or_cut_line(&recent, self.options) } else { failure };
        failure.quoting(&recent)
    }

    fn surroundings(&mut self, position: Position) -> Recent {
        let Some(mut recent) = self.recent.take() else {
            return self.input.surroundings(position.offset);
        };
        let (deadline, mut more) = (Instant::now() + EXCERPT_PATIENCE, vec![0; 16 << 10]);
        while recent.span().end < position.offset + SIGHT
            && !self.has_ended
            && let Some(time) = deadline.checked_duration_since(Instant::now())
            && let Ok(Some(count @ 1..)) = self.text.read_within(&mut more, time)
        {
            recent.push(&more[..count]);
        }
        recent
    }
}

pub fn is_named_lines(input: &Input) -> bool {
    input.format() == Some(FileFormat::Ndjson)
}

/// Before it waits for a slow pipe it fails with `Interrupted`, once.
impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let started = Instant::now();
        let Some(read) = self.text.read_within(buffer, self.patience).transpose() else {
            self.patience = Duration::MAX;
            return Err(io::ErrorKind::Interrupted.into());
        };
        self.patience = self.patience.saturating_sub(started.elapsed()).min(PATIENCE);
        let count = *read.as_ref().unwrap_or(&0);
        self.recent.iter_mut().for_each(|recent| recent.push(&buffer[..count]));
        self.comments.iter_mut().for_each(|comments| comments.search(&buffer[..count]));
        self.has_ended |= count == 0;
        self.show_progress();
        read
    }
}
