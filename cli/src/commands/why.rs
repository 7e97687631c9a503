//! `why`: where a node came from, and what has come of it.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use spor_engine::history::summary;
use spor_engine::ports::iso;
use spor_engine::text::{counted, one_line};
use spor_engine::why::{self, Provenance, call_line};
use spor_engine::{Check, lookup, reports};
use spor_journal::Event;

use super::{Format, log};
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
pub struct Why {
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Why {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, id) = (&context.engine, self.id.as_str());
        engine.take_inbox()?;
        let Some(found) = engine.read_log(Check::AllFiles, |graph, log| why::trace(graph, log, id))? else {
            return Ok(engine.read(Check::Nodes(&[]), |graph| lookup::require(graph, id).map(drop))?);
        };
        if self.format.json {
            return Ok(output::json(&to_json(&found))?);
        }
        say!("{}", one_line(&format!("{id} — {} ({})", found.node.title(), found.node.kind()), 300));
        let mut rows = Vec::new();
        for (name, lines) in sections(&found) {
            let names = [name].into_iter().chain(std::iter::repeat(""));
            rows.extend(names.zip(lines).map(|(name, line)| [name.to_owned(), line]));
        }
        Ok(output::table(&rows)?)
    }
}

fn sections(found: &Provenance) -> [(&'static str, Vec<String>); 9] {
    let dated = |event: &Event| format!("{}  {}", output::when(event.envelope.time), summary(event));
    let signed = |event: &Event| format!("{} by {} [{}]", dated(event), event.envelope.actor, event.id.short());
    let mut revisions = found.revisions.iter().map(|revision| signed(&revision.event));
    let session = found.session().map(|session| {
        let host = found.asked.as_ref().and_then(|asked| asked.host.as_deref());
        [Some(session), host, found.transcript.as_deref()].into_iter().flatten().join(", ")
    });
    let corrections = found.corrections.iter().map(|(effect, correction)| {
        let lapsed = if correction.standing.is_live() { "" } else { " (no longer in force)" };
        format!("{} {effect} it{lapsed}: {}", correction.id(), one_line(correction.summary(), 200))
    });
    let commits = [("code", code_commits(found)), ("graph", graph_commits(found))];
    let commits = commits.iter().filter(|(_, commits)| !commits.is_empty());
    let served = match found.served.times {
        0 => "never".to_owned(),
        times => format!("{} to agents, last on {}", counted(times, "time"), output::when(found.served.last_at)),
    };
    [
        ("origin", found.origin.iter().map(dated).chain(revisions.next()).collect()),
        ("session", Vec::from_iter(session)),
        ("capture", found.capture.iter().map(|capture| one_line(&capture.body, 400)).collect()),
        ("model", found.calls.iter().map(call_line).collect()),
        ("changes", revisions.collect()),
        ("replaced by", Vec::from_iter(found.superseded_by.clone())),
        ("corrections", corrections.collect()),
        (
            "commits",
            commits.map(|(of, ids)| format!("{of}: {}", ids.iter().map(|id| shortened(id)).join(", "))).collect(),
        ),
        ("served", vec![served]),
    ]
}

/// A code commit may have its repo before it, as in `shop@1a2b3c4`.
fn shortened(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(commit.rfind('@').map_or(0, |at| at + 1) + 7)]
}

fn code_commits(found: &Provenance) -> Vec<&String> {
    found.node.list("commits").iter().chain(found.node.list("inferred_commits")).collect()
}

fn graph_commits(found: &Provenance) -> Vec<&String> {
    found.revisions.iter().filter_map(|revision| revision.commit.as_ref()).unique().collect()
}

fn to_json(found: &Provenance) -> Value {
    let corrections = found.corrections.iter().map(|(effect, correction)| {
        json!({"id": correction.id(), "effect": effect, "summary": correction.summary(), "live": correction.standing.is_live()})
    });
    let first = found.revisions.first();
    let origin = found.origin.iter().chain(first.map(|first| &first.event));
    json!({
        "id": found.node.id(), "via": first.map(|first| first.via.name()),
        "origin": origin.map(log::to_json).collect::<Value>(),
        "session": found.session(), "host": found.asked.as_ref().map(|asked| &asked.host), "transcript": found.transcript,
        "capture": found.capture.as_ref().map(|capture| json!({"id": capture.id(), "text": capture.body})),
        "calls": found.calls, "cost_usd": found.calls.iter().filter_map(|call| call.cost_usd).reduce(|sum, usd| sum + usd),
        "revisions": found.revisions.iter().map(reports::entry).collect::<Value>(),
        "superseded_by": found.superseded_by, "corrections": corrections.collect::<Value>(),
        "commits": code_commits(found), "graph_commits": graph_commits(found),
        "served": found.served.times, "last_served": (found.served.times > 0).then(|| iso(found.served.last_at)),
    })
}
