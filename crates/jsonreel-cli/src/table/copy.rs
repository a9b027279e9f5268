//! JSON to JSON: each row keeps its keys, their order and the text of its values.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jsonreel::{Cursor, Value, write};
use jsonreel_arrow::{ErrorKind, Framing, NanAs, Note, Picker, ReadOptions, Sample};
use jsonreel_io::{PartitionColumn, PartitionValues, Partitions};

use super::json::{Folders, JsonTable, table_input};
use super::narrowing::distinct;
use super::report::Tally;
use super::request::Request;
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::terminal::note;

/// What precedes each row of an array. The first has `[` for the comma.
const SEPARATOR: &[u8] = b",\n";

/// How to write the rows.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub is_array: bool,
    pub omits_nulls: bool,
    pub nan: NanAs,
}

/// The rows of one batch, up to any that has a number which JSON lacks.
#[derive(Clone, Default)]
struct Copied {
    rows: u64,
    text: Vec<u8>,
    non_finite: Option<NonFinite>,
}

/// `NaN`, `Infinity` or `-Infinity`, for which the user has chosen no spelling.
#[derive(Clone)]
struct NonFinite {
    number: String,
    column: String,
}

impl NonFinite {
    fn refuse(&self, row: u64) -> Failure {
        Failure::bad_data(format!("row {row}: column \"{}\" has {}", self.column, self.number))
            .with_hint(
                "JSON has no such number, so choose what to write for it (--nan null|string)",
            )
    }
}

/// Copies the rows of `inputs` to `out`, which is left for the caller to commit.
pub fn copy(
    inputs: &[Input],
    request: &Request,
    spelling: Spelling,
    mut out: Destination,
) -> Result<((Destination, Tally), Vec<Note>)> {
    let options = &request.options;
    let picks = options.columns.as_deref().map(Picks::new).transpose()?.map(Arc::new);
    let partitions = Partitions::of(inputs.iter().map(Input::partitioned_path))?;
    let are_files = inputs.iter().all(|input| input.file().is_some());
    // Files can be searched for a misspelt column before any row goes out.
    if are_files && picks.is_some() {
        check_columns(inputs, options)?;
    }
    let is_integer =
        |column: &PartitionColumn| matches!(column.values, PartitionValues::Integers(_));
    let folder_keys =
        partitions.columns().iter().map(|key| (key.name.clone(), is_integer(key))).collect();
    let (copier, mut rows) = (Copier { spelling, picks: picks.clone(), folder_keys }, 0);
    let notes = JsonTable::open(inputs, request)?.fold_rows(
        move |row, folders, copied| copier.add(row, folders, copied),
        |mut copied: Copied| {
            if spelling.is_array && rows == 0 && copied.rows > 0 {
                copied.text[0] = b'[';
            }
            rows += copied.rows;
            out.write_all(&copied.text)?;
            copied.non_finite.map_or(Ok(()), |number| Err(number.refuse(rows + 1)))
        },
    )?;
    let saw_every_row = options.limit.is_none_or(|limit| rows < limit);
    if let Some(Framing::Query(query)) = &options.rows
        && rows == 0
        && saw_every_row
        && options.filter.is_none()
    {
        note(&format!("there are no rows at {query}"));
    }
    let picks = picks.filter(|_| !are_files && rows > 0 && saw_every_row);
    match picks.as_deref().and_then(Picks::first_unseen) {
        Some(name) if options.filter.is_some() => {
            note(&format!("no row that passed has \"{name}\""))
        }
        Some(name) => return Err(Failure::usage(format!("there is no column \"{name}\""))),
        None => {}
    }
    if spelling.is_array {
        out.write_all(if rows == 0 { b"[]\n" } else { b"\n]\n" })?;
    }
    Ok(((out, Tally { rows, ..Tally::default() }), notes))
}

/// Fails if no row has one of the columns. Other faults are left for the copy to meet, or not.
fn check_columns(inputs: &[Input], options: &ReadOptions) -> Result<()> {
    let sample = Some(Sample::Rows(1));
    let options = ReadOptions { sample, limit: None, filter: None, ..options.clone() };
    let inputs = inputs.iter().map(|input| table_input(input, None)).collect::<Result<Vec<_>>>()?;
    match options.source(inputs).skip_bad_lines(|_| Ok(())).into_format() {
        Err(error) if error.kind() == ErrorKind::Format && error.path().is_some() => {
            Err(error.into())
        }
        _ => Ok(()),
    }
}

/// The names of `--columns`, and which of them some row has had.
struct Picks {
    picker: Picker,
    names: Vec<(String, AtomicBool)>,
}

impl Picks {
    fn new(names: &[String]) -> Result<Self> {
        let picker = Picker::new(distinct(names)?);
        Ok(Self { picker, names: names.iter().map(|name| (name.clone(), false.into())).collect() })
    }

