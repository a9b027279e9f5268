//! Streams: the engine over input that arrives in pieces, in constant memory.
//!
//! - `window` holds the input that is still needed, and its tape.
//! - `producer` runs the engine over the window, and applies framing and limits.
//! - `push`, with `steps`, `skip` and `trail`, walks the tape. It owns all state and does no I/O.
//! - `blocking` and `pipeline` only fill it, which is why dropping a future loses nothing.

mod accessors;
mod blocking;
mod drain;
#[cfg(feature = "serde")]
mod elements;
mod event;
mod limits;
mod lines;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod pipeline;
mod producer;
mod push;
mod skip;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
mod source;
mod steps;
mod trail;
mod window;

pub use blocking::{Documents, StreamReader};
pub(crate) use drain::Drain;
#[cfg(feature = "serde")]
pub(crate) use elements::ElementDrain;
pub use event::Event;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use pipeline::{DocumentStream, Stage1Pipeline};
pub use push::PushParser;
#[cfg(feature = "serde")]
pub(crate) use push::overlong_read;
pub(crate) use push::poll;
#[cfg(any(feature = "tokio", feature = "futures-io"))]
pub use source::AsyncSource;
#[cfg(feature = "futures-io")]
pub use source::FuturesIo;
pub(crate) use steps::Place;

/// Why a step did not finish.
pub(crate) enum Halt {
    /// It has changed nothing that a caller can see, and can be repeated after more input.
    NeedInput,
    Error(crate::Error),
}

/// The outcome of moving a [`PushParser`]. It borrows nothing, so a loop can refill and retry.
pub(crate) type Step<T> = Result<T, Halt>;
