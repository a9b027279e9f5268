//! What an error says, and where.

use std::{io, thread};

use jsonreel::ErrorKind::{self, *};
use jsonreel::{Document, Error, Options};

use crate::{accept, each_kernel, refuse, slide};

#[test]
fn each_fault_has_its_kind_and_place() {
    // `^` stands before the offending byte.
    let cases: &[(ErrorKind, &[&str])] = &[
        (UnexpectedEnd, &["^", "[^", "[1^", "[1,^", "[4.5e-^", "-^", "tru^", r#"{"a"^"#]),
        (UnexpectedEnd, &[r#"{"a":^"#, r#""abc^"#, r#""\^"#, r#""\u00^"#, r#""\ud83d\ud^"#]),
        (Syntax, &["^]", "^,", "[^,1]", "[1,^]", "[2,^,3]", "[1 ^2]", "[1^}", "[1^:2]", "[^\x0C]"]),
        (Syntax, &["{^1:2}", r#"{"a"^,1}"#, r#"{"a":^}"#, r#"{"a":1,^}"#, r#"{"a":1^]"#]),
        (Syntax, &[r#"{"outer":{^[1,2]}}"#, r#"["a"^"b"]"#, "[^.5]", "[^+1]", r"[^\n]", "[^é]"]),
        (
            InvalidNumber,
            &["[0^1]", "[-^]", "[1.^]", "[1.^e5]", "[1e^]", "[1e+^]", "0^x1", "1.5^.2"],
        ),
        (InvalidLiteral, &["[tru^]", "[nul^L]", "[fa^sle]", "true^x", "[null^0]"]),
        (InvalidEscape, &[r#""a^\x""#, r#""^\u12g4""#, r#""^\U0041""#]),
        (UnpairedSurrogate, &[r#""^\ud800""#, r#""a^\udc00""#]),
        (ControlCharacter, &["\"a^\nb\"", "{\"\\n^\t\":1}"]),
        (TrailingContent, &["1 ^2", "{}^{}", "[]^]", "[]\n^[]", r#""a"^"b""#, "null^,"]),
    ];
    for &(kind, inputs) in cases {
        for marked in inputs {
            let offset = marked.find('^').unwrap() as u64;
            assert_eq!(slide(marked.replace('^', "")), Some((kind, offset)), "{marked}");
        }
    }
}

#[test]
fn the_earliest_fault_wins_whichever_stage_finds_it() {
    let faults: [&[u8]; 6] = [b"\"\xFF\"", b"1.2.3", b"\"\\q\"", b"\"\x01\"", b"nul", b"{]"];
    for first in faults {
        let alone = refuse([b"[", first, b",0]"].concat());
        for second in faults {
            for gap in [0, 10, 3000] {
                let error = refuse([b"[", first, b",", &b"0,".repeat(gap), second, b"]"].concat());
                assert_eq!(error.to_string(), alone.to_string());
            }
        }
    }
}

#[test]
fn lines_and_byte_columns_count_from_one() {
    let place = |input: &str| {
        let error = refuse(input);
        (error.offset(), error.line(), error.column())
    };
    assert_eq!(place("x"), (0, 1, 1));
    assert_eq!(place("[\n\n  x"), (5, 3, 3));
    assert_eq!(place("[\r\n1,\r\nx"), (7, 3, 1));
    assert_eq!(place("[\"é\",x"), (6, 1, 7));
    assert_eq!(place(&format!("[{}x", "1,\n".repeat(50_000))), (150_001, 50_001, 1));
}

#[test]
fn a_message_says_what_was_expected_and_where() {
    assert_eq!(
        refuse("{\n  \"a\": 1,\n  \"key\" 2\n}").to_string(),
        "expected ':' after key, found '2' at line 3, column 9"
    );
}

#[test]
fn messages_name_the_usual_causes() {
    for (input, cause) in [
        ("[1,]", "trailing comma"),
        (r#"{"a":1,}"#, "trailing comma"),
        ("// note\n[]", "comment"),
        ("[1, /* note */ 2]", "comment"),
        ("{\"a\":1 // note\n}", "comment"),
        ("[] // note", "comment"),
        ("['a']", "single quote"),
        ("{'a':1}", "single quote"),
        ("{a:1}", "double quotes"),
        ("[NaN]", "NaN"),
        ("[nan]", "nan"),
        ("[-Infinity]", "Infinity"),
        ("[True]", "lowercase"),
        ("[007]", "leading zero"),
        ("{}\n{}", "stream"),
        (" \n", "empty"),
    ] {
        let message = refuse(input).to_string();
        assert!(message.contains(cause), "{input}: {message}");
    }
}

#[test]
fn utf16_and_utf32_are_named() {
    for text in ["[1]", "\u{FEFF}[1]", "7", "\"é\"", " {}", "true", "-1"] {
        let encodings: [Vec<u8>; 4] = [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        ];
        for input in encodings {
            let error = refuse(input);
            assert_eq!(error.kind(), UnsupportedEncoding, "{text}: {error}");
            assert!(error.to_string().contains("UTF-16"), "{error}");
        }
    }
}

#[test]
fn latin_1_in_the_first_string_is_not_taken_for_utf16() {
    assert_eq!(slide(b"\"\xFE\""), Some((InvalidUtf8, 1)));
    assert_eq!(slide(b"\"\xFF\""), Some((InvalidUtf8, 1)));
}

#[test]
fn messages_hold_no_control_characters() {
    for byte in 0..=u8::MAX {
        for input in [&[b'[', b' ', byte][..], &[b' ', b'"', b'\\', byte], &[b'[', b'1', byte]] {
            if let Err(error) = jsonreel::validate(input) {
                assert!(!error.to_string().contains(char::is_control), "{byte:#x}");
            }
        }
    }
}

#[test]
fn nesting_stops_at_1024_levels() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth| open.repeat(depth) + "0" + &close.repeat(depth);
        // The oracle recurses.
        let (roomy, deepest) = (thread::Builder::new().stack_size(64 << 20), nested(1024));
        roomy.spawn(|| accept(deepest)).unwrap().join().unwrap();
        let error = refuse(nested(1025));
        assert_eq!((error.kind(), error.offset()), (DepthLimit, 1024 * open.len() as u64));
        assert!(error.to_string().contains("1024"), "{error}");
    }
}

#[test]
fn the_depth_limit_can_be_set_and_counts_empty_containers() {
    for options in each_kernel().chain([Options::new().batch_size(1)]) {
        for limit in [0, 1, 2, 15, 16, 17, 64, 65, 5000] {
            let parse = |depth: usize, innermost: &str| {
                let input = "[".repeat(depth) + innermost + &"]".repeat(depth);
                let error = Document::parse_with(input.as_bytes(), options.max_depth(limit)).err();
                error.map(|error| (error.kind(), error.offset()))
            };
            assert_eq!(parse(limit, "0"), None);
            assert_eq!(parse(limit, "{}"), Some((DepthLimit, limit as u64)));
        }
    }
}

#[test]
fn errors_are_small_and_travel_well() {
    fn boxed(error: Error) -> Box<dyn std::error::Error + Send + Sync> {
        error.into()
    }
    assert_eq!(size_of::<Result<(), Error>>(), size_of::<usize>());
    assert_eq!(boxed(refuse("[:")).to_string(), "expected a value, found ':' at line 1, column 2");
    assert_eq!(io::Error::from(refuse("[")).kind(), io::ErrorKind::UnexpectedEof);
    assert_eq!(io::Error::from(refuse("]")).kind(), io::ErrorKind::InvalidData);
}

#[test]
fn an_option_that_would_do_nothing_is_an_error() {
    use jsonreel::{Framing, Options, Parser, Position, StreamReader};
    let new = Options::new;
    for (name, options) in [
        ("framing", new().framing(Framing::Lines)),
        ("max_token_len", new().max_token_len(1 << 30)),
        ("max_value_len", new().max_value_len(10)),
        ("skip_bad_lines", new().skip_bad_lines(true)),
        ("start_position", new().start_position(Position { offset: 9, ..Position::START })),
    ] {
        let mut parser = Parser::with_options(options);
        let parsed = jsonreel::Document::parse_with("1", options).map(drop);
        for error in [parser.parse("1").map(drop), parser.validate("1"), parsed] {
            let error = error.unwrap_err();
            assert!(error.kind() == ErrorKind::Misuse && error.message().contains(name), "{error}");
        }
    }
    let error = StreamReader::with_options(&b"1"[..], new().skip_bad_lines(true)).finish();
    assert_eq!(error.unwrap_err().hint(), Some("add framing(Framing::Lines)"));
    accept("1");
}

#[test]
fn a_hint_is_not_drawn_from_a_letter_of_plain_text() {
    for line in ["timeout after 5s", "INFO ready", "Traceback (most recent call last)", "notice"] {
        assert!(refuse(line).hint().unwrap().contains("plain text"), "{line}");
    }
    for input in ["[tim]", "[12in]", "[1 In]", r#"{"a" N}"#, "[\u{FD}]"] {
        assert_eq!(refuse(input).hint(), None, "{input}");
    }
    for input in ["[nan]", "[-inf]", "[inf]", r#"{"a":None}"#] {
        assert!(refuse(input).hint().unwrap().contains("write null"), "{input}");
    }
}

#[test]
fn only_faults_of_syntax_are_syntax() {
    let document = jsonreel::Document::parse("[]").unwrap();
    let too_deep = jsonreel::validate(&"[".repeat(2000)).unwrap_err();
    let bad_pointer = document.root().pointer("x").unwrap_err();
    let unknown_kernel = "z80".parse::<jsonreel::Kernel>().unwrap_err();
    assert!([too_deep, bad_pointer, unknown_kernel].iter().all(|error| !error.is_syntax()));
    assert!(["[1,]", "01", "nul!", "1 2"].iter().all(|input| refuse(input).is_syntax()));
}

#[test]
fn the_depth_limit_holds_after_a_fault_in_a_deeper_document() {
    assert!(Document::parse("[[[[").is_err());
    let error = Document::parse_with("[[[]]]", Options::new().max_depth(2)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DepthLimit);
}
