//! The engine: stage 1 and stage 2 in turn, one batch at a time.
//!
//! It owns neither the input nor the tape, and can stop after any byte. Documents give it the
//! whole input at once; streams give it more as it arrives, and drop what has been read.

use crate::error::Result;
use crate::options::{Framing, Options};
use crate::simd::kernel::{Detected, Kernel, with_kernel};
use crate::simd::{CHUNK, Inline, Target};
use crate::stage1::Scan;
use crate::stage2::number::Convert;
use crate::stage2::{Fault, FaultKind, Machine, State};
use crate::tape::{Built, Draft, Frontier, NUMBER_BYTES, Scratch, is_start_of_non_finite};

#[derive(Clone, Copy)]
pub(crate) struct Engine {
    kernel: Detected,
    machine: Machine,
    batch_size: usize,
    /// The longest input that [`try_short`](Self::try_short) takes.
    longest_short: usize,
}

impl Engine {
    /// An engine that expects a top-level value.
    #[inline]
    pub(crate) fn new(options: &Options) -> Result<Self> {
        Ok(Engine {
            kernel: Kernel::detected_or_default(options.kernel)?,
            machine: Machine {
                state: State::Child,
                framing: options.framing,
                allows_non_finite: options.non_finite || options.lenient,
            },
            batch_size: options.batch_size,
            longest_short: match options.framing {
                Framing::Single => options.batch_size.min(CHUNK),
                _ => 0,
            },
        })
    }

    /// Expects a top-level value again, for a tape that has been restarted.
    #[inline]
    pub(crate) fn restart(&mut self) {
        self.machine.state = State::Child;
    }

    pub(crate) fn state(&self) -> State {
        self.machine.state
    }

    /// Goes on in `state`, for a tape that has moved to another place in its input.
    pub(crate) fn resume(&mut self, state: State, framing: Framing) {
        self.machine = Machine { state, framing, ..self.machine };
    }

    /// Goes on as if the comma that it has just read had not been there.
    pub(crate) fn unread_comma(&mut self) {
        self.machine.state = State::AfterValue;
    }

    /// Reads on by one batch, in the quickest way, or with `is_end` ends the input.
    #[inline]
    pub(crate) fn step(
        &mut self,
        draft: &mut Draft<'_>,
        scratch: &mut Scratch,
        is_end: bool,
    ) -> Result<(), Fault> {
        match is_end {
            true => self.finish(draft, scratch),
            false if self.try_short(draft, scratch) => Ok(()),
            false => self.advance(draft, scratch),
        }
    }

    /// Reads all of the draft's input, to which more may be added.
    pub(crate) fn read_all(
        &mut self,
        draft: &mut Draft<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        while draft.has_unread_input() {
            self.advance(draft, scratch)?;
        }
        Ok(())
    }

    /// Reads all of a short input that is one value, in a single function and with no state to
    /// save. It is optimistic: on anything unusual it returns false, having done nothing, and
    /// [`advance`](Self::advance) then reads from the start and names any fault.
    #[inline(always)]
    pub(crate) fn try_short(&mut self, draft: &mut Draft<'_>, scratch: &mut Scratch) -> bool {
        let is_read = draft.input().len() <= self.longest_short
            && self.machine.state == State::Child
            && with_kernel!(self.kernel, |simd| simd.enter(
                #[inline(always)]
                move || short(simd, draft, scratch)
            ));
        if is_read {
            self.machine.state = State::AfterValue;
        }
        is_read
    }

    /// Reads one batch of the draft's input. After a fault, both must be restarted.
    #[inline]
    pub(crate) fn advance(
        &mut self,
        draft: &mut Draft<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        with_kernel!(self.kernel, |simd| self.batch(simd, draft, scratch, false))
    }

    /// Ends the input, all of which has been read.
    #[inline]
    pub(crate) fn finish(
        &mut self,
        draft: &mut Draft<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        let (input, frontier) = (draft.input(), draft.frontier());
        let unfinished = frontier.scanner().unfinished_scalar();
        // Inside a container, a number that touches the end may have been cut short.
        match (frontier.depth(), unfinished) {
            (0, None) if self.machine.state == State::AfterValue => return Ok(()),
            (0, Some(_)) => {
                return with_kernel!(self.kernel, |simd| self.batch(simd, draft, scratch, true));
            }
            _ => {}
        }
        let fault =
            Fault::at_token(self.machine, frontier, input, unfinished.unwrap_or(input.len()));
        if fault.kind == FaultKind::Empty && self.machine.framing != Framing::Single {
            return Ok(());
        }
        Err(match frontier.scanner().invalid_utf8_at_end(input) {
            Some(offset) if offset < fault.offset => {
                Fault::new(FaultKind::InvalidUtf8, offset).in_string(frontier)
            }
            _ => fault,
        })
    }

