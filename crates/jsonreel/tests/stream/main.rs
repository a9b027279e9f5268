//! Streams, through the public API.
//!
//! The ignored tests need an optimised build:
//! `cargo test --profile checked --test stream -- --ignored`.

#[path = "../support/mod.rs"]
mod support;

#[cfg(all(feature = "tokio", feature = "futures-io"))]
mod asynchronous;
mod calls;
mod conformance;
mod entering;
mod field_reports;
mod framing;
mod large;
mod lenient;
mod limits;
mod mixes;
mod model;
mod portions;

use std::io::{self, Read};

use jsonreel::{Error, Framing, Options, StreamReader};
use model::{show_event, show_value};

fn lines() -> Options {
    Options::new().framing(Framing::Lines)
}

fn multiple() -> Options {
    Options::new().framing(Framing::Multiple)
}

/// A source whose reads give at most `size` bytes.
struct ShortReads<R> {
    source: R,
    size: usize,
}

impl<R: Read> Read for ShortReads<R> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let size = self.size.min(space.len());
        self.source.read(&mut space[..size])
    }
}

type Reader<'a> = StreamReader<Box<dyn Read + 'a>>;

/// Readers that get `input` whole, byte by byte, and split in two at every byte. A large input is
/// split at a sample of its bytes, and trickles in larger pieces.
fn chunkings(input: &[u8], options: Options) -> impl Iterator<Item = Reader<'_>> {
    let step = if input.len() > 2000 { input.len() / 4 } else { 1 };
    let splits = (0..input.len().max(1)).step_by(step).map(|at| {
        let (head, tail) = input.split_at(at);
        Box::new(head.chain(tail)) as Box<dyn Read>
    });
    let trickle = Box::new(ShortReads { source: input, size: step.min(61) }) as Box<dyn Read>;
    splits.chain([trickle]).map(move |source| StreamReader::with_options(source, options))
}

/// What `read` returns, which must be the same for every chunking.
#[track_caller]
fn agreed<'a, T: PartialEq + std::fmt::Debug>(
    input: &'a (impl AsRef<[u8]> + ?Sized),
    options: Options,
    read: impl Fn(&mut Reader<'a>) -> T,
) -> T {
    let mut outcomes = chunkings(input.as_ref(), options).map(|mut reader| read(&mut reader));
    let first = outcomes.next().unwrap();
    for outcome in outcomes {
        assert_eq!(outcome, first, "{}", support::oracle::show(input.as_ref()));
    }
    first
}

fn brief(error: &Error) -> String {
    format!("{:?} at {}", error.kind(), error.offset())
}

/// What `next` gives until the end or a lasting error, with each error in brief.
fn collect<R>(
    reader: &mut StreamReader<R>,
    next: impl Fn(&mut StreamReader<R>) -> Result<Option<String>, Error>,
) -> Vec<String> {
    let mut seen = Vec::new();
    while let Some(item) = next(reader).transpose() {
        let is_last = item.as_ref().is_err_and(|error| error.bad_line().is_none());
        seen.push(item.unwrap_or_else(|error| brief(&error)));
        if is_last {
            break;
        }
    }
    seen
}

fn events(reader: &mut StreamReader<impl Read>) -> Vec<String> {
    collect(reader, |reader| Ok(reader.next_event()?.map(show_event)))
}

/// The source text of each value.
fn values(reader: &mut StreamReader<impl Read>) -> Vec<String> {
    collect(reader, |reader| Ok(reader.next_value()?.map(|value| value.source().into())))
}
