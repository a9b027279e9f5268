//! Writing Rust values through serde, under serde_json's names.
//!
//! ```
//! #[derive(serde::Serialize)]
//! struct Reading {
//!     sensor: &'static str,
//!     values: Vec<f64>,
//! }
//!
//! let mut reading = Reading { sensor: "t\u{b0}", values: vec![21.5, 0.1] };
//! assert_eq!(jsonreel::to_string(&reading)?, r#"{"sensor":"t°","values":[21.5,0.1]}"#);
//!
//! reading.values.push(f64::NAN);
//! assert_eq!(jsonreel::to_string(&reading).unwrap_err().path(), Some("values[2]"));
//! # Ok::<(), jsonreel::Error>(())
//! ```

mod cursor;
mod emitter;
mod serializer;
mod text;

use std::io;

use serde::Serialize;

pub use serializer::{CompactFormatter, Formatter, PrettyFormatter, Serializer};

use crate::appender::into_string;
use crate::error::Result;
use crate::write::layout::{Indented, Layout, Minified};
use emitter::Emitter;

/// The name of a type or a variant.
type Name = &'static str;

/// The minified JSON of `value`.
///
/// ```
/// assert_eq!(jsonreel::to_vec(&("a", [1.5, 2.0], None::<u8>))?, br#"["a",[1.5,2.0],null]"#);
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// If `value` holds NaN or an infinity, or a map key that is not a string, number or boolean, or
/// if its `Serialize` fails. The error has the [path](crate::Error::path) to the cause.
#[inline]
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    gather(Minified, value)
}

/// [`to_vec`], indented by two spaces.
///
/// # Errors
///
/// As [`to_vec`].
#[inline]
pub fn to_vec_pretty<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    gather(Indented::default(), value)
}

/// [`to_vec`], as a `String`.
///
/// # Errors
///
/// As [`to_vec`].
#[inline]
pub fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    to_vec(value).map(into_string)
}

/// [`to_vec_pretty`], as a `String`.
///
/// ```
/// assert_eq!(jsonreel::to_string_pretty(&[1, 2])?, "[\n  1,\n  2\n]");
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// As [`to_vec`].
#[inline]
pub fn to_string_pretty<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    to_vec_pretty(value).map(into_string)
}

/// Writes minified JSON in large writes, so `writer` needs no buffer. It is not flushed.
///
/// ```
/// let mut file = Vec::new();
/// jsonreel::to_writer(&mut file, &["a", "b"])?;
/// assert_eq!(file, br#"["a","b"]"#);
/// # Ok::<(), jsonreel::Error>(())
/// ```
///
/// # Errors
///
/// As [`to_vec`], and the first error of `writer`. Some of the text may have been written.
#[inline]
pub fn to_writer<W: io::Write, T: Serialize + ?Sized>(writer: W, value: &T) -> Result<()> {
    send(Minified, writer, value)
}

/// [`to_writer`], indented by two spaces.
///
/// # Errors
///
/// As [`to_writer`].
#[inline]
pub fn to_writer_pretty<W: io::Write, T: Serialize + ?Sized>(writer: W, value: &T) -> Result<()> {
    send(Indented::default(), writer, value)
}

#[inline]
fn gather<T: Serialize + ?Sized>(layout: impl Layout, value: &T) -> Result<Vec<u8>> {
    // The caller keeps the buffer, so it starts small.
    let mut emitter = Emitter::gathering(layout, Vec::with_capacity(128));
    value.serialize(&mut emitter)?;
    Ok(emitter.out)
}

/// Appends the minified JSON of `value`. On an error, a part of it may have been appended.
#[inline]
pub(super) fn append<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) -> Result<()> {
    let mut emitter = Emitter::gathering(Minified, std::mem::take(out));
    let outcome = value.serialize(&mut emitter);
    *out = emitter.out;
    outcome
}

#[inline]
fn send<T: Serialize + ?Sized>(
    layout: impl Layout,
    writer: impl io::Write,
    value: &T,
) -> Result<()> {
    let mut emitter = Emitter::new(layout, writer);
    value.serialize(&mut emitter)?;
    emitter.send()
}
