//! The values that an input's `key=value` folders give to its rows.

use jsonreel::Document;

use crate::error::{Error, Remedy, excerpt, quoted};
use crate::read::scanner::Partition;
use crate::schema::{Column, ColumnType, Format};

pub(super) struct Folder {
    /// The number of its column.
    pub column: usize,
    /// The value, as the kind of JSON that the column reads.
    pub value: Document<'static>,
    /// No row that was sniffed has this key, so one that does is drift.
    pub is_only_source: bool,
}

impl Folder {
    /// The folders that `format` has columns for. Of a key that comes twice, the last counts.
    pub fn all(partition: &Partition, format: &Format) -> Vec<Self> {
        let folder = |(number, column): (usize, &Column)| {
            let (key, text) = partition.iter().rfind(|(key, _)| key == column.name())?;
            let value = folder_value(text.as_deref(), column.column_type())?;
            let is_only_source =
                format.inference.as_ref().is_some_and(|i| i.is_only_in_folders(key));
            Some(Self { column: number, value, is_only_source })
        };
        format.columns().iter().enumerate().filter_map(folder).collect()
    }

    #[cold]
    pub fn does_not_fit(&self, format: &Format) -> Error {
        let column = &format.columns()[self.column];
        let (name, value) = (column.name(), excerpt(self.value.root().source()));
        let column_type = excerpt(&column.column_type().to_string());
        Error::format(format!("column \"{name}\" is {column_type}, but its folder has {value}"))
            .with_hint("declare a type that holds it, such as string")
            .with_remedies(&[Remedy::DeclareType])
            .in_column(name.to_owned())
    }
}

/// The text of a folder, as the kind of JSON that a column of this type reads.
pub(crate) fn folder_value(text: Option<&str>, read_as: &ColumnType) -> Option<Document<'static>> {
    let parse = |json: &str| json.parse().ok();
    let Some(text) = text else { return parse("null") };
    literal(text, read_as).and_then(|literal| parse(&literal)).or_else(|| parse(&quoted(text)))
}

/// What to try without quotes, if the column reads no strings. `month=07` is the number 7.
fn literal(text: &str, column_type: &ColumnType) -> Option<String> {
    if *column_type == ColumnType::Boolean {
        return Some(text.to_ascii_lowercase());
    }
    let padding =
        text.as_bytes().windows(2).take_while(|two| two[0] == b'0' && two[1].is_ascii_digit());
    column_type.data_type().is_numeric().then(|| text[padding.count()..].to_owned())
}
