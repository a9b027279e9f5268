//! Lenient reading: the strict engine, and a rewrite of the input wherever that meets a blemish.
//!
//! Every rewrite keeps the length and the line feeds, so positions hold:
//!
//! ```text
//! input    [1, /* two */ "\ud83c",]
//! mended   [1,           "\ufffd" ]
//! ```
//!
//! The mender has no grammar of its own. It tries a batch, and takes it back if it fails. The
//! engine then reads up to the fault, and goes on once that is mended.

use memchr::{memchr, memchr_iter, memchr2};

use crate::engine::Engine;
use crate::position::BOM;
use crate::stage2::{Blemish, Fault, FaultKind};
use crate::tape::{Draft, Scratch, Window};

/// A batch that fails is wasted. So the one after a blemish is short, and they grow while the text
/// is clean, which keeps the time linear however many blemishes there are.
const SHORTEST_STRIDE: usize = 128;
const LONGEST_STRIDE: usize = 64 << 10;

/// Runs the engine over a window. Unless it is lenient, it does nothing besides.
pub(crate) struct Mender {
    is_lenient: bool,
    /// Whether it is given whole lines, each of which must stand alone.
    has_whole_lines: bool,
    stride: usize,
    /// A comment whose end has not arrived, and the offset in the stream up to which it is blank.
    comment: Option<(Comment, u64)>,
    /// Where the stream ended when it was too short to tell a blemish from a fault.
    starved_at: Option<u64>,
}

#[derive(Clone, Copy)]
enum Comment {
    Line,
    Block { is_after_star: bool },
}

impl Comment {
    /// How much of `text` is the rest of the comment, if that ends there.
    fn rest_len(self, text: &[u8]) -> Option<usize> {
        let Comment::Block { is_after_star } = self else { return memchr2(b'\n', b'\r', text) };
        let closes = |&at: &usize| text[..at].last().map_or(is_after_star, |&byte| byte == b'*');
        memchr_iter(b'/', text).find(closes).map(|at| at + 1)
    }
}

impl Mender {
    pub(crate) fn new(is_lenient: bool, has_whole_lines: bool) -> Self {
        let (comment, starved_at) = (None, None);
        Mender { is_lenient, has_whole_lines, stride: LONGEST_STRIDE, comment, starved_at }
    }

    pub(crate) fn is_in_comment(&self) -> bool {
        self.comment.is_some()
    }

    /// Whether the window holds unread input, and enough of it to go on with.
    #[inline]
    pub(crate) fn can_advance(&self, window: &Window) -> bool {
        window.scanned() < window.filled()
            && self.starved_at != Some(window.in_stream(window.filled()))
    }

    /// As [`Engine::step`], on the window's input up to `end`.
    #[inline]
    pub(crate) fn step(
        &mut self,
        engine: &mut Engine,
        window: &mut Window,
        scratch: &mut Scratch,
        end: usize,
        is_end: bool,
    ) -> Result<(), Fault> {
        if !self.is_lenient {
            return window.write(end, |draft| engine.step(draft, scratch, is_end));
        }
        let outcome = match is_end {
            false => self.advance(engine, window, scratch, end),
            true => window.write(end, |draft| {
                engine.read_all(draft, scratch)?;
                match self.comment {
                    Some((Comment::Block { .. }, _)) => Err(Fault::new(FaultKind::InComment, end)),
                    _ => engine.finish(draft, scratch),
                }
            }),
        };
        outcome.map_err(Fault::despite_leniency)
    }

    #[inline(never)]
    fn advance(
        &mut self,
        engine: &mut Engine,
        window: &mut Window,
        scratch: &mut Scratch,
        end: usize,
    ) -> Result<(), Fault> {
        self.blank_comment(window, end);
        let (start, before) = (window.scanned(), *engine);
        let stop = end.min(start.saturating_add(self.stride));
        let attempt = |draft: &mut Draft<'_>| engine.step(draft, scratch, false);
        let Err(fault) = window.write(stop, |draft| draft.all_or_nothing(attempt)) else {
            self.stride = LONGEST_STRIDE.min(4 * self.stride);
            return Ok(());
        };
        (*engine, self.stride) = (before, SHORTEST_STRIDE);
        let Some(blemish) = fault.blemish(window.input(), window.in_stream(fault.offset)) else {
            // What comes before the fault is delivered.
            return window.write(stop, |draft| engine.step(draft, scratch, false));
        };
        window.write(start.max(fault.offset), |draft| engine.read_all(draft, scratch))?;
        if self.mend(blemish, engine, window, end) { Ok(()) } else { Err(fault) }
    }

    /// Mends what the engine stands before, or waits for more of it. Returns false if it is a fault
    /// after all.
    fn mend(
        &mut self,
        blemish: Blemish,
        engine: &mut Engine,
        window: &mut Window,
        end: usize,
    ) -> bool {
        match (blemish, &window.input()[window.scanned()..end]) {
            (Blemish::HalfSurrogate, _) => {
                window.unread_escape();
                window.unread_mut()[..6].copy_from_slice(br"\ufffd");
            }
            (Blemish::TrailingComma, _) => {
                window.blank_last_comma();
                engine.unread_comma();
            }
            (Blemish::Comment, [_, b'/', ..]) => self.open(Comment::Line, window, end),
            (Blemish::Comment, [_, b'*', rest @ ..]) => {
                let comment = Comment::Block { is_after_star: false };
                let is_on_one_line = |len| memchr(b'\n', &rest[..len]).is_none();
                if self.has_whole_lines && !comment.rest_len(rest).is_some_and(is_on_one_line) {
                    return false;
                }
                self.open(comment, window, end);
            }
            (Blemish::Separator, rest) if rest.starts_with(BOM) => blank(window, BOM.len()),
            (Blemish::Separator, rest @ [first @ ..0x80, ..]) => {
                let len = rest.iter().take_while(|&byte| byte == first).count();
                blank(window, len);
            }
            (_, rest) if (rest == b"/" || BOM.starts_with(rest)) && !self.has_whole_lines => {
                self.starved_at = Some(window.in_stream(end));
            }
            _ => return false,
        }
        true
    }

    fn open(&mut self, comment: Comment, window: &mut Window, end: usize) {
        blank(window, 2);
        self.comment = Some((comment, window.in_stream(window.scanned() + 2)));
        self.blank_comment(window, end);
    }

    /// Blanks what has arrived of the open comment, if there is one.
    fn blank_comment(&mut self, window: &mut Window, end: usize) {
        let Some((mut comment, blank_until)) = self.comment else { return };
        let (from, unread) = ((blank_until - window.in_stream(0)) as usize, window.scanned());
        let text = &mut window.unread_mut()[from - unread..end - unread];
        let (len, arrived) = (comment.rest_len(text), text.len());
        if let (Comment::Block { is_after_star }, Some(&last)) = (&mut comment, text.last()) {
            *is_after_star = last == b'*';
        }
        for byte in &mut text[..len.unwrap_or(arrived)] {
            *byte = if *byte == b'\n' { b'\n' } else { b' ' };
        }
        self.comment = len.is_none().then(|| (comment, window.in_stream(end)));
    }
}

fn blank(window: &mut Window, len: usize) {
    window.unread_mut()[..len].fill(b' ');
}
