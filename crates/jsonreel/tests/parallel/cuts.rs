//! No cut and no number of threads changes a result.

use jsonreel::write::Style;
use jsonreel::{Document, Framing, Options};

use crate::compare::{self, Settings};
use crate::lenient;
use crate::support::generate::Generator;
use crate::support::property::for_all;

/// A document that fits in one batch would take no threads.
fn tiny(piece_len: usize) -> Options {
    Options::new().batch_size(16).piece_len(piece_len)
}

#[test]
fn valid_input_reads_the_same_on_any_threads() {
    for_all(50, |choices| {
        let g = &mut Generator::new(&choices);
        let settings = Settings::new(g);
        compare::everything(compare::text(g, settings.framing).as_bytes(), settings);
    });
}

#[test]
fn faults_are_the_same_on_any_threads() {
    for_all(100, |choices| {
        let g = &mut Generator::new(&choices);
        let settings = Settings::new(g);
        compare::everything(&g.mutated(|g| compare::text(g, settings.framing)), settings);
    });
}

#[test]
fn lenient_reading_is_strict_reading_of_the_cleaned_text() {
    for_all(60, |choices| {
        let g = &mut Generator::new(&choices);
        let (settings, read_len) = (Settings::new(g), g.pick(&[1, 2, 7, 100]));
        let text = |g: &mut Generator| lenient::text(g, settings.framing);
        let input = if g.one_in(3) { g.mutated(text) } else { text(g).into_bytes() };
        lenient::check(&input, settings, read_len);
    });
}

#[test]
fn every_piece_length_gives_the_same_on_text_that_looks_like_a_cut() {
    let cases = [
        (Framing::Single, r#"["1,",",2,",",3,","],[",",",{"a,":",\"b\":","c":[",","]"]},",4"]"#),
        (Framing::Single, r#"[[1,2],[3,4],{"a":[5,6],"b":7],[8,9],[1,2],[3,4],[5,6],[7,8]]"#),
        (Framing::Single, "[[1,2],[3,4],[5,6],[7,8]],[1,2],[3,4],[5,6],[7,8]]"),
        (Framing::Single, "[1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9,]"),
        (Framing::Multiple, "[[1,2] 5 [3,4]] [5,6][7,8] {\"a\":1,\"b\":2}3 4,5"),
        (Framing::Lines, "[1]\n[2]\n[3]\n{}\r12\n"),
        (Framing::Lines, "1\r\n2\r\n3\r\n4\r\n5\r\n"),
        (Framing::Lines, "[1]\n[2,\n3]\n[4]\n\u{feff}[5]\n"),
    ];
    for (framing, text) in cases {
        for len in 1..text.len() {
            let settings = Settings::plain(framing, tiny(len));
            compare::everything(text.as_bytes(), settings);
        }
    }
}

#[test]
fn the_depth_limit_counts_what_is_open_before_a_piece() {
    let text = "[0,".repeat(40) + "[]" + &",0]".repeat(40);
    for (depth, len) in [39, 40, 41, 60].into_iter().flat_map(|d| [7, 20, 30].map(|len| (d, len))) {
        let options = tiny(len).max_depth(depth);
        assert_eq!(Document::parse_with(&text, options.threads(2)).is_ok(), depth > 40);
        compare::everything(text.as_bytes(), Settings::plain(Framing::Single, options));
    }
}

#[test]
fn a_container_of_over_16_mib_is_joined_whole() {
    let element = format!(r#"{{"text":"{}\n","n":800000000000000000}},"#, "x".repeat(4000));
    let text = format!(r#"{{"rows":[{}0],"after":[1]}}"#, element.repeat(4300));
    let one = Document::parse(&text).unwrap();
    let two = Document::parse_with(&text, Options::new().threads(2)).unwrap();
    let rows = two.root().get("rows").unwrap();
    assert_eq!((rows.len().unwrap(), rows.span()), (4301, 8..text.len() as u64 - 13));
    assert!(rows.pointer("/4299/text").unwrap().as_str().unwrap().ends_with("x\n"));
    assert_eq!(two.tape_bytes(), one.tape_bytes());
    assert!(two.to_string() == text);
}

#[test]
fn a_long_value_is_written_up_to_its_fault_on_any_threads() {
    let good = format!(r#"["{}","{}"#, "a".repeat(1 << 20), r"caf\u00e9 é, ".repeat(20_000));
    let limited = Options::new().max_token_len(good.len() - 2 + 1000);
    let run_on = "b".repeat(2 << 20);
    let cases = [&b"\\x\"]"[..], b"\xFF\"]", b"\n\"]", b""]
        .map(|end| ([good.as_bytes(), end].concat(), Options::new(), good.clone()));
    let too_long =
        (format!("[\"{run_on}\"]").into(), limited, format!("[\"{}", &run_on[..good.len() + 997]));
    for (input, options, expected) in cases.into_iter().chain([too_long]) {
        for (threads, piece_len) in [(1, 256 << 10), (2, 70_001), (7, 1009), (2, good.len() + 1003)]
        {
            let (options, mut out) = (options.threads(threads).piece_len(piece_len), Vec::new());
            jsonreel::parallel::format(&input[..], options, Style::MINIFIED, &mut out).unwrap_err();
            assert!(
                out == expected.as_bytes(),
                "{} for {} on {threads}",
                out.len(),
                expected.len()
            );
        }
    }
}

#[test]
fn a_string_of_many_pieces_may_end_with_an_escape() {
    let (rows, plain) = (r#"{"a":"b\n"},"#.repeat(100_000), "1,".repeat(1 << 20));
    let text = format!(r#"[{rows}"{plain}\n",{rows}0]"#);
    let options = Options::new().threads(7);
    let document = Document::parse_with(&text, options).unwrap();
    assert!(document.root().at(100_000).unwrap().as_str().unwrap() == plain + "\n");
    assert!(document == Document::parse(&text).unwrap());
}
