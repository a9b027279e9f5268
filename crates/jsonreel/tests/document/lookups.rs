//! Repeated lookups in large containers, which come to use indexes.

use std::collections::HashMap;
use std::task::Poll;
use std::thread;

use allocation_counter::measure;
use jsonreel::{Bump, Cursor, Document, ErrorKind, Framing, Options, PushParser, StreamReader};

/// Values of one, two and many words.
fn value(number: usize) -> String {
    match number % 5 {
        0 => number.to_string(),
        1 => format!("\"{number}\""),
        2 => format!("\"\\t{number}\""),
        3 => format!("[{number},{{\"k0\":null}}]"),
        _ => "true".to_owned(),
    }
}

fn array(len: usize, first: usize) -> String {
    format!("[{}]", Vec::from_iter((first..first + len).map(value)).join(","))
}

/// Its keys are of many lengths, and each of the last third repeats one, spelt with an escape.
fn object(len: usize, first: usize) -> String {
    let member = |number: usize| {
        let (start, id) =
            if number < len * 2 / 3 { ("k", number) } else { ("\\u006b", number - len / 2) };
        format!("\"{start}{id}{}\":{}", "-".repeat(id % 23), value(first + number))
    };
    format!("{{{}}}", Vec::from_iter((0..len).map(member)).join(","))
}

/// Looks up every child, and some that are absent, beside what iteration shows.
fn check_lookups(container: Cursor) {
    if let Ok(members) = container.members() {
        for (key, last) in members.collect::<HashMap<_, _>>() {
            assert_eq!(container.get(key).unwrap().span(), last.span(), "{key}");
            assert!(container.find(&format!("{key}?")).is_none());
        }
        return;
    }
    for (index, element) in container.elements().unwrap().enumerate() {
        assert_eq!(container.at(index).unwrap().span(), element.span(), "{index}");
    }
    let past_the_end = container.at(container.len().unwrap());
    assert_eq!(past_the_end.unwrap_err().kind(), ErrorKind::NotFound);
}

fn containers(count: usize) -> Vec<String> {
    (0..count).flat_map(|n| [array(150 + n, n), object(150 + n, n)]).collect()
}

#[test]
fn indexes_give_what_iteration_gives() {
    let text = format!("[{}]", containers(40).join(","));
    let document = Document::parse(text.as_bytes()).unwrap();
    let check = |document: &Document| document.root().elements().unwrap().for_each(check_lookups);
    check(&document);
    check(&document.clone());
    check(&document.into_owned());
}

#[test]
fn keys_that_end_alike_are_told_apart() {
    let spellings = [
        "",
        "a",
        "b",
        "aa",
        "ba",
        "aaa",
        "baa",
        "aba",
        r#"\"a"#,
        r#"a\""#,
        r"\u0061a",
        "é",
        "aé",
        "abcde",
        "xbcde",
        "axcde",
        "abcdefghi",
        "abcdxfghi",
        "abcdefghijklmnopq",
        "abcdefghxjklmnopq",
    ];
    let decode = |spelling| serde_json::from_str::<String>(&format!("\"{spelling}\"")).unwrap();
    for (first, second) in spellings.iter().flat_map(|a| spellings.iter().map(move |b| (a, b))) {
        let text = format!(r#"{{"{first}":0,"{second}":1}}"#);
        let document = Document::parse(&text).unwrap();
        for key in spellings.map(decode) {
            let expected = [first, second].iter().rposition(|name| decode(name) == key);
            let found = document.root().find(&key).map(|value| value.as_usize().unwrap());
            assert_eq!(found, expected, "{key} in {text}");
        }
    }
}

#[test]
fn threads_share_the_indexes() {
    let text = format!("[{}]", containers(20).join(","));
    let document = Document::parse(text.as_bytes()).unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| document.root().elements().unwrap().for_each(check_lookups));
        }
    });
}

#[test]
fn a_stream_does_not_use_the_index_of_an_earlier_value() {
    // Each line is a batch, so every value starts at the same place on the tape.
    let lines = containers(12);
    let reads =
        lines.iter().fold(Box::new(std::io::empty()) as Box<dyn std::io::Read>, |all, line| {
            Box::new(std::io::Read::chain(all, std::io::Cursor::new(format!("{line}\n"))))
        });
    let mut stream = StreamReader::with_options(reads, Options::new().framing(Framing::Lines));
    for line in &lines {
        let value = stream.next_value().unwrap().unwrap();
        assert_eq!(value.source(), line);
        check_lookups(value);
    }
}

#[test]
fn keys_that_differ_in_any_one_byte_are_told_apart() {
    for len in 0..=20 {
        let key = "a".repeat(len);
        let text = format!("{{\"{key}\":1}}");
        let document = Document::parse(text.as_bytes()).unwrap();
        assert!(document.root().find(&key).is_some());
        for at in 0..len {
            assert!(document.root().find(&format!("{}b{}", &key[..at], &key[at + 1..])).is_none());
        }
    }
}

#[test]
fn only_repeated_lookups_build_an_index_and_only_once() {
    for text in [array(10_000, 0), object(10_000, 0)] {
        let document = Document::parse(text.as_bytes()).unwrap();
        let look = |root: Cursor, times: usize| {
            let is_found = || root.find("k0").is_some() || root.at(9_999).is_ok();
            measure(|| (0..times).for_each(|_| assert!(is_found()))).bytes_total
        };
        assert!(look(document.root(), 5) < 200);
        assert!((40_000..120_000).contains(&look(document.root(), 50)));
        assert_eq!(look(document.root(), 50), 0);

        // An arena runs no destructors, so an index there would leak.
        let arena = Bump::new();
        assert_eq!(look(document.root().copy_in(&arena), 50), 0);
    }
}

#[test]
fn of_many_records_only_one_that_is_asked_again_and_again_gets_an_index() {
    let records = Vec::from_iter((0..100).map(|n| object(30, n)));
    let text = format!("[{}]", records.join(","));
    let document = Document::parse(&text).unwrap();
    let look = |record: Cursor, times: usize| {
        measure(|| (0..times).for_each(|_| assert!(record.find("k0").is_some()))).bytes_total
    };
    assert!(document.root().elements().unwrap().all(|record| look(record, 100) == 0));

    let favourite = document.root().at(7).unwrap();
    assert!(look(favourite, 600) > 0);
    assert_eq!(look(favourite, 600), 0);
    document.root().elements().unwrap().for_each(check_lookups);

    // Each record of this stream has the same place on the tape.
    let mut parser = PushParser::with_options(Options::new().framing(Framing::Lines));
    for record in &records {
        parser.feed(format!("{record}\n").as_bytes());
        let Ok(Poll::Ready(Some(record))) = parser.next_value() else { panic!("{record}") };
        assert_eq!(look(record, 100), 0);
    }
}
