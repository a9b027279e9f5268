//! What the suite leaves open: exact numbers, patterns, errors and limits.

use allocation_counter::measure;
use jsonreel::{Document, ErrorKind, Filter, Options, PathStep, Pointer, Query, Result};

use crate::find;

fn passes(filter: &str, json: &str) -> Result<bool> {
    Filter::parse(filter)?.test(Document::parse(json)?.root())
}

#[test]
fn numbers_compare_exactly() {
    let ascending: &[&[&str]] = &[
        &["-2e999"],
        &["-1e999"],
        &["-9223372036854775809"],
        &["-9223372036854775808", "-9223372036854775808.0"],
        &["-1e-999"],
        &["0", "-0", "0.0e5"],
        &["1e-99999999999999999999999"],
        &["1e-99999999999999999999998"],
        &["1e-999"],
        &["0.1", "1E-1", "0.10"],
        &["0.10000000000000001"],
        &["9007199254740992", "9.007199254740992e15"],
        &["9007199254740992.5"],
        &["9007199254740993"],
        &["18446744073709551614"],
        &["18446744073709551615"],
        &["18446744073709551616", "1844674407370955161.60e1"],
        &["123456789012345678901234567890"],
        &["123456789012345678901234567891"],
        &["1e999"],
        &["1e99999999999999999999999"],
    ];
    let all = || (0..).zip(ascending).flat_map(|(rank, same)| same.iter().map(move |n| (rank, n)));
    for (left_rank, left) in all() {
        for (right_rank, right) in all() {
            let found =
                ["<", "==", ">"].map(|sign| passes(&format!("@ {sign} {right}"), left).unwrap());
            let expected =
                [left_rank < right_rank, left_rank == right_rank, left_rank > right_rank];
            assert_eq!(found, expected, "{left} and {right}");
        }
    }
    assert!(passes("length(@) == 2.0 && count(@.*) < 2.00000000000000001", "[1,2]").unwrap());
}

#[test]
fn slices_follow_the_algorithm_of_the_rfc() {
    let bounds = || (-6..=6).map(Some).chain([None]);
    let show = |bound: Option<i64>| bound.map_or(String::new(), |bound| bound.to_string());
    for (start, end) in bounds().flat_map(|start| bounds().map(move |end| (start, end))) {
        for step in [-3, -2, -1, 1, 2, 3] {
            let (low, high) = if step > 0 { (0, 4) } else { (-1, 3) };
            let clamp = |at: i64| (if at < 0 { at + 4 } else { at }).clamp(low, high);
            let (from, to) = if step > 0 { (low, high) } else { (high, low) };
            let (from, to) = (start.map_or(from, clamp), end.map_or(to, clamp));
            let indexes = (0..).map(|n| from + n * step).take_while(|at| (to - at) * step > 0);
            let query = format!("$[{}:{}:{step}]", show(start), show(end));
            assert_eq!(find(&query, "[0,1,2,3]"), Vec::from_iter(indexes.map(|at| at.to_string())));
        }
    }
}

#[test]
fn patterns_are_i_regexp_and_nothing_more() {
    let matches = |pattern: &str, text: &str| {
        let [pattern, text] = [pattern, text].map(|text| serde_json::to_string(text).unwrap());
        let written = Filter::parse(&format!("match(@, {pattern})")).unwrap();
        let is_match = written.test(Document::parse(&text).unwrap().root()).unwrap();
        assert_eq!(passes("match(@[0], @[1])", &format!("[{text},{pattern}]")).unwrap(), is_match);
        written.warning().is_none().then_some(is_match)
    };
    for (pattern, good, bad) in [
        ("a|bc", "bc", "ac"),
        ("(a|)b{2,}c{0,1}d{02}", "bbbdd", "abdd"),
        ("[-a][a-][--]", "-a-", "b--"),
        ("[^a&&b]", "c", "&"),
        (r"[\p{Nd}\--/~~]+", "٣.~", "a"),
        (r"\p{Sc}\P{L}\p{Cf}\p{Cn}", "€1\u{200b}\u{378}", "€a\u{200b}\u{378}"),
        ("a^b$c #", "a^b$c #", "abc"),
        (r"\^\n[$]", "^\n$", "\n"),
        ("", "", "a"),
        ("a", "a", "a\n"),
    ] {
        assert_eq!(
            [good, bad].map(|text| matches(pattern, text)),
            [Some(true), Some(false)],
            "{pattern}"
        );
    }
    let others = r"\d \w \b \$ \x41 (?i)a (?:a) a*? a** a{,2} a{2,1} a{ a} (a a) ] [] [^] [a [b-a]
        [a-b-c] [[:alpha:]] \p{Greek} \pL \p{} \p{Cs} [\p{L}-z] * \";
    for pattern in others.split_whitespace() {
        assert_eq!(matches(pattern, "a"), None, "{pattern}");
    }
}

#[test]
fn a_bad_query_gets_an_error_that_points_into_it() {
    for (text, offset, words) in [
        ("$.a[", 4, "found the end"),
        ("$.é.user-id", 9, "['a-b']"),
        ("$[?@.a = 1]", 7, "'=='"),
        ("$[?@.a and @.b]", 7, "&&"),
        ("$[?@.a =~ /x/]", 7, "search("),
        ("$[?@.a in [1, 2]]", 7, "||"),
        ("$[?@.a == True]", 10, "write true"),
        (r"$[?search(@, '\d')]", 13, "[0-9]"),
        ("$[?status > 1]", 3, "@.name"),
        ("$[?@.* == 1]", 3, "may match several"),
        ("$[?size(@) == 1]", 3, "no function size"),
        ("$[?!@.a == 1]", 4, "needs ( )"),
        ("$[?@[ 0 ] == 1]", 4, "no space"),
        ("$[?count(length(@)) == 1]", 9, "a query"),
        ("$[?length(match(@, 'a')) == 1]", 10, "not values"),
        ("$['a]", 2, "closing quote"),
        ("$\u{1b}", 1, r"\u001b"),
    ] {
        let error = Query::parse(text).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::InvalidQuery, offset), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(Query::parse(".a").unwrap_err().to_string().contains("starts with '$'"));
}

