//! The commands, their options and their help.

mod shared;
mod table;
mod text;

use clap::builder::Styles;
use clap::builder::styling::AnsiColor;
use clap::{Parser, Subcommand};

pub use self::table::*;
pub use self::text::*;

const STYLES: Styles = Styles::styled().literal(AnsiColor::Cyan.on_default());

/// Validate, format, query and convert JSON of any size
#[derive(Parser)]
#[command(name = "jsonreel", version, styles = STYLES, max_term_width = 100, after_help = "\
Examples:
  jsonreel pretty data.json
  jsonreel get '/features/*/properties/name' --raw map.json.gz
  jsonreel convert events.ndjson events.parquet

An input is a path, or - or nothing for standard input: plain, gzip, zstd, bzip2 or xz.
Exit status: 0 for success, 1 for bad data or no match, 2 for bad usage or failed I/O.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Text(TextCommand),

    #[command(flatten)]
    Table(TableCommand),

    /// List the SIMD kernels, and which one is in use
    #[command(after_help = "Example:\n  JSONREEL_KERNEL=portable jsonreel kernels")]
    Kernels,

    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(jsonreel completions bash)
  jsonreel completions fish > ~/.config/fish/completions/jsonreel.fish")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}
