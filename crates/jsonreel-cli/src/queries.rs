//! Reading a query or a filter from the command line.

use jsonreel::{Error, Filter, Pointer, Position, Query};

use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::terminal::note;

/// JSONPath, or a pointer in which `*` is a wildcard.
pub fn query(text: &str) -> Result<Query> {
    if !text.is_empty() && !text.starts_with(['$', '/']) {
        return Err(Failure::usage(format!("{text:?} is neither a query nor a pointer"))
            .with_hint(
                "a query starts with '$', as in '$.user.id', and a pointer starts with '/'",
            ));
    }
    let query = Query::parse(text).map_err(|error| pointing("query", text, &error))?;
    query.warning().inspect(|warning| note(&warning.to_string()));
    Ok(query)
}

/// A pointer in which `*` is a key like any other.
pub fn literal_pointer(text: &str) -> Result<Query> {
    Ok(Query::from(&Pointer::parse(text).map_err(|error| pointing("pointer", text, &error))?))
}

pub fn filter(text: &str) -> Result<Filter> {
    let filter = Filter::parse(text).map_err(|error| pointing("--where", text, &error))?;
    filter.warning().inspect(|warning| note(&warning.to_string()));
    Ok(filter)
}

/// Shows `text` with a caret under its fault, as if it were the file `name`.
fn pointing(name: &str, text: &str, error: &Error) -> Failure {
    let mut recent = Recent::new(text.len());
    recent.push(text.as_bytes());
    let failure = Failure::usage(error.message()).explained_by(error.hint().map(str::to_owned));
    failure.in_file(name).at(error.position().or(Some(Position::START))).quoting(&recent)
}
