//! Rows that do not fit the sample.

use jsonreel_arrow::{Error, ErrorKind, Framing, Input, Sample, Source, decode, sniff};

use crate::support::*;

const ONE: Sample = Sample::Rows(1);

#[test]
fn without_a_redo_drift_is_an_error_after_the_rows_before_it() {
    for (first, late, path) in [
        ("{\"v\":null}", "{\"v\":1}", "v"),
        ("{\"v\":0.5}", "{\"v\":9007199254740993}", "v"),
        ("{\"v\":0.5}", "{\"v\":1700000000.123456789}", "v"),
        ("{\"v\":{}}", "{\"v\":{\"a\":1}}", "v"),
        ("{\"v\":[{\"a\":1}]}", "{\"v\":[{\"a\":1},{\"b\":null}]}", "v[].b"),
    ] {
        let text = format!("{first}\n{late}\n{first}\n");
        let (format, rewound) = sniff(text.as_bytes(), ONE).unwrap();
        let mut batches = decode(rewound, &format);
        assert_eq!(write(&format, &[batches.next().unwrap().unwrap()]).unwrap().trim(), first);
        let error = Error::from(batches.next().unwrap().unwrap_err());
        assert_eq!(
            (error.kind(), error.line(), error.path()),
            (ErrorKind::Drift, Some(2), Some(path))
        );
        assert!(batches.next().is_none());
        assert_eq!(drain(file(&text).sample(ONE).batches()).1, Some(error.to_string()));
    }
}

#[test]
fn a_schema_that_drifts_on_every_row_is_redone_at_most_twice() {
    let text = numbered_rows(20_000);
    let text = text.replacen("{\"n\":1999}", "{\"early\":true}", 1)
        + &(0..300).map(|n| format!("{{\"k{n}\":1}}\n")).collect::<String>();
    let mut calls = 0;
    let read = file(text).read_with(|batches| {
        calls += 1;
        batches.map(|batch| Ok(batch?.num_rows())).sum::<Result<usize, Error>>()
    });
    assert_eq!((read.unwrap(), calls), (20_300, 3));
}

#[test]
fn a_late_change_of_layout_is_read_even_from_a_pipe() {
    let text = numbered_rows(50) + "{\n\"n\":50}{\"n\":51}\n";
    for source in [pipe(&text), file(&text).threads(3).batch_bytes(20)] {
        assert_eq!(lines(&read(source.sample(ONE))), numbered_rows(52));
    }
}

#[test]
fn a_named_column_is_looked_for_past_the_sample() {
    let text = "{}\n{\"a\":1}\n{\"b\":\"2026-01-31\"}\n";
    assert_eq!(types(&read(file(text).sample(ONE)).format), "a: int64, b: string");
    assert_eq!(types(&file(text).sample(ONE).columns(["b"]).sniff().unwrap()), "b: string");
    let declared = read(file(text).sample(ONE).column_type("b", ty("date")));
    assert_eq!(types(&declared.format), "a: int64, b: date");
    let misspelt = fault(file(text).columns(["a", "c"]));
    assert_eq!(
        (misspelt.kind(), misspelt.hint()),
        (ErrorKind::Format, Some("the columns are a, b"))
    );
    assert_eq!(fault(file(text).column_type("c", ty("date"))).kind(), ErrorKind::Format);
}

#[test]
fn a_sniffed_format_that_is_given_is_widened_and_keeps_its_declarations() {
    let format = file("{\"a\":1,\"b\":1,\"c\":1,\"d\":1}").sniff().unwrap();
    let format = format.with_type("a", ty("int8")).unwrap().project(&["c", "b", "a"]).unwrap();
    let table = read(file("{\"a\":2,\"b\":0.5,\"e\":1}").format(format));
    assert_eq!(types(&table.format), "c: int64, b: float64, a: int8");
}

#[test]
fn rows_past_the_limit_change_nothing() {
    let text = "{\"a\":1}\n{\"a\":2.5}\n{\"b\":1}\noops";
    for sample in [ONE, Sample::All] {
        assert_eq!(lines(&read(file(text).sample(sample).limit(2))), "{\"a\":1.0}\n{\"a\":2.5}\n");
    }
}

