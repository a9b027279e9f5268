//! Faults that users have reported against other streaming parsers.

use std::task::Poll;

use jsonreel::{Event, Options, PushParser};

use crate::{agreed, brief, collect, events, multiple, values};

#[test]
fn a_number_cut_by_a_chunk_waits_for_its_end() {
    let mut parser = PushParser::new();
    parser.feed(b"[4.5e-");
    assert!(matches!(parser.next_event(), Ok(Poll::Ready(Some(Event::StartArray)))));
    assert!(parser.next_event().unwrap().is_pending());
    parser.feed(b"2]");
    let Ok(Poll::Ready(Some(Event::Number(number)))) = parser.next_event() else { panic!() };
    assert_eq!(number.as_f64().unwrap(), 0.045);
    assert!(matches!(parser.next_event(), Ok(Poll::Ready(Some(Event::EndArray)))));

    assert_eq!(agreed("[4.5e-", Options::new(), events), ["[", "UnexpectedEnd at 6"]);
}

#[test]
fn the_last_scalar_keeps_its_last_byte() {
    let seen = agreed("70 81 925", multiple(), |reader| {
        collect(reader, |reader| {
            Ok(reader.next_value()?.map(|n| format!("{} {:?}", n.as_u32().unwrap(), n.span())))
        })
    });
    assert_eq!(seen, ["70 0..2", "81 3..5", "925 6..9"]);
}

#[test]
fn characters_survive_chunk_edges() {
    let seen = agreed(r#"["é€𝄞","\ud834\udd1e"]"#, Options::new(), events);
    assert_eq!(seen, ["[", r#""é€𝄞""#, r#""𝄞""#, "]"]);
}

#[test]
fn event_strings_are_unescaped() {
    let seen = agreed(r#"{"say":"a\"b\\c\nd"}"#, Options::new(), events);
    let text = str::from_utf8(&[0x61, 0x22, 0x62, 0x5c, 0x63, 0x0a, 0x64]).unwrap();
    assert_eq!(seen, ["{", r#""say":"#, &format!("{text:?}"), "}"]);
}

#[test]
fn a_stream_is_as_strict_as_a_document() {
    let (input, want) = (r#"{"outer":{[1,2]}}"#, "Syntax at 10");
    assert_eq!(brief(&jsonreel::Document::parse(input.as_bytes()).unwrap_err()), want);
    assert_eq!(agreed(input, Options::new(), events), ["{", r#""outer":"#, "{", want]);
    assert_eq!(agreed(input, Options::new(), values), [want]);
    assert_eq!(agreed(input, Options::new(), |r| brief(&r.skip_value().unwrap_err())), want);
}

#[test]
fn a_syntax_error_is_not_truncation() {
    let seen = agreed(r#"[{"u":1},{"u":2:3},{"u":4}]"#, Options::new(), |reader| {
        reader.next_event().unwrap();
        values(reader)
    });
    assert_eq!(seen, [r#"{"u":1}"#, "Syntax at 15"]);
}
