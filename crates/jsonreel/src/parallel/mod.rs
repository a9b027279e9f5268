//! One input on several threads, with the results and errors of one thread.
//!
//! | To | Call |
//! |---|---|
//! | parse a document in memory | [`Document::parse_with`](crate::Document::parse_with), with [`Options::threads`](crate::Options::threads) |
//! | map or fold lines, values or elements | [`Records`] |
//! | check, minify or indent a source of any shape | [`validate`], [`format`](fn@format) |
//! | map anything else in order | [`Pool`] |
//!
//! The input is cut into pieces of one length. A thread parses a piece from its first comma or line
//! feed, guessing what surrounds it. Then, in turn, one ordinary parser reads up to that place. If
//! it stands where the guess assumed, it skips what the thread has parsed, and if not, it reads
//! on. So a wrong guess costs time and changes nothing, and that parser finds every fault.
//!
//! That parser also reads what crosses from one piece to the next, so records or strings as long as
//! a piece gain little. After several wrong guesses, more and more input is read without one.
//!
//! A source is read a piece at a time. If a read fails with
//! [`Interrupted`](std::io::ErrorKind::Interrupted), all that has arrived is delivered before the
//! next, which is how a live source can say that it is about to wait.

mod fold;
mod pieces;
mod records;
mod supply;
mod text;

pub use crate::threads::pool::{Mapped, Pool};
pub use crate::threads::stopwatch::take_time_in_order;
pub use fold::Fold;
pub use records::{Folds, Records, Results};
pub use supply::{SharedFile, Stretch, Supply};
pub use text::{format, validate};
