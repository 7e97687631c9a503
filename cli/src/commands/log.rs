//! `log` and `show`: the journal itself.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use spor_engine::history::{self, Since, summary};
use spor_engine::ports::iso;
use spor_engine::text::unknown;
use spor_engine::{Check, moment, refuse};
use spor_journal::Event;
use spor_projections::event::{Fact, GRAPH, LEDGER, LOCAL};

use super::{Format, backup};
use crate::arguments::limit;
use crate::context::Context;
use crate::{output, say};

const FILTERS: [&str; 6] = ["stream", "kind", "node", "since", "until", "limit"];

#[derive(clap::Args)]
pub struct Log {
    /// Only this stream
    #[arg(long, value_parser = [GRAPH, LEDGER, LOCAL])]
    stream: Option<String>,
    /// Only this kind of event, or this family of kinds, such as `node`
    #[arg(long)]
    kind: Option<String>,
    /// Only changes to this node
    #[arg(long, value_name = "ID")]
    node: Option<String>,
    /// A date, a time, "3 days ago", an event, or a commit of the graph
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// A date or a time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// The latest this many; 0 for all [default: 50, or all with --json]
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Write the whole journal to a backup file, or to stdout with `-`
    #[arg(long, value_name = "FILE", conflicts_with_all = FILTERS)]
    export: Option<PathBuf>,
    /// Add the events of a backup that this home lacks; `-` reads stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = FILTERS, conflicts_with = "export")]
    import: Option<PathBuf>,
    /// Print JSON, one event a line
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn run(self, context: &Context) -> Result<()> {
        match (&self.export, &self.import) {
            (Some(file), _) => return backup::export(context, file, Format { json: self.json }),
            (_, Some(file)) => return backup::import(context, file, Format { json: self.json }),
            _ => {}
        }
        let engine = &context.engine;
        engine.take_inbox()?;
        let most = limit(self.limit.unwrap_or(if self.json { 0 } else { 50 }));
        let lines = engine.read_log(Check::AllFiles, |graph, log| {
            let since = self.since.as_deref().map(|text| Since::parse(engine, graph, log, text)).transpose()?;
            let until = self.until.as_deref().map(|text| moment::end_of(text, engine.clock.now())).transpose()?;
            let events: Box<dyn Iterator<Item = _>> = match &self.node {
                Some(id) => {
                    Box::new(history::revisions(graph, log, id)?.into_iter().rev().map(|revision| Ok(revision.event)))
                }
                None => Box::new(log.after(Since::position(since))?.rev()),
            };
            let mut lines = Vec::new();
            for event in events {
                let event = event?;
                let envelope = &event.envelope;
                if event.position > Since::position(since)
                    && Since::admits(since, &event)
                    && until.is_none_or(|until| envelope.time <= until)
                    && self.stream.as_ref().is_none_or(|stream| envelope.stream == *stream)
                    && self.admits_kind(&envelope.kind)
                {
                    lines.push(if self.json { to_json(&event).to_string() } else { line(&event) });
                }
                if lines.len() == most {
                    break;
                }
            }
            if let Some(kind) = self
                .kind
                .as_ref()
                .filter(|_| lines.is_empty() && !Fact::KINDS.iter().any(|kind| self.admits_kind(kind)))
            {
                refuse!("{}", unknown("kind", kind, Fact::KINDS));
            }
            Ok(lines)
        })?;
        let text: String = lines.into_iter().flatten().rev().map(|line| line + "\n").collect();
        Ok(if self.json { output::file(&text) } else { output::text(&text) }?)
    }

    fn admits_kind(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|wanted| kind == wanted || kind.split('.').next() == Some(wanted))
    }
}

fn line(event: &Event) -> String {
    format!(
        "{}  {}  {:17}  {}",
        event.id.short(),
        output::when(event.envelope.time),
        event.envelope.kind,
        summary(event)
    )
}

pub(super) fn to_json(event: &Event) -> Value {
    let envelope = &event.envelope;
    json!({
        "id": event.id.to_string(), "kind": envelope.kind, "stream": envelope.stream, "time": iso(envelope.time),
        "position": event.position, "actor": envelope.actor, "cause": envelope.cause.map(|cause| cause.to_string()),
        "node": Fact::of(event).as_ref().and_then(Fact::node).map(|(id, _)| id), "summary": summary(event),
    })
}

#[derive(clap::Args)]
pub struct Show {
    /// The event's id, or its first few digits
    event: String,
    #[command(flatten)]
    format: Format,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<()> {
        let event = context.engine.read_log(Check::Nodes(&[]), |_, log| history::find_event(log, self.event.trim()))?;
        let event = event.context("the journal is empty; `spor add` writes the first event")?;
        let envelope = &event.envelope;
        let mut json = to_json(&event);
        json["version"] = json!(envelope.version);
        json["sequence"] = json!(envelope.sequence);
        json["previous"] = json!(envelope.previous.map(|previous| previous.to_string()));
        json["replica"] = json!(hex::encode(envelope.replica));
        json["body_hash"] = json!(hex::encode(envelope.body_hash));
        let mut body = json!(Fact::of(&event));
        if self.format.json {
            json["body"] = body;
            return Ok(output::json(&json)?);
        }
        let text = body.as_object_mut().and_then(|body| body.shift_remove("text"));
        let fields =
            [&json, &body].into_iter().filter_map(Value::as_object).flatten().filter(|(_, value)| !value.is_null());
        let fields = itertools::Itertools::unique_by(fields, |(key, _)| *key);
        output::table(
            &fields
                .map(|(key, value)| {
                    [format!("{key}:"), value.as_str().map_or_else(|| value.to_string(), str::to_owned)]
                })
                .collect::<Vec<_>>(),
        )?;
        if let Some(Value::String(text)) = text {
            say!("\n{}", text.trim_end());
        }
        Ok(())
    }
}
