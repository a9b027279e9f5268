//! The part of a stream that is in memory, and how far into its tape the caller has read.
//!
//! Words and bytes are dropped from the front only when as many go as have to be moved, which
//! keeps the total work linear however large one value is.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::cursor::Cursor;
use crate::document::Document;
use crate::engine::{Engine, MAX_LEN, Output, SINK};
use crate::position::{BOM, Position};
use crate::tape::Word;

/// Reads start small, for the sake of small inputs, and grow while the source fills them.
const READ_SIZES: Range<usize> = 1 << 10..128 << 10;

/// A buffer with more unused bytes than this gives them back.
const MOST_IDLE_BYTES: usize = 16 << 20;

pub(super) struct Window {
    /// Its text runs past `filled`, as space for the next read. Its tape starts with a [`SINK`].
    document: Document<'static>,
    pub filled: usize,
    read_size: usize,
    /// How much of the space that was last handed out has not been committed.
    offered: usize,
    /// The index of the next entry for the caller.
    pub next: usize,
    /// Entries before this index may be handed out.
    pub ready: usize,
    /// The index of the entry or value handed out last; 0 if `last_span` stands in for it.
    pub last: usize,
    last_span: Range<u64>,
    /// A position no later than the end of the last thing handed out, to count lines from.
    counted: Mutex<Position>,
}

impl Window {
    pub(super) fn new(start: Position) -> Self {
        Window {
            document: Document {
                origin: start,
                ..Document::new(Vec::new(), vec![SINK], Vec::new())
            },
            filled: 0,
            read_size: READ_SIZES.start,
            offered: 0,
            next: 1,
            ready: 1,
            last: 0,
            last_span: start.offset..start.offset,
            counted: Mutex::new(start),
        }
    }

    pub(super) fn input(&self) -> &[u8] {
        &self.document.text[..self.filled]
    }

    pub(super) fn words(&self) -> &[u64] {
        &self.document.words
    }

    /// The input up to `end`, and the buffers for the engine to append to.
    pub(super) fn for_engine(&mut self, end: usize) -> (&[u8], Output<'_>) {
        let Document { text, words, strings, aids, .. } = &mut self.document;
        aids.tape_changed();
        (&text[..end.min(MAX_LEN)], Output { words: words.to_mut(), strings: strings.to_mut() })
    }

