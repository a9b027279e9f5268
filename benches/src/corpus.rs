//! Finds and reads input files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::Text;

/// One row of a comparison: a document, or many small ones that are timed together.
#[derive(Clone)]
pub struct Input {
    /// The name of the row.
    pub name: String,
    /// The documents.
    pub texts: Vec<Text>,
}

impl Input {
    /// An input of one document.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), texts: vec![Text::new(bytes)] }
    }

    /// Reads a file, and names the input after it.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self::new(path.file_stem().unwrap_or_default().to_string_lossy(), bytes))
    }

    /// The size of all its documents.
    pub fn bytes(&self) -> usize {
        self.texts.iter().map(|text| text.len()).sum()
    }
}

/// A path in the project, given relative to its root.
pub fn project_path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").join(relative)
}

/// A file or folder of the corpus at `JSONREEL_CORPUS`, by default `../shared/corpus`.
/// If it is missing, says so and returns `None`.
///
/// # Errors
///
/// It is missing and `CI` is `true`.
pub fn find(relative: &str) -> Result<Option<PathBuf>> {
    let corpus = env::var_os("JSONREEL_CORPUS").unwrap_or_else(|| "../shared/corpus".into());
    let path = project_path(corpus).join(relative);
    if path.exists() {
        return Ok(Some(path));
    }
    let message = format!("{} is missing: set JSONREEL_CORPUS to the corpus", path.display());
    ensure!(!env::var("CI").is_ok_and(|ci| ci == "true"), message);
    eprintln!("{message}");
    Ok(None)
}

/// Reads every `.json` file in a folder, in order of name.
pub fn read_folder(folder: &Path) -> Result<Vec<Input>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|end| end == "json"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} holds no .json file", folder.display());
    paths.iter().map(|path| Input::read(path)).collect()
}
