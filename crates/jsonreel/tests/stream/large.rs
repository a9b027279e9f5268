//! Inputs far larger than the buffer: memory, time and positions.

use std::io::{self, Read, Write};
use std::task::Poll;

use allocation_counter::measure;
use jsonreel::{Cursor, Document, Event, Options, Position, PushParser, StreamReader};

use crate::support::corpus;
use crate::{ShortReads, brief, events, lines, show_value, values};

/// The size past which a tape word cannot hold a length.
const LONG: usize = 1 << 24;

/// The most that reading in constant memory may take.
const LITTLE: u64 = 1 << 20;

fn in_kilobytes(input: &str, options: Options) -> StreamReader<ShortReads<&[u8]>> {
    StreamReader::with_options(ShortReads { source: input.as_bytes(), size: 1000 }, options)
}

#[track_caller]
fn in_little_memory(read: impl FnOnce()) {
    let most = measure(read).bytes_max;
    assert!(most < LITTLE, "{most} bytes");
}

fn log(copies: usize) -> String {
    String::from_utf8(corpus::sample("events.ndjson")).unwrap().repeat(copies)
}

#[test]
fn records_and_positions_survive_compaction() {
    let input = log(100);
    for size in [1000, usize::MAX] {
        let source = ShortReads { source: input.as_bytes(), size };
        let mut reader = StreamReader::with_options(source, lines());
        let mut offset = 0;
        for (text, line) in input.lines().zip(1..) {
            let record = reader.next_value().unwrap().unwrap();
            let parsed = Document::parse(text.as_bytes()).unwrap();
            assert_eq!(show_value(record), show_value(parsed.root()));
            assert_eq!(record.position(), Position { offset, line, column: 1 });
            offset += text.len() as u64;
            assert_eq!(reader.position(), Position { offset, line, column: text.len() as u64 + 1 });
            offset += 1;
        }
        assert!(reader.next_value().unwrap().is_none());
    }
}

#[test]
fn a_warm_reader_allocates_nothing() {
    type Call = fn(&mut StreamReader<&[u8]>) -> bool;
    let input = log(300);
    let calls: [Call; 4] = [
        |reader| reader.next_event().unwrap().is_some(),
        |reader| reader.next_value().unwrap().is_some(),
        |reader| reader.next_values(5000).unwrap().is_some(),
        |reader| reader.skip_value().unwrap().is_some(),
    ];
    for options in [lines(), lines().skip_bad_lines(true).max_token_len(1000)] {
        for (index, call) in calls.into_iter().enumerate() {
            let mut reader = StreamReader::with_options(input.as_bytes(), options);
            while call(&mut reader) && reader.position().offset < input.len() as u64 / 2 {}
            assert_eq!(measure(|| while call(&mut reader) {}).count_total, 0, "call {index}");
        }
    }
}

#[test]
fn whitespace_takes_no_memory() {
    let input = ["", "{", "\"a\"", ":", "1", "}", "x"].join(&" \n".repeat(1 << 20));
    in_little_memory(|| {
        let mut reader = StreamReader::new(input.as_bytes());
        let last = format!("TrailingContent at {}", input.len() - 1);
        assert_eq!(events(&mut reader), ["{", "\"a\":", "I64(1)", "}", &last]);
        assert_eq!(reader.finish().unwrap_err().line(), (6 << 20) + 1);
        assert_eq!(reader.position().line, (5 << 20) + 1);
    });
}

#[test]
fn a_skipped_string_takes_no_memory() {
    let string = format!("\"{}\"", r"plain text, é€𝄞 and \ud834\udd1e\n".repeat(1 << 16));
    let input = format!("[{string}, {{{string}: 1}}, 2]");
    in_little_memory(|| {
        let mut reader = StreamReader::new(input.as_bytes());
        reader.next_event().unwrap();
        reader.skip_value().unwrap();
        assert_eq!(reader.span(), 1..1 + string.len() as u64);
        reader.finish().unwrap();

        let mut reader = in_kilobytes(&input, Options::new());
        reader.seek("/2").unwrap();
        assert_eq!(values(&mut reader), ["2"]);

        let mut reader = in_kilobytes(&input, Options::new().max_token_len(string.len() - 1));
        assert_eq!(brief(&reader.finish().unwrap_err()), "TokenLimit at 1");
    });
}

#[test]
fn a_line_past_the_limit_is_passed_over_in_little_memory() {
    let input = format!("1\n{}\n2\n", "x".repeat(4 << 20));
    let options = lines().skip_bad_lines(true).max_value_len(1000);
    in_little_memory(|| {
        assert_eq!(values(&mut in_kilobytes(&input, options)), ["1", "ValueLimit at 2", "2"]);
    });
}

