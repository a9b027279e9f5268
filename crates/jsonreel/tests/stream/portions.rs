//! Strings that are read, and written, in portions.

use std::io::{self, Read};
use std::task::Poll;

use allocation_counter::measure;
use jsonreel::write::{Formatter, Style};
use jsonreel::{Document, ErrorKind, Event, Kind, Options, PushParser, Result, StreamReader};

use crate::support::generate::Generator;
use crate::support::property::for_all;
use crate::{Reader, ShortReads, agreed, brief, events, lines, multiple};

/// The text and the source of the next string.
fn joined(reader: &mut StreamReader<impl Read>) -> Result<(String, String)> {
    let (mut text, mut source) = (String::new(), String::new());
    while let Some(portion) = reader.next_string_portion()? {
        let alone = format!("\"{}\"", portion.source());
        assert_eq!(Document::parse(&alone).unwrap().root().as_str().unwrap(), portion.text());
        assert_ne!(portion.text(), "");
        text += portion.text();
        source += portion.source();
    }
    Ok((text, source))
}

const FIRSTS: [&str; 11] = [
    "a",
    "é",
    "€",
    "𝄞",
    r"\n",
    r"\\",
    r#"\""#,
    r"\u00e9",
    r"\ud7ff",
    r"\ud834\udd1e",
    r"\uDBFF\uDFFF",
];

#[test]
fn portions_join_to_the_string_wherever_reads_end() {
    let every_pair = FIRSTS.iter().flat_map(|a| FIRSTS.map(|b| format!("{a}{b}")));
    for source in every_pair.chain([String::new(), FIRSTS.concat()]) {
        let string = format!("\"{source}\"");
        let text = Document::parse(&string).unwrap().root().as_str().unwrap().to_owned();
        let input = format!("{{ {string}:{string} }}");
        agreed(&input, Options::new(), |reader| {
            reader.enter_object().unwrap();
            for start in [2, 3 + string.len() as u64] {
                assert_eq!(joined(reader).unwrap(), (text.clone(), source.clone()));
                assert_eq!(reader.span(), start..start + string.len() as u64);
            }
            assert_eq!(events(reader), ["}"]);
        });
    }
}

#[test]
fn generated_strings_are_read_exactly() {
    for_all(200, |choices| {
        let mut generator = Generator::new(&choices);
        let (options, size) = (generator.options(), generator.within(1..=100));
        let input = format!("[{},{}]", generator.string(), generator.string());
        let source = ShortReads { source: input.as_bytes(), size };
        let mut reader = StreamReader::with_options(source, options);
        reader.enter_array().unwrap();
        for string in Document::parse(&input).unwrap().root().elements().unwrap() {
            let (text, source) = joined(&mut reader).unwrap();
            assert_eq!(
                (&*text, &*format!("\"{source}\"")),
                (string.as_str().unwrap(), string.source())
            );
        }
        reader.finish().unwrap();
    });
}

#[test]
fn each_character_is_given_as_soon_as_it_is_whole() {
    for first in FIRSTS {
        let mut parser = PushParser::new();
        parser.feed(b"\"");
        for character in std::iter::once(first).chain(FIRSTS) {
            for byte in character.bytes() {
                assert!(parser.next_string_portion().unwrap().is_pending());
                parser.feed(&[byte]);
            }
            let portion =
                parser.next_string_portion().unwrap().map(|portion| portion.unwrap().source());
            assert_eq!(portion, Poll::Ready(character));
        }
        parser.feed(b"\"");
        assert_eq!(parser.next_string_portion().unwrap(), Poll::Ready(None));
    }
}

#[test]
fn neighbouring_strings_stay_apart() {
    for (input, options) in [
        ("\"a\"\"\"\"\" \"b\"", multiple()),
        ("\u{FEFF}\"a\"\r\n\"\"\n\n\"\"\n\"b\"", lines()),
        ("\"a\"\n\"\"\n\"\"\n\"b\"\n", lines().skip_bad_lines(true)),
    ] {
        let texts = agreed(input, options, |reader| [(); 4].map(|()| joined(reader).unwrap().0));
        assert_eq!(texts, ["a", "", "", "b"]);
    }
}

