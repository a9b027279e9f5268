//! Tables that are not one run of objects: pages, keyed objects, arrays and pandas' layouts.

use jsonreel_arrow::{Error, ErrorKind, Format, Input, ReadOptions, Remedy, Source, decode};

use crate::support::*;

fn at(rows: &str, text: &str) -> Source {
    file(json(text)).framing(rows.parse().unwrap())
}

fn text(text: &str) -> Source {
    file(json(text))
}

#[test]
fn pages_saved_one_after_another_are_one_table() {
    let page = |n: usize| format!("[{{'n':{}}},{{'n':{}}}]", 2 * n, 2 * n + 1);
    let arrays = (0..60).map(page).collect::<String>() + "[]";
    assert_eq!(outcome(|| text(&arrays)), Ok(numbered_rows(120)));
    let wrapped: String =
        (0..60).map(|n| format!("{{'of':[{{}}],'R':{},'z':1}}\n", page(n))).collect();
    for rows in ["/R", "$.R", "$.R[*]", "$..R[?@.n >= 0]"] {
        assert_eq!(outcome(|| at(rows, &wrapped)), Ok(numbered_rows(120)), "{rows}");
        assert_eq!(outcome(|| at(rows, &wrapped).limit(51)), Ok(numbered_rows(51)), "{rows}");
    }
}

#[test]
fn a_page_without_rows_is_an_error_for_a_pointer_and_empty_for_a_query() {
    let pages = "{'R':[{'n':0}]}\n{'error':'slow'}\n{'R':[{'n':1}]}";
    assert!(outcome(|| at("/R", pages)).unwrap_err().contains("line 2"));
    assert_eq!(outcome(|| at("$.R[*]", pages)), Ok(numbered_rows(2)));
    assert_eq!(fault(text("[{'n':0}] {'n':1}")).kind(), ErrorKind::Type);
    assert_eq!(fault(at("/R", "")).remedies(), [Remedy::Salvage]);
    assert_eq!("$.R[".parse::<jsonreel_arrow::Framing>().unwrap_err().kind(), ErrorKind::Format);
}

#[test]
fn bad_lines_and_rows_among_pages_are_each_rejected() {
    let pages = "{'R':[{'n':0},{'n':300},{'n':301}]}\n{'R':[oops\n{'R':[{'n':1}]}\n";
    assert!(fault(at("/R", pages)).remedies().contains(&Remedy::SkipBadLines));
    for threads in [1, 2] {
        let source = at("/R", pages).column_type("n", ty("int8")).threads(threads).batch_bytes(9);
        let (source, rejects) = skipping(source);
        assert_eq!(lines(&read(source)), numbered_rows(2));
        let rejects = rejects.lock().unwrap();
        let rejects: Vec<_> = rejects.iter().filter_map(Error::bad_line).collect();
        assert_eq!(rejects.join(&b' '), json("{'n':300} {'n':301} {'R':[oops").as_bytes());
    }
}

#[test]
fn the_members_of_a_keyed_object_are_rows() {
    let members: Vec<_> = (0..80).map(|n| format!("'u{n}':{{'n':{n}}}")).collect();
    let expected: String = (0..80).map(|n| format!("{{'id':'u{n}','n':{n}}} ")).collect();
    let (object, each) =
        (format!("{{{}}}", members.join(",")), format!("{{{}}}", members.join("}\n{")));
    assert_eq!(outcome(|| text(&object).key_column("id")), rows(&expected));
    assert_eq!(outcome(|| text(&each).key_column("id")), rows(&expected));
    let wrapped = format!("{{'users':{object}}}");
    for place in ["/users", "$.users.*"] {
        assert_eq!(outcome(|| at(place, &wrapped).key_column("id")), rows(&expected));
    }
}

