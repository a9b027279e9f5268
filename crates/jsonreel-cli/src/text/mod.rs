//! The commands that take any JSON: `validate`, `minify`, `pretty`, `get`, `count` and `paths`.
//!
//! `files` opens each input as a `source`, and `reader` gives its values to a job: `printer`,
//! `paths`, or one that only counts.

mod comments;
mod files;
mod get;
mod paint;
mod paths;
mod printer;
mod reader;
mod source;
mod tree;

use std::io::Write;

use console::style;
use jsonreel::error::printable;
use jsonreel::parallel;
use jsonreel::write::Style;

use self::files::Files;
use self::get::Ignore;
use self::paint::Sink;
use self::paths::Survey;
use self::printer::Printer;
use self::reader::Reader;
use self::source::Source;
use crate::arguments::{Framing, Parsing, Paths, Rewrite, TextCommand, Validate};
use crate::destination::Destination;
use crate::failure::{Failure, Result, Status};
use crate::input::{self, Input};
use crate::rejects::Rejects;

pub fn run(command: &TextCommand) -> Result<Status> {
    match command {
        TextCommand::Validate(arguments) => return validate(arguments),
        TextCommand::Minify(arguments) => rewrite(arguments, Style::MINIFIED)?,
        TextCommand::Pretty(arguments) => rewrite(arguments, Style::PRETTY)?,
        TextCommand::Get(arguments) => get::get(arguments)?,
        TextCommand::Count(arguments) => get::count(arguments)?,
        TextCommand::Paths(arguments) => paths(arguments)?,
    }
    Ok(Status::Success)
}

fn validate(arguments: &Validate) -> Result<Status> {
    let mut out = Destination::stdout();
    let mut worst = Status::Success;
    let paths = Input::list(&arguments.files)?;
    let inputs: Vec<_> = paths.iter().map(|path| Input::open(path.as_deref())).collect();
    let readable = inputs.iter().flatten().cloned().collect();
    let rejects = Files::new(readable, &arguments.parsing, None, Style::MINIFIED)?.rejects;
    for (path, input) in paths.iter().zip(inputs) {
        let checked = input.and_then(|input| check(&input, &arguments.parsing, rejects.as_ref()));
        let status = checked.unwrap_or_else(|failure| files::advise(failure, None).report());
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
    rejects.map_or(Ok(()), Rejects::commit)?;
    Ok(worst)
}

fn check(input: &Input, parsing: &Parsing, rejects: Option<&Rejects>) -> Result<Status> {
    let framing = if source::is_named_lines(input) { Framing::Lines } else { Framing::Single };
    let mut source = Source::open(input, parsing, framing, false)?;
    let Some(rejects) = rejects else {
        source.run(|text, options| parallel::validate(text, options))?;
        return Ok(Status::Success);
    };
    let before = rejects.count();
    Reader::new(source, Some(rejects.clone())).values(&mut Ignore)?;
    Ok(if rejects.count() == before { Status::Success } else { Status::BadData })
}

/// `minify` and `pretty`.
fn rewrite(arguments: &Rewrite, style: Style) -> Result<()> {
    let (input, output) = (Input::open(arguments.file.as_deref())?, arguments.output.as_deref());
    let files = Files::new(vec![input], &arguments.parsing, output, style)?;
    let destination = Destination::create(output)?;
    if files.rejects.is_some() {
        let mut printer = Printer::new(destination, style, false, &[]);
        let outcome = files.read(None, |reader| {
            reader.source.watch_for_comments(&arguments.parsing);
            reader.values(&mut printer)
        });
        return outcome.and(printer.finish())?.commit();
    }
    let mut sink = Sink::new(destination, true);
    let outcome = files.read(None, |Reader { source, .. }| {
        source.watch_for_comments(&arguments.parsing);
        source.run(|text, options| parallel::format(text, options, style, &mut sink))
    });
    outcome.and(sink.finish())?.commit()
}

fn paths(arguments: &Paths) -> Result<()> {
    let files = Files::list(&arguments.files, &arguments.parsing, None, Style::MINIFIED)?;
    let mut all = Survey::default();
    files.read(None, |reader| reader.values(&mut all))?;
    Destination::stdout().write_whole(all.into_text().as_bytes())
}
