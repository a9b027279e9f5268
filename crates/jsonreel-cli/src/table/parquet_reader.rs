//! Reading Parquet, with types that keep every value, in batches of a bounded size.

use std::io::{BufReader, Read};
use std::iter::from_fn;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_cast::base64::{BASE64_STANDARD, Engine};
use arrow_ipc::convert::try_schema_from_flatbuffer_bytes;
use arrow_schema::{DataType, Fields, IntervalUnit, Schema, TimeUnit};
use bytes::Bytes;
use jsonreel::parallel::Pool;
use jsonreel_io::{FileReader, StoredFile};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{self, FixedLenByteArrayType, Int32Type, Int64Type, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FooterTail, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::Type;
use serde_json::Value;

use super::ipc_reader::guarded;
use super::types::{cannot_carry, map_leaves};
use super::{Contents, ipc_reader, metadata};
use crate::failure::Result;

const BATCH_ROWS: u64 = 4 << 10;
/// A batch of rows of the average size stays below this.
const BATCH_BYTES: u64 = 16 << 20;
/// A batch stays below this even if every value is the longest of its dictionary.
const MOST_BATCH_BYTES: u64 = 256 << 20;
/// In a row group of over a gigabyte the long values may lie together, so its batches are short.
const HUGE_GROUP_BYTES: u64 = 1 << 30;
const HUGE_GROUP_BATCH_ROWS: u64 = 64;

/// The columns are decoded side by side, in up to this many shares.
const MOST_SHARES: usize = 16;

/// From these on, Spark's old calendar agrees with today's: 1582-10-15, and 1900 in any zone.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
const FIRST_STANDARD_SECOND: i64 = -2_208_988_800;

const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

/// Columns that are not wanted are neither decoded nor refused.
pub fn open(
    file: &StoredFile,
    is_wanted: &dyn Fn(&str) -> bool,
    limit: usize,
    threads: usize,
) -> Result<Contents> {
    let stored = Stored(file.clone());
    let tail = stored.get_bytes(stored.len().saturating_sub(FOOTER_SIZE as u64), FOOTER_SIZE)?;
    FooterTail::try_from(&tail[..]).map_err(|_| ipc_reader::lacks_end())?;
    let footer = Arc::new(ParquetMetaDataReader::new().parse_and_finish(&stored)?);
    let file = ParquetFile { stored, footer };
    let arrow_note =
        file.note(ARROW_SCHEMA_META_KEY).and_then(|text| BASE64_STANDARD.decode(text).ok());
    let message = arrow_note.as_ref().and_then(|note| note.get(8..)).unwrap_or_default();
    ipc_reader::check_schema_message(message)?;

    let mut metadata =
        ArrowReaderMetadata::try_new(file.footer.clone(), ArrowReaderOptions::new())?;
    let stated = metadata.schema().clone();
    let roots = (0..stated.fields().len()).filter(|&root| is_wanted(stated.field(root).name()));
    let roots: Vec<_> = roots.collect();
    let mask = |roots: &[usize]| ProjectionMask::roots(metadata.parquet_schema(), roots.to_vec());
    let projection = mask(&roots);
    let mut shares: Vec<_> =
        roots.chunks(roots.len().div_ceil(MOST_SHARES).max(1)).map(mask).collect();
    // With no column there are still rows.
    shares.resize(shares.len().max(1), projection.clone());
    let original = try_schema_from_flatbuffer_bytes(message).ok();
    let mut schema = file.exact_schema(&stated, original.as_ref(), &projection)?;
    if schema != *stated {
        let options = ArrowReaderOptions::new().with_schema(schema.clone().into());
        metadata = ArrowReaderMetadata::try_new(file.footer.clone(), options)?;
    }
    metadata::mark_geometries(&mut schema);

    let rows = file.footer.row_groups().iter().map(|group| group.num_rows() as usize).sum();
    let mut groups = 0..file.footer.num_row_groups();
    let (mut decoders, mut place) = (Decoders::new(threads), 0);
    let mut next = move || loop {
        if let Some(batch) = decoders.next_batch(shares.len())? {
            return Ok(Some((batch, place)));
        }
        let Some(number) = groups.next() else { return Ok(None) };
        let group = file.footer.row_group(number);
        place = group.columns().first().map_or(0, |chunk| chunk.byte_range().0);
        let batch_rows = file.batch_rows(group, &projection)?.min(limit).max(1);
        for share in &shares {
            let (stored, metadata) = (file.stored.clone(), metadata.clone());
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(stored, metadata)
                .with_row_groups(vec![number])
                .with_projection(share.clone())
                .with_batch_size(batch_rows);
            decoders.0.push(reader.build()?);
        }
    };
    Ok(Contents {
        schema,
        rows: Some(rows),
        batches: Box::new(from_fn(move || next().transpose())),
    })
}

/// The readers of a row group's shares, each of which decodes one batch ahead.
struct Decoders(Pool<'static, ParquetRecordBatchReader, Decoded>);

type Decoded = Result<Option<(RecordBatch, ParquetRecordBatchReader)>>;

impl Decoders {
    fn new(threads: usize) -> Self {
        Self(Pool::new(threads, |mut reader: ParquetRecordBatchReader| {
            guarded(|| Ok(reader.next().transpose()?.map(|batch| (batch, reader))))
        }))
    }

    fn next_batch(&mut self, shares: usize) -> Result<Option<RecordBatch>> {
        let mut parts = Vec::new();
        for _ in 0..shares {
            if let Some((part, reader)) = self.0.pop().transpose()?.flatten() {
                self.0.push(reader);
                parts.push(part);
            }
        }
        let Some(rows) = parts.first().map(RecordBatch::num_rows) else { return Ok(None) };
        if parts.len() < shares {
            return Err(ipc_reader::damaged());
        }
        let fields = parts.iter().flat_map(|part| part.schema_ref().fields().iter().cloned());
        let schema = Arc::new(Schema::new(Fields::from_iter(fields)));
        let columns = parts.iter().flat_map(RecordBatch::columns).cloned().collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(Some(RecordBatch::try_new_with_options(schema, columns, &options)?))
    }
}

struct ParquetFile {
    stored: Stored,
    footer: Arc<ParquetMetaData>,
}

impl ParquetFile {
    fn note(&self, key: &str) -> Option<&str> {
        let notes = self.footer.file_metadata().key_value_metadata()?;
        Some(notes.iter().find(|note| note.key == key)?.value.as_deref().unwrap_or_default())
    }

    fn is_from_spark(&self) -> bool {
        self.note("org.apache.spark.version").or(self.note(SPARK_SCHEMA)).is_some()
    }

    /// Mends the types in which the Parquet library would change values. `original` is the schema
    /// that the file was written from.
    fn exact_schema(
        &self,
        stated: &Schema,
        original: Option<&Schema>,
        projection: &ProjectionMask,
    ) -> Result<Schema> {
        let spark = metadata::note(stated, SPARK_SCHEMA).unwrap_or_default();
        let roots = self.footer.file_metadata().schema().get_fields();
        let (mut fields, mut leaves) = (Vec::new(), 0..);
        for (number, (column, root)) in stated.fields().iter().zip(roots).enumerate() {
            let mut spark_types = spark_leaves(&spark["fields"][number]).into_iter();
            let mut zones = Vec::new();
            if let Some(original) = original.and_then(|schema| schema.fields().get(number)) {
                map_leaves(original, &mut |leaf| {
                    zones.push(match leaf.data_type() {
                        DataType::Timestamp(_, zone) => zone.clone(),
                        _ => None,
                    });
                    Ok(DataType::Null)
                })?;
            }
            let (mut zones, unknown) = (zones.into_iter(), self.unknown_type(root));
            fields.push(map_leaves(column, &mut |field| {
                let (leaf, zone) = (leaves.next().unwrap_or_default(), zones.next().flatten());
                let spark_type = spark_types.next().unwrap_or_default();
                match (field.data_type(), unknown) {
                    (other, _) if !projection.leaf_included(leaf) => Ok(other.clone()),
                    (_, Some(found)) => Err(cannot_carry(column.name(), found)),
                    // The library forgets the zone of a column whose unit was changed in writing.
                    (DataType::Timestamp(unit, _), _) if zone.is_some() => {
                        self.exact_type(leaf, &DataType::Timestamp(*unit, zone), spark_type)
                    }
                    (other, _) => self.exact_type(leaf, other, spark_type),
                }
            })?);
        }
        Ok(Schema::new_with_metadata(Fields::from(fields), stated.metadata().clone()))
    }

    /// What a column holds, if that is a type which Arrow would take for its storage.
    fn unknown_type(&self, node: &Type) -> Option<&'static str> {
        // Other writers mark plain times as being in UTC.
        let writer = self.footer.file_metadata().created_by().unwrap_or_default();
        match node.get_basic_info().logical_type_ref() {
            Some(LogicalType::Variant { .. }) => Some("the type VARIANT"),
            Some(LogicalType::Geometry { .. }) => Some("the type GEOMETRY"),
            Some(LogicalType::Geography { .. }) => Some("the type GEOGRAPHY"),
            Some(LogicalType::Bson) => Some("the type BSON"),
            Some(LogicalType::_Unknown { .. }) => Some("a type that is newer than this program"),
            Some(LogicalType::Time(time))
                if time.is_adjusted_to_u_t_c && writer.starts_with("DuckDB") =>
            {
                Some("times of day with a zone")
            }
            _ if node.is_group() => {
                node.get_fields().iter().find_map(|node| self.unknown_type(node))
            }
            _ => None,
        }
    }

    fn exact_type(&self, leaf: usize, stated: &DataType, spark_type: &str) -> Result<DataType> {
        let column = self.footer.file_metadata().schema_descr().column(leaf);
        let fail = |found| cannot_carry(&column.path().string(), found);
        if self.has_old_calendar(leaf, stated)? {
            return Err(fail("dates before 1582 or times before 1900 in Spark's legacy calendar"));
        }
        Ok(match (stated, column.physical_type()) {
            _ if spark_type == "variant" => return Err(fail("the type VARIANT")),
            (DataType::Int32, _) if spark_type.starts_with("interval") => {
                return Err(fail("Spark's intervals of years and months"));
            }
            (DataType::Int64, _) if spark_type.starts_with("interval") => {
                DataType::Duration(TimeUnit::Microsecond)
            }
            // Spark's are instants, and have nothing finer than microseconds.
            (DataType::Timestamp(..), Physical::INT96) if self.is_from_spark() => {
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            // The library's choice, nanoseconds, wraps around: the year 9999 would be 1816.
            (DataType::Timestamp(TimeUnit::Nanosecond, zone), Physical::INT96) => {
                let [is_fine, is_far] = self.any::<Int96Type, 2>(leaf, |time| {
                    let (nanos, micros) = (time.to_nanos(), time.to_micros());
                    [nanos != micros.wrapping_mul(1000), nanos.div_euclid(1000) != micros]
                })?;
                match (is_fine, is_far) {
                    (false, _) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
                    (true, false) => stated.clone(),
                    _ => return Err(fail("both nanoseconds and years outside 1677 to 2262")),
                }
            }
            // The library reads the months, or else the days and milliseconds, each with a sign.
            (DataType::Interval(_), _) => {
                match self.any::<FixedLenByteArrayType, 3>(leaf, |span| {
                    let (months, rest) = span.data().split_at(4);
                    let is_huge = span.data().chunks(4).any(|part| part[3] >= 0x80);
                    [months != [0; 4], rest != [0; 8], is_huge]
                })? {
                    [_, _, true] => return Err(fail("an interval too long for Arrow")),
                    [true, true, _] => {
                        return Err(fail("intervals with both months and days or times"));
                    }
                    [true, false, _] => DataType::Interval(IntervalUnit::YearMonth),
                    [false, true, _] => DataType::Interval(IntervalUnit::DayTime),
                    [false, false, _] => stated.clone(),
                }
            }
            (DataType::Binary, _) if column.converted_type() == ConvertedType::ENUM => {
                DataType::Utf8
            }
            // The reader panics on some other dictionaries, such as those of booleans.
            (DataType::Dictionary(_, values), _) if !values.is_string() => values.as_ref().clone(),
            _ => stated.clone(),
        })
    }

    /// Whether Spark wrote a value that means another day or hour than it does to other readers.
    fn has_old_calendar(&self, leaf: usize, stated: &DataType) -> Result<bool> {
        let physical = self.footer.file_metadata().schema_descr().column(leaf).physical_type();
        let (key, since) = match physical {
            Physical::INT96 => ("org.apache.spark.legacyINT96", [3, 1]),
            _ => ("org.apache.spark.legacyDateTime", [3, 0]),
        };
        let version = self.note("org.apache.spark.version").unwrap_or_default();
        let is_old = version.split('.').map(|part| part.parse().unwrap_or(0)).lt(since);
        if !self.is_from_spark() || !is_old && self.note(key).is_none() {
            return Ok(false);
        }
        let [is_early] = match (stated, physical) {
            (DataType::Date32, _) => {
                self.any::<Int32Type, 1>(leaf, |&day| [day < FIRST_GREGORIAN_DAY])?
            }
            (_, Physical::INT96) => {
                self.any::<Int96Type, 1>(leaf, |time| [time.to_seconds() < FIRST_STANDARD_SECOND])?
            }
            (DataType::Timestamp(unit, Some(_)), Physical::INT64) => {
                let per_second = if *unit == TimeUnit::Millisecond { 1_000 } else { 1_000_000 };
                self.any::<Int64Type, 1>(leaf, |&time| [time < FIRST_STANDARD_SECOND * per_second])?
            }
            _ => [false],
        };
        Ok(is_early)
    }

    /// For each of some tests, whether any value of a column passes it.
    fn any<T: data_type::DataType, const N: usize>(
        &self,
        leaf: usize,
        tests: impl Fn(&T::T) -> [bool; N],
    ) -> Result<[bool; N]> {
        let mut passed = [false; N];
        for group in self.footer.row_groups() {
            let pages = Box::new(self.pages(group, leaf)?);
            let mut reader =
                ColumnReaderImpl::<T>::new(group.column(leaf).column_descr_ptr(), pages);
            loop {
                let (mut defined, mut repeated, mut values) = Default::default();
                let rows = BATCH_ROWS as usize;
                if reader
                    .read_records(rows, Some(&mut defined), Some(&mut repeated), &mut values)?
                    .2
                    == 0
                {
                    break;
                }
                for results in values.iter().map(&tests) {
                    passed = std::array::from_fn(|test| passed[test] || results[test]);
                }
            }
        }
        Ok(passed)
    }

    fn pages(&self, group: &RowGroupMetaData, leaf: usize) -> Result<SerializedPageReader<Stored>> {
        let rows = group.num_rows() as usize;
        Ok(SerializedPageReader::new(self.stored.clone().into(), group.column(leaf), rows, None)?)
    }

    /// How many rows of a group to decode at a time.
    fn batch_rows(&self, group: &RowGroupMetaData, projection: &ProjectionMask) -> Result<usize> {
        let (mut likely, mut most) = (0, 0);
        for leaf in (0..group.num_columns()).filter(|&leaf| projection.leaf_included(leaf)) {
            let chunk = group.column(leaf);
            let (values, text) =
                (chunk.num_values() as u64, chunk.unencoded_byte_array_data_bytes());
            let width = chunk.column_descr().type_length().max(8) as u64;
            likely += values * width + text.unwrap_or(chunk.uncompressed_size()) as u64;
            if text.is_none() && chunk.column_type() == Physical::BYTE_ARRAY {
                most += values * self.longest_in_dictionary(group, leaf)?;
            }
        }
        let rows_in = |budget: u64, bytes: u64| budget * group.num_rows() as u64 / bytes.max(1);
        let cap = if likely > HUGE_GROUP_BYTES { HUGE_GROUP_BATCH_ROWS } else { BATCH_ROWS };
        Ok(cap.min(rows_in(BATCH_BYTES, likely)).min(rows_in(MOST_BATCH_BYTES, most)) as usize)
    }

    fn longest_in_dictionary(&self, group: &RowGroupMetaData, leaf: usize) -> Result<u64> {
        let mut pages = self.pages(group, leaf)?;
        if !pages.peek_next_page()?.is_some_and(|page| page.is_dict) {
            return Ok(0);
        }
        let Some(Page::DictionaryPage { buf, .. }) = pages.get_next_page()? else { return Ok(0) };
        let (mut rest, mut longest) = (&buf[..], 0);
        while let Some((len, text)) = rest.split_first_chunk() {
            let len = u32::from_le_bytes(*len);
            (rest, longest) = (text.get(len as usize..).unwrap_or_default(), longest.max(len));
        }
        Ok(longest.into())
    }
}

/// The names of the plain types in a type of Spark's, in the order of Parquet's columns.
fn spark_leaves(spark_type: &Value) -> Vec<&str> {
    const INNER: [&str; 6] = ["type", "fields", "elementType", "keyType", "valueType", "sqlType"];
    match spark_type {
        Value::String(name) if ["struct", "array", "map", "udt"].contains(&name.as_str()) => vec![],
        Value::String(name) => vec![name],
        Value::Array(fields) => fields.iter().flat_map(spark_leaves).collect(),
        Value::Object(parts) => {
            INNER.iter().filter_map(|&key| parts.get(key)).flat_map(spark_leaves).collect()
        }
        _ => vec![],
    }
}

/// An opened file, as the Parquet library reads it.
#[derive(Clone)]
struct Stored(StoredFile);

impl Length for Stored {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Stored {
    type T = BufReader<FileReader>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.0.reader(start)?))
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        if len as u64 > self.len().saturating_sub(start) {
            return Err(ParquetError::EOF("the file is damaged or cut short".into()));
        }
        let mut bytes = vec![0; len];
        self.0.reader(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
