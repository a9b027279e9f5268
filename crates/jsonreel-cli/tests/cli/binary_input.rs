//! Reading Parquet and Arrow IPC, as other programs write them.

use std::fs::{self, File};
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, BinaryArray, BooleanArray, DictionaryArray, Float64Array, Int8Array};
use arrow_array::{Int64Array, LargeListArray, LargeStringArray, ListArray, NullArray};
use arrow_array::{RecordBatch, StringArray, StructArray};
use arrow_schema::{DataType, Field};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{self, FixedLenByteArrayType, Int96, Int96Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;

use crate::files::{arrow_of, footer, parquet_of, table_of};
use crate::support::{Folder, gzip, rows};

/// One row with a list of INT96 timestamps, given as Julian days and nanoseconds.
fn int96_file(times: &[(u32, u32)], note: &str) -> Vec<u8> {
    let schema =
        "message m { required group a (LIST) { repeated group list { required int96 element; } } }";
    let notes = vec![KeyValue::new(note.to_owned(), None)];
    let properties = WriterProperties::builder().set_key_value_metadata(Some(notes)).build();
    let schema = parse_message_type(schema).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let values: Vec<_> =
        times.iter().map(|&(day, nanos)| Int96::from(vec![nanos, 0, day])).collect();
    let repeats: Vec<_> = (0..times.len()).map(|index| i16::from(index > 0)).collect();
    let defined = vec![1; times.len()];
    column.typed::<Int96Type>().write_batch(&values, Some(&defined), Some(&repeats)).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn old_style_timestamps_keep_their_year_and_their_digits() {
    let (far, fine) = ((5_373_484, 1000), (2_440_587, 1));
    let convert = |times: &[_], note| {
        Folder::new().with("a.parquet", int96_file(times, note)).run("convert a.parquet -")
    };
    for (note, zone) in [("org.apache.spark.version", "Z"), ("other", "")] {
        let expected = format!("{{\"a\":[\"9999-12-31T00:00:00.000001{zone}\"]}}\n");
        assert_eq!(convert(&[far], note).output(), expected);
    }
    convert(&[(1_721_424, 0)], "org.apache.spark.version").ends(1, "legacy calendar");
    assert_eq!(convert(&[fine], "other").output(), "{\"a\":[\"1969-12-31T00:00:00.000000001\"]}\n");
    convert(&[fine, far], "other").ends(1, "nanoseconds and years outside");
}

#[test]
fn brotli_and_a_dictionary_of_booleans_are_read() {
    let column =
        DictionaryArray::new(Int8Array::from(vec![0]), Arc::new(BooleanArray::from(vec![true])));
    let file = parquet_of(&table_of(Arc::new(column)), Compression::BROTLI(Default::default()));
    let folder = Folder::new().with("a.parquet", file);
    assert_eq!(folder.run("convert a.parquet -").output(), "{\"a\":true}\n");
}

#[test]
fn a_file_is_known_by_its_first_bytes_and_a_pipe_names_the_cause() {
    let folder = Folder::new().with("a.ndjson", rows(3));
    for format in ["parquet", "arrow", "arrow-stream"] {
        for name in ["part-0", if format == "parquet" { "b.pq" } else { "b.arrow" }] {
            folder.run(&format!("convert a.ndjson {name} --to {format}")).output();
            assert_eq!(folder.run(&format!("convert {name} -")).output(), rows(3));
        }
        let bytes = fs::read(folder.path("part-0")).unwrap();
        fs::write(folder.path("b.parquet.gz"), gzip(&bytes)).unwrap();
        for arguments in ["head", "convert - -", "pretty", "count part-0", "head b.parquet.gz"] {
            folder.pipe(&bytes, arguments).ends(2, "Parquet or Arrow, not JSON");
        }
    }
    folder.run("head b.arrow gone.arrow").ends(2, "(os error 2)");
}

#[test]
fn a_damaged_footer_is_an_error_and_no_panic() {
    let whole = arrow_of(&table_of(Arc::new(Int8Array::from(vec![1]))));
    let mut messages = String::new();
    let footer_len = usize::from(whole[whole.len() - 10]);
    // Each 64-bit number of the footer is made negative in turn.
    for at in (whole.len() - 10 - footer_len..whole.len()).skip(7).step_by(8) {
        let damaged = [&whole[..at], &[0xFF], &whole[at + 1..]].concat();
        let run = Folder::new().with("a.arrow", damaged).run("head a.arrow");
        assert!(matches!(run.status, Some(0..=2)), "byte {at}: {}", run.stderr);
        messages += &run.stderr;
    }
    assert!(messages.contains("a.arrow: the file is damaged"), "{messages}");
    assert!(!messages.contains("panicked"), "{messages}");
}

/// A file whose one required column is declared as in Parquet's schema text.
fn raw_parquet<T: data_type::DataType>(column: &str, values: &[T::T]) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ required {column}; }}")).unwrap();
    let properties = WriterProperties::builder().set_created_by("DuckDB".into()).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn what_arrow_would_misread_is_carried_or_refused_by_name() {
    let convert = |file| Folder::new().with("a.parquet", file).run("convert a.parquet -");
    let interval = |parts: [u32; 3]| {
        let value = parts.map(u32::to_le_bytes).concat().into();
        convert(raw_parquet::<FixedLenByteArrayType>(
            "fixed_len_byte_array(12) a (INTERVAL)",
            &[value],
        ))
    };
    assert_eq!(interval([14, 0, 0]).output(), "{\"a\":\"P14M\"}\n");
    assert_eq!(interval([0, 3, 500]).output(), "{\"a\":\"P3DT0.5S\"}\n");
    interval([14, 3, 0]).ends(1, "column \"a\" has intervals with both");
    interval([0, 0, u32::MAX]).ends(1, "column \"a\" has an interval too long");
    let zoned = raw_parquet::<data_type::Int64Type>("int64 a (TIME(MICROS,true))", &[1]);
    convert(zoned).ends(1, "column \"a\" has times of day with a zone");
}

