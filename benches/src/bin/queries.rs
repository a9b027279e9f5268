//! JSONPath on documents, parse included, and on streams
//!
//! Needs: queries

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, anyhow};
use fastrand::Rng;
use jsonreel::{Cursor, Document, Framing, Options, Query, StreamReader};
use jsonreel_benches::{Bench, Contender, Pass, Row, Unable, Unit, inputs};
use rsonpath::engine::{Compiler, Engine, RsonpathEngine};
use serde_json::Value;

const CASES: &[(&str, &str)] = &[
    ("twitter", "$.search_metadata.count"),
    ("twitter", "$.statuses[*].user.screen_name"),
    ("twitter", "$..hashtags..text"),
    ("twitter", "$.statuses[?@.retweet_count > 10 && @.user.lang == 'ja'].id"),
    ("citm_catalog", "$.performances[*].prices[?@.amount >= 50000].seatCategoryId"),
    ("citm_catalog", "$..areaId"),
    ("canada", "$.features[*].geometry.coordinates[*][0:10][1]"),
    ("github_events", "$[?@.type == 'PushEvent'].payload.commits[*].sha"),
    ("random", "$.result[?length(@.friends) > 2 && search(@.email, '@[a-f]')].name"),
    ("update-center", "$.plugins.*.version"),
    ("gsoc-2018", "$..name"),
    ("instruments", "$..*"),
];

/// A text, and one query as each library has compiled it.
struct Job {
    text: String,
    ours: Query,
    serde_json_path: serde_json_path::JsonPath,
    jsonpath_rust: jsonpath_rust::parser::model::JpQuery,
    rsonpath: Option<RsonpathEngine>,
}

fn job(file: &str, query: &str) -> Result<Option<Row<Job>>> {
    let Some(path) = inputs::corpus(&format!("paper/{file}.json")) else { return Ok(None) };
    let compile = |query| RsonpathEngine::compile_query(&query).ok();
    let job = Job {
        text: inputs::read(&path)?,
        ours: query.parse()?,
        serde_json_path: query.parse()?,
        jsonpath_rust: jsonpath_rust::parser::parse_json_path(query)?,
        rsonpath: rsonpath_syntax::parse(query).ok().and_then(compile),
    };
    Ok(Some(Row::new(format!("{file} `{query}`"), job.text.len(), job)))
}

/// A digest of the matches, in any order. When it is timed, they are only counted.
fn answer<T>(matches: &[T], pass: Pass, read: impl Fn(&T) -> Result<Value>) -> Result<u64> {
    if pass == Pass::Time {
        return Ok(matches.len() as u64);
    }
    assert!(!matches.is_empty());
    matches.iter().try_fold(0u64, |sum, found| {
        let (mut value, mut hasher) = (read(found)?, DefaultHasher::new());
        value.sort_all_objects();
        value.to_string().hash(&mut hasher);
        Ok(sum.wrapping_add(hasher.finish()))
    })
}

fn documents(bench: &Bench) -> Result<()> {
    let rows = CASES.iter().filter_map(|(file, query)| job(file, query).transpose());
    let contenders = vec![
        Contender::new("jsonreel", |Row { input: job, .. }: &Row<Job>, pass| {
            let document = Document::parse(&job.text)?;
            let found: Vec<_> = job.ours.matches(document.root()).collect::<Result<_, _>>()?;
            answer(&found, pass, |found| Ok(serde_json::from_str(found.source())?))
        }),
        Contender::new("serde_json_path", |Row { input: job, .. }: &Row<Job>, pass| {
            let value = serde_json::from_str(&job.text)?;
            answer(&job.serde_json_path.query(&value).all(), pass, |&found| Ok(found.clone()))
        }),
        Contender::new("jsonpath-rust", |Row { input: job, .. }: &Row<Job>, pass| {
            let value: Value = serde_json::from_str(&job.text)?;
            let found = jsonpath_rust::query::js_path_process(&job.jsonpath_rust, &value)?;
            answer(&found, pass, |found| Ok(found.clone().val().clone()))
        }),
        Contender::new("rsonpath", |Row { input: job, .. }: &Row<Job>, pass| {
            let (engine, mut starts) = (job.rsonpath.as_ref().ok_or(Unable)?, Vec::new());
            engine
                .indices(&rsonpath::input::BorrowedBytes::new(job.text.as_bytes()), &mut starts)?;
            answer(&starts, pass, |&start| {
                let mut values = serde_json::Deserializer::from_str(&job.text[start..]).into_iter();
                Ok(values.next().ok_or(anyhow!("no value at {start}"))??)
            })
        }),
    ];
    let title = "Queries on documents, parse included; rsonpath does not validate";
    let rows: Vec<_> = rows.collect::<Result<_>>()?;
    let results = bench.race(title, Unit::GigabytesPerSecond, &rows, contenders);
    results.target("jsonreel", &["serde_json_path", "jsonpath-rust"], Some(5.0), None);
    Ok(())
}

/// The cost of a query on short records, beside the same work written with cursors.
fn streams(bench: &Bench) {
    let rng = &mut Rng::with_seed(1);
    let records = Vec::from_iter((0..100_000).map(|id| {
        let (status, country) =
            ([200, 200, 404, 503][rng.usize(..4)], ["NO", "SE"][rng.usize(..2)]);
        let user = format!(r#"{{"name":"u{}","country":"{country}"}}"#, rng.u16(..));
        format!(r#"{{"id":{id},"status":{status},"ms":{}.5,"user":{user}}}"#, rng.u8(..))
    }));
    let array = format!("[{}]", records.join(","));
    let rows = [("array", array, Framing::Single), ("lines", records.join("\n"), Framing::Lines)]
        .map(|(name, text, framing)| Row::new(name, text.len(), (text, framing)));
    fn reader((text, framing): &(String, Framing)) -> StreamReader<&[u8]> {
        StreamReader::with_options(text.as_bytes(), Options::new().framing(*framing))
    }
    let test = "@.status >= 500 && @.user.country == 'NO'";
    let by_query = |row: &Row<(String, Framing)>, _| {
        let (mut reader, mut sum) = (reader(&row.input), 0);
        let filter = jsonreel::Filter::parse(test)?;
        let is_array = row.input.1 == Framing::Single;
        if is_array {
            reader.select(&Query::parse(&format!("$[?{test}]"))?);
        }
        while let Some(found) = reader.next_match()? {
            if is_array || filter.test(found.value)? {
                sum += found.value.get("id")?.as_u64()?;
            }
        }
        Ok(sum)
    };
    let by_hand = |row: &Row<(String, Framing)>, _| {
        let (mut reader, mut sum) = (reader(&row.input), 0);
        if row.input.1 == Framing::Single {
            reader.enter_array()?;
        }
        reader.each_value(|record: Cursor<'_>| -> Result<()> {
            if record.get("status")?.as_u16()? >= 500
                && record.get("user")?.get("country")?.as_str()? == "NO"
            {
                sum += record.get("id")?.as_u64()?;
            }
            Ok(())
        })?;
        Ok(sum)
    };
    let contenders = vec![Contender::new("jsonreel", by_query), Contender::new("cursors", by_hand)];
    bench.race("Filter and pick on a stream", Unit::GigabytesPerSecond, &rows, contenders);
}

fn main() -> Result<()> {
    Bench::run(&["serde_json_path", "jsonpath-rust", "rsonpath-lib", "serde_json"], |bench| {
        documents(bench)?;
        streams(bench);
        Ok(())
    })
}
