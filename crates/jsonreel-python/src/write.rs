//! Writes any Arrow stream as JSON, through a Python function.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use flate2::Compression;
use flate2::write::GzEncoder;
use jsonreel_arrow::{Format, encode};
use pyo3::prelude::*;

use crate::capsule::ImportedStream;
use crate::error::{OrRaise, call_back};
use crate::scan::Scan;

type NextBatch = Box<dyn FnMut(Python) -> PyResult<Option<RecordBatch>>>;

/// Hands the text of `data` to `sink(bytes)`, compressed if `suffix` is ".gz", ".zst" or ".zstd".
#[pyfunction]
pub fn write(
    data: &Bound<PyAny>,
    sink: Py<PyAny>,
    rows: &str,
    omit_nulls: bool,
    suffix: &str,
) -> PyResult<()> {
    let py = data.py();
    // A scan is read directly, so that its errors keep their class and position.
    let (schema, mut next): (_, NextBatch) = if let Ok(scan) = data.cast::<Scan>() {
        let mut reading = scan.get().start()?;
        (scan.get().format.schema(), Box::new(move |py| reading.next(py)))
    } else {
        let mut stream = ImportedStream::new(data)?;
        (stream.schema.clone(), Box::new(move |py| py.detach(|| stream.next()).or_raise()))
    };
    let format = Format::from_schema(rows.parse().or_raise()?, &schema).or_raise()?;
    let mut write_rows = |text: &mut (dyn Write + Send)| {
        let mut encoder = encode(text, &format).omit_nulls(omit_nulls);
        while let Some(batch) = next(py)? {
            py.detach(|| encoder.write(&batch)).or_raise()?;
        }
        encoder.finish().map(drop).or_raise()
    };
    let mut sink = Sink(sink);
    match suffix {
        ".gz" => {
            let mut gzip = GzEncoder::new(sink, Compression::default());
            write_rows(&mut gzip)?;
            gzip.finish().map(drop).or_raise()
        }
        ".zst" | ".zstd" => {
            let mut zstd = zstd::Encoder::new(sink, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            zstd.include_checksum(true)?;
            write_rows(&mut zstd)?;
            zstd.finish().map(drop).or_raise()
        }
        _ => write_rows(&mut sink),
    }
}

struct Sink(Py<PyAny>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        call_back(|py| py.check_signals().and_then(|()| self.0.call1(py, (bytes,))?.extract(py)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
