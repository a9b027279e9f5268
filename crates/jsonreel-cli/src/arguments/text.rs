//! The commands that take any JSON.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::shared::{Threads, pointer};

#[derive(Subcommand)]
pub enum TextCommand {
    /// Check that files are valid JSON, and print a verdict for each
    #[command(after_help = "\
Examples:
  jsonreel validate config.json logs/*.ndjson.gz
  cat events.log | jsonreel validate --framing lines")]
    Validate(Validate),

    /// Print JSON without whitespace, one value a line
    #[command(after_help = "\
Examples:
  jsonreel minify data.json
  jsonreel minify data.json -o data.json.zst")]
    Minify(Rewrite),

    /// Print JSON with indentation
    #[command(after_help = "\
Examples:
  jsonreel pretty data.json -o data.json
  tail -f app.log | jsonreel pretty --framing lines")]
    Pretty(Rewrite),

    /// Print the values at a JSON Pointer, one a line
    #[command(after_help = "\
Examples:
  jsonreel get /users/0 --pretty data.json
  jsonreel get '/users/*/name' --raw data.json
  jsonreel get '/*' array.json -o lines.ndjson
  tail -f app.log | jsonreel get /message --framing lines")]
    Get(Get),

    /// Count the elements of an array, or the values of a stream
    #[command(after_help = "\
Examples:
  jsonreel count events.ndjson.gz
  jsonreel get /features map.json | jsonreel count")]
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
    /// Write to this file, which may be the input; .gz and .zst are compressed
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace an existing output even if it stands just before the input, as in -o *.json
    #[arg(long, requires = "output")]
    pub force: bool,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Get {
    /// Where to look, such as /users/0/name; * stands for every element or member
    #[arg(value_parser = pointer)]
    pub pointer: String,
    /// Print strings without quotes or escapes
    #[arg(short, long)]
    pub raw: bool,
    /// Indent arrays and objects
    #[arg(short, long)]
    pub pretty: bool,
    /// Take * as an ordinary key
    #[arg(long)]
    pub literal: bool,
    #[command(flatten)]
    pub rewrite: Rewrite,
}

#[derive(Args)]
pub struct Count {
    /// The input [default: standard input]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub parsing: Parsing,
}

#[derive(Args)]
pub struct Parsing {
    /// How many values the input holds [default: lines for .ndjson and .jsonl, otherwise single]
    #[arg(short, long)]
    pub framing: Option<Framing>,
    /// Refuse deeper nesting than this
    #[arg(long, value_name = "LEVELS", default_value_t = 1024)]
    pub max_depth: usize,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Framing {
    /// Exactly one value
    Single,
    /// One value a line
    Lines,
    /// Any number of values, one after another
    Multiple,
}
