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
//! | find values by JSONPath, in either | [`Query`], `Filter` | `query` |
//! | read and write Rust types | `from_slice`, `to_vec` and the rest of serde_json's names | `serde` |
//! | write many of them, as NDJSON or one array | `RowWriter`, `AsyncRowWriter` | `serde` |
//! | do that as a `Stream` of `Bytes` | `RowStream` | `serde` and `bytes` |
//! | use every core | [`parallel`] | |
//! | write JSON text | [`mod@write`] | |
//!
//! All the features are on by default.
//!
//! Stage 1 finds the tokens of 64-byte blocks with SIMD. Stage 2, a state machine, checks the
//! grammar and writes a tape of 64-bit words. Every interface reads that tape, so all of them
//! accept the same inputs and report the same faults.

mod appender;
mod document;
mod engine;
pub mod error;
mod mender;
mod options;
pub mod parallel;
mod pointer;
mod position;
mod printable;
mod query;
#[cfg(feature = "serde")]
mod serde;
mod simd;
mod stage1;
mod stage2;
mod stream;
mod tape;
mod threads;
pub mod write;

pub use bumpalo::Bump;

pub use self::document::{Cursor, Document, Elements, Kind, Members, Parser, Value, validate};
pub use self::document::{OwnedDocument, Unparsed};
pub use self::error::{BadLine, Error, ErrorKind, Result};
pub use self::options::{Framing, Options};
pub use self::pointer::Pointer;
pub use self::position::Position;
#[cfg(feature = "query")]
pub use self::query::Filter;
pub use self::query::{Match, Matches, PathStep, Query};
#[cfg(feature = "serde")]
pub use self::serde::{
    de::{
        self, Deserializer, StreamDeserializer, from_reader, from_slice, from_slice_in, from_str,
    },
    rows::*,
    ser::{self, Serializer, to_string, to_string_pretty, to_vec, to_vec_pretty},
    ser::{to_writer, to_writer_pretty},
};
pub use self::simd::kernel::Kernel;
pub use self::stage2::number::Decimal;
#[cfg(feature = "futures-io")]
pub use self::stream::FuturesIo;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use self::stream::{AsyncSource, ByteStream, DocumentStream, Pacer, Stage1Pipeline};
pub use self::stream::{
    Documents, Event, Found, PushParser, Selection, StreamReader, StringPortion,
};

/// Runs the examples of the README and the manual.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../../docs/documents.md")]
    struct Documents;

    #[doc = include_str!("../../../docs/limits.md")]
    struct Limits;

    #[cfg(feature = "serde")]
    #[doc = include_str!("../../../docs/writing.md")]
    struct Writing;

    #[cfg(all(feature = "query", feature = "serde"))]
    #[doc = include_str!("../../../docs/queries.md")]
    struct Queries;

    #[cfg(feature = "serde")]
    #[doc = include_str!("../../../docs/threads.md")]
    struct Threads;

    #[cfg(all(feature = "bytes", feature = "serde", feature = "tokio"))]
    #[doc = include_str!("../../../docs/streams.md")]
    struct Streams;

    #[cfg(all(feature = "serde", feature = "tokio"))]
    #[doc = include_str!("../../../docs/serde.md")]
    struct Serde;

    #[cfg(all(feature = "serde", feature = "tokio"))]
    #[doc = include_str!("../../../README.md")]
    struct Readme;
}
