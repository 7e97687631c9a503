//! Times as people type them on a command line. What names no zone is local.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use spor_projections::node::parse_date;

use crate::Result;
use crate::ports::local;

/// The first millisecond of a day, or a time: `2027-01-04`, `yesterday`, `3 days ago`, `2027-01-04T09:30`.
pub fn start_of(text: &str, now: i64) -> Result<i64> {
    Ok(span_of(text, now)?.0)
}

/// The last millisecond of a day, or a time.
pub fn end_of(text: &str, now: i64) -> Result<i64> {
    Ok(span_of(text, now)?.1)
}

fn span_of(text: &str, now: i64) -> Result<(i64, i64)> {
    let (text, now) = (text.trim(), local(now));
    let zone = now.time_zone().clone();
    let millis = |time: ZonedDateTime| time.timestamp().as_millisecond();
    let time = || {
        let exact = || Some(text.parse::<Timestamp>().ok()?.as_millisecond());
        let here = || {
            text.parse::<DateTime>()
                .ok()
                .filter(|_| text.contains(':'))?
                .to_zoned_datetime(zone.clone())
                .ok()
                .map(millis)
        };
        let ago = || now.checked_sub(text.replace('.', " ").parse::<Span>().ok()?.abs()).ok().map(millis);
        exact().or_else(here).or_else(ago)
    };
    let day = match text.to_lowercase().as_str() {
        "today" => now.date(),
        "yesterday" => now.date().yesterday().unwrap_or(now.date()),
        words => match time() {
            Some(time) => return Ok((time, time)),
            None => last_weekday(words, now.date()).map_or_else(|| parse_date(text), Ok)?,
        },
    };
    let day = instants_of(day, &zone);
    Ok((day.start, day.end - 1))
}

/// `tuesday` or `last tuesday`: the latest before today.
fn last_weekday(words: &str, today: Date) -> Option<Date> {
    let name = words.trim_start_matches("last ").trim();
    let week = std::iter::successors(Some(today), |day| day.yesterday().ok()).skip(1).take(7);
    week.into_iter().find(|day| day.strftime("%A").to_string().eq_ignore_ascii_case(name))
}

/// The local day that holds an instant. It is not always 24 hours long.
pub fn day_around(millis: i64) -> Range<i64> {
    let time = local(millis);
    instants_of(time.date(), time.time_zone())
}

/// The local zone's name, such as `Asia/Kolkata`, or else its abbreviation and offset.
pub fn zone_name(now: i64) -> String {
    let now = local(now);
    now.time_zone().iana_name().map_or_else(|| now.strftime("%Z %:z").to_string(), str::to_owned)
}

fn instants_of(day: Date, zone: &TimeZone) -> Range<i64> {
    let start =
        |day: Date| day.to_zoned_datetime(zone.clone()).map_or(i64::MAX, |time| time.timestamp().as_millisecond());
    start(day)..day.tomorrow().map_or(i64::MAX, start)
}
