//! Stating, printing, saving and loading formats.

use arrow_schema::{DataType, Field, IntervalUnit, Schema};
use jsonreel_arrow::{Column, ColumnType, ErrorKind, Format, Framing, Inference};

use crate::support::*;

const EVERY_TYPE: &str = "a: boolean, b: int8, c: int16, d: int32, e: int64, f: uint8, g: uint16, \
    h: uint32, i: uint64, j: float32, k: float64, l: decimal(10,2), m: string, n: binary, o: json, \
    p: dictionary, q: date, r: time(ms), s: timestamp(s), t: timestamp(ns,+05:30), \
    u: list<struct<\"a \\\"b\\\\\": json, é: map<int8>>>, v: null";

#[test]
fn types_survive_text_arrow_and_saving() {
    let format = stated(EVERY_TYPE);
    assert_eq!(types(&format), EVERY_TYPE);
    assert_eq!(
        Format::from_schema(Framing::Lines, &format.schema()).unwrap().columns(),
        format.columns()
    );
    assert_eq!(Format::from_json(format.to_json()).unwrap().columns(), format.columns());
}

#[test]
fn bad_type_text_is_refused() {
    let deep = "list<".repeat(100_000);
    for text in [
        "",
        "int",
        "list",
        "list<int8",
        "int8 x",
        "int8(1)",
        "struct<>",
        "struct<\"a",
        "struct<a: int8, a: int8>",
        "decimal(39,0)",
        "decimal(2,3)",
        "timestamp(h)",
        "timestamp(s,Mars/Olympus)",
        &deep,
    ] {
        assert_eq!(text.parse::<ColumnType>().unwrap_err().kind(), ErrorKind::Format, "{text}");
    }
}

#[test]
fn a_format_needs_distinct_columns_of_supported_types() {
    let column = Column::new("a", ColumnType::Int8);
    let interval = Field::new("a", DataType::Interval(IntervalUnit::DayTime), true);
    for result in [
        Format::new(Framing::Lines, []),
        Format::new(Framing::Lines, [column.clone(), column]),
        Format::new(Framing::Lines, [Column::new("a", ColumnType::Struct(vec![]))]),
        Format::from_schema(Framing::Lines, &Schema::new(vec![interval])),
        stated("a: int8").with_type("b", ColumnType::Int8),
        stated("a: int8").project(&["a", "a"]),
        stated("a: int8").project(&[""; 0]),
    ] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Format);
    }
}

#[test]
fn a_path_prefers_a_column_of_that_very_name() {
    let format = stated("a: list<struct<b: int8, c: int8>>, a.b: int8");
    let format =
        format.with_type("a.b", ty("json")).unwrap().with_type("a[].c", ty("date")).unwrap();
    assert_eq!(types(&format), "a: list<struct<b: int8, c: date>>, a.b: json");
}

#[test]
fn printing_aligns_marks_and_escapes() {
    let source = file(r#"{"data":[{"id":1,"名前":"x","\u001b[":{"a":1,"b":1}}]}"#);
    let mut source = source.framing("/data".parse().unwrap()).column_type("id", ty("int8"));
    assert_eq!(
        source.sniff().unwrap().with_type("\x1b[.b", ty("json")).unwrap().to_string(),
        r#"framing: array at /data
rows sampled: 1
  id         int8  (declared)
  名前       string
  "\u001b["  struct
    a  int64
    b  json  (declared)"#
    );
}

#[test]
fn version_1_of_a_saved_format_is_pinned() {
    let saved = r#"{
  "version": 1,
  "framing": "/data",
  "other_keys": "refuse",
  "columns": [
    {"name": "id", "type": "int64"},
    {"name": "u", "type": "list<struct<\"a b\": string>>"}
  ]
}
"#;
    let text = r#"{"data":[{"id":1,"u":[{"a b":"x"}]}]}"#;
    let source = file(text).framing("/data".parse().unwrap());
    assert_eq!(source.column_type("u.a b", ty("string")).sniff().unwrap().to_json(), saved);
    let loaded = Format::from_json(saved).unwrap();
    assert_eq!(loaded.to_json(), saved);
    assert_eq!(lines(&read(file(text).format(loaded))), "{\"id\":1,\"u\":[{\"a b\":\"x\"}]}\n");
}

