//! Sizes past the 24 bits that a tape word has for them.

use jsonreel::{Cursor, Document, ErrorKind, Options};

use crate::with_root;

const LIMIT: usize = 1 << 24;

/// Checks that `value` keeps its text, and that the values around it are still found.
fn with_value(value: &str, inspect: impl Fn(Cursor)) {
    with_root(format!(r#"["\t",{value},{{"after":"\n"}}]"#), |root| {
        assert_eq!(root.len().unwrap(), 3);
        assert_eq!(root.pointer("/2/after").unwrap().as_str().unwrap(), "\n");
        let found = root.at(1).unwrap();
        assert!(found.source() == value);
        inspect(found);
    });
}

#[test]
fn strings_around_16_mib() {
    for len in [LIMIT - 2, LIMIT - 1, LIMIT] {
        let text = "s".repeat(len);
        with_value(&format!(r#""{text}""#), |value| assert!(value.as_str().unwrap() == text));
    }
}

#[test]
fn escaped_strings_and_keys_over_16_mib() {
    let text = "s".repeat(LIMIT);
    with_value(&format!(r#"{{"{text}":1,"{text}\n":"\t{text}"}}"#), |object| {
        assert_eq!(object.get(&text).unwrap().as_u8().unwrap(), 1);
        let value = object.get(&format!("{text}\n")).unwrap();
        assert!(value.as_str().unwrap().strip_prefix('\t') == Some(&text));
        assert_eq!(value.source().len(), LIMIT + 4);
    });
}

#[test]
fn a_number_over_16_mib() {
    let number = format!("2.5{}", "0".repeat(LIMIT));
    with_value(&number, |value| assert_eq!(value.as_f64().unwrap(), 2.5));
}

#[test]
fn containers_around_16_mib() {
    for len in [LIMIT - 2, LIMIT - 1, LIMIT] {
        let space = " ".repeat(len - "[1,2]".len());
        with_value(&format!("[1,{space}2]"), |array| assert_eq!(array.len().unwrap(), 2));
    }
    with_value(&format!(r#"{{"a":[{}],"b":2}}"#, " ".repeat(LIMIT)), |object| {
        assert_eq!(object.get("a").unwrap().len().unwrap(), 0);
        assert_eq!(object.to_document().root().get("b").unwrap().as_u8().unwrap(), 2);
    });
}

#[test]
fn an_array_of_more_than_2_to_the_24_elements() {
    let input = format!(r#"[[{}"last"],true]"#, r#""","#.repeat(LIMIT));
    let document = Document::parse(input.as_bytes()).unwrap();
    let array = document.root().at(0).unwrap();
    assert_eq!(array.len().unwrap(), LIMIT + 1);
    assert_eq!(array.at(LIMIT).unwrap().as_str().unwrap(), "last");
    assert!(document.root().at(1).unwrap().as_bool().unwrap());
}

#[test]
fn a_million_levels_need_no_recursion() {
    let depth = 1_000_000;
    let input = "[".repeat(depth) + &"]".repeat(depth);
    let document = Document::parse_with(input.as_bytes(), Options::new().max_depth(depth)).unwrap();
    let levels =
        std::iter::successors(Some(document.root()), |level| level.elements().ok()?.next());
    assert_eq!(levels.count(), depth);
    assert!(document.root().to_document().root().source() == input);
}

/// Mapped pages cost nothing until they are read.
#[cfg(target_pointer_width = "64")]
#[test]
fn a_document_over_4_gib_is_pointed_to_streams() {
    let mut input = memmap2::MmapMut::map_anon(1 << 32).unwrap();
    input[0] = b'[';
    let error = Document::parse(&input).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DocumentTooLarge);
    assert!(error.hint().unwrap().to_lowercase().contains("stream"), "{error}");
}
