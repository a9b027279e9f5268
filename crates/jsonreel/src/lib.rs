//! A fully validating SIMD JSON engine.
//!
//! ```
//! use jsonreel::Document;
//!
//! let doc = Document::parse(br#"{"city": "Oslo", "temps": [3.5, -1.25]}"#)?;
//! assert_eq!(doc.root().get("city")?.as_str()?, "Oslo");
//! assert_eq!(doc.root().pointer("/temps/1")?.as_f64()?, -1.25);
//! # Ok::<(), jsonreel::Error>(())
//! ```
//!
//! | To | Start at | Feature |
//! |---|---|---|
//! | read a document in memory | [`Document`], [`Cursor`], and [`Parser`] for many | |
//! | read input of any size | [`StreamReader`], or [`PushParser`] without I/O | |
//! | do that asynchronously | `Stage1Pipeline` | `tokio` or `futures-io` |
//! | read and write Rust types | `from_slice`, `to_vec` and the rest of serde_json's names | `serde` |
//! | write JSON text | [`mod@write`] | |
//!
//! All three features are on by default.
//!
//! Stage 1 finds the tokens of 64-byte blocks with SIMD. Stage 2, a state machine, checks the
//! grammar and writes a tape of 64-bit words. Every interface reads that tape, so all of them
//! accept the same inputs and report the same faults.

mod aids;
mod cursor;
#[cfg(feature = "serde")]
pub mod de;
mod document;
mod engine;
pub mod error;
mod kernel;
mod memory;
mod options;
mod parser;
mod pointer;
mod position;
#[cfg(feature = "serde")]
pub mod ser;
#[cfg(feature = "serde")]
mod serde_support;
mod simd;
mod stream;
mod tape;
pub mod write;

pub use bumpalo::Bump;
pub use cursor::{Cursor, Elements, Kind, Members, Value};
#[cfg(feature = "serde")]
pub use de::{Deserializer, StreamDeserializer, from_reader, from_slice, from_slice_in, from_str};
pub use document::Document;
pub use error::{BadLine, Error, ErrorKind, Result};
pub use kernel::Kernel;
pub use options::{Framing, Options};
pub use parser::{Parser, validate};
pub use pointer::Pointer;
pub use position::Position;
#[cfg(feature = "serde")]
pub use ser::{
    Serializer, to_string, to_string_pretty, to_vec, to_vec_pretty, to_writer, to_writer_pretty,
};
#[cfg(feature = "futures-io")]
pub use stream::FuturesIo;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use stream::{AsyncSource, DocumentStream, Stage1Pipeline};
pub use stream::{Documents, Event, PushParser, StreamReader};

/// Runs the examples of the README and the manual.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../../docs/documents.md")]
    struct Documents;

    #[doc = include_str!("../../../docs/writing.md")]
    struct Writing;

    #[cfg(feature = "tokio")]
    #[doc = include_str!("../../../docs/streams.md")]
    struct Streams;

    #[cfg(all(feature = "serde", feature = "tokio"))]
    #[doc = include_str!("../../../docs/serde.md")]
    struct Serde;

    #[cfg(all(feature = "serde", feature = "tokio"))]
    #[doc = include_str!("../../../README.md")]
    struct Readme;
}
