//! Framings, batches, limits and progress.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use jsonreel_arrow::{ErrorKind, Framing, Input, Remedy, Sample, Source, decode};

use crate::support::*;

fn framed(framing: &str, text: &str) -> Source {
    file(text).format(stated("n: int64").with_framing(framing.parse().unwrap()))
}

#[test]
fn every_framing_gives_the_same_rows() {
    for (framing, text) in [
        ("lines", "\u{feff}{\"n\":0}\r\n\r\n{\"n\":1}"),
        ("array", " [{\"n\":0},\n{\"n\":1}] \n"),
        ("concatenated", "{\n\"n\":0\n}{\"n\":1}"),
        ("/data", r#"{"x":{"data":1},"data":[{"n":0},{"n":1}],"y":[{"data":1}]}"#),
        ("/a~1b/1", r#"{"a/b":[0,[{"n":0},{"n":1}],2]}"#),
    ] {
        assert_eq!(lines(&read(framed(framing, text))), numbered_rows(2), "{framing}");
        let sniffed = read(pipe(text).framing(framing.parse().unwrap()));
        assert_eq!(lines(&sniffed), numbered_rows(2), "{framing}");
    }
    let detected = framed("lines", "[{\"n\":0}]").detect_framing();
    assert_eq!(lines(&read(detected)), numbered_rows(1));
}

#[test]
fn a_text_that_breaks_its_framing_is_refused() {
    for (framing, text, kind, offset) in [
        ("lines", "{\"n\":0}{\"n\":1}", ErrorKind::Syntax, 7),
        ("lines", "[{\"n\":0}]", ErrorKind::Type, 0),
        ("array", "", ErrorKind::Syntax, 0),
        ("array", " {\"n\":0}", ErrorKind::Type, 1),
        ("array", "[{\"n\":0}] 1", ErrorKind::Type, 10),
        ("array", "[{\"n\":0},", ErrorKind::Syntax, 9),
        ("/data", "{\"data\":7}", ErrorKind::Type, 8),
        ("/data", "{\"rows\":[]}", ErrorKind::NoRows, 11),
        ("/data", "{\"data\":[],\"x\":[,]}", ErrorKind::Syntax, 16),
        ("/data", "{\"data\":[],\"data\":[{}]}", ErrorKind::DuplicateKey, 11),
        ("/a/b", "{\"a\":{\"b\":[]},\"a\":{}}", ErrorKind::DuplicateKey, 14),
    ] {
        let error = fault(framed(framing, text));
        assert_eq!((error.kind(), error.offset()), (kind, Some(offset)), "{text}: {error}");
    }
}

#[test]
fn empty_lines_and_an_empty_array_have_no_rows() {
    for (framing, text) in
        [("lines", ""), ("lines", "\n \n"), ("concatenated", ""), ("array", "[]")]
    {
        assert_eq!(read(framed(framing, text)).batches, []);
    }
}

#[test]
fn a_cut_off_line_is_pointed_at() {
    let text = "{\"n\":0}\n{\"n\":1\n{\"n\":2}\n";
    assert_eq!(fault(framed("lines", text)).line(), Some(2));
    let sniffed = fault(file(text));
    assert_eq!(
        (sniffed.line(), sniffed.hint()),
        (
            Some(3),
            Some("check that the line before is complete; bad lines can be set aside as rejects")
        )
    );
}

#[test]
fn batches_cover_about_a_mebibyte() {
    let row = format!("{{\"s\":\"{}\"}}\n", "x".repeat(1015));
    let table = read(file(row.repeat(2100)));
    assert_eq!(
        table.batches.iter().map(RecordBatch::num_rows).collect::<Vec<_>>(),
        [1024, 1024, 52]
    );
}

#[test]
fn an_endless_array_yields_rows() {
    let rows = io::Cursor::new("{\"n\":1},".repeat(1000));
    let endless = b"[".chain(rows).chain(io::repeat(b' '));
    let format = stated("n: int64").with_framing(Framing::Array);
    assert_eq!(decode(endless, &format).batch_bytes(80).next().unwrap().unwrap().num_rows(), 10);
}

#[test]
fn sparse_rows_of_thousands_of_columns_make_batches_of_bounded_size() {
    let text: String = (0..6000).map(|n| format!("{{\"c{}\":1}}\n", n % 3000)).collect();
    let sizes = |threads| {
        let batches = file(&text).threads(threads).batch_bytes(40_000).batches().unwrap();
        batches.map(|batch| batch.unwrap().num_rows()).collect::<Vec<_>>()
    };
    let rows = sizes(1);
    assert!(rows.iter().all(|rows| rows * 3000 < 5 << 20), "{rows:?}");
    assert_eq!((rows.iter().sum::<usize>(), &rows), (6000, &sizes(2)));
}

#[test]
fn a_limit_stops_before_a_later_fault_on_any_number_of_threads() {
    let text = numbered_rows(60_000) + "oops";
    for (limit, threads) in [(0, 1), (3, 2), (55_555, 3), (60_000, 1), (60_000, 2)] {
        let source = framed("lines", &text).limit(limit).threads(threads).batch_bytes(50_000);
        assert!(lines(&read(source)) == numbered_rows(limit as usize));
    }
}

#[test]
fn progress_reaches_the_total_and_can_interrupt() {
    let text = numbered_rows(5000);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let list = seen.clone();
    read(file(&text).batch_bytes(4000).on_progress(move |progress| {
        list.lock().unwrap().push((progress.sniffing, progress.bytes, progress.total));
        ControlFlow::Continue(())
    }));
    let (seen, size) = (seen.lock().unwrap(), text.len() as u64);
    assert!(seen[0].0 && seen.len() > 10);
    assert_eq!(seen.last(), Some(&(false, size, Some(size))));

    let blank = Source::new(Input::pipe(io::repeat(b'\n'))).sample(Sample::All);
    for source in [blank, framed("lines", &text).threads(2).batch_bytes(100)] {
        let error = fault(source.on_progress(|_| ControlFlow::Break(())));
        assert_eq!(error.kind(), ErrorKind::Interrupted);
    }
}

#[test]
fn a_skipped_row_leaves_nothing_in_any_column() {
    let good = "{\"s\":\"a\",\"l\":[{\"x\":1}],\"m\":{\"k\":1}}\n";
    let bad = "{\"s\":\"b\",\"l\":[{\"x\":2},{\"x\":300}]}\n{\"m\":{\"j\":2,\"k\":[]}}\n";
    let format = stated("s: dictionary, l: list<struct<x: int8>>, m: map<int8>");
    let (source, rejects) = skipping(file([bad, good, bad, good, bad].concat()).format(format));
    assert_eq!(lines(&read(source)), good.repeat(2));
    let text = |error: &jsonreel_arrow::Error| [error.bad_line().unwrap(), b"\n"].concat();
    assert_eq!(
        rejects.lock().unwrap().iter().flat_map(text).collect::<Vec<_>>(),
        bad.repeat(3).as_bytes()
    );
}

#[test]
fn skipping_bad_lines_leaves_other_framings_strict() {
    for text in ["[{\"n\":0},\n1,\n{\"n\":1}]", "{\n\"n\":0\n}\noops"] {
        let (source, rejects) = skipping(pipe(text));
        assert_eq!(fault(source).bad_line(), None);
        assert!(rejects.lock().unwrap().is_empty());
    }
}

#[test]
fn a_bad_line_that_cannot_be_reported_stops_the_read() {
    let source = file("{\"n\":0}\noops").skip_bad_lines(|_| Err(io::ErrorKind::StorageFull.into()));
    assert_eq!(fault(source).io_error().map(io::Error::kind), Some(io::ErrorKind::StorageFull));
}

#[test]
fn stray_bytes_at_the_edge_of_a_batch_are_refused_on_any_number_of_threads() {
    for stray in ["\u{feff}{\"n\":1}\n", "{\"n\":1}\x0c\n", "{\"n\":1} 1\n", "{\"n\":1} \"\n"] {
        let text = numbered_rows(3) + stray + &numbered_rows(9);
        for skip in [false, true] {
            for detect in [false, true] {
                let [single, threaded] = [1, 3].map(|threads| {
                    let source = framed("lines", &text).threads(threads).batch_bytes(1);
                    let source = if detect { source.detect_framing() } else { source };
                    let (source, rejects) =
                        if skip { skipping(source) } else { (source, Rejects::default()) };
                    let (batches, error) = drain(source.batches());
                    let rejects = rejects.lock().unwrap().len();
                    assert_eq!((error.is_some(), rejects), (!skip, skip.into()), "{stray:?}");
                    (batches, error)
                });
                assert_eq!(single, threaded, "{stray:?}");
            }
        }
    }
}

#[test]
fn batches_that_lack_a_column_share_its_nulls() {
    let first = r#"{"n":1,"s":"x","l":[{"b":true}],"o":{"d":0.5}}"#;
    let text = format!("{first}\n{}{first}\n{{}}\n", "{}\n".repeat(1000));
    let table = read(file(&text).threads(1).batch_bytes(300));
    let nulls = r#"{"n":null,"s":null,"l":null,"o":null}"#;
    assert_eq!(lines(&table), text.replace("{}", nulls));
    let memory = |batch: usize| table.batches[batch].column(0).to_data().buffers()[0].as_ptr();
    assert_eq!(memory(2), memory(7));
}

#[test]
fn a_map_of_sparse_structs_that_would_not_fit_in_memory_is_refused() {
    let fields: Vec<_> = (0..5000).map(|n| format!("k{n}: int64")).collect();
    let entries: Vec<_> = (0..54_000).map(|n| format!("\"{n}\":{{}}")).collect();
    let format = stated(&format!("m: map<struct<{}>>", fields.join(",")));
    let error = fault(file(format!("{{\"m\":{{{}}}}}", entries.join(","))).format(format));
    assert_eq!((error.kind(), error.path()), (ErrorKind::Limit, Some("m")));
}

#[test]
fn a_bad_first_row_does_not_turn_an_array_or_a_document_into_lines() {
    let rest = "{\"n\":1},\n{\"n\":2}\n";
    for (start, end) in [
        ("[\n{oops},\n", "]"),
        ("\u{feff}\r\n[ {oops},\r\n", "]"),
        ("[[7],\n", "]"),
        ("{\n\"rows\": [\n{oops},\n", "]}"),
        ("{\"rows\": [\n{oops},\n", "]}"),
    ] {
        let (source, rejects) = skipping(file([start, rest, end].concat()));
        assert_eq!((fault(source).bad_line(), rejects.lock().unwrap().len()), (None, 0), "{start}");
    }
    for first in ["[INFO] ready\n", "[1, 2]\n", "{\"n\":\n"] {
        assert_eq!(
            lines(&read(skipping(pipe(first.to_owned() + "{\"n\":0}")).0)),
            numbered_rows(1)
        );
    }
}

#[test]
fn when_every_line_is_bad_each_is_reported() {
    for source in [file("a\nb\n7\n"), pipe("a\nb\n7\n")] {
        let (source, rejects) = skipping(source);
        let error = fault(source);
        assert_eq!((error.kind(), error.remedies()), (ErrorKind::NoRows, &[][..]));
        assert_eq!(rejects.lock().unwrap().len(), 3);
    }
}

#[test]
fn skipping_bad_lines_in_a_framing_without_lines_is_refused() {
    assert_eq!(fault(skipping(framed("array", "[]")).0).kind(), ErrorKind::Format);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "parses 150 MB, which needs an optimised build")]
fn an_endless_row_of_small_values_is_refused_long_before_a_gibibyte() {
    let text = format!("{{\"a\":[{}", "0,".repeat(80 << 20));
    let error = fault(file(text));
    assert_eq!((error.kind(), error.remedies()), (ErrorKind::Limit, &[Remedy::PointToRows][..]));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "parses 90 MB several times")]
fn the_limit_on_a_rows_values_is_the_same_on_any_number_of_threads() {
    let (uncounted, most) = (16 << 20, 1 << 26);
    for (commas, is_refused) in [(most, false), (most + 1, true)] {
        let row = format!("{{\"s\":\"{}{}\"}}\n", " ".repeat(uncounted), ",".repeat(commas));
        let text = numbered_rows(3_000_000) + &row;
        for threads in [1, 16] {
            let source = file(&text).format(stated("n: int64")).batch_bytes(8 << 20);
            let kind = source.threads(threads).read_table().err().map(|error| error.kind());
            assert_eq!(kind, is_refused.then_some(ErrorKind::Limit));
        }
    }
}
