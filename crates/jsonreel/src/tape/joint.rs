//! Joining fragments into the tape of one document.
//!
//! A fragment is given its place in order, which takes a step for each bracket that has no partner
//! in it. Its other words are copied there afterwards, while the tape goes on growing. So the
//! buffers move only when no copy is under way, and nothing reads them until the joint is gone.

use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use smallvec::SmallVec;

use super::draft::{Draft, Frontier, MOST_WORDS};
use super::fragment::Fragment;
use super::pages::{CacheLine, LINE, end_writes_past_cache, populate, write_past_cache};
use super::word::{Closed, Word, tag};
use crate::stage1::Scanner;

/// More than an `Appender` asks for beyond what it writes.
const STRING_SLACK: usize = 1 << 10;

/// For more input than this, which is mostly one long string, waiting for the copies costs less than
/// making room in case it has an escape.
const LONG_STRETCH: usize = 512 << 10;

/// The words of a huge page.
const AHEAD: usize = 256 << 10;

pub(crate) struct Joint<'j, 'a> {
    draft: &'j mut Draft<'a>,
    /// Each copy that is under way holds it for reading.
    copies: &'j RwLock<()>,
}

impl<'j, 'a> Joint<'j, 'a> {
    pub(crate) fn with<R>(draft: &mut Draft<'a>, work: impl FnOnce(Joint<'_, 'a>) -> R) -> R {
        let copies = RwLock::new(());
        let outcome = work(Joint { draft, copies: &copies });
        assert!(copies.try_write().is_ok(), "a copy has been forgotten");
        outcome
    }

    pub(crate) fn frontier(&self) -> &Frontier {
        self.draft.frontier
    }

    /// Makes room for so many more words and decoded bytes, once no copy is under way.
    fn reserve(&mut self, words: usize, bytes: usize) {
        if self.draft.lacks(words, bytes) != (false, false) {
            let _alone = self.copies.write().unwrap_or_else(PoisonError::into_inner);
            self.draft.reserve_for_rest(words, bytes);
            self.draft.words.reserve(words);
            self.draft.strings.reserve(bytes);
        }
    }

    /// A way to add the input up to `end` in order. It moves no buffer under a copy.
    pub(crate) fn up_to(&mut self, end: usize) -> Draft<'_> {
        let tokens = end - self.frontier().scanner().scanned() + 1;
        match end - self.frontier().first_needed() {
            bytes @ ..LONG_STRETCH => self.reserve(2 * tokens, bytes + STRING_SLACK),
            // No copy can start while the draft lives, so it may then grow the buffers itself.
            _ => drop(self.copies.write()),
        }
        let Draft { input, words, strings, frontier } = self.draft;
        // SAFETY: they belong together, and no draft reads the words or strings before its own.
        unsafe { Draft::new(input.bytes()[..end].into(), words, strings, frontier) }
    }

    /// Adds `fragment`, if it continues the tape. The tape is whole once the copy is dropped.
    pub(crate) fn splice<'f>(&mut self, fragment: &'f Fragment<'f>) -> Option<Transfer<'f>>
    where
        'j: 'f,
    {
        let most_words = fragment.words.len() + fragment.sections.len();
        let fits = fragment.texts.input.as_ptr() == self.draft.input().as_ptr()
            && fragment.span.start == self.frontier().scanner().scanned()
            && fragment.span.end <= self.draft.input().len()
            && fragment.continues(self.frontier())
            && self.draft.words.len() + most_words <= MOST_WORDS;
        if !fits {
            return None;
        }
        self.reserve(most_words, fragment.texts.strings.len());
        let Draft { words, strings, frontier, .. } = self.draft;
        let mut copy = Transfer {
            fragment,
            runs: SmallVec::new(),
            words: words.as_mut_ptr(),
            ahead: 0..0,
            strings: (strings.as_mut_ptr(), strings.len()),
            _under_way: self.copies.read().unwrap_or_else(PoisonError::into_inner),
        };
        let (tape, stack, mut len) = (copy.words, &mut frontier.stack, words.len());
        // SAFETY: each slot is an open container's, or has been reserved. No copy writes to it.
        let write = |slot: usize, word: u64| unsafe { tape.add(slot).write(word) };
        let mut leave_room = |run: Range<usize>, len: &mut usize| {
            copy.runs.push((run.clone(), *len));
            *len += run.len();
        };

        for section in fragment.sections {
            let Range { start: mut next, end } = section.words;
            let mut hot_stack = stack.borrow();
            hot_stack.count(section.items);
            let closed = section.is_closed.then(|| hot_stack.pop());
            hot_stack.give_back();
            let Some((frame, items)) = closed else {
                for opened in fragment.opened {
                    leave_room(next..opened.slot, &mut len);
                    stack.enter(opened.level, len as u32, opened.start);
                    write(len, fragment.words[opened.slot]);
                    (next, len) = (opened.slot + 1, len + 1);
                }
                leave_room(next..end, &mut len);
                break;
            };
            leave_room(next..end - 1, &mut len);
            let end = Word(fragment.words[end - 1]).offset() as u32;
            let closed = Closed::new(section.closer == b'}', frame.start, end, items);
            for word in [closed.end.0].into_iter().chain(closed.long_end) {
                write(len, word);
                len += 1;
            }
            write(frame.slot as usize, closed.first(len - frame.slot as usize).0);
        }
        let ahead = |len: usize| (len.next_multiple_of(AHEAD) + AHEAD).min(words.capacity());
        copy.ahead = ahead(words.len())..ahead(len);
        frontier.scanner = Scanner::starting_at(fragment.span.end);
        // SAFETY: both have been reserved, and the copy fills what has not been written.
        unsafe {
            words.set_len(len);
            strings.set_len(strings.len() + fragment.texts.strings.len());
        }
        Some(copy)
    }
}

