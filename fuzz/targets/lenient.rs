//! Lenient reading, under any chunking and on threads, against strict reading of the cleaned text.

#![no_main]

#[path = "../../crates/jsonreel/tests/parallel/compare.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod compare;
#[path = "../../crates/jsonreel/tests/parallel/lenient.rs"]
mod lenient;

use std::cell::Cell;

use compare::Settings;
use jsonreel::Framing;
use jsonreel_fuzz::{case, generate, oracle};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let framing = Cell::new(Framing::Single);
    let ((settings, read_len), input) = case(
        data,
        |g| {
            let settings = Settings::new(g);
            framing.set(settings.framing);
            (settings, g.pick(&[1, 2, 3, 7, 100]))
        },
        |g| lenient::text(g, framing.get()),
    );
    lenient::check(&input, settings, read_len);
});
