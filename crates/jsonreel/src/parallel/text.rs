//! Validating and laying out a source of any shape, on several threads.

use std::io::{Read, Write};
use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::thread;

use super::pieces::{Flow, Job, Leader, Piece, Pieces, Setup};
use super::supply::Supply;
use crate::document::Cursor;
use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;
use crate::stream::PushParser;
use crate::tape::{Fragment, Level};
use crate::threads::pool::Spawner;
use crate::write::{Formatter, Style};

/// A string of which more than this has arrived is written as it comes.
const LONG_STRING: usize = 64 << 10;

/// How much of an unfinished top-level value is held back, in case it has a fault.
const HELD: usize = 1 << 20;

/// Indentation can multiply the size of a piece. Past this much, the rest of it waits.
const MOST_OUTPUT: usize = 8 << 20;

/// Checks all of `source` on [several threads](Options::threads), in constant memory.
///
/// ```
/// use jsonreel::{Options, parallel};
///
/// let error = parallel::validate(&b"[1,\n 2,]"[..], Options::new().threads(0)).unwrap_err();
/// assert_eq!((error.line(), error.column()), (2, 4));
/// ```
///
/// # Errors
///
/// That of [`StreamReader::finish`](crate::StreamReader::finish), and if bad lines are to be
/// skipped.
pub fn validate<'a, R: Read>(source: impl Into<Supply<'a, R>>, options: Options) -> Result<()> {
    check_options(options)?;
    let source = source.into();
    thread::scope(|scope| {
        let setup = Setup::new(Spawner::scoped(scope), source, options);
        let mut pieces = Pieces::new(setup, Validating, ());
        std::iter::from_fn(|| pieces.next()).find_map(|outcome| outcome.fault).map_or(Ok(()), Err)
    })
}

/// Writes all of `source` in a style, with a line feed after each top-level value. It runs on
/// [several threads](Options::threads), in constant memory. `out` needs no buffer, and is flushed.
///
/// ```
/// use jsonreel::{Options, parallel, write::Style};
///
/// let mut out = Vec::new();
/// parallel::format(&b"[ 1.50, { } ]"[..], Options::new().threads(0), Style::MINIFIED, &mut out)?;
/// assert_eq!(out, b"[1.50,{}]\n");
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// As [`validate`]. The values before a fault have then been written, and nothing of the one that
/// it is in, unless that had passed 1 MiB. It is then cut off at the fault.
/// An error of `out` has no position.
pub fn format<'a, R: Read>(
    source: impl Into<Supply<'a, R>>,
    options: Options,
    style: Style,
    mut out: impl Write,
) -> Result<()> {
    check_options(options)?;
    let (source, spare_texts) = (source.into(), &Mutex::new(Vec::new()));
    thread::scope(|scope| {
        let job = Formatting { style, output: Output::default(), spare_texts };
        let pen = Pen { formatter: Formatter::new(style), is_in_string: false };
        let mut pieces = Pieces::new(Setup::new(Spawner::scoped(scope), source, options), job, pen);
        // What has not been written of the unfinished value, and how much that has in all.
        let (mut held, mut unfinished) = (Vec::new(), 0_usize);
        while let Some(outcome) = pieces.next() {
            let Output { mut text, whole } = outcome.output;
            unfinished = if whole > 0 { 0 } else { unfinished }.saturating_add(text.len() - whole);
            let ready = if unfinished > HELD { text.len() } else { whole };
            if ready > 0 {
                out.write_all(&held)?;
                out.write_all(&text[..ready])?;
                held.clear();
            }
            held.extend_from_slice(&text[ready..]);
            text.clear();
            spare_texts.lock().unwrap_or_else(PoisonError::into_inner).push(text);
            if outcome.is_pause || outcome.fault.is_some() {
                out.flush()?;
            }
            outcome.fault.map_or(Ok(()), Err)?;
        }
        Ok(out.flush()?)
    })
}

fn check_options(options: Options) -> Result<()> {
    if !options.skip_bad_lines {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Misuse, "skip_bad_lines would do nothing here");
    Err(error.hinting("remove it, or use Records"))
}

#[derive(Clone)]
struct Validating;

impl Job for Validating {
    type State = ();
    type Output = ();
    type Skipped = ();

    fn take(&mut self, parser: &mut PushParser, (): &mut ()) -> Result<Flow> {
        Ok(if parser.finish()?.is_ready() { Flow::Done } else { Flow::NeedsInput })
    }

