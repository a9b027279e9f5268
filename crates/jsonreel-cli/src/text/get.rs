//! `get` and `count`: the matches of a query, and the rows that pass a filter.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jsonreel::write::Style;
use jsonreel::{Cursor, Kind, PushParser, Query, Selection};

use super::files::Files;
use super::printer::Printer;
use super::reader::{Batch, Condition, Job, Reader};
use crate::arguments::{Count, Get, RowOptions};
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::terminal::note;
use crate::{hints, queries};

pub fn get(arguments: &Get) -> Result<()> {
    let (text, paths) = split(arguments);
    let parse = if arguments.literal { queries::literal_pointer } else { queries::query };
    let query = text.map(parse).transpose().map_err(|failure| match text {
        Some(text) if Path::new(text).is_file() => {
            failure.with_hint("the query comes before the files")
        }
        _ => failure,
    })?;
    let mut rows = Rows::new(&arguments.rows)?;
    let mut columns = HashSet::new();
    if let Some(name) = arguments.columns.iter().find(|name| !columns.insert(*name)) {
        return Err(Failure::usage(format!("column {name:?} is named twice")));
    }
    let style = if arguments.pretty { Style::PRETTY } else { Style::MINIFIED };
    let output = arguments.output.as_deref();
    let files = Files::list(&paths, &arguments.parsing, output, style)?;
    let destination = Destination::create(output)?;
    let mut printer = Printer::new(destination, style, arguments.raw, &arguments.columns);
    printer.holds_values = arguments.rows.salvage;

    let (mut why, mut has_filtered_members, mut is_cut_off) = (None, false, false);
    let outcome = files.read(Some(arguments.rows.salvage), |reader| {
        let outcome = match &query {
            Some(query) if !rows.are_asked_for() => {
                has_filtered_members =
                    query.as_str().starts_with("$[?") && !reader.is_before_rows()?;
                reader.matches(query.into(), None, &mut printer)
            }
            _ => {
                let is_array = rows.query.is_none() && reader.is_before_rows()?;
                let rest = text.and_then(after_wildcard).filter(|_| is_array && !arguments.literal);
                printer.query = rest.map(|rest| Query::parse(&rest)).transpose()?.or(query.clone());
                rows.read(reader, &mut printer)
            }
        };
        why = reader.parser.why_no_match();
        is_cut_off |= outcome.as_ref().is_err_and(Failure::is_cut_off);
        outcome
    });
    let absent: Vec<_> = printer.absent_columns().map(str::to_owned).collect();
    let has_printed = printer.has_printed();
    // The values before a fault have been printed too.
    let out = printer.finish();
    let (kept, out) = (outcome?, out?);
    rows.note_absent_keys();
    if !has_printed {
        let (failure, hint) = if is_cut_off {
            let descends = text.is_some_and(|text| text.starts_with("$.."));
            let failure = Failure::bad_data("nothing matches in the values that are whole");
            (failure, descends.then_some(hints::CUT_DESCENT))
        } else {
            (
                no_match(text, &rows, why, kept),
                has_filtered_members.then_some(hints::FILTER_OF_ROWS),
            )
        };
        return Err(files.blame(failure.explained_by(hint.map(str::to_owned))));
    }
    absent.iter().for_each(|name| note(&format!("no row has the column {name:?}")));
    out.commit()
}

/// The query and the files. Where the query may be left out, a file's name is not taken for one.
fn split(arguments: &Get) -> (Option<&str>, Vec<PathBuf>) {
    let Get { query, files, rows, columns, .. } = arguments;
    let is_optional = rows.filter.is_some() || rows.rows.is_some() || !columns.is_empty();
    let is_file = |word: &Path| match word.to_str() {
        Some(text) if text.is_empty() || text.starts_with('$') => false,
        // Keys such as /data are folders too.
        Some(text) if text.starts_with('/') => {
            word.exists() && !(word.is_dir() && text.matches('/').count() == 1)
        }
        _ => true,
    };
    match query.as_deref().map(Path::new) {
        Some(word) if is_optional && is_file(word) => {
            (None, [word.to_owned()].into_iter().chain(files.clone()).collect())
        }
        word => (word.map(|word| word.to_str().unwrap_or("\u{fffd}")), files.clone()),
    }
}

/// What a query for the elements of an array asks of each, so that `$[*].id` works on its rows.
fn after_wildcard(query: &str) -> Option<String> {
    let in_pointer =
        query.strip_prefix("/*").filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let in_path = query.strip_prefix("$[*]").or(query.strip_prefix("$.*"));
    in_pointer.map(str::to_owned).or(in_path.map(|rest| format!("${rest}")))
}

