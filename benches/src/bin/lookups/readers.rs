//! Each library's way to answer the queries of a text.

use std::hint::black_box;

use anyhow::Result;
use jsonreel::{Cursor, Document, Parser, Value};
use jsonreel_benches::Text;

use crate::Parsing;

/// Gives the answer, or `None` if the text is refused.
pub type Way<'a> = Box<dyn FnMut() -> Option<u64> + 'a>;

/// Which of jsonreel's reads are used: those that explain a failure, or those that do not.
#[derive(Clone, Copy)]
pub enum Failures {
    Errors,
    Options,
}

/// jsonreel, serde_json and, if it is installed, simdjson.
pub fn ways(text: &Text, parsing: Parsing, failures: Failures) -> Result<Vec<Way<'_>>> {
    let sum = match failures {
        Failures::Errors => sum_with_errors,
        Failures::Options => sum_with_options,
    };
    let both: [Way; 2] = if parsing == Parsing::Before {
        let (document, tree) = (Document::parse(text)?, serde_json::from_slice(text)?);
        [
            Box::new(move || sum(black_box(document.root()))),
            Box::new(move || sum_of_tree(black_box(&tree))),
        ]
    } else {
        let mut parser = Parser::new();
        [
            Box::new(move || sum(parser.parse(text).ok()?.root())),
            Box::new(move || sum_of_tree(&serde_json::from_slice(text).ok()?)),
        ]
    };
    Ok(both
        .into_iter()
        .chain([
            #[cfg(simdjson)]
            dom::way(text, parsing),
        ])
        .collect())
}

fn sum_with_errors(root: Cursor) -> Option<u64> {
    sum_of_cursors(root, |subject, query| {
        let found = match query.value() {
            Value::String(pointer) if pointer.starts_with('/') => subject.pointer(pointer),
            Value::String(key) => subject.get(key),
            Value::I64(index) => subject.at(index as usize),
            _ => Ok(subject),
        };
        found.and_then(Cursor::as_u64).ok()
    })
}

fn sum_with_options(root: Cursor) -> Option<u64> {
    sum_of_cursors(root, |subject, query| {
        let found =
            if let Value::String(key) = query.value() { subject.find(key)? } else { subject };
        match found.value() {
            Value::I64(number) => number.try_into().ok(),
            Value::U64(number) => Some(number),
            _ => None,
        }
    })
}

fn sum_of_cursors(root: Cursor, read: impl Fn(Cursor, Cursor) -> Option<u64>) -> Option<u64> {
    let (subjects, queries) =
        (root.at(0).ok()?.elements().ok()?, root.at(1).ok()?.elements().ok()?);
    let sum = |subject| queries.clone().map(|query| read(subject, query).unwrap_or(1)).sum::<u64>();
    Some(subjects.map(sum).sum())
}

fn sum_of_tree(root: &serde_json::Value) -> Option<u64> {
    use serde_json::Value::{self, Number, String};
    let read = |subject: &Value, query: &Value| match query {
        String(pointer) if pointer.starts_with('/') => subject.pointer(pointer)?.as_u64(),
        String(key) => subject.get(key)?.as_u64(),
        Number(index) => subject.get(index.as_u64()? as usize)?.as_u64(),
        _ => subject.as_u64(),
    };
    let (subjects, queries) = (root[0].as_array()?, root[1].as_array()?);
    let sum = |subject| queries.iter().map(|query| read(subject, query).unwrap_or(1)).sum::<u64>();
    Some(subjects.iter().map(sum).sum())
}

/// simdjson's DOM, through `lookups.cpp`.
#[cfg(simdjson)]
#[allow(unsafe_code)]
mod dom {
    use std::ffi::c_void;
    use std::ptr::NonNull;

    use super::{Parsing, Text, Way};

    unsafe extern "C" {
        safe fn lookups_new() -> NonNull<c_void>;
        fn lookups_parse(parser: NonNull<c_void>, padded: *const u8, len: usize) -> bool;
        fn lookups_sum(parser: NonNull<c_void>) -> u64;
        fn lookups_free(parser: NonNull<c_void>);
    }

    struct Parser {
        raw: NonNull<c_void>,
        has_document: bool,
    }

    impl Parser {
        fn parse(&mut self, text: &Text) {
            // SAFETY: the parser is live, and a `Text` has simdjson's padding.
            self.has_document =
                unsafe { lookups_parse(self.raw, text.padded().as_ptr(), text.len()) };
        }

        fn sum(&self) -> Option<u64> {
            // SAFETY: the parser is live and holds a document.
            self.has_document.then(|| unsafe { lookups_sum(self.raw) })
        }
    }

    impl Drop for Parser {
        fn drop(&mut self) {
            // SAFETY: the parser came from `lookups_new` and is not used again.
            unsafe { lookups_free(self.raw) }
        }
    }

    pub fn way(text: &Text, parsing: Parsing) -> Way<'_> {
        let mut parser = Parser { raw: lookups_new(), has_document: false };
        parser.parse(text);
        Box::new(move || {
            if parsing == Parsing::Timed {
                parser.parse(text);
            }
            parser.sum()
        })
    }
}