/// The rest of a fragment, which goes to its place when this is dropped.
pub(crate) struct Transfer<'f> {
    fragment: &'f Fragment<'f>,
    /// Whole entries of the fragment, each run with its index on the tape.
    runs: SmallVec<[(Range<usize>, usize); 16]>,
    words: *mut u64,
    /// Slots that will soon be written. Left to a turn, their page faults would hold up every thread.
    ahead: Range<usize>,
    /// The string buffer, and the offset in it of the fragment's strings.
    strings: (*mut u8, usize),
    _under_way: RwLockReadGuard<'f, ()>,
}

impl Drop for Transfer<'_> {
    fn drop(&mut self) {
        let ((buffer, shift), strings) = (self.strings, &*self.fragment.texts.strings);
        // SAFETY: the room was left for this copy alone, and the lock keeps the buffer in place.
        unsafe { buffer.add(shift).copy_from_nonoverlapping(strings.as_ptr(), strings.len()) };
        for (run, slot) in self.runs.drain(..) {
            let (words, known_start) = (&self.fragment.words[run], 0);
            // SAFETY: as above.
            unsafe {
                MovingRun { words, shift: shift as u64, known_start }.copy_to(self.words.add(slot))
            };
        }
        populate(self.words.wrapping_add(self.ahead.start), self.ahead.len());
    }
}

/// Whole entries without a long end, whose decoded strings have moved up by `shift`.
struct MovingRun<'w> {
    words: &'w [u64],
    shift: u64,
    /// The index of an entry, before all that are yet to be shifted.
    known_start: usize,
}

impl MovingRun<'_> {
    /// # Safety
    ///
    /// `place` must have room for the words, which nothing else uses meanwhile.
    unsafe fn copy_to(mut self, place: *mut u64) {
        let len = self.words.len();
        // Each line needs the word before it.
        let start = len.min(1 + place.wrapping_add(1).align_offset(size_of::<CacheLine>()));
        let end = len - (len - start) % LINE;
        // SAFETY: each index is below the length, and each line is aligned.
        unsafe {
            (0..start).for_each(|index| place.add(index).write(self.shifted(index)));
            for first in (start..end).step_by(LINE) {
                let [words @ .., _] =
                    self.words[first - 1..].first_chunk::<{ LINE + 1 }>().expect("a line");
                let line = match may_have_escaped_string(words) {
                    false => *self.words[first..].first_chunk().expect("a line"),
                    true => std::array::from_fn(|index| self.shifted(first + index)),
                };
                write_past_cache(place.add(first).cast(), line);
            }
            end_writes_past_cache();
            (end..len).for_each(|index| place.add(index).write(self.shifted(index)));
        }
    }

    /// The word at `index`, which must ascend from call to call.
    ///
    /// A number's second word may look like an escaped string's first. But a word that does not
    /// look like the first of two always ends an entry, so counting back to one tells them apart.
    #[inline]
    fn shifted(&mut self, index: usize) -> u64 {
        let word = self.words[index];
        let [before @ .., last] = self.words.get(self.known_start..index).unwrap_or_default()
        else {
            return word;
        };
        if Word(*last).tag() != tag::ESCAPED_STRING {
            return word;
        }
        let wide = before.iter().rev().take_while(|&&word| Word(word).scalar_width() == 2);
        let is_string = wide.count() % 2 == 0;
        self.known_start = index + usize::from(is_string);
        if is_string { word + self.shift } else { word }
    }
}

/// Whether any word looks like the first of an escaped string. This form vectorises.
#[inline(always)]
fn may_have_escaped_string(words: &[u64]) -> bool {
    let mismatch = |word: u64| (word >> 56) as i64 ^ i64::from(tag::ESCAPED_STRING);
    words.iter().fold(0, |any, &word| any | (mismatch(word) - 1)) < 0
}