#[test]
fn a_query_that_ends_in_a_name_leads_to_keyed_objects() {
    let shops = "{'a':{'stock':{'x':{'n':1},'y':{'n':2}}},'b':{},'c':{'stock':{'x':{'n':3}}}}";
    for place in ["$.*.stock", "/*/stock", "$..stock", "$.*.stock.*"] {
        let expected = rows("{'id':'x','n':1} {'id':'y','n':2} {'id':'x','n':3}");
        assert_eq!(outcome(|| at(place, shops).key_column("id")), expected, "{place}");
    }
}

#[test]
fn a_member_that_is_no_object_is_the_value_of_its_row() {
    let found = outcome(|| text(r"{'a\n':[1],'b':null,'c':{},'d':{'x':1}}").key_column("k"));
    assert_eq!(found, rows(r"{'k':'a\n','value':[1]} {'k':'b'} {'k':'c'} {'k':'d','x':1}"));
    assert_eq!(outcome(|| text("{'a':1.5}").key_column("k")), rows("{'k':'a','value':1.5}"));
    assert_eq!(fault(text("[{'n':1}]").key_column("k")).kind(), ErrorKind::Type);
    assert_eq!(fault(at("$.r[*]", "{'r':[{'n':1}]}").key_column("k")).kind(), ErrorKind::Type);
}

#[test]
fn an_added_column_may_not_clash() {
    for (source, remedy) in [
        (text("{'a':{'n':1},'b':{'id':2}}").key_column("id"), Remedy::KeyColumn),
        (text("{'a':1}").key_column("value"), Remedy::KeyColumn),
        (text("{'a':{}}").key_column("k").file_column("k"), Remedy::FileColumn),
        (text("{'n':1} {'f':2}").file_column("f").columns(["n"]), Remedy::FileColumn),
        (text("[['f'],[1]]").header(true).file_column("f"), Remedy::FileColumn),
        (at("columns", "{'index':{'a':1}}"), Remedy::KeyColumn),
    ] {
        let error = fault(source);
        assert_eq!((error.kind(), error.remedies()), (ErrorKind::Format, &[remedy][..]), "{error}");
    }
}

#[test]
fn each_row_can_have_its_files_name() {
    let inputs = [("a\"1", "{\"n\":1}\n{}"), ("b", "[{\"n\":2}]")];
    let source = || Source::from_inputs(inputs.map(|(name, text)| Input::bytes(text).named(name)));
    let expected = rows(r"{'f':'a\'1','n':1} {'f':'a\'1'} {'f':'b','n':2}");
    assert_eq!(outcome(|| source().file_column("f")), expected);
    let stated = source().format(stated("n: int8")).detect_framing().file_column("f");
    assert_eq!(types(&read(stated).format), "f: string, n: int8");
}

#[test]
fn rows_that_are_arrays_are_named_by_position_header_or_list() {
    for layout in ["[@]", " [\n@\n]", "@"] {
        let between = if layout == "@" { "\n" } else { "," };
        let table = |head: &[&str]| {
            let all = [head, &["[7,'n']", "[8]"].repeat(20)].concat();
            text(&layout.replace('@', &all.join(between)))
        };
        let expected = |a, b| rows(&format!("{{'{a}':7,'{b}':'n'}} {{'{a}':8}} ").repeat(20));
        assert_eq!(outcome(|| table(&[])), expected("column_1", "column_2"));
        assert_eq!(outcome(|| table(&[]).columns(["id", "at"])), expected("id", "at"));
        assert_eq!(outcome(|| table(&["['id',null]"]).header(true)), expected("id", "column_2"));
        let picked = || table(&["['id','at']"]).header(true).columns(["at"]).limit(2);
        assert_eq!(outcome(picked), rows("{'at':'n'} {}"));
        assert_eq!(outcome(|| table(&[]).columns(["column_2"]).limit(1)), rows("{'column_2':'n'}"));
    }
}

