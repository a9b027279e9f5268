//! Which format a sample gives.

use std::io::read_to_string;

use jsonreel_arrow::{ErrorKind, Format, Framing, Input, Result, Sample, Source, sniff};

use crate::support::*;

fn sniffed(text: &str) -> Result<Format> {
    sniff(text.as_bytes(), Sample::default()).map(|(format, _)| format)
}

fn rows_of(values: &[&str]) -> String {
    values.iter().map(|value| format!("{{\"v\":{value}}}\n")).collect()
}

fn object_with_keys(keys: std::ops::Range<usize>) -> String {
    format!("{{{}}}", keys.map(|n| format!("\"k{n}\":1")).collect::<Vec<_>>().join(","))
}

#[test]
fn values_give_their_joint_type_in_either_order_from_any_sample() {
    let cases: &[(&[&str], &str)] = &[
        (&["true", "null", "false"], "boolean"),
        (&["1", "-0", "-9223372036854775808", "9223372036854775807"], "int64"),
        (&["1", "2.5", "9007199254740992", "9007199254740994"], "float64"),
        (&["1", "1.0"], "float64"),
        (&["0.5", "9223372036854775808", "100000000000000000000"], "float64"),
        (&["0.5", "9223372036854775807"], "decimal(38,1)"),
        (&["0.5", "100000000000000000001"], "decimal(38,1)"),
        (&["0.5", "1700000000.123456789"], "decimal(38,9)"),
        (&["1.25", "1811234567890123457.0"], "decimal(38,2)"),
        (&["1e-5", "98765432109876543.21", "7"], "decimal(38,5)"),
        (&["9007199254740993.0"], "decimal(38,0)"),
        (&["0.5", "0.300000000000000031"], "decimal(38,18)"),
        (&["1e28", "1700000000.123456789"], "decimal(38,9)"),
        (&["1e29", "1700000000.123456789"], "json"),
        (&["0.5", "1e-999"], "json"),
        (&["0.5", "1.234e-323"], "json"),
        (&["0.30000000000000004", "-65.613616999999977", "5e-324", "0.0", "0e-999"], "float64"),
        (
            &["1.000000000000000056e-01", "0.10000000000000000555", "1.50000000000000000000"],
            "float64",
        ),
        (&["5.684341886080802e-14", "1.7976931348623157e308", "1e23"], "float64"),
        (&["1", "9223372036854775808"], "uint64"),
        (&["-1", "9223372036854775808"], "json"),
        (&["0.5", "1e999"], "json"),
        (&["\"2026-01-31\"", "null"], "string"),
        (&["null"], "null"),
        (&["{\"a\":null,\"b\":[]}", "{\"a\":\"s\"}"], "struct<a: string, b: list<null>>"),
        (&["null", "1"], "int64"),
        (&["1", "\"1\""], "json"),
        (&["1", "true"], "json"),
        (&["[]"], "list<null>"),
        (&["[]", "[1]", "[null,2.5]"], "list<float64>"),
        (&["[[1],2]"], "list<json>"),
        (&["{}", "{}"], "json"),
        (&["{}", "{\"a\":1}"], "struct<a: int64>"),
        (&["[{}]", "[{\"a\":[]}]", "[{\"a\":[true]}]"], "list<struct<a: list<boolean>>>"),
        (&["{\"a\":1}", "[]"], "json"),
        (&["{\"a\":1,\"a\":2}", "3"], "json"),
    ];
    for (values, expected) in cases {
        let reversed: Vec<_> = values.iter().rev().copied().collect();
        for text in [rows_of(values), rows_of(&reversed)] {
            assert_eq!(types(&sniffed(&text).unwrap()), format!("v: {expected}"), "{text}");
            let table = read(file(&text).sample(Sample::Rows(1)));
            assert_eq!(types(&table.format), format!("v: {expected}"), "{text}");
        }
    }
}

