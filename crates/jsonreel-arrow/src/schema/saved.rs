//! Formats saved as JSON, for people to edit and keep, and inferences, to send between machines.

use std::slice;

use jsonreel::{Cursor, Document, Value};

use super::column::{Column, ColumnType, Origin, change_all, find, has_any};
use super::shape::{Numbers, Object, Shape};
use super::{Format, Framing, Inference, Naming};
use crate::error::{Error, Result, excerpt, quoted};
use crate::limits::MAX_NESTING;

/// Version 2 adds `exact`, `except`, `refuse_nested` and `skip_in`. Version 3 adds the type `null`,
/// the keys of [`SETTINGS`] and the framings that cannot be written, and neither rounds in an exact
/// column nor moves a time, and its other columns take other spellings.
/// The lowest that will do is written.
const LATEST_VERSION: u64 = 3;

/// The keys that say how rows get their columns.
const SETTINGS: [&str; 6] =
    ["key_column", "file_column", "header", "positions", "paths", "lenient"];

impl Format {
    /// The format as versioned JSON, one column on each line.
    ///
    /// A sniffed format is never widened once it is loaded, but it still loses nothing: a key or
    /// value that would have been drift is an error.
    ///
    /// ```
    /// use jsonreel_arrow::{Column, ColumnType, Format, Framing};
    ///
    /// let format = Format::new(Framing::Lines, [Column::new("id", ColumnType::Int64)])?;
    /// assert!(format.to_json().contains(r#"{"name": "id", "type": "int64"}"#));
    /// assert_eq!(Format::from_json(format.to_json())?.columns(), format.columns());
    /// # Ok::<(), jsonreel_arrow::Error>(())
    /// ```
    pub fn to_json(&self) -> String {
        let is_struct = |column: &Column| !column.column_type.fields().is_empty();
        let skips = |column: &Column| match column.origin {
            Origin::Declared => !self.refuses_other_keys,
            origin => origin == Origin::Skipping,
        };
        let refuses_other_fields = |column: &Column| is_struct(column) && !skips(column);
        let other_keys = match self.choices.projection {
            _ if self.inference.is_none() && !self.refuses_other_keys => "skip",
            None => "refuse",
            Some(_) if self.columns.iter().any(refuses_other_fields) => "refuse_nested",
            Some(_) => "skip",
        };
        let skip_in = match other_keys {
            "skip" => None,
            _ => save_paths(&self.columns, &|column| is_struct(column) && skips(column)),
        };
        let needs_version_2 = other_keys == "refuse_nested"
            || skip_in.is_some()
            || self.columns.iter().any(|column| is_exact(column, 2));
        let settings = self.save_settings();
        let is_new = !settings.is_empty() || !self.framing.is_writable();
        let version = match is_new || has_any(&self.columns, &needs_version_3) {
            true => 3,
            false if needs_version_2 => 2,
            false => 1,
        };
        format!(
            "{{\n  \"version\": {},\n  \"framing\": {},\n  {settings}\"other_keys\": \"{other_keys}\",\n  \
             {}\"columns\": [\n{}\n  ]\n}}\n",
            version,
            quoted(&self.framing.to_string()),
            skip_in.map(|paths| format!("\"skip_in\": {paths},\n  ")).unwrap_or_default(),
            self.columns
                .iter()
                .map(|column| save_column(column, version))
                .collect::<Vec<_>>()
                .join(",\n"),
        )
    }

