//! What each call promises.

use std::io::{self, Read};
use std::task::Poll;

use jsonreel::{Bump, ErrorKind, Kind, Options, Position, PushParser, StreamReader};

use crate::mixes;
use crate::support::generate::Generator;
use crate::support::property::for_all;
use crate::{ShortReads, agreed, brief, events, lines, multiple, values};

#[test]
fn any_mix_of_calls_follows_the_model() {
    for_all(2000, |choices| {
        let (for_calls, for_input) = choices.split_at(choices.len() / 2);
        mixes::check_mix(for_calls, |framing| {
            mixes::input(&mut Generator::new(for_input), framing)
        });
    });
}

#[test]
fn members_and_elements_end_by_consuming_the_bracket() {
    agreed(r#"{"a\n": [1, [2]], "b": {"c": 3}}"#, Options::new(), |reader| {
        reader.seek("/a\n").unwrap();
        reader.next_event().unwrap();
        assert_eq!(values(reader), ["1", "[2]"]);
        assert_eq!((reader.depth(), reader.span()), (1, 15..16));
        let (key, value) = reader.next_member().unwrap().unwrap();
        assert_eq!((key, value.get("c").unwrap().as_u8().unwrap()), ("b", 3));
        assert!(reader.next_member().unwrap().is_none());
        assert_eq!(reader.depth(), 0);
    });
}

