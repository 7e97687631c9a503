//! Stacking the layers: defaults, global file, user file, repo files, then variables.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::document::{self, Document, Object};
use super::layer::Layer;
use crate::checkout::Checkout;
use crate::trust::{Approvals, Guarded};
use crate::{Config, Env, Guard, KEYS, Key, Problem, Source, files};

pub(crate) const REPO_FILE: &str = ".spor.json";

/// Where to look for config files.
pub(crate) struct Places<'a> {
    pub cwd: &'a Path,
    /// Those that may hold a repo file, nearest first.
    pub folders: &'a [&'a Path],
    pub checkout: Option<&'a Checkout>,
    pub personal_home: &'a Path,
}

impl Places<'_> {
    pub fn in_main(&self, path: &Path) -> PathBuf {
        self.checkout.map_or_else(|| path.to_owned(), |checkout| checkout.in_main(path))
    }
}

/// A readable `.spor.json` that applies to the workspace.
#[derive(Clone, Debug)]
pub(crate) struct RepoFile {
    pub path: PathBuf,
    /// Its place in the main checkout, so that all worktrees share one approval.
    pub in_main: PathBuf,
    pub guarded: Guarded,
}

#[derive(Clone, Debug)]
pub(crate) struct Cascade {
    /// Weakest first.
    layers: Vec<Layer>,
    repo_files: Vec<RepoFile>,
}

pub(super) fn user_file(personal_home: &Path) -> PathBuf {
    personal_home.join("config.json")
}

pub(super) fn global_file(env: &Env, cwd: &Path) -> PathBuf {
    // The XDG rules say to ignore a relative path, which a repo could otherwise supply.
    let chosen = env.raw("XDG_CONFIG_HOME").map(Path::new).filter(|path| path.is_absolute());
    let fallback = if env.user_home().is_some() { "~/.config" } else { "/etc/xdg" };
    env.locate(chosen.unwrap_or(Path::new(fallback)), cwd).join("spor/config.json")
}

impl Cascade {
    pub fn read(places: &Places, env: &Env, problems: &mut Vec<Problem>) -> Self {
        let mut cascade = Self { layers: vec![Layer::defaults()], repo_files: Vec::new() };
        let global = Source::Global(global_file(env, places.cwd));
        for source in [global, Source::User(user_file(places.personal_home))] {
            if let Some((file, layer)) = read_file(source, problems) {
                cascade.layers.push(layer.anchored_at(files::folder_of(&file), env));
            }
        }
        for folder in places.folders.iter().rev() {
            let source = Source::Repo(folder.join(REPO_FILE));
            let Some((path, mut layer)) = read_file(source, problems) else { continue };
            let file = RepoFile { in_main: places.in_main(&path), guarded: layer.guarded(), path };
            cascade.drop_untrusted(&mut layer, &file, places.personal_home, problems);
            cascade.layers.push(layer.anchored_at(files::folder_of(&file.in_main), env));
            cascade.repo_files.push(file);
        }
        let variables = Layer::from_variables(env, problems).into_iter();
        cascade.layers.extend(variables.map(|layer| layer.anchored_at(places.cwd, env)));
        cascade
    }

    fn drop_untrusted(&self, layer: &mut Layer, file: &RepoFile, personal_home: &Path, problems: &mut Vec<Problem>) {
        let asking: Vec<_> =
            (layer.keys()).filter(|(key, value)| self.needs_trust(key, value)).map(|(key, _)| key.name).collect();
        if asking.is_empty() {
            return;
        }
        match Approvals::read(personal_home) {
            Ok(approvals) if approvals.cover(file) => return,
            Ok(_) => {}
            Err(error) => problems.push(Problem { fatal: false, ..error.into() }),
        }
        layer.values.retain(|name, _| !asking.contains(name));
        let names = asking.join("`, `");
        let cause = format!("ignoring `{names}` until you read this file and run `spor trust`");
        problems.push(Problem::warning(&file.path, cause));
    }

    /// Whether a repo would need approval to put `value` on top of the layers so far.
    fn needs_trust(&self, key: &Key, value: &Value) -> bool {
        match key.guard {
            Guard::Open => false,
            Guard::Trust | Guard::Secret => true,
            Guard::TrustToRaise => value.as_f64() > self.lookup(key).and_then(|(limit, _)| limit.as_f64()),
        }
    }

    pub fn repo_files(&self) -> impl DoubleEndedIterator<Item = &RepoFile> {
        self.repo_files.iter()
    }

