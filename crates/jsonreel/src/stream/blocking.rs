//! A stream over [`std::io::Read`].

use std::io::Read;

use super::accessors::accessors;
use super::drain::Drain;
use super::event::{Event, StringPortion};
use super::push::PushParser;
use super::step::Step;
use crate::document::{Cursor, Document, Elements, Kind};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::query::Match;

/// Reads JSON of any size from a [`Read`], fully validated and in constant memory.
///
/// It buffers by itself, and reads only when it has nothing finished to hand out. Calls can be
/// mixed freely, and what they return is borrowed until the next one.
///
/// ```
/// use jsonreel::StreamReader;
///
/// let json = br#"{"type": "collection", "features": [{"id": 1}, {"id": 2}]}"#;
/// let mut reader = StreamReader::new(&json[..]);
/// reader.seek("/features")?;
/// reader.enter_array()?;
/// let mut sum = 0;
/// while let Some(feature) = reader.next_value()? {
///     sum += feature.get("id")?.as_u32()?;
/// }
/// reader.finish()?;
/// assert_eq!(sum, 3);
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// All that comes before a fault, a passed limit or an I/O error is delivered first. From then on
/// every call returns that error. Four errors leave the reader usable: a call that does not fit
/// what is next, a [`seek`](Self::seek) that finds nothing, a repeat of a key that a seek
/// followed, and a [skipped line](Options::skip_bad_lines).
#[derive(Debug)]
pub struct StreamReader<R> {
    source: R,
    pub(crate) parser: PushParser,
}

impl<R: Read> StreamReader<R> {
    /// A reader of exactly one document, with the default limits.
    pub fn new(source: R) -> Self {
        StreamReader::with_options(source, Options::new())
    }

    /// A reader with these options.
    pub fn with_options(source: R, options: Options) -> Self {
        StreamReader { source, parser: PushParser::with_options(options) }
    }

    /// Repeats `step`, with a read in between, until it finishes.
    #[inline(always)]
    pub(crate) fn drive<T>(&mut self, step: impl FnMut(&mut PushParser) -> Step<T>) -> Result<T> {
        #[inline(never)]
        fn refill(parser: &mut PushParser, source: &mut impl Read) {
            let read = source.read(parser.spare_capacity());
            parser.accept(read);
        }
        self.parser.drive(step, |parser| {
            refill(parser, &mut self.source);
            Ok(())
        })
    }