    fn skip(&mut self, leader: &mut Leader<()>, piece: &mut Piece<'_>) -> Option<()> {
        leader.confirm(self, piece)?;
        let guess = piece.guess.as_ref()?;
        leader.parser.feed(&guess.outline());
        _ = leader.parser.finish().expect("an outline is valid");
        leader.skip_to(piece, guess.fragment.span().end);
        Some(())
    }

    fn take_skipped(&mut self, _: &Piece<'_>, (): ()) {}

    fn end_piece(&mut self) {}
}

#[derive(Clone, Default)]
struct Output {
    text: Vec<u8>,
    /// The length of the text up to the end of its last top-level value.
    whole: usize,
}

impl Output {
    #[inline]
    fn end_value_at_top_level(&mut self, formatter: &Formatter) {
        if formatter.depth() == 0 {
            self.text.push(b'\n');
            self.whole = self.text.len();
        }
    }

    fn lay_out(&mut self, fragment: &Fragment<'_>, formatter: &mut Formatter) {
        for (index, section) in fragment.sections().iter().enumerate() {
            if section.closer == Level::TOP {
                for value in fragment.values(index) {
                    formatter.value(&mut self.text, Cursor(value));
                    self.end_value_at_top_level(formatter);
                }
                formatter.entries(&mut self.text, fragment.open_entries());
            } else {
                formatter.entries(&mut self.text, fragment.entries(index));
                self.end_value_at_top_level(formatter);
            }
        }
    }
}

/// Where the leader's output stands.
struct Pen {
    formatter: Formatter,
    is_in_string: bool,
}

impl Pen {
    /// Lays out what `parser` has ready, until the text is `most` bytes long.
    fn copy(&mut self, parser: &mut PushParser, output: &mut Output, most: usize) -> Result<Flow> {
        while output.text.len() < most {
            if self.is_in_string {
                let Poll::Ready(portion) = parser.next_string_portion()? else {
                    return Ok(Flow::NeedsInput);
                };
                self.is_in_string = portion.is_some();
                self.formatter.string_portion(&mut output.text, portion);
            } else {
                match self.formatter.copy_ready(&mut output.text, parser)? {
                    Poll::Ready(true) => {}
                    Poll::Ready(false) => return Ok(Flow::Done),
                    Poll::Pending if parser.unfinished_string_len() > Some(LONG_STRING) => {
                        self.is_in_string = true;
                    }
                    Poll::Pending => return Ok(Flow::NeedsInput),
                }
            }
            if !self.is_in_string {
                output.end_value_at_top_level(&self.formatter);
            }
        }
        Ok(Flow::IsBehind)
    }
}

#[derive(Clone)]
struct Formatting<'a> {
    style: Style,
    output: Output,
    spare_texts: &'a Mutex<Vec<Vec<u8>>>,
}

impl Job for Formatting<'_> {
    type State = Pen;
    type Output = Output;
    /// The formatter as it stood before the guess.
    type Skipped = Formatter;

    fn take(&mut self, parser: &mut PushParser, pen: &mut Pen) -> Result<Flow> {
        pen.copy(parser, &mut self.output, MOST_OUTPUT).inspect_err(|_| {
            // How much of a string has been written depends on the reads. With this, it does not.
            if let Some(portion) = parser.string_before_fault() {
                pen.formatter.string_portion(&mut self.output.text, Some(portion));
            }
        })
    }

    fn skip(&mut self, leader: &mut Leader<Pen>, piece: &mut Piece<'_>) -> Option<Formatter> {
        leader.confirm(self, piece)?;
        let (guess, formatter) = (piece.guess.as_ref()?, &leader.state.formatter);
        let height = guess.fragment.sections().iter().map(|section| section.height).max()?;
        let indentation = (formatter.depth() + height).saturating_mul(self.style.indent_len());
        if indentation.saturating_mul(guess.fragment.word_count()) > MOST_OUTPUT {
            return None;
        }
        let formatter = formatter.clone();
        leader.parser.feed(&guess.outline());
        let (pen, discarded) = (&mut leader.state, &mut Output::default());
        pen.copy(&mut leader.parser, discarded, usize::MAX).expect("an outline is valid");
        leader.skip_to(piece, guess.fragment.span().end);
        Some(formatter)
    }

    fn take_skipped(&mut self, piece: &Piece<'_>, mut formatter: Formatter) {
        piece.guess.iter().for_each(|guess| self.output.lay_out(&guess.fragment, &mut formatter));
    }

    fn end_piece(&mut self) -> Output {
        let spare = self.spare_texts.lock().unwrap_or_else(PoisonError::into_inner).pop();
        std::mem::replace(&mut self.output, Output { text: spare.unwrap_or_default(), whole: 0 })
    }
}
