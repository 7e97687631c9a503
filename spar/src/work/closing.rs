//! The closing review: what was predicted, and how the user's code differs from the agent's.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::tasks::QUESTIONS;
use crate::desk::Desk;
use crate::fact::Fact;
use crate::proposals::{self, LARGEST_MIB, MARKER, Proposal, Source};
use crate::task::{Move, Phase};
use crate::text::{counted, quoted};
use crate::{Reply, Result, logbook, text};

const MOST_LINES_COMPARED: usize = 3_000;

#[derive(Serialize)]
struct Comparison {
    file: String,
    against: Source,
    state: State,
    /// The markers that are still in the file.
    markers: usize,
    diff: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Missing,
    Identical,
    Different,
}

pub fn done(desk: &mut Desk<'_>) -> Result<Reply> {
    let (machine, task) = (desk.machine, desk.task());
    let stored = if task.level.hands_over() { proposals::of(machine, task)? } else { Vec::new() };
    // A solution is better to compare with than the skeleton that was cut from it.
    let best = stored.iter().sorted_by_key(|proposal| (&proposal.file, std::cmp::Reverse(proposal.source)));
    let files = best.dedup_by(|a, b| a.file == b.file).map(|proposal| compare(desk, proposal)).collect_vec();
    let predicted = task.phase.has_prediction();
    if !predicted && files.is_empty() {
        let text = "spar: this task has no prediction, so there is nothing to compare";
        return Ok(Reply::new(text, json!({"task": task.id, "closed": false, "answers": null, "files": []})));
    }

    let mut lines = vec![format!("spar: closing review at {}", task.level)];
    if predicted {
        lines.push("The user predicted:".into());
        let answers = QUESTIONS.iter().zip(&task.answers).zip(1..);
        lines.extend(answers.map(|((question, answer), number)| format!("  {number}. {question} {}", quoted(answer))));
    }
    lines.extend(files.iter().map(Comparison::describe));
    if task.level.hands_over() && files.is_empty() {
        lines.push(format!(
            "No code was stored to compare with; `{} --file <path>` stores it.",
            desk.command("propose")
        ));
    }
    let unfinished = files.iter().any(|file| file.markers > 0);
    lines.push(if unfinished {
        "\nThe user has not finished: keep your solution to yourself. See `spar guide handing-work-back`.".into()
    } else {
        format!(
            "\nSort the differences, and log each gap. See `spar guide the-closing-review` and `spar guide what-goes-in-the-log`.\n  {} --concept \"…\" --model \"…\" --reality \"…\"",
            desk.command("log")
        )
    });
    let closed = predicted && !unfinished;
    let json =
        json!({"task": task.id, "closed": closed, "answers": predicted.then_some(&task.answers), "files": files});
    if closed && task.phase != Phase::Closed {
        logbook::note(machine, vec![Fact::Examined { task: task.id.clone() }])?;
    }
    desk.task_mut().advance(if closed { Move::Close } else { Move::HandOver }, machine.millis());
    Ok(Reply::new(lines.join("\n"), json))
}

fn compare(desk: &Desk<'_>, proposal: &Proposal) -> Comparison {
    let within = desk.project.and_then(|project| proposal.file.strip_prefix(&project.path).ok());
    let file = within.unwrap_or(&proposal.file).display().to_string();
    let mut comparison =
        Comparison { file, against: proposal.source, state: State::Missing, markers: 0, diff: String::new() };
    let Ok(written) = text::read(&proposal.file, 8 * LARGEST_MIB) else { return comparison };
    let [theirs, ours] = [&written, &proposal.content].map(|text| format!("{}\n", text.trim_end()));
    comparison.markers = theirs.matches(MARKER).count();
    comparison.state = if theirs == ours { State::Identical } else { State::Different };
    // While a marker is left, a diff would give the answer away.
    if comparison.state == State::Different && comparison.markers == 0 {
        comparison.diff = diff(&(desk.machine.shared.redact)(&ours), &(desk.machine.shared.redact)(&theirs));
    }
    comparison
}

fn diff(agent: &str, user: &str) -> String {
    let lengths = [agent, user].map(|text| text.lines().count());
    if lengths.iter().any(|lines| *lines > MOST_LINES_COMPARED) {
        return format!("too long to compare line by line: {} lines against the user's {}", lengths[0], lengths[1]);
    }
    let patch = diffy::DiffOptions::new().set_context_len(2).create_patch(agent, user).to_string();
    patch.lines().skip(2).join("\n")
}

impl Comparison {
    fn describe(&self) -> String {
        let against = match self.against {
            Source::Chat => "the agent's solution",
            Source::Skeleton => "the file as the agent left it",
        };
        let finding = match self.state {
            State::Missing => "missing. The user may have put the code elsewhere.".into(),
            _ if self.markers > 0 => format!("{} still to be filled in", counted(self.markers, "marker")),
            State::Identical => format!("identical to {against}"),
            State::Different => format!("- is {against}, + is the user's\n{}", self.diff),
        };
        format!("\n{}: {finding}", self.file)
    }
}
