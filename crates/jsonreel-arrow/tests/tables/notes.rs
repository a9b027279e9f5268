//! What the library notices about an input, and the options that it names.

use jsonreel_arrow::{ErrorKind, Input, Layout, Note, ReadOptions, Source};

use crate::support::*;

fn layout(source: Source) -> Option<Layout> {
    read(source).format.notes().into_iter().find_map(|note| match note {
        Note::OneRow { layout, .. } => Some(layout),
        _ => None,
    })
}

/// How many rows the advice gives.
fn follow(Layout { rows, key_column }: Layout, text: &str) -> usize {
    let rows = rows.map(|rows| rows.parse().unwrap());
    let options = ReadOptions { rows, key_column, ..ReadOptions::default() };
    read(options.source([Input::bytes(text.to_owned())])).num_rows()
}

#[test]
fn a_lone_row_that_holds_a_table_names_what_reads_it() {
    for (text, rows, key_column) in [
        ("{'links':[{}],'a/b':{'r':[{'n':1},{'n':2}]},'ids':[1,2,3]}", Some("/a~1b/r"), None),
        ("{'range':'A1','values':[['a',1],['b',2]]}", Some("/values"), None),
        ("{'u1':{'name':'A','age':1},'u2':{'name':'B','age':2}}", None, Some("id")),
        ("{'v':1,'users':{'a':{'id':1},'b':{'id':2}}}", Some("/users"), Some("key")),
        ("{'city':{'0':'Oslo','1':'Lima'},'temp':{'0':3.5,'1':19.0}}", Some("columns"), None),
        ("{'city':{'x':'Oslo','y':'Lima'},'temp':{'x':3.5,'y':19.0}}", Some("columns"), None),
        ("{'city':['Oslo','Lima'],'temp':[3.5,19.0]}", Some("columns"), None),
        ("{'columns':['c'],'index':[0,1],'data':[[1],[2]]}", Some("split"), None),
        ("{'columns':['c'],'data':[{'c':1},{'c':2}]}", Some("/data"), None),
        ("{'schema':{'fields':[{'name':'c','type':'any'}]},'data':[[1],[2]]}", Some("/data"), None),
        ("{'data':[{'id':1},{'id':2}],'included':[{'id':3}]}", Some("/data"), None),
        ("{'a':{'2026-01':1,'2026-02':2},'b':{'2026-01':3,'2026-02':4}}", Some("columns"), None),
        ("{'17':'Oslo','42':'Lima'}", None, Some("id")),
        ("{'ana':[{'n':1}],'bo':[{'n':2}]}", None, Some("id")),
    ] {
        let text = json(text);
        let layout = layout(file(&text)).expect(&text);
        assert_eq!((layout.rows.as_deref(), layout.key_column.as_deref()), (rows, key_column));
        assert_eq!(follow(layout, &text), 2, "{text}");
    }
}

#[test]
fn an_ordinary_row_or_one_of_several_gets_no_note() {
    let settings = "'name':'a-package','version':'1.2.3','description':'Does a thing or two'";
    let wrapper = "{'data':[{'n':1},{'n':2}]}\n";
    for text in [
        "{'id':1,'tags':['a','b']}",
        "{'user':{'id':1},'request':{'path':'/'}}",
        &format!("{{{settings},'authors':[{{'name':'a'}}]}}"),
        &wrapper.repeat(2),
    ] {
        assert_eq!(layout(file(json(text))), None, "{text}");
    }
    assert_eq!(layout(file(json(wrapper).repeat(2)).limit(1)), None);
}

#[test]
fn several_inputs_that_are_each_one_row_get_one_note() {
    let page = |name| Input::bytes(json("{'data':[{'n':1},{'n':2}]}")).named(name);
    let source = || Source::from_inputs([page("a"), page("b")]);
    let notes = read(source()).format.notes();
    let text: Vec<_> = notes.iter().map(Note::to_string).collect();
    assert_eq!(text, ["a is read as one row, but looks like a wrapper around an array of rows"]);
    assert_eq!(
        source().fold_rows(|_, _, _: &mut ()| {}, Ok::<_, jsonreel_arrow::Error>).unwrap(),
        notes
    );
}

#[test]
fn a_stated_format_that_finds_nothing_in_a_wrapper_gets_the_note() {
    let source = file(json("{'data':[{'n':1},{'n':2}]}")).format(stated("n: int64"));
    assert_eq!(layout(source).unwrap().rows.as_deref(), Some("/data"));
}

#[test]
fn a_refusal_names_what_reads_the_input() {
    let members: Vec<_> = (0..10_001).map(|n| format!("\"u{n}\":{{\"age\":{n}}}")).collect();
    let keyed = format!("{{{}}}", members.join(","));
    let error = fault(file(&keyed));
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(follow(error.layout().unwrap().clone(), &keyed), 10_001);

    let wrapper = json("{'data':[{'n':1},{'n':2}]}");
    let error = fault(file(&wrapper).columns(["n"]));
    assert_eq!(follow(error.layout().unwrap().clone(), &wrapper), 2);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "parses 120 MB, which needs an optimised build")]
fn a_row_that_is_too_large_names_the_table_inside_it() {
    let error = fault(file(format!("{{\"v\":1,\"data\":[{}", "{},".repeat(45 << 20))));
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(error.layout().unwrap().rows.as_deref(), Some("/data"));
}

#[test]
fn columns_of_mixed_types_are_named_unless_declared() {
    let text = json("{'a':1,'s':{'b':[1,'x']},'e':{},'d':1}\n{'a':'x','d':true}");
    let notes = read(file(text).column_type("d", ty("json"))).format.notes();
    assert_eq!(notes, [Note::MixedTypes { paths: vec!["a".into(), "s.b".into()] }]);
}
