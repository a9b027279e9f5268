//! What any call should return, worked out from a list of the input's events.
//!
//! The list comes from one plain pass over the whole input with no limits on length, which the
//! conformance tests tie to `Document::parse`. Limits, bad lines and all other calls are modelled.

use std::ops::Range;

use jsonreel::{
    Cursor, Document, Error, ErrorKind, Event, Framing, Kind, Options, Position, StreamReader,
    Value,
};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub framing: Framing,
    pub max_depth: usize,
    pub max_token_len: usize,
    pub max_value_len: usize,
    pub skip_bad_lines: bool,
}

#[derive(Clone, Debug)]
pub enum Call {
    Event,
    Value,
    Values(usize),
    Member,
    Skip,
    Peek,
    Seek(Vec<&'static str>),
    Finish,
}

/// What a call returned, as text.
pub type Outcome = Result<Option<String>, String>;

/// An event with all its contents.
pub fn show_event(event: Event) -> String {
    match event {
        Event::StartObject => "{".into(),
        Event::EndObject => "}".into(),
        Event::StartArray => "[".into(),
        Event::EndArray => "]".into(),
        Event::Key(key) => format!("{key:?}:"),
        Event::String(text) => format!("{text:?}"),
        Event::Number(number) => format!("{:?}", number.value()),
        Event::Bool(value) => value.to_string(),
        Event::Null => "null".into(),
    }
}

/// A value as the events that it is made of.
pub fn show_value(value: Cursor) -> String {
    let enclose = |open: &str, inside: Vec<String>, close: &str| {
        [vec![open.into()], inside, vec![close.into()]].concat().join(" ")
    };
    match value.value() {
        Value::Array(elements) => enclose("[", elements.map(show_value).collect(), "]"),
        Value::Object(members) => {
            let member = |(key, value)| format!("{key:?}: {}", show_value(value));
            enclose("{", members.map(member).collect(), "}")
        }
        Value::String(text) => show_event(Event::String(text)),
        Value::Bool(value) => show_event(Event::Bool(value)),
        Value::Null => show_event(Event::Null),
        _ => show_event(Event::Number(value)),
    }
}

pub fn show_error(error: &Error) -> String {
    let reason = match error.kind() {
        ErrorKind::TokenLimit | ErrorKind::ValueLimit => "",
        ErrorKind::Misuse | ErrorKind::NotFound | ErrorKind::Data => "",
        _ => error.message(),
    };
    let line = error.bad_line().map(|line| (line.number, &line.bytes[..]));
    failure(error.kind(), error.position().unwrap(), reason, line)
}

fn failure(kind: ErrorKind, at: Position, reason: &str, line: Option<(u64, &[u8])>) -> String {
    let line = line.map(|(number, bytes)| (number, bytes.escape_ascii().to_string()));
    format!("{kind:?} {at:?} {reason} {line:?}")
}

/// Where an offset is, by counting.
pub fn position(input: &[u8], offset: usize) -> Position {
    let before = &input[..offset];
    let before = before.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(before);
    let line = 1 + memchr::memchr_iter(b'\n', before).count() as u64;
    let column = 1 + before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    Position { offset: offset as u64, line, column: column as u64 }
}

#[derive(Clone)]
struct Entry {
    shown: String,
    span: Range<usize>,
    /// `None` for a closing bracket.
    kind: Option<Kind>,
}

#[derive(Clone)]
struct Fault {
    kind: ErrorKind,
    at: Position,
    reason: String,
    /// Where the token that it spoils starts, and how far the input was good.
    good: Range<usize>,
}

#[derive(Clone)]
enum Item {
    Entry(Entry),
    Fault(Fault),
    BadLine(String),
}

/// The events of `range`, and the fault that ends them.
fn list(input: &[u8], range: Range<usize>, settings: Settings) -> (Vec<Entry>, Option<Fault>) {
    let options = Options::new().framing(settings.framing).max_depth(settings.max_depth);
    let options = options.start_position(position(input, range.start));
    let mut reader = StreamReader::with_options(&input[range.clone()], options);
    let mut entries: Vec<Entry> = Vec::new();
    let too_long = |span: &Range<usize>| {
        (span.len() > settings.max_token_len).then(|| Fault {
            kind: ErrorKind::TokenLimit,
            at: position(input, span.start),
            reason: String::new(),
            good: span.start..span.start + settings.max_token_len,
        })
    };
    loop {
        let (shown, kind) = match reader.next_event() {
            Ok(None) => return (entries, None),
            Ok(Some(event)) => (show_event(event), kind_of(event)),
            Err(error) => {
                let offset = error.offset() as usize;
                let after = entries.last().map_or(range.start, |entry| entry.span.end);
                let is_token = |at: &usize| !b" \t\r\n,:\xEF\xBB\xBF".contains(&input[*at]);
                let good = (after..offset).find(is_token).unwrap_or(offset)..offset;
                let (at, reason) = (position(input, offset), error.message().into());
                let fault =
                    too_long(&good).unwrap_or(Fault { kind: error.kind(), at, reason, good });
                return (entries, Some(fault));
            }
        };
        let span = reader.span().start as usize..reader.span().end as usize;
        if let (Some(Kind::String | Kind::Number), Some(fault)) = (kind, too_long(&span)) {
            return (entries, Some(fault));
        }
        entries.push(Entry { shown, span, kind });
    }
}

fn kind_of(event: Event) -> Option<Kind> {
    Some(match event {
        Event::EndArray | Event::EndObject => return None,
        Event::StartArray => Kind::Array,
        Event::StartObject => Kind::Object,
        Event::Key(_) | Event::String(_) => Kind::String,
        Event::Number(_) => Kind::Number,
        Event::Bool(_) => Kind::Bool,
        Event::Null => Kind::Null,
    })
}

fn list_by_line(input: &[u8], settings: Settings) -> Vec<Item> {
    let mut start = if input.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
    let mut items = Vec::new();
    for (line, number) in input[start..].split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let text = line.strip_suffix(b"\n").unwrap_or(line);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let bad = |kind, at, reason: &str, bytes| {
            Item::BadLine(failure(kind, at, reason, Some((number, bytes))))
        };
        match list(input, start..start + line.len(), settings) {
            _ if text.len() > settings.max_value_len => {
                let cut = &text[..settings.max_value_len];
                items.push(bad(ErrorKind::ValueLimit, position(input, start), "", cut));
            }
            (_, Some(fault)) => items.push(bad(fault.kind, fault.at, &fault.reason, text)),
            (entries, None) => items.extend(entries.into_iter().map(Item::Entry)),
        }
        start += line.len();
    }
    items
}

