//! Changing one value of a document's text, and no other byte.

use std::ops::Range;

use super::string::string;
use crate::appender::into_string;
use crate::document::{Cursor, Document, Kind};
use crate::error::{Error, ErrorKind, Result};
use crate::pointer::{Pointer, repeated_key};
use crate::tape::Entry;

impl Document<'_> {
    /// The document's text, with the JSON text `value` at an RFC 6901 pointer. Every other byte is
    /// unchanged.
    ///
    /// A last key that is missing is added at the end of its object, and `-` adds an element at
    /// the end of an array. Both are laid out like the child before them. A last key that is
    /// repeated gets the value each time.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(r#"{ "price": 1.50, "tags": ["a", "b"] }"#)?;
    /// assert_eq!(doc.text_with("/price", "2.00")?, r#"{ "price": 2.00, "tags": ["a", "b"] }"#);
    /// assert_eq!(doc.text_with("/tags/-", r#""c""#)?, r#"{ "price": 1.50, "tags": ["a", "b", "c"] }"#);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `value` is not one JSON value; if the pointer is malformed or leads nowhere; and if a
    /// key before its last is repeated.
    pub fn text_with(&self, pointer: impl AsRef<str>, value: impl AsRef<[u8]>) -> Result<String> {
        let pointer = Pointer::parse(pointer.as_ref())?;
        let value = Document::parse(&value).map_err(in_new_value)?;
        let (root, value) = (self.root_to_edit()?, value.root().source().as_bytes());
        let Some((last, way)) = pointer.segments().split_last() else {
            return Ok(replaced(root, [root.0.span()], value));
        };
        let parent = follow(root, way)?;
        let adds = match parent.kind() {
            Kind::Object => parent.find(last).is_none(),
            kind => kind == Kind::Array && last == "-",
        };
        if adds {
            let (at, mut child) = start_of_new_child(parent.0, last);
            child.extend_from_slice(value);
            return Ok(replaced(root, std::iter::once(at..at), &child));
        }
        let target = parent.child(last)?.0;
        let spans = children(parent.0).filter(|child| child.is(target, last));
        Ok(replaced(root, spans.map(|child| child.value.span()), value))
    }

    /// The document's text without the value at an RFC 6901 pointer. Its key goes with it, and so
    /// do one comma and the white space around that. Every other byte is unchanged.
    ///
    /// A last key that is repeated is removed each time.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(r#"{"user": "ada", "password": "x", "score": 1.50}"#)?;
    /// assert_eq!(doc.text_without("/password")?, r#"{"user": "ada", "score": 1.50}"#);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the pointer is empty, is malformed or leads nowhere; and if a key before its last is
    /// repeated.
    pub fn text_without(&self, pointer: impl AsRef<str>) -> Result<String> {
        let pointer = Pointer::parse(pointer.as_ref())?;
        let Some((last, way)) = pointer.segments().split_last() else {
            return Err(Error::new(ErrorKind::Misuse, "the top-level value cannot be removed"));
        };
        let parent = follow(self.root_to_edit()?, way)?;
        let target = parent.child(last)?.0;

        // A run of children goes with the gap after it. The last run has none, and takes the one before.
        let (mut cuts, mut run) = (Vec::new(), None::<Range<usize>>);
        let mut kept_end = parent.0.span().start + 1;
        for child in children(parent.0) {
            let span = child.span();
            if child.is(target, last) {
                run.get_or_insert(span.clone()).end = span.end;
            } else {
                cuts.extend(run.take().map(|run| run.start..span.start));
                kept_end = span.end;
            }
        }
        cuts.extend(run.map(|run| kept_end..run.end));
        Ok(replaced(self.root(), cuts, b""))
    }

    fn root_to_edit(&self) -> Result<Cursor<'_>> {
        if self.0.is_mended() {
            let message =
                "an edit would lose the comments and all else that lenient reading mended";
            return Err(Error::new(ErrorKind::Misuse, message)
                .hinting("change the text at the value's span yourself"));
        }
        Ok(self.root())
    }
}

/// An element or a member.
#[derive(Clone, Copy)]
struct Child<'t> {
    key: Option<Entry<'t>>,
    value: Entry<'t>,
}

impl Child<'_> {
    fn span(self) -> Range<usize> {
        self.key.unwrap_or(self.value).span().start..self.value.span().end
    }

    /// Whether this is `target`, which `segment` leads to, or a repeat of its key.
    fn is(self, target: Entry<'_>, segment: &str) -> bool {
        self.key.map_or(self.value.id() == target.id(), |key| key.text() == segment)
    }
}

fn children(parent: Entry<'_>) -> impl Iterator<Item = Child<'_>> {
    let members = parent.members().map(|(key, value)| Child { key: Some(key), value });
    parent.elements().map(|value| Child { key: None, value }).chain(members)
}

/// Follows `segments`, and refuses a repeated key: readers disagree on which one counts, so an edit
/// under either would leave the old value for some of them.
fn follow<'t>(root: Cursor<'t>, segments: &[String]) -> Result<Cursor<'t>> {
    segments.iter().try_fold(root, |parent, segment| {
        let mut keys = parent.0.members().filter(|(key, _)| key.text() == segment);
        let Some((repeat, _)) = keys.nth(1) else { return parent.child(segment) };
        Err(repeated_key(segment, "pointer").at(repeat.position()))
    })
}

/// Where a new last child goes, and all of its text that comes before its value.
fn start_of_new_child(parent: Entry<'_>, key: &str) -> (usize, Vec<u8>) {
    let (input, inside) = (parent.input(), parent.span().start + 1);
    let (before, last) = children(parent).fold((None, None), |(_, last), next| (last, Some(next)));
    let colon = last
        .and_then(|last| Some(&input[last.key?.span().end..last.value.span().start]))
        .unwrap_or(b":");
    let mut text = match (before, last) {
        (Some(before), Some(last)) => input[before.span().end..last.span().start].to_vec(),
        (_, Some(only)) => match &input[inside..only.span().start] {
            [] if colon.ends_with(b" ") => b", ".to_vec(),
            indent => [b",", indent].concat(),
        },
        _ => Vec::new(),
    };
    if Kind::of(parent.word()) == Kind::Object {
        string(&mut text, key);
        text.extend_from_slice(colon);
    }
    (last.map_or(inside, |last| last.span().end), text)
}

/// All the input of `root`, with `text` in place of each of `spans`, which are in order.
fn replaced(
    root: Cursor<'_>,
    spans: impl IntoIterator<Item = Range<usize>>,
    text: &[u8],
) -> String {
    let input = root.0.input();
    let (mut out, mut copied) = (Vec::with_capacity(input.len() + text.len()), 0);
    for span in spans {
        out.extend_from_slice(&input[copied..span.start]);
        out.extend_from_slice(text);
        copied = span.end;
    }
    out.extend_from_slice(&input[copied..]);
    into_string(out)
}

#[cold]
fn in_new_value(fault: Error) -> Error {
    let error = Error::new(fault.kind(), format!("the new value is not JSON: {}", fault.message()));
    error.hinting("give JSON text, in which a string has quotes").at(fault.position())
}