    /// The next event; `None` at the end of the input.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>> {
        if !self.parser.has_entry() {
            self.drive(PushParser::wait_for_entry)?;
        }
        Ok(self.parser.take_event())
    }

    /// Consumes the opening bracket of an array. If anything else is next, it is a
    /// [`WrongType`](crate::ErrorKind::WrongType) error, and nothing is consumed.
    ///
    /// ```
    /// let mut reader = jsonreel::StreamReader::new(&br#"{"error": "try later"}"#[..]);
    /// let error = reader.enter_array().unwrap_err();
    /// assert_eq!(error.to_string(), "expected an array, found an object at line 1, column 1");
    /// reader.enter_object()?;
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn enter_array(&mut self) -> Result<()> {
        self.drive(|parser| parser.step_enter(Kind::Array))
    }

    /// Like [`enter_array`](Self::enter_array), for an object.
    pub fn enter_object(&mut self) -> Result<()> {
        self.drive(|parser| parser.step_enter(Kind::Object))
    }

    /// The next whole value: a document at the top level, an element in an array, or the value
    /// after a key. `None` is the end of the input, or consumes the array's closing bracket.
    ///
    /// At a key it is a [`Misuse`](crate::ErrorKind::Misuse) error.
    #[inline]
    pub fn next_value(&mut self) -> Result<Option<Cursor<'_>>> {
        self.drive(PushParser::step_value).map(|found| self.parser.value(found))
    }

    /// Like [`next_value`](Self::next_value), but returns every value that starts within `bytes`
    /// of the first, all alive at once. Where a run ends depends on the input alone, so this waits
    /// for that much input. A fault ends a run, and the next call reports it.
    ///
    /// ```
    /// let mut reader = jsonreel::StreamReader::new(&b"[10, 20, 30]"[..]);
    /// reader.enter_array()?;
    /// let run = reader.next_values(5)?.unwrap();
    /// assert_eq!(run.map(|value| value.source()).collect::<Vec<_>>(), ["10", "20"]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn next_values(&mut self, bytes: usize) -> Result<Option<Elements<'_>>> {
        self.drive(|parser| parser.step_values(bytes)).map(|found| self.parser.values(found))
    }

    /// The next key and its whole value. `None` consumes the closing brace.
    ///
    /// Anywhere but at a key or that brace it is a [`Misuse`](crate::ErrorKind::Misuse) error.
    ///
    /// ```
    /// let mut reader = jsonreel::StreamReader::new(&br#"{"oslo": [3, 5], "bergen": [7]}"#[..]);
    /// reader.enter_object()?;
    /// let mut counts = Vec::new();
    /// while let Some((city, readings)) = reader.next_member()? {
    ///     counts.push(format!("{city}: {}", readings.len()?));
    /// }
    /// assert_eq!(counts, ["oslo: 2", "bergen: 1"]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline]
    pub fn next_member(&mut self) -> Result<Option<(&str, Cursor<'_>)>> {
        self.drive(PushParser::step_member).map(|found| self.parser.member(found))
    }

    /// The next match of what has been [selected](Self::select), in any of the values that
    /// [`next_value`](Self::next_value) would give. `None` is that call's `None`, so from the top
    /// level it shows that the whole input is valid. With no selection, each value is a match.
    ///
    /// It holds only what the queries need whole. Between matches, make no other call that reads.
    ///
    /// ```
    /// let mut reader = jsonreel::StreamReader::new(&br#"{"towns": {"oslo": 7, "bergen": 3}}"#[..]);
    /// reader.select(&jsonreel::Query::parse("/towns/*")?);
    /// let first = reader.next_match()?.unwrap();
    /// assert_eq!((first.key(), first.value.as_u8()?), (Some("oslo"), 7));
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Two more leave the reader usable. [`Data`](crate::ErrorKind::Data) is a repeat of a key that
    /// a query has followed, in an object that was not held whole. The search goes on in the later
    /// value. [`QueryLimit`](crate::ErrorKind::QueryLimit) stands for all the matches in one value.
    #[inline]
    pub fn next_match(&mut self) -> Result<Option<Match<'_>>> {
        self.drive(|parser| parser.step_match(false)).map(|found| self.parser.matched(found))
    }

    /// As much as has arrived of the string or key that is next, in constant memory. `None` means
    /// that it has ended. Before that, [`skip_value`](Self::skip_value) skips just its rest, and
    /// any other call does so first.
    ///
    /// How a string is cut into portions, and how much comes before a fault in it, depends on the
    /// reads. If no string is next it is a [`WrongType`](crate::ErrorKind::WrongType) error, and
    /// nothing is consumed.
    ///
    /// ```
    /// use std::io::Read;
    ///
    /// let socket = br#"{"reply": "Once up"#.chain(&br#"on a\ttime"}"#[..]);
    /// let mut reader = jsonreel::StreamReader::new(socket);
    /// reader.seek("/reply")?;
    /// let mut portions = Vec::new();
    /// while let Some(portion) = reader.next_string_portion()? {
    ///     portions.push(portion.text().to_owned());
    /// }
    /// assert_eq!(portions, ["Once up", "on a\ttime"]);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn next_string_portion(&mut self) -> Result<Option<StringPortion<'_>>> {
        self.drive(PushParser::step_string_portion).map(|found| self.parser.string_portion(found))
    }

    /// Like [`next_value`](Self::next_value), and as strict, but keeps nothing, so the value may
    /// be of any size.
    pub fn skip_value(&mut self) -> Result<Option<()>> {
        self.drive(PushParser::step_skip)
    }

    /// The kind of the next value or key, which is not consumed; `None` at a closing bracket or
    /// the end.
    pub fn peek(&mut self) -> Result<Option<Kind>> {
        self.drive(PushParser::step_peek)
    }

    /// Moves to just before the value that an RFC 6901 pointer leads to in the next top-level
    /// value, validating all on the way. A stream cannot look ahead, so of a repeated key it takes the
    /// first, where a [`Cursor`] takes the last. [`finish`](Self::finish) then reports the repeat.
    ///
    /// If nothing matches, the error is [`NotFound`](crate::ErrorKind::NotFound), and the reader
    /// stands after the container that was searched last, or before the scalar in the way.
    /// Anywhere but at the top level it is a [`Misuse`](crate::ErrorKind::Misuse) error.
    pub fn seek(&mut self, pointer: impl AsRef<str>) -> Result<()> {
        self.drive(|parser| parser.step_seek(pointer.as_ref()))
    }

    /// Like [`seek`](Self::seek), at any depth: the pointer starts from the next value.
    pub fn seek_inside(&mut self, pointer: impl AsRef<str>) -> Result<()> {
        self.drive(|parser| parser.step_seek_inside(pointer.as_ref()))
    }

    /// Validates all the rest of the input, keeping nothing. A value is delivered as soon as it
    /// is whole, so only this, or reading on to `None`, shows that nothing bad follows it.
    ///
    /// If it passes a repeat of a key that a [`seek`](Self::seek) followed, the error is
    /// [`Data`](crate::ErrorKind::Data), and the reader stands after that key.
    ///
    /// ```
    /// let mut reader = jsonreel::StreamReader::new(&br#"{"rows": [1], "rows": [2]}"#[..]);
    /// reader.seek("/rows")?;
    /// assert_eq!(reader.next_value()?.unwrap().source(), "[1]");
    /// let error = reader.finish().unwrap_err();
    /// assert_eq!(error.message(), r#"key "rows" of the pointer is given twice"#);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn finish(&mut self) -> Result<()> {
        self.drive(PushParser::step_finish)
    }

    /// Calls `visit` with each [`next_value`](Self::next_value), or after a
    /// [`select`](Self::select) with each match, until `None` or an error. After a skipped line,
    /// call it again to go on.
    pub fn each_value<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(Cursor<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(found) = self.next_match()? {
            visit(found.value)?;
        }
        Ok(())
    }

    /// An iterator over owned copies of each [`next_value`](Self::next_value). After the last it
    /// validates the rest of the input. It ends after any error but a skipped line.
    ///
    /// ```
    /// use jsonreel::{Framing, Options, StreamReader};
    ///
    /// let lines = Options::new().framing(Framing::Lines);
    /// let reader = StreamReader::with_options(&b"{\"id\": 1}\n{\"id\": 2}\n"[..], lines);
    /// let documents = reader.into_documents().collect::<Result<Vec<_>, _>>()?;
    /// assert_eq!(documents[1].root().get("id")?.as_u8()?, 2);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    pub fn into_documents(self) -> Documents<R> {
        Documents { reader: self, drain: Drain::default() }
    }
}

accessors!(StreamReader);

/// The iterator of [`StreamReader::into_documents`].
#[derive(Debug)]
pub struct Documents<R> {
    reader: StreamReader<R>,
    drain: Drain,
}

impl<R: Read> Iterator for Documents<R> {
    type Item = Result<Document<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.reader.drive(|parser| self.drain.step(parser));
        found.map(|found| self.reader.parser.document(found)).transpose()
    }
}

impl<R: Read> std::iter::FusedIterator for Documents<R> {}
