//! The skills, written once in `skills/` and rendered for each host.

use serde_json::Value;

use super::layout::{SkillFormat, SkillStyle};

pub struct Skill {
    pub name: &'static str,
    /// A first paragraph that says when to use it, then the instructions. Other skills are named as `/spor:<name>`.
    pub text: &'static str,
}

macro_rules! skills {
    ($($name:literal),*) => {
        &[$(Skill { name: $name, text: include_str!(concat!("../../skills/", $name, ".md")) }),*]
    };
}

pub const SKILLS: &[Skill] = skills!["brief", "correct", "defer", "ask", "next", "onboard", "backfill", "manual"];

/// spar's one skill, laid out like Spor's. `spar guide` prints its sections.
pub const SPAR_SKILL: &str = include_str!("../../skills/spar.md");

pub(super) fn for_spar(stamp: &str) -> String {
    with_header(stamp, "name: spar\n", SPAR_SKILL)
}

/// The description and the instructions. A JSON string is also a YAML and a TOML string.
fn parts(text: &str) -> (Value, &str) {
    let (description, body) = text.split_once("\n\n").unwrap_or_default();
    (description.replace('\n', " ").into(), body)
}

fn with_header(stamp: &str, name_line: &str, text: &str) -> String {
    let (description, body) = parts(text);
    format!("---\n# {stamp}\n{name_line}description: {description}\n---\n\n{body}")
}

impl Skill {
    pub(super) fn render(&self, style: &SkillStyle, stamp: &str) -> String {
        let text = self.text.replace("/spor:", style.prefix);
        let (description, body) = parts(&text);
        let request = "What the user added, if anything:";
        let markdown = |name_line: &str| with_header(stamp, name_line, &text);
        let command = |name_line: &str| format!("{}\n{request} $ARGUMENTS\n", markdown(name_line));
        match style.format {
            SkillFormat::MarkdownCommand => command(""),
            SkillFormat::NamedMarkdownCommand => command(&format!("name: \"spor:{}\"\n", self.name)),
            SkillFormat::TomlCommand => {
                format!("# {stamp}\ndescription = {description}\nprompt = '''\n{body}\n{request} {{{{args}}}}\n'''\n")
            }
            SkillFormat::AgentSkill => markdown(&format!("name: spor-{}\n", self.name)),
        }
    }
}
