//! spar as a plugin: one folder that Claude Code, Cursor and Agent Plugins clients can each load, and that is its
//! own marketplace. They look for the same hooks in different places, so each copy is made from the host's layout.

use std::path::Path;

use serde_json::{Value, json};

use super::command::Programs;
use super::layout::{Hooks, Scope};
use super::{Error, Installer, Part, Plan, hooks, json_file, mcp, skills};
use crate::Host;

const DESCRIPTION: &str = "Predict before the agent writes, and keep what you got wrong. Needs `spar` on the PATH.";
const SCHEMAS: &str = "https://agent-plugins.org/schemas/1.0.0";
const CURSOR_HOOKS: &str = "com.cursor/hooks/hooks.json";
const HOOK_FILES: [(Host, &str); 4] = [
    (Host::ClaudeCode, "hooks/hooks.json"),
    (Host::ClaudeCode, "com.anthropic.claude-code/hooks/hooks.json"),
    (Host::Cursor, CURSOR_HOOKS),
    (Host::Copilot, "com.github.copilot/hooks/hooks.json"),
];

impl Installer<'_> {
    pub fn package(&self, plan: &mut Plan, folder: &Path) -> Result<(), Error> {
        let (product, name) = (self.places.product, self.places.product.name());
        // A plugin goes to other machines, so it relies on PATH.
        let programs = |host| Programs::new(product, None, host, Scope::User);
        for (host, file) in HOOK_FILES {
            if let Hooks::Commands(style) = &host.layout().hooks {
                plan.edit(Part::Hooks, &folder.join(file), |text| {
                    json_file::edit(text, false, |root| hooks::add(root, style, &programs(host)))
                })?;
            }
        }
        let claude = programs(Host::ClaudeCode);
        plan.edit(Part::Mcp, &folder.join(".mcp.json"), |text| mcp::add(text, Host::ClaudeCode.layout(), &claude))?;
        self.own(
            plan,
            Part::Skill,
            &folder.join("skills").join(name).join("SKILL.md"),
            skills::for_spar(&self.stamp()),
        )?;

        let about =
            json!({"name": name, "version": self.version, "description": DESCRIPTION, "author": {"name": name}});
        let with = |more: Value| -> Value {
            [more, about.clone()]
                .iter()
                .filter_map(Value::as_object)
                .flatten()
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        };
        let listing = json!({"name": name, "source": "./", "description": DESCRIPTION});
        let marketplace = json!({"name": name, "owner": {"name": name}, "metadata": {"description": DESCRIPTION}, "plugins": [listing]});
        let server = json!({"type": "stdio", "command": name, "args": ["mcp"]});
        for (file, manifest) in [
            (".claude-plugin/plugin.json", about.clone()),
            (".claude-plugin/marketplace.json", marketplace.clone()),
            (".cursor-plugin/plugin.json", with(json!({"hooks": format!("./{CURSOR_HOOKS}")}))),
            (".cursor-plugin/marketplace.json", marketplace),
            ("plugin.json", with(json!({"$schema": format!("{SCHEMAS}/plugin.schema.json")}))),
            ("mcp.json", json!({"$schema": format!("{SCHEMAS}/mcp.schema.json"), "mcpServers": {name: server}})),
        ] {
            plan.edit(Part::Manifest, &folder.join(file), |text| match text {
                Some(text) if !is_about(name, text) => {
                    Err("it belongs to another plugin; choose an empty folder".into())
                }
                _ => Ok(Some(format!("{manifest:#}\n"))),
            })?;
        }
        Ok(())
    }
}

fn is_about(name: &str, manifest: &str) -> bool {
    let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
    manifest["name"] == name || manifest["mcpServers"].as_object().is_some_and(|servers| servers.keys().eq([name]))
}