#[test]
fn several_inputs_share_one_schema_in_row_order() {
    let texts = ["{\"a\":1}\n{\"z\":true}", "", "[{\"y\":\"s\",\"z\":false,\"a\":0.5}]"];
    let source = || Source::from_inputs(texts.map(Input::bytes)).sample(ONE);
    let table = read(source());
    assert_eq!(types(&table.format), "a: float64, z: boolean, y: string");
    assert_eq!(table.num_rows(), 3);
    assert_eq!(read(source().limit(2)).num_rows(), 2);
    let (batches, error) = drain(source().batches());
    assert_eq!((batches[0].num_rows(), error), (3, None));
}

#[test]
fn a_redo_reports_each_bad_line_once() {
    let text = "oops\n{\"a\":1}\n[]\n{\"a\":\"x\"}\n{\"a\":2,\"b\":1}\n{\"a\":1,\"a\":1}\n{";
    for threads in [1, 2] {
        let source = file(text).sample(ONE).column_type("a", ty("int8"));
        let (source, rejects) = skipping(source.threads(threads).batch_bytes(8));
        assert_eq!(lines(&read(source)), "{\"a\":1,\"b\":null}\n{\"a\":2,\"b\":1}\n");
        let numbers: Vec<_> = rejects.lock().unwrap().iter().filter_map(Error::line).collect();
        assert_eq!(numbers, [1, 3, 4, 6, 7]);
    }
}

#[test]
fn drift_is_never_skipped_as_a_bad_line() {
    let (source, rejects) = skipping(pipe("{\"a\":1}\n{\"a\":2.5}\n").sample(ONE));
    assert_eq!(fault(source).kind(), ErrorKind::Drift);
    assert!(rejects.lock().unwrap().is_empty());
}

