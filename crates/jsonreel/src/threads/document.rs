//! The tape of one document, written on several threads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::guess::{Backoff, Guesser, PIECE_LEN};
use super::pool::{Pool, thread_count};
use super::turns::{Ticket, Turns};
use crate::engine::Engine;
use crate::options::{Framing, Options};
use crate::stage2::Fault;
use crate::tape::{Draft, Joint, Scratch};

/// With fewer pieces, starting a thread costs more than it gains.
const FEWEST_PIECES: usize = 4;

/// The engine that reads in order: what lies between guesses, and every piece whose guess fails.
struct Joiner<'j, 'a> {
    joint: Joint<'j, 'a>,
    engine: &'j mut Engine,
    scratch: &'j mut Scratch,
    fault: Option<Fault>,
    backoff: Backoff,
}

impl Joiner<'_, '_> {
    fn scanned(&self) -> usize {
        self.joint.frontier().scanner().scanned()
    }

    fn read_to(&mut self, end: usize) -> Result<(), Fault> {
        if self.fault.is_none() && self.scanned() < end {
            let mut draft = self.joint.up_to(end);
            while self.fault.is_none() && draft.has_unread_input() {
                self.fault = self.engine.advance(&mut draft, self.scratch).err();
            }
        }
        self.fault.map_or(Ok(()), Err)
    }

    /// Reads a piece whose guess has failed, and the pieces after it that are not worth one.
    fn read_on(&mut self, piece: Range<usize>, input_len: usize) -> Result<(), Fault> {
        let mut left = 1 + self.backoff.after(false);
        let mut end = piece.start;
        while left > 0 && end < input_len {
            let start = end;
            end = input_len.min(start.saturating_add(piece.len()));
            self.read_to(end)?;
            let token = self.joint.frontier().unfinished_token();
            left -= usize::from(token.is_none_or(|token| token >= start));
        }
        Ok(())
    }
}

/// Reads as much of the draft's input as pays on threads. The caller reads the rest.
pub(crate) fn advance(
    engine: &mut Engine,
    draft: &mut Draft<'_>,
    scratch: &mut Scratch,
    options: &Options,
) -> Result<(), Fault> {
    let (input, piece_len) = (draft.input(), options.piece_len.unwrap_or(PIECE_LEN));
    let setting = options.threads.filter(|_| input.len() >= FEWEST_PIECES * piece_len);
    let threads = thread_count(setting.unwrap_or(1));
    if threads == 1 {
        return Ok(());
    }
    let first = draft.frontier().scanner().scanned();
    let mut guesser = Guesser::new(*options);
    let read_in_order = &AtomicUsize::new(0);
    let is_unread = |piece: &Range<usize>| piece.start >= read_in_order.load(Relaxed);
    Joint::with(draft, |joint| {
        let work = move |(piece, ticket): (Range<usize>, Ticket<Joiner>)| {
            let guess = is_unread(&piece).then(|| guesser.guess(&input[..piece.end], piece.start));
            let Some(mut joiner) = ticket.wait().filter(|_| is_unread(&piece)) else {
                return Ok(());
            };
            if let Some(guess) = &guess.flatten() {
                joiner.read_to(guess.fragment.span().start)?;
                if let Some(copy) = joiner.joint.splice(&guess.fragment) {
                    joiner.engine.resume(guess.state, Framing::Single);
                    joiner.backoff.after(true);
                    drop(joiner);
                    drop(copy);
                    return Ok(());
                }
            }
            joiner.read_on(piece, input.len())?;
            read_in_order.store(joiner.scanned(), Relaxed);
            Ok(())
        };
        let backoff = Backoff::new(piece_len);
        let mut turns = Turns::new(Joiner { joint, engine, scratch, fault: None, backoff });
        let piece_at = |start: usize| start..input.len().min(start.saturating_add(piece_len));
        let pieces = (first..input.len()).step_by(piece_len).map(piece_at).filter(is_unread);
        let orders = pieces.map(|piece| (piece, turns.ticket()));
        thread::scope(|scope| Result::from_iter(Pool::scoped(scope, threads, work).map(orders)))
    })
}
