//! Times as people type them on a command line. What names no zone is local.

use jiff::civil::DateTime;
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
        _ => match time() {
            Some(time) => return Ok((time, time)),
            None => parse_date(text)?,
        },
    };
    let start = |day: jiff::civil::Date| day.to_zoned_datetime(zone.clone()).map_or(i64::MAX, millis);
    Ok((start(day), day.tomorrow().map_or(i64::MAX, |next| start(next) - 1)))
}
