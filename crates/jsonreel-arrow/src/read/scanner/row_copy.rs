//! A row written out as an object, and the way back from that copy to the input.

use std::ops::Range;

use jsonreel::{Cursor, Position, write};

use super::Rules;
use crate::error::{Error, Remedy, Result};

#[derive(Clone, Default)]
pub(super) struct RowCopy {
    text: Vec<u8>,
    /// The parts of it that are from the input, each with its offset there.
    parts: Vec<(Range<usize>, u64)>,
}

impl RowCopy {
    pub fn clear(&mut self) {
        self.text.clear();
        self.parts.clear();
    }

    /// Writes the columns of the file and the `key`. `find` looks for them among the row's own.
    pub fn start<'a>(
        &mut self,
        rules: &Rules,
        key: Option<(&str, &[u8])>,
        find: impl Fn(&str) -> Option<Cursor<'a>>,
    ) -> Result<()> {
        let check = |name, remedy| {
            find(name).map_or(Ok(()), |own| Err(Error::clash(name, remedy).at(own.position())))
        };
        self.text.push(b'{');
        if let Some(column) = &rules.naming.file_column {
            check(column, Remedy::FileColumn)?;
            write_key(&mut self.text, column);
            match &rules.file_name {
                Some(name) => write::string(&mut self.text, name),
                None => self.text.extend(b"null"),
            }
        }
        if let Some((column, json)) = key {
            check(column, Remedy::KeyColumn)?;
            write_key(&mut self.text, column);
            self.text.extend(json);
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, value: Cursor) {
        write_key(&mut self.text, name);
        self.add_text(value.source(), value.span().start);
    }

    pub fn add_members(&mut self, object: Cursor) {
        if object.len().is_ok_and(|len| len > 0) {
            separate(&mut self.text);
            let source = object.source();
            self.add_text(&source[1..source.len() - 1], object.span().start + 1);
        }
    }

    pub fn add_null(&mut self, name: &str) {
        write_key(&mut self.text, name);
        self.text.extend(b"null");
    }

    pub fn end(&mut self) {
        self.text.push(b'}');
    }

    /// The object, once it has ended.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The same, with some more keys and their JSON values.
    pub fn text_with<'m>(&self, members: impl Iterator<Item = &'m (String, String)>) -> Vec<u8> {
        let mut text = self.text[..self.text.len() - 1].to_vec();
        for (key, json) in members {
            write_key(&mut text, key);
            text.extend(json.as_bytes());
        }
        text.push(b'}');
        text
    }

    fn add_text(&mut self, text: &str, offset: u64) {
        self.parts.push((self.text.len()..self.text.len() + text.len(), offset));
        self.text.extend(text.as_bytes());
    }

    /// Moves an error in the copy to the input's text, which lies in `extent`.
    #[cold]
    pub fn place(&self, error: Error, extent: Cursor) -> Error {
        let Some(at) = error.offset().map(|at| at as usize) else { return error };
        let part = self.parts.iter().find(|(part, _)| at < part.end);
        let len = part.map_or(0, |(part, offset)| {
            (offset - extent.span().start) as usize + at.saturating_sub(part.start)
        });
        error.at(Position::after(extent.position(), &extent.source().as_bytes()[..len]))
    }
}

fn separate(text: &mut Vec<u8>) {
    if text.len() > 1 {
        text.push(b',');
    }
}

fn write_key(text: &mut Vec<u8>, key: &str) {
    separate(text);
    write::string(text, key);
    text.push(b':');
}
