//! Columns that are nested fields.

use jsonreel_arrow::{ErrorKind, Format, Sample, sniff};

use crate::support::*;

#[test]
fn nested_fields_become_columns_under_their_paths() {
    let text =
        json("{'user':{'geo':{'city':'Oslo'},'id':7},'ts':1}\n{'user':null}\n{'user':{'id':2.5}}");
    let source = || file(&text).columns(["ts", "user.id", "user.geo.city", "user.geo"]);
    let first = "{'ts':1,'user.id':7.0,'user.geo.city':'Oslo','user.geo':{'city':'Oslo'}}";
    assert_eq!(outcome(source), rows(&format!("{first} {{}} {{'user.id':2.5}}")));
}

#[test]
fn a_key_with_a_dot_is_found_at_any_level_and_comes_first() {
    let text = json("{'a.b.c':1} {'a.b':{'c':2}} {'a':{'b.c':3}} {'a':{'b':{'c':0}},'a.b.c':4}");
    let expected = rows("{'a.b.c':1} {'a.b.c':2} {'a.b.c':3} {'a.b.c':4}");
    assert_eq!(outcome(|| file(&text).columns(["a.b.c"])), expected);
}

#[test]
fn siblings_that_are_not_picked_cannot_fail() {
    let text = json("{'u':{'id':1,'x':1,'x':2}}\n{'u':{'x':[],'id':2}}\n{'u':'gone'}");
    let source = || file(&text).columns(["u.id"]).column_type("u.id", ty("int8"));
    assert_eq!(outcome(source), rows("{'u.id':1} {'u.id':2} {}"));
    assert_eq!(types(&read(source()).format), "u.id: int8");
}

#[test]
fn a_key_on_the_way_may_be_repeated_only_if_lenient() {
    let text = json("{'u':{'id':1,'n':1},'u':{'id':2}}\n{'u':{'n':3,'n':4}}");
    let error = fault(file(&text).columns(["u.id"]));
    assert_eq!((error.kind(), error.offset()), (ErrorKind::DuplicateKey, Some(20)));
    let lenient = || file(&text).columns(["u.id", "u.n"]).lenient(true);
    assert_eq!(outcome(lenient), rows("{'u.id':2} {'u.n':4}"));
}

#[test]
fn a_name_that_matches_nothing_lists_near_ones() {
    let text = json("{'user':{'geo':{'city':'Oslo'}},'items':[{'qty':1}]}");
    for (name, hint) in [
        ("user.geo.ctiy", "did you mean user.geo.city"),
        ("City", "did you mean user.geo.city"),
        ("items.qty", "items is a list"),
        ("items[0]", "items is a list"),
        ("zzz", "the columns are user, items"),
    ] {
        let error = fault(file(&text).columns([name]));
        assert!(error.hint().unwrap().starts_with(hint), "{error}");
    }
}

#[test]
fn a_path_that_is_named_twice_is_the_users_fault() {
    assert_eq!(
        fault(file(json("{'a':{'b':1}}")).columns(["a.b", "a.b"])).kind(),
        ErrorKind::Format
    );
}

#[test]
fn a_stated_or_sniffed_format_can_be_narrowed_to_fields() {
    let text = json("{'u':{'id':1},'m':{'k':2}}\n{'u':{'id':2.5}}");
    let format = stated("u: struct<id: float32>, m: map<int8>").project(&["m.k", "u.id"]).unwrap();
    assert_eq!(types(&format), "m.k: int8, u.id: float32");
    let expected = rows("{'m.k':2,'u.id':1.0} {'m.k':null,'u.id':2.5}");
    assert_eq!(Ok(lines(&read(file(&text).format(format)))), expected);
    let (sniffed, _) = sniff(text.as_bytes(), Sample::Rows(1)).unwrap();
    let widened = read(file(&text).format(sniffed.project(&["m.k", "u.id"]).unwrap()));
    assert_eq!(Ok(lines(&widened)), expected);
}

#[test]
fn a_dot_in_a_format_of_an_earlier_version_is_part_of_a_key() {
    let saved = "{'version':2,'framing':'lines','other_keys':'refuse_nested',
        'columns':[{'name':'a.b','type':'int64'}]}";
    let source =
        file(json("{'a':{'b':1}}\n{'a.b':2}")).format(Format::from_json(json(saved)).unwrap());
    assert_eq!(Ok(lines(&read(source))), rows("{'a.b':null} {'a.b':2}"));
}
