//! Picks the writer for an array, and writes the values that hold others.

use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{Array, ArrayRef, MapArray, OffsetSizeTrait, UnionArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, FieldRef, UnionFields};
use jsonreel::{Document, write};

use super::presence::{Presence, ones};
use super::scalar;
use super::value::{Context, SHORT, WriteValue, append};
use crate::error::Result;

const NULL: &[u8] = b"null";

/// An array, ready to be written slot by slot.
pub(super) struct Values<'a> {
    nulls: Option<NullBuffer>,
    write_value: WriteValue<'a>,
}

impl<'a> Values<'a> {
    pub fn new(field: &Field, array: &'a dyn Array, context: Context) -> Result<Self> {
        let write_value = match (array.data_type(), field.extension_type_name()) {
            (DataType::Dictionary(..), _) => dictionary(field, array, context)?,
            (DataType::Null, _) | (_, None) => plain(array, context)?,
            (_, Some(name)) => extension(name, field, array, context)?,
        };
        Ok(Self { nulls: array.logical_nulls().filter(|n| n.null_count() > 0), write_value })
    }

    #[inline(always)]
    pub fn write(&mut self, slot: usize, out: &mut Vec<u8>) -> Result<()> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(slot)) {
            out.extend_from_slice(NULL);
            return Ok(());
        }
        (self.write_value)(slot, out)
    }
}

fn plain(array: &dyn Array, context: Context) -> Result<WriteValue<'_>> {
    match array.data_type() {
        DataType::List(item) => variable_list::<i32>(item, array, context),
        DataType::LargeList(item) => variable_list::<i64>(item, array, context),
        DataType::ListView(item) => list_view::<i32>(item, array, context),
        DataType::LargeListView(item) => list_view::<i64>(item, array, context),
        DataType::FixedSizeList(item, len) => fixed_list(item, array, &[*len as usize], context),
        DataType::Map(..) => map(array.as_map(), context),
        DataType::Union(fields, _) => union(fields, array.as_union(), context),
        DataType::RunEndEncoded(ends, field) => match ends.data_type() {
            DataType::Int16 => runs::<Int16Type>(field, array, context),
            DataType::Int32 => runs::<Int32Type>(field, array, context),
            _ => runs::<Int64Type>(field, array, context),
        },
        DataType::Struct(fields) => {
            // Spark marks these types on a field of the struct that stores them.
            let is_marked = |kind: &&str| fields.iter().any(|f| f.metadata().contains_key(kind));
            if let Some(kind) = ["variant", "geometry", "geography"].into_iter().find(is_marked) {
                return Err(context.error(format!("Spark's type {kind}")));
            }
            let mut object = Object::new(fields.iter().zip(array.as_struct().columns()), &context)?;
            Ok(Box::new(move |slot, out| object.write(slot, out)))
        }
        _ => scalar::writer(array, context),
    }
}

/// An unknown extension type is refused, because what it stores need not be its value.
fn extension<'a>(
    name: &str,
    field: &Field,
    array: &'a dyn Array,
    context: Context,
) -> Result<WriteValue<'a>> {
    let metadata = field.extension_type_metadata().unwrap_or_default();
    let unknown = || context.error(format!("the extension type {name} {metadata}").trim_end());
    let parsed = || Document::parse(metadata.as_bytes()).map_err(|_| unknown());
    match (name, array.data_type()) {
        ("pandas.interval", DataType::Struct(bounds)) if bounds.len() == 2 => {
            let closed = parsed()?.root().find("closed").ok_or_else(unknown)?.to_string();
            let mut bounds = plain(array, Context::clone(&context))?;
            Ok(Box::new(move |slot, out| {
                bounds(slot, out)?;
                out.pop();
                out.extend_from_slice(format!(",\"closed\":{closed}}}").as_bytes());
                Ok(())
            }))
        }
        ("arrow.fixed_shape_tensor", DataType::FixedSizeList(item, len)) => {
            let parsed = parsed()?;
            let numbers = |key| -> Option<Vec<usize>> {
                parsed.root().find(key)?.elements().ok()?.map(|n| n.source().parse().ok()).collect()
            };
            let shape = numbers("shape").ok_or_else(unknown)?;
            let size = shape.iter().try_fold(1_usize, |size, &len| size.checked_mul(len));
            if size != Some(*len as usize)
                || !numbers("permutation").unwrap_or_default().is_sorted()
            {
                return Err(unknown());
            }
            fixed_list(item, array, &shape, context.clone())
        }
        _ => scalar::extension(name, array, context.clone())?.ok_or_else(unknown),
    }
}

fn dictionary<'a>(field: &Field, array: &'a dyn Array, context: Context) -> Result<WriteValue<'a>> {
    let dictionary = array.as_any_dictionary();
    let mut values = Values::new(field, dictionary.values(), context)?;
    // Arrow refuses to normalise keys into no values, in which case every slot is null.
    let keys = if dictionary.values().is_empty() { vec![] } else { dictionary.normalized_keys() };
    Ok(Box::new(move |slot, out| values.write(keys[slot], out)))
}

fn runs<'a, R: RunEndIndexType>(
    field: &Field,
    array: &'a dyn Array,
    context: Context,
) -> Result<WriteValue<'a>> {
    let array = array.as_run::<R>();
    let mut values = Values::new(field, array.values(), context)?;
    Ok(Box::new(move |slot, out| values.write(array.get_physical_index(slot), out)))
}

