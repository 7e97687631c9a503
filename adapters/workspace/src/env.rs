//! The environment as a value, so that tests and the demo never touch the real one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files;

/// A snapshot of environment variables. Cheap to clone.
#[derive(Clone, Default)]
pub struct Env(Arc<BTreeMap<OsString, OsString>>);

impl Env {
    /// This process's variables. Without `HOME`, the account's home folder stands in.
    pub fn from_process() -> Self {
        let env = Self::from_pairs(std::env::vars_os());
        if env.user_home().is_none()
            && let Some(home) = std::env::home_dir()
        {
            return env.with("HOME", home);
        }
        env
    }

    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self(Arc::new(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }

    /// The same variables, with one added or replaced.
    #[must_use]
    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.0).insert(name.into(), value.into());
        self
    }

    /// A variable's trimmed text. A blank variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name)?.to_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Every variable, to hand to a child process.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    pub(crate) fn raw(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn user_home(&self) -> Option<&Path> {
        self.raw("HOME").map(Path::new)
    }

    /// A path as a person writes it (`~/x`, `../x` or `/x`), made absolute against `base`.
    pub(crate) fn locate(&self, path: impl AsRef<Path>, base: &Path) -> PathBuf {
        let path = path.as_ref();
        match (path.strip_prefix("~"), self.user_home()) {
            (Ok(rest), Some(home)) => files::tidy(&base.join(home).join(rest)),
            _ => files::tidy(&base.join(path)),
        }
    }
}

/// Names only: the values may be credentials.
impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
