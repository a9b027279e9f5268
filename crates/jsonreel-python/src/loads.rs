//! `jsonreel.loads`: one text in memory as Python objects.

use std::cell::RefCell;

use foldhash::HashMap;
use jsonreel::{Cursor, Document, Options, Parser, Query};
use pyo3::exceptions::{PyTypeError, PyUnicodeEncodeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PyString};
use smallvec::SmallVec;

use crate::error::{
    JSONDecodeError, compiled, decode_error, decode_exception, refusal, with_refusal,
};
use crate::objects::{self, Object, Unbuilt};

/// A kept parser holds up to 8 times its longest text.
const LONGEST_FOR_KEPT_PARSER: usize = 128 << 10;
/// A shorter text is parsed sooner than a busy thread would give the GIL back.
const LONGEST_UNDER_GIL: usize = 1 << 20;
const MOST_KEPT_QUERIES: usize = 256;

/// What a thread keeps between calls, because making it takes longer than parsing a message.
struct Kept {
    strict: Parser,
    lenient: Parser,
    queries: HashMap<String, Query>,
}

impl Kept {
    fn new() -> Self {
        let [strict, lenient] = [false, true].map(options).map(Parser::with_options);
        Self { strict, lenient, queries: HashMap::default() }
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
            Err(cause) if cause.is_instance_of::<PyUnicodeEncodeError>(self.py) => {
                let at = cause.value(self.py).getattr("start")?.unbind();
                let message = "the str holds half a surrogate pair, which is not text";
                Err(JSONDecodeError::new_err((message, string.clone().unbind(), at)))
            }
            Err(cause) => Err(cause),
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
        let Self { py, decimal, lenient, .. } = self;
        let query = match self.query.map(|text| (text, kept.queries.get(text))) {
            None => None,
            Some((_, Some(query))) => Some(query),
            Some((text, None)) => {
                if kept.queries.len() == MOST_KEPT_QUERIES {
                    kept.queries.clear();
                }
                Some(&*kept.queries.entry(text.into()).or_insert(compile(py, text)?))
            }
        };
        let parse = || Document::parse_with(text, options(lenient));
        let document = match text.len() {
            ..=LONGEST_FOR_KEPT_PARSER if lenient => kept.lenient.parse(text),
            ..=LONGEST_FOR_KEPT_PARSER => kept.strict.parse(text),
            len if len <= LONGEST_UNDER_GIL => parse(),
            _ => py.detach(parse),
        };
        let fault = |error| decode_exception(py, error, text);
        let root = document.as_ref().map_err(|error| fault(error.clone()))?.root();
        let built = match query {
            None => objects::build(py, root, decimal),
            Some(query) => {
                let mut matches = SmallVec::<[Cursor; 8]>::new();
                for found in query.matches(root) {
                    matches.push(found.map_err(fault)?);
                }
                objects::build_list(py, &matches, decimal)
            }
        };
        built.map_err(|Unbuilt { cause, number_at }| match number_at {
            Some(at) => with_refusal(py, decode_error(refusal(&cause), text, at), cause, None, at),
            None => cause,
        })
    }
}

pub fn compile(py: Python, query: &str) -> PyResult<Query> {
    compiled(py, Query::parse(query), query, Query::warning)
}
