//! What a file holds, as its name or its first bytes tell.

use std::io;
use std::path::Path;

use crate::codec::Codec;

/// Extensions that promise a compression, an archive or a format which jsonreel does not write.
const FOREIGN: &str = "7z br bz deflate lz lz4 lzma lzo rar snappy sz tar tbz tbz2 tgz txz z zip \
    zlib zz avro bson cbor db dta duckdb h5 hdf5 htm html mpk msgpack npy npz ods orc pb pdf \
    pickle pkl psv rds sas7bdat sav sql sqlite sqlite3 toml xls xlsb xlsm xlsx xml";

/// The extension of `path`, in lowercase.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The extension under that of a [`Codec`].
fn inner_extension(path: &Path) -> String {
    match Codec::of(path) {
        Some(_) => extension(&path.with_extension("")),
        None => extension(path),
    }
}

/// Whether the name ends in `.jsonc`, under any [`Codec`]'s extension. Such files have comments.
pub fn is_jsonc(path: &Path) -> bool {
    inner_extension(path) == "jsonc"
}

/// A format that jsonreel writes. It reads all but CSV and TSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// One value a line: `.ndjson`, `.jsonl`
    Ndjson,
    /// One value: `.json`
    Json,
    /// Apache Parquet: `.parquet`, `.pq`
    Parquet,
    /// An Arrow IPC file: `.arrow`, `.feather`, `.ipc`
    Arrow,
    /// An Arrow IPC stream: `.arrows`
    ArrowStream,
    /// Cells between commas: `.csv`
    Csv,
    /// Cells between tabs: `.tsv`, `.tab`
    Tsv,
}

impl FileFormat {
    /// The format that the extension names, under that of any [`Codec`].
    pub fn of(path: &Path) -> Option<Self> {
        match inner_extension(path).as_str() {
            "ndjson" | "jsonl" => Some(Self::Ndjson),
            "json" => Some(Self::Json),
            "parquet" | "pq" => Some(Self::Parquet),
            "arrow" | "feather" | "ipc" => Some(Self::Arrow),
            "arrows" => Some(Self::ArrowStream),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            _ => None,
        }
    }

    /// The binary format that starts with these bytes, of which six are enough. No JSON text does.
    pub fn of_start(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'A', b'R', b'1', ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Some(Self::Arrow),
            [0xFF, 0xFF, 0xFF, 0xFF, ..] => Some(Self::ArrowStream),
            _ => None,
        }
    }

    /// Whether this is Parquet or Arrow.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::ArrowStream)
    }

    /// Whether this is CSV or TSV.
    pub fn is_delimited(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }

    fn family(self) -> &'static str {
        match self {
            Self::Ndjson | Self::Json => "JSON",
            Self::Parquet => "Parquet",
            Self::Arrow | Self::ArrowStream => "Arrow",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
        }
    }
}

/// Refuses to write `format` under a name that promises something else. A name that promises
/// nothing, such as `out.txt`, suits every format, and `.json` suits lines too.
///
/// # Errors
///
/// Of kind [`io::ErrorKind::InvalidInput`], with the name and the reason.
pub fn check_name(path: &Path, format: FileFormat) -> io::Result<()> {
    let (inner, family) = (inner_extension(path), format.family());
    let reason = if FOREIGN.split(' ').any(|foreign| foreign == inner) {
        format!("jsonreel does not write .{inner} files")
    } else if Codec::of(path).is_some() && Codec::of(&path.with_extension("")).is_some() {
        "jsonreel compresses a file only once".to_owned()
    } else if let Some(named) = FileFormat::of(path).filter(|named| named.family() != family) {
        format!("its name says {}", named.family())
    } else if format.is_binary() && Codec::of(path).is_some() {
        format!("no reader opens {family} that is compressed whole")
    } else {
        return Ok(());
    };
    let message = format!("{family} does not belong in {}: {reason}", path.display());
    Err(io::Error::new(io::ErrorKind::InvalidInput, message))
}
