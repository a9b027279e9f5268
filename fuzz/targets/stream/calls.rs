//! The calls of a stream and their replies, as data that can be compared.

use jsonreel::{Cursor, Error, ErrorKind, Event, Kind};
use jsonreel_fuzz::generate::Generator;
use jsonreel_fuzz::oracle;

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Event,
    Value,
    Values(usize),
    Member,
    Skip,
    Peek,
    Seek(&'static str),
}

/// A round of calls. It ends with an event, so that each round makes progress.
pub fn round(generator: &mut Generator) -> Vec<Call> {
    let call = |g: &mut Generator| match g.within(0..=9) {
        0..=2 => Call::Event,
        3..=4 => Call::Value,
        5 => Call::Values(g.within(1..=100)),
        6 => Call::Member,
        7 => Call::Skip,
        8 => Call::Peek,
        _ => Call::Seek(g.pick(&["/a", "/0", "/2", "/id/1", "/1/b", "/", "/a~1~0b"])),
    };
    (0..generator.within(0..=8)).map(|_| call(generator)).chain([Call::Event]).collect()
}

/// What a call returned.
#[derive(PartialEq, Debug)]
pub enum Reply {
    Nothing,
    Done,
    Event(String),
    Kind(Kind),
    /// Each value's offset and text, after the key if there is one.
    Values(Option<String>, Vec<(u64, String)>),
    /// An error that leaves the stream usable.
    Refusal(ErrorKind),
    Fault(String),
}

impl Reply {
    pub fn event(event: Event) -> Reply {
        Reply::Event(match event {
            Event::Number(number) => format!("{} is {:?}", number.source(), number.value()),
            other => format!("{other:?}"),
        })
    }

    pub fn values<'a>(key: Option<&str>, values: impl IntoIterator<Item = Cursor<'a>>) -> Reply {
        let values = values.into_iter().inspect(|&value| oracle::check_copy(value));
        let values = values.map(|value| (value.span().start, value.source().into()));
        Reply::Values(key.map(Into::into), values.collect())
    }

    pub fn error(error: Error) -> Reply {
        match error.kind() {
            kind @ (ErrorKind::Misuse | ErrorKind::NotFound) => Reply::Refusal(kind),
            _ => Reply::Fault(oracle::describe(&error)),
        }
    }
}
