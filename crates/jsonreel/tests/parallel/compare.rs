//! Comparing every call on 1, 2 and 7 threads with one that takes no threads. The fuzzer uses it too.

use std::fmt::Write;
use std::io::{self, Read};
use std::sync::Arc;

use jsonreel::parallel::{self, Fold, Records, Stretch, Supply};
use jsonreel::write::{Formatter, Style};
use jsonreel::{Cursor, Document, Error, Framing, Options, Result, StreamReader, Value};
use jsonreel::{Kind, Match, Query, Selection};

use super::generate::Generator;

pub const THREADS: [usize; 3] = [1, 2, 7];

/// Strings that hold JSON, or make what lies between two strings look like it.
const DECOYS: &[&str] = &[
    r#"",""#,
    r#""1,""#,
    r#"",2,""#,
    r#""],[""#,
    r#""},{""#,
    r#"":""#,
    r#"",\"k\":[1,""#,
    r#""{\"a\":1},\n{\"a\":2}""#,
    r#""1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9,""#,
    r#""a,\\""#,
    r#""\\\",\\""#,
    // The second word of this number looks like the first of an escaped string.
    "800000000000000000",
];

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Those that a document takes.
    pub options: Options,
    pub framing: Framing,
    pub max_token_len: usize,
    pub max_value_len: usize,
    pub skip_bad_lines: bool,
    pub limit: u64,
    /// Whether the source fails where it would end.
    pub breaks: bool,
}

impl Settings {
    pub fn plain(framing: Framing, options: Options) -> Self {
        let (max_token_len, max_value_len, limit) = (usize::MAX, usize::MAX, u64::MAX);
        let (skip_bad_lines, breaks) = (false, false);
        Settings { options, framing, max_token_len, max_value_len, skip_bad_lines, limit, breaks }
    }

    pub fn new(g: &mut Generator) -> Self {
        let longest = g.pick(&[12, 40, 40, 100, 300]);
        let options = g.options().kernel(g.kernel()).piece_len(g.within(1..=longest));
        let framing = g.pick(&[Framing::Single, Framing::Lines, Framing::Multiple]);
        let mut rarely = |most| if g.within(0..=7) == 7 { g.within(0..=most) } else { usize::MAX };
        Settings {
            options: options.max_depth(rarely(8)),
            framing,
            max_token_len: rarely(40),
            max_value_len: rarely(80),
            limit: rarely(20).try_into().unwrap(),
            breaks: rarely(0) == 0,
            skip_bad_lines: framing == Framing::Lines && g.one_in(2),
        }
    }

    fn for_streams(self) -> Options {
        let options = self.options.framing(self.framing).max_token_len(self.max_token_len);
        options.max_value_len(self.max_value_len)
    }

    fn source(self, input: &[u8]) -> Source {
        io::Cursor::new(input.into()).chain(End { breaks: self.breaks })
    }

    /// On 7 threads, each fetches its own pieces.
    fn supply(self, input: &[u8], threads: usize) -> Supply<'static, Source> {
        let split_off = |source: &mut Source, len: usize| {
            let text = source.get_mut().0;
            let (stretch, end) = (text.clone(), text.position() + len as u64);
            (end <= text.get_ref().len() as u64).then(|| text.set_position(end))?;
            Some(Stretch::Unread(Box::new(stretch)))
        };
        let source = self.source(input);
        if threads == 7 { Supply::new(source, split_off) } else { source.into() }
    }
}

type Source = io::Chain<io::Cursor<Arc<[u8]>>, End>;

struct End {
    breaks: bool,
}

impl Read for End {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if self.breaks { Err(io::Error::other("the cable was pulled")) } else { Ok(0) }
    }
}

fn value(g: &mut Generator, depth: usize) -> String {
    let children = |g: &mut Generator, child: &dyn Fn(&mut Generator) -> String| {
        let comma = g.pick(&[",", ", ", ",\n", " ,"]);
        (0..g.within(0..=4)).map(|_| child(g)).collect::<Vec<_>>().join(comma)
    };
    let member = |g: &mut Generator| {
        let key = if g.one_in(3) { g.pick(&DECOYS[..4]).into() } else { g.key() };
        format!("{key}:{}", value(g, depth - 1))
    };
    match g.within(0..=if depth == 0 { 2 } else { 6 }) {
        0 => g.within(0..=999).to_string(),
        1 => g.pick(DECOYS).into(),
        2 => g.value(0),
        3 | 4 => format!("[{}]", children(g, &|g| value(g, depth - 1))),
        _ => format!("{{{}}}", children(g, &member)),
    }
}

