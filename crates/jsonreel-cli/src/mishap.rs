//! Telling from the text around a syntax error what has happened to a file.

use jsonreel::error::Remedy;
use jsonreel::{Error, Framing, Options, Position, PushParser};

use crate::excerpt::Recent;

/// How much of the text on each side of a fault is looked at.
pub const SIGHT: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub enum Mishap {
    /// As in `web-1 | {"level": "info"}`.
    PrefixedLines,
    /// As in `var posts = [];` or `callback({});`.
    Script,
    /// As in `export default {};`.
    Export,
    /// So many lines come before a document, as the headers of a response do.
    Preamble(usize),
    /// An encoding such as Windows-1252.
    SingleBytes,
    /// UTF-8 with stray bytes.
    BrokenUtf8,
    /// The other lines are good.
    BadLine,
    /// The text was cut off, and then got a line end or zeros.
    PaddedCut,
}

/// The text around a fault.
pub struct Scene {
    text: Vec<u8>,
    position: Position,
    /// Where the fault is in `text`, and where its line starts.
    fault: usize,
    line_start: usize,
}

impl Scene {
    pub fn new(recent: &Recent, position: Position) -> Self {
        let before = recent.copy(position.offset.saturating_sub(SIGHT)..position.offset);
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&before);
        let text = [before, &recent.copy(position.offset..position.offset + SIGHT)].concat();
        Self { text, position, fault: before.len(), line_start: start_of_last_line(before) }
    }

    pub fn mishap(&self) -> Option<Mishap> {
        let before = &self.text[self.line_start..self.fault];
        let is_lines = self.is_lines();
        if !before.contains(&b'{') && self.count(is_prefixed) > self.count(is_value) {
            return Some(Mishap::PrefixedLines);
        }
        if self.is_in_assignment() && (self.position.line == 1 || !is_lines) {
            return Some(Mishap::Script);
        }
        if self.line().starts_with(b"export default ") {
            return Some(Mishap::Export);
        }
        if let Some(count) = self.preamble().filter(|_| !is_lines) {
            return Some(Mishap::Preamble(count));
        }
        let first = self.text[self.fault..].utf8_chunks().next();
        let is_miscoded = before.contains(&b'"') && first.is_some_and(|run| run.valid().is_empty());
        let runs = || self.text.utf8_chunks();
        let accents = || runs().flat_map(|run| run.valid().chars()).filter(|c| !c.is_ascii());
        match is_miscoded {
            true if 2 * accents().count() < runs().count() => Some(Mishap::SingleBytes),
            _ if is_lines && !is_value(self.line()) => Some(Mishap::BadLine),
            true => Some(Mishap::BrokenUtf8),
            false => self.is_padded_cut().then_some(Mishap::PaddedCut),
        }
    }

    fn is_padded_cut(&self) -> bool {
        let rest = &self.text[self.fault..];
        !rest.is_empty() && rest.iter().copied().all(jsonreel_io::is_padding)
    }

    /// In a sequence of values, a line that was cut short seems to go on, and the fault shows a line
    /// or two later. If that is the case here, this is the fault of that line.
    pub fn line_cut_short(&self, options: Options) -> Option<Error> {
        let (mut start, mut line) = (self.line_start, self.position.line);
        while start > 0 && line + 2 > self.position.line {
            (start, line) = (start_of_last_line(&self.text[..start - 1]), line - 1);
        }
        let offset = self.position.offset - (self.fault - start) as u64;
        let is_good = is_value(self.line()) || self.fault == self.text.len();
        if !is_good || start == 0 && line > 1 || !self.is_lines() {
            return None;
        }
        let place = Position { offset, line, column: 1 };
        let mut parser =
            PushParser::with_options(options.framing(Framing::Lines).start_position(place));
        let text = &self.text[start..self.line_start];
        parser.feed(text);
        // A bracket alone on the first line opens an array, whose commas are missing.
        let opens_array = line == 1 && lines(text).next() == Some(b"[");
        parser
            .finish()
            .err()
            .filter(|e| !opens_array && e.remedy() == Some(Remedy::AllowLineBreaks))
    }

    fn line(&self) -> &[u8] {
        lines(&self.text[self.line_start..]).next().unwrap_or_default()
    }

    fn count(&self, is_wanted: fn(&[u8]) -> bool) -> usize {
        lines(&self.text).filter(|line| is_wanted(line)).count()
    }

    /// The last element of an array may look like a line of NDJSON, but the others do not.
    fn is_lines(&self) -> bool {
        self.count(is_value) > self.count(|line| line.ends_with(b",") || line == b"[")
    }

    fn preamble(&self) -> Option<usize> {
        let is_opening =
            |line: &[u8]| matches!(line, [b'{' | b'['] | [b'{' | b'[', b'"' | b'{', ..]);
        let is_plain = self.position.line == 1 && !b"{[\"` \t".contains(self.text.first()?);
        lines(&self.text).position(is_opening).filter(|_| is_plain)
    }

    fn is_in_assignment(&self) -> bool {
        let text = &self.text[self.line_start..];
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b" ._$:<>[]\"'".contains(byte);
        let (name, rest) = text.split_at(text.iter().take_while(is_name).count());
        name.first().is_some_and(|first| !b" \"'[".contains(first))
            && self.fault - self.line_start <= name.len()
            && matches!(rest, [b'=' | b'(', value @ ..]
                if matches!(value.trim_ascii_start(), [b'[' | b'{', ..]))
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)
}

fn start_of_last_line(text: &[u8]) -> usize {
    text.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
}

/// An indented line is part of something larger.
fn is_value(line: &[u8]) -> bool {
    !line.first().is_none_or(u8::is_ascii_whitespace) && jsonreel::validate(line).is_ok()
}

fn is_prefixed(line: &[u8]) -> bool {
    let (prefix, rest) = line.split_at(line.iter().position(|&byte| byte == b'{').unwrap_or(0));
    prefix.iter().any(u8::is_ascii_alphanumeric) && !b" \t\"".contains(&line[0]) && is_value(rest)
}
