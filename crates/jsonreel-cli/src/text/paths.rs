//! `paths`: what a text holds, and where.

use std::fmt::Write;
use std::mem::take;
use std::task::Poll;

use console::{Alignment, measure_text_width, pad_str, truncate_str};
use jsonreel::error::printable;
use jsonreel::{Cursor, Kind, PathStep, StringPortion};

use super::reader::{Batch, Job, Next, Reader};
use super::tree::{DEEPEST, LONGEST_KEY, Tree};
use crate::failure::Result;
use crate::terminal::note;

const EXAMPLE_WIDTH: usize = 40;
/// A longer path pushes its own line out, and not all the others.
const PATH_WIDTH: usize = 60;
/// How much of a large object is read between looks at the size of the tree.
const MEMBERS_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub struct Survey {
    root: Tree,
    /// The keys that lead into the large value that is being read; `None` for an element.
    way: Vec<Option<String>>,
}

impl Survey {
    fn here(&mut self) -> &mut Tree {
        self.way.iter().fold(&mut self.root, |tree, step| match step {
            Some(key) => tree.member(key, &mut 0),
            None => tree.element(),
        })
    }

    fn members(&mut self, reader: &mut Reader) -> Result<()> {
        let (mut trimmed_at, depth) = (reader.parser.span().end, self.way.len() + 1);
        while let Some(key) = next_key(reader)? {
            self.way.push(Some(key));
            let next = reader.next(|value| {
                self.here().add(value, depth);
                Ok(())
            });
            if let Next::Large(kind) = next? {
                self.large(reader, kind)?;
            }
            self.way.pop();
            if reader.parser.span().end > trimmed_at + MEMBERS_BYTES {
                trimmed_at = reader.parser.span().end;
                self.root.trim();
            }
        }
        Ok(())
    }

    /// A line for each path, with its types, its count and an example.
    pub fn into_text(mut self) -> String {
        self.root.fold_ids();
        let mut rows = Vec::new();
        if self.root.count > 0 && list(&self.root, "$".to_owned(), 0, &mut rows) {
            note(&format!("paths of more than {DEEPEST} levels are left out"));
        }
        let widest = |column: usize| {
            let widths = rows.iter().map(|row| measure_text_width(&row[column]));
            widths.filter(|&width| width <= PATH_WIDTH).max().unwrap_or(0)
        };
        let [path_width, types_width, count_width] = [0, 1, 2].map(widest);
        rows.iter().fold(String::new(), |mut text, [path, types, count, example]| {
            let path = pad_str(path, path_width, Alignment::Left, None);
            _ = writeln!(text, "{path}  {types:types_width$}  {count:>count_width$}  {example}");
            text
        })
    }
}

impl Job for Survey {
    type Batch = Branch;

    fn batch(&self) -> Branch {
        Branch { tree: Tree::default(), depth: self.way.len() }
    }

    fn accept(&mut self, branch: Branch) -> Result<()> {
        self.here().merge(branch.tree);
        self.root.trim();
        Ok(())
    }

    fn large(&mut self, reader: &mut Reader, kind: Kind) -> Result<()> {
        let example = match kind {
            Kind::Array => "[…]",
            Kind::Object => "{…}",
            _ => "\"…\"",
        };
        self.here().count(kind, reader.parser.span().end, || example);
        if kind == Kind::String || self.way.len() == DEEPEST {
            return reader.skip();
        }
        reader.pass_bracket()?;
        if kind == Kind::Object {
            return self.members(reader);
        }
        self.way.push(None);
        reader.values(self)?;
        self.way.pop();
        Ok(())
    }
}

/// The next key, or `None` at the closing brace. Of one that is too long to hold, only the start.
fn next_key(reader: &mut Reader) -> Result<Option<String>> {
    if reader.drive(|parser| match parser.peek()? {
        Poll::Pending if parser.unfinished_string_len() > Some(LONGEST_KEY) => {
            Ok(Poll::Ready(true))
        }
        kind => Ok(kind.map(|kind| kind.is_some())),
    })? {
        let mut key = String::new();
        while reader.drive(|parser| {
            Ok(parser.next_string_portion()?.map(|portion| {
                key.extend(portion.filter(|_| key.len() <= LONGEST_KEY).map(StringPortion::text));
                portion.is_some()
            }))
        })? {}
        return Ok(Some(key));
    }
    reader.pass_bracket().map(|()| None)
}

/// The tree of a run of values that are `depth` levels down.
#[derive(Clone)]
pub struct Branch {
    tree: Tree,
    depth: usize,
}

impl Batch for Branch {
    fn add(&mut self, value: Cursor) -> jsonreel::Result<()> {
        self.tree.add(value, self.depth);
        Ok(())
    }

    fn take(&mut self) -> Self {
        Self { tree: take(&mut self.tree), depth: self.depth }
    }
}

/// Adds the rows of `tree`. Returns whether it was too deep to be followed to its end.
fn list(tree: &Tree, path: String, depth: usize, rows: &mut Vec<[String; 4]>) -> bool {
    if tree.count == 0 {
        return false;
    }
    let names = [
        (Kind::Object, "object"),
        (Kind::Array, "array"),
        (Kind::String, "string"),
        (Kind::Number, "number"),
        (Kind::Bool, "boolean"),
        (Kind::Null, "null"),
    ];
    let names = names.iter().filter(|(kind, _)| tree.kinds.contains(kind));
    let types = names.map(|(_, name)| *name).collect::<Vec<_>>().join("|");
    let example = tree.example.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let example = truncate_str(&printable(&example), EXAMPLE_WIDTH, "…").into_owned();
    let mut is_cut = depth == DEEPEST && (types.contains("object") || types.contains("array"));
    rows.push([path.clone(), types, tree.count.to_string(), example]);

    // Two spaces end a column, so no path has them.
    let segment = |key| PathStep::Key(key).to_segment().replace("  ", " \\u0020");
    let named = tree.named.iter().map(|(key, member)| (segment(key), member));
    let wildcard = if tree.is_folded { ".*" } else { "[*]" };
    for (segment, child) in named.chain(tree.any.as_deref().map(|any| (wildcard.to_owned(), any))) {
        is_cut |= list(child, path.clone() + &segment, depth + 1, rows);
    }
    is_cut
}
