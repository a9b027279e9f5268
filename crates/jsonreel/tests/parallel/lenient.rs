//! Lenient reading against strict reading of the text as a simple cleaner leaves it. The fuzzer uses
//! it too.

use std::io::{self, Read};

use jsonreel::error::Remedy;
use jsonreel::{Cursor, Document, Error, ErrorKind, Framing, Parser, Result, StreamReader};

use super::compare::{self, Settings};
use super::generate::Generator;

const MARK: &[u8] = "\u{feff}".as_bytes();

const ANYWHERE: &[&str] = &[
    "/**/",
    "/* , \"*\" ] é **/",
    "/*/ 1,\n[2,\n*/",
    "// \"a\", {\n",
    "//,1,2\r\n",
    "/*",
    "/",
    ",",
    r"\ud83c",
    r"\uDE00",
    "NaN",
];

const BETWEEN_LINES: &[&str] = &[",", ";", "\x1e", "\0\0\0\0\0", "\u{feff}", "\x0c", "\x1a", "//"];

/// Valid text with blemishes put in, mostly where lenient reading allows them.
pub fn text(g: &mut Generator, framing: Framing) -> String {
    let (mut seed, rarity) = (g.bits(), g.pick(&[2, 5, 30]));
    let is_careless = g.one_in(3);
    let mut draw = move |count: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % count
    };
    let (mut text, mut depth, mut is_in_string, mut last) = (String::new(), 0, false, ' ');
    for c in compare::text(g, framing).replace("null", "NaN").replace("false", "-Infinity").chars()
    {
        if draw(rarity) == 0 {
            text += match c {
                _ if is_careless && draw(8) == 0 => ANYWHERE[draw(ANYWHERE.len())],
                '"' | '\\' if is_in_string && last != '\\' => ANYWHERE[8 + draw(2)],
                _ if is_in_string => "",
                ']' | '}' if !"[{ \n".contains(last) && draw(2) == 0 => [",", ",/**/ "][draw(2)],
                '\n' | '[' | '{' if depth == 0 => BETWEEN_LINES[draw(BETWEEN_LINES.len())],
                ',' | ':' | '[' | ']' | '{' | '}' | '"' => {
                    ANYWHERE[draw(if framing == Framing::Lines { 2 } else { 5 })]
                }
                _ => "",
            };
        }
        match c {
            '"' if last != '\\' => is_in_string = !is_in_string,
            '[' | '{' if !is_in_string => depth += 1,
            ']' | '}' if !is_in_string => depth -= 1,
            _ => {}
        }
        text.push(c);
        last = if last == '\\' { ' ' } else { c };
    }
    text
}

fn surrogate(text: &[u8]) -> Option<u32> {
    let digits = text.strip_prefix(br"\u")?.get(..4)?;
    let unit = digits.iter().try_fold(0, |unit, &d| Some(16 * unit + char::from(d).to_digit(16)?));
    unit.filter(|unit| (0xD800..0xE000).contains(unit))
}

