//! `Serialize` for documents and cursors.
//!
//! serde's data model cannot carry the text of a number. So for our own serializer a cursor wraps
//! itself in a newtype, which that answers by asking for the source of each token.

use serde::ser::{Error as _, Serialize, Serializer};

use super::text::TextTaken;
use crate::document::{Cursor, Document, Kind, Value};
use crate::error::Error;
use crate::serde::DepthGuard;
use crate::tape::Entry;

/// The name of that newtype.
pub(super) const CURSOR: &str = "$jsonreel::Cursor";

/// Written by this crate, a value keeps the text of its numbers, and may be of any depth. That
/// includes a [`NaN`](crate::Options::non_finite), which is not JSON. Other serializers get numbers
/// as the narrowest of `u64`, `i64`, `u128`, `i128` and `f64` that holds them, and at most 128 levels.
impl Serialize for Cursor<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Walk { cursor: *self, depth: &DepthGuard::new(), is_wrapped: false }.serialize(serializer)
    }
}

/// As its [root](Document::root).
impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(serializer)
    }
}

struct Walk<'a> {
    cursor: Cursor<'a>,
    depth: &'a DepthGuard,
    /// An adapter such as `flatten` may pass through the newtype. Then each child tries again.
    is_wrapped: bool,
}

fn is_same_type<A, B>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

impl Serialize for Walk<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Walk { cursor, depth, is_wrapped } = *self;
        if is_same_type::<S::Ok, TextTaken>() && is_wrapped {
            return serializer.collect_seq(cursor.0.entries().map(Entry::token));
        }
        // As a map's key, a number is asked for its text without the newtype.
        if is_same_type::<S::Ok, TextTaken>() && cursor.kind() == Kind::Number {
            return serializer.serialize_str(cursor.source());
        }
        // serde's buffer for a flattened variant has our error type too, but could not answer.
        let is_ours = is_same_type::<Result<S::Ok, S::Error>, Result<(), Error>>();
        if !is_wrapped && is_ours && cursor.kind() != Kind::String {
            return serializer
                .serialize_newtype_struct(CURSOR, &Walk { is_wrapped: true, ..*self });
        }
        let child = |cursor| Walk { cursor, depth, is_wrapped: false };
        match cursor.value() {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(value),
            Value::I64(value @ ..0) => serializer.serialize_i64(value),
            Value::I64(value) => serializer.serialize_u64(value as u64),
            Value::U64(value) => serializer.serialize_u64(value),
            Value::F64(value) => serializer.serialize_f64(value),
            Value::BigNumber(text) => match (text.parse(), text.parse()) {
                (Ok(value), _) => serializer.serialize_u128(value),
                (_, Ok(value)) => serializer.serialize_i128(value),
                _ => serializer.serialize_f64(cursor.as_f64().map_err(S::Error::custom)?),
            },
            Value::String(text) => serializer.serialize_str(text),
            Value::Array(elements) => {
                let _level = depth.enter().map_err(S::Error::custom)?;
                serializer.collect_seq(elements.map(child))
            }
            Value::Object(members) => {
                let _level = depth.enter().map_err(S::Error::custom)?;
                serializer.collect_map(members.map(|(key, value)| (key, child(value))))
            }
        }
    }
}
