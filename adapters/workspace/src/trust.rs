//! Consent for what a repo's own `.spor.json` may run, reach or spend. Cloning is not consent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::cascade::RepoFile;
use crate::files::{self, Readers};
use crate::{Error, Result, Workspace};

/// The guarded values of one file, by key and as written.
pub(crate) type Guarded = BTreeMap<String, Value>;

/// What [`Workspace::trust`] approved in one file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Approval {
    pub file: PathBuf,
    pub values: BTreeMap<String, Value>,
}

/// For each file, every content approved so far: branches and worktrees may differ.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Approvals(BTreeMap<String, Vec<Guarded>>);

impl Approvals {
    /// Beside the credentials, which stay out of the graph's git history.
    fn file(personal_home: &Path) -> PathBuf {
        personal_home.join("auth/trust.json")
    }

    pub fn read(personal_home: &Path) -> Result<Self> {
        let file = Self::file(personal_home);
        let Some(text) = files::read_text(&file)? else { return Ok(Self::default()) };
        serde_json::from_str(&text).map_err(|error| Error::malformed(&file, error.to_string()))
    }

    fn update<T>(personal_home: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let file = Self::file(personal_home);
        let _lock = files::lock_folder(files::folder_of(&file))?;
        let mut approvals = Self::read(personal_home)?;
        let outcome = change(&mut approvals);
        files::replace(&file, &format!("{:#}\n", serde_json::json!(approvals)), Readers::Owner)?;
        Ok(outcome)
    }

    pub fn cover(&self, file: &RepoFile) -> bool {
        self.0.get(&key_of(file)).is_some_and(|approved| approved.contains(&file.guarded))
    }
}

fn key_of(file: &RepoFile) -> String {
    file.in_main.to_string_lossy().into_owned()
}

impl Workspace {
    /// Approves the guarded values of each `.spor.json` that applies here, exactly as they were
    /// read, and returns them. They take effect at the next [`Workspace::resolve`].
    pub fn trust(&self) -> Result<Vec<Approval>> {
        let asking: Vec<_> = self.cascade.repo_files().filter(|file| !file.guarded.is_empty()).collect();
        if asking.is_empty() {
            return Ok(Vec::new());
        }
        Approvals::update(&self.personal_home, |approvals| {
            for file in &asking {
                if !approvals.cover(file) {
                    approvals.0.entry(key_of(file)).or_default().push(file.guarded.clone());
                }
            }
        })?;
        let approval = |file: &RepoFile| Approval { file: file.path.clone(), values: file.guarded.clone() };
        Ok(asking.into_iter().map(approval).collect())
    }

    /// Withdraws every approval of the files that apply here, and returns those files.
    pub fn distrust(&self) -> Result<Vec<PathBuf>> {
        if !Approvals::file(&self.personal_home).exists() {
            return Ok(Vec::new());
        }
        Approvals::update(&self.personal_home, |approvals| {
            let files = self.cascade.repo_files();
            let withdrawn = files.filter(|file| approvals.0.remove(&key_of(file)).is_some());
            withdrawn.map(|file| file.path.clone()).collect()
        })
    }
}
