//! Showing other people's text in a terminal, and talking to the user on standard error.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Write};

use console::{Color, style};
use jsonreel::error::printable;

use crate::progress;

/// As [`printable`], but the characters that `is_kept` picks stay as they are.
pub fn printable_except(text: &str, is_kept: fn(char) -> bool) -> String {
    let show = |run: &str| match run.strip_suffix(is_kept) {
        Some(before) => printable(before).into_owned() + &run[before.len()..],
        None => printable(run).into_owned(),
    };
    text.split_inclusive(is_kept).map(show).collect()
}

/// `word` as a shell reads it back, for a command that a message suggests.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "%+,-./:@_".contains(c);
    match word.as_ref().to_str().filter(|text| printable(text) == *text) {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_ref().as_encoded_bytes().escape_ascii()),
    }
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
