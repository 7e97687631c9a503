//! Taking in the files of the JavaScript spar, each once. They stay where they are.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::fact::{Entry, Fact, Focus, Kind, Standing};
use crate::level::Level;
use crate::record::{Record, gap_id, serial_of};
use crate::{Machine, Result, text};

const EVENTS: &str = "events.jsonl";
const GAPS: &str = "gaps.jsonl";
const FOCUS: &str = "focus.json";
const LARGEST_MIB: u64 = 256;

/// When each of a session's predictions was made, and the task id that it is given here.
type Predictions = HashMap<String, Vec<(i64, String)>>;

fn pending<'a>(machine: &'a Machine, record: &'a Record) -> impl Iterator<Item = &'static str> + 'a {
    [EVENTS, GAPS, FOCUS]
        .into_iter()
        .filter(|name| !record.imported.contains(*name) && machine.home.join(name).is_file())
}

pub fn is_pending(machine: &Machine, record: &Record) -> bool {
    pending(machine, record).next().is_some()
}

/// The facts of the files that the record does not have yet, each with its time.
pub fn facts(machine: &Machine, record: &Record) -> Result<Vec<(i64, Fact)>> {
    let (mut facts, mut predictions) = (Vec::new(), Predictions::new());
    for name in pending(machine, record) {
        let text = text::read(&machine.home.join(name), LARGEST_MIB)?;
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let rows = || lines.clone().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let (taken, skipped) = match name {
            EVENTS => {
                // A gap's row already holds the outcome of its reviews.
                let (reviews, others): (Vec<_>, Vec<_>) = rows().partition(|row| row["type"] == "review");
                let taken =
                    others.iter().enumerate().filter_map(|(n, row)| event(n, row, &mut predictions)).collect_vec();
                let skipped = lines.count() - reviews.len() - taken.len();
                (taken, skipped)
            }
            GAPS => {
                let taken = with_distinct_ids(
                    rows().filter_map(|row| gap(machine, record, &row, &predictions)).collect(),
                    record,
                );
                let skipped = lines.count() - taken.len();
                (taken, skipped)
            }
            _ => (focus(machine, &text).into_iter().collect(), 0),
        };
        if skipped > 0 {
            eprintln!("warning: took in {name}, leaving out {}", text::counted(skipped, "unreadable line"));
        }
        facts.extend(taken);
        facts.push((machine.millis(), Fact::Imported { file: name.into(), skipped }));
    }
    Ok(facts)
}

fn time_of(row: &Value) -> Option<Timestamp> {
    row["ts"].as_str()?.trim().parse().ok()
}

fn level_of(value: &Value) -> Option<Level> {
    Level::deserialize(value).ok()
}

fn event(number: usize, row: &Value, predictions: &mut Predictions) -> Option<(i64, Fact)> {
    let (time, task) = (time_of(row)?.as_millisecond(), format!("imported-{number}"));
    let level = level_of(&row["level"]).unwrap_or_default();
    let fact = match row["type"].as_str()? {
        "predict" => {
            let session = row["session"].as_str().unwrap_or_default().to_owned();
            predictions.entry(session).or_default().push((time, task.clone()));
            Fact::Tallied { task, level, blanks: row["blanks"].as_u64().unwrap_or(0).min(3) as u8 }
        }
        "suggest" => Fact::Suggested { task, level, concepts: Vec::new() },
        "override" => Fact::Overridden { task, from: level_of(&row["from"]), to: level_of(&row["to"])? },
        "trivial" => Fact::MarkedTrivial { task },
        "rush" => Fact::Rushed { on: row["on"].as_bool()? },
        _ => return None,
    };
    Some((time, fact))
}

fn gap(machine: &Machine, record: &Record, row: &Value, predictions: &Predictions) -> Option<(i64, Entry)> {
    let words = |key: &str| machine.scrub(row[key].as_str().unwrap_or_default());
    let number = |key: &str| row[key].as_u64().unwrap_or(0);
    let count = |key: &str| number(key).try_into().unwrap_or(u32::MAX);
    let (logged, concept) = (time_of(row)?, text::one_line(&words("concept")));
    if concept.is_empty() || row["kind"] == "trivial-marked" {
        return None;
    }
    let time = logged.as_millisecond();
    // These rows name no task. The session's last prediction before the gap is the one that it belongs to.
    let earlier = row["session"].as_str().and_then(|session| predictions.get(session)).into_iter().flatten();
    let task = earlier.filter(|(made, _)| *made <= time).max_by_key(|(made, _)| *made).map(|(_, task)| task.clone());
    let due = words("due").parse().unwrap_or_else(|_| Standing::new(record.zone.to_datetime(logged).date()).due);
    let entry = Entry {
        id: text::shortened(&words("id"), 40).to_lowercase(),
        concept,
        kind: Kind::deserialize(&row["kind"]).unwrap_or_default(),
        your_model: words("your_model"),
        reality: words("reality"),
        question: Some(number("question")).filter(|number| (1..=3).contains(number)).map(|number| number as u8),
        level: level_of(&row["level"]),
        task,
        occasion: text::shortened(&words("task"), crate::task::OCCASION_COLUMNS),
        project: words("project"),
        stack: Some(words("stack")).filter(|stack| !stack.is_empty()),
        carried: Some(Standing {
            box_number: number("box").clamp(1, 5) as u8,
            due,
            hits: count("hits"),
            misses: count("misses"),
        }),
    };
    Some((time, entry))
}

/// The first gap to have an id keeps it.
fn with_distinct_ids(entries: Vec<(i64, Entry)>, record: &Record) -> Vec<(i64, Fact)> {
    let mut serial = entries.iter().map(|(_, entry)| serial_of(&entry.id)).fold(record.last_serial(), u64::max);
    let mut seen = HashSet::new();
    let distinct = entries.into_iter().map(|(time, mut entry)| {
        if !entry.id.starts_with("g-") || record.gap(&entry.id).is_some() || !seen.insert(entry.id.clone()) {
            serial += 1;
            entry.id = gap_id(serial);
        }
        (time, Fact::Logged(Box::new(entry)))
    });
    distinct.collect()
}

fn focus(machine: &Machine, text: &str) -> Option<(i64, Fact)> {
    let rows: Vec<Value> = serde_json::from_str(text).ok()?;
    let concepts = rows.iter().filter_map(|row| Focus::deserialize(row).ok());
    let concepts = concepts.map(|focus| Focus { concept: text::one_line(&machine.scrub(&focus.concept)), ..focus });
    Some((machine.millis(), Fact::Focused { concepts: concepts.collect() }))
}
