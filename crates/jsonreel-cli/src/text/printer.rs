//! Printing values one after another, with a line feed after each.

use std::io::{self, Write};
use std::mem::take;
use std::task::Poll;

use jsonreel::write::{Formatter, Style};
use jsonreel::{Cursor, Event, Kind, Options, Parser, Query, StringPortion, Value};
use jsonreel_arrow::Picker;

use super::paint::Sink;
use super::reader::{Batch, Job, Reader};
use crate::destination::Destination;
use crate::failure::Result;
use crate::terminal;

/// How much of a large value is gathered for one write.
const WRITE_BYTES: usize = 64 << 10;

/// Indentation can multiply the size of a value. So threads lay out none that is longer than this,
/// and no more once they have a page of this size.
const LONGEST_INDENTED: usize = 16 << 10;
const FULL_PAGE: usize = 1 << 20;

/// Large arrays are entered by recursion, to share their elements out. Deeper ones are just copied.
const DEEPEST_ENTERED: usize = 16;

pub struct Printer {
    /// What to print of each value, if not all of it.
    pub query: Option<Query>,
    /// Whether no value may be printed in part.
    pub holds_values: bool,
    pen: Pen,
    sink: Sink,
}

impl Printer {
    /// With `is_raw`, strings that are not inside another value are printed bare. With `columns`,
    /// only those of each value are printed.
    pub fn new(destination: Destination, style: Style, is_raw: bool, columns: &[String]) -> Self {
        let pen = Pen {
            formatter: Formatter::new(style),
            is_indented: style != Style::MINIFIED,
            is_raw,
            is_for_terminal: destination.is_terminal(),
            picker: (!columns.is_empty()).then(|| Picker::new(columns)),
            columns: columns.iter().map(|name| (name.clone(), false)).collect(),
            has_printed: false,
            text: Vec::new(),
        };
        Self { query: None, holds_values: false, pen, sink: Sink::new(destination, !is_raw) }
    }

    pub fn has_printed(&self) -> bool {
        self.pen.has_printed
    }

    /// The columns that no value has had.
    pub fn absent_columns(&self) -> impl Iterator<Item = &str> {
        self.pen.columns.iter().filter(|(_, was_seen)| !was_seen).map(|(name, _)| &**name)
    }

    /// Returns the destination, for the caller to commit.
    pub fn finish(self) -> Result<Destination> {
        self.sink.finish()
    }

    /// Writes the pen's text, if that has at least `least` bytes.
    fn write(&mut self, least: usize) -> io::Result<()> {
        if self.pen.text.len() >= least.max(1) {
            self.sink.write_all(&self.pen.text)?;
            self.pen.text.clear();
        }
        Ok(())
    }

    fn bracket(&mut self, bracket: Event) -> Result<()> {
        self.pen.formatter.event(&mut self.pen.text, bracket)?;
        Ok(self.write(0)?)
    }

    /// Copies a large value on one thread, up to its end or its fault.
    fn copy(&mut self, reader: &mut Reader, kind: Kind) -> Result<()> {
        let copied = match kind {
            Kind::String => self.copy_string(reader),
            _ => self.copy_container(reader),
        };
        if copied.as_ref().is_err_and(|failure| failure.position().is_some())
            && let Some(portion) = reader.parser.string_before_fault()
        {
            self.pen.string_portion(Some(portion));
        }
        copied
    }

    fn copy_container(&mut self, reader: &mut Reader) -> Result<()> {
        let depth = self.pen.formatter.depth();
        loop {
            match self.pen.formatter.copy_ready(&mut self.pen.text, &mut reader.parser) {
                Ok(Poll::Ready(_)) if self.pen.formatter.depth() == depth => return Ok(()),
                Ok(Poll::Ready(_)) => self.write(WRITE_BYTES)?,
                Ok(Poll::Pending) if reader.is_in_long_string() => self.copy_string(reader)?,
                Ok(Poll::Pending) => reader.refill(),
                Err(error) => reader.pass_over(error)?,
            }
        }
    }

    fn copy_string(&mut self, reader: &mut Reader) -> Result<()> {
        let mut is_open = true;
        while is_open {
            is_open = reader.drive(|parser| {
                Ok(parser.next_string_portion()?.map(|portion| {
                    self.pen.string_portion(portion);
                    portion.is_some()
                }))
            })?;
            self.write(WRITE_BYTES)?;
        }
        Ok(())
    }
}

impl Job for Printer {
    type Batch = Page;

    fn batch(&self) -> Page {
        Page { query: self.query.clone(), pen: self.pen.clone(), left: Vec::new() }
    }

