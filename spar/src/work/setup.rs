//! Naming projects, and the other settings.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::config::{Activation, Config, Project, real};
use crate::machine::with_home;
use crate::{Machine, Reply, Result, plan, refuse};

/// With no flags, it prints the settings.
#[derive(clap::Args)]
pub struct Setup {
    /// The folder to track [default: the tracked project round this folder]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// What it is built with, such as "TypeScript"
    #[arg(long)]
    stack: Option<String>,
    /// The language that the agent asks and logs in
    #[arg(long)]
    language: Option<String>,
    /// Run at each handover, and expected to fail; "" turns that off
    #[arg(long, value_name = "COMMAND")]
    test_command: Option<String>,
    /// Files that are tests although their names do not say so, from the project's top; "" clears the list
    #[arg(long, value_name = "GLOB")]
    test_glob: Vec<String>,
    /// Stop tracking the project. Its gaps stay
    #[arg(long, conflicts_with_all = ["stack", "test_command", "test_glob"])]
    remove: bool,
}

impl Setup {
    pub fn run(&self, machine: &Machine) -> Result<Reply> {
        let folder = self.folder(machine)?;
        let language = self.language.as_ref().map(|name| machine.admit_name("the language", name, 40)).transpose()?;
        if folder.is_none() && language.is_some() {
            machine.require_setup()?;
        }
        if folder.is_some() || language.is_some() {
            Config::edit(machine, |document| {
                if let Some(language) = language {
                    document.insert("language".into(), language.into());
                }
                folder.map_or(Ok(()), |folder| self.enter(machine, document, folder))
            })?;
        }
        describe(machine)
    }

    /// The project that the flags are about, if any is.
    fn folder(&self, machine: &Machine) -> Result<Option<PathBuf>> {
        let Some(named) = &self.project else {
            if !self.remove && self.stack.is_none() && self.test_command.is_none() && self.test_glob.is_empty() {
                return Ok(None);
            }
            let config = machine.config()?;
            let Some(project) = config.project_at(&machine.cwd) else {
                refuse!("this folder is not in a tracked project; name one with --project <folder>")
            };
            return Ok(Some(real(&project.path)));
        };
        let folder = real(&machine.cwd.join(with_home(named)));
        if !self.remove && !folder.is_dir() {
            refuse!("{} is not a folder; name the top of the project", folder.display());
        }
        if folder.to_str().is_none() {
            refuse!("the name of {} is not UTF-8, which the config cannot hold; rename it", folder.display());
        }
        Ok(Some(folder))
    }

    fn enter(&self, machine: &Machine, document: &mut Map<String, Value>, folder: PathBuf) -> Result<()> {
        let Value::Array(projects) = document.entry("projects").or_insert(json!([])) else {
            refuse!("`projects` in {}/config.json is not a list; mend it", machine.home.display())
        };
        let is_it = |entry: &Value| Project::from_entry(entry).is_some_and(|project| real(&project.path) == folder);
        if self.remove {
            if projects.extract_if(.., |entry| is_it(entry)).count() == 0 {
                refuse!("{} is not tracked; `spar setup` lists what is", folder.display());
            }
            return Ok(());
        }
        let at = projects.iter().position(is_it).unwrap_or_else(|| {
            projects.push(json!({"path": folder}));
            projects.len() - 1
        });
        let globs = self.test_glob.iter().map(|glob| glob.trim()).filter(|glob| !glob.is_empty()).collect_vec();
        let stack = self.stack.as_ref().map(|stack| machine.admit("the stack", stack, 120)).transpose()?;
        for (key, value) in [
            ("stack", stack.map(Value::from)),
            ("testCommand", self.test_command.as_ref().map(|command| command.trim().into())),
            ("testGlobs", (!self.test_glob.is_empty()).then(|| json!(globs))),
        ] {
            match (value, projects[at].as_object_mut()) {
                (Some(value), Some(entry)) if value == "" || value == json!([]) => drop(entry.shift_remove(key)),
                (Some(value), Some(entry)) => drop(entry.insert(key.into(), value)),
                _ => {}
            }
        }
        plan::keep_out_of_git(machine, &folder)
    }
}

pub fn activation(machine: &Machine, mode: Option<Activation>) -> Result<Reply> {
    if let Some(mode) = mode {
        machine.require_setup()?;
        Config::edit(machine, |document| {
            document.insert("activation".into(), json!(mode));
            Ok(())
        })?;
    }
    let mode = machine.config()?.activation;
    Ok(Reply::new(format!("spar: {}", meaning(mode)), json!({"activation": mode})))
}

fn meaning(mode: Activation) -> &'static str {
    match mode {
        Activation::Always => "the gate is on in every named project",
        Activation::Skill => "the gate waits for `spar on` in each session",
    }
}

fn describe(machine: &Machine) -> Result<Reply> {
    let config = machine.config()?;
    let mut lines = Vec::new();
    for project in &config.projects {
        lines.push(format!("project     {}", project.path.display()));
        lines.extend(project.stack.iter().map(|stack| format!("  stack     {stack}")));
        lines.extend(project.test_command.iter().map(|command| format!("  suite     {}", machine.scrub(command))));
        lines.extend(project.test_globs.iter().map(|glob| format!("  tests     {glob}")));
    }
    if config.projects.is_empty() {
        lines.push("No project is named, so spar does nothing. Run `spar setup --project <folder>`.".into());
    } else {
        lines.push(format!("language    {}", config.language));
        lines.push(format!("activation  {}", meaning(config.activation)));
        lines.push(format!("idle lapse  {} minutes", config.idle_minutes));
        lines.push(format!("focus       {} days", config.focus_days));
        lines.push(format!("file        {}/config.json", machine.home.display()));
    }
    Ok(Reply::new(lines.join("\n"), json!(config)))
}
