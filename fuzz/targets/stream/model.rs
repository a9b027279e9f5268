//! What a stream should reply, worked out from a parsed document.

use jsonreel::{Cursor, ErrorKind, Event, Kind, Pointer, Value};

use crate::calls::{Call, Reply};

/// A stack of what is still to come.
pub struct Model<'a>(Vec<Item<'a>>);

#[derive(Clone, Copy)]
enum Item<'a> {
    Value(Cursor<'a>),
    Key(&'a str),
    End(Event<'a>),
}

impl<'a> Model<'a> {
    pub fn new(root: Cursor<'a>) -> Self {
        Model(vec![Item::Value(root)])
    }

    pub fn depth(&self) -> usize {
        self.0.iter().filter(|item| matches!(item, Item::End(_))).count()
    }

    fn event(&mut self) -> Option<Event<'a>> {
        let value = match self.0.pop()? {
            Item::Key(key) => return Some(Event::Key(key)),
            Item::End(event) => return Some(event),
            Item::Value(value) => value,
        };
        let (start, end, children): (_, _, Vec<_>) = match value.value() {
            Value::Array(elements) => {
                (Event::StartArray, Event::EndArray, elements.map(Item::Value).collect())
            }
            Value::Object(members) => {
                let items = members.flat_map(|(key, value)| [Item::Key(key), Item::Value(value)]);
                (Event::StartObject, Event::EndObject, items.collect())
            }
            Value::Null => return Some(Event::Null),
            Value::Bool(value) => return Some(Event::Bool(value)),
            Value::String(text) => return Some(Event::String(text)),
            _ => return Some(Event::Number(value)),
        };
        self.0.push(Item::End(end));
        self.0.extend(children.into_iter().rev());
        Some(start)
    }

    fn value_before(&mut self, offset: u64) -> Option<Cursor<'a>> {
        let Some(&Item::Value(value)) = self.0.last() else { return None };
        self.0.pop_if(|_| value.span().start < offset).map(|_| value)
    }

    /// Enters the next value and stops before its child of this name, if it has one.
    fn enter(&mut self, segment: &str) -> bool {
        let Some(&Item::Value(parent)) = self.0.last() else { return false };
        let skipped = match parent.value() {
            Value::Array(elements) => Pointer::index(segment).filter(|&i| i < elements.len()),
            Value::Object(mut members) => {
                members.position(|(key, _)| key == segment).map(|i| 2 * i + 1)
            }
            _ => return false,
        };
        let Some(skipped) = skipped else {
            self.0.pop();
            return false;
        };
        self.event();
        self.0.truncate(self.0.len() - skipped);
        true
    }

    pub fn ask(&mut self, call: Call) -> Reply {
        match (call, self.0.last().copied()) {
            (Call::Event, _) => self.event().map_or(Reply::Nothing, Reply::event),
            (Call::Peek, Some(Item::Value(value))) => Reply::Kind(value.kind()),
            (Call::Peek, Some(Item::Key(_))) => Reply::Kind(Kind::String),
            (Call::Peek, _) => Reply::Nothing,
            (Call::Member, Some(Item::Key(key))) => {
                self.0.pop();
                Reply::values(Some(key), self.value_before(u64::MAX))
            }
            (Call::Value, Some(Item::Value(_))) => Reply::values(None, self.value_before(u64::MAX)),
            (Call::Values(bytes), Some(Item::Value(first))) => {
                let end = first.span().start + bytes as u64;
                Reply::values(None, std::iter::from_fn(|| self.value_before(end)))
            }
            (Call::Skip, Some(Item::Value(_))) => {
                self.0.pop();
                Reply::Done
            }
            (Call::Seek(pointer), None | Some(Item::Value(_) | Item::End(Event::EndArray))) => {
                let pointer = Pointer::parse(pointer).unwrap();
                let found = pointer.segments().iter().all(|segment| self.enter(segment));
                if found { Reply::Done } else { Reply::Refusal(ErrorKind::NotFound) }
            }
            (Call::Member, Some(Item::End(Event::EndObject)))
            | (
                Call::Value | Call::Values(_) | Call::Skip,
                None | Some(Item::End(Event::EndArray)),
            ) => {
                self.0.pop();
                Reply::Nothing
            }
            _ => Reply::Refusal(ErrorKind::Misuse),
        }
    }
}
