//! `history` and `changes`.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use spor_engine::history::{self, Revision, Since};
use spor_engine::ports::iso;
use spor_engine::text::{counted, one_line};
use spor_engine::{Check, lookup};
use spor_projections::git::name_and_email;
use spor_projections::graph::Change;
use spor_projections::node::Node;

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, project_token};
use crate::{output, say};

#[derive(clap::Args)]
pub struct History {
    id: String,
    /// One revision, by its event or its git commit; shows its diff
    revision: Option<String>,
    /// 0 for all
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// Print the whole file at that revision
    #[arg(long, requires = "revision")]
    content: bool,
    /// Leave out the diffs
    #[arg(long, conflicts_with = "revision")]
    no_diff: bool,
    #[command(flatten)]
    format: Format,
}

impl History {
    pub fn run(self, context: &Context) -> Result<()> {
        let id = self.id.as_str();
        let found = context.engine.read_log(Check::Nodes(&[id]), |graph, log| history::revisions(graph, log, id))?;
        let Some(revisions) = found else {
            return Ok(context.engine.read(Check::Nodes(&[]), |graph| lookup::require(graph, id).map(drop))?);
        };
        if let Some(digits) = &self.revision {
            return self.show_one(&revisions, &digits.to_lowercase());
        }
        let shown = (0..revisions.len()).rev().take(limit(self.limit));
        let shown = shown.map(|place| (&revisions[place], (!self.no_diff).then(|| patch(&revisions, place))));
        if self.format.json {
            let head = revisions.last().map(|last| last.event.id.to_string());
            let with_patch = |(revision, patch): (&Revision, Option<String>)| {
                let mut json = entry(revision);
                json["patch"] = json!(patch);
                json
            };
            let history: Vec<Value> = shown.map(with_patch).collect();
            return Ok(output::json(&json!({"id": id, "head": head, "count": history.len(), "history": history}))?);
        }
        say!("{id} — {}", counted(revisions.len(), "revision"));
        for (revision, patch) in shown {
            print_entry(revision)?;
            // The first two lines only name the two sides.
            let lines = patch.iter().flat_map(|patch| patch.lines().skip(2));
            output::text(&lines.map(|line| format!("      {line}\n")).collect::<String>())?;
        }
        Ok(())
    }

    fn show_one(&self, revisions: &[Revision], digits: &str) -> Result<()> {
        let named = |revision: &Revision| {
            revision.commit.iter().chain([&revision.event.id.to_string()]).any(|name| name.starts_with(digits))
        };
        let Some(place) = revisions.iter().rposition(named).filter(|_| digits.len() >= 4) else {
            bail!("{} has no revision '{digits}'; `spor history {0}` lists them", self.id);
        };
        let revision = &revisions[place];
        let patch = patch(revisions, place);
        if self.format.json {
            let mut json = entry(revision);
            for (key, value) in [
                ("id", json!(self.id)),
                ("change", json!(letter(revision.change))),
                ("patch", json!(patch)),
                ("content", json!(revision.text)),
            ] {
                json[key] = value;
            }
            return Ok(output::json(&json)?);
        }
        if self.content {
            return Ok(output::file(revision.text.as_deref().unwrap_or_default())?);
        }
        print_entry(revision)?;
        Ok(output::text(&patch)?)
    }
}

fn patch(revisions: &[Revision], place: usize) -> String {
    let before = revisions[..place].last().and_then(|before| before.text.as_deref()).unwrap_or_default();
    diffy::create_patch(before, revisions[place].text.as_deref().unwrap_or_default()).to_string()
}

fn print_entry(revision: &Revision) -> Result<()> {
    let envelope = &revision.event.envelope;
    say!(
        "  {}  {}  {}  ({})",
        revision.event.id.short(),
        output::when(envelope.time),
        envelope.actor,
        revision.via.name()
    );
    say!("    {}", revision.message);
    if let Some(cause) = &revision.cause {
        say!("    cause: {}  {}", cause.id.short(), history::summary(cause));
    }
    Ok(())
}

pub(super) fn entry(revision: &Revision) -> Value {
    let (event, actor) = (&revision.event, &revision.event.envelope.actor);
    let (name, email) = name_and_email(actor);
    json!({
        "sha": event.id.to_string(), "short": event.id.short(), "actor": actor, "actor_name": name, "actor_email": email,
        "date": iso(event.envelope.time), "message": revision.message, "internal": revision.via == spor_projections::event::Via::Upkeep,
        "person": null, "person_name": null, "commit": revision.commit, "via": revision.via.name(),
        "cause": event.envelope.cause.map(|cause| cause.to_string()),
        "cause_summary": revision.cause.as_ref().map(history::summary),
    })
}

fn letter(change: Change) -> &'static str {
    match change {
        Change::Added => "A",
        Change::Modified => "M",
        Change::Removed => "D",
    }
}

#[derive(clap::Args)]
pub struct Changes {
    /// A date, a time, "3 days ago", an event, or a commit of the graph
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// 0 for all
    #[arg(long, default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    format: Format,
}

impl Changes {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, project) = (&context.engine, self.project.as_deref().map(project_token));
        let found = engine.read_log(Check::AllFiles, |graph, log| {
            let since = self.since.as_deref().map(|text| Since::parse(engine, graph, log, text)).transpose()?;
            Ok((log.head()?, history::changes(graph, log, since, project.as_deref(), limit(self.limit))?))
        })?;
        let (head, changes) = found.unwrap_or_default();
        let nodes = changes
            .iter()
            .map(|change| change.text.as_deref().and_then(|text| Node::parse(text).ok()).unwrap_or_default());
        let changes: Vec<(&Revision, Node)> = changes.iter().zip(nodes).collect();
        if self.format.json {
            let rows = changes.iter().map(|(change, node)| {
                json!({
                    "id": change.id, "change": letter(change.change), "commit": change.commit, "event": change.event.id.to_string(),
                    "date": iso(change.event.envelope.time), "committed_by": change.event.envelope.actor, "type": node.kind(),
                    "title": node.title(), "authored_via": node.text("authored_via"), "author": node.text("author"),
                    "authored_by_agent": node.text("authored_by_agent"), "session": node.text("session"),
                })
            });
            return Ok(output::json(&json!({
                "changes": rows.collect::<Value>(), "count": changes.len(), "head": head.map(|head| head.id.to_string()),
                "since": self.since, "project": project, "node_ids": changes.iter().map(|(change, _)| &change.id).collect::<Vec<_>>(),
                "generated_at": iso(engine.clock.now()),
            }))?);
        }
        say!("recent changes ({})", counted(changes.len(), "node"));
        for (change, node) in changes {
            let did = format!("{:?}", change.change).to_lowercase();
            say!("  {}  {did:8}  {}", output::when(change.event.envelope.time), change.id);
            say!(
                "      {}  [{}, {}]",
                one_line(node.title(), 160),
                node.kind(),
                if node.is_machine_written() { "machine" } else { "human" }
            );
        }
        Ok(())
    }
}
