//! How top-level values are laid out, and going on after a bad line.

use jsonreel::{BadLine, Options, Position, StreamReader};

use crate::{agreed, events, lines, multiple, values};

#[track_caller]
fn check(input: &str, options: Options, want: &[&str]) {
    assert_eq!(agreed(input, options, values), want);
}

#[test]
fn one_document() {
    check(" [1] \n", Options::new(), &["[1]"]);
    check("", Options::new(), &["UnexpectedEnd at 0"]);
    check("[1] [2]", Options::new(), &["[1]", "TrailingContent at 4"]);
}

#[test]
fn one_value_a_line() {
    check("\u{FEFF}1\r\n\r\n \t\n\"a\" \n[ ]\ntrue", lines(), &["1", "\"a\"", "[ ]", "true"]);
    check("1 2\n", lines(), &["1", "TrailingContent at 2"]);
    check("{}{}\n", lines(), &["{}", "TrailingContent at 2"]);
    check("1\n[2,\n3]\n", lines(), &["1", "Syntax at 5"]);
    check("1\n[2\n]\n", lines(), &["1", "Syntax at 4"]);
    check("{\"a\"\n:1}", lines(), &["Syntax at 4"]);
    check("[\n]", lines(), &["Syntax at 1"]);
    check("1\n{\"a\":2", lines(), &["1", "UnexpectedEnd at 8"]);
}

#[test]
fn several_values() {
    check(
        "1 2\n[3]{}\"a\"\"b\"null",
        multiple(),
        &["1", "2", "[3]", "{}", "\"a\"", "\"b\"", "null"],
    );
    check("[1,\n2]3", multiple(), &["[1,\n2]", "3"]);
    check("1[2]", multiple(), &["1", "TrailingContent at 1"]);
    check("true\"a\"", multiple(), &["true", "TrailingContent at 4"]);
    check("truefalse", multiple(), &["InvalidLiteral at 4"]);
    check("[],[]", multiple(), &["[]", "Syntax at 2"]);
    check("[] nul", multiple(), &["[]", "UnexpectedEnd at 6"]);
}

#[test]
fn empty_input_has_no_values() {
    for options in [lines(), multiple(), lines().skip_bad_lines(true)] {
        for input in ["", " \r\n\n", "\u{FEFF}"] {
            check(input, options, &[]);
        }
    }
}

fn bad_lines(input: &[u8], options: Options) -> Vec<(u64, Vec<u8>)> {
    agreed(input, options.skip_bad_lines(true), |reader| {
        let mut seen = Vec::new();
        while let Err(error) = reader.finish() {
            let BadLine { number, bytes } = error.bad_line().unwrap().clone();
            seen.push((number, bytes));
        }
        seen
    })
}

#[test]
fn a_bad_line_gives_its_number_and_bytes() {
    let input = b"\xEF\xBB\xBF[1,\r\n2\n\n\"open\n\"\xFF\"\n3 4\n5\n{\"cut";
    let want = [(1, &b"[1,"[..]), (4, b"\"open"), (5, b"\"\xFF\""), (6, b"3 4"), (8, b"{\"cut")];
    assert_eq!(bad_lines(input, lines()), want.map(|(number, bytes)| (number, bytes.to_vec())));
}

#[test]
fn nothing_of_a_bad_line_is_delivered() {
    let seen = agreed("[1]\n[2,x]\n[3] 4\n5", lines().skip_bad_lines(true), events);
    assert_eq!(seen, ["[", "I64(1)", "]", "Syntax at 7", "TrailingContent at 14", "I64(5)"]);
}

#[test]
fn a_line_ending_does_not_count_towards_the_limit() {
    let options = lines().skip_bad_lines(true).max_value_len(3);
    check("[1]\r\n[2]\n[33]\r\n[4]", options, &["[1]", "[2]", "ValueLimit at 9", "[4]"]);
    assert_eq!(bad_lines(b"[1,2,3]\n4\n", options), [(1, b"[1,".to_vec())]);
}

#[test]
fn positions_count_from_the_start_position() {
    let start = Position { offset: 5 << 30, line: 70, column: 1 };
    let mut reader = StreamReader::with_options(&b"1\n [x]"[..], lines().start_position(start));
    assert_eq!(reader.next_value().unwrap().unwrap().position(), start);
    let fault = Position { offset: start.offset + 4, line: 71, column: 3 };
    assert_eq!(reader.next_value().unwrap_err().position(), Some(fault));
}
