//! Whether Spor acts in a repo, and the three operations that change a repo's own files.

use crate::config::cascade::Cascade;
use crate::files::{self, Readers};
use crate::marker::{self, MARKER_FILE};
use crate::{Config, Edit, Error, Mode, Problem, Result, Scope, Workspace, is_slug};

/// Whether hooks act here. They do only when `Enabled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Enabled,
    /// Someone said no, with `enabled: false` or `mode: off`.
    Disabled,
    /// Nobody has opted this repo in.
    OffByDefault,
    /// A fatal [`Problem`] hides what was meant. The unreadable file might have said no.
    Broken,
}

impl Activation {
    pub(crate) fn decide(config: &Config, cascade: &Cascade, has_marker: bool, problems: &[Problem]) -> Self {
        if problems.iter().any(|problem| problem.fatal) {
            Self::Broken
        } else if config.mode == Mode::Off || config.enabled == Some(false) {
            Self::Disabled
        } else if config.enabled == Some(true) || has_marker || cascade.repo_files().count() > 0 {
            Self::Enabled
        } else {
            Self::OffByDefault
        }
    }
}

impl Workspace {
    /// Sets `enabled: true` in the root's `.spor.json`. A variable or a nearer file can still
    /// overrule it, so resolve again before telling anyone the outcome.
    pub fn enable(&self) -> Result<Edit> {
        self.set(Scope::Repo, "enabled", "true")
    }

    /// Sets `enabled: false` in the root's `.spor.json`.
    pub fn disable(&self) -> Result<Edit> {
        self.set(Scope::Repo, "enabled", "false")
    }

    /// Names the project in the root's `.spor`, keeping the marker's other lines.
    pub fn link(&self, slug: &str) -> Result<Edit> {
        let slug = slug.trim();
        if !is_slug(slug) {
            return Err(marker::bad_slug(slug));
        }
        let file = self.root.join(MARKER_FILE);
        let default_home = self.env.user_home().map(|home| files::real(home).join(MARKER_FILE));
        if file.is_dir() || file == self.personal_home || Some(&file) == default_home.as_ref() {
            return Err(Error::MarkerIsHome(file));
        }
        let _lock = files::lock_folder(&self.root)?;
        let before = marker::read_text(&file)?.unwrap_or_default();
        let after = marker::with_repo(&before, slug);
        let changed = after != before;
        if changed {
            files::replace(&file, &after, Readers::Everyone)?;
        }
        Ok(Edit { file, changed, needs_trust: false })
    }
}