/// Replaces the half pairs of the string that starts at `at`, and returns its end.
fn clean_string(text: &mut [u8], mut at: usize) -> usize {
    at += 1;
    while at < text.len() && text[at] != b'"' {
        match (surrogate(&text[at..]), text.get(at + 6..).and_then(surrogate)) {
            (Some(..0xDC00), Some(0xDC00..)) => at += 6,
            (Some(_), _) => text[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

/// `input`, which is at `offset` of its stream, with spaces for its blemishes; and whether it ends
/// inside a comment.
fn cleaned(input: &[u8], offset: usize) -> (Vec<u8>, bool) {
    let mut text = input.to_vec();
    let mut at = if offset == 0 && text.starts_with(MARK) { 3 } else { 0 };
    // Each open container's closing bracket, and whether a value is due or has come in it.
    let (mut open, mut last, mut trailing) = (Vec::<(u8, bool)>::new(), b' ', None);
    while let rest @ [byte, ..] = text.get(at..).unwrap_or_default() {
        let (byte, find) = (*byte, |end: &[u8]| rest[2..].windows(2).position(|two| two == end));
        let is_wide = byte == 0 && offset + at < 2 && !(offset == 0 && input.starts_with(&[0; 4]));
        let blank_len = match rest {
            [b'/', b'/', ..] => rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
            [b'/', b'*', ..] if find(b"*/").is_none() => {
                text[at..].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                return (text, true);
            }
            [b'/', b'*', ..] => find(b"*/").unwrap() + 4,
            [b' ' | b'\t' | b'\r' | b'\n', ..] => {
                at += 1;
                continue;
            }
            _ if !open.is_empty() || is_wide => 0,
            [b',' | b';' | 0..=0x1A | 0x1C..=0x1F, ..] => 1,
            _ => MARK.len() * usize::from(rest.starts_with(MARK)),
        };
        if blank_len > 0 {
            text[at..at + blank_len].iter_mut().filter(|b| **b != b'\n').for_each(|b| *b = b' ');
            at += blank_len;
            continue;
        }
        match (byte, trailing.take(), open.last_mut()) {
            (b'[' | b'{', ..) => open.push((byte + 2, byte == b'[')),
            (b':', _, Some((_, is_past_key))) => *is_past_key = true,
            (b',', _, Some((closer, is_past_key))) => {
                trailing = (*is_past_key && !b"[,:".contains(&last)).then_some(at);
                *is_past_key = *closer == b']';
            }
            (_, comma, Some((closer, _))) if byte == *closer => {
                comma.into_iter().for_each(|comma| text[comma] = b' ');
                open.pop();
            }
            _ => {}
        }
        (last, at) = (byte, if byte == b'"' { clean_string(&mut text, at) } else { at + 1 });
    }
    (text, false)
}

fn brief(error: &Error) -> String {
    format!("{:?} at {:?}", error.kind(), error.position())
}

fn show(value: Cursor<'_>) -> String {
    let mut shown = format!("{:?} {}", value.position(), value.source());
    compare::show_value(&mut shown, value);
    shown
}

struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let len = space.len().min(self.1);
        self.0.read(&mut space[..len])
    }
}

fn values(mut reader: StreamReader<impl Read>) -> Vec<Result<String>> {
    let mut seen = Vec::new();
    while let Some(value) = reader.next_value().transpose() {
        seen.push(value.map(show));
        if seen.last().unwrap().as_ref().is_err_and(|error| error.bad_line().is_none()) {
            break;
        }
    }
    seen
}

#[track_caller]
fn assert_same(lenient: &Result<String>, strict: &Result<String>, ends_in_comment: bool) {
    match (lenient, strict) {
        (Ok(lenient), Ok(strict)) => assert_eq!(lenient, strict),
        (Err(lenient), Ok(_)) if ends_in_comment => assert!(lenient.is_eof(), "{lenient}"),
        (Err(lenient), Err(strict)) => {
            assert_eq!(brief(lenient), brief(strict), "{lenient}, but {strict}");
            assert_ne!(lenient.remedy(), Some(Remedy::Lenient), "{lenient}");
        }
        _ => panic!("{lenient:?}, but {strict:?}"),
    }
}

pub fn check(input: &[u8], settings: Settings, read_len: usize) {
    let _case = super::oracle::Case(input, (settings, read_len));
    let (lenient, strict) = (settings.options.lenient(true), settings.options.non_finite(true));
    let (clean, ends_in_comment) = cleaned(input, 0);
    let document = |text, options| Document::parse_with(text, options).map(|doc| show(doc.root()));
    let parsed = document(input, lenient);
    assert_same(&parsed, &document(&clean, strict), ends_in_comment);
    let verdict = Parser::with_options(lenient).validate(input);
    assert_eq!(verdict.map_err(|e| e.to_string()).err(), parsed.err().map(|e| e.to_string()));

    let stream = |text, options: jsonreel::Options, len| {
        values(StreamReader::with_options(Trickle(text, len), options.framing(settings.framing)))
    };
    let (got, mut wanted) = (stream(input, lenient, read_len), stream(&clean, strict, usize::MAX));
    if ends_in_comment && wanted.last().is_none_or(Result::is_ok) {
        wanted.push(Ok(String::new()));
    }
    assert_eq!(got.len(), wanted.len(), "{got:?}, but {wanted:?}");
    got.iter().zip(&wanted).for_each(|(got, wanted)| assert_same(got, wanted, ends_in_comment));
    assert_eq!(format!("{got:?}"), format!("{:?}", stream(input, lenient, usize::MAX)));

    // Whatever leniency cures, the strict error names it.
    if let (true, Some(Err(error))) =
        (got.iter().all(Result::is_ok), stream(input, settings.options, read_len).last())
    {
        let is_year = error.remedy() == Some(Remedy::CutLeadingText) && error.column() <= 6;
        assert!(error.remedy() == Some(Remedy::Lenient) || is_year, "{error}");
    }

    if settings.skip_bad_lines {
        check_lines(input, stream(input, lenient.skip_bad_lines(true), read_len), strict);
    }
    compare::everything(input, Settings { options: lenient, ..settings });
}

/// Each line is read as it would be alone, and a bad one comes back as it was.
fn check_lines(input: &[u8], got: Vec<Result<String>>, strict: jsonreel::Options) {
    let (mut got, mut offset) = (got.into_iter(), 0);
    for line in input.split(|&byte| byte == b'\n') {
        let (clean, ends_in_comment) = cleaned(line, offset);
        let start = if offset == 0 && line.starts_with(MARK) { 3 } else { 0 };
        offset += line.len() + 1;
        let padded = [b" ", &clean[start..]].concat();
        match Document::parse_with(&padded, strict) {
            Ok(value) if !ends_in_comment => {
                let got = got.next().expect("a line was lost").unwrap();
                assert!(got.contains(value.root().source()), "{got}, but {value:?}");
            }
            Err(error) if !ends_in_comment && error.message().contains("empty") => {
                assert_eq!(error.kind(), ErrorKind::UnexpectedEnd);
            }
            _ => {
                let error = got.next().expect("a bad line was lost").unwrap_err();
                let own_bytes = line[start..].strip_suffix(b"\r").unwrap_or(&line[start..]);
                assert_eq!(error.bad_line().unwrap().bytes, own_bytes, "{error}");
            }
        }
    }
    assert!(got.next().is_none());
}
