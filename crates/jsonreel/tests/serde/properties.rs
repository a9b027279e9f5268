//! Agreement with serde_json, in both directions.

use std::fmt::Debug;

use arbitrary::Unstructured;
use jsonreel::{Bump, Deserializer, Document, Parser};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Trickle;
use crate::family::Any;
use crate::support::corpus;
use crate::support::generate::Generator;
use crate::support::property::for_all;

fn any(choices: &[u8]) -> Any {
    Unstructured::new(choices).arbitrary().unwrap()
}

/// Reads `json` through every entry point, which must all give the same value or error.
fn read_every_way<T: DeserializeOwned + Debug>(json: &[u8], choices: &[u8]) -> jsonreel::Result<T> {
    let mut generator = Generator::new(choices);
    let mut parser = Parser::with_options(generator.options());
    let step = generator.within(1..=100);
    let first = jsonreel::from_slice::<T>(json);
    let others: [jsonreel::Result<T>; 5] = [
        jsonreel::from_slice_in(json, &Bump::new()),
        jsonreel::from_reader(Trickle { bytes: json, step }),
        parser.from_reader(json),
        parser.from_slice(json),
        Document::parse(json).and_then(|document| T::deserialize(document.root())),
    ];
    for other in others {
        assert_eq!(format!("{other:?}"), format!("{first:?}"));
    }
    let one_by_one = [
        read_to_end::<T, _>(Deserializer::from_slice(json)),
        read_to_end::<T, _>(Deserializer::from_reader(json)),
    ];
    for other in one_by_one {
        assert_eq!(format!("{:?}", other.ok()), format!("{:?}", first.as_ref().ok()));
    }
    first
}

fn read_to_end<'de, T: Deserialize<'de>, R: jsonreel::de::Read<'de>>(
    mut deserializer: Deserializer<R>,
) -> jsonreel::Result<T> {
    let value = T::deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// `Debug` tells every two floats apart, `0.0` and `-0.0` included.
#[track_caller]
fn check_reading<T: DeserializeOwned + Debug>(json: &[u8], choices: &[u8]) {
    let (ours, theirs) = (read_every_way::<T>(json, choices), serde_json::from_slice::<T>(json));
    let text = String::from_utf8_lossy(json);
    match (ours, theirs) {
        (Ok(ours), Ok(theirs)) => assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "{text}"),
        (Err(_), Err(_)) => {}
        // We read `-0` as an integer, and validate what serde_json skips or takes as bytes.
        (Ok(_), Err(_)) if text.contains("-0") => {}
        (Err(_), Ok(_)) if serde_json::from_slice::<Value>(json).is_err() => {}
        (ours, theirs) => panic!("{ours:?}, but serde_json gives {theirs:?}, for {text}"),
    }
}

#[test]
fn derived_types_are_written_as_serde_json_writes_them() {
    for_all(3000, |choices| {
        let value = any(&choices);
        let same = |ours: &str, theirs: String| {
            assert_eq!(ours.replace("e+", "e"), theirs.replace("e+", "e"));
        };
        let minified = jsonreel::to_string(&value).unwrap();
        let pretty = jsonreel::to_string_pretty(&value).unwrap();
        same(&minified, serde_json::to_string(&value).unwrap());
        same(&pretty, serde_json::to_string_pretty(&value).unwrap());

        let mut out = Vec::new();
        jsonreel::to_writer(&mut out, &value).unwrap();
        jsonreel::to_writer_pretty(&mut out, &value).unwrap();
        serde::Serialize::serialize(&value, &mut jsonreel::Serializer::new(&mut out)).unwrap();
        serde::Serialize::serialize(&value, &mut jsonreel::Serializer::pretty(&mut out)).unwrap();
        assert_eq!(out, (minified + &pretty).repeat(2).as_bytes());
    });
}

#[test]
fn derived_types_are_read_as_serde_json_reads_them() {
    for_all(1000, |choices| {
        let value = any(&choices);
        let theirs = serde_json::to_vec_pretty(&value).unwrap();
        let expected = format!("{:?}", serde_json::from_slice::<Any>(&theirs).unwrap());
        assert_eq!(format!("{:?}", read_every_way::<Any>(&theirs, &choices).unwrap()), expected);
        let ours = jsonreel::to_vec(&value).unwrap();
        assert_eq!(format!("{:?}", serde_json::from_slice::<Any>(&ours).unwrap()), expected);
    });
}

#[test]
fn damaged_text_is_judged_as_serde_json_judges_it() {
    for_all(3000, |choices| {
        let (edits, rest) = choices.split_at(choices.len().min(24));
        let mut json = jsonreel::to_vec(&any(rest)).unwrap();
        Generator::new(edits).mutate(&mut json);
        check_reading::<Any>(&json, edits);
    });
}

#[test]
fn a_value_of_the_wrong_shape_is_judged_as_serde_json_judges_it() {
    for_all(3000, |choices| {
        let (edits, rest) = choices.split_at(choices.len().min(40));
        let json = jsonreel::to_string(&any(rest)).unwrap();
        let mut generator = Generator::new(edits);
        let document = Document::parse(json.as_bytes()).unwrap();
        let mut target = document.root();
        while target.len().is_ok_and(|len| len > 0) && !generator.one_in(6) {
            let index = generator.within(0..=target.len().unwrap() - 1);
            let member = || target.members().unwrap().nth(index).unwrap().1;
            target = target.at(index).unwrap_or_else(|_| member());
        }
        let span = target.span();
        let (before, after) = (&json[..span.start as usize], &json[span.end as usize..]);
        check_reading::<Any>([before, &generator.value(0), after].concat().as_bytes(), edits);
    });
}

#[test]
fn any_document_is_the_same_value() {
    for_all(300, |choices| {
        let json = Generator::new(&choices).document();
        check_reading::<Value>(json.as_bytes(), &choices);
        let document = Document::parse(json.as_bytes()).unwrap();
        assert_eq!(jsonreel::to_string(&[&document]).unwrap().parse::<Value>().ok(), {
            format!("[{json}]").parse::<Value>().ok()
        });
    });
}

#[test]
fn real_documents_are_the_same_value() {
    let large = corpus::find("paper/twitter.json").map(|path| std::fs::read(path).unwrap());
    for json in corpus::documents("small").into_iter().map(|file| file.bytes).chain(large) {
        let expected: Value = serde_json::from_slice(&json).unwrap();
        assert!(jsonreel::from_slice::<Value>(&json).unwrap() == expected);
        assert!(jsonreel::from_reader::<_, Value>(&json[..]).unwrap() == expected);
        assert!(serde_json::to_value(Document::parse(&json).unwrap()).unwrap() == expected);
        let written = jsonreel::to_vec(&expected).unwrap();
        assert!(serde_json::from_slice::<Value>(&written).unwrap() == expected);
    }
}

#[test]
fn a_reader_gives_the_same_result_wherever_its_steps_end() {
    for_all(40, |choices| {
        let mut generator = Generator::new(&choices);
        let before_step = generator.within(0..=60);
        let json = generator.mutated_document();
        let json = [&vec![b' '; (64 << 10) - before_step], json.trim_ascii_start()].concat();
        let whole = jsonreel::from_slice::<Value>(&json);
        let read = jsonreel::from_reader::<_, Value>(&json[..]);
        assert_eq!(format!("{read:?}"), format!("{whole:?}"));
    });
}
