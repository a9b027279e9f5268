//! Laying out values, events and the entries of a tape, in as many calls as the caller likes.

use std::io;
use std::task::Poll;

use smallvec::SmallVec;

use super::layout::{Indented, Layout, Minified, Style};
use super::string::string;
use crate::appender::Appender;
use crate::document::{Cursor, Kind};
use crate::error::{Error, ErrorKind, Result};
use crate::simd::kernel::{Kernel, with_kernel};
use crate::stage1::Scan;
use crate::stream::step::poll;
use crate::stream::{Event, Place, PushParser, StreamReader, StringPortion};
use crate::tape::{Entry, tag};

/// How much text is gathered before it goes to an [`io::Write`].
pub(crate) const FLUSH_BYTES: usize = 64 << 10;

/// Evaluates `$body` with `$layout` as the layout of a formatter.
macro_rules! with_layout {
    ($formatter:expr, |$layout:ident| $body:expr) => {
        match &mut $formatter.indented {
            Some($layout) => $body,
            None => {
                let $layout = &mut Minified;
                $body
            }
        }
    };
}

/// Writes values, events or a whole stream in one [`Style`], without recursion.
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
    is_in_string: bool,
}

impl Formatter {
    /// A formatter at the top level.
    pub fn new(style: Style) -> Self {
        Formatter { indented: style.indented(), nesting: Nesting::default(), is_in_string: false }
    }

    /// How many containers have been opened and not closed.
    #[inline]
    pub fn depth(&self) -> usize {
        self.nesting.outer.len()
    }

    /// Appends a whole value. Among events, it goes where JSON allows a value.
    pub fn value(&mut self, out: &mut Vec<u8>, value: Cursor<'_>) {
        if self.indented.is_some() || !matches!(value.kind(), Kind::Array | Kind::Object) {
            return self.entries(out, value.0.entries());
        }
        // Its own commas and colons are the right ones, so vectors can do without the tape.
        self.nesting.write(&mut Minified, out, |hot| hot.separate());
        let (input, span) = (value.0.input(), value.0.span());
        let is_written = Kernel::detected_or_default(None)
            .is_ok_and(|kernel| with_kernel!(kernel, |simd| simd.try_minify(out, input, span)));
        if !is_written {
            Nesting::default().entries(&mut Minified, out, value.0.entries());
        }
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
        const ENTRIES_AT_ONCE: usize = 1024;
        let mut entries = value.0.entries();
        while entries.clone().next().is_some() {
            self.entries(out, entries.by_ref().take(ENTRIES_AT_ONCE));
            if out.len() >= FLUSH_BYTES {
                writer.write_all(out)?;
                out.clear();
            }
        }
        Ok(())
    }

    /// Moves what is next in `reader` to `out`: a whole value if it is small and already parsed,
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
        self.expect_no_string()?;
        Ok(reader.drive(PushParser::step_entries)? && self.copy_taken(out, &reader.parser))
    }

    /// [`copy_next`](Self::copy_next) for a [`PushParser`], pending when that needs more input.
    ///
    /// # Errors
    ///
    /// As [`PushParser::next_event`].
    #[inline]
    pub fn copy_ready(&mut self, out: &mut Vec<u8>, parser: &mut PushParser) -> Result<Poll<bool>> {
        self.expect_no_string()?;
        Ok(poll(parser.step_entries())?.map(|found| found && self.copy_taken(out, parser)))
    }

    #[inline]
    fn expect_no_string(&self) -> Result<()> {
        if self.is_in_string {
            let error = Error::new(ErrorKind::Misuse, "a string is being written in portions");
            return Err(error.hinting("close it by giving None to string_portion"));
        }
        Ok(())
    }

    #[inline]
    fn copy_taken(&mut self, out: &mut Vec<u8>, parser: &PushParser) -> bool {
        if self.depth() == 0 && parser.entries().next().is_some_and(|first| first.word().is_end()) {
            return false;
        }
        self.entries(out, parser.entries());
        true
    }

    /// Appends an event, with the comma or colon before it. Keys and strings are escaped anew.
    ///
    /// ```
    /// use jsonreel::Event;
    /// use jsonreel::write::{Formatter, Style};
    ///
    /// let (mut formatter, mut out) = (Formatter::new(Style::MINIFIED), Vec::new());
    /// for event in [Event::StartObject, Event::Key("ok"), Event::Bool(true), Event::EndObject] {
    ///     formatter.event(&mut out, event)?;
    /// }
    /// assert_eq!(out, br#"{"ok":true}"#);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If JSON does not allow the event here. Nothing is appended.
    pub fn event(&mut self, out: &mut Vec<u8>, event: Event<'_>) -> Result<()> {
        self.expect_no_string()?;
        let is_allowed = match event {
            Event::Key(_) | Event::EndObject => self.nesting.place == Place::Key,
            Event::EndArray => self.nesting.place == Place::Element,
            _ => self.nesting.place != Place::Key,
        };
        if !is_allowed {
            let is_key_next = self.nesting.place == Place::Key;
            let expected = if is_key_next { "a key or the end of the object" } else { "a value" };
            let message = format!("{event:?} cannot be written here: expected {expected}");
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let token = match event {
            Event::StartObject => "{",
            Event::EndObject => "}",
            Event::StartArray => "[",
            Event::EndArray => "]",
            Event::Key(_) | Event::String(_) => "",
            Event::Number(number) => number.source(),
            Event::Bool(true) => "true",
            Event::Bool(false) => "false",
            Event::Null => "null",
        };
        with_layout!(self, |layout| self.nesting.token(layout, out, token));
        if let Event::Key(text) | Event::String(text) = event {
            string(out, text);
        }
        Ok(())
    }

    /// Appends what [`StreamReader::next_string_portion`] has returned, as it was written. The
    /// first call opens the string or key, and `None` closes it.
    pub fn string_portion(&mut self, out: &mut Vec<u8>, portion: Option<StringPortion<'_>>) {
        let source = portion.map(StringPortion::source);
        if !std::mem::replace(&mut self.is_in_string, source.is_some()) {
            with_layout!(self, |layout| self.nesting.token(layout, out, "\""));
        }
        out.extend_from_slice(source.unwrap_or("\"").as_bytes());
    }

    #[inline]
    pub(crate) fn entries<'t>(
        &mut self,
        out: &mut Vec<u8>,
        entries: impl Iterator<Item = Entry<'t>>,
    ) {
        with_layout!(self, |layout| self.nesting.entries(layout, out, entries));
    }
}

