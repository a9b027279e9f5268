//! Files, compression, failing readers and splits.

use std::io::{self, Cursor, Read, Write};

use jsonreel_arrow::{ErrorKind, Input, Sample, Source, decode, decompress, sniff};

use crate::support::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

#[test]
fn files_are_named_in_errors() {
    let directory = tempfile::tempdir().unwrap();
    let [good, bad] = ["good", "bad"].map(|name| directory.path().join(name));
    std::fs::write(&good, gzip("{\"n\":0}")).unwrap();
    assert_eq!(lines(&read(Source::open(&good).unwrap())), numbered_rows(1));
    for path in [&bad, directory.path()] {
        let error = Input::path(path).unwrap_err();
        assert_eq!((error.kind(), error.input()), (ErrorKind::Io, path.to_str()));
    }
    assert_eq!(Source::open(&bad).unwrap_err().input(), bad.to_str());
    std::fs::write(&bad, "\n{\"n\":}").unwrap();
    let error = fault(Source::from_inputs([&good, &bad].map(|path| Input::path(path).unwrap())));
    assert_eq!(
        (error.input(), error.input_index(), error.line()),
        (bad.to_str(), Some(1), Some(2))
    );
}

#[test]
fn every_member_of_compressed_input_is_read_and_redone_on_drift() {
    let text = numbered_rows(500) + "{\"n\":0.5}\n";
    let (front, back) = text.split_at(1001);
    for compress in [gzip, zstd] {
        let stored = [compress(front), compress(back)].concat();
        for threads in [1, 2] {
            let source = file(&stored).sample(Sample::Rows(1)).threads(threads).batch_bytes(99);
            assert_eq!(joined(&read(source)), joined(&read(file(&text))));
        }
        let trickle = Input::pipe(Trickle(Cursor::new(stored), 1));
        assert_eq!(read(Source::new(trickle)).num_rows(), 501);
    }
}

#[test]
fn compressed_input_that_is_cut_short_or_has_a_wrong_checksum_is_refused() {
    let text = numbered_rows(30);
    for (mut stored, checksum_from_end) in [(gzip(&text), 8), (zstd(&text), 4)] {
        for threads in [1, 2] {
            for len in 4..stored.len() {
                let source = file(&stored[..len]).format(stated("n: int64"));
                let error = fault(source.threads(threads).batch_bytes(20));
                assert_eq!(error.kind(), ErrorKind::Compression, "{len}: {error}");
            }
        }
        let at = stored.len() - checksum_from_end;
        stored[at] ^= 1;
        assert_eq!(fault(file(&stored)).kind(), ErrorKind::Compression);
    }
}

#[test]
fn a_failing_reader_is_an_io_error_after_the_rows_before_it() {
    let text = numbered_rows(100);
    let source = |stored: Vec<u8>| {
        let open = move |_| Ok(Box::new(Cursor::new(stored.clone()).chain(Broken)) as _);
        Source::new(Input::reopenable(open)).format(stated("n: int64")).batch_bytes(64)
    };
    for stored in [text.clone().into_bytes(), gzip(&text), zstd(&text)] {
        let (batches, error) = drain(source(stored.clone()).threads(1).batches());
        assert_eq!(write(&stated("n: int64"), &batches).unwrap(), text);
        assert_eq!(drain(source(stored.clone()).threads(3).batches()), (batches, error));
        let kind = fault(source(stored)).io_error().map(io::Error::kind);
        assert_eq!(kind, Some(io::ErrorKind::ConnectionReset));
    }
}

#[test]
fn plain_text_is_recognised_from_one_byte() {
    for first in [b"{", b"[", b"\n"] {
        let mut byte = [0];
        decompress(first.chain(Broken)).unwrap().read_exact(&mut byte).unwrap();
        assert_eq!(&byte, first);
    }
}

#[test]
fn a_filter_sees_decompressed_text() {
    let input = Input::bytes(gzip("{\"n\":0}"))
        .with_filter(|text| Box::new(b"[".chain(text).chain(&b"]"[..])));
    assert_eq!(read(Source::new(input)).format.framing().to_string(), "array");
}

