//! Reading JSONPath, by the grammar and the rules on types of RFC 9535.
//!
//! Literals are read by the JSON parser, so a number keeps all its digits.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::pattern::{Cover, FoundPattern, Pattern};
use super::tree::{Findings, Operand, Segment, Selector, Slice, Subquery, Test};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::position::Position;
use crate::printable::printable;

const LONGEST: usize = 64 << 10;
/// Filters, parentheses and calls inside each other.
const DEEPEST: usize = 64;
const MOST_PATTERNS: usize = 64;
const LARGEST_INTEGER: u64 = (1 << 53) - 1;

pub(super) struct Syntax<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// How many filter selectors it is inside.
    filters: usize,
    patterns: usize,
    pub findings: Findings,
}

/// What a part of a filter is, before it is known what it is used for.
enum Term {
    /// Literals and functions that give a value.
    Value(Operand),
    Query(Subquery),
    Logical(Test),
}

/// Whole texts, and their segments.
impl<'a> Syntax<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self> {
        let findings = Findings::default();
        let syntax = Syntax { text, at: 0, depth: 0, filters: 0, patterns: 0, findings };
        if text.len() > LONGEST {
            let at = text.floor_char_boundary(LONGEST);
            return Err(syntax.past_limit(at, LONGEST, "bytes"));
        }
        Ok(syntax)
    }

    pub(super) fn whole_query(&mut self) -> Result<Vec<Segment>> {
        self.expect("$", "'$'")?;
        let segments = self.segments()?;
        match self.rest() {
            "" => Ok(segments),
            _ => Err(self.expected("'.', '[' or the end")),
        }
    }

    pub(super) fn whole_test(&mut self) -> Result<Test> {
        let test = self.test()?;
        match self.rest() {
            "" => Ok(test),
            _ => Err(self.expected("an operator or the end")),
        }
    }

    fn segments(&mut self) -> Result<Vec<Segment>> {
        let mut segments = Vec::new();
        while self.rest().trim_start_matches(is_space).starts_with(['.', '[']) {
            let start = self.skip_space();
            let is_descendant = self.eat("..");
            let is_dotted = !is_descendant && self.eat(".");
            let selectors = if !is_dotted && self.eat("[") {
                self.selectors()?
            } else if self.eat("*") {
                vec![Selector::Wildcard]
            } else if self.rest().starts_with(|c: char| is_in_name(c) && !c.is_ascii_digit()) {
                vec![Selector::Name(self.take_while(is_in_name).into(), None)]
            } else {
                let hint = "write an index as [0], and a name that is not a word as ['a-b']";
                return Err(self.expected("a name or '*'").hinting(hint));
            };
            segments.push(Segment { selectors, is_descendant, start });
        }
        Ok(segments)
    }

    /// Reads on from an opening bracket.
    fn selectors(&mut self) -> Result<Vec<Selector>> {
        let selectors = self.separated(",", Self::selector)?;
        self.expect("]", "',' or ']'").map(|()| selectors)
    }

    fn selector(&mut self) -> Result<Selector> {
        if self.eat("*") {
            return Ok(Selector::Wildcard);
        } else if self.eat("?") {
            self.filters += 1;
            let test = self.nested(Self::test)?;
            self.filters -= 1;
            return Ok(Selector::Filter(test));
        } else if self.rest().starts_with(['\'', '"']) {
            return Ok(Selector::Name(self.string()?.root().as_str()?.into(), None));
        }
        let start = self.integer()?;
        if !self.eat(":") {
            let wanted = "a name in quotes, an index, a slice, '*' or '?'";
            return start.map(Selector::Index).ok_or_else(|| self.expected(wanted));
        }
        let end = self.integer()?;
        let step = if self.eat(":") { self.integer()? } else { None };
        Ok(Selector::Slice(Slice { start, end, step: step.unwrap_or(1) }))
    }

    /// An integer, if one is next, and the space around it.
    fn integer(&mut self) -> Result<Option<i64>> {
        let start = self.skip_space();
        let text = self.take_while(|c| c == '-' || c.is_ascii_digit());
        self.skip_space();
        match text.parse::<i64>() {
            _ if text.is_empty() => Ok(None),
            Ok(n) if n.to_string() == text && n.unsigned_abs() <= LARGEST_INTEGER => Ok(Some(n)),
            _ => {
                Err(self.invalid(start, "an index has no leading zero, and is below 2^53 in size"))
            }
        }
    }

    /// A string in either kind of quotes, which differ from JSON's only in which one is escaped.
    fn string(&mut self) -> Result<Document<'static>> {
        let (start, mut json) = (self.at, String::from('"'));
        let mut characters = self.rest().chars();
        let quote = characters.next();
        loop {
            match characters.next() {
                None => return Err(self.invalid(start, "the string has no closing quote")),
                closer if closer == quote => break,
                Some('"') => json.push_str("\\\""),
                Some('\\') => match (characters.next(), quote) {
                    (Some('\''), Some('\'')) => json.push('\''),
                    (Some('\'' | '"'), _) if quote == Some('\'') => {
                        return Err(self.invalid(start, "in single quotes, '\"' takes no escape"));
                    }
                    (escaped, _) => json.extend(['\\'].into_iter().chain(escaped)),
                },
                Some(plain) => json.push(plain),
            }
        }
        self.at = self.text.len() - characters.as_str().len();
        let hint = r"in a pattern, write \\. for a dot and [0-9] for a digit";
        let hint = json.contains('\\').then_some(hint);
        self.json(start, &(json + "\"")).map_err(|error| error.hinting(hint))
    }

    fn json(&self, start: usize, text: &str) -> Result<Document<'static>> {
        let literal = Document::parse(text).map(Document::into_owned);
        literal.map_err(|error| self.invalid(start, error.message()))
    }
}

