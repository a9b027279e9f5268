//! Numbers against the standard library.
//!
//! Kernels convert numbers eight at a time, but only in company and away from the start of the
//! input. `number_array` provides both.

use jsonreel::{ErrorKind, Options, Value};

use crate::support::generate::{Generator, number_array};
use crate::support::oracle::{check, check_integer_reads};
use crate::support::property::for_all;
use crate::{accept, refuse, slide, with_root};

/// Checks each number alone, and in each lane of a vector.
fn accept_everywhere(numbers: &[&str]) {
    for number in numbers {
        for number in [number.to_string(), format!("-{number}")] {
            accept(&number);
            (0..8).for_each(|lane| accept(number_array(["7,".repeat(lane) + &number])));
            accept(number_array([&number; 8]));
        }
    }
}

#[test]
fn generated_numbers_convert_exactly() {
    for_all(1000, |choices| {
        let mut generator = Generator::new(&choices);
        let mut numbers = Vec::new();
        while !generator.is_spent() {
            numbers.push(generator.number());
        }
        accept(number_array(&numbers));
        // A vector of short numbers takes a shorter path than a mixed one.
        numbers.sort_by_key(|number| (number.contains(['e', 'E']), number.len()));
        accept(number_array(&numbers));
    });
}

#[test]
fn printed_floats_read_back_to_the_same_bits() {
    for_all(100, |choices| {
        let floats = choices.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
        let floats: Vec<_> = floats.filter(|float| float.is_finite()).collect();
        with_root(number_array(floats.iter().map(|float| format!("{float:?}"))), |root| {
            for (number, float) in root.elements().unwrap().zip(&floats) {
                assert_eq!(number.as_f64().unwrap().to_bits(), float.to_bits(), "{float:?}");
            }
        });
    });
}

#[test]
fn lookalikes_are_judged_as_serde_json_judges_them() {
    for_all(2000, |choices| {
        let mut generator = Generator::new(&choices);
        let before = "7,".repeat(generator.within(0..=7));
        _ = check(
            number_array([before + &generator.number_lookalike()]).as_bytes(),
            Options::new(),
        );
    });
}

#[test]
fn each_short_run_of_number_characters_is_judged() {
    fn extend(prefix: &str, more: usize) {
        _ = check(number_array([prefix]).as_bytes(), Options::new());
        if more > 0 {
            "01-+.e".chars().for_each(|next| extend(&format!("{prefix}{next}"), more - 1));
        }
    }
    extend("", 5);
}

#[test]
fn the_point_can_stand_anywhere_in_any_length() {
    for digits in ["1234567890123456789012345678", "9999999999999999999999999999"] {
        for len in 1..=digits.len() {
            let pointed = (1..len).map(|at| format!("{}.{}", &digits[..at], &digits[at..len]));
            let mantissas: Vec<_> = pointed.chain([digits[..len].into()]).collect();
            for sign in ["", "-"] {
                for exponent in ["", "e5", "E-7", "e+22", "e-300", "e0000001"] {
                    accept(number_array(mantissas.iter().map(|m| format!("{sign}{m}{exponent}"))));
                }
            }
        }
    }
}

#[test]
fn every_power_of_ten_scales_exactly() {
    for mantissa in ["1", "9.5", "1.7976931348623157", "4.9406564584124654", "9999999999999999999"]
    {
        accept(number_array((-350..=320).map(|power| format!("{mantissa}e{power}"))));
    }
}

#[test]
fn a_second_point_is_refused_wherever_it_stands() {
    for len in [5, 8, 9, 12, 16, 17, 24, 25] {
        for second in 2..len {
            for first in 1..second {
                let mut number = "7".repeat(len);
                number.replace_range(first..=first, ".");
                number.replace_range(second..=second, ".");
                assert_eq!(refuse(number_array([number])).kind(), ErrorKind::InvalidNumber);
            }
        }
    }
}

#[test]
fn a_stray_byte_is_refused_wherever_it_stands() {
    for len in [3, 8, 9, 16, 17, 24, 25] {
        for at in 1..len {
            for stray in ["-", "+", "/", ";", "x", "\0", "\x10", "p", "\x7F", "°"] {
                let number = "7".repeat(at) + stray + &"7".repeat(len - at - 1);
                refuse(number_array([number]));
            }
        }
    }
}

#[test]
fn leading_zeros_are_refused_at_any_length() {
    for len in 1..=26 {
        for (sign, rest) in [("", ""), ("-", ""), ("", ".5"), ("-", "e1")] {
            let error = refuse(number_array([format!("{sign}0{}{rest}", "1".repeat(len))]));
            assert_eq!(error.kind(), ErrorKind::InvalidNumber);
        }
    }
}

#[test]
fn the_first_of_several_faults_is_reported() {
    for later in ["1.", "01", "x", "\"\\q\"", "]]", "\"\u{1}\""] {
        let input = number_array(["1", "2.3.4", "5", later]);
        let error = refuse(&input);
        assert_eq!(error.offset(), input.find(".4").unwrap() as u64, "{error}");
    }
}

