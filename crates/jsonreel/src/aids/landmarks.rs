//! Finding a line and column without counting from the top.

use std::sync::OnceLock;

use crate::position::Position;

/// The position of every [`STEP`](Self::STEP)th byte of a text, counted when first needed.
///
/// Without it, a program that probes each of many values for a type or key that it may lack
/// would count lines from the top for every failed read.
#[derive(Default)]
pub(crate) struct Landmarks(OnceLock<Vec<Position>>);

impl Landmarks {
    const STEP: usize = 512;

    /// Before this offset, counting from the top is as quick.
    pub(crate) const WORTHWHILE_FROM: usize = 4 * Self::STEP;

    /// The position of `offset` in `text`, which starts at `origin`.
    pub(crate) fn locate(&self, origin: Position, text: &[u8], offset: usize) -> Position {
        let landmarks = self.0.get_or_init(|| {
            let mut landmarks = vec![origin];
            Self::extend(&mut landmarks, text);
            landmarks
        });
        let passed = offset / Self::STEP;
        landmarks[passed].after(&text[passed * Self::STEP..offset])
    }

    /// Follows a text that is new from offset `kept` on, if the landmarks have been counted.
    pub(crate) fn recount_from(&mut self, kept: usize, text: &[u8]) {
        if let Some(landmarks) = self.0.get_mut() {
            landmarks.truncate(kept / Self::STEP + 1);
            Self::extend(landmarks, text);
        }
    }

    /// Counts on from the last of `landmarks` to the end of `text`.
    fn extend(landmarks: &mut Vec<Position>, text: &[u8]) {
        let last = landmarks.len() - 1;
        let mut position = landmarks[last];
        landmarks.extend(text[last * Self::STEP..].chunks_exact(Self::STEP).map(|step| {
            position = position.after(step);
            position
        }));
    }
}