/// `why` is the parser's reason, if it found nothing, and `kept` how many rows passed the filter.
fn no_match(query: Option<&str>, rows: &Rows, why: Option<String>, kept: u64) -> Failure {
    let query = match query.unwrap_or("$") {
        text if text.starts_with('$') => format!("query {text}"),
        text => format!("pointer {text:?}"),
    };
    if !rows.are_asked_for() {
        let why = why.map_or(String::new(), |why| format!(": {why}"));
        return Failure::bad_data(format!("{query} matches nothing{why}"));
    }
    Failure::bad_data(match why {
        _ if kept > 0 => format!("{query} matches nothing in any row"),
        Some(why) => format!("there are no rows: {why}"),
        None => "no row passes the filter".to_owned(),
    })
}

pub fn count(arguments: &Count) -> Result<()> {
    let mut rows = Rows::new(&arguments.rows)?;
    let files = Files::list(&arguments.files, &arguments.parsing, None, Style::MINIFIED)?;
    let count = files.read(Some(arguments.rows.salvage), |reader| match rows.are_asked_for() {
        true => rows.read(reader, &mut Ignore).map(|()| {
            if let Some(why) = reader.parser.why_no_match() {
                note(&format!("{} has no rows: {why}", reader.source.input));
            }
        }),
        false => count_values(reader, arguments.parsing.framing.is_some()),
    })?;
    rows.note_absent_keys();
    Destination::stdout().write_whole(format!("{count}\n").as_bytes())
}

/// Counts the top-level values, or the elements of an array that is all there is.
fn count_values(reader: &mut Reader, is_framing_stated: bool) -> Result<()> {
    let (is_lines, first) = (reader.source.is_lines, reader.drive(PushParser::peek)?);
    if first == Some(Kind::Array) && !is_lines {
        reader.pass_bracket()?;
        reader.values(&mut Ignore)?;
        if reader.drive(PushParser::peek)?.is_none() {
            return Ok(());
        }
        reader.count = 1;
    }
    reader.values(&mut Ignore)?;
    if first == Some(Kind::Array) && !is_framing_stated && (!is_lines || reader.count == 1) {
        note(&format!("an array in {} counts as one; {}", reader.source.input, hints::ELEMENTS));
    }
    Ok(())
}

/// `--rows` and `--where`.
struct Rows {
    query: Option<Query>,
    condition: Option<Condition>,
    has_tested: bool,
}

impl Rows {
    fn new(options: &RowOptions) -> Result<Self> {
        Ok(Self {
            query: options.rows.as_deref().map(queries::query).transpose()?,
            condition: options
                .filter
                .as_deref()
                .map(queries::filter)
                .transpose()?
                .map(Condition::new),
            has_tested: false,
        })
    }

    fn are_asked_for(&self) -> bool {
        self.query.is_some() || self.condition.is_some()
    }

    /// A key that no row has is likely to be misspelled.
    fn note_absent_keys(&self) {
        let applied = self.condition.iter().filter(|_| self.has_tested);
        for key in applied.flat_map(|condition| &condition.absent_keys) {
            note(&format!("no row has the key {key:?}, which the filter reads"));
        }
    }

    fn read(&mut self, reader: &mut Reader, job: &mut impl Job) -> Result<()> {
        let top = Query::parse("$")?;
        let is_of_values = self.query.is_none() && !reader.is_before_rows()?;
        let selection = match &self.query {
            Some(query) if query.is_singular() => Selection::children(query, Kind::Array),
            Some(query) => query.into(),
            None if is_of_values => Selection::from(&top),
            None => Selection::children(&top, Kind::Array),
        };
        let is_of_arrays = is_of_values && reader.drive(PushParser::peek)? == Some(Kind::Array);
        reader.matches(selection, self.condition.as_mut(), job)?;
        self.has_tested |= reader.count + reader.dropped > 0;
        let lacks_keys = self.condition.as_ref().is_some_and(|it| !it.absent_keys.is_empty());
        if is_of_arrays && lacks_keys {
            note(&format!("each line of {} is one row; {}", reader.source.input, hints::ELEMENTS));
        } else if is_of_values && (reader.count, reader.dropped) == (0, 1) {
            note(&format!("{} is read as one row; {}", reader.source.input, hints::DEEPER_ROWS));
        }
        Ok(())
    }
}

/// Leaves values to be validated and counted by the reader.
#[derive(Clone)]
pub struct Ignore;

impl Job for Ignore {
    type Batch = Self;

    fn batch(&self) -> Self {
        Self
    }

    fn accept(&mut self, _: Self) -> Result<()> {
        Ok(())
    }

    fn large(&mut self, reader: &mut Reader, _: Kind) -> Result<()> {
        reader.skip()
    }
}

impl Batch for Ignore {
    fn add(&mut self, _: Cursor) -> jsonreel::Result<()> {
        Ok(())
    }

    fn take(&mut self) -> Self {
        Self
    }
}
