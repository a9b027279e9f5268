//! The regular expressions of `match` and `search`: I-Regexp (RFC 9485), run by `regex`.
//!
//! A pattern is checked against that grammar while it is rewritten, so nothing that only `regex`
//! knows gets through. A text that is no I-Regexp matches nothing, as RFC 9535 demands.

use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

use crate::error::{Error, ErrorKind, Result};

/// The most bytes of a pattern's text, and of its compiled form.
struct Limits(usize, usize);

const IN_QUERY: Limits = Limits(16 << 10, 4 << 20);
/// Each record may bring a new one.
const IN_DATA: Limits = Limits(1 << 10, 256 << 10);

const CATEGORIES: &str = "L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps \
                          Z Zl Zp Zs S Sc Sk Sm So C Cc Cf Cn Co";

/// How much of a text a pattern must cover.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Cover {
    Whole,
    Part,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    pub(super) fn new(text: &str, cover: Cover) -> Result<Self> {
        Pattern::within(IN_QUERY, text, cover)
    }

    fn within(Limits(longest, largest): Limits, text: &str, cover: Cover) -> Result<Self> {
        let refusal = |message: String| Error::new(ErrorKind::QueryLimit, message);
        if text.len() > longest {
            return Err(refusal(format!("a pattern is longer than the limit of {longest} bytes")));
        }
        let mut rewriter = Rewriter { rest: text, out: String::new() };
        if rewriter.pattern().is_none() {
            return Ok(Pattern(None));
        }
        let source = match cover {
            Cover::Whole => format!("^(?:{})$", rewriter.out),
            Cover::Part => rewriter.out,
        };
        match RegexBuilder::new(&source).size_limit(largest).build() {
            Ok(regex) => Ok(Pattern(Some(regex))),
            Err(_) => Err(refusal(format!(
                "a pattern nests too deeply, or compiles to more than the limit of {largest} bytes"
            ))),
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

/// Compiles patterns that are found in the data, and keeps the last.
#[derive(Clone, Debug)]
pub(crate) struct FoundPattern {
    cover: Cover,
    last: Arc<Mutex<Option<Remembered>>>,
}

/// A pattern, after its text.
type Remembered = (String, Arc<Pattern>);

impl FoundPattern {
    pub(super) fn new(cover: Cover) -> Self {
        FoundPattern { cover, last: Arc::default() }
    }

    pub(super) fn compile(&self, text: &str) -> Result<Arc<Pattern>> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, pattern)) = last().as_ref().filter(|(known, _)| known == text) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new(Pattern::within(IN_DATA, text, self.cover)?);
        *last() = Some((text.into(), pattern.clone()));
        Ok(pattern)
    }
}

/// Each method returns `None` if the text breaks the grammar.
struct Rewriter<'a> {
    rest: &'a str,
    out: String,
}

impl Rewriter<'_> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.starts_with(wanted) && self.next().is_some()
    }

    fn pattern(&mut self) -> Option<()> {
        let (mut depth, mut starts_branch) = (0usize, true);
        while !self.rest.is_empty() {
            let ends_branch = |rest: &str| rest.is_empty() || rest.starts_with(['|', ')']);
            if self.rest.starts_with(r"\p") || self.rest.starts_with(r"\P") {
                self.category()?;
            } else {
                match self.next()? {
                    opener @ ('(' | '|') => {
                        self.out.push_str(if opener == '(' { "(?:" } else { "|" });
                        (depth, starts_branch) = (depth + usize::from(opener == '('), true);
                        continue;
                    }
                    ')' => {
                        depth = depth.checked_sub(1)?;
                        self.out.push(')');
                    }
                    // The grammar has no anchors, but the RFC's mappings and the suite keep these.
                    '^' if starts_branch => self.out.push('^'),
                    '$' if ends_branch(self.rest) => self.out.push('$'),
                    '.' => self.out.push_str(r"[^\n\r]"),
                    '[' => self.class()?,
                    '\\' => self.escape().map(|escaped| self.push_literal(escaped))?,
                    '*' | '+' | '?' | '{' | '}' | ']' => return None,
                    plain => self.push_literal(plain),
                }
            }
            self.quantifier()?;
            starts_branch = false;
        }
        (depth == 0).then_some(())
    }

    fn quantifier(&mut self) -> Option<()> {
        let len = match self.rest.bytes().next() {
            Some(b'*' | b'+' | b'?') => 1,
            Some(b'{') => {
                let (counts, _) = self.rest[1..].split_once('}')?;
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                let count = |digits: &str| {
                    let is_count = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
                    is_count.then(|| digits.parse().unwrap_or(u64::MAX))
                };
                let most = if most.is_empty() { u64::MAX } else { count(most)? };
                (count(least)? <= most).then_some(counts.len() + 2)?
            }
            _ => 0,
        };
        self.out.push_str(self.rest.split_at(len).0);
        self.rest = &self.rest[len..];
        Some(())
    }

    /// Reads on from an opening bracket. A `-` stands for itself only at either end.
    fn class(&mut self) -> Option<()> {
        let opener = if self.eat('^') { "[^" } else { "[" };
        self.out.push_str(opener);
        let mut is_first = true;
        while is_first || !self.eat(']') {
            if self.rest.starts_with(r"\p") || self.rest.starts_with(r"\P") {
                self.category()?;
            } else if (is_first || self.rest.starts_with("-]")) && self.eat('-') {
                self.push_literal('-');
            } else {
                let low = self.class_character()?;
                self.push_literal(low);
                if !self.rest.starts_with("-]") && self.eat('-') {
                    let high = self.class_character().filter(|&high| low <= high)?;
                    self.out.push('-');
                    self.push_literal(high);
                }
            }
            is_first = false;
        }
        self.out.push(']');
        Some(())
    }

    fn class_character(&mut self) -> Option<char> {
        match self.next()? {
            '\\' => self.escape(),
            '-' | '[' | ']' => None,
            plain => Some(plain),
        }
    }

    /// Reads on from a backslash.
    fn escape(&mut self) -> Option<char> {
        match self.next()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            other => r"()*+-.?[\]^{|}".contains(other).then_some(other),
        }
    }

    /// Reads from the backslash of `\p{…}` or `\P{…}`.
    fn category(&mut self) -> Option<()> {
        let (escape, rest) = self.rest.split_at(2);
        let (name, rest) = rest.strip_prefix('{')?.split_once('}')?;
        self.rest = rest;
        CATEGORIES.split(' ').find(|&category| category == name)?;
        write!(self.out, "{escape}{{gc={name}}}").ok()
    }

    fn push_literal(&mut self, character: char) {
        _ = write!(self.out, r"\x{{{:x}}}", u32::from(character));
    }
}
