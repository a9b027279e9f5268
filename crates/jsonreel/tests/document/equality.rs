//! When two documents are equal.

use jsonreel::{Document, Options};

#[test]
fn documents_are_equal_if_they_hold_the_same_value() {
    let groups: &[&[&str]] = &[
        &["null", "\u{FEFF} null\r\n"],
        &["true"],
        &["false"],
        &["0", "-0", "0.000", "0e99999999999999999999999"],
        &["1", "1.0", "10e-1", "0.01E+2"],
        &["-1", "-100e-2"],
        &["10", "1e1", "1e01"],
        &["0.1"],
        &["0.10000000000000001"],
        &["9007199254740993", "9007199254740993.0"],
        &["9007199254740992"],
        &["1e999", "10e998"],
        &["2e999"],
        &["1e99999999999999999999999", "1.0e99999999999999999999999"],
        &["1e99999999999999999999998"],
        &[r#""1""#, r#""\u0031""#],
        &["[]", "[ ]"],
        &["{}", "{ }"],
        &["[1, 2]", "[1.0,2]"],
        &["[2, 1]"],
        &["[1, 2, 3]"],
        &["[[1], 2]"],
        &[r#"{"a": 1, "b": [2]}"#, r#"{"b": [2], "\u0061": 1}"#, r#"{"a": 7, "b": [2], "a": 1}"#],
        &[r#"{"a": 1, "b": [3]}"#],
        &[r#"{"a": 1, "c": [2]}"#],
        &[r#"{"a": 1}"#, r#"{"a": 1, "a": 1}"#],
    ];
    let all = || (0..).zip(groups).flat_map(|(id, group)| group.iter().map(move |text| (id, text)));
    for (left_group, left) in all() {
        for (right_group, right) in all() {
            let is_equal = Document::parse(left).unwrap() == Document::parse(right).unwrap();
            assert_eq!(is_equal, left_group == right_group, "{left} and {right}");
        }
    }
}

#[test]
fn no_depth_of_nesting_overflows_the_stack() {
    let texts = ["1", "1.0", "2"]
        .map(|core| format!("{}{core}{}", r#"[{"a":"#.repeat(20_000), "}]".repeat(20_000)));
    let deep = Options::new().max_depth(usize::MAX);
    let [one, same, other] = texts.each_ref().map(|text| Document::parse_with(text, deep).unwrap());
    assert!(one == same && one != other);
}

#[test]
fn nan_and_the_infinities_equal_only_themselves() {
    let texts = ["NaN", "Infinity", "-Infinity", "0", "1e99999999999999999999"];
    let lenient = Options::new().lenient(true);
    let documents = texts.map(|text| Document::parse_with(text, lenient).unwrap());
    for (left, left_document) in texts.iter().zip(&documents) {
        for (right, right_document) in texts.iter().zip(&documents) {
            assert_eq!(left_document == right_document, left == right, "{left} and {right}");
        }
    }
}
