//! Series of values: typed streams, `Deserializer` and `StreamDeserializer`.

use std::io::Read;

use allocation_counter::measure;
use jsonreel::{Deserializer, ErrorKind, Framing, Options, StreamReader};
use serde::Deserialize;
use serde_json::Value;

use crate::{Broken, Trickle};

#[derive(Deserialize)]
struct Row {
    id: u32,
}

fn lines() -> Options {
    Options::new().framing(Framing::Lines)
}

fn show(row: jsonreel::Result<Row>) -> String {
    match row {
        Ok(row) => row.id.to_string(),
        Err(e) => format!("{:?} {} {}:{}", e.kind(), e.path().unwrap_or("-"), e.line(), e.column()),
    }
}

/// Checks the items of a typed stream, blocking and async, however the input is cut.
#[track_caller]
fn check(json: &str, options: Options, pointer: Option<&str>, expected: &[&str]) {
    for step in [1, 2, 7, usize::MAX] {
        let reader = StreamReader::with_options(Trickle { bytes: json.as_bytes(), step }, options);
        let rows = match pointer {
            Some(pointer) => reader.into_typed_at(pointer),
            None => reader.into_typed(),
        };
        assert_eq!(rows.take(20).map(show).collect::<Vec<_>>(), expected, "{step} bytes a read");
    }
    #[cfg(feature = "futures-io")]
    assert_eq!(asynchronous::rows(json, options, pointer), expected);
}

#[cfg(feature = "futures-io")]
mod asynchronous {
    use std::io::{self, Read};
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    use futures_core::Stream;
    use jsonreel::{FuturesIo, Options, Stage1Pipeline};

    /// Is pending before each byte.
    struct Hesitant<'a>(&'a [u8], bool);

    impl futures_io::AsyncRead for Hesitant<'_> {
        fn poll_read(
            mut self: Pin<&mut Self>,
            _: &mut Context<'_>,
            space: &mut [u8],
        ) -> Poll<io::Result<usize>> {
            self.1 = !self.1;
            if self.1 { Poll::Pending } else { Poll::Ready(self.0.read(&mut space[..1])) }
        }
    }

    pub fn rows(json: &str, options: Options, pointer: Option<&str>) -> Vec<String> {
        let source = FuturesIo(Hesitant(json.as_bytes(), false));
        let pipeline = Stage1Pipeline::with_options(source, options);
        let mut stream = match pointer {
            Some(pointer) => pipeline.into_typed_at(pointer),
            None => pipeline.into_typed(),
        };
        let mut rows = Vec::new();
        loop {
            match Pin::new(&mut stream).poll_next(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(Some(row)) => rows.push(super::show(row)),
                Poll::Ready(None) => return rows,
                Poll::Pending => {}
            }
        }
    }
}

#[test]
fn lines_go_on_after_a_refused_value_and_end_at_a_fault() {
    let json = "\u{FEFF}{\"id\":1}\r\n\n{\"id\":\"x\"}\n{\"id\":3}\n{\"id\":}\n{\"id\":5}";
    check(json, lines(), None, &["1", "WrongType id 3:7", "3", "Syntax - 5:7"]);
    let skipping = lines().skip_bad_lines(true);
    check(json, skipping, None, &["1", "WrongType id 3:7", "3", "Syntax - 5:7", "5"]);
}

