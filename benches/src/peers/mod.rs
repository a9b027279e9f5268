//! The other parsers of whole documents, each through its fastest interface that builds a tree or
//! a tape. They do [`Work::Parse`] and [`Work::Digest`].

mod yyjson;

use std::hint::black_box;

use jiter::JsonValue;
use simd_json::{Buffers, Node, StaticNode, Tape};

use crate::contender::{Contender, Work};
use crate::fold::{self, Digest, Fold};
use crate::{Memory, sonic};

/// The crates behind [`all`].
pub const CRATES: &[&str] = &["yyjson-sys", "sonic-rs", "simd-json", "jiter", "serde_json"];

/// yyjson, sonic-rs if it is built, simd-json, jiter and serde_json. Only yyjson and simd-json
/// can reuse memory.
pub fn all(memory: Memory) -> Vec<Contender> {
    let mut peers = vec![yyjson::contender(memory)];
    peers.extend(sonic_rs().ok());
    peers.extend([simd_json(memory), jiter(), serde_json()]);
    peers
}

fn answer<T: ?Sized>(work: Work, root: &T, digest: impl FnOnce(&T) -> u64) -> Option<u64> {
    black_box(root);
    match work {
        Work::Parse => Some(0),
        Work::Digest => Some(digest(root)),
        Work::ReadAll | Work::UserIds => None,
    }
}

/// sonic-rs, building a `Value`, or why its library cannot be loaded.
#[allow(unsafe_code)]
pub fn sonic_rs() -> anyhow::Result<Contender> {
    type Parse = unsafe extern "C" fn(*const u8, usize, Option<&mut u64>) -> bool;
    // SAFETY: this is the function's signature in benches/sonic.
    let parse: Parse = unsafe { sonic::function("sonic_parse") }?;
    Ok(Contender::new("sonic-rs", move |work, text| {
        let mut digest = 0;
        let out = (work == Work::Digest).then_some(&mut digest);
        // SAFETY: the pointer and the length describe `text`.
        let valid = unsafe { parse(text.as_ptr(), text.len(), out) };
        valid.then(|| answer(work, &digest, |&digest| digest))?
    }))
}

/// simd-json overwrites its input, so it gets a copy, in place of the one it would make itself.
fn simd_json(memory: Memory) -> Contender {
    fn digest<'a>(nodes: &mut impl Iterator<Item = &'a Node<'a>>) -> u64 {
        match *nodes.next().expect("a whole value is on the tape") {
            Node::Static(StaticNode::Null) => fold::NULL,
            Node::Static(StaticNode::Bool(value)) => fold::boolean(value),
            Node::Static(StaticNode::I64(number)) => number.cast_unsigned(),
            Node::Static(StaticNode::U64(number)) => number,
            Node::Static(StaticNode::F64(number)) => fold::float(number),
            Node::String(text) => Digest::string(text.as_bytes()),
            Node::Array { len, .. } => Digest::array((0..len).map(|_| digest(nodes))),
            Node::Object { len, .. } => Digest::object((0..len).map(|_| match nodes.next() {
                Some(Node::String(key)) => (key.as_bytes(), digest(nodes)),
                _ => unreachable!("a member starts with its key"),
            })),
        }
    }
    let mut kept = None;
    Contender::new("simd-json", move |work, text| {
        let fresh = || (Vec::new(), Buffers::new(text.len()), Tape(Vec::new()));
        let (mut copy, mut buffers, tape) = kept.take().unwrap_or_else(fresh);
        let mut tape = tape.reset();
        text.padded().clone_into(&mut copy);
        simd_json::fill_tape_padded(&mut copy, text.len(), &mut buffers, &mut tape).ok()?;
        let answer = answer(work, &tape.0, |nodes| digest(&mut nodes.iter()));
        let tape = tape.reset();
        kept = (memory == Memory::Reused).then_some((copy, buffers, tape));
        answer
    })
}

fn jiter() -> Contender {
    fn digest(value: &JsonValue<'_>) -> u64 {
        match value {
            JsonValue::Null => fold::NULL,
            JsonValue::Bool(value) => fold::boolean(*value),
            JsonValue::Int(number) => number.cast_unsigned(),
            JsonValue::BigInt(number) => {
                let real = number.to_string().parse().ok();
                fold::number(number.try_into().ok(), number.try_into().ok(), real)
            }
            JsonValue::Float(number) => fold::float(*number),
            JsonValue::Str(text) => Digest::string(text.as_bytes()),
            JsonValue::Array(array) => Digest::array(array.iter().map(digest)),
            JsonValue::Object(object) => {
                Digest::object(object.iter().map(|(key, value)| (key.as_bytes(), digest(value))))
            }
        }
    }
    Contender::new("jiter", |work, text| answer(work, &JsonValue::parse(text, false).ok()?, digest))
}

/// serde_json, building a `Value`.
pub fn serde_json() -> Contender {
    use serde_json::Value;
    fn digest(value: &Value) -> u64 {
        match value {
            Value::Null => fold::NULL,
            Value::Bool(value) => fold::boolean(*value),
            Value::Number(number) => {
                fold::number(number.as_u64(), number.as_i64(), number.as_f64())
            }
            Value::String(text) => Digest::string(text.as_bytes()),
            Value::Array(array) => Digest::array(array.iter().map(digest)),
            Value::Object(object) => {
                Digest::object(object.iter().map(|(key, value)| (key.as_bytes(), digest(value))))
            }
        }
    }
    Contender::new("serde_json", |work, text| {
        answer(work, &serde_json::from_slice(text).ok()?, digest)
    })
}
