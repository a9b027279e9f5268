//! The columns of a row or a struct.

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;
use jsonreel::{Cursor, Members};

use super::blocks::Blocks;
use super::{Builder, Settings, builder};
use crate::schema::{Column, Keys, Misfit, Outcome, last_of_each};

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
    fields: Vec<FieldBuilder>,
    others: OtherKeys,
    is_lenient: bool,
}

struct FieldBuilder {
    builder: Box<dyn Builder>,
    /// One past the last slot that had this key, to spot it being given twice.
    seen_until: usize,
    /// Stands in for every batch that lacks the key, so that sparse tables stay small.
    nulls: Option<ArrayRef>,
}

impl FieldBuilder {
    fn take(&mut self, len: usize, blocks: &mut Blocks) -> ArrayRef {
        if std::mem::take(&mut self.seen_until) > 0 {
            return self.builder.take(len, blocks);
        }
        self.nulls.take_if(|nulls| nulls.len() < len);
        self.nulls.get_or_insert_with(|| self.builder.take(len, blocks)).slice(0, len)
    }
}

impl Fields {
    pub fn new(
        columns: &[Column],
        schema: &[FieldRef],
        others: OtherKeys,
        settings: Settings,
    ) -> Self {
        let field = |(column, field): (&Column, &FieldRef)| FieldBuilder {
            builder: builder(column, &column.column_type, field, settings),
            seen_until: 0,
            nulls: None,
        };
        let keys = columns.iter().map(|column| column.name.clone()).collect();
        let fields = columns.iter().zip(schema).map(field).collect();
        Self { keys, fields, others, is_lenient: settings.is_lenient }
    }

    #[inline]
    pub fn set_object(&mut self, slot: usize, object: Cursor, members: Members) -> Outcome {
        match last_of_each(&members, self.is_lenient) {
            Some(last) => self.set(slot, object, last),
            None => self.set(slot, object, members),
        }
    }

    pub fn set<'a>(
        &mut self,
        slot: usize,
        object: Cursor,
        members: impl Iterator<Item = (&'a str, Cursor<'a>)>,
    ) -> Outcome {
        let mut expected = 0;
        for (key, value) in members {
            let Some(number) = self.keys.find(key, expected) else {
                if self.others == OtherKeys::Skip {
                    continue;
                }
                return Err(Misfit::other_key(self.others == OtherKeys::Drift, object, key, value));
            };
            expected = number + 1;
            let field = &mut self.fields[number];
            if field.seen_until > slot {
                return Err(Misfit::repeated_key(object, key, value));
            }
            field.seen_until = slot + 1;
            field.builder.set(slot, value).map_err(|misfit| misfit.under_key(key))?;
        }
        Ok(())
    }

    /// Sets the column of this `number`, unless the object in `slot` had its key.
    pub fn set_if_absent(&mut self, number: usize, slot: usize, value: Cursor) -> Option<Outcome> {
        let field = &mut self.fields[number];
        let is_absent = std::mem::replace(&mut field.seen_until, slot + 1) <= slot;
        is_absent.then(|| field.builder.set(slot, value))
    }

    pub fn cells(&self, len: usize) -> usize {
        self.fields.iter().map(|field| field.builder.cells(len)).sum()
    }

    pub fn take(&mut self, len: usize, blocks: &mut Blocks) -> Vec<ArrayRef> {
        self.fields.iter_mut().map(|field| field.take(len, blocks)).collect()
    }
}
