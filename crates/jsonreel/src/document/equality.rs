//! Whether two values are the same JSON, however each is written.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::{Cursor, Document, Kind, OwnedDocument};
use crate::stage2::number::Decimal;
use crate::tape::Entry;

/// Values are equal as in the `test` of JSON Patch. White space, escapes and the order of members
/// do not count. Of a repeated key the last counts, as in a lookup. Numbers are compared exactly,
/// without rounding: `1`, `1.0` and `10e-1` are equal, and `0.1` and `0.10000000000000001` differ.
///
/// ```
/// use jsonreel::Document;
///
/// assert_eq!(Document::parse(r#"{"a": 1.0, "b": "é"}"#)?, Document::parse(r#"{"b":"\u00e9","a":1}"#)?);
/// assert_ne!(Document::parse("[1, 2]")?, Document::parse("[2, 1]")?);
/// # Ok::<(), jsonreel::Error>(())
/// ```
impl PartialEq<Cursor<'_>> for Cursor<'_> {
    fn eq(&self, other: &Cursor<'_>) -> bool {
        self.source() == other.source() || are_equal(self.0, other.0)
    }
}

/// As the [`Cursor`]s of their roots.
impl PartialEq<Document<'_>> for Document<'_> {
    fn eq(&self, other: &Document<'_>) -> bool {
        self.root() == other.root()
    }
}

/// As their roots.
impl<B> PartialEq for OwnedDocument<B> {
    fn eq(&self, other: &Self) -> bool {
        self.root() == other.root()
    }
}

impl Eq for Cursor<'_> {}
impl Eq for Document<'_> {}
impl<B> Eq for OwnedDocument<B> {}

fn are_equal<'t>(left: Entry<'t>, right: Entry<'t>) -> bool {
    // Containers wait here, so that no depth of nesting uses the stack.
    let mut waiting = Vec::new();
    let may_be_equal = |waiting: &mut Vec<_>, left: Entry<'t>, right: Entry<'t>| {
        let kind = Kind::of(left.word());
        match kind {
            _ if kind != Kind::of(right.word()) => false,
            Kind::Null | Kind::Bool => left.word().tag() == right.word().tag(),
            Kind::String => left.text() == right.text(),
            Kind::Number => {
                let (left, right) = (left.source(), right.source());
                left == right || order_of_numbers(left, right).is_eq()
            }
            Kind::Array | Kind::Object => {
                waiting.push((left, right));
                left.elements().len() == right.elements().len()
            }
        }
    };
    let mut is_equal = may_be_equal(&mut waiting, left, right);
    while is_equal && let Some((left, right)) = waiting.pop() {
        is_equal = if Kind::of(left.word()) == Kind::Array {
            left.elements().zip(right.elements()).all(|(l, r)| may_be_equal(&mut waiting, l, r))
        } else {
            let (left, right) = (by_key(left), by_key(right));
            left.len() == right.len()
                && left.into_iter().all(|(key, l)| {
                    right.get(key).is_some_and(|&r| may_be_equal(&mut waiting, l, r))
                })
        };
    }
    is_equal
}

fn by_key(object: Entry<'_>) -> HashMap<&str, Entry<'_>, RandomState> {
    object.members().map(|(key, value)| (key.text(), value)).collect()
}

/// The exact order of two numbers, from their texts.
pub(crate) fn order_of_numbers(left: &str, right: &str) -> Ordering {
    let (left, right) = (Decimal::of(left), Decimal::of(right));
    let flip = |order: Ordering, is_negative| if is_negative { order.reverse() } else { order };
    let vast_order = flip(left.vast_exponent.cmp(right.vast_exponent), left.vastness < 0);
    let size_order = (left.vastness.cmp(&right.vastness).then(vast_order))
        .then(left.power.cmp(&right.power))
        .then_with(|| left.digits().cmp(right.digits()));
    left.sign.cmp(&right.sign).then(flip(size_order, left.sign < 0))
}
