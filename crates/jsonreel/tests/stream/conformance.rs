//! A stream gives the values and the errors of `Document::parse`, however its input is cut.

use jsonreel::{Document, Kernel, Options, Result};

use crate::support::corpus;
use crate::support::oracle::{describe, show};
use crate::{Reader, chunkings, show_event, show_value};

fn by_events(reader: &mut Reader) -> Result<String> {
    let mut seen = Vec::new();
    while let Some(event) = reader.next_event()? {
        seen.push(show_event(event));
    }
    Ok(seen.join(" "))
}

fn by_value(reader: &mut Reader) -> Result<String> {
    let value = show_value(reader.next_value()?.unwrap());
    assert!(reader.next_value()?.is_none());
    Ok(value)
}

fn by_skipping(reader: &mut Reader) -> Result<String> {
    reader.skip_value()?.unwrap();
    assert!(reader.skip_value()?.is_none());
    Ok(String::new())
}

fn check(input: &[u8], options: Options) {
    let parsed = Document::parse(input).map(|document| show_value(document.root()));
    let want = parsed.map_err(|error| describe(&error));
    let verdict = want.clone().map(|_| String::new());
    let ways =
        [(by_events as fn(&mut Reader) -> _, &want), (by_value, &want), (by_skipping, &verdict)];
    for (read, want) in ways {
        for mut reader in chunkings(input, options) {
            let got = read(&mut reader).map_err(|error| describe(&error));
            assert_eq!(got, *want, "{}", show(input));
            let repeated = reader.next_event().err().map(|error| describe(&error));
            assert_eq!(repeated, got.err(), "{}", show(input));
        }
    }
}

fn check_conformance(options: Options) {
    corpus::documents("conformance").iter().for_each(|file| check(&file.bytes, options));
}

#[test]
fn every_conformance_file() {
    check_conformance(Options::new());
}

#[test]
#[ignore = "needs an optimised build"]
fn every_conformance_file_on_every_kernel() {
    for kernel in Kernel::supported() {
        // With small batches, even these inputs are dropped from memory as they are read.
        check_conformance(Options::new().kernel(kernel).batch_size(12));
    }
}

#[test]
fn a_byte_order_mark_and_its_parts() {
    let marked = "\u{FEFF}[1,\n x]".as_bytes();
    (0..=marked.len()).for_each(|len| check(&marked[..len], Options::new()));
    for input in ["\u{FEFF}{}", "\u{FEFF}\u{FEFF}1", " \u{FEFF}1", "\u{FEFF}[x"] {
        check(input.as_bytes(), Options::new());
    }
}

fn check_every_input(prefix: &mut Vec<u8>, more: usize) {
    check(prefix, Options::new());
    for &byte in if more == 0 { &b""[..] } else { br#"{}[]:,"\01-.e "# } {
        prefix.push(byte);
        check_every_input(prefix, more - 1);
        prefix.pop();
    }
}

#[test]
fn every_input_of_up_to_three_characters() {
    check_every_input(&mut Vec::new(), 3);
}

#[test]
#[ignore = "needs an optimised build"]
fn every_input_of_up_to_five_characters() {
    check_every_input(&mut Vec::new(), 5);
}
