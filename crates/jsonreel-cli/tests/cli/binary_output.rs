//! Writing Parquet and Arrow IPC, so that other programs read them.

use std::fs::File;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{ArrayRef, Date64Array, DictionaryArray, FixedSizeListArray, Int8Array};
use arrow_array::{RecordBatch, StringArray, StructArray, TimestampSecondArray, new_null_array};
use arrow_schema::{DataType, Field, IntervalUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelector,
};
use parquet::basic::{Compression, LogicalType};
use parquet::file::metadata::PageIndexPolicy;

use crate::files::{arrow_of, footer, table_of};
use crate::support::{Folder, rows};

#[test]
fn dates_and_times_never_reach_parquet_as_plain_integers() {
    let seconds = Arc::new(TimestampSecondArray::from(vec![1]));
    let columns: [ArrayRef; 3] = [
        Arc::new(Date64Array::from(vec![86_400_000])),
        Arc::new(DictionaryArray::new(Int8Array::from(vec![0]), seconds)),
        Arc::new(FixedSizeListArray::from_iter_primitive::<TimestampSecondType, _, _>(
            [Some([Some(1)])],
            1,
        )),
    ];
    for batch in columns.map(table_of) {
        let folder = Folder::new().with("a.arrow", arrow_of(&batch));
        folder.run("convert a.arrow a.parquet").output();
        let column = footer(&folder, "a.parquet").file_metadata().schema_descr().column(0);
        assert!(column.logical_type_ref().is_some(), "{batch:?}");
        assert_eq!(
            folder.run("convert a.parquet -").output(),
            folder.run("convert a.arrow -").output()
        );
    }
}

#[test]
fn parquet_has_types_and_codecs_that_other_readers_know() {
    let folder = Folder::new().with("a.ndjson", r#"{"day":"2026-01-31","any":{}}"#);
    folder.run("convert a.ndjson a.parquet -c day,any -t day=timestamp(s)").output();
    let metadata = footer(&folder, "a.parquet");
    let [day, any] = metadata.row_group(0).columns() else { panic!() };
    assert!(matches!(day.column_descr().logical_type_ref(), Some(LogicalType::Timestamp { .. })));
    assert_eq!(any.column_descr().logical_type_ref(), Some(&LogicalType::Json));
    assert_eq!(day.compression(), Compression::SNAPPY);

    folder.run("convert a.ndjson a.parquet --compression zstd").output();
    assert!(matches!(
        footer(&folder, "a.parquet").row_group(0).column(0).compression(),
        Compression::ZSTD(_)
    ));
}

#[test]
fn row_groups_are_large_and_in_order_on_any_number_of_threads() {
    let table: String = (0..300_000).map(|n| format!("{{\"n\":{n}}}\n")).collect();
    let folder = Folder::new().with("a.ndjson", &table);
    folder.run("convert a.ndjson one.parquet --threads 1").output();
    folder.run("convert a.ndjson three.parquet --threads 3").output();
    folder.pipe(&table, "convert - piped.parquet").output();
    for name in ["three.parquet", "piped.parquet"] {
        let footer = footer(&folder, name);
        assert!(footer.num_row_groups() == 2 && footer.row_group(0).num_rows() >= 128 << 10);
    }
    let [one, three] =
        ["one.parquet", "three.parquet"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert!(one == three);
    assert!(folder.run("convert three.parquet -").output() == table);
}

#[test]
fn the_index_of_pages_leads_to_each_under_every_codec() {
    let folder = Folder::new().with("a.ndjson", rows(50_000));
    for codec in ["snappy", "zstd", "none"] {
        folder.run(&format!("convert a.ndjson a.parquet --compression {codec}")).output();
        let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Required);
        let file = File::open(folder.path("a.parquet")).unwrap();
        let last_row = vec![RowSelector::skip(49_999), RowSelector::select(1)];
        let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).unwrap();
        let batch = reader.with_row_selection(last_row.into()).build().unwrap().next().unwrap();
        assert_eq!(batch.unwrap()["name"].as_string::<i32>().value(0), "row 49999");
    }
}