#[test]
fn each_input_and_page_may_have_the_header() {
    let inputs = ["[['a','b'],[1,2]] [['a','b'],[3,4]] [[5,6]]", "['b','a']\n[8,7]"];
    let source = || Source::from_inputs(inputs.map(|text| Input::bytes(json(text)))).header(true);
    assert_eq!(outcome(source), rows("{'a':1,'b':2} {'a':3,'b':4} {'a':5,'b':6} {'a':7,'b':8}"));
    let changed = || text("[['a','b'],[1,2]] [['b','a'],[4,3]]").header(true);
    assert!(outcome(changed).unwrap_err().contains("the same header"));
}

#[test]
fn a_named_column_is_there_even_if_no_row_reaches_it() {
    for source in [text("[['a','b'],[1]]").header(true), text("[[1]]").columns(["a", "b"])] {
        assert_eq!(Ok(lines(&read(source))), rows("{'a':1,'b':null}"));
    }
}

#[test]
fn a_bad_header_is_never_skipped() {
    for (place, input) in [
        ("lines", "['a','a']\n['x','y']\n[1,2]"),
        ("lines", "['a','b'\n['x','y']\n[1,2]"),
        ("/R", "{'R':[['a','b'],[1,2]]}\n{'R':[['b','a'],[4,3]]}"),
    ] {
        assert!(outcome(|| skipping(at(place, input).header(true)).0).is_err(), "{input}");
    }
    let after_a_banner = || skipping(text("ready\n['a']\n[1]").header(true)).0;
    assert_eq!(outcome(after_a_banner), rows("{'a':1}"));
    let renamed = || at("$[1:]", "[['a','a'],[1,2]]").columns(["a", "b"]);
    assert_eq!(outcome(renamed), rows("{'a':1,'b':2}"));
}

#[test]
fn an_array_of_single_values_is_a_column_once_it_is_named() {
    assert_eq!(fault(text("[1,2]")).remedies(), [Remedy::PointToRows, Remedy::NameColumns]);
    assert_eq!(fault(at("/ids", "{'ids':[1,2]}")).remedies(), [Remedy::NameColumns]);
    for (place, input) in [("array", "[1,null,3]"), ("/ids", "{'ids':[1,null]} {'ids':[3]}")] {
        assert_eq!(outcome(|| at(place, input).columns(["id"])), rows("{'id':1} {} {'id':3}"));
    }
    assert!(outcome(|| at("array", "[1,{'id':2}]").columns(["id"])).is_err());
    assert!(outcome(|| text("404").columns(["id"])).is_err());
}

#[test]
fn a_filter_on_arrays_must_name_the_columns() {
    let kept = |filter: &str| outcome(|| text("[[1],[2]]").filter(filter.parse().unwrap()));
    assert!(kept("@[0] > 1").unwrap_err().contains("@.column_1"));
    assert_eq!(kept("@.column_1 > 1"), rows("{'column_1':2}"));
}

#[test]
fn a_star_in_a_pointer_is_a_wildcard_except_in_an_early_format() {
    assert_eq!(outcome(|| at("/*/r", "[{'r':{'n':0}},{'r':{'n':1}}]")), Ok(numbered_rows(2)));
    let saved = "{'version':1,'framing':'/*','columns':[{'name':'n','type':'int8'}]}";
    let saved = Format::from_json(json(saved)).unwrap();
    assert_eq!(lines(&read(text("{'*':[{'n':0}]}").format(saved))), numbered_rows(1));
}

#[test]
fn bad_lines_are_skipped_among_pages_that_are_arrays() {
    let pages = || skipping(text("[{'n':0}]\n[{'n':9},oops]\n[{'n':1}]\n")).0;
    assert_eq!(outcome(pages), Ok(numbered_rows(2)));
    assert!(outcome(|| skipping(text("[{'n':0},\noops]\n")).0).is_err());
}

#[test]
fn rows_that_a_query_takes_out_of_order_are_all_rejected() {
    let source = at("$.R[2,1,0]", "{'R':[{'n':300},{'n':301},{'n':0}]}\n");
    let (source, rejects) = skipping(source.column_type("n", ty("int8")));
    assert_eq!(lines(&read(source)), numbered_rows(1));
    assert_eq!(rejects.lock().unwrap().len(), 2);
}