    pub(super) fn output(&mut self) -> Output<'_> {
        self.for_engine(0).1
    }

    #[inline(always)]
    pub(super) fn cursor(&self, index: usize) -> Cursor<'_> {
        Cursor { document: &self.document, index }
    }

    /// The entry at `index`, if it may be handed out.
    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> Option<Word> {
        (index < self.ready).then(|| self.cursor(index).word())
    }

    /// The index after the value that `word` starts at `index`, if all of it may be handed out.
    #[inline(always)]
    pub(super) fn value_end(&self, index: usize, word: Word) -> Option<usize> {
        Some(index + word.value_width()).filter(|&end| !word.is_open() && end <= self.ready)
    }

    /// The offset in the window of the first byte of an entry.
    #[inline]
    pub(super) fn start_of(&self, index: usize) -> usize {
        let cursor = self.cursor(index);
        match cursor.word() {
            word if word.is_container() && !word.is_open() => cursor.local_span().start,
            word => word.offset(),
        }
    }

    /// The offset in the stream of an offset in the window.
    #[inline]
    pub(super) fn in_stream(&self, offset: usize) -> u64 {
        self.document.origin.offset + offset as u64
    }

    pub(super) fn position_of(&self, offset: usize) -> Position {
        self.document.position_of(offset)
    }

    /// Like [`position_of`](Self::position_of), for a single use: it allocates nothing.
    pub(super) fn count_from_start(&self, offset: usize) -> Position {
        self.document.origin.after(&self.input()[..offset])
    }

    /// The span in the window of the last thing handed out, while it is still on the tape.
    fn last_local_span(&self) -> Option<Range<usize>> {
        let word = (self.last > 0).then(|| self.cursor(self.last).word())?;
        let is_bracket = word.is_end() || word.is_container() && self.next == self.last + 1;
        let start = self.start_of(self.last);
        Some(if is_bracket { start..start + 1 } else { self.cursor(self.last).local_span() })
    }

    pub(super) fn last_span(&self) -> Range<u64> {
        let in_stream = |span: Range<usize>| self.in_stream(span.start)..self.in_stream(span.end);
        self.last_local_span().map_or(self.last_span.clone(), in_stream)
    }

    pub(super) fn set_last_span(&mut self, span: Range<u64>) {
        (self.last, self.last_span) = (0, span);
    }

    #[inline]
    pub(super) fn last_source(&self) -> &str {
        self.last_local_span().map_or("", |span| self.document.source_text(span))
    }

    /// The position of a stream offset that is not before any asked for so far.
    pub(super) fn count_up_to(&self, offset: u64) -> Position {
        let mut counted = self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        if counted.offset < offset {
            let origin = self.document.origin;
            let from = (*counted).max(origin);
            let local = |offset: u64| (offset - origin.offset) as usize;
            *counted = from.after(&self.input()[local(from.offset)..local(offset)]);
        }
        *counted
    }

    /// Space for the next read.
    pub(super) fn space(&mut self) -> &mut [u8] {
        let wanted = self.filled + self.read_size;
        let text = self.document.text.to_mut();
        if text.len() < self.read_size || text.len() - self.filled < self.read_size / 2 {
            text.resize(wanted, 0);
        }
        let end = wanted.min(text.len());
        self.offered = end - self.filled;
        &mut text[self.filled..end]
    }

    /// Takes the first `count` bytes of [`space`](Self::space) as input, if it had so many.
    pub(super) fn commit(&mut self, count: usize) -> Option<()> {
        self.offered = self.offered.checked_sub(count)?;
        // Some sources, such as transcoders, never quite fill their space.
        if count / 4 > self.offered {
            self.read_size = READ_SIZES.end.min(self.read_size * 4);
        }
        let Document { text, aids, .. } = &mut self.document;
        aids.text_grew(self.filled, &text[..self.filled + count]);
        self.filled += count;
        Some(())
    }

    /// No more input will come. What follows `filled` must not pass for the end of a number.
    pub(super) fn close(&mut self) {
        self.document.text.to_mut().truncate(self.filled);
    }

    /// Drops the words that have been read, if that is worth moving the rest.
    pub(super) fn tidy_tape(&mut self, engine: &mut Engine) {
        if self.next > 1 && self.next > self.words().len() - self.next {
            self.drop_read_words(engine);
        }
    }

    fn drop_read_words(&mut self, engine: &mut Engine) {
        self.set_last_span(self.last_span());
        let next = self.next;
        engine.forget_words(self.output(), next);
        (self.next, self.ready) = (1, self.ready + 1 - next);
    }

    /// Drops the input that nothing needs, if there is at least `worthwhile` of it.
    pub(super) fn tidy_input(&mut self, engine: &mut Engine, worthwhile: usize) {
        let unread = (self.next < self.words().len()).then(|| self.start_of(self.next));
        let count = engine.first_needed().min(unread.unwrap_or(usize::MAX));
        if count < worthwhile.max(BOM.len()) {
            return;
        }
        self.drop_read_words(engine);
        engine.forget_input(self.output().words, count);

        // Count each line once, and the last thing handed out before its text goes.
        let new_start = self.in_stream(count);
        let known = self.count_up_to(self.last_span.end.min(new_start));
        let origin = self.document.origin;
        let from = if (origin.offset..=new_start).contains(&known.offset) { known } else { origin };
        self.document.origin =
            from.after(&self.input()[(from.offset - origin.offset) as usize..count]);
        self.document.aids.text_changed();

        let Document { text, words, strings, .. } = &mut self.document;
        let text = text.to_mut();
        text.copy_within(count..self.filled, 0);
        (self.filled, self.offered) = (self.filled - count, 0);
        // Landmarks are counted over all of the text, so it must not stay as long as it once was.
        text.truncate(self.filled + 2 * READ_SIZES.end);
        release_idle(text);
        release_idle(words.to_mut());
        release_idle(strings.to_mut());
    }
}

fn release_idle<T>(buffer: &mut Vec<T>) {
    let idle = buffer.capacity() - buffer.len();
    if idle > buffer.len() && idle * size_of::<T>() > MOST_IDLE_BYTES {
        buffer.shrink_to_fit();
    }
}
