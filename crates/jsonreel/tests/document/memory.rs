//! What parsing allocates.

use allocation_counter::measure;
use jsonreel::{Document, Parser};

use crate::each_kernel;
use crate::support::corpus;

/// An array of `count` copies of the sample.
fn samples(count: usize) -> Vec<u8> {
    [b"[", &vec![corpus::sample("sample.json"); count].join(&b',')[..], b"]"].concat()
}

#[test]
fn a_warm_parser_allocates_nothing() {
    let inputs = [samples(100), samples(1), b"[[[[1.5]]]]".into()];
    for options in each_kernel() {
        let mut parser = Parser::with_options(options);
        let mut parse_all = || {
            for input in &inputs {
                assert!(parser.parse(input).unwrap().root().pointer("/0").is_ok());
                parser.validate(input).unwrap();
            }
        };
        assert_ne!(measure(&mut parse_all).count_total, 0);
        assert_eq!(measure(&mut parse_all).count_total, 0);
    }
}

#[test]
fn reading_values_allocates_nothing() {
    let input = corpus::sample("sample.json");
    let document = Document::parse(&input).unwrap();
    let allocated = measure(|| {
        let film = document.root().pointer("/films/0").unwrap();
        assert_eq!(film.get("tagline").unwrap().as_str().unwrap(), "\"Nobody boards twice.\"");
        assert_eq!(film.get("rating").unwrap().as_f32().unwrap(), 7.8);
        assert!(film.find("absent").is_none());
    });
    assert_eq!(allocated.count_total, 0);
}

#[test]
fn validation_takes_the_same_memory_for_any_size() {
    for options in each_kernel() {
        let [small, large] = [samples(300), samples(3000)].map(|input| {
            measure(|| Parser::with_options(options).validate(&input).unwrap()).bytes_max
        });
        assert_eq!(small, large);
    }
}

#[test]
fn the_tape_is_smaller_than_its_bound() {
    for (name, bound) in [("paper/twitter.json", 0.6), ("paper/canada.json", 1.3)] {
        let Some(path) = corpus::find(name) else { continue };
        let input = std::fs::read(path).unwrap();
        let ratio = Document::parse(&input).unwrap().tape_bytes() as f64 / input.len() as f64;
        assert!(ratio < bound, "{name}: {ratio}");
    }
}

#[test]
fn strings_without_escapes_are_not_copied() {
    let input = format!(r#"["{}"]"#, "s".repeat(100_000));
    let document = Document::parse(input.as_bytes()).unwrap();
    assert!(document.tape_bytes() < 100);
    assert_eq!(document.root().at(0).unwrap().as_str().unwrap().as_ptr(), input[2..].as_ptr());
}

#[test]
fn a_parser_gives_back_the_memory_of_a_large_document() {
    let input = samples(3000);
    let mut parser = Parser::new();
    let held = measure(|| drop(parser.parse(&input).unwrap())).bytes_current;
    let released = -measure(|| parser.release_memory()).bytes_current;
    assert!(released > held * 9 / 10, "{released} of {held} bytes");
    assert_eq!(parser.parse(&input).unwrap().root().len().unwrap(), 3000);
}
