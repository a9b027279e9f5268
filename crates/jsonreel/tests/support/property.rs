//! Seeded properties over generated input.

use quickcheck::{Gen, QuickCheck};

/// The most choices that one case draws.
const CHOICES: usize = 2000;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

/// Runs `property` on `cases` strings of choices, and shrinks one that makes it panic.
/// `JSONREEL_SEED` picks other strings, and `JSONREEL_EFFORT` multiplies their number.
pub fn for_all(cases: u64, property: fn(Vec<u8>)) {
    let cases = cases * setting("JSONREEL_EFFORT").unwrap_or(1);
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(CHOICES, setting("JSONREEL_SEED").unwrap_or(1)))
        .tests(cases)
        .max_tests(cases)
        .quickcheck(property);
}
