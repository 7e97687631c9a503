//! Dates as people spell them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    #[error("'{0}' could have the day or the month first; write it as YYYY-MM-DD")]
    Ambiguous(String),
    #[error("'{0}' is not a date; write it as YYYY-MM-DD")]
    Invalid(String),
}

/// A calendar day: ISO, year first with any separator, with the month's name, or day and month where only one order fits.
pub fn parse_date(text: &str) -> Result<Date, DateError> {
    let invalid = || DateError::Invalid(text.to_owned());
    let text = text.trim();
    if !text.contains(':')
        && let Ok(date) = text.parse()
    {
        return Ok(date);
    }
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let [first, second, third] = words[..] else { return Err(invalid()) };
    let number = |word: &str| word.trim_end_matches(|c| "stndrh".contains(c)).parse::<i8>().ok();
    let named = |word: &str| {
        MONTHS.iter().position(|name| word.len() >= 3 && name.starts_with(word)).map(|index| index as i8 + 1)
    };
    let day = |year: &str, month: Option<i8>, day: &str| {
        Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month?, number(day)?).ok()
    };
    let unambiguous = day(first, number(second).or(named(second)), third)
        .or_else(|| day(third, named(second), first))
        .or_else(|| day(third, named(first), second));
    match (unambiguous, day(third, number(second), first), day(third, number(first), second)) {
        (Some(date), ..) => Ok(date),
        // Nobody who writes dots puts the month first.
        (None, Some(day_first), Some(month_first)) if day_first != month_first && !text.contains('.') => {
            Err(DateError::Ambiguous(text.to_owned()))
        }
        (None, day_first, month_first) => day_first.or(month_first).ok_or_else(invalid),
    }
}

/// Milliseconds since the epoch. What names no zone is UTC.
pub fn parse_instant(text: &str) -> Result<i64, DateError> {
    let text = text.trim();
    let in_utc = |time: DateTime| Offset::UTC.to_timestamp(time).ok();
    let instant = if text.contains(':') {
        text.parse::<Timestamp>().ok().or_else(|| in_utc(text.parse().ok()?))
    } else {
        in_utc(parse_date(text)?.into())
    };
    instant.map(|instant| instant.as_millisecond()).ok_or_else(|| DateError::Invalid(text.to_owned()))
}

/// The ISO spelling of a date, or the text as it is.
pub(super) fn normalise(text: String) -> String {
    // A YAML tool writes a date back as midnight.
    let day =
        ["T00:00:00.000Z", "T00:00:00Z", "T00:00:00", " 00:00:00"].iter().find_map(|time| text.strip_suffix(time));
    parse_date(day.unwrap_or(&text)).map_or_else(|_| text.clone(), |date| date.to_string())
}