/// Filters.
impl Syntax<'_> {
    fn test(&mut self) -> Result<Test> {
        let join = |mut tests: Vec<Test>, join: fn(Vec<Test>) -> Test| match tests.len() {
            1 => tests.remove(0),
            _ => join(tests),
        };
        let all = |syntax: &mut Self| Ok(join(syntax.separated("&&", Self::basic)?, Test::All));
        Ok(join(self.separated("||", all)?, Test::Any))
    }

    fn basic(&mut self) -> Result<Test> {
        let is_negated = self.eat("!");
        let start = self.skip_space();
        let test = if self.eat("(") {
            let test = self.nested(Self::test)?;
            self.expect(")", "an operator or ')'").map(|()| test)?
        } else {
            let left = self.term()?;
            self.skip_space();
            match left {
                _ if self.rest().starts_with(['=', '!', '<', '>']) => match is_negated {
                    true => return Err(self.invalid(start, "after '!', a comparison needs ( )")),
                    false => self.comparison(start, left)?,
                },
                Term::Query(query) => Test::Exists(query),
                Term::Logical(test) => test,
                Term::Value(_) => return Err(self.expected("a comparison of this value")),
            }
        };
        Ok(if is_negated { Test::Not(Box::new(test)) } else { test })
    }

    fn comparison(&mut self, start: usize, left: Term) -> Result<Test> {
        let left = self.comparable(start, left)?;
        let operators = [
            ("==", Equal..=Equal),
            ("!=", Equal..=Equal),
            ("<=", Less..=Equal),
            (">=", Equal..=Greater),
            ("<", Less..=Less),
            (">", Greater..=Greater),
        ];
        let Some((sign, orders)) = operators.into_iter().find(|(sign, _)| self.eat(sign)) else {
            return Err(self.expected("'==', '!=', '<', '<=', '>' or '>='"));
        };
        let (start, right) = (self.skip_space(), self.term()?);
        let test = Test::Compare(left, orders, self.comparable(start, right)?);
        Ok(if sign == "!=" { Test::Not(Box::new(test)) } else { test })
    }

    /// The grammar gives a singular query no space inside its brackets.
    fn comparable(&self, start: usize, term: Term) -> Result<Operand> {
        if let Term::Query(Subquery { segments, is_singular: true, .. }) = &term {
            let ends = segments.iter().skip(1).map(|next| next.start).chain([self.at]);
            for (segment, end) in segments.iter().zip(ends) {
                let text = self.text[segment.start..end].trim_end_matches(is_space);
                let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                if inside.is_some_and(|inside| inside != inside.trim_matches(is_space)) {
                    let message = "a query that is compared has no space inside its brackets";
                    return Err(self.invalid(segment.start, message));
                }
            }
        }
        self.value(start, term)
    }

    fn value(&self, start: usize, term: Term) -> Result<Operand> {
        match term {
            Term::Value(operand) => Ok(operand),
            Term::Query(query) if query.is_singular => Ok(Operand::Value(query)),
            Term::Query(_) => Err(self
                .invalid(start, "one value is needed here, and this query may match several")
                .hinting("to ask whether any passes a test, nest a filter: @.tags[?@ == 'new']")),
            Term::Logical(_) => Err(self.invalid(start, "match and search are tests, not values")),
        }
    }

    fn term(&mut self) -> Result<Term> {
        let (start, literal) = (self.at, |json| Term::Value(Operand::Literal(Box::new(json))));
        match self.rest().chars().next() {
            Some('@' | '$') => self.subquery().map(Term::Query),
            Some('\'' | '"') => self.string().map(literal),
            Some('-' | '0'..='9') => {
                let number = self.take_while(|c| c.is_ascii_digit() || "+-.eE".contains(c));
                self.json(start, number).map(literal)
            }
            _ => match self.take_while(is_in_name) {
                name if !name.is_empty() && self.eat("(") => {
                    self.nested(|syntax| syntax.call(start, name))
                }
                word @ ("true" | "false" | "null") => self.json(start, word).map(literal),
                word => {
                    self.at = start;
                    let hint = match &*word.to_ascii_lowercase() {
                        "true" | "false" | "null" | "none" => "write true, false or null",
                        _ => "write a field as @.name, and a text in quotes",
                    };
                    Err(self.expected("a query, a literal or a function").hinting(hint))
                }
            },
        }
    }

    fn subquery(&mut self) -> Result<Subquery> {
        let is_absolute = self.eat("$");
        if !is_absolute {
            self.expect("@", "a query, which starts with '@' or '$'")?;
        }
        let segments = self.segments()?;
        self.findings.needs_root |= is_absolute;
        if is_absolute || self.filters == 0 {
            self.findings.root_keys.push(match segments.first().and_then(Segment::singular) {
                Some(Selector::Name(key, _)) => Some(key.clone()),
                _ => None,
            });
        }
        let is_singular = segments.iter().all(|segment| segment.singular().is_some());
        Ok(Subquery { segments, is_absolute, is_singular })
    }

    /// Reads on from the opening parenthesis of a function that is named at `start`.
    fn call(&mut self, start: usize, name: &str) -> Result<Term> {
        self.skip_space();
        let term = match name {
            "length" => Term::Value(Operand::Length(Box::new(self.argument()?))),
            "count" => Term::Value(Operand::Count(self.subquery()?)),
            "value" => Term::Value(Operand::Value(self.subquery()?)),
            "match" => Term::Logical(self.pattern_test(Cover::Whole)?),
            "search" => Term::Logical(self.pattern_test(Cover::Part)?),
            _ => {
                let unknown = self.invalid(start, &format!("there is no function {name}"));
                return Err(unknown.hinting("there are length, count, match, search and value"));
            }
        };
        self.skip_space();
        self.expect(")", "')'").map(|()| term)
    }

    fn argument(&mut self) -> Result<Operand> {
        let (start, term) = (self.skip_space(), self.term()?);
        self.skip_space();
        self.value(start, term)
    }

    fn pattern_test(&mut self, cover: Cover) -> Result<Test> {
        let subject = self.argument()?;
        self.expect(",", "',' and a pattern")?;
        let (start, source) = (self.skip_space(), self.argument()?);
        self.patterns += 1;
        if self.patterns > MOST_PATTERNS {
            return Err(self.past_limit(start, MOST_PATTERNS, "patterns"));
        }
        if let Operand::Literal(literal) = &source
            && let Ok(text) = literal.root().as_str()
        {
            let pattern = Pattern::new(text, cover).map_err(|error| self.place(error, start))?;
            if !pattern.is_valid() && self.findings.warning.is_none() {
                let message = "a pattern is not an I-Regexp (RFC 9485), and so matches nothing";
                let hint = r"it has no \d, \w, \s or flags, so write a class such as [0-9] or [Aa]";
                let warning = Error::new(ErrorKind::InvalidQuery, message).hinting(hint);
                self.findings.warning = Some(self.place(warning, start));
            }
            return Ok(Test::Pattern(subject, pattern));
        }
        Ok(Test::FoundPattern(subject, source, FoundPattern::new(cover)))
    }
}

