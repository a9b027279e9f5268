//! `--where`, nested `--columns` and `--file-column`, which mean the same for every kind of input.

use std::sync::Arc;

use arrow_array::{BinaryArray, Float64Array};

use crate::files::{arrow_of, table_of};
use crate::support::{Folder, pipe, rows};

const ROWS: &str = r#"{"id":9007199254740992,"user":{"geo":{"city":"Oslo"},"n":1},"a.b":1,"a":{"b":2}}
{"id":9007199254740993,"user":{"geo":{"city":"Lima"},"n":2},"a.b":3,"a":{"b":4}}
{"id":3,"user":null,"a.b":5,"a":{"b":6}}
"#;

const INPUTS: [&str; 3] = ["a.ndjson", "a.parquet", "a.arrow"];

fn in_every_format(rows: &str) -> Folder {
    let folder = Folder::new().with(INPUTS[0], rows);
    for name in &INPUTS[1..] {
        folder.run(&format!("convert a.ndjson {name}")).output();
    }
    folder
}

#[test]
fn a_filter_may_test_columns_that_are_not_kept() {
    let folder = in_every_format(ROWS);
    for input in INPUTS {
        for filter in ["@.id==9007199254740993", "@.user.geo.city=='Lima'", "@..[?@=='Lima']"] {
            let options = format!("--where {filter} -c user.n");
            let run = |command: &str| folder.run(&format!("{command} {options}")).output();
            assert_eq!(run(&format!("convert {input} -")), "{\"user.n\":2}\n");
            assert_eq!(run(&format!("convert {input} - --to csv")), "user.n\n2\n");
            assert_eq!(run(&format!("head {input}")), "user.n\n int64\n──────\n     2\n");
            assert!(run(&format!("schema {input}")).contains("\n  user.n  int64"));
        }
        folder.run(&format!("head {input} --where @.id=1")).ends(2, "--where");
    }
}

#[test]
fn a_filter_that_no_row_passes_gives_an_empty_table() {
    let folder = in_every_format(ROWS);
    for input in INPUTS {
        let convert = |rest| folder.run(&format!("convert {input} {rest} --where @.id<0")).output();
        assert_eq!(convert("- --to json"), "[]\n");
        assert_eq!(convert("- --to csv -c id"), "id\n");
        convert("b.parquet --force");
        assert_eq!(folder.run("convert b.parquet -").output(), "");
    }
}

#[test]
fn the_limit_counts_the_rows_that_pass() {
    let folder = in_every_format(&rows(20_000));
    for (input, threads) in INPUTS.into_iter().flat_map(|input| [(input, 1), (input, 3)]) {
        let options = format!("--where @.id==7||@.id>19000 -n 2 -c id --threads {threads}");
        let run = folder.run(&format!("convert {input} - {options}"));
        assert_eq!(run.output(), "{\"id\":7}\n{\"id\":19001}\n");
    }
}

#[test]
fn a_filter_sees_the_infinities_and_bytes_of_a_binary_file() {
    let floats = table_of(Arc::new(Float64Array::from(vec![f64::NAN, 1.0, f64::INFINITY])));
    let bytes = table_of(Arc::new(BinaryArray::from(vec![&b"\xff"[..], b"\xfe"])));
    let folder = Folder::new().with("a.arrow", arrow_of(&floats)).with("b.arrow", arrow_of(&bytes));
    assert_eq!(folder.run("convert a.arrow - --to csv --where @.a>5").output(), "a\ninf\n");
    let run = folder.run("convert b.arrow - --bytes hex --where @.a=='fe'");
    assert_eq!(run.output(), "{\"a\":\"fe\"}\n");
}

#[test]
fn a_dotted_name_reaches_a_field_unless_a_column_has_it() {
    let folder = in_every_format(ROWS);
    for input in INPUTS {
        let run = folder.run(&format!("convert {input} - --to csv -c user.geo.city,a.b"));
        assert_eq!(run.output(), "user.geo.city,a.b\nOslo,1\nLima,3\n,5\n");
        folder.run(&format!("convert {input} - -c user.town")).ends(2, "no column \"user.town\"");
    }
}

#[test]
fn a_column_that_only_other_rows_have_is_no_error() {
    let text = "{\"n\":1.10}\n{\"n\":2,\"note\":\"x\"}\n";
    let options = "--where @.n<2 -c n,note";
    let folder = Folder::new().with("a.ndjson", text);
    assert_eq!(folder.run(&format!("convert a.ndjson - {options}")).output(), "{\"n\":1.10}\n");
    let piped = pipe(text, &format!("convert - - {options}"));
    assert_eq!(piped.ends(0, "no row that passed has \"note\"").stdout, "{\"n\":1.10}\n");
    let folder = folder.with("b.ndjson", format!("{text}oops\n"));
    folder.run("convert b.ndjson - --where @.n>5 --rejects bad.txt").ends(0, "1 bad line");
}

#[test]
fn each_row_may_name_its_file() {
    let folder = in_every_format("{\"n\":1}\n");
    for input in INPUTS {
        let run = folder.run(&format!("convert {input} - --file-column file --where @.file"));
        assert_eq!(run.output(), format!("{{\"file\":\"{input}\",\"n\":1}}\n"));
        assert_ne!(folder.run(&format!("convert {input} - --file-column n")).status, Some(0));
    }
}

#[test]
fn a_schema_with_foreign_types_is_a_tree_too() {
    let wait: arrow_array::ArrayRef = Arc::new(arrow_array::DurationSecondArray::from(vec![1]));
    let column = arrow_array::StructArray::try_from(vec![("wait", wait)]).unwrap();
    let folder = Folder::new().with("a.arrow", arrow_of(&table_of(Arc::new(column))));
    assert_eq!(folder.run("schema a.arrow").output(), "  a  struct\n    wait  Duration(s)\n");
}

#[test]
fn a_filter_sees_a_folder_in_the_type_that_all_the_inputs_give_it() {
    let folder = Folder::new().with("in/y=1/a.json", rows(1)).with("in/y=x/a.json", rows(1));
    assert_eq!(folder.run("convert in - --where @.y=='1' -c y").output(), "{\"y\":\"1\"}\n");
    assert_eq!(folder.run("convert in/y=1 - --where @.y==1 -c y").output(), "{\"y\":1}\n");
}

#[test]
fn a_query_that_finds_no_rows_is_noted() {
    pipe(ROWS, "convert - - --rows $.items[*]").ends(0, "no rows at $.items[*]");
}