    fn members<'a>(
        &'a self,
        row: Cursor<'a>,
        added: impl Iterator<Item = Member<'a>> + Clone,
    ) -> impl Iterator<Item = Member<'a>> {
        let mut picked = self.picker.pick(row).peekable();
        self.names.iter().enumerate().filter_map(move |(index, (name, was_seen))| {
            let cell = match picked.next_if(|&(at, _)| at == index) {
                Some((_, value)) => Cell::Own(value),
                None => added.clone().find(|(key, _)| key == name)?.1,
            };
            // Only the first sighting writes, so that threads do not fight over the cache line.
            if !was_seen.load(Ordering::Relaxed) {
                was_seen.store(true, Ordering::Relaxed);
            }
            Some((name.as_str(), cell))
        })
    }

    fn first_unseen(&self) -> Option<&str> {
        Some(&self.names.iter().find(|(_, was_seen)| !was_seen.load(Ordering::Relaxed))?.0)
    }
}

/// Writes rows.
struct Copier {
    spelling: Spelling,
    picks: Option<Arc<Picks>>,
    /// The keys of all the inputs' folders, and whether the values of each are integers.
    folder_keys: Vec<(String, bool)>,
}

/// A key and a value of the output.
type Member<'a> = (&'a str, Cell<'a>);

enum Cell<'a> {
    Own(Cursor<'a>),
    /// The value of a folder, if it has one, and whether that is an integer.
    FromFolder(Option<&'a str>, bool),
}

impl Copier {
    fn add(&self, row: Cursor, folders: &Folders, copied: &mut Copied) {
        let Copied { rows, text, non_finite: non_finite @ None } = copied else { return };
        let (start, is_array) = (text.len(), self.spelling.is_array);
        text.extend_from_slice(if is_array { SEPARATOR } else { b"" });
        if let Err(number) = self.row(row, folders, text) {
            *non_finite = Some(number);
            return text.truncate(start);
        }
        text.extend_from_slice(if is_array { b"" } else { b"\n" });
        *rows += 1;
    }

    fn row(&self, row: Cursor, folders: &Folders, out: &mut Vec<u8>) -> Result<(), NonFinite> {
        let added = self.folder_keys.iter().filter(|(key, _)| row.find(key).is_none());
        let added = added.map(|(key, is_integer)| {
            let innermost = folders.iter().rfind(|(own, _)| own == key);
            (
                key.as_str(),
                Cell::FromFolder(innermost.and_then(|(_, value)| value.as_deref()), *is_integer),
            )
        });
        match (&self.picks, row.value()) {
            (Some(picks), _) => self.object(picks.members(row, added), out),
            (None, Value::Object(own)) if !self.folder_keys.is_empty() => {
                self.object(own.map(|(key, value)| (key, Cell::Own(value))).chain(added), out)
            }
            _ => self.value(row, out),
        }
    }

    fn value(&self, value: Cursor, out: &mut Vec<u8>) -> Result<(), NonFinite> {
        let is_finite = value.first_non_finite().is_none();
        match (self.spelling.omits_nulls || !is_finite).then(|| value.value()) {
            Some(Value::Object(members)) => {
                return self.object(members.map(|(key, value)| (key, Cell::Own(value))), out);
            }
            Some(Value::Array(elements)) => {
                return separated(*b"[]", elements, out, |element, out| self.value(element, out));
            }
            _ if is_finite => write::minified(out, value),
            _ => match self.spelling.nan {
                NanAs::Null => out.extend_from_slice(b"null"),
                NanAs::String => write::string(out, value.source()),
                _ => {
                    return Err(NonFinite { number: value.source().into(), column: String::new() });
                }
            },
        }
        Ok(())
    }

    fn object<'a>(
        &self,
        members: impl Iterator<Item = Member<'a>>,
        out: &mut Vec<u8>,
    ) -> Result<(), NonFinite> {
        let is_null = |cell: &Cell| match cell {
            Cell::Own(value) => value.is_null(),
            Cell::FromFolder(value, _) => value.is_none(),
        };
        let kept = members.filter(|(_, cell)| !(self.spelling.omits_nulls && is_null(cell)));
        separated(*b"{}", kept, out, |(key, cell), out| {
            write::string(out, key);
            out.push(b':');
            match cell {
                Cell::Own(value) => self
                    .value(value, out)
                    .map_err(|found| NonFinite { column: key.into(), ..found })?,
                Cell::FromFolder(Some(text), false) => write::string(out, text),
                Cell::FromFolder(digits, _) => out.extend(digits.unwrap_or("null").as_bytes()),
            }
            Ok(())
        })
    }
}

/// Writes `items` between brackets, with commas.
fn separated<T>(
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>) -> Result<(), NonFinite>,
) -> Result<(), NonFinite> {
    out.push(open);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out)?;
    }
    out.push(close);
    Ok(())
}
