//! Generated and mutated documents against serde_json and the standard library.

use jsonreel::{Cursor, Document, ErrorKind, Options, Parser, Value};
use serde_json::Value as Json;

use crate::support::generate::Generator;
use crate::support::oracle::{check, check_accepted, check_copy, describe};
use crate::support::property::for_all;
use crate::{slide, with_root};

fn to_json(cursor: Cursor) -> Json {
    match cursor.value() {
        Value::Null => Json::Null,
        Value::Bool(value) => value.into(),
        Value::I64(value) => value.into(),
        Value::U64(value) => value.into(),
        Value::F64(_) | Value::BigNumber(_) => cursor.as_f64().unwrap().into(),
        Value::String(text) => text.into(),
        Value::Array(elements) => elements.map(to_json).collect(),
        Value::Object(members) => members.map(|(key, value)| (key, to_json(value))).collect(),
    }
}

#[test]
fn generated_documents_are_accepted() {
    for_all(500, |choices| {
        let mut generator = Generator::new(&choices);
        let options = generator.options();
        check(generator.document().as_bytes(), options).unwrap();
    });
}

#[test]
fn generated_documents_equal_serde_json_values() {
    for_all(500, |choices| {
        let input = Generator::new(&choices).document();
        match serde_json::from_str::<Json>(&input) {
            Ok(want) => with_root(&input, |root| assert_eq!(to_json(root), want)),
            Err(error) => assert!(error.to_string().starts_with("number out of range"), "{error}"),
        }
    });
}

#[test]
fn mutated_documents_are_judged_as_serde_json_judges_them() {
    for_all(1000, |choices| {
        let mut generator = Generator::new(&choices);
        let options = generator.options();
        _ = check(&generator.mutated_document(), options);
    });
}

#[test]
fn the_outcome_does_not_depend_on_where_edges_fall() {
    for_all(10, |choices| {
        let mut generator = Generator::new(&choices);
        let mut input = format!("[{},{}]", generator.value(1), generator.value(1)).into_bytes();
        assert_eq!(slide(&input), None);
        // In the first bytes of the input, a zero would be taken for UTF-16.
        generator.mutate(&mut input);
        slide([b"    ", &input[..]].concat());
    });
}

#[test]
fn every_truncation_is_an_unexpected_end() {
    for_all(20, |choices| {
        let input = format!("[{}]", Generator::new(&choices).value(2));
        for len in 0..input.len() {
            let error = check(&input.as_bytes()[..len], Options::new()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::UnexpectedEnd, "{error}");
        }
    });
}

#[test]
fn documents_of_many_batches_are_judged_alike() {
    for_all(20, |choices| {
        let values = (0..choices.len().min(400)).map(|at| Generator::new(&choices[at..]).value(2));
        let mut input = format!("[{}]", values.collect::<Vec<_>>().join(",")).into_bytes();
        check(&input, Options::new()).unwrap();
        Generator::new(&choices).mutate(&mut input);
        _ = check(&input, Options::new());
    });
}

#[test]
fn a_parser_is_not_marked_by_what_it_read_before() {
    for_all(300, |choices| {
        let mut generator = Generator::new(&choices);
        let mut parser = Parser::with_options(generator.options().kernel(generator.kernel()));
        while !generator.is_spent() {
            let input = match generator.one_in(2) {
                true => generator.document().into_bytes(),
                false => generator.mutated_document(),
            };
            let fresh = Document::parse(&input).err().as_ref().map(describe);
            if generator.one_in(4) {
                assert_eq!(parser.validate(&input).err().as_ref().map(describe), fresh);
            }
            let reused =
                parser.parse(&input).map(|document| check_accepted(&input, document.root()));
            assert_eq!(reused.err().as_ref().map(describe), fresh);
        }
    });
}

#[test]
fn a_copied_value_is_the_document_of_its_source() {
    for_all(300, |choices| {
        let input = format!(r#"["\n",{}]"#, Generator::new(&choices).value(3));
        let document = Document::parse(input.as_bytes()).unwrap();
        let value = document.root().at(1).unwrap();
        check_copy(value);
        check_accepted(value.source().as_bytes(), value.copy_in(&jsonreel::Bump::new()));
    });
}