#[test]
fn a_query_past_a_limit_is_refused() {
    let nested = |depth| format!("${}{}", "[?@".repeat(depth), "]".repeat(depth));
    let deep = "[".repeat(65) + &"]".repeat(65);
    assert_eq!(find(&nested(64), &deep).len(), 1);
    for text in [
        nested(65),
        format!("$[?{}@]", "(".repeat(30_000)),
        format!("$[?{}@]", "length(".repeat(9000)),
        format!("${}", ".a".repeat(33_000)),
        format!("$[?{}@]", "match(@, 'a') || ".repeat(65)),
        "$[?match(@, '((a{999}){999}){999}')]".into(),
        "$[?match(@, 'a{99999999999999999999}')]".into(),
        format!("$[?match(@, '{}{}')]", "(a|b".repeat(3000), ")".repeat(3000)),
    ] {
        assert_eq!(Query::parse(&text).unwrap_err().kind(), ErrorKind::QueryLimit);
    }
    for pattern in ["a".repeat(1025), "(a{999}){999}".into()] {
        let error = passes("search(@[0], @[1])", &format!(r#"["a","{pattern}"]"#)).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::QueryLimit, 5));
    }
}

#[test]
fn a_query_that_multiplies_its_work_is_refused() {
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    let long = format!(r#"["{}",{}0]"#, "x".repeat(200_000), "0,".repeat(2000));
    let doubling = format!("${}", "[0,0]".repeat(60));
    for (query, json) in [
        ("$..*..*..*", &deep),
        ("$..[?@..[?@..x]]", &deep),
        (&doubling, &deep),
        ("$[?length($[0]) == 1]", &long),
    ] {
        let (query, document) = (Query::parse(query).unwrap(), Document::parse(json).unwrap());
        let last = query.matches(document.root()).last().unwrap();
        assert_eq!(last.unwrap_err().kind(), ErrorKind::QueryLimit, "{query}");
    }
    let zeros = format!("[{}50001]", "0,".repeat(50_000));
    assert_eq!(find("$[?@ == count($.*)]", &zeros), ["50001"]);
}

#[test]
fn patterns_from_the_data_that_stay_the_same_are_paid_for_once() {
    let json = format!(r#"{{"p": "a", "q": "b", "v": [{}"b"]}}"#, r#""c","#.repeat(30_000));
    assert_eq!(find("$.v[?match(@, $.p) || match(@, $.q)]", &json), [r#""b""#]);
}

#[test]
fn no_depth_of_nesting_overflows_the_stack() {
    let json = format!(r#"{}{{"a":1}}{}"#, "[".repeat(50_000), "]".repeat(50_000));
    let document = Document::parse_with(&json, Options::new().max_depth(usize::MAX)).unwrap();
    for text in ["$..a".into(), "/*".repeat(50_001)] {
        let query = Query::parse(&text).unwrap();
        assert_eq!(
            Result::from_iter(query.matches(document.root())).map(|all: Vec<_>| all.len()).ok(),
            Some(1)
        );
    }
}

#[test]
fn a_pointer_is_a_query() {
    let json = r#"{"a/b": [{"0": 1, "*": 2}, [3, 4]], "k": 0, "k": 5}"#;
    assert_eq!(find("/a~1b/*/0", json), ["1", "3"]);
    assert_eq!(find("/k", json), ["5"]);
    assert_eq!(find("", json), [json]);
    let literal = Query::from(&Pointer::parse("/a~1b/0/*").unwrap());
    let document = Document::parse(json).unwrap();
    let (path, value) = literal.matches(document.root()).with_paths().next().unwrap().unwrap();
    assert_eq!((&*path, value.source(), literal.is_singular()), ("$['a/b'][0]['*']", "2", true));
}

#[test]
fn any_key_can_be_written_as_a_segment() {
    for key in ["a", "é_1", "", "1a", "a.b", "a b", "'\"\\", "\0\u{8}\n\u{7f}\u{202e}", "*", "٣"]
    {
        let (segment, json) =
            (PathStep::Key(key).to_segment(), serde_json::json!({key: 1, "z": 2}));
        assert_eq!(find(&format!("${segment}"), &json.to_string()), ["1"], "{segment}");
        assert_eq!(jsonreel::error::printable(&segment), segment);
    }
}

#[test]
fn a_filter_knows_the_keys_that_it_reads() {
    let keys = |text| Filter::parse(text).unwrap().keys().map(|keys| keys.join(" "));
    assert_eq!(keys("@.a.x > 1 && @.b[?@.y == $.c]").as_deref(), Some("a c b"));
    assert_eq!(["@.*", "@..a", "length(@) > 1"].map(keys), [None, None, None]);
}

#[test]
fn common_queries_allocate_nothing() {
    let document = Document::parse(r#"{"a": [{"n": 6.0, "s": "x", "id": 1}], "b": 2}"#).unwrap();
    for text in ["$.a[0].id", "$['a','b']", "$.a[?@.n == 6 && @.s < 'y'].id", "$..id"] {
        let query = Query::parse(text).unwrap();
        let memory = measure(|| assert!(query.matches(document.root()).count() > 0));
        assert_eq!(memory.count_total, 0, "{text}");
    }
}
