//! The files of a command: checking that no output destroys an input, and reading each in turn.

use std::path::{Path, PathBuf};

use jsonreel::write::Style;
use jsonreel_io::FileFormat;

use super::reader::Reader;
use super::source::Source;
use crate::arguments::{Framing, Parsing};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::overlap;
use crate::rejects::Rejects;
use crate::terminal::note;

pub struct Files<'a> {
    inputs: Vec<Input>,
    parsing: &'a Parsing,
    pub rejects: Option<Rejects>,
}

impl<'a> Files<'a> {
    /// The files and folders at `paths`, for a command that writes to `output` in a style.
    pub fn list(
        paths: &[PathBuf],
        parsing: &'a Parsing,
        output: Option<&Path>,
        style: Style,
    ) -> Result<Self> {
        for written in parsing.rejects.as_deref().into_iter().chain(output) {
            if !parsing.force {
                overlap::check_is_outside_folders(written, paths)?;
            }
        }
        Self::new(Input::open_all(paths)?, parsing, output, style)
    }

    pub fn new(
        mut inputs: Vec<Input>,
        parsing: &'a Parsing,
        output: Option<&Path>,
        style: Style,
    ) -> Result<Self> {
        overlap::check_redirection(output, &inputs)?;
        if let Some(output) = output {
            check_name(output, style)?;
            overlap::check_output(output, &inputs, true)?;
            if !parsing.force {
                overlap::check_named_output(output, &inputs[0])?;
            }
            inputs[0].is_replaced = overlap::replaces(output, &inputs[0]);
        }
        if parsing.rejects.is_some() && parsing.framing.is_some_and(|one| one != Framing::Lines) {
            return Err(Failure::usage("--rejects skips lines, so it needs one value a line")
                .with_hint("leave out --framing"));
        }
        let output = output.unwrap_or(Path::new("-")).to_owned();
        let create = |path| Rejects::create(path, &inputs, &[&output], parsing.force);
        let rejects = parsing.rejects.as_deref().map(create).transpose()?;
        Ok(Self { inputs, parsing, rejects })
    }

    /// Reads every input, saves the rejects, and returns how many values `read` has taken.
    /// `salvage` is that option, if the command has it.
    pub fn read(
        &self,
        salvage: Option<bool>,
        mut read: impl FnMut(&mut Reader) -> Result<()>,
    ) -> Result<u64> {
        let (mut count, mut has_good_line) = (0, false);
        for input in &self.inputs {
            let source =
                Source::open(input, self.parsing, Framing::Multiple, salvage == Some(true))?;
            let mut reader = Reader::new(source, self.rejects.clone());
            match read(&mut reader) {
                Err(failure) if failure.is_cut_off() && salvage == Some(true) => {
                    note(&format!("{input} is cut off; whole values kept: {}", reader.count));
                }
                Err(failure) => return Err(advise(failure, salvage)),
                Ok(()) => reader.source.check_comments()?,
            }
            has_good_line |= reader.count > 0 || reader.parser.has_searched();
            count += reader.count;
        }
        let has_rejects = self.rejects.as_ref().is_some_and(|rejects| rejects.count() > 0);
        // The output may replace the input, so the lines that it lacks are saved first.
        self.rejects.clone().map_or(Ok(()), Rejects::commit)?;
        if has_rejects && !has_good_line {
            return Err(self.blame(Failure::bad_data("every line is bad")));
        }
        Ok(count)
    }

    /// Marks a failure as the input's, if there is only one.
    pub fn blame(&self, failure: Failure) -> Failure {
        match &self.inputs[..] {
            [input] => input.blame(failure),
            _ => failure,
        }
    }
}

/// Says what to do about an input that is cut off, in a command that may have `--salvage`.
pub fn advise(failure: Failure, salvage: Option<bool>) -> Failure {
    match salvage {
        _ if !failure.is_cut_off() => failure,
        Some(_) => failure.with_hint("to keep the values that are whole, add --salvage"),
        None => failure.with_hint(
            "`jsonreel get --salvage '$[*]' FILE` prints the whole elements of an array; if that is \
             nested, put its path in place of $",
        ),
    }
}

fn check_name(output: &Path, style: Style) -> Result<()> {
    jsonreel_io::check_name(output, FileFormat::Json).map_err(|error| {
        Failure::from(error).with_hint(match FileFormat::of(output) {
            Some(_) => "use jsonreel convert, which has --rows, --where and --columns too",
            None => "end it in .json or .ndjson, or leave out -o and pipe the output on",
        })
    })?;
    if style != Style::MINIFIED && FileFormat::of(output) == Some(FileFormat::Ndjson) {
        let message = format!("indented JSON does not belong in {}", output.display());
        return Err(Failure::usage(message + ": its name says one value a line")
            .with_hint("end it in .json"));
    }
    Ok(())
}
