//! Streams, under any chunking and order of calls, against documents and against one whole read.

#![no_main]

mod calls;
mod model;

use calls::{Call, Reply};
use jsonreel::{Document, Error, Framing, Options, StreamReader};
use jsonreel_fuzz::generate::Generator;
use jsonreel_fuzz::{Chunking, Chunks, case, lines, oracle};
use model::Model;

fn ask(reader: &mut StreamReader<Chunks>, call: Call) -> Result<Option<Reply>, Error> {
    Ok(match call {
        Call::Event => reader.next_event()?.map(Reply::event),
        Call::Value => reader.next_value()?.map(|value| Reply::values(None, [value])),
        Call::Values(bytes) => reader.next_values(bytes)?.map(|run| Reply::values(None, run)),
        Call::Member => reader.next_member()?.map(|(key, value)| Reply::values(Some(key), [value])),
        Call::Skip => reader.skip_value()?.map(|()| Reply::Done),
        Call::Peek => reader.peek()?.map(Reply::Kind),
        Call::Seek(pointer) => reader.seek(pointer).map(|()| Some(Reply::Done))?,
    })
}

/// Each reply and the depth after it, up to the end or a fault.
fn transcript(input: Chunks, options: Options, calls: &[Call]) -> Vec<(Call, Reply, usize)> {
    let mut reader = StreamReader::with_options(input, options);
    let mut replies = Vec::new();
    for &call in calls.iter().cycle() {
        let reply =
            ask(&mut reader, call).map_or_else(Reply::error, |r| r.unwrap_or(Reply::Nothing));
        let is_last =
            matches!((call, &reply), (Call::Event, Reply::Nothing) | (_, Reply::Fault(_)));
        // How far a call got before its fault is unspecified.
        let depth = if matches!(reply, Reply::Fault(_)) { 0 } else { reader.depth() };
        replies.push((call, reply, depth));
        if is_last {
            break;
        }
    }
    replies
}

fn assert_agrees_with_document(input: &[u8], replies: &[(Call, Reply, usize)]) {
    let document = match Document::parse(input) {
        Ok(document) => document,
        Err(error) => return assert_eq!(replies.last().unwrap().1, Reply::error(error)),
    };
    let mut model = Model::new(document.root());
    for (call, reply, depth) in replies {
        assert_eq!(*reply, model.ask(*call), "{call:?} in {replies:?}");
        assert_eq!(*depth, model.depth());
    }
}

fn document_or_lines(generator: &mut Generator) -> String {
    if generator.one_in(3) { lines(generator, |g| g.value(2)) } else { generator.document() }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let settings = |g: &mut Generator| {
        let framing =
            g.pick(&[Framing::Single, Framing::Single, Framing::Lines, Framing::Multiple]);
        let limits = g.one_in(4).then(|| (g.within(1..=100), g.within(1..=400)));
        (framing, limits, g.options().kernel(g.kernel()), Chunking::new(g), calls::round(g))
    };
    let (settings, input) = case(data, settings, document_or_lines);
    let _case = oracle::Case(&input, &settings);
    let (framing, limits, tuning, chunking, ref calls) = settings;
    let read = |chunking: Chunking, options: Options| {
        let limited = |(token, value)| options.max_token_len(token).max_value_len(value);
        transcript(chunking.read(&input), limits.map_or(options, limited).framing(framing), calls)
    };

    let whole = read(Chunking::WHOLE, Options::new());
    for (index, (chunked, whole)) in read(chunking, tuning).iter().zip(&whole).enumerate() {
        assert_eq!((&chunked.1, chunked.2), (&whole.1, whole.2), "call {index}: {:?}", whole.0);
    }
    if framing == Framing::Single && limits.is_none() {
        assert_agrees_with_document(&input, &whole);
    }
});
