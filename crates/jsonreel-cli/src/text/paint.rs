//! Colouring JSON text for a terminal.

use console::Style;

/// Colours valid JSON. It may come in pieces, cut between tokens or a string's characters.
#[derive(Default)]
pub struct Painter {
    is_in_string: bool,
}

impl Painter {
    pub fn paint(&mut self, text: &[u8]) -> Vec<u8> {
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
            let end = end_of_string(text, usize::from(!self.is_in_string));
            self.is_in_string = end.is_none();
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

/// The offset after the first quote from `start` on that is not escaped.
fn end_of_string(text: &str, start: usize) -> Option<usize> {
    let mut at = start;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
