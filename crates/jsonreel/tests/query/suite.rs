//! The JSONPath Compliance Test Suite.

use std::io::Read;

use jsonreel::{Cursor, Document, ErrorKind, Options, Query, Result, StreamReader};

use crate::support::corpus;

fn for_each_case(check: impl Fn(&str, Cursor<'_>)) {
    let path = corpus::find("jsonpath/cts.json").expect("this test needs the corpus");
    let suite = Document::from_vec(std::fs::read(path).unwrap()).unwrap();
    let cases = suite.root().get("tests").unwrap().elements().unwrap();
    assert!(cases.len() > 500);
    cases.for_each(|case| check(case.get("selector").unwrap().as_str().unwrap(), case));
}

/// Each list that the case allows, as members have no order.
fn allowed<'a>(case: Cursor<'a>, one: &str, several: &str) -> Vec<Vec<Cursor<'a>>> {
    let lists = case.find(several).into_iter().flat_map(|lists| lists.elements().unwrap());
    lists.chain(case.find(one)).map(|list| list.elements().unwrap().collect()).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn cursors_give_the_values_and_paths_of_the_suite() {
    for_each_case(|text, case| {
        let Some(document) = case.find("document") else {
            let error = Query::json_path(text).expect_err(text);
            return assert_eq!(error.kind(), ErrorKind::InvalidQuery, "{text}");
        };
        let query = Query::json_path(text).expect(text);
        let (paths, values): (Vec<_>, Vec<_>) =
            query.matches(document).with_paths().map(Result::unwrap).unzip();
        let mut given = Vec::new();
        query.for_each_match(document, |found| given.push(found.span())).unwrap();
        assert!(values.iter().map(|found| found.span()).eq(given), "{text}");
        let at = allowed(case, "result", "results").iter().position(|list| *list == values);
        let expected = &allowed(case, "result_paths", "results_paths")[at.expect(text)];
        assert!(expected.iter().map(|path| path.as_str().unwrap()).eq(&paths), "{text}");
    });
}

#[test]
#[ignore = "needs the corpus"]
fn streams_cut_at_every_byte_give_the_values_of_the_suite() {
    for_each_case(|text, case| {
        let Some(document) = case.find("document") else { return };
        let (query, json) = (Query::json_path(text).unwrap(), document.source().as_bytes());
        let allowed = allowed(case, "result", "results");
        for (head, tail) in (0..json.len()).map(|at| json.split_at(at)) {
            // With no head, the engine takes one byte at a time.
            let options = Options::new().batch_size(if head.is_empty() { 1 } else { 1 << 16 });
            let mut reader = StreamReader::with_options(head.chain(tail), options);
            reader.select(&query);
            let found: Vec<_> = Result::from_iter(reader.into_documents()).expect(text);
            let values = Vec::from_iter(found.iter().map(Document::root));
            assert!(allowed.contains(&values), "{text}, cut at {}", head.len());
        }
    });
}
