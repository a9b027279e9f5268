//! Refusing an output that would destroy an input, or feed it for ever.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};

/// Refuses a side output, such as the rejects, that would replace an input or the main output.
pub fn check_side_output(
    what: &str,
    path: &Path,
    inputs: &[Input],
    others: &[&PathBuf],
) -> Result<()> {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let is_free = is_dash(path) || (path.exists() && !path.is_file());
    let is_input = || Handle::from_path(path).is_ok_and(|file| input_in(&file, inputs).is_some());
    if !is_free && (is_input() || others.iter().any(|other| resolve(other) == resolve(path))) {
        return Err(Failure::usage(format!("{what} would overwrite {}", path.display())));
    }
    Ok(())
}

/// Refuses `jsonreel minify a.ndjson >> a.ndjson`, which would read its own output.
pub fn check_standard_output(output: Option<&Path>, inputs: &[Input]) -> Result<()> {
    let stdout = output.is_none_or(is_dash).then(Handle::stdout).and_then(Result::ok);
    match stdout.and_then(|stdout| input_in(&stdout, inputs)) {
        Some(input) => Err(input.blame(
            Failure::usage("the output is redirected to this input")
                .with_hint("to replace a file, name it as the output instead"),
        )),
        None => Ok(()),
    }
}

/// Refuses an output that may be the last file of a pattern such as `*.ndjson`, with the real
/// output forgotten. Naming an input again as the output is deliberate.
pub fn check_is_not_forgotten(output: &Path, inputs: &[Input]) -> Result<()> {
    let paths = || inputs.iter().filter_map(Input::path);
    if output.is_file()
        && paths().all(|input| input != output)
        && paths().any(|input| input.extension() == output.extension())
    {
        let message = format!("{} exists, and looks like an input", output.display());
        return Err(Failure::usage(message)
            .with_hint("name the output last, or use --force to replace this file"));
    }
    Ok(())
}

/// The input that reads `file`, if that is an ordinary one.
fn input_in<'a>(file: &Handle, inputs: &'a [Input]) -> Option<&'a Input> {
    let is_ordinary = file.as_file().metadata().is_ok_and(|file| file.is_file());
    inputs.iter().filter(|_| is_ordinary).find(|input| {
        let opened = match input {
            Input::Stdin => Handle::stdin().ok(),
            // Opening a FIFO would wait for its writer.
            Input::File(path) => input.size().and_then(|_| Handle::from_path(path).ok()),
        };
        opened.as_ref() == Some(file)
    })
}
