//! The part of a stream that is in memory, its tape, and how far into that the reader has come.
//!
//! Words and bytes are dropped from the front only when as many go as have to be moved, which
//! keeps the total work linear however large one value is.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::caches::LineIndex;
use super::draft::{Draft, Frontier, SINK};
use super::entry::{Entries, Entry, Siblings};
use super::marks::Marks;
use super::pages::{Pages, WordVec};
use super::texts::{Texts, validated};
use super::whole::{Tape, Words};
use super::word::rebase;
use crate::position::{BOM, PADDING, Position};
use crate::simd::cold;
use crate::stage1::Scanner;

/// Reads start small, for the sake of small inputs, and grow while the source fills them.
const READ_SIZES: Range<usize> = 1 << 10..128 << 10;

/// A buffer with more unused bytes than this gives them back.
const MOST_IDLE_BYTES: usize = 16 << 20;

/// Invariant: `next`, `ready` and the indexes of `run` are starts of entries, or the end of the
/// words. So is `last`, unless it is 0.
pub(crate) struct Window {
    /// Its input runs past `filled`, as space for the next read.
    texts: Texts<'static>,
    /// They start with a [`SINK`].
    words: WordVec,
    frontier: Frontier,
    filled: usize,
    read_size: usize,
    /// How much of the space that was last handed out has not been committed.
    offered: usize,
    /// The index of the next entry for the reader.
    next: usize,
    /// Entries before this index may be handed out.
    ready: usize,
    /// The index of the first entry that the last change added, if it added any.
    fresh: usize,
    /// The index of the entry or value handed out last; 0 if `last_span` stands in for it.
    last: usize,
    last_span: Range<u64>,
    run: RunBounds,
    marks: Marks,
    /// A position no later than the end of the last thing handed out, to count lines from.
    counted: Mutex<Position>,
}

/// A place between entries that a window keeps track of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spot {
    /// Where the reader stands.
    Next,
    /// After the run that is being gathered.
    AfterRun,
}

/// Whole values, or a key and its value, that are gathered to be handed out together.
#[derive(Clone, Copy)]
struct RunBounds {
    first: usize,
    last: usize,
    end: usize,
    count: usize,
}

impl RunBounds {
    fn empty_at(index: usize) -> Self {
        RunBounds { first: index, last: index, end: index, count: 0 }
    }
}

pub(crate) fn overlong_read() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a read claims more bytes than it had space for")
}

/// Taking input, and writing its tape.
impl Window {
    pub(crate) fn new(start: Position, max_depth: usize) -> Self {
        let mut window = Window {
            texts: Texts::new(Vec::new().into(), Vec::new().into(), start),
            words: WordVec::new_in(Pages),
            frontier: Frontier::default(),
            filled: 0,
            read_size: READ_SIZES.start,
            offered: 0,
            next: 1,
            ready: 1,
            fresh: usize::MAX,
            last: 0,
            last_span: start.offset..start.offset,
            run: RunBounds::empty_at(1),
            marks: Marks::default(),
            counted: Mutex::new(start),
        };
        window.words.push(SINK);
        window.limit_depth(max_depth);
        window
    }

    /// Starts a new stream in the same buffers.
    pub(crate) fn clear(&mut self) {
        self.draft(0);
        self.words.truncate(1);
        self.read_size = READ_SIZES.start;
        self.frontier.restart_at(0);
        self.texts.strings.to_mut().clear();
        self.move_origin(Position::START);
        (self.filled, self.offered, self.next, self.ready) = (0, 0, 1, 1);
        (self.last, self.last_span, self.run) = (0, 0..0, RunBounds::empty_at(1));
    }

    /// Drops the caches, for an input that now starts at `origin`.
    fn move_origin(&mut self, origin: Position) {
        let [input, strings] = [&mut self.texts.input, &mut self.texts.strings].map(std::mem::take);
        (self.texts, self.counted) = (Texts::new(input, strings, origin), Mutex::new(origin));
        self.marks.clear();
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let words = self.words.capacity() * size_of::<u64>();
        self.texts.heap_bytes() + words + self.frontier.stack.heap_bytes()
    }

