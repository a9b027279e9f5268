//! Builders of structs, lists and maps.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_schema::FieldRef;
use jsonreel::{Cursor, Value};

use super::Builder;
use super::blocks::Blocks;
use super::fields::Fields;
use super::slots::{Extents, Texts, Validity};
use crate::limits::MAX_LIST_CELLS;
use crate::schema::{Expected, Misfit, Outcome, last_of_each};

pub(super) struct Struct {
    schema: arrow_schema::Fields,
    fields: Fields,
    validity: Validity,
    expected: Expected,
}

impl Struct {
    pub fn new(schema: arrow_schema::Fields, fields: Fields, expected: Expected) -> Self {
        Self { schema, fields, validity: Validity::default(), expected }
    }
}

impl Builder for Struct {
    #[inline]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let Value::Object(members) = value.value() else {
            return self.expected.null_or_mismatch(value);
        };
        self.validity.set(slot);
        self.fields.set_object(slot, value, members)
    }

    fn cells(&self, len: usize) -> usize {
        self.fields.cells(len)
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        let (children, nulls) = (self.fields.take(len, blocks), self.validity.take(len, blocks));
        Arc::new(StructArray::new(self.schema.clone(), children, nulls))
    }
}

/// How many slots of a list's or map's child fit in the limit on cells.
fn max_slots(child: &dyn Builder) -> usize {
    match child.cells(1) {
        1 => usize::MAX,
        fields => MAX_LIST_CELLS / fields,
    }
}

pub(super) struct List {
    item: FieldRef,
    items: Box<dyn Builder>,
    item_count: usize,
    max_items: usize,
    extents: Extents,
    expected: Expected,
}

impl List {
    pub fn new(item: FieldRef, items: Box<dyn Builder>, expected: Expected) -> Self {
        let max_items = max_slots(&*items);
        Self { item, items, item_count: 0, max_items, extents: Extents::default(), expected }
    }
}

impl Builder for List {
    #[inline]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let Value::Array(elements) = value.value() else {
            return self.expected.null_or_mismatch(value);
        };
        if self.item_count + elements.len() > self.max_items {
            return Err(Misfit::too_many_cells(value));
        }
        let outcome = self.items.extend(&mut self.item_count, elements);
        self.extents.set(slot, self.item_count);
        outcome.map_err(Misfit::in_collection)
    }

    fn cells(&self, len: usize) -> usize {
        len + self.items.cells(self.item_count)
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        let items = self.items.take(std::mem::take(&mut self.item_count), blocks);
        let (offsets, nulls) = self.extents.take(len, blocks);
        Arc::new(ListArray::new(self.item.clone(), offsets, items, nulls))
    }
}

pub(super) struct Map {
    entries: FieldRef,
    pair: arrow_schema::Fields,
    keys: Texts,
    values: Box<dyn Builder>,
    entry_count: usize,
    max_entries: usize,
    extents: Extents,
    expected: Expected,
    is_lenient: bool,
}

impl Map {
    pub fn new(
        entries: FieldRef,
        pair: arrow_schema::Fields,
        values: Box<dyn Builder>,
        expected: Expected,
        is_lenient: bool,
    ) -> Self {
        let max_entries = max_slots(&*values);
        let (keys, extents) = Default::default();
        Self {
            entries,
            pair,
            keys,
            values,
            entry_count: 0,
            max_entries,
            extents,
            expected,
            is_lenient,
        }
    }

    fn set_members<'a>(
        &mut self,
        slot: usize,
        map: Cursor,
        mut members: impl ExactSizeIterator<Item = (&'a str, Cursor<'a>)>,
    ) -> Outcome {
        if self.entry_count + members.len() > self.max_entries {
            return Err(Misfit::too_many_cells(map));
        }
        let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
        let may_repeat = members.len() > 1 && !self.is_lenient;
        let outcome = members.try_for_each(|(key, value)| {
            if may_repeat && !seen.insert(key) {
                return Err(Misfit::repeated_key(map, key, value));
            }
            let entry = self.entry_count;
            self.entry_count += 1;
            self.keys.set(entry, key);
            self.values.set(entry, value).map_err(Misfit::in_collection)
        });
        self.extents.set(slot, self.entry_count);
        outcome
    }
}

impl Builder for Map {
    fn set(&mut self, slot: usize, map: Cursor) -> Outcome {
        let Value::Object(members) = map.value() else {
            return self.expected.null_or_mismatch(map);
        };
        match last_of_each(&members, self.is_lenient) {
            Some(last) => self.set_members(slot, map, last),
            None => self.set_members(slot, map, members),
        }
    }

    fn cells(&self, len: usize) -> usize {
        len + self.values.cells(self.entry_count)
    }

    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        let count = std::mem::take(&mut self.entry_count);
        let pair: Vec<ArrayRef> =
            vec![Arc::new(self.keys.take(count, blocks)), self.values.take(count, blocks)];
        let entries = StructArray::new(self.pair.clone(), pair, None);
        let (offsets, nulls) = self.extents.take(len, blocks);
        Arc::new(MapArray::new(self.entries.clone(), offsets, entries, nulls, false))
    }
}
