//! Holding a set of changes against the coupling norms.

use serde::Serialize;
use serde_json::json;
use spor_projections::{Graph, Scripts};

use super::coupling::{Changed, Coupling};
use crate::Result;
use crate::redact::redact;

/// The patterns are JavaScript's, so JavaScript runs them, and its time limit stops one that runs away.
const FIRST_MATCH: &str = "export function find(pattern, text) {
    const match = new RegExp(pattern, 'm').exec(text);
    return match && (match[1] ?? match[0]);
}";
const VALUE_KEYS: [&str; 2] = ["couples_value_a", "couples_value_b"];

pub struct ChangeSet<'a> {
    pub project: &'a str,
    pub changed: &'a [Changed],
    /// A file's text once the changes are made.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// How many coupling norms are in force.
    pub checked: usize,
    pub findings: Vec<Finding>,
    /// Norms that are met here, and have targets in other repos.
    pub reminders: Vec<Triggered>,
}

#[derive(Debug, Serialize)]
pub struct Triggered {
    pub norm: String,
    pub title: String,
    pub triggered: Vec<String>,
    pub cross_repo: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub fault: Fault,
    #[serde(flatten)]
    pub by: Triggered,
    pub untouched: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Fault {
    Untouched,
    ValueDisagreement { a: Reading, b: Reading },
    ValueUnverifiable { reason: &'static str, file: Option<String> },
}

#[derive(Debug, Serialize)]
pub struct Reading {
    pub file: String,
    pub value: String,
}

pub fn check(graph: &Graph<'_>, scripts: &dyn Scripts, changes: &ChangeSet<'_>) -> Result<Report> {
    let couplings = Coupling::all(graph, changes.project)?;
    let mut report = Report { checked: couplings.len(), ..Report::default() };
    for coupling in &couplings {
        let norm = &coupling.norm;
        let triggers = changes.changed.iter().filter(|file| coupling.is_triggered_by(file));
        let triggered: Vec<String> = triggers.map(|file| file.path().to_owned()).collect();
        let sides = VALUE_KEYS.map(|key| norm.text(key));
        let mut value_files = sides.iter().filter_map(|side| Some(side.as_ref()?.split_once('#')?.0));
        if triggered.is_empty()
            && !value_files.any(|entry| changes.changed.iter().any(|file| coupling.watches(entry, file)))
        {
            continue;
        }
        let (untouched, cross_repo) = coupling.unmet_targets(changes.changed);
        let is_unmet = !triggered.is_empty() && !untouched.is_empty();
        let fault = match sides {
            [None, None] => is_unmet.then_some(Fault::Untouched),
            sides => match sides.map(|side| read_value(coupling, side, scripts, changes)) {
                [Ok(a), Ok(b)] => {
                    (a.value != b.value).then(|| Fault::ValueDisagreement { a: a.redacted(), b: b.redacted() })
                }
                [Err((reason, file)), _] | [_, Err((reason, file))] => {
                    is_unmet.then_some(Fault::ValueUnverifiable { reason, file })
                }
            },
        };
        let by =
            Triggered { norm: norm.id().to_owned(), title: redact(norm.title()).into_owned(), triggered, cross_repo };
        match fault {
            Some(fault) => report.findings.push(Finding { fault, by, untouched }),
            None if !by.triggered.is_empty() && !by.cross_repo.is_empty() => report.reminders.push(by),
            None => {}
        }
    }
    Ok(report)
}

/// One side, `<path>#<regex>`, of a value invariant; or why it has no value, with the file at fault.
fn read_value(
    coupling: &Coupling,
    side: Option<&str>,
    scripts: &dyn Scripts,
    changes: &ChangeSet<'_>,
) -> Result<Reading, (&'static str, Option<String>)> {
    let parts =
        side.and_then(|side| side.split_once('#')).filter(|(entry, pattern)| !entry.is_empty() && !pattern.is_empty());
    let (entry, pattern) = parts.ok_or(("malformed", None))?;
    let file = coupling.here(entry).ok_or_else(|| ("cross-repo", Some(entry.to_owned())))?;
    let failure = |reason| (reason, Some(file.to_owned()));
    let text = (changes.read)(file).ok_or_else(|| failure("unreadable"))?;
    let arguments = [json!(pattern), json!(text.trim_start_matches('\u{feff}'))];
    let found = scripts.call(FIRST_MATCH, "find", &arguments).map_err(|_| failure("malformed"))?;
    let value = found.as_ref().and_then(|found| found.as_str()).ok_or_else(|| failure("unreadable"))?;
    Ok(Reading { file: file.to_owned(), value: value.to_owned() })
}

impl Reading {
    fn redacted(self) -> Self {
        Self { value: redact(&self.value).into_owned(), ..self }
    }
}
