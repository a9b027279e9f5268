//! The commands that take any JSON: `validate`, `count`, `minify`, `pretty` and `get`.

mod lookup;
mod paint;
mod printer;
mod reader;
mod source;
mod walk;

use std::io::Write;
use std::slice;

use console::style;
use jsonreel::error::printable;
use jsonreel::parallel;
use jsonreel::write::Style;
use jsonreel_io::FileFormat;

use self::lookup::Lookup;
use self::paint::Sink;
use self::printer::Printer;
use self::reader::Reader;
use self::source::Source;
use self::walk::Walk;
use crate::arguments::{Count, Get, Rewrite, TextCommand, Validate};
use crate::destination::Destination;
use crate::failure::{Failure, Result, Status};
use crate::input::{self, Input};
use crate::overlap;

pub fn run(command: &TextCommand) -> Result<Status> {
    match command {
        TextCommand::Validate(arguments) => return validate(arguments),
        TextCommand::Minify(arguments) => rewrite(arguments, Style::MINIFIED)?,
        TextCommand::Pretty(arguments) => rewrite(arguments, Style::PRETTY)?,
        TextCommand::Get(arguments) => get(arguments)?,
        TextCommand::Count(arguments) => count(arguments)?,
    }
    Ok(Status::Success)
}

fn validate(arguments: &Validate) -> Result<Status> {
    let mut out = Destination::stdout();
    let mut worst = Status::Success;
    let paths = Input::list(&arguments.files)?;
    let inputs: Vec<_> = paths.iter().map(|path| Input::open(path.as_deref())).collect();
    let readable: Vec<_> = inputs.iter().flatten().cloned().collect();
    overlap::check_redirection(None, &readable)?;
    for (path, input) in paths.iter().zip(inputs) {
        let checked = input.and_then(|input| {
            let mut source = Source::open(&input, &arguments.parsing)?;
            source.run(&[], |text, options| parallel::validate(text, options))
        });
        let status = checked.map_or_else(Failure::report, |()| Status::Success);
        worst = worst.max(status);
        let verdict = match status {
            _ if arguments.quiet => continue,
            Status::Success => style("valid").green(),
            Status::BadData => style("invalid").red(),
            Status::Trouble => style("unreadable").red(),
        };
        let line = format!("{}: {verdict}\n", printable(&input::name(path.as_deref()).to_string()));
        // The exit status must cover every file, even if the verdicts go unread.
        if let Err(error) = out.write_all(line.as_bytes()) {
            worst = worst.max(Failure::from(error).report());
        }
    }
    Ok(worst)
}

fn count(arguments: &Count) -> Result<()> {
    let input = Input::open(arguments.file.as_deref())?;
    overlap::check_redirection(None, slice::from_ref(&input))?;
    let count = Reader::new(Source::open(&input, &arguments.parsing)?).count()?;
    Destination::stdout().write_whole(format!("{count}\n").as_bytes())
}

/// `minify` and `pretty`.
fn rewrite(arguments: &Rewrite, style: Style) -> Result<()> {
    let (mut source, destination) =
        open(&Input::open(arguments.file.as_deref())?, arguments, style)?;
    let mut sink = Sink::new(destination, true);
    let outcome =
        source.run(&[], |text, options| parallel::format(text, options, style, &mut sink));
    outcome.and(sink.finish())?.commit()
}

fn get(arguments: &Get) -> Result<()> {
    let input = Input::open(arguments.rewrite.file.as_deref())?;
    let mut lookup = Lookup::new(&arguments.pointer, arguments.literal)?;
    let style = if arguments.pretty { Style::PRETTY } else { Style::MINIFIED };
    let (source, destination) = open(&input, &arguments.rewrite, style)?;
    let printer = Printer::new(destination, style, arguments.raw);
    let mut walk = Walk { reader: Reader::new(source), printer };
    let outcome = lookup.search_all(0, &mut walk);
    // The values before a fault are printed too.
    let out = outcome.and(walk.printer.finish())?;
    lookup.check_matched().map_err(|failure| input.blame(failure))?;
    out.commit()
}

fn open(input: &Input, arguments: &Rewrite, style: Style) -> Result<(Source, Destination)> {
    if let Some(output) = &arguments.output {
        jsonreel_io::check_name(output, FileFormat::Json).map_err(|error| {
            Failure::from(error).with_hint(match FileFormat::of(output) {
                Some(_) => "use jsonreel convert, whose --rows takes a pointer",
                None => "end it in .json or .ndjson, or leave out -o and pipe the output on",
            })
        })?;
        if style != Style::MINIFIED && FileFormat::of(output) == Some(FileFormat::Ndjson) {
            let message = format!("indented JSON does not belong in {}", output.display());
            return Err(Failure::usage(message + ": its name says one value a line")
                .with_hint("end it in .json"));
        }
        if !arguments.force {
            overlap::check_named_output(output, input)?;
        }
    }
    overlap::check_redirection(arguments.output.as_deref(), slice::from_ref(input))?;
    Ok((
        Source::open(input, &arguments.parsing)?,
        Destination::create(arguments.output.as_deref())?,
    ))
}
