//! Reading JSON and NDJSON as a table.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_schema::SchemaRef;
use jsonreel::{Cursor, Options};
use jsonreel_arrow::{Error, ErrorKind, Format, Note, Source};

use super::Batches;
use super::preview::Preview;
use super::request::Request;
use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::input::{Bytes, Input};
use crate::progress::Progress;

/// A fault in a pipe is found within this much of what has been read: two batches for each thread,
/// and a long row.
fn pipe_memory(threads: usize) -> usize {
    (2 * threads + 4) << 20
}

/// The keys and values of the `key=value` folders that a row is from.
pub type Folders = [(String, Option<String>)];

pub struct JsonTable {
    source: Source,
    origins: Vec<Origin>,
    has_rejects: bool,
    is_lenient: bool,
}

impl JsonTable {
    pub fn open(inputs: &[Input], request: &Request) -> Result<Self> {
        let Request { options, rejects, preview, .. } = request;
        let memory = pipe_memory(options.threads);
        let opened = inputs.iter().map(|input| Origin::open(input, preview.as_ref(), memory));
        let (origins, opened): (Vec<_>, Vec<_>) = opened.collect::<Result<_>>()?;
        let progress = Progress::start();
        let mut source = options.source(opened).on_progress(move |now| {
            let activity = if now.sniffing { "inferring types" } else { "reading" };
            progress.update(activity, now.bytes, now.total);
            ControlFlow::Continue(())
        });
        if let Some(rejects) = rejects.clone() {
            source = source.skip_bad_lines(move |error| {
                rejects.add(error.bad_line().unwrap_or_default(), &error.clone().into())
            });
        }
        // Stated columns need no look ahead, whose deadline would pass for the end of a slow pipe.
        if let Some(preview) = preview.as_ref().filter(|_| options.schema.is_none()) {
            source = preview.look_ahead(source, inputs);
        }
        Ok(Self { source, origins, has_rejects: rejects.is_some(), is_lenient: options.lenient })
    }

    pub fn into_format(self) -> Result<Format> {
        let format = match self.has_rejects {
            // Sniffing passes over bad lines, and only reading reports them.
            true => self.source.read_with(|batches| {
                while batches.next_batch()?.is_some() {}
                Ok(batches.format().clone())
            }),
            false => self.source.into_format(),
        };
        format.map_err(|error| explain(&self.origins, self.is_lenient, error))
    }

    pub fn read<T>(
        self,
        mut consume: impl FnMut(SchemaRef, Batches) -> Result<T>,
    ) -> Result<(T, Vec<Note>)> {
        let outcome = self.source.read_with(|batches| {
            let schema = batches.format().schema();
            // A fault is explained only once it is final, because that may read a file again.
            let mut fault = None;
            let mut rows = std::iter::from_fn(|| {
                let batch = batches.next_batch().inspect_err(|error| fault = Some(error.clone()));
                batch.map_err(Failure::from).transpose()
            });
            let outcome = consume(schema, &mut rows);
            fault.map_or(Ok(outcome.map(|result| (result, batches.format().notes()))), Err)
        });
        outcome.map_err(|error| explain(&self.origins, self.is_lenient, error))?
    }

    /// As [`Source::fold_rows`].
    pub fn fold_rows<T: Clone + Default + Send + 'static>(
        self,
        fold: impl Fn(Cursor, &Folders, &mut T) + Send + Sync + 'static,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Vec<Note>> {
        /// An error of reading, or else of `take`.
        struct Stop(Result<Error>);
        impl From<Error> for Stop {
            fn from(error: Error) -> Self {
                Self(Ok(error))
            }
        }
        let folded = self.source.fold_rows(fold, |batch| take(batch).map_err(|own| Stop(Err(own))));
        folded.or_else(|Stop(stop)| Err(explain(&self.origins, self.is_lenient, stop?)))
    }
}

/// The table crate's view of `input`.
pub fn table_input(input: &Input, preview: Option<&Preview>) -> Result<jsonreel_arrow::Input> {
    let open = || {
        let opened = match (input.file(), preview) {
            (Some(file), _) => file.clone().into(),
            (None, Some(preview)) => jsonreel_arrow::Input::pipe(preview.bound(input.stored()?)?),
            (None, None) => jsonreel_arrow::Input::pipe(input.stored()?),
        };
        let partition = input.partitioned_path().map(jsonreel_io::partition).transpose()?;
        io::Result::Ok(opened.with_partition(partition.unwrap_or_default()))
    };
    Ok(open().map_err(|error| input.blame(error))?.named(input.to_string()))
}

/// Adds an excerpt to an error.
fn explain(origins: &[Origin], is_lenient: bool, error: Error) -> Failure {
    let quote = |recent: &Recent| {
        let (failure, options) = (Failure::from(error.clone()), Options::new().non_finite(true));
        match error.kind() {
            ErrorKind::Syntax => failure.or_cut_line(recent, options.lenient(is_lenient)),
            _ => failure,
        }
        .quoting(recent)
    };
    match error.input_index().and_then(|index| origins.get(index)) {
        Some(Origin::Pipe(recent)) => quote(&lock(recent)),
        Some(Origin::File(input)) if is_stray(input, origins) && error.line() == Some(1) => {
            Failure::from(error).with_hint(
                "if this file is no part of the table, name only the others, as in FOLDER/*.json",
            )
        }
        Some(Origin::File(input)) => match error.offset() {
            Some(offset) => quote(&input.surroundings(offset)),
            None => error.into(),
        },
        None => error.into(),
    }
}

/// Whether the name of `input` says no format while another's does, as a README's in a folder.
fn is_stray(input: &Input, origins: &[Origin]) -> bool {
    let is_named = |other: &Origin| matches!(other, Origin::File(file) if file.format().is_some());
    input.format().is_none() && origins.iter().any(is_named)
}

/// Where to find the text around a fault.
enum Origin {
    File(Input),
    Pipe(Arc<Mutex<Recent>>),
}

impl Origin {
    fn open(
        input: &Input,
        preview: Option<&Preview>,
        memory: usize,
    ) -> Result<(Self, jsonreel_arrow::Input)> {
        let opened = table_input(input, preview)?;
        if input.file().is_some() {
            return Ok((Self::File(input.clone()), opened));
        }
        let recent = Arc::new(Mutex::new(Recent::new(0)));
        let origin = Self::Pipe(recent.clone());
        // Each pass starts from the first byte again.
        let tapped = opened.with_filter(move |text| {
            *lock(&recent) = Recent::new(memory);
            Box::new(Tap(text, recent.clone()))
        });
        Ok((origin, tapped))
    }
}

/// A reader that remembers what it read last.
struct Tap(Bytes, Arc<Mutex<Recent>>);

impl Read for Tap {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| lock(&self.1).push(&buffer[..count]))
    }
}

fn lock(recent: &Mutex<Recent>) -> MutexGuard<'_, Recent> {
    recent.lock().unwrap_or_else(PoisonError::into_inner)
}
