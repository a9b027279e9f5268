//! Validating and converting numbers: eight at a time where vectors can, one at a time otherwise.
//!
//! Each step of `lanes` runs over several groups before the next step starts. One loop through
//! all the steps would spend its time waiting for its own results.
//!
//! Groups pay for the longest and most complex number among them. So a first pass leaves out what
//! is rare, and defers those numbers to a second pass that leaves out nothing.

mod decimal;
mod lanes;
mod powers;
mod scalar;
mod single;

use std::ops::Range;

use arrayvec::ArrayVec;
pub use decimal::Decimal;
use lanes::Lanes;
pub(crate) use scalar::{lex, nearest_float};

use crate::simd::portable::Portable;
use crate::simd::{Simd, Target};
use crate::tape::{GROUP, Groups, QueuedNumbers};

/// Fewer numbers than this are quicker one at a time.
const WORTH_A_GROUP: usize = 12;

/// What at most one number in this many has is rare.
const RARITY: usize = 8;

/// Groups that go through the steps together. They have one bit of a `u64` per number.
const GROUPS: usize = 64 / GROUP;

/// The best way that a kernel has to convert numbers.
pub(crate) trait Convert: Target {
    /// Writes every number of the queue.
    fn convert(self, queue: &mut QueuedNumbers<'_>);
}

impl Convert for Portable {
    #[inline(always)]
    fn convert(self, queue: &mut QueuedNumbers<'_>) {
        while queue.len() > 0 {
            queue.write_one(scalar::convert);
        }
    }
}

impl<S: Simd> Convert for S {
    #[inline(always)]
    fn convert(self, queue: &mut QueuedNumbers<'_>) {
        if queue.len() >= WORTH_A_GROUP {
            return self.enter(
                #[inline(always)]
                || in_groups(self, queue),
            );
        }
        while queue.len() > 0 {
            convert_next(self, queue);
        }
    }
}

#[cfg_attr(optimised, inline(always))]
fn convert_next<S: Simd>(s: S, queue: &mut QueuedNumbers<'_>) {
    queue.write_one(
        #[inline(always)]
        |input: &[u8], span: Range<usize>| match single::convert(s, input, span.clone()) {
            None => scalar::convert_rare(input, span),
            number => number,
        },
    );
}

#[inline(always)]
fn in_groups<S: Simd>(s: S, queue: &mut QueuedNumbers<'_>) {
    for is_first_pass in [true, false] {
        let is_worthwhile = queue.len() >= WORTH_A_GROUP;
        while queue.len() > 0 && !(is_worthwhile && queue.can_group()) {
            convert_next(s, queue);
        }
        while queue.len() > 0 {
            let mut taken = queue.take_groups(GROUPS);
            let groups = &mut taken;
            let rare = if is_first_pass { (groups.len() * GROUP / RARITY) as u32 } else { 0 };
            let (mut any_over_8, mut over_16) = (false, 0);
            for group in 0..groups.len() {
                let lengths = lengths(s, groups, group);
                any_over_8 |= s.sign_bits(s.sub(s.splat(8), lengths)) != 0;
                over_16 += s.sign_bits(s.sub(s.splat(16), lengths)).count_ones();
            }
            let unsettled = if !any_over_8 {
                convert::<S, 1>(s, groups, rare)
            } else if over_16 <= rare {
                convert::<S, 2>(s, groups, rare)
            } else {
                convert::<S, 3>(s, groups, rare)
            };
            match is_first_pass {
                true => taken.defer(unsettled),
                false => taken.rewrite(unsettled, scalar::convert_rare),
            }
        }
        queue.return_to_deferred();
    }
}

/// Writes numbers of up to `W` words, leaving out exponents if at most `rare` have one. Returns
/// one bit for each number that is unsettled.
#[cfg_attr(optimised, inline(always))]
fn convert<S: Simd, const W: usize>(s: S, groups: &mut Groups<'_, '_>, rare: u32) -> u64 {
    let mut all = ArrayVec::<Lanes<S, W>, GROUPS>::new();
    let (mut non_digits, mut exponents) = (s.splat(0), 0);
    for group in 0..groups.len() {
        let numbers = Lanes::new(s, words(s, groups, group), lengths(s, groups, group));
        non_digits = s.or(non_digits, numbers.non_digits());
        exponents += numbers.count_exponents();
        all.push(numbers);
    }

    let mut unsettled = 0;
    if s.is_zero(non_digits) {
        for (group, numbers) in all.iter().enumerate() {
            let mut numbers = *numbers;
            numbers.sum_digits();
            let value = numbers.integers();
            unsettled |= write(s, groups, group, &numbers, value);
        }
        return unsettled;
    }

    let has_exponents = exponents > rare;
    if has_exponents {
        for numbers in &mut all {
            numbers.remove_exponent();
        }
    }
    let mut are_floats = s.splat(!0);
    for numbers in &mut all {
        numbers.remove_point();
        numbers.sum_digits();
        are_floats = s.and(are_floats, numbers.is_float);
    }
    let has_integers = s.sign_bits(are_floats) != 0xFF;
    if W < 3 && !has_exponents {
        for (group, numbers) in all.iter().enumerate() {
            let mut numbers = *numbers;
            let floats = numbers.short_floats();
            let value = numbers.values(floats, has_integers);
            unsettled |= write(s, groups, group, &numbers, value);
        }
    } else {
        let mut floats = ArrayVec::<_, GROUPS>::new();
        for numbers in &mut all {
            floats.push(numbers.floats());
        }
        for (group, (numbers, floats)) in all.iter().zip(floats).enumerate() {
            let mut numbers = *numbers;
            let value = numbers.values(floats, has_integers);
            unsettled |= write(s, groups, group, &numbers, value);
        }
    }
    unsettled
}

#[inline(always)]
fn lengths<S: Simd>(s: S, groups: &Groups<'_, '_>, group: usize) -> S::Vector {
    s.shift_right(groups.spans(s, group), s.splat(32))
}

/// The last `W` words of each number, the last one first.
#[inline(always)]
fn words<S: Simd, const W: usize>(s: S, groups: &Groups<'_, '_>, group: usize) -> [S::Vector; W] {
    let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
    let mut words = [s.splat(0); W];
    if W == 1 {
        words[0] = s.join_lanes(groups.bytes::<8, 8>(group).map(word));
    } else {
        (words[1], words[0]) = s.unzip(groups.bytes::<16, 16>(group));
    }
    if W == 3 {
        words[2] = s.join_lanes(groups.bytes::<8, 24>(group).map(word));
    }
    words
}

/// Writes a group, and returns the bits of its numbers that are unsettled.
#[inline(always)]
fn write<S: Simd, const W: usize>(
    s: S,
    groups: &mut Groups<'_, '_>,
    group: usize,
    numbers: &Lanes<S, W>,
    value: S::Vector,
) -> u64 {
    groups.write(s, numbers.is_float, value);
    u64::from(numbers.unsettled()) << (group * GROUP)
}
