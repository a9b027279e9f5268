//! Threads share the work, and change nothing.

use std::collections::HashSet;
use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use arrow_array::{ArrayRef, DictionaryArray, Float64Array, Int32Array, RecordBatch, StringArray};
use jsonreel_arrow::{Encoder, Error, Framing, Input, Sample, Source, decode};

use crate::support::*;

/// The same rows in each framing.
fn layouts(rows: usize) -> [(Framing, String); 4] {
    let lines = numbered_rows(rows);
    let array = format!("[{}]", lines.trim_end().replace('\n', ","));
    let wrapped = format!(r#"{{"before":[{{}}],"rows":{array},"after":[{{}}]}}"#);
    let joined = lines.replace('\n', "");
    [("lines", lines), ("array", array), ("/rows", wrapped), ("concatenated", joined)]
        .map(|(framing, text)| (framing.parse().unwrap(), text))
}

#[test]
fn every_framing_uses_the_threads_from_a_file_or_a_pipe() {
    for (framing, text) in layouts(3000) {
        for source in [file(&text), pipe(&text)] {
            let seen = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
            let (threads, caller) = (seen.clone(), thread::current().id());
            let note = move |row: jsonreel::Cursor, _: &_, count: &mut usize| {
                *count += 1;
                threads.0.lock().unwrap().insert(thread::current().id());
                threads.1.notify_all();
                // On a busy machine, the caller could otherwise finish before another thread runs.
                if row.source().ends_with("00}") && thread::current().id() == caller {
                    let (seen, wait) = (threads.0.lock().unwrap(), Duration::from_millis(200));
                    drop(threads.1.wait_timeout_while(seen, wait, |seen| seen.len() < 2));
                }
            };
            let (source, mut rows) = (source.framing(framing.clone()).batch_bytes(1000), 0);
            let take = |count| {
                rows += count;
                Ok::<_, Error>(())
            };
            source.threads(2).fold_rows(note, take).unwrap();
            assert_eq!((rows, seen.0.lock().unwrap().len()), (3000, 2), "{framing}");
        }
    }
}

#[test]
fn a_panic_reaches_the_caller_and_ends_the_threads() {
    let held = Arc::new(());
    let share = held.clone();
    let fold = move |row: jsonreel::Cursor, _: &_, _: &mut ()| {
        assert!(Arc::strong_count(&share) > 0 && row.source() != r#"{"n":900}"#);
    };
    let source = file(numbered_rows(2000)).threads(3).batch_bytes(100);
    assert!(catch_unwind(AssertUnwindSafe(|| source.fold_rows(fold, Ok::<_, Error>))).is_err());
    assert_eq!(Arc::strong_count(&held), 1);
}

#[test]
fn two_rows_on_one_line_are_noticed_wherever_the_pieces_end() {
    let text = numbered_rows(40).replace("30}\n", "30} ");
    for batch_bytes in 1..40 {
        let framing = |text: &str| {
            let mut source = file(text).threads(2).batch_bytes(batch_bytes).sample(Sample::All);
            source.sniff().unwrap().framing().clone()
        };
        assert_eq!(framing(&text), Framing::Concatenated, "{batch_bytes}");
        assert_eq!(framing(&numbered_rows(40)), Framing::Lines, "{batch_bytes}");
    }
}

#[test]
fn a_fault_after_a_full_batch_keeps_its_place() {
    let columns: Vec<_> = (0..3000).map(|n| format!("c{n}: int8")).collect();
    let format = stated(&columns.join(", ")).with_framing(Framing::Concatenated);
    for fault in [r#" {"c1": 300}"#, " {\n\"c1\": 300}", " 7", " {oops"] {
        let text = "{}\n".repeat(7900) + fault;
        let [single, threaded] = [1, 2].map(|threads| {
            let source = file(&text).format(format.clone()).batch_bytes(12_000);
            let (batches, error) = drain(source.threads(threads).batches());
            (batches.iter().map(RecordBatch::num_rows).collect::<Vec<_>>(), error.unwrap())
        });
        assert!(single.0.len() > 2 && single.0.iter().sum::<usize>() == 7900, "{single:?}");
        assert_eq!(single, threaded);
    }
}

#[test]
fn rows_around_a_very_long_one_make_the_same_batches() {
    let long = format!("{{\"n\":7,\"s\":\"{}\"}}\n", "x".repeat(5 << 20));
    let text = [numbered_rows(9000), long, numbered_rows(30_000)].concat();
    let format = stated("n: int64");
    let plain: Result<Vec<_>, _> = decode(text.as_bytes(), &format).batch_bytes(20_000).collect();
    let threaded = read(file(&text).format(format).batch_bytes(20_000).threads(3));
    assert_eq!(threaded.num_rows(), 39_001);
    assert!(threaded.batches == plain.unwrap());
}

#[test]
fn a_limit_on_a_pipe_waits_for_no_further_text() {
    struct Stalled;
    impl Read for Stalled {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("this read would wait for ever")
        }
    }
    let source = Source::new(Input::pipe(Cursor::new(numbered_rows(500)).chain(Stalled)));
    assert_eq!(read(source.threads(2).batch_bytes(64).limit(500)).num_rows(), 500);
}

/// The text that is written, and the error.
fn spelled(batches: &[Result<RecordBatch, Error>], threads: usize) -> (Vec<u8>, Option<String>) {
    let schema = batches[0].as_ref().unwrap().schema();
    let framing = "/rows".parse().unwrap();
    let mut encoder = Encoder::new(Vec::new(), framing, &schema).unwrap().threads(threads);
    let error = encoder.write_all(batches.to_vec()).err().map(|error| error.to_string());
    (encoder.finish().unwrap(), error)
}

#[test]
fn writing_gives_the_same_text_and_error_on_any_number_of_threads() {
    let batch = |array: ArrayRef| Ok(RecordBatch::try_from_iter([("v", array)]).unwrap());
    let floats = |len: u32, nan: u32| {
        let value = |n| if n == nan { f64::NAN } else { f64::from(n) };
        batch(Arc::new(Float64Array::from_iter_values((0..len).map(value))))
    };
    let long = Arc::new(StringArray::from(vec!["x".repeat(100_000)]));
    let long = batch(Arc::new(DictionaryArray::new(Int32Array::from(vec![0; 50]), long)));
    let cases = [
        (vec![floats(0, 1), floats(9000, 9000), floats(1, 1), floats(3000, 3000)], 12_001, None),
        (vec![floats(10, 10), floats(9000, 7000), floats(5, 5)], 7010, Some("in row 7011")),
        (vec![floats(4000, 4000), Err(io::Error::other("gone").into())], 4000, Some("gone")),
        (vec![floats(4000, 4000), long.clone()], 4000, Some("the format has")),
        (vec![long.clone(), long], 100, None),
    ];
    for (batches, rows, message) in cases {
        let (text, error) = spelled(&batches, 1);
        assert_eq!(text.iter().filter(|&&byte| byte == b'\n').count(), rows + 2);
        assert_eq!(error.is_some(), message.is_some());
        assert!(error.iter().zip(message).all(|(error, message)| error.contains(message)));
        assert!(
            [2, 7]
                .iter()
                .all(|&threads| spelled(&batches, threads) == (text.clone(), error.clone()))
        );
    }
}

#[test]
fn a_table_whose_batches_share_memory_equals_the_streamed_one() {
    let row = |n: usize| match n % 3 {
        0 => format!("{{\"n\":{n},\"s\":\"{}\",\"l\":[true,null]}}\n", "é".repeat(n % 3001)),
        1 => format!("{{\"l\":[],\"d\":{n}.5}}\n"),
        _ => format!("{{\"s\":\"{n}\",\"n\":null}}\n"),
    };
    let text: String = (0..15_000).map(row).collect();
    let source = || file(&text).column_type("d", ty("decimal(9,1)")).batch_bytes(300_000);
    let (streamed, error) = drain(source().batches());
    assert!(text.len() > 12 << 20 && error.is_none());
    assert!([1, 2].iter().all(|&threads| read(source().threads(threads)).batches == streamed));
}
