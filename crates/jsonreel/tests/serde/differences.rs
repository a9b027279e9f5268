//! Each deliberate difference of docs/serde.md that shows in a result, beside serde_json's.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_bytes::ByteBuf;
use serde_json::Value;

use crate::refusal;

/// Whether we, and whether serde_json, can read `json` as a `T`.
fn accepted<'de, T: Deserialize<'de>>(json: &'de [u8]) -> (bool, bool) {
    (jsonreel::from_slice::<T>(json).is_ok(), serde_json::from_slice::<T>(json).is_ok())
}

const ONLY_OURS: (bool, bool) = (true, false);
const ONLY_THEIRS: (bool, bool) = (false, true);

#[test]
fn skipped_values_and_bytes_are_validated() {
    assert_eq!(accepted::<IgnoredAny>(b"\"\xFF\""), ONLY_THEIRS);
    assert_eq!(accepted::<IgnoredAny>(br#""\ud800""#), ONLY_THEIRS);
    assert_eq!(accepted::<ByteBuf>(b"\"\xFF\""), ONLY_THEIRS);
    let deep = "[".repeat(1025) + &"]".repeat(1025);
    assert_eq!(accepted::<IgnoredAny>(deep.as_bytes()), ONLY_THEIRS);
}

#[test]
fn some_more_is_accepted() {
    assert_eq!(accepted::<u8>(b"\xEF\xBB\xBF1"), ONLY_OURS);
    assert_eq!(accepted::<u8>(b"-0"), ONLY_OURS);
    assert_eq!(accepted::<std::collections::HashMap<u8, u8>>(br#"{"\u0031": 1}"#), ONLY_OURS);
    assert_eq!(accepted::<Value>(("[".repeat(128) + &"]".repeat(128)).as_bytes()), ONLY_OURS);
}

#[test]
fn a_syntax_fault_comes_before_a_wrong_type() {
    assert!(refusal::<Vec<u8>>("[true, ?]").is_syntax());
    assert!(serde_json::from_str::<Vec<u8>>("[true, ?]").unwrap_err().is_data());
}

#[test]
fn a_position_is_the_start_of_the_value() {
    assert_eq!(refusal::<Vec<u8>>("[1000]").column(), 2);
    assert_eq!(serde_json::from_str::<Vec<u8>>("[1000]").unwrap_err().column(), 5);
}

#[test]
fn a_number_past_f64_is_a_data_error() {
    assert!(refusal::<f64>("1e999").is_data());
    assert!(serde_json::from_str::<f64>("1e999").unwrap_err().is_syntax());
}

#[test]
fn nan_is_an_error() {
    assert!(jsonreel::to_string(&f64::NAN).is_err());
    assert_eq!(serde_json::to_string(&f64::NAN).unwrap(), "null");
}

#[test]
fn an_exponent_has_no_plus() {
    assert_eq!(jsonreel::to_string(&1e100).unwrap(), "1e100");
    assert_eq!(serde_json::to_string(&1e100).unwrap(), "1e+100");
}

#[test]
fn a_number_in_a_series_needs_white_space_after_it() {
    assert!(jsonreel::Deserializer::from_str("1[]").into_iter::<Value>().any(|item| item.is_err()));
    assert!(
        serde_json::Deserializer::from_str("1[]").into_iter::<Value>().all(|item| item.is_ok())
    );
}
