//! `jsonreel.loads`: one text in memory as Python objects.

use std::cell::RefCell;

use foldhash::HashMap;
use jsonreel::{Cursor, Document, Error, Options, Parser, Query};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PyString};
use smallvec::SmallVec;

use crate::error::{
    JSONDecodeError, compiled, decode_error, decode_exception, refusal, with_refusal,
};
use crate::objects::{self, Object, Unbuilt};
use crate::surrogates;

/// A kept parser holds up to 8 times its longest text.
const LONGEST_FOR_KEPT_PARSER: usize = 128 << 10;
/// A shorter text is parsed sooner than a busy thread would give the GIL back.
const LONGEST_UNDER_GIL: usize = 1 << 20;
const MOST_KEPT_QUERIES: usize = 256;
const SURROGATE_UTF8: (&str, &str) = ("utf-8", "surrogatepass");

/// What a thread keeps between calls, because making it takes longer than parsing a message.
struct Kept {
    strict: Parser,
    lenient: Parser,
    queries: Queries,
}

#[derive(Default)]
struct Queries {
    /// A loop nearly always gives the same one again.
    last: Option<Query>,
    by_text: HashMap<String, Query>,
}

impl Queries {
    #[inline]
    fn get(&mut self, py: Python, text: &str) -> PyResult<&Query> {
        let query = match self.last.take().filter(|last| last.as_str() == text) {
            Some(last) => last,
            None => self.look_up(py, text)?,
        };
        Ok(self.last.insert(query))
    }

    #[inline(never)]
    fn look_up(&mut self, py: Python, text: &str) -> PyResult<Query> {
        if let Some(known) = self.by_text.get(text) {
            return Ok(known.clone());
        }
        if self.by_text.len() == MOST_KEPT_QUERIES {
            self.by_text.clear();
        }
        Ok(self.by_text.entry(text.into()).or_insert(compile(py, text)?).clone())
    }
}

impl Kept {
    fn new() -> Self {
        let [strict, lenient] = [false, true].map(options).map(Parser::with_options);
        Self { strict, lenient, queries: Queries::default() }
    }
}

thread_local! {
    static KEPT: RefCell<Kept> = RefCell::new(Kept::new());
}

/// As in Python's `json`, NaN and Infinity are numbers.
pub const fn options(lenient: bool) -> Options {
    Options::new().non_finite(true).lenient(lenient)
}

/// Reads one JSON text from a str, bytes or a buffer, as `json.loads` does.
///
/// query: return a list of the matches of this JSONPath or JSON Pointer, and make nothing else.
/// decimal: read a number with a fraction or an exponent as a `Decimal`.
/// lenient: allow comments and trailing commas, and read half a surrogate pair as U+FFFD.
#[pyfunction]
#[pyo3(signature = (text, query=None, *, decimal=false, lenient=false))]
pub fn loads<'py>(
    text: &Object<'py>,
    query: Option<&str>,
    decimal: bool,
    lenient: bool,
) -> PyResult<Object<'py>> {
    let py = text.py();
    let call = Call { py, query, decimal, lenient };
    if let Ok(bytes) = text.cast_exact::<PyBytes>() {
        return call.read_bytes(bytes);
    }
    if let Ok(string) = text.cast::<PyString>() {
        return call.read_string(string);
    }
    let Ok(view) = PyMemoryView::from(text) else {
        let found = text.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "the text is a str, bytes or a buffer, not {found}"
        )));
    };
    // Another thread or process could change a buffer after it has been validated.
    call.read_bytes(view.call_method0("tobytes")?.cast()?)
}

#[derive(Clone, Copy)]
struct Call<'py, 'q> {
    py: Python<'py>,
    query: Option<&'q str>,
    decimal: bool,
    lenient: bool,
}

