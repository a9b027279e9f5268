//! Comparing the matches of a stream with those of cursors. The fuzzer uses it too.

use std::task::Poll;

use jsonreel::{Cursor, Error, ErrorKind, Found, Framing, Options, PushParser, Query, Selection};
use jsonreel::{StreamReader, Value};

use super::generate::Generator;

const KEYS: [&str; 4] = ["a", "b", "0", "é"];
const SCALARS: &[&str] =
    &["0", "1", "1.0", "-2", "null", "true", r#""a""#, r#""a,\"]""#, r#""é+""#];

/// A value with so few keys and scalars that queries often match.
fn value(g: &mut Generator, depth: usize, repeats_keys: bool) -> String {
    let (first, count) = (g.within(0..=3), g.within(0..=4));
    match if depth == 0 { 0 } else { g.within(0..=4) } {
        0 => g.pick(SCALARS).into(),
        1 | 2 => {
            let elements = (0..2 * count).map(|_| value(g, depth - 1, repeats_keys));
            format!("[{}]", Vec::from_iter(elements).join(","))
        }
        _ => {
            let members = (first..first + count).map(|at| {
                let key = if repeats_keys && g.one_in(4) { g.pick(&KEYS) } else { KEYS[at % 4] };
                let key = if g.one_in(8) { key.replace('a', r"\u0061") } else { key.into() };
                format!(r#""{key}": {}"#, value(g, depth - 1, repeats_keys))
            });
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
    }
}

pub fn text(g: &mut Generator, framing: Framing) -> String {
    let count = if framing == Framing::Single { 1 } else { g.within(0..=8) };
    let repeats_keys = g.one_in(4);
    (0..count).map(|_| value(g, 3 + usize::from(count == 1), repeats_keys) + "\n").collect()
}

fn selector(g: &mut Generator, depth: usize) -> String {
    match g.within(0..=if depth == 0 { 5 } else { 7 }) {
        0 | 1 => "*".into(),
        2 | 3 => format!("'{}'", g.pick(&KEYS)),
        4 => g.pick(&["0", "1", "3", "-1"]).into(),
        5 => [(); 3].map(|()| g.pick(&["", "", "1", "2", "0", "-1"])).join(":"),
        _ => format!("?{}", test(g, depth - 1)),
    }
}

fn segments(g: &mut Generator, depth: usize) -> String {
    let segment = |g: &mut Generator| {
        let count = if g.one_in(5) { 2 } else { 1 };
        let selectors = Vec::from_iter((0..count).map(|_| selector(g, depth))).join(",");
        format!("{}[{selectors}]", if g.one_in(6) { ".." } else { "" })
    };
    (0..g.within(0..=3)).map(|_| segment(g)).collect()
}

fn test(g: &mut Generator, depth: usize) -> String {
    let singular = g.pick(&["@", "@", "@.a", "@[0]", "@[-1].b", "length(@)", "$.a"]);
    match g.within(0..=5) {
        0 => format!("@{}", segments(g, depth)),
        1 => format!("count(@{}) > 1", segments(g, depth)),
        2 => format!("search({singular}, {})", g.pick(&["'a.'", "'^[^b]'", "@.b"])),
        3 if depth > 0 => format!("!({}) {} @.a", test(g, depth - 1), g.pick(&["&&", "||"])),
        _ => format!("{singular} {} {}", g.pick(&["==", "!=", "<", ">="]), g.pick(SCALARS)),
    }
}

pub fn query(g: &mut Generator) -> Query {
    let text = match g.one_in(6) {
        true => (0..g.within(0..=3)).map(|_| g.pick(&["/*", "/a", "/0", "/1"])).collect(),
        false => format!("${}", segments(g, 2)),
    };
    Query::parse(&text).expect(&text)
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub queries: Vec<Query>,
    pub framing: Framing,
    pub is_patient: bool,
    /// A low limit makes small containers count as large.
    pub max_value_len: usize,
    pub feed_len: usize,
}

impl Settings {
    pub fn new(g: &mut Generator) -> Self {
        let count = if g.one_in(5) { g.within(0..=3) } else { 1 };
        Settings {
            queries: (0..count).map(|_| query(g)).collect(),
            framing: g.pick(&[Framing::Single, Framing::Lines, Framing::Multiple]),
            is_patient: g.one_in(2),
            max_value_len: if g.one_in(3) { g.within(10..=200) } else { usize::MAX },
            feed_len: g.within(1..=20),
        }
    }

    pub fn selection(&self) -> Selection {
        let selection = Selection::all(self.queries.clone());
        if self.is_patient { selection.patient() } else { selection }
    }
}

/// The matches of each query, and the first error.
type Outcome = (Vec<Vec<String>>, Option<(ErrorKind, u64)>);

fn brief(error: Error) -> (ErrorKind, u64) {
    (error.kind(), error.offset())
}

fn on_cursors(input: &[u8], settings: &Settings, has_repeats: &mut bool) -> Outcome {
    fn repeats_key(value: Cursor<'_>) -> bool {
        match value.value() {
            Value::Array(mut elements) => elements.any(repeats_key),
            Value::Object(mut members) => members.any(|(key, child)| {
                value.get(key).unwrap().span() != child.span() || repeats_key(child)
            }),
            _ => false,
        }
    }
    let mut matches = vec![Vec::new(); settings.queries.len()];
    let mut reader = StreamReader::with_options(input, Options::new().framing(settings.framing));
    let outcome = reader.each_value(|value| {
        *has_repeats |= repeats_key(value);
        for (query, shown) in settings.queries.iter().zip(&mut matches) {
            let mut found = query.matches(value);
            while let Some(next) = found.next() {
                shown.push(format!("{:?} {:?}", next?.span(), found.steps().last()));
            }
        }
        Ok(())
    });
    (matches, outcome.err().map(brief))
}

fn on_stream(input: &[u8], settings: &Settings, feed_len: usize) -> Outcome {
    let options = Options::new().framing(settings.framing).max_value_len(settings.max_value_len);
    let (mut parser, mut feeds) = (PushParser::with_options(options), input.chunks(feed_len));
    parser.select(settings.selection());
    let mut matches = vec![Vec::new(); settings.queries.len()];
    for call in 0.. {
        let is_pending = match parser.next_match_or_large() {
            Ok(Poll::Ready(Some(Found::Whole(found)))) => {
                matches[found.query].push(format!("{:?} {:?}", found.value.span(), found.step));
                false
            }
            Ok(Poll::Ready(Some(Found::Large(_)))) => {
                return (matches, Some((ErrorKind::ValueLimit, parser.span().end)));
            }
            Ok(Poll::Ready(None)) => break,
            Ok(Poll::Pending) => true,
            Err(error) => return (matches, Some(brief(error))),
        };
        // Input may also come while matches wait.
        if is_pending || call % 3 == 0 {
            match feeds.next() {
                Some(bytes) => parser.feed(bytes),
                None => parser.end_input(),
            }
        }
    }
    (matches, None)
}

pub fn stream_with_cursors(input: &[u8], settings: &Settings) {
    let (mut has_repeats, context) = (false, (settings, String::from_utf8_lossy(input)));
    let (expected, fault) = on_cursors(input, settings, &mut has_repeats);
    let whole = on_stream(input, settings, usize::MAX);
    let (matches, error) = on_stream(input, settings, settings.feed_len);
    assert_eq!(matches, whole.0, "{context:?}");
    // A long string is handed over before a fault in it only if it has not arrived whole.
    if fault.is_none() || settings.max_value_len == usize::MAX {
        assert_eq!(error, whole.1, "{context:?}");
    }
    match (error.map(|(kind, _)| kind), fault.map(|(kind, _)| kind)) {
        (Some(ErrorKind::QueryLimit), _) | (_, Some(ErrorKind::QueryLimit)) => {}
        (Some(ErrorKind::Data), _) => assert!(has_repeats || fault.is_some(), "{context:?}"),
        (Some(ErrorKind::ValueLimit), _) => {
            assert!(settings.max_value_len < input.len(), "{context:?}");
            let is_start = matches.iter().zip(&expected).all(|(some, all)| all.starts_with(some));
            assert!(is_start || has_repeats || fault.is_some(), "{context:?}");
        }
        (None, None) => assert_eq!(matches, expected, "{context:?}"),
        _ => {
            // A stream also gives the matches in the value that the fault is in.
            assert_eq!(error, fault, "{context:?}");
            assert!(
                matches.iter().zip(&expected).all(|(all, some)| all.starts_with(some)),
                "{context:?}"
            );
        }
    }
}
