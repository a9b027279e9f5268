//! Running the engine over an input that is all in memory.

use crate::document::Document;
use crate::engine::{BATCH_WORDS, Engine, Fault, MAX_LEN, Output, Problem, SINK};
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::memory;
use crate::options::{Framing, Options};
use crate::position::{BOM, Position};
use crate::stream::StreamReader;

/// Checks that `input` is one JSON value, in constant memory and with no limit on size.
///
/// ```
/// assert!(jsonreel::validate(b"[1, 2]").is_ok());
/// assert!(jsonreel::validate(b"[1, 2").is_err());
/// ```
///
/// # Errors
///
/// The fault that [`Document::parse`] would report.
pub fn validate(input: &[u8]) -> Result<()> {
    Parser::once(Options::new()).validate(input)
}

#[derive(Clone, Copy, PartialEq)]
enum Tape {
    Keep,
    Discard,
}

/// A parser that keeps its buffers, and so stops allocating once it is warm.
///
/// ```
/// let mut parser = jsonreel::Parser::new();
/// let mut total = 0;
/// for message in [r#"{"n": 1}"#, r#"{"n": 2}"#] {
///     total += parser.parse(message.as_bytes())?.root().get("n")?.as_u32()?;
/// }
/// assert_eq!(total, 3);
/// # Ok::<(), jsonreel::Error>(())
/// ```
pub struct Parser {
    options: Options,
    is_reused: bool,
    engine: Option<Box<Engine>>,
    words: Vec<u64>,
    strings: Vec<u8>,
    /// What was taken from a reader.
    #[cfg(feature = "serde")]
    text: Vec<u8>,
}

impl Parser {
    /// A parser with the default options. It allocates nothing until it is used.
    pub const fn new() -> Self {
        Parser::with_options(Options::new())
    }

    /// A parser with these options.
    pub const fn with_options(options: Options) -> Self {
        Parser {
            options,
            is_reused: true,
            engine: None,
            words: Vec::new(),
            strings: Vec::new(),
            #[cfg(feature = "serde")]
            text: Vec::new(),
        }
    }

    /// A parser for one input.
    #[inline]
    pub(crate) fn once(options: Options) -> Self {
        Parser { is_reused: false, ..Parser::with_options(options) }
    }

    /// Parses `input` into a document that borrows it and this parser.
    ///
    /// # Errors
    ///
    /// As [`Document::parse`]. The parser is still usable.
    #[inline]
    pub fn parse<'a>(&'a mut self, input: &'a [u8]) -> Result<Document<'a>> {
        self.run(input, Tape::Keep)?;
        Ok(Document::new(input, &self.words[..], &self.strings[..]))
    }

    /// Checks `input` as [`validate`] does, with this parser's options.
    ///
    /// # Errors
    ///
    /// As [`validate`].
    pub fn validate(&mut self, input: &[u8]) -> Result<()> {
        if input.len() <= MAX_LEN {
            return self.run(input, Tape::Discard);
        }
        let Options { kernel, max_depth, .. } = self.options;
        StreamReader::with_options(input, Options { kernel, max_depth, ..Options::new() }).finish()
    }

    /// Frees the buffers, as after one huge document.
    pub fn release_memory(&mut self) {
        *self = Parser::with_options(self.options);
    }

