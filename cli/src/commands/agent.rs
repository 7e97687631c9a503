//! `agent`: identities that write to a team's graph on your behalf.

use anyhow::{Result, bail};
use serde_json::json;
use spor_engine::text::one_line;
use spor_engine::write::is_id;

use super::Format;
use super::tokens::{self, Terms, field};
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
pub struct Agent {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make an agent that acts for you
    Create {
        /// What to call it, such as ci
        label: String,
        /// [default: agent-<label>]
        #[arg(long)]
        id: Option<String>,
        /// A public key to record on its node
        #[arg(long)]
        pubkey: Option<String>,
    },
    /// Show your agents (the default)
    List {
        /// Everyone's, for an admin
        #[arg(long)]
        all: bool,
    },
    /// Make a token for one of your agents, or list or revoke its tokens
    Token {
        /// The agent's id
        id: String,
        #[command(flatten)]
        terms: Terms,
        #[command(subcommand)]
        action: Option<TokenAction>,
    },
}

#[derive(clap::Subcommand)]
enum TokenAction {
    /// Show its tokens
    List,
    /// End one of them now
    Revoke {
        /// The start of its hash
        prefix: String,
    },
}

impl Agent {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, format) = (context.client()?, self.format);
        match self.action.unwrap_or(Action::List { all: false }) {
            Action::Create { label, id, pubkey } => {
                let made = client.post("/v1/agents", &json!({"label": label, "id": id, "pubkey": pubkey}))?;
                context.engine.refresh()?;
                format
                    .report(&made, &format!("created {0}; `spor agent token {0}` makes its token", field(&made, "id")))
            }
            Action::List { all } => {
                let listed = client.get(&format!("/v1/agents?all={all}"))?;
                if format.json {
                    return Ok(output::json(&listed)?);
                }
                if listed["count"] == 0 {
                    say!("no agents; `spor agent create <label>` makes one");
                }
                let agents = listed["agents"].as_array().into_iter().flatten();
                let rows = agents.map(|agent| ["id", "status", "owner", "label"].map(|key| field(agent, key)));
                Ok(output::table(&rows.collect::<Vec<_>>())?)
            }
            Action::Token { id, .. } if !is_id(&id) => {
                bail!("'{}' is not an agent's id; `spor agent list` shows them", one_line(&id, 80))
            }
            Action::Token { id, terms, action: None } => {
                let mut terms = json!(terms);
                terms["standing"] = true.into();
                tokens::show_new(context, &client.post(&format!("/v1/agents/{id}/token"), &terms)?, format)
            }
            Action::Token { id, action: Some(action), .. } => {
                let path = format!("/v1/agents/{id}/tokens");
                match action {
                    TokenAction::List => tokens::list(context, &path, format),
                    TokenAction::Revoke { prefix } => tokens::revoke(context, &path, &prefix, format),
                }
            }
        }
    }
}
