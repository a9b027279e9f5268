//! Reading a source in pieces, and taking each through a job on one of the threads.
//!
//! One ordinary parser, the leader, is given the pieces in turn. Where a piece's guess continues
//! it, it skips what the guess covers. It reads all else, and so finds every fault.

use std::io::{self, Read};

use memchr::memrchr;

use super::supply::{Stretch, Supply};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::position::{BOM, Position};
use crate::stream::PushParser;
use crate::threads::guess::{Backoff, Guess, Guesser, PIECE_LEN};
use crate::threads::pool::{Pool, Spawner, thread_count};
use crate::threads::stopwatch::Stopwatch;
use crate::threads::turns::{Ticket, Turns};

/// Pieces start on a cache line. On AMD's Zen 3 a copy is several times slower if it goes to just
/// past the same place in another page, as one from a file to a large `Vec` would.
const ALIGNMENT: usize = 64;

/// Small inputs end within so many pieces, which are read in order.
const FIRST_PIECES: usize = 2;

/// What is copied into a parser at once, so that it is parsed from the cache. It is no multiple
/// of the page size: on AMD's Zen 3, a long copy to just past the same place in another page is 15
/// times slower.
pub(super) const FEED_LEN: usize = 30_000;

/// Why a job has stopped taking from the leader.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Flow {
    NeedsInput,
    /// It has enough output for one piece.
    IsBehind,
    Done,
}

/// What is made of the pieces. Each thread has a clone.
pub(super) trait Job: Clone + Send {
    /// What goes with the leader from one piece to the next.
    type State: Send;
    type Output: Send;
    /// What is left to do after a turn in which the leader has skipped.
    type Skipped;

    /// Looks at a guess, before the turn.
    fn prepare(&mut self, _: &Guess<'_>) {}

    /// Takes what the parser has ready.
    fn take(&mut self, parser: &mut PushParser, state: &mut Self::State) -> Result<Flow>;

    /// Has the leader skip what it can of the piece.
    fn skip(
        &mut self,
        leader: &mut Leader<Self::State>,
        piece: &mut Piece<'_>,
    ) -> Option<Self::Skipped>;

    /// Takes what the leader has skipped, after the turn.
    fn take_skipped(&mut self, piece: &Piece<'_>, skipped: Self::Skipped);

    fn end_piece(&mut self) -> Self::Output;
}

pub(super) struct Piece<'p> {
    pub text: &'p [u8],
    pub guess: Option<Guess<'p>>,
    /// How much of the text the leader has been given, or has skipped.
    passed: usize,
    pub origin: Position,
    pub line_feeds: usize,
}

impl Piece<'_> {
    /// It counts lines back from the end, which is near wherever a skip ends.
    pub(super) fn position_of(&self, at: usize) -> Position {
        let (Position { offset, line, column }, (before, after)) =
            (self.origin, self.text.split_at(at));
        let lines = (self.line_feeds - bytecount::count(after, b'\n')) as u64;
        let line_feed = (lines > 0).then(|| memrchr(b'\n', before)).flatten();
        let column = line_feed.map_or(column + at as u64, |line_feed| (at - line_feed) as u64);
        Position { offset: offset + at as u64, line: line + lines, column }
    }
}

pub(super) struct Leader<S> {
    pub parser: PushParser,
    pub state: S,
    flow: Flow,
    fault: Option<Error>,
    /// Where the next piece starts, while pieces go to the pool.
    position: Position,
}

impl<S> Leader<S> {
    fn let_take(&mut self, job: &mut impl Job<State = S>) {
        if self.flow != Flow::Done {
            let taken = job.take(&mut self.parser, &mut self.state);
            self.flow = *taken.as_ref().unwrap_or(&Flow::Done);
            self.fault = taken.err();
        }
    }

    /// Reads on to offset `end` of the piece. Fails unless the job has taken all before that.
    pub(super) fn read_to(
        &mut self,
        job: &mut impl Job<State = S>,
        piece: &mut Piece<'_>,
        end: usize,
    ) -> Option<()> {
        for text in piece.text[piece.passed..end].chunks(FEED_LEN) {
            self.parser.feed(text);
            self.let_take(job);
        }
        piece.passed = end;
        (self.flow == Flow::NeedsInput).then_some(())
    }

    /// Reads on to the start of the piece's guess. Fails unless that proves right.
    pub(super) fn confirm(
        &mut self,
        job: &mut impl Job<State = S>,
        piece: &mut Piece<'_>,
    ) -> Option<()> {
        self.read_to(job, piece, piece.guess.as_ref()?.fragment.span().start)?;
        let continues = piece.guess.as_ref()?.fragment.continues(self.parser.window().frontier());
        (continues && !self.parser.is_in_comment()).then_some(())
    }

    /// Goes on from offset `end` of the piece, in the state that the parser is in.
    pub(super) fn skip_to(&mut self, piece: &mut Piece<'_>, end: usize) {
        self.parser.skip_past(piece.text[end - 1], piece.position_of(end - 1));
        piece.passed = end;
    }
}

/// Space for a piece. It is kept, so that it need not be zeroed again.
#[derive(Clone, Default)]
struct Buffer(Vec<u8>);

