//! Faults that other table readers and writers are known to have had.

use std::io::Cursor;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use jsonreel_arrow::{ErrorKind, Input, Sample, Source};

use crate::support::*;

#[test]
fn many_keys_keep_their_order() {
    let members: Vec<_> = (0..35).map(|n| format!("\"k{:02}\":{n}", n * 11 % 35)).collect();
    let text = format!("{{{}}}\n", members.join(","));
    assert_eq!(lines(&read(file(&text))), text);
}

#[test]
fn a_sliced_list_column_is_written_from_its_offset() {
    let table = read(file(
        "{\"n\":1,\"xs\":[10]}\n{\"n\":2,\"xs\":[20,21]}\n{\"n\":3,\"xs\":[30,31,32]}\n",
    ));
    assert_eq!(
        write(&table.format, &[table.batches[0].slice(1, 2)]).unwrap(),
        "{\"n\":2,\"xs\":[20,21]}\n{\"n\":3,\"xs\":[30,31,32]}\n"
    );
}

#[test]
fn a_key_after_the_sample_is_not_lost() {
    let text = "{\"id\":1}\n{\"id\":2}\n{\"id\":3,\"note\":\"late\"}\n";
    let table = read(file(text).sample(Sample::Rows(2)));
    assert_eq!(types(&table.format), "id: int64, note: string");
    assert_eq!(
        lines(&table),
        "{\"id\":1,\"note\":null}\n{\"id\":2,\"note\":null}\n{\"id\":3,\"note\":\"late\"}\n"
    );
    let error = fault(pipe(text).sample(Sample::Rows(2)));
    assert_eq!((error.kind(), error.path()), (ErrorKind::Drift, Some("note")));
    assert_eq!(place(&error), (3, 9, 26));
}

#[test]
fn a_fraction_after_a_sample_of_integers_is_not_cast() {
    let text = "{\"qty\":4}\n{\"qty\":6}\n{\"qty\":2.5}\n";
    let table = read(file(text).sample(Sample::Rows(2)));
    assert_eq!(lines(&table), "{\"qty\":4.0}\n{\"qty\":6.0}\n{\"qty\":2.5}\n");
    assert_eq!(
        fault(pipe(text).sample(Sample::Rows(2))).to_string(),
        "column \"qty\" was sniffed as int64, but found 2.5 at line 3, column 8 (byte 27); \
         sniff all rows, or declare the column's type"
    );
}

#[test]
fn a_quoted_number_is_an_integer_only_if_declared() {
    let text = "{\"n\":\"17\"}\n";
    let table = read(file(text));
    assert_eq!((types(&table.format), lines(&table)), ("n: string".into(), text.into()));
    assert_eq!(lines(&read(file(text).column_type("n", ty("int64")))), "{\"n\":17}\n");
}

#[test]
fn an_integer_past_int64_keeps_every_digit() {
    let text = "{\"h\":12}\n{\"h\":17293822569102704643}\n";
    let table = read(file(text));
    assert_eq!((types(&table.format), lines(&table)), ("h: uint64".into(), text.into()));
}

#[test]
fn widening_to_float_does_not_round_an_integer() {
    let text = "{\"m\":0.5}\n{\"m\":9007199254740997}\n";
    let table = read(file(text));
    assert_eq!(
        (types(&table.format), lines(&table)),
        ("m: decimal(38,1)".into(), text.replace("97", "97.0"))
    );
    let declared = read(file(text).column_type("m", ty("float64")));
    assert_eq!(lines(&declared), "{\"m\":0.5}\n{\"m\":9007199254740996.0}\n");
}

#[test]
fn an_exponent_without_a_point_is_a_float() {
    let batch = joined(&read(file("{\"eps\":3e-7}\n{\"eps\":5E2}\n")));
    let values = batch.column(0).as_primitive::<Float64Type>();
    assert_eq!((values.value(0).to_bits(), values.value(1)), (0x3e94_21f5_f40d_8376, 500.0));
}

#[test]
fn strings_that_look_like_other_things_stay_strings() {
    let text = "{\"sum\":\"A3F09C1B7D2E4F6081B5C7D9E0F21436\",\"day\":\"03-04-2021\"}\n";
    let table = read(file(text));
    assert_eq!(types(&table.format), "sum: string, day: string");
    assert_eq!(lines(&table), text);
}

#[test]
fn a_scalar_among_lists_is_json_text() {
    let text = "{\"t\":[5,6]}\n{\"t\":7}\n";
    let table = read(file(text));
    assert_eq!((types(&table.format), lines(&table)), ("t: json".into(), text.into()));
    let declared = read(file(text).column_type("t", ty("string")));
    assert_eq!(lines(&declared), "{\"t\":\"[5,6]\"}\n{\"t\":\"7\"}\n");
}

#[test]
fn empty_objects_are_json_text() {
    let text = "{\"id\":1,\"meta\":{},\"parts\":[{}]}\n{\"id\":2,\"meta\":null,\"parts\":[]}\n";
    let table = read(file(text));
    assert_eq!(types(&table.format), "id: int64, meta: json, parts: list<json>");
    assert_eq!(lines(&table), text);
}

#[test]
fn a_bad_line_does_not_drop_the_rest() {
    let text = "{\"v\":1}\n{\"v\":.5}\n{\"v\":3}\n";
    let error = fault(file(text));
    assert_eq!((error.kind(), place(&error)), (ErrorKind::Syntax, (2, 6, 13)));
    let (source, rejects) = skipping(file(text));
    assert_eq!(lines(&read(source)), "{\"v\":1}\n{\"v\":3}\n");
    let rejects = rejects.lock().unwrap();
    let [reject] = rejects.as_slice() else { panic!("{rejects:?}") };
    assert_eq!((reject.line(), reject.bad_line()), (Some(2), Some(&b"{\"v\":.5}"[..])));
}

#[test]
fn a_stray_comma_is_refused_in_a_column_that_is_not_read() {
    let text = "{\"a\":1,\"z\":[2,,3]}\n";
    assert_eq!(place(&fault(file(text).columns(["a"]))), (1, 15, 14));
    assert_eq!(place(&fault(file(text).format(stated("a: int64")))), (1, 15, 14));
}

#[test]
fn a_byte_order_mark_is_skipped_however_it_is_read() {
    for step in 1..=4 {
        let text = Cursor::new("\u{feff}{\"city\":\"Oslo\"}\r\n{\"city\":\"Lima\"}\r\n");
        let table = read(Source::new(Input::pipe(Trickle(text, step))));
        assert_eq!(lines(&table), "{\"city\":\"Oslo\"}\n{\"city\":\"Lima\"}\n");
    }
}

#[test]
fn a_row_longer_than_a_batch_is_read() {
    let text = format!("{{\"b\":\"s\"}}\n{{\"b\":\"{}\"}}\n{{\"b\":\"t\"}}\n", "w".repeat(100));
    for threads in [1, 2] {
        assert_eq!(lines(&read(file(&text).batch_bytes(32).threads(threads))), text);
    }
}
