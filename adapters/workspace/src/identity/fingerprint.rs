//! What identifies a repository wherever it is cloned: its first commits and its remote.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::git::Git;
use crate::{Env, Result, slug_of};

const MOST_ROOTS: usize = 3;
/// Walking further back than this would not fit in a hook's deadline.
const SKIP_A_LONG_HISTORY: &str = "--skip=30000";

/// `root:<sha>` (oldest first) and `remote:<host/path>`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprints(pub Vec<String>);

impl Fingerprints {
    pub fn of(checkout: &Checkout, env: &Env) -> Result<Self> {
        let git = Git::at(&checkout.top, env);
        let remote = main_remote(&git)?;
        let walk = |options: &[&str]| {
            let tips = ["--ignore-missing", "--branches", "HEAD", "--"];
            git.call(&[&["rev-list"], options, &tips].concat()).text()
        };
        let too_long = remote.is_some() && !walk(&[SKIP_A_LONG_HISTORY, "-1"])?.is_empty();
        let roots = if too_long { String::new() } else { walk(&["--max-parents=0", "--reverse"])? };
        // Where a shallow clone is cut off, commits only look parentless.
        let cut = fs::read_to_string(checkout.common_dir.join("shallow")).unwrap_or_default();
        let roots = roots.lines().filter(|sha| !cut.contains(sha)).take(MOST_ROOTS);
        let remote = remote.map(|remote| format!("remote:{remote}"));
        Ok(Self(roots.map(|sha| format!("root:{sha}")).chain(remote).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn roots(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|print| print.strip_prefix("root:"))
    }

    fn remotes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|print| print.strip_prefix("remote:"))
    }

    fn both_have_remotes(&self, other: &Self) -> bool {
        self.remotes().next().is_some() && other.remotes().next().is_some()
    }

    /// Whether a failure to match says anything: a root cannot be compared with a remote.
    pub fn comparable_with(&self, other: &Self) -> bool {
        self.both_have_remotes(other) || self.roots().next().and(other.roots().next()).is_some()
    }

    pub fn share_remote(&self, other: &Self) -> bool {
        self.remotes().any(|mine| other.remotes().any(|theirs| mine == theirs))
    }

    /// A shared first commit makes one project, except that a template's or a fork's offspring
    /// shows itself by having both another remote and another name.
    pub fn share_history(&self, other: &Self, same_folder_name: bool) -> bool {
        let name = |remote: &str| slug_of(remote.rsplit('/').next().unwrap_or_default());
        let same_remote_name = self.remotes().any(|mine| other.remotes().any(|theirs| name(mine) == name(theirs)));
        self.roots().any(|mine| other.roots().any(|theirs| mine == theirs))
            && (!self.both_have_remotes(other) || same_folder_name || same_remote_name)
    }
}

/// `origin`, else the first remote. Others, like `upstream`, are shared by unrelated offspring.
fn main_remote(git: &Git) -> Result<Option<String>> {
    let pattern = r"^remote\..*\.url$";
    let listed = git.call(&["config", "--local", "-z", "--get-regexp", pattern]).answer()?;
    let listed = listed.unwrap_or_default();
    let remotes = || listed.split('\0').filter_map(|entry| entry.split_once('\n'));
    let main = remotes().find(|(key, _)| *key == "remote.origin.url").or(remotes().next());
    Ok(main.and_then(|(_, url)| host_and_path(url)))
}

/// One spelling for a remote's URL, without credentials. A local path gives `None`: it means
/// nothing on another machine, and should not travel in a shared graph.
fn host_and_path(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    let (scheme, rest) = url.split_once("://").map_or((None, &*url), |(s, rest)| (Some(s), rest));
    if scheme == Some("file") || rest.starts_with(['/', '.', '~']) {
        return None;
    }
    // Cutting at the last `@` also removes a password that holds an unescaped slash.
    let rest = rest.rsplit('@').next()?.split(['?', '#']).next()?;
    let (host, path) = match scheme {
        Some(_) => rest.split_once('/').map(|(host, path)| (without_port(host), path))?,
        None => rest.split_once(':').filter(|(host, _)| !host.contains('/'))?,
    };
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    (!host.is_empty() && !path.is_empty()).then(|| format!("{host}/{path}"))
}

/// The same repository is served on one port for SSH and on another for HTTPS.
fn without_port(host: &str) -> &str {
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn local_remotes_are_no_fingerprint() {
        for url in ["/srv/shop.git", "../shop", "file:///srv/shop", "shop", "a/b:c", ""] {
            assert_eq!(host_and_path(url), None, "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_spelling_of_a_remote_is_one_fingerprint(
            host in "[a-zA-Z]{1,8}\\.example",
            path in "[a-zA-Z]{1,6}(/[a-z_-]{1,6}){1,2}",
            login in "([a-z]{1,5}(:[A-Z0-9/@#]{1,9})?@)?",
            scheme in "https|http|ssh|git",
            port in "(:[0-9]{2,4})?",
            end in "(\\.git)?/?",
        ) {
            let expected = Some(format!("{host}/{path}").to_lowercase());
            let url = format!("{scheme}://{login}{host}{port}/{path}{end}");
            prop_assert_eq!(&host_and_path(&url), &expected);
            prop_assert_eq!(&host_and_path(&format!("git@{host}:{path}{end}")), &expected);
        }
    }
}