#[test]
fn a_senseless_call_is_an_error_and_changes_nothing() {
    agreed(r#"{"a": 1}"#, Options::new(), |reader| {
        assert_eq!(brief(&reader.next_member().unwrap_err()), "Misuse at 0");
        assert_eq!(reader.seek("a").unwrap_err().kind(), ErrorKind::InvalidPointer);
        reader.next_event().unwrap();
        assert_eq!(brief(&reader.next_value().unwrap_err()), "Misuse at 1");
        assert_eq!(brief(&reader.skip_value().unwrap_err()), "Misuse at 1");
        assert_eq!(brief(&reader.seek("/a").unwrap_err()), "Misuse at 1");
        assert_eq!(events(reader), [r#""a":"#, "I64(1)", "}"]);
    });
}

#[test]
fn a_seek_that_finds_nothing_says_why_and_leaves_the_reader_usable() {
    let seek = |pointer| {
        agreed(r#"{"a": [1, 2], "b": 3} 4"#, multiple(), |reader| {
            (reader.seek(pointer).unwrap_err().message().to_owned(), events(reader).remove(0))
        })
    };
    let outcome = |pointer: &str, why: &str, next: &str| {
        (format!("pointer {pointer:?} matches nothing: {why}"), next.to_owned())
    };
    assert_eq!(seek("/c"), outcome("/c", r#"no "c" in an object"#, "I64(4)"));
    assert_eq!(seek("/a/2"), outcome("/a/2", r#"no "2" in an array"#, r#""b":"#));
    assert_eq!(seek("/a/x"), outcome("/a/x", r#"no "x" in an array"#, r#""b":"#));
    assert_eq!(seek("/b/0"), outcome("/b/0", r#"no "0" in a number"#, "I64(3)"));
}

#[test]
fn a_finished_value_is_delivered_without_more_input() {
    let skipping = lines().skip_bad_lines(true);
    for (input, options) in [
        ("{\"a\":1}", Options::new()),
        ("[]", multiple()),
        ("\"é\"", lines()),
        ("1 ", multiple()),
        ("1\n", lines()),
        ("{}\n", skipping),
    ] {
        let mut parser = PushParser::with_options(options);
        parser.feed(input.as_bytes());
        let Ok(Poll::Ready(Some(value))) = parser.next_value() else { panic!("{input}") };
        assert_eq!(value.source(), input.trim());
    }
}

#[test]
fn a_skip_that_has_met_nothing_can_be_abandoned() {
    let mut parser = PushParser::with_options(multiple());
    parser.feed(b"  ");
    assert!(parser.skip_value().unwrap().is_pending());
    assert!(parser.seek("/0").unwrap().is_pending());
    assert!(parser.finish().unwrap().is_pending());
    parser.feed(b"[1] \"sk");
    assert!(matches!(parser.next_value(), Ok(Poll::Ready(Some(value))) if value.source() == "[1]"));
    // This one has begun, so the next call completes it.
    assert!(parser.skip_value().unwrap().is_pending());
    parser.feed(b"ipped\" {}");
    assert_eq!(parser.peek().unwrap(), Poll::Ready(Some(Kind::Object)));
}

#[test]
fn a_skipped_string_that_was_dropped_mid_character_is_never_shown() {
    for (head, tail) in [("", ""), ("[", ""), ("[", "]"), ("[", "x"), ("{", ":")] {
        let input = format!("{head}\"{}\"{tail}", "𝄞".repeat(2000));
        let mut parser = PushParser::new();
        for piece in input.as_bytes().chunks(4444 + head.len() + 3) {
            parser.feed(piece);
            drop(parser.skip_value());
            assert_eq!(parser.source(), "");
        }
    }
}

#[test]
fn documents_and_arena_copies_outlive_the_reader() {
    let input = "{\"n\": \"a\\tb\"}\nbad\n [2.5]\n";
    let source = || ShortReads { source: input.as_bytes(), size: 3 };
    let reader = StreamReader::with_options(source(), lines().skip_bad_lines(true));
    let [Ok(first), Err(bad), Ok(last)] = &reader.into_documents().collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!(first.root().get("n").unwrap().as_str().unwrap(), "a\tb");
    assert_eq!(bad.line(), 2);
    let number = last.root().at(0).unwrap();
    assert_eq!(number.position(), Position { offset: 20, line: 3, column: 3 });

    let (arena, mut kept) = (Bump::new(), Vec::new());
    let stopped = StreamReader::with_options(source(), lines()).each_value(|value| {
        kept.push(value.copy_in(&arena));
        jsonreel::Result::<()>::Ok(())
    });
    assert_eq!(stopped.unwrap_err().line(), 2);
    assert_eq!(kept[0].get("n").unwrap().as_str().unwrap(), "a\tb");
}

#[test]
fn an_iterator_over_an_array_validates_what_follows_it() {
    let mut reader = StreamReader::new(&b"[1, 2] x"[..]);
    reader.next_event().unwrap();
    let seen: Vec<_> = reader.into_documents().map(|document| document.is_ok()).collect();
    assert_eq!(seen, [true, true, false]);
}

/// Gives `head` with an interruption before each byte, and then fails.
struct Failing<'a> {
    head: &'a [u8],
    is_interrupted: bool,
}

impl Read for Failing<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.is_interrupted = !self.is_interrupted;
        match self.head {
            _ if self.is_interrupted => Err(io::ErrorKind::Interrupted.into()),
            [] => Err(io::ErrorKind::ConnectionReset.into()),
            _ => self.head.read(&mut space[..1]),
        }
    }
}

#[test]
fn all_before_an_io_error_is_delivered_and_then_it_repeats() {
    let input = "\u{FEFF}{\"é\":[1.5,true]}\n\"\\ud834\\udd1e\"\n70\n".as_bytes();
    let all = events(&mut StreamReader::with_options(input, lines()));
    // The input that each event needs: a number or literal ends only with the byte after it.
    let needs = [4, 8, 10, 14, 19, 19, 20, 35, 39];
    let needs_by_line = [21, 21, 21, 21, 21, 21, 21, 36, 39];
    for (options, needs) in [(lines(), needs), (lines().skip_bad_lines(true), needs_by_line)] {
        for len in 0..=input.len() {
            let source = Failing { head: &input[..len], is_interrupted: false };
            let mut reader = StreamReader::with_options(source, options);
            let delivered = needs.partition_point(|&need| need <= len);
            let failure = format!("Io at {len}");
            assert_eq!(
                events(&mut reader),
                [&all[..delivered], std::slice::from_ref(&failure)].concat()
            );
            for error in [reader.finish(), reader.seek(""), reader.next_member().map(drop)] {
                let error = error.unwrap_err();
                assert_eq!(brief(&error), failure);
                assert_eq!(error.io_error().unwrap().kind(), io::ErrorKind::ConnectionReset);
            }
        }
    }
}

#[test]
fn a_fault_comes_before_the_io_error_that_follows_it() {
    let mut reader = StreamReader::new(Failing { head: b"[1x", is_interrupted: false });
    assert_eq!(events(&mut reader), ["[", "InvalidNumber at 2"]);
}

#[test]
fn a_read_that_claims_too_much_is_an_error() {
    struct Boastful(&'static [u8]);
    impl Read for Boastful {
        fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
            if self.0.is_empty() { Ok(space.len() + 1) } else { self.0.read(space) }
        }
    }
    assert_eq!(events(&mut StreamReader::new(Boastful(b"[1,"))), ["[", "I64(1)", "Io at 3"]);
}

#[test]
fn finish_reports_a_repeat_of_a_key_that_a_seek_followed() {
    let finish = |json: &str, pointer: &str| {
        agreed(json, multiple(), |reader| {
            drop(reader.seek(pointer));
            let first = reader.finish().map_err(|error| brief(&error));
            reader.finish().unwrap();
            first
        })
    };
    assert_eq!(finish(r#"{"a":1,"\u0061":2}"#, "/a"), Err("Data at 7".into()));
    assert_eq!(finish(r#"{"a":{},"a":{"b":1}}"#, "/a/b"), Err("Data at 8".into()));
    assert_eq!(finish(r#"[{"a":{"b":1,"b":2}}]"#, "/0/a/b"), Err("Data at 13".into()));
    // Only the objects on the way count, and only the keys that were followed.
    let unrelated = r#"{"a":{"b":1,"a":2},"b":0,"c":{"b":1,"b":2},"c":"a"} {"a":1,"a":2}"#;
    assert_eq!(finish(unrelated, "/a/b"), Ok(()));

    let key = "é".repeat(5000);
    let json = format!(r#"{{"{key}":1,"{key}":2}}"#);
    assert_eq!(finish(&json, &format!("/{key}")), Err("Data at 10006".into()));
}

#[test]
fn a_seek_does_not_take_over_one_that_began_inside_a_value() {
    let mut parser = PushParser::new();
    parser.feed(br#"{"a":1,"x":{"b":0,"#);
    assert!(parser.seek("/x").unwrap().is_ready());
    assert!(parser.seek_inside("/a").unwrap().is_pending());
    parser.feed(br#""a":5}}"#);
    assert_eq!(parser.seek("/a").unwrap_err().kind(), ErrorKind::Misuse);
}

#[test]
fn each_value_follows_a_selection() {
    let mut reader = jsonreel::StreamReader::new(&br#"{"rows": [1, 2], "rest": 3}"#[..]);
    reader.select(&jsonreel::Query::wildcard_pointer("/rows/*").unwrap());
    let mut seen = Vec::new();
    reader.each_value(|value| value.as_u8().map(|number| seen.push(number))).unwrap();
    assert_eq!(seen, [1, 2]);
}
