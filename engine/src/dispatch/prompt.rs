//! What a dispatched agent is told.

use std::path::Path;

use spor_projections::Graph;
use spor_projections::compile::Outlook;

use super::Task;
use crate::Result;
use crate::brief::{self, Subject, quote};
use crate::redact::redact;

const FIELD_CHARS: usize = 1_000;

/// How much of the task's neighbourhood goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Nothing,
    Digest,
    Full,
}

pub struct Assignment<'a> {
    pub task: &'a Task,
    pub slug: &'a str,
    pub dir: &'a Path,
    pub outlook: Outlook,
    pub depth: Depth,
    pub claimed: bool,
    /// What a user of this host types to call the backfill skill.
    pub backfill_skill: String,
}

impl Assignment<'_> {
    /// The prompt, and the placeholders of `template` that mean nothing.
    pub fn prompt(&self, graph: &Graph<'_>, template: Option<&str>) -> Result<(String, Vec<String>)> {
        let (briefing, task, node) = (self.briefing(graph)?, self.instruction(), self.task.node());
        let text = node.map(|node| graph.text(node.id())).transpose()?.flatten().unwrap_or_default();
        let whole = if node.is_some() { quote::block(text.trim_start_matches('\u{feff}').trim_end()) } else { text };
        let default = match self.task {
            Task::Backfill => task.clone(),
            _ => {
                let preamble = self.preamble();
                let parts = [&preamble, &briefing, "# Task", &task, &whole].map(str::trim_end);
                parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
            }
        };
        let Some(template) = template else { return Ok((default, Vec::new())) };
        let field = |key| node.and_then(|node| node.text(key)).map(|text| quote::plain(text, FIELD_CHARS));
        let (prompt, unknown) = fill(&redact(template), |name| {
            Some(match name {
                "brief" | "briefing" | "neighbourhood" | "neighborhood" => briefing.clone(),
                "task" | "instruction" => task.clone(),
                "node" | "node_id" | "id" => field("id").unwrap_or_default(),
                "title" => field("title").unwrap_or_default(),
                "summary" => field("summary").unwrap_or_default(),
                "type" => field("type").unwrap_or_default(),
                "status" => field("status").unwrap_or_default(),
                "date" => field("date").unwrap_or_default(),
                "text" => whole.clone(),
                "slug" | "project" | "repo" => self.slug.to_owned(),
                "dir" => self.dir.display().to_string(),
                "default" => default.clone(),
                _ => return None,
            })
        });
        Ok((prompt, unknown))
    }

    fn briefing(&self, graph: &Graph<'_>) -> Result<String> {
        let subject = match self.task {
            Task::Node(node) if self.depth != Depth::Nothing => Subject::Node(node.id()),
            Task::Text(text) if self.depth != Depth::Nothing => Subject::Text(text),
            _ => return Ok(String::new()),
        };
        Ok(brief::compile(graph, &self.outlook, subject, self.depth == Depth::Digest)?.text)
    }

    fn instruction(&self) -> String {
        match self.task {
            Task::Text(text) => text.clone(),
            Task::Node(node) => format!("Work on {}, {}.", quote::id(node), quote::inline(node.title(), 200)),
            Task::Backfill => format!("{} Nobody is here to ask: use every source in this repo.", self.backfill_skill),
        }
    }

    fn preamble(&self) -> String {
        let mut text = format!(
            "You are working unattended in the project `{}`. Its memory is Spor: `spor search <words>` and \
             `spor get <id>` read it, and `spor add <text>` records what you decide or leave for later.",
            quote::label(self.slug, 160)
        );
        if let Some(node) = self.task.node() {
            let claimed = if self.claimed { " It is already claimed for you." } else { "" };
            text += &format!(
                " Your task is the node quoted at the end.{claimed} When it is done, run `spor resolve {} <what you did>`.",
                quote::id(node)
            );
        }
        text
    }
}

/// Replaces each `{{name}}` in one pass, so that braces in a value stay as they are.
fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> (String, Vec<String>) {
    let (mut filled, mut unknown, mut rest) = (String::new(), Vec::new(), template);
    while let Some((before, after)) = rest.split_once("}}") {
        let placeholder = before.rsplit_once("{{").map(|(text, name)| (text, name.trim().to_lowercase()));
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match placeholder.filter(|(_, name)| is_name(name)) {
            Some((text, name)) => {
                filled += text;
                match value_of(&name) {
                    Some(value) => filled += &value,
                    None if unknown.contains(&name) => {}
                    None => unknown.push(name),
                }
            }
            None => filled.extend([before, "}}"]),
        }
        rest = after;
    }
    (filled + rest, unknown)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn only_placeholders_change(around in "[{} 。.\n]{0,4}[.][{} .]{0,4}[.]", value in "(\\{\\{task\\}\\}|[a-z{}]){0,6}") {
            let template = format!("{around}{{{{ Task }}}}{around}{{{{other}}}}");
            let (filled, unknown) = fill(&template, |name| (name == "task").then(|| value.clone()));
            prop_assert_eq!(unknown, ["other"]);
            prop_assert_eq!(filled, format!("{around}{value}{around}"));
        }
    }
}
