//! Spells the values of one column as separate texts, as CSV and screens show them.

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{Array, LargeStringArray};
use arrow_schema::Field;
use jsonreel::Parser;

use super::nested::Values;
use super::value::{BytesAs, Context, NanAs};
use crate::error::Result;

/// Each value of a column as an [`Encoder`](super::Encoder) writes it, but with no quotes around a
/// whole string, unless the column holds JSON text. What it writes as `null` is null.
///
/// ```
/// use arrow_array::DurationSecondArray;
/// use arrow_schema::{DataType, Field, TimeUnit};
/// use jsonreel_arrow::{BytesAs, NanAs, cells};
///
/// let field = Field::new("wait", DataType::Duration(TimeUnit::Second), true);
/// let waits = DurationSecondArray::from(vec![Some(90), None]);
/// let texts = cells(&field, &waits, 0, NanAs::Error, BytesAs::Text)?;
/// assert_eq!(Vec::from_iter(&texts), [Some("PT90S"), None]);
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
///
/// # Errors
///
/// At a type or a value that JSON cannot hold. The row's number counts `rows_before` too.
pub fn cells(
    field: &Field,
    array: &dyn Array,
    rows_before: u64,
    nan: NanAs,
    bytes: BytesAs,
) -> Result<LargeStringArray> {
    let mut context = Context::default().of_field(field.name());
    (context.nan, context.bytes) = (nan, bytes);
    let mut values = Values::new(field, array, context)?;
    let is_json = field.extension_type_name() == Some("arrow.json");
    let (mut texts, mut json, mut parser) = (LargeStringBuilder::new(), Vec::new(), Parser::new());
    for (slot, row) in (0..array.len()).zip(rows_before + 1..) {
        json.clear();
        values.write(slot, &mut json).map_err(|error| error.at_row(row))?;
        let text = |bytes| str::from_utf8(bytes).expect("JSON is written in UTF-8");
        match json.as_slice() {
            b"null" => texts.append_null(),
            [b'"', bare @ .., _] if !is_json && !bare.contains(&b'\\') => {
                texts.append_value(text(bare))
            }
            [b'"', ..] if !is_json => texts.append_value(parser.parse(&json)?.root().as_str()?),
            other => texts.append_value(text(other)),
        }
    }
    Ok(texts.finish())
}
