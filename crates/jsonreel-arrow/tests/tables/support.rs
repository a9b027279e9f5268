use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use jsonreel_arrow::{
    Batches, Column, ColumnType, Error, Format, Framing, Input, Result, Sample, Source, Table,
    encode,
};

pub fn file(text: impl AsRef<[u8]>) -> Source {
    Source::new(Input::bytes(text.as_ref().to_vec()))
}

pub fn pipe(text: impl AsRef<[u8]>) -> Source {
    Source::new(Input::pipe(Cursor::new(text.as_ref().to_vec())))
}

pub fn ty(text: &str) -> ColumnType {
    text.parse().unwrap()
}

/// A stated format of lines, from text such as `a: int64, b: string`.
pub fn stated(columns: &str) -> Format {
    let ColumnType::Struct(columns) = ty(&format!("struct<{columns}>")) else { unreachable!() };
    Format::new(Framing::Lines, columns).unwrap()
}

/// The inverse of [`stated`].
pub fn types(format: &Format) -> String {
    let column = |c: &Column| format!("{}: {}", c.name(), c.column_type());
    format.columns().iter().map(column).collect::<Vec<_>>().join(", ")
}

/// Reads the whole table, and has Arrow validate every batch.
pub fn read(source: Source) -> Table {
    let table = source.read_table().unwrap();
    for batch in &table.batches {
        assert_eq!(batch.schema(), table.schema());
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
    }
    table
}

pub fn fault(source: Source) -> Error {
    source.read_table().unwrap_err()
}

pub fn place(error: &Error) -> (u64, u64, u64) {
    (error.line().unwrap(), error.column().unwrap(), error.offset().unwrap())
}

pub fn joined(table: &Table) -> RecordBatch {
    arrow_select::concat::concat_batches(&table.schema(), &table.batches).unwrap()
}

pub fn write(format: &Format, batches: &[RecordBatch]) -> Result<String> {
    let mut encoder = encode(Vec::new(), format);
    batches.iter().try_for_each(|batch| encoder.write(batch))?;
    Ok(String::from_utf8(encoder.finish()?).unwrap())
}

/// The table as NDJSON.
pub fn lines(table: &Table) -> String {
    write(&table.format.clone().with_framing(Framing::Lines), &table.batches).unwrap()
}

/// Every batch, and the text of the error that ended them.
pub fn drain(batches: Result<Batches>) -> (Vec<RecordBatch>, Option<String>) {
    let mut delivered = Vec::new();
    let ended = batches.and_then(|mut batches| {
        while let Some(batch) = batches.next_batch()? {
            delivered.push(batch);
        }
        Ok(())
    });
    (delivered, ended.err().map(|error| error.to_string()))
}

pub type Rejects = Arc<Mutex<Vec<Error>>>;

pub fn skipping(source: Source) -> (Source, Rejects) {
    let rejects = Rejects::default();
    let list = rejects.clone();
    let report = move |error| {
        list.lock().unwrap().push(error);
        Ok(())
    };
    (source.skip_bad_lines(report), rejects)
}

/// Gives at most so many bytes in each read.
pub struct Trickle<R>(pub R, pub usize);

impl<R: Read> Read for Trickle<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

pub fn numbered_rows(count: usize) -> String {
    (0..count).map(|n| format!("{{\"n\":{n}}}\n")).collect()
}

/// The table as NDJSON without its nulls, or the error. It must be the same from any sample, with
/// any size of batch and on any number of threads.
pub fn outcome(source: impl Fn() -> Source) -> Result<String, String> {
    let outcome = |source: Source| {
        let table = source.read_table().map_err(|error| error.to_string())?;
        let format = table.format.clone().with_framing(Framing::Lines);
        let mut encoder = encode(Vec::new(), &format).omit_nulls(true);
        table.batches.iter().for_each(|batch| encoder.write(batch).unwrap());
        Ok((String::from_utf8(encoder.finish().unwrap()).unwrap(), table.format.notes()))
    };
    let expected = outcome(source().threads(1).sample(Sample::All));
    for (threads, batch_bytes, sample) in [(1, 7, 1), (2, 1, 2), (3, 23, 1), (2, 150, 5000)] {
        let source = source().threads(threads).batch_bytes(batch_bytes);
        let found = outcome(source.sample(Sample::Rows(sample)));
        assert_eq!(found, expected, "{threads} threads, batches of {batch_bytes}");
    }
    expected.map(|(text, _)| text)
}

/// Rows written with single quotes and spaces between them, as NDJSON.
pub fn rows(text: &str) -> Result<String, String> {
    Ok(text.split_whitespace().map(|row| json(row) + "\n").collect())
}

pub fn json(text: &str) -> String {
    text.replace('\'', "\"")
}
