//! Why a command failed, how to show that, and the exit status that goes with it.

use std::fmt::{self, Display};
use std::io;

use arrow_schema::ArrowError;
use console::{Color, style};
use jsonreel::error::{Remedy, printable};
use jsonreel::{Options, Position};
use jsonreel_arrow::{ErrorKind as Kind, Remedy as TableRemedy};
use jsonreel_io::Unreadable;
use parquet::errors::ParquetError;

use crate::excerpt::{Excerpt, Recent};
use crate::hints;
use crate::mishap::{Mishap, Scene};
use crate::terminal::{label, say};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit status, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// The input is at fault, or has no match.
    BadData = 1,
    /// Bad usage, or reading or writing failed.
    Trouble = 2,
}

pub struct Failure(Box<Details>);

struct Details {
    /// A closed pipe stops the work as a failure does, but with `Success`.
    status: Status,
    message: String,
    hint: Option<String>,
    cause: Cause,
    mishap: Option<Mishap>,
    file: Option<String>,
    position: Option<Position>,
    excerpt: Option<Excerpt>,
}

/// The causes that something more is done about.
#[derive(Clone, Copy, Default, PartialEq)]
enum Cause {
    Syntax,
    /// A fault of syntax that lenient reading passes over.
    Blemish,
    /// Valid JSON that is not what a table takes.
    Type,
    CutOff,
    NoRows,
    #[default]
    Other,
}

impl Failure {
    fn new(status: Status, message: impl Display) -> Self {
        let message = message.to_string();
        let (hint, cause, mishap, file, position, excerpt) = Default::default();
        Self(Box::new(Details { status, message, hint, cause, mishap, file, position, excerpt }))
    }

    pub fn bad_data(message: impl Display) -> Self {
        Self::new(Status::BadData, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Trouble, message)
    }

    /// In a command between backticks, FILE stands for the file at fault.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Takes a library's hint.
    pub fn explained_by(mut self, hint: Option<String>) -> Self {
        self.0.hint = hint;
        self
    }

    fn explained(mut self, cause: Cause, hint: Option<String>) -> Self {
        self.0.cause = cause;
        self.explained_by(hint)
    }

    pub fn in_file(mut self, name: impl Display) -> Self {
        self.0.file = Some(name.to_string());
        self
    }

    pub fn at(mut self, position: Option<Position>) -> Self {
        self.0.position = position;
        self
    }

    /// Where the fault is in the text.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// For a fault of syntax in a sequence of values: that of an earlier line, if one was cut short.
    pub fn or_cut_line(self, recent: &Recent, options: Options) -> Self {
        let earlier = self.0.position.and_then(|at| Scene::new(recent, at).line_cut_short(options));
        let Some(earlier) = earlier else { return self };
        let mut failure = Self::from(earlier).explained_by(None);
        failure.0.file = self.0.file;
        failure
    }

    /// Adds an excerpt and what the text around it tells, if `recent` still has the fault's place.
    pub fn quoting(mut self, recent: &Recent) -> Self {
        let Some(position) = self.0.position else { return self };
        self.0.excerpt = recent.excerpt(position.offset);
        let mishap = || Scene::new(recent, position).mishap();
        self.0.mishap = match self.0.cause {
            Cause::Syntax | Cause::CutOff => mishap(),
            // No pipe is needed where an option will do.
            Cause::Blemish => mishap().filter(|mishap| matches!(mishap, Mishap::BadLine)),
            // A number before each line is JSON too.
            Cause::Type => mishap().filter(|mishap| matches!(mishap, Mishap::PrefixedLines)),
            Cause::NoRows | Cause::Other => None,
        };
        self
    }

    /// Whether the input was read through, and had no rows.
    pub fn is_lack_of_rows(&self) -> bool {
        self.0.cause == Cause::NoRows
    }

    /// Whether the text, or its compressed form, ends too soon.
    pub fn is_cut_off(&self) -> bool {
        self.0.cause == Cause::CutOff
    }

    /// What the text around the fault tells counts for more than the fault alone.
    fn hints(&self) -> Vec<String> {
        let file = self.0.file.as_deref().and_then(hints::file_named);
        let (file, line) = (file.as_deref(), self.0.position.map_or(1, |at| at.line));
        let named = |hint: &str| file.map_or(hint.to_owned(), |file| hints::naming(hint, file));
        let own = self.0.hint.as_deref().map(named);
        match self.0.mishap {
            None => Vec::from_iter(own),
            Some(Mishap::BadLine) => {
                // Nobody will mend a plain line, or the last one of a log that is being written.
                let is_plain = self.0.position.is_some_and(|at| at.column == 1);
                let is_useful =
                    |hint: &String| !self.is_cut_off() && (!is_plain || hint.contains("--"));
                let mut hints = Vec::from_iter(own.filter(is_useful));
                if !hints.iter().any(|hint| hint.contains("--rejects")) {
                    hints.push(hints::BAD_LINE.to_owned());
                }
                hints
            }
            Some(Mishap::PaddedCut) => own.into_iter().chain([hints::PADDED_CUT.into()]).collect(),
            Some(mishap) => Vec::from_iter(hints::for_mishap(mishap, line, file)),
        }
    }

