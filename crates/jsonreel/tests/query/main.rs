//! Queries, through the public API.

#[path = "../support/mod.rs"]
mod support;

mod language;
mod suite;

use jsonreel::{Document, Query};

/// The text of each match.
#[track_caller]
fn find(query: &str, json: &str) -> Vec<String> {
    let (query, document) = (Query::parse(query).unwrap(), Document::parse(json).unwrap());
    query.matches(document.root()).map(|found| found.unwrap().source().into()).collect()
}
