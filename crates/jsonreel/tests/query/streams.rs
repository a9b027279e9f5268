//! Queries on streams, and on threads.

use std::io::Read;
use std::sync::Mutex;
use std::task::Poll;
use std::thread;

use allocation_counter::measure;
use jsonreel::parallel::Records;
use jsonreel::{Cursor, ErrorKind, Found, Framing, Kind, Options, PushParser, Query, Selection};
use jsonreel::{Result, StreamReader};

use crate::support::generate::Generator;
use crate::support::property::for_all;
use crate::{compare, threads};

fn query(text: &str) -> Query {
    Query::parse(text).unwrap()
}

fn reader<R: Read>(
    source: R,
    options: Options,
    selection: impl Into<Selection>,
) -> StreamReader<R> {
    let mut reader = StreamReader::with_options(source, options);
    reader.select(selection);
    reader
}

/// The text of each match, and the kind and column of each error.
fn items(json: &str, options: Options, selection: impl Into<Selection>) -> Vec<String> {
    let show = |item: Result<jsonreel::Document>| match item {
        Ok(found) => found.root().source().into(),
        Err(error) => format!("{:?} at {}", error.kind(), error.column()),
    };
    reader(json.as_bytes(), options, selection).into_documents().map(show).collect()
}

#[test]
fn a_stream_finds_what_a_cursor_does() {
    for_all(3000, |choices| {
        let g = &mut Generator::new(&choices);
        let settings = compare::Settings::new(g);
        let text = |g: &mut Generator| compare::text(g, settings.framing);
        let input = if g.one_in(5) { g.mutated(text) } else { text(g).into_bytes() };
        compare::stream_with_cursors(&input, &settings);
    });
}

#[test]
fn threads_find_what_a_stream_does() {
    for_all(400, |choices| {
        let g = &mut Generator::new(&choices);
        let settings = threads::Settings::new(g);
        let selection = match g.one_in(5) {
            true => Selection::children(&compare::query(g), g.pick(&[Kind::Array, Kind::Object])),
            false => compare::Settings::new(g).selection(),
        };
        let text = |g: &mut Generator| compare::text(g, settings.framing);
        let input = if g.one_in(5) { g.mutated(text) } else { text(g).into_bytes() };
        threads::matches(&input, settings, Some(selection));
    });
}

