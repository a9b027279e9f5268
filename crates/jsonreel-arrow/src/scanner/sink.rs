//! What a scanner hands its rows to.

use jsonreel::{Cursor, Members};

use crate::error::Result;
use crate::framing::Framing;

/// Turns rows into batches of something.
pub(crate) trait Sink {
    type Batch;

    /// Only a sniffer needs lines told apart from concatenated objects, which costs a little.
    const SNIFFS: bool = false;

    /// Adds a row. After an error, the sink can still be used.
    fn add(&mut self, row: Cursor, members: Members) -> Result<()>;

    /// Asked after each row: whether the batch should end early.
    fn is_full(&mut self, row_bytes: u64) -> bool;

    /// Ends the batch. `None` if it has no rows.
    fn take(&mut self, framing: Framing) -> Option<Self::Batch>;
}