#[test]
fn hard_floats_round_correctly() {
    accept_everywhere(&[
        // Ties, and their neighbours.
        "9007199254740993.0",
        "9007199254740995.0",
        "9007199254740993.0000001",
        "9007199254740992.9999999",
        "4503599627370496.5",
        "4503599627370497.5",
        "1.00000000000000011102230246251565404236316680908203125",
        "1.00000000000000011102230246251565404236316680908203126",
        "1e23",
        "8.41e21",
        // Rounding through f64 gets these wrong as f32.
        "1.00000005960464477539063",
        "16777217.0000000001",
        "7.038531e-26",
        // The ends of the ranges.
        "3.4028235e38",
        "3.4028236e38",
        "1.7976931348623158e308",
        "1.7976931348623159e308",
        "2.2250738585072011e-308",
        "2.2250738585072014e-308",
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        // Digits and exponents that overflow a 64-bit accumulator.
        "1844674407370955161.6",
        "18446744073709551616.0",
        "0.18446744073709551617",
        "1e4294967297",
        "1e18446744073709551617",
        "1e-18446744073709551617",
        // Zeros.
        "0.0",
        "0e0",
        "0e999",
        "0.0000000000000000000000",
        "0.0000000000000000000001",
    ]);
}

#[test]
fn very_long_numbers_convert_exactly() {
    let zeros = "0".repeat(5000);
    accept_everywhere(&[
        &format!("1{zeros}"),
        &format!("1{zeros}e-5000"),
        &format!("0.{zeros}1e5001"),
        &format!("9007199254740993.{zeros}1"),
        &format!("1e{zeros}2"),
    ]);
}

#[test]
fn integers_read_as_exactly_the_types_that_hold_them() {
    let limits = (0..128).map(|bit| 1u128 << bit).chain((0..39).map(|power| 10u128.pow(power)));
    let magnitudes = limits.flat_map(|limit| [limit - 1, limit, limit + 1]).chain([u128::MAX]);
    let past_128_bits = "340282366920938463463374607431768211456";
    let magnitudes =
        magnitudes.map(|magnitude| magnitude.to_string()).chain([past_128_bits.into()]);
    let input = number_array(magnitudes.flat_map(|magnitude| [format!("-{magnitude}"), magnitude]));
    accept(&input);
    with_root(input, |root| {
        root.elements().unwrap().filter(|number| number.is_integer()).for_each(check_integer_reads);
    });
}

#[test]
fn minus_zero_is_zero_as_an_integer_and_negative_as_a_float() {
    with_root(number_array(["-0"]), |root| {
        let zero = root.at(0).unwrap();
        assert_eq!((zero.as_i64().unwrap(), zero.as_u8().unwrap()), (0, 0));
        assert_eq!(zero.as_f64().unwrap().to_bits(), (-0.0f64).to_bits());
        assert_eq!(zero.as_f32().unwrap().to_bits(), (-0.0f32).to_bits());
    });
}

#[test]
fn a_number_past_f64_keeps_its_text_and_is_never_infinity() {
    with_root(number_array(["1e999"]), |root| {
        let huge = root.at(0).unwrap();
        assert!(matches!(huge.value(), Value::BigNumber("1e999")));
        assert_eq!(huge.as_f64().unwrap_err().kind(), ErrorKind::OutOfRange);
    });
}

#[test]
fn numbers_cross_every_edge() {
    assert_eq!(
        slide("[1,-22,333.5,4e4,-5.5E-5,12345678901234567890,0.1234567890123456789,8]"),
        None
    );
    assert_eq!(slide("[1,2,3,4,24.37540.307,6,7,8,9]"), Some((ErrorKind::InvalidNumber, 17)));
    assert_eq!(slide("-1234567.125"), None);
}

#[test]
fn long_runs_of_numbers_are_all_converted() {
    for count in (0..40).chain([1023, 1024, 1025, 20_000]) {
        let numbers = (0..count).map(|n| if n % 7 == 0 { format!("{n}.5") } else { n.to_string() });
        accept(format!("[{}]", numbers.collect::<Vec<_>>().join(",")));
        accept(format!("[{}]", vec!["1"; count].join(",")));
    }
}

#[test]
fn a_huge_exponent_makes_up_for_as_many_digits() {
    let (count, zeros) = (1_000_000, "0".repeat(1_000_000));
    // Halfway between 2^53 and the next double, where one far digit decides.
    let tie = "9007199254740993";
    for (text, expected) in [
        (format!("0.{zeros}15e{}", count + 1), 1.5),
        (format!("-25{zeros}E-{}", count + 1), -2.5),
        (format!("0.{zeros}1e+{}", count - 49), 1e-50),
        (format!("{tie}{zeros}e-{count}"), 9007199254740992.0),
        (format!("{tie}{zeros}.1e-{count}"), 9007199254740994.0),
        (format!("-0.{zeros}e{count}"), -0.0),
        (format!("1e-1{zeros}"), 0.0f64),
    ] {
        with_root(&text, |number| {
            assert_eq!(number.as_f64().unwrap().to_bits(), expected.to_bits());
            assert_eq!(number.as_f32().unwrap().to_bits(), (expected as f32).to_bits());
        });
    }
    // Below the normal range of an `f32`, the text is read again.
    with_root(format!("0.{zeros}1e{}", count - 39), |number| {
        assert_eq!(number.as_f32().unwrap(), 1e-40);
    });
    with_root(format!("1e1{zeros}"), |number| {
        assert_eq!(number.as_f64().unwrap_err().kind(), ErrorKind::OutOfRange);
    });
}
