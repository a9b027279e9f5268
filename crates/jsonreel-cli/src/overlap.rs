//! Refusing an output that would destroy an input, or feed it for ever.

use std::env;
use std::path::{self, Path, PathBuf};

use jsonreel_io::{FileFormat, is_marker, is_stream, would_overwrite};
use same_file::Handle;

use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};

/// Refuses `jsonreel minify a.ndjson >> a.ndjson`, which would read its own output.
pub fn check_redirection(output: Option<&Path>, inputs: &[Input]) -> Result<()> {
    let stream = match output.filter(|path| !is_dash(path)) {
        Some(path) => handle(path).filter(|_| is_stream(path)),
        None => Handle::stdout().ok(),
    };
    match input_in(stream, inputs) {
        Some(input) => Err(input.blame(
            Failure::usage("the output is redirected to this input")
                .with_hint("to replace a file, name it as the output instead"),
        )),
        None => Ok(()),
    }
}

/// Checks the output of `convert`. Naming the only input again as the output is deliberate.
pub fn check_output(output: &Path, inputs: &[Input], is_forced: bool) -> Result<()> {
    check_redirection(Some(output), inputs)?;
    if is_dash(output) {
        return Ok(());
    }
    if inputs.len() > 1 && input_in(handle(output), inputs).is_some() {
        let message = format!("{} is both the output and one of the inputs", output.display());
        return Err(Failure::usage(message).with_hint("write to another name or folder"));
    }
    // Parquet, Arrow or CSV after JSON is what the command is for, and is replaced.
    if is_forced
        || FileFormat::of(output).is_some_and(FileFormat::is_delimited)
        || is_in_place(output, &inputs[0])
        || inputs.iter().all(|i| i.path().is_none())
    {
        return Ok(());
    }
    let is_binary = |input: &Input| input.binary_format().is_some();
    check_is_no_missed_input(output, |old| !is_binary(old) || inputs.iter().any(is_binary))
}

/// Checks the file of `-o`. Directly before the input, it may be the first match of `-o *.json`.
pub fn check_named_output(output: &Path, input: &Input) -> Result<()> {
    let words: Vec<_> = env::args_os().map(PathBuf::from).collect();
    let is_pair = |pair: &[PathBuf]| pair[0] == output && Some(&*pair[1]) == input.path();
    if !words.windows(2).any(is_pair) || is_in_place(output, input) {
        return Ok(());
    }
    check_is_no_missed_input(output, |_| true)
}

/// Whether `output` is the file that `input` reads, by any name.
pub fn replaces(output: &Path, input: &Input) -> bool {
    !is_dash(output) && input_in(handle(output), std::slice::from_ref(input)).is_some()
}

pub fn is_in_place(output: &Path, input: &Input) -> bool {
    input.path().is_some_and(|input| path::absolute(input).ok() == path::absolute(output).ok())
}

/// Refuses a side output, such as the rejects, that would replace an input or one of `others`.
pub fn check_side_output(
    what: &str,
    path: &Path,
    inputs: &[Input],
    others: &[&PathBuf],
) -> Result<()> {
    check_redirection(Some(path), inputs)?;
    if is_dash(path) {
        return Ok(());
    }
    if input_in(handle(path), inputs).is_some()
        || others.iter().any(|other| would_overwrite(path, other))
    {
        return Err(Failure::usage(format!("{what} would overwrite {}", path.display())));
    }
    Ok(jsonreel_io::check_name(path, FileFormat::Json)?)
}

/// Refuses to replace a file that a pattern such as `logs/*` may have put where an output's name
/// was forgotten, if it has contents and `could_be_input`.
pub fn check_is_no_missed_input(
    output: &Path,
    could_be_input: impl FnOnce(&Input) -> bool,
) -> Result<()> {
    let has_contents = output.metadata().is_ok_and(|file| file.len() > 0);
    if has_contents
        && !(is_dash(output) || is_stream(output))
        && could_be_input(&Input::open(Some(output))?)
    {
        let message = format!("{} exists, and may be meant as an input", output.display());
        return Err(Failure::usage(message)
            .with_hint("choose another name, or use --force to replace this file"));
    }
    Ok(())
}

/// Refuses an output that the next run would read, because it is in a folder among `inputs`.
pub fn check_is_outside_folders(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let resolve = || {
        let parent = path::absolute(output).ok()?.parent()?.canonicalize().ok()?;
        Some(parent.join(output.file_name()?))
    };
    let Some(place) = resolve().filter(|_| !is_dash(output) && !is_stream(output)) else {
        return Ok(());
    };
    let would_list = |folder: &&PathBuf| {
        let is_listed = |rest: &Path| !rest.iter().any(is_marker);
        folder.is_dir()
            && folder.canonicalize().is_ok_and(|full| place.strip_prefix(full).is_ok_and(is_listed))
    };
    let Some(folder) = inputs.iter().find(would_list) else { return Ok(()) };
    let (output, folder) = (output.display(), folder.display());
    Err(Failure::usage(format!(
        "{output} is in the input folder {folder}, and would become an input"
    ))
    .with_hint("write to another folder, or use --force"))
}

/// Opening a FIFO would wait for its writer.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// The input that reads `file`, if that is an ordinary one.
fn input_in(file: Option<Handle>, inputs: &[Input]) -> Option<&Input> {
    let file = file.filter(|file| file.as_file().metadata().is_ok_and(|file| file.is_file()))?;
    let opened = |input: &Input| input.path().map_or_else(|| Handle::stdin().ok(), handle);
    inputs.iter().find(|input| opened(input).as_ref() == Some(&file))
}