    pub(crate) fn limit_depth(&mut self, max_depth: usize) {
        self.frontier.stack.limit(max_depth);
    }

    #[inline]
    pub(crate) fn input(&self) -> &[u8] {
        &self.texts.input[..self.filled]
    }

    #[inline]
    pub(crate) fn filled(&self) -> usize {
        self.filled
    }

    #[inline]
    pub(crate) fn frontier(&self) -> &Frontier {
        &self.frontier
    }

    /// The offset up to which the engine has read.
    #[inline]
    pub(crate) fn scanned(&self) -> usize {
        self.frontier.scanner.scanned()
    }

    /// Skips the byte order mark at the start of a stream. Returns false while too little has
    /// arrived to tell the encoding.
    #[inline]
    pub(crate) fn pass_bom(&mut self, has_ended: bool) -> bool {
        let input = self.input();
        if self.in_stream(self.scanned()) > 0 {
            return true;
        } else if input.is_empty() {
            // Comparing an unallocated slice takes AVX-512 as long as parsing a message does.
            return has_ended;
        } else if input.starts_with(BOM) {
            self.restart(0, BOM.len());
            return true;
        }
        has_ended || [BOM, PADDING].iter().all(|s| input.len() >= s.len() || !s.starts_with(input))
    }

    /// Makes room for `bytes` more of input at once. Growing by steps would copy the input again
    /// and again, and touch twice as many pages.
    pub(crate) fn expect_input(&mut self, bytes: usize) {
        let input = self.texts.input.to_mut();
        let wanted = self.filled + bytes.min(MOST_IDLE_BYTES / 2) + 2 * READ_SIZES.end;
        if bytes > READ_SIZES.end / 8 && input.capacity() < bytes.min(wanted) {
            input.reserve_exact(wanted.saturating_sub(input.len()));
        }
    }

    /// Space for the next read.
    pub(crate) fn space(&mut self) -> &mut [u8] {
        let wanted = self.filled + self.read_size;
        let input = self.texts.input.to_mut();
        if input.len() < self.read_size || input.len() - self.filled < self.read_size / 2 {
            input.resize(wanted, 0);
        }
        let end = wanted.min(input.len());
        self.offered = end - self.filled;
        &mut input[self.filled..end]
    }

    /// Takes the first `count` bytes of [`space`](Self::space) as input, if it had so many.
    /// Believing a larger count would make input of bytes that an earlier read has left behind.
    pub(crate) fn commit(&mut self, count: usize) -> io::Result<()> {
        self.offered = self.offered.checked_sub(count).ok_or_else(overlong_read)?;
        // Some sources, such as transcoders, never quite fill their space.
        if count / 4 > self.offered {
            self.read_size = READ_SIZES.end.min(self.read_size * 4);
        }
        if let Some((caches, input)) = self.texts.built_caches() {
            caches.lines.recount_from(self.filled, &input[..self.filled + count]);
        }
        self.filled += count;
        Ok(())
    }

