//! Design documents and commit messages, in pieces that one model call can read.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::node::MAX_FILE_BYTES;

use super::records::{candidates, text_stem};
use super::reverts::{is_revert, prose};
use super::{Repo, cleaned, day_of, fingerprint, has_word};
use crate::code::Message;
use crate::text::one_line;
use crate::{Check, Engine, Result};

const PASSAGE_BYTES: usize = 24 << 10;
const MESSAGE_CHARS: usize = 1_500;
/// A shorter text gives no reasons.
const LEAST_BYTES: usize = 80;
const SHA_DIGITS: usize = 12;
const DESIGN_WORDS: &[&str] = &[
    "design",
    "designs",
    "architecture",
    "rfc",
    "rfcs",
    "proposal",
    "proposals",
    "decisions",
    "rationale",
    "internals",
    "conventions",
    "contributing",
    "hacking",
];

#[derive(Clone, Debug)]
pub struct Passage {
    /// A document's path and the fingerprint of this piece of it, or a range of commits.
    pub source: String,
    /// What is remembered as read: the source, or each of the commits.
    pub(crate) marks: Vec<String>,
    pub(crate) text: String,
    pub(crate) files: Vec<String>,
    pub(crate) date: Option<String>,
}

impl Engine {
    /// What no model has read yet: the documents, then the commits from the newest back.
    pub fn unread_passages(&self, repo: &Repo<'_>) -> Result<Vec<Passage>> {
        let read = self.read(Check::AllFiles, |graph| already_read(graph, repo))?;
        let mut passages = documents(repo);
        passages.retain(|passage| !read.contains(&passage.source));

        let is_unread = |message: &&Message| !read.contains(short(message)) && !message.is_merge && !is_revert(message);
        let has_reasons =
            |message: &&Message| message.body.len() >= LEAST_BYTES && !message.subject.starts_with("Bump ");
        let mut messages = repo.messages.iter().rev().filter(has_reasons).filter(is_unread).collect_vec();
        if !repo.part.is_empty() {
            let commits = repo.code.commits(&messages.iter().map(|message| message.sha.as_str()).collect_vec())?;
            let own: HashSet<_> = commits.iter().filter(|it| repo.is_touched_by(&it.paths)).map(|it| &it.sha).collect();
            messages.retain(|message| own.contains(&message.sha));
        }
        passages.extend(history(&messages));
        Ok(passages)
    }
}

fn short(message: &Message) -> &str {
    &message.sha[..SHA_DIGITS]
}

/// What this journal remembers, and what the nodes of a teammate's run say that they came from.
fn already_read(graph: &Graph<'_>, repo: &Repo<'_>) -> Result<HashSet<String>> {
    let scope = graph.repo_scope(repo.project)?;
    let mut read = HashSet::new();
    for stamp in &scope.stamps {
        read.extend(graph.tables().sources_read(stamp)?);
    }
    let positions: HashMap<&str, usize> = repo.messages.iter().map(short).zip(0..).collect();
    for head in graph.heads("")? {
        let head = head?;
        let Some(source) = head.text("source").filter(|_| scope.contains(&head)) else { continue };
        let ends = source.strip_prefix("commits ").and_then(|range| range.split_once(".."));
        let range = ends.and_then(|(first, last)| repo.messages.get(*positions.get(first)?..=*positions.get(last)?));
        read.extend(range.into_iter().flatten().map(short).chain([source]).map(str::to_owned));
    }
    Ok(read)
}

fn documents(repo: &Repo<'_>) -> Vec<Passage> {
    let records: HashSet<&str> = candidates(repo).into_iter().collect();
    let is_design = |path: &&str| text_stem(path).is_some() && has_word(path, DESIGN_WORDS) && !records.contains(path);
    let mut passages = Vec::new();
    // The nearer the top, the more of the project a document speaks for.
    for path in repo.own_files().filter(is_design).sorted_by_key(|path| path.matches('/').count()) {
        let text = repo.code.text(path).filter(|text| (LEAST_BYTES..=MAX_FILE_BYTES).contains(&text.len()));
        passages.extend(pieces(&cleaned(&text.unwrap_or_default())).into_iter().map(|piece| {
            let source = cleaned(&format!("{path}@{}", fingerprint(piece)));
            let text = format!("The document {path}:\n\n{piece}");
            Passage { marks: vec![source.clone()], source, text, files: vec![path.to_owned()], date: None }
        }));
    }
    passages
}

/// Cut before a heading where there is one, so that an edit leaves most pieces as they were.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let most = &text[..text.floor_char_boundary(PASSAGE_BYTES)];
        let cut = ["\n#", "\n"].iter().find_map(|mark| most.rfind(mark).filter(|cut| *cut > PASSAGE_BYTES / 2));
        let (piece, rest) = text.split_at(cut.filter(|_| most.len() < text.len()).unwrap_or(most.len()));
        pieces.push(piece);
        text = rest;
    }
    pieces
}

/// Takes the newest first. Within a passage they are told in the order that they happened.
fn history(messages: &[&Message]) -> Vec<Passage> {
    let mut groups: Vec<(usize, Vec<(&Message, String)>)> = Vec::new();
    for message in messages {
        let reasons = one_line(&prose(&message.body), MESSAGE_CHARS);
        if reasons.len() < LEAST_BYTES {
            continue;
        }
        let told = format!("{} {}\n{reasons}\n", day_of(message.time), one_line(&cleaned(&message.subject), 200));
        match groups.last_mut().filter(|(bytes, _)| bytes + told.len() <= PASSAGE_BYTES) {
            Some((bytes, group)) => {
                *bytes += told.len();
                group.push((message, told));
            }
            None => groups.push((told.len(), vec![(message, told)])),
        }
    }
    let passage = |(_, group): (usize, Vec<(&Message, String)>)| {
        let (newest, oldest) = (group[0].0, group[group.len() - 1].0);
        Passage {
            source: format!("commits {}..{}", short(oldest), short(newest)),
            marks: group.iter().map(|(message, _)| short(message).to_owned()).collect(),
            text: format!("Commit messages, oldest first:\n\n{}", group.iter().rev().map(|(_, told)| told).join("\n")),
            files: Vec::new(),
            date: Some(day_of(newest.time)),
        }
    };
    groups.into_iter().map(passage).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(40))]

        #[test]
        fn pieces_are_bounded_and_lose_nothing(unit in "(\n#|\n|é|a){1,6}", times in 0..40_000_usize) {
            let text = unit.repeat(times);
            let pieces = pieces(&text);
            prop_assert!(pieces.iter().all(|piece| piece.len() <= PASSAGE_BYTES));
            prop_assert!(pieces.concat() == text);
        }
    }
}
