//! `convert`: vets the output, and takes the rows there through a table or as text.

use std::hint::black_box;
use std::path::Path;

use arrow_array::RecordBatch;
use jsonreel_arrow::Sample;
use jsonreel_io::FileFormat;

use super::copy::{self, Spelling};
use super::request::Request;
use super::write::Writer;
use super::{Table, report};
use crate::arguments::Convert;
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::input::{Input, is_dash};
use crate::overlap;

pub fn convert(arguments: &Convert) -> Result<()> {
    // glibc then keeps freed blocks this large, so that batches reuse their pages.
    drop(black_box(Vec::<u8>::with_capacity(24 << 20)));

    let (paths, output) = match (arguments.paths.as_slice(), &arguments.output) {
        (paths, Some(output)) => (paths, output),
        ([paths @ .., output], None) if !paths.is_empty() => (paths, output),
        _ => {
            return Err(Failure::usage("convert needs an input and an output")
                .with_hint("give - for standard input or output"));
        }
    };
    let mut inputs = Input::open_all(paths)?;
    inputs[0].is_replaced = overlap::is_in_place(output, &inputs[0]);
    let format = output_format(arguments.to, output)?;
    let writer = Writer::new(arguments, output, format)?;
    overlap::check_output(output, &inputs, arguments.force)?;
    if !arguments.force {
        overlap::check_is_outside_folders(output, paths)?;
    }

    // Rows that have gone down a pipe cannot be widened, so files are sniffed to their end first.
    let sample = match Destination::can_restart(output) {
        false if inputs.iter().all(|input| input.file().is_some()) => Sample::All,
        _ => arguments.sample.unwrap_or_default(),
    };
    let request = Request {
        rejects: arguments.table.create_rejects(&inputs, paths, output, arguments.force)?,
        output: Some(format),
        bytes: arguments.bytes.unwrap_or_default(),
        ..Request::new(&arguments.table, sample, arguments.limit)?
    };
    let is_copy = matches!(format, FileFormat::Json | FileFormat::Ndjson)
        && inputs.iter().all(|input| input.binary_format().is_none())
        && request.options.schema.is_none()
        && request.options.types.is_empty();
    let written = if is_copy {
        let spelling = Spelling {
            is_array: format == FileFormat::Json,
            omits_nulls: arguments.omit_nulls,
            nan: arguments.nan.unwrap_or_default(),
        };
        copy::copy(&inputs, &request, spelling, Destination::create(Some(output))?)
    } else {
        Table::open(inputs, &request)?.read(|schema, batches| {
            let mut rows = 0;
            let count = |batch: &Result<_>| rows += batch.as_ref().map_or(0, RecordBatch::num_rows);
            let (out, tally) = writer.write(schema, &mut batches.inspect(count))?;
            Ok((out, report::Tally { rows: rows as u64, ..tally }))
        })
    };

    // The output may replace the input, so the lines that it lacks are saved first.
    let ((out, tally), notes) = request.save_rejects(written)?;
    let streamed = out.written();
    out.commit()?;
    report::notes(&notes);
    let file = output.metadata().ok().filter(|_| Destination::can_restart(output));
    // CSV has no types, and spells the strings of a mixed column as it does any other.
    let notes = if format.is_delimited() { &[] } else { &notes[..] };
    tally.report(file.map_or(streamed, |file| file.len()), notes);
    Ok(())
}

/// The format that `--to` or the name asks for, if the two agree.
fn output_format(stated: Option<FileFormat>, path: &Path) -> Result<FileFormat> {
    let implied = if is_dash(path) { Some(FileFormat::Ndjson) } else { FileFormat::of(path) };
    let format = stated.or(implied);
    jsonreel_io::check_name(path, format.unwrap_or(FileFormat::Ndjson)).map_err(|error| {
        Failure::from(error).with_hint(
            "end it in .ndjson, .json, .csv, .parquet or .arrow, or give - and --to and pipe it on",
        )
    })?;
    if let Some(
        (FileFormat::Json, FileFormat::Ndjson) | (FileFormat::Arrow, FileFormat::ArrowStream),
    ) = stated.zip(FileFormat::of(path))
    {
        return Err(Failure::usage(format!("--to contradicts the name {}", path.display()))
            .with_hint("leave out --to, or change the extension"));
    }
    format.ok_or_else(|| {
        Failure::usage(format!("cannot tell the format of {}", path.display()))
            .with_hint("end it in .ndjson, .json, .csv, .parquet or .arrow, or use --to")
    })
}
