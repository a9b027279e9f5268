//! Builders of structs, lists and maps.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_schema::FieldRef;
use jsonreel::{Cursor, Members, Value};

use super::slots::{Extents, Texts, Validity};
use super::{Builder, builder};
use crate::column::{Column, ColumnType, to_fields};
use crate::fault::{Expected, Fault, Outcome};
use crate::keys::Keys;
use crate::limits::MAX_LIST_CELLS;

/// What becomes of a key that has no column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OtherKeys {
    Skip,
    Drift,
    Refuse,
}

/// Hands the members of an object to their columns.
pub(super) struct Fields {
    keys: Keys,
    fields: Vec<Field>,
    others: OtherKeys,
}

struct Field {
    builder: Box<dyn Builder>,
    /// One past the last slot that had this key, to spot it being given twice.
    seen_until: usize,
}

impl Fields {
    pub fn new(columns: &[Column], others: OtherKeys, stated: OtherKeys) -> Self {
        let field = |column: &Column| Field {
            builder: builder(&column.column_type, column.origin, stated),
            seen_until: 0,
        };
        let keys = columns.iter().map(Column::name).collect();
        Self { keys, fields: columns.iter().map(field).collect(), others }
    }

    pub fn set(&mut self, slot: usize, object: Cursor, members: Members) -> Outcome {
        let mut expected = 0;
        for (key, value) in members {
            let Some(number) = self.keys.find(key, expected) else {
                if self.others == OtherKeys::Skip {
                    continue;
                }
                return Err(Fault::other_key(self.others == OtherKeys::Drift, object, key, value));
            };
            expected = number + 1;
            let field = &mut self.fields[number];
            if field.seen_until > slot {
                return Err(Fault::repeated_key(object, key, value));
            }
            field.seen_until = slot + 1;
            field.builder.set(slot, value).map_err(|fault| fault.under_key(key))?;
        }
        Ok(())
    }

    pub fn cells(&self, len: usize) -> usize {
        self.fields.iter().map(|field| field.builder.cells(len)).sum()
    }

    pub fn take(&mut self, len: usize) -> Vec<ArrayRef> {
        let take = |field: &mut Field| {
            field.seen_until = 0;
            field.builder.take(len)
        };
        self.fields.iter_mut().map(take).collect()
    }
}

pub(super) struct Struct {
    schema: arrow_schema::Fields,
    fields: Fields,
    validity: Validity,
    expected: Expected,
}

impl Struct {
    pub fn new(columns: &[Column], fields: Fields, expected: Expected) -> Self {
        Self { schema: to_fields(columns), fields, validity: Validity::default(), expected }
    }
}

impl Builder for Struct {
    #[inline]
    fn set(&mut self, slot: usize, value: Cursor) -> Outcome {
        let Value::Object(members) = value.value() else {
            return self.expected.null_or_mismatch(value);
        };
        self.validity.set(slot);
        self.fields.set(slot, value, members)
    }

    fn cells(&self, len: usize) -> usize {
        self.fields.cells(len)
    }

    fn take(&mut self, len: usize) -> ArrayRef {
        let (children, nulls) = (self.fields.take(len), self.validity.take(len));
        Arc::new(StructArray::new(self.schema.clone(), children, nulls))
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
    pub fn new(item: &ColumnType, items: Box<dyn Builder>, expected: Expected) -> Self {
        let item = Arc::new(item.list_item());
        let max_items = match items.cells(1) {
            1 => usize::MAX,
            fields => MAX_LIST_CELLS / fields,
        };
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
            return Err(Fault::too_many_cells(value));
        }
        let outcome = self.items.extend(&mut self.item_count, elements);
        self.extents.set(slot, self.item_count);
        outcome.map_err(Fault::in_list)
    }

    fn cells(&self, len: usize) -> usize {
        len + self.items.cells(self.item_count)
    }

    fn take(&mut self, len: usize) -> ArrayRef {
        let items = self.items.take(std::mem::take(&mut self.item_count));
        let (offsets, nulls) = self.extents.take(len);
        Arc::new(ListArray::new(self.item.clone(), offsets, items, nulls))
    }
}

pub(super) struct Map {
    entries: FieldRef,
    pair: arrow_schema::Fields,
    keys: Texts,
    values: Box<dyn Builder>,
    entry_count: usize,
    extents: Extents,
    expected: Expected,
}

impl Map {
    pub fn new(value: &ColumnType, values: Box<dyn Builder>, expected: Expected) -> Self {
        let (entries, pair) = (Arc::new(value.map_entries()), value.map_pair());
        let (keys, extents) = Default::default();
        Self { entries, pair, keys, values, entry_count: 0, extents, expected }
    }
}

impl Builder for Map {
    fn set(&mut self, slot: usize, map: Cursor) -> Outcome {
        let Value::Object(mut members) = map.value() else {
            return self.expected.null_or_mismatch(map);
        };
        let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
        let outcome = members.try_for_each(|(key, value)| {
            if !seen.insert(key) {
                return Err(Fault::repeated_key(map, key, value));
            }
            let entry = self.entry_count;
            self.entry_count += 1;
            self.keys.set(entry, key);
            self.values.set(entry, value).map_err(|fault| fault.under_key(key))
        });
        self.extents.set(slot, self.entry_count);
        outcome
    }

    fn cells(&self, len: usize) -> usize {
        len + self.values.cells(self.entry_count)
    }

    fn take(&mut self, len: usize) -> ArrayRef {
        let count = std::mem::take(&mut self.entry_count);
        let pair: Vec<ArrayRef> = vec![Arc::new(self.keys.take(count)), self.values.take(count)];
        let entries = StructArray::new(self.pair.clone(), pair, None);
        let (offsets, nulls) = self.extents.take(len);
        Arc::new(MapArray::new(self.entries.clone(), offsets, entries, nulls, false))
    }
}
