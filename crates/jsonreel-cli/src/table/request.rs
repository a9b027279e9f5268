//! The user's options, checked and loaded once, for the readers of every format.

use std::io::Read;
use std::path::PathBuf;

use jsonreel_arrow::{BytesAs, Format, Framing, ReadOptions, Sample};
use jsonreel_io::FileFormat;

use super::preview::Preview;
use crate::arguments::TableOptions;
use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::rejects::Rejects;
use crate::terminal::quoted;
use crate::{overlap, queries};

/// What a command asks of a table.
#[derive(Clone, Default)]
pub struct Request {
    pub options: ReadOptions,
    pub rejects: Option<Rejects>,
    pub preview: Option<Preview>,
    /// The format that the rows are written in, if they are.
    pub output: Option<FileFormat>,
    /// How binary values are written, and so how a filter sees them.
    pub bytes: BytesAs,
}

impl Request {
    pub fn new(options: &TableOptions, sample: Sample, limit: Option<u64>) -> Result<Self> {
        let load = |path| load_format(&Input::open(Some(path))?);
        let options = ReadOptions {
            schema: options.schema.as_deref().map(load).transpose()?,
            rows: options.rows.as_deref().map(framing).transpose()?,
            filter: options.filter.as_deref().map(queries::filter).transpose()?,
            columns: options.kept_columns(),
            types: options.types.clone(),
            key_column: options.key_column.clone(),
            file_column: options.file_column.clone(),
            header: options.header,
            lenient: options.lenient,
            salvage: options.salvage,
            sample: options.schema.is_none().then_some(sample),
            limit,
            threads: options.threads.count(),
            ..ReadOptions::default()
        };
        Ok(Self { options, ..Self::default() })
    }

    /// Saves the rejects once reading has succeeded, or has rejected every line.
    pub fn save_rejects<T>(&self, outcome: Result<T>) -> Result<T> {
        let Some(rejects) = self.rejects.clone() else { return outcome };
        if outcome.as_ref().is_err_and(Failure::is_lack_of_rows) && rejects.count() > 0 {
            return rejects.commit().and(outcome);
        }
        outcome.and_then(|read| rejects.commit().map(|()| read))
    }
}

impl TableOptions {
    /// The names of `--columns`, led by that of `--file-column` if they lack it.
    fn kept_columns(&self) -> Option<Vec<String>> {
        let file = self.file_column.iter().filter(|name| !self.columns.contains(name));
        (!self.columns.is_empty()).then(|| file.chain(&self.columns).cloned().collect())
    }

    /// Starts the file of `--rejects`. `paths` are the arguments that led to the `inputs`.
    pub(super) fn create_rejects(
        &self,
        inputs: &[Input],
        paths: &[PathBuf],
        output: &PathBuf,
        is_forced: bool,
    ) -> Result<Option<Rejects>> {
        let Some(path) = &self.rejects else { return Ok(None) };
        if !is_forced {
            overlap::check_is_outside_folders(path, paths)?;
        }
        let others: Vec<_> = self.schema.iter().chain([output]).collect();
        Rejects::create(path, inputs, &others, is_forced).map(Some)
    }
}

fn framing(text: &str) -> Result<Framing> {
    if text.starts_with(['$', '/']) {
        // This points at the fault in a bad one.
        queries::query(text)?;
    }
    text.parse().map_err(|_| {
        let pointer = quoted(format!("/{}", text.trim_start_matches('.').replace('.', "/")));
        let failure = Failure::usage(format!("--rows {text:?} is neither a pointer nor a query"));
        failure.with_hint(format!(
            "for the rows under that key, use --rows {pointer}; \
             it also takes lines, array, concatenated, columns and split"
        ))
    })
}

/// The format that `schema -o` saved in `input`.
pub fn load_format(input: &Input) -> Result<Format> {
    let mut json = Vec::new();
    let read = input.stored().and_then(|stored| jsonreel_io::text(stored)?.read_to_end(&mut json));
    read.map_err(|error| input.blame(error))?;
    Format::from_json(&json).map_err(|error| {
        let mut text = Recent::new(json.len());
        text.push(&json);
        let failure = input.blame(error).quoting(&text);
        match json.starts_with(b"framing:") {
            true => failure.with_hint("save a schema with jsonreel schema -o FILE, not with >"),
            false => failure,
        }
    })
}