#[test]
fn the_error_for_nan_and_for_bytes_names_an_option_that_works() {
    let cases: [(ArrayRef, _, _); 2] = [
        (Arc::new(Float64Array::from(vec![f64::NAN])), "--nan null", "null"),
        (Arc::new(BinaryArray::from(vec![&b"\xff"[..]])), "--bytes base64", "\"/w==\""),
    ];
    for (column, option, value) in cases {
        let folder = Folder::new().with("a.arrow", arrow_of(&table_of(column)));
        folder.run("convert a.arrow -").ends(1, option);
        assert_eq!(
            folder.run(&format!("convert a.arrow - {option}")).output(),
            format!("{{\"a\":{value}}}\n")
        );
    }
}

#[test]
fn inputs_merge_by_logical_type_and_null_merges_with_any() {
    let merge = |columns: Vec<ArrayRef>| {
        let files = columns
            .into_iter()
            .enumerate()
            .map(|(n, c)| (format!("{n}.arrow"), arrow_of(&table_of(c))));
        let run = files
            .fold(Folder::new(), |folder, (name, file)| folder.with(&name, file))
            .run("convert . -");
        (run.stdout.replace("{\"a\":", "").replace("}\n", " "), run.stderr)
    };
    let null: ArrayRef = Arc::new(NullArray::new(1));
    let text: ArrayRef = Arc::new(StringArray::from(vec!["x"]));
    let large = Arc::new(LargeStringArray::from(vec!["y"]));
    let category = Arc::new(DictionaryArray::<Int8Type>::from_iter(["z"]));
    assert_eq!(merge(vec![null.clone(), text.clone(), large, category]).0, r#"null "x" "y" "z" "#);

    let list = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]);
    let (_, offsets, items, _) = list.clone().into_parts();
    let element =
        ListArray::new(Field::new("element", DataType::Int8, false).into(), offsets, items, None);
    let large = LargeListArray::from_iter_primitive::<Int8Type, _, _>([Some([None])]);
    assert_eq!(
        merge(vec![Arc::new(element), Arc::new(list), Arc::new(large)]).0,
        "[1] [1] [null] "
    );

    let object = |name, column| Arc::new(StructArray::try_from(vec![(name, column)]).unwrap()) as _;
    let (merged, _) =
        merge(vec![object("p", null), object("p", text.clone()), object("q", text.clone())]);
    assert_eq!(merged, r#"{"p":null,"q":null} {"p":"x","q":null} {"p":null,"q":"x"} "#);
    let small: ArrayRef = Arc::new(Int8Array::from(vec![Some(1), None]));
    let large: ArrayRef = Arc::new(Int64Array::from(vec![(1 << 53) + 1]));
    let float: ArrayRef = Arc::new(Float64Array::from(vec![2.5]));
    assert_eq!(merge(vec![small.clone(), large.clone()]).0, "1 null 9007199254740993 ");
    assert_eq!(merge(vec![small, float.clone()]).0, "1.0 null 2.5 ");
    let guessed: ArrayRef = Arc::new(StringArray::from(vec![None::<&str>]));
    assert_eq!(merge(vec![guessed.clone(), float.clone(), guessed]).0, "null 2.5 null ");
    let (_, error) = merge(vec![large, float]);
    assert!(error.contains("a float would change an integer"), "{error}");

    let (_, error) = merge(vec![text, Arc::new(Int8Array::from(vec![1]))]);
    assert!(error.contains("column \"a\" is int8, but string in an earlier input"), "{error}");
}

