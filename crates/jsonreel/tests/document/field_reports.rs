//! Model-written inputs for faults that users have reported against other JSON parsers.

use jsonreel::{Cursor, ErrorKind, Value};

use crate::support::generate::number_array;
use crate::{slide, with_root};

fn bits(number: Cursor) -> u64 {
    number.as_f64().unwrap().to_bits()
}

#[test]
fn a_long_tail_of_zeros_does_not_change_a_float() {
    let input = format!(r#"{{"pad":"{}","v":5204817.0000000000000000}}"#, "x".repeat(42));
    for indent in 0..64 {
        with_root(" ".repeat(indent) + &input, |root| {
            let value = root.pointer("/v").unwrap();
            assert_eq!(value.span().start, 56 + indent as u64);
            assert_eq!(bits(value), 0x4153_DAD4_4000_0000);
        });
    }
}

#[test]
fn short_decimals_are_rounded_correctly() {
    for input in ["[0.3,0.7,4.35]".into(), number_array(["0.3", "0.7", "4.35"])] {
        with_root(input, |root| {
            let got: Vec<_> = root.elements().unwrap().take(3).map(bits).collect();
            assert_eq!(got, [0x3FD3_3333_3333_3333, 0x3FE6_6666_6666_6666, 0x4011_6666_6666_6666]);
        });
    }
}

#[test]
fn integers_never_wrap_between_signed_and_unsigned() {
    let numbers = "9223372036854775811,-9223372036854775808";
    for input in [format!("[{numbers}]"), number_array([numbers])] {
        with_root(input, |root| {
            let (high, low) = (root.at(0).unwrap(), root.at(1).unwrap());
            assert_eq!(high.as_u64().unwrap(), 9_223_372_036_854_775_811);
            assert_eq!(high.as_i64().unwrap_err().kind(), ErrorKind::OutOfRange);
            assert_eq!(low.as_i64().unwrap(), i64::MIN);
            assert_eq!(low.as_u64().unwrap_err().kind(), ErrorKind::OutOfRange);
        });
    }
}

#[test]
fn nineteen_digits_are_an_ordinary_integer() {
    with_root(r#"{"ns":1811234567890123457}"#, |root| {
        let value = root.pointer("/ns").unwrap().value();
        assert!(matches!(value, Value::I64(1_811_234_567_890_123_457)), "{value:?}");
    });
}

#[test]
fn a_lone_high_surrogate_is_refused() {
    assert_eq!(slide(r#"{"tag":"ab\ud83c cd"}"#), Some((ErrorKind::UnpairedSurrogate, 10)));
}

#[test]
fn leading_zeros_are_refused() {
    assert_eq!(slide(r#"{"zip":0042}"#), Some((ErrorKind::InvalidNumber, 8)));
}

#[test]
fn an_escaped_key_does_not_disturb_other_lookups() {
    with_root(r#"{"a\tb":1,"in":{"q":5}}"#, |root| {
        for (pointer, want) in [("/in/q", 5), ("/a\tb", 1), ("/in/q", 5)] {
            assert_eq!(root.pointer(pointer).unwrap().as_u8().unwrap(), want);
        }
    });
}
