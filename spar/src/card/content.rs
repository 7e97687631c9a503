//! From flags as typed to a card that is within its limits. A small picture is worth having because it stayed small.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::role::Role;
use super::{Flags, Layout};
use crate::{Result, refuse};

const MOST_ROLES: usize = 3;
const LONGEST_LABEL: usize = 120;
const LONGEST_SENTENCE: usize = 240;
const LONGEST_BODY: usize = 600;

pub struct Card {
    pub title: String,
    pub subtitle: String,
    pub figure: Figure,
    pub bullets: Vec<Bullet>,
    pub close: Option<String>,
}

pub enum Figure {
    /// `back` is the way from the last step to the first, with a caption that may be empty.
    Chain {
        steps: Vec<Label>,
        back: Option<String>,
    },
    Fanout {
        from: Label,
        via: Option<Label>,
        to: Vec<Label>,
    },
    Sequence {
        actors: Vec<Label>,
        messages: Vec<Message>,
    },
    Compare {
        panes: Vec<Pane>,
    },
}

pub struct Label {
    pub role: Option<Role>,
    pub text: String,
}

pub struct Message {
    pub from_the_first: bool,
    pub text: String,
}

pub struct Pane {
    pub title: Label,
    pub body: String,
}

pub struct Bullet {
    pub text: String,
    pub muted: Option<String>,
}

impl Card {
    pub fn check(flags: &Flags) -> Result<Self> {
        let card = Self {
            title: line("--title", &flags.title, LONGEST_LABEL)?,
            subtitle: line("--subtitle", &flags.subtitle, LONGEST_SENTENCE)?,
            figure: Figure::check(flags)?,
            bullets: each("--bullet", &flags.bullet, 0..=3, bullet)?,
            close: flags.close.as_ref().map(|text| line("--close", text, LONGEST_SENTENCE)).transpose()?,
        };
        let roles: Vec<&str> = card.figure.roles().into_iter().map(Role::name).collect();
        if roles.len() > MOST_ROLES {
            refuse!(
                "a card has at most {MOST_ROLES} colour roles, not {} ({}); leave one label without a role, or make two cards",
                roles.len(),
                roles.join(", ")
            );
        }
        Ok(card)
    }
}

impl Figure {
    fn check(flags: &Flags) -> Result<Self> {
        let given = [
            (Layout::Chain, "--step", !flags.step.is_empty()),
            (Layout::Chain, "--loop", flags.back.is_some()),
            (Layout::Fanout, "--from", !flags.from.is_empty()),
            (Layout::Fanout, "--via", flags.via.is_some()),
            (Layout::Fanout, "--to", !flags.to.is_empty()),
            (Layout::Sequence, "--actor", !flags.actor.is_empty()),
            (Layout::Sequence, "--msg", !flags.msg.is_empty()),
            (Layout::Compare, "--card-pane", !flags.card_pane.is_empty()),
        ];
        if let Some((layout, flag, _)) = given.iter().find(|(layout, _, given)| *given && *layout != flags.layout) {
            let layout = format!("{layout:?}").to_lowercase();
            refuse!("{flag} belongs to `--layout {layout}`; drop it, or use that layout");
        }
        Ok(match flags.layout {
            Layout::Chain => Self::Chain {
                steps: each("--step", &flags.step, 2..=5, label)?,
                back: flags.back.as_deref().map(|caption| within("--loop", caption, LONGEST_LABEL)).transpose()?,
            },
            Layout::Fanout => Self::Fanout {
                from: each("--from", &flags.from, 1..=1, label)?.remove(0),
                via: flags.via.as_ref().map(|via| label("--via", via)).transpose()?,
                to: each("--to", &flags.to, 2..=4, label)?,
            },
            Layout::Sequence => Self::Sequence {
                actors: each("--actor", &flags.actor, 2..=2, label)?,
                messages: each("--msg", &flags.msg, 2..=4, message)?,
            },
            Layout::Compare => Self::Compare { panes: each("--card-pane", &flags.card_pane, 2..=2, pane)? },
        })
    }

    /// Each role once, by name.
    pub fn roles(&self) -> Vec<&Role> {
        let labels: Vec<&Label> = match self {
            Self::Chain { steps: labels, .. } | Self::Sequence { actors: labels, .. } => labels.iter().collect(),
            Self::Fanout { from, via, to } => to.iter().chain(via).chain([from]).collect(),
            Self::Compare { panes } => panes.iter().map(|pane| &pane.title).collect(),
        };
        labels.iter().filter_map(|label| label.role.as_ref()).sorted().dedup().collect()
    }
}

fn each<T>(
    flag: &str,
    typed: &[String],
    allowed: RangeInclusive<usize>,
    read: fn(&str, &str) -> Result<T>,
) -> Result<Vec<T>> {
    if allowed.contains(&typed.len()) {
        return typed.iter().map(|text| read(flag, text)).collect();
    }
    let (least, most, count) = (*allowed.start(), *allowed.end(), typed.len());
    let range = match least {
        0 => format!("at most {most}"),
        _ if least == most => format!("exactly {most}"),
        _ => format!("{least} to {most}"),
    };
    let way_out = if count > most { "make it two cards".to_owned() } else { format!("add {}", least - count) };
    refuse!("this card takes {range} of {flag}, not {count}; {way_out}")
}

fn label(flag: &str, typed: &str) -> Result<Label> {
    let (role, text) = Role::split(typed);
    Ok(Label { role, text: line(flag, text, LONGEST_LABEL)? })
}

fn message(flag: &str, typed: &str) -> Result<Message> {
    let Some((direction @ (">:" | "<:"), text)) = typed.trim_start().split_at_checked(2) else {
        refuse!("start each {flag} with `>:` (from the first actor) or `<:` (from the second)");
    };
    Ok(Message { from_the_first: direction == ">:", text: line(flag, text, LONGEST_LABEL)? })
}

fn pane(flag: &str, typed: &str) -> Result<Pane> {
    let Some((title, body)) = typed.split_once('|') else {
        refuse!("{flag} has no body; write it as \"role:title|body\"");
    };
    Ok(Pane { title: label(flag, title)?, body: line(&format!("the body of {flag}"), body, LONGEST_BODY)? })
}

fn bullet(flag: &str, typed: &str) -> Result<Bullet> {
    let (text, muted) = typed.split_once('|').unwrap_or((typed, ""));
    let muted = Some(within(flag, muted, LONGEST_SENTENCE)?).filter(|muted| !muted.is_empty());
    Ok(Bullet { text: line(flag, text, LONGEST_SENTENCE)?, muted })
}

fn line(flag: &str, typed: &str, longest: usize) -> Result<String> {
    let text = within(flag, typed, longest)?;
    if text.is_empty() {
        refuse!("{flag} has no text; give it some words");
    }
    Ok(text)
}

fn within(flag: &str, typed: &str, longest: usize) -> Result<String> {
    match typed.trim().chars().count() {
        length if length > longest => refuse!("{flag} has {length} characters; shorten it to {longest}"),
        _ => Ok(typed.trim().to_owned()),
    }
}
