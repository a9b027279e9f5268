//! Each limit has its own error, and trips before the memory is spent.

use std::io::{Read, repeat};

use allocation_counter::measure;
use jsonreel::{Options, StreamReader};

use crate::{ShortReads, agreed, brief, events, lines, multiple, values};

#[test]
fn depth() {
    let options = multiple().max_depth(2);
    assert_eq!(agreed("[[]] [[[]]]", options, values), ["[[]]", "DepthLimit at 7"]);
    let by_default = values(&mut StreamReader::new(repeat(b'[')));
    assert_eq!(by_default, ["DepthLimit at 1024"]);
}

#[test]
fn two_hundred_thousand_levels_with_the_limit_raised() {
    const LEVELS: usize = 200_000;
    let input = r#"[{"a":"#.repeat(LEVELS / 2) + "0" + &"}]".repeat(LEVELS / 2);
    let open = || {
        let source = ShortReads { source: input.as_bytes(), size: 1000 };
        StreamReader::with_options(source, Options::new().max_depth(LEVELS))
    };
    assert!(values(&mut open()) == [input.as_str()]);
    open().finish().unwrap();
    let (mut reader, mut deepest) = (open(), 0);
    while reader.next_event().unwrap().is_some() {
        deepest = deepest.max(reader.depth());
    }
    assert_eq!((deepest, reader.depth()), (LEVELS, 0));
}

#[test]
fn the_length_of_a_token() {
    let read = |input| agreed(input, Options::new().max_token_len(5), events);
    assert_eq!(read(r#"["abc","abcd"]"#), ["[", r#""abc""#, "TokenLimit at 7"]);
    assert_eq!(read(r#"{"a\nb":1}"#), ["{", "TokenLimit at 1"]);
    assert_eq!(read("[12345,123456]"), ["[", "I64(12345)", "TokenLimit at 7"]);
}

#[test]
fn the_length_of_a_value_that_is_returned_whole() {
    let options = multiple().max_value_len(5);
    assert_eq!(agreed("[1,2] [1,23]", options, values), ["[1,2]", "ValueLimit at 6"]);
    assert_eq!(agreed("[1,23]", options, events), ["[", "I64(1)", "I64(23)", "]"]);
    assert!(agreed("[1,23]", options, |r| r.skip_value().is_ok()));
}

/// The error of `read` on `head` and then `filler` without end, which must come in little memory.
fn refusal(
    head: &str,
    filler: u8,
    options: Options,
    read: fn(&mut StreamReader<&mut dyn Read>) -> jsonreel::Result<()>,
) -> String {
    let mut error = None;
    let used = measure(|| {
        let mut source = head.as_bytes().chain(repeat(filler));
        error = read(&mut StreamReader::with_options(&mut source, options)).err();
    });
    assert!(used.bytes_max < 1 << 20, "{} bytes", used.bytes_max);
    brief(&error.unwrap())
}

#[test]
fn endless_input_is_refused_early() {
    let tokens = Options::new().max_token_len(100_000);
    assert_eq!(refusal("[\"", b'a', tokens, |r| r.next_value().map(drop)), "TokenLimit at 1");
    assert_eq!(refusal("[\"", b'\\', tokens, |r| r.finish()), "TokenLimit at 1");
    assert_eq!(refusal("[", b'7', tokens, |r| r.finish()), "TokenLimit at 1");

    let values = Options::new().max_value_len(100_000);
    assert_eq!(refusal(" [", b' ', values, |r| r.next_value().map(drop)), "ValueLimit at 1");
    assert_eq!(refusal(" \"", b'a', values, |r| r.next_value().map(drop)), "ValueLimit at 1");
    let by_line = lines().skip_bad_lines(true).max_value_len(100_000);
    assert_eq!(refusal("\n", b'7', by_line, |r| r.finish()), "ValueLimit at 1");
}

#[test]
fn endless_whitespace_after_a_key_that_is_kept_is_refused() {
    let member = |reader: &mut StreamReader<&mut dyn Read>| {
        reader.next_event()?;
        reader.next_member().map(drop)
    };
    let options = Options::new().max_value_len(100_000);
    assert_eq!(refusal("{\"key\":", b' ', options, member), "ValueLimit at 1");
}

#[test]
fn the_space_after_a_key_has_the_same_limit_for_every_chunking() {
    let member = |spaces: usize| {
        let input = format!("{{\"key\":{}1}}", " ".repeat(spaces));
        agreed(&input, Options::new().max_value_len(1), |reader| {
            reader.next_event().unwrap();
            reader.next_member().err().map(|error| brief(&error))
        })
    };
    assert_eq!(member((64 << 10) - 1), None);
    assert_eq!(member(64 << 10).unwrap(), "ValueLimit at 1");
}
