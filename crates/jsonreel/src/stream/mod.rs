//! Streams: the engine over input that arrives a little at a time, in constant memory.
//!
//! - `producer` runs the engine over the tape's window, and applies framing and limits.
//! - `walker` moves along the tape, and `task` does so in the calls that keep nothing.
//! - `long_string` reads a string while it arrives.
//! - `search` follows the queries of a `selection`, and gives threads an `errand` each.
//! - `push`, with `matches`, joins them into a parser that owns all state and does no I/O.
//! - `blocking` and `pipeline` only fill that, which is why dropping a future loses nothing.

mod accessors;
mod blocking;
mod drain;
mod errand;
mod event;
mod lines;
mod long_string;
mod matches;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod pipeline;
mod producer;
mod push;
mod search;
mod selection;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod source;
pub(crate) mod step;
mod task;
mod walker;

pub use blocking::{Documents, StreamReader};
#[cfg(feature = "serde")]
pub(crate) use drain::Drain;
pub(crate) use errand::{Errand, Run};
pub use event::{Event, StringPortion};
pub use matches::Found;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use pipeline::{DocumentStream, Stage1Pipeline};
pub use push::PushParser;
pub(crate) use search::{SMALL, Search};
pub use selection::Selection;
#[cfg(feature = "futures-io")]
pub use source::FuturesIo;
#[cfg(all(feature = "serde", any(feature = "tokio", feature = "futures-io")))]
pub(crate) use source::{AnyError, as_io_error};
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use source::{AsyncSource, ByteStream, Pacer};
pub(crate) use walker::Place;
