//! Errors and notes as Python's exceptions and warnings, with hints in Python's own option names.

use std::io;
use std::path::Path;

use jsonreel::error::printable;
use jsonreel_arrow::{ErrorKind, Layout, Note, Remedy};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::PyString;

import_exception!(jsonreel._errors, Error);
import_exception!(jsonreel._errors, DriftError);
import_exception!(jsonreel._errors, JSONDecodeError);

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<jsonreel_arrow::Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, &error.into())))
    }
}

/// The exception for a table's error. What a callback raised comes back as it was.
pub fn exception(py: Python, error: &jsonreel_arrow::Error) -> PyErr {
    if let Some(cause) = error.io_error().filter(|_| error.kind() == ErrorKind::Io) {
        return io_exception(py, cause, error.input());
    }
    let options = match error.layout().map(layout_options) {
        Some(layout) if error.remedies().contains(&Remedy::Salvage) => {
            vec![format!("{layout}, {SALVAGE}")]
        }
        Some(layout) => vec![layout],
        None => error.remedies().iter().filter_map(|&remedy| option(remedy, error)).collect(),
    };
    let options =
        if options.is_empty() { "".into() } else { format!(" ({})", options.join(" or ")) };
    let raised = match error.kind() {
        ErrorKind::Drift => DriftError::new_err(format!("{error}{options}")),
        _ => Error::new_err(format!("{error}{options}")),
    };
    with_details(py, raised, error, error.hint().map(|hint| format!("{hint}{options}")))
}

/// The exception for the engine's error in a query, or in a source of `items`.
pub fn engine_exception(
    py: Python,
    error: jsonreel::Error,
    source: Option<&str>,
    may_be_lines: bool,
) -> PyErr {
    if error.is_io() {
        let error = jsonreel_arrow::Error::from(io::Error::from(error));
        return exception(py, &error.in_input(None, source));
    }
    let skip = (may_be_lines && error.is_syntax()).then(|| "rejects=... skips bad lines".into());
    let hint = engine_hint(&error).into_iter().chain(skip).reduce(|one, other| one + "; " + &other);
    let text = [
        source.map(|source| format!("{}: ", printable(source))),
        Some(error.message().to_owned()),
        error.position().map(|at| format!(" at {at} (byte {})", at.offset)),
        hint.as_ref().map(|hint| format!("; {hint}")),
    ];
    let raised = Error::new_err(text.into_iter().flatten().collect::<String>());
    with_details(py, raised, &jsonreel_arrow::Error::from(error).in_input(None, source), hint)
}

/// The exception for the engine's error in the `text` of `loads`.
pub fn decode_exception(py: Python, error: jsonreel::Error, text: &[u8]) -> PyErr {
    let hint = engine_hint(&error);
    let message = [Some(error.message()), hint.as_deref()].into_iter().flatten();
    let raised = decode_error(Vec::from_iter(message).join("; "), text, error.offset());
    with_details(py, raised, &error.into(), hint)
}

/// As `json` does, it counts characters, after any byte order mark.
pub fn decode_error(message: String, text: &[u8], offset: u64) -> PyErr {
    let decode = |bytes: &[u8]| {
        let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        String::from_utf8_lossy(unmarked).into_owned()
    };
    let before = decode(text.get(..offset as usize).unwrap_or(text));
    JSONDecodeError::new_err((message, decode(text), before.chars().count()))
}

/// The exception for a failure on the file at `path`.
pub fn file_exception(error: &io::Error, path: &Path) -> PyErr {
    Python::attach(|py| io_exception(py, error, Some(&path.to_string_lossy())))
}

fn io_exception(py: Python, error: &io::Error, file: Option<&str>) -> PyErr {
    let message = file.map_or_else(|| error.to_string(), |file| format!("{file}: {error}"));
    match (error.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()), error.raw_os_error()) {
        (Some(raised), _) => raised.clone_ref(py),
        // Given a code, `OSError` picks its subclass, such as `PermissionError`.
        (_, Some(code)) if cfg!(unix) => {
            PyOSError::new_err((code, error.to_string(), file.map(str::to_owned)))
        }
        _ if error.kind() == io::ErrorKind::InvalidInput => PyValueError::new_err(message),
        _ => io::Error::new(error.kind(), message).into(),
    }
}

fn with_details(
    py: Python,
    raised: PyErr,
    error: &jsonreel_arrow::Error,
    hint: Option<String>,
) -> PyErr {
    let value = raised.value(py);
    let set = || {
        value.setattr("kind", format!("{:?}", error.kind()))?;
        value.setattr("message", error.message())?;
        value.setattr("hint", hint)?;
        value.setattr("source", error.input())?;
        value.setattr("line", error.line())?;
        value.setattr("column", error.column())?;
        value.setattr("offset", error.offset())?;
        value.setattr("path", error.path())?;
        value.setattr("row", error.row())?;
        value.setattr("bad_line", error.bad_line())
    };
    set().err().unwrap_or(raised)
}

