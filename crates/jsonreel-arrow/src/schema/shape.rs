//! What has been seen at one place in the rows.
//!
//! Shapes form a lattice: observing and merging only ever move up it, so the result does not
//! depend on how the rows were divided.

use std::mem;
use std::sync::Arc;

use jsonreel::{Cursor, Value};

use super::keys::{Keys, last_of_each};
use super::misfit::{Misfit, Outcome};
use super::numbers::{exact_float, is_small, keeps_digits, places};
use crate::limits::{MAX_COLUMNS, MAX_NESTING, MAX_STRUCT_FIELDS};

#[derive(Clone, Debug, Default)]
pub(super) enum Shape {
    /// Only nulls, or nothing at all.
    #[default]
    Unknown,
    Boolean,
    Number(Numbers),
    String,
    /// The elements' shape, and how many there were.
    List(Box<Shape>, u64),
    Object(Box<Object>),
    /// Objects whose keys are data, and the joint shape of their values.
    Map(Box<Shape>),
    /// Only JSON text holds it, whatever follows.
    Mixed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Numbers {
    /// A set of [flags](flag).
    pub flags: u8,
    /// The most digits before the point.
    pub whole: u8,
    /// The most digits after it.
    pub scale: u8,
}

/// What some of the numbers are. Saved inferences hold these values.
pub(super) mod flag {
    pub const FRACTION: u8 = 1;
    pub const PAST_64_BITS: u8 = 2;
    pub const ROUNDS_AS_FLOAT: u8 = 4;
    pub const ONLY_UINT64: u8 = 8;
    pub const NEGATIVE: u8 = 16;
    pub const NON_FINITE: u8 = 32;
}

#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub keys: Keys,
    pub fields: Vec<Field>,
    /// How many objects there were.
    pub count: u64,
    /// How many members they had in all.
    pub members: u64,
    /// The first key given twice. It only matters if these objects end up being read as structs.
    pub repeated: Option<Box<Misfit>>,
    /// A type is declared for one of its fields, so it has to stay a struct.
    pub is_pinned: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub shape: Shape,
    /// The row where the key first came, and the offset in that row. Fields are put in this order.
    pub first: (u64, u64),
    /// The number of the last object that had it, to spot a key given twice.
    last_object: u64,
}

/// The row being observed.
pub(super) struct Row {
    pub number: u64,
    pub offset: u64,
    pub new_fields: usize,
    /// The offset in the row that the last of those was given.
    pub last_new: u64,
    /// Whether the last of a repeated key counts.
    pub is_lenient: bool,
}

impl Shape {
    /// `depth` counts the containers around `value`.
    #[inline(always)]
    fn observe(&mut self, value: Cursor, depth: usize, row: &mut Row) {
        match (&*self, value.value()) {
            (_, Value::Null) | (Self::Mixed, _) => {}
            (Self::String, Value::String(_)) | (Self::Boolean, Value::Bool(_)) => {}
            (Self::Number(seen), Value::I64(n))
                if is_small(n)
                    && (n >= 0 || seen.flags & flag::NEGATIVE != 0)
                    && n.unsigned_abs().checked_ilog10() < Some(seen.whole.into()) => {}
            _ => self.observe_in_full(value, depth, row),
        }
    }

    fn observe_in_full(&mut self, value: Cursor, depth: usize, row: &mut Row) {
        match (&mut *self, value.value()) {
            (Self::List(items, count), Value::Array(elements)) => {
                for element in elements {
                    items.observe(element, depth + 1, row);
                    *count += 1;
                }
            }
            (Self::Object(_) | Self::Map(_), Value::Object(members)) => {
                match last_of_each(&members, row.is_lenient) {
                    Some(last) => self.observe_members(value, last, depth + 1, row),
                    None => self.observe_members(value, members, depth + 1, row),
                }
            }
            (Self::Unknown, Value::Array(_)) if depth < MAX_NESTING => {
                *self = Self::List(Box::default(), 0);
                self.observe_in_full(value, depth, row);
            }
            (Self::Unknown, Value::Object(_)) if depth < MAX_NESTING => {
                *self = Self::Object(Box::default());
                self.observe_in_full(value, depth, row);
            }
            (Self::Number(seen), Value::F64(float)) if !value.is_integer() => {
                seen.merge(Numbers::of_fraction(float, value));
            }
            _ => self.merge(Self::of_scalar(value)),
        }
    }