#[test]
fn folders_are_columns_of_parquet_inputs() {
    let folder = Folder::new();
    for year in [2024, 2025] {
        let path = folder.path(&format!("sales/year={year}/city=Oslo"));
        fs::create_dir_all(&path).unwrap();
        let batch = table_of(Arc::new(Int64Array::from(vec![year - 2000])));
        fs::write(path.join("part-0.parquet"), parquet_of(&batch, Compression::SNAPPY)).unwrap();
    }
    let expected =
        "{\"a\":24,\"year\":2024,\"city\":\"Oslo\"}\n{\"a\":25,\"year\":2025,\"city\":\"Oslo\"}\n";
    assert_eq!(folder.run("convert sales -").output(), expected);
    assert_eq!(
        folder.run("convert sales - -c year").output(),
        "{\"year\":2024}\n{\"year\":2025}\n"
    );
}

#[test]
fn the_note_of_pandas_is_kept_or_mended() {
    let folder_with = |name: &str| {
        let note = format!(
            r#"{{"index_columns":[{{"kind":"range","name":{name},"start":5,"stop":9,"step":2}}],"columns":[]}}"#
        );
        let batch = table_of(Arc::new(Int8Array::from(vec![1, 2])));
        let mut schema = batch.schema_ref().as_ref().clone();
        schema.metadata.insert("pandas".to_owned(), note.clone());
        let file = parquet_of(&batch.with_schema(schema.into()).unwrap(), Compression::SNAPPY);
        (Folder::new().with("a.parquet", &file).with("b.parquet", file), note)
    };
    let (folder, note) = folder_with("null");
    let written = |arguments| {
        folder.run(&format!("convert {arguments} out.pq --force")).output();
        let notes = footer(&folder, "out.pq").file_metadata().key_value_metadata().unwrap().clone();
        notes.into_iter().find(|note| note.key == "pandas").unwrap().value.unwrap()
    };
    assert_eq!(written("a.parquet"), note);
    assert!(written("a.parquet --limit 1").contains("\"stop\":7"));
    assert!(written("a.parquet b.parquet").contains("\"index_columns\":[]"));
    let named = folder_with("\"id\"").0.run("convert a.parquet -").output();
    assert_eq!(named, "{\"a\":1,\"id\":5}\n{\"a\":2,\"id\":7}\n");
}

#[test]
fn a_flipped_bit_in_a_page_is_an_error() {
    let folder = Folder::new().with("a.ndjson", rows(50));
    folder.run("convert a.ndjson a.parquet --compression none").output();
    let whole = fs::read(folder.path("a.parquet")).unwrap();
    for column in footer(&folder, "a.parquet").row_group(0).columns() {
        let (start, len) = column.byte_range();
        // The last bytes of the dictionary and of the data.
        for end in [column.data_page_offset() as usize, (start + len) as usize] {
            let mut damaged = whole.clone();
            damaged[end - 1] ^= 1;
            Folder::new().with("b.parquet", damaged).run("convert b.parquet -").ends(1, "checksum");
        }
    }
}

#[test]
fn long_strings_are_read_a_few_at_a_time() {
    let text = "x".repeat(1 << 20);
    let batch = table_of(Arc::new(StringArray::from(vec![text.as_str(); 40])));
    let folder = Folder::new().with("a.parquet", parquet_of(&batch, Compression::UNCOMPRESSED));
    folder.run("convert a.parquet a.arrow").output();
    let reader =
        arrow_ipc::reader::FileReader::try_new(File::open(folder.path("a.arrow")).unwrap(), None);
    let rows: Vec<_> = reader.unwrap().map(|batch| batch.unwrap().num_rows()).collect();
    assert!(rows.iter().sum::<usize>() == 40 && rows.iter().all(|&rows| rows <= 16), "{rows:?}");
}

/// A file of these columns that has `note` from pandas.
fn frame(columns: &[(&str, [i64; 2])], note: &str) -> Folder {
    let fields: Vec<_> =
        columns.iter().map(|(name, _)| Field::new(*name, DataType::Int64, true)).collect();
    let mut schema = arrow_schema::Schema::new(fields);
    schema.metadata.insert("pandas".to_owned(), note.to_owned());
    let schema = Arc::new(schema);
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), None).unwrap();
    if !columns.is_empty() {
        let arrays =
            columns.iter().map(|(_, values)| Arc::new(Int64Array::from(values.to_vec())) as _);
        writer.write(&RecordBatch::try_new(schema, arrays.collect()).unwrap()).unwrap();
    }
    Folder::new().with("a.parquet", writer.into_inner().unwrap())
}

