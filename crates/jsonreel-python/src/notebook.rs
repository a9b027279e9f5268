//! The first rows of a table as HTML.

use jsonreel::error::printable;
use jsonreel_arrow::{BytesAs, NanAs, Result, Table, cells};

const ROWS: usize = 10;
const COLUMNS: usize = 50;
const CELL_CHARACTERS: usize = 80;

pub fn html(table: &Table) -> Result<String> {
    let (schema, columns) = (table.schema(), table.format.columns());
    let shown = &columns[..columns.len().min(COLUMNS)];
    let names = shown.iter().map(|column| cell("th", column.name()));
    let types = shown.iter().map(|column| cell("td", &column.column_type().to_string()));
    let head = [names.collect(), types.collect()];

    let mut body = Vec::new();
    for batch in &table.batches {
        let (before, count) = (body.len(), batch.num_rows().min(ROWS - body.len()));
        body.resize(before + count, String::new());
        for (field, array) in schema.fields().iter().zip(batch.columns()).take(COLUMNS) {
            let texts = cells(field, &array.slice(0, count), 0, NanAs::String, BytesAs::Hex)?;
            for (row, text) in body[before..].iter_mut().zip(&texts) {
                *row += &text.map_or("<td><i>null</i></td>".into(), |text| cell("td", text));
            }
        }
        if body.len() == ROWS {
            break;
        }
    }
    let rows =
        |rows: &[String]| rows.iter().map(|row| format!("<tr>{row}</tr>")).collect::<String>();
    // The classes keep a notebook from reading dollar signs as mathematics.
    Ok(format!(
        "<table class=\"tex2jax_ignore mathjax_ignore\">\
         <caption>rows: {}, columns: {}</caption><thead>{}</thead><tbody>{}</tbody></table>",
        table.num_rows(),
        columns.len(),
        rows(&head),
        rows(&body),
    ))
}

fn cell(tag: &str, text: &str) -> String {
    let (start, ellipsis) = match text.char_indices().nth(CELL_CHARACTERS) {
        Some((end, _)) => (&text[..end], "…"),
        None => (text, ""),
    };
    let escaped = printable(start).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<{tag}>{escaped}{ellipsis}</{tag}>")
}
