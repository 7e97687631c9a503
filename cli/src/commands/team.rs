//! `join`, `whoami` and `auth`.

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use spor_engine::Check;
use spor_engine::team::{Effort, Fault};
use spor_engine::text::{counted, one_line};
use spor_workspace::{Credential, Credentials, Secret, server_address};

use super::Format;
use crate::context::Context;
use crate::{output, wiring};

#[derive(clap::Args)]
pub struct Join {
    /// The server's address, then your token; `-` reads the token from standard input
    #[arg(value_name = "URL TOKEN", num_args = 0..=2)]
    words: Vec<String>,
    /// The address, as a flag
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// The token, as a flag
    #[arg(long)]
    token: Option<String>,
    /// What to call this team in SPOR_ORG and in a marker's `org:` [default: the server's own name for it]
    #[arg(long)]
    org: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Join {
    pub fn run(self, context: &Context) -> Result<()> {
        let (urls, tokens): (Vec<String>, Vec<String>) = self.words.into_iter().partition(|word| word.contains("://"));
        let Some(server) = self.server.or(urls.into_iter().next()) else {
            bail!(
                "there is no default server; run `spor join <url> <token>` with an address like https://spor.example.com"
            )
        };
        let token = match self.token.or(tokens.into_iter().next()) {
            Some(dash) if dash == "-" => std::io::stdin().lines().next().transpose()?.unwrap_or_default(),
            Some(token) => token,
            None => bail!("the token is missing; an admin of the team gets you one with `spor invite`"),
        };
        let (me, line) = join(context, &server, &token, self.org.as_deref())?;
        self.format.report(&me, &line)
    }
}

/// Stores the token once the server has accepted it. Gives who we are, and a line that says so.
pub fn join(context: &Context, server: &str, token: &str, org: Option<&str>) -> Result<(Value, String)> {
    let (workspace, server) = (&context.site.workspace, server_address(server));
    let credential = Credential { server: server.clone(), org: None, token: Some(Secret::new(token)) };
    let mut me = wiring::client(&credential, workspace)?.identity().map_err(|fault| match fault {
        Fault::Unauthorised(_) => {
            anyhow!("{server} does not accept that token, so it was not stored; ask for a new one")
        }
        fault => anyhow!("{server} {fault}, so the token was not stored"),
    })?;
    let org = one_line(org.or(me["org"].as_str()).unwrap_or("local"), 80);
    Credentials::change(&workspace.personal_home, |stored| stored.add(&server, &org, token.trim()))?;
    (me["server"], me["org"]) = (json!(server), json!(org));
    let mut line = format!("joined {server} ({org}) as {}", identity(&me));

    let joined = context.at(&workspace.cwd);
    if joined.site.workspace.team.as_ref().is_none_or(|team| team.server != server || team.token != credential.token) {
        output::note("warning: another setting decides which graph is used here; `spor status` shows it");
        return Ok((me, line));
    }
    if workspace.team.is_none() && context.engine.home.exists() {
        output::note(
            "Every enabled repo now uses the team's graph. To keep one on your personal graph, run \
             `spor config set mode local --repo` in it.",
        );
    }
    joined.engine.sync(Effort::Full)?;
    let nodes = joined.engine.read(Check::Nodes(&[]), |graph| Ok(graph.totals()?.nodes))?;
    line += &format!("; its graph has {}", counted(nodes, "node"));
    Ok((me, line))
}

pub fn identity(me: &Value) -> String {
    let field = |key: &str| one_line(me[key].as_str().unwrap_or_default(), 120);
    let admin = if me["is_admin"] == true { ", admin" } else { "" };
    let agent = me["agent"].as_str().map(|_| format!(", through {}", field("agent"))).unwrap_or_default();
    format!("{} <{}> ({}{admin}{agent})", field("name"), field("email"), field("person"))
}

#[derive(clap::Args)]
pub struct Whoami {
    /// Ask every server that you have joined
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

impl Whoami {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = &context.site.workspace;
        let ask = |team: &Credential| {
            let mut me =
                wiring::client(team, workspace)?.identity().map_err(|fault| anyhow!("{} {fault}", team.server))?;
            me["server"] = json!(team.server);
            anyhow::Ok((format!("{} at {}", identity(&me), team.server), me))
        };
        if self.all {
            let stored = Credentials::read(&workspace.personal_home)?.tenants.into_values().map(|it| it.credential());
            let failed = |team: &Credential, error: anyhow::Error| {
                (error.to_string(), json!({"server": team.server, "error": error.to_string()}))
            };
            let (lines, all): (Vec<_>, Vec<_>) =
                stored.map(|team| ask(&team).unwrap_or_else(|error| failed(&team, error))).unzip();
            return self.format.report(&all, &if lines.is_empty() { NONE_STORED.to_owned() } else { lines.join("\n") });
        }
        let local = || {
            let actor = context.engine.actor();
            (format!("{actor}, in local mode"), json!({"mode": "local", "actor": actor}))
        };
        let (line, me) = workspace.team.as_ref().map_or_else(|| Ok(local()), ask)?;
        self.format.report(&me, &line)
    }
}

const NONE_STORED: &str = "no credentials are stored; `spor join <url> <token>` stores one";

#[derive(clap::Args)]
pub struct Auth {
    #[command(subcommand)]
    action: Option<AuthAction>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum AuthAction {
    /// Show the servers that you have joined (the default)
    List,
    /// Make one of them the default
    Switch {
        /// An organisation's name or a server's address
        org: String,
    },
    /// Delete a stored token; the replica stays, with any changes that it has not sent
    Logout {
        /// [default: the default one]
        org: Option<String>,
        /// Every one
        #[arg(long, conflicts_with = "org")]
        all: bool,
    },
}

impl Auth {
    pub fn run(self, context: &Context) -> Result<()> {
        let home = &context.site.workspace.personal_home;
        let mut stored = Credentials::read(home)?;
        let named = |org: &str| stored.named(org).cloned().map_err(|cause| anyhow!(cause));
        match self.action.filter(|_| !stored.tenants.is_empty()).unwrap_or(AuthAction::List) {
            AuthAction::List => {}
            AuthAction::Switch { org } => {
                let key = named(&org)?;
                Credentials::change(home, |stored| stored.default = Some(key))?;
            }
            AuthAction::Logout { org, all } => {
                let key = org.as_deref().map(named).transpose()?.or(stored.default.clone());
                // With no default we are in local mode, and never in some other team by surprise.
                Credentials::change(home, |stored| {
                    stored.tenants.retain(|other, _| !all && Some(other) != key.as_ref());
                    stored.default.take_if(|default| !stored.tenants.contains_key(default));
                })?;
            }
        }
        stored = Credentials::read(home)?;
        let (lines, rows): (Vec<String>, Vec<Value>) = (stored.tenants.iter())
            .map(|(key, tenant)| {
                let is_default = stored.default.as_ref() == Some(key);
                let line = format!("{} {}  {}", if is_default { "*" } else { " " }, tenant.org, tenant.server);
                (line, json!({"org": tenant.org, "server": tenant.server, "default": is_default}))
            })
            .unzip();
        self.format.report(&rows, &if lines.is_empty() { NONE_STORED.to_owned() } else { lines.join("\n") })
    }
}