#[test]
fn fields_come_in_order_of_first_appearance() {
    let format = sniffed(r#"{"b":{"y":1}} {"a":1,"b":{"x":1,"y":2}}"#).unwrap();
    assert_eq!(types(&format), "b: struct<y: int64, x: int64>, a: int64");
}

#[test]
fn the_framing_follows_the_layout() {
    for (text, framing) in [
        ("{\"a\":1}", Framing::Lines),
        ("\n\n {\"a\":1} \r\n\r\n{\"a\":2}\n", Framing::Lines),
        ("{\"a\":1} {\"a\":2}\n", Framing::Concatenated),
        ("{\"a\":1}\n{\n\"a\":2}\n", Framing::Concatenated),
        ("\u{feff} [{\"a\":1}]", Framing::Array),
    ] {
        for step in [1, 100] {
            let (format, _) = sniff(Trickle(text.as_bytes(), step), Sample::All).unwrap();
            assert_eq!(format.framing(), &framing, "{text}");
        }
    }
}

#[test]
fn the_default_sample_is_16384_rows_and_the_bytes_come_back() {
    let text = numbered_rows(16_384) + "not json";
    let (format, rewound) = sniff(text.as_bytes(), Sample::default()).unwrap();
    assert_eq!(format.rows_sampled(), Some(16_384));
    assert!(read_to_string(rewound).unwrap() == text);
}

#[test]
fn nesting_that_files_cannot_hold_is_json_text() {
    let nested = |levels| rows_of(&[&("[".repeat(levels) + "1" + &"]".repeat(levels))]);
    for (levels, leaf) in [(49, "int64"), (50, "json"), (64, "json"), (1000, "json")] {
        let table = read(file(nested(levels)));
        assert_eq!(
            types(&table.format),
            format!("v: {}{leaf}{}", "list<".repeat(49), ">".repeat(49))
        );
        assert_eq!(lines(&table), nested(levels));
        assert_eq!(
            Format::from_json(table.format.to_json()).unwrap().columns(),
            table.format.columns()
        );
    }
}

#[test]
fn a_nested_object_past_1000_keys_is_a_map() {
    for (keys, start) in [(1000, "v: struct<"), (1001, "v: map<int64>")] {
        let text = rows_of(&[&object_with_keys(0..600), &object_with_keys(600..keys)]);
        for batch_bytes in [1, 1 << 20] {
            assert!(types(&read(file(&text).batch_bytes(batch_bytes)).format).starts_with(start));
        }
    }
}

#[test]
fn more_than_10000_columns_are_refused_unless_some_are_named() {
    assert_eq!(sniffed(&object_with_keys(0..10_000)).unwrap().columns().len(), 10_000);
    let text = object_with_keys(0..10_001);
    assert_eq!(sniffed(&text).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(lines(&read(file(&text).columns(["k10000"]))), "{\"k10000\":1}\n");

    let wide = object_with_keys(0..1000);
    let nested: String = (0..10).map(|n| format!("{{\"c{n}\":{wide}}}\n")).collect();
    assert!(types(&sniffed(&nested).unwrap()).starts_with("c0: map<int64>, c1: map<int64>"));
    let declared = read(file(&nested).column_type("c0", ty("json")));
    assert!(types(&declared.format).starts_with("c0: json, c1: struct<"));
}

#[test]
fn what_cannot_be_sniffed() {
    for (text, kind, offset) in [
        ("", ErrorKind::NoRows, None),
        (" \n", ErrorKind::NoRows, None),
        ("[]", ErrorKind::NoRows, None),
        ("{}\n{}", ErrorKind::NoRows, None),
        ("[1]", ErrorKind::Type, Some(1)),
        ("{\"a\":1}\nnull", ErrorKind::Type, Some(8)),
        ("{\"a\":1,\"a\":1}", ErrorKind::DuplicateKey, Some(7)),
        ("{\"s\":[{\"a\":1,\"a\":1}]}", ErrorKind::DuplicateKey, Some(13)),
        ("{\"a\":1", ErrorKind::Syntax, Some(6)),
        ("[{\"a\":1}] ]", ErrorKind::Syntax, Some(10)),
    ] {
        for error in
            [sniffed(text).unwrap_err(), file(text).sniff().unwrap_err(), fault(pipe(text))]
        {
            assert_eq!((error.kind(), error.offset()), (kind, offset), "{text}: {error}");
        }
    }
}

#[test]
fn a_repeated_key_in_a_column_declared_as_json_is_kept() {
    let text = "{\"s\":{\"a\":1,\"a\":2}}\n";
    assert_eq!(lines(&read(pipe(text).column_type("s", ty("json")))), text);
}

#[test]
fn a_pipe_keeps_its_bytes_unless_only_the_format_is_wanted() {
    let input = Input::pipe(std::io::Cursor::new(numbered_rows(3)));
    let source = || Source::new(input.clone());
    assert_eq!(source().sniff().unwrap().rows_sampled(), Some(3));
    assert_eq!(source().into_format().unwrap().rows_sampled(), Some(3));
    assert_eq!(fault(source()).kind(), ErrorKind::Io);
    let error = pipe("{\"s\":{\"a\":1,\"a\":1}}").into_format().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DuplicateKey);
}

#[test]
fn a_list_of_sparse_structs_that_would_not_fit_in_memory_is_refused() {
    let text = rows_of(&[&format!("[{}{}]", "{},".repeat(270_000), object_with_keys(0..1000))]);
    assert_eq!(fault(file(&text).column_type("v.k0", ty("int8"))).kind(), ErrorKind::Limit);
    assert_eq!(types(&read(file(&text)).format), "v: list<map<int64>>");
}

/// An object of `count` booleans, whose nulls take the least memory.
fn flags(count: usize) -> String {
    let members: Vec<_> = (0..count).map(|n| format!("\"k{n}\":true")).collect();
    format!("{{{}}}", members.join(","))
}

#[test]
fn a_table_of_almost_only_nulls_is_refused_whole_but_read_in_batches() {
    let text = flags(2000) + &"\n{}".repeat(140_000);
    let source = || file(&text).sample(Sample::All);
    let error = fault(source());
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.message().contains("too sparse"), "{error}");
    assert_eq!(read(source().columns(["k7"])).num_rows(), 140_001);
    let rows: usize = source().batches().unwrap().map(|batch| batch.unwrap().num_rows()).sum();
    assert_eq!(rows, 140_001);
}