/// Where in a value the output stands.
#[derive(Clone, Default, Debug)]
pub(crate) struct Nesting {
    place: Place,
    /// Whether the last token opened a container.
    is_first: bool,
    /// For each open container, the place that follows it.
    outer: SmallVec<[Place; 32]>,
}

/// A [`Nesting`] in the form that suits registers.
struct HotNesting<'a, L> {
    layout: &'a mut L,
    out: Appender<'a>,
    place: Place,
    is_first: bool,
    outer: &'a mut SmallVec<[Place; 32]>,
}

impl Nesting {
    #[inline(always)]
    fn write<L: Layout>(
        &mut self,
        layout: &mut L,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut HotNesting<'_, L>),
    ) {
        let Nesting { place, is_first, outer } = self;
        let mut hot = HotNesting {
            layout,
            out: Appender::new(out),
            place: *place,
            is_first: *is_first,
            outer,
        };
        write(&mut hot);
        (*place, *is_first) = (hot.place, hot.is_first);
    }

    /// Appends the source text of a bracket, a key or a scalar.
    pub(crate) fn token(&mut self, layout: &mut impl Layout, out: &mut Vec<u8>, token: &str) {
        self.write(layout, out, |hot| match token {
            "[" | "{" => hot.open(token == "["),
            "]" | "}" => hot.close(token == "]"),
            _ => {
                hot.separate();
                hot.out.copy(token.as_bytes(), 0..token.len());
            }
        });
    }

    fn entries<'t>(
        &mut self,
        layout: &mut impl Layout,
        out: &mut Vec<u8>,
        entries: impl Iterator<Item = Entry<'t>>,
    ) {
        self.write(layout, out, |hot| {
            let mut input = None;
            for entry in entries {
                match entry.word().tag() {
                    tag::NULL.. => {
                        hot.separate();
                        hot.out.copy(input.get_or_insert(entry.input()), entry.span());
                    }
                    tag @ (tag::ARRAY_END | tag::OBJECT_END) => hot.close(tag == tag::ARRAY_END),
                    tag => hot.open(matches!(tag, tag::OPEN_ARRAY | tag::ARRAY)),
                }
            }
        });
    }
}

impl<L: Layout> HotNesting<'_, L> {
    /// Writes what comes before a key or a value.
    #[inline(always)]
    fn separate(&mut self) {
        match self.place {
            Place::TopLevel => {}
            Place::Element | Place::Key => self.layout.separate(&mut self.out, self.is_first),
            Place::MemberValue => self.layout.colon(&mut self.out),
        }
        (self.place, self.is_first) = (self.place.after(), false);
    }

    #[inline(always)]
    fn open(&mut self, is_array: bool) {
        self.separate();
        self.layout.open(&mut self.out, if is_array { b'[' } else { b'{' });
        self.outer.push(self.place);
        (self.place, self.is_first) = (if is_array { Place::Element } else { Place::Key }, true);
    }

    #[inline(always)]
    fn close(&mut self, is_array: bool) {
        let Some(place) = self.outer.pop() else { return };
        self.layout.close(&mut self.out, if is_array { b']' } else { b'}' }, self.is_first);
        (self.place, self.is_first) = (place, false);
    }
}
