//! `spar guide`: the skill's sections, for agents that cannot load skills.

use itertools::Itertools;
use serde_json::json;
use spor_hosts::install::SPAR_SKILL;

use crate::text::{self, slug};
use crate::{Reply, Result, refuse};

/// Each topic's name, and its section from the heading on.
fn topics() -> impl Iterator<Item = (String, &'static str)> {
    SPAR_SKILL.split("\n## ").skip(1).map(|section| (slug(section.lines().next().unwrap_or_default()), section.trim()))
}

pub fn show(topic: Option<&str>) -> Result<Reply> {
    let names = topics().map(|(name, _)| name).collect_vec();
    let Some(topic) = topic else {
        return Ok(Reply::new(
            format!("Read one with `spar guide <topic>`:\n  {}", names.join("\n  ")),
            json!({"topics": names}),
        ));
    };
    match topics().find(|(name, _)| *name == slug(topic)) {
        Some((name, section)) => Ok(Reply::new(format!("## {section}"), json!({"topic": name, "text": section}))),
        None => {
            refuse!("there is no topic {}; use one of: {}", text::quoted(&text::shortened(topic, 60)), names.join(", "))
        }
    }
}

#[test]
fn every_topic_that_a_message_points_to_exists() {
    let sources = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).into_iter().flatten();
    let code: String = sources.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    let mentions = code.split("`spar guide ").skip(1).filter_map(|rest| rest.split('`').next());
    let named = mentions.filter(|topic| topic.starts_with(char::is_alphabetic)).unique().collect_vec();
    assert!(named.len() >= 6, "{named:?}");
    for topic in named {
        assert!(topics().any(|(name, _)| name == topic), "{topic}");
    }
}
