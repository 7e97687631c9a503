//! An issue list, as `gh issue list --json` prints it.

use itertools::Itertools;
use serde::Deserialize;
use spor_projections::node::parse_instant;

use super::document::Document;
use super::{Finding, SourceKind, cleaned, day_of, has_word};
use crate::redact::redact;
use crate::text::one_line;
use crate::{Result, refuse};

pub const GH_FIELDS: &str = "number,title,body,state,stateReason,labels,url,createdAt";

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Issue {
    pub number: u64,
    title: String,
    body: Option<String>,
    state: Option<String>,
    state_reason: Option<String>,
    labels: Option<Vec<Label>>,
    url: Option<String>,
    created_at: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum Label {
    Object { name: String },
    Name(String),
}

pub fn read_issues(json: &str) -> Result<Vec<Issue>> {
    match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
        Ok(issues) => Ok(issues),
        Err(error) => refuse!(
            "not an issue list ({}); make one with `gh issue list --json {GH_FIELDS}`",
            one_line(&redact(&error.to_string()), 120)
        ),
    }
}

impl Issue {
    pub(super) fn finding(&self) -> Finding {
        let mut labels = self.labels.iter().flatten().map(|(Label::Object { name } | Label::Name(name))| name);
        let labels = cleaned(&labels.join(", "));
        let is = |field: &Option<String>, word: &str| field.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(word));
        let is_open = self.state.is_none() || is(&self.state, "open");
        let is_turned_down = (is(&self.state_reason, "not_planned") || has_word(&labels, &["wontfix"]))
            && !has_word(&labels, &["duplicate", "stale", "invalid", "spam"]);
        let (kind, status, state) = match (is_open, is_turned_down) {
            (false, true) => ("decision", "rejected", "not planned"),
            (false, false) => ("issue", "resolved", "closed"),
            _ if has_word(&labels, &["bug", "defect", "regression"]) => ("issue", "open", "open"),
            _ if has_word(&labels, &["question"]) => ("question", "open", "open"),
            _ if has_word(&labels, &["enhancement", "feature", "task", "chore"]) => ("task", "open", "open"),
            _ => ("issue", "open", "open"),
        };

        let (number, text) = (self.number, cleaned(self.body.as_deref().unwrap_or_default()));
        let title = Some(cleaned(self.title.trim())).filter(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| format!("Issue {number}"));
        let document = Document::parse(&text);
        let mut paragraphs = document.sections.iter().flat_map(|section| &section.paragraphs);
        let opening = paragraphs.next().map_or(&title, |first| &first.text);
        let verdict = if kind == "decision" { "Closed as not planned. " } else { "" };
        let labels = if labels.is_empty() { labels } else { format!("Labels: {labels}") };
        let url = cleaned(self.url.as_deref().unwrap_or_default());
        Finding {
            summary: format!("{verdict}{opening} (#{number})"),
            body: [url, labels, text].iter().filter(|part| !part.trim().is_empty()).join("\n\n"),
            title,
            date: self.created_at.as_deref().and_then(|time| parse_instant(time).ok()).map(day_of),
            status: Some(status),
            state,
            passed_over: (state == "closed").then_some("the issue is closed"),
            ..Finding::new(SourceKind::Issue, format!("issue {number}"), kind)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn any_words_make_a_node_with_a_title(title in "\\PC{0,12}", body in prop::option::of("(\\PC|\n){0,40}")) {
            let list = json!([{"number": 7, "title": title, "body": body, "labels": [{"name": "x"}, "bug"]}]);
            let finding = read_issues(&list.to_string()).unwrap()[0].finding();
            prop_assert!(!finding.title.is_empty() && finding.summary.ends_with("(#7)"));
            prop_assert_eq!((finding.kind, finding.status), ("issue", Some("open")));
        }
    }
}
