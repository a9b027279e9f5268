//! The keys that seeks have followed, for as long as their objects are open.
//!
//! A seek takes the first of a repeated key, where a document takes the last. The repeat can only
//! be seen later, so the calls that pass over keys without showing them ask here.

use super::push::PushParser;
use super::steps::Place;
use super::{Halt, Step};
use crate::error::{Error, ErrorKind};

/// Each key with the depth inside its object, outermost first. An entry counts only while the
/// container at that depth [is marked](super::steps::Outer::is_on_trail), so that closing a
/// container costs nothing.
#[derive(Default)]
pub(super) struct Trail(Vec<(usize, String)>);

impl PushParser {
    /// Notes that a seek follows `key` in the innermost container.
    pub(super) fn extend_trail(&mut self, key: &str) {
        let (depth, Trail(keys)) = (self.outer.len(), &mut self.trail);
        keys.truncate(keys.partition_point(|&(at, _)| at < depth));
        keys.push((depth, key.to_owned()));
        self.outer[depth - 1].is_on_trail = true;
    }

    /// Whether the next entry, unless it is the closing brace, is a key of an object on the trail.
    #[inline(always)]
    pub(super) fn is_at_watched_key(&self) -> bool {
        self.place == Place::Key && self.outer.last().is_some_and(|outer| outer.is_on_trail)
    }

    /// Fails if the watched key just consumed, at `index`, is the one that was followed.
    pub(super) fn check_watched_key(&self, index: usize) -> Step<()> {
        let (Trail(keys), cursor) = (&self.trail, self.value(index));
        let (_, followed) = &keys[keys.partition_point(|&(at, _)| at < self.depth())];
        if cursor.text(cursor.word()) != followed {
            return Ok(());
        }
        let message = format!("key {followed:?} of the pointer is given twice");
        let error = Error::new(ErrorKind::Data, message)
            .at(self.start_position())
            .hinting("a stream follows only the first; read the members with next_member");
        Err(Halt::Error(error))
    }
}
