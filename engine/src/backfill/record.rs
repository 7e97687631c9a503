//! One decision record, in Nygard's form or any version of MADR.

use itertools::Itertools;
use spor_projections::node::parse_date;

use super::document::{Document, Section};
use super::words;

const SUMMARY_AIM: usize = 240;
/// The sections that state the outcome, best first.
const OUTCOME_HEADINGS: [&str; 7] =
    ["decision outcome", "decision", "decisions", "outcome", "proposal", "summary", "solution"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Proposed,
    Accepted,
    Rejected,
    Deprecated,
    Superseded,
}

#[derive(Debug)]
pub(super) struct Record {
    pub document: Document,
    pub title: String,
    pub status: Option<Status>,
    pub date: Option<String>,
}

impl Status {
    /// By the first word, after any date.
    fn of(line: &str) -> Option<Self> {
        let mut words = words(line).skip_while(|word| word == "status" || word.parse::<u32>().is_ok());
        Some(match (words.next()?.as_str(), words.next().as_deref()) {
            ("accepted" | "approved" | "adopted" | "agreed" | "implemented" | "decided" | "active" | "final", _)
            | ("partly" | "partially", _) => Self::Accepted,
            ("proposed" | "proposal" | "draft" | "pending" | "open" | "deferred" | "postponed" | "wip" | "rfc", _)
            | ("on", Some("hold"))
            | ("not", Some("yet"))
            | ("in" | "under", Some("review" | "discussion" | "progress")) => Self::Proposed,
            ("rejected" | "declined" | "withdrawn" | "abandoned", _) | ("not", Some("accepted")) => Self::Rejected,
            ("deprecated" | "obsolete" | "obsoleted" | "retired", _) => Self::Deprecated,
            ("superseded" | "superceded" | "replaced", _) => Self::Superseded,
            _ => return None,
        })
    }
}

impl Section {
    /// The heading's words, without its numbering.
    pub fn name(&self) -> String {
        words(&self.heading).skip_while(|word| word.parse::<u32>().is_ok()).join(" ")
    }
}

impl Record {
    /// `None` if the text has no title.
    pub fn parse(text: &str) -> Option<Self> {
        let mut record = Self { document: Document::parse(text), title: String::new(), status: None, date: None };
        let sections = &record.document.sections;
        let heading = sections.get(1).filter(|first| {
            !is_standard_heading(&first.name()) && !first.heading.to_lowercase().starts_with("status:")
        });
        let stated = || record.values("title").next();
        let title = heading.map(|first| first.heading.as_str()).or_else(stated)?;
        let title = without_number(title).to_owned();
        // Some records keep a history, so the last status counts.
        let status = record.values("status").filter_map(Status::of).last();
        let date = ["date", "created"].into_iter().flat_map(|key| record.values(key)).find_map(date_in);
        (record.title, record.status, record.date) = (title, status, date);
        Some(record).filter(|record| !record.title.is_empty())
    }

    /// The sections before the prose, where `Key: value` lines are fields.
    pub fn preamble(&self) -> impl Iterator<Item = &Section> {
        let is_preamble = |(position, section): &(usize, &Section)| match section.name().as_str() {
            "status" | "metadata" => true,
            name => *position == 0 || (*position == 1 && !is_standard_heading(name)),
        };
        self.document.sections.iter().enumerate().filter(is_preamble).map(|(_, section)| section)
    }

    /// What is given for a field: on a `Key: value` line, in a table's row, in a heading or under one.
    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let sections = self.document.sections.iter();
        let labelled = self.preamble().flat_map(lines).chain(sections.clone().map(|section| section.heading.as_str()));
        let labelled = labelled.filter_map(move |line| {
            let (name, value) = line.trim_start_matches([' ', '|', ':']).split_once([':', '|'])?;
            name.trim().eq_ignore_ascii_case(key).then(|| value.trim_matches([' ', '|', '"', '\'']))
        });
        labelled.chain(sections.filter(move |section| section.name() == key).flat_map(lines))
    }

    /// The opening of the section that states the decision.
    pub fn outcome(&self) -> Option<String> {
        let sections = &self.document.sections;
        let start = OUTCOME_HEADINGS.iter().find_map(|name| sections.iter().position(|found| found.name() == *name))?;
        let within = sections[start + 1..].iter().take_while(|section| section.depth > sections[start].depth);
        [&sections[start]].into_iter().chain(within).find_map(opening)
    }

    /// The first prose, for a record that states no outcome.
    pub fn context(&self) -> Option<String> {
        let sections = || self.document.sections.iter();
        sections().skip(2).filter(|section| section.name() != "status").chain(sections().nth(1)).find_map(opening)
    }
}