    fn accept(&mut self, page: Page) -> Result<()> {
        self.pen.formatter = page.pen.formatter;
        self.pen.has_printed |= page.pen.has_printed;
        for (all, (_, was_seen)) in self.pen.columns.iter_mut().zip(page.pen.columns) {
            all.1 |= was_seen;
        }
        self.sink.write_all(&page.pen.text)?;
        let mut parser = Parser::with_options(Options::new().max_depth(usize::MAX).lenient(true));
        for json in page.left {
            self.pen.value(parser.parse(json.as_bytes())?.root(), Some(&mut self.sink))?;
            self.write(WRITE_BYTES)?;
        }
        Ok(self.write(0)?)
    }

    fn needs_whole_matches(&self) -> bool {
        self.holds_values || self.query.is_some() || self.pen.picker.is_some()
    }

    fn large(&mut self, reader: &mut Reader, kind: Kind) -> Result<()> {
        let copied = match kind {
            Kind::Array if self.pen.formatter.depth() < DEEPEST_ENTERED => {
                reader.pass_bracket().and_then(|()| {
                    self.bracket(Event::StartArray)?;
                    reader.values(self)?;
                    self.bracket(Event::EndArray)
                })
            }
            _ => self.copy(reader, kind),
        };
        let copied = copied.map(|()| self.pen.end_value());
        copied.and(self.write(0).map_err(Into::into))
    }
}

/// Values that are laid out on a thread.
#[derive(Clone)]
pub struct Page {
    query: Option<Query>,
    pen: Pen,
    /// The values after the pen's that are left to the printer, since they may grow too large.
    left: Vec<String>,
}

impl Batch for Page {
    #[inline]
    fn add(&mut self, value: Cursor) -> jsonreel::Result<()> {
        let Self { query, pen, left } = self;
        let mut print = |value: Cursor| {
            let may_swell =
                || value.source().len() > LONGEST_INDENTED || pen.text.len() > FULL_PAGE;
            if !left.is_empty() || pen.is_indented && may_swell() {
                left.push(value.source().to_owned());
                return Ok(());
            }
            pen.value(value, None)
        };
        match query {
            Some(query) => query.matches(value).try_for_each(|found| print(found?)),
            None => print(value),
        }
    }

    fn take(&mut self) -> Self {
        let (text, left) = (take(&mut self.pen.text), take(&mut self.left));
        let pen = Pen { text, ..self.pen.clone() };
        self.pen.text.reserve(pen.text.len() + pen.text.len() / 8);
        Self { query: None, pen, left }
    }

    /// The text stops growing once a value is left, so one sum tells both lengths.
    fn mark(&self) -> usize {
        self.pen.text.len() + self.left.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.left.truncate(mark.saturating_sub(self.pen.text.len()));
        self.pen.text.truncate(mark);
    }
}

/// How values are laid out, and what has come of that.
#[derive(Clone)]
struct Pen {
    formatter: Formatter,
    is_indented: bool,
    is_raw: bool,
    is_for_terminal: bool,
    picker: Option<Picker>,
    /// Each name, and whether a value has had it.
    columns: Vec<(String, bool)>,
    has_printed: bool,
    text: Vec<u8>,
}

impl Pen {
    /// With a `sink`, the text is emptied into that whenever it has grown large.
    #[inline]
    fn value(&mut self, value: Cursor, mut sink: Option<&mut Sink>) -> jsonreel::Result<()> {
        let mut whole = |formatter: &mut Formatter, text: &mut Vec<u8>, value| match &mut sink {
            Some(sink) => formatter.value_to(text, value, sink),
            None => {
                formatter.value(text, value);
                Ok(())
            }
        };
        if let Some(picker) = &self.picker {
            self.formatter.event(&mut self.text, Event::StartObject)?;
            for (index, cell) in picker.pick(value) {
                let (name, was_seen) = &mut self.columns[index];
                *was_seen = true;
                self.formatter.event(&mut self.text, Event::Key(name))?;
                whole(&mut self.formatter, &mut self.text, cell)?;
            }
            self.formatter.event(&mut self.text, Event::EndObject)?;
        } else if let Some(Value::String(text)) = self.is_bare().then(|| value.value()) {
            self.bare(text);
        } else {
            whole(&mut self.formatter, &mut self.text, value)?;
        }
        self.end_value();
        Ok(())
    }

    /// Ends a value, and its line unless it is inside another.
    #[inline]
    fn end_value(&mut self) {
        if self.formatter.depth() == 0 {
            self.text.push(b'\n');
            self.has_printed = true;
        }
    }

    /// The next portion of a long string, or with `None` its end.
    fn string_portion(&mut self, portion: Option<StringPortion>) {
        match self.is_bare() {
            true => self.bare(portion.map_or("", StringPortion::text)),
            false => self.formatter.string_portion(&mut self.text, portion),
        }
    }

    fn is_bare(&self) -> bool {
        self.is_raw && self.formatter.depth() == 0
    }

    fn bare(&mut self, text: &str) {
        let is_kept = |c| c == '\n' || c == '\t';
        match self.is_for_terminal {
            true => self.text.extend(terminal::printable_except(text, is_kept).bytes()),
            false => self.text.extend_from_slice(text.as_bytes()),
        }
    }
}