#[test]
fn after_one_portion_any_other_call_goes_on_behind_the_string() {
    let after_a_portion = |call: fn(&mut Reader) -> String| {
        agreed(r#"["one\ttwo", "next", [3]]"#, Options::new(), |reader| {
            reader.enter_array().unwrap();
            assert!(reader.next_string_portion().unwrap().is_some());
            call(reader)
        })
    };
    assert_eq!(after_a_portion(|r| r.next_value().unwrap().unwrap().to_string()), r#""next""#);
    assert_eq!(after_a_portion(|r| format!("{:?}", r.next_event())), r#"Ok(Some(String("next")))"#);
    let calls: [fn(&mut Reader) -> String; 4] = [
        |r| r.skip_value().and_then(|_| joined(r)).unwrap().0,
        |r| r.peek().and_then(|_| joined(r)).unwrap().0,
        |r| r.seek_inside("").and_then(|()| joined(r)).unwrap().0,
        |r| r.enter_array().map_or_else(|_| joined(r).unwrap().0, |()| "entered".into()),
    ];
    assert_eq!(calls.map(after_a_portion), ["next"; 4]);
    let skip_after_event = |r: &mut Reader| {
        r.next_event().unwrap();
        r.skip_value().unwrap();
        events(r).concat()
    };
    assert_eq!(after_a_portion(skip_after_event), "]");
}

#[test]
fn a_string_whose_rest_is_being_skipped_gives_no_more_portions() {
    let mut parser = PushParser::with_options(multiple());
    parser.feed(b"\"first");
    assert!(parser.next_string_portion().unwrap().is_ready());
    parser.feed(&[b'.'; 10_000]);
    assert!(parser.next_value().unwrap().is_pending());
    parser.feed(b"last\" \"next\"");
    let portion = parser.next_string_portion().unwrap();
    assert_eq!(portion.map(|portion| portion.unwrap().text()), Poll::Ready("next"));
}

#[test]
fn a_call_that_has_given_nothing_leaves_the_string_for_another() {
    for first in FIRSTS {
        let string = format!("\"{first}.\"");
        for arrived in 0..=first.len() {
            let (mut parser, (head, tail)) =
                (PushParser::new(), string.as_bytes().split_at(arrived));
            parser.feed(head);
            assert!(parser.next_string_portion().unwrap().is_pending());
            parser.feed(tail);
            let value = parser.next_value().unwrap();
            assert_eq!(value.map(|value| value.unwrap().source()), Poll::Ready(&*string));
        }
    }
}

#[test]
fn anything_but_a_string_is_an_error_that_consumes_nothing() {
    let seen = agreed("[12]", Options::new(), |reader| {
        [(); 4].map(|()| {
            let error = joined(reader).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::WrongType);
            reader.next_event().unwrap();
            error.message().replace("expected a string, found ", "")
        })
    });
    assert_eq!(seen, ["an array", "a number", "a closing bracket", "the end of the input"]);
}

#[test]
fn a_fault_is_the_one_that_a_whole_read_reports() {
    let bad: [&[u8]; 9] = [
        b"",
        b"\\",
        b"\xC3",
        b"\\x\"",
        b"\\ud834.\"",
        b"\\udd1e\"",
        b"\n\"",
        b"\xFF\"",
        b"\xE2\x82\"",
    ];
    for (start, end) in ["", "é\\t"].iter().flat_map(|start| bad.map(|end| (start, end))) {
        let input = [b"\n \"", start.as_bytes(), end].concat();
        let error = agreed(&input, Options::new(), |reader| {
            let error = joined(reader).unwrap_err().to_string();
            assert_eq!(joined(reader).unwrap_err().to_string(), error);
            error
        });
        assert_eq!(error, Document::parse(&input).unwrap_err().to_string());
    }
}

