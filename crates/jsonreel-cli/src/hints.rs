//! The libraries' advice in the command's own options, and the pipes that mend a text.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jsonreel::error::{ErrorKind, Remedy};
use jsonreel_arrow::{Layout, Remedy as TableRemedy};
use jsonreel_io::Codec;

use crate::mishap::Mishap;
use crate::terminal::quoted;

pub const BAD_LINE: &str = "to skip bad lines and save them, add --rejects FILE";
pub const PADDED_CUT: &str =
    "if the text was cut off here, get, count and convert keep the whole rows with --salvage";
pub const CUT_DESCENT: &str =
    "'..' searches only objects that are whole; lead it to the array first, as in '$.rows..id'";
pub const DEEPER_ROWS: &str = "if the rows are inside it, name them with --rows QUERY";
pub const ELEMENTS: &str = "to take the elements, add --rows '$'";
pub const FILTER_OF_ROWS: &str = "this filter tests the members of each value; to test lines or whole values, use --where FILTER";
const SCRIPT: &str = "this is JavaScript, with text before the JSON; to cut that";

pub fn for_text(error: &jsonreel::Error) -> Option<String> {
    let hint = match error.remedy() {
        Some(Remedy::Lenient) => return Some(with_options(error.hint()?, &["--lenient"])),
        Some(Remedy::RaiseMaxDepth) => "raise the limit with --max-depth LEVELS",
        Some(Remedy::AllowSeveralValues) => {
            "use --framing multiple for any sequence of values, or --framing lines for one a line"
        }
        Some(Remedy::AllowSeveralValuesALine) => {
            "use --framing multiple for several values on a line"
        }
        Some(Remedy::AllowLineBreaks) => "if values may span lines, use --framing multiple",
        Some(Remedy::RaiseMaxValueLen) => DEEPER_ROWS,
        // The command has no option for these.
        Some(Remedy::RaiseMaxTokenLen | Remedy::ReadAsStream) => return None,
        None if error.kind() == ErrorKind::WrongType => {
            "for the members of an object, end a pointer with /* or a query with .*"
        }
        None if error.kind() == ErrorKind::NotFound => {
            "if only some values have rows, end a pointer with /* or a query with [*]"
        }
        // The text around the fault tells more about these, and so does the command.
        Some(Remedy::CutLeadingText | Remedy::ConvertToUtf8 | Remedy::KeepWholeValues) => {
            error.hint()?
        }
        _ => error.hint()?,
    };
    Some(hint.to_owned())
}

pub fn for_table(error: &jsonreel_arrow::Error) -> Option<String> {
    let found = error.layout().map(layout);
    let is_in_layout = |remedy: &&TableRemedy| {
        found.is_some() && matches!(remedy, TableRemedy::PointToRows | TableRemedy::KeyColumn)
    };
    let others = error.remedies().iter().filter(|remedy| !is_in_layout(remedy));
    let mut options = Vec::from_iter(found.as_deref());
    others.filter_map(option_for).for_each(|option| options.push(option));
    Some(with_options(error.hint()?, &options))
}

/// The options that read a table of this layout.
pub fn layout(layout: &Layout) -> String {
    let rows = layout.rows.iter().map(|rows| format!("--rows {}", quoted(rows)));
    let key = layout.key_column.iter().map(|name| format!("--key-column {}", quoted(name)));
    rows.chain(key).collect::<Vec<_>>().join(" ")
}

fn option_for(remedy: &TableRemedy) -> Option<&'static str> {
    Some(match remedy {
        TableRemedy::SampleAll => "--sample all",
        TableRemedy::DeclareType => "--type COLUMN=TYPE",
        TableRemedy::NameColumns => "--columns A,B",
        TableRemedy::StateSchema => "--schema FILE",
        TableRemedy::PointToRows => "--rows QUERY",
        TableRemedy::KeyColumn => "--key-column NAME",
        TableRemedy::FileColumn => "--file-column NAME",
        TableRemedy::Header => "--header",
        TableRemedy::Lenient => "--lenient",
        TableRemedy::Salvage => "--salvage",
        TableRemedy::SkipBadLines => "--rejects FILE",
        TableRemedy::SpellNonFinite => "--nan null|string",
        TableRemedy::SpellBytes => "--bytes base64|hex",
        _ => return None,
    })
}