impl Buffer {
    /// For one length of piece, this is always the same memory.
    fn space(&mut self, piece_len: usize) -> &mut [u8] {
        self.0.resize(ALIGNMENT + piece_len, 0);
        let start = self.0.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        &mut self.0[start..start + piece_len]
    }
}

/// A piece, on its way to a thread.
enum Load<'a> {
    /// So many bytes that the caller's thread has read.
    Read(Buffer, usize),
    SplitOff(Stretch<'a>),
}

/// What has come of a piece.
pub(super) struct Outcome<T> {
    pub output: T,
    /// It comes after the output.
    pub fault: Option<Error>,
    /// Whether this is the last before a read that may have to wait.
    pub is_pause: bool,
    flow: Flow,
}

/// What comes back from the pool.
struct Worked<T> {
    outcome: Outcome<T>,
    has_skipped: bool,
    /// The one that the piece came in.
    buffer: Option<Buffer>,
}

type Order<'a, S> = (Load<'a>, Ticket<Leader<S>>);

/// What each thread has of its own.
#[derive(Clone)]
struct Worker<J> {
    job: J,
    guesser: Option<Guesser>,
    buffer: Buffer,
    piece_len: usize,
}

impl<J: Job> Worker<J> {
    fn work(&mut self, (mut load, ticket): Order<J::State>) -> Option<Worked<J::Output>> {
        let text = match &mut load {
            Load::Read(buffer, len) => Ok(&buffer.space(self.piece_len)[..*len]),
            Load::SplitOff(Stretch::InMemory(text)) => Ok(*text),
            Load::SplitOff(Stretch::Unread(reader)) => {
                let space = self.buffer.space(self.piece_len);
                reader.read_exact(space).map(|()| &*space)
            }
        };
        let (outcome, has_skipped) = work(&mut self.job, self.guesser.as_mut(), text, &ticket)?;
        let buffer = if let Load::Read(buffer, _) = load { Some(buffer) } else { None };
        Some(Worked { outcome, has_skipped, buffer })
    }
}

/// Takes a piece through the job, and says whether the leader has skipped some of it.
fn work<J: Job>(
    job: &mut J,
    guesser: Option<&mut Guesser>,
    fetched: io::Result<&[u8]>,
    ticket: &Ticket<Leader<J::State>>,
) -> Option<(Outcome<J::Output>, bool)> {
    let text = *fetched.as_ref().unwrap_or(&&[][..]);
    let guess = guesser.and_then(|guesser| guesser.guess(text, 0));
    guess.iter().for_each(|guess| job.prepare(guess));
    let line_feeds = bytecount::count(text, b'\n');

    let mut leader = ticket.wait()?;
    let origin = leader.position;
    let mut piece = Piece { text, guess, passed: 0, origin, line_feeds };
    piece.guess.iter_mut().for_each(|guess| guess.fragment.place_at(origin));
    leader.position = piece.position_of(text.len());
    if let Err(error) = fetched {
        leader.parser.fail(error);
    }
    leader.let_take(job);
    let skipped = job.skip(&mut leader, &mut piece);
    let has_skipped = skipped.is_some();
    match has_skipped {
        // What the rest holds comes after what was skipped, and is left to the next piece.
        true => leader.parser.feed(&text[piece.passed..]),
        false => _ = leader.read_to(job, &mut piece, text.len()),
    }
    let (flow, fault) = (leader.flow, leader.fault.take());
    drop(leader);

    skipped.into_iter().for_each(|skipped| job.take_skipped(&piece, skipped));
    drop(piece);
    Some((Outcome { output: job.end_piece(), fault, is_pause: false, flow }, has_skipped))
}

/// Takes a piece in order, for as long as a function that reads into the parser returns true.
type InOrder<'a, S, T> =
    Box<dyn FnMut(&mut Leader<S>, &mut dyn FnMut(&mut PushParser) -> bool) -> T + Send + 'a>;

/// The outcomes of a source's pieces, in order.
pub(super) struct Pieces<'a, R, S, T> {
    pool: Pool<'a, Order<'a, S>, Option<Worked<T>>>,
    in_order: InOrder<'a, S, T>,
    turns: Turns<Leader<S>>,
    supply: Supply<'a, R>,
    piece_len: usize,
    spare_buffers: Vec<Buffer>,
    /// As of the last outcome.
    flow: Flow,
    backoff: Backoff,
    /// How many pieces are to be read in order, straight into the leader.
    pieces_in_order: usize,
    /// How many may be in the pool. It grows with each guess that holds.
    pieces_ahead: usize,
}

