//! Wiring a [`Product`] into a host: its hooks, its MCP server and its skills.
//!
//! An [`Installer`] reads the host's files and works out a [`Plan`]. It writes nothing, so a file that
//! cannot be understood stops an install before anything has changed.

pub mod agents_md;
mod apply;
mod command;
mod hooks;
mod json_file;
mod layout;
mod mcp;
mod package;
mod places;
mod plan;
mod product;
mod skills;

use std::path::{Path, PathBuf};

pub use apply::Disk;
pub use layout::Scope;
pub use places::Places;
pub use plan::{Change, Error, Part, Plan};
pub use product::Product;
pub use skills::{SKILLS, SPAR_SKILL};

use crate::Host;
use command::Programs;
use layout::Hooks;

pub struct Installer<'a> {
    pub places: Places<'a>,
    /// The folder that holds the product's programs.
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
        let product = self.places.product;
        let (layout, programs) = (host.layout(), Programs::new(product, Some(self.bin), host, scope));
        let hook_file = self.places.hook_file(host, scope);
        match &layout.hooks {
            Hooks::Commands(style) => plan.edit(Part::Hooks, &hook_file, |text| {
                json_file::edit(text, layout.allows_comments, |root| hooks::add(root, style, &programs))
            })?,
            Hooks::Plugin => {
                let argv = serde_json::Value::from(programs.hook_argv());
                let source = product.opencode_plugin().replacen(
                    &format!(r#"["{}"]"#, product.hook_program()),
                    &argv.to_string(),
                    1,
                );
                self.own(plan, Part::Hooks, &hook_file, format!("// {}\n{source}", self.stamp()))?;
            }
        }
        plan.edit(Part::Mcp, &self.places.mcp_file(host, scope), |text| mcp::add(text, layout, &programs))?;
        self.skills(host, scope).into_iter().try_for_each(|(file, text)| self.own(plan, Part::Skill, &file, text))
    }

    pub fn uninstall(&self, plan: &mut Plan, host: Host, scope: Scope) -> Result<(), Error> {
        self.remove_hooks_and_skills(plan, host, scope)?;
        let file = self.places.mcp_file(host, scope);
        plan.edit(Part::Mcp, &file, |text| {
            self.if_we_are_in(text, |text| mcp::remove(self.places.product, text, host.layout()))
        })
    }

    /// `None` if the product is not wired into this host. An MCP entry alone may be the user's own doing.
    pub fn inspect(&self, host: Host, scope: Scope) -> Result<Option<Wired>, Error> {
        let (mut removal, mut refresh) = (Plan::default(), Plan::default());
        self.remove_hooks_and_skills(&mut removal, host, scope)?;
        if removal.changes().next().is_none() {
            return Ok(None);
        }
        self.install(&mut refresh, host, scope)?;
        let version = removal.changes().find_map(|change| self.stamped_version(change.before.as_deref()?));
        Ok(Some(Wired { version: version.map(str::to_owned), stale: refresh.changes().next().is_some() }))
    }

    fn remove_hooks_and_skills(&self, plan: &mut Plan, host: Host, scope: Scope) -> Result<(), Error> {
        let (layout, hook_file) = (host.layout(), self.places.hook_file(host, scope));
        match &layout.hooks {
            Hooks::Commands(style) => plan.edit(Part::Hooks, &hook_file, |text| {
                self.if_we_are_in(text, |text| {
                    json_file::edit(text, layout.allows_comments, |root| {
                        hooks::remove(self.places.product, root, style);
                        Ok(())
                    })
                })
            })?,
            Hooks::Plugin => self.disown(plan, Part::Hooks, &hook_file)?,
        }
        self.skills(host, scope).iter().try_for_each(|(file, _)| self.disown(plan, Part::Skill, file))
    }

    /// Each skill's file and its text.
    fn skills(&self, host: Host, scope: Scope) -> Vec<(PathBuf, String)> {
        let (folder, style, stamp) = (self.places.skills_folder(host, scope), &host.layout().skills, self.stamp());
        match self.places.product {
            Product::Spor => SKILLS
                .iter()
                .map(|skill| (folder.join(style.file.replace('*', skill.name)), skill.render(style, &stamp)))
                .collect(),
            Product::Spar => vec![(folder.join("spar/SKILL.md"), skills::for_spar(&stamp))],
        }
    }

    fn stamp(&self) -> String {
        let product = self.places.product;
        format!("{}{}. `{}` replaces this file.", product.stamp(), self.version, product.refresher())
    }

    fn stamped_version<'t>(&self, text: &'t str) -> Option<&'t str> {
        Some(text.split_once(self.places.product.stamp())?.1.split_whitespace().next()?.trim_end_matches('.'))
    }

    /// Settings that cannot hold an entry of ours are none of our business, broken or not.
    fn if_we_are_in(&self, text: Option<&str>, edit: impl FnOnce(Option<&str>) -> plan::Edited) -> plan::Edited {
        if text.is_some_and(|text| text.contains(self.places.product.name())) {
            edit(text)
        } else {
            Ok(text.map(str::to_owned))
        }
    }

    fn own(&self, plan: &mut Plan, part: Part, file: &Path, contents: String) -> Result<(), Error> {
        plan.edit(part, file, |text| match text {
            // Git may have checked it out with CRLF.
            Some(text) if text.replace("\r\n", "\n") == contents => Ok(Some(text.to_owned())),
            Some(text) if !text.trim().is_empty() && self.stamped_version(text).is_none() => Err(format!(
                "{} did not write this file and will not replace it; move it away",
                self.places.product.title()
            )),
            _ => Ok(Some(contents)),
        })
    }

    fn disown(&self, plan: &mut Plan, part: Part, file: &Path) -> Result<(), Error> {
        plan.edit(part, file, |text| Ok(text.filter(|text| self.stamped_version(text).is_none()).map(str::to_owned)))
    }
}
