//! Reading and writing through serde, against serde_json.

#![no_main]

use std::collections::BTreeMap;
use std::fmt::Debug;

use jsonreel_fuzz::generate::Generator;
use jsonreel_fuzz::{Chunking, case, oracle};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Each form of serde's data model, within each other.
#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Shape {
    Unit,
    Small(i8),
    Unsigned(u64),
    Wide(i128),
    Single(f32),
    Double(f64),
    Letter(char),
    Text(Option<String>),
    Pair(Box<Shape>, bool),
    List(Vec<Shape>),
    Map(BTreeMap<i32, Shape>),
    Record { id: u32, a: Option<Box<Shape>> },
    Loose(Loose),
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(untagged)]
enum Loose {
    Count(u8),
    Text(String),
    Floats(Vec<f64>),
}

/// Text that is mostly a `Shape`.
fn shape(g: &mut Generator, depth: usize) -> String {
    let (variant, content) = match g.within(0..=if depth == 0 { 4 } else { 8 }) {
        0 => return r#""Unit""#.into(),
        1 | 2 => (g.pick(&["Small", "Unsigned", "Wide", "Single", "Double"]), g.number()),
        3 => (g.pick(&["Letter", "Text", r"T\u0065xt"]), g.string()),
        4 => (g.pick(&["Loose", "Loose", "Text", "Unit", "Record"]), g.value(1)),
        5 => ("Pair", format!("[{},true]", shape(g, depth - 1))),
        6 => ("List", format!("[{},{}]", shape(g, depth - 1), shape(g, depth - 1))),
        7 => ("Map", format!(r#"{{"{}":{}}}"#, g.number(), shape(g, depth - 1))),
        _ => {
            let (extra, inner) = (g.key() + ":" + &g.value(1), shape(g, depth - 1));
            ("Record", format!(r#"{{"id":7,{extra},"a":{inner}}}"#))
        }
    };
    format!(r#"{{"{variant}":{content}}}"#)
}

fn check<T: Serialize + DeserializeOwned + PartialEq + Debug>(input: &[u8], chunking: Chunking) {
    let ours = jsonreel::from_slice::<T>(input).map_err(|error| oracle::describe(&error));
    let streamed = jsonreel::from_reader::<_, T>(chunking.read(input));
    assert_eq!(streamed.as_ref().ok(), ours.as_ref().ok());
    let mut deserializer = jsonreel::Deserializer::from_reader(chunking.read(input));
    let alone = T::deserialize(&mut deserializer).ok().filter(|_| deserializer.end().is_ok());
    assert_eq!(alone.as_ref(), ours.as_ref().ok());
    if let Err(fault) = jsonreel::validate(input) {
        return assert_eq!(ours, Err(oracle::describe(&fault)));
    }

    match (&ours, serde_json::from_slice::<T>(oracle::body(input))) {
        (_, Ok(peer)) => assert_eq!(ours, Ok(peer)),
        (Ok(_), Err(refusal)) => {
            // serde_json refuses `-0` as an integer, and may count depth differently.
            let is_known = input.windows(2).any(|pair| pair == b"-0")
                || refusal.to_string().starts_with("recursion limit");
            return assert!(is_known, "serde_json says: {refusal}");
        }
        (Err(_), Err(_)) => return,
    }
    let value = ours.unwrap();
    for text in [jsonreel::to_string(&value), jsonreel::to_string_pretty(&value)] {
        assert_eq!(serde_json::from_str::<T>(&text.unwrap()).unwrap(), value);
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = |g: &mut Generator| if g.one_in(3) { g.document() } else { shape(g, 4) };
    let (chunking, input) = case(data, Chunking::new, text);
    let _case = oracle::Case(&input, chunking);
    check::<serde_json::Value>(&input, chunking);
    check::<Shape>(&input, chunking);
});
