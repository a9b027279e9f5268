//! Formats saved as JSON, for people to edit and keep.

use jsonreel::Cursor;

use super::Format;
use crate::column::Column;
use crate::error::{Error, Result};
use crate::quoting::{excerpt, quoted};
use crate::saved::{VERSION, load, parse, unexpected};

impl Format {
    /// The format as versioned JSON, one column on each line.
    ///
    /// A sniffed format is saved with `"other_keys": "refuse"`, so that it still never skips a
    /// key. When it is loaded, its types count as declared, and it is never widened.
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
        let lists_every_key = self.inference.is_some() || self.refuses_other_keys;
        let refuses = lists_every_key && self.choices.projection.is_none();
        let line = |column: &Column| {
            let (name, ty) = (quoted(&column.name), quoted(&column.column_type.to_string()));
            format!("    {{\"name\": {name}, \"type\": {ty}}}")
        };
        format!(
            "{{\n  \"version\": {VERSION},\n  \"framing\": {},\n  \"other_keys\": \"{}\",\n  \
             \"columns\": [\n{}\n  ]\n}}\n",
            quoted(&self.framing.to_string()),
            if refuses { "refuse" } else { "skip" },
            self.columns.iter().map(line).collect::<Vec<_>>().join(",\n"),
        )
    }

    /// Loads what [`to_json`](Self::to_json) saved.
    ///
    /// # Errors
    ///
    /// With the position in `json`, when it is malformed, from a later release, or has a key
    /// that is unknown or repeated.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        load(json.as_ref(), "format", |root| {
            check_keys(root, &["version", "framing", "other_keys", "columns"])?;
            let columns = root.get("columns")?.elements()?.map(|column| {
                check_keys(column, &["name", "type"])?;
                Ok(Column::new(column.get("name")?.as_str()?, parse(column.get("type")?)?))
            });
            let columns: Vec<Column> = columns.collect::<Result<_>>()?;
            let mut format = Self::new(parse(root.get("framing")?)?, columns)?;
            if let Some(other_keys) = root.find("other_keys") {
                format.refuses_other_keys = match other_keys.as_str()? {
                    "refuse" => true,
                    "skip" => false,
                    _ => return Err(unexpected(other_keys, "\"refuse\" or \"skip\"")),
                };
            }
            Ok(format)
        })
    }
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
