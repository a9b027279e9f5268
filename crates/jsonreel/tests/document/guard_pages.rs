//! Inputs flush against unreadable pages: a read of one byte outside them is a crash.

#![allow(unsafe_code, reason = "protecting pages takes system calls")]

use std::{ptr, slice};

use jsonreel::Options;

use crate::support::generate::{BLOCK, CHUNK, Generator};
use crate::support::oracle::check;
use crate::support::property::for_all;

/// A multiple of every page size in use.
const REGION: usize = 64 * 1024;

/// Three regions, of which only the middle one can be read.
struct Guarded(*mut libc::c_void);

impl Guarded {
    fn new() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping, at an address that the system picks.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), 3 * REGION, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the middle region lies inside that mapping.
        assert_eq!(unsafe { libc::mprotect(start.byte_add(REGION), REGION, access) }, 0);
        Guarded(start)
    }

    /// Checks `input` against the guard below it, then against the one above.
    fn check(&mut self, input: &[u8], options: Options) -> bool {
        // SAFETY: `new` made the middle region accessible, and `self` is borrowed mutably.
        let region = unsafe { slice::from_raw_parts_mut(self.0.byte_add(REGION).cast(), REGION) };
        let [low, high] = [0, REGION - input.len()].map(|start| {
            let placed = &mut region[start..][..input.len()];
            placed.copy_from_slice(input);
            check(placed, options).is_ok()
        });
        assert_eq!(low, high);
        low
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no borrow of it is left.
        unsafe { libc::munmap(self.0, 3 * REGION) };
    }
}

#[test]
fn every_kind_of_token_can_end_or_start_the_input() {
    let mut guarded = Guarded::new();
    let tokens =
        ["7", "-1.5e-3", "true", "false", "null", r#""a\n""#, r#""\ud834\udd1e""#, "\"é𝄞\""];
    for token in tokens {
        for count in [1, 9, 30] {
            let input = format!("[{}]", vec![token; count].join(","));
            for len in 0..=input.len() {
                let is_valid = guarded.check(&input.as_bytes()[..len], Options::new());
                assert_eq!(is_valid, len == input.len());
            }
        }
        for len in (token.len()..=2 * BLOCK + 1).chain(CHUNK - 1..=CHUNK + 1) {
            let space = " ".repeat(len - token.len());
            assert!(guarded.check(format!("{space}{token}").as_bytes(), Options::new()));
            assert!(guarded.check(format!("{token}{space}").as_bytes(), Options::new()));
        }
    }
}

#[test]
fn generated_input_is_read_within_its_bounds() {
    for_all(500, |choices| {
        let mut generator = Generator::new(&choices);
        let options = generator.options();
        let is_valid = generator.one_in(2);
        let input =
            if is_valid { generator.document().into_bytes() } else { generator.mutated_document() };
        let input = input.trim_ascii();
        let accepted = Guarded::new().check(&input[..input.len().min(REGION)], options);
        assert!(accepted || !is_valid || input.len() > REGION);
    });
}