#[test]
fn arrays_that_would_lose_or_misplace_values_are_refused() {
    for (source, message) in [
        (text("[[1,2],[3,4,5]]").columns(["a", "b"]), "a row has 3 values"),
        (text(&format!("[[{}0]]", "0,".repeat(10_000))), "a row has more than 10000 values"),
        (text("[['a','a']]").header(true), "column \"a\" is named twice"),
        (text("[{'a':1}]").header(true), "a header must be an array"),
        (text("[[1],{'a':1}]"), "a row must be an array"),
        (text("{'a':1}\n[1]"), "a row must be an object"),
        (text("[[{'a':1}],[{'a':2}]]"), "a row must be an object"),
        (text("[1,2,3]"), "a row must be an object"),
        (text("[1]\n[2]").format(stated("a: int8")), "a row must be an object"),
    ] {
        let error = fault(source);
        assert!(error.message().starts_with(message), "{error}");
    }
    assert_eq!(outcome(|| at("lines", "[1,2]")), rows("{'column_1':1,'column_2':2}"));
}

#[test]
fn a_stray_element_names_two_ways_to_read_its_array() {
    for (input, place, expected) in [
        ("[{'n':0},null]", "$[?@ != null]", "{'n':0}"),
        ("[null,{'n':0}]", "$[?@ != null]", "{'n':0}"),
        ("[{'page':1},[{'n':0}]]", "$[1][*]", "{'n':0}"),
        ("[{'n':0},1]\n", "lines", "{'column_1':{'n':0},'column_2':1}"),
    ] {
        assert_eq!(fault(text(input)).remedies(), [Remedy::PointToRows]);
        assert_eq!(outcome(|| at(place, input)), rows(expected));
    }
    assert_eq!(fault(at("$.x[*]", "{'r':[{}]}")).message(), "there are no rows at $.x[*]");
}

#[test]
fn bad_lines_are_skipped_among_arrays() {
    let (source, rejects) = skipping(text("banner\n[1]\n[oops\n[2]\n"));
    assert_eq!(Ok(lines(&read(source))), rows("{'column_1':1} {'column_1':2}"));
    assert_eq!(rejects.lock().unwrap().len(), 2);
}

#[test]
fn a_fault_in_a_reshaped_row_has_its_place_in_the_input() {
    for (source, column) in [
        (text("{'a':{'n':1},\n'b': {'x':1, 'n': 300}}").key_column("id"), 19),
        (text("[[1,1],\n[ 1,  300]]").columns(["x", "n"]), 7),
        (text("{'n':1}\n{ 'n':300}").file_column("f"), 7),
        (at("columns", "{'x':[1,2],\n'n':[1,300]}"), 8),
        (at("split", "{'columns':['n'],'data':[[1],\n[300]]}"), 2),
    ] {
        let error = fault(source.column_type("n", ty("int8")));
        assert_eq!((error.line(), error.column()), (Some(2), Some(column)), "{error}");
    }
}

#[test]
fn pandas_layouts_keep_the_labels_that_are_data() {
    let plain = rows("{'c':'Oslo','t':3.5} {'c':'Lima','t':19.0}");
    let labelled = rows("{'index':'x','c':'Oslo','t':3.5} {'index':'y','c':'Lima','t':19.0}");
    let columns = "{'c':{'0':'Oslo','1':'Lima'},'t':{'1':19.0,'0':3.5}}";
    let split = "{'columns':['c','t'],'index':[0,1],'data':[['Oslo',3.5],['Lima',19.0]]}";
    assert_eq!(outcome(|| at("columns", columns)), plain);
    assert_eq!(outcome(|| at("columns", "{'c':['Oslo','Lima'],'t':[3.5,19]}")), plain);
    assert_eq!(outcome(|| at("split", split)), plain);
    let by_letter = columns.replace("'0'", "'x'").replace("'1'", "'y'");
    assert_eq!(outcome(|| at("columns", &by_letter)), labelled);
    assert_eq!(outcome(|| at("split", &split.replace("[0,1]", "['x','y']"))), labelled);
    let keyed = || at("split", &split.repeat(30)).key_column("k").columns(["k"]).limit(33);
    assert_eq!(outcome(keyed), rows(&("{'k':0} {'k':1} ".repeat(16) + "{'k':0}")));
    assert_eq!(fault(at("columns", "{'c':{'0':1,'0':2}}")).kind(), ErrorKind::DuplicateKey);
    assert_eq!(fault(at("split", "{'columns':['c'],'data':[[1,2]]}")).kind(), ErrorKind::Type);
}

