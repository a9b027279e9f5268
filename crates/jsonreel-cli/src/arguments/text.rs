//! The commands that take any JSON.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::shared::Threads;

/// The end of the help of `minify` and `pretty`.
macro_rules! with_cures {
    ($examples:literal) => {
        concat!(
            "\
With --lenient, and for .jsonc, comments, trailing commas and the separators between values are
dropped, half a surrogate pair becomes \\ufffd, and NaN and Infinity stay as they are. A file that
has comments is rewritten in place only with --force.\n\n",
            $examples
        )
    };
}

#[derive(Subcommand)]
pub enum TextCommand {
    /// Check that files are valid JSON, and print a verdict for each
    #[command(after_help = "\
Examples:
  jsonreel validate config.json logs/*.ndjson.gz
  cat events.log | jsonreel validate --framing lines")]
    Validate(Validate),

    /// Print JSON without whitespace, one value a line
    #[command(after_help = with_cures!("\
Examples:
  jsonreel minify data.json -o data.json.zst
  jsonreel minify --lenient tsconfig.json"))]
    Minify(Rewrite),

    /// Print JSON with indentation
    #[command(after_help = with_cures!("\
Examples:
  jsonreel pretty data.json -o data.json
  tail -f app.log | jsonreel pretty"))]
    Pretty(Rewrite),

    /// Show every path in a file, with its types, its count and an example
    #[command(after_help = "\
Examples:
  jsonreel paths dump.json.gz
  jsonreel paths logs/ | grep -i user")]
    Paths(Paths),

    /// Print the values that a query or a pointer matches, one a line
    #[command(after_help = r#"Examples:
  jsonreel get /users/0 --pretty data.json
  jsonreel get '$.features[?@.properties.mag > 6].id' --raw quakes.json
  jsonreel get --where '@.status >= 500' --columns time,user.id logs/*.ndjson
  tail -f app.log | jsonreel get /message --where '@.level == "error"'"#)]
    Get(Get),

    /// Count the elements of an array, the values of a stream, or the rows that match
    #[command(after_help = "\
Examples:
  jsonreel count events.ndjson.gz
  jsonreel count quakes.json --rows /features --where '@.properties.mag > 6'")]
    Count(Count),
}

#[derive(Args)]
pub struct Validate {
    /// The files or folders to check [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print errors only
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Rewrite {
    /// The input [default: standard input]
    pub file: Option<PathBuf>,
    /// Write to this file, which may be the input; a name such as x.json.gz is compressed
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Paths {
    /// The files or folders, whose paths are merged [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Get {
    /// JSONPath, such as '$.users[*].name', or a pointer, such as '/users/*/name'. Beside --where,
    /// --rows or --columns it may be left out
    #[arg(required_unless_present_any = ["filter", "rows", "columns"])]
    pub query: Option<OsString>,
    /// The files or folders [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print only these fields of each value, such as id,user.name
    #[arg(short, long, value_name = "A,B", value_delimiter = ',', conflicts_with = "raw")]
    pub columns: Vec<String>,
    #[command(flatten)]
    pub rows: RowOptions,
    /// Print strings without quotes or escapes
    #[arg(short, long)]
    pub raw: bool,
    /// Indent arrays and objects
    #[arg(short, long)]
    pub pretty: bool,
    /// Take * in a pointer as an ordinary key
    #[arg(long)]
    pub literal: bool,
    /// Write to this file, which may be the input; a name such as x.json.gz is compressed
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Count {
    /// The files or folders, whose counts are added up [default: standard input]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub rows: RowOptions,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct RowOptions {
    /// Keep the rows that pass this filter, such as '@.status >= 500'
    #[arg(long = "where", value_name = "FILTER")]
    pub filter: Option<String>,
    /// Take the rows from an array, such as /data, or from a query, such as '$.users.*'
    #[arg(long, value_name = "QUERY")]
    pub rows: Option<String>,
    /// If the input is cut off, keep the values that are whole, and succeed
    #[arg(long)]
    pub salvage: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Parsing {
    /// How many values the input holds [default: multiple; for validate, single, or lines for
    /// .ndjson and .jsonl]
    #[arg(short, long)]
    pub framing: Option<Framing>,
    /// Allow comments, trailing commas, NaN, Infinity, separators between values and half a
    /// surrogate pair [default for .jsonc]
    #[arg(long)]
    pub lenient: bool,
    /// Read one value a line, go on after bad lines, and save them in this file
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    /// Replace a file even if it looks like an input, or would lose its comments
    #[arg(long)]
    pub force: bool,
    /// Refuse deeper nesting than this
    #[arg(long, value_name = "LEVELS", default_value_t = 1024)]
    pub max_depth: usize,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Framing {
    /// Exactly one value
    Single,
    /// One value a line
    Lines,
    /// Any number of values, one after another
    Multiple,
}
