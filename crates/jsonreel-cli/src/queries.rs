//! Reading a query or a filter from the command line.

use jsonreel::{Error, Filter, Pointer, Position, Query};

use crate::excerpt::Recent;
use crate::failure::{Failure, Result};
use crate::terminal::{note, quoted};

/// JSONPath, or a pointer in which `*` is a wildcard.
pub fn query(text: &str) -> Result<Query> {
    if !text.is_empty() && !text.starts_with(['$', '/']) {
        let example = quoted(from_jq(text).unwrap_or("$.user.id".to_owned()));
        let failure = Failure::usage(format!("{text:?} is neither a query nor a pointer"));
        return Err(failure.with_hint(format!(
            "a query starts with '$', as in {example}, and a pointer starts with '/'"
        )));
    }
    let query = Query::parse(text).map_err(|error| pointing("query", text, &error))?;
    query.warning().inspect(|warning| note(&warning.to_string()));
    Ok(query)
}

/// The query for a path as jq writes it, such as `.items[].id`, or for one without its first dot.
fn from_jq(path: &str) -> Option<String> {
    let query = format!("$.{}", path.strip_prefix('.').unwrap_or(path));
    let query = query.replace("[]", "[*]").replace(".[", "[").trim_end_matches('.').to_owned();
    Query::parse(&query).is_ok().then_some(query)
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
