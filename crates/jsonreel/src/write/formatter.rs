//! Laying out the entries of a tape, in as many pieces as the caller likes.

use std::io;
use std::ops::Range;
use std::task::Poll;

use smallvec::SmallVec;

use super::CHUNK_BYTES;
use super::layout::{Indented, Layout, Minified, Style};
use crate::cursor::Cursor;
use crate::document::Document;
use crate::engine::Appender;
use crate::error::Result;
use crate::stream::{Place, PushParser, StreamReader, poll};
use crate::tape::{Word, tag};

/// Writes a stream or a series of values in one [`Style`], without recursion.
///
/// It puts nothing between top-level values: one has ended when [`depth`](Self::depth) is 0.
///
/// ```
/// use jsonreel::write::{Formatter, Style};
/// use jsonreel::{Framing, Options, StreamReader};
///
/// let input = &b"{ \"a\": [1, 2.0] }\n[ ]\n"[..];
/// let mut reader = StreamReader::with_options(input, Options::new().framing(Framing::Lines));
/// let (mut formatter, mut out) = (Formatter::new(Style::MINIFIED), Vec::new());
/// while formatter.copy_next(&mut out, &mut reader)? {
///     if formatter.depth() == 0 {
///         out.push(b'\n');
///     }
///     // For constant memory, write and clear `out` here whenever it has grown large.
/// }
/// assert_eq!(out, b"{\"a\":[1,2.0]}\n[]\n");
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formatter {
    indented: Option<Indented>,
    nesting: Nesting,
}

#[derive(Clone, Default, Debug)]
struct Nesting {
    place: Place,
    /// Whether the last entry opened a container.
    is_first: bool,
    /// For each open container, the place that follows it.
    outer: SmallVec<[Place; 32]>,
}

impl Formatter {
    /// A formatter at the top level.
    pub fn new(style: Style) -> Self {
        Formatter { indented: style.indented(), nesting: Nesting::default() }
    }

    /// How many containers have been opened and not closed.
    #[inline]
    pub fn depth(&self) -> usize {
        self.nesting.outer.len()
    }

    /// Appends a whole value.
    pub fn value(&mut self, out: &mut Vec<u8>, value: Cursor<'_>) {
        self.entries(out, value.document, words_of(value));
    }

    /// Like [`value`](Self::value), but empties `out` into `writer` whenever it has grown large.
    /// The end of the text stays in `out`.
    ///
    /// # Errors
    ///
    /// The first error of `writer`. The formatter then stands inside the value: make a new one.
    pub fn value_to(
        &mut self,
        out: &mut Vec<u8>,
        value: Cursor<'_>,
        writer: &mut dyn io::Write,
    ) -> io::Result<()> {
        const WORDS_AT_ONCE: usize = 1024;
        let Range { mut start, end } = words_of(value);
        while start < end {
            start = self.entries(out, value.document, start..end.min(start + WORDS_AT_ONCE));
            if out.len() >= CHUNK_BYTES {
                writer.write_all(out)?;
                out.clear();
            }
        }
        Ok(())
    }

    /// Moves the next piece of `reader` to `out`: a whole value if it is small and already parsed,
    /// and otherwise one event. Returns `false` at the end of the input, and after consuming the
    /// closing bracket of a container that this formatter did not open.
    ///
    /// To copy one value, as after [`StreamReader::seek`], call it until the depth is 0 again.
    ///
    /// # Errors
    ///
    /// As [`StreamReader::next_event`].
    #[inline]
    pub fn copy_next<R: io::Read>(
        &mut self,
        out: &mut Vec<u8>,
        reader: &mut StreamReader<R>,
    ) -> Result<bool> {
        let words = reader.drive(PushParser::step_piece)?;
        Ok(self.piece(out, &reader.parser, words))
    }

    /// [`copy_next`](Self::copy_next) for a [`PushParser`], pending when that needs more input.
    ///
    /// # Errors
    ///
    /// As [`PushParser::next_event`].
    #[inline]
    pub fn copy_ready(&mut self, out: &mut Vec<u8>, parser: &mut PushParser) -> Result<Poll<bool>> {
        Ok(poll(parser.step_piece())?.map(|words| self.piece(out, parser, words)))
    }

    #[inline]
    fn piece(&mut self, out: &mut Vec<u8>, from: &PushParser, words: Option<Range<usize>>) -> bool {
        let Some(words) = words else { return false };
        let first = from.value(words.start);
        if self.depth() == 0 && first.word().is_end() {
            return false;
        }
        self.entries(out, first.document, words);
        true
    }

    /// Appends the entries that start within `words`, and returns the index after the last.
    fn entries(&mut self, out: &mut Vec<u8>, tape: &Document<'_>, words: Range<usize>) -> usize {
        match &mut self.indented {
            None => self.nesting.write(&mut Minified, out, tape, words),
            Some(indented) => self.nesting.write(indented, out, tape, words),
        }
    }
}

/// Appends a value at the depth that `layout` has reached.
#[cfg(feature = "serde")]
pub(crate) fn in_layout(out: &mut Vec<u8>, value: Cursor<'_>, layout: &mut impl Layout) {
    Nesting::default().write(layout, out, value.document, words_of(value));
}

fn words_of(value: Cursor<'_>) -> Range<usize> {
    value.index..value.index + value.word().value_width()
}

impl Nesting {
    fn write(
        &mut self,
        layout: &mut impl Layout,
        out: &mut Vec<u8>,
        document: &Document<'_>,
        Range { start: mut index, end }: Range<usize>,
    ) -> usize {
        let out = &mut Appender::new(out);
        let (text, words) = (&*document.text, &document.words[..end]);
        let (mut place, mut is_first) = (self.place, self.is_first);
        while let Some(word) = words.get(index).copied().map(Word) {
            let is_array = matches!(word.tag(), tag::OPEN_ARRAY | tag::ARRAY | tag::ARRAY_END);
            if word.is_end() {
                layout.close(out, if is_array { b']' } else { b'}' }, is_first);
                (place, is_first) = (self.outer.pop().unwrap_or(Place::TopLevel), false);
                index += word.entry_width();
                continue;
            }
            match place {
                Place::TopLevel => {}
                Place::Element => layout.separate(out, is_first),
                Place::Key => {
                    layout.separate(out, is_first);
                    place = Place::MemberValue;
                }
                Place::MemberValue => {
                    layout.colon(out);
                    place = Place::Key;
                }
            }
            is_first = word.is_container();
            if is_first {
                layout.open(out, if is_array { b'[' } else { b'{' });
                self.outer.push(place);
                place = if is_array { Place::Element } else { Place::Key };
            } else if word.is_long() {
                out.copy(text, Cursor { document, index }.local_span());
            } else {
                out.copy(text, word.offset()..word.offset() + word.size());
            }
            index += word.scalar_width();
        }
        (self.place, self.is_first) = (place, is_first);
        index
    }
}
