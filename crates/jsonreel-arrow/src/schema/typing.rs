//! The type that a shape gets, and above all whether objects are structs or maps.
//!
//! A struct takes a cell in every field for every object, and a map only one for each member. So
//! objects are maps where most of those cells would be empty. That bounds a struct's memory by its
//! text, however many keys there are.

use std::collections::HashSet;
use std::mem::discriminant;

use super::column::{Column, ColumnType, Origin, path_below};
use super::misfit::Misfit;
use super::shape::{Numbers, Object, Shape, flag};
use crate::limits::{MAX_COLUMNS, MAX_SNIFFED_LEVELS};

/// Objects that make no more columns than this are structs, however sparse.
const FEW_COLUMNS: u64 = 32;

/// The cells for each member that a struct may take, if its values are alike.
const CELLS_IF_ALIKE: u64 = 16;

/// The same for other values. Their map would hold JSON text, which is less use.
const CELLS_IF_UNLIKE: u64 = 64;

/// More keys than this, each for a record of the same sort, are names of those records.
const MANY_RECORDS: usize = 64;

const DECIMAL_DIGITS: u8 = 38;

/// The columns that a struct makes through the structs in it, and the members that fill them.
#[derive(Clone, Copy, Default)]
struct Fill {
    columns: u64,
    members: u64,
}

impl Object {
    /// Makes maps among the columns of these rows, which have types declared at some `paths`.
    /// Returns whether more rows could undo or extend that, even if they bring no new key or type.
    pub fn choose_maps(&mut self, paths: &[String]) -> bool {
        paths.iter().for_each(|path| _ = self.pin(path));
        let mut is_in_doubt = false;
        self.choose_in_fields(&mut is_in_doubt);
        // What is still too wide for a table gives way, the widest columns first.
        while self.width() > MAX_COLUMNS {
            let widest = self.shapes().map(Shape::width).max().unwrap_or(0);
            let shapes = self.fields.iter_mut().map(|field| &mut field.shape);
            if !narrow_each(shapes.filter(|shape| shape.width() > widest / 2)) {
                break;
            }
            self.choose_in_fields(&mut is_in_doubt);
            is_in_doubt = true;
        }
        is_in_doubt
    }

    /// Keeps the objects along `path` as structs, and forgets what is at its end.
    fn pin(&mut self, path: &str) -> bool {
        let is_found = match self.keys.find(path, 0) {
            Some(number) => {
                self.fields[number].shape = Shape::Mixed;
                true
            }
            None => self.keys.names().zip(&mut self.fields).any(|(key, field)| {
                let inner = path_below(path, key).zip(field.shape.innermost_object());
                inner.is_some_and(|(rest, object)| object.pin(rest))
            }),
        };
        self.is_pinned |= is_found;
        is_found
    }

    fn choose_in_fields(&mut self, is_in_doubt: &mut bool) -> Fill {
        let own = Fill { columns: self.len() as u64, members: self.members };
        self.fields.iter_mut().map(|field| field.shape.choose(is_in_doubt)).fold(own, |a, b| Fill {
            columns: a.columns + b.columns,
            members: a.members.saturating_add(b.members),
        })
    }

    /// Whether the keys are data rather than names. `None` if no number of rows could show so.
    fn has_keys_as_data(&self, fill: Fill) -> Option<bool> {
        let is_sparse = |columns: u64, members: u64, cells: u64| {
            columns.saturating_mul(self.count) > members.saturating_mul(cells)
        };
        if fill.columns <= FEW_COLUMNS || self.is_pinned {
            return None;
        }
        let holds_records = self.holds_records();
        if holds_records || self.holds_one_plain_kind() {
            let names_records = holds_records && self.len() > MANY_RECORDS;
            return Some(names_records || is_sparse(fill.columns, fill.members, CELLS_IF_ALIKE));
        }
        let keys = self.len() as u64;
        (keys > CELLS_IF_UNLIKE).then(|| is_sparse(keys, self.members, CELLS_IF_UNLIKE))
    }

    fn known_shapes(&self) -> impl Iterator<Item = &Shape> {
        self.shapes().filter(|shape| !matches!(shape, Shape::Unknown))
    }

    /// Whether the values are all numbers, all strings, all booleans or all lists.
    fn holds_one_plain_kind(&self) -> bool {
        let kind = self.known_shapes().next().map(discriminant);
        self.known_shapes().all(|shape| {
            Some(discriminant(shape)) == kind && !matches!(shape, Shape::Object(_) | Shape::Mixed)
        })
    }

    /// Whether the values are all objects, which mostly have their keys in common.
    fn holds_records(&self) -> bool {
        let (mut distinct, mut all) = (HashSet::new(), 0);
        for shape in self.known_shapes() {
            match shape {
                Shape::Object(record) => {
                    distinct.extend(record.keys.names());
                    all += record.len();
                }
                Shape::Map(_) => {}
                _ => return false,
            }
        }
        self.known_shapes().next().is_some() && all >= 4 * distinct.len()
    }

