//! Colouring JSON text for a terminal.

use std::io::{self, Write};

use console::Style;

use crate::destination::Destination;
use crate::failure::Result;

/// A destination for JSON text, which may be coloured if that is a terminal.
pub struct Sink {
    destination: Destination,
    painter: Option<Painter>,
    is_in_line: bool,
}

impl Sink {
    pub fn new(destination: Destination, may_paint: bool) -> Self {
        let is_painted = may_paint && destination.is_terminal() && console::colors_enabled();
        Self { destination, painter: is_painted.then(Painter::default), is_in_line: false }
    }

    pub fn is_terminal(&self) -> bool {
        self.destination.is_terminal()
    }

    /// Returns the destination, for the caller to commit.
    pub fn finish(mut self) -> Result<Destination> {
        if self.is_in_line && self.is_terminal() {
            // An error is about to be shown, and should start a line.
            self.destination.write_all(b"\n")?;
        }
        Ok(self.destination)
    }
}

impl Write for Sink {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match &mut self.painter {
            Some(painter) => self.destination.write_all(&painter.paint(text))?,
            None => self.destination.write_all(text)?,
        }
        self.is_in_line = !text.ends_with(b"\n");
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.destination.flush()
    }
}

/// Colours valid JSON. It may come in portions, cut between any characters.
#[derive(Default)]
struct Painter {
    is_in_string: bool,
    is_in_escape: bool,
}

impl Painter {
    fn paint(&mut self, text: &[u8]) -> Vec<u8> {
        let text = String::from_utf8_lossy(text);
        let (mut rest, mut painted) = (&*text, String::new());
        while !rest.is_empty() {
            let (len, style) = self.next_run(rest);
            painted += &style.apply_to(&rest[..len]).to_string();
            rest = &rest[len..];
        }
        painted.into_bytes()
    }

    /// The length and style of the token, or the punctuation, that `text` starts with.
    fn next_run(&mut self, text: &str) -> (usize, Style) {
        let is_punctuation = |c| " \n,:[]{}".contains(c);
        let run_of =
            |belongs: &dyn Fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
        if self.is_in_string || text.starts_with('"') {
            let end = end_of_string(text, usize::from(!self.is_in_string || self.is_in_escape));
            (self.is_in_string, self.is_in_escape) = (end.is_err(), end == Err(text.len() + 1));
            let len = end.unwrap_or(text.len());
            let is_key = text[len..].starts_with(':');
            (len, if is_key { Style::new().blue().bold() } else { Style::new().green() })
        } else if text.starts_with(is_punctuation) {
            (run_of(&is_punctuation), Style::new())
        } else {
            let style =
                if text.starts_with('n') { Style::new().dim() } else { Style::new().cyan() };
            (run_of(&|c| !is_punctuation(c)), style)
        }
    }
}

/// The offset after the first quote from `start` on that is not escaped, or else where the
/// search ran out.
fn end_of_string(text: &str, start: usize) -> Result<usize, usize> {
    let mut at = start;
    loop {
        match text.as_bytes().get(at).ok_or(at)? {
            b'"' => return Ok(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
