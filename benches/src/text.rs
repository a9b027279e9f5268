//! Input that every parser can take as it is.

use std::ops::Deref;

const PADDING: usize = 64;

/// JSON text followed by the padding that simdjson needs, so that padding is never timed.
/// It dereferences to the text alone.
#[derive(Clone)]
pub struct Text(Vec<u8>);

impl Text {
    /// Takes the bytes and pads them.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        bytes.reserve_exact(PADDING);
        bytes.extend([0; PADDING]);
        Self(bytes)
    }

    /// The text and its padding.
    pub fn padded(&self) -> &[u8] {
        &self.0
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[..self.0.len() - PADDING]
    }
}