    #[inline(always)]
    fn observe_members<'a>(
        &mut self,
        object: Cursor,
        mut members: impl Iterator<Item = (&'a str, Cursor<'a>)>,
        depth: usize,
        row: &mut Row,
    ) {
        if let Self::Object(seen) = self {
            seen.observe(object, &mut members, depth, MAX_STRUCT_FIELDS, row);
            if seen.len() > MAX_STRUCT_FIELDS {
                self.make_map();
            }
        }
        if let Self::Map(values) = self {
            members.for_each(|(_, value)| values.observe(value, depth, row));
        }
    }

    fn of_scalar(value: Cursor) -> Self {
        let integer = |flags| Self::Number(Numbers::of(value, flags, exact_float(value).is_some()));
        match value.value() {
            Value::Bool(_) => Self::Boolean,
            Value::String(_) => Self::String,
            Value::I64(n) => integer(if n < 0 { flag::NEGATIVE } else { 0 }),
            Value::U64(_) => integer(flag::ONLY_UINT64),
            Value::F64(_) if value.is_integer() => Self::Number(Numbers::default()), // -0
            Value::F64(float) => Self::Number(Numbers::of_fraction(float, value)),
            Value::BigNumber(_) if value.is_integer() => integer(flag::PAST_64_BITS),
            _ => Self::Mixed,
        }
    }

    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Unknown) | (Self::Boolean, Self::Boolean) | (Self::String, Self::String) => {}
            (Self::Unknown, other) => *self = other,
            (Self::Number(seen), Self::Number(more)) => seen.merge(more),
            (Self::List(items, count), Self::List(more_items, more)) => {
                items.merge(*more_items);
                *count = count.saturating_add(more);
            }
            (Self::Object(object), Self::Object(other)) => {
                object.merge(*other);
                if object.len() > MAX_STRUCT_FIELDS {
                    self.make_map();
                }
            }
            (Self::Map(values), Self::Map(more)) => values.merge(*more),
            (Self::Map(values), Self::Object(more)) => values.merge(more.into_values()),
            (Self::Object(_), map @ Self::Map(_)) => {
                self.make_map();
                self.merge(map);
            }
            _ => *self = Self::Mixed,
        }
    }

    /// Forgets an object's keys.
    pub fn make_map(&mut self) {
        if let Self::Object(object) = self {
            *self = Self::Map(Box::new(mem::take(&mut **object).into_values()));
        }
    }

    /// The object that this is, or that its lists and maps hold in the end.
    pub fn innermost_object(&mut self) -> Option<&mut Object> {
        match self {
            Self::List(inner, _) | Self::Map(inner) => inner.innermost_object(),
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The fields beneath, at every depth.
    pub fn width(&self) -> usize {
        match self {
            Self::List(inner, _) | Self::Map(inner) => inner.width(),
            Self::Object(object) => object.width(),
            _ => 0,
        }
    }
}

impl Numbers {
    fn of(number: Cursor, flags: u8, is_exact_as_float: bool) -> Self {
        let (whole, scale) = places(number.source());
        Self {
            flags: if is_exact_as_float { flags } else { flags | flag::ROUNDS_AS_FLOAT },
            whole,
            scale,
        }
    }

    fn of_fraction(float: f64, number: Cursor) -> Self {
        if !float.is_finite() {
            return Self { flags: flag::FRACTION | flag::NON_FINITE, ..Self::default() };
        }
        Self::of(number, flag::FRACTION, keeps_digits(float, number))
    }

    fn merge(&mut self, more: Self) {
        self.flags |= more.flags;
        (self.whole, self.scale) = (self.whole.max(more.whole), self.scale.max(more.scale));
    }
}

impl Object {
    /// Stops, with members left, once there are more than `max_fields` fields.
    #[inline(always)]
    fn observe<'a>(
        &mut self,
        object: Cursor,
        members: impl Iterator<Item = (&'a str, Cursor<'a>)>,
        depth: usize,
        max_fields: usize,
        row: &mut Row,
    ) {
        self.count += 1;
        let mut expected = 0;
        for (key, value) in members {
            let number = self.keys.find(key, expected).unwrap_or_else(|| {
                row.new_fields += 1;
                // A repeated key stands where it first came, but its value is the last.
                row.last_new = (value.span().start - row.offset).max(row.last_new + 1);
                self.add(key.into(), (row.number, row.last_new))
            });
            expected = number + 1;
            let field = &mut self.fields[number];
            if field.last_object == self.count && self.repeated.is_none() {
                self.repeated = Some(Misfit::repeated_key(object, key, value));
            }
            field.last_object = self.count;
            field.shape.observe(value, depth, row);
            self.members += 1;
            if self.len() > max_fields {
                return;
            }
        }
    }

    /// Observes a row, or only its `wanted` keys. Fails if one of those is given twice.
    pub fn observe_row<'a>(
        &mut self,
        object: Cursor,
        members: impl Iterator<Item = (&'a str, Cursor<'a>)>,
        wanted: Option<&Keys>,
        row: &mut Row,
    ) -> Outcome {
        let members = members.filter(|(key, _)| wanted.is_none_or(|w| w.find(key, 0).is_some()));
        self.observe(object, members, 1, MAX_COLUMNS, row);
        self.repeated.take().map_or(Ok(()), Err)
    }

    #[cold]
    fn add(&mut self, key: Arc<str>, first: (u64, u64)) -> usize {
        self.fields.push(Field { shape: Shape::Unknown, first, last_object: 0 });
        self.keys.add(key)
    }

    /// The shape under a `key` that came at `first`. It is added if it is new.
    pub fn entry(&mut self, key: &Arc<str>, first: (u64, u64)) -> &mut Shape {
        let number = self.keys.find(key, 0).unwrap_or_else(|| self.add(key.clone(), first));
        let field = &mut self.fields[number];
        field.first = field.first.min(first);
        &mut field.shape
    }

    pub fn merge(&mut self, other: Self) {
        for (key, field) in other.keys.names().zip(other.fields) {
            self.entry(key, field.first).merge(field.shape);
        }
        self.count = self.count.saturating_add(other.count);
        self.members = self.members.saturating_add(other.members);
        self.repeated = self.repeated.take().or(other.repeated);
    }

    /// Renumbers the rows, as `rows` others come before them.
    pub fn delay(&mut self, rows: u64) {
        for field in &mut self.fields {
            field.first.0 = field.first.0.saturating_add(rows);
            field.shape.innermost_object().into_iter().for_each(|object| object.delay(rows));
        }
    }

    /// Forgets the keys that were given twice, at every depth.
    pub fn forget_repeats(&mut self) {
        self.repeated = None;
        let inner = self.fields.iter_mut().filter_map(|field| field.shape.innermost_object());
        inner.for_each(Self::forget_repeats);
    }

    /// The joint shape of all the values.
    fn into_values(self) -> Shape {
        let mut values = Shape::Unknown;
        self.fields.into_iter().for_each(|field| values.merge(field.shape));
        values
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The fields, at every depth.
    pub fn width(&self) -> usize {
        self.shapes().map(|shape| 1 + shape.width()).sum()
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.fields.iter().map(|field| &field.shape)
    }

    pub fn get(&self, key: &str) -> Option<&Field> {
        Some(&self.fields[self.keys.find(key, 0)?])
    }

    /// In order of first appearance.
    pub fn in_order(&self) -> Vec<(&Arc<str>, &Field)> {
        let mut fields: Vec<_> = self.keys.names().zip(&self.fields).collect();
        fields.sort_by_key(|(_, field)| field.first);
        fields
    }
}