/// Reading `value` again for each kilobyte of it would take hours.
fn check_long_value(value: &str, inspect: impl Fn(Cursor)) {
    let input = format!("[{:9000}{value},\"\\n\"]", "");
    let mut reader = in_kilobytes(&input, Options::new());
    reader.next_event().unwrap();
    let got = reader.next_value().unwrap().unwrap();
    assert!(got.source() == value);
    inspect(got);
    assert_eq!(reader.span(), 9001..9001 + value.len() as u64);
    assert_eq!(events(&mut reader), ["\"\\n\"", "]"]);
}

fn check_long_string(text: &str) {
    let value = format!("\"{}\"", text.replace('\t', "\\t"));
    check_long_value(&value, |string| assert!(string.as_str().unwrap() == text));
}

#[test]
fn a_string_over_16_mib_in_small_reads() {
    check_long_string(&"s".repeat(LONG));
}

#[test]
#[ignore = "needs an optimised build"]
fn values_of_100_mb_in_small_reads() {
    let [text, zeros, space] = ["s", "0", " "].map(|piece| piece.repeat(100_000_000));
    check_long_string(&text);
    check_long_string(&format!("\t{text}\t"));
    check_long_value(&format!("2.5{zeros}"), |number| assert_eq!(number.as_f64().unwrap(), 2.5));
    check_long_value(&format!("[\"\\t\",{space}{{}}]"), |array| {
        assert_eq!(show_value(array), "[ \"\\t\" { } ]");
    });
}

#[test]
#[ignore = "needs an optimised build"]
fn memory_is_given_back_after_a_large_value() {
    let input = format!("[{}0]\n{}", "0,".repeat(LONG), log(100));
    let mut reader = in_kilobytes(&input, lines());
    let taken = measure(|| assert!(reader.next_value().is_ok())).bytes_current;
    let kept = taken + measure(|| reader.finish().unwrap()).bytes_current;
    assert!(kept < LITTLE as i64, "{kept} of {taken} bytes");
}

#[test]
#[ignore = "needs an optimised build"]
fn input_after_the_end_cannot_lengthen_the_last_number() {
    let mut parser = PushParser::new();
    parser.feed("1".repeat(LONG).as_bytes());
    parser.end_input();
    parser.spare_capacity().fill(b'7');
    let Ok(Poll::Ready(Some(Event::Number(number)))) = parser.next_event() else { panic!() };
    assert_eq!(number.source().len(), LONG);
}

#[test]
#[ignore = "needs an optimised build"]
fn five_gigabytes_from_a_pipe() {
    let record = "{\"id\": 12345, \"text\": \"é\\n and some more text\", \"at\": [1.5, null]},\n";
    let block = record.repeat(10_000);
    let blocks = 5_000_000_000_u64.div_ceil(block.len() as u64);
    let end = 1 + blocks * block.len() as u64 + 5;
    let (pipe, mut writer) = io::pipe().unwrap();
    let sender = std::thread::spawn(move || {
        writer.write_all(b"[")?;
        (0..blocks).try_for_each(|_| writer.write_all(block.as_bytes()))?;
        writer.write_all(b"true]")
    });
    in_little_memory(|| {
        let mut reader = StreamReader::new(pipe.chain(&b"\n x"[..]));
        reader.skip_value().unwrap().unwrap();
        let line = blocks * 10_000 + 1;
        assert_eq!(reader.span(), 0..end);
        assert_eq!(reader.position(), Position { offset: end, line, column: 6 });
        let fault = Position { offset: end + 2, line: line + 1, column: 2 };
        assert_eq!(reader.finish().unwrap_err().position(), Some(fault));
    });
    sender.join().unwrap().unwrap();
}

#[test]
fn failed_reads_between_feeds_do_not_count_a_backlog_again() {
    let line = format!("  {{\"a\":\"{}\"}}\n", "x".repeat(90));
    let allocated = |records: u64| {
        let mut parser = PushParser::with_options(lines());
        let probe_each = || {
            for number in 1..=records {
                parser.feed(line.repeat(3).as_bytes());
                let Ok(Poll::Ready(Some(record))) = parser.next_value() else {
                    panic!("record {number} has arrived");
                };
                let error = record.get("absent").unwrap_err();
                assert_eq!((error.line(), error.column()), (number, 3));
            }
        };
        measure(probe_each).bytes_total
    };
    // Each count allocates its landmarks, so the bytes show how much has been counted.
    assert!(allocated(3000) < 20 * allocated(300));
}