#[derive(Clone)]
pub struct Model<'a> {
    input: &'a [u8],
    max_value_len: usize,
    items: std::rc::Rc<[Item]>,
    next: usize,
    /// For each open container: whether it is an object, the keys and values taken from it, and
    /// the key that a seek followed.
    open: Vec<(bool, usize, Option<String>)>,
    pub span: Range<usize>,
    /// The error that repeats.
    pub failure: Option<String>,
}

impl<'a> Model<'a> {
    pub fn new(input: &'a [u8], settings: Settings) -> Self {
        let items = if settings.skip_bad_lines {
            list_by_line(input, settings)
        } else {
            let (entries, fault) = list(input, 0..input.len(), settings);
            entries.into_iter().map(Item::Entry).chain(fault.map(Item::Fault)).collect()
        };
        let (items, max_value_len) = (items.into(), settings.max_value_len);
        Model { input, max_value_len, items, next: 0, open: Vec::new(), span: 0..0, failure: None }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn is_done(&self) -> bool {
        self.failure.is_some() || self.next == self.items.len()
    }

    pub fn is_at_key(&self) -> bool {
        matches!(self.open.last(), Some((true, taken, _)) if taken % 2 == 0)
    }

    pub fn call(&mut self, call: &Call) -> Outcome {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let is_senseless = match call {
            Call::Value | Call::Values(_) | Call::Skip | Call::Seek(_) => self.is_at_key(),
            Call::Member => !self.is_at_key(),
            _ => false,
        };
        if is_senseless {
            return Err(self.here(ErrorKind::Misuse));
        }
        let outcome = match call {
            Call::Event => return Ok(self.take()?.map(|entry| entry.shown)),
            Call::Peek => return Ok(self.peek()?.and_then(|e| e.kind).map(|k| k.to_string())),
            Call::Value => return self.values(0),
            Call::Values(bytes) => return self.values(*bytes),
            Call::Member => return self.member(),
            Call::Skip => self.skip().map(|found| found.then(String::new)),
            Call::Seek(segments) => self.seek(segments).map(|()| None),
            Call::Finish => self.finish().map(|()| None),
        };
        if outcome.is_err() || matches!(call, Call::Finish) {
            self.span.start = self.span.end;
        }
        outcome
    }

    fn here(&self, kind: ErrorKind) -> String {
        failure(kind, position(self.input, self.span.end), "", None)
    }

    fn fail(&mut self, kind: ErrorKind, at: Position, reason: &str) -> String {
        self.failure.insert(failure(kind, at, reason, None)).clone()
    }

    fn peek(&mut self) -> Result<Option<Entry>, String> {
        match self.items.get(self.next).cloned() {
            None => Ok(None),
            Some(Item::Entry(entry)) => Ok(Some(entry)),
            Some(Item::Fault(fault)) => Err(self.fail(fault.kind, fault.at, &fault.reason)),
            Some(Item::BadLine(error)) => {
                self.next += 1;
                Err(error)
            }
        }
    }

    fn take(&mut self) -> Result<Option<Entry>, String> {
        let Some(entry) = self.peek()? else { return Ok(None) };
        (self.next, self.span) = (self.next + 1, entry.span.clone());
        if let Some((_, taken, _)) = self.open.last_mut() {
            *taken += 1;
        }
        match entry.kind {
            Some(kind @ (Kind::Array | Kind::Object)) => {
                self.open.push((kind == Kind::Object, 0, None))
            }
            None => drop(self.open.pop()),
            _ => {}
        }
        Ok(Some(entry))
    }

    /// Returns whether there was a value.
    fn skip(&mut self) -> Result<bool, String> {
        let depth = self.depth();
        let Some(first) = self.take()?.filter(|entry| entry.kind.is_some()) else {
            return Ok(false);
        };
        while self.depth() > depth {
            self.take()?;
        }
        self.span.start = first.span.start;
        Ok(true)
    }

    fn finish(&mut self) -> Result<(), String> {
        loop {
            let followed = self.open.last().filter(|_| self.is_at_key()).and_then(|o| o.2.clone());
            let Some(entry) = self.take()? else { return Ok(()) };
            if Some(entry.shown) == followed {
                let at = position(self.input, entry.span.start);
                return Err(failure(ErrorKind::Data, at, "", None));
            }
        }
    }

    /// Where the next value starts, or would but for a fault.
    fn upcoming(&self) -> Option<usize> {
        match self.items.get(self.next)? {
            Item::Entry(entry) => entry.kind.map(|_| entry.span.start),
            Item::Fault(fault) => Some(fault.good.start),
            Item::BadLine(_) => None,
        }
    }

    /// Takes a value that is whole and within the limit, or else consumes none of it.
    fn value(&mut self) -> Outcome {
        let Some(start) = self.upcoming() else { return self.take().map(|_| None) };
        let mut after = self.clone();
        let skipped = after.skip();
        let end = match (&skipped, after.items.get(after.next)) {
            (Err(_), Some(Item::Fault(fault))) => fault.good.end,
            _ => after.span.end,
        };
        if end - start > self.max_value_len {
            return Err(self.fail(ErrorKind::ValueLimit, position(self.input, start), ""));
        }
        self.failure.clone_from(&after.failure);
        skipped?;
        *self = after;
        let parsed = Document::parse(&self.input[start..end]).unwrap();
        Ok(Some(format!("{} at {:?}", show_value(parsed.root()), position(self.input, start))))
    }

    fn values(&mut self, bytes: usize) -> Outcome {
        let Some(mut shown) = self.value()? else { return Ok(None) };
        let first = self.span.start;
        while !self.is_at_key() && self.upcoming().is_some_and(|start| start < first + bytes) {
            let mut after = self.clone();
            let Ok(Some(value)) = after.value() else { break };
            (*self, shown) = (after, shown + &value);
        }
        self.span.start = first;
        Ok(Some(shown))
    }

    fn member(&mut self) -> Outcome {
        if self.peek()?.is_some_and(|entry| entry.kind.is_none()) {
            return self.take().map(|_| None);
        }
        let mut after = self.clone();
        let key = after.take()?.unwrap().shown;
        let value = after.value();
        self.failure.clone_from(&after.failure);
        let value = value?.unwrap();
        *self = after;
        Ok(Some(key + &value))
    }

    fn seek(&mut self, segments: &[&str]) -> Result<(), String> {
        for segment in segments {
            if !matches!(self.peek()?.and_then(|e| e.kind), Some(Kind::Array | Kind::Object)) {
                return Err(self.here(ErrorKind::NotFound));
            }
            self.take()?;
            for index in 0.. {
                if self.peek()?.unwrap().kind.is_none() {
                    self.take()?;
                    return Err(self.here(ErrorKind::NotFound));
                }
                let is_match = match self.is_at_key() {
                    true => self.take()?.unwrap().shown == format!("{segment:?}:"),
                    false => index.to_string() == *segment,
                };
                if is_match {
                    self.open.last_mut().unwrap().2 = Some(format!("{segment:?}:"));
                    break;
                }
                self.skip()?;
            }
        }
        Ok(())
    }
}