#[test]
fn saved_inferences_are_pinned() {
    let saved = r#"{"version":1,"rows":2,"framing":"lines","shape":{"a":null,"b":true,"c":[1,3],"d":{"e":"string"},"f":"mixed","g":6}}"#;
    let text = "{\"a\":null,\"b\":false,\"c\":[1,2,0.5],\"d\":{\"e\":\"\"},\"f\":1}\n\
                {\"f\":[],\"g\":18446744073709551617}";
    let latest = r#"{"version":2,"rows":2,"framing":"lines","shape":["object",2,7,{"a":[0,5,null],"b":[0,14,true],"c":[0,24,[["number",1,1,1],3]],"d":[0,38,["object",1,1,{"e":[0,43,"string"]}]],"f":[0,51,"mixed"],"g":[1,12,["number",6,20,0]]}]}"#;
    assert_eq!(file(text).infer().unwrap().to_json(), latest);
    for saved in [saved, latest] {
        assert_eq!(
            types(&Inference::from_json(saved).unwrap().format().unwrap()),
            "a: null, b: boolean, c: list<float64>, d: struct<e: string>, f: json, g: json"
        );
    }
}

#[test]
fn a_sniffed_format_that_was_saved_still_skips_no_key() {
    let saved = file("{\"s\":{\"a\":1}}").sniff().unwrap().to_json();
    for (text, path) in [("{\"b\":1}", "b"), ("{\"s\":{\"b\":1}}", "s.b")] {
        assert_eq!(fault(file(text).format(Format::from_json(&saved).unwrap())).path(), Some(path));
        let edited = Format::from_json(saved.replace("refuse", "skip")).unwrap();
        assert_eq!(read(file(text).format(edited)).num_rows(), 1);
    }
}

#[test]
fn a_badly_edited_format_is_refused_at_its_line() {
    let saved = stated("a: int8").to_json();
    for (from, to, line) in [
        ("\"version\": 3", "\"version\": 4", 2),
        ("lines", "rows", 3),
        ("other_keys", "otherKeys", 4),
        ("skip", "drop", 4),
        ("int8", "integer", 6),
        ("\"}", "\", \"exact\": 1}", 6),
        ("\"}", "\", \"except\": [\"b\"]}", 6),
        ("\"a\"", "7", 6),
        ("\"type\"", "\"name\"", 6),
        ("}\n  ]", "},\n  ]", 7),
    ] {
        let error = Format::from_json(saved.replace(from, to)).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Format, Some(line)), "{error}");
    }
}

const VERSION_2: &str = r#"{
  "version": 2,
  "framing": "lines",
  "other_keys": "refuse_nested",
  "columns": [
    {"name": "id", "type": "int64"},
    {"name": "tags", "type": "list<string>", "exact": true},
    {"name": "u", "type": "struct<x: float64, in: struct<zip: string>>", "exact": true, "except": ["in.zip"]}
  ]
}
"#;

