//! The limits that `docs/limits.md` states.

/// Levels of nesting that get a type of their own. The row is the first.
pub(crate) const MAX_NESTING: usize = 64;

/// The nesting below the row that sniffing gives types to, where a map counts twice. Readers of
/// Parquet and Arrow files refuse more.
pub(crate) const MAX_SNIFFED_LEVELS: usize = 49;

/// Sniffed columns, counting the fields of structs.
pub(crate) const MAX_COLUMNS: usize = 10_000;

/// Distinct keys past which a nested object is a map, however full.
pub(crate) const MAX_STRUCT_FIELDS: usize = 1_000;

/// A batch ends early at this many cells, so that sparse rows cannot make it huge.
pub(crate) const MAX_BATCH_CELLS: usize = 1 << 22;

/// The cells of a list or map of structs in one row. Each `{}` in it takes a cell in every field.
pub(crate) const MAX_LIST_CELLS: usize = 1 << 28;

/// A whole table may have this many nulls, or [`MAX_NULLS_PER_VALUE`] if that allows more.
pub(crate) const MAX_TABLE_NULLS: u64 = 1 << 28;

/// Rows count as values, so a flat table of up to this many columns is never too sparse.
pub(crate) const MAX_NULLS_PER_VALUE: u64 = 1_000;

/// The text of one row. With [`MAX_BATCH_BYTES`], it keeps Arrow's 32-bit offsets in range.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 30;

/// The commas and opening brackets of one row. Each starts a value, which takes 16 bytes to parse.
pub(crate) const MAX_ROW_VALUES: usize = 1 << 26;

/// A row's values are counted only after this much of it, so that other rows pay nothing.
pub(crate) const UNCOUNTED_BYTES: usize = 16 << 20;

/// How much of a pipe is held while a filter looks for the rows of the sample.
pub(crate) const MAX_FILTERED_SAMPLE_BYTES: u64 = 64 << 20;

pub(crate) const MAX_BATCH_BYTES: usize = 1 << 29;

/// The longest piece that the engine gives to a thread.
pub(crate) const MAX_THREADED_BATCH_BYTES: usize = 8 << 20;

pub(crate) const DEFAULT_BATCH_BYTES: usize = 1 << 20;
