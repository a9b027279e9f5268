//! Finding test files: the outside corpus, and the project's own samples.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A file of `data/`.
pub fn sample(name: &str) -> Vec<u8> {
    fs::read(project().join("data").join(name)).unwrap()
}

/// A file or folder of the corpus. Its absence is reported, and under CI it fails the test.
pub fn find(name: &str) -> Option<PathBuf> {
    let corpus = env::var_os("JSONREEL_CORPUS").unwrap_or("../shared/corpus".into());
    let path = project().join(corpus).join(name);
    if path.exists() {
        return Some(path);
    }
    let missing = format!("no corpus at {}: set JSONREEL_CORPUS", path.display());
    assert!(env::var_os("CI").is_none_or(|ci| ci != "true"), "{missing}");
    note(&missing);
    None
}

/// Prints a line even if the test passes, which `eprintln!` would not.
pub fn note(text: &str) {
    io::stderr().write_all(format!("note: {text}\n").as_bytes()).unwrap();
}

/// The files of a corpus folder, in order of name.
pub fn folder(name: &str) -> Option<Vec<File>> {
    let mut files: Vec<_> = fs::read_dir(find(name)?)
        .unwrap()
        .map(Result::unwrap)
        .map(|entry| File {
            name: entry.file_name().into_string().unwrap(),
            bytes: fs::read(entry.path()).unwrap(),
        })
        .collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Some(files)
}

/// The documents of a corpus folder or, without the corpus, the project's sample.
pub fn documents(name: &str) -> Vec<File> {
    let name_of_sample = "sample.json";
    folder(name).unwrap_or_else(|| {
        vec![File { name: name_of_sample.into(), bytes: sample(name_of_sample) }]
    })
}