    /// Loads what [`to_json`](Self::to_json) saved.
    ///
    /// # Errors
    ///
    /// With the position in `json`, when it is malformed, from a later release, or has a key
    /// that is unknown or repeated.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        load(json.as_ref(), "format", LATEST_VERSION, |root| {
            let keys = ["version", "framing", "other_keys", "skip_in", "columns"];
            check_keys(root, &[&keys[..], &SETTINGS].concat())?;
            let saved_columns = || root.get("columns")?.elements();
            let columns: Vec<Column> = saved_columns()?.map(load_column).collect::<Result<_>>()?;
            let is_legacy = root.get("version")?.as_u64()? < 3;
            let framing = match parse(root.get("framing")?)? {
                // Before version 3, a `*` in a pointer is a key.
                Framing::Query(query) if is_legacy && query.as_str().starts_with('/') => {
                    Framing::Pointer(query.as_str().into())
                }
                framing => framing,
            };
            let mut format = Self::new(framing, columns)?;
            for (column, saved) in format.columns.iter_mut().zip(saved_columns()?) {
                load_exactness(column, saved)?;
            }
            load_paths(&mut format.columns, root.find("skip_in"), Origin::Skipping)?;
            change_all(&mut format.columns, &|column| column.is_legacy = is_legacy);
            format.load_settings(root)?;
            match root.find("other_keys") {
                Some(other_keys) => format.with_other_keys(other_keys),
                None => Ok(format),
            }
        })
    }

    /// A line for each of the [`SETTINGS`] that is set.
    fn save_settings(&self) -> String {
        let Naming { key_column, file_column, has_header, positions } = &self.choices.naming;
        let flag = |is_set: bool| is_set.then(|| "true".to_owned());
        let values = [
            key_column.as_deref().map(quoted),
            file_column.as_deref().map(quoted),
            flag(*has_header),
            positions.as_deref().map(save_texts),
            flag(self.choices.has_paths),
            flag(self.choices.is_lenient),
        ];
        let line =
            |(key, value): (&&str, Option<String>)| Some(format!("\"{key}\": {},\n  ", value?));
        SETTINGS.iter().zip(values).filter_map(line).collect()
    }

    fn load_settings(&mut self, saved: Cursor) -> Result<()> {
        let [key_column, file_column, header, positions, paths, lenient] =
            SETTINGS.map(|key| saved.find(key));
        let text = |saved: Cursor| saved.as_str().map(str::to_owned);
        let flag = |saved: Option<Cursor>| saved.map_or(Ok(false), Cursor::as_bool);
        self.choices.naming = Naming {
            key_column: key_column.map(text).transpose()?,
            file_column: file_column.map(text).transpose()?,
            has_header: flag(header)?,
            positions: positions.map(|names| names.elements()?.map(text).collect()).transpose()?,
        };
        (self.choices.has_paths, self.choices.is_lenient) = (flag(paths)?, flag(lenient)?);
        Ok(())
    }

    fn with_other_keys(mut self, saved: Cursor) -> Result<Self> {
        match saved.as_str()? {
            "skip" => return Ok(self),
            "refuse" => {}
            "refuse_nested" => {
                let names = self.columns.iter().map(|column| column.name().to_owned());
                self.choices.projection = Some(names.collect());
            }
            _ => return Err(unexpected(saved, "\"refuse\", \"refuse_nested\" or \"skip\"")),
        }
        self.refuses_other_keys = true;
        Ok(self)
    }
}

fn needs_version_3(column: &Column) -> bool {
    match column.column_type.innermost() {
        ColumnType::Null => true,
        ColumnType::Float64
        | ColumnType::Date
        | ColumnType::Timestamp(..)
        | ColumnType::TimestampWithoutUnit => !column.is_legacy,
        other => other.has_spellings() && column.takes_spellings(),
    }
}

fn set_origin(column: &mut Column, origin: Origin) {
    change_all(slice::from_mut(column), &|column| column.origin = origin);
}

/// Whether loading the column as a declared one would let it change values.
fn is_exact(column: &Column, version: u64) -> bool {
    let innermost = column.column_type.innermost();
    !column.origin.may_convert()
        && (innermost.converts_if_declared()
            || version >= 3 && innermost.has_spellings()
            || innermost.fields().iter().any(|field| is_exact(field, version)))
}

/// The paths of the outermost of `columns` and their fields that are `listed`.
fn paths(columns: &[Column], listed: &dyn Fn(&Column) -> bool) -> Vec<String> {
    let paths_from = |column: &Column| {
        if listed(column) {
            return vec![column.name().to_owned()];
        }
        let below = paths(column.column_type.fields(), listed);
        below.iter().map(|rest| format!("{}.{rest}", column.name)).collect()
    };
    columns.iter().flat_map(paths_from).collect()
}

