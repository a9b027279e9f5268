//! Numbers, in the company that the vector path needs, against the standard library.

#![no_main]

use jsonreel::{Document, Options};
use jsonreel_fuzz::generate::{Generator, number_array};
use jsonreel_fuzz::{case, oracle};

fn numbers(generator: &mut Generator) -> String {
    (0..generator.within(1..=24)).map(|_| generator.number()).collect::<Vec<_>>().join(",")
}

/// Turns any byte into one that can stand in a list of numbers.
fn numeric(byte: u8) -> char {
    const ALPHABET: &[u8] = b"0123456789.,-+eE";
    char::from(if ALPHABET.contains(&byte) { byte } else { ALPHABET[usize::from(byte) % 12] })
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let ((), text) = case(data, |_| (), numbers);
    let input = number_array([text.into_iter().map(numeric).collect::<String>()]);
    if oracle::check(input.as_bytes(), Options::new()).is_ok() {
        let document = Document::parse(input.as_bytes()).unwrap();
        let numbers = document.root().elements().unwrap();
        numbers.filter(|number| number.is_integer()).for_each(oracle::check_integer_reads);
    }
});