impl<'py> Call<'py, '_> {
    #[inline]
    fn read_bytes(self, bytes: &Bound<'py, PyBytes>) -> PyResult<Object<'py>> {
        // In UTF-16 and UTF-32, the text starts with a mark or has a zero at once.
        if !matches!(bytes.as_bytes(), [0, ..] | [_, 0, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            return self.read(bytes.as_bytes());
        }
        let encoding = self.py.import("json")?.call_method1("detect_encoding", (bytes,))?;
        match bytes.call_method1("decode", (encoding, "surrogatepass")) {
            Ok(string) => self.read_string(string.cast()?),
            Err(cause) => Err(decode_error(cause.to_string(), bytes.as_bytes(), 0)),
        }
    }

    #[inline]
    fn read_string(self, string: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
        match string.to_str() {
            Ok(text) if self.lenient || !text.starts_with('\u{feff}') => self.read(text.as_bytes()),
            Ok(text) => {
                let message = "the str starts with a byte order mark; decode it as utf-8-sig";
                Err(JSONDecodeError::new_err((message, text.to_owned(), 0)))
            }
            // It holds half a surrogate pair.
            Err(_) => self.read(string.call_method1("encode", SURROGATE_UTF8)?.extract()?),
        }
    }

    #[inline]
    fn read(self, text: &[u8]) -> PyResult<Object<'py>> {
        KEPT.with(|kept| match kept.try_borrow_mut() {
            Ok(mut kept) => self.read_with(&mut kept, text),
            // Python code that a build ran has called us again.
            Err(_) => self.read_with(&mut Kept::new(), text),
        })
    }

    fn read_with(self, kept: &mut Kept, text: &[u8]) -> PyResult<Object<'py>> {
        let Self { py, lenient, .. } = self;
        let query = self.query.map(|text| kept.queries.get(py, text)).transpose()?;
        let parse = || Document::parse_with(text, options(lenient));
        let document = match text.len() {
            ..=LONGEST_FOR_KEPT_PARSER if lenient => kept.lenient.parse(text),
            ..=LONGEST_FOR_KEPT_PARSER => kept.strict.parse(text),
            len if len <= LONGEST_UNDER_GIL => parse(),
            _ => py.detach(parse),
        };
        match &document {
            Ok(document) => self.build(document.root(), query, text),
            Err(error) => self.read_past_surrogates(error, query, text),
        }
    }

    #[inline(always)]
    fn build(self, root: Cursor, query: Option<&Query>, text: &[u8]) -> PyResult<Object<'py>> {
        let Self { py, decimal, .. } = self;
        let built = match query {
            None => objects::build(py, root, decimal),
            Some(query) => {
                let mut matches = SmallVec::<[Cursor; 8]>::new();
                let outcome = query.for_each_match(root, |found| matches.push(found));
                outcome.map_err(|error| decode_exception(py, error, text))?;
                objects::build_list(py, &matches, decimal)
            }
        };
        built.map_err(|Unbuilt { cause, number_at }| match number_at {
            Some(at) => with_refusal(py, decode_error(refusal(&cause), text, at), cause, None, at),
            None => cause,
        })
    }

    /// Raises `error`, unless halves of surrogate pairs are all that is wrong.
    #[cold]
    fn read_past_surrogates(
        self,
        error: &Error,
        query: Option<&Query>,
        text: &[u8],
    ) -> PyResult<Object<'py>> {
        use jsonreel::ErrorKind::{InvalidUtf8, UnpairedSurrogate};
        let Self { py, decimal, lenient, .. } = self;
        let may_have_halves = matches!(error.kind(), InvalidUtf8 | UnpairedSurrogate);
        let Some(mended) = may_have_halves.then(|| surrogates::mended(text)).flatten() else {
            return Err(decode_exception(py, error.clone(), text));
        };
        let fault = |error| decode_exception(py, error, &mended);
        let document = Document::parse_with(&mended, options(lenient)).map_err(fault)?;
        let (root, mut matches) = (document.root(), Vec::new());
        match query {
            _ if lenient => self.build(root, query, &mended),
            None => surrogates::build_list(py, &[root], text, decimal)?.get_item(0),
            Some(query) => {
                query.for_each_match(root, |found| matches.push(found)).map_err(fault)?;
                surrogates::build_list(py, &matches, text, decimal)
            }
        }
    }
}

pub fn compile(py: Python, query: &str) -> PyResult<Query> {
    compiled(py, Query::parse(query), query, Query::warning)
}
