//! Files that are almost JSON. `tests/parallel/lenient.rs` has the property.

use std::io::{self, Read};

use jsonreel::error::Remedy;
use jsonreel::{Document, ErrorKind, Options, StreamReader, Value};

use crate::{agreed, lines, multiple, values};

const LENIENT: Options = Options::new().lenient(true);

fn remedy(input: impl AsRef<[u8]>, options: Options) -> Option<Remedy> {
    agreed(&input, options, |reader| reader.finish().unwrap_err().remedy())
}

#[test]
fn each_blemish_is_named_when_strict_and_read_when_lenient() {
    let cases: &[(&str, Options, &[&str])] = &[
        ("// a \"\n[1/*]*/,2]//", Options::new(), &["[1     ,2]"]),
        ("{\"a\":[true, /**/ ],\n}", Options::new(), &["{\"a\":[true       ] \n}"]),
        (
            r#""\ud83c\ud83c\n\udc00\ud83d\ude00""#,
            lines(),
            &[r#""\ufffd\ufffd\n\ufffd\ud83d\ude00""#],
        ),
        ("NaN\n[Infinity]\n-Infinity", lines(), &["NaN", "[Infinity]", "-Infinity"]),
        ("\x1e{}\n\x1e1\n", lines(), &["{}", "1"]),
        ("\0\0\0\0\0{}\n\0\0[]\n\x1a", lines(), &["{}", "[]"]),
        ("{},\r\n[],\r\n", lines(), &["{}", "[]"]),
        ("12\0null\u{feff}{};3,4", multiple(), &["12", "null", "{}", "3", "4"]),
        ("\u{feff}{}\n\u{feff}{}\n/* a\nb */\n", lines(), &["{}", "{}"]),
    ];
    for &(input, options, expected) in cases {
        assert_eq!(remedy(input, options), Some(Remedy::Lenient), "{input:?}");
        assert_eq!(agreed(input, options.lenient(true), values), expected);
    }
}

#[test]
fn lenient_reading_guesses_nothing() {
    for marked in [
        "[^,]",
        "[1,^,]",
        "{\"a\"^,}",
        "[1^/2]",
        "[1/**/^2]",
        "[1^\0\0\0\0]",
        "[1,^\u{feff}2]",
        "[1] /* *^",
        "[]^/",
        "[n^an]",
        "[NaN^1]",
        "[^+Infinity]",
        "^# a\n1",
        "^\0[\0]",
        "1^\x002\0",
    ] {
        let input = marked.replace('^', "");
        let offset = marked.find('^').unwrap() as u64;
        let error = Document::parse_with(&input, LENIENT).unwrap_err();
        assert!(error.offset() == offset && error.remedy().is_none(), "{input:?}: {error}");
        let streamed = agreed(&input, LENIENT, |reader| reader.finish().unwrap_err().to_string());
        assert_eq!(streamed, error.to_string());
    }
}

#[test]
fn a_separator_after_a_number_names_leniency_only_at_the_top_level() {
    for inside in ["[1;2]", "[1;]", "[[1;2]] [", "{\"a\":1\0}", "[1\u{feff},[[\"]\"", "[[],1;x"] {
        assert_eq!(remedy(inside, multiple()), None, "{inside:?}");
        assert_eq!(remedy(inside, multiple().lenient(true)), None, "{inside:?}");
    }
    for between in ["1; [[2]]", "[[]] 1; [[", "{} 1;2 {\"[\":[]}"] {
        assert_eq!(remedy(between, multiple()), Some(Remedy::Lenient), "{between:?}");
    }
}

#[test]
fn a_comment_after_a_year_names_leniency() {
    let text = "[2024// the first\n]";
    assert!(Document::parse(text).unwrap_err().hint().unwrap().contains("lenient"));
    assert_eq!(Document::parse_with(text, LENIENT).unwrap().to_string(), "[2024]");
}

#[test]
fn a_comment_that_never_ends_takes_constant_memory() {
    const LEN: u64 = 8 << 20;
    let source = b"[1, /*".chain(io::repeat(b'*').take(LEN));
    let memory = allocation_counter::measure(|| {
        let error = StreamReader::with_options(source, LENIENT).finish().unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::UnexpectedEnd, 6 + LEN));
    });
    assert!(memory.bytes_max < LEN / 4, "{memory:?}");
}

