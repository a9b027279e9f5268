//! What a figure was measured on.

use std::env::consts::{ARCH, OS};
use std::fs;

/// The processor, the system and the compiler, on one line.
pub fn describe() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    // Virtual machines hide the exact model, but its family and number still identify the core.
    let processor = match ["model name", "cpu family", "model"].map(field) {
        [Some(name), Some(family), Some(model)] => {
            format!("{name} (family {family} model {model})")
        }
        _ => "Unknown processor".to_owned(),
    };
    format!("{processor}, {ARCH} {OS}, {}", env!("RUSTC_VERSION"))
}

/// The names and locked versions of crates, as in `jiter 0.21.0, serde_json 1.0.158`.
pub fn versions(crates: &[&str]) -> String {
    let describe = |name: &&str| {
        let entry = format!("name = \"{name}\"\nversion = \"");
        let rest = include_str!("../Cargo.lock").split_once(&entry).map(|(_, rest)| rest);
        let version = rest.and_then(|rest| rest.split('"').next());
        format!("{name} {}", version.unwrap_or("(not a dependency)"))
    };
    crates.iter().map(describe).collect::<Vec<_>>().join(", ")
}