    /// `levels` is how much nesting is left to give types to.
    pub fn columns(&self, levels: usize) -> Vec<Column> {
        let fields = self.in_order().into_iter();
        let columns = fields.map(|(name, field)| {
            let (column_type, origin) = field.shape.column_type(levels);
            Column { name: name.clone(), column_type, origin, is_legacy: false }
        });
        columns.collect()
    }

    /// The columns of these rows.
    pub fn table_columns(&self) -> Vec<Column> {
        self.columns(MAX_SNIFFED_LEVELS)
    }

    /// The earliest key given twice in an object that `columns` read as a sniffed struct.
    pub fn first_repeated_key(&self, columns: &[Column]) -> Option<Box<Misfit>> {
        let nested = columns.iter().filter(|column| !column.is_declared()).filter_map(|column| {
            let shape = &self.get(&column.name)?.shape;
            Some(shape.first_repeated_key(&column.column_type)?.under_key(&column.name))
        });
        nested.chain(self.repeated.clone()).min_by_key(|misfit| misfit.offset())
    }
}

/// Makes a map of the outermost struct in each shape. Returns whether there was any.
fn narrow_each<'a>(shapes: impl Iterator<Item = &'a mut Shape>) -> bool {
    shapes.map(Shape::narrow).filter(|&has_changed| has_changed).count() > 0
}

impl Shape {
    /// Makes maps from the inside out.
    fn choose(&mut self, is_in_doubt: &mut bool) -> Fill {
        match self {
            Self::List(inner, _) | Self::Map(inner) => _ = inner.choose(is_in_doubt),
            Self::Object(object) => {
                let fill = object.choose_in_fields(is_in_doubt);
                let is_map = object.has_keys_as_data(fill);
                *is_in_doubt |= is_map.is_some();
                if is_map != Some(true) {
                    return fill;
                }
                self.make_map();
                self.choose(is_in_doubt);
            }
            _ => {}
        }
        Fill::default()
    }

    fn narrow(&mut self) -> bool {
        match self {
            Self::List(inner, _) | Self::Map(inner) => inner.narrow(),
            Self::Object(object) if object.is_pinned => {
                narrow_each(object.fields.iter_mut().map(|field| &mut field.shape))
            }
            Self::Object(object) if object.len() > 0 => {
                self.make_map();
                true
            }
            _ => false,
        }
    }

    fn column_type(&self, levels: usize) -> (ColumnType, Origin) {
        let around = |container: fn(_) -> ColumnType, inner: &Self, levels| {
            let (inner, origin) = inner.column_type(levels);
            (container(Box::new(inner)), origin)
        };
        let column_type = match self {
            Self::Unknown => ColumnType::Null,
            Self::String => ColumnType::String,
            Self::Boolean => ColumnType::Boolean,
            Self::Number(numbers) => return numbers.column_type(),
            Self::List(items, _) if levels > 0 => {
                return around(ColumnType::List, items, levels - 1);
            }
            Self::Map(values) if levels > 1 => return around(ColumnType::Map, values, levels - 2),
            Self::Object(object) if levels > 0 && object.len() == 0 => {
                return (ColumnType::Json, Origin::EmptyObjects);
            }
            Self::Object(object) if levels > 0 => ColumnType::Struct(object.columns(levels - 1)),
            _ => ColumnType::Json,
        };
        (column_type, Origin::Sniffed)
    }

    fn first_repeated_key(&self, read_as: &ColumnType) -> Option<Box<Misfit>> {
        match (self, read_as) {
            (Self::List(items, _), ColumnType::List(item)) => {
                items.first_repeated_key(item).map(Misfit::in_collection)
            }
            (Self::Object(object), ColumnType::Struct(fields)) => object.first_repeated_key(fields),
            _ => None,
        }
    }
}

impl Numbers {
    fn column_type(self) -> (ColumnType, Origin) {
        let has = |flags| self.flags & flags != 0;
        let fits_decimal =
            self.whole.saturating_add(self.scale) <= DECIMAL_DIGITS && !has(flag::NON_FINITE);
        let column_type = match has(flag::FRACTION) {
            false if !has(flag::PAST_64_BITS | flag::ONLY_UINT64) => ColumnType::Int64,
            false if !has(flag::PAST_64_BITS | flag::NEGATIVE) => ColumnType::UInt64,
            _ if has(flag::ROUNDS_AS_FLOAT) && !fits_decimal => ColumnType::Json,
            false => return (ColumnType::Json, Origin::WideIntegers),
            true if has(flag::ROUNDS_AS_FLOAT) => {
                ColumnType::Decimal { precision: DECIMAL_DIGITS, scale: self.scale as i8 }
            }
            true => ColumnType::Float64,
        };
        (column_type, Origin::Sniffed)
    }
}