    /// Each stage is a function of its own, so that each has all the registers.
    #[inline(never)]
    fn batch(
        &mut self,
        simd: impl Scan + Convert,
        draft: &mut Draft<'_>,
        scratch: &mut Scratch,
        is_last: bool,
    ) -> Result<(), Fault> {
        if draft.is_full() {
            return Err(Fault::new(FaultKind::TooLarge, draft.frontier().scanner().scanned()));
        }
        let start = draft.frontier().scanner().scanned();
        let (allows_non_finite, machine) = (self.machine.allows_non_finite, &mut self.machine);
        let batch = match machine.framing {
            Framing::Lines => draft.scan::<true>(simd, scratch, self.batch_size, is_last),
            _ => draft.scan::<false>(simd, scratch, self.batch_size, is_last),
        };
        let built = batch.build(
            simd,
            #[inline(always)]
            |tape| machine.run(simd, tape),
            |numbers| {
                numbers.allows_non_finite = allows_non_finite;
                if numbers.len() > 0 {
                    simd.enter(
                        #[inline(always)]
                        || simd.convert(numbers),
                    );
                }
            },
        );

        let (frontier, scanner) = (draft.frontier(), draft.frontier().scanner());
        let suspect = built.bad_number.or(built.stuck_at).or(scanner.invalid_utf8());
        if suspect.or(scanner.unfinished_scalar()).is_none() && frontier.string_fault().is_none() {
            return Ok(());
        }
        self.earliest_fault(draft, scratch, built, start).map_or(Ok(()), Err)
    }

    /// The first fault of the batch that began at `start`.
    #[cold]
    fn earliest_fault(
        &self,
        draft: &Draft<'_>,
        scratch: &Scratch,
        built: Built,
        start: usize,
    ) -> Option<Fault> {
        let (input, frontier) = (draft.input(), draft.frontier());
        let syntax = if let Some(offset) = built.bad_number {
            // The grammar has gone on past the number, perhaps to another depth.
            let closed = scratch.net_closed(offset..built.stuck_at.unwrap_or(usize::MAX));
            let is_top_level = frontier.depth().wrapping_add_signed(closed) == 0;
            Some(Fault::in_scalar(self.machine, input, offset, is_top_level))
        } else if let Some((fault, offset)) = frontier.string_fault() {
            Some(Fault::new(FaultKind::String(fault), offset).in_string(frontier))
        } else if let Some(offset) = built.stuck_at {
            Some(Fault::at_token(self.machine, frontier, input, offset))
        } else {
            // Only a number can be long and valid, so anything else is judged as it arrives.
            let scanned = frontier.scanner().scanned();
            let may_wait = frontier.scanner().unfinished_scalar().is_none_or(|first| {
                let is_number = matches!(input[first], b'-' | b'0'..=b'9')
                    && input[first.max(start)..scanned].iter().all(|b| NUMBER_BYTES.contains(b));
                is_number || is_start_of_non_finite(&input[first..scanned])
            });
            if may_wait { None } else { self.fault_in_unfinished_scalar(input, frontier) }
        };
        // Outside a string, the invalid byte is a syntax fault too, at that offset or before.
        let utf8 = (frontier.scanner().invalid_utf8())
            .map(|offset| Fault::new(FaultKind::InvalidUtf8, offset).in_string(frontier));
        syntax.into_iter().chain(utf8).min_by_key(|fault| fault.offset)
    }

    /// What is already wrong with a number or literal whose end has not been read.
    pub(crate) fn fault_in_unfinished_scalar(
        &self,
        input: &[u8],
        frontier: &Frontier,
    ) -> Option<Fault> {
        let (start, scanned) =
            (frontier.scanner().unfinished_scalar()?, frontier.scanner().scanned());
        let fault = Fault::at_token(self.machine, frontier, &input[..scanned], start);
        (fault.kind != FaultKind::Truncated).then_some(fault)
    }
}

#[inline(always)]
fn short(simd: impl Scan + Convert, draft: &mut Draft<'_>, scratch: &mut Scratch) -> bool {
    draft.try_short(
        simd,
        scratch,
        #[inline(always)]
        |batch| {
            let mut machine =
                Machine { state: State::Child, framing: Framing::Single, allows_non_finite: false };
            let built = batch.build(
                Inline,
                #[inline(always)]
                |tape| {
                    // If the stack has to grow, the general path does that.
                    machine.run(simd, tape);
                    false
                },
                #[inline(always)]
                |numbers| simd.convert(numbers),
            );
            machine.state == State::AfterValue && built.stuck_at.or(built.bad_number).is_none()
        },
    )
}