fn union<'a>(
    fields: &UnionFields,
    array: &'a UnionArray,
    context: Context,
) -> Result<WriteValue<'a>> {
    let choice = |(id, field): (i8, &FieldRef)| {
        Ok((id, Values::new(field, array.child(id), context.clone())?))
    };
    let mut choices = fields.iter().map(choice).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |slot, out| {
        match choices.iter_mut().find(|(id, _)| *id == array.type_id(slot)) {
            Some((_, values)) => values.write(array.value_offset(slot), out),
            None => Err(context.error("a value that is not of its union")),
        }
    }))
}

fn variable_list<'a, O: OffsetSizeTrait>(
    item: &Field,
    array: &'a dyn Array,
    context: Context,
) -> Result<WriteValue<'a>> {
    let array = array.as_list::<O>();
    let items = Values::new(item, array.values(), context.of_items())?;
    let offsets = array.value_offsets();
    Ok(list(items, move |slot| offsets[slot].as_usize()..offsets[slot + 1].as_usize()))
}

fn list_view<'a, O: OffsetSizeTrait>(
    item: &Field,
    array: &'a dyn Array,
    context: Context,
) -> Result<WriteValue<'a>> {
    let array = array.as_list_view::<O>();
    let items = Values::new(item, array.values(), context.of_items())?;
    let (starts, lens) = (array.value_offsets(), array.value_sizes());
    Ok(list(items, move |slot| starts[slot].as_usize()..(starts[slot] + lens[slot]).as_usize()))
}

/// Writes each slot as one level of arrays for each length in `shape`.
fn fixed_list<'a>(
    item: &Field,
    array: &'a dyn Array,
    shape: &[usize],
    context: Context,
) -> Result<WriteValue<'a>> {
    let mut items = Values::new(item, array.as_fixed_size_list().values(), context.of_items())?;
    for &len in shape.iter().rev() {
        let write_value = list(items, move |slot| slot * len..(slot + 1) * len);
        items = Values { nulls: None, write_value };
    }
    Ok(items.write_value)
}

fn list<'a>(mut items: Values<'a>, range: impl Fn(usize) -> Range<usize> + 'a) -> WriteValue<'a> {
    Box::new(move |slot, out| {
        separated(*b"[]", range(slot), out, |item, out| items.write(item, out))
    })
}

fn map(array: &MapArray, context: Context) -> Result<WriteValue<'_>> {
    let (key_field, value_field) = array.entries_fields();
    if key_field.data_type().is_nested() {
        return Err(context.error("a map whose keys are lists, structs or maps"));
    }
    let mut keys = Values::new(key_field, array.keys(), context.clone())?;
    let mut values = Values::new(value_field, array.values(), context.clone())?;
    let (offsets, mut written) = (array.value_offsets(), Vec::<Range<usize>>::new());
    Ok(Box::new(move |slot, out| {
        written.clear();
        separated(
            *b"{}",
            offsets[slot] as usize..offsets[slot + 1] as usize,
            out,
            |entry, out| {
                let start = out.len();
                keys.write(entry, out)?;
                if out[start] != b'"' {
                    let bare = out.split_off(start);
                    write::string(out, &String::from_utf8_lossy(&bare));
                }
                written.push(start..out.len());
                out.push(b':');
                values.write(entry, out)
            },
        )?;
        let text = |key: &Range<usize>| &out[key.clone()];
        written.sort_unstable_by_key(text);
        match written.windows(2).any(|pair| text(&pair[0]) == text(&pair[1])) {
            true => Err(context.error("a map with a repeated key")),
            false => Ok(()),
        }
    }))
}

#[inline(always)]
fn separated(
    [open, close]: [u8; 2],
    slots: Range<usize>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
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

/// Writes rows and structs, with work that follows the values present rather than the columns.
pub(super) struct Object<'a> {
    /// `,"a":null,"b":null` and padding. A run of nulls and the key after it are one copy of this.
    all_null: Vec<u8>,
    members: Vec<Member<'a>>,
    presence: Presence,
    omit_nulls: bool,
}

struct Member<'a> {
    /// Where its `,"key":` is in `all_null`.
    key: Range<usize>,
    values: Values<'a>,
}

impl<'a> Object<'a> {
    pub fn new(
        columns: impl Iterator<Item = (&'a FieldRef, &'a ArrayRef)>,
        context: &Context,
    ) -> Result<Self> {
        let (mut all_null, mut members) = (Vec::new(), Vec::new());
        let mut names = HashSet::new();
        for (field, array) in columns {
            let context = context.of_field(field.name());
            if !names.insert(field.name()) {
                return Err(context.error("the name of another column"));
            }
            let start = all_null.len();
            all_null.push(b',');
            jsonreel::write::string(&mut all_null, field.name());
            all_null.push(b':');
            let values = Values::new(field, array, context)?;
            members.push(Member { key: start..all_null.len(), values });
            all_null.extend_from_slice(NULL);
        }
        all_null.extend_from_slice(&[0; SHORT]);
        let presence = Presence::new(members.iter().map(|member| member.values.nulls.clone()));
        Ok(Self { all_null, members, presence, omit_nulls: context.omit_nulls })
    }

    pub fn write(&mut self, slot: usize, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let mut copied = 0;
        for (members, &present) in self.members.chunks_mut(64).zip(self.presence.of(slot)) {
            for number in ones(present) {
                let Member { key, values } = &mut members[number];
                let from = if self.omit_nulls { key.start } else { copied };
                append(out, &self.all_null, from..key.end);
                copied = key.end + NULL.len();
                (values.write_value)(slot, out)?;
            }
        }
        if !self.omit_nulls {
            append(out, &self.all_null, copied..self.all_null.len() - SHORT);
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