#[test]
fn elements_are_read_at_any_pointer() {
    let single = Options::new();
    check(r#"[{"id":1},{"id":2}]"#, single, Some(""), &["1", "2"]);
    check("[]", single, Some(""), &[]);
    let json = r#"{"x":[0],"a/b":[7,{"rows":[{"id":1},{},{"id":-3}]}],"z":{}}"#;
    let expected =
        ["1", r#"Data ["a/b"][1].rows[1] 1:37"#, r#"OutOfRange ["a/b"][1].rows[2].id 1:46"#];
    check(json, single, Some("/a~1b/1/rows"), &expected);
}

#[test]
fn what_follows_the_array_is_validated() {
    check(r#"{"a":[{"id":1}],"b":?}"#, Options::new(), Some("/a"), &["1", "Syntax - 1:21"]);
    check(r#"{"a":[{"id":1},"#, Options::new(), Some("/a"), &["1", "UnexpectedEnd - 1:16"]);
}

#[test]
fn a_pointer_to_no_array_is_an_error() {
    check(r#"{"a":{"id":1}}"#, Options::new(), Some("/a"), &["WrongType - 1:6"]);
    check(r#"{"a":[]}"#, Options::new(), Some("/b"), &["NotFound - 1:9"]);
    check("[]", Options::new(), Some("a"), &["InvalidPointer - 0:0"]);
    check("", Options::new(), Some(""), &["UnexpectedEnd - 1:1"]);
}

#[test]
fn each_line_gives_the_elements_of_its_array() {
    let json = "{\"a\":[[1],[2]],\"b\":[{}]}\n7\n{\"b\":1}\n{\"a\":[[0],?]}\n{\"a\":[[3]]}\n";
    let expected = ["1", "2", "WrongType - 2:1", "NotFound - 3:8", "Syntax - 4:11", "3"];
    check(json, lines().skip_bad_lines(true), Some("/a"), &expected);
}

#[test]
fn memory_does_not_grow_with_the_stream() {
    const ROWS: usize = 30_000;
    let row = format!(r#"{{"id":1,"note":"\n{}"}}"#, "x".repeat(200));
    let array = format!(r#"{{"rows":[{}]}}"#, vec![&*row; ROWS].join(","));
    let series = format!("{row}\n").repeat(ROWS);
    let total = |rows: &mut dyn Iterator<Item = jsonreel::Result<Row>>| {
        assert_eq!(rows.map(|row| row.unwrap().id as usize).sum::<usize>(), ROWS);
    };
    let memory = measure(|| {
        total(&mut StreamReader::new(array.as_bytes()).into_typed_at("/rows"));
        total(&mut StreamReader::with_options(series.as_bytes(), lines()).into_typed());
        total(&mut Deserializer::from_reader(series.as_bytes()).into_iter());
        total(&mut Deserializer::from_str(&series).into_iter());
    });
    assert!(memory.bytes_max < 2 << 20, "{memory:?}");
}

#[test]
fn values_of_a_long_slice_borrow_from_it() {
    let json: String = (0..40_000).map(|n| format!("[\"é{n}\"] ")).collect();
    let values: Vec<[&str; 1]> =
        Deserializer::from_str(&json).into_iter().collect::<Result<_, _>>().unwrap();
    assert_eq!(values.len(), 40_000);
    assert!(values.iter().enumerate().all(|(n, [text])| *text == format!("é{n}")));
}

#[test]
fn a_series_is_read_as_serde_json_reads_it() {
    for json in ["", " \n", "1 2\n3", r#"{"a":1}{"b":[]}"x""y"[]null "#, "[1] [2", "[1] ] 2"] {
        let mut ours = Deserializer::from_str(json).into_iter::<Value>();
        let mut theirs = serde_json::Deserializer::from_str(json).into_iter::<Value>();
        while let Some(expected) = theirs.next() {
            let item = ours.next().unwrap();
            match expected {
                Ok(value) => {
                    assert_eq!((item.unwrap(), ours.byte_offset()), (value, theirs.byte_offset()));
                }
                Err(error) => assert_eq!(item.unwrap_err().is_eof(), error.is_eof()),
            }
        }
        assert!(ours.next().is_none());
    }
}

#[test]
fn a_deserializer_leaves_the_rest_of_a_reader_alone() {
    let mut reader = br#" {"a": ["\"[[", "\\"]}"text"[2] rest"#.chain(Broken);
    for expected in [r#"{"a":["\"[[","\\"]}"#, r#""text""#, "[2]"] {
        let value = Value::deserialize(&mut Deserializer::from_reader(&mut reader)).unwrap();
        assert_eq!(value.to_string(), expected);
    }
    assert_eq!(reader.into_inner().0, b" rest");
}

#[test]
fn a_deserializer_reports_both_ends() {
    let mut deserializer = Deserializer::from_str("1\n [2]");
    assert_eq!(u8::deserialize(&mut deserializer).unwrap(), 1);
    let error = deserializer.end().unwrap_err();
    assert_eq!((error.kind(), error.line(), error.column()), (ErrorKind::TrailingContent, 2, 2));
    assert!(u8::deserialize(&mut Deserializer::from_str(" ")).unwrap_err().is_eof());
}

#[test]
fn a_slice_of_one_value_is_left_as_a_reader_of_it_is() {
    fn story<'de, R: jsonreel::de::Read<'de>>(new: impl Fn() -> Deserializer<R>) -> String {
        let (mut twice, mut iterated) = (new(), new());
        let first = Vec::<u8>::deserialize(&mut twice);
        let (end, second) = (twice.end(), Value::deserialize(&mut twice));
        _ = Value::deserialize(&mut iterated);
        let mut rest = iterated.into_iter::<Value>();
        format!("{:?}", (first, end, second, twice.end(), rest.byte_offset(), rest.next()))
    }
    for json in
        ["[1]", "\u{feff} [1,\n2] \n", "[1,\n\"a\"]", "12", "null ", "[1] [2]", "[1", "[1]]"]
    {
        let expected = story(|| Deserializer::from_reader(json.as_bytes()));
        assert_eq!(story(|| Deserializer::from_str(json)), expected, "{json}");
    }
}

#[test]
fn a_slice_of_one_value_is_read_without_allocating() {
    let read = || {
        let mut deserializer = Deserializer::from_str(r#"["a", 1]"#);
        assert_eq!(<(&str, u8)>::deserialize(&mut deserializer).unwrap(), ("a", 1));
        deserializer.end().unwrap();
    };
    read();
    assert_eq!(measure(read).count_total, 0);
}

#[test]
fn asking_for_the_end_loses_no_value() {
    fn all<'de>(mut deserializer: Deserializer<impl jsonreel::de::Read<'de>>) -> Vec<String> {
        let mut values = Vec::new();
        while deserializer.end().is_err() {
            values.push(Value::deserialize(&mut deserializer).unwrap().to_string());
        }
        values
    }
    let expected = ["1", "2", "[3,[4]]", r#"{"a":"]"}"#, "null"];
    let json = expected.join(" ");
    assert_eq!(all(Deserializer::from_str(&json)), expected);
    assert_eq!(all(Deserializer::from_reader(json.as_bytes())), expected);
}

#[test]
fn a_deserializer_stops_at_the_end_of_a_value_of_any_depth_and_length() {
    for (depth, len) in [(0, 0), (1, 0), (3, 1), (50, 7), (5, 9000)] {
        let json = format!("{}\"{}\"{}", "[".repeat(depth), r"\\".repeat(len), "]".repeat(depth));
        for step in [1, 2, usize::MAX] {
            let text = format!("{json}]]]");
            let mut reader = Trickle { bytes: text.as_bytes(), step };
            let value = Value::deserialize(&mut Deserializer::from_reader(&mut reader)).unwrap();
            assert_eq!((value.to_string(), reader.bytes), (json.clone(), &b"]]]"[..]));
        }
    }
}

#[test]
fn a_deserializer_judges_the_bytes_before_an_io_error() {
    let fault = |head: &[u8]| {
        let error = Value::deserialize(&mut Deserializer::from_reader(head.chain(Broken)));
        error.map_err(|error| (error.kind(), error.offset()))
    };
    assert_eq!(fault(b"[1, 2"), Err((ErrorKind::Io, 5)));
    assert_eq!(fault(b"[1,, 2"), Err((ErrorKind::Syntax, 3)));
}

#[test]
fn elements_under_a_repeated_key_are_not_lost_in_silence() {
    let json = r#"{"a":[{"id":1}],"b":{"a":0},"a":[{"id":2}]}"#;
    check(json, Options::new(), Some("/a"), &["1", "Data - 1:29"]);
    let twice = format!("{json}\n{{\"a\":[[3]]}}");
    check(&twice, lines(), Some("/a"), &["1", "Data - 1:29", "3"]);
}

#[test]
fn a_deserializer_tells_the_end_of_the_input_from_a_source_that_was_cut_short() {
    struct CutShort;
    impl Read for CutShort {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::ErrorKind::UnexpectedEof.into())
        }
    }
    let fault = |reader: &mut dyn Read| {
        Value::deserialize(&mut Deserializer::from_reader(reader)).unwrap_err().kind()
    };
    assert_eq!(fault(&mut &b"[1"[..]), ErrorKind::UnexpectedEnd);
    assert_eq!(fault(&mut b"[1".chain(CutShort)), ErrorKind::Io);
    assert_eq!(fault(&mut b"1".chain(CutShort)), ErrorKind::Io);
}
