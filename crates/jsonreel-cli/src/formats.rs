//! What a file holds, as its name or its first bytes tell.

use std::path::Path;

use crate::arguments::FileFormat;

/// How many first bytes [`FileFormat::of_start`] needs.
pub const SIGNATURE_BYTES: u64 = 6;

/// The extension of `path`, in lowercase.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The compression of a whole file.
pub enum Codec {
    Gzip,
    Zstd,
}

impl Codec {
    /// The codec that the extension names. An input's is told from its first bytes instead.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "gz" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }
}

impl FileFormat {
    /// The format that the extension names, under any `.gz` or `.zst`.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            _ if Codec::of(path).is_some() => Self::of(&path.with_extension("")),
            "ndjson" | "jsonl" => Some(Self::Ndjson),
            "json" => Some(Self::Json),
            "parquet" | "pq" => Some(Self::Parquet),
            "arrow" | "feather" | "ipc" => Some(Self::Arrow),
            "arrows" => Some(Self::ArrowStream),
            _ => None,
        }
    }

    /// The binary format that starts with these bytes. No JSON text does.
    pub fn of_start(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'A', b'R', b'1', ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Some(Self::Arrow),
            [0xFF, 0xFF, 0xFF, 0xFF, ..] => Some(Self::ArrowStream),
            _ => None,
        }
    }

    pub fn is_binary(self) -> bool {
        !matches!(self, Self::Ndjson | Self::Json)
    }
}