/// Inputs of 3,000 records with an `id`, each with its framing and a query for those.
fn shapes() -> [(String, Framing, &'static str); 5] {
    let records = || (0..3000).map(|id| format!(r#"{{"id":{id},"at":{{"mag":7}}}}"#));
    let join = |parts: &mut dyn Iterator<Item = String>, by| Vec::from_iter(parts).join(by);
    let pages = Vec::from_iter(records());
    let mut pages = pages.chunks(3).map(|page| format!(r#"{{"Records":[{}]}}"#, page.join(",")));
    let mut members = records().enumerate().map(|(id, record)| format!(r#""u{id}":{record}"#));
    let array = join(&mut records(), ",");
    [
        (format!(r#"{{"features":[{array}]}}"#), Framing::Single, "$.features[?@.at.mag > 6].id"),
        (format!("[{array}]"), Framing::Single, "$..id"),
        (join(&mut pages, ""), Framing::Multiple, "$.Records[*].id"),
        (join(&mut records(), "\n"), Framing::Lines, "$.id"),
        (format!("{{{}}}", join(&mut members, ",")), Framing::Single, "$.*.id"),
    ]
}

#[test]
fn every_shape_is_searched_outside_the_turns() {
    for (text, framing, ids) in shapes() {
        // While one match waits for a much later one, another thread must get past it.
        let (latest, woken) = (Mutex::new(0), std::sync::Condvar::new());
        let take = |id: Cursor<'_>| {
            let (id, mut latest) = (id.as_u32()?, latest.lock().unwrap());
            *latest = id.max(*latest);
            woken.notify_all();
            let is_behind = |latest: &mut u32| id % 500 == 250 && id > 1000 && *latest <= id;
            let waited =
                woken.wait_timeout_while(latest, std::time::Duration::from_secs(2), is_behind);
            Ok((id, id % 500 == 250 && id > 1000 && !waited.unwrap().1.timed_out()))
        };
        let found = thread::scope(|scope| {
            let options = Options::new().framing(framing).threads(3).piece_len(2000);
            let records = Records::new(text.as_bytes(), options).select(&query(ids));
            Result::<Vec<_>>::from_iter(records.scoped(scope).map(take)).unwrap()
        });
        assert!(found.iter().map(|&(id, _)| id).eq(0..3000), "{ids}");
        assert!(found.iter().any(|&(_, was_overtaken)| was_overtaken), "{ids}");
    }
}

#[test]
fn only_what_a_query_needs_is_held() {
    for (text, framing, ids) in shapes() {
        let options = Options::new().framing(framing).max_value_len(100);
        let mut reader = reader(text.as_bytes(), options, &query(ids));
        let mut count = 0;
        let memory = measure(|| {
            while reader.next_match().unwrap().is_some() {
                count += 1;
            }
        });
        assert!(count == 3000 && memory.count_total < 100, "{ids}: {count}, {memory:?}");
    }
    let long = format!(r#"{{"a":"{0}","b":{{"{0}":"{0}"}},"c":1}}"#, "x".repeat(3 << 20));
    for text in ["$.c", "$.a.x"] {
        let memory = measure(|| drop(items(&long, Options::new(), &query(text))));
        assert!(memory.bytes_max < 3 << 20, "{memory:?}");
    }
}

#[test]
fn a_value_that_must_be_held_is_bounded_by_the_limit() {
    let json = r#"{"a": [1, 2, 3, 4, 5, 6, 7, 8]}"#;
    let options = Options::new().max_value_len(10);
    assert_eq!(items(json, options, &query("$.a[1,7]")), ["2", "8"]);
    for (text, column) in [("$.a[-1]", 7), ("$.a[7,1]", 7), ("$..x", 1), ("$.a[?@ == $.b]", 1)] {
        let error = reader(json.as_bytes(), options, &query(text)).next_match().unwrap_err();
        assert_eq!((error.kind(), error.column()), (ErrorKind::ValueLimit, column));
        assert!(error.message().ends_with("10 bytes, and the query needs it whole"), "{error}");
    }
}

#[test]
fn a_value_with_too_much_work_is_one_error_and_no_matches() {
    let json = format!("{}{}\n[[[[7]]]]", "[".repeat(900), "]".repeat(900));
    let lines = Options::new().framing(Framing::Lines);
    assert_eq!(items(&json, lines, &query("$..*..*..*..*")), ["QueryLimit at 1", "7"]);
}

#[test]
fn a_repeated_key_gives_its_last_value_or_an_error() {
    let (json, single) = (r#"{"a": [1], "b": 0, "a": [2]}"#, Options::new());
    assert_eq!(items(json, single, &query("$.a")), ["[2]"]);
    assert_eq!(items(json, single, &query("$.a[*]")), ["1", "Data at 20", "2"]);
    assert_eq!(items(json, single, Selection::from(&query("$.a[*]")).patient()), ["2"]);
    assert_eq!(items(json, single.framing(Framing::Lines), &query("$.a[*]")), ["2"]);
    assert_eq!(items(json, single.max_value_len(9), &query("$.a")), ["[1]", "Data at 20", "[2]"]);
}

#[test]
fn matches_come_as_they_arrive_and_before_a_fault() {
    let mut parser = PushParser::new();
    parser.select(&query("$.items[?@.n > 1].n"));
    parser.feed(br#"{"items": [{"n": 1}, {"n": 2}"#);
    assert!(matches!(parser.next_match(), Ok(Poll::Ready(Some(n))) if n.value.source() == "2"));
    assert_eq!(items(r#"{"a": 1, "b": ?}"#, Options::new(), &query("$.a")), ["1", "Syntax at 15"]);
}

#[test]
fn a_query_starts_from_where_the_reader_stands() {
    let mut reader = StreamReader::new(&br#"{"a": [1, 2], "b": [3]}"#[..]);
    reader.seek("/a").unwrap();
    reader.select(&query("$[*]"));
    assert_eq!(reader.into_documents().map(Result::unwrap).count(), 2);
}

#[test]
fn the_children_at_a_path_must_be_there() {
    let json = r#"{"a": {"x": 1}} {"a": [2]} {"b": 3} {"a": {"y": 4}}"#;
    let (options, members) = (Options::new().framing(Framing::Multiple), Kind::Object);
    let found = items(json, options, Selection::children(&query("$.a"), members));
    assert_eq!(found, ["1", "WrongType at 23", "NotFound at 36", "4"]);
}

#[test]
fn a_search_stops_before_a_large_match_and_skips_what_is_left_of_it() {
    let mut parser = PushParser::with_options(Options::new().max_value_len(8));
    parser.select(&query("$[0:4]"));
    parser.feed(br#"[[1, 2, 3, 4], "a long string", [5, 6, 7, 8], 9, 10]"#);
    let large = |parser: &mut PushParser, kind| {
        assert!(
            matches!(parser.next_match_or_large(), Ok(Poll::Ready(Some(Found::Large(k)))) if k == kind)
        );
    };
    large(&mut parser, Kind::Array);
    assert!(parser.enter_array().unwrap().is_ready());
    large(&mut parser, Kind::String);
    large(&mut parser, Kind::Array);
    assert!(parser.enter_array().unwrap().is_ready());
    let mut elements = Records::resume(parser, &b""[..], 1).fold(threads::Showing::default());
    assert_eq!(elements.by_ref().flatten().flatten().count(), 4);
    let rest = Records::resume_matches(elements.into_parts().0, &b""[..], 1).map(|n| n.as_u8());
    assert_eq!(Result::from_iter(rest).ok(), Some(vec![9]));
}

#[test]
fn a_search_that_finds_nothing_says_how_far_it_came() {
    let json = "{}\n".repeat(500) + "{\"a\": [], \"n\": 1}\n" + &"{\"a\": 0}\n".repeat(500);
    for (text, why) in [
        ("$.x", Some(r#"the top level has no key "x""#)),
        ("/a/7", Some("/a has no element 7")),
        ("$.a.b", Some("$.a is an array, which takes an index or *")),
        ("$.a[?@ > 1]", Some("$.a has nothing for [?@ > 1]")),
        ("$.n[*]", Some("$.n is a number")),
        ("$.n", None),
    ] {
        let options = Options::new().framing(Framing::Lines).piece_len(100);
        for options in
            [options.threads(1), options.threads(3), options.threads(3).skip_bad_lines(true)]
        {
            let records = Records::new(json.as_bytes(), options).select(&query(text));
            let mut folds = records.fold(threads::Showing::default());
            folds.by_ref().for_each(drop);
            assert_eq!(folds.into_parts().0.why_no_match().as_deref(), why);
        }
    }
}

#[test]
fn another_call_never_shows_a_string_that_a_search_has_cut() {
    let input = format!(r#"["{}", 1]"#, "𝄞".repeat(4000));
    let mut parser = PushParser::new();
    parser.select(&query("$[1:]"));
    let (head, tail) = input.as_bytes().split_at(15_001);
    for piece in head.chunks(5001) {
        parser.feed(piece);
        assert!(parser.next_match().unwrap().is_pending());
    }
    parser.feed(tail);
    assert!(matches!(parser.next_value(), Ok(Poll::Ready(Some(next))) if next.source() == "1"));
}

#[cfg(all(feature = "serde", feature = "tokio"))]
#[tokio::test]
async fn an_async_stream_gives_matches_as_cursors_and_as_types() {
    use futures_util::TryStreamExt;

    let mut stream = jsonreel::Stage1Pipeline::new(&br#"{"rows": [1, 2, 3], "total": 6}"#[..]);
    stream.select(Selection::all(["$.total", "$.rows[*]"].map(query)));
    assert_eq!(stream.next_match().await.unwrap().unwrap().query, 1);
    assert_eq!(stream.into_typed::<u8>().try_collect::<Vec<_>>().await.unwrap(), [2, 3, 6]);
}
