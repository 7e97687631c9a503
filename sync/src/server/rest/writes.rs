//! Writing whole nodes, and changing one field or edge.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::redact::redact;
use spor_engine::replies::given;
use spor_engine::text::one_line;
use spor_engine::write::{Batch, Correction, IfExists};
use spor_engine::{Check, Denial, Engine, Error, Result, deny, refuse};
use spor_projections::event::Via;
use spor_projections::node::Node;

use super::{Created, Reply, claims, created, nodes, slug};
use crate::server::{ApiError, Caller, Hub};

const MOST_NODES: usize = 100;
const DOOR: &str = "rest";

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route("/v1/nodes", post(put_nodes))
        .route("/v1/nodes/{id}/edges", post(add_edge).delete(remove_edge))
        .route("/v1/nodes/{id}/status", post(set_status))
        .route("/v1/nodes/{id}/priority", post(set_priority))
        .route("/v1/nodes/{id}/readiness", post(set_readiness))
        .route("/v1/nodes/{id}/commits", post(link_commit))
        .route("/v1/corrections", post(correct))
}

#[derive(Deserialize)]
struct Nodes {
    nodes: Vec<Entry>,
    #[serde(default)]
    if_exists: IfExists,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a node's text, or {node, if_exists: error|skip|update, revision}")]
enum Entry {
    Text(String),
    Full { node: String, if_exists: Option<IfExists>, revision: Option<String> },
}

/// Each entry is a write of its own, and a refused one undoes none before it.
async fn put_nodes(caller: Caller, Json(Nodes { nodes, if_exists: usual }): Json<Nodes>) -> Created {
    let results = caller.run(move |engine, _| {
        match nodes.len() {
            0 => refuse!("`nodes` is empty"),
            count if count > MOST_NODES => deny!(TooLarge, "a request holds up to {MOST_NODES} nodes"),
            _ => {}
        }
        let put = |entry| match entry {
            Entry::Text(text) => put_node(engine, &text, usual, None),
            Entry::Full { node, if_exists, revision } => {
                put_node(engine, &node, if_exists.unwrap_or(usual), given(&revision))
            }
        };
        nodes.into_iter().map(put).collect::<Result<Vec<Value>>>()
    });
    let results = results.await?;
    let status =
        if results.iter().all(|result| result["ok"] == true) { StatusCode::OK } else { StatusCode::MULTI_STATUS };
    Ok((status, Json(json!({"results": results}))))
}

fn put_node(engine: &Engine, text: &str, if_exists: IfExists, revision: Option<&str>) -> Result<Value> {
    let put = engine.write(Check::Nodes(&[]), Via::Command, |batch| {
        let put = batch.put_node(text, if_exists, revision)?;
        if put.status == "created" { require_prefix(batch, &put.id).map(|()| put) } else { Ok(put) }
    });
    let refusal = match put {
        Err(error) if error.is_refusal() => error,
        put => return Ok(put?.to_json()),
    };
    let id = Node::parse(text).ok().map(|node| one_line(&redact(node.id()), 160));
    let current = id.as_ref().filter(|_| refusal.denial() == Some(Denial::Conflict));
    let current = current.map(|id| engine.rehearse(|batch| batch.revision(id))).transpose()?.flatten();
    let ApiError { code, message, .. } = refusal.into();
    Ok(json!({
        "ok": false, "status": "error", "id": id, "code": code, "message": message, "details": [], "revision": current,
    }))
}

/// This door's clients tell a node's type from its id.
fn require_prefix(batch: &Batch<'_>, id: &str) -> Result<()> {
    let (node, graph) = (batch.require(id)?, batch.graph()?);
    let prefixes = graph.registry().node_type(node.kind()).map_or(&[][..], |kind| &kind.prefix);
    if !prefixes.is_empty() && !prefixes.iter().any(|prefix| id.starts_with(prefix)) {
        refuse!("{id}: the id of a {} starts with {}", node.kind(), prefixes.join(" or "));
    }
    Ok(())
}

#[derive(Deserialize)]
struct NewEdge {
    #[serde(rename = "type")]
    kind: String,
    to: String,
    attrs: Option<BTreeMap<String, String>>,
}

async fn add_edge(caller: Caller, Path(id): Path<String>, Json(NewEdge { kind, to, attrs }): Json<NewEdge>) -> Reply {
    let attributes = Vec::from_iter(attrs.unwrap_or_default());
    let add = move |engine: &Engine, _: &Caller| {
        engine.change(&[&id, &to], |batch| Ok(batch.add_edge(&id, &kind, &to, &attributes)?.edge.from))
    };
    caller.run(add).await.map(Json)
}

async fn remove_edge(caller: Caller, Path(id): Path<String>, Json(NewEdge { kind, to, .. }): Json<NewEdge>) -> Reply {
    let remove = move |engine: &Engine, _: &Caller| {
        engine.change(&[&id, &to], |batch| batch.remove_edge_if_there(&id, &kind, &to).map(|_| id.clone()))
    };
    caller.run(remove).await.map(Json)
}

#[derive(Deserialize)]
struct Status {
    status: String,
}

async fn set_status(caller: Caller, Path(id): Path<String>, Json(Status { status }): Json<Status>) -> Reply {
    let set = caller.run(move |engine, caller| {
        let mut reply = engine.change(&[&id], |batch| batch.set_status(&id, &status).map(|_| id.clone()))?;
        if let Some(lease) = claims::claim_if_begun(engine, caller, &id)? {
            reply["lease"] = lease;
            reply["revision"] = json!(engine.rehearse(|batch| batch.revision(&id))?);
        }
        Ok(reply)
    });
    set.await.map(Json)
}

#[derive(Deserialize)]
struct Priority {
    priority: String,
}

async fn set_priority(caller: Caller, Path(id): Path<String>, Json(Priority { priority }): Json<Priority>) -> Reply {
    let priority = if priority.trim().is_empty() { "clear".to_owned() } else { priority };
    change(caller, id, move |batch, id| batch.set_priority(id, &priority, DOOR).map(drop)).await
}

#[derive(Deserialize)]
struct Readiness {
    readiness: String,
}

async fn set_readiness(caller: Caller, Path(id): Path<String>, Json(asked): Json<Readiness>) -> Reply {
    change(caller, id, move |batch, id| batch.set_readiness(id, &asked.readiness, DOOR)).await
}

#[derive(Deserialize)]
struct Commit {
    repo: String,
    sha: String,
}

async fn link_commit(caller: Caller, Path(id): Path<String>, Json(Commit { repo, sha }): Json<Commit>) -> Reply {
    let repo = slug(&Some(repo))?.ok_or_else(|| Error::Refused("the `repo` is empty".into()))?;
    let sha = nodes::digits(&sha)?;
    change(caller, id, move |batch, id| batch.link_commit(id, &repo, &sha)).await
}

async fn change(
    caller: Caller,
    id: String,
    decide: impl Fn(&mut Batch<'_>, &str) -> Result<()> + Send + 'static,
) -> Reply {
    caller.run(move |engine, _| engine.change(&[&id], |batch| decide(batch, &id).map(|()| id.clone()))).await.map(Json)
}

#[derive(Deserialize)]
struct NewCorrection {
    target: String,
    guidance: Option<String>,
    title: Option<String>,
    pin: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
}

async fn correct(caller: Caller, Json(new): Json<NewCorrection>) -> Created {
    let correction = Correction {
        target: new.target.trim().to_owned(),
        title: given(&new.title).map(str::to_owned),
        guidance: new.guidance.unwrap_or_default(),
        pin: new.pin.unwrap_or_default(),
        exclude: new.exclude.unwrap_or_default(),
    };
    caller.run(move |engine, _| engine.correction_reply(&correction)).await.map(created)
}