/// Moving along the text, and errors.
impl<'a> Syntax<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let is_next = self.rest().starts_with(wanted);
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    fn expect(&mut self, wanted: &str, described: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(described)) }
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(is_taken).len();
        &self.text[start..self.at]
    }

    /// Returns the offset after it.
    fn skip_space(&mut self) -> usize {
        self.take_while(is_space);
        self.at
    }

    /// One or more items, with any space around each.
    fn separated<T>(&mut self, by: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while items.is_empty() || self.eat(by) {
            self.skip_space();
            items.push(item(self)?);
            self.skip_space();
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(self.past_limit(self.at - 1, DEEPEST, "levels of nesting"));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn expected(&self, wanted: &str) -> Error {
        let rest = self.rest();
        let found = match rest.chars().next() {
            Some(next) => format!("'{}'", printable(&next.to_string())),
            None => "the end".into(),
        };
        let starts_word = |word: &str| rest.to_ascii_lowercase().starts_with(word);
        let hint = if ["and ", "or ", "&", "| @"].into_iter().any(starts_word) {
            Some("join tests with && or ||")
        } else if ["=~", "like ", "contains "].into_iter().any(starts_word) {
            Some("test for a pattern with search(@.name, 'a.*b')")
        } else if starts_word("in ") {
            Some("test for each value: @.a == 1 || @.a == 2")
        } else {
            let is_in_shorthand = self.text[..self.at].ends_with(is_in_name);
            (is_in_shorthand && rest.starts_with(['-', ':', '@', '$', '/']))
                .then_some("write a name that is not a word as ['a-b']")
        };
        self.invalid(self.at, &format!("expected {wanted}, found {found}")).hinting(hint)
    }

    fn invalid(&self, at: usize, reason: &str) -> Error {
        self.place(Error::new(ErrorKind::InvalidQuery, format!("invalid query: {reason}")), at)
    }

    fn past_limit(&self, at: usize, limit: usize, things: &str) -> Error {
        let message = format!("the query has more than the limit of {limit} {things}");
        self.place(Error::new(ErrorKind::QueryLimit, message), at)
    }

    fn place(&self, error: Error, at: usize) -> Error {
        error.at(Position::START.after(&self.text.as_bytes()[..at]))
    }
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}