    /// Takes one read from `reader`, and returns its length.
    pub(crate) fn fill_from(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        loop {
            match reader.read(self.space()) {
                Ok(0) => self.close(),
                Ok(count) => return self.commit(count).map(|()| count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            return Ok(0);
        }
    }

    /// No more input comes for now. What follows `filled` must not pass for the end of a number.
    pub(crate) fn close(&mut self) {
        self.texts.input.to_mut().truncate(self.filled);
        self.offered = 0;
    }

    /// A way to change the tape, and so the end of what was known about it.
    fn draft(&mut self, end: usize) -> Draft<'_> {
        (self.fresh, self.texts.favourite) = (usize::MAX, Default::default());
        if let Some((caches, _)) = self.texts.built_caches() {
            (caches.arrays, caches.objects) = Default::default();
        }
        let Texts { input, strings, .. } = &mut self.texts;
        let input = &input[..self.filled][..end];
        // SAFETY: only drafts of this input have written them.
        unsafe { Draft::new(input.into(), &mut self.words, strings.to_mut(), &mut self.frontier) }
    }

    /// Lets `write` add to the tape from the input up to `end`. All that it adds is ready.
    #[inline]
    pub(crate) fn write<R>(&mut self, end: usize, write: impl FnOnce(&mut Draft<'_>) -> R) -> R {
        let fresh = self.words.len();
        let outcome = write(&mut self.draft(end));
        (self.fresh, self.ready) = (fresh, self.words.len());
        outcome
    }

    /// Makes the [fresh](Self::fresh) entries that start at `offset` or later not ready.
    #[cold]
    pub(crate) fn hold_back_from(&mut self, offset: usize) {
        let (first, mut fresh) = (self.fresh().next(), self.fresh());
        if let Some((first, found)) = first.zip(fresh.find(|entry| entry.span().start >= offset)) {
            self.ready = self.next.max(self.fresh + (found.id() - first.id()));
        }
    }

    /// Drops the unread values that do not end by offset `from`, abandons all that is open, and
    /// reads on from offset `start`.
    pub(crate) fn restart(&mut self, from: usize, start: usize) {
        assert!(from <= start && start <= self.filled);
        self.set_last_span(self.last_span());
        let mut kept = self.next;
        while kept < self.words.len() {
            // SAFETY: it starts at an entry, and moves on by whole entries.
            let entry = unsafe { self.entry_at(kept) };
            if entry.word().is_open() || entry.span().start >= from || entry.span().end > from {
                break;
            }
            kept += entry.words().len();
        }
        self.draft(0);
        self.words.truncate(kept);
        self.ready = kept;
        if self.run.first != self.next || self.run.end > kept {
            self.run = RunBounds::empty_at(self.next);
        }
        self.frontier.restart_at(start);
    }

    /// Lets go of all that has been read of the unfinished string, and first gives `take` that
    /// part of its source, and its text in two parts. The entry that the string becomes holds only
    /// the rest.
    pub(crate) fn cut_string(&mut self, take: impl FnOnce(&str, [&str; 2])) {
        let mut draft = self.draft(self.filled);
        let input = draft.input();
        // SAFETY: a cut lies between whole characters of valid input, and so does what is decoded.
        draft.cut_string(|source, decoded, plain| unsafe {
            let decoded = validated(decoded, 0..decoded.len());
            take(validated(input, source), [decoded, validated(input, plain)]);
        });
    }

    /// Drops all that has been written, unread.
    pub(crate) fn drop_all(&mut self) {
        self.cut_string(|_, _| {});
        (self.next, self.ready) = (self.words.len(), self.words.len());
        self.tidy_input(0);
    }

    /// Drops all input and words, and goes on in the containers that are open, after a `byte` that
    /// is at `origin`. It must stand between tokens.
    ///
    /// That byte stays, since errors look back at it, and since offset 0 is where an input starts.
    pub(crate) fn skip_past(&mut self, byte: u8, origin: Position) {
        assert!(self.frontier.unfinished_token().is_none() && byte.is_ascii());
        (self.next, self.ready) = (self.words.len(), self.words.len());
        self.drop_read_words();
        self.move_origin(origin);
        self.texts.input.to_mut()[0] = byte;
        self.frontier.scanner = Scanner::starting_at(1);
        (self.filled, self.offered) = (1, 0);
        self.set_last_span(origin.offset + 1..origin.offset + 1);
    }

    /// Drops the words that have been read, if that is worth moving the rest.
    pub(crate) fn tidy_tape(&mut self) {
        if self.next > 1 && self.next > self.words.len() - self.next {
            self.drop_read_words();
        }
    }

    fn drop_read_words(&mut self) {
        self.set_last_span(self.last_span());
        let (next, RunBounds { first, last, end, count }) = (self.next, self.run);
        // SAFETY: the words start with a sink, and `next` is the start of an entry, or their end.
        unsafe { self.draft(0).drop_words(next) };
        (self.next, self.ready) = (1, self.ready + 1 - next);
        self.run = match first == next {
            true => RunBounds { first: 1, last: last + 1 - next, end: end + 1 - next, count },
            false => RunBounds::empty_at(1),
        };
    }

    /// Drops the input that nothing needs, if there is at least `worthwhile` of it.
    pub(crate) fn tidy_input(&mut self, worthwhile: usize) {
        // SAFETY: `next` is the start of an entry, since it is not the end.
        let unread = (self.next < self.words.len()).then(|| unsafe { self.entry_at(self.next) });
        let count = self.frontier.first_needed().min(unread.map_or(usize::MAX, |e| e.span().start));
        if count < worthwhile.max(BOM.len()) {
            return;
        }
        self.drop_read_words();
        rebase(&mut self.words[1..], count, |string| string.start);
        self.frontier.rebase(count);

        // Count each line once, and the last thing handed out before its text goes.
        let (origin, new_start) = (self.texts.origin, self.in_stream(count));
        let known = self.count_up_to(self.last_span.end.min(new_start));
        let from = if (origin.offset..=new_start).contains(&known.offset) { known } else { origin };
        self.texts.origin =
            from.after(&self.input()[(from.offset - origin.offset) as usize..count]);
        if let Some((caches, _)) = self.texts.built_caches() {
            caches.lines = LineIndex::default();
        }

        let (input, strings) = (self.texts.input.to_mut(), self.texts.strings.to_mut());
        input.copy_within(count..self.filled, 0);
        (self.filled, self.offered) = (self.filled - count, 0);
        // Lines are counted over all of the input, so it must not stay as long as it once was.
        input.truncate(self.filled + 2 * READ_SIZES.end);
        let is_idle = |len: usize, capacity: usize| capacity - len > len.max(MOST_IDLE_BYTES);
        for bytes in [input, strings] {
            if is_idle(bytes.len(), bytes.capacity()) {
                bytes.shrink_to_fit();
            }
        }
        if is_idle(size_of_val(&*self.words), self.words.capacity() * size_of::<u64>()) {
            self.words.shrink_to_fit();
        }
    }
}

/// Mending the input.
impl Window {
    /// The input that the engine has not read. Its line feeds must stay as they are.
    pub(crate) fn unread_mut(&mut self) -> &mut [u8] {
        let scanned = self.scanned();
        assert!(self.frontier.string.is_none_or(|string| string.done <= scanned));
        &mut self.texts.input.to_mut()[scanned..self.filled]
    }

    /// Goes back to the start of the escape that the engine is in, if it is in one.
    pub(crate) fn unread_escape(&mut self) {
        if let Some(string) = self.frontier.string.as_mut().filter(|string| string.escape_pending) {
            string.escape_pending = false;
            self.frontier.scanner = Scanner::inside_string_at(string.done);
        }
    }

    /// Makes a space of the comma that was read last, unless that has been dropped.
    pub(crate) fn blank_last_comma(&mut self) {
        let len = self.input()[..self.scanned()].trim_ascii_end().len();
        if let Some(comma @ b',') = self.texts.input.to_mut()[..len].last_mut() {
            *comma = b' ';
        }
    }

    /// The tape of the whole value that is next, with all the input, which has been mended.
    #[inline(always)]
    pub(crate) fn mended_tape(&mut self) -> Tape<'_> {
        assert!(self.whole_at(Spot::Next).is_some());
        self.draft(0);
        self.words.push(SINK);
        let (words, strings) = (Words::Borrowed(&self.words[self.next..]), &*self.texts.strings);
        // SAFETY: the words start with a finished value, and point into these texts.
        unsafe { Tape::new(self.input().into(), words, strings.into()) }
    }
}

/// Reading the tape.
impl Window {
    /// # Safety
    ///
    /// An entry must start at `index`.
    #[inline(always)]
    unsafe fn entry_at(&self, index: usize) -> Entry<'_> {
        // SAFETY: the words point into these texts.
        unsafe { Entry::new(&self.texts, &self.words, index) }
    }

