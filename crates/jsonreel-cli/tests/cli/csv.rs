//! `convert` to CSV and TSV.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, BinaryArray, Decimal128Array, DictionaryArray, DurationSecondArray};
use arrow_array::{Float64Array, Int64Array, NullArray, RecordBatch, StructArray};
use arrow_array::{Int32Array, RunArray, TimestampMillisecondArray, UnionArray, new_null_array};
use arrow_schema::{DataType, Field, Schema, UnionFields};

use crate::files::{arrow_of, table_of};
use crate::support::{Folder, Run, gzip, pipe, rows};

fn csv_of(batch: &RecordBatch, options: &str) -> Run {
    Folder::new()
        .with("a.arrow", arrow_of(batch))
        .run(&format!("convert a.arrow - --to csv {options}"))
}

#[test]
fn structs_are_flattened_and_lists_are_json() {
    let rows = r#"{"id":-1,"user":{"name":"Ø, \"x\"\n","geo":{"lat":-2.5}},"tags":["a",null],"any":"1"}
                  {"id":2,"user":null,"tags":[],"any":-1}"#;
    let expected = "id,user.name,user.geo.lat,tags,any\n\
                    -1,\"Ø, \"\"x\"\"\n\",-2.5,\"[\"\"a\"\",null]\",1\n2,,,[],-1\n";
    assert_eq!(pipe(rows, "convert - - --to csv").output(), expected);
    let map = pipe(r#"{"m":{"k":1}}"#, "convert - - --to csv -t m=map<int8>");
    assert_eq!(map.output(), "m\n\"{\"\"k\"\":1}\"\n");
}

#[test]
fn the_strings_of_a_mixed_column_are_bare_and_checked_for_formulas() {
    let rows = r#"[{"v":"02134"},{"v":-10001},{"v":"=\u0041"},{"v":["x"]}]"#;
    let run = pipe(rows, "convert - - --to csv").ends(0, "1 cell ");
    assert_eq!(run.stdout, "v\n02134\n-10001\n'=A\n\"[\"\"x\"\"]\"\n");
}

#[test]
fn a_field_of_any_type_is_null_where_its_struct_is() {
    let numbers = Int64Array::from(vec![7, 7]);
    let variants = UnionFields::try_new([0], [Field::new("n", DataType::Int64, true)]).unwrap();
    let union = UnionArray::try_new(variants, vec![0; 2].into(), None, vec![Arc::new(numbers)]);
    let runs = RunArray::try_new(&Int32Array::from(vec![2]), &Int64Array::from(vec![7]));
    let fields: [(ArrayRef, _, _); 3] = [
        (Arc::new(NullArray::new(2)), "\"\"", "null"),
        (Arc::new(union.unwrap()), "7", "7"),
        (Arc::new(runs.unwrap()), "7", "7"),
    ];
    for (array, cell, json) in fields {
        let field = Field::new("b", array.data_type().clone(), true);
        let parent = StructArray::new(
            vec![field].into(),
            vec![array],
            Some([true, false].into_iter().collect()),
        );
        let batch = table_of(Arc::new(parent));
        assert_eq!(csv_of(&batch, "").output(), format!("a.b\n{cell}\n\"\"\n"));
        let picked =
            Folder::new().with("a.arrow", arrow_of(&batch)).run("convert a.arrow - -c a.b");
        assert_eq!(picked.output(), format!("{{\"a.b\":{json}}}\n{{\"a.b\":null}}\n"));
    }
}

#[test]
fn the_name_picks_the_delimiter_and_an_old_output_is_replaced() {
    let folder = Folder::new().with("a.json", r#"{"a":"x,y","b":"p\tq"}"#).with("b.csv", "old");
    for (name, expected) in [("b.csv", "a,b\n\"x,y\",p\tq\n"), ("b.tsv", "a\tb\nx,y\t\"p\tq\"\n")] {
        folder.run(&format!("convert a.json {name}")).output();
        assert_eq!(folder.read(name), expected);
    }
    folder.run("convert a.json b.csv --to tsv").ends(2, "its name says CSV");
}

#[test]
fn text_that_would_run_as_a_formula_gets_an_apostrophe() {
    let formulas = ["=1+1", "+47 555", "-2+3", "@SUM(A1)", " =A1", "\\tx", "＝1", "-inf"];
    let values = ["-5", "-1.5e3", "-", "a=b", "'=x"];
    let rows =
        formulas.iter().chain(&values).map(|text| format!("{{\"=k\":\"{text}\",\"n\":-7}}\n"));
    let rows: String = rows.collect();
    let lines = |mark: &str, texts: &[&str]| -> String {
        texts.iter().map(|text| format!("{mark}{},-7\n", text.replace("\\t", "\t"))).collect()
    };
    let table = |mark| format!("{mark}=k,n\n{}{}", lines(mark, &formulas), lines("", &values));
    let run = pipe(&rows, "convert - - --to csv").ends(0, "9 cells").ends(0, "--keep-formulas");
    assert_eq!(run.stdout, table("'"));
    assert_eq!(pipe(&rows, "convert - - --to csv --keep-formulas").output(), table(""));
}

#[test]
fn a_formula_is_found_in_every_type_that_holds_text() {
    let columns: [ArrayRef; 2] = [
        Arc::new(DictionaryArray::<Int8Type>::from_iter(["=\"a\\"])),
        Arc::new(BinaryArray::from(vec![&b"=\"a\\"[..]])),
    ];
    for column in columns {
        assert_eq!(csv_of(&table_of(column), "").ends(0, "1 cell ").stdout, "a\n\"'=\"\"a\\\"\n");
    }
}

#[test]
fn other_types_are_spelled_as_in_json() {
    let decimal = Decimal128Array::from(vec![-1990]).with_precision_and_scale(10, 2).unwrap();
    let cases: [(ArrayRef, _, _); 9] = [
        (Arc::new(decimal), "", "-19.90"),
        (
            Arc::new(TimestampMillisecondArray::from(vec![1]).with_timezone("+02:00")),
            "",
            "1970-01-01T00:00:00.001Z",
        ),
        (Arc::new(DurationSecondArray::from(vec![90])), "", "PT90S"),
        (Arc::new(BinaryArray::from(vec![&b"\xff"[..]])), "--bytes hex", "ff"),
        (Arc::new(Float64Array::from(vec![f64::NEG_INFINITY])), "", "-inf"),
        (Arc::new(Float64Array::from(vec![f64::NEG_INFINITY])), "--nan string", "-Infinity"),
        (Arc::new(Float64Array::from(vec![f64::NAN])), "--nan null", "\"\""),
        (Arc::new(NullArray::new(1)), "", "\"\""),
        (Arc::new(StructArray::new_empty_fields(1, None)), "", "{}"),
    ];
    for (column, options, cell) in cases {
        assert_eq!(csv_of(&table_of(column), options).output(), format!("a\n{cell}\n"));
    }
}

#[test]
fn what_a_cell_cannot_hold_is_refused_by_name() {
    let bytes =
        BinaryArray::from_iter_values((0..20_000).map(|n| [if n == 19_999 { 0xff } else { b'x' }]));
    csv_of(&table_of(Arc::new(bytes)), "").ends(1, "row 20000: column \"a\"").ends(1, "--bytes");

    let mut period = Field::new("month", DataType::Int64, true);
    period.metadata_mut().insert("ARROW:extension:name".to_owned(), "pandas.period".to_owned());
    let column = Arc::new(Int64Array::from(vec![1]));
    let batch = RecordBatch::try_new(Schema::new(vec![period]).into(), vec![column]).unwrap();
    assert_eq!(csv_of(&batch, "").ends(1, "\"month\" has the extension type").stdout, "");

    let clash = r#"{"a.b":1,"a":{"b":2}}"#;
    pipe(clash, "convert - - --to csv").ends(1, "two columns would have the name \"a.b\"");
    assert_eq!(
        pipe(clash, "convert - - --to csv -t a=json").output(),
        "a.b,a\n1,\"{\"\"b\"\":2}\"\n"
    );
}

#[test]
fn a_table_without_rows_has_its_header() {
    assert_eq!(csv_of(&table_of(new_null_array(&DataType::Int8, 0)), "").output(), "a\n");
}

#[test]
fn lines_are_in_order_on_any_number_of_threads_and_after_widening() {
    let folder = Folder::new().with("a.ndjson", rows(90_000) + "{\"late\":\"=1\"}\n");
    let lines: String = (0..90_000).map(|id| format!("{id},row {id},\n")).collect();
    for threads in [1, 3] {
        folder.run(&format!("convert a.ndjson b.csv --threads {threads}")).ends(0, "1 cell ");
        assert!(folder.read("b.csv") == format!("id,name,late\n{lines},,'=1\n"));
    }
}

#[test]
fn csv_as_input_is_named() {
    let folder = Folder::new().with("a.csv", "id,name\n1,x\n").with("a.tsv.gz", gzip("id\tname\n"));
    for arguments in ["convert a.csv b.parquet", "head a.tsv.gz", "pretty a.csv"] {
        folder.run(arguments).ends(1, "CSV or TSV, which jsonreel writes but does not read");
    }
}