#[test]
fn drift_in_a_json_column_says_what_the_sample_held() {
    for (sampled, later, basis) in [
        ("{}", r#"{"k":1}"#, "from only empty objects"),
        ("100000000000000000000", "0.5", "from integers that no 64-bit type holds"),
    ] {
        let text = format!("{{\"v\":{sampled}}}\n{{\"v\":{later}}}\n");
        let error = fault(pipe(text).sample(Sample::Rows(1)));
        let expected = format!("column \"v\" was sniffed as json {basis}, but found {later}");
        assert_eq!(error.message(), expected);
    }
}

/// The outcome of `source`, which must be the same from every sample and batch size.
fn outcome_of_any_sample(source: impl Fn() -> Source) -> Result<String, String> {
    let outcome = |sample, batch_bytes| {
        let read = source().sample(sample).batch_bytes(batch_bytes).read_table();
        read.map(|table| lines(&table)).map_err(|error| error.to_string())
    };
    let expected = outcome(Sample::All, 1 << 20);
    for sample in [ONE, Sample::Rows(2), Sample::All] {
        for batch_bytes in [1, 1 << 20] {
            assert_eq!(outcome(sample, batch_bytes), expected, "{sample:?}, {batch_bytes}");
        }
    }
    expected
}

#[test]
fn the_earliest_repeated_key_of_a_row_is_named_from_any_sample() {
    let clean = "{\"user\":{\"country\":\"PE\"},\"amount\":null}\n";
    let nested = r#""user":{"country":1002,"country":"JP"}"#;
    let outer = r#""amount":1,"amount":2"#;
    for (first, second, path) in [(nested, outer, "user.country"), (outer, nested, "amount")] {
        for before in ["", clean] {
            let text = format!("{before}{{\"new\":1,{first},{second}}}\noops");
            let error = outcome_of_any_sample(|| file(&text)).unwrap_err();
            assert!(error.starts_with(&format!("key \"{path}\" is given twice")), "{error}");
            assert!(
                error.starts_with(&sniff(text.as_bytes(), Sample::All).unwrap_err().to_string())
            );
            assert!(error.starts_with(&pipe(&text).into_format().unwrap_err().to_string()));
        }
    }
}

#[test]
fn a_skipped_object_counts_in_sniffing_even_when_it_is_alone_in_its_batch() {
    let text = "{\"a\":1}\n{\"b\":1,\"b\":2}\n{\"a\":2}\n";
    let read = outcome_of_any_sample(|| skipping(file(text)).0);
    assert_eq!(read.unwrap(), "{\"a\":1,\"b\":null}\n{\"a\":2,\"b\":null}\n");
}

#[test]
fn a_declared_field_of_what_proves_not_to_be_a_struct_is_refused_from_any_sample() {
    let text = "{\"s\":{\"x\":1}}\n{\"s\":{\"x\":300}}\n{\"s\":1}\n";
    let error = outcome_of_any_sample(|| file(text).column_type("s.x", ty("int8"))).unwrap_err();
    assert!(error.starts_with("there is no column \"s.x\""), "{error}");
}

#[test]
fn a_list_that_has_too_many_cells_only_by_its_sample_is_widened() {
    let members: Vec<_> = (0..1000).map(|n| format!("\"k{n}\":1")).collect();
    let (wide, empty) = (members.join(","), "{},".repeat(270_000));
    let text = format!("{{\"v\":[{{{wide}}}]}}\n{{\"v\":[{empty}{{}}]}}\n{{\"v\":1}}");
    assert_eq!(types(&read(file(text).sample(ONE)).format), "v: json");
}

#[test]
fn a_list_of_too_many_cells_is_maps_unless_a_field_is_declared() {
    let members: Vec<_> = (0..1000).map(|n| format!("\"k{n}\":1")).collect();
    let text = format!("{{\"v\":[{}{{{}}}]}}", "{},".repeat(270_000), members.join(","));
    assert_eq!(types(&read(file(&text)).format), "v: list<map<int64>>");
    let error = file(&text).column_type("v.k0", ty("int64")).read_table().unwrap_err();
    assert!(error.to_string().contains("needs more than 268435456 cells"), "{error}");
}

#[test]
fn a_limit_counts_the_rows_that_are_kept_and_sniffs_no_further_than_it_must() {
    let rest = "{\"b\":1}\n{\"late\":1}\n";
    let repeated = format!("{}\n{rest}", r#"{"s":{"a":1,"a":1}}"#);
    let read = outcome_of_any_sample(|| skipping(file(&repeated).limit(1)).0);
    assert_eq!(read.unwrap(), "{\"s\":null,\"b\":1}\n");

    let declared = |source: Source| skipping(source.column_type("s", ty("int8")).limit(1)).0;
    for (first, expected) in [("300", "{\"s\":null,\"b\":1}\n"), ("1", "{\"s\":1}\n")] {
        let text = format!("{{\"s\":{first}}}\n{rest}");
        assert_eq!(outcome_of_any_sample(|| declared(file(&text))).unwrap(), expected);
        assert_eq!(lines(&declared(pipe(&text)).read_table().unwrap()), expected);
    }
}

#[test]
fn a_redo_still_detects_the_framing() {
    let format = file("{\"a\":1}").sniff().unwrap().with_framing(Framing::Lines);
    let table = read(file("[{\"a\":0.5}]").format(format).detect_framing());
    assert_eq!(lines(&table), "{\"a\":0.5}\n");
}

#[test]
fn a_limit_of_no_rows_gives_the_columns_of_the_whole_sample() {
    let table = read(file(numbered_rows(2000) + "{\"late\":true}").limit(0));
    assert_eq!((types(&table.format), table.num_rows()), ("n: int64, late: boolean".into(), 0));
}

#[test]
fn a_limit_of_no_rows_gives_the_columns_of_every_input() {
    let inputs = [numbered_rows(3), "{\"other\":true}".into()].map(Input::bytes);
    let table = read(Source::from_inputs(inputs).sample(ONE).limit(0));
    assert_eq!(types(&table.format), "n: int64, other: boolean");
}

#[test]
fn a_preview_has_the_columns_and_types_of_the_rows_after_it() {
    let text = "{\"a\":null}\n{\"a\":5}\n{\"late\":true}\n";
    for text in [text.to_owned(), format!("{text}oops")] {
        let preview = || file(&text).limit(1).sniff_past_limit();
        assert_eq!(types(&read(preview()).format), "a: int64, late: boolean");
        assert_eq!(lines(&read(preview().sample(ONE).columns(["late"]))), "{\"late\":null}\n");
    }
    assert_eq!(fault(file(format!("{text}oops")).limit(9).sniff_past_limit()).line(), Some(4));
}
