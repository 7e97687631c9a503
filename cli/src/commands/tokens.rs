//! `invite`, `token` and `admin token`: who can reach a team's server.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use spor_engine::text::one_line;

use super::Format;
use crate::context::Context;
use crate::{output, say};

const OWN: &str = "/v1/me/tokens";
const EVERYONES: &str = "/v1/admin/tokens";

#[derive(clap::Args, serde::Serialize)]
pub struct Terms {
    /// Days such as 30d, or a date; a year at most [default: a year]
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// What it is for, to know it by in a list
    #[arg(long)]
    label: Option<String>,
}

#[derive(clap::Args, serde::Serialize)]
pub struct Invite {
    /// The id of someone who is in the graph already
    #[arg(long, value_name = "ID", conflicts_with_all = ["name", "email", "id"])]
    person: Option<String>,
    /// The new member's name
    #[arg(long)]
    name: Option<String>,
    /// Their e-mail address
    #[arg(long)]
    email: Option<String>,
    /// The id of their node [default: person-<a hash of the address>]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    terms: Terms,
    #[command(flatten)]
    #[serde(skip)]
    format: Format,
}

impl Invite {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.person.is_none() && self.email.is_none() {
            bail!("say whom to invite: --name and --email for someone new, or --person for someone in the graph");
        }
        let made = context.client()?.post(EVERYONES, &json!(self))?;
        context.engine.refresh()?;
        show_new(context, &made, self.format)
    }
}

#[derive(clap::Args)]
pub struct Token {
    #[command(subcommand)]
    action: Option<Action>,
    /// Everyone's tokens, for an admin
    #[arg(long, global = true)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make another token for yourself
    Create(Terms),
    /// Show the tokens, each by the start of its hash (the default)
    List,
    /// End a token now
    Revoke {
        /// The start of its hash, from `spor token list`
        prefix: String,
    },
}

impl Token {
    pub fn run(self, context: &Context) -> Result<()> {
        let (path, format) = (if self.all { EVERYONES } else { OWN }, self.format);
        match self.action.unwrap_or(Action::List) {
            Action::Create(terms) => show_new(context, &context.client()?.post(OWN, &json!(terms))?, format),
            Action::List => list(context, path, format),
            Action::Revoke { prefix } => revoke(context, path, &prefix, format),
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Admin {
    /// The same as `spor token --all`
    Token(Token),
}

impl Admin {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::Token(token) = self;
        Token { all: true, ..token }.run(context)
    }
}

pub fn field(row: &Value, key: &str) -> String {
    one_line(row[key].as_str().unwrap_or_default(), 120)
}

/// Only the token goes to stdout, so that a script can take it.
pub fn show_new(context: &Context, made: &Value, format: Format) -> Result<()> {
    format.report(made, &field(made, "token"))?;
    if !format.json {
        let holder = field(made, if made["agent"].is_string() { "agent" } else { "name" });
        output::note(&format!(
            "That token is for {holder}, until {:.10}, and is shown once. It is used with `spor join {} <token>`.",
            field(made, "expires"),
            context.graph_name()
        ));
    }
    Ok(())
}

pub fn list(context: &Context, path: &str, format: Format) -> Result<()> {
    let listed = context.client()?.get(path)?;
    if format.json {
        return Ok(output::json(&listed)?);
    }
    let rows = listed["tokens"].as_array().into_iter().flatten().map(|token| {
        let until =
            format!("{} {:.10}", if token["expired"] == true { "expired" } else { "until" }, field(token, "expires"));
        [field(token, "hash_prefix"), field(token, "email"), field(token, "agent"), until, field(token, "label")]
    });
    if listed["count"] == 0 {
        say!("no tokens");
    }
    Ok(output::table(&rows.collect::<Vec<_>>())?)
}

pub fn revoke(context: &Context, path: &str, prefix: &str, format: Format) -> Result<()> {
    // A token typed here by mistake must not end up in an address, which proxies log.
    let prefix = prefix.trim();
    if prefix.is_empty() || !prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        bail!("a token is named by the hex digits that `spor token list` shows for it");
    }
    let revoked = context.client()?.delete(&format!("{path}/{prefix}"))?;
    format.report(&revoked, &format!("revoked {}", field(&revoked, "hash_prefix")))
}
