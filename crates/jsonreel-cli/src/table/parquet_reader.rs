//! Reading Parquet, with types that keep every value.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::types::map_leaves;
use crate::failure::{Failure, Result};

const BATCH_ROWS: usize = 4 << 10;

/// Columns that are not wanted are not decoded.
pub fn open(file: File, is_wanted: impl Fn(&str) -> bool) -> Result<ParquetRecordBatchReader> {
    let mut metadata = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let (stated, footer) = (metadata.schema().clone(), metadata.metadata().clone());
    let leaves = footer.file_metadata().schema_descr();
    let roots = (0..stated.fields().len()).filter(|&root| is_wanted(stated.field(root).name()));
    let projection = ProjectionMask::roots(leaves, roots);

    let mut next_leaf = 0;
    let schema = map_leaves(&stated, |data_type| {
        let leaf = next_leaf;
        next_leaf += 1;
        Ok(match (data_type, leaves.column(leaf).physical_type()) {
            (DataType::Timestamp(TimeUnit::Nanosecond, zone), Type::INT96)
                if projection.leaf_included(leaf) =>
            {
                DataType::Timestamp(int96_unit(&file, &footer, leaf)?, zone.clone())
            }
            // The reader panics on some other dictionaries, such as those of booleans.
            (DataType::Dictionary(_, values), _) if !values.is_string() => values.as_ref().clone(),
            _ => data_type.clone(),
        })
    })?;
    if schema != *stated {
        let options = ArrowReaderOptions::new().with_schema(schema.into());
        metadata = ArrowReaderMetadata::try_new(footer, options)?;
    }
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    Ok(builder.with_projection(projection).with_batch_size(BATCH_ROWS).build()?)
}

/// The unit that holds every value of a column of old-style timestamps, as Spark and Hive write
/// them. The reader's own choice, nanoseconds, wraps around: the year 9999 would come out as 1816.
fn int96_unit(file: &File, footer: &ParquetMetaData, leaf: usize) -> Result<TimeUnit> {
    // Spark has nothing finer, so its files need no look at the values.
    let mut notes = footer.file_metadata().key_value_metadata().into_iter().flatten();
    if notes.any(|note| note.key == "org.apache.spark.version") {
        return Ok(TimeUnit::Microsecond);
    }
    let file = Arc::new(file.try_clone()?);
    let column = footer.file_metadata().schema_descr().column(leaf);
    let (mut is_fine, mut is_far) = (false, false);
    for group in footer.row_groups() {
        let rows = group.num_rows() as usize;
        let pages = SerializedPageReader::new(file.clone(), group.column(leaf), rows, None)?;
        let mut reader = ColumnReaderImpl::<Int96Type>::new(column.clone(), Box::new(pages));
        loop {
            let (mut defined, mut repeated, mut times) = Default::default();
            let (_, _, levels) = reader.read_records(
                BATCH_ROWS,
                Some(&mut defined),
                Some(&mut repeated),
                &mut times,
            )?;
            if levels == 0 {
                break;
            }
            for time in times {
                is_fine |= time.to_nanos() != time.to_micros().wrapping_mul(1000);
                is_far |= time.to_nanos().div_euclid(1000) != time.to_micros();
            }
        }
    }
    match (is_fine, is_far) {
        (false, _) => Ok(TimeUnit::Microsecond),
        (true, false) => Ok(TimeUnit::Nanosecond),
        (true, true) => Err(Failure::bad_data(format!(
            "column {} has both nanoseconds and years outside 1677 to 2262, which no Arrow type holds",
            column.path()
        ))
        .with_hint("leave it out with --columns")),
    }
}