/// Many values, laid out for one of the framings.
pub fn text(g: &mut Generator, framing: Framing) -> String {
    let (before, after) = match (framing, g.within(0..=2)) {
        (Framing::Single, 0) => ("[", "]"),
        (Framing::Single, _) => (r#"{"a":[0,{}],"rows": ["#, r#"],"z":[[1,2],3]}"#),
        _ => ("", ""),
    };
    let mut text = String::from(g.pick(&["", "", "", "\u{feff}"])) + before;
    let depth = g.within(0..=4);
    for index in 0..40 {
        let value = value(g, depth);
        text += match framing {
            _ if index == 0 => "",
            Framing::Single => g.pick(&[",", ",\n"]),
            Framing::Lines => g.pick(&["\n", "\n", "\r\n", "\n\n", " \n"]),
            Framing::Multiple if text.ends_with(['"', ']', '}']) => g.pick(&["", "", "\n"]),
            Framing::Multiple => g.pick(&[" ", "\n"]),
        };
        text += &if framing == Framing::Lines { value.replace('\n', " ") } else { value };
        if g.is_spent() {
            break;
        }
    }
    text + after
}

fn show_error(error: Error) -> String {
    format!("{error:?} {:?} {:?}", error.position(), error.bad_line())
}

pub fn show_value(out: &mut String, value: Cursor<'_>) {
    write!(out, "{:?}{:?}{:?}", value.kind(), value.span(), value.len().ok()).unwrap();
    match value.value() {
        Value::Array(elements) => elements.for_each(|element| show_value(out, element)),
        Value::Object(members) => members.for_each(|(key, value)| {
            out.push_str(key);
            show_value(out, value);
        }),
        Value::String(text) => out.push_str(text),
        _ => write!(out, "{:?}{:?}", value.as_i64().ok(), value.as_f64().ok()).unwrap(),
    }
}

fn show_record(record: Result<Cursor<'_>>) -> String {
    record.map_or_else(show_error, |record| {
        let mut shown = format!("{:?} {}", record.position(), record.source());
        show_value(&mut shown, record);
        shown
    })
}

pub fn everything(input: &[u8], settings: Settings) {
    if settings.framing == Framing::Single {
        document(input, settings.options);
        let is_wrapped = input.iter().find(|byte| b"[{".contains(byte)) == Some(&b'{');
        records(input, settings, Some(if is_wrapped { "/rows" } else { "" }));
    }
    records(input, settings, None);
    validation_and_layout(input, settings);
}

pub fn document(input: &[u8], options: Options) {
    let show = |options| {
        Document::parse_with(input, options).map_or_else(show_error, |document| {
            format!("{} {}", document.tape_bytes(), show_record(Ok(document.root())))
        })
    };
    let expected = show(options);
    for threads in THREADS {
        assert_eq!(show(options.threads(threads)), expected, "{threads} threads");
    }
}

#[derive(Clone, Default)]
pub struct Showing(Vec<String>);

impl Fold for Showing {
    type Output = Vec<String>;

    fn record(&mut self, record: Result<Cursor<'_>>) {
        self.0.push(show_record(record));
    }

    fn matched(&mut self, Match { value, step, query, .. }: Match<'_>) {
        self.0.push(format!("{query} {step:?} {}", show_record(Ok(value))));
    }

    fn end_piece(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}

fn stream_records(mut reader: StreamReader<impl Read>, mut left: u64) -> Vec<String> {
    let mut shown = Showing::default();
    while left > 0 {
        match reader.next_match() {
            Ok(None) => break,
            Ok(Some(found)) => {
                left -= 1;
                shown.matched(found);
            }
            Err(error) => {
                left = if error.bad_line().is_some() { left } else { 0 };
                shown.record(Err(error));
            }
        }
    }
    shown.0
}

pub fn records(input: &[u8], settings: Settings, pointer: Option<&str>) {
    let elements = |pointer| Selection::children(&Query::parse(pointer).unwrap(), Kind::Array);
    matches(input, settings, pointer.map(elements));
}

pub fn matches(input: &[u8], settings: Settings, selection: Option<Selection>) {
    let options = settings.for_streams().skip_bad_lines(settings.skip_bad_lines);
    let mut reader = StreamReader::with_options(settings.source(input), options);
    selection.iter().for_each(|selection| reader.select(selection.clone()));
    let [one, two, seven] = THREADS.map(|threads| {
        let records = Records::new(settings.source(input), options.threads(threads));
        let records =
            selection.iter().cloned().fold(records.limit(settings.limit), Records::select);
        let pieces = records.fold(Showing::default());
        Vec::from_iter(pieces.map(|piece| piece.unwrap_or_else(|fault| vec![show_error(fault)])))
    });
    assert_eq!(one.concat(), stream_records(reader, settings.limit), "{selection:?}");
    assert_eq!(two, one, "2 threads, {selection:?}");
    assert_eq!(seven, one, "7 threads, {selection:?}");
}

pub fn validation_and_layout(input: &[u8], settings: Settings) {
    let options = settings.for_streams();
    for style in [Style::MINIFIED, Style::PRETTY] {
        let mut reader = StreamReader::with_options(settings.source(input), options);
        let (mut formatter, mut value, mut text) = (Formatter::new(style), Vec::new(), Vec::new());
        let verdict = loop {
            match formatter.copy_next(&mut value, &mut reader) {
                Ok(true) if formatter.depth() > 0 => {}
                Ok(true) => text.extend(value.drain(..).chain(*b"\n")),
                end => break end.map(drop).map_err(show_error),
            }
        };
        for threads in THREADS {
            let (options, mut out) = (options.threads(threads), Vec::new());
            let outcome =
                parallel::format(settings.supply(input, threads), options, style, &mut out);
            assert_eq!(outcome.map_err(show_error), verdict, "{threads} threads");
            assert_eq!(str::from_utf8(&out), str::from_utf8(&text), "{threads} threads");
            if style == Style::MINIFIED {
                let outcome = parallel::validate(settings.supply(input, threads), options);
                assert_eq!(outcome.map_err(show_error), verdict, "{threads} threads");
            }
        }
    }
}
