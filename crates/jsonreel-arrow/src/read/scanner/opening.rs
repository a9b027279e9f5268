//! What the first bytes of a text tell about it.

use std::task::Poll;

use jsonreel::{Document, Event, PushParser};

use super::shaper::row_options;
use crate::note::Layout;
use crate::schema::Framing;

/// The first bytes of a text.
#[derive(Clone, Copy)]
pub(crate) struct Opening<'a>(&'a [u8]);

impl<'a> Opening<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
    }

    /// Each line that is not blank, without its whitespace.
    fn lines(self) -> impl Iterator<Item = Vec<u8>> {
        let marks =
            |line: &[u8]| line.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect();
        self.0.split(|&byte| byte == b'\n').map(marks).filter(|marks: &Vec<u8>| !marks.is_empty())
    }

    pub fn is_blank(self) -> bool {
        self.0.trim_ascii().is_empty()
    }

    /// A first line that opens an array or an object which goes on is not a bad line among lines.
    /// Skipping it would turn the few lines that happen to be whole objects into the table.
    pub fn framing(self) -> Framing {
        match self.lines().next().unwrap_or_default().as_slice() {
            [b'[', b'{' | b'[', ..] | [b'[', .., b','] => Framing::Array,
            // A line of a log, such as `[INFO] ready`, closes its bracket.
            [b'[', rest @ ..] if !rest.contains(&b']') => Framing::Array,
            [b'{'] | [b'{', .., b'{' | b'['] => Framing::Concatenated,
            _ => Framing::Lines,
        }
    }

    /// Whether a line starts as an object does. An array beside it is a bad line, not a row.
    pub fn has_object_line(self) -> bool {
        self.lines().any(|line| line[0] == b'{')
    }

    /// Whether it seems to be lines, with a whole row after the first line.
    pub(super) fn has_later_row(self) -> bool {
        self.framing() == Framing::Lines
            && self.lines().skip(1).any(|line| matches!(line[..], [b'{', .., b'}']))
    }

    /// For a text that starts with an array: whether that holds values, and so is itself a row.
    /// `None` until there is enough of it.
    pub(super) fn starts_with_row(self) -> Option<bool> {
        let mut marks = self.0.iter().filter(|byte| !byte.is_ascii_whitespace());
        Some(marks.next()? == &b'[' && !b"[]{/".contains(marks.next()?))
    }

    /// The layout of the first value, which goes on past these bytes.
    pub(super) fn layout(self) -> Option<Layout> {
        let mut parser = PushParser::with_options(row_options());
        parser.feed(self.0);
        let (mut closers, mut end) = (Vec::new(), 0);
        while let Ok(Poll::Ready(Some(event))) = parser.next_event() {
            match event {
                Event::Key(_) => continue,
                Event::StartArray => closers.push(b']'),
                Event::StartObject => closers.push(b'}'),
                Event::EndArray | Event::EndObject => drop(closers.pop()),
                _ => {}
            }
            end = parser.span().end as usize;
        }
        closers.reverse();
        let closed = [&self.0[..end], &closers].concat();
        Layout::of_start(Document::parse_with(&closed, row_options()).ok()?.root())
    }
}