/// Those [`paths`] as a JSON array, if there are any.
fn save_paths(columns: &[Column], listed: &dyn Fn(&Column) -> bool) -> Option<String> {
    Some(paths(columns, listed)).filter(|paths| !paths.is_empty()).as_deref().map(save_texts)
}

fn save_texts(texts: &[String]) -> String {
    format!("[{}]", texts.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(", "))
}

fn save_column(column: &Column, version: u64) -> String {
    let (name, ty) = (quoted(&column.name), quoted(&column.column_type.to_string()));
    let mut members = format!("\"name\": {name}, \"type\": {ty}");
    if is_exact(column, version) {
        members += ", \"exact\": true";
        let fields = column.column_type.fields();
        if let Some(except) = save_paths(fields, &|field| field.origin.may_convert()) {
            members += &format!(", \"except\": {except}");
        }
    }
    format!("    {{{members}}}")
}

fn load_column(saved: Cursor) -> Result<Column> {
    check_keys(saved, &["name", "type", "exact", "except"])?;
    Ok(Column::new(saved.get("name")?.as_str()?, parse(saved.get("type")?)?))
}

fn load_exactness(column: &mut Column, saved: Cursor) -> Result<()> {
    if saved.find("exact").map(Cursor::as_bool).transpose()? == Some(true) {
        set_origin(column, Origin::Saved);
    }
    load_paths(column.column_type.fields_mut(), saved.find("except"), Origin::Declared)
}

/// Gives `origin` to each of `columns` and their fields that a saved array of paths names.
fn load_paths(columns: &mut [Column], saved: Option<Cursor>, origin: Origin) -> Result<()> {
    let Some(saved) = saved else { return Ok(()) };
    for path in saved.elements()? {
        let column = find(columns, path.as_str()?)
            .ok_or_else(|| unexpected(path, "the path of a listed column or field"))?;
        set_origin(column, origin);
    }
    Ok(())
}

/// A misspelt key would otherwise be ignored without a word.
fn check_keys(object: Cursor, known: &[&str]) -> Result<()> {
    let mut unused = known.to_vec();
    for (key, value) in object.members()? {
        let Some(index) = unused.iter().position(|&name| name == key) else {
            return Err(Error::format(format!("unknown or repeated key \"{}\"", excerpt(key)))
                .with_hint(format!("the keys here are {}", known.join(", ")))
                .at(value.position()));
        };
        unused.swap_remove(index);
    }
    Ok(())
}

/// Version 2 adds the digits of numbers, the counts of objects, and maps.
const INFERENCE_VERSION: u64 = 2;

impl Inference {
    /// The state as versioned JSON, for programs rather than people.
    ///
    /// A key given twice inside a struct is not recorded: reading the rows refuses it.
    pub fn to_json(&self) -> String {
        let framing = self.framing.as_ref().map_or("null".into(), |f| quoted(&f.to_string()));
        let (rows, shape) = (self.rows, save_object(&self.root));
        format!(
            r#"{{"version":{INFERENCE_VERSION},"rows":{rows},"framing":{framing},"shape":{shape}}}"#
        )
    }

    /// Loads what [`to_json`](Self::to_json) saved.
    ///
    /// # Errors
    ///
    /// When `json` is malformed or from a later release.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        load(json.as_ref(), "inference", INFERENCE_VERSION, |saved| {
            let framing = saved.get("framing")?;
            let root = load_object(saved.get("shape")?, 1)?;
            Ok(Self {
                width_bound: root.width(),
                root,
                rows: saved.get("rows")?.as_u64()?,
                framing: if framing.is_null() { None } else { Some(parse(framing)?) },
            })
        })
    }
}