#[test]
fn other_usual_faults_have_a_remedy() {
    for prefix in
        ["web-1  | ", "window.posts = ", "2024-06-01 ", "[2024/06/01] ", "INFO ", ")]}'\n"]
    {
        assert_eq!(remedy(format!("{prefix}{{}}"), lines()), Some(Remedy::CutLeadingText));
        assert_eq!(remedy(format!("{prefix}{{}}"), LENIENT), Some(Remedy::CutLeadingText));
    }
    assert_eq!(remedy(b"[\"K\xF6ln\"]", LENIENT), Some(Remedy::ConvertToUtf8));
    assert_eq!(remedy("[{},\n", LENIENT), Some(Remedy::KeepWholeValues));
    assert_eq!(remedy(" ", LENIENT), None);
}

#[test]
fn a_bad_line_keeps_its_own_bytes_and_no_comment_swallows_the_next() {
    let bad = [r#"[/* a */ "\ud83c",] oops"#, "/* starting"];
    let input = format!("{}\n{}\n[1,] // */\n", bad[0], bad[1]);
    agreed(&input, lines().lenient(true).skip_bad_lines(true), |reader| {
        for line in bad {
            assert_eq!(reader.next_value().unwrap_err().bad_line().unwrap().bytes, line.as_bytes());
        }
        assert_eq!(values(reader), ["[1 ]"]);
    });
}

#[test]
fn a_comment_is_no_token_however_long() {
    let input = format!("[1/*{}*/]", "x".repeat(300_000));
    agreed(&input, LENIENT.max_token_len(8), |reader| reader.finish().unwrap());
}

#[test]
fn non_finite_numbers_are_floats_and_allow_nothing_else() {
    let options = Options::new().non_finite(true);
    let text = format!("[{}1e999]", "NaN,Infinity,-Infinity,".repeat(20));
    let doc = Document::parse_with(&text, options).unwrap();
    for (number, expected) in
        doc.root().elements().unwrap().take(60).zip(["NaN", "inf", "-inf"].iter().cycle())
    {
        let Value::F64(float) = number.value() else { panic!("{number:?}") };
        let reads = [float, number.as_f64().unwrap(), number.as_f32().unwrap().into()];
        assert_eq!(reads.map(|float| float.to_string()), [*expected; 3]);
        assert_eq!(number.as_i64().unwrap_err().kind(), ErrorKind::WrongType);
    }
    let too_large = doc.root().at(60).unwrap();
    assert!(too_large.as_f64().is_err() && too_large.first_non_finite().is_none());
    assert_eq!(doc.root().first_non_finite().unwrap().span(), 1..4);
    assert_eq!(doc.to_string(), text);
    assert_eq!(remedy("[NaN,]", options), Some(Remedy::Lenient));
}

#[test]
fn an_edit_never_drops_comments() {
    let edit =
        |text| Document::parse_with(text, LENIENT).unwrap().into_owned().text_with("/0", "2");
    assert_eq!(edit("[1] // one").unwrap_err().kind(), ErrorKind::Misuse);
    assert_eq!(edit("[1, NaN]").unwrap(), "[2, NaN]");
}

#[cfg(feature = "serde")]
#[test]
fn serde_borrows_from_text_that_needed_mending() {
    let text = r#"["a", /* b */ -Infinity, [NaN, /**/],]"#;
    let mut parser = jsonreel::Parser::with_options(LENIENT);
    let (name, low, rest): (&str, f32, Document) = parser.from_str(text).unwrap();
    assert_eq!((name, low, &*rest.to_string()), ("a", f32::NEG_INFINITY, "[NaN]"));
    let (name, ..): (String, f64, Vec<f64>) = parser.from_reader(text.as_bytes()).unwrap();
    assert_eq!(name, "a");
}
