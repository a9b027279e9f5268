//! What a document builds only on demand, so that repeated reads do not repeat their work.
//!
//! Parsing pays nothing for any of it. All of it is filled through shared references, from any
//! thread.

mod indexes;
mod landmarks;

use std::sync::OnceLock;

pub(crate) use indexes::Indexes;
pub(crate) use landmarks::Landmarks;

#[derive(Default)]
pub(crate) struct Aids {
    pub landmarks: Landmarks,
    /// The tape index of each element.
    pub arrays: Indexes<Box<[u32]>>,
    pub objects: Indexes<KeyIndex>,
}

/// The tape index of the last of each key of an object.
pub(crate) struct KeyIndex {
    pub keys: hashbrown::HashTable<u32>,
    pub hasher: foldhash::fast::RandomState,
}

/// A document's [`Aids`], allocated when they are first asked for.
pub(crate) struct LazyAids(Option<OnceLock<Box<Aids>>>);

impl LazyAids {
    #[inline]
    pub(crate) const fn new() -> Self {
        LazyAids(Some(OnceLock::new()))
    }

    /// For a document in an arena, where nothing would free them.
    pub(crate) const fn never() -> Self {
        LazyAids(None)
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&Aids> {
        Some(self.0.as_ref()?.get_or_init(Box::default))
    }

    fn built(&mut self) -> Option<&mut Aids> {
        self.0.as_mut()?.get_mut().map(|aids| &mut **aids)
    }

    /// Drops what was worked out from the text.
    pub(crate) fn text_changed(&mut self) {
        if let Some(aids) = self.built() {
            aids.landmarks = Landmarks::default();
        }
    }

    /// Keeps what was worked out from the first `kept` bytes of `text`, of which the rest is new.
    pub(crate) fn text_grew(&mut self, kept: usize, text: &[u8]) {
        if let Some(aids) = self.built() {
            aids.landmarks.recount_from(kept, text);
        }
    }

    /// Drops what was worked out from the tape.
    pub(crate) fn tape_changed(&mut self) {
        if let Some(aids) = self.built() {
            (aids.arrays, aids.objects) = Default::default();
        }
    }
}

/// A copy builds its own.
impl Clone for LazyAids {
    fn clone(&self) -> Self {
        LazyAids::new()
    }
}
