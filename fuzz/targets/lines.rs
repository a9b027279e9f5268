//! A stream that skips bad lines against parsing each line as a document.

#![no_main]

use jsonreel::{Document, Framing, StreamReader};
use jsonreel_fuzz::{Chunking, case, lines, oracle};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let ((options, chunking), input) = case(
        data,
        |g| (g.options().kernel(g.kernel()), Chunking::new(g)),
        |g| lines(g, |g| g.value(2)),
    );
    let options = options.framing(Framing::Lines).skip_bad_lines(true);
    let mut reader = StreamReader::with_options(chunking.read(&input), options);

    for (line, number) in oracle::body(&input).split(|&byte| byte == b'\n').zip(1..) {
        if line.iter().all(|byte| b" \t\r".contains(byte)) {
            continue;
        }
        // The space keeps a byte order mark from being skipped.
        let is_good = Document::parse(&[b" ", line].concat()).is_ok();
        match reader.next_value() {
            Ok(value) => {
                let value = value.expect("a line was lost");
                assert_eq!(value.position().line, number);
                assert_eq!(value.source().as_bytes(), line.trim_ascii());
                oracle::check_copy(value);
                assert!(is_good, "line {number} was delivered");
            }
            Err(error) => {
                let skipped = error.bad_line().unwrap_or_else(|| panic!("stopped by: {error}"));
                assert!(!is_good, "line {number} was skipped: {error}");
                assert_eq!((skipped.number, error.line()), (number, number));
                assert_eq!(skipped.bytes.trim_ascii_end(), line.trim_ascii_end());
            }
        }
    }
    assert!(reader.next_value().unwrap().is_none());
});