    /// A key's merged value, and the strongest layer that had a say in it.
    pub(super) fn lookup(&self, key: &Key) -> Option<(Value, &Source)> {
        let mut found: Option<(Value, &Source)> = None;
        for layer in &self.layers {
            let Some(value) = layer.values.get(key.name) else { continue };
            let merged = match found {
                // Its paths describe one repo's layout, so two files' entries never mix.
                Some((weaker, _)) if key.name != "briefs" => merge(weaker, value),
                _ => value.clone(),
            };
            found = Some((merged, &layer.source));
        }
        found
    }

    /// What each layer says for a key that holds text, weakest first.
    pub fn texts(&self, name: &str) -> Vec<(&Source, &str)> {
        self.layers.iter().filter_map(|layer| Some((&layer.source, layer.values.get(name)?.as_str()?))).collect()
    }

    /// Whether a source's value for a key got in, even if a stronger layer then overrules it.
    pub(super) fn takes(&self, key: &Key, source: &Source) -> bool {
        self.layers.iter().any(|layer| layer.source == *source && layer.values.contains_key(key.name))
    }

    /// The strongest layer that gave one entry of a map.
    pub(super) fn source_of_entry(&self, key: &Key, entry: &str) -> Option<&Source> {
        let gives = |layer: &&Layer| layer.values.get(key.name).is_some_and(|map| !map[entry].is_null());
        self.layers.iter().rfind(gives).map(|layer| &layer.source)
    }

    pub fn config(&self) -> Config {
        let mut tree = Object::new();
        for key in KEYS {
            let value = self.lookup(key).map_or(Value::Null, |(value, _)| value);
            document::insert(&mut tree, &key.name.split('.').collect::<Vec<_>>(), value);
        }
        serde_json::from_value(tree.into()).expect("each layer was checked against the key table")
    }
}

fn read_file(source: Source, problems: &mut Vec<Problem>) -> Option<(PathBuf, Layer)> {
    let file = source.file()?.to_owned();
    let document = Document::read(&file).map_err(|error| problems.push(error.into())).ok()??;
    Some((file, Layer::from_object(source, &document.object, problems)))
}

/// Objects merge name by name; anything else is replaced.
fn merge(weaker: Value, stronger: &Value) -> Value {
    let (Value::Object(mut merged), Value::Object(entries)) = (weaker, stronger) else {
        return stronger.clone();
    };
    for (name, value) in entries {
        let slot = merged.entry(name).or_insert(Value::Null);
        *slot = merge(slot.take(), value);
    }
    merged.into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::kind::tests::any_json;
    use super::*;

    fn any_file() -> impl Strategy<Value = Object> {
        prop::collection::vec((0..KEYS.len(), any_json()), 0..30).prop_map(|settings| {
            let mut object = Object::new();
            for (index, value) in settings {
                let path: Vec<_> = KEYS[index].name.split('.').collect();
                document::insert(&mut object, &path, value);
            }
            object
        })
    }

    fn holds(merged: &Value, part: &Value) -> bool {
        match part {
            Value::Object(entries) => entries.iter().all(|(name, v)| holds(&merged[name], v)),
            _ => merged == part,
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn merging_keeps_the_stronger_side_and_what_it_leaves_unsaid(
            weaker in any_json(),
            stronger in any_json(),
        ) {
            let merged = merge(weaker.clone(), &stronger);
            prop_assert!(holds(&merged, &stronger));
            prop_assert_eq!(&merge(merged.clone(), &stronger), &merged);
            if let (Value::Object(weaker), Value::Object(stronger)) = (&weaker, &stronger) {
                for (name, value) in weaker.iter().filter(|(name, _)| !stronger.contains_key(*name)) {
                    prop_assert_eq!(&merged[name], value);
                }
            }
        }

        #[test]
        fn no_unapproved_file_changes_what_runs_or_raises_a_limit(
            user in any_file(),
            repo in any_file(),
        ) {
            let problems = &mut Vec::new();
            let home = tempfile::tempdir().unwrap();
            let user = Layer::from_object(Source::User(PathBuf::new()), &user, problems);
            let before = Cascade { layers: vec![Layer::defaults(), user], repo_files: Vec::new() };
            let mut layer = Layer::from_object(Source::Repo(PathBuf::new()), &repo, problems);
            let file = RepoFile { path: "a".into(), in_main: "a".into(), guarded: layer.guarded() };
            before.drop_untrusted(&mut layer, &file, home.path(), problems);
            let mut after = before.clone();
            after.layers.push(layer);

            for key in KEYS.iter().filter(|key| matches!(key.guard, Guard::Trust | Guard::Secret)) {
                prop_assert_eq!(after.lookup(key), before.lookup(key));
            }
            let (before, after) = (before.config(), after.config());
            prop_assert!(after.budget.daily_usd <= before.budget.daily_usd);
            prop_assert!(after.budget.daily_calls <= before.budget.daily_calls);
        }
    }
}
