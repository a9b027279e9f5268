//! The commands that take rows.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueEnum};
use jsonreel_arrow::{ColumnType, Sample};
use jsonreel_io::FileFormat;

use super::shared::Threads;

#[derive(Subcommand)]
pub enum TableCommand {
    /// Print or save the columns and types of a table
    #[command(after_help = "\
Examples:
  jsonreel schema events.ndjson
  jsonreel schema response.json --rows /data -o schema.json")]
    Schema(Schema),

    /// Show the first rows of a table
    #[command(after_help = "\
Examples:
  jsonreel head events.ndjson
  jsonreel head -n 3 --columns id,user events.parquet")]
    Head(Head),

    /// Convert tables between NDJSON, JSON, Parquet and Arrow IPC, or to CSV
    #[command(
        override_usage = "jsonreel convert [OPTIONS] <INPUT>... <OUTPUT>",
        after_help = "\
Examples:
  jsonreel convert events.ndjson events.parquet
  jsonreel convert logs/*.ndjson.gz logs.parquet --rejects bad.ndjson
  jsonreel convert response.json items.arrow --rows /data --type 'price=decimal(10,2)'
  jsonreel convert events.parquet refunds.csv --where '@.amount > 0' --columns id,user.country"
    )]
    Convert(Convert),
}

#[derive(Args)]
pub struct Schema {
    /// The files or folders, whose columns are merged [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Save it as JSON, to edit and give to --schema; - prints that JSON
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the output or the rejects even over what looks like an input, or in an input folder
    #[arg(long)]
    pub force: bool,
    /// Look at this many rows of each file only
    #[arg(long, value_name = "N|all", conflicts_with_all = ["schema", "rejects"], default_value = "all")]
    pub sample: Sample,
    #[command(flatten)]
    pub table: TableOptions,
}

#[derive(Args)]
pub struct Head {
    /// The files or folders, whose columns are merged [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Show this many rows
    #[arg(short = 'n', long, value_name = "ROWS", default_value_t = 10)]
    pub limit: u64,
    /// Rows to infer types from [default: all, or 16384 if the files are over 128 MiB]
    #[arg(long, value_name = "N|all", conflicts_with = "schema")]
    pub sample: Option<Sample>,
    /// Cut cells that are wider than this
    #[arg(short = 'w', long, value_name = "CHARACTERS", default_value = "40")]
    pub cell_width: NonZeroUsize,
    /// Let --where see binary values in this encoding [default: as text, if they are UTF-8]
    #[arg(long, value_name = "base64|hex", requires = "filter")]
    pub bytes: Option<jsonreel_arrow::BytesAs>,
    /// Write the rejects even over an existing file, or in an input folder
    #[arg(long, requires = "rejects")]
    pub force: bool,
    #[command(flatten)]
    pub table: TableOptions,
}

#[derive(Args)]
pub struct Convert {
    /// The input files or folders, and then the output; - is standard input or output
    #[arg(value_name = "PATH", num_args = 1.., required = true)]
    pub paths: Vec<PathBuf>,
    /// The output, if every PATH is an input
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The format to write [default: by the output's extension; ndjson for -]
    #[arg(long, value_name = "FORMAT", value_parser = file_format())]
    pub to: Option<FileFormat>,
    /// How to compress Parquet [default: snappy]
    #[arg(long, value_name = "CODEC")]
    pub compression: Option<Compression>,
    /// Write the output or the rejects even over what looks like an input, or in an input folder
    #[arg(long)]
    pub force: bool,
    /// Leave the keys of null values out of JSON
    #[arg(long)]
    pub omit_nulls: bool,
    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub keep_formulas: bool,
    /// Write NaN and the infinities as null, or as strings [default: refuse them in JSON]
    #[arg(long, value_name = "null|string")]
    pub nan: Option<jsonreel_arrow::NanAs>,
    /// Spell binary values in JSON, in CSV and for --where in this encoding [default: as text, if they are UTF-8]
    #[arg(long, value_name = "base64|hex")]
    pub bytes: Option<jsonreel_arrow::BytesAs>,
    /// Stop after this many rows
    #[arg(short = 'n', long, value_name = "ROWS")]
    pub limit: Option<u64>,
    /// Rows to infer types from; it changes the speed, never the result [default: 16384]
    #[arg(long, value_name = "N|all", conflicts_with = "schema")]
    pub sample: Option<Sample>,
    #[command(flatten)]
    pub table: TableOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Reading tables")]
pub struct TableOptions {
    /// Take the rows from the array at a pointer, such as /data, or the matches of a query, such as
    /// '$.data[*]'; columns and split read those layouts of pandas, and lines takes each line
    #[arg(long, value_name = "POINTER|QUERY")]
    pub rows: Option<String>,
    /// Keep only the rows that pass a filter, such as '@.status >= 500'
    #[arg(long = "where", value_name = "FILTER")]
    pub filter: Option<String>,
    /// Keep only these columns, in this order; user.id reaches a nested field
    #[arg(short, long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Declare a column's type, such as day=date or user.id=string; may be repeated
    #[arg(short, long = "type", value_name = "COLUMN=TYPE", value_parser = declaration)]
    pub types: Vec<(String, ColumnType)>,
    /// Use the format that `jsonreel schema -o` saved, and infer nothing
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Take the members of an object as the rows, with their keys in a column of this name
    #[arg(long, value_name = "NAME")]
    pub key_column: Option<String>,
    /// Add a column of this name for each row's file
    #[arg(long, value_name = "NAME")]
    pub file_column: Option<String>,
    /// Name the columns by the first row, where the rows are arrays
    #[arg(long)]
    pub header: bool,
    /// Accept comments, trailing commas, half a surrogate pair and repeated keys [default for .jsonc]
    #[arg(long)]
    pub lenient: bool,
    /// Keep the whole rows of an input that is cut off
    #[arg(long)]
    pub salvage: bool,
    /// Go on after bad lines, and save them in this file
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Compression {
    #[default]
    Snappy,
    Zstd,
    None,
}

fn file_format() -> impl TypedValueParser<Value = FileFormat> {
    const FORMATS: [(&str, &str, FileFormat); 7] = [
        ("ndjson", "One object a line: .ndjson, .jsonl", FileFormat::Ndjson),
        ("json", "One array of objects: .json", FileFormat::Json),
        ("parquet", "Apache Parquet: .parquet, .pq", FileFormat::Parquet),
        ("arrow", "An Arrow IPC file: .arrow, .feather, .ipc", FileFormat::Arrow),
        ("arrow-stream", "An Arrow IPC stream: .arrows", FileFormat::ArrowStream),
        ("csv", "Cells between commas, under a header: .csv", FileFormat::Csv),
        ("tsv", "Cells between tabs, under a header: .tsv, .tab", FileFormat::Tsv),
    ];
    let names = FORMATS.map(|(name, help, _)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names).map(|given| {
        FORMATS.iter().find(|(name, ..)| *name == given).expect("clap has checked the name").2
    })
}

fn declaration(text: &str) -> Result<(String, ColumnType), String> {
    // A name may hold '=' too, and so may a field name inside the type.
    let mut complaint = "expected COLUMN=TYPE, such as day=date".to_owned();
    for (at, _) in text.match_indices('=') {
        match text[at + 1..].parse() {
            Ok(column_type) => return Ok((text[..at].to_owned(), column_type)),
            Err(error) => complaint = error.to_string(),
        }
    }
    Err(complaint)
}
