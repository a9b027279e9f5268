//! Running a query on a value that is whole.
//!
//! A [`Descent`] has a stack of its own, so only the nesting of filters, which is limited, uses
//! that of the thread. All work is paid for from one allowance, which grows with the value: no
//! query takes more than linear time without being refused.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::iter::Enumerate;

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::path::PathStep;
use super::tree::{Operand, Segment, Selector, Slice, Subquery, Test};
use crate::document::{Cursor, Value, order_of_numbers};
use crate::error::{Error, ErrorKind, Result};
use crate::tape::{self, Siblings};

/// The work that any value allows, and that each of its bytes adds. A unit is one value visited.
const BASE_WORK: u64 = 1 << 22;
const WORK_PER_BYTE: u64 = 32;
/// Text that is compared, counted or searched for one unit.
const BYTES_PER_UNIT: usize = 16;

/// The matches of some segments, from one value.
pub(super) struct Descent<'q, 'a> {
    segments: &'q [Segment],
    /// A value that has been reached, and the segment that is to be applied to it.
    reached: Option<(usize, Cursor<'a>)>,
    visits: SmallVec<[Visit<'q, 'a>; 3]>,
    /// The way to the value that was reached last.
    pub steps: SmallVec<[PathStep<'q>; 8]>,
    /// The first value that the most segments have led to, after their number.
    pub furthest: (usize, Cursor<'a>),
}

/// A container to which a segment is being applied.
struct Visit<'q, 'a> {
    container: Cursor<'a>,
    segment: usize,
    /// The one that the children are of. After the last, a descendant segment goes down.
    selector: usize,
    children: Children<'q, 'a>,
    step_count: usize,
}

enum Children<'q, 'a> {
    One(Option<(PathStep<'q>, Cursor<'a>)>),
    Members(tape::Members<'a>),
    Elements(Enumerate<Siblings<'a>>),
    /// The last comes first.
    Listed(Vec<(usize, Cursor<'a>)>),
}

impl<'q, 'a: 'q> Children<'q, 'a> {
    #[inline(always)]
    fn all(container: Cursor<'a>, scope: &mut Scope<'q>) -> Result<Self> {
        let (members, elements) = (container.0.members(), container.0.elements());
        scope.spend(members.len() + elements.len())?;
        Ok(if members.len() > 0 {
            Children::Members(members)
        } else {
            Children::Elements(elements.enumerate())
        })
    }

    #[inline(always)]
    fn of(selector: &'q Selector, container: Cursor<'a>, scope: &mut Scope<'q>) -> Result<Self> {
        scope.spend(1)?;
        match selector {
            Selector::Name(..) | Selector::Index(_) => Ok(Children::One(selector.child(container))),
            Selector::Wildcard | Selector::Filter(_) => Children::all(container, scope),
            Selector::Slice(slice) => Children::in_slice(*slice, container, scope),
        }
    }

    fn in_slice(slice: Slice, container: Cursor<'a>, scope: &mut Scope<'q>) -> Result<Self> {
        let elements = container.0.elements().map(Cursor).enumerate();
        let (span, stride) = slice.indexes(elements.len());
        scope.spend(span.end)?;
        let mut taken = Vec::from_iter(elements.take(span.end).skip(span.start).step_by(stride));
        if slice.step > 0 {
            taken.reverse();
        }
        Ok(Children::Listed(taken))
    }

    /// The next that has children of its own.
    #[inline(always)]
    fn next_parent(&mut self) -> Option<(PathStep<'q>, Cursor<'a>)> {
        match self {
            Children::Members(members) => (members.find(|&(_, value)| has_children(Cursor(value))))
                .map(|(key, value)| (PathStep::Key(key.text()), Cursor(value))),
            Children::Elements(elements) => (elements
                .find(|&(_, value)| has_children(Cursor(value))))
            .map(|(index, value)| (PathStep::Index(index), Cursor(value))),
            Children::One(_) | Children::Listed(_) => None,
        }
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(PathStep<'q>, Cursor<'a>)> {
        match self {
            Children::One(child) => child.take(),
            Children::Members(members) => {
                members.next().map(|(key, value)| (PathStep::Key(key.text()), Cursor(value)))
            }
            Children::Elements(elements) => {
                elements.next().map(|(index, value)| (PathStep::Index(index), Cursor(value)))
            }
            Children::Listed(list) => {
                list.pop().map(|(index, value)| (PathStep::Index(index), value))
            }
        }
    }
}

impl<'q, 'a: 'q> Visit<'q, 'a> {
    /// The next child that is taken, and the segment that is to be applied to it.
    #[inline(always)]
    fn next(
        &mut self,
        segment: &'q Segment,
        scope: &mut Scope<'q>,
    ) -> Result<Option<(PathStep<'q>, usize, Cursor<'a>)>> {
        while let Some(selector) = segment.selectors.get(self.selector) {
            while let Some((step, child)) = self.children.next() {
                match selector {
                    Selector::Filter(test) if !scope.test(test, child)? => {}
                    _ => return Ok(Some((step, self.segment + 1, child))),
                }
            }
            self.selector += 1;
            self.children = match segment.selectors.get(self.selector) {
                Some(next) => Children::of(next, self.container, scope)?,
                None if segment.is_descendant => Children::all(self.container, scope)?,
                None => return Ok(None),
            };
        }
        Ok(self.children.next_parent().map(|(step, child)| (step, self.segment, child)))
    }
}

#[inline(always)]
fn has_children(value: Cursor<'_>) -> bool {
    value.0.word().is_container() && value.0.word().size() > 0
}

impl<'q, 'a: 'q> Descent<'q, 'a> {
    /// Applies the segments from the one with the index `first`.
    #[inline(always)]
    pub(super) fn new(segments: &'q [Segment], first: usize, value: Cursor<'a>) -> Self {
        let (visits, steps) = (SmallVec::new(), SmallVec::new());
        Descent { segments, reached: Some((first, value)), visits, steps, furthest: (first, value) }
    }

    /// It has no more after an error.
    #[inline]
    pub(super) fn next(&mut self, scope: &mut Scope<'q>) -> Result<Option<Cursor<'a>>> {
        self.advance(scope).inspect_err(|_| self.visits.clear())
    }

    #[inline]
    fn advance(&mut self, scope: &mut Scope<'q>) -> Result<Option<Cursor<'a>>> {
        let mut reached = self.reached.take();
        loop {
            while let Some((index, value)) = reached.take() {
                if index > self.furthest.0 {
                    self.furthest = (index, value);
                }
                let Some(segment) = self.segments.get(index) else { return Ok(Some(value)) };
                if let Some(selector) = segment.singular() {
                    let Some((step, child)) = selector.child(value) else { break };
                    self.steps.push(step);
                    reached = Some((index + 1, child));
                } else if has_children(value) {
                    self.visits.push(Visit {
                        container: value,
                        segment: index,
                        selector: 0,
                        children: Children::of(&segment.selectors[0], value, scope)?,
                        step_count: self.steps.len(),
                    });
                }
            }
            let Some(visit) = self.visits.last_mut() else { return Ok(None) };
            match visit.next(&self.segments[visit.segment], scope)? {
                Some((step, index, child)) => {
                    self.steps.truncate(visit.step_count);
                    self.steps.push(step);
                    reached = Some((index, child));
                }
                None => self.visits.truncate(self.visits.len() - 1),
            }
        }
    }
}

/// How many matches a query has, and the first.
type Tally<'q> = (usize, Option<Cursor<'q>>);

/// What all parts of one evaluation share.
pub(super) struct Scope<'q> {
    root: Cursor<'q>,
    work: u64,
    /// The root's size counts only once the base has been spent.
    allowance: u64,
    /// A query that starts with `$` gives the same for each child. They are known by address.
    absolute: HashMap<usize, Tally<'q>, FixedState>,
    /// For each test that takes its pattern from the data, the last that it has compiled.
    patterns: HashMap<usize, &'q str, FixedState>,
}

/// What an operand gives, if anything.
#[derive(Clone, Copy)]
enum Comparand<'q> {
    Value(Cursor<'q>),
    Count(usize),
}

impl<'q> Scope<'q> {
    #[inline(always)]
    pub(super) fn new(root: Cursor<'q>) -> Self {
        let (absolute, patterns) = Default::default();
        Scope { root, work: 0, allowance: BASE_WORK, absolute, patterns }
    }

    #[inline(always)]
    fn spend(&mut self, units: usize) -> Result<()> {
        self.work += units as u64;
        if self.work > self.allowance { self.extend_allowance() } else { Ok(()) }
    }

    #[cold]
    fn extend_allowance(&mut self) -> Result<()> {
        self.allowance = BASE_WORK + WORK_PER_BYTE * self.root.source().len() as u64;
        if self.work <= self.allowance {
            return Ok(());
        }
        let message = format!(
            "the query takes more than the limit of {} steps on this value",
            self.allowance
        );
        let hint = "each '..' and each repeated selector multiplies the work";
        Err(Error::new(ErrorKind::QueryLimit, message).at(self.root.position()).hinting(hint))
    }

    pub(super) fn test(&mut self, test: &'q Test, current: Cursor<'q>) -> Result<bool> {
        Ok(match test {
            Test::Any(tests) | Test::All(tests) => {
                let decisive = matches!(test, Test::Any(_));
                for test in tests {
                    if self.test(test, current)? == decisive {
                        return Ok(decisive);
                    }
                }
                !decisive
            }
            Test::Not(test) => !self.test(test, current)?,
            Test::Exists(query) => self.tally(query, current, 1)?.0 > 0,
            Test::Compare(left, orders, right) => {
                let order = match (self.operand(left, current)?, self.operand(right, current)?) {
                    (Some(left), Some(right)) => self.order(left, right)?,
                    (None, None) => Some(Ordering::Equal),
                    _ => None,
                };
                order.is_some_and(|order| orders.contains(&order))
            }
            #[cfg(feature = "query")]
            Test::Pattern(subject, pattern) => {
                self.string(subject, current)?.is_some_and(|text| pattern.matches(text.0.text()))
            }
            #[cfg(feature = "query")]
            Test::FoundPattern(subject, source, patterns) => {
                const COMPILING: usize = 256;
                let texts = self.string(subject, current)?.zip(self.string(source, current)?);
                let Some((subject, source)) = texts else { return Ok(false) };
                let address = std::ptr::from_ref(test).addr();
                if self.patterns.insert(address, source.0.text()) != Some(source.0.text()) {
                    self.spend(COMPILING)?;
                }
                let pattern = patterns.compile(source.0.text());
                pattern.map_err(|error| error.at(source.position()))?.matches(subject.0.text())
            }
        })
    }

    /// Counts no further than `most`.
    #[inline(always)]
    fn tally(
        &mut self,
        query: &'q Subquery,
        current: Cursor<'q>,
        most: usize,
    ) -> Result<Tally<'q>> {
        let start = if query.is_absolute { self.root } else { current };
        if !query.is_singular {
            return self.tally_many(query, start, most);
        }
        let follow = |value, segment: &Segment| Some(segment.selectors.first()?.child(value)?.1);
        let only = query.segments.iter().try_fold(start, follow);
        Ok((only.is_some().into(), only))
    }

    fn tally_many(
        &mut self,
        query: &'q Subquery,
        start: Cursor<'q>,
        most: usize,
    ) -> Result<Tally<'q>> {
        let address = std::ptr::from_ref(query).addr();
        if let Some(&known) = self.absolute.get(&address) {
            return Ok(known);
        }
        let (mut descent, mut count, mut first) =
            (Descent::new(&query.segments, 0, start), 0, None);
        while count < most
            && let Some(found) = descent.next(self)?
        {
            (count, first) = (count + 1, first.or(Some(found)));
        }
        if query.is_absolute {
            self.absolute.insert(address, (count, first));
        }
        Ok((count, first))
    }

    #[inline(always)]
    fn operand(
        &mut self,
        operand: &'q Operand,
        current: Cursor<'q>,
    ) -> Result<Option<Comparand<'q>>> {
        Ok(match operand {
            Operand::Literal(literal) => Some(Comparand::Value(literal.root())),
            Operand::Value(query) => match self.tally(query, current, 2)? {
                (1, only) => only.map(Comparand::Value),
                _ => None,
            },
            Operand::Count(query) => {
                Some(Comparand::Count(self.tally(query, current, usize::MAX)?.0))
            }
            Operand::Length(inner) => self.length(inner, current)?.map(Comparand::Count),
        })
    }

    fn length(&mut self, operand: &'q Operand, current: Cursor<'q>) -> Result<Option<usize>> {
        let Some(Comparand::Value(value)) = self.operand(operand, current)? else {
            return Ok(None);
        };
        Ok(match value.value() {
            Value::String(text) => {
                self.spend(text.len() / BYTES_PER_UNIT)?;
                Some(text.chars().count())
            }
            Value::Array(elements) => Some(elements.len()),
            Value::Object(members) => Some(members.len()),
            _ => None,
        })
    }

    /// The operand, if it is a string, which is then paid for.
    #[cfg(feature = "query")]
    fn string(&mut self, operand: &'q Operand, current: Cursor<'q>) -> Result<Option<Cursor<'q>>> {
        match self.operand(operand, current)? {
            Some(Comparand::Value(value)) if value.kind() == crate::Kind::String => {
                self.spend(value.0.text().len() / BYTES_PER_UNIT).map(|()| Some(value))
            }
            _ => Ok(None),
        }
    }

    /// Only numbers and strings can be less or greater.
    #[inline(always)]
    fn order(&mut self, left: Comparand<'q>, right: Comparand<'q>) -> Result<Option<Ordering>> {
        match (left.value(), right.value()) {
            (Value::I64(left), Value::I64(right)) => Ok(Some(left.cmp(&right))),
            (Value::String(left), Value::String(right)) => {
                self.spend(left.len().min(right.len()) / BYTES_PER_UNIT)?;
                Ok(Some(left.cmp(right)))
            }
            _ => self.order_of_others(left, right),
        }
    }

    fn order_of_others(
        &mut self,
        left: Comparand<'q>,
        right: Comparand<'q>,
    ) -> Result<Option<Ordering>> {
        if let Some((near_left, near_right)) = left.nearest_float().zip(right.nearest_float()) {
            // Rounding keeps the order, so the digits matter only if both round alike.
            if near_left != near_right {
                return Ok(near_left.partial_cmp(&near_right));
            }
            let (left, right) = (left.text(), right.text());
            self.spend(left.len().max(right.len()) / BYTES_PER_UNIT)?;
            return Ok(Some(order_of_numbers(&left, &right)));
        }
        let (Comparand::Value(left), Comparand::Value(right)) = (left, right) else {
            return Ok(None);
        };
        if left.kind() != right.kind() || left.0.elements().len() != right.0.elements().len() {
            return Ok(None);
        }
        self.spend(left.source().len().max(right.source().len()) / BYTES_PER_UNIT)?;
        Ok((left == right).then_some(Ordering::Equal))
    }
}

impl<'q> Comparand<'q> {
    #[inline(always)]
    fn value(self) -> Value<'q> {
        match self {
            Comparand::Value(value) => value.value(),
            Comparand::Count(count) => Value::I64(count as i64),
        }
    }

    #[inline(always)]
    fn nearest_float(self) -> Option<f64> {
        match (self, self.value()) {
            (_, Value::I64(integer)) => Some(integer as f64),
            (_, Value::U64(integer)) => Some(integer as f64),
            (_, Value::F64(float)) => Some(float),
            (Comparand::Value(big), Value::BigNumber(_)) => Some(f64::from_bits(big.0.payload())),
            _ => None,
        }
    }

    fn text(self) -> Cow<'q, str> {
        match self {
            Comparand::Value(value) => value.source().into(),
            Comparand::Count(count) => count.to_string().into(),
        }
    }
}