    /// The entry that a spot stands before, if it is ready.
    #[inline(always)]
    pub(crate) fn entry(&self, spot: Spot) -> Option<Entry<'_>> {
        let index = self.index_of(spot);
        // SAFETY: a spot is the start of an entry, unless it is the end of the words.
        (index < self.ready).then(|| unsafe { self.entry_at(index) })
    }

    #[inline(always)]
    fn index_of(&self, spot: Spot) -> usize {
        match spot {
            Spot::Next => self.next,
            Spot::AfterRun => self.run.end,
        }
    }

    /// The next entry, if it is ready.
    #[inline(always)]
    pub(crate) fn upcoming(&self) -> Option<Entry<'_>> {
        self.entry(Spot::Next)
    }

    /// The entries that have just been [written](Self::write), and are ready.
    pub(crate) fn fresh(&self) -> Entries<'_> {
        // SAFETY: both ends lie between entries.
        unsafe { Entries::new(&self.texts, self.fresh_words()) }
    }

    pub(crate) fn fresh_words(&self) -> &[u64] {
        &self.words[self.fresh.min(self.ready)..self.ready]
    }

    /// The words of the value or key after a spot, if there is one and all of it is ready.
    #[inline(always)]
    pub(crate) fn whole_at(&self, spot: Spot) -> Option<usize> {
        let (index, word) = (self.index_of(spot), self.entry(spot)?.word());
        let width = word.value_width();
        (!word.is_open() && !word.is_end() && index + width <= self.ready).then_some(width)
    }

    /// Takes the next value or key, if all of it is ready.
    #[inline(always)]
    pub(crate) fn take_value(&mut self) -> bool {
        let Some(width) = self.whole_at(Spot::Next) else { return false };
        (self.last, self.next) = (self.next, self.next + width);
        true
    }

    /// Takes the next entry alone, if it is ready, has `WIDTH` words and is no closing bracket.
    /// With a constant width, finding the entry after it does not wait for this one to be loaded.
    #[inline(always)]
    pub(crate) fn take_entry<const WIDTH: usize>(&mut self) -> Option<Entry<'_>> {
        let word = self.upcoming()?.word();
        if word.is_end() || word.scalar_width() != WIDTH {
            return None;
        }
        (self.last, self.next) = (self.next, self.next + WIDTH);
        // SAFETY: it was the next entry.
        Some(unsafe { self.entry_at(self.last) })
    }

    /// Takes the next entry, if it is ready and is a closing bracket.
    #[inline(always)]
    pub(crate) fn take_end(&mut self) {
        if let Some(word) = self.upcoming().map(Entry::word).filter(|word| word.is_end()) {
            (self.last, self.next) = (self.next, self.next + 1);
            if word.is_long() {
                cold();
                self.next = self.last + word.entry_width();
            }
        }
    }

    /// Takes nothing from now on.
    pub(crate) fn hold_back_all(&mut self) {
        self.ready = self.next;
    }

    /// The entry or value that has just been taken.
    #[inline(always)]
    pub(crate) fn last(&self) -> Option<Entry<'_>> {
        // SAFETY: `last` is the start of an entry, unless it is 0.
        (self.last > 0).then(|| unsafe { self.entry_at(self.last) })
    }

    /// All the entries of what has just been taken.
    #[inline]
    pub(crate) fn last_entries(&self) -> Entries<'_> {
        let words = if self.last > 0 { &self.words[self.last..self.next] } else { &[] };
        // SAFETY: both ends lie between entries.
        unsafe { Entries::new(&self.texts, words) }
    }

    /// Gives `find` the next value, which must be whole, and a way to mark entries inside it.
    #[inline]
    pub(crate) fn mark_inside<R>(
        &mut self,
        find: impl FnOnce(Entry<'_>, &mut dyn FnMut(Entry<'_>)) -> R,
    ) -> R {
        assert!(self.whole_at(Spot::Next).is_some());
        // SAFETY: it is the next entry.
        self.marks.renew(unsafe { Entry::new(&self.texts, &self.words, self.next) }, find)
    }

    /// The entry that was marked with this index, while the value around it is still the next.
    #[inline]
    pub(crate) fn marked(&self, index: usize) -> Option<Entry<'_>> {
        self.whole_at(Spot::Next)?;
        // SAFETY: the marks were made in this window, and are cleared when offsets start afresh.
        unsafe { self.marks.get(self.upcoming()?, index) }
    }

    /// Starts a run, with nothing in it, at the next entry.
    #[inline(always)]
    pub(crate) fn start_run(&mut self) {
        self.run = RunBounds::empty_at(self.next);
    }

    /// Whether a run starts at the next entry, and has something in it.
    pub(crate) fn has_run(&self) -> bool {
        self.run.first == self.next && self.run.count > 0
    }

    /// Adds the value or key after the run to it, if all of that is ready.
    #[inline(always)]
    pub(crate) fn extend_run(&mut self) {
        if let Some(width) = self.whole_at(Spot::AfterRun) {
            let RunBounds { first, end, count, .. } = self.run;
            self.run = RunBounds { first, last: end, end: end + width, count: count + 1 };
        }
    }

    /// Takes the run, whose last value becomes the [`last`](Self::last).
    #[inline(always)]
    pub(crate) fn take_run(&mut self) {
        assert!(self.has_run() && self.run.end <= self.ready);
        (self.last, self.next) = (self.run.last, self.run.end);
    }

    /// The values of the run.
    #[inline(always)]
    pub(crate) fn run(&self) -> Siblings<'_> {
        assert!(self.run.count > 0);
        // SAFETY: a run holds whole values.
        unsafe { Siblings::new(self.entry_at(self.run.first), self.run.count) }
    }
}

