//! What the calls promise besides equal results.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::task::Poll;
use std::thread;

use jsonreel::parallel::{self, Fold, Records};
use jsonreel::write::Style;
use jsonreel::{Cursor, ErrorKind, Framing, Options, Parser, PushParser, Result, StreamReader};

use crate::compare::THREADS;

fn lines(threads: usize) -> Options {
    Options::new().framing(Framing::Lines).threads(threads).piece_len(50)
}

fn numbered_lines(count: u32) -> String {
    (0..count).map(|n| format!("{{\"n\":{n}}}\n")).collect()
}

fn number(record: Cursor<'_>) -> Result<u32> {
    record.get("n")?.as_u32()
}

#[test]
fn a_closure_sees_each_record_once_and_nothing_else() {
    let record = |n| format!(r#"{{"n":{n},"inner":[{{"n":-1}},{{"n":-1}}],"s":"}},{{"}},"#);
    let text = format!("[{} oops, {}0]", String::from_iter((0..300).map(record)), record(999));
    let seen = Mutex::new(Vec::new());
    thread::scope(|scope| {
        let records = Records::new(text.as_bytes(), Options::new().threads(7)).at("");
        let note = |record: Cursor<'_>| {
            seen.lock().unwrap().push(number(record).unwrap());
            Ok(())
        };
        let last = records.piece_len(333).scoped(scope).map(note).last().unwrap();
        assert_eq!(last.unwrap_err().kind(), ErrorKind::Syntax);
    });
    let mut seen = seen.into_inner().unwrap();
    seen.sort();
    assert_eq!(seen, Vec::from_iter(0..300));
}

#[test]
fn a_panic_in_a_closure_reaches_the_caller_wherever_it_is() {
    let text = numbered_lines(100);
    for bad in 20..40 {
        let check = move |record: Cursor<'_>| {
            assert!(number(record)? != bad, "bad record");
            Ok(())
        };
        let count = || Records::new(text.as_bytes(), lines(3)).map(check).count();
        assert_eq!(catch_unwind(count).unwrap_err().downcast_ref(), Some(&"bad record"));
    }
}

#[test]
fn reading_ahead_is_bounded() {
    let text = numbered_lines(10_000);
    let mut rest = text.as_bytes();
    let taken = Records::new(&mut rest, lines(3)).map(|record| Ok(record.span().end)).nth(999);
    let ahead = (text.len() - rest.len()) as u64 - taken.unwrap().unwrap();
    assert!(ahead <= 8 * 50, "{ahead}");
}

#[cfg(feature = "serde")]
#[test]
fn a_record_of_the_wrong_type_is_one_error_with_its_true_line() {
    let text = "[1]\n".repeat(100) + "[true]\n[2]\n";
    let rows: Vec<Result<(u8,)>> = Records::new(text.as_bytes(), lines(2)).typed().collect();
    let error = rows[100].as_ref().unwrap_err();
    assert_eq!((error.line(), error.column(), rows[101].clone().unwrap()), (101, 2, (2,)));
}

#[derive(Clone)]
struct Count(u32);

impl Fold for Count {
    type Output = u32;

    fn record(&mut self, _: Result<Cursor<'_>>) {
        self.0 += 1;
    }

    fn end_piece(&mut self) -> u32 {
        std::mem::take(&mut self.0)
    }
}

fn drive<T>(
    (parser, source): &mut (PushParser, &[u8]),
    mut call: impl FnMut(&mut PushParser) -> Result<Poll<T>>,
) -> Result<T> {
    loop {
        if let Poll::Ready(value) = call(parser)? {
            return Ok(value);
        }
        match source.read(parser.spare_capacity())? {
            0 => parser.end_input(),
            count => parser.commit(count),
        }
    }
}

