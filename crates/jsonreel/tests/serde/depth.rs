//! Deep input on the stack of a new thread.

#![allow(dead_code, reason = "only the outcome is looked at")]

use std::collections::BTreeMap;
use std::thread;

use jsonreel::{Document, ErrorKind, Options, from_str};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

fn on_stack<T: Send>(mebibytes: usize, work: impl FnOnce() -> T + Send) -> T {
    let thread = thread::Builder::new().stack_size(mebibytes << 20);
    thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn nested((open, core, close): (&str, &str, &str), depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn outcome<T: DeserializeOwned>(json: &str) -> Result<(), ErrorKind> {
    on_stack(2, || from_str::<T>(json).map(drop).map_err(|error| error.kind()))
}

fn check_limit<T: DeserializeOwned>(shape: (&str, &str, &str)) {
    assert_eq!(outcome::<T>(&nested(shape, 128)), Ok(()));
    for depth in [129, 1024, 100_000] {
        assert_eq!(outcome::<T>(&nested(shape, depth)), Err(ErrorKind::DepthLimit));
    }
}

const ARRAYS: (&str, &str, &str) = ("[", "0", "]");
const OBJECTS: (&str, &str, &str) = ("{\"next\":", "null", "}");

#[test]
fn every_kind_of_recursion_stops_after_128_levels() {
    #[derive(Deserialize)]
    struct List {
        next: Option<Box<List>>,
    }
    #[derive(Deserialize)]
    enum External {
        End,
        Next(Box<External>),
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Leaf(u8),
        Branch(Vec<Untagged>),
    }
    #[derive(Deserialize)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
    check_limit::<Value>(ARRAYS);
    check_limit::<Value>(OBJECTS);
    check_limit::<List>(OBJECTS);
    check_limit::<External>(("{\"Next\":", "\"End\"", "}"));
    check_limit::<Untagged>(ARRAYS);
    check_limit::<Flat>(OBJECTS);
}

#[test]
fn a_type_with_large_frames_stops_sooner() {
    #[derive(Deserialize)]
    struct Wide {
        next: Option<Box<Wide>>,
        table: Option<[[u64; 32]; 12]>,
    }
    assert_eq!(outcome::<Wide>(&nested(OBJECTS, 10)), Ok(()));
    assert_eq!(outcome::<Wide>(&nested(OBJECTS, 1000)), Err(ErrorKind::DepthLimit));
}

#[test]
fn skipped_values_may_be_as_deep_as_any_document() {
    assert_eq!(outcome::<(IgnoredAny,)>(&nested(ARRAYS, 1024)), Ok(()));
}

#[test]
fn the_limit_can_be_lifted() {
    on_stack(64, || {
        let json = nested(ARRAYS, 2000);
        let mut deserializer = jsonreel::Deserializer::from_str(&json);
        deserializer.disable_recursion_limit();
        assert!(Value::deserialize(&mut deserializer).unwrap().is_array());
    });
}

#[test]
fn a_deep_document_is_written_by_us_and_refused_to_others() {
    on_stack(2, || {
        let json = nested(ARRAYS, 50_000);
        let document = Document::parse_with(json.as_bytes(), Options::new().max_depth(50_000));
        let document = document.unwrap();
        assert!(jsonreel::to_string(&document).unwrap() == json);
        let error = serde_json::to_string(&document).unwrap_err();
        assert!(error.to_string().starts_with("recursion limit exceeded"));
    });
}

#[test]
fn lifting_the_limit_after_a_failure_does_not_restart_in_the_middle_of_the_input() {
    // The first read takes 4 KiB. Offsets counted from there would cut the `é` in two.
    let start = format!("[\"é\",{}", "[".repeat(2000));
    let input = format!("{start}{}  \"ab\"", " ".repeat(4096 - start.len()));
    let mut deserializer = jsonreel::Deserializer::from_str(&input);
    for _ in 0..2 {
        let error = <&str as serde::Deserialize>::deserialize(&mut deserializer).unwrap_err();
        assert_eq!(error.kind(), jsonreel::ErrorKind::DepthLimit);
        deserializer.disable_recursion_limit();
    }
}