impl<'a, R: Read, S: Send + 'a, T: Send + 'a> Pieces<'a, R, S, T> {
    pub(super) fn new(
        Setup { spawner, parser, source, threads, piece_len }: Setup<'a, R>,
        mut job: impl Job<State = S, Output = T> + 'a,
        state: S,
    ) -> Self {
        let (threads, options) = (thread_count(threads), parser.options());
        let guesser = (!options.skip_bad_lines).then(|| Guesser::new(options));
        let piece_len = piece_len.unwrap_or(PIECE_LEN);
        let mut worker = Worker { job: job.clone(), guesser, buffer: Buffer::default(), piece_len };
        let in_order: InOrder<S, T> = Box::new(move |leader, read| {
            leader.let_take(&mut job);
            while leader.flow == Flow::NeedsInput && read(&mut leader.parser) {
                leader.let_take(&mut job);
            }
            job.end_piece()
        });
        let (flow, position) = (Flow::NeedsInput, Position::START);
        Pieces {
            pool: Pool::with_spawner(spawner, threads, move |order| worker.work(order)),
            in_order,
            turns: Turns::new(Leader { parser, state, flow, fault: None, position }),
            supply: source,
            piece_len,
            spare_buffers: Vec::new(),
            flow,
            backoff: Backoff::new(piece_len),
            pieces_in_order: if threads == 1 { usize::MAX } else { FIRST_PIECES },
            pieces_ahead: 1,
        }
    }

    pub(super) fn next(&mut self) -> Option<Outcome<T>> {
        if self.flow == Flow::Done {
            return None;
        }
        while self.flow == Flow::NeedsInput
            && self.pieces_in_order == 0
            && !self.supply.is_paused
            && !self.pool.is_full()
            && self.pool.in_hand() < self.pieces_ahead
        {
            self.read_ahead();
        }
        // A panic that the caller catches ends the pieces too.
        self.flow = Flow::Done;
        let outcome = match self.pool.pop() {
            Some(Some(worked)) => self.learn_from(worked),
            Some(None) => {
                while self.pool.pop().is_some() {}
                unreachable!("turns end only for a panic, which the pool has passed on")
            }
            None => self.read_in_order(),
        };
        self.flow = outcome.flow;
        Some(outcome)
    }

    fn read_ahead(&mut self) {
        let _in_order = Stopwatch::start();
        if let Some(stretch) = self.supply.split_off(self.piece_len) {
            return self.pool.push((Load::SplitOff(stretch), self.turns.ticket()));
        }
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        let (space, mut len) = (buffer.space(self.piece_len), 0);
        while len < space.len() && !self.supply.is_paused {
            len += self.supply.read(&mut space[len..]);
        }
        match len {
            0 => self.spare_buffers.push(buffer),
            _ => self.pool.push((Load::Read(buffer, len), self.turns.ticket())),
        }
    }

    fn learn_from(&mut self, Worked { outcome, has_skipped, buffer }: Worked<T>) -> Outcome<T> {
        self.spare_buffers.extend(buffer);
        if self.pieces_in_order == 0 {
            self.pieces_in_order = self.backoff.after(has_skipped);
            self.pieces_ahead = if has_skipped { self.pieces_ahead.saturating_mul(2) } else { 1 };
        }
        outcome
    }

    /// Takes a piece with no guess, or after a pause only what the leader has. The pool is empty.
    fn read_in_order(&mut self) -> Outcome<T> {
        let _in_order = Stopwatch::start();
        let (mut leader, supply) = (self.turns.state(), &mut self.supply);
        let is_pause = supply.is_paused;
        if is_pause {
            supply.end_pause(&mut leader.parser);
        }
        let wanted = if is_pause || self.pieces_in_order == 0 { 0 } else { self.piece_len };
        let mut left = wanted;
        let output = (self.in_order)(&mut leader, &mut |parser| {
            if left == 0 {
                return false;
            }
            let space = parser.spare_capacity();
            let len = left.min(space.len());
            let count = supply.read(&mut space[..len]);
            parser.commit(count);
            left -= count;
            count > 0
        });
        // No guess holds inside a long string or record, or a byte order mark.
        let parser = &leader.parser;
        let is_at_ease = parser.unconsumed_len() <= self.piece_len as u64
            && parser.span().end >= BOM.len() as u64;
        if wanted > 0 && left == 0 && is_at_ease {
            self.pieces_in_order -= 1;
            if self.pieces_in_order == 0 {
                leader.position = leader.parser.input_end();
            }
        }
        Outcome { output, fault: leader.fault.take(), is_pause, flow: leader.flow }
    }

    pub(super) fn state<V>(&self, look: impl FnOnce(&S) -> V) -> V {
        look(&self.turns.state().state)
    }

    /// The leader, with all that has been read, and the source.
    pub(super) fn into_parts(mut self) -> (PushParser, R) {
        while self.pool.pop().is_some() {}
        let mut parser = std::mem::take(&mut self.turns.state().parser);
        self.supply.end_pause(&mut parser);
        (parser, self.supply.reader)
    }
}

/// A source, the parser that is to lead, and the threads.
pub(super) struct Setup<'a, R> {
    pub spawner: Spawner<'a>,
    pub parser: PushParser,
    pub source: Supply<'a, R>,
    pub threads: usize,
    pub piece_len: Option<usize>,
}

impl<'a, R> Setup<'a, R> {
    pub(super) fn new(spawner: Spawner<'a>, source: Supply<'a, R>, mut options: Options) -> Self {
        let (threads, piece_len) = (options.threads.take().unwrap_or(1), options.piece_len);
        Setup { spawner, parser: PushParser::with_options(options), source, threads, piece_len }
    }
}
