//! Dates and times, parsed by Arrow. Where Arrow would cut one off or move it, these refuse.

use arrow_array::timezone::Tz;
use arrow_array::types::Date32Type;
use arrow_cast::parse::{Parser, string_to_datetime, string_to_time_nanoseconds};
use arrow_schema::TimeUnit;
use chrono::{DateTime, LocalResult, TimeZone, Utc};
use jsonreel::{Cursor, Value};

use crate::schema::{exact_decimal, numeral};

const NANOSECONDS_IN_SECOND: i128 = 1_000_000_000;

/// The years 1 to 9999, in seconds since 1970. A count outside them is in another unit.
const LIKELY_SECONDS: std::ops::Range<i128> = -62_135_596_800..253_402_300_800;

/// What to do about a value that is refused, unless its kind says so.
pub(super) type Fix = Option<&'static str>;

const NO_DATE: Fix = Some("it is no date such as 2026-01-31, so declare the column as string");
const NO_TIME: Fix = Some("it is no time such as 23:59:01.5, so declare the column as string");
const NO_TIMESTAMP: Fix =
    Some("it is no timestamp such as 2026-01-31T23:59:01Z, so declare the column as string");
const HAS_TIME: Fix = Some("it has a time of day, so declare the column as timestamp(us,UTC)");
const HAS_OFFSET: Fix = Some("it has an offset, so declare a zone as in timestamp(us,UTC)");
const LEAP_SECOND: Fix = Some("Arrow has no leap seconds, so declare the column as string");
const TOO_FINE: Fix = Some("it is finer than the unit, so declare a finer one, such as ns");
const FINER_THAN_ANY: Fix = Some("it is finer than a nanosecond, so declare the column as string");
const TOO_FAR: Fix = Some("nanoseconds reach only from 1677 to 2262, so declare the unit us");
const REPEATED: Fix =
    Some("the zone's clocks show that time twice, so give it an offset, or declare no zone");
const SKIPPED: Fix =
    Some("the zone's clocks skip that time, so give it an offset, or declare no zone");
const PART_OF_A_UNIT: Fix =
    Some("a count since 1970 must be a whole number of the unit, so declare the column as float64");
const OTHER_UNIT: Fix =
    Some("as a count since 1970 it is outside the years 1 to 9999, so declare a finer unit");

/// What a timestamp without an offset means in an hour that its zone's clocks repeat or skip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClockChanges {
    /// It names no single instant, so it is an error.
    #[default]
    Refuse,
    /// A repeated time is the earlier instant, and a skipped one moves forward by the gap, as in
    /// Java and Spark.
    Earlier,
}

/// How one column reads dates and timestamps.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub zone: Option<Tz>,
    pub changes: ClockChanges,
    /// Takes whichever instant Arrow gives, as saved formats before version 3 do.
    pub is_legacy: bool,
    /// Takes a number for so many units since 1970.
    pub takes_counts: bool,
}

impl Clock {
    /// Days since 1970. A timestamp is a date only at midnight UTC.
    pub fn date(&self, value: Cursor) -> Result<i32, Fix> {
        let text = string(value)?;
        let days = Date32Type::parse(text).ok_or(NO_DATE)?;
        let has_time = text.trim().contains(['T', 't', ' ']);
        let midnight = Ok(i64::from(days) * 86_400);
        if has_time && self.timestamp(value, TimeUnit::Second) != midnight {
            return Err(HAS_TIME);
        }
        Ok(days)
    }

    pub fn timestamp(&self, value: Cursor, unit: TimeUnit) -> Result<i64, Fix> {
        let instant = string(value).and_then(|text| match &self.zone {
            _ if !self.is_legacy => self.exact_instant(text),
            Some(zone) => Ok(parse(zone, text)?.to_utc()),
            None => parse(&Utc, text),
        });
        match instant {
            Ok(instant) => {
                let seconds = i128::from(instant.timestamp()) * NANOSECONDS_IN_SECOND;
                in_units(seconds + i128::from(instant.timestamp_subsec_nanos()), unit)
            }
            Err(fix) => count(count_text(value).filter(|_| self.takes_counts).ok_or(fix)?, unit),
        }
    }