#[test]
fn a_table_with_enough_values_may_have_any_number_of_nulls() {
    let text = flags(2000) + &"\n{\"k0\":true,\"k1\":true}".repeat(140_000);
    assert_eq!(file(text).read_table().unwrap().num_rows(), 140_001);
}

#[test]
fn a_table_that_is_too_sparse_only_by_its_sample_is_widened() {
    let wide = flags(1000);
    let empty_rows = "{}\n".repeat(140_000);
    let text = format!("{{\"a\":{wide},\"b\":{wide}}}\n{empty_rows}{{\"a\":1,\"b\":1}}");
    assert_eq!(fault(pipe(&text)).kind(), ErrorKind::Limit);
    assert_eq!(types(&read(file(&text)).format), "a: json, b: json");
}

#[test]
fn any_float_is_a_float64_however_many_of_its_digits_are_printed() {
    fn holds(bits: u64, is_modest: bool, digits: u8) -> bool {
        let bits = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let float = if is_modest { bits as f64 / 7e15 } else { f64::from_bits(bits & !(1 << 52)) };
        let printed = format!("{float:.*e}", 16 + usize::from(digits % 8));
        let text = rows_of(&[&format!("{float:?}"), &printed]);
        types(&read(file(text)).format) == "v: float64"
    }
    quickcheck::quickcheck(holds as fn(_, _, _) -> _);
}

#[test]
fn up_to_17_digits_are_a_float_unless_they_spell_an_integer_that_it_would_change() {
    let is_float = |number: &str| {
        let late = read(file(rows_of(&["0.5", number])).sample(Sample::Rows(1))).format;
        assert_eq!(types(&late), types(&sniffed(&rows_of(&[number, "0.5"])).unwrap()));
        types(&late).ends_with("float64")
    };
    let floats = "0.30000000000000005 -65.613616999999978 0.0012345678901234561 9.000000000000001 \
        1.2345678901234561e-300 1.2345678901234561e+300 9007199254740992.0 9007199254740994.0 \
        1e23 0.0 5e-324 0.100000000000000005551";
    floats.split(' ').for_each(|number| assert!(is_float(number), "{number}"));
    let others = "9007199254740993 9007199254740993.0 -9007199254740993.00 9.007199254740993e15 \
        0.300000000000000051 -1.23456789012345611 1700000000.123456789 1e-400 4e-324";
    others.split_whitespace().for_each(|number| assert!(!is_float(number), "{number}"));
}

#[test]
fn a_sample_beside_a_stated_format_is_refused() {
    let source = |format| file("{\"n\":1}").format(format).sample(Sample::All);
    assert!(fault(source(stated("n: int64"))).message().contains("a sample does nothing"));
    assert_eq!(read(source(sniffed("{\"n\":1}").unwrap())).num_rows(), 1);
}
