//! Showing other people's text in a terminal, and talking to the user on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use console::{Color, style};

use crate::progress;

/// `text` with every control character escaped as in JSON, so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    escape(text, |_| true)
}

/// `text` with the control characters that `is_escaped` picks escaped as in JSON.
pub fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !(is_control(c) && is_escaped(c)) => shown.push(c),
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            _ => shown.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    shown
}

/// The ranges are the bidirectional controls, which reorder the text that follows them.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A coloured word such as `error:`, to start a line of standard error.
pub fn label(word: &str, color: Color) -> impl Display {
    style(format!("{word}:")).fg(color).bold().for_stderr()
}

/// Tells the user something that is not an error.
pub fn note(message: &str) {
    say(&format!("{} {}\n", label("note", Color::Yellow), printable(message)));
}

/// Writes to standard error. If that fails there is nobody left to tell.
pub fn say(text: &str) {
    progress::suspend(|| drop(io::stderr().write_all(text.as_bytes())));
}
