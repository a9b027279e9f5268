//! Queries, through the public API.

#[path = "../support/mod.rs"]
mod support;

mod compare;
mod language;
mod streams;
mod suite;
#[path = "../parallel/compare.rs"]
#[expect(dead_code, reason = "the tests of threads use more of it")]
mod threads;

use jsonreel::{Document, Query};
use support::generate;

/// The text of each match.
#[track_caller]
fn find(query: &str, json: &str) -> Vec<String> {
    let (query, document) = (Query::parse(query).unwrap(), Document::parse(json).unwrap());
    query.matches(document.root()).map(|found| found.unwrap().source().into()).collect()
}
