//! The errors of reads that fail. Programs probe with such reads, so the common ones join
//! their messages in one allocation, without the formatting machinery.

use std::borrow::Cow;

use super::{Cursor, Kind};
use crate::error::{Error, ErrorKind};
use crate::tape::tag;

impl Cursor<'_> {
    fn error(self, kind: ErrorKind, message: &[&str]) -> Error {
        Error::new(kind, message.concat()).at(self.position())
    }

    #[cold]
    pub(super) fn wrong_type(self, wanted: &str) -> Error {
        let found = self.kind();
        let (space, (start, dots)) = match found {
            Kind::Null | Kind::Array | Kind::Object => Default::default(),
            _ => (" ", self.excerpt()),
        };
        let message = ["expected ", wanted, ", found ", found.phrase(), space, &start, dots];
        self.error(ErrorKind::WrongType, &message)
    }

    #[cold]
    pub(crate) fn out_of_range(self, name: &str) -> Error {
        let (start, dots) = self.excerpt();
        self.error(ErrorKind::OutOfRange, &[&start, dots, " is out of range for ", name])
    }

    #[cold]
    pub(super) fn no_key(self, key: &str) -> Error {
        let key = escaped(key);
        match self.word().tag() {
            tag::OBJECT => {
                self.error(ErrorKind::NotFound, &["no key \"", &key, "\" in the object"])
            }
            _ => self.wrong_type(&["an object with key \"", &key, "\""].concat()),
        }
    }

    #[cold]
    pub(super) fn no_element(self, index: &dyn std::fmt::Debug) -> Error {
        let message = format!("no element {index:?} in the array of {}", self.children());
        Error::new(ErrorKind::NotFound, message).at(self.position())
    }

    #[cold]
    pub(super) fn no_children(self, segment: &str) -> Error {
        self.error(
            ErrorKind::NotFound,
            &["no \"", &escaped(segment), "\" in ", self.kind().phrase()],
        )
    }

    /// The start of a scalar's source, and dots if there is more.
    fn excerpt(&self) -> (Cow<'_, str>, &'static str) {
        const SHOWN: usize = 40;
        let source = self.source();
        let start = &source[..source.floor_char_boundary(SHOWN)];
        let dots = if start.len() < source.len() { "..." } else { "" };
        // JSON allows DEL and the C1 controls in a string, and terminals obey them.
        match start.contains(char::is_control) {
            true => (start.replace(char::is_control, "\u{FFFD}").into(), dots),
            false => (start.into(), dots),
        }
    }
}

/// `text` as it may stand between quotes on a terminal.
fn escaped(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        return text.into();
    }
    let quoted = format!("{text:?}");
    quoted[1..quoted.len() - 1].to_owned().into()
}
