//! The JSONPath Compliance Test Suite.

use jsonreel::{Cursor, Document, ErrorKind, Query};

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
        let at = allowed(case, "result", "results").iter().position(|list| *list == values);
        let expected = &allowed(case, "result_paths", "results_paths")[at.expect(text)];
        assert!(expected.iter().map(|path| path.as_str().unwrap()).eq(&paths), "{text}");
    });
}
