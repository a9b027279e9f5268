//! The matches of a stream, however it is fed, against those of cursors; and any text as a query.

#![no_main]

#[path = "../../crates/jsonreel/tests/query/compare.rs"]
mod compare;

use std::cell::Cell;

use compare::Settings;
use jsonreel::{Framing, Query};
use jsonreel_fuzz::{case, generate};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let framing = Cell::new(Framing::Single);
    let settings = |g: &mut generate::Generator| {
        let mut settings = Settings::new(g);
        framing.set(settings.framing);
        if g.one_in(4) {
            let text = g.mutated(|g| compare::query(g).to_string());
            settings.queries.extend(Query::parse(&String::from_utf8_lossy(&text)));
        }
        settings
    };
    let (settings, input) = case(data, settings, |g| compare::text(g, framing.get()));
    compare::stream_with_cursors(&input, &settings);
});