const RANGE_NOTE: &str =
    r#"{"index_columns":[{"kind":"range","name":"v","start":5,"stop":9,"step":2}],"columns":[]}"#;

#[test]
fn a_pandas_index_with_the_name_of_a_column_is_kept_or_refused() {
    const REFUSAL: &str = "index \"v\" has the name of a column";
    let range = frame(&[("v", [1, 2])], RANGE_NOTE);
    let stored = frame(
        &[("v", [1, 2]), ("__index_level_0__", [7, 3])],
        r#"{"index_columns":["__index_level_0__"],
            "columns":[{"name":"v","field_name":"__index_level_0__"}]}"#,
    );
    for folder in [&range, &stored] {
        folder.run("convert a.parquet -").ends(1, REFUSAL);
        assert_eq!(folder.run("convert a.parquet - -c v").output(), "{\"v\":1}\n{\"v\":2}\n");
        folder.run("head a.parquet").output();
        folder.run("convert a.parquet b.arrow").output();
        folder.run("convert b.arrow -").ends(1, REFUSAL);
    }
    range.run("convert a.parquet c.arrow --limit 1").ends(1, REFUSAL);
    let both = stored.run("convert a.parquet - -c v,__index_level_0__ --limit 1").output();
    assert_eq!(both, "{\"v\":1,\"__index_level_0__\":7}\n");
}

#[test]
fn a_frame_with_only_a_named_index_has_its_rows() {
    let output = frame(&[], RANGE_NOTE).run("convert a.parquet -").output();
    assert_eq!(output, "{\"v\":5}\n{\"v\":7}\n");
}

#[test]
fn shards_that_do_not_merge_get_a_hint_that_works() {
    let folder = Folder::new().with("a.json", "{\"x\":true}").with("b.json", "{\"x\":5}");
    let merge = |options| {
        for name in ["a", "b"] {
            folder.run(&format!("convert {name}.json {name}.parquet {options}")).output();
        }
        folder.run("convert a.parquet b.parquet -")
    };
    merge("").ends(1, "convert it all at once, or with one --schema");
    folder.run("schema a.json b.json -o s.json").output();
    assert_eq!(merge("--schema s.json").output(), "{\"x\":true}\n{\"x\":5}\n");
}

#[test]
fn geometry_and_variant_in_parquet_are_refused_by_name() {
    let bytes = |name| {
        Type::primitive_type_builder(name, Physical::BYTE_ARRAY)
            .with_repetition(Repetition::REQUIRED)
    };
    let geometry = bytes("a").with_logical_type(Some(LogicalType::geometry(None))).build();
    let variant = Type::group_type_builder("a")
        .with_repetition(Repetition::REQUIRED)
        .with_logical_type(Some(LogicalType::variant(None)))
        .with_fields(["metadata", "value"].map(|name| bytes(name).build().unwrap().into()).into())
        .build();
    for (column, name) in [(geometry, "GEOMETRY"), (variant, "VARIANT")] {
        let fields = vec![column.unwrap().into(), bytes("b").build().unwrap().into()];
        let schema = Type::group_type_builder("m").with_fields(fields).build().unwrap();
        let file = SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
        let folder = Folder::new().with("a.parquet", file.into_inner().unwrap());
        let refusal = format!("column \"a\" has the type {name}");
        folder.run("convert a.parquet b.arrow").ends(1, &refusal);
        folder.run("convert a.parquet b.arrow --columns b").output();
    }
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    for name in ["b.arrows", "b.arrow", "b.parquet"] {
        let folder = Folder::new().with("a.ndjson", rows(100));
        folder.run(&format!("convert a.ndjson {name}")).output();
        let whole = fs::read(folder.path(name)).unwrap();
        let folder = folder.with(name, &whole[..whole.len() - 100]);
        folder.run(&format!("convert {name} -")).ends(1, "cut short");
    }
}

#[test]
fn a_name_that_leads_nowhere_is_explained() {
    let folder = Folder::new().with("text.parquet", "version 1\noid sha256:ab\n");
    folder.pipe(r#"[{"a":[{"b":1}]}]"#, "convert - a.parquet").output();
    folder.run("convert a.parquet - --columns a.b").ends(2, "a dot leads only into a struct");
    folder.run("convert a.parquet - --where @.z").ends(0, "no column \"z\", which the filter");
    folder.run("head text.parquet").ends(1, "does not start as Parquet does");
}
