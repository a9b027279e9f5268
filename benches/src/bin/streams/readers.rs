//! Each way to read a stream, reduced to one number so that answers can be compared.

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::Pin;
use std::task::Poll;

use actson::JsonEvent;
use actson::feeder::SliceJsonFeeder;
use anyhow::{Result, bail};
use bufjson::lexical::fixed::FixedAnalyzer;
use bufjson::lexical::{self, Token};
use futures_core::Stream;
use jsonreel::write::{Formatter, Style};
use jsonreel::{
    AsyncSource, Bump, Cursor, Event, Framing, Options, PushParser, Stage1Pipeline, StreamReader,
    Value,
};
use jsonreel_benches::contender::fold_cursor;
use jsonreel_benches::fold::{self, Fold};

/// What a bracket folds to.
const START: u64 = 1;
const END: u64 = 2;

pub fn lines() -> Options {
    Options::new().framing(Framing::Lines)
}

/// Limits that are low, but that no record of a table reaches.
pub fn limited_lines() -> Options {
    lines().max_depth(32).max_token_len(4 << 10).max_value_len(16 << 10)
}

/// Counts the records.
pub fn count(text: &[u8], options: Options) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, options);
    let mut count = 0;
    while let Some(record) = reader.next_value()? {
        black_box(record);
        count += 1;
    }
    Ok(count)
}

/// Pushes the text in pieces of a kilobyte, as a slow socket would deliver it.
pub fn count_pushed(text: &[u8]) -> Result<u64> {
    let mut parser = PushParser::with_options(lines());
    let (mut pieces, mut count) = (text.chunks(1000), 0);
    loop {
        match parser.next_value()? {
            Poll::Ready(Some(_)) => count += 1,
            Poll::Ready(None) => return Ok(count),
            Poll::Pending => match pieces.next() {
                Some(piece) => parser.feed(piece),
                None => parser.end_input(),
            },
        }
    }
}

pub fn count_skipped(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines());
    let mut count = 0;
    while reader.skip_value()?.is_some() {
        count += 1;
    }
    Ok(count)
}

pub fn count_documents(text: &[u8]) -> Result<u64> {
    let mut documents = StreamReader::with_options(text, lines()).into_documents();
    documents.try_fold(0, |count, document| Ok(black_box(document).map(|_| count + 1)?))
}

pub async fn count_documents_async(text: &[u8]) -> Result<u64> {
    let mut documents = Stage1Pipeline::with_options(text, lines()).into_documents();
    let mut count = 0;
    while let Some(document) = poll_fn(|cx| Pin::new(&mut documents).poll_next(cx)).await {
        black_box(document?);
        count += 1;
    }
    Ok(count)
}

/// Copies each record into an arena, which is emptied after every thousand.
pub fn count_kept(text: &[u8]) -> Result<u64> {
    let (mut arena, mut count) = (Bump::new(), 0);
    StreamReader::with_options(text, lines()).each_value(|record| {
        black_box(record.copy_in(&arena));
        count += 1;
        if count % 1000 == 0 {
            arena.reset();
        }
        anyhow::Ok(())
    })?;
    Ok(count)
}

pub fn count_in_runs(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines());
    let mut count = 0;
    while let Some(run) = reader.next_values(256 << 10)? {
        count += run.len() as u64;
    }
    Ok(count)
}

/// Takes each record that is an object member by member.
pub fn count_by_members(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines());
    let mut count = 0;
    while let Some(kind) = reader.peek()? {
        if kind == jsonreel::Kind::Object {
            reader.next_event()?;
            while black_box(reader.next_member()?).is_some() {}
        } else {
            reader.next_value()?;
        }
        count += 1;
    }
    Ok(count)
}

/// Minifies the records.
pub fn count_copied(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines());
    let (mut formatter, mut out, mut count) = (Formatter::new(Style::MINIFIED), Vec::new(), 0);
    while formatter.copy_next(&mut out, &mut reader)? {
        count += u64::from(formatter.depth() == 0);
        if out.len() > 64 << 10 {
            black_box(&mut out).clear();
        }
    }
    Ok(count)
}

/// Counts the records of a text in which some lines are spoilt.
pub fn count_with_bad_lines(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines().skip_bad_lines(true));
    let mut count = 0;
    loop {
        match reader.next_value() {
            Ok(None) => return Ok(count),
            Err(error) if error.bad_line().is_none() => return Err(error.into()),
            _ => count += 1,
        }
    }
}

/// The offset at which the array ends, if `index` is that of its last element.
pub fn seek(array: &[u8], index: usize) -> Result<u64> {
    let mut reader = StreamReader::new(array);
    reader.seek(&format!("/{index}"))?;
    reader.skip_value()?;
    Ok(reader.span().end + 1)
}

/// The offset at which the array ends.
pub fn finish(array: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::new(array);
    reader.finish()?;
    Ok(reader.span().end)
}