#[test]
fn the_token_limit_counts_all_portions_and_the_value_limit_none() {
    let input = format!(" \"{}\"", "ab\\n".repeat(20));
    let read = |options| agreed(&input, options, |r| joined(r).map(drop).map_err(|e| brief(&e)));
    assert_eq!(read(Options::new().max_token_len(82).max_value_len(10)), Ok(()));
    for limit in [10, 81] {
        assert_eq!(read(Options::new().max_token_len(limit)), Err("TokenLimit at 1".into()));
    }
}

#[test]
fn a_huge_string_takes_little_memory() {
    for unit in ["plain text", r"é\n\u00e9."] {
        let input = format!("[\"{}\", 7]", unit.repeat(400_000));
        let most = measure(|| {
            let (mut reader, mut len) = (StreamReader::new(input.as_bytes()), 0);
            reader.enter_array().unwrap();
            while let Some(portion) = reader.next_string_portion().unwrap() {
                len += portion.source().len();
            }
            assert_eq!(len, unit.len() * 400_000);
            let position = reader.next_value().unwrap().unwrap().position();
            assert_eq!(position.column, input.len() as u64 - 1);
        });
        assert!(most.bytes_max < 1536 << 10, "{} bytes", most.bytes_max);
    }
}

#[test]
fn what_has_arrived_comes_before_an_io_error() {
    struct Reset;
    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let mut reader = StreamReader::new(b"\"so far".chain(Reset));
    assert_eq!(reader.next_string_portion().unwrap().unwrap().text(), "so far");
    assert_eq!(brief(&reader.next_string_portion().unwrap_err()), "Io at 7");
}

#[test]
fn events_and_portions_are_written_as_the_whole_value_is() {
    let input = r#"{"k\u0065y": ["", "a\/\ud834\udd1e", 1.50, {}, [null, true]], "": "é"}"#;
    let document = Document::parse(input).unwrap();
    for (style, whole) in
        [(Style::MINIFIED, format!("{document}")), (Style::PRETTY, format!("{document:#}"))]
    {
        let written = agreed(input, Options::new(), |reader| {
            let (mut formatter, mut out) = (Formatter::new(style), Vec::new());
            loop {
                if reader.peek().unwrap() == Some(Kind::String) {
                    while let Some(portion) = reader.next_string_portion().unwrap() {
                        formatter.string_portion(&mut out, Some(portion));
                    }
                    formatter.string_portion(&mut out, None);
                } else if let Some(event) = reader.next_event().unwrap() {
                    formatter.event(&mut out, event).unwrap();
                } else {
                    return out;
                }
            }
        });
        assert_eq!(String::from_utf8(written).unwrap(), whole);
    }
}

#[test]
fn a_formatter_refuses_what_would_not_be_json() {
    use Event::*;
    let cases: [(&[Event], &[Event], &str); 4] = [
        (&[], &[Key("k"), EndArray, EndObject], ""),
        (&[StartArray, String("\"\n")], &[Key("k"), EndObject], r#"["\"\n""#),
        (&[StartObject], &[Null, String("s"), StartArray, EndArray], "{"),
        (&[StartObject, Key("\\")], &[Key("k"), EndObject, EndArray], r#"{"\\""#),
    ];
    for (before, refused, text) in cases {
        let (mut formatter, mut out) = (Formatter::new(Style::MINIFIED), Vec::new());
        before.iter().for_each(|&event| formatter.event(&mut out, event).unwrap());
        for &event in refused {
            assert_eq!(formatter.event(&mut out, event).unwrap_err().kind(), ErrorKind::Misuse);
        }
        assert_eq!(out, text.as_bytes());
    }

    let mut reader = StreamReader::with_options(&b"\"a\" 1"[..], multiple());
    let (mut formatter, mut out) = (Formatter::new(Style::MINIFIED), Vec::new());
    formatter.string_portion(&mut out, reader.next_string_portion().unwrap());
    assert_eq!(formatter.event(&mut out, Null).unwrap_err().kind(), ErrorKind::Misuse);
    assert_eq!(formatter.copy_next(&mut out, &mut reader).unwrap_err().kind(), ErrorKind::Misuse);
    assert_eq!(out, b"\"a");
}
