//! Writers, errors and documents on the writing side.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::{fmt, io};

use allocation_counter::measure;
use jsonreel::ser::PrettyFormatter;
use jsonreel::{Document, Serializer, to_string, to_string_pretty};
use serde::ser::{SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer as _};

use crate::Broken;

#[test]
fn an_error_has_the_path_to_its_cause() {
    #[derive(Serialize)]
    enum Shape {
        Newtype(Box<Shape>),
        Tuple(u8, Box<Shape>),
        Struct { sizes: BTreeMap<u8, Vec<f32>> },
    }
    let sizes = BTreeMap::from([(7, vec![1.0, f32::INFINITY])]);
    let shape = Shape::Newtype(Shape::Tuple(0, Shape::Struct { sizes }.into()).into());
    let error = to_string(&[shape]).unwrap_err();
    assert_eq!(error.path(), Some("[0].Newtype.Tuple[1].Struct.sizes.7[1]"));
    assert_eq!((error.message(), error.is_data()), ("JSON has no number for inf", true));
}

#[test]
fn a_key_must_be_a_scalar() {
    let error = to_string(&BTreeMap::from([((1, 2), 3)])).unwrap_err();
    assert!(error.message().starts_with("key must be a string"));
    assert!(to_string(&BTreeMap::from([(None::<u8>, 3)])).is_err());
}

#[test]
fn displayed_text_is_escaped_and_may_fail() {
    assert_eq!(to_string(&format_args!("{:?}\n", "é")).unwrap(), r#""\"é\"\n""#);
    let failing = fmt::from_fn(|_| Err(fmt::Error));
    assert!(to_string(&format_args!("{failing}")).is_err());
    assert!(Serializer::new(io::sink()).collect_str(&failing).is_err());
}

#[test]
fn a_writer_takes_constant_memory_and_its_error_comes_back() {
    let rows = vec![("text", [1, 2, 3]); 200_000];
    let memory = measure(|| jsonreel::to_writer(io::sink(), &rows).unwrap());
    assert!(memory.bytes_max < 500_000, "{memory:?}");
    let mut out = Vec::new();
    jsonreel::to_writer_pretty(&mut out, &rows[..9000]).unwrap();
    assert!(out == serde_json::to_vec_pretty(&rows[..9000]).unwrap());
    for rows in [&rows[..1], &rows] {
        let error = jsonreel::to_writer(Broken, rows).unwrap_err();
        assert_eq!(error.io_error_kind(), Some(io::ErrorKind::BrokenPipe));
    }
}

#[test]
fn a_serializer_delivers_each_element_at_once() {
    struct Shared<'a>(&'a RefCell<Vec<u8>>);
    impl io::Write for Shared<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.borrow_mut().write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let out = RefCell::default();
    let mut serializer = Serializer::new(Shared(&out));
    let mut sequence = serializer.serialize_seq(None).unwrap();
    sequence.serialize_element(&[1]).unwrap();
    assert_eq!(*out.borrow(), b"[[1]");
    SerializeSeq::end(sequence).unwrap();
    "next".serialize(&mut serializer).unwrap();
    assert_eq!(*out.borrow(), b"[[1]]\"next\"");
}

#[test]
fn a_serializer_starts_afresh_after_an_error() {
    let formatter = PrettyFormatter::with_indent(b"->");
    let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
    assert!([[f64::NAN]].serialize(&mut serializer).is_err());
    [[1]].serialize(&mut serializer).unwrap();
    assert_eq!(serializer.into_inner(), b"[\n->[\n->->1\n->]\n]");
}

#[test]
fn a_cursor_inside_a_struct_keeps_its_numbers_and_takes_the_layout() {
    #[derive(Serialize)]
    struct Envelope<'a> {
        body: jsonreel::Cursor<'a>,
    }
    let document: Document = r#"{"b": [1.50, 1e999], "b": {}}"#.parse().unwrap();
    let envelope = Envelope { body: document.root() };
    let minified = to_string(&envelope).unwrap();
    assert_eq!(minified, r#"{"body":{"b":[1.50,1e999],"b":{}}}"#);
    let whole: Document = minified.parse().unwrap();
    assert_eq!(to_string_pretty(&envelope).unwrap(), format!("{whole:#}"));
}

#[test]
fn a_document_can_be_flattened_and_given_to_other_serializers() {
    #[derive(Serialize)]
    struct Extended<'a> {
        id: u8,
        #[serde(flatten)]
        rest: &'a Document<'a>,
    }
    let json = r#"{"a":[-1,18446744073709551616,-18446744073709551616,0.5,"\n",null,true]}"#;
    let document: Document = json.parse().unwrap();
    assert_eq!(serde_json::to_string(&document).unwrap(), json);
    let extended = to_string(&Extended { id: 1, rest: &document }).unwrap();
    assert_eq!(extended, json.replacen('{', r#"{"id":1,"#, 1));
    assert!(serde_json::to_string(&"1e999".parse::<Document>().unwrap()).is_err());

    let prices: Document = r#"{"price": 1.50}"#.parse().unwrap();
    assert_eq!(to_string(&Extended { id: 1, rest: &prices }).unwrap(), r#"{"id":1,"price":1.50}"#);
}

/// What serde_json's `Number` does under `arbitrary_precision`.
#[test]
fn an_exact_number_of_serde_json_is_written_as_a_number() {
    struct Exact(&'static str);
    impl Serialize for Exact {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            const NAME: &str = "$serde_json::private::Number";
            let mut number = serializer.serialize_struct(NAME, 1)?;
            number.serialize_field(NAME, self.0)?;
            number.end()
        }
    }
    assert_eq!(to_string(&[Exact("1.10")]).unwrap(), "[1.10]");
    assert!(to_string(&[Exact("1],[2")]).is_err());
}

#[test]
fn a_cursor_can_be_in_a_variant_that_serde_buffers() {
    #[derive(Serialize)]
    enum Body<'a> {
        Json { content: jsonreel::Cursor<'a> },
    }
    #[derive(Serialize)]
    struct Message<'a> {
        #[serde(flatten)]
        body: Body<'a>,
    }
    for json in ["null", "[]", r#"{"a":[1,null,"x",0.5]}"#] {
        let document: Document = json.parse().unwrap();
        let message = Message { body: Body::Json { content: document.root() } };
        assert_eq!(to_string(&message).unwrap(), format!(r#"{{"Json":{{"content":{json}}}}}"#));
    }
}

#[test]
fn a_cursor_is_a_key_if_it_is_a_string_number_or_boolean() {
    let keyed = |json: &str| {
        let (key, mut serializer) = (json.parse::<Document>()?, Serializer::new(Vec::new()));
        serializer.collect_map([(key, 0)]).map(|()| serializer.into_inner())
    };
    for (json, key) in [(r#""a""#, "a"), ("1.50", "1.50"), ("true", "true")] {
        assert_eq!(keyed(json).unwrap(), format!(r#"{{"{key}":0}}"#).as_bytes());
    }
    assert!(keyed("[1]").is_err() && keyed("null").is_err());
}