#[test]
fn a_parser_is_handed_back_before_each_large_record_and_after_the_array() {
    let group = "[1,2],".repeat(200) + &format!("[{}0],", "0,".repeat(100_000));
    let text = format!("{{\"rows\":[{}0],\n\"rows\":0}}", group.repeat(3));
    for threads in THREADS {
        let mut parts = (PushParser::new(), text.as_bytes());
        drive(&mut parts, |parser| parser.seek("/rows")).unwrap();
        drive(&mut parts, |parser| Ok(parser.next_event()?.map(drop))).unwrap();
        let (mut small, mut large) = (0, 0);
        loop {
            let records = Records::resume(parts.0, parts.1, threads);
            let mut counts = records.piece_len(100).stop_before(1000).fold(Count(0));
            small += counts.by_ref().sum::<Result<u32>>().unwrap();
            let is_at_large = counts.is_stopped_early();
            parts = counts.into_parts();
            if !is_at_large {
                break;
            }
            large += drive(&mut parts, PushParser::skip_value).unwrap().map_or(0, |()| 1);
        }
        let repeat = drive(&mut parts, PushParser::finish).unwrap_err();
        assert_eq!((small, large, repeat.line(), repeat.kind()), (601, 3, 2, ErrorKind::Data));
    }
}

#[test]
fn stop_at_large_stops_at_each_large_record_however_far_it_has_read() {
    let group = "[1,2] ".repeat(2000) + &format!("[{}0] ", "0,".repeat(600));
    let text = group.repeat(3) + &format!("\"{}\" 7", "x".repeat(998));
    for (threads, piece_len) in [(1, 100), (2, 100), (7, 700), (2, 5000)] {
        let options = Options::new().framing(Framing::Multiple).max_value_len(1000);
        let (mut parts, mut stops) = ((PushParser::with_options(options), text.as_bytes()), vec![]);
        while stops.last().is_none_or(|(_, large): &(u32, Option<_>)| large.is_some()) {
            let records = Records::resume(parts.0, parts.1, threads).piece_len(piece_len);
            let mut counts = records.stop_at_large().fold(Count(0));
            stops.push((counts.by_ref().sum::<Result<u32>>().unwrap(), counts.large()));
            parts = counts.into_parts();
            drive(&mut parts, PushParser::skip_value).unwrap();
        }
        let stop = (2000, Some(jsonreel::Kind::Array));
        assert_eq!(stops, [stop, stop, stop, (2, None)], "{threads} {piece_len}");
    }
}

/// Gives `text`, says that it would now wait, and notes what has been written when it is read next.
struct Live<'a> {
    text: &'a [u8],
    has_warned: bool,
    out: &'a RefCell<Vec<u8>>,
    written_before_waiting: usize,
}

impl Read for Live<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        if self.text.is_empty() && !std::mem::replace(&mut self.has_warned, true) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.written_before_waiting = self.out.borrow().len();
        self.text.read(space)
    }
}

struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_interrupted_read_delivers_all_that_has_arrived() {
    for (count, threads) in [(1, 1), (1, 3), (100, 1), (100, 3)] {
        let (text, out) = (numbered_lines(count), &RefCell::default());
        let mut live =
            Live { text: text.as_bytes(), has_warned: false, out, written_before_waiting: 0 };
        parallel::format(&mut live, lines(threads), Style::MINIFIED, Shared(out)).unwrap();
        assert_eq!(live.written_before_waiting, text.len());
    }
}

/// Keeps the length of the longest write, and of all.
#[derive(Default)]
struct Lengths(usize, usize);