#[test]
fn nested_columns_keep_their_places_on_any_number_of_threads() {
    let row = |n| {
        format!(r#"{{"a":{{"x":{n},"y":[-{n}]}},"b":"{n}","c":[{{"p":true,"q":{n}}}],"d":{n}0}}"#)
    };
    let table: String = (1..100).map(|n| row(n) + "\n").collect();
    let folder = Folder::new().with("a.ndjson", &table);
    for threads in [1, 2, 3, 8] {
        folder.run(&format!("convert a.ndjson {threads}.parquet --threads {threads}")).output();
        assert_eq!(folder.run(&format!("convert {threads}.parquet -")).output(), table);
    }
}

#[test]
fn json_is_not_saved_under_the_name_of_a_binary_format() {
    let folder = Folder::new().with("a.json", "[{}]");
    folder.run("get /* a.json -o a.parquet").ends(2, "use jsonreel convert");
    assert_eq!(folder.names(), ["a.json"]);
}

#[test]
fn what_parquet_cannot_hold_is_refused_by_name() {
    let nested =
        |levels| (0..levels).fold(DataType::Int8, |item, _| DataType::new_list(item, true));
    let columns: [ArrayRef; 5] = [
        Arc::new(Date64Array::from(vec![-1])),
        Arc::new(StructArray::new_empty_fields(1, None)),
        Arc::new(arrow_array::IntervalYearMonthArray::from(vec![-1])),
        new_null_array(&DataType::Interval(IntervalUnit::MonthDayNano), 1),
        new_null_array(&nested(50), 1),
    ];
    for batch in columns.map(table_of) {
        let folder = Folder::new().with("a.arrow", arrow_of(&batch));
        folder.run("convert a.arrow b.parquet").ends(1, "column \"a\" has");
    }
    let folder = Folder::new().with("a.arrow", arrow_of(&table_of(new_null_array(&nested(49), 1))));
    folder.run("convert a.arrow b.parquet").output();
    assert_eq!(folder.run("convert b.parquet -").output(), "{\"a\":null}\n");
}

#[test]
fn ordered_categories_keep_their_order_and_those_that_are_unused() {
    let ranks = Arc::new(StringArray::from(vec!["low", "middle", "high"]));
    let column = DictionaryArray::new(Int8Array::from(vec![Some(2), None, Some(0)]), ranks);
    let column: ArrayRef = Arc::new(column);
    let field = Field::new("a", column.data_type().clone(), true).with_dict_is_ordered(true);
    let batch =
        RecordBatch::try_new(arrow_schema::Schema::new(vec![field]).into(), vec![column]).unwrap();
    let folder = Folder::new().with("a.arrow", arrow_of(&batch));
    folder.run("convert a.arrow b.parquet").output();
    folder.run("convert b.parquet c.arrow").output();
    let reader =
        arrow_ipc::reader::FileReader::try_new(File::open(folder.path("c.arrow")).unwrap(), None);
    let read = reader.unwrap().next().unwrap().unwrap();
    let [before, after] =
        [&batch, &read].map(|batch| batch.column(0).to_data().child_data().to_vec());
    assert_eq!(after, before);
    assert_eq!(
        folder.run("convert c.arrow -").output(),
        "{\"a\":\"high\"}\n{\"a\":null}\n{\"a\":\"low\"}\n"
    );
}

#[test]
fn the_nulls_of_sparse_columns_keep_their_rows() {
    let row = |n| format!("{{\"c{}\":\"{}\"}}\n", n / 700, "x".repeat(2000));
    let table: String = (0..2100).map(row).collect();
    let folder = Folder::new().with("a.ndjson", &table);
    folder.run("convert a.ndjson a.parquet").output();
    assert!(folder.run("convert a.parquet - --omit-nulls").output() == table);
}

#[test]
fn thousands_of_sparse_columns_share_one_row_group() {
    // With the slots of its nulls, the table is over twice the size at which a group ends.
    let table: String = (0..20_000).map(|n| format!("{{\"c{}\":{n}}}\n", n / 10)).collect();
    let folder = Folder::new().with("a.ndjson", table);
    folder.run("convert a.ndjson a.parquet --sample all").output();
    let footer = footer(&folder, "a.parquet");
    let [group] = footer.row_groups() else { panic!("{} groups", footer.num_row_groups()) };
    assert_eq!((group.num_columns(), group.num_rows()), (2000, 20_000));
}

#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn parquet_is_written_even_if_no_thread_can_start() {
    let folder = Folder::new().with("a.ndjson", rows(2));
    let mut command = folder.command("convert a.ndjson - --to parquet --threads 2");
    // No system has room for such a stack.
    command
        .env("RUST_MIN_STACK", (1_u64 << 60).to_string())
        .stdout(File::create(folder.path("b")).unwrap());
    crate::support::Run::from(command.output().unwrap()).output();
    assert_eq!(folder.run("convert b -").output(), rows(2));
}