/// Gives `raised` the reason why Python will not make a number, such as its limit on digits.
pub fn with_refusal(
    py: Python,
    raised: PyErr,
    cause: PyErr,
    source: Option<&str>,
    at: u64,
) -> PyErr {
    let value = raised.value(py);
    let set = || {
        value.setattr("kind", "Limit")?;
        value.setattr("message", refusal(&cause))?;
        value.setattr("source", source)?;
        value.setattr("offset", at)
    };
    let outcome = set();
    raised.set_cause(py, Some(cause));
    outcome.err().unwrap_or(raised)
}

pub fn refusal(cause: &PyErr) -> String {
    format!("Python refuses the number ({cause})")
}

const LENIENT: &str = "lenient=True";
const SALVAGE: &str = "salvage=True";

fn engine_hint(error: &jsonreel::Error) -> Option<String> {
    use jsonreel::error::Remedy;
    let with = |option| error.hint().map(|hint| format!("{hint} ({option})"));
    let hint = match error.remedy() {
        Some(Remedy::Lenient) => return with(LENIENT),
        Some(Remedy::AllowSeveralValues) => "jsonreel.items reads one value after another",
        Some(Remedy::ReadAsStream) => "jsonreel.items reads it in parts, with a query",
        Some(Remedy::RaiseMaxValueLen) => r#"give a query for its parts, such as "$[*]""#,
        Some(Remedy::AllowSeveralValuesALine | Remedy::AllowLineBreaks) => {
            "with rejects, each line must hold one whole value"
        }
        Some(Remedy::RaiseMaxDepth | Remedy::RaiseMaxTokenLen) => return None,
        _ => error.hint()?,
    };
    Some(hint.to_owned())
}

/// A remedy, as a keyword argument.
fn option(remedy: Remedy, error: &jsonreel_arrow::Error) -> Option<String> {
    let option = match remedy {
        Remedy::DeclareType => {
            return Some(format!("types={{{:?}: ...}}", error.path().unwrap_or("column")));
        }
        Remedy::SampleAll => r#"sample="all""#,
        Remedy::NameColumns => "columns=[...]",
        Remedy::StateSchema => "schema=...",
        Remedy::PointToRows => "rows=...",
        Remedy::SpellNonFinite => r#"nan="null" or nan="string""#,
        Remedy::SpellBytes => r#"bytes="base64" or bytes="hex""#,
        Remedy::Lenient => LENIENT,
        Remedy::Salvage => SALVAGE,
        Remedy::SkipBadLines => "rejects=...",
        Remedy::KeyColumn => "key_column=...",
        Remedy::FileColumn => "file_column=...",
        Remedy::Header => "header=True",
        _ => return None,
    };
    Some(option.to_owned())
}

fn layout_options(Layout { rows, key_column }: &Layout) -> String {
    // Unlike Rust's quotes, Python's own always read back as the same string.
    let literal = |text| Python::attach(|py| format!("{:?}", PyString::new(py, text)));
    let options = [("rows", rows), ("key_column", key_column)].into_iter();
    let given =
        options.filter_map(|(name, value)| Some(format!("{name}={}", literal(value.as_ref()?))));
    Vec::from_iter(given).join(", ")
}

/// What a user should know of a table that was read without an error.
pub fn advice(notes: &[Note]) -> impl Iterator<Item = String> {
    notes.iter().filter_map(|note| match note {
        Note::OneRow { layout, .. } => {
            Some(format!("{note}; to read it as a table, add {}", layout_options(layout)))
        }
        // The format shows these columns, and nothing is lost in them.
        Note::MixedTypes { .. } => None,
        _ => Some(note.to_string()),
    })
}

/// Warns at the nearest line outside the package.
pub fn warn(py: Python, message: String) -> PyResult<()> {
    py.import("jsonreel._errors")?.call_method1("warn", (message,)).map(drop)
}

/// Raises the error of a bad query or filter, and shows its warning.
pub fn compiled<T>(
    py: Python,
    outcome: jsonreel::Result<T>,
    text: &str,
    warning: fn(&T) -> Option<&jsonreel::Error>,
) -> PyResult<T> {
    let query = outcome.map_err(|error| engine_exception(py, error, Some(text), false))?;
    warning(&query)
        .map(|warning| warn(py, format!("{}: {warning}", printable(text))))
        .transpose()?;
    Ok(query)
}
