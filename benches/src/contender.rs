//! Parsers of whole documents behind one interface, with jsonreel and simdjson as the first two.

use std::hint::black_box;

use jsonreel::{Cursor, Document, Elements, Kernel, Members, Options, Parser, Value};

use crate::fold::{self, Digest, Fold, Sum};
use crate::simdjson::{Simdjson, Task};
use crate::{Memory, Text};

/// What is done with a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Parse it and read nothing.
    Parse,
    /// Parse it and fold it with [`Digest`]. This checks a parser and is never timed.
    Digest,
    /// Parse it and fold it with [`Sum`].
    ReadAll,
    /// Parse it, and find the distinct ids of the authors of its tweets and retweets.
    UserIds,
}

type Run = Box<dyn FnMut(Work, &Text) -> Option<u64>>;

/// A parser in a comparison.
pub struct Contender {
    /// The heading of its column.
    pub name: &'static str,
    run: Run,
}

impl Contender {
    /// A contender that does its work with `run`.
    pub fn new(name: &'static str, run: impl FnMut(Work, &Text) -> Option<u64> + 'static) -> Self {
        Self { name, run: Box::new(run) }
    }

    /// Does the work and returns its answer, or `None` if the parser refuses.
    pub fn run(&mut self, work: Work, text: &Text) -> Option<u64> {
        black_box((self.run)(work, black_box(text)))
    }

    /// jsonreel on the given kernel, or on the one that it detects.
    pub fn jsonreel(kernel: Option<Kernel>, memory: Memory) -> Self {
        let options = kernel.map_or(Options::new(), |kernel| Options::new().kernel(kernel));
        let mut parser = Parser::with_options(options);
        Self::new("jsonreel", move |work, text| {
            let document = match memory {
                Memory::Reused => parser.parse(text),
                Memory::OneShot => Document::parse_with(text, options),
            };
            let root = black_box(document.as_ref().ok()?).root();
            match work {
                Work::Parse => Some(0),
                Work::Digest => Some(fold_cursor::<Digest>(root)),
                Work::ReadAll => Some(fold_cursor::<Sum>(root)),
                Work::UserIds => user_ids(root).ok(),
            }
        })
    }

    /// simdjson's DOM parser.
    pub fn simdjson(mut parser: Simdjson) -> Self {
        Self::new("simdjson", move |work, text| parser.run(task(work), text))
    }

    /// simdjson's On-Demand for [`Work::UserIds`], and its DOM for all other work.
    pub fn on_demand(mut parser: Simdjson) -> Self {
        Self::new("On-Demand", move |work, text| {
            parser.run(if work == Work::UserIds { Task::UserIdsOnDemand } else { task(work) }, text)
        })
    }
}

fn task(work: Work) -> Task {
    match work {
        Work::Parse => Task::Parse,
        Work::Digest => Task::Digest,
        Work::ReadAll => Task::Sum,
        Work::UserIds => Task::UserIds,
    }
}

/// Folds a value and everything in it.
#[inline(always)]
pub fn fold_cursor<F: Fold>(cursor: Cursor<'_>) -> u64 {
    match cursor.value() {
        Value::Null => fold::NULL,
        Value::Bool(value) => fold::boolean(value),
        Value::I64(number) => number.cast_unsigned(),
        Value::U64(number) => number,
        Value::F64(number) => fold::float(number),
        // Peers either refuse such a number or round it to a float.
        Value::BigNumber(text) => text.parse().map_or(0, fold::float),
        Value::String(text) => F::string(text.as_bytes()),
        Value::Array(elements) => fold_array::<F>(elements),
        Value::Object(members) => fold_object::<F>(members),
    }
}

// As in the walk over simdjson's DOM, only containers cost a call.
#[inline(never)]
fn fold_array<F: Fold>(elements: Elements<'_>) -> u64 {
    let mut state = fold::ARRAY;
    for element in elements {
        state = F::mix(state, fold_cursor::<F>(element));
    }
    state
}

#[inline(never)]
fn fold_object<F: Fold>(members: Members<'_>) -> u64 {
    let mut sum = fold::OBJECT;
    for (key, value) in members {
        sum = sum.wrapping_add(F::mix(F::string(key.as_bytes()), fold_cursor::<F>(value)));
    }
    sum
}

fn user_ids(root: Cursor<'_>) -> jsonreel::Result<u64> {
    let mut ids = Vec::new();
    for tweet in root.get("statuses")?.elements()? {
        ids.push(tweet.get("user")?.get("id")?.as_u64()?);
        if let Some(retweet) = tweet.find("retweeted_status") {
            ids.push(retweet.get("user")?.get("id")?.as_u64()?);
        }
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(Digest::array(ids.into_iter()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_sees_every_difference_but_key_order() {
        let mut parser = Contender::jsonreel(None, Memory::Reused);
        let mut digest = |text| parser.run(Work::Digest, &Text::new(text)).unwrap();
        let texts = [
            r#"{"a":[1,0.1],"b":"xyz"}"#,
            r#"{"a":[0.1,1],"b":"xyz"}"#,
            r#"{"a":[1.0,0.1],"b":"xyz"}"#,
            r#"{"a":[1,0.10000000000000002],"b":"xyz"}"#,
            r#"{"a":[1,[0.1]],"b":"xyz"}"#,
            r#"{"a":[1,0.1],"b":"xyy"}"#,
            r#"{"b":[1,0.1],"a":"xyz"}"#,
        ];
        let digests = std::collections::HashSet::from(texts.map(&mut digest));
        assert_eq!(digests.len(), texts.len());
        assert_eq!(digest(r#"{"b": "x\u0079z", "a": [1, 1e-1]}"#), digest(texts[0]));
    }
}
