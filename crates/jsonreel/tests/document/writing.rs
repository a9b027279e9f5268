//! `jsonreel::write`.

use std::io::{self, Read};
use std::task::Poll;

use jsonreel::write::{self, Formatter, Style};
use jsonreel::{Document, ErrorKind, Framing, Options, PushParser, StreamReader};

use crate::support::corpus;
use crate::support::generate::Generator;
use crate::support::property::for_all;

fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}

/// Lays valid JSON out a character at a time, without a tape.
fn reference(json: &str, indent: Option<&str>) -> String {
    let line = |depth| indent.map_or(String::new(), |level| format!("\n{}", level.repeat(depth)));
    let (mut out, mut depth, mut just_opened) = (String::new(), 0, false);
    let mut chars = json.chars();
    while let Some(next) = chars.next() {
        if next.is_ascii_whitespace() {
            continue;
        }
        let closes = matches!(next, ']' | '}');
        depth -= usize::from(closes);
        if closes != just_opened {
            out += &line(depth);
        }
        out.push(next);
        just_opened = matches!(next, '[' | '{');
        depth += usize::from(just_opened);
        match next {
            ',' => out += &line(depth),
            ':' if indent.is_some() => out.push(' '),
            '"' => {
                while let Some(inner) = chars.next().inspect(|&inner| out.push(inner)) {
                    match inner {
                        '\\' => out.extend(chars.next()),
                        '"' => break,
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    out
}

const STYLES: [(Style, Option<&str>); 5] = [
    (Style::MINIFIED, None),
    (Style::PRETTY, Some("  ")),
    (Style::TABS, Some("\t")),
    (Style::spaces(0), Some("")),
    (Style::spaces(7), Some("       ")),
];

fn copy_all(mut reader: StreamReader<impl Read>, style: Style) -> String {
    let mut formatter = Formatter::new(style);
    written(|out| while formatter.copy_next(out, &mut reader).unwrap() {})
}

fn check_every_way(json: &str, options: Options, (style, indent): (Style, Option<&str>)) {
    let expected = reference(json, indent);
    let document = Document::parse_with(json.as_bytes(), options).unwrap();
    let root = document.root();
    assert!(written(|out| Formatter::new(style).value(out, root)) == expected);
    assert!(written(|out| write::to_writer(out, root, style).unwrap()) == expected);
    assert!(copy_all(StreamReader::with_options(json.as_bytes(), options), style) == expected);
}

#[test]
fn only_white_space_changes() {
    for_all(500, |choices| {
        let mut generator = Generator::new(&choices);
        let (options, style) = (generator.options(), generator.pick(&STYLES));
        check_every_way(&generator.document(), options, style);
    });
}

#[test]
fn a_part_is_minified_wherever_its_spaces_and_escapes_fall() {
    for shift in 0..140 {
        let (pad, gap) = ("x ".repeat(shift / 2) + &"y".repeat(shift % 2), " ".repeat(shift));
        let part = format!(r#"[ "{pad}\\" ,{gap}"\" a" , {{ }}{gap}]"#);
        for after in ["]", r#", " b", [ 1 ] ]"#] {
            let json = format!(r#"[ " \"", {part}{after}"#);
            let document = Document::parse(&json).unwrap();
            let minified = written(|out| write::minified(out, document.root().at(1).unwrap()));
            assert_eq!(minified, format!(r#"["{pad}\\","\" a",{{}}]"#));
        }
    }
}

#[test]
fn real_documents_are_written() {
    for file in corpus::documents("small") {
        for style in &STYLES[..2] {
            check_every_way(str::from_utf8(&file.bytes).unwrap(), Options::new(), *style);
        }
    }
}

#[test]
fn display_is_minified_or_pretty() {
    let document = Document::parse(b" {\"a\" : [ 1.0E+2 , { } ], \"a\": \"\\u00e9\"} ").unwrap();
    assert_eq!(document.to_string(), r#"{"a":[1.0E+2,{}],"a":"\u00e9"}"#);
    let (_, array) = document.root().members().unwrap().next().unwrap();
    assert_eq!(format!("{array:#}"), "[\n  1.0E+2,\n  {}\n]");
    assert_eq!(written(|out| write::pretty(out, array)), format!("{array:#}"));
}

#[test]
fn an_owned_document_keeps_the_order_of_many_keys() {
    let members: Vec<_> = (0..35).map(|n| format!("\"k{:02}\":{n}", n * 11 % 35)).collect();
    let json = format!("{{{}}}", members.join(","));
    let document = Document::parse(json.as_bytes()).unwrap().into_owned();
    assert_eq!(written(|out| write::minified(out, document.root())), json);
}

#[test]
fn depth_costs_no_stack() {
    let nested = |depth| "[{\"a\":".repeat(depth) + "0" + &"}]".repeat(depth);
    let options = Options::new().max_depth(usize::MAX);
    check_every_way(&nested(100_000), options, STYLES[0]);
    check_every_way(&nested(300), options, STYLES[4]);
}

#[test]
fn values_past_the_tape_size_field_are_written() {
    let long = "x".repeat(1 << 24);
    let json = format!("[[\"{long}\"],\"\\n{long}\",1]");
    assert!(Document::parse(json.as_bytes()).unwrap().to_string() == json);
}

#[test]
fn a_writer_gets_bounded_chunks_and_its_error_comes_back() {
    struct Chunks(Vec<usize>);
    impl io::Write for Chunks {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(bytes.len());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let json = format!("[{}0]", "1234567,".repeat(50_000));
    let document = Document::parse(json.as_bytes()).unwrap();
    let mut chunks = Chunks(Vec::new());
    write::to_writer(&mut chunks, document.root(), Style::MINIFIED).unwrap();
    assert_eq!(chunks.0.iter().sum::<usize>(), json.len());
    assert!(chunks.0.len() < 10 && chunks.0.iter().all(|&len| len < 100_000), "{:?}", chunks.0);

    let error = write::to_writer(&mut [0; 9][..], document.root(), Style::MINIFIED).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_formatter_stops_at_a_bracket_that_it_did_not_open() {
    let mut reader = StreamReader::new(&br#"{"a": [[1 ], [ 2]], "b": 3}"#[..]);
    reader.seek("/a/1").unwrap();
    assert_eq!(copy_all(reader, Style::MINIFIED), "[2]");
}

#[test]
fn pushed_input_is_written_as_it_arrives() {
    let mut parser = PushParser::with_options(Options::new().framing(Framing::Lines));
    let (mut formatter, mut out) = (Formatter::new(Style::MINIFIED), Vec::new());
    for (piece, so_far) in [("[1, {\"a\"", "[1,{\"a\""), (": 2}]\n", "[1,{\"a\":2}]")] {
        parser.feed(piece.as_bytes());
        while formatter.copy_ready(&mut out, &mut parser).unwrap() == Poll::Ready(true) {}
        assert_eq!(out, so_far.as_bytes());
    }
}

#[test]
fn every_character_is_escaped_as_serde_json_does_at_every_place() {
    let check = |text: &str| {
        assert_eq!(written(|out| write::string(out, text)), serde_json::to_string(text).unwrap());
    };
    check("");
    for special in ('\0'..='\u{80}').chain(['\u{a2}', '\u{dc}', '\u{2028}', '\u{1F39E}']) {
        check(&special.to_string().repeat(40));
        let lengths =
            if matches!(special, '"' | '\0' | 'a' | '\u{1F39E}') { 0..70 } else { 15..19 };
        for len in lengths {
            let filler: String = ('#'..).filter(|&c| c != '\\').take(len).collect();
            for at in 0..=len {
                check(&format!("{}{special}{}", &filler[..at], &filler[at..]));
            }
        }
    }
}

#[test]
fn integers_of_every_length_are_printed() {
    for value in (0..39).map(|power| 10u128.pow(power)).flat_map(|n| [n - 1, n, n + n / 81]) {
        assert_eq!(written(|out| write::integer(out, value)), value.to_string());
        let (narrow, negative) = (value as u64, (value as i64).wrapping_neg());
        assert_eq!(written(|out| write::integer(out, narrow)), narrow.to_string());
        assert_eq!(written(|out| write::integer(out, negative)), negative.to_string());
    }
    assert_eq!(written(|out| write::integer(out, i64::MIN)), i64::MIN.to_string());
    assert_eq!(written(|out| write::integer(out, u64::MAX)), u64::MAX.to_string());
    assert_eq!(written(|out| write::integer(out, i128::MIN)), i128::MIN.to_string());
}

#[test]
fn every_four_digits_are_printed_in_both_halves_of_a_group() {
    for value in (0..10_000u32).flat_map(|four| [four, four * 10_001, four * 10_000 + 9999]) {
        assert_eq!(written(|out| write::integer(out, value)), value.to_string());
    }
}

#[test]
fn floats_read_back_from_the_fewest_digits() {
    for_all(2000, |choices| {
        let digits = |text: &str| {
            text.split('e').next().unwrap().replace(['-', '.'], "").trim_matches('0').len()
        };
        let bits = Generator::new(&choices).bits();
        let (wide, narrow) = (f64::from_bits(bits), f32::from_bits(bits as u32));
        if wide.is_finite() {
            let text = written(|out| write::f64(out, wide).unwrap());
            assert_eq!(text.parse::<f64>().unwrap().to_bits(), bits);
            assert_eq!(digits(&text), digits(&format!("{wide:e}")));
        }
        if narrow.is_finite() {
            let text = written(|out| write::f32(out, narrow).unwrap());
            assert_eq!(text.parse::<f32>().unwrap().to_bits(), bits as u32);
            assert_eq!(digits(&text), digits(&format!("{narrow:e}")));
        }
    });
}

#[test]
fn floats_and_their_neighbours_are_written_as_ryu_writes_them() {
    let check = |value: f64| {
        for value in [value, -value, value.next_up(), value.next_down()] {
            assert_eq!(
                written(|out| write::f64(out, value).unwrap()),
                ryu::Buffer::new().format(value)
            );
            assert_eq!(
                written(|out| write::f32(out, value as f32).unwrap()),
                ryu::Buffer::new().format(value as f32)
            );
        }
    };
    let mut state = 1u64;
    for digits in (1..=17).cycle().take(2000) {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let mantissa = (state >> 4) % 10u64.pow(digits);
        (0..=22).for_each(|places| check(format!("{mantissa}e-{places}").parse().unwrap()));
    }
    // Few bits give powers of two, and ties between two decimals.
    for exponent in -20..56 {
        for bits in 0..=52 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let mantissa = state >> 12 >> (52 - bits) << (52 - bits);
            check(f64::from_bits(2_f64.powi(exponent).to_bits() | mantissa));
        }
    }
    (-7..18).for_each(|exponent| check(format!("1e{exponent}").parse().unwrap()));
    check(0.0);
}

#[test]
fn floats_that_json_lacks_are_errors() {
    for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut out = Vec::new();
        assert_eq!(write::f32(&mut out, value).unwrap_err().kind(), ErrorKind::Data);
        assert_eq!(write::f64(&mut out, value.into()).unwrap_err().kind(), ErrorKind::Data);
        assert_eq!(out, b"");
    }
}