/// Reads each line with a reader of its own, as a server does the bodies of requests.
pub fn one_by_one<F: Fold>(
    records: &[Vec<u8>],
    read: impl Fn(&[u8]) -> Result<u64>,
) -> Result<u64> {
    records.iter().try_fold(0, |state, record| Ok(F::mix(state, read(record)?)))
}

pub async fn one_by_one_async<F: Fold>(records: &[Vec<u8>]) -> Result<u64> {
    let mut state = 0;
    for record in records {
        state = F::mix(state, events_async::<F>(record).await?);
    }
    Ok(state)
}

pub async fn count_async(source: impl AsyncSource) -> Result<u64> {
    let mut stream = Stage1Pipeline::with_options(source, lines());
    let mut count = 0;
    while let Some(record) = stream.next_value().await? {
        black_box(record);
        count += 1;
    }
    Ok(count)
}

/// Folds the records as if they were the elements of one array.
pub fn values<F: Fold>(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::with_options(text, lines());
    let mut state = F::array([].into_iter());
    while let Some(record) = reader.next_value()? {
        state = F::mix(state, fold_cursor::<F>(record));
    }
    Ok(state)
}

pub fn events<F: Fold>(text: &[u8]) -> Result<u64> {
    let mut reader = StreamReader::new(text);
    let mut state = 0;
    while let Some(event) = reader.next_event()? {
        state = F::mix(state, fold_event::<F>(event));
    }
    Ok(state)
}

pub async fn events_async<F: Fold>(text: &[u8]) -> Result<u64> {
    let mut stream = Stage1Pipeline::new(text);
    let mut state = 0;
    while let Some(event) = stream.next_event().await? {
        state = F::mix(state, fold_event::<F>(event));
    }
    Ok(state)
}

#[inline(always)]
fn fold_event<F: Fold>(event: Event<'_>) -> u64 {
    match event {
        Event::StartObject | Event::StartArray => START,
        Event::EndObject | Event::EndArray => END,
        Event::Key(text) | Event::String(text) => F::string(text.as_bytes()),
        Event::Number(number) => fold_number(number),
        Event::Bool(value) => fold::boolean(value),
        Event::Null => fold::NULL,
    }
}

#[inline(always)]
fn fold_number(number: Cursor<'_>) -> u64 {
    match number.value() {
        Value::I64(integer) => integer.cast_unsigned(),
        Value::F64(float) => fold::float(float),
        _ => number.as_f64().map_or(0, fold::float),
    }
}

pub fn actson<F: Fold>(text: &[u8]) -> Result<u64> {
    let mut parser = actson::JsonParser::new(SliceJsonFeeder::new(text));
    let mut state = 0;
    while let Some(event) = parser.next_event()? {
        let value = match event {
            JsonEvent::NeedMoreInput => continue,
            JsonEvent::StartObject | JsonEvent::StartArray => START,
            JsonEvent::EndObject | JsonEvent::EndArray => END,
            JsonEvent::FieldName | JsonEvent::ValueString => {
                F::string(parser.current_str()?.as_bytes())
            }
            JsonEvent::ValueInt => match parser.current_int::<i64>() {
                Ok(integer) => integer.cast_unsigned(),
                Err(_) => fold::float(parser.current_float()?),
            },
            JsonEvent::ValueFloat => fold::float(parser.current_float()?),
            JsonEvent::ValueTrue => fold::boolean(true),
            JsonEvent::ValueFalse => fold::boolean(false),
            JsonEvent::ValueNull => fold::NULL,
        };
        state = F::mix(state, value);
    }
    Ok(state)
}

/// bufjson at its fastest: over a slice that it never copies, unescaping into one reused buffer.
pub fn bufjson<F: Fold>(text: &[u8]) -> Result<u64> {
    let mut parser = FixedAnalyzer::new(text).into_parser();
    let (mut state, mut unescaped) = (0, Vec::new());
    loop {
        let value = match parser.next_meaningful() {
            Token::Eof => return Ok(state),
            Token::ObjBegin | Token::ArrBegin => START,
            Token::ObjEnd | Token::ArrEnd => END,
            Token::Str => {
                let content = parser.content();
                let mut quoted = content.literal().as_bytes();
                if content.is_escaped() {
                    unescaped.clear();
                    lexical::unescape(content.literal(), &mut unescaped);
                    quoted = &unescaped;
                }
                F::string(&quoted[1..quoted.len() - 1])
            }
            Token::Num => {
                let content = parser.content();
                match content.parse_i64() {
                    Ok(integer) => integer.cast_unsigned(),
                    Err(_) => content.parse_f64().map_or(0, fold::float),
                }
            }
            Token::LitTrue => fold::boolean(true),
            Token::LitFalse => fold::boolean(false),
            Token::LitNull => fold::NULL,
            Token::Err => bail!("{}", parser.err()),
            Token::NameSep | Token::ValueSep | Token::White => continue,
        };
        state = F::mix(state, value);
    }
}
