//! Writers of rows, structs, lists, maps and dictionaries.

use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, MapArray, OffsetSizeTrait};
use arrow_schema::{DataType, Field, Fields};

use super::{Refusal, Values, WriteValue, Written};
use crate::error::Result;

const NULL: &[u8] = b"null";

pub(super) fn writer(array: &dyn Array, omit_nulls: bool) -> Result<WriteValue<'_>> {
    match array.data_type() {
        DataType::List(item) => variable_list(item, array.as_list::<i32>(), omit_nulls),
        DataType::LargeList(item) => variable_list(item, array.as_list::<i64>(), omit_nulls),
        DataType::FixedSizeList(item, len) => {
            let items = Values::new(item, array.as_fixed_size_list().values(), omit_nulls)?;
            let len = *len as usize;
            Ok(list(items, move |slot| slot * len..(slot + 1) * len))
        }
        DataType::Map(..) => map(array.as_map(), omit_nulls),
        _ => {
            let array = array.as_struct();
            let mut object = Object::new(array.fields(), array.columns(), omit_nulls)?;
            Ok(Box::new(move |slot, out| object.write(slot, out)))
        }
    }
}

pub(super) fn dictionary<'a>(
    field: &Field,
    array: &'a dyn Array,
    omit_nulls: bool,
) -> Result<WriteValue<'a>> {
    let dictionary = array.as_any_dictionary();
    let mut values = Values::new(field, dictionary.values(), omit_nulls)?;
    // Arrow refuses to normalise keys into no values, in which case every slot is null.
    let keys = if dictionary.values().is_empty() { vec![] } else { dictionary.normalized_keys() };
    Ok(Box::new(move |slot, out| values.write(keys[slot], out)))
}

fn variable_list<'a, O: OffsetSizeTrait>(
    item: &Field,
    array: &'a GenericListArray<O>,
    omit_nulls: bool,
) -> Result<WriteValue<'a>> {
    let (items, offsets) = (Values::new(item, array.values(), omit_nulls)?, array.value_offsets());
    Ok(list(items, move |slot| offsets[slot].as_usize()..offsets[slot + 1].as_usize()))
}

fn list<'a>(mut items: Values<'a>, range: impl Fn(usize) -> Range<usize> + 'a) -> WriteValue<'a> {
    Box::new(move |slot, out| {
        separated(*b"[]", range(slot), out, |item, out| {
            items.write(item, out).map_err(|refusal| refusal.under("[]".into()))
        })
    })
}

fn map(array: &MapArray, omit_nulls: bool) -> Result<WriteValue<'_>> {
    let (key_field, value_field) = array.entries_fields();
    let mut keys = Values::new(key_field, array.keys(), omit_nulls)?;
    let mut values = Values::new(value_field, array.values(), omit_nulls)?;
    let offsets = array.value_offsets();
    Ok(Box::new(move |slot, out| {
        let mut seen = HashSet::new();
        separated(*b"{}", offsets[slot] as usize..offsets[slot + 1] as usize, out, |entry, out| {
            let key_start = out.len();
            keys.write(entry, out)?;
            if !seen.insert(out[key_start..].to_vec()) {
                return Err(Refusal::new("a map with a repeated key"));
            }
            out.push(b':');
            values.write(entry, out)
        })
    }))
}

#[inline(always)]
fn separated(
    [open, close]: [u8; 2],
    slots: Range<usize>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Written,
) -> Written {
    if slots.is_empty() {
        out.push(open);
    }
    let mut before = open;
    for slot in slots {
        out.push(std::mem::replace(&mut before, b','));
        write(slot, out)?;
    }
    out.push(close);
    Ok(())
}

/// Writes a row or a struct.
pub(super) struct Object<'a> {
    /// `,"a":null,"b":null`. A run of nulls and the key after it are one copy out of this.
    all_null: Vec<u8>,
    members: Vec<Member<'a>>,
    omit_nulls: bool,
}

struct Member<'a> {
    name: &'a str,
    /// Where its `,"key":` is in `all_null`.
    key: Range<usize>,
    values: Values<'a>,
}

impl<'a> Object<'a> {
    pub fn new(fields: &'a Fields, arrays: &'a [ArrayRef], omit_nulls: bool) -> Result<Self> {
        let (mut all_null, mut members) = (Vec::new(), Vec::new());
        for (field, array) in fields.iter().zip(arrays) {
            let start = all_null.len();
            all_null.push(b',');
            jsonreel::write::string(&mut all_null, field.name());
            all_null.push(b':');
            let values = Values::new(field, array, omit_nulls)?;
            members.push(Member { name: field.name(), key: start..all_null.len(), values });
            all_null.extend_from_slice(NULL);
        }
        Ok(Self { all_null, members, omit_nulls })
    }

    pub fn write(&mut self, slot: usize, out: &mut Vec<u8>) -> Written {
        let start = out.len();
        let mut copied = 0;
        for Member { name, key, values } in &mut self.members {
            if values.is_null(slot) {
                continue;
            }
            let from = if self.omit_nulls { key.start } else { copied };
            out.extend_from_slice(&self.all_null[from..key.end]);
            copied = key.end + NULL.len();
            (values.write_value)(slot, out).map_err(|refusal| refusal.under(format!(".{name}")))?;
        }
        if !self.omit_nulls {
            out.extend_from_slice(&self.all_null[copied..]);
        }
        // The first member's comma becomes the opening brace.
        match out.get_mut(start) {
            Some(comma) => *comma = b'{',
            None => out.push(b'{'),
        }
        out.push(b'}');
        Ok(())
    }
}
