//! Sniffing and decoding any blocking reader, on the calling thread.

use std::fmt;
use std::io::{self, Chain, Cursor, Read};
use std::str::FromStr;
use std::task::Poll;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use crate::error::{Error, Result};
use crate::read::builders::{ClockChanges, TableBuilder};
use crate::read::scanner::{Plan, Rules, Scanner, Sniffer, check_len};
use crate::schema::{Choices, Format, Inference};

/// A reader that starts again with the bytes that [`sniff`] took from it.
pub type Rewound<R> = Chain<Cursor<Vec<u8>>, R>;

/// Infers a format from the first rows, and gives the reader back with all its bytes.
///
/// ```
/// use jsonreel_arrow::{Sample, decode, sniff};
///
/// let (format, text) = sniff(&b"[{\"id\": 1}, {\"id\": 2}]"[..], Sample::default())?;
/// for batch in decode(text, &format) {
///     assert_eq!(batch?.num_rows(), 2);
/// }
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
///
/// # Errors
///
/// When the sample has bad syntax or a row that is not an object, and as [`Inference::format`].
pub fn sniff<R: Read>(mut reader: R, sample: Sample) -> Result<(Format, Rewound<R>)> {
    let mut sniffing = Sniffing::new(sample);
    loop {
        if let Poll::Ready(sniffed) = sniffing.poll(|buffer| Poll::Ready(reader.read(buffer))) {
            return sniffed.map(|(format, taken)| (format, Cursor::new(taken).chain(reader)));
        }
    }
}

/// The state of [`sniff`], which its async twin shares.
pub(crate) struct Sniffing {
    scanner: Scanner<Sniffer>,
    inference: Inference,
    taken: Vec<u8>,
}

impl Sniffing {
    pub fn new(sample: Sample) -> Self {
        let plan = Plan { max_rows: sample.rows(), ..Plan::new(None) };
        let (inference, taken) = Default::default();
        Self { scanner: Scanner::new(plan, Sniffer::new(&Choices::default())), inference, taken }
    }

    pub fn poll(
        &mut self,
        mut read: impl FnMut(&mut [u8]) -> Poll<io::Result<usize>>,
    ) -> Poll<Result<(Format, Vec<u8>)>> {
        let mut read = |buffer: &mut [u8]| {
            let len = check_len(std::task::ready!(read(buffer))?, buffer)?;
            self.taken.extend_from_slice(&buffer[..len]);
            Poll::Ready(Ok(len))
        };
        while let Some(batch) = std::task::ready!(self.scanner.poll_from(&mut read)) {
            let batch = batch.map_err(|fault| self.inference.earliest_fault(fault))?;
            self.inference.merge(batch);
            let layout = self.scanner.findings().layout;
            self.inference
                .check_width()
                .map_err(|error| layout.into_iter().fold(error, Error::with_layout))?;
        }
        let mut format = self.inference.format()?;
        format.notes.extend(self.scanner.findings().note(None));
        Poll::Ready(Ok((format, std::mem::take(&mut self.taken))))
    }
}

/// Reads `reader` as batches of `format`. The reader needs no buffering.
///
/// A reader cannot be read twice, so [drift](crate::ErrorKind::Drift) is an error here. To widen
/// the format instead, or to use every core, see [`Source`](crate::Source).
///
/// ```
/// use jsonreel_arrow::{Column, ColumnType, Format, Framing, decode};
///
/// let format = Format::new(Framing::Lines, [Column::new("id", ColumnType::UInt8)])?;
/// let mut batches = decode(&b"{\"id\": 1}\n{\"id\": 256}\n"[..], &format);
/// assert_eq!(batches.next_batch()?.unwrap().num_rows(), 1);
/// assert_eq!(batches.next_batch().unwrap_err().line(), Some(2));
/// # Ok::<(), jsonreel_arrow::Error>(())
/// ```
pub fn decode<R: Read>(reader: R, format: &Format) -> Reader<R> {
    let (scanner, schema) = decoder(format);
    Reader { reader, scanner, schema }
}

pub(crate) fn decoder(format: &Format) -> (Scanner<TableBuilder>, SchemaRef) {
    let builder = TableBuilder::new(format, ClockChanges::Refuse);
    let schema = builder.schema();
    let (rules, is_lenient) = (Rules::of(format), format.choices.is_lenient);
    let plan = Plan { rules, is_lenient, ..Plan::new(format.choices.framing.clone()) };
    (Scanner::new(plan, builder), schema)
}

/// The batches of one reader; see [`decode`].
///
/// The rows before a fault are delivered, then the error, then the end.
pub struct Reader<R> {
    reader: R,
    scanner: Scanner<TableBuilder>,
    schema: SchemaRef,
}

impl<R: Read> Reader<R> {
    /// Sets about how much text a batch covers. The default is 1 MiB.
    #[must_use]
    pub fn batch_bytes(mut self, bytes: usize) -> Self {
        self.scanner.set_batch_bytes(bytes);
        self
    }

    /// The next batch, or `None` at the end.
    ///
    /// # Errors
    ///
    /// At the earliest fault in the input, or when reading fails.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        self.scanner.next_from(&mut self.reader).transpose()
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("schema", &self.schema).finish_non_exhaustive()
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(Into::into).transpose()
    }
}

impl<R: Read> RecordBatchReader for Reader<R> {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// How many rows to sniff. It parses from `all` or a positive number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    /// The first so many, and at least one. The default is 16,384.
    Rows(u64),
    /// Every row. A pipe is then held in memory until it has been read.
    All,
}

impl Sample {
    pub(crate) fn rows(self) -> u64 {
        match self {
            Self::Rows(rows) => rows.max(1),
            Self::All => u64::MAX,
        }
    }
}

impl Default for Sample {
    fn default() -> Self {
        Self::Rows(16_384)
    }
}

impl FromStr for Sample {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(rows @ 1..) => Ok(Self::Rows(rows)),
            _ if text == "all" => Ok(Self::All),
            _ => Err(Error::format(format!("\"{text}\" is not a sample size"))
                .with_hint("use a positive number of rows, or all")),
        }
    }
}
