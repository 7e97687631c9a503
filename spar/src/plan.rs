//! A project's plan: a flat list of steps, each of which is a task.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Project;
use crate::task::Task;
use crate::{Machine, Result, text};

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    pub created: String,
    /// From 0. Past the last step, the plan is finished.
    pub current: usize,
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub title: String,
    pub status: Status,
    #[serde(flatten)]
    pub task: Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Todo,
    Active,
    Done,
}

pub fn file(project: &Project) -> PathBuf {
    project.path.join(".spar/plan.json")
}

impl Plan {
    pub fn new(title: String, created: String, titles: Vec<String>) -> Self {
        let steps = titles.into_iter().map(|title| Step { title, status: Status::Todo, task: Task::default() });
        let mut plan = Self { title, created, current: 0, steps: steps.collect() };
        plan.go_to(0);
        plan
    }

    pub fn active(&self) -> Option<&Step> {
        self.steps.get(self.current)
    }

    pub fn go_to(&mut self, current: usize) {
        self.current = current;
        for (index, step) in self.steps.iter_mut().enumerate().take(current + 1) {
            step.status = if index < current { Status::Done } else { Status::Active };
        }
    }
}

/// The titles of the `## Task` and `### Task` headings, outside code blocks.
pub fn steps_in(markdown: &str) -> Vec<String> {
    let mut fence: Option<&str> = None;
    let mut titles = Vec::new();
    for line in markdown.lines().map(str::trim) {
        match fence {
            Some(open) if line.starts_with(open) => fence = None,
            Some(_) => {}
            None if line.starts_with("```") || line.starts_with("~~~") => {
                fence = Some(&line[..line.len() - line.trim_start_matches(['`', '~']).len()]);
            }
            None => titles.extend(step_title(line)),
        }
    }
    titles
}

fn step_title(line: &str) -> Option<String> {
    let heading = line.strip_prefix("###").or(line.strip_prefix("##"))?.trim();
    let (word, rest) = heading.split_at_checked(4)?;
    if !word.eq_ignore_ascii_case("task") || rest.starts_with(char::is_alphabetic) {
        return None;
    }
    let unnumbered = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    // In "Task 2FA login" the digit is part of a word.
    let rest = if unnumbered.starts_with(char::is_alphabetic) { rest } else { unnumbered };
    let title = rest.trim_start_matches([' ', '\t', ':', '-', '–', '—', ')']);
    Some(if title.is_empty() { heading } else { title }.to_owned())
}

/// Adds `.spar/` to the project's `.gitignore`, unless it is there.
pub fn keep_out_of_git(machine: &Machine, project: &Path) -> Result<()> {
    let file = project.join(".gitignore");
    let before = if file.exists() { fs_err::read_to_string(&file)? } else { String::new() };
    if text::decode(before.as_bytes()).lines().any(|line| line.trim().trim_matches('/') == ".spar") {
        return Ok(());
    }
    let end = if before.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { end };
    Ok((machine.shared.replace_file)(&file, &format!("{before}{gap}.spar/{end}"), false)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn headings_lose_their_numbers() {
        let plan =
            "# Task 0\n## Tasks\n## Task 1: Add it\n### task 1.2 - Test it\n## Task 2FA login\n#### Task 9\n## Task 3";
        assert_eq!(steps_in(plan), ["Add it", "Test it", "2FA login", "Task 3"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_headings_outside_code_are_steps(titles in prop::collection::vec("[a-zé日]{1,8}", 0..5), noise in "[^#`~]{0,20}") {
            let section = |title| format!("## Task: {title}\n{noise}\n````\n```\n## Task: no\n````\n");
            prop_assert_eq!(steps_in(&titles.iter().map(section).collect::<String>()), titles);
        }
    }
}