#[test]
fn version_2_of_a_saved_format_is_pinned() {
    let source = file(r#"{"id":1,"other":1,"tags":["a"],"u":{"x":0.5,"in":{"zip":1}}}"#);
    let mut source = source.columns(["id", "tags", "u"]).column_type("u.in.zip", ty("string"));
    let version_3 = VERSION_2.replace(": 2,", ": 3,").replace("64\"}", "64\", \"exact\": true}");
    assert_eq!(source.sniff().unwrap().to_json(), version_3);
    assert_eq!(Format::from_json(VERSION_2).unwrap().to_json(), VERSION_2);
}

#[test]
fn a_sniffed_format_that_was_saved_still_changes_no_value_and_drops_no_field() {
    let with = |saved: &str, text| file(text).format(Format::from_json(saved).unwrap());
    let lenient = VERSION_2.replace("true", "false").replace("refuse_nested", "skip");
    for (text, path) in [
        (r#"{"tags":[5]}"#, "tags[]"),
        (r#"{"u":{"x":9007199254740993}}"#, "u.x"),
        (r#"{"u":{"late":1}}"#, "u.late"),
    ] {
        let error = fault(with(VERSION_2, text));
        assert_eq!((error.kind(), error.path()), (ErrorKind::Type, Some(path)));
        assert_eq!(read(with(&lenient, text)).num_rows(), 1);
    }
    let declared = with(VERSION_2, r#"{"other":1,"tags":[5],"u":{"x":1,"in":{"zip":7}}}"#);
    assert_eq!(
        lines(&read(declared.column_type("tags", ty("list<string>")))).trim(),
        r#"{"id":null,"tags":["5"],"u":{"x":1.0,"in":{"zip":"7"}}}"#
    );
}

#[test]
fn the_path_that_an_error_gives_a_field_can_be_declared() {
    for text in [r#"{"a":[[{"b":300}]]}"#, r#"{"a[]":{"b":300}}"#] {
        let format = file(text).sniff().unwrap();
        let narrow = Format::from_json(format.to_json().replace("int64", "int8")).unwrap();
        let error = fault(file(text).format(narrow.clone()));
        let widened = narrow.with_type(error.path().unwrap(), ty("int64")).unwrap();
        assert_eq!(widened.columns(), format.columns());
    }
}

#[test]
fn a_declared_struct_still_skips_other_fields_once_its_format_is_saved() {
    let text = r#"{"u":{"id":1,"name":"x"},"v":{"s":"a","in":[{"id":2,"name":"y"}]}}"#;
    let sniffed = file(text).sniff().unwrap();
    let declared = sniffed.with_type("u", ty("struct<id: string>")).unwrap();
    let declared = declared.with_type("v.in", ty("list<struct<id: string>>")).unwrap();
    for format in [declared.clone(), declared.project(&["u", "v"]).unwrap()] {
        let saved = format.to_json();
        assert!(saved.contains("\n  \"skip_in\": [\"u\", \"v.in\"],\n"), "{saved}");
        let loaded = Format::from_json(&saved).unwrap();
        assert_eq!(loaded.to_json(), saved);
        assert_eq!(
            lines(&read(file(text).format(loaded.clone()))).trim(),
            r#"{"u":{"id":"1"},"v":{"s":"a","in":[{"id":"2"}]}}"#
        );
        assert_eq!(fault(file(r#"{"v":{"late":1}}"#).format(loaded)).path(), Some("v.late"));
    }
}

#[test]
fn only_version_3_refuses_to_round_a_fraction_or_move_a_time() {
    for (column_type, value, as_before) in [
        (r#""float64", "exact": true"#, "1700000000.123456789", "1700000000.1234567"),
        (r#""timestamp(s)""#, r#""2026-01-31T00:30:00+01:00""#, r#""2026-01-30T23:30:00""#),
        (r#""timestamp(s,Europe/Oslo)""#, r#""2026-10-25T02:30:00""#, r#""2026-10-25T01:30:00Z""#),
        (r#""timestamp(s,Europe/Oslo)""#, r#""2026-03-29T02:30:00""#, r#""2026-03-29T01:30:00Z""#),
        (r#""timestamp(s,UTC)""#, r#""2016-12-31T23:59:60Z""#, r#""2017-01-01T00:00:00Z""#),
        (r#""date""#, r#""2026-01-31T19:00:00-05:00""#, r#""2026-02-01""#),
    ] {
        let source = |version| {
            let columns = format!(r#""columns": [{{"name": "v", "type": {column_type}}}]"#);
            let saved = format!(r#"{{"version": {version}, "framing": "lines", {columns}}}"#);
            let saved_again = Format::from_json(saved).unwrap().to_json();
            file(format!("{{\"v\":{value}}}")).format(Format::from_json(saved_again).unwrap())
        };
        for version in [1, 2] {
            assert_eq!(lines(&read(source(version))), format!("{{\"v\":{as_before}}}\n"));
        }
        assert_eq!(fault(source(3)).kind(), ErrorKind::Type, "{value}");
    }
}

#[test]
fn a_format_is_saved_in_the_lowest_version_that_holds_it() {
    for (value, version) in [("1", 1), ("\"s\"", 2), ("0.5", 3), ("[null]", 3)] {
        let saved = file(format!("{{\"v\":{value}}}")).sniff().unwrap().to_json();
        assert!(saved.contains(&format!("\"version\": {version},")), "{saved}");
    }
}
