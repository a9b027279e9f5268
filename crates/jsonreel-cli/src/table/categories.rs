//! Encodes a column of ordered categories as Parquet pages.
//!
//! Readers take the order from the dictionary page, but the Parquet library would list the values
//! there as they first appear, and drop those that do not.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_schema::DataType;
use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::pages::varint;
use super::types::cannot_carry;
use crate::failure::Result;

#[derive(Default)]
pub struct Categories {
    dictionary: Option<ArrayRef>,
    data_pages: Vec<Page>,
}

impl Categories {
    /// Adds a page for a dictionary array of strings.
    pub fn add(&mut self, column: &str, array: &ArrayRef, is_nullable: bool) -> Result<()> {
        let (dictionary, nulls) = (array.as_any_dictionary(), array.logical_nulls());
        let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let values = dictionary.values();
        let mut keys = Vec::new();
        if !values.is_empty() {
            if self.dictionary.get_or_insert_with(|| values.clone()) != values {
                return Err(cannot_carry(column, "ordered categories that differ between batches"));
            }
            let all = dictionary.normalized_keys().into_iter().enumerate();
            keys.extend(all.filter(|&(row, _)| is_valid(row)).map(|(_, key)| key));
        }

        let mut page = Vec::new();
        if is_nullable {
            let mut bitmap = vec![0; array.len().div_ceil(8)];
            (0..array.len())
                .for_each(|row| bitmap[row / 8] |= u8::from(is_valid(row)) << (row % 8));
            let levels = packed_run(bitmap, 1);
            page.extend((levels.len() as u32).to_le_bytes().into_iter().chain(levels));
        }
        let key_bytes = values.len().max(1).ilog2() as usize / 8 + 1;
        let keys = keys.into_iter().flat_map(|key| key.to_le_bytes().into_iter().take(key_bytes));
        page.push(8 * key_bytes as u8);
        page.extend(packed_run(keys.collect(), 8 * key_bytes));
        self.data_pages.push(Page::DataPage {
            buf: page.into(),
            num_values: array.len() as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        });
        Ok(())
    }

    /// The dictionary page, and then the others.
    pub fn into_pages(self) -> Result<Vec<Page>> {
        let texts =
            self.dictionary.map(|values| cast(&values, &DataType::LargeUtf8)).transpose()?;
        let mut page = Vec::new();
        for text in texts.iter().flat_map(|texts| texts.as_string::<i64>()) {
            let text = text.unwrap_or_default();
            page.extend((text.len() as u32).to_le_bytes().into_iter().chain(text.bytes()));
        }
        let dictionary = Page::DictionaryPage {
            buf: page.into(),
            num_values: texts.map_or(0, |texts| texts.len() as u32),
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        Ok([dictionary].into_iter().chain(self.data_pages).collect())
    }
}

/// Numbers of `bits` bits each as one bit-packed run, whose header counts groups of eight.
fn packed_run(mut numbers: Vec<u8>, bits: usize) -> Vec<u8> {
    let groups = numbers.len().div_ceil(bits);
    numbers.resize(groups * bits, 0);
    [varint((groups as u64) << 1 | 1), numbers].concat()
}
