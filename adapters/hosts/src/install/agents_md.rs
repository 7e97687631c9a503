//! The block that Spor manages in a repo's `AGENTS.md`, for agents that run no hooks.

use std::ops::Range;
use std::path::Path;

use super::plan::{Error, Part, Plan, same_file, with_line_endings_of};

/// What the block tells an agent.
pub const ADVICE: &str = include_str!("../../skills/agents-block.md");

const FILE: &str = "AGENTS.md";
const CLAUDE_FILE: &str = "CLAUDE.md";
const IMPORT: &str = "@AGENTS.md";
const BEGIN: &str = "<!-- spor:begin -->";
const END: &str = "<!-- spor:end -->";
const FENCES: [&str; 2] = ["```", "~~~"];
const BRIEFING_HEADING: &str = "### Standing project briefing";
const BRIEFING_BYTES: usize = 7000;

/// What a repo's block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Advice,
    AdviceAndBriefing,
}

pub fn inspect(repo: &Path) -> Result<Option<Block>, Error> {
    let mut found = None;
    Plan::default().edit(Part::Instructions, &repo.join(FILE), |text| {
        let text = text.unwrap_or_default();
        let has_briefing = |block: Range<usize>| text[block].contains(BRIEFING_HEADING);
        found = locate(text)?.map(|block| if has_briefing(block) { Block::AdviceAndBriefing } else { Block::Advice });
        Ok(None)
    })?;
    Ok(found)
}

/// Replaces the block where it stands, or adds it at the end.
pub fn write(plan: &mut Plan, repo: &Path, briefing: Option<&str>) -> Result<(), Error> {
    let block = format!("{BEGIN}\n{ADVICE}{}{END}\n", briefing.map(briefing_section).unwrap_or_default());
    plan.edit(Part::Instructions, &repo.join(FILE), |text| {
        let mut text = text.unwrap_or_default().to_owned();
        match locate(&text)? {
            Some(old) => text.replace_range(old, &with_line_endings_of(&text, block)),
            None => append(&mut text, &block),
        }
        Ok(Some(text))
    })
}

/// Claude Code reads `CLAUDE.md` and not `AGENTS.md`, unless the one imports the other.
pub fn import_in_claude_md(plan: &mut Plan, repo: &Path) -> Result<(), Error> {
    if same_file(&repo.join(CLAUDE_FILE), &repo.join(FILE)) {
        return Ok(());
    }
    plan.edit(Part::Instructions, &repo.join(CLAUDE_FILE), |text| {
        let mut text = text.map(str::to_owned);
        if let Some(text) = text.as_mut().filter(|text| !text.contains(FILE)) {
            append(text, &format!("{IMPORT}\n"));
        }
        Ok(text)
    })
}

/// Takes the block out. If it was all that the file held, the file goes too, and so does its import.
pub fn remove(plan: &mut Plan, repo: &Path) -> Result<(), Error> {
    let mut emptied = false;
    plan.edit(Part::Instructions, &repo.join(FILE), |text| {
        let Some((text, block)) = text.zip(locate(text.unwrap_or_default())?) else {
            return Ok(text.map(str::to_owned));
        };
        let rest = without(text, block);
        emptied = rest.trim().is_empty();
        Ok((!emptied).then_some(rest))
    })?;
    if !emptied {
        return Ok(());
    }
    plan.edit(Part::Instructions, &repo.join(CLAUDE_FILE), |text| {
        Ok(text.map(|text| match lines(text).find(|(_, line)| *line == IMPORT) {
            Some((import, _)) => without(text, import),
            None => text.to_owned(),
        }))
    })
}

/// Whole lines only, none of which can pass for a marker or a code fence.
fn briefing_section(briefing: &str) -> String {
    let mut section = format!("\n{BRIEFING_HEADING}\n\n");
    for line in briefing.replace("<!--", "<!-\u{2060}-").lines() {
        let is_fence = FENCES.iter().any(|fence| line.trim().starts_with(fence));
        let prefix = if line.starts_with('#') {
            "###"
        } else if is_fence {
            "> "
        } else {
            ""
        };
        if section.len() + line.len() > BRIEFING_BYTES {
            return section + "\n(`spor brief` has the rest.)\n";
        }
        section.extend([prefix, line, "\n"]);
    }
    section
}

/// Each line's bytes, with its ending, and its trimmed text.
fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    text.split_inclusive('\n').scan(0, |at, line| {
        let start = std::mem::replace(at, *at + line.len());
        Some((start..*at, line.trim()))
    })
}

/// The block's bytes. With markers that do not pair up, nobody can tell which lines are ours.
fn locate(text: &str) -> Result<Option<Range<usize>>, String> {
    let (mut markers, mut lines) = (Vec::new(), lines(text));
    while let Some((bytes, line)) = lines.next() {
        if line == BEGIN || line == END {
            markers.push((line, bytes));
        } else if markers.len() % 2 == 0
            && let Some(fence) = FENCES.into_iter().find(|fence| line.starts_with(fence))
        {
            // Markers in a code sample are only being shown.
            let mut after = lines.clone();
            if after.any(|(_, line)| line.starts_with(fence)) {
                lines = after;
            }
        }
    }
    match &markers[..] {
        [] => Ok(None),
        [(BEGIN, first), (END, last)] => Ok(Some(first.start..last.end)),
        _ => Err(format!("expected one `{BEGIN}` line and then one `{END}` line; mend the markers and try again")),
    }
}

/// Adds a paragraph after a blank line.
fn append(text: &mut String, paragraph: &str) {
    let gap = match text.chars().next_back() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    text.push_str(&with_line_endings_of(text, format!("{gap}{paragraph}")));
}

/// Undoes [`append`], or cuts a paragraph out of the middle.
fn without(text: &str, paragraph: Range<usize>) -> String {
    let (before, after) = (&text[..paragraph.start], &text[paragraph.end..]);
    let gap = lines(before).last().filter(|(_, line)| line.is_empty() && after.is_empty());
    format!("{}{after}", &before[..gap.map_or(before.len(), |(bytes, _)| bytes.start)])
}
