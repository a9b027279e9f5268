//! Reading Arrow IPC files and streams.

use std::cell::Cell;
use std::io::{BufReader, Read, Seek};
use std::iter::from_fn;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::{Block, root_as_footer, root_as_message};
use jsonreel_io::StoredFile;

use super::Contents;
use crate::failure::{Failure, Result};

/// The length of the footer, and the signature.
const TRAILER_BYTES: usize = 10;

pub fn open_file(file: &StoredFile) -> Result<Contents> {
    // The reader allocates what a length says before it looks whether the file has that much.
    let end = file.size().checked_sub(TRAILER_BYTES as u64).ok_or_else(damaged)?;
    let mut trailer = [0; TRAILER_BYTES];
    file.reader(end)?.read_exact(&mut trailer)?;
    let len = read_footer_length(trailer).map_err(|_| lacks_end())?;
    let start = end.checked_sub(len as u64).ok_or_else(damaged)?;
    let mut footer = vec![0; len];
    file.reader(start)?.read_exact(&mut footer)?;
    let footer = root_as_footer(&footer).map_err(|_| damaged())?;
    let is_inside = |block: &Block| {
        let parts = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        parts.iter().map(|&part| u128::from(part.cast_unsigned())).sum::<u128>() <= start.into()
    };
    if !footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten().all(is_inside) {
        return Err(damaged());
    }
    footer.schema().map_or(Ok(()), check_integers)?;
    Ok(contents(FileReader::try_new_buffered(file.reader(0)?, None)?, FileReader::get_mut))
}

pub fn open_stream(file: &StoredFile) -> Result<Contents> {
    let (mut prefix, mut message) = ([0; 8], Vec::new());
    let mut reader = file.reader(0)?;
    reader.read_exact(&mut prefix)?;
    reader.take(u64::from_le_bytes(prefix) >> 32).read_to_end(&mut message)?;
    check_schema_message(&message)?;
    Ok(contents(StreamReader::try_new_buffered(file.reader(0)?, None)?, StreamReader::get_mut))
}

/// For an Arrow or Parquet file that starts with its signature, and does not end with it.
pub fn lacks_end() -> Failure {
    Failure::bad_data("the file has no footer: it was cut short, or is still being written")
}

pub fn damaged() -> Failure {
    Failure::bad_data("the file is damaged")
}

/// The readers of Arrow and Parquet panic on some damaged files, which is the file's fault.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(damaged()))
}

/// Refuses by name a column that the Arrow library would refuse without one.
pub fn check_schema_message(message: &[u8]) -> Result<()> {
    let schema = root_as_message(message).ok().and_then(|message| message.header_as_schema());
    schema.map_or(Ok(()), check_integers)
}

/// Polars writes integers of 128 bits, which Arrow does not have.
fn check_integers(schema: arrow_ipc::Schema) -> Result<()> {
    fn is_wide(field: &arrow_ipc::Field) -> bool {
        field.type_as_int().is_some_and(|integer| integer.bitWidth() > 64)
            || field.children().into_iter().flatten().any(|child| is_wide(&child))
    }
    let Some(field) = schema.fields().into_iter().flatten().find(is_wide) else { return Ok(()) };
    let name = field.name().unwrap_or_default();
    Err(Failure::bad_data(format!("column \"{name}\" has integers of more than 64 bits"))
        .with_hint("write it as a decimal or a string"))
}

fn contents<R: RecordBatchReader + 'static>(
    mut reader: R,
    file_of: fn(&mut R) -> &mut BufReader<jsonreel_io::FileReader>,
) -> Contents {
    let schema = reader.schema().as_ref().clone();
    let mut next = move || match reader.next() {
        Some(batch) => Ok(Some((batch?, file_of(&mut reader).stream_position()?))),
        None => Ok(None),
    };
    Contents { schema, rows: None, batches: Box::new(from_fn(move || next().transpose())) }
}