/// Offsets and positions.
impl Window {
    /// The offset in the stream of an offset in the window.
    #[inline]
    pub(crate) fn in_stream(&self, offset: usize) -> u64 {
        self.texts.origin.offset + offset as u64
    }

    /// Whether a finished value has at most `limit` bytes. Mostly the whole window has.
    #[inline(always)]
    pub(crate) fn is_within(&self, value: Entry<'_>, limit: usize) -> bool {
        self.filled <= limit || value.span().len() <= limit
    }

    pub(crate) fn position_of(&self, offset: usize) -> Position {
        self.texts.position_of(offset)
    }

    /// Like [`position_of`](Self::position_of), for a single use: it allocates nothing.
    pub(crate) fn count_from_start(&self, offset: usize) -> Position {
        self.texts.origin.after(&self.input()[..offset])
    }

    /// The text of the last thing handed out, while it is still on the tape.
    #[inline]
    pub(crate) fn last_source(&self) -> &str {
        self.last().map_or("", |entry| match self.is_just_entered(entry) {
            true => entry.token(),
            false => entry.source(),
        })
    }

    #[inline]
    fn is_just_entered(&self, last: Entry<'_>) -> bool {
        last.word().is_container() && self.next == self.last + 1
    }

    pub(crate) fn last_span(&self) -> Range<u64> {
        let Some(entry) = self.last() else { return self.last_span.clone() };
        let Range { start, end } = entry.span();
        self.in_stream(start)..self.in_stream(if self.is_just_entered(entry) {
            start + 1
        } else {
            end
        })
    }

    pub(crate) fn set_last_span(&mut self, span: Range<u64>) {
        (self.last, self.last_span) = (0, span);
    }

    /// The position of a stream offset that is not before any asked for so far.
    pub(crate) fn count_up_to(&self, offset: u64) -> Position {
        let mut counted = self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        if counted.offset < offset {
            let origin = self.texts.origin;
            let from = (*counted).max(origin);
            let local = |offset: u64| (offset - origin.offset) as usize;
            *counted = from.after(&self.input()[local(from.offset)..local(offset)]);
        }
        *counted
    }
}
