//! `config` and `trust`.

use anyhow::Result;
use spor_workspace::{Edit, Scope};

use super::Format;
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
pub struct Config {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show every setting, and where its value comes from (the default)
    List,
    /// Print one setting's value
    Get { key: String },
    /// Change a setting
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        file: File,
    },
    /// Remove a setting from a file
    Unset {
        key: String,
        #[command(flatten)]
        file: File,
    },
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct File {
    /// In this repo's .spor.json
    #[arg(long)]
    repo: bool,
    /// In $SPOR_HOME/config.json (the default)
    #[arg(long)]
    user: bool,
    /// In ~/.config/spor/config.json
    #[arg(long)]
    global: bool,
}

impl File {
    fn scope(&self) -> Scope {
        match self {
            Self { repo: true, .. } => Scope::Repo,
            Self { global: true, .. } => Scope::Global,
            _ => Scope::User,
        }
    }
}

impl Config {
    pub fn run(self, context: &Context) -> Result<()> {
        let (workspace, format) = (&context.site.workspace, self.format);
        let report = |did: &str, key: &str, edit: Edit| {
            if edit.needs_trust {
                output::note("note: this takes effect once you run `spor trust` here");
            }
            let json = serde_json::json!({"key": key, "file": edit.file, "changed": edit.changed});
            format.report(&json, &format!("{did} {key} in {}", edit.file.display()))
        };
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                workspace.problems.iter().for_each(|problem| output::note(&format!("config: {problem}")));
                let settings = workspace.settings();
                if format.json {
                    return Ok(output::json(&settings)?);
                }
                let rows = settings
                    .iter()
                    .map(|setting| [setting.name.clone(), setting.text(), format!("({})", setting.source)]);
                Ok(output::table(&rows.collect::<Vec<_>>())?)
            }
            Action::Get { key } => workspace.get(&key).map(|setting| format.report(&setting, &setting.text()))?,
            Action::Set { key, value, file } => report("set", &key, workspace.set(file.scope(), &key, value.trim())?),
            Action::Unset { key, file } => report("unset", &key, workspace.unset(file.scope(), &key)?),
        }
    }
}

#[derive(clap::Args)]
pub struct Trust {
    /// Take the approval back
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = &context.site.workspace;
        if self.revoke {
            let files = workspace.distrust()?;
            say!("took back the approval of {}", spor_engine::text::counted(files.len(), "file"));
            return Ok(());
        }
        let approvals = workspace.trust()?;
        if approvals.is_empty() {
            say!("nothing here needs approval");
        }
        for approval in approvals {
            say!("approved in {}:", approval.file.display());
            for (key, value) in approval.values {
                // Shown whole, or a command could hide its work behind what looks like a secret.
                say!("  {key} = {value}");
            }
        }
        Ok(())
    }
}
