//! Documents as fields of Rust types.
//!
//! serde's data model cannot carry the text of a number, so a document asks for its source as
//! serde_json's `RawValue` does. A format that does not answer is read value by value.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::{DepthGuard, NOT_A_KEY, RAW_NUMBER, RAW_VALUE};
use crate::document::{Document, Kind, OwnedDocument};
use crate::options::Options;
use crate::write;

/// Read by this crate, or by serde_json with its `raw_value` feature, the document holds the exact
/// text of the value. Otherwise, and where serde buffers values, it holds each number as that
/// format gives it.
///
/// ```
/// #[derive(serde::Deserialize, serde::Serialize)]
/// struct Envelope {
///     kind: String,
///     payload: jsonreel::Document<'static>,
/// }
///
/// let text = r#"{"kind":"quote","payload":{"price":1.50}}"#;
/// let envelope: Envelope = jsonreel::from_str(text)?;
/// assert_eq!(envelope.payload.root().get("price")?.source(), "1.50");
/// assert_eq!(jsonreel::to_string(&envelope)?, text);
/// # Ok::<(), jsonreel::Error>(())
/// ```
impl<'de> Deserialize<'de> for Document<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut text, depth) = (Vec::new(), &DepthGuard::new());
        let transcript = Transcript { out: &mut text, depth, role: Role::Answer };
        deserializer.deserialize_newtype_struct(RAW_VALUE, transcript)?;
        text.shrink_to_fit();
        // Our own reader has applied its options, which may allow more depth, or NaN.
        let is_ours = typeid::of::<D::Error>() == typeid::of::<crate::Error>();
        let may_need_them =
            text.len() > Options::new().max_depth || memchr::memchr2(b'N', b'I', &text).is_some();
        let widest = const { &Options::new().max_depth(usize::MAX).non_finite(true) };
        Document::of(text.into(), (is_ours && may_need_them).then_some(widest))
            .map(Document::into_owned)
            .map_err(|error| Error::custom(error.message()))
    }
}

/// As its [root](OwnedDocument::root).
impl<B> Serialize for OwnedDocument<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(serializer)
    }
}

/// Appends what it visits as JSON text.
struct Transcript<'a> {
    out: &'a mut Vec<u8>,
    depth: &'a DepthGuard,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// What comes back when the source is asked for: that, or else a value.
    Answer,
    Value,
    /// A string that holds JSON text.
    Source,
    /// The first key of an answer, which is not written if it announces the source.
    AnswerKey,
}

impl Transcript<'_> {
    fn inner(&mut self, role: Role) -> Transcript<'_> {
        Transcript { out: self.out, depth: self.depth, role }
    }

    fn literal<E>(self, text: &str) -> Result<(), E> {
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    /// Closes a container, each of whose children has a comma after it.
    fn close<E>(self, bracket: &str) -> Result<(), E> {
        self.out.pop_if(|last| *last == b',');
        self.literal(bracket)
    }

    /// Makes a string of the key that starts at `start`, as the serializer does.
    fn quote_key<E: Error>(&mut self, start: usize) -> Result<(), E> {
        match self.out[start] {
            b'"' => return Ok(()),
            b'[' | b'{' | b'n' => return Err(E::custom(NOT_A_KEY)),
            _ => self.out.insert(start, b'"'),
        }
        self.out.push(b'"');
        Ok(())
    }

    /// Takes the value of the map that is serde_json's number under `arbitrary_precision`.
    fn exact_number<'de, A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let text: String = map.next_value()?;
        if !Document::parse(&text).is_ok_and(|number| number.root().kind() == Kind::Number) {
            return Err(Error::custom(format_args!("the key {RAW_NUMBER} must hold a number")));
        }
        self.literal(&text)
    }
}

impl<'de> DeserializeSeed<'de> for Transcript<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            write::integer(self.out, value);
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Transcript<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    integers!(visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128));

    fn visit_f32<E: Error>(self, value: f32) -> Result<(), E> {
        write::f32(self.out, value).map_err(E::custom)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        write::f64(self.out, value).map_err(E::custom)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.literal(if value { "true" } else { "false" })
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.literal("null")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.literal("null")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        match self.role {
            Role::Source => return self.literal(text),
            Role::AnswerKey if text == RAW_VALUE => {}
            _ => write::string(self.out, text),
        }
        Ok(())
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<(), E> {
        self.visit_seq(serde::de::value::SeqDeserializer::new(bytes.iter().copied()))
    }

    fn visit_some<D: Deserializer<'de>>(mut self, value: D) -> Result<(), D::Error> {
        self.inner(Role::Value).deserialize(value)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        self.visit_some(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        let _level = self.depth.enter().map_err(Error::custom)?;
        self.out.push(b'[');
        while elements.next_element_seed(self.inner(Role::Value))?.is_some() {
            self.out.push(b',');
        }
        self.close("]")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let _level = self.depth.enter().map_err(Error::custom)?;
        let start = self.out.len();
        let first_role = if self.role == Role::Answer { Role::AnswerKey } else { Role::Value };
        if members.next_key_seed(self.inner(first_role))?.is_none() {
            return self.literal("{}");
        }
        match &self.out[start..] {
            [] => return members.next_value_seed(self.inner(Role::Source)),
            [b'"', key @ .., b'"'] if key == RAW_NUMBER.as_bytes() => {
                self.out.truncate(start);
                return self.exact_number(members);
            }
            _ => self.out.insert(start, b'{'),
        }
        let mut key_start = start + 1;
        loop {
            self.quote_key(key_start)?;
            self.out.push(b':');
            members.next_value_seed(self.inner(Role::Value))?;
            self.out.push(b',');
            key_start = self.out.len();
            if members.next_key_seed(self.inner(Role::Value))?.is_none() {
                return self.close("}");
            }
        }
    }
}
