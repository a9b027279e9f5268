//! What reading and writing through serde share.

mod depth;
mod error;

pub(crate) use depth::DepthGuard;
pub(crate) use error::PathStep;

/// The name under which serde_json's `RawValue` passes its text through serde.
pub(crate) const RAW_VALUE: &str = "$serde_json::private::RawValue";
/// The same for its `Number`, if any crate of a program turns on `arbitrary_precision`.
pub(crate) const RAW_NUMBER: &str = "$serde_json::private::Number";
