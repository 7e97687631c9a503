//! `claim`, `renew`, `extend` and `release`.

use anyhow::Result;
use spor_engine::Check;
use spor_engine::leases::{Action, Holder, Outcome, parse_duration};
use spor_engine::queue::Filter;

use super::Format;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
struct Caller {
    /// A name that tells this agent from your others [default: $SPOR_SESSION_ID]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Caller {
    fn holder(&self, context: &Context) -> Holder {
        self.session.as_deref().map_or_else(|| context.holder(), |session| Holder::of(Some(session)))
    }

    fn act(&self, context: &Context, id: &str, action: Action) -> Result<()> {
        self.report(&context.engine.lease(id, &self.holder(context), action)?)
    }

    fn report(&self, done: &Outcome) -> Result<()> {
        let Outcome { status, id, .. } = done;
        let line = match &done.lease {
            Some(lease) => {
                let capped = if done.capped { ", the longest that a claim can run" } else { "" };
                format!("{status} {id} until {}{capped}", output::when(lease.expires))
            }
            None if *status == "skipped" => format!("{id} was not claimed"),
            None => format!("{status} {id}"),
        };
        self.format.report(&done.to_json(), &line)
    }
}

#[derive(clap::Args)]
pub struct Claim {
    #[arg(required_unless_present = "from_queue")]
    id: Option<String>,
    /// Claim the best item of the queue that is free
    #[arg(long, visible_alias = "next", conflicts_with_all = ["id", "force"])]
    from_queue: bool,
    /// Whose queue [default: this repo's]
    #[arg(long, value_name = "SLUG", conflicts_with = "id")]
    project: Option<String>,
    /// Take it from whoever holds it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    caller: Caller,
}

impl Claim {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(id) = &self.id {
            return self.caller.act(context, id, Action::Claim { force: self.force });
        }
        let here =
            context.engine.read(Check::Nodes(&[]), |graph| Ok(context.queue_filter(graph, self.project.as_deref())))?;
        self.caller.report(
            &context.engine.claim_next(Check::AllFiles, &Filter { holder: self.caller.holder(context), ..here })?,
        )
    }
}

#[derive(clap::Args)]
pub struct Renew {
    id: String,
    #[command(flatten)]
    caller: Caller,
}

impl Renew {
    pub fn run(self, context: &Context) -> Result<()> {
        self.caller.act(context, &self.id, Action::Renew)
    }
}

#[derive(clap::Args)]
pub struct Extend {
    id: String,
    /// From now: 30s, 45m, 2h, 1d, or milliseconds
    duration: String,
    #[command(flatten)]
    caller: Caller,
}

impl Extend {
    pub fn run(self, context: &Context) -> Result<()> {
        self.caller.act(context, &self.id, Action::Extend { ms: parse_duration(&self.duration)? })
    }
}

#[derive(clap::Args)]
pub struct Release {
    id: String,
    /// Even if another session holds it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    caller: Caller,
}

impl Release {
    pub fn run(self, context: &Context) -> Result<()> {
        self.caller.act(context, &self.id, Action::Release { force: self.force })
    }
}