fn is_standard_heading(name: &str) -> bool {
    matches!(name, "title" | "status" | "context" | "context and problem statement") || OUTCOME_HEADINGS.contains(&name)
}

fn lines(section: &Section) -> impl Iterator<Item = &str> {
    section.paragraphs.iter().flat_map(|paragraph| paragraph.text.lines())
}

/// Enough paragraphs to stand alone: "Chosen option: X, because" goes on in a list.
fn opening(section: &Section) -> Option<String> {
    let mut text = String::new();
    for paragraph in section.paragraphs.iter().filter(|paragraph| !paragraph.text.starts_with('|')) {
        if text.len() >= SUMMARY_AIM && text.ends_with(['.', '。']) {
            break;
        }
        if !text.is_empty() {
            let runs_on = text.ends_with(['.', ':', ';', ',', '?', '!', '。']) || text.ends_with("because");
            text.push_str(if runs_on { " " } else { "; " });
        }
        text.push_str(paragraph.text.trim());
    }
    Some(text).filter(|text| !text.is_empty())
}

/// "7. Use X", "ADR-0007: Use X" and "0007 Use X" are all "Use X", but "3 replicas" is itself.
fn without_number(title: &str) -> &str {
    const MARKS: [char; 9] = [' ', '.', ':', '-', '–', '—', ']', '#', '_'];
    let open = title.trim_start_matches('[');
    let labelled = open.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("adr"));
    let numbered = if labelled { open[3..].trim_start_matches(MARKS) } else { open };
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_marked = [". ", ":", " - ", " – ", " — ", "]"].iter().any(|mark| rest.starts_with(mark));
    let is_number = rest.len() < numbered.len() && (labelled || numbered.starts_with('0') || is_marked);
    let rest = rest.trim_start_matches(MARKS);
    if is_number && !rest.is_empty() { rest } else { title }
}

/// The first date in a field, which may go on with a time or a remark.
fn date_in(value: &str) -> Option<String> {
    let words = value.split_whitespace();
    let starts = [words.clone().take(3).join(" "), words.take(1).flat_map(|word| word.split('T').next()).collect()];
    starts.iter().find_map(|start| parse_date(start).ok()).map(|date| date.to_string())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn every_layout_reads_alike(
            layout in prop::sample::select(vec![
                "# 7. TITLE\n\nDate: 2021-03-04\n\n## Status\n\nSTATUS\n",
                "# ADR-0007: TITLE\n\n* Status: STATUS\n* Date: 4 March 2021\n",
                "---\n# a comment\nstatus: \"STATUS\"\ndate: 2021-03-04T10:00:00Z\n---\n# TITLE\n",
                "---\ntitle: 'TITLE'\ndate: 2021-03-04\n---\n## Status: STATUS\n",
                "TITLE\n=====\n\n**Status:** ~~Draft~~ STATUS\n**Date**: 2021-03-04 (revised)\n",
                "# 0007 TITLE\n\n| Status | STATUS |\n|---|---|\n| Date | 2021/03/04 |\n",
            ]),
            title in "[A-Z][a-zé]{2,8} [a-z]{1,8}",
            (word, status) in prop::sample::select(vec![
                ("Accepted", Status::Accepted),
                ("on hold", Status::Proposed),
                ("REJECTED", Status::Rejected),
                ("Superseded by [9](0009-x.md)", Status::Superseded),
            ]),
        ) {
            let text = layout.replace("TITLE", &title).replace("STATUS", word) + "\n## Decision\n\nWe *will*.\n";
            let record = Record::parse(&text).unwrap();
            prop_assert_eq!(record.outcome(), Some("We will.".to_owned()));
            prop_assert_eq!((record.title, record.status, record.date), (title, Some(status), Some("2021-03-04".into())));
        }

        #[test]
        fn any_text_with_a_heading_has_a_title(title in "(adr|ADR|é|0|7|\\[|\\]|:|-| |\\.){0,6}x", rest in "\\PC{0,40}") {
            prop_assert!(Record::parse(&format!("# {title}\n\n{rest}")).unwrap().title.ends_with('x'), "{}", title);
        }
    }
}
