//! Wiring Spor into a host: its hooks, its MCP server and its skills.
//!
//! An [`Installer`] reads the host's files and works out a [`Plan`]. It writes nothing, so a file that
//! cannot be understood stops an install before anything has changed.

pub mod agents_md;
mod command;
mod hooks;
mod json_file;
mod layout;
mod mcp;
mod places;
mod plan;
mod skills;

use std::path::{Path, PathBuf};

pub use layout::Scope;
pub use places::Places;
pub use plan::{Change, Error, Part, Plan};
pub use skills::SKILLS;

use crate::Host;
use command::Programs;
use layout::Hooks;

const OPENCODE_PLUGIN: &str = include_str!("../../opencode/spor.js");
/// Marks a file as wholly ours. The version follows it.
const STAMP: &str = "Written by spor ";

pub struct Installer<'a> {
    pub places: Places<'a>,
    /// The folder that holds `spor` and `spor-hook`.
    pub bin: &'a str,
    pub version: &'a str,
}

/// What an earlier install left in a host.
#[derive(Debug, PartialEq, Eq)]
pub struct Wired {
    /// The release that wrote it, if a file still says so.
    pub version: Option<String>,
    /// Installing again would change something.
    pub stale: bool,
}

impl Installer<'_> {
    pub fn install(&self, plan: &mut Plan, host: Host, scope: Scope) -> Result<(), Error> {
        let (layout, programs) = (host.layout(), Programs::new(self.bin, host, scope));
        let stamp = format!("{STAMP}{}. `spor upgrade` replaces this file.", self.version);
        let hook_file = self.places.hook_file(host, scope);
        match &layout.hooks {
            Hooks::Commands(style) => plan.edit(Part::Hooks, &hook_file, |text| {
                json_file::edit(text, layout.allows_comments, |root| hooks::add(root, style, &programs))
            })?,
            Hooks::Plugin => {
                let argv = serde_json::Value::from(programs.hook_argv());
                let source = OPENCODE_PLUGIN.replacen(r#"["spor-hook"]"#, &argv.to_string(), 1);
                own(plan, Part::Hooks, &hook_file, format!("// {stamp}\n{source}"))?;
            }
        }
        plan.edit(Part::Mcp, &self.places.mcp_file(host, scope), |text| mcp::add(text, layout, &programs.mcp_argv()))?;
        for (skill, file) in SKILLS.iter().zip(self.skill_files(host, scope)) {
            own(plan, Part::Skill, &file, skill.render(&layout.skills, &stamp))?;
        }
        Ok(())
    }

    pub fn uninstall(&self, plan: &mut Plan, host: Host, scope: Scope) -> Result<(), Error> {
        self.remove_hooks_and_skills(plan, host, scope)?;
        let file = self.places.mcp_file(host, scope);
        plan.edit(Part::Mcp, &file, |text| if_spor_is_in(text, |text| mcp::remove(text, host.layout())))
    }

    /// `None` if Spor is not wired into this host. An MCP entry alone may be the user's own doing.
    pub fn inspect(&self, host: Host, scope: Scope) -> Result<Option<Wired>, Error> {
        let (mut removal, mut refresh) = (Plan::default(), Plan::default());
        self.remove_hooks_and_skills(&mut removal, host, scope)?;
        if removal.changes().next().is_none() {
            return Ok(None);
        }
        self.install(&mut refresh, host, scope)?;
        let version = removal.changes().find_map(|change| stamped_version(change.before.as_deref()?));
        Ok(Some(Wired { version: version.map(str::to_owned), stale: refresh.changes().next().is_some() }))
    }

    fn remove_hooks_and_skills(&self, plan: &mut Plan, host: Host, scope: Scope) -> Result<(), Error> {
        let (layout, hook_file) = (host.layout(), self.places.hook_file(host, scope));
        match &layout.hooks {
            Hooks::Commands(style) => plan.edit(Part::Hooks, &hook_file, |text| {
                if_spor_is_in(text, |text| {
                    json_file::edit(text, layout.allows_comments, |root| {
                        hooks::remove(root, style);
                        Ok(())
                    })
                })
            })?,
            Hooks::Plugin => disown(plan, Part::Hooks, &hook_file)?,
        }
        self.skill_files(host, scope).try_for_each(|file| disown(plan, Part::Skill, &file))
    }

    fn skill_files(&self, host: Host, scope: Scope) -> impl Iterator<Item = PathBuf> {
        let folder = self.places.skills_folder(host, scope);
        SKILLS.iter().map(move |skill| folder.join(host.layout().skills.file.replace('*', skill.name)))
    }
}

/// Settings that cannot hold an entry of ours are none of our business, broken or not.
fn if_spor_is_in(text: Option<&str>, edit: impl FnOnce(Option<&str>) -> plan::Edited) -> plan::Edited {
    if text.is_some_and(|text| text.contains("spor")) { edit(text) } else { Ok(text.map(str::to_owned)) }
}

fn stamped_version(text: &str) -> Option<&str> {
    Some(text.split_once(STAMP)?.1.split_whitespace().next()?.trim_end_matches('.'))
}

fn own(plan: &mut Plan, part: Part, file: &Path, contents: String) -> Result<(), Error> {
    plan.edit(part, file, |text| match text {
        // Git may have checked it out with CRLF.
        Some(text) if text.replace("\r\n", "\n") == contents => Ok(Some(text.to_owned())),
        Some(text) if !text.trim().is_empty() && stamped_version(text).is_none() => {
            Err("Spor did not write this file and will not replace it; move it away".into())
        }
        _ => Ok(Some(contents)),
    })
}

fn disown(plan: &mut Plan, part: Part, file: &Path) -> Result<(), Error> {
    plan.edit(part, file, |text| Ok(text.filter(|text| stamped_version(text).is_none()).map(str::to_owned)))
}
