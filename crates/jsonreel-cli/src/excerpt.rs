//! Showing the text around a fault, in an input that may be one huge line or a pipe.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;

use console::measure_text_width;
use jsonreel::error::printable;

/// How many columns an excerpt has before and after its caret, to fit in 80 with its margin.
const BEFORE: usize = 44;
const AFTER: usize = 22;
/// The bytes that are sure to fill either side.
const REACH: u64 = 4 * BEFORE as u64 + 4;

/// The last bytes of a text that is being read.
pub struct Recent {
    bytes: VecDeque<u8>,
    capacity: usize,
    end: u64,
}

impl Recent {
    pub fn new(capacity: usize) -> Self {
        Self { bytes: VecDeque::with_capacity(capacity), capacity, end: 0 }
    }

    /// Starts at `offset` of the text. Call it before any push.
    pub fn skip(&mut self, offset: u64) {
        self.end = offset;
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.end += bytes.len() as u64;
        let kept = &bytes[bytes.len().saturating_sub(self.capacity)..];
        self.bytes.drain(..(self.bytes.len() + kept.len()).saturating_sub(self.capacity));
        self.bytes.extend(kept);
    }

    /// The offsets in the text of the bytes that are held.
    pub fn span(&self) -> Range<u64> {
        self.end - self.bytes.len() as u64..self.end
    }

    /// The bytes at these offsets that are held.
    pub fn copy(&self, offsets: Range<u64>) -> Vec<u8> {
        let held = self.span();
        let index = |offset: u64| (offset.clamp(held.start, held.end) - held.start) as usize;
        let (start, end) = (index(offsets.start), index(offsets.end));
        let (front, back) = self.bytes.as_slices();
        let split = front.len();
        let in_front = &front[start.min(split)..end.min(split)];
        [in_front, &back[start.max(split) - split..end.max(split) - split]].concat()
    }

    /// The part of its line that is around `offset`, if that is still held.
    pub fn excerpt(&self, offset: u64) -> Option<Excerpt> {
        if !(self.span().start..=self.end).contains(&offset) {
            return None;
        }
        let before = self.copy(offset.saturating_sub(REACH)..offset);
        let before = before.rsplit(|&byte| byte == b'\n').next()?;
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let after = self.copy(offset..offset + REACH);
        let after = after.split(|byte| b"\r\n".contains(byte)).next()?;

        let (mut before, after) = (fit(glyphs(before).rev(), BEFORE), fit(glyphs(after), AFTER));
        before.reverse();
        let before = before.concat();
        let excerpt =
            Excerpt { caret: measure_text_width(&before), text: before + &after.concat() };
        Some(excerpt).filter(|excerpt| !excerpt.text.is_empty())
    }
}

impl Write for Recent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A stretch of one line, safe to show.
pub struct Excerpt {
    pub text: String,
    /// The screen columns before the fault.
    pub caret: usize,
}

/// How to show each character. Bytes that are not UTF-8 become U+FFFD.
fn glyphs(bytes: &[u8]) -> impl DoubleEndedIterator<Item = String> {
    let show =
        |c| if c == '\t' { " ".to_owned() } else { printable(&String::from(c)).into_owned() };
    String::from_utf8_lossy(bytes).chars().map(show).collect::<Vec<_>>().into_iter()
}

/// The first glyphs that fit in `columns`, and an ellipsis if there are more.
fn fit(glyphs: impl Iterator<Item = String>, columns: usize) -> Vec<String> {
    let (mut fitting, mut used) = (Vec::new(), 0);
    for glyph in glyphs {
        used += measure_text_width(&glyph);
        if used > columns {
            fitting.push("…".to_owned());
            break;
        }
        fitting.push(glyph);
    }
    fitting
}
