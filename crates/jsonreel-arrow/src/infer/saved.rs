//! Inference states as JSON, to send between machines.
//!
//! A shape is saved as a value of its own kind: `null`, `true`, its number flags, `"string"`,
//! `[items, count]` or an object of shapes. Any other string means mixed.

use jsonreel::{Cursor, Value};

use super::Inference;
use super::shape::{Object, Shape};
use crate::error::Result;
use crate::limits::MAX_NESTING;
use crate::quoting::quoted;
use crate::saved::{load, parse, unexpected};

const VERSION: u64 = 1;

impl Inference {
    /// The state as versioned JSON, for programs rather than people.
    ///
    /// A key given twice inside a struct is not recorded: reading the rows refuses it.
    pub fn to_json(&self) -> String {
        let framing = self.framing.as_ref().map_or("null".into(), |f| quoted(&f.to_string()));
        let (rows, shape) = (self.rows, save_object(&self.root));
        format!(r#"{{"version":{VERSION},"rows":{rows},"framing":{framing},"shape":{shape}}}"#)
    }

    /// Loads what [`to_json`](Self::to_json) saved.
    ///
    /// # Errors
    ///
    /// When `json` is malformed or from a later release.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        load(json.as_ref(), "inference", VERSION, |saved| {
            let framing = saved.get("framing")?;
            Ok(Self {
                root: load_object(saved.get("shape")?, 1)?,
                rows: saved.get("rows")?.as_u64()?,
                framing: if framing.is_null() { None } else { Some(parse(framing)?) },
            })
        })
    }
}

fn save_shape(shape: &Shape) -> String {
    match shape {
        Shape::Unknown => "null".into(),
        Shape::Boolean => "true".into(),
        Shape::Number(flags) => flags.to_string(),
        Shape::String => quoted("string"),
        Shape::Mixed => quoted("mixed"),
        Shape::List(items, count) => format!("[{},{count}]", save_shape(items)),
        Shape::Object(object) => save_object(object),
    }
}

fn save_object(object: &Object) -> String {
    let members = object.shapes().map(|(key, shape)| quoted(key) + ":" + &save_shape(shape));
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

fn load_shape(saved: Cursor, depth: usize) -> Result<Shape> {
    Ok(match saved.value() {
        Value::Null => Shape::Unknown,
        Value::Bool(_) => Shape::Boolean,
        Value::I64(_) => Shape::Number(saved.as_u8()?),
        Value::String("string") => Shape::String,
        Value::String(_) => Shape::Mixed,
        Value::Array(_) if depth < MAX_NESTING => {
            Shape::List(Box::new(load_shape(saved.at(0)?, depth + 1)?), saved.at(1)?.as_u64()?)
        }
        Value::Object(_) if depth < MAX_NESTING => {
            Shape::Object(Box::new(load_object(saved, depth + 1)?))
        }
        _ => return Err(unexpected(saved, "a shape")),
    })
}

fn load_object(saved: Cursor, depth: usize) -> Result<Object> {
    let mut object = Object::default();
    for (key, shape) in saved.members()? {
        object.entry(&key.into()).merge(load_shape(shape, depth)?);
    }
    Ok(object)
}
