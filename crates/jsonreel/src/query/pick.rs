//! A short cut for queries that only pick by name, index and wildcard: plain recursion, which
//! keeps no paths and counts no work.

use super::tree::{Segment, Selector};
use crate::document::Cursor;

const MOST_SEGMENTS: usize = 16;
/// So many visits of each value are well within what an evaluation allows.
const MOST_VISITS: usize = 16;

#[inline(always)]
pub(super) fn suffices_for(segments: &[Segment]) -> bool {
    let picks = |selector: &_| !matches!(selector, Selector::Slice(_) | Selector::Filter(_));
    let visits = |before: usize, segment: &Segment| {
        let after = before * segment.selectors.len();
        (after <= MOST_VISITS && !segment.is_descendant && segment.selectors.iter().all(picks))
            .then_some(after)
    };
    segments.len() <= MOST_SEGMENTS && segments.iter().try_fold(1, visits).is_some()
}

/// Gives `each` the matches of segments that this [`suffices_for`].
#[inline(always)]
pub(super) fn pick<'a>(segments: &[Segment], value: Cursor<'a>, each: &mut impl FnMut(Cursor<'a>)) {
    match segments {
        [] => each(value),
        [first, rest @ ..] => pick_children(first, rest, value, each),
    }
}

fn pick_children<'a>(
    segment: &Segment,
    rest: &[Segment],
    parent: Cursor<'a>,
    each: &mut impl FnMut(Cursor<'a>),
) {
    for selector in &segment.selectors {
        if let Selector::Wildcard = selector {
            parent.0.elements().for_each(|child| pick(rest, Cursor(child), each));
            parent.0.members().for_each(|(_, child)| pick(rest, Cursor(child), each));
        } else if let Some((_, child)) = selector.child(parent) {
            pick(rest, child, each);
        }
    }
}
