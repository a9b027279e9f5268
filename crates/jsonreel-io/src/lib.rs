//! What jsonreel's command, table crate and Python package all do with files.
//!
//! In the order that data flows:
//!
//! 1. [`list`] turns folders into files, and [`Partitions`] reads their `key=value` folders.
//! 2. [`open`] opens each file once, for any number of passes.
//! 3. [`text`](fn@text) decompresses it and transcodes it to UTF-8.
//! 4. [`check_name`] and [`would_overwrite`] vet an output, and [`Output`] puts it in place whole.
//!
//! ```
//! use std::io::Write;
//! use jsonreel_io::{Opened, Output};
//!
//! let folder = tempfile::tempdir()?;
//! let mut output = Output::create(&folder.path().join("rows.ndjson.gz"))?;
//! output.write_all(b"{}\n")?;
//! output.commit()?;
//!
//! let files = jsonreel_io::list(&[folder.path()])?;
//! let Opened::File(file) = jsonreel_io::open(&files[0])? else { panic!("not a pipe") };
//! assert_eq!(std::io::read_to_string(jsonreel_io::text(file.reader(0)?)?)?, "{}\n");
//! # Ok::<(), std::io::Error>(())
//! ```

mod codec;
mod decode;
mod list;
mod name;
mod open;
mod output;
mod padding;
mod text;
mod unreadable;

pub use self::codec::Codec;
pub use self::decode::{decompress, is_plain, text};
pub use self::list::{PartitionColumn, PartitionValues, Partitions, is_marker, list, partition};
pub use self::name::{FileFormat, check_name, is_jsonc};
pub use self::open::{FileReader, Opened, StoredFile, Waiting, open};
pub use self::output::{Output, is_same_file, is_stream, would_overwrite};
pub use self::padding::{is_padding, without_padding};
pub use self::text::{Counted, Text};
pub use self::unreadable::Unreadable;

/// Any source of bytes.
pub type Bytes<'a> = Box<dyn std::io::Read + Send + 'a>;
