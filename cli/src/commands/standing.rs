//! What `status` and `doctor` say of a team's server.

use serde::Serialize;
use spor_engine::Check;
use spor_engine::ports::{iso, wall_clock};
use spor_engine::team::{Effort, Fault};
use spor_engine::text::counted;

use super::team::identity;
use crate::context::Context;

/// How a replica stands with its server.
#[derive(Serialize)]
pub struct Standing {
    server: String,
    /// `OK`, `OFFLINE` or `AUTH FAILED`.
    health: &'static str,
    /// `valid`, `REJECTED`, `MISSING`, or `present` if the server could not be asked.
    token: &'static str,
    identity: Option<String>,
    pub problem: Option<String>,
    pub outbox: usize,
    outbox_since: Option<String>,
    pub dead_letters: usize,
    synced_at: Option<String>,
    #[serde(skip)]
    age_seconds: Option<i64>,
}

impl Standing {
    /// Asks the server, and syncs if it answers. `None` outside a team.
    pub fn of(context: &Context) -> Option<Self> {
        let (server, engine) = (context.site.workspace.team.as_ref()?.server.clone(), &context.engine);
        let asked = context.client().map(|client| client.identity());
        let (health, token, problem) = match &asked {
            Ok(Ok(_)) => ("OK", "valid", engine.sync(Effort::Brief).err().map(|error| error.to_string())),
            Ok(Err(fault @ Fault::Unauthorised(_))) => ("AUTH FAILED", "REJECTED", Some(format!("{server} {fault}"))),
            Ok(Err(fault)) => ("OFFLINE", "present", Some(format!("{server} {fault}"))),
            Err(error) => ("AUTH FAILED", "MISSING", Some(error.to_string())),
        };
        let waiting = engine.read(Check::Nodes(&[]), |graph| {
            let (tables, outbox) = (graph.tables(), graph.tables().outbox()?);
            let oldest = outbox.first().map(|oldest| tables.proposal_at(*oldest)).transpose()?.unwrap_or_default();
            Ok((outbox.len(), oldest.first().map(|event| iso(event.envelope.time)), tables.dead_letters()?.len()))
        });
        let problem = problem.or(waiting.as_ref().err().map(ToString::to_string));
        let (outbox, outbox_since, dead_letters) = waiting.unwrap_or_default();
        let synced_at = engine.home.contact().synced_at;
        let identity = asked.ok().and_then(Result::ok).map(|me| identity(&me)).or(engine.member().map(|it| it.actor()));
        let age_seconds = synced_at.map(|at| (wall_clock() - at).max(0) / 1000);
        let synced_at = synced_at.map(iso);
        Some(Self {
            server,
            health,
            token,
            identity,
            problem,
            outbox,
            outbox_since,
            dead_letters,
            synced_at,
            age_seconds,
        })
    }

    pub fn lines(&self) -> [(&'static str, String); 7] {
        let since = self.outbox_since.as_ref().map(|since| format!(", the oldest from {since}")).unwrap_or_default();
        let age = |seconds: i64| match seconds {
            ..120 => format!("{seconds} s"),
            120..7200 => format!("{} min", seconds / 60),
            _ => format!("{} h", seconds / 3600),
        };
        [
            ("server", self.server.clone()),
            ("health", self.health.to_owned()),
            ("token", self.token.to_owned()),
            ("identity", self.identity.clone().unwrap_or_else(|| "unknown".to_owned())),
            ("outbox", format!("{} queued{since}", counted(self.outbox, "change"))),
            ("refused", counted(self.dead_letters, "dead letter")),
            ("synced", self.age_seconds.map_or("never".to_owned(), |seconds| format!("{} ago", age(seconds)))),
        ]
    }
}