#[test]
fn splits_of_any_size_read_every_line_once() {
    let long = "x".repeat(40);
    let text =
        format!("\u{feff}{{\"s\":\"é\"}}\r\n\r\n\n {{\"s\":\"{long}\"}}\n{{}}\r\n{{\"s\":\"z\"}}");
    let whole = lines(&read(file(&text)));
    let input = Input::bytes(text.clone());
    for size in 1..=text.len() + 1 {
        let parts = (0..text.len() + size).step_by(size);
        let parts = parts.map(|start| input.clone().split(start as u64..(start + size) as u64));
        assert_eq!(lines(&read(Source::from_inputs(parts).batch_bytes(9))), whole, "{size}");
    }
}

#[test]
fn an_error_in_a_split_has_the_whole_texts_offset_and_no_line() {
    let input = Input::bytes("{\"n\":0}\n{\"n\":1}\n{\"n\":true}\n").named("part");
    let error = fault(Source::new(input.split(3..100)).format(stated("n: int64")));
    assert_eq!((error.offset(), error.line()), (Some(21), None));
    assert!(
        error.to_string().starts_with("part: column \"n\" is int64, but found true at byte 21;")
    );
}

#[test]
fn only_plain_lines_can_be_split() {
    let is_splittable = |bytes: &[u8]| Input::bytes(bytes.to_vec()).is_splittable().unwrap();
    assert!(is_splittable(b"{\"n\":0}\n{\"n\":1}") && is_splittable(b""));
    for other in [b"[{\"n\":0}]", &b"{\n\"n\":0}"[..], b"{}{}", &gzip("{}")] {
        assert!(!is_splittable(other));
    }
    for input in [
        Input::bytes(gzip("{}")),
        Input::pipe(io::empty()),
        Input::bytes("{}").with_filter(|text| text),
    ] {
        assert_eq!(fault(Source::new(input.split(1..9))).kind(), ErrorKind::Format);
    }
}

#[test]
fn skippable_zstd_frames_and_empty_members_hold_no_text() {
    let skippable = |first: u8| vec![first, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, b'x', b'y'];
    let (front, back) = ("{\"n\":0}\n{\"n", "\":1}\n");
    for stored in [
        [skippable(0x50), zstd(front), skippable(0x5b), zstd(back), skippable(0x5e)],
        [skippable(0x5f), zstd(""), zstd(front), zstd(""), zstd(back)],
        [gzip(""), gzip(front), gzip(""), gzip(back), gzip("")],
    ] {
        assert_eq!(lines(&read(file(stored.concat()))), numbered_rows(2));
    }
}

#[test]
fn a_cut_off_member_or_stray_bytes_after_a_whole_member_are_refused() {
    for compress in [gzip, zstd] {
        let member = compress("{\"n\":0}\n");
        let cut_off = (1..member.len()).map(|len| &member[..len]);
        for tail in cut_off.chain([&b"\nx"[..], b"{\"n\":1}\n{\"n\":2}\n", b"\0\0\0\0x"]) {
            assert_eq!(fault(file([&member, tail].concat())).kind(), ErrorKind::Compression);
        }
    }
}

#[test]
fn a_reader_that_claims_more_than_its_buffer_is_an_io_error() {
    struct Liar;
    impl Read for Liar {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            Ok(buffer.len() + 1)
        }
    }
    let liar = || Cursor::new(numbered_rows(1000)).chain(Liar);
    let file = Input::reopenable(move |_| Ok(Box::new(liar())));
    let filtered = Input::bytes("{}").with_filter(move |_| Box::new(liar()));
    for input in [Input::pipe(liar()), file.clone().split(3..99_999), file, filtered] {
        assert_eq!(fault(Source::new(input).threads(2)).kind(), ErrorKind::Io);
    }
    assert_eq!(sniff(Liar, Sample::All).err().unwrap().kind(), ErrorKind::Io);
    assert_eq!(decode(Liar, &stated("n: int64")).next_batch().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_pipe_that_would_block_is_an_error_and_not_the_end() {
    struct Slow;
    impl Read for Slow {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::WouldBlock.into())
        }
    }
    let error = fault(Source::new(Input::pipe(b"{\"n\":0}\n".chain(Slow))));
    assert_eq!(error.io_error().map(io::Error::kind), Some(io::ErrorKind::WouldBlock));
}

#[test]
fn utf16_is_read_and_another_compression_is_named() {
    let utf16: Vec<u8> =
        "\u{feff}{\"n\":0}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(lines(&read(file(utf16))), numbered_rows(1));
    let error = fault(file(b"PK\x03\x04\x14\0"));
    assert!(error.kind() == ErrorKind::Compression && error.to_string().contains("unzip -p"));
}
