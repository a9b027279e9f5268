//! Finding a line and column without counting from the top.

use std::sync::OnceLock;

use crate::position::Position;

/// The position of every [`STEP`](Self::STEP)th byte of a text, counted when first needed.
///
/// Without it, a program that probes each of many values for a type or key that it may lack
/// would count lines from the top for every failed read.
#[derive(Default)]
pub(crate) struct Landmarks(OnceLock<Box<[Position]>>);

impl Landmarks {
    const STEP: usize = 512;

    /// Before this offset, counting from the top is as quick.
    pub(crate) const WORTHWHILE_FROM: usize = 4 * Self::STEP;

    /// The position of `offset` in `text`, which starts at `origin`.
    pub(crate) fn locate(&self, origin: Position, text: &[u8], offset: usize) -> Position {
        let landmarks = self.0.get_or_init(|| {
            let advance = |position: &mut Position, step| {
                *position = position.after(step);
                Some(*position)
            };
            [origin]
                .into_iter()
                .chain(text.chunks_exact(Self::STEP).scan(origin, advance))
                .collect()
        });
        let passed = offset / Self::STEP;
        landmarks[passed].after(&text[passed * Self::STEP..offset])
    }
}