#[test]
fn a_saved_format_reads_the_same_way_again() {
    type Setup = fn(Source) -> Source;
    let cases: [(&str, Setup); 10] = [
        ("{'a':{'n':1}}", |source| source.key_column("id")),
        ("{'n':1}", |source| source.file_column("f")),
        ("[['a','b'],[1,2]]", |source| source.header(true).columns(["b"])),
        ("[1,2]\n[3,4]", |source| source.columns(["a", "b"])),
        ("{'u':{'id':1,'x':2}}", |source| source.columns(["u.id"])),
        ("{'R':[{'n':1},]}", |source| source.framing("$.R[*]".parse().unwrap()).lenient(true)),
        ("{'n':{'a':1}}", |source| source.framing("columns".parse().unwrap())),
        ("[[1,2]]", |source| source),
        ("[1,2]", |source| source.framing("array".parse().unwrap()).columns(["id"])),
        ("[[1,2],[3,4]]", |source| source.framing("lines".parse().unwrap())),
    ];
    for (input, setup) in cases {
        let table = read(setup(text(input)));
        let saved = Format::from_json(table.format.to_json()).unwrap();
        assert_eq!(saved.to_json(), table.format.to_json());
        let decoded: Vec<_> = decode(json(input).as_bytes(), &saved).map(Result::unwrap).collect();
        assert_eq!(decoded, table.batches, "{input}");
        let options = ReadOptions { schema: Some(saved), ..ReadOptions::default() };
        assert_eq!(read(options.source([Input::bytes(json(input))])).batches, table.batches);
    }
    let named = read(text("[[1,2]]").columns(["a", "b"])).format.to_json();
    let narrowed = text("[[1,2]]").format(Format::from_json(named).unwrap()).columns(["b"]);
    assert_eq!(Ok(lines(&read(narrowed))), rows("{'b':2}"));
}

#[test]
fn folded_rows_are_objects_with_their_own_digits() {
    let mut copied = Vec::new();
    let source = text("{'a':[1.50],'b':{'n':1e2}}").key_column("k");
    let fold =
        |row: jsonreel::Cursor, _: &_, text: &mut Vec<u8>| jsonreel::write::minified(text, row);
    let take = |text| {
        copied.extend(text);
        Ok::<_, Error>(())
    };
    source.fold_rows(fold, take).unwrap();
    assert_eq!(copied, json("{'k':'a','value':[1.50]}{'k':'b','n':1e2}").as_bytes());
}

#[test]
fn pandas_labels_are_kept_on_every_page_if_one_needs_them() {
    let columns = "{'a':{'0':5,'1':6}} {'a':{'2':7}}";
    let expected = "{'a':5,'index':'0'} {'a':6,'index':'1'} {'a':7,'index':'2'}";
    assert_eq!(outcome(|| at("columns", columns)), rows(expected));
    let split =
        "{'columns':['a'],'index':[0],'data':[[5]]} {'columns':['a'],'index':[1],'data':[[6]]}";
    assert_eq!(outcome(|| at("split", split)), rows("{'a':5,'index':0} {'a':6,'index':1}"));
    assert_eq!(outcome(|| at("columns", "{'index':{'0':'x'}}")), rows("{'index':'x'}"));
    let own = "{'columns':['index'],'index':[0],'data':[[9]]}";
    assert_eq!(outcome(|| at("split", own)), rows("{'index':9}"));
}
