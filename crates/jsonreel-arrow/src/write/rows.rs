//! Spells rows and what frames them, on any thread.

use arrow_array::RecordBatch;
use jsonreel::Pointer;

use super::nested::Object;
use super::value::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::Framing;

/// About so much text is written at once, while it is still in the cache.
const WRITE_BYTES: usize = 128 << 10;

/// A small batch can make much text, so a job stops at this length.
const LONGEST_JOB: usize = 4 << 20;

#[derive(Clone)]
pub(super) struct Rows {
    pub framing: Framing,
    /// The names of the columns that are not data.
    pub left_out: Vec<String>,
    pub context: Context,
}

impl Rows {
    /// Appends whole rows to `text`, and counts them in `written`. After each, `hand_over` is
    /// given the text if it has enough for a write.
    pub fn write(
        &self,
        batch: &RecordBatch,
        written: &mut u64,
        text: &mut Vec<u8>,
        hand_over: &mut dyn FnMut(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        let columns = columns.filter(|(field, _)| !self.left_out.contains(field.name()));
        let mut object = Object::new(columns, &self.context)?;
        let is_array = self.is_array();
        for row in 0..batch.num_rows() {
            let row_start = text.len();
            if is_array && *written == 0 {
                self.open_array(text)?;
            }
            if is_array {
                text.extend_from_slice(if *written == 0 { b"\n" } else { b",\n" });
            }
            if let Err(error) = object.write(row, text) {
                text.truncate(row_start);
                return Err(error.at_row(*written + 1));
            }
            if !is_array {
                text.push(b'\n');
            }
            *written += 1;
            if text.len() >= WRITE_BYTES {
                hand_over(text)?;
            }
        }
        Ok(())
    }

    /// Appends what comes after so many rows.
    pub fn end(&self, written: u64, text: &mut Vec<u8>) -> Result<()> {
        if self.is_array() {
            if written == 0 {
                self.open_array(text)?;
            }
            text.extend_from_slice(if written == 0 { b"]" } else { b"\n]" });
            text.extend("}".repeat(self.enclosing_keys()?.len()).bytes().chain(*b"\n"));
        }
        Ok(())
    }

    fn is_array(&self) -> bool {
        matches!(self.framing, Framing::Array | Framing::Pointer(_))
    }

    fn enclosing_keys(&self) -> Result<Vec<String>> {
        let Framing::Pointer(pointer) = &self.framing else { return Ok(Vec::new()) };
        Ok(Pointer::parse(pointer)?.segments().to_vec())
    }

    fn open_array(&self, text: &mut Vec<u8>) -> Result<()> {
        for key in self.enclosing_keys()? {
            text.push(b'{');
            jsonreel::write::string(text, &key);
            text.push(b':');
        }
        text.push(b'[');
        Ok(())
    }
}

/// Rows for a thread to spell. It leaves those from a fault on, for the encoder to meet it again.
pub(super) struct Job {
    pub batch: RecordBatch,
    rows_before: u64,
    pub text: Vec<u8>,
    /// How many rows `text` has.
    pub done: usize,
}

impl Job {
    pub fn new(batch: RecordBatch, rows_before: u64, mut text: Vec<u8>) -> Self {
        text.clear();
        Self { batch, rows_before, text, done: 0 }
    }

    pub fn run(mut self, rows: &Rows) -> Self {
        let mut written = self.rows_before;
        _ = rows.write(&self.batch, &mut written, &mut self.text, &mut |text| match text.len() {
            ..LONGEST_JOB => Ok(()),
            _ => Err(Error::new(ErrorKind::Interrupted, "the job is too long")),
        });
        Self { done: (written - self.rows_before) as usize, ..self }
    }
}
