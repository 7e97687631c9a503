//! Which team server is meant, and the token that belongs to it.
//!
//! A token is used only for the server that it was stored with, so no setting can send it elsewhere.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::cascade::Cascade;
use crate::files::{self, Readers};
use crate::{Env, Error, Problem, Result, Secret, Source};

/// The server in use here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    pub server: String,
    pub org: Option<String>,
    pub token: Option<Secret>,
}

/// `auth/credentials.json` in the personal home.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    version: u32,
    pub default: Option<String>,
    /// By `<server>/<org>`.
    pub tenants: BTreeMap<String, Tenant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tenant {
    pub server: String,
    pub org: String,
    access_token: String,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

/// One spelling for each server: no stray spaces, no closing slash, and the host in lower case.
pub fn server_address(typed: &str) -> String {
    let typed = typed.trim().trim_end_matches('/');
    let path_starts = typed.match_indices('/').nth(2).map_or(typed.len(), |(at, _)| at);
    typed[..path_starts].to_lowercase() + &typed[path_starts..]
}

impl Credential {
    pub fn replica_in(&self, personal_home: &Path) -> PathBuf {
        let name = crate::slug_of(self.server.split("://").last().unwrap_or_default());
        personal_home.join("remotes").join(format!("{name:.60}-{:.8}", blake3::hash(self.server.as_bytes()).to_hex()))
    }
}

impl Tenant {
    pub fn credential(&self) -> Credential {
        let token = Some(Secret::new(&self.access_token));
        Credential { server: server_address(&self.server), org: Some(self.org.clone()), token }
    }
}

impl Credentials {
    pub fn file(personal_home: &Path) -> PathBuf {
        personal_home.join("auth/credentials.json")
    }

    pub fn read(personal_home: &Path) -> Result<Self> {
        let file = Self::file(personal_home);
        let Some(text) = files::read_text(&file)? else { return Ok(Self::default()) };
        // The parser's own message could quote a token.
        serde_json::from_str(&text)
            .map_err(|_| Error::malformed(&file, "not a credentials file; move it away and join again"))
    }

    /// Changes the stored credentials. Only their owner can read the file afterwards.
    pub fn change<T>(personal_home: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let file = Self::file(personal_home);
        let _lock = files::lock_folder(files::folder_of(&file))?;
        let mut credentials = Self { version: 1, ..Self::read(personal_home)? };
        let outcome = change(&mut credentials);
        files::replace(&file.with_file_name(".gitignore"), "*\n", Readers::Everyone)?;
        if file.exists() {
            std::fs::set_permissions(&file, PermissionsExt::from_mode(Readers::Owner as u32))
                .map_err(Error::io(&file))?;
        }
        files::replace(&file, &format!("{:#}\n", serde_json::json!(credentials)), Readers::Owner).map(|()| outcome)
    }

    /// Stores a token in place of any other for its server, and makes it the default.
    pub fn add(&mut self, server: &str, org: &str, token: &str) {
        let (server, org, access_token) = (server_address(server), org.to_owned(), token.to_owned());
        self.tenants.retain(|_, tenant| server_address(&tenant.server) != server);
        let key = format!("{server}/{org}");
        self.tenants.insert(key.clone(), Tenant { server, org, access_token, other: Default::default() });
        self.default = Some(key);
    }

    /// The key of the one credential that an organisation's name, or a server's address, stands for.
    pub fn named(&self, name: &str) -> std::result::Result<&String, String> {
        let address = server_address(name);
        let fits = |(key, tenant): &(&String, &Tenant)| {
            tenant.org.eq_ignore_ascii_case(name.trim())
                || **key == address
                || server_address(&tenant.server) == address
        };
        match self.tenants.iter().filter(fits).collect::<Vec<_>>()[..] {
            [(key, _)] => Ok(key),
            [] => Err(format!("no credential is stored for {name:?}; `spor join <url> <token>` stores one")),
            _ => Err(format!("several servers call their organisation {name:?}; name the server's address instead")),
        }
    }

    fn for_server(&self, server: &str) -> Option<Credential> {
        self.tenants.values().map(Tenant::credential).find(|credential| credential.server == server)
    }
}

/// The first of: `SPOR_SERVER`, `SPOR_ORG`, the marker's `org`, a repo's `server`, the default credential, and
/// the `server` of the user's own config.
pub(crate) fn resolve(
    personal_home: &Path,
    cascade: &Cascade,
    env: &Env,
    marker_org: Option<&str>,
) -> std::result::Result<Option<Credential>, Problem> {
    let stored = Credentials::read(personal_home).map_err(|error| Problem { fatal: true, ..error.into() })?;
    let (servers, tokens) = (cascade.texts("server"), cascade.texts("token"));
    let from_files = |server: &str| {
        let with_it = servers.iter().filter(|(_, theirs)| server_address(theirs) == server);
        with_it.rev().find_map(|(file, _)| tokens.iter().find(|(source, _)| source == file && file.file().is_some()))
    };
    let at = |server: &str| {
        let server = server_address(server);
        let token = from_files(&server).map(|(_, token)| Secret::new(token));
        stored.for_server(&server).unwrap_or(Credential { server, org: None, token })
    };
    let named = |name: &str| match stored.named(name) {
        Ok(key) => Ok(Some(stored.tenants[key].credential())),
        Err(cause) => Err(Problem::fatal(None, cause)),
    };
    // `SPOR_TOKEN` is for the server that the user has chosen, never for one that a repo names.
    let with_variable =
        |chosen: Credential| Credential { token: env.get("SPOR_TOKEN").map(Secret::new).or(chosen.token), ..chosen };
    match (servers.last(), env.get("SPOR_ORG"), marker_org.filter(|_| !stored.tenants.is_empty())) {
        (Some((source, server)), ..) if source.file().is_none() => Ok(Some(with_variable(at(server)))),
        (_, Some(org), _) => Ok(named(org)?.map(with_variable)),
        (_, _, Some(org)) => named(org),
        (Some((Source::Repo(_), server)), ..) => Ok(Some(at(server))),
        (configured, ..) => {
            let default = stored.default.as_ref().and_then(|key| stored.tenants.get(key)).map(Tenant::credential);
            Ok(default.or_else(|| configured.map(|(_, server)| at(server))).map(with_variable))
        }
    }
}
