//! The text that `encode` writes, and what it refuses.

use std::io;
use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use jsonreel_arrow::{ErrorKind, Format, Framing, encode};

use crate::support::*;

fn batch_of(array: impl Array + 'static) -> (Format, RecordBatch) {
    let batch = RecordBatch::try_from_iter([("v", Arc::new(array) as ArrayRef)]).unwrap();
    (Format::from_schema(Framing::Lines, &batch.schema()).unwrap(), batch)
}

/// The values of a column, without its first, as they are written.
fn written(array: impl Array + 'static) -> String {
    let (format, batch) = batch_of(array);
    let text = write(&format, &[batch.slice(1, batch.num_rows() - 1)]).unwrap();
    text.replace("{\"v\":", "").replace("}\n", " ").trim_end().to_owned()
}

fn json_column(texts: &[&str]) -> RecordBatch {
    let texts = Arc::new(StringArray::from(texts.to_vec()));
    RecordBatch::try_new(stated("v: json").schema(), vec![texts]).unwrap()
}

#[test]
fn each_framing_has_one_row_on_each_line() {
    let table = read(file(numbered_rows(2)).batch_bytes(1));
    for (framing, two_rows, no_rows) in [
        ("lines", "{\"n\":0}\n{\"n\":1}\n", ""),
        ("concatenated", "{\"n\":0}\n{\"n\":1}\n", ""),
        ("array", "[\n{\"n\":0},\n{\"n\":1}\n]\n", "[]\n"),
        ("/a/b", "{\"a\":{\"b\":[\n{\"n\":0},\n{\"n\":1}\n]}}\n", "{\"a\":{\"b\":[]}}\n"),
    ] {
        let format = table.format.clone().with_framing(framing.parse().unwrap());
        assert_eq!(write(&format, &table.batches).unwrap(), two_rows);
        assert_eq!(write(&format, &[]).unwrap(), no_rows);
    }
}

#[test]
fn nulls_are_written_unless_omitted() {
    let text = "{\"b\":{\"y\":[null]}}\n{}\n{\"a\":1,\"b\":{}}\n";
    let table = read(file(text).format(stated("a: int8, b: struct<x: int8, y: list<int8>>")));
    assert!(
        lines(&table)
            .starts_with("{\"a\":null,\"b\":{\"x\":null,\"y\":[null]}}\n{\"a\":null,\"b\":null}\n")
    );
    let mut encoder = encode(Vec::new(), &table.format).omit_nulls(true);
    encoder.write(&table.batches[0]).unwrap();
    assert_eq!(encoder.get_mut(), text.as_bytes());
}

#[test]
fn floats_are_shortest_and_strings_have_only_the_required_escapes() {
    assert_eq!(
        written(Float64Array::from(vec![0.0, 3.0, -0.0, 0.1, 5e-324])),
        "3.0 -0.0 0.1 5e-324"
    );
    assert_eq!(written(Float32Array::from(vec![0.0, 0.1, 7.0])), "0.1 7.0");
    assert_eq!(
        written(StringArray::from(vec!["", "\"\\/\n\x01\x7fé"])),
        "\"\\\"\\\\/\\n\\u0001\x7fé\""
    );
}

#[test]
fn other_arrow_layouts_are_written_as_their_plain_type() {
    let texts = vec![Some("a"), None, Some("b")];
    assert_eq!(written(LargeStringArray::from(texts.clone())), "null \"b\"");
    assert_eq!(written(StringViewArray::from(texts.clone())), "null \"b\"");
    assert_eq!(written(DictionaryArray::<Int8Type>::from_iter(texts)), "null \"b\"");
    assert_eq!(written(DictionaryArray::<Int8Type>::from_iter([None::<&str>; 2])), "null");
    let numbers = Arc::new(Int32Array::from(vec![Some(7), None]));
    assert_eq!(written(DictionaryArray::new(Int8Array::from(vec![0, 1, 0]), numbers)), "null 7");
    assert_eq!(written(BinaryViewArray::from(vec![&b"a"[..], b"b"])), "\"b\"");
    assert_eq!(written(NullArray::new(2)), "null");
    assert_eq!(written(Date64Array::from(vec![0, 86_400_000])), "\"1970-01-02\"");
    let lists = || [Some([Some(1), Some(2)]), None, Some([Some(3), None])];
    assert_eq!(
        written(LargeListArray::from_iter_primitive::<Int32Type, _, _>(lists())),
        "null [3,null]"
    );
    assert_eq!(
        written(FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(lists(), 2)),
        "null [3,null]"
    );
}

#[test]
fn json_text_stays_on_its_line() {
    let batch = json_column(&[" [1,\r\n \"a b\"]\n", "\u{feff}{ }"]);
    assert_eq!(write(&stated("v: json"), &[batch]).unwrap(), "{\"v\":[1,\"a b\"]}\n{\"v\":{ }}\n");
}

#[test]
fn what_json_cannot_hold_fails_at_its_row_after_the_rows_before() {
    for ((format, batch), first) in [
        (batch_of(Float64Array::from(vec![1.0, f64::NAN])), "1.0"),
        (batch_of(Float32Array::from(vec![1.0, f32::NEG_INFINITY])), "1.0"),
        (batch_of(BinaryArray::from(vec![&b"a"[..], b"\xff"])), "\"a\""),
        (batch_of(TimestampSecondArray::from(vec![0, i64::MAX])), "\"1970-01-01T00:00:00\""),
        (batch_of(Date32Array::from(vec![0, i32::MAX])), "\"1970-01-01\""),
        ((stated("v: json"), json_column(&["1", "1,\"admin\":true"])), "1"),
    ] {
        let mut encoder = encode(Vec::new(), &format.with_framing(Framing::Array));
        let error = encoder.write(&batch).unwrap_err();
        assert_eq!(
            (error.kind(), error.row(), error.path()),
            (ErrorKind::Write, Some(2), Some("v"))
        );
        assert_eq!(encoder.finish().unwrap(), format!("[\n{{\"v\":{first}}}\n]\n").as_bytes());
    }
}

#[test]
fn a_batch_must_match_the_format() {
    let (_, batch) = batch_of(Int32Array::from(vec![1]));
    for columns in ["v: int64", "w: int32", "v: int32, w: int32"] {
        let error = write(&stated(columns), std::slice::from_ref(&batch)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Write, "{columns}");
    }
}

#[test]
fn a_full_writer_is_an_error() {
    let (format, batch) = batch_of(Int32Array::from(vec![1]));
    let error = encode(&mut [0_u8; 3][..], &format).write(&batch).unwrap_err();
    assert_eq!(error.io_error().map(io::Error::kind), Some(io::ErrorKind::WriteZero));
}

#[test]
fn an_escape_is_found_at_any_place_in_a_column() {
    for at in 0..150 {
        let mut texts = vec!["abc".repeat(at % 20); 150];
        texts[at].insert(at % 20, ['"', '\\', '\x1f'][at % 3]);
        let viewed = written(StringViewArray::from(texts.clone()));
        assert_eq!(written(StringArray::from(texts)), viewed);
    }
}

#[test]
fn sparse_rows_of_many_columns_are_written_from_any_offset() {
    let rows: Vec<_> = (0..200).map(|n| format!("{{\"a\":1,\"c{}\":{n}}}\n", n % 150)).collect();
    let table = read(file(rows.concat()));
    for start in [0, 3, 64, 131] {
        let mut encoder = encode(Vec::new(), &table.format).omit_nulls(true);
        encoder.write(&table.batches[0].slice(start, 200 - start)).unwrap();
        assert_eq!(encoder.get_mut(), rows[start..].concat().as_bytes());
    }
}
