//! Streams, under any chunking, limits and order of calls, against a model and against documents.

#![no_main]

#[path = "../../crates/jsonreel/tests/stream/mixes.rs"]
mod mixes;
#[path = "../../crates/jsonreel/tests/stream/model.rs"]
mod model;

use jsonreel::{Document, Error, Options, StreamReader};
use jsonreel_fuzz as support;
use support::generate::Generator;
use support::{Chunking, oracle};

/// The one value of `input`, if all that follows it is good too.
fn streamed(
    input: &[u8],
    options: Options,
    chunking: Chunking,
) -> Result<Document<'static>, Error> {
    let mut reader = StreamReader::with_options(chunking.read(input), options);
    let value = reader.next_value()?.expect("neither a value nor an error").to_document();
    reader.finish().map(|()| value)
}

fn check_against_document(data: &[u8]) {
    let settings = |g: &mut Generator| (g.options().kernel(g.kernel()), Chunking::new(g));
    let ((options, chunking), input) = support::case(data, settings, |g| g.document());
    let _case = oracle::Case(&input, (options, chunking));
    let show = |parsed: Result<Document, Error>| match parsed {
        Ok(document) => Ok(model::show_value(document.root())),
        Err(error) => Err(oracle::describe(&error)),
    };
    assert_eq!(show(streamed(&input, options, chunking)), show(Document::parse(&input)));
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check_against_document(data);
    match support::split(data) {
        ([], choices) => {
            let (for_calls, for_input) = choices.split_at(choices.len() / 2);
            mixes::check_mix(for_calls, |framing| {
                mixes::input(&mut Generator::new(for_input), framing)
            });
        }
        (text, choices) => mixes::check_mix(choices, |_| text.to_vec()),
    }
});
