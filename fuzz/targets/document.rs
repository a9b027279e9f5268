//! Documents, and writing them, against serde_json and the standard library.

#![no_main]

use jsonreel::Document;
use jsonreel_fuzz::{case, oracle};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (options, input) = case(data, |g| g.options().kernel(g.kernel()), |g| g.document());
    let document = match Document::parse_with(&input, options) {
        Ok(document) => document,
        Err(error) => return oracle::check_refused(&input, &error),
    };
    oracle::check_accepted(&input, document.root());

    let (minified, pretty) = (document.to_string(), format!("{document:#}"));
    assert_eq!(pretty.parse::<Document>().unwrap().to_string(), minified);
    let value = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    assert_eq!(value(&minified), value(document.root().source()));
});
