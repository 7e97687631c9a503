//! `config.json`, which people edit by hand, and the projects that it names.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::machine::with_home;
use crate::{Error, Machine, Result, refuse, text};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub projects: Vec<Project>,
    /// What the agent asks and logs in.
    pub language: String,
    pub focus_days: u16,
    pub idle_minutes: f64,
    pub activation: Activation,
    pub cards: Cards,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cards {
    pub theme: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// The gate is on in every named project
    Always,
    /// The gate waits for `spar on` in each session
    Skill,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_command: Option<String>,
    /// Files that are tests although their names do not say so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test_globs: Vec<String>,
}

/// A path inside a tracked project.
#[derive(Clone, Debug)]
pub struct Place<'a> {
    pub project: &'a Project,
    pub relative: PathBuf,
}

impl Config {
    /// A setting that makes no sense reads as its default.
    pub fn read(home: &Path) -> Result<Self> {
        let document = Value::Object(document(home)?);
        let word =
            |value: &Value| value.as_str().map(|word| word.trim().to_lowercase()).filter(|word| !word.is_empty());
        let positive = |key: &str| document[key].as_f64().filter(|number| *number > 0.0);
        let projects = document["projects"].as_array().into_iter().flatten().filter_map(Project::from_entry);
        let waits = word(&document["activation"]).is_some_and(|mode| mode == "skill");
        Ok(Self {
            projects: projects.collect(),
            language: document["language"].as_str().map_or_else(|| "en".into(), text::one_line),
            focus_days: positive("focusDays").map_or(14, |days| days.ceil() as u16),
            idle_minutes: positive("idleMinutes").unwrap_or(30.0),
            activation: if waits { Activation::Skill } else { Activation::Always },
            cards: Cards { theme: word(&document["cards"]["theme"]).unwrap_or_else(|| "neon".into()) },
        })
    }

    /// Changes the file, keeping the keys that spar does not know.
    pub(crate) fn edit(machine: &Machine, change: impl FnOnce(&mut Map<String, Value>) -> Result<()>) -> Result<()> {
        let mut document = document(&machine.home)?;
        change(&mut document)?;
        machine.write_private(&file(&machine.home), &format!("{:#}\n", Value::Object(document)))
    }

    /// The deepest project that holds an absolute path, as it is spelled or with its links resolved.
    pub fn locate(&self, path: &Path) -> Option<Place<'_>> {
        let (resolved, path) = (real(path), spor_hosts::without_dots(path));
        let places = self.projects.iter().filter_map(|project| {
            let below = |root: &Path| resolved.strip_prefix(root).or_else(|_| path.strip_prefix(root)).ok();
            let relative = below(&project.path).or_else(|| below(&project.path.canonicalize().ok()?))?;
            Some(Place { project, relative: relative.to_owned() })
        });
        places.min_by_key(|place| place.relative.components().count())
    }

    pub fn project_at(&self, folder: &Path) -> Option<&Project> {
        self.locate(folder).map(|place| place.project)
    }
}

impl Project {
    pub(crate) fn from_entry(entry: &Value) -> Option<Self> {
        let project = Self::deserialize(entry).ok()?;
        let path: PathBuf = with_home(&project.path).components().collect();
        let test_command = project.test_command.filter(|command| !command.trim().is_empty());
        path.is_absolute().then_some(Self { path, test_command, ..project })
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl Place<'_> {
    /// One spelling for each file, whichever link led to it.
    pub fn path(&self) -> PathBuf {
        self.project.path.join(&self.relative)
    }
}

/// Resolves the links in as much of a path as exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved: Option<PathBuf> = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    spor_hosts::without_dots(resolved.as_deref().unwrap_or(path))
}

fn file(home: &Path) -> PathBuf {
    home.join("config.json")
}

fn document(home: &Path) -> Result<Map<String, Value>> {
    let text = match text::read(&file(home), 1) {
        Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    match serde_json::from_str(&text) {
        Ok(document) => Ok(document),
        Err(_) if text.trim().is_empty() => Ok(Map::new()),
        Err(error) => {
            refuse!("{} is not a JSON object ({error}); the gate is open until you mend it", file(home).display())
        }
    }
}