    /// The place and the message, on one line.
    pub fn summary(&self) -> String {
        match (&self.0.file, self.0.position) {
            (Some(file), Some(at)) => {
                format!("{file}:{}:{}: {}", at.line, at.column, self.0.message)
            }
            (Some(file), None) => format!("{file}: {}", self.0.message),
            (None, _) => self.0.message.clone(),
        }
    }

    /// Shows the failure on standard error.
    pub fn report(self) -> Status {
        if self.0.status != Status::Success {
            say(&self.to_string());
        }
        self.0.status
    }

    fn of_io(error: &io::Error) -> Self {
        match (Unreadable::of(error), error.kind()) {
            (Some(Unreadable::Binary), _) => Self::usage(error).with_hint(
                "head, schema and convert read it, from a file that is not piped or wrapped in .gz",
            ),
            (Some(Unreadable::Corrupt(_, why)), _)
                if why.kind() == io::ErrorKind::UnexpectedEof =>
            {
                Self::bad_data(error).explained(Cause::CutOff, None)
            }
            (Some(cause), _) => Self::bad_data(error).explained(Cause::Other, cause.hint()),
            (_, io::ErrorKind::BrokenPipe) => Self::new(Status::Success, error),
            (_, io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof) => Self::bad_data(error),
            _ => Self::new(Status::Trouble, error),
        }
    }

    /// Parquet and Arrow wrap each other's errors, and those of the file beneath them.
    fn of_wrapper(error: &(dyn std::error::Error + 'static)) -> Self {
        let mut causes = std::iter::successors(Some(error), |error| error.source());
        match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
            // The standard library's words for this are "failed to fill whole buffer".
            Some(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Self::bad_data("the file is damaged or cut short")
            }
            Some(cause) => Self::of_io(cause),
            None => Self::bad_data(error),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = style(printable(&self.summary()).into_owned()).bold().for_stderr();
        writeln!(f, "{} {summary}", label("error", Color::Red))?;
        if let (Some(Excerpt { text, caret }), Some(at)) = (&self.0.excerpt, self.0.position) {
            let line = at.line.to_string();
            let margin = |number| style(format!(" {number:>0$} |", line.len())).blue().for_stderr();
            writeln!(f, "{} {text}", margin(line.as_str()))?;
            writeln!(f, "{} {:caret$}{}", margin(""), "", style('^').red().bold().for_stderr())?;
        }
        let hint = label("hint", Color::Cyan);
        self.hints().iter().try_for_each(|text| writeln!(f, "{hint} {}", printable(text)))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::of_io(&error)
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        Self::of_wrapper(&error)
    }
}

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        Self::of_wrapper(&error)
    }
}

impl From<jsonreel::Error> for Failure {
    fn from(error: jsonreel::Error) -> Self {
        if let Some(cause) = error.io_error() {
            return Self::of_io(cause);
        }
        let cause = match error.remedy() {
            Some(Remedy::KeepWholeValues) => Cause::CutOff,
            Some(Remedy::Lenient) => Cause::Blemish,
            _ if error.is_syntax() => Cause::Syntax,
            _ => Cause::Other,
        };
        let failure = match error.kind() {
            jsonreel::ErrorKind::UnsupportedKernel => Self::usage(error.message()),
            _ => Self::bad_data(error.message()).at(error.position()),
        };
        failure.explained(cause, hints::for_text(&error))
    }
}

impl From<jsonreel_arrow::Error> for Failure {
    fn from(error: jsonreel_arrow::Error) -> Self {
        let (status, cause) = match error.kind() {
            Kind::Format => (Status::Trouble, Cause::Other),
            Kind::Syntax if error.remedies().contains(&TableRemedy::Lenient) => {
                (Status::BadData, Cause::Blemish)
            }
            Kind::Syntax => (Status::BadData, Cause::Syntax),
            Kind::Type => (Status::BadData, Cause::Type),
            _ if error.is_lack_of_rows() => (Status::BadData, Cause::NoRows),
            _ => (Status::BadData, Cause::Other),
        };
        let place = error.offset().zip(error.line()).zip(error.column());
        let hint = hints::for_table(&error);
        let mut failure = match (error.io_error(), error.row()) {
            (Some(cause), _) if error.remedies().is_empty() => Self::of_io(cause),
            (Some(cause), _) => Self::of_io(cause).explained_by(hint),
            (None, Some(row)) => {
                Self::new(status, format!("row {row}: {}", error.message())).explained(cause, hint)
            }
            (None, None) => Self::new(status, error.message())
                .explained(cause, hint)
                .at(place.map(|((offset, line), column)| Position { offset, line, column })),
        };
        failure.0.file = error.input().map(str::to_owned);
        failure
    }
}