    /// Lends `work` empty buffers, and an engine that stands at offset `start`.
    #[inline(always)]
    fn with_engine(
        &mut self,
        start: usize,
        work: impl FnOnce(&mut Engine, Output<'_>) -> Result<()>,
    ) -> Result<()> {
        let Parser { options, is_reused, engine, words, strings, .. } = self;
        // An engine is too large to move for each small input, so one for a single input stays here.
        let mut only_now;
        let engine = match engine {
            Some(engine) => &mut **engine,
            None => {
                let kernel = Kernel::token_for(options.kernel)?;
                if *is_reused {
                    let engine =
                        engine.insert(Box::new(Engine::new(kernel, options, Framing::Single)));
                    engine.keep_scratch();
                    engine
                } else {
                    only_now = Engine::new(kernel, options, Framing::Single);
                    &mut only_now
                }
            }
        };
        engine.restart_at(start);
        words.clear();
        strings.clear();
        work(engine, Output { words, strings })
    }

    fn run(&mut self, input: &[u8], tape: Tape) -> Result<()> {
        let start = mark_len(input);
        self.with_engine(start, |engine, Output { words, strings }| {
            check_len(input)?;
            if tape == Tape::Discard {
                words.push(SINK);
            }
            let explain = |fault| explain(fault, input);
            while engine.scanned() < input.len() {
                if tape == Tape::Discard {
                    engine.forget_words(Output { words, strings }, usize::MAX);
                    engine.forget_open_string(strings);
                } else if engine.scanned() > start {
                    memory::reserve_by_progress(words, BATCH_WORDS, engine.scanned(), input.len());
                    memory::reserve_by_progress(strings, 0, engine.scanned(), input.len());
                }
                engine.advance(input, Output { words, strings }).map_err(explain)?;
            }
            engine.finish(input, Output { words, strings }).map_err(explain)
        })
    }

    /// Parses all of `reader` as it arrives, so that a fault stops the reading.
    #[cfg(feature = "serde")]
    pub(crate) fn parse_reader(&mut self, reader: &mut dyn std::io::Read) -> Result<Document<'_>> {
        use std::io::Read;
        const STEP: usize = 64 << 10;
        let mut read_more = |text: &mut Vec<u8>| {
            (&mut *reader).take(STEP as u64).read_to_end(text).map(|count| count == STEP)
        };
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        text.reserve(1 << 10);
        let mut has_more = read_more(&mut text)?;
        self.with_engine(mark_len(&text), |engine, Output { words, strings }| {
            loop {
                while engine.scanned() < text.len() {
                    let outcome = engine.advance(&text, Output { words, strings });
                    outcome.map_err(|fault| explain(fault, &text))?;
                }
                if !has_more {
                    let outcome = engine.finish(&text, Output { words, strings });
                    return outcome.map_err(|fault| explain(fault, &text));
                }
                memory::make_room(&mut text, STEP);
                memory::make_room(words, BATCH_WORDS);
                has_more = read_more(&mut text)?;
                check_len(&text)?;
            }
        })?;
        self.text = text;
        Ok(Document::new(&self.text[..], &self.words[..], &self.strings[..]))
    }
}

/// The length of the byte order mark that `input` starts with, or 0.
#[inline]
fn mark_len(input: &[u8]) -> usize {
    if input.starts_with(BOM) { BOM.len() } else { 0 }
}

#[inline]
fn check_len(input: &[u8]) -> Result<()> {
    if input.len() > MAX_LEN {
        return Err(explain(Fault::new(Problem::TooLarge, 0), input));
    }
    Ok(())
}

#[cold]
fn explain(fault: Fault, input: &[u8]) -> Error {
    fault.to_error(input, Position::START.after(&input[..fault.offset]))
}

impl Default for Parser {
    fn default() -> Self {
        Parser::new()
    }
}

impl std::fmt::Debug for Parser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parser").field("options", &self.options).finish_non_exhaustive()
    }
}

impl<'a> Document<'a> {
    /// Parses and validates all of `input`, which is borrowed, needs no padding and is not changed.
    ///
    /// To parse many documents, a [`Parser`] saves the allocations.
    ///
    /// # Errors
    ///
    /// The earliest fault, if `input` is not one JSON value in UTF-8, nests deeper than 1,024
    /// levels or is larger than 4 GiB.
    #[inline]
    pub fn parse(input: &'a [u8]) -> Result<Self> {
        Document::parse_with(input, Options::new())
    }

    /// [`parse`](Self::parse) with options.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse), and if the options force a kernel that cannot run here.
    #[inline]
    pub fn parse_with(input: &'a [u8], options: Options) -> Result<Self> {
        let mut parser = Parser::once(options);
        parser.run(input, Tape::Keep)?;
        Ok(Document::new(input, parser.words, parser.strings))
    }
}

impl Document<'static> {
    /// Parses `input` into a document that owns it, without a copy.
    ///
    /// ```
    /// let doc = jsonreel::Document::from_vec(b"[1, 2]".to_vec())?;
    /// let len = std::thread::spawn(move || doc.root().len()).join().unwrap()?;
    /// assert_eq!(len, 2);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse).
    pub fn from_vec(input: Vec<u8>) -> Result<Self> {
        let Document { words, strings, .. } = Document::parse(&input)?;
        let (words, strings) = (words.into_owned(), strings.into_owned());
        Ok(Document::new(input, words, strings))
    }
}

impl std::str::FromStr for Document<'static> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Document::from_vec(text.into())
    }
}