impl Write for Lengths {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        *self = Lengths(self.0.max(text.len()), self.1 + text.len());
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn indentation_does_not_multiply_memory() {
    let text = "[".repeat(1000) + &"0,".repeat(60_000) + "0" + &"]".repeat(1000);
    let [one, two] = [1, 2].map(|threads| {
        let (options, mut lengths) = (Options::new().threads(threads), Lengths::default());
        parallel::format(text.as_bytes(), options.piece_len(40_000), Style::PRETTY, &mut lengths)
            .unwrap();
        assert!(lengths.0 < 10 << 20 && lengths.1 > 100 << 20);
        lengths.1
    });
    assert_eq!(one, two);
}

#[test]
fn a_long_string_is_written_as_it_comes() {
    let text = format!(r#"[1,{{"{0}":"{0}"}},2]"#, r#"é,\",\n"#.repeat(40_000));
    for threads in THREADS {
        let (options, mut out) = (Options::new().threads(threads).piece_len(9999), Vec::new());
        parallel::format(text.as_bytes(), options, Style::MINIFIED, &mut out).unwrap();
        assert!(out.strip_suffix(b"\n") == Some(text.as_bytes()));
    }
}

#[test]
fn a_parser_with_threads_is_reused_and_validates() {
    let mut parser = Parser::with_options(Options::new().threads(3).piece_len(16).batch_size(64));
    for count in [100, 300, 1] {
        let text = format!("[{}0]", r#""a\n","#.repeat(count));
        assert_eq!(parser.parse(&text).unwrap().to_string(), text);
        let cut = &text[..text.len() - 1];
        assert_eq!(parser.parse(cut).unwrap_err().offset(), cut.len() as u64);
        assert_eq!(parser.validate(cut).unwrap_err().offset(), cut.len() as u64);
    }
}

#[test]
fn an_option_that_would_do_nothing_is_refused() {
    let (input, threads) = (&b"[]"[..], Options::new().threads(2));
    let errors = [
        StreamReader::with_options(input, threads).finish(),
        parallel::validate(input, lines(2).skip_bad_lines(true)),
        #[cfg(feature = "serde")]
        Parser::with_options(threads).from_reader::<_, Vec<u8>>(input).map(drop),
    ];
    assert!(errors.into_iter().all(|error| error.unwrap_err().kind() == ErrorKind::Misuse));
}

#[test]
fn a_pointer_to_what_is_no_array_is_an_error_at_that_value() {
    let records = Records::new(&b"{\"rows\":\n 5}"[..], Options::new()).at("/rows");
    let error = records.map(number).next().unwrap().unwrap_err();
    assert_eq!((error.kind(), error.line(), error.column()), (ErrorKind::WrongType, 2, 2));
}

#[test]
fn where_a_large_record_stops_the_reading_does_not_depend_on_the_threads() {
    let text = format!("{}\"{}\"\n1\n", numbered_lines(20_000), "x".repeat(150_000));
    for bytes in [100_000, 120_000, 140_000] {
        let [one, two] = [1, 2].map(|threads| {
            let records = Records::new(text.as_bytes(), lines(threads)).piece_len(70_000);
            records.stop_before(bytes).fold(Count(0)).sum::<Result<u32>>().unwrap()
        });
        assert_eq!(one, two);
    }
}

#[test]
fn a_resumed_parser_first_finishes_its_skip() {
    let text = format!("[[{}1],7,8]", "1,".repeat(2000));
    for threads in THREADS {
        let mut parser = PushParser::new();
        parser.feed(&text.as_bytes()[..10]);
        assert!(parser.enter_array().unwrap().is_ready());
        assert!(parser.skip_value().unwrap().is_pending());
        let records = Records::resume(parser, &text.as_bytes()[10..], threads).piece_len(100);
        assert_eq!(Result::from_iter(records.map(|record| record.as_u32())).ok(), Some(vec![7, 8]));
    }
}

#[test]
fn a_call_in_a_destructor_during_a_panic_reads_all() {
    struct Validates<'a>(&'a Mutex<Option<u64>>);
    impl Drop for Validates<'_> {
        fn drop(&mut self) {
            let text = format!("[{}oops]", "1,".repeat(2000));
            let outcome =
                parallel::validate(text.as_bytes(), Options::new().threads(2).piece_len(100));
            *self.0.lock().unwrap() = outcome.err().map(|error| error.offset());
        }
    }
    let offset = Mutex::new(None);
    let unwind = || {
        let _validates = Validates(&offset);
        panic!("on purpose")
    };
    assert!(catch_unwind(unwind).is_err());
    assert_eq!(offset.into_inner().unwrap(), Some(4001));
}