    fn exact_instant(&self, text: &str) -> Result<DateTime<Utc>, Fix> {
        let time =
            text.bytes().position(|byte| b"Tt ".contains(&byte)).map_or(text.len(), |t| t + 1);
        let time_len =
            text.bytes().skip(time).take_while(|b| matches!(b, b'.' | b'0'..=b':')).count();
        let (reading, suffix) = text.split_at(time + time_len);
        let local = parse(&Utc, reading)?;
        // Arrow has no leap seconds, and the next second is in another day.
        if i128::from(local.timestamp_subsec_nanos()) >= NANOSECONDS_IN_SECOND {
            return Err(LEAP_SECOND);
        }
        let zone = match (suffix, self.zone) {
            ("Z" | "z", _) | ("", None) => return Ok(local),
            ("", Some(zone)) => zone,
            _ => suffix.trim_start().parse().or(Err(NO_TIMESTAMP))?,
        };
        let instant = match (zone.from_local_datetime(&local.naive_utc()), self.changes) {
            (LocalResult::Single(instant), _) => instant,
            (LocalResult::Ambiguous(..), ClockChanges::Refuse) => return Err(REPEATED),
            (LocalResult::None, ClockChanges::Refuse) => return Err(SKIPPED),
            (LocalResult::Ambiguous(earlier, _), _) => earlier,
            (LocalResult::None, _) => parse(&zone, reading)?,
        };
        // A column without a zone holds clock readings, and has no place for their offsets.
        let fits = self.zone.is_some() || instant == local;
        if fits { Ok(instant.to_utc()) } else { Err(HAS_OFFSET) }
    }
}

pub(super) fn time(value: Cursor, unit: TimeUnit) -> Result<i64, Fix> {
    let nanoseconds = i128::from(string_to_time_nanoseconds(string(value)?).or(Err(NO_TIME))?);
    // Arrow's parser takes a leap second, but its time types end before 24:00.
    if nanoseconds >= 86_400 * NANOSECONDS_IN_SECOND {
        return Err(LEAP_SECOND);
    }
    in_units(nanoseconds, unit)
}

fn parse<Z: TimeZone>(zone: &Z, text: &str) -> Result<DateTime<Z>, Fix> {
    string_to_datetime(zone, text).or(Err(NO_TIMESTAMP))
}

fn string(value: Cursor<'_>) -> Result<&str, Fix> {
    let Value::String(text) = value.value() else { return Err(None) };
    let fraction = text.bytes().skip_while(|&byte| byte != b'.').skip(1);
    let is_too_fine = fraction.take_while(u8::is_ascii_digit).skip(9).any(|digit| digit != b'0');
    if is_too_fine { Err(FINER_THAN_ANY) } else { Ok(text) }
}

/// The number that `value` spells, unless it is a string that is more likely a date.
fn count_text(value: Cursor<'_>) -> Option<&str> {
    numeral(value, !matches!(value.value(), Value::String(text) if may_be_date(text)))
}

/// Whether it is like `20260131235901123`, or a shorter form of that. Ten and thirteen digits are
/// today's counts of seconds and milliseconds.
fn may_be_date(digits: &str) -> bool {
    match digits.len() {
        4 | 8 | 14 => true,
        6 | 12 | 17 => digits.starts_with("19") || digits.starts_with("20"),
        _ => false,
    }
}

fn count(text: &str, unit: TimeUnit) -> Result<i64, Fix> {
    let count = exact_decimal(text, 38, 0).ok_or(PART_OF_A_UNIT)?;
    let seconds = count.div_euclid(NANOSECONDS_IN_SECOND / nanoseconds_in(unit));
    if !LIKELY_SECONDS.contains(&seconds) {
        return Err(OTHER_UNIT);
    }
    count.try_into().or(Err(TOO_FAR))
}

fn nanoseconds_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => NANOSECONDS_IN_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

fn in_units(nanoseconds: i128, unit: TimeUnit) -> Result<i64, Fix> {
    let units = nanoseconds / nanoseconds_in(unit);
    if units * nanoseconds_in(unit) != nanoseconds {
        return Err(TOO_FINE);
    }
    units.try_into().or(Err(TOO_FAR))
}
