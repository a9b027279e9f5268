//! The notes that pandas and GeoParquet keep beside a table, and what stays true of them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{FieldRef, Fields, Schema};
use serde_json::{Map, Value, json};

pub const GEOMETRY: &str = "geoarrow.wkb";

pub fn note(schema: &Schema, key: &str) -> Option<Value> {
    serde_json::from_str(schema.metadata().get(key)?).ok().filter(Value::is_object)
}

fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An index that pandas stores as a note alone.
#[derive(Clone, Copy)]
pub struct RangeIndex {
    start: i64,
    stop: i64,
    step: i64,
}

impl RangeIndex {
    fn of(entry: &Value) -> Option<Self> {
        let [start, stop, step] = ["start", "stop", "step"].map(|key| entry[key].as_i64());
        Some(Self { start: start?, stop: stop?, step: step.filter(|&step| step != 0)? })
    }

    pub fn len(self) -> usize {
        let is_empty = self.stop.cmp(&self.start) != self.step.cmp(&0);
        let steps = self.stop.abs_diff(self.start).div_ceil(self.step.unsigned_abs());
        if is_empty { 0 } else { steps as usize }
    }

    pub fn at(self, row: usize) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(row as i64))
    }
}

/// The range index, if it has a name and so is data.
pub fn named_range(schema: &Schema) -> Option<(String, RangeIndex)> {
    let entry = &note(schema, "pandas")?["index_columns"][0];
    Some((entry["name"].as_str()?.to_owned(), RangeIndex::of(entry)?))
}

/// The name of an index of integers that pandas stored as if it had none, because a column has it.
pub fn displaced_index(schema: &Schema) -> Option<String> {
    elements(&note(schema, "pandas")?["columns"]).iter().find_map(|entry| {
        let (name, stored) = entry["name"].as_str().zip(entry["field_name"].as_str())?;
        let is_displaced = name != stored
            && stored.starts_with("__index_level_")
            && schema.field_with_name(stored).is_ok_and(|field| field.data_type().is_integer());
        is_displaced.then(|| name.to_owned())
    })
}

/// Gives the columns that a GeoParquet note lists their Arrow type.
pub fn mark_geometries(schema: &mut Schema) {
    let Some(geo) = note(schema, "geo") else { return };
    let mark = |field: &FieldRef| {
        let column = &geo["columns"][field.name()];
        if column["encoding"] != "WKB" || field.extension_type_name().is_some() {
            return field.clone();
        }
        let mut about = json!({ "crs": column.get("crs").unwrap_or(&json!("OGC:CRS84")) });
        if column["edges"] == "spherical" {
            about["edges"] = column["edges"].clone();
        }
        let mut field = field.as_ref().clone();
        field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), GEOMETRY.to_owned());
        field.metadata_mut().insert(EXTENSION_TYPE_METADATA_KEY.to_owned(), about.to_string());
        Arc::new(field)
    };
    schema.fields = schema.fields().iter().map(mark).collect();
}

/// The notes of a table that is not one whole input. Unknown ones may be false of it, and go.
/// `first_rows` is their greatest number, if the rows are the start of one input.
pub fn mended(
    inputs: &[&Schema],
    fields: &Fields,
    are_picked: bool,
    first_rows: Option<usize>,
) -> HashMap<String, String> {
    let names = fields.iter().map(|field| field.name().as_str()).collect();
    let mut pandas = pandas(inputs, &names, are_picked, first_rows);
    let columns = pandas.as_mut().and_then(|note| note["columns"].as_array_mut());
    columns.into_iter().flatten().for_each(|entry| widen_number(entry, inputs, fields));
    let notes = [("pandas", pandas), ("geo", geo(inputs, &names))];
    notes.into_iter().filter_map(|(key, note)| Some((key.to_owned(), note?.to_string()))).collect()
}

/// Gives a column of numbers its merged type, so that pandas does not narrow it to one input's.
fn widen_number(entry: &mut Value, inputs: &[&Schema], fields: &Fields) {
    let Some((_, merged)) = entry["field_name"].as_str().and_then(|name| fields.find(name)) else {
        return;
    };
    let to = merged.data_type();
    let mut stored = inputs.iter().flat_map(|schema| schema.field_with_name(merged.name()));
    if (to.is_integer() || to.is_floating())
        && stored.any(|field| field.data_type() != to && field.data_type().is_numeric())
    {
        let name = json!(to.to_string().to_lowercase());
        (entry["pandas_type"], entry["numpy_type"]) = (name.clone(), name);
    }
}

fn pandas(
    inputs: &[&Schema],
    names: &HashSet<&str>,
    are_picked: bool,
    first_rows: Option<usize>,
) -> Option<Value> {
    let (notes, noted): (Vec<_>, Vec<&Schema>) =
        inputs.iter().filter_map(|&schema| Some((note(schema, "pandas")?, schema))).unzip();
    let mut mended = notes.first()?.clone();
    // An index without a name that is asked for as a column becomes one.
    let is_kept =
        |name: &str| names.contains(name) && !(are_picked && name.starts_with("__index_level_"));
    let (mut index, mut columns, mut described) = (Vec::new(), Vec::new(), HashSet::new());
    let entries = (notes.iter().zip(noted))
        .flat_map(|(note, schema)| elements(&note["columns"]).iter().map(move |e| (e, schema)));
    for (entry, schema) in entries {
        let is_null = |name| schema.field_with_name(name).is_ok_and(|f| f.data_type().is_null());
        let name = entry["field_name"].as_str().filter(|name| is_kept(name) && !is_null(name));
        if name.is_some_and(|name| described.insert(name)) {
            columns.push(entry.clone());
        }
    }
    for entry in notes.iter().flat_map(|note| elements(&note["index_columns"])) {
        match (entry.as_str().or(entry["name"].as_str()), RangeIndex::of(entry)) {
            (Some(name), range) if is_kept(name) && !index.contains(&json!(name)) => {
                if range.is_some() && !described.insert(name) {
                    continue;
                }
                index.push(json!(name));
                columns.extend(range.map(|_| {
                    json!({ "name": name, "field_name": name, "pandas_type": "int64",
                        "numpy_type": "int64", "metadata": null })
                }));
            }
            (None, Some(range)) if first_rows.is_some() => {
                let mut entry = entry.clone();
                entry["stop"] = range.at(range.len().min(first_rows.unwrap_or_default())).into();
                index.push(entry);
            }
            _ => {}
        }
    }
    (mended["index_columns"], mended["columns"]) = (index.into(), columns.into());
    if notes.iter().any(|note| note["attributes"] != mended["attributes"]) {
        mended["attributes"] = json!({});
    }
    Some(mended)
}

fn geo(inputs: &[&Schema], names: &HashSet<&str>) -> Option<Value> {
    let notes: Vec<_> = inputs.iter().filter_map(|schema| note(schema, "geo")).collect();
    let mut columns = Map::new();
    for (name, about) in notes.iter().filter_map(|note| note["columns"].as_object()).flatten() {
        let mut about = about.as_object()?.clone();
        about.retain(|key, _| !["bbox", "covering", "orientation"].contains(&key.as_str()));
        // An empty list means that any kind of geometry may occur.
        about.insert("geometry_types".to_owned(), json!([]));
        if names.contains(name.as_str()) {
            columns.insert(name.clone(), about.into());
        }
    }
    let mut mended = notes.into_iter().next()?;
    if !mended["primary_column"].as_str().is_some_and(|name| columns.contains_key(name)) {
        mended["primary_column"] = json!(columns.keys().next()?);
    }
    mended["columns"] = columns.into();
    Some(mended)
}
