//! Finds the values that the names of columns, such as `user.geo.city`, lead to in a row.

use std::collections::HashSet;

use jsonreel::{Cursor, Value};

use super::{Keys, Misfit};

/// Picks values out of rows by name, as [`Source::columns`](crate::Source::columns) does.
///
/// A dot in a name leads into an object, unless the row has a key with that dot in it.
///
/// ```
/// let row = jsonreel::Document::parse(br#"{"user": {"id": 7}, "a.b": true}"#)?;
/// let picker = jsonreel_arrow::Picker::new(&["a.b", "none", "user.id"]);
/// let picked: Vec<_> = picker.pick(row.root()).map(|(at, value)| (at, value.source())).collect();
/// assert_eq!(picked, [(0, "true"), (2, "7")]);
/// # Ok::<(), jsonreel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Picker {
    /// The row, then each name and each of its parts up to a dot, shorter before longer.
    paths: Vec<Path>,
    /// The number of each name's path.
    named: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct Path {
    text: String,
    /// The keys to look for in an object here, and the number of the path that each leads to.
    keys: Keys,
    leads_to: Vec<usize>,
}

/// The value at each path, and the number of the path that it was found in.
type PathValues<'a> = Vec<Option<(Cursor<'a>, usize)>>;

impl Picker {
    /// A picker of the values with these names.
    pub fn new(names: &[impl AsRef<str>]) -> Self {
        let mut this = Self { paths: vec![Path::default()], named: Vec::new() };
        for name in names.iter().map(AsRef::as_ref) {
            // The paths that lead here, and where the rest of the name starts after each.
            let (mut parents, mut number) = (vec![(0, 0)], 0);
            for end in name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]) {
                number = this.add(&name[..end], &parents);
                parents.push((number, end + 1));
            }
            this.named.push(number);
        }
        this
    }

    /// A picker of `names`, each once, if any of them needs one.
    pub(crate) fn of_paths(names: &[String]) -> Option<Self> {
        let mut seen = HashSet::new();
        let names: Vec<_> = names.iter().filter(|&name| seen.insert(name)).collect();
        names.iter().any(|name| name.contains('.')).then(|| Self::new(&names))
    }

    fn add(&mut self, text: &str, parents: &[(usize, usize)]) -> usize {
        if let Some(known) = self.paths[0].keys.find(text, 0) {
            return self.paths[0].leads_to[known];
        }
        let number = self.paths.len();
        self.paths.push(Path { text: text.into(), ..Path::default() });
        for &(parent, start) in parents {
            self.paths[parent].keys.add(text[start..].into());
            self.paths[parent].leads_to.push(number);
        }
        number
    }

    /// The values that `row` has, each with the index of its name, in the order of the names. Of a
    /// repeated key, the last counts.
    pub fn pick<'a>(&self, row: Cursor<'a>) -> impl Iterator<Item = (usize, Cursor<'a>)> {
        let found = self.find(row, true).unwrap_or_default();
        let values = self.named.iter().map(move |&path| found[path]);
        values.enumerate().filter_map(|(index, found)| Some((index, found?.0)))
    }

    /// The names and values, as the members of a row.
    pub(crate) fn members<'a>(
        &'a self,
        row: Cursor<'a>,
        last_counts: bool,
    ) -> Result<impl Iterator<Item = (&'a str, Cursor<'a>)> + Clone, Box<Misfit>> {
        let found = self.find(row, last_counts)?;
        Ok(self
            .named
            .iter()
            .filter_map(move |&path| Some((&*self.paths[path].text, found[path]?.0))))
    }

    fn find<'a>(&self, row: Cursor<'a>, last_counts: bool) -> Result<PathValues<'a>, Box<Misfit>> {
        let mut found: PathValues = vec![None; self.paths.len()];
        found[0] = Some((row, 0));
        for (number, path) in self.paths.iter().enumerate() {
            let Some((object, _)) = found[number].filter(|_| !path.leads_to.is_empty()) else {
                continue;
            };
            let Value::Object(members) = object.value() else { continue };
            let mut expected = 0;
            for (key, value) in members {
                let Some(known) = path.keys.find(key, expected) else { continue };
                expected = known + 1;
                let target = path.leads_to[known];
                match found[target] {
                    Some((_, parent)) if parent != number => {}
                    Some(_) if !last_counts => {
                        return Err(Misfit::repeated_key(object, &self.paths[target].text, value));
                    }
                    _ => found[target] = Some((value, number)),
                }
            }
        }
        Ok(found)
    }
}
