//! The named sets of inputs that documents are timed on.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use jsonreel::Document;

use crate::Text;
use crate::corpus::{self, Input, project_path, read_folder};
use crate::shapes::{self, Shape};

const OPEN_SEED: u64 = 1;
const HELD_OUT_SEED: u64 = 0x5eed;
const SHAPE_BYTES: usize = 500_000;
const SMALL_DOCUMENTS: usize = 1_000;

/// Reads the set called `paper`, `wider`, `held-out` or `small`, or else that file or folder.
pub fn load(name: &str) -> Result<Vec<Input>> {
    match name {
        "paper" => paper()?.map_or_else(samples, Ok),
        "wider" => wider(),
        "held-out" => held_out(),
        "small" => small(),
        _ if Path::new(name).is_file() => Ok(vec![Input::read(name.as_ref())?]),
        _ => read_folder(name.as_ref()),
    }
}

/// The 14 files of "Parsing Gigabytes of JSON per Second", if the corpus is there.
pub fn paper() -> Result<Option<Vec<Input>>> {
    corpus::find("paper")?.map(|folder| read_folder(&folder)).transpose()
}

/// The project's own samples, which stand in for a missing corpus.
pub fn samples() -> Result<Vec<Input>> {
    read_folder(&project_path("data"))
}

/// Generated shapes, and the real files that `just gather` found.
pub fn wider() -> Result<Vec<Input>> {
    generate_and_gather(shapes::OPEN, OPEN_SEED, "wider")
}

/// The wider set's shapes from another seed, further shapes, and other real files.
pub fn held_out() -> Result<Vec<Input>> {
    generate_and_gather(shapes::OPEN.iter().chain(shapes::HELD_OUT), HELD_OUT_SEED, "held-out")
}

fn generate_and_gather(
    shapes: impl IntoIterator<Item = &'static Shape>,
    seed: u64,
    folder: &str,
) -> Result<Vec<Input>> {
    let generate = |shape: &Shape| Input::new(shape.name, shape.generate(seed, SHAPE_BYTES));
    let mut inputs: Vec<Input> = shapes.into_iter().map(generate).collect();
    match project_path("benches/gathered").join(folder) {
        gathered if gathered.exists() => inputs.extend(read_folder(&gathered)?),
        _ => eprintln!("the {folder} set has no real files: run `just gather`"),
    }
    Ok(inputs)
}

/// Documents of 100 bytes to 2 KB. Each input is many different ones, timed together.
pub fn small() -> Result<Vec<Input>> {
    let mut rng = Rng::with_seed(OPEN_SEED);
    let mut inputs = Vec::new();
    let mut add = |name: &str, texts: Vec<Text>| {
        let bytes = texts.iter().map(|text| text.len()).sum::<usize>() / texts.len();
        inputs.push(Input { name: format!("{name}, {bytes} B"), texts });
    };
    for bytes in [85, 235, 485, 985, 1_985] {
        let record = |_| Text::new(shapes::record(&mut rng, bytes));
        add("varied records", (0..SMALL_DOCUMENTS).map(record).collect());
    }
    if let Some(path) = corpus::find("amazon_cellphones.ndjson")? {
        add("amazon_cellphones lines", fs::read_to_string(path)?.lines().map(Text::new).collect());
    }
    for (file, array) in [("random", "/result"), ("github_events", "")] {
        let Some(path) = corpus::find(&format!("paper/{file}.json"))? else { continue };
        let document = Document::from_vec(fs::read(path)?)?;
        let elements = document.root().pointer(array)?.elements()?;
        add(&format!("{file} records"), elements.map(|e| Text::new(e.source())).collect());
    }
    Ok(inputs)
}

/// One array of at least `megabytes` million bytes that repeats the given documents.
pub fn large(parts: &[Input], megabytes: usize) -> Input {
    let mut bytes = Vec::new();
    for text in parts.iter().flat_map(|part| &part.texts).cycle() {
        bytes.push(if bytes.is_empty() { b'[' } else { b',' });
        bytes.extend_from_slice(text);
        if bytes.len() >= megabytes * 1_000_000 {
            break;
        }
    }
    bytes.push(b']');
    Input::new(format!("{megabytes} MB"), bytes)
}
