//! Every kernel, at any batch size, against the portable one.

#![no_main]

use jsonreel::{Document, Kernel, Options};
use jsonreel_fuzz::generate::CHUNK;
use jsonreel_fuzz::{case, oracle};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let ((options, indent), text) =
        case(data, |g| (g.options(), g.within(0..=CHUNK)), |g| g.document());
    let input = [vec![b' '; indent], text].concat();
    let reference = Document::parse_with(&input, Options::new().kernel(Kernel::Portable));
    oracle::check_kernels_agree(&input, options, &reference);
});
