//! Noticing the comments that a lenient parser passes over.

/// Where in a text the search for a comment stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    NoneYet,
    InString,
    InEscape,
    Found,
}

impl Comments {
    /// Outside a string, a slash can only start a comment.
    pub fn search(&mut self, text: &[u8]) {
        for byte in text {
            *self = match (*self, byte) {
                (Self::Found, _) => return,
                (Self::NoneYet, b'/') => Self::Found,
                (_, b'\n') | (Self::InString, b'"') => Self::NoneYet,
                (Self::InString, b'\\') => Self::InEscape,
                (Self::NoneYet, b'"') | (Self::InEscape, _) => Self::InString,
                (state, _) => state,
            };
        }
    }
}
