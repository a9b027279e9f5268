//! What each column type reads and refuses.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use jsonreel_arrow::{ClockChanges, Error, ErrorKind, Format, Remedy, Sample};

use crate::support::*;

/// Reads `value` as `column_type`, and writes it back.
fn through(column_type: &str, value: &str) -> Result<String, Error> {
    let source = file(format!("{{\"v\":{value}}}")).format(stated(&format!("v: {column_type}")));
    let line = lines(&source.read_table()?);
    Ok(line["{\"v\":".len()..line.len() - "}\n".len()].to_owned())
}

#[track_caller]
fn check(column_type: &str, reads: &[(&str, &str)], refuses: &[&str]) {
    for (value, expected) in reads.iter().chain(&[("null", "null")]) {
        assert_eq!(through(column_type, value).unwrap(), *expected, "{value} as {column_type}");
    }
    for value in refuses {
        let kind = through(column_type, value).map_err(|error| error.kind());
        assert_eq!(kind, Err(ErrorKind::Type), "{value} as {column_type}");
    }
}

#[test]
fn booleans() {
    let reads = [
        ("true", "true"),
        ("false", "false"),
        ("\"True\"", "true"),
        ("0", "false"),
        ("\"1\"", "true"),
    ];
    check("boolean", &reads, &["2", "-1", "0.5", "NaN", "\"yes\"", "\"\"", "[]"]);
}

#[test]
fn integers_are_whole_and_in_range() {
    for bits in [8, 16, 32, 64] {
        let half = 1_i128 << (bits - 1);
        for (name, min, max) in [("int", -half, half - 1), ("uint", 0, 2 * half - 1)] {
            let [min, max, below, above] = [min, max, min - 1, max + 1].map(|n| n.to_string());
            let (quoted, too_large) = (format!("\"{max}\""), format!("{above}.0"));
            let reads = [
                (&*min, &*min),
                (&max, &max),
                ("-0", "0"),
                (&quoted, &max),
                ("12.0", "12"),
                ("1e2", "100"),
                ("\"+007\"", "7"),
            ];
            check(
                &format!("{name}{bits}"),
                &reads,
                &[
                    &below,
                    &above,
                    &too_large,
                    "1.5",
                    "NaN",
                    "\"NaN\"",
                    "\"\"",
                    "\".\"",
                    "\"1 \"",
                    "\"1,000\"",
                    "true",
                ],
            );
        }
    }
}

#[test]
fn floats_are_nearest_and_never_overflow() {
    let reads = [
        ("1", "1.0"),
        ("-0", "-0.0"),
        ("\"1.5\"", "1.5"),
        ("1e-999", "0.0"),
        ("9007199254740993", "9007199254740992.0"),
    ];
    check("float64", &reads, &["1e999", "-1e999", &"9".repeat(400), "\"1e999\"", "\"\"", "true"]);
    // Through f64, the first would land on a tie and round down.
    let reads = [("1.00000005960464477539062501", "1.0000001"), ("16777217", "16777216.0")];
    check("float32", &reads, &["1e39", "\"1e39\""]);
}

#[test]
fn decimals_fit_exactly() {
    let zeros = format!("1.5{}", "0".repeat(100));
    let reads = [
        ("1", "1.00"),
        ("-999.99", "-999.99"),
        ("0.05", "0.05"),
        ("12e-2", "0.12"),
        ("\"19.90\"", "19.90"),
        ("\"-.5\"", "-0.50"),
        ("1.2E+2", "120.00"),
        ("-0e99999999999", "0.00"),
        (&zeros, "1.50"),
    ];
    check(
        "decimal(5,2)",
        &reads,
        &[
            "1000",
            "0.001",
            "1e3",
            "1e-99999999999",
            "1e99",
            "\"0.001\"",
            "NaN",
            "-Infinity",
            "\"inf\"",
        ],
    );
    check("decimal(3,-2)", &[("99900", "99900"), ("0", "0")], &["150", "100000"]);
    let nines = "9".repeat(38);
    check("decimal(38,0)", &[(&nines, &nines)], &[&"9".repeat(39), &"9".repeat(60)]);
}