/// A shape is saved as `null`, `true`, `"string"`, `"mixed"`, a list's `[items, count]`, or an
/// array that starts with its kind.
fn save_shape(shape: &Shape) -> String {
    match shape {
        Shape::Unknown => "null".into(),
        Shape::Boolean => "true".into(),
        Shape::Number(Numbers { flags, whole, scale }) => {
            format!(r#"["number",{flags},{whole},{scale}]"#)
        }
        Shape::String => quoted("string"),
        Shape::Mixed => quoted("mixed"),
        Shape::List(items, count) => format!("[{},{count}]", save_shape(items)),
        Shape::Map(values) => format!(r#"["map",{}]"#, save_shape(values)),
        Shape::Object(object) => save_object(object),
    }
}

fn save_object(object: &Object) -> String {
    let fields = object.in_order().into_iter().map(|(key, field)| {
        let (row, offset) = field.first;
        format!("{}:[{row},{offset},{}]", quoted(key), save_shape(&field.shape))
    });
    let fields = fields.collect::<Vec<_>>().join(",");
    format!(r#"["object",{},{},{{{fields}}}]"#, object.count, object.members)
}

fn load_shape(saved: Cursor, depth: usize) -> Result<Shape> {
    let inner = |at| load_shape(saved.at(at)?, depth + 1).map(Box::new);
    let byte = |at| saved.at(at)?.as_u8();
    Ok(match (saved.value(), saved.at(0).and_then(Cursor::as_str).ok()) {
        (Value::Null, _) => Shape::Unknown,
        (Value::Bool(_), _) => Shape::Boolean,
        (Value::String("string"), _) => Shape::String,
        (Value::String(_), _) => Shape::Mixed,
        // Version 1 has only the flags, so no decimal is known to hold these numbers.
        (Value::I64(_), _) => {
            Shape::Number(Numbers { flags: saved.as_u8()?, whole: u8::MAX, scale: 0 })
        }
        (_, Some("number")) => {
            Shape::Number(Numbers { flags: byte(1)?, whole: byte(2)?, scale: byte(3)? })
        }
        _ if depth >= MAX_NESTING => return Err(unexpected(saved, "less nesting")),
        (Value::Object(_), _) | (_, Some("object")) => {
            Shape::Object(Box::new(load_object(saved, depth + 1)?))
        }
        (_, Some("map")) => Shape::Map(inner(1)?),
        _ => Shape::List(inner(0)?, saved.at(1)?.as_u64()?),
    })
}

fn load_object(saved: Cursor, depth: usize) -> Result<Object> {
    let mut object = Object::default();
    // Version 1 has only the keys and their shapes, in order.
    if let Value::Object(members) = saved.value() {
        for ((key, shape), place) in members.zip(0..) {
            object.entry(&key.into(), (0, place)).merge(load_shape(shape, depth)?);
        }
        return Ok(object);
    }
    (object.count, object.members) = (saved.at(1)?.as_u64()?, saved.at(2)?.as_u64()?);
    for (key, field) in saved.at(3)?.members()? {
        let first = (field.at(0)?.as_u64()?, field.at(1)?.as_u64()?);
        object.entry(&key.into(), first).merge(load_shape(field.at(2)?, depth)?);
    }
    Ok(object)
}

/// Parses a saved `what`, checks its version, and hands its root to `read`.
///
/// Every later release must go on reading each version that was ever written.
fn load<T>(json: &[u8], what: &str, latest: u64, read: impl Fn(Cursor) -> Result<T>) -> Result<T> {
    let checked = || {
        let document = Document::parse(json)?;
        let version = document.root().get("version")?;
        if !(1..=latest).contains(&version.as_u64()?) {
            let expected = format!("a version up to {latest}");
            return Err(unexpected(version, &expected).with_hint("upgrade jsonreel"));
        }
        read(document.root())
    };
    checked().map_err(|error: Error| error.in_saved(what))
}

fn parse<T: std::str::FromStr<Err = Error>>(text: Cursor) -> Result<T> {
    text.as_str()?.parse().map_err(|error: Error| error.at(text.position()))
}

fn unexpected(found: Cursor, expected: &str) -> Error {
    Error::format(format!("expected {expected}, found {}", excerpt(found.source())))
        .at(found.position())
}
