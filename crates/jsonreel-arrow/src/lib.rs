//! JSON and NDJSON to Apache Arrow and back, with no silent loss.
//!
//! A table's [`Format`] is stated, or sniffed from the
//! first rows. **The sample's size changes the speed, never the answer**: when a later row does
//! not fit, the format is widened and the work redone, and where that cannot be done, the error
//! says where and what to do.
//!
//! ```
//! use jsonreel_arrow::{Input, Sample, Source, encode};
//!
//! let text = "{\"id\":1,\"qty\":4}\n{\"id\":2,\"qty\":2.5,\"note\":\"late\"}\n";
//! let table = Source::new(Input::bytes(text)).sample(Sample::Rows(1)).read_table()?;
//!
//! let mut encoder = encode(Vec::new(), &table.format);
//! for batch in &table.batches {
//!     encoder.write(batch)?;
//! }
//! assert!(encoder.finish()?.starts_with(b"{\"id\":1,\"qty\":4.0,\"note\":null}\n"));
//! # Ok::<(), jsonreel_arrow::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read files, compressed or not, on all cores | [`Source`] |
//! | read any `Read` | [`sniff`] and [`decode`] |
//! | read tokio's `AsyncRead` (feature `tokio`) | `sniff_async` and `decode_async` |
//! | spread the work over machines | [`Input::split`] and [`Inference`] |
//! | write | [`encode`] |

mod error;
mod limits;
mod note;
mod read;
mod schema;
mod write;

pub use jsonreel_io::decompress;

pub use self::error::{Error, ErrorKind, Remedy, Result};
pub use self::note::{Layout, Note};
pub use self::read::*;
pub use self::schema::{Column, ColumnType, Format, Framing, Inference, Picker};
pub use self::write::*;

/// Runs the examples of the manual's page on tables.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/tables.md")]
struct TablesPage;
