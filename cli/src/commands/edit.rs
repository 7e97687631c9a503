//! `edit`, `edge`, `set-status`, `priority`, `ready` and `rm`: changes to a node that is there.

use std::io::IsTerminal;

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use spor_engine::write::{Batch, IfExists};
use spor_engine::{Check, lookup};
use spor_projections::event::Via;
use spor_projections::node::{self, Edit as Change, Node, Value, is_list_key, revision_of};

use super::Format;
use crate::arguments::key_and_value;
use crate::context::Context;
use crate::output;

const DOOR: &str = "cli";

fn change<T>(
    context: &Context,
    about: &[&str],
    decide: impl Fn(&mut Batch<'_>) -> spor_engine::Result<T>,
) -> Result<T> {
    Ok(context.engine.write(Check::Nodes(about), Via::Command, decide)?)
}

#[derive(clap::Args)]
pub struct Edit {
    id: String,
    /// Replace the title
    #[arg(long)]
    title: Option<String>,
    /// Replace the summary
    #[arg(long)]
    summary: Option<String>,
    /// Replace the body
    #[arg(long)]
    body: Option<String>,
    /// Set any field; a list takes commas (repeats)
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// Remove a field (repeats)
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Refuse unless the node is still at this revision
    #[arg(long)]
    revision: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Edit {
    pub fn run(self, context: &Context) -> Result<()> {
        let id = self.id.as_str();
        let named = [("title", &self.title), ("summary", &self.summary)];
        let mut edits: Vec<Change> =
            named.into_iter().filter_map(|(key, text)| Some(Change::set(key, text.as_ref()?.trim()))).collect();
        edits.extend(self.set.iter().map(|(key, text)| {
            Change::set(key, if is_list_key(key) { Value::List(node::list_items(text)) } else { text.into() })
        }));
        edits.extend(self.unset.iter().map(|key| Change::unset(key)));
        edits.extend(self.body.clone().map(Change::Body));

        let changed = if edits.is_empty() {
            edit_by_hand(context, id)?
        } else {
            change(context, &[id], |batch| {
                self.revision.as_ref().map_or(Ok(()), |revision| batch.expect_revision(id, revision))?;
                batch.edit(id, edits.clone())
            })?
        };
        self.format.report(
            &json!({"id": id, "changed": changed}),
            &format!("{} {id}", if changed { "edited" } else { "no change to" }),
        )
    }
}

/// The editor works on a copy, so that no lock is held while it is open and the result is checked like any write.
fn edit_by_hand(context: &Context, id: &str) -> Result<bool> {
    let before = context
        .engine
        .read(Check::Nodes(&[id]), |graph| Ok(graph.text(lookup::require(graph, id)?.id())?.unwrap_or_default()))?;
    let chosen = context.env.get("VISUAL").or(context.env.get("EDITOR"));
    let Some(editor) = chosen.or(std::io::stdin().is_terminal().then_some("vi")) else {
        bail!("nothing to change; give --title, --summary, --body, --set or --unset, or set $EDITOR");
    };
    let mut copy = tempfile::Builder::new().prefix("spor-").suffix(".md").tempfile()?.into_temp_path();
    fs_err::write(&copy, &before)?;
    let status =
        std::process::Command::new("/bin/sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&copy).status()?;
    if !status.success() {
        bail!("the editor failed ({status}), so {id} is unchanged");
    }
    let store = || -> Result<bool> {
        let after = fs_err::read_to_string(&copy)?;
        if Node::parse(&after)?.id() != id {
            bail!("an edit cannot change the id; use `spor supersede`");
        }
        let revision = revision_of(&before);
        change(context, &[id], |batch| batch.put_node(&after, IfExists::Update, Some(&revision)))
            .map(|_| after != before)
    };
    let stored = store();
    copy.disable_cleanup(stored.is_err());
    stored.with_context(|| format!("not saved (your text is kept in {})", copy.display()))
}

#[derive(clap::Args)]
pub struct Edge {
    id: String,
    /// blocks, supersedes, relates-to, …, or an inverse such as blocked-by
    #[arg(value_name = "TYPE")]
    kind: String,
    to: String,
    /// An attribute of the edge (repeats)
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    attr: Vec<(String, String)>,
    /// Remove the edge
    #[arg(long, conflicts_with = "attr")]
    remove: bool,
    #[command(flatten)]
    format: Format,
}

impl Edge {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { id, kind, to, attr, remove, format } = &self;
        let done = change(context, &[id, to], |batch| {
            if *remove { batch.remove_edge(id, kind, to) } else { batch.add_edge(id, kind, to, attr) }
        })?;
        let did = match (remove, done.changed) {
            (true, _) => "removed",
            (false, true) => "added",
            (false, false) => "already present",
        };
        let stored = if done.edge.from != *id && !remove { format!(" (stored on {to})") } else { String::new() };
        format.report(
            &json!({"edge": done.edge, "changed": done.changed}),
            &format!("edge {did}: {id} -[{kind}]-> {to}{stored}"),
        )
    }
}

#[derive(clap::Args)]
pub struct SetStatus {
    id: String,
    /// One of those that `spor schema <type>` lists
    status: String,
    #[command(flatten)]
    format: Format,
}

impl SetStatus {
    pub fn run(self, context: &Context) -> Result<()> {
        let id = self.id.as_str();
        let status = change(context, &[id], |batch| batch.set_status(id, &self.status))?;
        self.format.report(&json!({"id": id, "status": status}), &format!("status set: {id} -> {status}"))
    }
}

#[derive(clap::Args)]
pub struct Priority {
    id: String,
    /// p1, p2, p3 or clear
    priority: String,
    #[command(flatten)]
    format: Format,
}

impl Priority {
    pub fn run(self, context: &Context) -> Result<()> {
        let id = self.id.as_str();
        let priority = change(context, &[id], |batch| batch.set_priority(id, &self.priority, DOOR))?;
        let line = priority
            .as_ref()
            .map_or(format!("priority cleared: {id}"), |priority| format!("priority set: {id} -> {priority}"));
        self.format.report(&json!({"id": id, "priority": priority}), &line)
    }
}

#[derive(clap::Args)]
pub struct Ready {
    id: String,
    /// Take the mark away again
    #[arg(long)]
    needs_input: bool,
    #[command(flatten)]
    format: Format,
}

impl Ready {
    pub fn run(self, context: &Context) -> Result<()> {
        let (id, readiness) = (self.id.as_str(), (!self.needs_input).then_some("agent"));
        change(context, &[id], |batch| batch.set_signed(id, "readiness", readiness, DOOR))?;
        let line = readiness
            .map_or(format!("readiness cleared: {id}"), |readiness| format!("readiness set: {id} -> {readiness}"));
        self.format.report(&json!({"id": id, "readiness": readiness}), &line)
    }
}

#[derive(clap::Args)]
pub struct Remove {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Remove {
    pub fn run(self, context: &Context) -> Result<()> {
        let ids: Vec<&str> = itertools::Itertools::unique(self.ids.iter().map(String::as_str)).collect();
        let dangling = change(context, &ids, |batch| {
            ids.iter().try_for_each(|id| batch.remove(id))?;
            let graph = batch.graph()?;
            let links = ids.iter().map(|id| Ok(graph.links(id)?)).collect::<spor_engine::Result<Vec<_>>>()?;
            Ok(links.into_iter().flatten().map(|link| link.other).collect::<Vec<_>>())
        })?;
        if !dangling.is_empty() {
            output::note(&format!("note: edges in {} now point at nothing", dangling.join(", ")));
        }
        self.format.report(&json!({"removed": ids}), &format!("removed {}", ids.join(", ")))
    }
}