fn with_options(hint: &str, options: &[&str]) -> String {
    if options.is_empty() { hint.to_owned() } else { format!("{hint} ({})", options.join(", ")) }
}

/// The pipe that mends a mishap on this line of `file`, or of a pipe.
pub fn for_mishap(mishap: Mishap, line: u64, file: Option<&Path>) -> Option<String> {
    let (advice, filter) = match mishap {
        Mishap::PrefixedLines => (
            "the lines have text before the JSON; to cut it and drop the plain lines",
            "sed 's/^[^{]*//'",
        ),
        Mishap::Script => (SCRIPT, &*format!("sed '{line}s/^[^=(]*.//; s/[);[:space:]]*$//'")),
        Mishap::Export => (SCRIPT, &*format!("sed '{line}s/export default//; s/;[[:space:]]*$//'")),
        Mishap::Preamble(count) => {
            ("there is text before the JSON; to cut that", &*format!("sed 1,{count}d"))
        }
        Mishap::SingleBytes => (
            "the text is in another encoding; if that is Windows-1252 or Latin-1",
            "iconv -f WINDOWS-1252 -t UTF-8",
        ),
        Mishap::BrokenUtf8 => {
            ("the rest is UTF-8; to drop the stray bytes", "iconv -c -f UTF-8 -t UTF-8")
        }
        Mishap::BadLine | Mishap::PaddedCut => return None,
    };
    let Some(file) = file else { return Some(format!("{advice}, pipe it through `{filter}`")) };
    let pipe = match decoder(file) {
        Some(decoder) => format!("{decoder} {} | {filter}", as_word(file)),
        None => format!("{filter} {}", as_word(file)),
    };
    Some(match command_with_pipe_for(file) {
        Some(command) => format!("{advice}, run `{pipe} | {command}`"),
        None => format!("{advice}, pipe it in from `{pipe}`"),
    })
}

/// The command that prints the text of `file`, unless it is stored as it is.
fn decoder(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(file).and_then(|file| file.take(8).read_to_end(&mut start)).ok()?;
    match Codec::of_start(&start) {
        Some(codec) => Some(format!("{codec} -dc")),
        None if jsonreel_io::is_plain(&mut &*start).ok()? => None,
        None => Some("iconv -f UTF-16 -t UTF-8".to_owned()),
    }
}

/// The command that is running, with `-` for the input `file`, if it names that.
fn command_with_pipe_for(file: &Path) -> Option<String> {
    let mut words: Vec<_> = env::args_os().collect();
    let is_input = |pair: &[OsString]| pair[1] == file && pair[0] != "-o" && pair[0] != "--output";
    let at = words.windows(2).position(is_input)? + 1;
    (words[0], words[at]) = ("jsonreel".into(), "-".into());
    Some(words.iter().map(quoted).collect::<Vec<_>>().join(" "))
}

/// The ordinary file that messages call `name`. They cannot show every name exactly.
pub fn file_named(name: &str) -> Option<PathBuf> {
    let argument = env::args_os().find(|word| word.to_string_lossy() == name);
    Some(PathBuf::from(argument.unwrap_or_else(|| name.into()))).filter(|path| path.is_file())
}

/// Puts `file` in for the word FILE in the commands of a hint, which stand in backticks.
pub fn naming(hint: &str, file: &Path) -> String {
    let name = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => part.replace("FILE", &as_word(file)),
    };
    hint.split('`').enumerate().map(name).collect::<Vec<_>>().join("`")
}

/// No tool may take the name for an option.
fn as_word(file: &Path) -> String {
    let is_dashed = file.as_os_str().as_encoded_bytes().starts_with(b"-");
    if is_dashed { quoted(Path::new(".").join(file)) } else { quoted(file) }
}
