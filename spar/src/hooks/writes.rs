//! The hooks round a write: the gate before it, and the check for a skeleton after.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use spor_hosts::{HookEvent, ToolUse};

use super::Call;
use crate::config::Place;
use crate::desk::Desk;
use crate::level::Level;
use crate::machine::variable;
use crate::proposals::{self, LARGEST_MIB, MARKER, Proposal, Source};
use crate::shell::{self, Surroundings};
use crate::task::Stop;
use crate::test_files::{TestFile, begins_with_inline_test, holds_inline_test, is_test};
use crate::work::tasks::questions;
use crate::{Result, text};

/// Nobody learns from what is written in these.
const BY_PRODUCTS: [&str; 4] = [".git", "node_modules", "__pycache__", ".venv"];
const MOST_TESTS_REMEMBERED: usize = 200;

struct Target<'a> {
    place: Place<'a>,
    /// What goes in, or the command that holds it.
    text: &'a str,
}

/// The files in tracked projects that the tool call writes. Where it was started does not matter.
fn targets<'a>(call: &Call<'a>) -> Vec<Target<'a>> {
    let cwd = &call.machine.cwd;
    let files: Vec<(PathBuf, &str)> = match &call.payload.tool {
        Some(ToolUse::Edit(edits)) => edits.iter().map(|edit| (cwd.join(&edit.path), edit.new_text.as_str())).collect(),
        Some(ToolUse::Shell { command, folder }) => {
            // A project's own scripts build it and run its tests. One from elsewhere may be the agent's way to edit.
            let script = |file: &Path| call.config.locate(file).is_none().then(|| text::read(file, 1).ok())?;
            let folder = cwd.join(folder.as_deref().unwrap_or(cwd));
            let files = shell::written_by(command, &folder, &Surroundings { variable: &variable, script: &script });
            files.into_iter().map(|file| (file, command.as_str())).collect()
        }
        Some(ToolUse::Other) | None => Vec::new(),
    };
    let targets = files.into_iter().filter_map(|(file, text)| Some(Target { place: call.config.locate(&file)?, text }));
    targets
        .filter(|target| !target.place.relative.iter().any(|part| BY_PRODUCTS.iter().any(|name| part == *name)))
        .collect()
}

pub fn gate(call: &Call<'_>) -> Result<Option<String>> {
    let targets = targets(call);
    for project in targets.iter().map(|target| target.place.project).unique_by(|project| &project.path) {
        let mut desk = Desk::open(call.machine, call.config, call.session, Some(project))?;
        if !desk.is_watched() {
            return Ok(None);
        }
        desk.session.project = Some(project.path.clone());
        let stop = admit(&mut desk, &targets.iter().filter(|target| target.place.project == project).collect_vec());
        // If this cannot be saved then nor can a prediction, so the error opens the gate.
        desk.save()?;
        if let Err(stop) = stop {
            let (reason, notice) = explain(&desk, stop);
            return Ok(Some(call.host.deny(&reason, notice)));
        }
    }
    Ok(None)
}

fn admit(desk: &mut Desk<'_>, targets: &[&Target<'_>]) -> Result<(), Stop> {
    let machine = desk.machine;
    let task = desk.task_mut();
    task.gate(targets.iter().all(|target| is_test(machine, &target.place) || begins_with_inline_test(target.text)))?;
    (task.edits, task.active_at) = (task.edits.saturating_add(1), machine.millis());
    let tests = targets.iter().filter(|target| is_test(machine, &target.place) || holds_inline_test(target.text));
    for path in tests.map(|target| target.place.path()) {
        if task.tests.len() < MOST_TESTS_REMEMBERED && task.tests.iter().all(|test| test.path != path) {
            task.tests.push(TestFile::about_to_be_written(path));
        }
    }
    Ok(())
}

/// What the agent is told, and what the user is.
fn explain(desk: &Desk<'_>, stop: Stop) -> (String, &'static str) {
    let asking = "spar: your prediction comes first.";
    match stop {
        Stop::NoLevel => {
            let [suggest, predict, mark] = ["suggest-level", "predict", "mark"].map(|verb| desk.command(verb));
            let what = desk.step().map_or("this task".into(), |step| format!("the step {}", text::quoted(&step.title)));
            let reason = format!(
                "spar: {what} has no prediction yet, so nothing was written.\n\
                 1. Get its level and the three questions: `{suggest} --concept \"<what it turns on>\"`\n\
                 2. Ask the user, and wait for the answers.\n\
                 3. Record them: `{predict} --q1 \"…\" --q2 \"…\" --q3 \"…\"`\n\
                 Only if there is nothing to learn from it: `{mark} --trivial`\n\
                 See `spar guide the-loop` and `spar guide when-not-to-use-this`."
            );
            (reason, asking)
        }
        Stop::NoPrediction => {
            let level = desk.task().level;
            (
                format!(
                    "spar: this task is at {level} and has no prediction yet, so nothing was written.\n{}",
                    questions(desk)
                ),
                asking,
            )
        }
        Stop::UserTypes => {
            let [propose, done, level] = ["propose", "done", "level"].map(|verb| desk.command(verb));
            let reason = format!(
                "spar: at {} the user types the code, so nothing was written. You may write tests.\n\
                 Give the code in the chat, and store it from stdin: `{propose} --file <path>`\n\
                 When they have finished: `{done}`\n\
                 Only if they ask for less: `{level} 2`\n\
                 See `spar guide handing-work-back`.",
                Level::Transcript
            );
            (reason, "spar: at level 3 you type this one yourself.")
        }
    }
}

pub fn skeleton(call: &Call<'_>) -> Result<Option<String>> {
    let code = targets(call)
        .into_iter()
        .map(|target| target.place)
        .filter(|place| !is_test(call.machine, place))
        .collect_vec();
    let Some(first) = code.first() else { return Ok(None) };
    let desk = Desk::open(call.machine, call.config, call.session, Some(first.project))?;
    let task = desk.task();
    if !desk.is_watched() || !task.is_shared() || task.level != Level::Skeleton {
        return Ok(None);
    }
    let written = code
        .iter()
        .filter_map(|place| Some((place.path(), text::read(&place.path(), LARGEST_MIB).ok()?)))
        .collect_vec();
    if written.is_empty() {
        return Ok(None);
    }
    for (file, content) in written {
        proposals::keep(call.machine, task, Proposal { file, content, source: Source::Skeleton })?;
    }
    let kept = proposals::of(call.machine, task)?;
    if kept.iter().any(|proposal| proposal.source == Source::Skeleton && proposal.content.contains(MARKER)) {
        return Ok(None);
    }
    let complaint = format!(
        "spar: this task is at {}, and no file that you have written holds a `{MARKER} …)` marker. \
         If the deciding lines are still to come, leave them out when you get there. If you have written them, \
         store the file with `{} --file <path>` and replace them with a marker. See `spar guide handing-work-back`.",
        task.level,
        desk.command("propose")
    );
    Ok(Some(call.host.remind(HookEvent::PostTool, call.payload, &complaint)))
}