#[test]
fn declared_strings_take_other_values_as_source_text() {
    let reads = [
        (r#""a\u00e9\n\/""#, r#""aé\n/""#),
        ("1.50", r#""1.50""#),
        (r#"{"a": [true]}"#, r#""{\"a\": [true]}""#),
    ];
    check("string", &reads, &[]);
    check("binary", &reads, &[]);
    check("dictionary", &reads[..1], &["1", "{}"]);
}

#[test]
fn json_text_is_kept_exactly() {
    let kept = [r#""a\u00e9""#, "1.50", "1e999", r#"{"a": 1, "a": [ ]}"#];
    check("json", &kept.map(|value| (value, value)), &[]);
    let schema = stated("v: json").schema();
    assert_eq!(schema.field(0).extension_type_name(), Some("arrow.json"));
}

#[test]
fn dates_and_times_lose_nothing() {
    let day = r#""2026-01-31""#;
    let refuses = [r#""2026-02-30""#, r#""2026-01-31T00:00:01""#, r#""31/01/2026""#, "20260131"];
    check("date", &[(day, day), (r#""2026-01-31T00:00:00""#, day)], &refuses);
    let refuses = [r#""01:02:03.0001""#, r#""23:59:60""#, r#""5""#];
    check("time(ms)", &[(r#""01:02:03.5""#, r#""01:02:03.500""#)], &refuses);
    let reads = [(r#""1969-12-31 23:59:59.25""#, r#""1969-12-31T23:59:59.250""#)];
    check("timestamp(ms)", &reads, &[r#""2026-01-31T00:00:00.0001""#, r#""é""#]);
    let reads = [(r#""2026-07-01T12:00:00""#, r#""2026-07-01T10:00:00Z""#)];
    check("timestamp(s,Europe/Oslo)", &reads, &[]);
    check("timestamp(ns)", &[], &[r#""2263-01-01T00:00:00""#]);
}

#[test]
fn lists_structs_and_maps() {
    check("list<list<int8>>", &[("[[1,null],null,[]]", "[[1,null],null,[]]")], &["[1]", "{}"]);
    let reads = [(r#"{"b":2,"x":0,"a":1}"#, r#"{"a":1,"b":2}"#), ("{}", r#"{"a":null,"b":null}"#)];
    check("struct<a: int8, b: int8>", &reads, &["[]", r#"{"a":"x"}"#]);
    check("map<int8>", &[(r#"{"z":1,"a":null}"#, r#"{"z":1,"a":null}"#), ("{}", "{}")], &["[]"]);
}

#[test]
fn keys_compare_byte_for_byte_after_unescaping() {
    let table = read(file(r#"{"\u0061":1,"A":2,"a ":3,"":4,"é":5,"e\u0301":6}"#));
    assert_eq!(lines(&table), "{\"a\":1,\"A\":2,\"a \":3,\"\":4,\"é\":5,\"e\u{301}\":6}\n");
}

#[test]
fn keys_that_differ_in_any_one_byte_are_distinct() {
    for len in 1..40 {
        for at in 0..len {
            let (key, mut other) = ("k".repeat(len), "k".repeat(len));
            other.replace_range(at..=at, "x");
            let table = read(file(format!("{{\"{key}\":1}}\n{{\"{other}\":2}}")));
            assert_eq!(table.format.columns().len(), 2, "{other}");
        }
    }
}

#[test]
fn a_key_that_is_read_may_not_repeat() {
    let format = stated("a: int8, s: struct<b: int8>, m: map<int8>");
    for (text, path, column) in [
        (r#"{"a":null, "\u0061":2}"#, "a", 12),
        (r#"{"s":{"b":1,"b":1}}"#, "s.b", 13),
        (r#"{"m":{"k":1,"k":1}}"#, "m.k", 13),
    ] {
        let error = fault(file(text).format(format.clone()));
        assert_eq!((error.kind(), error.path()), (ErrorKind::DuplicateKey, Some(path)));
        assert_eq!(error.column(), Some(column));
    }
}

#[test]
fn skipped_keys_may_repeat_and_nest_deeply() {
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    let text = format!(r#"{{"z":{deep},"z":2,"a":1}}"#);
    assert_eq!(lines(&read(file(&text).format(stated("a: int8")))), "{\"a\":1}\n");
    assert_eq!(lines(&read(file(&text).columns(["a"]))), "{\"a\":1}\n");
}

#[test]
fn a_type_error_says_where_what_and_how_to_fix_it() {
    let text = "{\"items\":[]}\n{\"items\":[{\"qty\":1},{\"qty\":\"two\u{9b}\"}]}";
    assert_eq!(
        fault(file(text).format(stated("items: list<struct<qty: int64>>"))).to_string(),
        "column \"items[].qty\" is int64, but found \"two\\u009b\" at line 2, column 28 (byte 40); \
         correct the value, or declare the column as string or json; \
         bad lines can be set aside as rejects"
    );
    assert!(!fault(file(text).column_type("items.qty", ty("int8"))).to_string().contains("sniff"));
}

#[test]
fn the_earliest_fault_wins() {
    let text = "{\"a\":1,\"b\":1}\n{\"b\":\"x\",\"a\":\"y\"}\n{\"a\":\"z\"}\n{oops}\n";
    let declared = |source: jsonreel_arrow::Source| {
        source.column_type("a", ty("int8")).column_type("b", ty("int8"))
    };
    for source in
        [file(text).format(stated("a: int8, b: int8")), declared(file(text)), declared(pipe(text))]
    {
        let error = fault(source);
        assert_eq!((error.path(), error.line()), (Some("b"), Some(2)));
    }
}

#[test]
fn digits_past_the_nanosecond_are_refused_unless_they_are_zeros() {
    let reads = [(r#""01:02:03.1234567890""#, r#""01:02:03.123456789""#)];
    check("time(ns)", &reads, &[r#""01:02:03.1234567891""#]);
    let reads = [(r#""2026-01-31T00:00:00.5000000000+00:00""#, r#""2026-01-31T00:00:00.500""#)];
    let just_after_midnight = [r#""2026-01-31T00:00:00.0000000001Z""#];
    check("timestamp(ns)", &reads, &just_after_midnight);
    check("date", &[], &just_after_midnight);
}

#[test]
fn a_time_that_would_move_to_another_hour_or_day_is_refused() {
    let with_offset = (r#""2026-10-25T02:30:00+02:00""#, r#""2026-10-25T00:30:00Z""#);
    let (skipped, repeated) = (r#""2026-03-29T02:30:00""#, r#""2026-10-25T02:30:00""#);
    let leap_second = r#""2016-12-31T23:59:60Z""#;
    check("timestamp(s,Europe/Oslo)", &[with_offset], &[skipped, repeated, leap_second]);
    check("timestamp(s,UTC)", &[with_offset], &[r#""2026-10-25 02:30:00 Europe/Oslo""#]);
    let in_utc = (r#""2026-10-25T02:30:00Z""#, repeated);
    check("timestamp(s)", &[in_utc, (skipped, skipped)], &[with_offset.0, leap_second]);
    let moved = [r#""2026-01-31T19:00:00-05:00""#, r#""2026-01-31T00:00:00+01:00""#, leap_second];
    check("date", &[(r#""2026-01-31T00:00:00Z""#, r#""2026-01-31""#)], &moved);
}

#[test]
fn a_repeated_or_skipped_hour_is_read_as_java_does_on_request() {
    let source = file(r#"{"t":"2026-10-25T02:30:00"} {"t":"2026-03-29T02:30:00"}"#);
    let source = source.column_type("t", ty("timestamp(s,Europe/Oslo)"));
    assert_eq!(
        lines(&read(source.clock_changes(ClockChanges::Earlier))),
        "{\"t\":\"2026-10-25T00:30:00Z\"}\n{\"t\":\"2026-03-29T01:30:00Z\"}\n"
    );
}

#[test]
fn vancouver_keeps_its_summer_offset_from_2026() {
    let reads = [(r#""2026-12-15T12:00:00""#, r#""2026-12-15T19:00:00Z""#)];
    check("timestamp(s,America/Vancouver)", &reads, &[]);
}

#[test]
fn the_null_type_holds_nothing_else() {
    check("null", &[], &["0", "\"\"", "[]"]);
}

#[test]
fn a_long_number_keeps_every_digit_by_default() {
    let text = "{\"t\":1700000000.123456789,\"id\":1811234567890123457.0,\"tiny\":1e-999}\n";
    assert_eq!(lines(&read(file(text))), text.replace("57.0", "57"));
}

#[test]
fn a_declared_timestamp_takes_a_count_of_its_unit() {
    let instant = r#""2024-06-01T10:00:00.250Z""#;
    let reads =
        [("1717236000250", instant), ("\"1717236000250\"", instant), ("1717236000250.0", instant)];
    check("timestamp(ms,UTC)", &reads, &["0.5", "NaN", "\"20240601\"", "true"]);
    check("timestamp(s)", &[("-1", r#""1969-12-31T23:59:59""#)], &["1717236000250"]);
    check("timestamp(ms)", &[], &["\"202601312359\""]);
    let text = r#""2026-01-31T10:00:00""#;
    check("timestamp", &[(text, text)], &["1717236000250"]);
}

#[test]
fn a_fault_in_a_time_names_its_own_cause() {
    for (column_type, value, cause) in [
        ("date", r#""31/01/2026""#, "no date"),
        ("date", r#""2026-01-31T10:00:00""#, "time of day"),
        ("time(s)", r#""noon""#, "no time"),
        ("time(s)", r#""23:59:60""#, "leap second"),
        ("timestamp(s)", r#""yesterday""#, "no timestamp"),
        ("timestamp(s)", r#""2026-01-31T10:00:00.5""#, "finer than the unit"),
        ("timestamp(s)", r#""2026-01-31T10:00:00+01:00""#, "has an offset"),
        ("timestamp(s)", "1717236000250", "finer unit"),
        ("timestamp(ns)", r#""2263-01-01T00:00:00""#, "2262"),
        ("timestamp(s,Europe/Oslo)", r#""2026-10-25T02:30:00""#, "twice"),
        ("timestamp(s,Europe/Oslo)", r#""2026-03-29T02:30:00""#, "skip"),
    ] {
        let error = through(column_type, value).unwrap_err();
        assert!(error.hint().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn only_a_type_that_the_user_declared_takes_other_spellings() {
    let (sample, spelt) = (
        r#"{"n":1,"b":true,"x":0.5,"d":1}"#,
        [r#"{"n":"1"}"#, r#"{"n":1.0}"#, r#"{"b":1}"#, r#"{"x":"1"}"#],
    );
    let sniffed = file(sample).sniff().unwrap().with_type("d", ty("int8")).unwrap();
    let saved = Format::from_json(sniffed.to_json()).unwrap();
    let older = r#"{"version": 2, "framing": "lines", "columns": [{"name": "n", "type": "int64"},
        {"name": "b", "type": "boolean"}, {"name": "x", "type": "float64"}]}"#;
    for row in spelt {
        for format in [saved.clone(), Format::from_json(older).unwrap()] {
            assert_eq!(fault(file(row).format(format)).kind(), ErrorKind::Type, "{row}");
        }
        let inferred = file(format!("{sample}\n{row}")).sample(Sample::Rows(1));
        assert_ne!(types(&read(inferred).format), types(&file(sample).sniff().unwrap()), "{row}");
    }
    assert!(lines(&read(file(r#"{"d":"7"}"#).format(saved))).contains(r#""d":7"#));
}

#[test]
fn nan_and_infinity_are_floats() {
    let text = "{\"v\":1}\n{\"v\":NaN}\n{\"v\":Infinity}\n{\"v\":-Infinity}\n";
    let quoted = "{\"v\":1}\n{\"v\":\"NaN\"}\n{\"v\":\"Infinity\"}\n{\"v\":\"-inf\"}\n";
    for source in
        [file(text), file(text).sample(Sample::Rows(1)), file(quoted).format(stated("v: float64"))]
    {
        let batch = joined(&read(source));
        let floats = batch.column(0).as_primitive::<Float64Type>().values();
        assert_eq!(format!("{:?}", &floats[..]), "[1.0, NaN, inf, -inf]");
    }
    assert!(through("int64", "NaN").unwrap_err().hint().unwrap().contains("only floats"));
}

#[test]
fn json_text_refuses_nan_and_names_a_type_that_holds_it() {
    for text in [r#"{"v":"NaN"} {"v":[NaN]}"#, r#"{"v":0.12345678901234567890} {"v":NaN}"#] {
        let error = fault(file(text));
        assert_eq!((error.kind(), error.path()), (ErrorKind::Type, Some("v")), "{error}");
        assert_eq!(error.offset(), text.rfind("NaN").map(|at| at as u64));
        read(file(text).column_type("v", ty("string")));
    }
}

#[test]
fn the_last_of_a_repeated_key_counts_when_lenient() {
    let text = r#"{"a":"x","s":{"b":[1],"c":1,"b":2},"a":3,"m":{"k":"x","j":1,"k":2}}"#;
    assert!(fault(file(text)).remedies().contains(&Remedy::Lenient));
    let table =
        read(file(text).lenient(true).columns(["a", "s", "m"]).column_type("m", ty("map<int8>")));
    assert_eq!(lines(&table), "{\"a\":3,\"s\":{\"b\":2,\"c\":1},\"m\":{\"k\":2,\"j\":1}}\n");
    assert_eq!(types(&table.format), "a: int64, s: struct<b: int64, c: int64>, m: map<int8>");
}

#[test]
fn unsigned_ids_of_64_bits_are_sniffed_as_such() {
    for (values, expected) in [
        ("10,18446744073709551615", "uint64"),
        ("10,18446744073709551615,-1", "json"),
        ("10,18446744073709551616", "json"),
    ] {
        let text: String = values.split(',').map(|n| format!("{{\"id\":{n}}}\n")).collect();
        for source in [file(&text), file(&text).sample(Sample::Rows(1))] {
            let table = read(source);
            assert_eq!(
                (types(&table.format), lines(&table)),
                (format!("id: {expected}"), text.clone())
            );
        }
    }
}
