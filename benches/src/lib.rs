//! What jsonreel's benchmarks share: inputs, timing, checked answers, tables and simdjson.

pub mod contender;
pub mod corpus;
pub mod fold;
pub mod machine;
#[cfg(feature = "document-peers")]
pub mod peers;
pub mod race;
pub mod sets;
pub mod shapes;
pub mod simdjson;
#[cfg(feature = "sonic")]
pub mod sonic;
pub mod table;
mod text;
pub mod timing;

pub use text::Text;

/// Whether a parser keeps its memory from one document to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// One parser takes every document.
    Reused,
    /// Each document allocates and frees its own memory, and that is timed.
    OneShot,
}
